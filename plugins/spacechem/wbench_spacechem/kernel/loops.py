"""Loop detection and fast-forward, by Brent's method: compare with a checkpoint that moves ever less often.

States are compared only a whole number of input periods apart, and in full, so no hash can mislead.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import copy
from wbench_spacechem.kernel import pipes
from wbench_spacechem.kernel.boards import load
from wbench_spacechem.kernel.molecules import identical, same_atoms
from wbench_spacechem.kernel.state import ENDLESS, NEVER, RUNNING, Checkpoint, Machine, Record

_SHORTEST_WAIT = 16


@inlined
def watch(machine: Machine, saved: Checkpoint, last_cycle: int) -> int:
    run = machine.run[0]
    run.next_comparison += run.stride
    if run.saved_at and _same_waldos(machine, saved) and _same_contents(machine, saved):
        run.period = run.clock - run.saved_at
        run.next_comparison = NEVER
        return _fast_forward(machine, saved, last_cycle)
    # The wait is half the time so far: a later checkpoint costs less than a long period missed.
    if run.clock - run.saved_at >= max(run.saved_at // 2, _SHORTEST_WAIT):
        _save(machine, saved)
    return RUNNING


@routine
def _save(machine: Machine, saved: Checkpoint) -> None:
    machine.run[0].saved_at = machine.run[0].clock
    for index in range(len(machine.units)):
        copy(saved.units[index], machine.units[index])
    for index in range(len(machine.reactors)):
        copy(saved.reactors[index], machine.reactors[index])
    for index, pipe in enumerate(machine.pipes):
        copy(saved.pipes[index], pipe)
        for position in range(pipe.count):
            copy(saved.parcels[pipes.slot(pipe, position)], machine.parcels[pipes.slot(pipe, position)])


@inlined
def _same_waldos(machine: Machine, saved: Checkpoint) -> bool:
    for index in range(len(machine.reactors)):
        now, then = machine.reactors[index], saved.reactors[index]
        if not (_same_waldo(now.red, then.red) and _same_waldo(now.blue, then.blue)):
            return False
    return True


@inlined
def _same_waldo(now: Record, then: Record) -> bool:
    return bool(
        now.cell == then.cell
        and now.heading == then.heading
        and now.grip == then.grip
        and now.turn == then.turn
        and not (load(now.flip_flops) ^ load(then.flip_flops))
    )


@routine
def _same_contents(machine: Machine, saved: Checkpoint) -> bool:
    # A generator's state never recurs, so a loop is one in which nothing is drawn.
    for source in machine.sources:
        if source.kinds > 1 and machine.pipes[source.pipe].carried != saved.pipes[source.pipe].carried:
            return False
    for index in range(len(machine.pipes)):
        if machine.pipes[index].count != saved.pipes[index].count:
            return False
    for index in range(len(machine.reactors)):
        if not _same_molecules(machine.reactors[index], saved.reactors[index]):
            return False
    run = machine.run[0]
    for index, pipe in enumerate(machine.pipes):
        for position in range(pipe.count):
            now = machine.parcels[pipes.slot(pipe, position)]
            then = saved.parcels[pipes.slot(saved.pipes[index], position)]
            if max(now.due - run.clock, 0) != max(then.due - run.saved_at, 0) or not identical(now, then):
                return False
    return True


@inlined
def _same_molecules(now: Record, then: Record) -> bool:
    if now.count != then.count:
        return False
    for index in range(now.count):
        if load(now.molecules[index]) ^ load(then.molecules[index]):
            return False
    return same_atoms(now, then, load(now.occupied))


@routine
def _fast_forward(machine: Machine, saved: Checkpoint, last_cycle: int) -> int:
    """Skip the whole periods before the one in which the slowest output finishes."""
    run = machine.run[0]
    periods = 0
    for index, unit in enumerate(machine.units):
        if unit.delivered < unit.needed:
            gain = unit.delivered - saved.units[index].delivered
            if gain == 0:
                return ENDLESS
            periods = max(periods, (unit.needed - unit.delivered - 1) // gain)
    periods = min(periods, (last_cycle - run.clock) // run.period)
    run.skipped = periods * run.period
    run.unfinished = 0
    for index, unit in enumerate(machine.units):
        unit.delivered += periods * (unit.delivered - saved.units[index].delivered)
        run.unfinished += unit.delivered < unit.needed
    return RUNNING

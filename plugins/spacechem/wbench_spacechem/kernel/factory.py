"""The cycle: buildings act, waldos move, and inputs emit. Pipes advance by themselves."""

from wbench.kit import entry, inlined, pasted, routine
from wbench.kit.primitives import copy
from wbench_spacechem.kernel import loops, pipes
from wbench_spacechem.kernel.boards import board, store, without_first
from wbench_spacechem.kernel.molecules import identical, isomorphic
from wbench_spacechem.kernel.movement import move
from wbench_spacechem.kernel.pipes import draw, reseed
from wbench_spacechem.kernel.state import (
    MOVING,
    NEVER,
    NONE,
    OUTPUT_ROLE,
    REACTOR_ROLE,
    RECYCLER_ROLE,
    RUNNING,
    TANK_ROLE,
    WON,
    WRONG_OUTPUT,
    Checkpoint,
    Machine,
    Record,
)
from wbench_spacechem.kernel.waldos import act


@entry
def advance(machine: Machine, saved: Checkpoint, last_cycle: int, steps: int) -> int:
    """Run to the end or through `last_cycle`, but simulate at most `steps` cycles. Give the status.

    A machine whose clock is zero starts afresh.
    """
    run = machine.run[0]
    if run.clock == 0:
        reset(machine)
        for source in machine.sources:
            if source.kinds > 1:
                reseed(source, source.seed)
    status: int = run.status
    pause_at = run.clock + steps
    while status == RUNNING and run.clock < min(pause_at, last_cycle - run.skipped):
        run.clock += 1
        status = cycle(machine, run, run.clock)
        if run.clock == run.next_comparison and status == RUNNING:
            status = loops.watch(machine, saved, last_cycle)
    run.status = status
    return status


@routine
def reset(machine: Machine) -> None:
    """Go back to before the first cycle, but for the inputs' generators."""
    run = machine.run[0]
    run.status, run.next_turn = RUNNING, 1
    run.skipped = run.unfinished = run.saved_at = run.period = run.has_tanks = 0
    run.next_comparison = run.stride
    for unit in machine.units:
        unit.delivered = 0
        run.unfinished += unit.needed > 0
        run.has_tanks |= unit.role == TANK_ROLE
    for pipe in machine.pipes:
        pipe.front = pipe.count = pipe.last_put = pipe.last_taken = pipe.carried = pipe.blocked = 0
        pipe.due = NEVER
    for source in machine.sources:
        source.next_turn = 1
    for reactor in machine.reactors:
        reactor.count = 0
        reactor.blue.is_blue = True
        store(reactor.occupied, board(0, 0))
        for waldo in (reactor.red, reactor.blue):
            waldo.cell, waldo.heading = waldo.start_cell, waldo.start_heading
            waldo.waiting, waldo.turn, waldo.grip = MOVING, 0, NONE
            store(waldo.flip_flops, board(0, 0))


# LLVM takes seconds to inline a function that is given every array, so numba pastes this one in.
@pasted
def cycle(machine: Machine, run: Record, clock: int) -> int:
    for index in range(len(machine.units)):
        unit = machine.units[index]
        if unit.role == REACTOR_ROLE:
            reactor = machine.reactors[unit.index]
            status = act(machine, unit, reactor, reactor.red, reactor.blue, clock)
            status = status or act(machine, unit, reactor, reactor.blue, reactor.red, clock)
        else:
            status = _receive(machine, run, unit, clock)
        if status != RUNNING:
            run.last_unit = index
            return status
    for index in range(len(machine.reactors)):
        status = move(machine.reactors[index])
        if status != RUNNING:
            run.last_unit = machine.reactors[index].unit
            return status
    if clock == run.next_turn:
        _emit_inputs(machine, run, clock)
    if run.has_tanks:
        _emit_tanks(machine, clock)
    return RUNNING


@inlined
def _receive(machine: Machine, run: Record, unit: Record, clock: int) -> int:
    if unit.role == RECYCLER_ROLE:
        for inlet in (unit.inlet_0, unit.inlet_1, unit.inlet_2):
            if machine.pipes[inlet].due <= clock:
                pipes.take(machine.pipes[inlet], machine.parcels, clock)
        return RUNNING
    pipe = machine.pipes[unit.inlet_0]
    if pipe.due > clock:
        return RUNNING
    if unit.role == OUTPUT_ROLE:
        return _deliver(machine, run, unit, pipes.take(pipe, machine.parcels, clock))
    if unit.role == TANK_ROLE:
        tank = machine.pipes[unit.index]
        if tank.count < tank.capacity:
            pipes.put_copy(tank, pipes.take(pipe, machine.parcels, clock), machine.parcels, clock)
    elif pipes.is_free(machine.pipes[unit.outlet_0], clock):
        parcel = pipes.take(pipe, machine.parcels, clock)
        if without_first(board(parcel.cells, 0)):
            return _reject(run, parcel)
        pipes.put_copy(machine.pipes[unit.outlet_0], parcel, machine.parcels, clock + 1)
    return RUNNING


@inlined
def _deliver(machine: Machine, run: Record, unit: Record, parcel: Record) -> int:
    if unit.index == NONE:
        return _reject(run, parcel)
    if not identical(parcel, machine.samples[unit.index]):
        if not isomorphic(parcel, machine.samples[unit.index], run):
            return _reject(run, parcel)
        # An accepted shape is as good a target as the level's, and the next delivery will likely have it.
        copy(machine.samples[unit.index], parcel)
    unit.delivered += 1
    run.unfinished -= unit.delivered == unit.needed
    return RUNNING if run.unfinished else WON


@routine
def _reject(run: Record, parcel: Record) -> int:
    copy(run.rejected, parcel)
    return WRONG_OUTPUT


@inlined
def _emit_inputs(machine: Machine, run: Record, clock: int) -> None:
    run.next_turn = NEVER
    for index in range(len(machine.sources)):
        source = machine.sources[index]
        if source.next_turn == clock:
            source.next_turn += source.period
            pipe = machine.pipes[source.pipe]
            # A blocked input loses its turn and draws nothing.
            if pipe.count < pipe.capacity:
                kind = draw(source) if source.kinds > 1 else 0
                pipes.put_copy(pipe, machine.samples[source.first_sample + kind], machine.parcels, clock + 1)
            else:
                pipe.blocked += 1
        run.next_turn = min(run.next_turn, source.next_turn)


@routine
def _emit_tanks(machine: Machine, clock: int) -> None:
    for unit in machine.units:
        if unit.role == TANK_ROLE:
            tank, pipe = machine.pipes[unit.index], machine.pipes[unit.outlet_0]
            if tank.count and pipe.count < pipe.capacity:
                pipes.put_copy(pipe, pipes.take(tank, machine.parcels, clock), machine.parcels, clock + 1)

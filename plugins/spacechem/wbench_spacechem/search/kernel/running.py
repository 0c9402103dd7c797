"""Running a candidate by the simulator's own cycle, while noting what its symbols do."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel import loops
from wbench_spacechem.kernel.factory import cycle, reset
from wbench_spacechem.kernel.memory import copy
from wbench_spacechem.kernel.sources import MAX_SEED, reseed
from wbench_spacechem.kernel.state import CELLS, NEVER, NONE, RUNNING, WON, WORKED, Machine, Record
from wbench_spacechem.search.kernel.marks import mark
from wbench_spacechem.search.kernel.state import Workshop
from wbench_spacechem.search.pasting import pasted

FAILED = 0


@routine
def run_candidate(shop: Workshop, most_cycles: int, patience: int) -> int:
    """The installed candidate's cycles, or FAILED. Its marks add to those that it has.

    It fails early once the edited reactor has sent nothing for `patience` cycles.
    """
    machine, walk = shop.machine, shop.walk[0]
    run, reactor, point = machine.run[0], machine.reactors[walk.reactor], walk.candidate
    red, blue = reactor.red, reactor.blue
    psi, omega = _outlets(machine, reactor)
    _restart(shop, walk.seed_shift)
    status = RUNNING
    clock = last_sent = longest_wait = 0
    while status == RUNNING and clock <= min(most_cycles - run.skipped, last_sent + patience):
        run.clock = clock = clock + 1
        red_cell, red_heading, blue_cell, blue_heading = red.cell, red.heading, blue.cell, blue.heading
        red.effect = blue.effect = WORKED
        status = cycle(machine, run, clock)
        point.marks[red_cell] |= mark(red, red_heading)
        point.marks[CELLS + blue_cell] |= mark(blue, blue_heading)
        point.partners[red_cell], point.partners[CELLS + blue_cell] = blue_cell, red_cell
        if clock in (psi.last_put, omega.last_put):
            longest_wait, last_sent = max(longest_wait, clock - last_sent), clock
            if run.stride and not run.period:
                run.next_comparison = (clock + run.stride - 1) // run.stride * run.stride
        # A state repeats sooner among the moments just after an output than among all cycles.
        if clock == run.next_comparison and status == RUNNING:
            status = loops.watch(machine, shop.saved, most_cycles + 1)
            run.next_comparison = NEVER
    walk.work += clock * len(machine.reactors)
    if walk.seed_shift == 0:
        point.longest_wait = max(longest_wait, clock - last_sent)
    cycles: int = clock + run.skipped - 1  # The winning cycle is not counted.
    return cycles if status == WON else FAILED


@inlined
def shifted_seed(fresh_source: Record, shift: int) -> int:
    seed: int = (fresh_source.seed + shift) % (MAX_SEED + 1)
    return seed


@pasted
def _outlets(machine: Machine, reactor: Record) -> tuple[Record, Record]:
    unit = machine.units[reactor.unit]
    return machine.pipes[unit.outlet_0], machine.pipes[
        unit.outlet_0 if unit.outlet_1 == NONE else unit.outlet_1
    ]


@inlined
def _restart(shop: Workshop, seed_shift: int) -> None:
    machine = shop.machine
    for index in range(len(machine.sources)):
        source, fresh = machine.sources[index], shop.fresh_sources[index]
        if source.kinds > 1 and seed_shift:
            reseed(source, shifted_seed(fresh, seed_shift))
        elif source.kinds > 1:
            copy(source, fresh)
    reset(machine)
    machine.run[0].next_comparison = NEVER

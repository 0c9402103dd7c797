"""Running a machine that has no level yet, and rating the reaction that it carries out.

The reactor runs by the simulator's own cycle, while its pipes are filled and emptied from here. In the
*steady* run they never hold it up, and a random input gives its two molecules in turn. The state must repeat,
with one kind of molecule from each output. In the *rough* run the order is random, and so are the delays if
the reactor is to stand among others.
"""

import math
from typing import NamedTuple

import numpy as np

from wbench.kit import inlined, pasted, routine
from wbench.kit.primitives import below, clear, copy
from wbench_spacechem.generator.kernel.reactions import BALANCE, SKETCH, count_new_kinds, count_steps, weigh
from wbench_spacechem.kernel import loops, pipes
from wbench_spacechem.kernel.boards import load, store
from wbench_spacechem.kernel.designs import install
from wbench_spacechem.kernel.factory import cycle, reset
from wbench_spacechem.kernel.molecules import identical, isomorphic
from wbench_spacechem.kernel.state import (
    BLUE,
    BOARD,
    ELEMENT_BITS,
    PARCEL,
    PARCEL_CELLS,
    RED,
    RUNNING,
    WALDOS,
    WORKED,
    Checkpoint,
    Machine,
    Record,
    Records,
    record,
)
from wbench_spacechem.search.edits import EDITOR, coin
from wbench_spacechem.search.running import POINT, count_active, note_marks
from wbench_spacechem.search.walking import symbols_of

ZONES = 2
MOST_ELEMENTS = 64
PRODUCTS_IN_A_LEVEL = 10
_FRAMES = 96
_LONGEST_STEADY_RUN = 400
_LONGEST_DELAY = 3  # In the steady run's longest waits for a product.
_ROUGH_PATIENCE = 12  # Likewise.
_IDLE_COST = 0.3
_LACK = 3.0  # The shortfall for a ring, a port or a fusion that is missing, in steps.
_ATOM, _CYCLE = 0.5, 0.1  # Likewise for an atom, and for a cycle too many.
_LOGS = np.array([round(math.log(max(count, 1)), 6) for count in range(4096)])  # The same on every machine.

_RANGE = record(("least", "f8"), ("most", "f8"))

INLET = record(
    ("pipe", "i8"),
    ("first", "i8"),  # this and `count` are its part of the palette; none if the zone is unused
    ("count", "i8"),
    ("element_count", "i8"),
    ("elements", "u1", MOST_ELEMENTS),  # for edits of its atoms, each as often as it is to be drawn
    ("most_atoms", "i8"),
    ("needed", "i8"),  # an element that it must have, or 0
    ("twin", "i8"),  # in a random input, what the second molecule has in place of its one needed atom, or 0
    ("period", "f8"),  # the cycles between two molecules at best
    ("oddness_share", "f8"),
)

OUTLET = record(("pipe", "i8"), ("is_wanted", "?"), ("oddness_share", "f8"))

# What is asked of a machine. Amounts are for one of its most frequent product.
BRIEF = record(
    ("inlets", INLET, ZONES),
    ("outlets", OUTLET, ZONES),
    ("steps", _RANGE),
    ("atoms", _RANGE),  # of the largest product
    ("rings", _RANGE),
    ("copies", _RANGE),  # of the input that is taken most
    ("cycles", _RANGE),
    ("products", PARCEL, ZONES),  # empty, unless the level is settled
    ("most_oddness", "f8"),
    ("must_fuse", "?"),
    ("is_piped", "?"),  # whether it must bear delays, and deliver each product in one pose
    ("rough_products", "i8"),  # the length of the rough run, or 0 for none
    ("shortfall_weight", "f8"),
    ("variety_weight", "f8"),
    ("oddness_weight", "f8"),
    ("symbol_weight", "f8"),
    ("cycle_weight", "f8"),
    ("slack_weight", "f8"),
)

# A machine with its inputs, and what its steady run showed.
PLANT = record(
    ("point", POINT),  # its cycles are an estimate
    ("inputs", PARCEL, ZONES),
    ("products", PARCEL, ZONES),
    ("taken", "i8", ZONES),  # this and `made` are in one period
    ("made", "i8", ZONES),
    ("period", "i8"),
    ("steps", "f8"),
    ("atoms", "i8"),
    ("rings", "i8"),
    ("oddness", "f8"),
    ("fuses", "?"),
    ("shortfall", "f8"),  # how far it is from its brief; zero if it meets it
    ("worth", "f8"),  # of the reaction
    ("cost", "f8"),  # of the machine, and of odd molecules
)

# The reactor after each of a steady run's first cycles.
FILM = record(("count", "i8"), ("frames", record(("occupied", BOARD), ("cells", "i8", WALDOS)), _FRAMES))

BENCH = record(
    ("brief", BRIEF),
    ("editor", EDITOR),
    ("candidate", PLANT),
    ("film", FILM),
    ("supplies", PARCEL, 2 * ZONES),  # by zone, the input and its twin
    ("next_feed", "i8", ZONES),  # this and `next_pickup` are the cycles until which a pipe is left alone
    ("next_pickup", "i8", ZONES),
    ("balance", BALANCE),
    ("input_sketches", SKETCH, 2 * ZONES),
    ("product_sketches", SKETCH, ZONES),
)


class Rig(NamedTuple):
    """A lone reactor. `bench` has one record."""

    bench: Records
    machine: Machine
    saved: Checkpoint


@pasted
def passes_steady_run(rig: Rig, patience: int) -> bool:
    """Run and rate the candidate. It fails once it has delivered nothing for `patience` cycles."""
    bench = rig.bench[0]
    plant = bench.candidate
    install(plant.point.design, rig.machine.reactors[0])
    clear(plant.point.marks)
    copy(plant.products, bench.brief.products)
    _fill_supplies(bench)
    if not _run(rig, False, patience):
        return False
    machine, saved = rig.machine, rig.saved
    plant.period, plant.point.cycles = machine.run[0].period, 0
    for zone in range(ZONES):
        inlet, outlet = bench.brief.inlets[zone].pipe, bench.brief.outlets[zone].pipe
        fed, sent = machine.pipes[inlet].carried, machine.pipes[outlet].carried
        plant.taken[zone] = fed - saved.pipes[inlet].carried
        plant.made[zone] = sent - saved.pipes[outlet].carried
        if (fed > 1 and not plant.taken[zone]) or (sent and not plant.made[zone]):
            return False  # A zone is used only at the start.
        if sent:
            rest = (PRODUCTS_IN_A_LEVEL - sent) * plant.period // plant.made[zone]
            plant.point.cycles = max(plant.point.cycles, machine.run[0].clock + rest)
    plant.point.active = count_active(plant.point)
    _rate(bench)
    return True


@pasted
def passes_rough_run(rig: Rig) -> bool:
    """For a candidate that has just passed its steady run."""
    bench = rig.bench[0]
    patience = _ROUGH_PATIENCE * bench.candidate.point.longest_wait
    return bench.brief.rough_products == 0 or _run(rig, True, patience)


@routine
def _run(rig: Rig, is_rough: bool, patience: int) -> bool:
    machine, bench = rig.machine, rig.bench[0]
    run, reactor, point = machine.run[0], machine.reactors[0], bench.candidate.point
    red, blue = reactor.red, reactor.blue
    reset(machine)
    clear(bench.next_feed)
    clear(bench.next_pickup)
    last_cycle = patience * bench.brief.rough_products if is_rough else _LONGEST_STEADY_RUN
    clock = last_sent = longest_wait = 0
    while clock < min(last_cycle, last_sent + patience):
        run.clock = clock = clock + 1
        red_cell, red_heading, blue_cell, blue_heading = red.cell, red.heading, blue.cell, blue.heading
        red.effect = blue.effect = WORKED
        if cycle(machine, run, clock) != RUNNING:
            return False
        if not is_rough:
            note_marks(point, reactor, red_cell, red_heading, blue_cell, blue_heading)
            _film(bench.film, reactor, clock)
        for zone in range(ZONES):
            inlet = machine.pipes[bench.brief.inlets[zone].pipe]
            if inlet.count < inlet.capacity and clock >= bench.next_feed[zone]:
                kind = coin(bench.editor) if is_rough else inlet.carried % 2 == 1
                pipes.put_copy(inlet, bench.supplies[2 * zone + kind], machine.parcels, clock + 1)
                bench.next_feed[zone] = clock + _delay(bench, is_rough)
            outlet = machine.pipes[bench.brief.outlets[zone].pipe]
            if outlet.count and clock >= bench.next_pickup[zone]:
                if not _is_product(bench, zone, pipes.take(outlet, machine.parcels, clock), run):
                    return False
                bench.next_pickup[zone] = clock + _delay(bench, is_rough)
                longest_wait, last_sent = max(longest_wait, clock - last_sent), clock
        if last_sent == clock and is_rough:
            if _has_made_enough(bench, machine.pipes):
                return True
        elif last_sent == clock:
            loops.watch(machine, rig.saved, clock)
            if run.period:
                point.longest_wait = longest_wait
                return True
    return False


@routine
def _fill_supplies(bench: Record) -> None:
    for zone in range(ZONES):
        inlet, twin = bench.brief.inlets[zone], bench.supplies[2 * zone + 1]
        copy(bench.supplies[2 * zone], bench.candidate.inputs[zone])
        copy(twin, bench.candidate.inputs[zone])
        for cell in range(PARCEL_CELLS if inlet.twin else 0):
            if (twin.atoms[cell] & ELEMENT_BITS) == inlet.needed:
                twin.atoms[cell] += inlet.twin - inlet.needed


@inlined
def _film(film: Record, reactor: Record, clock: int) -> None:
    if clock <= _FRAMES:
        film.count = clock
        frame = film.frames[clock - 1]
        store(frame.occupied, load(reactor.occupied))
        frame.cells[RED], frame.cells[BLUE] = reactor.red.cell, reactor.blue.cell


@inlined
def _delay(bench: Record, is_rough: bool) -> int:
    if not (is_rough and bench.brief.is_piped and below(bench.editor, 3)):
        return 0
    return below(bench.editor, _LONGEST_DELAY * bench.candidate.point.longest_wait)


@routine
def _is_product(bench: Record, zone: int, parcel: Record, run: Record) -> bool:
    """Unless the brief names one, the first molecule from a zone is its product."""
    product = bench.candidate.products[zone]
    if product.cells == 0:
        copy(product, parcel)
    return identical(parcel, product) or (not bench.brief.is_piped and isomorphic(parcel, product, run))


@routine
def _has_made_enough(bench: Record, all_pipes: Records) -> bool:
    for zone in range(ZONES):
        sent = all_pipes[bench.brief.outlets[zone].pipe].carried
        if bench.candidate.made[zone] and sent < bench.brief.rough_products:
            return False
    return True


@routine
def _rate(bench: Record) -> None:
    brief, plant = bench.brief, bench.candidate
    _describe(bench)
    rounds = max(plant.made[0], plant.made[1])
    variety = count_new_kinds(bench.balance.surroundings)
    # A polymer repeats one step, which counts only so often.
    plant.steps = min(count_steps(bench.balance) / rounds, variety + 1)
    plant.shortfall = (
        _outside(brief.steps, plant.steps)
        + _outside(brief.copies, max(plant.taken[0], plant.taken[1]) / rounds)
        + _CYCLE * _outside(brief.cycles, plant.point.cycles)
        + _ATOM * _outside(brief.atoms, plant.atoms)
        + _LACK * (_outside(brief.rings, plant.rings) + _count_lacks(bench))
        + max(0.0, plant.oddness - brief.most_oddness)
    )
    supply = max(plant.taken[0] * brief.inlets[0].period, plant.taken[1] * brief.inlets[1].period)
    idle = symbols_of(plant.point.design) - plant.point.active
    plant.worth = brief.variety_weight * _log(2 + variety) - brief.shortfall_weight * plant.shortfall
    plant.cost = (
        brief.oddness_weight * plant.oddness
        + brief.symbol_weight * _log(10 * (plant.point.active + _IDLE_COST * idle))
        + brief.cycle_weight * _log(plant.point.cycles)
        + brief.slack_weight * max(0.0, _log(plant.period) - _log(supply))
    )


@inlined
def _describe(bench: Record) -> None:
    brief, plant = bench.brief, bench.candidate
    clear(bench.balance)
    clear(bench.input_sketches)
    plant.atoms = plant.rings = 0
    plant.oddness = 0.0
    for zone in range(ZONES):
        inlet, sketch = brief.inlets[zone], bench.product_sketches[zone]
        kinds = 2 if inlet.twin else 1
        for kind in range(kinds if plant.taken[zone] else 0):
            molecule, share = bench.supplies[2 * zone + kind], plant.taken[zone] // kinds
            weigh(bench.balance, molecule, -share, bench.input_sketches[2 * zone + kind])
        weigh(bench.balance, plant.products[zone], plant.made[zone], sketch)
        plant.oddness += inlet.oddness_share * bench.input_sketches[2 * zone].oddness
        plant.oddness += brief.outlets[zone].oddness_share * sketch.oddness
        plant.atoms, plant.rings = max(plant.atoms, sketch.atoms), plant.rings + sketch.rings
    plant.fuses = count_new_kinds(bench.balance.elements) > 0


@inlined
def _count_lacks(bench: Record) -> int:
    """The ports that it leaves unused, a missing fusion, and each molecule that it has twice."""
    brief, plant, inputs, products = (
        bench.brief,
        bench.candidate,
        bench.input_sketches,
        bench.product_sketches,
    )
    lacks = int(brief.must_fuse and not plant.fuses)
    lacks += products[0].signature == products[1].signature
    lacks += inputs[0].signature == inputs[2].signature
    for zone in range(ZONES):
        lacks += brief.inlets[zone].count > 0 and plant.taken[zone] == 0
        lacks += brief.outlets[zone].is_wanted and plant.made[zone] == 0
        for index in range(2 * ZONES):
            lacks += plant.made[zone] > 0 and products[zone].signature == inputs[index].signature
    return int(lacks)


@inlined
def _outside(wanted: Record, value: float) -> float:
    distance: float = max(0.0, wanted.least - value, value - wanted.most)
    return distance


@inlined
def _log(value: float) -> float:
    logarithm: float = _LOGS[min(max(int(value), 0), len(_LOGS) - 1)]
    return logarithm

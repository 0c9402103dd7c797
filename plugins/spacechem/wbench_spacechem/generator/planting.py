"""Planting: evolve a reactor together with its inputs, and take the reaction from what it delivers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np
from attrs import frozen

from wbench_spacechem.formats.levels import Json, parse_level, write_molecule
from wbench_spacechem.generator.feeds import Feed
from wbench_spacechem.generator.ferries import Ferry, as_reactor, draw_ferry
from wbench_spacechem.generator.kernel.evolving import BREEDER, STRATA, STRATUM, Nursery, evolve
from wbench_spacechem.generator.kernel.judging import BENCH, PLANT, Rig
from wbench_spacechem.generator.turners import turners
from wbench_spacechem.kernel.state import NONE, PARCEL, Record, Records
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.solution import REACTOR_HEIGHT, ZONE_SIZE, FeatureKind
from wbench_spacechem.search.proposing import fill_menus
from wbench_spacechem.sim.machine import empty_machine, load
from wbench_spacechem.sim.packing import as_parcel, as_records, pack, read_parcel, zeros

# Fields of the kernel's `BREEDER` and `BRIEF`.
_BREEDING = {
    "walk_length": 400,
    "temperature": 0.12,
    "tournament": 40,
    "input_edits": 30,
    "aimed_edits": 20,
    "longest_wait": 45,
}
_TWIN_BREEDING = {"is_twinned": True, "delivery_edits": 3}
_WEIGHTS = {
    "variety_weight": 0.3,
    "oddness_weight": 0.15,
    "symbol_weight": 0.4,
    "cycle_weight": 0.9,
}
_PIPED_WEIGHTS = {"cycle_weight": 0.15, "slack_weight": 0.7}
_SETTLED_WALK = 2000
_SETTLED_BREEDING = {
    "walk_length": _SETTLED_WALK,
    "pressure": 1.0,
    "focus": 100,
    "input_edits": 0,
    "aimed_edits": 10,
    "delivery_edits": 35,
}
# For a level that is settled: few symbols, then a short loop for one waldo, then that loop for both.
_SETTLED_AIMS: tuple[tuple[dict[str, float], dict[str, float]], ...] = (
    ({"temperature": 0.025}, {"symbol_weight": 0.4, "cycle_weight": 0.02}),
    ({"temperature": 0.04}, {"symbol_weight": 0.4, "cycle_weight": 0.4}),
    (
        {"temperature": 0.05, "is_twinned": True, "own_edits": 50},
        {"symbol_weight": 0.25, "cycle_weight": 0.9},
    ),
)
_SHORTFALL_WEIGHT, _STEP_OFFSET = 3.0, 3  # A step counts for more where few are wanted.
_INPUT_ODDNESS_SHARE, _HIDDEN_ODDNESS_SHARE = 0.5, 0.3
_FIRST_FOCUS, _LAST_FOCUS = 10, 90
_FIRST_PRESSURE, _LAST_PRESSURE = 0.1, 1.0  # A machine that is tight too early has no room to grow.
_ONE_OUTPUT_SHARE = 0.1
_FERRY_TRIES, _MOST_FERRIES = 4000, 150
_WALKS_IN_A_CALL = 100
_ROUGH_PRODUCTS, _FINAL_ROUGH_PRODUCTS = 8, 200
_FINALISTS = 16
_HOPELESS = 3.0  # The shortfall at which a run that is half done is given up.
_FORGIVEN = 0.5  # Of a shortfall, which is less than one atom or half a step.


class Span(NamedTuple):
    least: float
    most: float


@frozen(kw_only=True)
class Goal:
    """The reaction that is wanted. Amounts are for one of its most frequent product.

    Attributes:
        steps: The pairs of atoms that any solution must bond, part or fuse.
        atoms: Of the largest product.
        copies: Of the input that is taken most.
        cycles: Of the machine, for a research level's ten products.
        most_oddness: Of the molecules that a player sees, in missing bonds.
    """

    steps: Span
    atoms: Span
    rings: Span = Span(0, 2)
    copies: Span = Span(0, 4)
    cycles: Span = Span(0, math.inf)
    most_oddness: float = 1.5


@frozen(kw_only=True)
class Order:
    """A reactor to evolve.

    Attributes:
        reactor: Its features, as the keys of a research level.
        feeds: By zone.
        outputs: By zone, whether a player sees the product.
        is_piped: Whether it stands in a factory. It must then bear any delay, and deliver in one pose.
        is_twinned: Whether both waldos are to run one loop, half a lap apart, as in players' fast solutions.
        is_tight: Whether evolution begins on the shortest loops, which takes longer.
    """

    goal: Goal
    reactor: Json
    feeds: Mapping[int, Feed]
    outputs: Mapping[int, bool]
    is_piped: bool = False
    is_twinned: bool = False
    is_tight: bool = False

    @property
    def output_rows(self) -> int:
        return REACTOR_HEIGHT if self.reactor.get("has-large-output") else ZONE_SIZE


class Stage(NamedTuple):
    """A reactor that meets its order. By zone it has its molecules, and their numbers in one `period`."""

    design: bytes
    inputs: dict[int, list[Molecule]]
    products: dict[int, Molecule]
    taken: list[int]
    made: list[int]
    period: int


def warm_planting() -> None:
    rig = Rig(zeros(1, BENCH), *empty_machine())
    evolve(_nursery(zeros(0, PARCEL), as_records([]), rig), zeros(0, PLANT), 0)


def plant(rng: Random, order: Order, walks: int) -> list[Stage]:
    """The best machines after so many walks, best first. There may be none."""
    factory = _stand_in(order)
    palette = np.array([as_parcel(it) for feed in order.feeds.values() for it in feed.molecules], PARCEL)
    seeds = _seeds(rng, order, factory)
    if not len(seeds):
        return []
    donors = as_records([design.tobytes() for design in seeds["point"]["design"]])
    rig = _rig(rng, order, factory, donors)
    nursery = _nursery(palette, donors, rig)
    if order.is_twinned:
        _assign(nursery.breeder, _TWIN_BREEDING)
    evolve(nursery, seeds, 0)
    for done in range(0, walks, _WALKS_IN_A_CALL):
        nursery.breeder["pressure"] = _FIRST_PRESSURE + (_LAST_PRESSURE - _FIRST_PRESSURE) * done / walks
        nursery.breeder["focus"] = _FIRST_FOCUS + (_LAST_FOCUS - _FIRST_FOCUS) * done // walks
        evolve(nursery, seeds[:0], _WALKS_IN_A_CALL)
        is_halfway = done <= walks // 2 < done + _WALKS_IN_A_CALL
        if is_halfway and not len(_within(nursery, _HOPELESS)):
            return []
    # Elites have passed short rough runs, some by luck. The best must pass a long one into a new archive.
    finalists, final = _within(nursery, _FORGIVEN)[:_FINALISTS], _nursery(palette, donors, rig)
    if rig.bench[0]["brief"]["rough_products"]:
        rig.bench[0]["brief"]["rough_products"] = _FINAL_ROUGH_PRODUCTS
    final.breeder["walk_length"], final.breeder["pressure"] = 0, _LAST_PRESSURE
    evolve(final, finalists, 0)
    return [_stage(order, each) for each in _within(final, _FORGIVEN)]


def rivals(rng: Random, order: Order, stage: Stage, designs: Sequence[bytes], steps: int) -> list[bytes]:
    """Other machines for a stage's molecules: for each aim, the best that so many steps make of these."""
    donors = as_records(designs)
    rig = _rig(rng, order, _stand_in(order), donors)
    brief = rig.bench[0]["brief"]
    for zone, product in stage.products.items():
        brief["products"][zone] = as_parcel(product)
    brief["cycles"] = 0, math.inf
    found: list[bytes] = []
    for breeding, weights in _SETTLED_AIMS:
        nursery = _nursery(zeros(0, PARCEL), donors, rig)
        _assign(nursery.breeder, _SETTLED_BREEDING | breeding)
        _assign(brief, weights)
        seeds = _plants([(design, stage.inputs) for design in (*designs, *found)])
        evolve(nursery, seeds, 0)
        evolve(nursery, seeds[:0], steps // _SETTLED_WALK)
        found += [it["point"]["design"].tobytes() for it in _within(nursery, _FORGIVEN)[:1]]
    return found


def _stand_in(order: Order) -> Factory:
    """A research level with the order's reactor, zones and sensed elements."""
    molecules = {
        zone: list(map(write_molecule, feed.supplies(feed.molecules[0])))
        for zone, feed in order.feeds.items()
    }
    inputs = {
        str(zone): {"inputs": [{"molecule": text, "count": 1} for text in texts]}
        for zone, texts in molecules.items()
    }
    outputs = {str(zone): {"molecule": min(molecules.values())[0], "count": 1} for zone in order.outputs}
    definition = {"type": "research", "name": "", "input-zones": inputs, "output-zones": outputs}
    level = parse_level("", definition | order.reactor)
    return build(level, blank(level))


def _rig(rng: Random, order: Order, factory: Factory, donors: Records) -> Rig:
    bench = zeros(1, BENCH)
    bench[0]["editor"]["random"] = rng.getrandbits(63)
    fill_menus(bench[0]["editor"], factory, factory.reactor_units[0], donors)
    machine, saved = load(factory, find_loops=False)
    unit, brief, goal = machine.units[0], bench[0]["brief"], order.goal
    unused_pipe = len(factory.links)
    brief["inlets"]["pipe"] = unit["inlet_0"], unit["inlet_1"]
    brief["outlets"]["pipe"] = [
        unused_pipe if it == NONE else it for it in (unit["outlet_0"], unit["outlet_1"])
    ]
    first = 0
    for zone, feed in order.feeds.items():
        inlet = brief["inlets"][zone]
        inlet["first"], inlet["count"], inlet["period"] = first, len(feed.molecules), feed.period
        inlet["most_atoms"], inlet["needed"], inlet["twin"] = feed.most_atoms, feed.needed, feed.twin
        inlet["element_count"], inlet["elements"][: len(feed.elements)] = len(feed.elements), feed.elements
        inlet["oddness_share"] = _INPUT_ODDNESS_SHARE if feed.elements else 0
        first += len(feed.molecules)
    for zone, is_seen in order.outputs.items():
        outlet = brief["outlets"][zone]
        outlet["is_wanted"], outlet["oddness_share"] = True, 1 if is_seen else _HIDDEN_ODDNESS_SHARE
    for name in ("steps", "atoms", "rings", "copies", "cycles", "most_oddness"):
        brief[name] = getattr(goal, name)
    _assign(brief, _WEIGHTS | (_PIPED_WEIGHTS if order.is_piped else {}))
    brief["shortfall_weight"] = _SHORTFALL_WEIGHT / (_STEP_OFFSET + goal.steps.least)
    brief["must_fuse"], brief["is_piped"] = FeatureKind.FUSER in _features(factory), order.is_piped
    brief["rough_products"] = _ROUGH_PRODUCTS if order.is_piped or factory.level.is_random else 0
    return Rig(bench, machine._replace(units=machine.units[:1], sources=machine.sources[:0]), saved)


def _seeds(rng: Random, order: Order, factory: Factory) -> Records:
    if order.is_tight and len(order.outputs) == 1:
        palettes = {zone: feed.molecules for zone, feed in order.feeds.items()}
        tries = turners(rng, palettes, min(order.outputs), order.output_rows)
    else:
        tries = _ferries(rng, order)
    machines = []
    for ferry, inputs in islice(tries, _FERRY_TRIES):
        if ferry and (reactor := as_reactor(rng, _features(factory), ferry)):
            machines.append((pack(reactor), inputs))
        if len(machines) == _MOST_FERRIES:
            break
    return _plants(machines)


def _ferries(rng: Random, order: Order) -> Iterator[tuple[Ferry | None, dict[int, list[Molecule]]]]:
    while True:
        inputs = {zone: feed.supplies(rng.choice(feed.molecules)) for zone, feed in order.feeds.items()}
        # Not every load can be cut, so a few begin with one of two outputs.
        outputs = (
            [rng.choice(list(order.outputs))] if rng.random() < _ONE_OUTPUT_SHARE else list(order.outputs)
        )
        yield draw_ferry(rng, inputs, outputs), inputs


def _plants(machines: Sequence[tuple[bytes, Mapping[int, Sequence[Molecule]]]]) -> Records:
    """From designs, each with its inputs."""
    seeds = zeros(len(machines), PLANT)
    seeds["point"]["design"] = as_records([design for design, _ in machines])
    for seed, (_, inputs) in zip(seeds, machines, strict=True):
        for zone, supplies in inputs.items():
            seed["inputs"][zone] = as_parcel(supplies[0])
    return seeds


def _features(factory: Factory) -> tuple[FeatureKind, ...]:
    return factory.units[factory.reactor_units[0]].building.type.features


def _nursery(palette: Records, donors: Records, rig: Rig) -> Nursery:
    breeder = zeros(1, BREEDER)
    _assign(breeder, _BREEDING)
    return Nursery(breeder, zeros(STRATA, STRATUM), palette, donors, rig)


def _assign(record: Record, values: Mapping[str, float]) -> None:
    for name, value in values.items():
        record[name] = value


def _within(nursery: Nursery, shortfall: float) -> Records:
    """The elites that are nearer than this to the brief, best first."""
    elites = [
        it
        for stratum in nursery.strata
        for it in stratum["elites"][: stratum["count"]]
        if it["shortfall"] < shortfall
    ]
    elites.sort(key=lambda it: _LAST_PRESSURE * it["cost"] - it["worth"])
    return np.frombuffer(bytearray().join(it.tobytes() for it in elites), PLANT)


def _stage(order: Order, found: Record) -> Stage:
    return Stage(
        design=found["point"]["design"].tobytes(),
        inputs={
            zone: feed.supplies(read_parcel(found["inputs"][zone])) for zone, feed in order.feeds.items()
        },
        products={zone: read_parcel(found["products"][zone]) for zone in order.outputs},
        taken=found["taken"].tolist(),
        made=found["made"].tolist(),
        period=int(found["period"]),
    )

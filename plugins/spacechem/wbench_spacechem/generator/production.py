"""Production levels: a tree of planted reactors, of which a player sees only the inputs and the products.

Pipes keep a molecule's pose, so the reactors are planted in order, each on what the earlier ones deliver.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from wbench import Game
from wbench.kit import Draft, Generator
from wbench_spacechem.formats.levels import Json
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.compounds import compound_of
from wbench_spacechem.generator.drafts import as_puzzle, best_score, input_json, output_json, searched
from wbench_spacechem.generator.feeds import Feed, draw_feed
from wbench_spacechem.generator.ferries import open_cells
from wbench_spacechem.generator.kernel.reactions import BALANCE, SKETCH, least_steps
from wbench_spacechem.generator.maps import Port, lay_out
from wbench_spacechem.generator.planting import Goal, Order, Span, Stage, plant
from wbench_spacechem.kernel.state import PARCEL
from wbench_spacechem.model.buildings import BUILDING_TYPES, Role
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import Solution
from wbench_spacechem.sim.packing import as_parcel, unpack, zeros

_INPUTS, _PRODUCTS = "abc", "PQR"
_INPUT_PERIOD = 10
_PRODUCTS_IN_A_LEVEL = 40
_TERRAINS = 6
_OFFERED = ("starter", "assembly", "disassembly", "advanced", "recycler")
_MOST_COPIES = 3  # Of one input for a product. With more, a player finds a thriftier way.
_TRIES_FOR_A_STAGE = 4
_MOST_FIRST_ATOMS = 7  # Later stages need room to add to the first's product.
_RANDOM_SLOWDOWN = 4

# Each input has an element that the others lack, so none can be done without.
_SHARED_ELEMENTS = ("H", "O")
_OWN_ELEMENTS = (
    ("C", "N", "S"),
    ("C", "N", "S"),
    ("C", "N", "F"),
    ("C", "N", "Cl"),
    ("C", "N", "B"),
    ("C", "P", "S"),
)
_TWINS = {"C": "Si", "N": "P", "P": "N", "S": "O", "F": "Cl", "Cl": "F", "B": "P"}


@frozen(kw_only=True)
class Difficulty:
    """What the levels of one difficulty ask, and what is spent on them.

    Attributes:
        trees: A stage is `streams in > streams out`. Inputs are a, b and c, and products P, Q and R. Each
            tree has three of either, which no one reactor has ports for. A random input a is written `?`.
        goal: For each stage.
        least_copies: Of one input, in the first stage. At two, small machines keep up with the inputs.
        net_steps: For each reactor, what the whole reaction needs at least. Fewer could easily do less.
        most_slack: The fastest witness's cycles over those in which the inputs can supply it.
    """

    trees: tuple[str, ...]
    goal: Goal
    net_steps: float
    least_copies: int = 0
    most_slack: float
    rating: int
    walks: int
    search_steps: int


_PAIRS = ("ab>x xc>P", "ab>x xc>PQ", "ab>xP xc>Q")
_TRIPLES = ("ab>x xc>y y>PQ", "ab>x x>yP yc>Q")
_FOURS = ("ab>x x>yP yc>z z>QR",)
_SORTING = ("?>xy xb>P yc>Q", "?>xP xb>y yc>Q")

DIFFICULTIES = {
    1: Difficulty(
        trees=_PAIRS[:1],
        goal=Goal(steps=Span(1, 2), atoms=Span(2, 7), rings=Span(0, 0), copies=Span(0, 1)),
        net_steps=1,
        most_slack=2.2,
        rating=2,
        walks=500,
        search_steps=30_000,
    ),
    2: Difficulty(
        trees=_PAIRS,
        goal=Goal(steps=Span(2, 3), atoms=Span(3, 9), rings=Span(0, 0), copies=Span(0, 1)),
        net_steps=1.25,
        most_slack=2.2,
        rating=2,
        walks=800,
        search_steps=30_000,
    ),
    3: Difficulty(
        trees=_PAIRS,
        goal=Goal(steps=Span(3, 6), atoms=Span(4, 11), copies=Span(0, 2)),
        net_steps=1.75,
        least_copies=2,
        most_slack=1.2,
        rating=3,
        walks=1000,
        search_steps=50_000,
    ),
    4: Difficulty(
        trees=(*_PAIRS, *_TRIPLES, *_SORTING),
        goal=Goal(steps=Span(3, 8), atoms=Span(4, 12), copies=Span(0, 2)),
        net_steps=1.75,
        least_copies=2,
        most_slack=1.2,
        rating=3,
        walks=1000,
        search_steps=50_000,
    ),
    5: Difficulty(
        trees=(*_TRIPLES, *_FOURS, *_SORTING),
        goal=Goal(steps=Span(3, 10), atoms=Span(4, 14), copies=Span(0, 3)),
        net_steps=1.75,
        least_copies=2,
        most_slack=1.2,
        rating=3,
        walks=1000,
        search_steps=50_000,
    ),
}


class _Node(NamedTuple):
    """A planted stage, with the stream in each zone that it uses."""

    stage: Stage
    inlets: dict[int, str]
    outlets: dict[int, str]


def generator(game: Game[Solution]) -> Generator[Solution]:
    return Generator(game, draw, steps=search_steps, levels=len(DIFFICULTIES))


def draw(seed: int, level: int) -> Draft[Solution] | None:
    rng, difficulty = Random(seed), DIFFICULTIES[level]
    nodes = _grow(rng, difficulty)
    if nodes is None:
        return None
    inputs, products = _ends(nodes)
    copies = max(flow for name, flow in _flows(nodes).items() if name in inputs)
    if copies > _MOST_COPIES:
        return None
    sites = _draw_sites(rng, inputs)
    definition = _definition(rng, inputs, products, sites) | {
        "max-reactors": len(nodes) + 1,
        "difficulty": difficulty.rating,
    }
    puzzle = as_puzzle(definition, list(products.values()), level)
    witness = _assemble(rng, level_of(puzzle), nodes, sites)
    draft = witness and searched(rng, puzzle, [witness], _steps(difficulty, level_of(puzzle)))
    supply = _INPUT_PERIOD * _PRODUCTS_IN_A_LEVEL * copies
    return draft if draft and best_score(draft).cycles <= difficulty.most_slack * supply else None


def search_steps(draft: Draft[Solution]) -> int:
    return _steps(DIFFICULTIES[int(draft.puzzle.groups["level"])], level_of(draft.puzzle))


def _steps(difficulty: Difficulty, level: Level) -> int:
    return difficulty.search_steps // (_RANDOM_SLOWDOWN if level.is_random else 1)


def _grow(rng: Random, difficulty: Difficulty) -> list[_Node] | None:
    tree = rng.choice(difficulty.trees)
    own = rng.sample(rng.choice(_OWN_ELEMENTS), len(_INPUTS))
    is_random = tree.startswith("?")
    feeds = {}
    for name, element in zip(_INPUTS, own, strict=True):
        twin = _TWINS[element] if is_random and name == "a" else ""
        feeds[name] = draw_feed(rng, {*_SHARED_ELEMENTS, element}, 6, _INPUT_PERIOD, element, twin)
    nodes: list[_Node] = []
    for takes, gives in (stage.split(">") for stage in tree.replace("?", "a").split()):
        goal = difficulty.goal
        if not (nodes or is_random):
            copies = goal.copies._replace(least=difficulty.least_copies)
            goal = evolve(goal, copies=copies, atoms=goal.atoms._replace(most=_MOST_FIRST_ATOMS))
        tries = _planted(rng, goal, difficulty.walks, feeds, takes, gives)
        node = next((it for it in tries if _is_worth_its_reactors([*nodes, it], difficulty.net_steps)), None)
        if node is None:
            return None
        nodes.append(node)
        stage = node.stage
        pace = max(
            stage.period, *(stage.taken[zone] * feeds[name].period for zone, name in node.inlets.items())
        )
        for zone, name in node.outlets.items():
            feeds[name] = Feed(molecules=[stage.products[zone]], period=pace / stage.made[zone])
    return nodes


def _planted(
    rng: Random, goal: Goal, walks: int, feeds: Mapping[str, Feed], takes: str, gives: str
) -> Iterator[_Node]:
    """Tries of one stage, each with its streams in other zones. A random input comes in at alpha."""
    is_random = any(feeds[name].twin for name in takes)
    if len(gives) > 1:  # It has more to carry, and so fewer symbols to spare for bonds.
        goal = evolve(goal, steps=goal.steps._replace(least=max(1, goal.steps.least - 1)))
    for _ in range(_TRIES_FOR_A_STAGE):
        inlets = dict(zip((0, 1) if is_random else rng.sample((0, 1), 2), takes, strict=False))
        outlets = dict(zip(rng.sample((0, 1), 2), gives, strict=False))
        order = Order(
            goal=goal,
            reactor={"bonder-count": 4, "has-sensor": is_random},
            feeds={zone: feeds[name] for zone, name in inlets.items()},
            outputs={zone: name in _PRODUCTS for zone, name in outlets.items()},
            is_piped=True,
        )
        for stage in plant(rng, order, walks):
            # A molecule that can take no bond gives the next stage nothing to start from.
            if all(
                name in _PRODUCTS or open_cells(stage.products[zone].atoms) for zone, name in outlets.items()
            ):
                yield _Node(stage, inlets, outlets)


def _flows(nodes: Sequence[_Node]) -> dict[str, Fraction]:
    """By stream, its molecules for one of the scarcest product."""
    flows: dict[str, Fraction] = {}
    for stage, inlets, outlets in nodes:
        fed = (flows[name] / stage.taken[zone] for zone, name in inlets.items() if name in flows)
        periods = next(fed, Fraction(1))
        flows |= {name: periods * stage.taken[zone] for zone, name in inlets.items()}
        flows |= {name: periods * stage.made[zone] for zone, name in outlets.items()}
    scarcest = min(flows[name] for name in _ends(nodes)[1])
    return {name: flow / scarcest for name, flow in flows.items()}


def _ends(nodes: Sequence[_Node]) -> tuple[dict[str, list[Molecule]], dict[str, Molecule]]:
    """The molecules of the streams that only enter these stages, and of those that only leave them."""
    taken = {name: it.stage.inputs[zone] for it in nodes for zone, name in it.inlets.items()}
    made = {name: it.stage.products[zone] for it in nodes for zone, name in it.outlets.items()}
    return {it: taken[it] for it in taken if it not in made}, {it: made[it] for it in made if it not in taken}


def warm_balancing() -> None:
    least_steps(zeros(1, BALANCE), zeros(1, SKETCH), zeros(0, PARCEL), np.zeros(0, np.int64))


def _is_worth_its_reactors(nodes: Sequence[_Node], steps_each: float) -> bool:
    """Whether its molecules differ, and the whole reaction needs so many steps: stages may undo others."""
    (inputs, products), flows = _ends(nodes), _flows(nodes)
    amounts = [(it, -flows[name] / len(supplies)) for name, supplies in inputs.items() for it in supplies]
    amounts += [(it, flows[name]) for name, it in products.items()]
    if len({compound_of(molecule).surroundings() for molecule, _ in amounts}) < len(amounts):
        return False
    scale = math.lcm(*(amount.denominator for _, amount in amounts))
    parcels = np.array([as_parcel(molecule) for molecule, _ in amounts], PARCEL)
    counts = np.array([int(amount * scale) for _, amount in amounts], np.int64)
    return (
        least_steps(zeros(1, BALANCE), zeros(1, SKETCH), parcels, counts) >= steps_each * len(nodes) * scale
    )


def _draw_sites(rng: Random, inputs: Mapping[str, Sequence[Molecule]]) -> dict[str, int]:
    """For each input and product, its place from the top. Only the first input's can be random."""
    names = sorted(rng.sample(sorted(inputs), len(inputs)), key=lambda name: -len(inputs[name]))
    return {
        name: site
        for each in (names, rng.sample(_PRODUCTS, len(_PRODUCTS)))
        for site, name in enumerate(each)
    }


def _definition(
    rng: Random,
    inputs: Mapping[str, Sequence[Molecule]],
    products: Mapping[str, Molecule],
    sites: Mapping[str, int],
) -> Json:
    first, *others = (input_json(inputs[name]) for name in sorted(inputs, key=sites.__getitem__))
    return {
        "type": "production",
        "terrain": rng.randrange(_TERRAINS),
        "random-input-zones": {"0": first},
        "fixed-input-zones": {str(site): it["inputs"][0]["molecule"] for site, it in enumerate(others)},
        "output-zones": {
            str(sites[name]): output_json(rng, products[name])
            for name in sorted(products, key=sites.__getitem__)
        },
        **{f"has-{name}": True for name in _OFFERED},
    }


def _assemble(rng: Random, level: Level, nodes: Sequence[_Node], sites: Mapping[str, int]) -> Solution | None:
    inputs, products = _ends(nodes)

    def ports(role: Role, streams: Iterable[str]) -> dict[str, Port]:
        """The level lists its buildings of each role from the top."""
        names = sorted(streams, key=sites.__getitem__)
        indices = [index for index, it in enumerate(level.buildings) if it.type.role is role]
        return {name: Port(index, 0) for name, index in zip(names, indices, strict=True)}

    sources, sinks = ports(Role.INPUT, inputs), ports(Role.OUTPUT, products)
    for index, node in enumerate(nodes, start=len(level.buildings)):
        sinks |= {name: Port(index, zone) for zone, name in node.inlets.items()}
        sources |= {name: Port(index, zone) for zone, name in node.outlets.items()}
    senses = [any(len(supplies) > 1 for supplies in node.stage.inputs.values()) for node in nodes]
    kinds = [BUILDING_TYPES["drag-advanced-reactor" if it else "drag-starter-reactor"] for it in senses]
    blocks = lay_out(rng, level, kinds, {sources[name]: sinks[name] for name in sources})
    if blocks is None:
        return None
    fixed, reactors = blocks[: len(level.buildings)], blocks[len(level.buildings) :]
    programmed = [unpack(node.stage.design, block) for node, block in zip(nodes, reactors, strict=True)]
    return Solution(level.name, (*(block for block in fixed if block.pipes), *programmed))

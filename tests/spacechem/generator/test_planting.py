import json
from itertools import islice
from random import Random

import numpy as np
import pytest
from attrs import evolve

from tests.spacechem.support import research
from wbench_spacechem.formats import puzzles
from wbench_spacechem.formats.levels import parse_level, parse_molecule
from wbench_spacechem.generator.compounds import compound_of
from wbench_spacechem.generator.feeds import Feed, draw_feed
from wbench_spacechem.generator.kernel.reactions import BALANCE, SKETCH, least_steps
from wbench_spacechem.generator.maps import Port, lay_out
from wbench_spacechem.generator.planting import Goal, Order, Span, Stage, plant, rivals
from wbench_spacechem.generator.shapes import redrawn
from wbench_spacechem.generator.structure import structure_of
from wbench_spacechem.generator.turners import turners
from wbench_spacechem.kernel.state import PARCEL
from wbench_spacechem.model.buildings import BUILDING_TYPES
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.model.solution import Direction, Feature, FeatureKind, Instruction, Op, Solution, Waldo
from wbench_spacechem.sim.packing import as_parcel, pack, unpack, zeros
from wbench_spacechem.sim.verify import judge

H, OH, H2 = "H;H;00100", "OH;OH;00810;10100", "H2;H2;00110;10100"
WATER, BENT_WATER = "W;W;00110;10810;20100", "W;W;00811;10100;01100"
ACETYLENE = "A;A;00110;10630;20610;30100"
ETHYLENE = "E;E;00110;10621;20611;30100;11100;21100"
RING = "R;R;00621;10601;01620;11600"


@pytest.mark.parametrize(
    ("amounts", "steps"),
    [
        ([(WATER, -1), (BENT_WATER, 1)], 0),
        ([(H, -1), (OH, -1), (WATER, 1)], 1),
        ([(H, -2), (OH, -2), (WATER, 2)], 2),
        ([(H2, -1), (ACETYLENE, -1), (ETHYLENE, 1)], 3),  # It takes 4, and the count may only be too low.
    ],
)
def test_the_steps_of_a_reaction_follow_from_its_molecules(amounts, steps):
    parcels = np.array([as_parcel(parse_molecule(text)) for text, _ in amounts], PARCEL)
    counts = np.array([count for _, count in amounts], np.int64)
    assert least_steps(zeros(1, BALANCE), zeros(1, SKETCH), parcels, counts) == steps


def test_a_planted_reaction_meets_its_goal_and_keeps_its_atoms():
    rng = Random(1)
    feed = draw_feed(rng, ("H", "C", "N", "O"), 5, period=1)
    goal = Goal(steps=Span(2, 3), atoms=Span(5, 7), rings=Span(0, 0), most_oddness=3)
    stages = plant(
        rng, Order(goal=goal, reactor={"bonder-count": 4}, feeds={0: feed, 1: feed}, outputs={1: True}), 200
    )
    assert stages
    for stage in stages:
        product = stage.products[1]
        assert 5 <= len(product.atoms) <= 7
        assert not compound_of(product).has_ring()
        taken = [atom.element for zone, [it] in stage.inputs.items() for atom in it.atoms * stage.taken[zone]]
        assert sorted(taken) == sorted(atom.element for atom in product.atoms * stage.made[1])


@pytest.mark.parametrize("text", [WATER, ETHYLENE, RING])
def test_a_product_is_drawn_anew_as_the_same_graph(text):
    made = parse_molecule(text)
    drawn = redrawn(Random(0), made)
    assert compound_of(drawn).surroundings() == compound_of(made).surroundings()
    assert drawn != made


def test_a_structure_sets_elements_and_shapes_aside():
    def structure(product):
        return structure_of(
            puzzles.level_of(puzzles.custom_puzzle("test", json.dumps(research(psi=product))))
        )

    assert structure(WATER) == structure(BENT_WATER) == structure("W;W;00910;10810;20900") != structure(OH)


@pytest.mark.parametrize("terrain", range(6))
def test_a_layout_is_legal_and_joins_the_ports_that_it_should(terrain):
    zones = {
        "fixed-input-zones": {"0": H, "1": OH},
        "random-input-zones": {"0": {"inputs": [{"molecule": H2, "count": 12}]}},
    }
    outputs = {str(site): {"molecule": WATER, "count": 10} for site in range(3)}
    definition = {
        "type": "production",
        "name": "Map",
        "terrain": terrain,
        "max-reactors": 2,
        "has-starter": True,
    }
    level = puzzles.level_of(
        puzzles.custom_puzzle("test", json.dumps(definition | zones | {"output-zones": outputs}))
    )
    # The inputs are 0 to 2, the outputs 3 to 5, and the reactors 6 and 7. These pipes must cross.
    ends = [(0, 0, 7, 1), (1, 0, 6, 1), (2, 0, 6, 0), (6, 0, 5, 0), (6, 1, 7, 0), (7, 0, 4, 0), (7, 1, 3, 0)]
    links = {Port(*it[:2]): Port(*it[2:]) for it in ends}
    blocks = lay_out(Random(0), level, [BUILDING_TYPES["drag-starter-reactor"]] * 2, links)
    factory = build(level, Solution("Map", tuple(it for it in blocks if it.pipes)))
    number = [
        [(it.x, it.y) for it in blocks].index((unit.building.x, unit.building.y)) for unit in factory.units
    ]
    assert (
        sorted((number[it.source], it.out_port, number[it.sink], it.in_port) for it in factory.links) == ends
    )


@pytest.mark.parametrize(("output", "rows"), [(0, 4), (1, 4), (0, 8)])
def test_a_turner_has_a_short_loop_and_most_of_them_turn(output, rows):
    rng = Random(0)
    molecules = draw_feed(rng, ("H", "C", "N", "O"), 4, period=1).molecules
    tries = islice(turners(rng, {0: molecules, 1: molecules}, output, rows), 1000)
    ferries = [ferry for ferry, _ in tries if ferry]
    assert max(len(set(it.loop)) for it in ferries) <= 12
    turning = [it for it in ferries if {Op.ROTATE_CW, Op.ROTATE_CCW} & set(it.commands.values())]
    assert len(turning) > len(ferries) / 2


def test_rivals_turn_the_product_into_its_zone_and_put_both_waldos_on_that_loop():
    """From a loop of 156 cycles. A model that played this level found 57 so, and the search alone 78."""
    supply = "A;A;20702;21602;31801;22721;32700;23100"
    product = "B;B;01110;11711;21720;31800;12630;22700"
    definition = {
        "type": "research",
        "name": "Turning",
        "bonder-count": 4,
        "input-zones": {"0": {"inputs": [{"molecule": supply, "count": 12}]}},
        "output-zones": {"1": {"molecule": product, "count": 10}},
    }
    level = parse_level("turning", definition)
    empty = blank(level)
    corners = {(2, 3): Direction.DOWN, (2, 7): Direction.RIGHT, (6, 7): Direction.UP, (6, 3): Direction.LEFT}
    commands = {
        (4, 3): Op.INPUT_ALPHA,
        (3, 3): Op.BOND_REMOVE,
        (2, 3): Op.GRAB,
        (2, 4): Op.BOND_ADD,
        (6, 7): Op.DROP,
        (6, 6): Op.OUTPUT_OMEGA,
    }
    plain = evolve(
        empty.components[0],
        features=tuple(Feature(FeatureKind.BONDER, *cell) for cell in [(2, 1), (2, 2), (3, 2), (3, 3)]),
        instructions=(
            Instruction(Waldo.RED, Op.START, 5, 3, Direction.LEFT),
            Instruction(Waldo.BLUE, Op.START, 4, 6, Direction.LEFT),
            *(Instruction(Waldo.RED, Op.ARROW, *cell, way) for cell, way in corners.items()),
            *(Instruction(Waldo.RED, op, *cell) for cell, op in commands.items()),
        ),
    )
    inputs = [parse_molecule(supply)]
    order = Order(
        goal=Goal(steps=Span(0, 9), atoms=Span(0, 9), most_oddness=9),
        reactor={"bonder-count": 4},
        feeds={0: Feed(molecules=inputs, period=1)},
        outputs={1: True},
    )
    stage = Stage(pack(plain), {0: inputs}, {1: parse_molecule(product)}, [1, 0], [0, 1], 16)
    small, short, fast = (
        judge(build(level, evolve(empty, components=(unpack(design, plain),))), 200).outcome.score
        for design in rivals(Random(0), order, stage, [stage.design], 100_000)
    )
    assert small.symbols == 10
    assert short.cycles < 115
    assert fast.cycles < 65

import random

import pytest

from tests.tis100.graphs import CASES, NAMES, NATURAL, SIGNED, puzzle_of, steps_of
from wbench import Checks
from wbench_tis100 import Tis100
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.generator.climbing import Choices
from wbench_tis100.generator.netlist import Netlist
from wbench_tis100.generator.quality import sample
from wbench_tis100.generator.routing import Site, around, place_and_route
from wbench_tis100.generator.witnesses import connecting_sets, layout_of, solve
from wbench_tis100.model.graph import Operation, Step, inputs_of, outputs_of

COLUMN = frozenset({(0, 1), (1, 1), (2, 1)})


def verdict_on(site, steps, text):
    columns = ({step: x for step, (_, x) in ports.items()} for ports in (site.inputs, site.outputs))
    puzzle = puzzle_of(steps, layout_of(site), *columns)
    program = SaveFormat().read(text, puzzle) if isinstance(text, str) else text
    return Tis100(seeds="0..63").verify(puzzle, program, Checks())


def passing_scores(netlist, site, lanes=1, tries=300):
    """The scores of those designs that are right."""
    rng = random.Random(0)
    for _ in range(tries):
        choices = Choices(rng)
        if codes := place_and_route(netlist.blocks(choices, lanes), site, choices):
            text = "".join(f"@{n}\n{codes.get(place, '')}\n" for n, place in enumerate(sorted(site.nodes)))
            verdict = verdict_on(site, netlist.steps, text)
            if verdict.status == "passed" and not verdict.flags:
                yield verdict.score


def roomy_site(steps):
    nodes = COLUMN | {(0, 0), (0, 2), (0, 3), (1, 3), (2, 2), (2, 3)}
    inputs = {step: (0, x) for x, step in zip((0, 2, 3), inputs_of(steps), strict=False)}
    return Site(nodes, frozenset({(1, 0), (1, 2)}), inputs, {outputs_of(steps)[0]: (2, 1)})


@pytest.mark.parametrize("case", CASES, ids=NAMES)
def test_each_template_is_right(case):
    steps = steps_of(case)
    netlist = Netlist(steps)
    [(position, templates)] = netlist.templates.items()
    for template in templates:
        if not template.jump_if_yes:
            netlist.templates[position] = [template]
            assert next(passing_scores(netlist, roomy_site(steps)), None), template.code


@pytest.mark.parametrize(
    "test",
    [
        Step(Operation.BELOW, (0,), (3,)),
        Step(Operation.BETWEEN, (0,), (-2, 3)),
        Step(Operation.EQUALS, (0,), (3,)),
    ],
)
@pytest.mark.parametrize("reader", [Operation.GATE, Operation.HOLD, Operation.KEEP_FLAGGED])
def test_a_reader_steers_by_a_tests_raw_difference(test, reader):
    steps = [*SIGNED, test, Step(reader, (2, 1))]
    netlist = Netlist(steps)
    netlist.templates[2] = [template for template in netlist.templates[2] if template.jump_if_yes]
    assert next(passing_scores(netlist, roomy_site(steps)), None)


def test_operations_fuse_into_one_node():
    steps = [SIGNED[0], Step(Operation.MAGNITUDE, (0,)), Step(Operation.OFFSET, (1,), (4,))]
    site = Site(COLUMN, frozenset(), {0: (0, 1)}, {2: (2, 1)})
    assert min(score["instructions"] for score in passing_scores(Netlist(steps), site, tries=20)) == 7


def test_a_relay_carries_two_streams():
    steps = [*SIGNED, Step(Operation.NEGATE, (0,)), Step(Operation.MAGNITUDE, (1,))]
    site = Site(COLUMN | {(0, 0), (2, 0)}, frozenset(), {0: (0, 0), 1: (0, 1)}, {2: (2, 1), 3: (2, 0)})
    assert next(passing_scores(Netlist(steps), site))["nodes"] == 5


def test_two_lanes_are_faster_than_one():
    netlist = Netlist([Step(Operation.NUMBERS, (), (0, 29, 39)), Step(Operation.REMAINDER, (0,), (5,))])
    site = Site(COLUMN, frozenset(), {0: (0, 1)}, {1: (2, 1)})
    one, two = (min(s["cycles"] for s in passing_scores(netlist, site, lanes, 60)) for lanes in (1, 2))
    assert two < 0.8 * one


def test_the_grid_is_what_connects_its_ports_and_each_stack_touches_one_node():
    steps = [*NATURAL, Step(Operation.MAXIMUM, (0, 1)), Step(Operation.REVERSE_GROUPS, (2,), (3,))]
    for seed in range(5):
        site, programs = solve(Netlist(steps), sample(steps, [1]), 40, random.Random(seed))
        assert site.nodes in connecting_sets(frozenset([*site.inputs.values(), *site.outputs.values()]))
        assert [len(site.nodes.intersection(around(stack))) for stack in site.stacks] == [1]
        verdict = verdict_on(site, steps, programs[0])
        assert (verdict.standing, verdict.score["nodes"]) == ("clean", len(site.nodes))

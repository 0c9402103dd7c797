import pytest

from tests.tis100.graphs import FEW, NATURAL, NOT_EMPTY, SIGNED
from wbench_tis100.generator import quality
from wbench_tis100.generator.quality import sample, structure_of
from wbench_tis100.generator.wording import statement
from wbench_tis100.model.graph import Operation as Op
from wbench_tis100.model.graph import Step

SEEDS = range(3)


@pytest.mark.parametrize(
    ("steps", "is_needed"),
    [
        ([*NOT_EMPTY, Step(Op.REVERSE, (0,)), Step(Op.SUBTOTALS, (1,))], True),
        ([*NOT_EMPTY, Step(Op.REVERSE, (0,)), Step(Op.TOTAL, (1,))], False),
        ([SIGNED[0], Step(Op.NEGATE, (0,)), Step(Op.MAGNITUDE, (1,))], False),
        ([SIGNED[0], Step(Op.NEGATE, (0,)), Step(Op.MAGNITUDE, (1,)), Step(Op.PREVIOUS, (1,))], False),
        ([*NATURAL, Step(Op.SUM, (0, 1)), Step(Op.OFFSET, (2,), (5,)), Step(Op.DIFFERENCE, (3, 1))], False),
    ],
)
def test_an_operation_or_input_that_changes_nothing_is_found(steps, is_needed):
    assert quality.needs_every_step(steps, SEEDS) == is_needed


@pytest.mark.parametrize(
    ("steps", "has_shortcut"),
    [
        ([*FEW, Step(Op.ORDERED_PAIR, (0, 1)), Step(Op.TOTAL, (2,))], True),
        ([*NOT_EMPTY, Step(Op.REVERSE, (0,)), Step(Op.FIRST, (1,))], True),
        ([SIGNED[0], Step(Op.PREVIOUS, (0,)), Step(Op.SUM, (0, 1))], True),
        ([SIGNED[0], Step(Op.PREVIOUS, (0,)), Step(Op.MAXIMUM, (0, 1))], False),
    ],
)
def test_two_operations_that_amount_to_one_are_found(steps, has_shortcut):
    assert quality.has_shortcut(steps) == has_shortcut


@pytest.mark.parametrize(("threshold", "is_met"), [(8, True), (9, False), (18, False)])
def test_a_threshold_must_be_met_and_passed_on_both_sides(threshold, is_met):
    steps = [NATURAL[0], Step(Op.SCALE, (0,), (2,)), Step(Op.AT_MOST, (1,), (threshold,))]
    assert quality.shows_edge_cases(steps, sample(steps, SEEDS)) == is_met


@pytest.mark.parametrize(("operation", "is_lively"), [(Op.ABOVE, True), (Op.EQUALS, False)])
def test_an_output_that_is_nearly_always_the_same_is_dull(operation, is_lively):
    steps = [SIGNED[0], Step(operation, (0,), (3,))]
    assert quality.has_lively_outputs(steps, sample(steps, SEEDS)) == is_lively


def test_structure_ignores_constants_and_order_but_not_wiring():
    def structure(scaled, factor, operation, sources):
        return structure_of([*NATURAL, Step(Op.SCALE, (scaled,), (factor,)), Step(operation, sources)])

    assert structure(0, 2, Op.SUM, (2, 1)) == structure(1, 3, Op.SUM, (0, 2))
    assert structure(0, 2, Op.DIFFERENCE, (2, 1)) != structure(0, 2, Op.DIFFERENCE, (1, 2))


def test_the_statement_gives_ranges_names_and_the_empty_case():
    steps = [*NOT_EMPTY, Step(Op.EACH_ABOVE, (0,), (8,)), Step(Op.LARGEST, (1,))]
    lines = statement(steps, {0: "IN", 2: "OUT"}).splitlines()
    assert "1 to 5 values, each from 1 to 20" in lines[0]
    assert lines[-3].startswith("For each sequence of IN, P gets") and "empty" not in lines[-3]
    assert lines[-2].startswith("For each sequence of P, OUT gets") and lines[-2].endswith("gives 0.")
    assert lines[-1].startswith("P is only a name")

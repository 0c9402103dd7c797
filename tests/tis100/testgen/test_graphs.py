import pytest

from tests.tis100.graphs import CASES, NAMES, SEQUENCES, puzzle_of, split, steps_of
from wbench_tis100.model.graph import Operation, Step
from wbench_tis100.model.operations import types_of
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.stream_types import Shape
from wbench_tis100.testgen.generate import generate, values_of


def streams_of(steps, seeds):
    return [list(map(values_of, test)) for test in generate(Board.of(puzzle_of(steps)), seeds)]


def test_every_operation_has_a_case():
    assert {step.operation for case in CASES for step in steps_of(case)} == set(Operation)


@pytest.mark.parametrize("case", CASES, ids=NAMES)
def test_an_operation_does_what_its_statement_says_and_keeps_to_its_type(case):
    steps, meaning = steps_of(case), case[-1]
    stream = types_of(steps)[-1]
    for *inputs, output in streams_of(steps, range(70)):
        assert output == meaning(*inputs)
        values = [value for value in output if value or stream.shape == Shape.VALUES]
        assert all(stream.low <= value <= stream.high for value in values)
        assert len(output) <= 39


def test_a_test_depends_only_on_its_seed():
    steps = steps_of(CASES[0])
    assert streams_of(steps, range(200))[130] == streams_of(steps, [130])[0]


def test_sequences_fill_the_stream_and_a_matching_input_has_a_value_for_each():
    tests = streams_of([*SEQUENCES, Step(Operation.TAKE, (0, 1))], range(20))
    assert all(len(given) == 39 and len(counts) == len(split(given)) for given, counts, _ in tests)
    assert {len(sequence) for given, _, _ in tests for sequence in split(given)} == set(range(6))


def test_inputs_favour_their_bounds_zero_repeats_and_ties():
    wide = [Step(Operation.NUMBERS, (), (-99, 400, 39)), Step(Operation.MATCHING, (0,), (-99, 400))]
    tests = streams_of([*wide, Step(Operation.SAME, (0, 1))], range(100))
    a, b = ([value for test in tests for value in test[row]] for row in (0, 1))
    ties, repeats = sum(map(int.__eq__, a, b)), sum(map(int.__eq__, a, a[1:]))
    by_chance = len(a) / 500
    assert min(a.count(-99), a.count(400), a.count(0), ties, repeats) > 8 * by_chance

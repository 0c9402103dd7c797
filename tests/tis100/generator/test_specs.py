import itertools

import attrs
import pytest

from tests.tis100.graphs import CASES, puzzle_of, steps_of
from wbench import UsageError, load_suite
from wbench_tis100 import Tis100
from wbench_tis100.generator.specs import save_spec, write_spec
from wbench_tis100.model.puzzles import Board
from wbench_tis100.testgen.generate import generate, values_of


def graphs_of_four_operations():
    for inputs, cases in itertools.groupby(CASES, key=lambda case: case[0]):
        operations = [steps_of(case)[-1] for case in cases]
        yield from ([*inputs, *operations[i : i + 4]] for i in range(0, len(operations), 4))


@pytest.mark.parametrize(
    "steps", list(graphs_of_four_operations()), ids=lambda steps: steps[-1].operation.name
)
def test_a_spec_draws_the_same_tests_as_the_kernel(steps):
    puzzle = puzzle_of(steps)
    board = Board.of(puzzle)
    seeds = [*board.fixed_seeds, *range(20)]
    ours, theirs = (
        [list(map(values_of, test)) for test in generate(each, seeds)]
        for each in (board, attrs.evolve(board, graph=None, lua=write_spec(puzzle)))
    )
    assert ours == theirs


def test_a_saved_spec_is_the_same_puzzle_and_its_words_stay_words(tmp_path):
    puzzle = puzzle_of(steps_of(CASES[0]), layout=["CCSC", "CXCC", "CCCC"])
    puzzle = attrs.evolve(puzzle, name='A") error("\\', data={**puzzle.data, "task": "One é.\nTwo ]]."})
    save_spec(puzzle, tmp_path)
    [read] = load_suite(Tis100(), tmp_path)
    assert (read.id, read.name) == (puzzle.id, puzzle.name)
    assert attrs.evolve(Board.of(read), lua="") == attrs.evolve(Board.of(puzzle), graph=None)


def test_the_games_box_gets_a_summary_and_the_file_the_whole_task():
    puzzle = puzzle_of(steps_of(CASES[0]))
    spec = write_spec(attrs.evolve(puzzle, data={**puzzle.data, "task": "Long. " * 99}))
    assert spec.count("Long.") == 99
    assert '"OUT.1 = OFFSET(IN.0, -7)",' in spec and "Long." not in spec.partition("get_description")[2]


def test_another_spec_of_the_same_number_is_not_replaced(tmp_path):
    (tmp_path / "123456789.lua").write_text("mine")
    with pytest.raises(UsageError, match="holds another spec"):
        save_spec(puzzle_of(steps_of(CASES[0])), tmp_path)
    assert (tmp_path / "123456789.lua").read_text() == "mine"

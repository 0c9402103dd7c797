from collections import Counter
from statistics import fmean

import pytest

from tests.sparc.boards import listed_solutions, read_lines
from wbench import UsageError, load_suite
from wbench_sparc import Sparc
from wbench_sparc.generator import generate
from wbench_sparc.generator.specs import TEST_SPLIT
from wbench_sparc.model.board import LEVELS, Rule, level_of, read_board
from wbench_sparc.sim.solver import solutions
from wbench_sparc.suites import DATA


def take(count, seed, levels, rules=None, jobs=1):
    return list(generate(seed, levels, count, rules, jobs))


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_looks_like_that_of_the_test_split(level):
    made, profile = take(100, 1, [level]), TEST_SPLIT[level]
    assert len({board for board, _ in made}) == 100
    assert all(level_of(board.difficulty) == level and 1 <= len(found) <= 50 for board, found in made)
    assert fmean(board.width * board.height for board, _ in made) == pytest.approx(
        profile.mean_cells, rel=0.15
    )
    assert fmean(len(line) for _, found in made for line in found) == pytest.approx(
        profile.mean_points, rel=0.15
    )
    for rule, share in profile.shares.items():
        assert fmean(rule in board.rules for board, _ in made) == pytest.approx(share, abs=0.1)


def test_blocks_are_distinct_and_the_jobs_change_nothing(monkeypatch):
    whole = take(7, 5, [1, 2])
    monkeypatch.setattr("wbench_sparc.generator._BLOCK_SIZE", 2)
    monkeypatch.setattr("wbench_sparc.generator._LEAST_FOR_PROCESSES", 1)
    in_blocks = take(7, 5, [1, 2])
    assert in_blocks == take(7, 5, [1, 2], jobs=2) and len({board for board, _ in in_blocks}) == 7
    assert in_blocks[:4] == whole[:4]


def test_a_seed_repeats_and_another_differs():
    assert take(6, 5, [1, 2]) == take(6, 5, [1, 2]) != take(6, 6, [1, 2])
    assert take(6, 5, [1, 2])[1::2] == take(3, 5, [2])


@pytest.mark.parametrize(
    "names", [*(rule for rule in Rule if rule != "ylops"), "polys ylops", "stones stars"]
)
def test_chosen_rules_are_the_only_ones(names):
    rules = frozenset(map(Rule, names.split()))
    assert {frozenset(board.rules) for board, _ in take(4, 1, [2, 3], rules)} == {rules}


@pytest.mark.parametrize(("rules", "cause"), [({Rule.YLOPS}, "need polys"), (set(Rule), "has level 1")])
def test_an_impossible_order_is_refused(rules, cause):
    with pytest.raises(UsageError, match=cause):
        take(1, 1, [1], frozenset(rules))


def test_the_default_suite_has_20_a_level_with_all_their_solutions():
    assert Counter(puzzle.groups["level"] for puzzle in load_suite(Sparc())) == dict.fromkeys("12345", 20)
    for entry in read_lines(DATA / "fresh.jsonl"):
        assert list(solutions(read_board(entry["puzzle_array"]))) == listed_solutions(entry)

import itertools
import random
from collections import Counter
from statistics import fmean

import pytest

from wbench import UsageError, load_suite
from wbench.kit import Workers
from wbench_sparc import Sparc
from wbench_sparc.formats.records import board_of
from wbench_sparc.generator import BoardMaker
from wbench_sparc.generator.beyond import BEYOND
from wbench_sparc.generator.boards import regions_of, with_tokens
from wbench_sparc.generator.interlocked import interlocked_boards
from wbench_sparc.generator.specs import TEST_SPLIT
from wbench_sparc.model.board import EXIT, OFFICIAL_LEVELS, START, Rule, level_of
from wbench_sparc.sim.solver import Search
from wbench_sparc.sim.verify import find_fault


def made(count, seed, levels, rules=None, jobs=1, done=()):
    with Workers(jobs) as workers:
        return list(BoardMaker(Sparc(), rules).puzzles(seed, count, levels, workers, done))


def take(*order, **more):
    boards = [board_of(each.puzzle) for each in made(*order, **more)]
    return [(board, list(Search(board))) for board in boards]


@pytest.mark.parametrize("level", OFFICIAL_LEVELS)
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


def test_it_goes_on_after_any_puzzle(monkeypatch):
    monkeypatch.setattr("wbench_sparc.generator._BLOCK_SIZE", 2)
    whole = made(9, 5, [1, 2])
    for stop in range(9):
        assert made(9, 5, [1, 2], done=[each.bookmark for each in whole[:stop]]) == whole[stop:]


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


def test_seed_0_gives_the_default_suite():
    assert Counter(puzzle.groups["level"] for puzzle in load_suite(Sparc())) == dict.fromkeys("12345", 20)
    assert [each.puzzle for each in made(100, 0, [])] == load_suite(Sparc())


def assert_it_has_its_level(puzzle):
    board, level = board_of(puzzle), BEYOND[int(puzzle.groups["level"])]
    forwards, backwards = Search(board), Search(with_tokens(board, {board.start: EXIT, board.exit: START}))
    found = list(forwards)
    assert 1 <= len(found) <= level.solutions
    assert {line[::-1] for line in backwards} == set(found)
    assert min(map(len, found)) == puzzle.data["shortest"]
    assert forwards.moves in level.moves and backwards.moves >= level.moves.start
    assert len(board.rules) >= level.rules and {board.width, board.height} <= set(level.sides)


def test_level_6_has_few_solutions_and_a_long_search_from_both_ends():
    first, second = made(2, 1, [6])
    assert made(2, 1, [6], done=[first.bookmark]) == [second]
    for each in (first, second):
        assert_it_has_its_level(each.puzzle)
        assert [verdict.status for _, verdict in each.solutions] == ["passed"]


def assert_it_has_few_local_clues(board):
    kinds = Counter(symbol.rule for symbol in board.symbols.values())
    assert (len(board.dots), len(board.gaps), kinds[Rule.TRIANGLES]) == (1, 1, 1)
    stones = [cell for cell, symbol in board.symbols.items() if symbol.rule is Rule.STONES]
    assert len(stones) <= 2
    assert all(abs(x - u) + abs(y - v) > 2 for (x, y), (u, v) in itertools.combinations(stones, 2))


def test_an_interlocked_board_has_large_regions_and_is_solved_by_its_line():
    for board, line in itertools.islice(interlocked_boards(random.Random(1), 7), 3):
        assert find_fault(board, line) is None
        assert board.rules == tuple(Rule)
        assert all(8 <= len(region) <= 18 for region in regions_of(board, line))
        assert_it_has_few_local_clues(board)


def test_the_levels_past_5_take_no_chosen_rules():
    with pytest.raises(UsageError, match="levels 1 to 5"):
        made(1, 1, [6], frozenset({Rule.DOTS}))


def test_the_suite_beyond_has_25_of_each_level():
    puzzles = load_suite(Sparc(), "beyond")
    assert Counter(puzzle.groups["level"] for puzzle in puzzles) == {"6": 25, "7": 25}
    assert_it_has_its_level(puzzles[1])
    for puzzle in puzzles[1::2]:
        assert_it_has_few_local_clues(board_of(puzzle))


@pytest.mark.full
def test_the_suite_beyond_is_what_seed_0_gives():
    puzzles = load_suite(Sparc(), "beyond")
    assert [each.puzzle for each in made(4, 0, [6, 7], jobs=2)] == puzzles[:4]
    for puzzle in puzzles:
        assert_it_has_its_level(puzzle)

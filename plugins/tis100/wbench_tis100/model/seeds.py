"""Which seeds the random tests use, and when they stop."""

import re

import attrs

from wbench_tis100.model.puzzles import SEED_COUNT, Board
from wbench_tis100.model.rules import Kind

LEADERBOARD_TESTS = 100_000
LEADERBOARD_BUDGET = 100_000_000
EPISODE_BOUND = 2_000_000_000  # On a program's cycle score times the number of tests.
HARDCODED_SHARE = 0.05  # A program that passes no more of its tests gets the flag h, and not c.
_FIRST_SEED = 100_000
# Some of these puzzles' records are too slow for 100,000 tests within the bound.
_FEWER_TESTS = {"NEXUS.06.786.0": 10_000, "SPEC28320828": 10_000}
_RANGE = re.compile(r"\s*([0-9]{1,10})\s*(?:\.\.\s*([0-9]{1,10})\s*)?")


@attrs.frozen
class SeedPlan:
    """Seeds in order. Testing stops once `budget` cycles are spent, or once a test has failed and
    `passes_to_stop` have passed.

    A program whose cycle score is above `slowest` gets at most the leaderboard's budget, and is never clean.
    """

    ranges: tuple[range, ...] = ()
    passes_to_stop: int | None = None
    budget: int | None = None
    slowest: int | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.ranges))

    def first(self, count: int) -> "SeedPlan":
        """The plan that runs all of its first `count` seeds."""
        ranges = []
        for seeds in self.ranges:
            ranges.append(seeds[:count])
            count -= len(ranges[-1])
        return SeedPlan(tuple(filter(None, ranges)))

    def after(self, count: int) -> "SeedPlan":
        """The same plan without its first `count` seeds."""
        ranges = []
        for seeds in self.ranges:
            ranges.append(seeds[count:])
            count = max(0, count - len(seeds))
        return attrs.evolve(self, ranges=tuple(filter(None, ranges)))


def leaderboard_plan(
    board: Board, size: int = LEADERBOARD_TESTS, budget: int | None = LEADERBOARD_BUDGET
) -> SeedPlan:
    extra = [range(seed, seed + 1) for seed in board.extra_seeds]
    ranges = (*extra, range(_FIRST_SEED, _FIRST_SEED + size - len(extra)))
    return SeedPlan(ranges, int(HARDCODED_SHARE * LEADERBOARD_TESTS), budget)


def episode_plan(puzzle_id: str, board: Board, size: int) -> SeedPlan:
    """The tests that decide a program's standing in an episode. A slower program gets no fewer."""
    size = min(size, _FEWER_TESTS.get(puzzle_id, size))
    slowest = EPISODE_BOUND // size if board.has(Kind.INPUT) else None
    return attrs.evolve(leaderboard_plan(board, size, budget=None), slowest=slowest)


def parse_seeds(text: str) -> SeedPlan:
    """Read `A..B`, or several such ranges and single seeds between commas. Raises ValueError."""
    ranges = []
    for part in text.split(","):
        match = _RANGE.fullmatch(part)
        if not match:
            raise ValueError(f"seeds must look like 0..999, not {part[:40]!r}.")
        first, last = int(match[1]), int(match[2] or match[1])
        if last >= SEED_COUNT:
            raise ValueError(f"the seed {last} is past the limit of {SEED_COUNT - 1}.")
        if first > last:
            raise ValueError(f"seeds {first}..{last} run backwards. Write {last}..{first}.")
        ranges.append(range(first, last + 1))
    return SeedPlan(tuple(ranges))

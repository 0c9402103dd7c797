"""Sharing a budget among puzzles by their recent yield.

The budget is spent in rounds, and each round's shares follow from the rounds before it. So under a count of
steps, the number of threads changes nothing.
"""

import math
from collections.abc import Sequence
from typing import Self

import attrs

from wbench._running.improve.searcher import PuzzleSearch

_LEAST_ROUNDS = 12
_ROUNDS_BETWEEN_CHECKS = 4  # Most finds are soon beaten, so verifying each would be wasted.
_ROUND_SECONDS = 2.0
_ROUND_STEPS = 400_000
_EQUAL_SHARE = 0.25  # So that a puzzle which has yielded nothing lately can start to again.
# A puzzle's first new point is worth more than another's tenth. So those without one share this part of each
# round, each until it has had a fair trial.
_TRIAL_SHARE = 0.45
_TRIAL_SECONDS = 7.0
_TRIAL_STEPS = 1_400_000
_ISLANDS_UNDER_STEPS = 64  # Of all puzzles together.
_ISLAND_SECONDS = 1.0  # The least that is worth an island of its own.
_ISLAND_STEPS = 750_000


@attrs.frozen
class Allowance:
    """The mean effort for a puzzle: seconds of one thread's CPU if `is_timed`, and else steps."""

    amount: float
    is_timed: bool
    islands: int

    @classmethod
    def of(cls, amount: float, is_timed: bool, puzzles: int, jobs: int) -> Self:
        """Few puzzles get several islands each. Under steps their number must not follow from the jobs."""
        wanted = math.ceil(jobs / puzzles) if is_timed else _ISLANDS_UNDER_STEPS // puzzles
        affordable = int(amount / (_ISLAND_SECONDS if is_timed else _ISLAND_STEPS))
        return cls(amount, is_timed, max(1, min(wanted, affordable)))

    @property
    def rounds(self) -> int:
        longest = _ROUND_SECONDS if self.is_timed else _ROUND_STEPS
        return max(_LEAST_ROUNDS, math.ceil(self.amount / self.islands / longest))

    def is_check_due(self, rounds_done: int) -> bool:
        return rounds_done % _ROUNDS_BETWEEN_CHECKS == 0


def shares(searches: Sequence[PuzzleSearch], amount: float, is_timed: bool) -> list[float]:
    """Divide one round's amount: seconds if `is_timed`, and else whole steps."""
    yields = [each.gain / each.effort if each.effort else 0.0 for each in searches]
    total, equal = math.fsum(yields), 1 / len(searches)
    fractions = [_EQUAL_SHARE * equal + (1 - _EQUAL_SHARE) * (y / total if total else equal) for y in yields]
    on_trial = [_is_on_trial(each, is_timed) for each in searches]
    if count := sum(on_trial):
        fractions = [
            (1 - _TRIAL_SHARE) * fraction + (_TRIAL_SHARE / count if is_on_trial else 0)
            for fraction, is_on_trial in zip(fractions, on_trial, strict=True)
        ]
    return [amount * fraction if is_timed else round(amount * fraction) for fraction in fractions]


def _is_on_trial(search: PuzzleSearch, is_timed: bool) -> bool:
    has_had_it = search.seconds >= _TRIAL_SECONDS if is_timed else search.candidates >= _TRIAL_STEPS
    return not (search.unknown_count or has_had_it)

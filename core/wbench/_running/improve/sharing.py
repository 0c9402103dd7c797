"""Sharing a budget among puzzles by their recent yield.

The budget is spent in rounds, and each round's shares follow from the rounds before it. So under a count of
steps, the number of threads changes nothing.
"""

import math
from collections.abc import Sequence

import attrs

from wbench._running.improve.searcher import Searcher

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


@attrs.frozen
class Allowance:
    """The mean effort for a puzzle: seconds of one thread's CPU if `is_timed`, and else steps."""

    amount: float
    is_timed: bool

    @property
    def rounds(self) -> int:
        return max(
            _LEAST_ROUNDS, math.ceil(self.amount / (_ROUND_SECONDS if self.is_timed else _ROUND_STEPS))
        )

    def is_check_due(self, rounds_done: int) -> bool:
        return rounds_done % _ROUNDS_BETWEEN_CHECKS == 0 or rounds_done == self.rounds


def shares(searchers: Sequence[Searcher], amount: float, is_timed: bool) -> list[float]:
    """Divide one round's amount: seconds if `is_timed`, and else whole steps."""
    yields = [each.gain / each.effort if each.effort else 0.0 for each in searchers]
    total, equal = math.fsum(yields), 1 / len(searchers)
    fractions = [_EQUAL_SHARE * equal + (1 - _EQUAL_SHARE) * (y / total if total else equal) for y in yields]
    on_trial = [_is_on_trial(each, is_timed) for each in searchers]
    if count := sum(on_trial):
        fractions = [
            (1 - _TRIAL_SHARE) * fraction + (_TRIAL_SHARE / count if is_on_trial else 0)
            for fraction, is_on_trial in zip(fractions, on_trial, strict=True)
        ]
    return [amount * fraction if is_timed else round(amount * fraction) for fraction in fractions]


def _is_on_trial(searcher: Searcher, is_timed: bool) -> bool:
    has_had_it = searcher.seconds >= _TRIAL_SECONDS if is_timed else searcher.candidates >= _TRIAL_STEPS
    return not (searcher.unknown_count or has_had_it)

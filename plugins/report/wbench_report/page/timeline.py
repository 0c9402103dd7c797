"""A run's metrics had every episode been stopped at each of some times."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Game, Puzzle, Result

_STEPS = 20


def timeline(game: Game, puzzles: Sequence[Puzzle], results: Sequence[Result]) -> dict[str, Any]:
    last = max((each.seconds for result in results for each in result.submissions), default=0.0)
    # The steps lengthen, as most gains come early.
    times = sorted({last * (step / _STEPS) ** 2 for step in range(_STEPS + 1)})
    by_puzzle: dict[str, dict[str, float]] = {}
    means: dict[str, list[float | None]] = {}
    for index, seconds in enumerate(times):
        # Only a puzzle with a solution since the last time is scored again.
        changed = {
            result.puzzle
            for result in results
            if not index or any(times[index - 1] < each.seconds <= seconds for each in result.submissions)
        }
        stopped = (_stopped_at(result, seconds) for result in results if result.puzzle in changed)
        table = wbench.score_table(game, puzzles, stopped)
        for name, metric in table.metrics.items():
            values = by_puzzle.setdefault(name, {})
            values |= table.by_puzzle(name)
            if values:
                mean = sum(values.values()) if metric.total else fmean(values.values())
                means.setdefault(name, [None] * len(times))[index] = mean
    return {"seconds": times, "means": means}


def _stopped_at(result: Result, seconds: float) -> Result:
    return attrs.evolve(result, submissions=tuple(s for s in result.submissions if s.seconds <= seconds))

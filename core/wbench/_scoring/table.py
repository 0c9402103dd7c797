"""Scorers applied to results: a value for each metric, puzzle and repeat."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._contract.scorer import Metric, Scorer
from wbench._scoring.intervals import Estimate, estimate


class SolvedScorer(Scorer):
    """Every game's first metric."""

    name = "solved"

    def metrics(self, game: Game) -> Sequence[Metric]:
        return [Metric("solved", "Episodes with a solution that counts.")]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        return {"solved": 100.0 * any(verdict.counts for verdict in result.verdicts)}


@attrs.frozen
class ScoreTable:
    """`values` maps a metric's name, then a puzzle's id, to the value of each repeat."""

    metrics: Mapping[str, Metric]
    values: Mapping[str, Mapping[str, Sequence[float]]] = attrs.field(repr=False)

    def by_puzzle(self, metric: str) -> dict[str, float]:
        """Each puzzle's mean over its repeats."""
        return {puzzle: fmean(repeats) for puzzle, repeats in self.values.get(metric, {}).items()}

    def estimates(self) -> dict[str, Estimate]:
        """Each metric that has values. Repeats of a puzzle are alike, so the interval is over puzzles."""
        estimates = {}
        for name, metric in self.metrics.items():
            if puzzles := self.values.get(name):
                first, *others = puzzles.values()
                units = list(self.by_puzzle(name).values()) if others else first
                estimates[name] = estimate(units, metric.bounds).scaled(len(puzzles) if metric.total else 1)
        return estimates

    def only(self, puzzle_ids: Iterable[str]) -> "ScoreTable":
        """The table of some of the puzzles."""
        kept = set(puzzle_ids)
        values = {name: {p: v for p, v in row.items() if p in kept} for name, row in self.values.items()}
        return ScoreTable(self.metrics, values)


def episode_metrics(
    game: Game, scorers: Sequence[Scorer], puzzle: Puzzle, result: Result
) -> dict[str, float]:
    return {k: v for scorer in scorers for k, v in scorer.score_episode(game, puzzle, result).items()}


def tabulate(
    game: Game, scorers: Sequence[Scorer], puzzles: Iterable[Puzzle], results: Iterable[Result]
) -> ScoreTable:
    repeats: dict[str, list[Result]] = {}
    for result in results:
        repeats.setdefault(result.puzzle, []).append(result)
    metrics = {metric.name: metric for scorer in scorers for metric in scorer.metrics(game)}
    values: dict[str, dict[str, list[float]]] = {name: {} for name in metrics}
    for puzzle in (puzzle for puzzle in puzzles if puzzle.id in repeats):
        rows: list[Mapping[str, float]] = [
            *(episode_metrics(game, scorers, puzzle, result) for result in repeats[puzzle.id]),
            *(scorer.score_puzzle(game, puzzle, repeats[puzzle.id]) for scorer in scorers),
        ]
        for row in rows:
            for name in row.keys() & metrics.keys():
                values[name].setdefault(puzzle.id, []).append(row[name])
    return ScoreTable(metrics, values)

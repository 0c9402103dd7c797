"""Scorers applied to results: a value for each metric, puzzle and repeat."""

import contextlib
import functools
import logging
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.records import Published, Puzzle, Verdict
from wbench._contract.results import Result, Submission
from wbench._contract.scorer import Metric, Scorer
from wbench._scoring.intervals import Estimate, estimate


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

    def pass_at(self, k: int) -> Estimate | None:
        """The percentage of puzzles that one of `k` tries solves, or None if a puzzle has fewer repeats.

        It is the unbiased estimate of Chen et al. (2021), with its interval over puzzles.
        """
        tries = self.values.get("solved", {}).values()
        if not tries or any(len(repeats) < k for repeats in tries):
            return None
        misses = [math.comb(repeats.count(0), k) / math.comb(len(repeats), k) for repeats in tries]
        return estimate([100 * (1 - miss) for miss in misses], (0.0, 100.0))

    def only(self, puzzle_ids: Iterable[str]) -> "ScoreTable":
        """The table of some of the puzzles."""
        kept = set(puzzle_ids)
        values = {name: {p: v for p, v in row.items() if p in kept} for name, row in self.values.items()}
        return ScoreTable(self.metrics, values)


def ranking_metrics(game: Game, metrics: Mapping[str, Metric], scored: Container[str]) -> list[Metric]:
    """Those that order rows, the weightiest first, among the metrics that have values."""
    ranking = [metrics[name] for name in game.ranking if name in scored and name in metrics]
    return ranking or [metrics["solved"]]


def ranking_first(game: Game, metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    return {name: metrics[name] for name in (*game.ranking, *metrics) if name in metrics}


def main_metric(game: Game, metrics: Mapping[str, Metric], scored: Container[str]) -> Metric:
    """The weightiest metric that is an average, since counts are mostly zero on single puzzles."""
    return next((m for m in ranking_metrics(game, metrics, scored) if not m.total), metrics["solved"])


def published_passes(published: Published) -> dict[str, dict[str, list[Verdict]]]:
    """The published points as verdicts, by agent and then by puzzle."""
    return {
        agent: {puzzle: [Verdict("passed", score) for score in scores] for puzzle, scores in found.items()}
        for agent, found in published.points.items()
    }


def results_of(points: Mapping[str, Sequence[Verdict]], puzzles: Iterable[Puzzle]) -> list[Result]:
    """An episode for each puzzle, as if an agent had saved these points."""
    submissions = ((p.id, tuple(map(Submission, points.get(p.id, ())))) for p in puzzles)
    return [
        Result(episode=id_, puzzle=id_, ending="stopped", submissions=saved) for id_, saved in submissions
    ]


def episode_metrics(
    game: Game, scorers: Sequence[Scorer], puzzle: Puzzle, result: Result
) -> dict[str, float]:
    values: dict[str, float] = {}
    for scorer in scorers:
        with _warning_of_errors(scorer):
            values |= scorer.score_episode(game, puzzle, result)
    return values


def tabulate(
    game: Game, scorers: Sequence[Scorer], puzzles: Iterable[Puzzle], results: Iterable[Result]
) -> ScoreTable:
    """A scorer that raises gives no metrics at all, since those of some episodes only would mislead."""
    by_id: dict[str, list[Result]] = {}
    for result in results:
        by_id.setdefault(result.puzzle, []).append(result)
    played = [(puzzle, by_id[puzzle.id]) for puzzle in puzzles if puzzle.id in by_id]
    metrics: dict[str, Metric] = {}
    values: dict[str, Mapping[str, Sequence[float]]] = {}
    for scorer in scorers:
        with _warning_of_errors(scorer):
            table = _apply(scorer, game, played)
            metrics |= table.metrics
            values |= table.values
    return ScoreTable(metrics, values)


def _apply(scorer: Scorer, game: Game, played: Sequence[tuple[Puzzle, list[Result]]]) -> ScoreTable:
    metrics = {metric.name: metric for metric in scorer.metrics(game)}
    values: dict[str, dict[str, list[float]]] = {name: {} for name in metrics}
    for puzzle, repeats in played:
        rows = [scorer.score_episode(game, puzzle, result) for result in repeats]
        for row in [*rows, scorer.score_puzzle(game, puzzle, repeats)]:
            for name in row.keys() & metrics.keys():
                values[name].setdefault(puzzle.id, []).append(row[name])
    return ScoreTable(metrics, values)


@contextlib.contextmanager
def _warning_of_errors(scorer: Scorer) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        _warn_once(f"The scorer {scorer.name!r} is left out. {type(error).__name__}: {error}")


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("wbench").warning("%s", message)

"""From some finished episodes to the score of the whole suite."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import attrs

from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._contract.scorer import Metric, Scorer
from wbench._scoring.intervals import Estimate, estimate, student_t
from wbench._scoring.order import level_of
from wbench._scoring.table import main_metric, published_passes, results_of, tabulate

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# A few models give a noisy covariance of many puzzles, so it is mostly replaced by that of one ability.
_WEIGHT_OF_ONE_ABILITY = 0.9
# Each puzzle's own variance is drawn this far towards the mean of all.
_POOLING_OF_VARIANCES = 0.2
# A model may also be the average one times a factor of this variance, as one that solves nothing is.
_VARIANCE_OF_SCALE = 0.2
# How erratic the published models are counts as much as this many of the model's own puzzles.
_PRIOR_PUZZLES = 10
_FEWEST_PUBLISHED_MODELS = 5
_LEAST_VARIANCE = 1e-6


@attrs.frozen
class SuiteEstimate:
    """What a run would score on its whole suite, with the 95% interval. It has finished `puzzles` of it."""

    metric: str
    mean: float
    low: float | None
    high: float | None
    puzzles: int


def estimate_suite(
    game: Game,
    scorers: Sequence[Scorer],
    puzzles: Sequence[Puzzle],
    results: Iterable[Result],
    suite: str,
    levels: Mapping[str, int],
) -> SuiteEstimate | None:
    """None if no puzzle is finished, or all are. `levels` counts the whole suite's puzzles by level."""
    finished = [result for result in results if result.is_finished]
    count = len({result.puzzle for result in finished})
    if not 0 < count < sum(levels.values()):
        return None
    table = tabulate(game, scorers, puzzles, finished)
    metric = main_metric(game, table.metrics, [name for name, values in table.values.items() if values])
    scores = table.by_puzzle(metric.name)
    known = _published_scores(game, scorers, suite, metric)
    if len(known) >= _FEWEST_PUBLISHED_MODELS and scores.keys() <= known[0].keys():
        found = from_published(known, scores)
    else:
        by_level: dict[str, list[float]] = {}
        for puzzle in (puzzle for puzzle in puzzles if puzzle.id in scores):
            level = level_of(game, puzzle)
            by_level.setdefault(level if level in levels else "", []).append(scores[puzzle.id])
        found = from_levels(by_level, levels, metric.bounds)
    if metric.bounds:
        found = _within_reach(found, list(scores.values()), sum(levels.values()), metric.bounds)
    return SuiteEstimate(metric.name, found.mean, found.low, found.high, count)


def _within_reach(
    found: Estimate, scores: Sequence[float], size: int, bounds: tuple[float, float]
) -> Estimate:
    """No figure lies beyond what the worst or the best on all other puzzles would give."""
    others = size - len(scores)
    least, most = ((sum(scores) + others * bound) / size for bound in (bounds[0], max(bounds[1], *scores)))
    low, high = (None if end is None else min(max(end, least), most) for end in (found.low, found.high))
    return Estimate(min(max(found.mean, least), most), low, high)


def from_published(known: Sequence[Mapping[str, float]], scores: Mapping[str, float]) -> Estimate:
    """Predict the mean over all puzzles from `scores` on some, and from other models' scores on all.

    The interval is widened if those puzzles predict the other models worse than it allows for, as easy
    ones alone do.
    """
    import numpy as np

    ids = [*scores, *(puzzle for puzzle in known[0] if puzzle not in scores)]
    others = np.array([[model[puzzle] for puzzle in ids] for model in known])
    misses = []
    for index, model in enumerate(others):
        mean, deviation = _predict(np.delete(others, index, axis=0), model[: len(scores)])
        misses.append((mean - model.mean()) / deviation)
    mean, deviation = _predict(others, np.array(list(scores.values())))
    widening = max(1, math.sqrt(fmean(miss**2 for miss in misses)))
    margin = student_t(_PRIOR_PUZZLES + len(scores)) * deviation * widening
    return Estimate(mean, mean - margin, mean + margin)


def _predict(others: "NDArray[np.float64]", scores: "NDArray[np.float64]") -> tuple[float, float]:
    """The mean and its standard error, for a model with `scores` in the first columns of the others' rows.

    A model's scores are taken as jointly normal. Their scale is left open, so that an erratic model gets a
    larger error.
    """
    import numpy as np

    played, rest = slice(len(scores)), slice(len(scores), None)
    typical = others.mean(axis=0)
    deviations = others - typical
    ability = deviations.mean(axis=1)
    slopes = deviations.T @ ability / max(ability @ ability, _LEAST_VARIANCE)
    noise = ((deviations - np.outer(ability, slopes)) ** 2).sum(axis=0) / (len(others) - 2)
    noise += _POOLING_OF_VARIANCES * (noise.mean() - noise) + _LEAST_VARIANCE
    covariance = (
        _WEIGHT_OF_ONE_ABILITY * (np.outer(slopes, slopes) * ability.var() + np.diag(noise))
        + (1 - _WEIGHT_OF_ONE_ABILITY) * np.cov(others, rowvar=False)
        + _VARIANCE_OF_SCALE * np.outer(typical, typical)
    )

    surprise = scores - typical[played]
    with_rest = covariance[played, rest].sum(axis=1)
    precision = np.linalg.inv(covariance[played, played])
    total = scores.sum() + typical[rest].sum() + with_rest @ precision @ surprise
    variance = covariance[rest, rest].sum() - with_rest @ precision @ with_rest
    scale = (_PRIOR_PUZZLES + surprise @ precision @ surprise) / (_PRIOR_PUZZLES + len(scores))
    return float(total) / len(typical), math.sqrt(max(variance * scale, _LEAST_VARIANCE)) / len(typical)


def from_levels(
    scores: Mapping[str, Sequence[float]], sizes: Mapping[str, int], bounds: tuple[float, float] | None
) -> Estimate:
    """Weight each level's mean by its share of the suite. A level that was not played may score anything."""
    values = [value for level in scores.values() for value in level]
    sizes = {**sizes, **{level: max(sizes.get(level, 0), len(each)) for level, each in scores.items()}}
    shares = {level: sizes[level] / sum(sizes.values()) for level in scores}
    unseen = 1 - sum(shares.values())
    seen = sum(shares[level] * fmean(each) for level, each in scores.items())
    mean, plain = seen / (1 - unseen), estimate(values, bounds)
    if plain.low is None or plain.high is None:
        return Estimate(mean)
    # The variance of a sample by levels from a finite suite, over that of a plain one from an endless suite.
    ratio = len(values) * sum(
        shares[level] ** 2 * (1 / len(each) - 1 / sizes[level]) for level, each in scores.items()
    )
    floor, ceiling = bounds or (min(values), max(values))
    low = seen - math.sqrt(ratio) * (plain.mean - plain.low) + unseen * floor
    high = seen + math.sqrt(ratio) * (plain.high - plain.mean) + unseen * max(ceiling, mean)
    return Estimate(mean, low, high)


def _published_scores(
    game: Game, scorers: Sequence[Scorer], suite: str, metric: Metric
) -> list[dict[str, float]]:
    """Each published model's score on each puzzle, if they played this suite and all have every score."""
    published = game.published()
    if not (published and published.points and published.suite == suite):
        return []
    puzzles = load_suite(game, suite)
    tables = (
        tabulate(game, scorers, puzzles, results_of(each, puzzles))
        for each in published_passes(published).values()
    )
    return [scores for table in tables if len(scores := table.by_puzzle(metric.name)) == len(puzzles)]

"""The paired difference between a run and another, or a published model."""

from collections.abc import Mapping, Sequence

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game
from wbench._contract.results import Result
from wbench._contract.scorer import Metric
from wbench._ranking.points import published_points
from wbench._ranking.references import with_best_references
from wbench._scoring.intervals import Estimate, estimate
from wbench._scoring.table import ranking_first, results_of
from wbench._store.run import Run, score_table


@attrs.frozen
class Difference:
    """Two runs' values of one metric on the same puzzles, and the first less the second.

    `left_out` counts the episodes of both runs, on their common puzzles, that are unfinished or faulted.
    """

    metric: Metric
    puzzles: int
    first: float
    second: float
    difference: Estimate
    left_out: int = 0


def compare(first: Run, second: Run | str) -> Mapping[str, Difference]:
    """Pair a run by puzzle with another, or with the published model of a name, as `wbench compare` does.

    Only finished episodes count, and both sides are scored against the best of their references.
    """
    copies = [(first.game, first.puzzles)]
    if isinstance(second, str):
        digests, theirs = _published_side(first.game, second)
    elif first.manifest.game == second.manifest.game:
        digests, theirs = second.manifest.puzzles, second.results
        copies.append((second.game, second.puzzles))
    else:
        raise UsageError(f"The runs are of two games, {first.manifest.game} and {second.manifest.game}.")
    shared = dict(first.manifest.puzzles.items() & digests.items())
    if not shared:
        raise UsageError("The two have no puzzle in common.")
    puzzles = with_best_references(first.game, copies)
    results = [[result for result in side if result.puzzle in shared] for side in (first.results, theirs)]
    left_out = sum(not result.is_finished for side in results for result in side)
    tables = [score_table(first.game, puzzles, (r for r in side if r.is_finished)) for side in results]
    differences = {}
    for name, metric in ranking_first(first.game, tables[0].metrics).items():
        a, b = (table.by_puzzle(name) for table in tables)
        if both := [puzzle for puzzle in a if puzzle in b]:
            span = metric.bounds[1] - metric.bounds[0] if metric.bounds else None
            gap = estimate(
                [a[puzzle] - b[puzzle] for puzzle in both], None if span is None else (-span, span)
            )
            scale = len(both) if metric.total else 1
            mean_a, mean_b = (sum(side[puzzle] for puzzle in both) / (len(both) / scale) for side in (a, b))
            differences[name] = Difference(metric, len(both), mean_a, mean_b, gap.scaled(scale), left_out)
    if not differences:
        raise UsageError("No puzzle has a finished episode on both sides. First run wbench resume.")
    return differences


def _published_side(game: Game, name: str) -> tuple[Mapping[str, str], Sequence[Result]]:
    """Each puzzle's digest by its id, and the model's results."""
    published = game.published()
    if not (published and published.points):
        raise UsageError(f"{name} is no run's folder, and {game.name} has no published results by puzzle.")
    agent = next((agent for agent in published.points if agent.casefold() == name.casefold()), None)
    if agent is None:
        raise UsageError(unknown("run or published model", name, published.points))
    theirs = published_points(game, published)
    return {p.id: p.digest() for p in theirs.puzzles}, results_of(theirs.points[agent], theirs.puzzles)

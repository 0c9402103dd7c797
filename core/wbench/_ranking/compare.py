"""The paired difference between two runs."""

from collections.abc import Mapping

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.scorer import Metric
from wbench._scoring.intervals import Estimate, estimate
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


def compare(first: Run, second: Run) -> Mapping[str, Difference]:
    """Pair two runs by puzzle, as `wbench compare` does.

    Only finished episodes count, and both runs are scored against the first's reference.
    """
    if first.manifest.game != second.manifest.game:
        raise UsageError(f"The runs are of two games, {first.manifest.game} and {second.manifest.game}.")
    shared = dict(first.manifest.puzzles.items() & second.manifest.puzzles.items())
    if not shared:
        raise UsageError("The runs have no puzzle in common.")
    puzzles = [puzzle for puzzle in first.puzzles if puzzle.id in shared]
    results = [[result for result in run.results if result.puzzle in shared] for run in (first, second)]
    left_out = sum(not result.is_finished for side in results for result in side)
    tables = [score_table(first.game, puzzles, (r for r in side if r.is_finished)) for side in results]
    differences = {}
    for name, metric in tables[0].metrics.items():
        ours, theirs = (table.by_puzzle(name) for table in tables)
        if pairs := [(ours[puzzle], theirs[puzzle]) for puzzle in ours if puzzle in theirs]:
            span = metric.bounds[1] - metric.bounds[0] if metric.bounds else None
            gap = estimate([a - b for a, b in pairs], None if span is None else (-span, span))
            scale = len(pairs) if metric.total else 1
            means = (sum(side) / len(pairs) * scale for side in zip(*pairs, strict=True))
            differences[name] = Difference(
                metric, len(pairs), next(means), next(means), gap.scaled(scale), left_out
            )
    if not differences:
        raise UsageError(
            "No puzzle has a finished episode in both runs. First finish them with wbench resume."
        )
    return differences

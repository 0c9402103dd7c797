"""The paired difference between two runs."""

from collections.abc import Mapping

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.scorer import Metric
from wbench._runs.run import Run, score_table
from wbench._scoring.intervals import Estimate, estimate


@attrs.frozen
class Difference:
    """Two runs' values of one metric on the same puzzles, and the first less the second."""

    metric: Metric
    puzzles: int
    first: float
    second: float
    difference: Estimate


def compare(first: Run, second: Run) -> Mapping[str, Difference]:
    """Pair two runs by puzzle, as `wbench compare` does. Both are scored against the first's reference."""
    if first.manifest.game != second.manifest.game:
        raise UsageError(f"The runs are of two games, {first.manifest.game} and {second.manifest.game}.")
    shared = dict(first.manifest.puzzles.items() & second.manifest.puzzles.items())
    if not shared:
        raise UsageError("The runs have no puzzle in common.")
    tables = first.table.only(shared), score_table(first.game, second.puzzles, second.results).only(shared)
    differences = {}
    for name, metric in tables[0].metrics.items():
        ours, theirs = (table.by_puzzle(name) for table in tables)
        if pairs := [(ours[puzzle], theirs[puzzle]) for puzzle in ours if puzzle in theirs]:
            span = metric.bounds[1] - metric.bounds[0] if metric.bounds else None
            gap = estimate([a - b for a, b in pairs], None if span is None else (-span, span))
            scale = len(pairs) if metric.total else 1
            means = (sum(side) / len(pairs) * scale for side in zip(*pairs, strict=True))
            differences[name] = Difference(metric, len(pairs), next(means), next(means), gap.scaled(scale))
    return differences

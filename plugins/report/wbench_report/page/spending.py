"""What each agent spent on an episode, beside what it scored."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import attrs

from wbench import Entry, Run
from wbench_report.page.packs import usage_json
from wbench_report.page.rankings import Rankings


def spending(rankings: Rankings) -> Iterator[dict[str, Any]]:
    """A row for each run that an agent has begun, and for each published model that has a cost."""
    for name, entry in rankings.overall.rows.items():
        if not (spent := _spent_by_run(entry.run) if entry.run else _published_cost(entry)):
            continue
        table = rankings.tables.get(name)
        estimates = table.estimates() if table else entry.estimates
        yield {
            "name": name,
            "is_ranked": entry.rank is not None,
            "puzzles": len(table.values["solved"]) if table else None,
            "estimates": {metric: attrs.asdict(estimate) for metric, estimate in estimates.items()},
            "spent": spent,
        }


def _spent_by_run(run: Run) -> dict[str, float | None] | None:
    begun = [result for result in run.results if result.has_begun]
    if run.manifest.is_search or not begun:
        return None
    calls = fmean(sum(result.calls.values()) for result in begun)
    return {**usage_json(run.usage, len(begun)), "calls": calls}


def _published_cost(entry: Entry) -> dict[str, float | None] | None:
    cost = entry.episode_cost_usd
    return None if cost is None else {"cost": cost, "least_cost": cost, "is_published": True}

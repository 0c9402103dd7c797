"""Standard runs against the assisted runs of the same agent, on the puzzles that both played."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Run

from .study import Study

_ASSISTED = "assisted"


def assisted_pairs(study: Study) -> list[dict[str, Any]]:
    pairs = []
    for standard, assisted, shared in _matches(study):
        runs = study.runs[assisted], study.runs[standard]
        differences = wbench.compare(*(Run(run.path, study.game) for run in runs))
        pairs.append(
            {
                "standard": standard,
                "assisted": assisted,
                "puzzles": shared,
                "differences": {
                    name: {"assisted": d.first, "standard": d.second, **attrs.asdict(d.difference)}
                    for name, d in differences.items()
                },
                "minutes": {
                    "standard": _minutes(study, standard, shared),
                    "assisted": _minutes(study, assisted, shared),
                },
            }
        )
    return pairs


def _matches(study: Study) -> Iterator[tuple[str, str, list[str]]]:
    manifests = {name: run.manifest for name, run in study.runs.items()}
    for assisted, helped in manifests.items():
        for standard, alone in manifests.items():
            is_pair = _ASSISTED in helped.variant and _ASSISTED not in alone.variant
            shared = [
                puzzle for puzzle, digest in alone.puzzles.items() if helped.puzzles.get(puzzle) == digest
            ]
            if is_pair and helped.label == alone.label and shared:
                yield standard, assisted, shared


def _minutes(study: Study, agent: str, puzzles: list[str]) -> dict[str, Any]:
    """Minutes played and until the frontier's last gain: by puzzle, as means over repeats, and overall."""
    played: dict[str, list[float]] = {puzzle: [] for puzzle in puzzles}
    gained: dict[str, list[float]] = {puzzle: [] for puzzle in puzzles}
    for attempt in study.attempts:
        result = attempt.result
        if attempt.agent == agent and result.puzzle in played:
            played[result.puzzle].append(result.seconds / 60)
            if attempt.frontier:
                gained[result.puzzle].append(
                    max(result.submissions[i].seconds for i in attempt.frontier) / 60
                )
    minutes = {}
    for name, repeats in (("played", played), ("last_gain", gained)):
        means = [fmean(values) if values else None for values in repeats.values()]
        known = [mean for mean in means if mean is not None]
        minutes[name] = {"by_puzzle": means, "mean": fmean(known) if known else None}
    return minutes

"""Standard runs against the assisted runs of the same agent, on the puzzles that both played."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Run
from wbench_report.study import Attempt, Study

_ASSISTED = "assisted"


def assisted_pairs(study: Study) -> list[dict[str, Any]]:
    pairs = []
    for standard, assisted, shared in _matches(study):
        sides = {"standard": standard, "assisted": assisted}
        runs = study.runs[assisted], study.runs[standard]
        differences = wbench.compare(*(Run(run.path, study.game) for run in runs))
        pairs.append(
            {
                **sides,
                "puzzles": shared,
                "differences": {
                    name: {"assisted": d.first, "standard": d.second, **attrs.asdict(d.difference)}
                    for name, d in differences.items()
                },
                "played": _minutes(study, sides, shared, lambda attempt: attempt.result.seconds),
                "last_gain": _minutes(study, sides, shared, _last_gain),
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


def _minutes(
    study: Study, sides: Mapping[str, str], puzzles: list[str], measure: Callable[[Attempt], float | None]
) -> dict[str, Any]:
    """Each side's minutes by puzzle, and their mean over the puzzles on which both sides have some."""
    repeats: dict[tuple[str, str], list[float]] = {}
    for attempt in study.attempts:
        if (seconds := measure(attempt)) is not None:
            repeats.setdefault((attempt.agent, attempt.puzzle.id), []).append(seconds / 60)
    means = {key: fmean(minutes) for key, minutes in repeats.items()}
    matched = [puzzle for puzzle in puzzles if all((agent, puzzle) in means for agent in sides.values())]
    return {
        side: {
            "by_puzzle": [means.get((agent, puzzle)) for puzzle in puzzles],
            "mean": fmean(means[agent, puzzle] for puzzle in matched) if matched else None,
        }
        for side, agent in sides.items()
    }


def _last_gain(attempt: Attempt) -> float | None:
    return max((attempt.result.submissions[index].seconds for index in attempt.frontier), default=None)

"""Standard runs against the assisted runs of the same agent, on the puzzles that both played."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Run, UsageError
from wbench_report.study import Attempt, Study


def assisted_pairs(study: Study) -> list[dict[str, Any]]:
    pairs = []
    for standard, assisted, shared in _matches(study):
        sides = {"standard": standard, "assisted": assisted}
        runs = study.runs[assisted], study.runs[standard]
        try:
            differences = wbench.compare(*(Run(run.path, study.game) for run in runs))
        except UsageError:  # No puzzle is finished in both runs yet.
            continue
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
    """The names of two runs of one agent that differ in assistance alone, and the puzzles of both."""
    for assisted, helped in study.runs.items():
        for standard, alone in study.runs.items():
            is_pair = helped.game.is_assisted and not alone.game.is_assisted
            digests = helped.manifest.puzzles
            shared = [id_ for id_, digest in alone.manifest.puzzles.items() if digests.get(id_) == digest]
            if is_pair and _agent_and_task(helped) == _agent_and_task(alone) and shared:
                yield standard, assisted, shared


def _agent_and_task(run: Run) -> tuple[str, dict[str, Any]]:
    options = run.game.task_options()
    return run.manifest.label, {key: value for key, value in options.items() if key != "assisted"}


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

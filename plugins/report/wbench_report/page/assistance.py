"""Standard runs against the assisted runs of the same agent, on the puzzles that both finished."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Run
from wbench_report.study import Attempt, Study


def assisted_pairs(study: Study) -> list[dict[str, Any]]:
    pairs = []
    for standard, assisted, common in _matches(study):
        names = {"standard": standard, "assisted": assisted}
        sides = {
            side: [each for each in study.attempts if each.agent == name and each.result.is_finished]
            for side, name in names.items()
        }
        finished = set.intersection(*({each.puzzle.id for each in side} for side in sides.values()))
        if not (puzzles := [puzzle for puzzle in common if puzzle in finished]):
            continue
        differences = wbench.compare(_as_scored(study, assisted), _as_scored(study, standard))
        pairs.append(
            {
                **names,
                "puzzles": puzzles,
                "left_out": next(iter(differences.values())).left_out,
                "differences": {
                    name: {
                        "puzzles": d.puzzles,
                        "assisted": d.first,
                        "standard": d.second,
                        **attrs.asdict(d.difference),
                    }
                    for name, d in differences.items()
                },
                "scores": {side: _scores(attempts, puzzles) for side, attempts in sides.items()},
                "played": _minutes(sides, puzzles, lambda attempt: attempt.result.seconds),
                "last_gain": _minutes(sides, puzzles, _last_gain),
            }
        )
    return pairs


def _as_scored(study: Study, name: str) -> Run:
    run = Run(study.runs[name].path, study.tables[name].game)
    run.puzzles, run.results = list(study.tables[name].puzzles), list(study.results[name])
    return run


def _scores(attempts: Sequence[Attempt], puzzles: list[str]) -> dict[str, list[float | None]]:
    played = {attempt.puzzle.id: attempt.puzzle for attempt in attempts}
    table = wbench.score_table(attempts[0].game, played.values(), (attempt.result for attempt in attempts))
    return {metric: list(map(table.by_puzzle(metric).get, puzzles)) for metric in table.metrics}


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
    fields, options = run.game.option_fields(), run.game.task_options()
    return run.manifest.label, {
        k: value for k, value in options.items() if not fields[k].metadata.get("assists")
    }


def _minutes(
    sides: Mapping[str, Sequence[Attempt]], puzzles: list[str], measure: Callable[[Attempt], float | None]
) -> dict[str, Any]:
    """Each side's minutes by puzzle, and their mean over the puzzles on which both sides have some."""
    repeats: dict[tuple[str, str], list[float]] = {}
    for side, attempts in sides.items():
        for attempt in attempts:
            if (seconds := measure(attempt)) is not None:
                repeats.setdefault((side, attempt.puzzle.id), []).append(seconds / 60)
    means = {key: fmean(minutes) for key, minutes in repeats.items()}
    matched = [puzzle for puzzle in puzzles if all((side, puzzle) in means for side in sides)]
    return {
        side: {
            "by_puzzle": [means.get((side, puzzle)) for puzzle in puzzles],
            "mean": fmean(means[side, puzzle] for puzzle in matched) if matched else None,
        }
        for side in sides
    }


def _last_gain(attempt: Attempt) -> float | None:
    return max((attempt.result.submissions[index].seconds for index in attempt.frontier), default=None)

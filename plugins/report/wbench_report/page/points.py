"""An episode's solutions as points, with what the page says of each."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from wbench import Game, Objective, Puzzle, Score, Submission, covers
from wbench_report.page.pictures import solution_key
from wbench_report.study import Attempt

_BEATEN_NAMED = 3


def reference_frontier(game: Game, puzzle: Puzzle) -> Sequence[Score]:
    reference = game.reference_for(puzzle)
    return reference.frontier if reference else ()


def objective_values(game: Game, score: Score) -> list[float]:
    return [score[objective.name] for objective in game.objectives]


def points(attempt: Attempt) -> Iterator[dict[str, Any]]:
    for submission, is_new in attempt.shown:
        score = submission.verdict.score
        yield _point(attempt, submission) | (
            {"novelty": _novelty(attempt, score)} if score and is_new else {}
        )


def bettered_points(attempt: Attempt) -> list[dict[str, Any]]:
    return [
        _point(attempt, submission) | {"is_bettered": submission.verdict.counts}
        for submission in attempt.bettered
    ]


def _point(attempt: Attempt, submission: Submission) -> dict[str, Any]:
    score = submission.verdict.score
    point = {
        "agent": attempt.agent,
        "puzzle": attempt.puzzle.id,
        "score": objective_values(attempt.game, score) if score else None,
        "counts": submission.verdict.counts,
    }
    return point | _solution(attempt, submission) if attempt.run else point


def _novelty(attempt: Attempt, score: Score) -> str:
    game, puzzle, published = attempt.game, attempt.puzzle, attempt.game.published()
    words = describe_new_point(score, reference_frontier(game, puzzle), game.objectives)
    for model, found in published.points.items() if published and attempt.run else ():
        if any(covers(theirs, score, game.objectives) for theirs in found.get(puzzle.id, ())):
            return f"{words} The published {model} is as good or better."
    return words


def _solution(attempt: Attempt, submission: Submission) -> dict[str, Any]:
    verdict = submission.verdict
    share = attempt.shared_problem if verdict.reason == "bug" else attempt.shared
    return {
        "episode": attempt.result.episode,
        "repeat": attempt.result.repeat,
        "file": submission.file,
        "name": PurePosixPath(submission.file).name,
        "seconds": submission.seconds,
        "status": verdict.status,
        "standing": verdict.standing,
        # A game's scorer may ask more of a solution than that it passes verification.
        "is_under_pass_mark": verdict.counts and attempt.metrics.get("solved") == 0,
        "flags": verdict.flags,
        "message": share(verdict.message),
        "solution": solution_key(attempt, submission),
        "lineage": _lineage(attempt, submission),
    }


def _lineage(attempt: Attempt, submission: Submission) -> dict[str, Any] | None:
    """Whether a search found the solution or began with it, and the players' files that it came from."""
    is_search = attempt.run is not None and attempt.run.manifest.is_search
    for each in attempt.result.records.get("lineage", ()) if is_search else ():
        if each["file"] == submission.file:
            origins = [(origin["file"], origin.get("author", "")) for origin in each["origins"]]
            return {"is_find": each["is_find"], "origins": attempt.shared(origins)}
    return None


def describe_new_point(score: Score, reference: Sequence[Score], objectives: Sequence[Objective]) -> str:
    """The records that the score breaks, then the points that it dominates or else the gap that it fills."""

    def label(point: Score) -> str:
        return "/".join(f"{point[o.name]:.10g}" for o in objectives)

    def order(point: Score) -> list[float]:
        return [_cost(point, o) for o in objectives]

    ordered = sorted(reference, key=order)
    beaten = [label(point) for point in ordered if covers(score, point, objectives)]
    before = [label(point) for point in ordered if order(point) < order(score)][-1:]
    after = [label(point) for point in ordered if order(point) > order(score)][:1]
    if len(beaten) > _BEATEN_NAMED:
        place = f"Beats {', '.join(beaten[:_BEATEN_NAMED])} and {len(beaten) - _BEATEN_NAMED} more."
    elif beaten:
        place = f"Beats {', '.join(beaten)}."
    elif before and after:
        place = f"Fills the gap between {before[0]} and {after[0]}."
    else:
        place = f"Extends the frontier beyond {(before or after)[0]}."
    return " ".join([*_broken_records(score, reference, objectives), place])


def best(scores: Sequence[Score], objective: Objective) -> float:
    return min(scores, key=lambda score: _cost(score, objective))[objective.name]


def _broken_records(
    score: Score, reference: Sequence[Score], objectives: Sequence[Objective]
) -> Iterator[str]:
    for objective in objectives:
        if all(_cost(score, objective) < _cost(point, objective) for point in reference):
            yield f"A record in {objective.name}, which stood at {best(reference, objective):.10g}."


def _cost(score: Score, objective: Objective) -> float:
    return -score[objective.name] if objective.higher_is_better else score[objective.name]

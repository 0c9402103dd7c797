"""The numbers behind the page's charts, as JSON values. The page only selects and draws them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Entry, Estimate, Game, Objective, Puzzle, Run, Score
from wbench_report.page.assistance import assisted_pairs
from wbench_report.page.novelty import best, describe_new_point
from wbench_report.page.packs import pack_key, usage_json
from wbench_report.page.pictures import solution_key
from wbench_report.page.rankings import Rankings, Slice
from wbench_report.study import Attempt, Study

_TIMELINE_STEPS = 20


def figures(rankings: Rankings, has_transcripts: bool) -> dict[str, Any]:
    study = rankings.study
    game, puzzles = study.game, rankings.puzzles
    played = {puzzle.id for puzzle in puzzles}
    published = [attempt for attempt in rankings.published_attempts if attempt.puzzle.id in played]
    return {
        "objectives": [attrs.asdict(objective) for objective in game.objectives],
        "metrics": [attrs.asdict(metric) for metric in rankings.columns],
        "puzzles": [_puzzle(game, puzzle) for puzzle in puzzles],
        "agents": [_agent(study, name, entry, puzzles) for name, entry in rankings.agents.items()],
        "slices": [_slice(each) for each in rankings.slices],
        "episodes": [_episode(attempt, has_transcripts) for attempt in study.attempts],
        "points": [point for attempt in [*study.attempts, *published] for point in _points(attempt)],
        "pairs": assisted_pairs(study),
    }


def transcript_key(attempt: Attempt) -> str:
    return pack_key("transcript", attempt.game.name, attempt.agent, attempt.result.episode)


def _frontier(game: Game, puzzle: Puzzle) -> Sequence[Score]:
    reference = game.reference_for(puzzle)
    return reference.frontier if reference else ()


def _values(game: Game, score: Score) -> list[float]:
    return [score[objective.name] for objective in game.objectives]


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: attrs.asdict(estimate) for name, estimate in estimates.items()}


def _puzzle(game: Game, puzzle: Puzzle) -> dict[str, Any]:
    reference, frontier = game.reference_for(puzzle), _frontier(game, puzzle)
    return {
        "id": puzzle.id,
        "name": puzzle.name,
        "groups": dict(puzzle.groups),
        "reference": sorted(_values(game, score) for score in frontier),
        "source": wbench.without_folders(reference.source) if reference else None,
        "records": [best(frontier, objective) for objective in game.objectives] if frontier else None,
    }


def _slice(each: Slice) -> dict[str, Any]:
    rows = [[name, _estimates(entry.estimates)] for name, entry in each.rows.items()]
    return {"key": each.key, "group": each.group, "value": each.value, "puzzles": each.puzzles, "rows": rows}


def _agent(study: Study, name: str, entry: Entry, puzzles: Sequence[Puzzle]) -> dict[str, Any]:
    assert entry.table is not None
    by_puzzle = {metric: entry.table.by_puzzle(metric) for metric in entry.estimates}
    agent = {
        "name": name,
        "is_run": entry.run is not None,
        "estimates": _estimates(entry.estimates),
        "by_puzzle": {metric: [values.get(p.id) for p in puzzles] for metric, values in by_puzzle.items()},
    }
    if entry.run:
        agent |= _spending_and_calls(entry.run)
        agent["timeline"] = _timeline(study.game, study.puzzles[name], entry.run)
    return agent


def _spending_and_calls(run: Run) -> dict[str, Any]:
    """What a run spent for each episode, and how often it did what."""
    results, usage = run.results, run.usage
    failures = (str(cause) for result in results for cause in result.records.get("failure", ()))
    return {
        "episodes": len(results),
        "spent": {
            **usage_json(usage, len(results)),
            "calls": fmean(sum(result.calls.values()) for result in results),
        },
        "calls": _totals(result.calls for result in results),
        "refused": _totals(result.refused_calls for result in results),
        "failures": Counter(failures).most_common(),
        "endings": Counter(result.ending for result in results).most_common(),
    }


def _totals(counts: Iterable[Mapping[str, int]]) -> list[tuple[str, int]]:
    return sum(map(Counter, counts), Counter()).most_common()


def _timeline(game: Game, puzzles: Sequence[Puzzle], run: Run) -> dict[str, Any]:
    """The run's metrics had every episode been stopped at each of some times."""
    last = max((each.seconds for result in run.results for each in result.submissions), default=0.0)
    # The steps lengthen, as most gains come early.
    times = sorted({last * (step / _TIMELINE_STEPS) ** 2 for step in range(_TIMELINE_STEPS + 1)})
    means: dict[str, list[float | None]] = {}
    for index, seconds in enumerate(times):
        results = [
            attrs.evolve(result, submissions=tuple(s for s in result.submissions if s.seconds <= seconds))
            for result in run.results
        ]
        for name, estimate in wbench.score_table(game, puzzles, results).estimates().items():
            means.setdefault(name, [None] * len(times))[index] = estimate.mean
    return {"seconds": times, "means": means}


def _episode(attempt: Attempt, has_transcript: bool) -> dict[str, Any]:
    result = attempt.result
    return {
        "id": result.episode,
        "agent": attempt.agent,
        "puzzle": result.puzzle,
        "repeat": result.repeat,
        "ending": result.ending,
        "error": attempt.error,
        "seconds": result.seconds,
        "turns": result.turns,
        "calls": sum(result.calls.values()),
        **usage_json(result.usage),
        "truncated_replies": result.truncated_replies,
        "answered_by": list(result.answered_by),
        "metrics": attempt.metrics,
        "gains": [list(_gains(attempt, objective)) for objective in attempt.game.objectives],
        "transcript": transcript_key(attempt) if has_transcript else None,
    }


def _gains(attempt: Attempt, objective: Objective) -> Iterator[tuple[float, float]]:
    """The time and the value of each improvement in one objective."""
    leader: Score | None = None
    for submission in attempt.result.submissions:
        score = submission.verdict.score
        if submission.verdict.counts and score and not (leader and wbench.covers(leader, score, [objective])):
            leader = score
            yield submission.seconds, score[objective.name]


def _points(attempt: Attempt) -> Iterator[dict[str, Any]]:
    game = attempt.game
    for index in attempt.shown:
        submission = attempt.result.submissions[index]
        verdict, score = submission.verdict, submission.verdict.score
        point: dict[str, Any] = {
            "agent": attempt.agent,
            "puzzle": attempt.puzzle.id,
            "score": _values(game, score) if score else None,
            "counts": verdict.counts,
        }
        if score and index in attempt.new:
            point["novelty"] = describe_new_point(score, _frontier(game, attempt.puzzle), game.objectives)
        if attempt.run:
            point |= {
                "episode": attempt.result.episode,
                "file": submission.file,
                "name": PurePosixPath(submission.file).name,
                "seconds": submission.seconds,
                "status": verdict.status,
                "standing": verdict.standing,
                "flags": verdict.flags,
                "message": attempt.shared_problem(verdict.message)
                if verdict.reason == "bug"
                else attempt.shared(verdict.message),
                "solution": solution_key(attempt, submission),
            }
        yield point

"""The numbers behind the page's charts, as JSON values. The page only selects and draws them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import attrs

import wbench
from wbench import Estimate, Game, Objective, Puzzle, Result, Run, Score
from wbench_report.page.assistance import assisted_pairs
from wbench_report.page.packs import pack_key, usage_json
from wbench_report.page.points import best, bettered_points, objective_values, points, reference_frontier
from wbench_report.page.rankings import Ranking, Rankings
from wbench_report.study import Attempt

_TIMELINE_STEPS = 20


def figures(rankings: Rankings, has_transcripts: bool) -> dict[str, Any]:
    study = rankings.study
    attempts = [*study.attempts, *rankings.published_attempts]
    return {
        "objectives": [attrs.asdict(objective) for objective in study.game.objectives],
        "metrics": [attrs.asdict(metric) for metric in rankings.metrics],
        "spread_by": study.game.spread_by,
        "puzzles": [_puzzle(table.game, puzzle) for table, puzzle in rankings.puzzles.values()],
        "agents": [_agent(rankings, name) for name in rankings.agents],
        "tables": [_table(rankings, ranking) for ranking in rankings.overall.rankings],
        "slices": [{"key": each.key, "group": each.group, "value": each.value} for each in rankings.slices],
        "episodes": [_episode(attempt, has_transcripts) for attempt in study.attempts],
        "points": [point for attempt in attempts for point in points(attempt)],
        "bettered": [point for attempt in study.attempts for point in bettered_points(attempt)],
        "pairs": assisted_pairs(study),
    }


def transcript_key(attempt: Attempt) -> str:
    return pack_key("transcript", attempt.game.name, attempt.agent, attempt.result.episode)


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: attrs.asdict(estimate) for name, estimate in estimates.items()}


def _puzzle(game: Game, puzzle: Puzzle) -> dict[str, Any]:
    reference, frontier = game.reference_for(puzzle), reference_frontier(game, puzzle)
    return {
        "id": puzzle.id,
        "name": puzzle.name,
        "groups": dict(puzzle.groups),
        "reference": sorted(objective_values(game, score) for score in frontier),
        "source": wbench.without_folders(reference.source) if reference else None,
        "records": [best(frontier, objective) for objective in game.objectives] if frontier else None,
        "holds_records": reference is not None and wbench.holds_records(reference),
    }


def _table(rankings: Rankings, ranking: Ranking) -> dict[str, Any]:
    """What the views that compare agents over many puzzles draw, one table at a time."""
    table = ranking.table
    parts = (
        (each.key, part) for each in rankings.slices for part in each.rankings if part.table.id == table.id
    )
    return {
        "id": table.id,
        "title": table.title,
        "agents": [name for name in rankings.agents if name in ranking.rows],
        "puzzles": [puzzle.id for puzzle in table.puzzles],
        "spending": list(_spending(ranking)),
        "slices": {
            key: {
                "puzzles": len(part.table.puzzles),
                "rows": [[name, _estimates(entry.estimates)] for name, entry in part.rows.items()],
            }
            for key, part in parts
        },
    }


def _spending(ranking: Ranking) -> Iterator[dict[str, Any]]:
    """A row for each run that an agent has begun, and for each published model that has a cost."""
    published = ranking.table.game.published()
    for name, entry in ranking.rows.items():
        spent: dict[str, float | None] | None = None
        if entry.run:
            spent = _spent_by_run(entry.run)
        elif published and (cost := published.costs.get(name)) is not None:
            is_of_suite = entry.episode_cost_usd is None
            spent = {"cost": cost, "least_cost": cost, "is_published": True, "is_of_suite": is_of_suite}
        if spent:
            yield {
                "name": name,
                "is_ranked": entry.rank is not None,
                "puzzles": len(entry.table.values["solved"]) if entry.table else None,
                "estimates": _estimates(entry.estimates),
                "spent": spent,
            }


def _spent_by_run(run: Run) -> dict[str, float | None] | None:
    begun = [result for result in run.results if result.has_begun]
    if run.manifest.is_search or not begun:
        return None
    calls = fmean(sum(result.calls.values()) for result in begun)
    return {**usage_json(run.usage, len(begun)), "calls": calls}


def _agent(rankings: Rankings, name: str) -> dict[str, Any]:
    study, run = rankings.study, rankings.study.runs.get(name)
    by_puzzle: dict[str, dict[str, float]] = {}
    for scores in (entry.table for entry in rankings.agents[name] if entry.table):
        for metric in scores.values:
            by_puzzle[metric] = scores.by_puzzle(metric) | by_puzzle.get(metric, {})
    agent: dict[str, Any] = {
        "name": name,
        "is_run": run is not None,
        "is_search": run is not None and run.manifest.is_search,
        "is_assisted": run is not None and run.game.is_assisted,
        "repeats": run.manifest.repeats if run else 1,
        "marks": rankings.marks.get(name, []),
        "by_puzzle": {
            metric: list(map(row.get, rankings.puzzles)) for metric, row in by_puzzle.items() if row
        },
    }
    if run and not run.manifest.is_search:
        table, finished = study.tables[name], [r for r in study.results[name] if r.is_finished]
        agent["timeline"] = _timeline(table.game, table.puzzles, finished)
    return agent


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
        "has_begun": result.has_begun,
        "calls": sum(result.calls.values()),
        "tallies": {
            "calls": result.calls,
            "refused": result.refused_calls,
            "failures": Counter(map(str, result.records.get("failure", ()))),
        },
        **usage_json(result.usage),
        "truncated_replies": result.truncated_replies,
        "answered_by": list(result.answered_by),
        "metrics": attempt.metrics if result.is_finished else {},
        "starts": [objective_values(attempt.game, score) for score in _starts(attempt)],
        "gains": [list(_gains(attempt, objective)) for objective in attempt.game.objectives],
        "transcript": transcript_key(attempt) if has_transcript else None,
    }


def _starts(attempt: Attempt) -> Sequence[Score]:
    """The frontier that a search began with."""
    return attempt.result.records.get("before", ()) if attempt.run and attempt.run.manifest.is_search else ()


def _gains(attempt: Attempt, objective: Objective) -> Iterator[dict[str, Any]]:
    """Each improvement in one objective. Solutions that can set no record count only if there is no other."""
    solving = [each for each in attempt.result.submissions if each.verdict.counts and each.verdict.score]
    proven = [each for each in solving if each.verdict.can_be_new]
    leader: Score | None = None
    for submission in proven or solving:
        score = submission.verdict.score or {}
        if not (leader and wbench.covers(leader, score, [objective])):
            leader = score
            yield {
                "seconds": submission.seconds,
                "value": score[objective.name],
                "file": submission.file,
                "standing": submission.verdict.standing,
            }


def _timeline(game: Game, puzzles: Sequence[Puzzle], results: Sequence[Result]) -> dict[str, Any]:
    """A run's metrics had every episode been stopped at each of some times."""
    last = max((each.seconds for result in results for each in result.submissions), default=0.0)
    # The steps lengthen, as most gains come early.
    times = sorted({last * (step / _TIMELINE_STEPS) ** 2 for step in range(_TIMELINE_STEPS + 1)})
    by_puzzle: dict[str, dict[str, float]] = {}
    means: dict[str, list[float | None]] = {}
    for index, seconds in enumerate(times):
        # Only a puzzle with a solution since the last time is scored again.
        changed = {
            result.puzzle
            for result in results
            if not index or any(times[index - 1] < each.seconds <= seconds for each in result.submissions)
        }
        stopped = (_stopped_at(result, seconds) for result in results if result.puzzle in changed)
        table = wbench.score_table(game, puzzles, stopped)
        for name, metric in table.metrics.items():
            values = by_puzzle.setdefault(name, {})
            values |= table.by_puzzle(name)
            if values:
                mean = sum(values.values()) if metric.total else fmean(values.values())
                means.setdefault(name, [None] * len(times))[index] = mean
    return {"seconds": times, "means": means}


def _stopped_at(result: Result, seconds: float) -> Result:
    return attrs.evolve(result, submissions=tuple(s for s in result.submissions if s.seconds <= seconds))

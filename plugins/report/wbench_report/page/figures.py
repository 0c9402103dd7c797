"""The numbers behind the page's charts, as JSON values. The page only selects and draws them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

import wbench
from wbench import Estimate, Game, Objective, Puzzle, Score
from wbench_report.page.assistance import assisted_pairs
from wbench_report.page.novelty import best
from wbench_report.page.packs import pack_key, usage_json
from wbench_report.page.points import objective_values, points, reference_frontier
from wbench_report.page.rankings import Rankings, Slice
from wbench_report.page.spending import spending
from wbench_report.page.timeline import timeline
from wbench_report.study import Attempt, is_judged


def figures(rankings: Rankings, has_transcripts: bool) -> dict[str, Any]:
    study = rankings.study
    game, puzzles = study.game, rankings.puzzles
    played = {puzzle.id for puzzle in puzzles}
    published = [attempt for attempt in rankings.published_attempts if attempt.puzzle.id in played]
    return {
        "objectives": [attrs.asdict(objective) for objective in game.objectives],
        "metrics": [attrs.asdict(metric) for metric in rankings.columns],
        "spread_by": game.spread_by,
        "puzzles": [_puzzle(game, puzzle) for puzzle in puzzles],
        "agents": [_agent(rankings, name) for name in rankings.agents],
        "spending": list(spending(rankings)),
        "slices": [_slice(rankings, each) for each in rankings.slices],
        "episodes": [_episode(attempt, has_transcripts) for attempt in study.attempts],
        "points": [point for attempt in [*study.attempts, *published] for point in points(attempt)],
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
    }


def _slice(rankings: Rankings, each: Slice) -> dict[str, Any]:
    rows = [
        [name, _estimates(table.only(each.puzzle_ids).estimates())] for name, table in rankings.tables.items()
    ]
    about = {"key": each.key, "group": each.group, "value": each.value}
    return {**about, "puzzles": len(each.puzzle_ids), "rows": rows}


def _agent(rankings: Rankings, name: str) -> dict[str, Any]:
    study, run, table = rankings.study, rankings.agents[name].run, rankings.tables[name]
    ids = [puzzle.id for puzzle in rankings.puzzles]
    agent: dict[str, Any] = {
        "name": name,
        "is_run": run is not None,
        "is_search": run is not None and run.manifest.is_search,
        "marks": rankings.marks.get(name, []),
        "by_puzzle": {
            metric: list(map(table.by_puzzle(metric).get, ids))
            for metric, values in table.values.items()
            if values
        },
    }
    if run and not run.manifest.is_search:
        agent["timeline"] = timeline(
            study.game, study.puzzles[name], list(filter(is_judged, study.results[name]))
        )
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
        "metrics": attempt.metrics if is_judged(result) else {},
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

"""Scores come from here: each saved solution is parsed from its text and verified from scratch."""

import contextlib
import traceback
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.frontier import covers, is_new
from wbench._contract.game import verify_text
from wbench._contract.records import Checks, Objective, Score, Verdict
from wbench._contract.results import Result, Submission
from wbench._contract.text import safe_name
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec

_MAX_ALL_CHECKED = 50  # Past this many solutions, only those that matter get the generalisation checks.
_LEFT_UNCHECKED = "Not checked further, since another solution of this episode is at least as good."


@attrs.frozen
class Outcome:
    """A result, with the text of each submission by its `file`."""

    result: Result
    files: Mapping[str, str] = attrs.field(repr=False)


def judge(spec: EpisodeSpec, ledger: Ledger, wide_limits: bool = False) -> Outcome:
    """Verify what an episode saved. A game's bug is recorded, and costs only the solution that met it.

    `wide_limits` is for a search's run, whose solutions are checked as a player's files are.
    """
    saved = _distinct(spec, ledger.saved())
    checks = Checks(quick=len(saved) > _MAX_ALL_CHECKED, wide_limits=wide_limits)
    verdicts = [_verify(spec, text, checks) for text in saved]
    files: dict[str, str] = {}
    submissions = []
    bugs = []
    try:
        _check_frontier(spec, list(saved), verdicts, checks)
        bugs = [verdict.message for verdict in verdicts if verdict.reason == "bug"]
        for text, verdict, file in zip(saved, verdicts, file_names(spec, verdicts), strict=True):
            files[file] = text
            submissions.append(Submission(verdict, file, saved[text]))
        reward = spec.game.reward(spec.puzzle, verdicts)
    except UsageError:
        raise
    except Exception as bug:
        bugs.append(f"{type(bug).__name__}: {bug}")
        reward = spec.game.reward_range[0]
    end = ledger.end.data if ledger.end else {"ending": "unfinished"}
    result = attrs.evolve(
        ledger.result(spec.id, spec.puzzle.id, spec.repeat),
        ending=end["ending"],
        error=end.get("error") or next(iter(bugs), None),
        submissions=tuple(submissions),
        reward=reward,
    )
    return Outcome(result, files)


def _distinct(spec: EpisodeSpec, saved: Mapping[str, float]) -> dict[str, float]:
    """The first solution of each key."""
    if len(saved) < 2:
        return dict(saved)
    firsts: dict[Hashable, str] = {}
    for text in saved:
        key: Hashable = text
        with contextlib.suppress(Exception):  # Verification reports a text that cannot be read.
            key = spec.game.solution_key(spec.puzzle, spec.game.format.read(text, spec.puzzle))
        firsts.setdefault(key, text)
    return {text: saved[text] for text in firsts.values()}


def _verify(spec: EpisodeSpec, text: str, checks: Checks) -> Verdict:
    try:
        return verify_text(spec.game, spec.puzzle, text, checks)
    except UsageError:
        raise
    except Exception as bug:
        details = {"traceback": traceback.format_exc()}
        return Verdict("failed", reason="bug", message=f"{type(bug).__name__}: {bug}", details=details)


def _check_frontier(spec: EpisodeSpec, texts: list[str], verdicts: list[Verdict], so_far: Checks) -> None:
    """Give the full checks to each solution that could be on the frontier, and confirm the new points.

    The best scores go first, and a solution is left out only for one that has passed every check and is
    as good in every objective. So the frontier is the same as if all had been checked.
    """
    game, puzzle = spec.game, spec.puzzle
    reference = game.reference_for(puzzle) if verdicts else None
    proven: list[Score] = []
    for index in _best_first(verdicts, game.objectives):
        verdict = verdicts[index]
        if any(covers(score, verdict.score or {}, game.objectives) for score in proven):
            if so_far.quick:
                verdicts[index] = attrs.evolve(verdict, standing="undecided", message=_LEFT_UNCHECKED)
            continue
        if so_far.quick:
            verdict = _verify(spec, texts[index], attrs.evolve(so_far, quick=False))
        if reference and is_new(verdict, reference, game.objectives):
            verdict = game.confirm(puzzle, game.format.read(texts[index], puzzle), verdict)
        if verdict.counts and verdict.standing == "clean":
            proven.append(verdict.score or {})
        verdicts[index] = verdict


def _best_first(verdicts: Sequence[Verdict], objectives: Sequence[Objective]) -> list[int]:
    """The positions of those that count, in an order in which none dominates an earlier one."""

    def costs(index: int) -> list[float]:
        score = verdicts[index].score or {}
        return [-score[o.name] if o.higher_is_better else score[o.name] for o in objectives]

    return sorted((index for index, verdict in enumerate(verdicts) if verdict.counts), key=costs)


def file_names(spec: EpisodeSpec, verdicts: Sequence[Verdict]) -> list[str]:
    folder = spec.stem + (f"/repeat-{spec.repeat}" if spec.repeat else "")
    copies: Counter[str] = Counter()
    files: dict[str, str] = {}  # By the name as Windows and macOS compare it.
    for verdict in verdicts:
        stem, _, suffix = spec.game.format.file_name(spec.puzzle, verdict).rpartition(".")
        stem, suffix = f"{folder}/{safe_name(stem)}", safe_name(suffix)
        file = f"{stem}.{suffix}"
        while file.casefold() in files:
            copies[stem] += 1
            file = f"{stem}.{copies[stem] + 1}.{suffix}"
        files[file.casefold()] = file
    return list(files.values())

"""Scores come from here: each saved solution is parsed from its text and verified from scratch."""

import traceback
from collections.abc import Container, Mapping

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.frontier import frontier, is_new
from wbench._contract.game import verify_text
from wbench._contract.records import Verdict
from wbench._contract.results import Result, Submission
from wbench._contract.text import safe_name
from wbench._episode.events import Ledger
from wbench._episode.spec import EpisodeSpec


@attrs.frozen
class Outcome:
    """A result, with the text of each submission by its `file`."""

    result: Result
    files: Mapping[str, str] = attrs.field(repr=False)


def judge(spec: EpisodeSpec, ledger: Ledger) -> Outcome:
    """Verify what an episode saved. A game's bug is recorded, and costs only the solution that met it."""
    saved = ledger.saved()
    verdicts = [_verify(spec, text) for text in saved]
    bugs = [verdict.message for verdict in verdicts if verdict.reason == "bug"]
    files: dict[str, str] = {}
    submissions = []
    try:
        _confirm_new_points(spec, list(saved), verdicts)
        for (text, seconds), verdict in zip(saved.items(), verdicts, strict=True):
            file = _file_for(spec, verdict, files)
            files[file] = text
            submissions.append(Submission(verdict, file, seconds))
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


def _verify(spec: EpisodeSpec, text: str) -> Verdict:
    try:
        return verify_text(spec.game, spec.puzzle, text)
    except UsageError:
        raise
    except Exception as bug:
        details = {"traceback": traceback.format_exc()}
        return Verdict("failed", reason="bug", message=f"{type(bug).__name__}: {bug}", details=details)


def _confirm_new_points(spec: EpisodeSpec, texts: list[str], verdicts: list[Verdict]) -> None:
    """Confirm the frontier's new points. One that falls can uncover another, which is then confirmed too."""
    game, puzzle = spec.game, spec.puzzle
    reference = game.reference_for(puzzle) if verdicts else None
    checked: set[int] = set()
    while reference and (pending := set(frontier(verdicts, game.objectives)) - checked):
        for index in pending:
            verdict = verdicts[index]
            if is_new(verdict, reference, game.objectives):
                verdicts[index] = game.confirm(puzzle, game.format.read(texts[index], puzzle), verdict)
        checked |= pending


def _file_for(spec: EpisodeSpec, verdict: Verdict, taken: Container[str]) -> str:
    folder = safe_name(spec.puzzle.id) + (f"/repeat-{spec.repeat}" if spec.repeat else "")
    stem, _, suffix = spec.game.format.file_name(spec.puzzle, verdict).rpartition(".")
    stem, suffix, copy = safe_name(stem), safe_name(suffix), 1
    while (file := f"{folder}/{stem}{f'.{copy}' if copy > 1 else ''}.{suffix}") in taken:
        copy += 1
    return file

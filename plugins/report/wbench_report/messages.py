"""Conversations for fine-tuning, as JSON Lines."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs

from wbench import Context, Event, Result, Run, UsageError, read_contexts
from wbench.kit import plural
from wbench_report.files import replacing

_NOT_LOGGED = (
    "stored without the system prompt as it was sent and without the tools' schemas. Earlier releases did "
    "not log them, and an agent that asks a model by itself must give Turn.messages and Turn.tools"
)


@attrs.define
class _Omissions:
    """What a run's export leaves out, in episodes but for `turns`."""

    unfinished: int = 0
    low_rewards: list[float] = attrs.Factory(list)
    turns: Counter[str] = attrs.Factory(Counter)

    def describe(self, min_reward: float | None) -> Iterator[str]:
        if self.turns:
            counts = f"{plural(self.turns.total(), 'turn')} of {plural(len(self.turns), 'episode')}"
            yield f"{counts}, {_NOT_LOGGED}."
        if self.unfinished:
            yield f"{plural(self.unfinished, 'episode')} without a reward yet. Finish with wbench resume."
        if self.low_rewards:
            episodes, best = plural(len(self.low_rewards), "episode"), max(self.low_rewards)
            yield f"{episodes} with a reward below {min_reward:g}, the best of them {best:g}."


def export_messages(runs: Iterable[Run], out: str | Path, *, min_reward: float | None = None) -> Path:
    """Write each context that a model was sent, with its last reply, the tools and the episode's reward.

    Raises `UsageError` with the cause, and writes nothing, if there is no conversation.
    """
    runs, notices, lines = list(runs), [], 0
    for run in runs:
        if Path(out).resolve().is_relative_to(run.path.resolve()) and Path(out).exists():
            raise UsageError(f"{out} is a file of the run {run.path}. Choose a name outside that folder.")
    with replacing(Path(out), ".jsonl") as draft:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            for run in runs:
                omissions, lines_before = _Omissions(), lines
                for row in _rows(run, min_reward, omissions):
                    file.write(json.dumps(row) + "\n")
                    lines += 1
                causes = [f"{run.path}: left out {cause}" for cause in omissions.describe(min_reward)]
                if not causes and lines == lines_before:
                    causes = [f"{run.path} has no model's turns, and so no system prompt or tools' schemas."]
                notices += causes
        if not lines:
            raise UsageError(" ".join(["There is no conversation to export.", *notices]))
    for notice in notices:
        logging.getLogger("wbench").warning("%s", notice)
    return Path(out)


def _rows(run: Run, min_reward: float | None, omissions: _Omissions) -> Iterator[dict[str, Any]]:
    puzzles = {puzzle.id: puzzle for puzzle in run.puzzles}
    for result in run.results:
        turns = [event for event in run.events(result.episode) if event.kind == "turn"]
        if unlogged := sum("context" not in turn.data for turn in turns):
            omissions.turns[result.episode] = unlogged
        if unlogged == len(turns):
            continue
        if not result.is_finished:
            omissions.unfinished += 1
        elif min_reward is not None and not result.reward >= min_reward:
            omissions.low_rewards.append(result.reward)
        else:
            for context in _contexts(run, result, turns):
                yield run.game.redact(puzzles[result.puzzle], _row(run, result, context))


def _contexts(run: Run, result: Result, turns: list[Event]) -> list[Context]:
    try:
        return read_contexts(turns)
    except (LookupError, TypeError, AttributeError):
        raise UsageError(f"{run.path} is damaged: the log of {result.episode} has lost messages.") from None


def _row(run: Run, result: Result, context: Context) -> dict[str, Any]:
    return {
        "game": run.manifest.game,
        "agent": run.shared_manifest.label,
        "puzzle": result.puzzle,
        "repeat": result.repeat,
        "ending": result.ending,
        "reward": result.reward,
        "messages": context.messages,
        "tools": context.tools,
        "replies": context.replies,
    }

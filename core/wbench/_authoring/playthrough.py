"""Short, repeatable episodes for the conformance check."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._episode.agent import Agent
from wbench._episode.events import Event
from wbench._episode.executor import LocalExecutor
from wbench._episode.judge import Outcome
from wbench._episode.spec import EpisodeSpec, Limits

_LIMITS = Limits(turns=50, turn_seconds=0.001)


class CheckFailed(Exception):
    """The contract is not kept."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailed(otherwise)


@attrs.frozen
class Playthrough:
    spec: EpisodeSpec
    events: Sequence[Event]
    outcome: Outcome

    @property
    def moves(self) -> list[Any]:
        return moves(self.events)

    @property
    def saved(self) -> list[Any]:
        """Each solution as the log has it, with its `text` and `verdict`."""
        return [saved for event in self.events for saved in event.data.get("saved", ())]


def play(game: Game, agent: Agent, puzzle: Puzzle, past: Sequence[Event] = ()) -> Playthrough:
    spec, events = EpisodeSpec(game, puzzle, limits=_LIMITS), list(past)

    async def run() -> Outcome:
        async with LocalExecutor().open(game, agent) as run_episode:
            return await run_episode(spec, past, events.append)

    with ThreadPoolExecutor(1) as thread:  # The caller may be under a running event loop.
        return Playthrough(spec, events, thread.submit(asyncio.run, run()).result())


def moves(events: Sequence[Event]) -> list[Any]:
    """What the game saw and said, as it would be read back from a log."""
    return [json.loads(json.dumps(event.data)) for event in events if event.kind in ("start", "call", "end")]

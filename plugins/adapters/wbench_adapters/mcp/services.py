"""What an MCP client can ask of one episode, and of a suite of them. Nothing here knows the protocol."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any

import attrs

from wbench import Observation, Seat, UsageError
from wbench_adapters.bridging.conversation import call_tool
from wbench_adapters.bridging.stdin import PlayerLeft
from wbench_adapters.bridging.wording import followed_by, overview, status

SHOW, NEXT = "show_episode", "next_episode"
EPISODE_PROMPT = (
    f"Play one puzzle with the tools of the MCP server wbench. Call {SHOW} first: it gives the rules and the "
    "puzzle. Only what you hand in through those tools is scored. Go on until a tool says that the episode "
    "is over, or until you can improve no further."
)
SUITE_PROMPT = (
    f"This server holds a suite of puzzles, which are played one at a time. Call {NEXT} to get the rules and "
    "the first puzzle, and play it with the other tools. Only what you hand in through them is scored. When "
    f"the episode is over, or you can improve no further, call {NEXT} again, until it says that none is left."
)
_HOW_TO_REPLY = "Give each reply as the argument of the tool reply."
_NONE_LEFT = "No episode is left. The run is complete."


@attrs.frozen
class Offer:
    """A tool as the client is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any] = attrs.field(factory=lambda: {"type": "object", "properties": {}})


_SHOW_OFFER = Offer(SHOW, "Show the rules, the puzzle and your progress on it. This is not a move.")
_NEXT_OFFER = Offer(NEXT, "End the episode in play for good, if there is one, and begin and show the next.")


class EpisodeService:
    """One episode. With `waits`, its clock stands until the first call.

    Attributes:
        called_at: The time of the last call, on `time.monotonic`.
        done: Set once a call has met the episode's end.
    """

    instructions = EPISODE_PROMPT

    def __init__(self, seat: Seat, *, waits: bool = False) -> None:
        if taken := {SHOW, NEXT} & {tool.name for tool in seat.tools}:
            raise UsageError(f"{seat.game.name} cannot be served: MCP needs the tool name {min(taken)}.")
        self.seat = seat
        self.called_at = time.monotonic()
        self.has_moves = False
        self.done = asyncio.Event()
        self._wait = contextlib.ExitStack()
        if waits:
            self._wait.enter_context(seat.paused())

    async def offers(self) -> list[Offer]:
        return [_SHOW_OFFER, *(Offer(t.name, t.description, t.parameters) for t in self.seat.tools)]

    async def call(self, name: str, arguments: object) -> Observation:
        seat = self.seat
        self._wait.close()
        self.called_at = time.monotonic()
        if name == SHOW:
            hint = _HOW_TO_REPLY if seat.game.style.replies == "text" else ""
            return followed_by(await overview(seat), hint, status(seat))
        self.has_moves = True
        try:
            return await call_tool(seat, name, arguments)
        except Exception:
            if seat.ending != "error":
                raise
            # A game's bug has ended the episode. Its traceback is in the log, and is not for the player.
            return Observation(f"The game has failed. {status(seat)}", is_error=True)
        finally:
            if seat.over:
                self.done.set()


class SuiteService:
    """A run's episodes in turn. The run hands each to `play`, and the client takes it when it is ready."""

    instructions = SUITE_PROMPT

    def __init__(self) -> None:
        self._waiting: asyncio.Queue[EpisodeService | None] = asyncio.Queue()
        self._latest: EpisodeService | None = None
        self._current: EpisodeService | None = None
        self._offers = {NEXT: _NEXT_OFFER}
        self._has_offers = asyncio.Event()
        self._lock = asyncio.Lock()
        self._is_complete = self._has_left = False

    async def play(self, seat: Seat) -> None:
        self._latest = service = EpisodeService(seat, waits=True)
        if not self._has_left:
            # Tools are only ever added, so that a client's stale list holds no name that is gone.
            self._offers |= {offer.name: offer for offer in await service.offers()}
            self._has_offers.set()
            self._waiting.put_nowait(service)
            await service.done.wait()
        if self._has_left and not service.has_moves and not seat.over:
            raise PlayerLeft

    def complete(self) -> None:
        """The run has no more episodes."""
        self._has_offers.set()
        self._waiting.put_nowait(None)

    def leave(self) -> None:
        """The client has gone."""
        self._has_left = True
        if self._latest:
            self._latest.done.set()

    async def offers(self) -> list[Offer]:
        await self._has_offers.wait()
        return list(self._offers.values())

    async def call(self, name: str, arguments: object) -> Observation:
        async with self._lock:
            if not self._is_complete and (name == NEXT or self._current is None):
                await self._advance()
            if self._current is None:
                return Observation(_NONE_LEFT, data={"complete": True}, is_error=name != NEXT)
            observation = await self._current.call(SHOW if name == NEXT else name, arguments)
            return followed_by(observation, f"Call {NEXT} to go on." if self._current.seat.over else "")

    async def _advance(self) -> None:
        if self._current:
            try:
                await self._current.seat.end()
            finally:
                self._current.done.set()
        self._current = await self._waiting.get()
        self._is_complete = self._current is None

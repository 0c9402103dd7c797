"""The agent's side of an episode."""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from wbench._contract.codec import from_json
from wbench._contract.records import Observation
from wbench._episode.episode import MAX_TOOL_NAME_LENGTH, Episode
from wbench._episode.events import Event, Turn, observation_from_json
from wbench._episode.workers import off_loop

_Value = TypeVar("_Value")


class Seat:
    """An episode as an async agent sees it. A bridge can make one with `Seat(episode)`.

    When an episode is resumed, its agent starts from the top, and `call`, `turn` and `checkpoint` hand back
    the logged results until the log runs out. So an agent resumes with no code for it, provided that it is
    deterministic outside `turn` and `checkpoint`.

    Attributes:
        seed: The agent's own seed.
        observation: The latest observation; at first the `briefing`.
        game: For the game's style, format and objectives. An agent in this process is trusted not to read
            answers out of `game` and `puzzle`.
    """

    def __init__(
        self, episode: Episode, flush: Callable[[], None] = lambda: None, past: Sequence[Event] = ()
    ) -> None:
        self._episode = episode
        self._flush = flush
        self._past = deque(event for event in past if event.kind in ("call", "turn", "checkpoint"))
        self._lock = asyncio.Lock()
        self._running: asyncio.Future[Any] | None = None
        spec = episode.spec
        self.game, self.puzzle, self.limits, self.seed = spec.game, spec.puzzle, spec.limits, spec.agent_seed
        self.instructions, self.briefing, self.tools = episode.instructions, episode.briefing, episode.tools
        self.seconds_allowed = episode.seconds_allowed
        self.observation = episode.briefing if self._past else episode.observation

    @property
    def over(self) -> bool:
        return self._episode.over

    @property
    def ending(self) -> str | None:
        return self._episode.ending

    @property
    def seconds_used(self) -> float:
        return self._episode.seconds_used

    @property
    def seconds_left(self) -> float | None:
        return self._episode.seconds_left

    async def call(self, tool: str, arguments: object = None) -> Observation:
        """Call a tool with JSON arguments. Raises `EpisodeOver` after the end."""
        if self._past and self._past[0].kind == "call":
            logged = self._past.popleft().data
            # Through JSON, as the log went, so that a tuple equals its list.
            asked = json.loads(json.dumps({} if arguments is None else arguments))
            if (logged["tool"], logged["arguments"]) == (tool[:MAX_TOOL_NAME_LENGTH], asked):
                self.observation = observation_from_json(logged)
                return self.observation
            # The agent has left its logged path. Its logged replies are still not to be asked for again.
            self._past = deque(event for event in self._past if event.kind != "call")
        self.observation = await self._run(lambda: self._episode.call(tool, arguments))
        return self.observation

    async def reply(self, text: str) -> Observation:
        """Make a move in a game that is played by text."""
        return await self.call("reply", {"text": text})

    async def turn(self, ask: Callable[[], Awaitable[Turn]]) -> Turn:
        """Ask a model, if the limits allow, and log its reply so that it is never asked for again."""
        if logged := self._next_logged("turn"):
            return from_json(logged.data, Turn)
        if not self._episode.allows_turn:
            await self._run(self._episode.begin_turn)  # Ending checks the last draft, which takes a CPU.
        turn = await ask()
        self._episode.log_turn(turn)
        self._flush()
        return turn

    async def checkpoint(self, work: Callable[[], Awaitable[Any]]) -> Any:
        """Do work that may call tools, and log its JSON result so that it is not done again."""
        if logged := self._next_logged("checkpoint"):
            return logged.data["state"]
        state = await work()
        self._episode.log_checkpoint(state)
        self._flush()
        return state

    async def recap(self) -> str:
        """The current draft and frontier in words. Keep it in a turn's or a checkpoint's state."""
        return await self._run(self._episode.recap)

    def note(self, topic: str, text: str) -> None:
        """Add a line to the transcript, such as a reminder or a retry."""
        if not self._past:
            self._episode.log_note(topic, text)
            self._flush()

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Stop the clock for a wait that is not the agent's fault, such as for a rate limit."""
        return self._episode.paused()

    async def end(self, ending: str = "stopped") -> None:
        """End the episode. Returning from `play` does the same."""
        await self._run(lambda: self._episode.end(ending))

    def _next_logged(self, kind: str) -> Event | None:
        """Calls before it were made inside the logged work, so they are passed over."""
        if not any(event.kind == kind for event in self._past):
            return None
        while (event := self._past.popleft()).kind != kind:
            pass
        return event

    async def _run(self, work: Callable[[], _Value]) -> _Value:
        """Work on a thread, one job at a time. The clock runs only while the job has a CPU."""
        stopwatch = self._episode._stopwatch

        def charged() -> _Value:
            stopwatch.release()
            try:
                return work()
            finally:
                stopwatch.hold()

        async with self._lock:
            if self._running and not self._running.done():
                await asyncio.wait([self._running])  # Its caller was cancelled, but a thread cannot be.
            stopwatch.hold()
            self._running = running = off_loop(charged)
            running.add_done_callback(lambda _: stopwatch.release())
            try:
                return await asyncio.shield(running)
            finally:
                self._flush()

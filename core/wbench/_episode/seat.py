"""The agent's side of an episode."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

from wbench._contract.codec import from_json
from wbench._contract.records import Observation
from wbench._contract.results import Usage
from wbench._episode.episode import MAX_TOOL_NAME_LENGTH, Episode, logged_arguments
from wbench._episode.events import Event, Turn, observation_from_json
from wbench._episode.history import History
from wbench._episode.requests import Request, Requests
from wbench._episode.workers import off_loop

_Value = TypeVar("_Value")


class Seat:
    """An episode as an async agent sees it. A bridge can make one with `Seat(episode)`.

    When an episode is resumed, its agent starts from the top, and `call`, `turn` and `checkpoint` hand back
    the logged results until the log runs out. So an agent resumes with no code for it, provided that it is
    deterministic outside `turn` and `checkpoint`. Tasks that it runs at once each get their own results.

    Attributes:
        seed: The agent's own seed.
        observation: The latest observation; at first the `briefing`.
        game: For the game's style, format and objectives. An agent in this process is trusted not to read
            answers out of `game` and `puzzle`.
        run_folder: The run's folder, if there is one, for an agent that must hide it from a program.
    """

    def __init__(
        self, episode: Episode, flush: Callable[[], None] = lambda: None, past: Sequence[Event] = ()
    ) -> None:
        self._episode = episode
        self._flush = flush
        self._history = History(past)
        self._requests = Requests(episode._stopwatch, has_heard=episode._ledger.model_turns > 0)
        self._turn_ended = asyncio.Event()
        self._lock = asyncio.Lock()
        self._running: asyncio.Future[Any] | None = None
        spec = episode.spec
        self.game, self.puzzle, self.limits, self.seed = spec.game, spec.puzzle, spec.limits, spec.agent_seed
        self.instructions, self.briefing, self.tools = episode.instructions, episode.briefing, episode.tools
        self.seconds_allowed, self.run_folder = episode.seconds_allowed, spec.run_folder
        self.observation = episode.observation
        if not self._history.is_empty:  # Its logged replies answer the logged opening, however it reads now.
            self.instructions = past[0].data["instructions"]
            self.briefing = self.observation = observation_from_json(past[0].data)

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self._episode.over

    @property
    def ending(self) -> str | None:
        """Why the episode ended, or None while it goes on."""
        return self._episode.ending

    @property
    def seconds_used(self) -> float:
        """The time on the episode's clock."""
        return self._episode.seconds_used

    @property
    def seconds_left(self) -> float | None:
        """None without a time limit."""
        return self._episode.seconds_left

    async def call(self, tool: str, arguments: object = None) -> Observation:
        """Call a tool with JSON arguments. Raises `EpisodeOver` after the end."""
        branch, arguments = self._history.next_move(), logged_arguments(arguments)
        if logged := self._history.take_call(branch, tool[:MAX_TOOL_NAME_LENGTH], arguments):
            self.observation = observation_from_json(logged.data)
        else:
            self.observation = await self._run(lambda: self._episode.call(tool, arguments, branch=branch))
        return self.observation

    async def reply(self, text: str) -> Observation:
        """Make a move in a game that is played by text."""
        return await self.call("reply", {"text": text})

    async def turn(self, ask: Callable[[], Awaitable[Turn]]) -> Turn:
        """Ask a model, if the limits allow, and log its reply so that it is never asked for again.

        Several turns may be asked for at once. One that might pass a limit waits for the others, and raises
        `EpisodeOver` if they reach it.
        """
        branch = self._history.next_move()
        if logged := self._history.take(branch, "turn"):
            return from_json(logged.data, Turn)
        await self._wait_for_room()
        requests, task = self._requests, asyncio.current_task()
        requests.turns.add(task)
        try:
            with self._history.inside_move(), requests.one_try(is_marked=False):
                turn = await ask()
            self._episode.log_turn(turn, branch=branch)
        except asyncio.CancelledError:
            if not requests.are_marked and self._episode.usage.tokens:
                self._episode.log_spend(Usage(cost_usd=None))  # The provider may bill what it began.
            raise
        finally:
            requests.turns.discard(task)
            self._turn_ended.set()
            self._flush()
        return turn

    @contextlib.asynccontextmanager
    async def request(self) -> AsyncIterator[Request]:
        """Go round each single try at a provider within a turn, and call `heard` as its reply comes in.

        If the block raises, its time is given back. Once the run is stopping, no block is entered. When the
        clock runs out during a try, the episode ends at the reply's next piece, so the block needs a timeout
        of its own. If no reply has ever come, it ends at once, as a fault that resumes with its time.
        """
        await self._requests.wait_for_leave(is_in_turn=True)
        with self._requests.one_try(is_marked=True) as request:
            yield request

    def spend(self, usage: Usage, estimate: Usage | None = None) -> None:
        """Log a request that was billed and gave no turn. The arguments are those of a `Turn`."""
        self._episode.log_spend(usage, estimate)
        self._flush()

    async def checkpoint(self, work: Callable[[], Awaitable[Any]]) -> Any:
        """Do work that may call tools, and log its JSON result so that it is not done again."""
        branch = self._history.next_move()
        if logged := self._history.take(branch, "checkpoint"):
            return logged.data["state"]
        with self._history.inside_move():
            state = await work()
        self._episode.log_checkpoint(state, branch=branch)
        self._flush()
        return state

    async def compute(self, work: Callable[[], _Value]) -> _Value:
        """Do heavy work on a thread, so that other episodes' clocks do not pay for it. Nothing is logged.

        This episode's clock runs while the work has a CPU. Put it in a `checkpoint` unless it is repeatable.
        """
        return await self._run(work)

    async def recap(self) -> str:
        """The current draft and frontier in words. Keep it in a turn's or a checkpoint's state."""
        return await self._run(self._episode.recap)

    def note(self, topic: str, text: str) -> None:
        """Add a line to the transcript, such as a reminder or a retry."""
        if not self._history.is_replaying:
            self._episode.log_note(topic, text)
            self._flush()

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Stop the clock for a wait that is not the agent's fault, such as for a rate limit."""
        return self._episode.paused()

    async def end(self, ending: str = "stopped") -> None:
        """End the episode. Returning from `play` does the same."""
        await self._run(lambda: self._episode.end(ending))

    async def _wait_for_room(self) -> None:
        episode, requests = self._episode, self._requests
        while requests.turns and not episode._has_room_beside(len(requests.turns)):
            self._turn_ended.clear()
            await self._turn_ended.wait()
        if not episode.allows_turn:
            await self._run(episode.begin_turn)  # Ending checks the last draft, which takes a CPU.
        await requests.wait_for_leave(is_in_turn=False)

    async def _run(self, work: Callable[[], _Value]) -> _Value:
        """Work on a thread, one job at a time. The clock runs only while the job has a CPU."""
        stopwatch = self._episode._stopwatch

        def charged() -> _Value:
            stopwatch.release()
            try:
                return work()
            finally:
                stopwatch.hold()

        def settle(job: asyncio.Future[_Value]) -> None:
            stopwatch.release()
            if not job.cancelled():
                job.exception()  # Its caller may be gone, and asyncio would then print it.

        async with self._lock:
            if self._running and not self._running.done():
                await asyncio.wait([self._running])  # Its caller was cancelled, but a thread cannot be.
            stopwatch.hold()
            self._running = running = off_loop(charged)
            running.add_done_callback(settle)
            try:
                return await asyncio.shield(running)
            finally:
                self._flush()

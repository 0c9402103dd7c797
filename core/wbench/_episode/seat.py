"""The agent's side of an episode."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from wbench._contract.codec import from_json
from wbench._contract.records import Observation
from wbench._contract.results import Usage
from wbench._episode.clock import Request
from wbench._episode.episode import MAX_TOOL_NAME_LENGTH, Episode, logged_arguments
from wbench._episode.events import Event, Turn, observation_from_json
from wbench._episode.history import History
from wbench._episode.supervisor import Supervisor

_Value = TypeVar("_Value")


class Seat:
    """An episode as an async agent sees it. A bridge can make one with `Seat(episode)`.

    When an episode is resumed, its agent starts from the top, and `call`, `turn` and `checkpoint` hand back
    the logged results until the log runs out. So an agent resumes with no code for it, provided that it is
    deterministic outside `turn` and `checkpoint`. Tasks that it runs at once each get their own results.

    Attributes:
        instructions: The standing rules, for a system message. `tools` are those on offer.
        limits: The episode's. `seconds_allowed` is its time limit, if it has one.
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
        self._supervisor = Supervisor(episode, flush)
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
            self.observation = await self._supervisor.run(
                lambda: self._episode.call(tool, arguments, branch=branch)
            )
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
        async with self._supervisor.turn():
            with self._history.inside_move():
                turn = await ask()
            with self.paused():
                self._episode.log_turn(turn, branch=branch)
        return turn

    def request(
        self,
        *,
        streams: bool = True,
        slots: asyncio.Semaphore | None = None,
        may_be_queued: Callable[[], bool] = lambda: False,
    ) -> contextlib.AbstractAsyncContextManager[Request]:
        """Go round each single try at a provider within a turn, and call `heard` as its reply comes in.

        If the block raises, its time is given back. Once the run is stopping, no block is entered. When the
        clock runs out during a try, the episode ends at the reply's next piece, so the block needs a timeout
        of its own. If no reply has ever come, it ends at once, as a fault that resumes with its time.

        Args:
            streams: False if nothing is heard before the reply's end. It is then cut at the time limit.
            slots: Held during the try. The clock stands while it is waited for.
            may_be_queued: Whether the server will say how long the request waited. Silence is then no fault.
        """
        return self._supervisor.request(streams, slots, may_be_queued)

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

        This episode's clock is charged its CPU time. Put it in a `checkpoint` unless it is repeatable.
        """
        return await self._supervisor.run(work)

    async def recap(self) -> str:
        """The current draft and frontier in words. Keep it in a turn's or a checkpoint's state."""
        return await self._supervisor.run(self._episode.recap)

    def note(self, topic: str, text: str) -> None:
        """Add a line to the transcript, such as a reminder or a retry."""
        if not self._history.is_replaying:
            self._episode.log_note(topic, text)
            self._flush()

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Stop the clock for a wait that is not the agent's fault, such as for a rate limit."""
        return self._episode.paused()

    async def wait(self, seconds: float) -> None:
        """Sleep off the clock, as before another try at a provider."""
        with self._episode.clock.idle():
            await asyncio.sleep(seconds)

    def charge(self, seconds: float) -> None:
        """Add time that the clock did not see, such as the CPU time of the agent's own process."""
        self._episode.clock.add(seconds)

    async def end(self, ending: str = "stopped", error: BaseException | None = None) -> None:
        """End the episode. Returning from `play` does the same."""
        await self._supervisor.run(lambda: self._episode.end(ending, error))

    async def supervise(self, play: Callable[["Seat"], Awaitable[None]]) -> None:
        """For a bridge: let `play` play until it returns or its time is up, and then end the episode.

        What it raises is passed on, and leaves the episode open. So does a `ProviderFault` for time that ran
        out before any reply had begun.
        """
        await self._supervisor.supervise(lambda: play(self))

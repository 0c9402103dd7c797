"""Places to run episodes, and the local one."""

import abc
import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

import attrs

from wbench._contract.errors import EpisodeOver, ProviderFault, UsageError
from wbench._contract.game import Game
from wbench._contract.options import Configurable
from wbench._episode.agent import Agent, Play
from wbench._episode.episode import Episode, end_data
from wbench._episode.events import Event, Ledger, Sink
from wbench._episode.judge import Outcome, judge
from wbench._episode.seat import Seat
from wbench._episode.spec import EpisodeSpec
from wbench._episode.workers import off_loop

RunEpisode = Callable[[EpisodeSpec, Sequence[Event], Sink], Awaitable[Outcome]]

_POLL_SECONDS = 1.0
_MIN_POLL_SECONDS = 0.005


@attrs.frozen
class Executor(Configurable, abc.ABC):
    """A place to run episodes. A subclass is `@attrs.frozen`, and its fields are its options."""

    @abc.abstractmethod
    def open(self, game: Game, agent: Agent) -> contextlib.AbstractAsyncContextManager[RunEpisode]:
        """Get ready for a run, and give the function that plays and judges one episode.

        That function takes the episode's log so far, and calls the sink on the event loop with each new
        event, in order. If it is cancelled, the episode stays open and can be resumed.
        """


@attrs.frozen
class LocalExecutor(Executor):
    """This process: agents on its event loop, and tools on one thread per CPU."""

    name = "local"

    @contextlib.asynccontextmanager
    async def open(self, game: Game, agent: Agent) -> AsyncIterator[RunEpisode]:
        await off_loop(game.warm_up)
        async with agent.open(game) as play:
            yield functools.partial(_run_episode, play, agent.repeatable)


async def _run_episode(
    play: Play, is_repeatable: bool, spec: EpisodeSpec, events: Sequence[Event], sink: Sink
) -> Outcome:
    pending: deque[Event] = deque()

    def flush() -> None:
        while pending:
            sink(pending.popleft())

    def start() -> Episode:
        episode = Episode(spec, pending.append, events=events)
        episode._stopwatch.hold()  # Until the event loop gets round to the agent.
        return episode

    try:
        episode = await off_loop(start)
    except UsageError:
        raise
    except Exception as bug:
        end = Event("end", events[-1].seconds if events else 0.0, end_data("error", bug))
        sink(end)
        return await off_loop(lambda: judge(spec, Ledger([*events, end])))
    flush()
    seat = Seat(episode, flush, events if is_repeatable else ())
    ending, error = ("stopped", None) if episode.over else await _play_until_over(play, seat, episode)
    if error and episode.over and episode.ending != "error":
        episode.log_note("error", end_data("error", error)["traceback"])
    if not episode.over or (seat._running and not seat._running.done()):
        await seat._run(lambda: episode.end(ending, error))
    flush()
    return await off_loop(episode.judge)


async def _play_until_over(play: Play, seat: Seat, episode: Episode) -> tuple[str, BaseException | None]:
    """Let the agent play, and say why it stopped."""

    async def play_on_the_clock() -> None:
        episode._stopwatch.release()
        await play(seat)

    task = asyncio.create_task(play_on_the_clock())
    try:
        await _wait_for_agent(task, episode)
    finally:
        was_cut_off = task.cancel()
        if was_cut_off:
            await asyncio.wait([task])
    error = None if task.cancelled() else task.exception()
    if isinstance(error, UsageError):
        raise error
    if was_cut_off:
        return "time_limit", None
    if error is None or isinstance(error, EpisodeOver):
        return "stopped", None
    return "fault" if isinstance(error, ProviderFault) else "error", error


async def _wait_for_agent(task: asyncio.Task[None], episode: Episode) -> None:
    """Wait until it returns, the time is up, or it has had one more poll to notice the episode's end."""
    while not task.done():
        was_over = episode.over
        left = None if was_over or episode.spec.limits.turn_seconds else episode.seconds_left
        if left == 0:
            return
        await asyncio.wait([task], timeout=max(min(left or _POLL_SECONDS, _POLL_SECONDS), _MIN_POLL_SECONDS))
        if was_over:
            return

"""Places to run episodes, and the local one."""

import abc
import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import ClassVar

import attrs

from wbench._contract.errors import EpisodeOver, ProviderFault, UsageError
from wbench._contract.game import Game
from wbench._contract.options import Configurable
from wbench._episode.agent import Agent, Play
from wbench._episode.episode import Episode, end_data
from wbench._episode.events import Event, Sink
from wbench._episode.judge import Outcome, judge
from wbench._episode.ledger import Ledger
from wbench._episode.seat import Seat
from wbench._episode.spec import EpisodeSpec
from wbench._episode.workers import off_loop

RunEpisode = Callable[[EpisodeSpec, Sequence[Event], Sink], Awaitable[Outcome]]

_POLL_SECONDS = 1.0
_CLOSE_POLL_SECONDS = 0.02
_MIN_POLL_SECONDS = 0.005


@attrs.frozen
class Executor(Configurable, abc.ABC):
    """A place to run episodes. A subclass is `@attrs.frozen`, and its fields are its options.

    Attributes:
        WIND_DOWN: The message of a cancellation that asks for no new request, but wants those in flight to be
            waited for and logged, since they are paid for. A second cancellation stops at once.
    """

    WIND_DOWN: ClassVar[str] = "wind down"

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
    caller = asyncio.current_task()
    assert caller
    # A cancellation counts from the moment it is asked for, which is before this task hears of it.
    work = asyncio.create_task(
        _play_and_judge(play, is_repeatable, spec, events, sink, lambda: caller.cancelling() > 0)
    )
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError as stop:
        if stop.args == (Executor.WIND_DOWN,) and caller.cancelling() == 1:
            return await work
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)
        raise


async def _play_and_judge(
    play: Play,
    is_repeatable: bool,
    spec: EpisodeSpec,
    events: Sequence[Event],
    sink: Sink,
    is_stopping: Callable[[], bool],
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
    ending, error = ("stopped", None) if episode.over else await _play_until_over(play, seat, is_stopping)
    if error and episode.over and episode.ending != "error":
        episode.log_note("error", end_data("error", error)["traceback"])
    if not episode.over or (seat._running and not seat._running.done()):
        await seat._run(lambda: episode.end(ending, error))
    flush()
    return await off_loop(episode.judge)


async def _play_until_over(
    play: Play, seat: Seat, is_stopping: Callable[[], bool]
) -> tuple[str, BaseException | None]:
    """Let the agent play, and say why it stopped. Raises `CancelledError` if the episode stays open."""
    episode, requests = seat._episode, seat._requests

    async def play_on_the_clock() -> None:
        episode._stopwatch.release()
        await play(seat)

    agent = asyncio.create_task(play_on_the_clock())
    requests.may_start = lambda: not (agent.done() or is_stopping())
    try:
        cut_off = await _watch(agent, seat, is_stopping)
    finally:
        if running := [
            task for task in {agent, *requests.turns, *requests.stalled} if task and task.cancel()
        ]:
            await asyncio.gather(*running, return_exceptions=True)
        error = None if agent.cancelled() else agent.exception()
    if isinstance(error, UsageError):
        raise error
    if agent in running and cut_off == "fault":
        return "fault", ProviderFault("The time ran out before any reply had begun. It is given back.")
    if agent in running:
        return "time_limit", None
    if error is None or isinstance(error, EpisodeOver):
        return "stopped", None
    return "fault" if isinstance(error, ProviderFault) else "error", error


async def _watch(agent: asyncio.Task[None], seat: Seat, is_stopping: Callable[[], bool]) -> str | None:
    """Wait for the agent and for replies that it left in flight. If the time is up first, give the ending."""
    episode, requests = seat._episode, seat._requests
    while not agent.done() or requests.in_flight:
        was_over = episode.over
        left = None if was_over or episode.spec.limits.turn_seconds else episode.seconds_left
        if left == 0 and (ending := _ending_when_time_is_up(seat)):
            return ending
        has_stopped = not requests.in_flight and (requests.stalled or not requests.has_asked)
        if is_stopping() and has_stopped and not was_over:
            raise asyncio.CancelledError
        if agent.done():
            await asyncio.sleep(_CLOSE_POLL_SECONDS)
            continue
        seconds = _CLOSE_POLL_SECONDS if left == 0 or (is_stopping() and not was_over) else _POLL_SECONDS
        await asyncio.wait([agent], timeout=max(min(left or seconds, seconds), _MIN_POLL_SECONDS))
        if was_over and not requests.in_flight:  # It has had one more poll to notice the end.
            break
    return None


def _ending_when_time_is_up(seat: Seat) -> str | None:
    """None while it is not known whether the model used the time or the provider lost it."""
    requests, allowed = seat._requests, seat.seconds_allowed or 0.0
    if requests.is_silent:
        requests.fail_all()
        return "fault"
    if requests.may_have_failed_before(allowed):
        return None
    if requests.in_flight:
        seat._episode._stopwatch.give_back(seat.seconds_used - allowed)
    return "time_limit"

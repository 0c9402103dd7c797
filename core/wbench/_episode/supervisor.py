"""The one owner of an episode's life: its agent's task, its requests, its tools' thread and its end."""

import asyncio
import contextlib
import enum
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, TypeVar

from wbench._contract.errors import EpisodeOver, ProviderFault
from wbench._contract.results import Usage
from wbench._episode.clock import Request
from wbench._episode.delays import watching_delays
from wbench._episode.episode import Episode
from wbench._episode.workers import off_loop

_Value = TypeVar("_Value")

WIND_DOWN = "wind down"
_GRACE_SECONDS = 2.0
_SHORTEST_WAIT_SECONDS = 0.005


class State(enum.Enum):
    """The supervisor waits in the first four, and stops the agent in the others."""

    PLAYING = "The agent plays, or replies that it paid for are still to come."
    OVERTIME = "The time is up unless a silent request fails. Its next piece or its failure decides."
    WINDING_DOWN = "The run is stopping. No request starts, and those in flight are waited for."
    CLOSING = "The episode has ended, and the agent has a moment to notice."
    FINISHED = "The agent has returned, or has had its moment."
    OUT_OF_TIME = "The agent has used its time."
    UNANSWERED = "The time passed before any reply had begun."
    LEFT_OPEN = "The run has stopped, and the episode can be resumed."


_WAITING = (State.PLAYING, State.OVERTIME, State.WINDING_DOWN, State.CLOSING)


class Supervisor:
    """An agent marks each try at a provider with `request`. Until it first does, each turn counts as one."""

    def __init__(self, episode: Episode, flush: Callable[[], None]) -> None:
        self._episode, self._clock, self._allowance = episode, episode.clock, episode.allowance
        self._flush = flush
        self._state = State.PLAYING
        self._changed, self._turn_ended = asyncio.Event(), asyncio.Event()
        self._may_ask: Callable[[], bool] = lambda: True
        self._turns: set[asyncio.Task[Any] | None] = set()
        self._stalled: set[asyncio.Task[Any] | None] = set()  # They wait for ever, since they may not ask.
        self._stalled_in_turns = 0
        self._has_asked = self._marks_requests = False
        self._job_lock = asyncio.Lock()
        self._job: asyncio.Future[Any] | None = None

    async def supervise(self, play: Callable[[], Awaitable[None]]) -> None:
        caller = asyncio.current_task()
        assert caller
        # A cancellation counts from the moment it is asked for, which is before the task hears of it.
        earlier = caller.cancelling()

        async def play_on_the_clock() -> None:
            self._clock.release()
            await play()

        self._clock.hold()
        with watching_delays() as loop_delay:
            if self._clock.is_real:
                self._clock.loop_delay = loop_delay
            life = self._live(play_on_the_clock, lambda: caller.cancelling() > earlier)
            try:
                await outlast_wind_down(asyncio.create_task(life), self._changed.set)
            finally:
                self._clock.release()  # The agent may have been stopped before it ran.

    async def run(self, work: Callable[[], _Value]) -> _Value:
        """Work on a thread, one job at a time. The clock is charged its CPU time, unless it is paused."""
        async with self._job_lock:
            charging = contextlib.nullcontext() if self._clock.is_paused else self._clock.charging_cpu()

            def charged() -> _Value:
                with charging:
                    return work()

            with self._clock.paused():
                if self._job and not self._job.done():
                    await asyncio.wait([self._job])  # Its caller was cancelled, but a thread cannot be.
                self._job = job = off_loop(charged)
                job.add_done_callback(self._settle)
                try:
                    return await asyncio.shield(job)
                finally:
                    self._flush()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Go round the asking for a turn and its logging, once the limits and the run allow it."""
        episode, task = self._episode, asyncio.current_task()
        while self._turns and not self._allowance.has_room_beside(len(self._turns)):
            self._turn_ended.clear()
            await self._turn_ended.wait()
        if not episode.allows_turn:
            await self.run(episode.begin_turn)  # Ending checks the last draft, which takes a CPU.
        self._has_asked = True
        if not self._may_ask():
            await self._stall()
        self._turns.add(task)
        try:
            with contextlib.nullcontext() if self._marks_requests else self._try(streams=False):
                yield
        except asyncio.CancelledError:
            if not self._marks_requests and episode.usage.tokens:
                episode.log_spend(Usage(cost_usd=None))  # The provider may bill what it began.
            raise
        finally:
            self._turns.discard(task)
            self._turn_ended.set()
            self._notice()
            with self._clock.paused():
                self._flush()

    @contextlib.asynccontextmanager
    async def request(
        self, streams: bool, slots: asyncio.Semaphore | None, may_be_queued: Callable[[], bool]
    ) -> AsyncIterator[Request]:
        if not self._marks_requests:
            self._marks_requests = True
            for whole_turn in list(self._clock.open_requests):
                self._clock.close(whole_turn, is_reply=False)
        self._has_asked = True
        async with contextlib.AsyncExitStack() as slot:
            if slots:
                with self._clock.idle():
                    await slot.enter_async_context(slots)
            if not self._may_ask():
                await slot.aclose()
                self._stalled_in_turns += 1
                await self._stall()
            with self._try(streams, may_be_queued) as request:
                yield request

    @contextlib.contextmanager
    def _try(self, streams: bool, may_be_queued: Callable[[], bool] = lambda: False) -> Iterator[Request]:
        request = self._clock.open(streams, may_be_queued)
        try:
            yield request
        except Exception:
            request.failed()
            raise
        finally:
            self._clock.close(request)
            self._notice()

    async def _stall(self) -> None:
        """Raising would let an agent go on without the reply."""
        self._stalled.add(asyncio.current_task())
        self._changed.set()
        with self._clock.idle():
            await asyncio.Event().wait()

    def _notice(self) -> None:
        """A move in plain play changes no state, and most moves are such."""
        if self._state is not State.PLAYING or self._episode.over or not self._may_ask():
            self._changed.set()

    def _hear_piece(self) -> None:
        if self._state is State.OVERTIME:
            self._changed.set()

    def _settle(self, job: asyncio.Future[Any]) -> None:
        self._notice()
        if not job.cancelled():
            job.exception()  # Its caller may be gone, and asyncio would then print it.

    @property
    def _is_in_flight(self) -> bool:
        """Whether a reply that is paid for may still come."""
        has_marked_request = self._marks_requests and bool(self._clock.open_requests)
        return has_marked_request or len(self._turns) > self._stalled_in_turns

    async def _live(self, play: Callable[[], Any], is_stopping: Callable[[], bool]) -> None:
        agent = asyncio.create_task(play())
        agent.add_done_callback(lambda _: self._changed.set())
        self._may_ask = lambda: not (agent.done() or is_stopping())
        self._clock.on_piece = self._hear_piece
        try:
            await self._watch(agent, is_stopping)
        finally:
            was_cut_off = not agent.done()
            await self._stop(agent)
            self._clock.on_piece = lambda: None  # A cycle would keep the whole episode in memory.
        error = None if agent.cancelled() else agent.exception()
        if self._state is State.LEFT_OPEN:
            raise asyncio.CancelledError
        if error and not isinstance(error, EpisodeOver):
            raise error
        if was_cut_off and self._state is State.UNANSWERED:
            raise ProviderFault("The time ran out before any reply had begun. It is given back.")
        if not self._episode.over or (self._job and not self._job.done()):
            ending = "time_limit" if was_cut_off else "stopped"
            await self.run(lambda: self._episode.end(ending))

    async def _watch(self, agent: asyncio.Task[None], is_stopping: Callable[[], bool]) -> None:
        loop, grace = asyncio.get_running_loop(), None
        while True:
            self._changed.clear()
            self._state = self._current_state(agent, is_stopping())
            if self._state is State.CLOSING:
                grace = grace or loop.time() + _GRACE_SECONDS
                if loop.time() >= grace:
                    self._state = State.FINISHED
            if self._state not in _WAITING:
                return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(grace if self._state is State.CLOSING else self._deadline()):
                    await self._changed.wait()

    def _current_state(self, agent: asyncio.Task[None], is_stopping: bool) -> State:
        is_in_flight = self._is_in_flight
        if agent.done() and not is_in_flight:
            return State.FINISHED
        if self._episode.over:
            return State.PLAYING if is_in_flight else State.CLOSING
        if self._allowance.has_deadline and self._seconds_to_deadline() <= 0:
            if self._clock.is_unanswered:
                return State.UNANSWERED
            return State.OUT_OF_TIME if self._allowance.is_out_of_time() else State.OVERTIME
        if not is_stopping:
            return State.PLAYING
        if is_in_flight or (self._has_asked and not self._stalled):
            return State.WINDING_DOWN
        return State.LEFT_OPEN

    def _seconds_to_deadline(self) -> float:
        return (self._episode.seconds_left or 0.0) - self._clock.seconds_in_doubt()

    def _deadline(self) -> float | None:
        """The loop's time at which the clock could run out if nothing else happens."""
        if self._state is State.OVERTIME or self._episode.over or not self._allowance.has_deadline:
            return None
        return asyncio.get_running_loop().time() + max(self._seconds_to_deadline(), _SHORTEST_WAIT_SECONDS)

    async def _stop(self, agent: asyncio.Task[None]) -> None:
        """A reply that is lost takes no time, unless it was cut because it took too much."""
        clock, had_requests = self._clock, bool(self._clock.open_requests)
        for request in list(clock.open_requests):
            if self._state is not State.OUT_OF_TIME:
                request.failed()
            clock.close(request)
        if had_requests and self._state is State.OUT_OF_TIME:
            clock.add((self._allowance.seconds or 0.0) - clock.read())
        with clock.paused():
            if running := [task for task in {agent, *self._turns, *self._stalled} if task and task.cancel()]:
                await asyncio.gather(*running, return_exceptions=True)


async def outlast_wind_down(
    work: asyncio.Future[_Value], on_wind_down: Callable[[], None] = lambda: None
) -> _Value:
    """Wait for the work. A first cancellation that asks to wind down lets it go on, and any other ends it."""
    caller = asyncio.current_task()
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError as stop:
        if stop.args == (WIND_DOWN,) and caller and caller.cancelling() == 1:
            on_wind_down()
            return await work
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)
        raise

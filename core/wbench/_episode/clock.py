"""The time that is charged to an agent.

It is the sum of three things: the CPU time of its tools, the time in which one of its requests was at work,
and the time that passes while it has neither under way and nobody pauses the clock.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from wbench._episode.delays import Delay, process_delay
from wbench.kit import thread_seconds

Clock = Callable[[], float]


class Request:
    """One try at a provider, as `Seat.request` gives it. Its time counts as far as its reply was heard."""

    def __init__(self, clock: "EpisodeClock", streams: bool, may_be_queued: Callable[[], bool]) -> None:
        self._clock, self._streams, self._may_be_queued = clock, streams, may_be_queued
        self._start = clock.unpaused()
        self._quiet_since = self._start - self.delay
        self._seconds, self._end = 0.0, clock.now()
        self._is_stamped = self._has_failed = False
        self.was_heard = False

    @property
    def delay(self) -> float:
        """A running total of the seconds by which wbench's event loop has been late."""
        return self._clock.loop_delay.seconds()

    def heard(self, seconds: float | None = None, *, ago: float = 0.0) -> None:
        """Say that a piece of the reply has come. A keep-alive is none.

        An agent that knows better than the clock gives the `seconds` that the model has taken so far, and how
        long `ago` the piece arrived.
        """
        now = self._clock.unpaused()
        self._is_stamped = seconds is not None
        self._seconds = now - self._start if seconds is None else seconds
        self._end, self._quiet_since = self._clock.now() - ago, now - self.delay
        self.was_heard = True
        self._clock.on_piece()

    def failed(self) -> None:
        """Say that no reply will come of it, as raising does. Its time is given back."""
        self._has_failed = True

    def _span(self) -> tuple[float, float]:
        """When it was at work, as far as is known."""
        if self._has_failed:
            return self._end, self._end
        if self._streams:
            return self._end - self._seconds, self._end
        now = self._clock.now()
        return now - (self._clock.unpaused() - self._start), now

    def _seconds_in_doubt(self) -> float:
        if not self._streams or (not self.was_heard and self._may_be_queued()):
            return 0.0
        return max(0.0, self._clock.unpaused() - self.delay - self._quiet_since)

    def _finish(self) -> bool:
        """Stamp its end unless the agent has, and say whether it gave a reply."""
        if not (self._is_stamped or self._has_failed):
            self.heard()
        self._streams = True
        return not self._has_failed


class EpisodeClock:
    """It may be used from any thread. A `clock` other than the system's times everything, tools included.

    Attributes:
        open_requests: Those that have not ended.
        has_heard: Whether any request has given a reply.
        on_piece: Called after each piece of a reply.
    """

    def __init__(self, clock: Clock, seconds: float, has_heard: bool) -> None:
        self.is_real = clock is time.monotonic
        self.now = clock
        self._awake = process_delay.awake_seconds if self.is_real else clock
        self._cpu = thread_seconds if self.is_real else clock
        self.loop_delay = Delay(math.inf)
        self.open_requests: set[Request] = set()
        self.has_heard = has_heard
        self.on_piece: Callable[[], object] = lambda: None
        self._lock = threading.RLock()
        self._pauses = self._under_way = 0
        self._hold = contextlib.ExitStack()
        self._unpaused_before, self._unpaused_since = 0.0, self._awake()
        self._added = seconds
        self._final: float | None = None
        self._overlapping: list[Request] = []
        self._unpaused_at_first_request = 0.0
        self._job: tuple[int, float] | None = None  # Its thread, and that thread's CPU time at its start.

    @property
    def is_paused(self) -> bool:
        return self._pauses > 0

    @property
    def is_unanswered(self) -> bool:
        """Whether the episode waits for a reply, and has never had a byte of one."""
        waiting = self.open_requests
        return bool(waiting) and not self.has_heard and not any(request.was_heard for request in waiting)

    def read(self) -> float:
        if self._final is not None:
            return self._final
        with self._lock:
            if self._under_way:
                seconds = self._unpaused_at_first_request + _union(r._span() for r in self._overlapping)
            else:
                seconds = self.unpaused()
            if self._job and self._job[0] == threading.get_ident():
                seconds += self._cpu() - self._job[1]
            return seconds + self._added

    def seconds_in_doubt(self) -> float:
        """The silence of open requests. It is charged if their replies go on, and not if they fail."""
        return max((request._seconds_in_doubt() for request in self.open_requests), default=0.0)

    def unpaused(self) -> float:
        """All the time in which the clock was not paused and wbench could run."""
        if self._pauses:
            return self._unpaused_before
        return self._unpaused_before + self._awake() - self._unpaused_since

    def add(self, seconds: float) -> None:
        with self._lock:
            self._added += seconds

    def stop(self) -> None:
        self._final = self.read()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            self._unpaused_before = self.unpaused()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._unpaused_since = self._awake()
                self._pauses -= 1

    def hold(self) -> None:
        """Pause until `release`, which ends every hold: for the time before the agent first runs."""
        self._hold.enter_context(self.paused())

    def release(self) -> None:
        self._hold.close()

    @contextlib.contextmanager
    def charging_cpu(self) -> Iterator[None]:
        """Add the CPU time that this thread uses meanwhile."""
        self._job = _, start = threading.get_ident(), self._cpu()
        try:
            yield
        finally:
            with self._lock:
                self._job = None
                self._added += self._cpu() - start

    @contextlib.contextmanager
    def idle(self) -> Iterator[None]:
        """A wait that takes no time. Unlike a pause, it leaves the agent's other requests on the clock."""
        self._begin()
        try:
            yield
        finally:
            self._end()

    def open(self, streams: bool, may_be_queued: Callable[[], bool]) -> Request:
        request = Request(self, streams, may_be_queued)
        self.open_requests.add(request)
        self._begin(request)
        return request

    def close(self, request: Request, is_reply: bool = True) -> None:
        """A request that is closed already stays as it is."""
        if request in self.open_requests:
            self.open_requests.remove(request)
            self.has_heard |= request._finish() and is_reply
            self._end()

    def _begin(self, *requests: Request) -> None:
        with self._lock:
            if not self._under_way:
                self._unpaused_at_first_request = self.unpaused()
            self._overlapping += requests
            self._under_way += 1

    def _end(self) -> None:
        with self._lock:
            self._under_way -= 1
            if not self._under_way:
                passed = self.unpaused() - self._unpaused_at_first_request
                self._added += _union(request._span() for request in self._overlapping) - passed
                self._overlapping.clear()


def _union(spans: Iterable[tuple[float, float]]) -> float:
    """Requests that work at once take their time only once."""
    seconds, covered_until = 0.0, -math.inf
    for start, end in sorted(spans):
        seconds += max(0.0, end - max(start, covered_until))
        covered_until = max(covered_until, end)
    return seconds

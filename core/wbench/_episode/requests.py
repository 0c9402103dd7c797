"""An episode's requests in flight: whose time they take, and whether another may start."""

import asyncio
import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import attrs

from wbench._episode.stopwatch import Stopwatch


@attrs.define(eq=False)
class Request:
    """One try at a provider, as `Seat.request` gives it."""

    _now: Callable[[], float]
    _start: float
    _end: float = attrs.field(default=math.inf, init=False)
    _heard_at: float | None = attrs.field(default=None, init=False)
    _has_failed: bool = attrs.field(default=False, init=False)

    def heard(self) -> None:
        """Say that a piece of the reply has come. A keep-alive is none."""
        self._heard_at = self._now()


class Requests:
    """Times are those of the episode's clock before anything was given back.

    An agent marks each try with `Seat.request`. Until it first does, each of its turns counts as one try.

    Attributes:
        turns: The task of each turn that is being asked for.
        stalled: The tasks that wait for ever because no request may start.
    """

    def __init__(self, stopwatch: Stopwatch, has_heard: bool) -> None:
        self.turns: set[asyncio.Task[object] | None] = set()
        self.stalled: set[asyncio.Task[object] | None] = set()
        self.may_start: Callable[[], bool] = lambda: True
        self.are_marked = self.has_asked = False
        self._stopwatch = stopwatch
        self._has_heard = has_heard
        self._open: set[Request] = set()
        self._overlapping: list[Request] = []
        self._stalled_tries = 0
        self._given_back = self._given_back_of_overlapping = 0.0

    @property
    def in_flight(self) -> bool:
        """Whether a reply that is paid for may still come."""
        return (self.are_marked and bool(self._open)) or len(self.turns) > self._stalled_tries

    @property
    def is_silent(self) -> bool:
        """Whether the episode waits for a reply, and has never had a byte of one."""
        return bool(self._open) and not self._has_heard and all(r._heard_at is None for r in self._open)

    def may_have_failed_before(self, seconds: float) -> bool:
        """Whether the open tries have shown no sign of life since this time on the episode's clock."""
        since = seconds + self._given_back
        return self.are_marked and bool(self._open) and all((r._heard_at or 0) < since for r in self._open)

    async def wait_for_leave(self, is_in_turn: bool) -> None:
        self.has_asked = True
        if self.may_start():
            return
        self.stalled.add(asyncio.current_task())
        self._stalled_tries += is_in_turn
        with_no_end: asyncio.Future[None] = asyncio.Future()
        await with_no_end

    @contextlib.contextmanager
    def one_try(self, is_marked: bool) -> Iterator[Request]:
        request = Request(self._now, self._now())
        if is_marked and not self.are_marked:
            self.are_marked = True
            self._open.clear()
            self._overlapping.clear()
        if is_marked == self.are_marked:
            self._open.add(request)
            self._overlapping.append(request)
        try:
            yield request
            request.heard()
        except Exception:
            request._has_failed = True
            raise
        finally:
            if request in self._open:
                self._close(request)

    def fail_all(self) -> None:
        for request in list(self._open):
            request._has_failed = True
            self._close(request)

    def _now(self) -> float:
        return self._stopwatch.read() + self._given_back

    def _close(self, request: Request) -> None:
        request._end = self._now()
        self._open.remove(request)
        if request._has_failed:
            due = _seconds_of_failures_alone(self._overlapping) - self._given_back_of_overlapping
            self._stopwatch.give_back(due)
            self._given_back += due
            self._given_back_of_overlapping += due
        elif request._heard_at is not None:
            self._has_heard = True
        if not self._open:
            self._overlapping.clear()
            self._given_back_of_overlapping = 0.0


def _seconds_of_failures_alone(requests: list[Request]) -> float:
    """Time in which another request was at work was not lost."""
    edges = sorted({edge for request in requests for edge in (request._start, request._end)})
    seconds = 0.0
    for start, end in itertools.pairwise(edges):
        during = [request for request in requests if request._start <= start and end <= request._end]
        if during and all(request._has_failed for request in during):
            seconds += end - start
    return seconds

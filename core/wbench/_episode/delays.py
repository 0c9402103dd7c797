"""How long wbench itself could not run. That time is never an agent's.

A beat is due at short intervals, and whatever it comes late is delay. A thread's beat is late when the whole
process is starved, stopped or asleep. An event loop's is late when the loop is busy, too.
"""

import asyncio
import contextlib
import functools
import math
import os
import threading
import time
import weakref
from collections.abc import Iterator

_LOOP_BEAT_SECONDS = 0.01
_THREAD_BEAT_SECONDS = 0.05


class Delay:
    """The sum of a beat's delays while anyone watched. One interval's lateness passes as jitter."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._watchers = 0
        self._lock = threading.Lock()
        self.is_watched = threading.Event()
        # One tuple, replaced whole, so that reading needs no lock.
        self._total_and_due = (0.0, math.inf)

    def seconds(self) -> float:
        """It includes the wait for a beat that is overdue now."""
        total, due = self._total_and_due
        return total + max(0.0, time.monotonic() - due)

    def awake_seconds(self) -> float:
        """A clock that stands during the delays."""
        total, due = self._total_and_due
        now = time.monotonic()
        return (now if now < due else due) - total

    def beat(self, new_watchers: int = 0) -> None:
        with self._lock:
            self._watchers += new_watchers
            due = time.monotonic() + 2 * self._interval if self._watchers else math.inf
            self._total_and_due = (self.seconds(), due)
            if self._watchers:
                self.is_watched.set()
            else:
                self.is_watched.clear()


process_delay = Delay(_THREAD_BEAT_SECONDS)
_loop_delays: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Delay] = weakref.WeakKeyDictionary()


@contextlib.contextmanager
def watching_delays() -> Iterator[Delay]:
    """Keep both beats going, and give the delay of the running loop."""
    loop = asyncio.get_running_loop()
    if loop not in _loop_delays:
        _loop_delays[loop] = Delay(_LOOP_BEAT_SECONDS)
        loop.call_soon(_beat_on_loop, loop)
    loop_delay = _loop_delays[loop]
    _start_thread(os.getpid())
    for delay in (process_delay, loop_delay):
        delay.beat(new_watchers=1)
    try:
        yield loop_delay
    finally:
        for delay in (process_delay, loop_delay):
            delay.beat(new_watchers=-1)


def _beat_on_loop(loop: asyncio.AbstractEventLoop) -> None:
    delay = _loop_delays[loop]
    if delay.is_watched.is_set():
        delay.beat()
        loop.call_later(_LOOP_BEAT_SECONDS, _beat_on_loop, loop)
    else:
        del _loop_delays[loop]


@functools.cache
def _start_thread(process_id: int) -> None:
    """Keyed by process, since a forked child does not inherit the thread."""

    def keep_beating() -> None:
        while process_delay.is_watched.wait():
            time.sleep(_THREAD_BEAT_SECONDS)
            process_delay.beat()

    threading.Thread(target=keep_beating, name="wbench-delay", daemon=True).start()

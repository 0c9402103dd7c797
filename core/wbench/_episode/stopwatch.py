"""Time charged to an agent."""

import threading
from collections.abc import Callable

Clock = Callable[[], float]


class Stopwatch:
    """Runs while nobody holds it. Holds nest, and may be taken and released on different threads."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._holds = 0
        # One tuple, replaced whole, so that reading needs no lock.
        self._state: tuple[float, float | None] = (seconds, clock())

    def read(self) -> float:
        seconds, since = self._state
        return seconds if since is None else seconds + self._clock() - since

    def give_back(self, seconds: float) -> None:
        with self._lock:
            counted, since = self._state
            self._state = (counted - seconds, since)

    def hold(self) -> None:
        with self._lock:
            self._holds += 1
            self._state = (self.read(), None)

    def release(self) -> None:
        with self._lock:
            self._holds -= 1
            if not self._holds:
                self._state = (self._state[0], self._clock())

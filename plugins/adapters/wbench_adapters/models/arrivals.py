"""How long a server took over a reply, however late wbench comes to read it."""

import math
import socket
import struct
import sys
import time
from typing import NamedTuple

import wbench

# Pieces that are read within this of each other were waiting together, and share a stamp.
_BURST_SECONDS = 0.001
# Whatever piled up during a delay is read within this of its first piece.
_PILE_SECONDS = 0.25
# A connection starts with a window of about 64 KB. A pile this large may have held the server up.
_FULL_BUFFER_BYTES = 60_000
# tcpi_last_data_sent and tcpi_last_data_recv in Linux's struct tcp_info: milliseconds ago.
_TCP_INFO = struct.Struct("=44xI4xI")
HAS_STAMPS = sys.platform == "linux"


class _Mark(NamedTuple):
    """How things stood before a pile was read."""

    delay: float
    bytes_read: int
    seconds: float


class Arrivals:
    """From a request's last byte to its reply's last byte, by the system's stamps where it keeps any.

    Where it keeps none, and where the socket's buffer filled, wbench's own delay is given back.
    """

    def __init__(self, request: wbench.Request) -> None:
        self._request = request
        self._socket: socket.socket | None = None
        self._sent_at = self._arrived_at = 0.0
        self._earlier_seconds = self._least_seconds = self._held_up = self._last_guess = 0.0
        self._first_wait: float | None = None
        self.sending()

    @property
    def seconds(self) -> float:
        seconds = self._earlier_seconds + self._arrived_at - self._sent_at - self._held_up
        return max(seconds, self._least_seconds)

    @property
    def seconds_guessed(self) -> float:
        """How much of wbench's own delay was given back."""
        return self._held_up + self._last_guess

    def sending(self) -> None:
        """A long reply of Gemini's takes several requests. The time between them is not the model's."""
        self._earlier_seconds += self._arrived_at - self._sent_at
        self._sent_at = self._arrived_at = self._read_at = time.monotonic()
        self._delay, self._bytes = self._request.delay, 0
        self._before_pile, self._pile_began = self._mark(), -math.inf
        self._is_burst_reported = False

    def sent(self) -> None:
        self._sent_at = self._arrived_at = time.monotonic()

    def answered(self, connection: socket.socket | None) -> None:
        self._socket = connection
        if ages := self._seconds_since_last_data():
            self._sent_at = self._arrived_at = time.monotonic() - ages[0]

    def read(self, bytes_so_far: int) -> None:
        now = time.monotonic()
        if now - self._pile_began > _PILE_SECONDS:
            self._before_pile, self._pile_began = self._mark(), now
        if now - self._read_at > _BURST_SECONDS or not self._bytes:
            self._stamp_burst(now)
        self._read_at, self._bytes = now, bytes_so_far
        before = self._before_pile
        if bytes_so_far - before.bytes_read >= _FULL_BUFFER_BYTES:
            self._held_up += self._delay - before.delay
            self._least_seconds, self._last_guess = before.seconds, 0.0
            self._before_pile, self._is_burst_reported = self._mark(), False

    def report_piece(self, may_be_queued: bool) -> None:
        """Until a server has said how long it queued a request, the wait for the first piece is in doubt."""
        if not self._is_burst_reported:
            self._is_burst_reported = True
            if self._first_wait is None:
                self._first_wait = self.seconds
            self.report(self._first_wait if may_be_queued else 0.0)

    def report(self, seconds_queued: float) -> None:
        self._request.heard(max(0.0, self.seconds - seconds_queued), ago=time.monotonic() - self._arrived_at)

    def _mark(self) -> _Mark:
        return _Mark(self._delay, self._bytes, self.seconds)

    def _stamp_burst(self, now: float) -> None:
        self._delay, self._is_burst_reported = self._request.delay, False
        if ages := self._seconds_since_last_data():
            self._last_guess, age = 0.0, ages[1]
        else:
            self._last_guess = age = self._delay - self._before_pile.delay
        self._arrived_at = max(self._arrived_at, now - age)

    def _seconds_since_last_data(self) -> tuple[float, float] | None:
        """Since the socket last sent any, and since it last received any."""
        if not (HAS_STAMPS and self._socket):
            return None
        try:
            info = self._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
        except OSError:  # The connection was reset.
            return None
        sent, received = _TCP_INFO.unpack(info)
        return sent / 1000, received / 1000

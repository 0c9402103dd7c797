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
# Less of a reply than this says nothing of its pace.
_PACE_SECONDS, _PACE_BYTES = 1.0, 2_000
# tcpi_last_data_sent and tcpi_last_data_recv in Linux's struct tcp_info: milliseconds ago.
_TCP_INFO = struct.Struct("=44xI4xI")
HAS_STAMPS = sys.platform == "linux"


class _Pile(NamedTuple):
    """Bytes, and wbench's own delay in reading them."""

    size: int = 0
    delay: float = 0.0


class Arrivals:
    """From a request's last byte to its reply's last byte, by the system's stamps where it keeps any.

    Where it keeps none, and where the socket's buffer filled, wbench's own delay is given back.
    """

    def __init__(self, request: wbench.Request) -> None:
        self._request = request
        self._socket: socket.socket | None = None
        self._sent_at = self._arrived_at = 0.0
        self._earlier_seconds = self._last_guess = 0.0
        self._bytes = self._earlier_bytes = 0
        self._full_piles = self._earlier_full_piles = _Pile()
        self._first_wait: float | None = None
        self.sending()

    @property
    def seconds(self) -> float:
        return max(0.0, self._seconds_between_stamps - self._seconds_held_up)

    @property
    def seconds_guessed(self) -> float:
        """How much of wbench's own delay was given back."""
        return self._seconds_held_up + self._last_guess

    @property
    def _seconds_between_stamps(self) -> float:
        return self._earlier_seconds + self._arrived_at - self._sent_at

    @property
    def _seconds_held_up(self) -> float:
        """The delays in which the buffer filled, less what the server took over the bytes that piled up.

        Most servers work on meanwhile. The pace of the rest of the reply tells, if there is enough of it.
        """
        piles = self._full_piles
        other_seconds, other_bytes = self._seconds_between_stamps - piles.delay, self._bytes - piles.size
        if other_seconds < _PACE_SECONDS or other_bytes < _PACE_BYTES:
            return piles.delay
        return max(0.0, piles.delay - piles.size * other_seconds / other_bytes)

    def sending(self) -> None:
        """A long reply of Gemini's takes several requests. The time between them is not the model's."""
        self._earlier_seconds, self._earlier_bytes = self._seconds_between_stamps, self._bytes
        self._sent_at = self._arrived_at = time.monotonic()
        self._read_at = self._pile_began = -math.inf
        self._delay = self._delay_before_pile = self._request.delay
        self._bytes_before_pile, self._is_burst_reported = self._bytes, False

    def sent(self) -> None:
        self._sent_at = self._arrived_at = time.monotonic()

    def answered(self, connection: socket.socket | None) -> None:
        self._socket = connection
        if ages := self._seconds_since_last_data():
            self._sent_at = self._arrived_at = time.monotonic() - ages[0]

    def read(self, bytes_so_far: int) -> None:
        now = time.monotonic()
        if now - self._pile_began > _PILE_SECONDS:
            self._pile_began, self._earlier_full_piles = now, self._full_piles
            self._bytes_before_pile, self._delay_before_pile = self._bytes, self._delay
        if now - self._read_at > _BURST_SECONDS:
            self._stamp_burst(now)
        self._read_at, self._bytes = now, self._earlier_bytes + bytes_so_far
        if (size := self._bytes - self._bytes_before_pile) >= _FULL_BUFFER_BYTES:
            earlier, delay = self._earlier_full_piles, self._delay - self._delay_before_pile
            self._full_piles = _Pile(earlier.size + size, earlier.delay + delay)
            if self._last_guess:  # The delay is given back once, as the pile's.
                self._arrived_at = now
            self._last_guess, self._is_burst_reported = 0.0, False

    def report_piece(self, may_be_queued: bool) -> None:
        """Until a server has said how long it queued a request, the wait for the first piece is in doubt."""
        if not self._is_burst_reported:
            self._is_burst_reported = True
            if self._first_wait is None:
                self._first_wait = self.seconds
            self.report(self._first_wait if may_be_queued else 0.0)

    def report(self, seconds_queued: float) -> None:
        self._request.heard(max(0.0, self.seconds - seconds_queued), ago=time.monotonic() - self._arrived_at)

    def _stamp_burst(self, now: float) -> None:
        self._delay, self._is_burst_reported = self._request.delay, False
        if ages := self._seconds_since_last_data():
            self._last_guess, age = 0.0, ages[1]
        else:
            self._last_guess = age = self._delay - self._delay_before_pile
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

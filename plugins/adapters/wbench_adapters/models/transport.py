"""HTTP for hundreds of episodes at once, without charging any of them for the harness's own work."""

import contextlib
import contextvars
import functools
import ssl
from collections.abc import Iterator
from typing import Any

import httpx2

import wbench

_CONNECT_SECONDS = 30.0


class _Pause(contextlib.ExitStack):
    """A hold on an episode's clock, which `close` lifts and `renew` takes again."""

    def __init__(self, seat: wbench.Seat) -> None:
        super().__init__()
        self._seat = seat

    def renew(self) -> None:
        self.enter_context(self._seat.paused())

    async def follow(self, event: str, details: object) -> None:
        if event.endswith("send_request_body.complete"):
            self.close()


_current_pause: contextvars.ContextVar[_Pause] = contextvars.ContextVar("pause")


@contextlib.contextmanager
def charging_only_the_model(seat: wbench.Seat) -> Iterator[None]:
    """Run the clock only from a request's last byte to its reply's last byte."""
    with _Pause(seat) as pause:
        pause.renew()
        token = _current_pause.set(pause)
        try:
            yield
        finally:
            _current_pause.reset(token)


class Connections(httpx2.AsyncClient):
    """Lends each request a client of its own, since one pool takes time quadratic in its connections."""

    def __init__(self, request_seconds: float) -> None:
        timeout = httpx2.Timeout(request_seconds, connect=_CONNECT_SECONDS)
        super().__init__(timeout=timeout, verify=_trusted_authorities())
        self._idle: list[httpx2.AsyncClient] = []

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """A stream is read whole too. A redirect is not followed, so a key goes to no other server."""
        client = self._idle.pop() if self._idle else httpx2.AsyncClient(verify=_trusted_authorities())
        client.event_hooks = self.event_hooks
        pause = _current_pause.get()
        request.extensions["trace"] = pause.follow
        try:
            return await client.send(request)
        finally:
            pause.renew()
            self._idle.append(client)

    async def __aexit__(self, *exception: Any) -> None:
        for client in self._idle:
            await client.aclose()
        await super().__aexit__(*exception)


@functools.cache
def _trusted_authorities() -> ssl.SSLContext:
    return httpx2.create_ssl_context()

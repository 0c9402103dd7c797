"""HTTP for hundreds of episodes at once. Each reply is read here as it streams, and handed on whole."""

import contextlib
import contextvars
import functools
import json
import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import attrs
import httpx2

import wbench
from wbench_adapters.models.chat_stream import ChatStream
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.streams import DeltaStream, Stream

MAX_REPLY_SIZE = 16_000_000
_CONNECT_SECONDS = 30.0
# Probes keep routers from dropping a quiet connection, and find a dead one within two minutes.
_KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 4}
_KEEPALIVE_EVENTS = ("ping", "keepalive")
_PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")
_EVENT_STREAM = "text/event-stream"
_HEADERS_OF_THE_ENCODING = ("content-length", "content-encoding", "transfer-encoding")


@attrs.define
class Exchange:
    """One request and what came of it. The libraries lie between the client and the transport, so it is
    passed in `current_exchange`.

    Attributes:
        patch: Fields to merge into the request's body.
        on_sent: Called after the request's last byte. `on_piece` follows for each piece of the reply that is
            no keep-alive and no error, and `on_end` after its last byte or a failure.
        abandon: Ends a request that a thread waits for, which cancelling its task does not.
        error: The failure that the server reported, as JSON or text.
        breakage: Why the reply could not be read to its end.
    """

    patch: Mapping[str, Any] = attrs.Factory(dict)
    on_sent: Callable[[], object] = lambda: None
    on_piece: Callable[[], object] = lambda: None
    on_end: Callable[[], object] = lambda: None
    abandon: Callable[[], object] = lambda: None
    request: httpx2.Request | None = None
    is_sent: bool = False
    is_heard: bool = False
    status: int | None = None
    stream: Stream | None = None
    error: object = None
    breakage: Exception | None = None
    _is_opening_a_tunnel: bool = False

    @property
    def head(self) -> Mapping[str, Any]:
        """What a chat server said of its whole reply."""
        return self.stream.head if isinstance(self.stream, ChatStream) else {}

    def hear(self) -> None:
        self.is_heard = True
        self.on_piece()

    async def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            _keep_alive(details["return_value"].get_extra_info("socket"))
        elif event.endswith("send_request_body.started"):
            self._is_opening_a_tunnel = details["request"].method == b"CONNECT"
        elif event.endswith("send_request_body.complete") and not self._is_opening_a_tunnel:
            self.is_sent = True
            self.on_sent()


current_exchange: contextvars.ContextVar[Exchange] = contextvars.ContextVar("exchange")


class Connections(httpx2.AsyncClient):
    """Lends each request a client of its own, since one pool takes time quadratic in its connections."""

    def __init__(self, options: ModelOptions, transport: httpx2.AsyncBaseTransport | None = None) -> None:
        # Google's SDK tells its server this timeout, so the shorter one for silence is set on each request.
        super().__init__(timeout=options.request_seconds, transport=httpx2.AsyncBaseTransport())
        self._api = options.endpoint.api
        self._timeouts = httpx2.Timeout(options.idle_seconds, connect=_CONNECT_SECONDS).as_dict()
        self._stand_in = transport
        self._idle = [_new_client(transport)]

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """A redirect is not followed, so a key goes to no other server."""
        exchange = current_exchange.get()
        exchange.request = request = with_fields(request, exchange.patch)
        try:
            async with self._response_to(request, trace=exchange.trace) as response:
                return await self._read(response, exchange)
        except Exception as error:
            exchange.breakage = error
            raise
        finally:
            exchange.on_end()

    async def fetch_json(self, request: httpx2.Request) -> object:
        """For a question about the server that is no part of an exchange."""
        async with self._response_to(request) as response:
            return _json_or_text(await _read_bytes(response, on_piece=lambda: None))

    @contextlib.asynccontextmanager
    async def _response_to(
        self, request: httpx2.Request, **extensions: Any
    ) -> AsyncIterator[httpx2.Response]:
        request.extensions = {**request.extensions, **extensions, "timeout": self._timeouts}
        client = self._idle.pop() if self._idle else _new_client(self._stand_in)
        client.event_hooks = self.event_hooks
        try:
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                yield response
        finally:
            self._idle.append(client)

    async def _read(self, response: httpx2.Response, exchange: Exchange) -> httpx2.Response:
        exchange.status = response.status_code
        headers = {
            key: value for key, value in response.headers.items() if key not in _HEADERS_OF_THE_ENCODING
        }
        if not response.is_success:
            content = await _read_bytes(response, on_piece=lambda: None)
            exchange.error = _json_or_text(content)
        elif self._api == "bedrock":  # Its events are binary, and botocore reads them.
            content = await _read_bytes(response, exchange.hear)
        else:
            exchange.stream = stream = ChatStream() if self._api == "chat" else DeltaStream()
            await _read_events(response, stream, exchange)
            content, headers["content-type"] = stream.to_bytes(), _EVENT_STREAM
            exchange.error = stream.error
        return httpx2.Response(
            response.status_code, headers=headers, content=content, request=response.request
        )

    async def __aexit__(self, *exception: Any) -> None:
        for client in self._idle:
            await client.aclose()
        await super().__aexit__(*exception)


def with_fields(request: httpx2.Request, patch: Mapping[str, Any]) -> httpx2.Request:
    if not patch:
        return request
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    body = json.dumps(merged(json.loads(request.content), patch))
    return httpx2.Request(request.method, request.url, headers=headers, content=body)


def merged(body: object, patch: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON merge patch (RFC 7396): objects are merged, and null removes a field."""
    fields = dict(body) if isinstance(body, dict) else {}
    for name, value in patch.items():
        if value is None:
            fields.pop(name, None)
        else:
            fields[name] = merged(fields.get(name), value) if isinstance(value, dict) else value
    return fields


async def _read_events(response: httpx2.Response, stream: Stream, exchange: Exchange) -> None:
    def add(data: str | bytes) -> None:
        event = json.loads(data)
        if event.get("type") not in _KEEPALIVE_EVENTS:
            stream.add(event, len(data))
            _check_size(stream.size)
            if not stream.error:
                exchange.hear()

    if not response.headers.get("content-type", "").lower().startswith(_EVENT_STREAM):
        add(await _read_bytes(response, on_piece=lambda: None))
        return
    async for event in httpx2.EventSource(response, max_event_size=MAX_REPLY_SIZE):
        if event.event not in _KEEPALIVE_EVENTS and event.data.strip() not in ("", "[DONE]"):
            add(event.data)


async def _read_bytes(response: httpx2.Response, on_piece: Callable[[], None]) -> bytes:
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        _check_size(len(content))
        on_piece()
    return bytes(content)


def _check_size(size: int) -> None:
    if size > MAX_REPLY_SIZE:
        raise httpx2.ReadError(f"The reply is past the limit of {MAX_REPLY_SIZE // 1_000_000} MB")


def _json_or_text(content: bytes) -> object:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return content.decode(errors="replace")


def _keep_alive(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):  # Each system has some of these names.
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def check_environment() -> None:
    """Raise `UsageError` for a variable that lets no client be made."""
    _new_client(None)


def _new_client(transport: httpx2.AsyncBaseTransport | None) -> httpx2.AsyncClient:
    authorities = _trusted_authorities(os.environ.get("SSL_CERT_FILE"))
    try:
        return httpx2.AsyncClient(verify=authorities, transport=transport)
    except ImportError:
        problem = "names a SOCKS proxy. Unset it, or install what that needs: pip install socksio"
    except (ValueError, httpx2.InvalidURL):
        problem = "is no address of a proxy. Unset it, or write it as http://HOST:PORT or socks5://HOST:PORT."
    variables = [name for name, value in os.environ.items() if value and name.lower() in _PROXY_VARIABLES]
    suspects = [name for name in variables if not os.environ[name].lower().startswith("http")] or variables
    raise wbench.UsageError(f"{' or '.join(suspects) or 'A proxy setting'} {problem}")


@functools.cache
def _trusted_authorities(file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=file) if file else httpx2.create_ssl_context()
    except OSError:
        raise wbench.UsageError(
            f"SSL_CERT_FILE is {file!r}, which is no file of PEM certificates. Unset it, or name such a file."
        ) from None

"""HTTP for hundreds of episodes at once. Each piece of a reply is stamped here, and has one reader."""

import contextlib
import contextvars
import functools
import json
import os
import socket
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from typing import Any

import attrs
import httpx2

import wbench
from wbench_adapters.models.arrivals import Arrivals
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.streams import ChatStream, DeltaJoiner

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
    """One try and what came of it. The libraries lie between the client and the transport, so it is passed
    in `current_exchange`.

    Attributes:
        patch: Fields to merge into the request's body.
        cleanup: Closes its connections, and ends a request that a thread waits for.
        is_heard: Whether a piece of the reply has come that is no keep-alive and no error.
        error: The failure that the server reported, as JSON or text.
        breakage: Why the reply could not be read to its end.
    """

    patch: Mapping[str, Any] = attrs.Factory(dict)
    arrivals: Arrivals | None = None
    may_be_queued: bool = False
    cleanup: contextlib.AsyncExitStack = attrs.Factory(contextlib.AsyncExitStack)
    request: httpx2.Request | None = None
    is_sent: bool = False
    is_heard: bool = False
    status: int | None = None
    chat: ChatStream = attrs.Factory(ChatStream)
    deltas: DeltaJoiner = attrs.Factory(DeltaJoiner)
    error: object = None
    breakage: Exception | None = None
    _is_opening_a_tunnel: bool = False

    def stamp(self, response: httpx2.Response) -> None:
        if self.arrivals:
            self.arrivals.read(response.num_bytes_downloaded)

    def hear(self) -> None:
        self.is_heard = True
        if self.arrivals:
            self.arrivals.report_piece(self.may_be_queued)

    async def trace(self, event: str, details: Mapping[str, Any]) -> None:
        """httpcore's extension `trace`."""
        if event.endswith("connect_tcp.complete"):
            _keep_alive(details["return_value"].get_extra_info("socket"))
        elif event.endswith("send_request_body.started"):
            self._is_opening_a_tunnel = details["request"].method == b"CONNECT"
            if self.arrivals:
                self.arrivals.sending()
        elif event.endswith("send_request_body.complete") and not self._is_opening_a_tunnel:
            self.is_sent = True
            if self.arrivals:
                self.arrivals.sent()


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
        exchange.status = exchange.error = exchange.breakage = None
        with _noting_breakage(exchange):
            response = await exchange.cleanup.enter_async_context(
                self._response_to(request, trace=exchange.trace)
            )
            exchange.status = response.status_code
            if exchange.arrivals and (stream := response.extensions.get("network_stream")):
                exchange.arrivals.answered(stream.get_extra_info("socket"))
            return await self._for_the_library(response, exchange)

    async def fetch_json(self, request: httpx2.Request) -> object:
        """For a question about the server that is no part of an exchange."""
        keeping_alive = Exchange().trace  # An exchange may reuse the connection.
        async with self._response_to(request, trace=keeping_alive) as response:
            return _json_or_text(await _read_bytes(response, Exchange()))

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

    async def _for_the_library(self, response: httpx2.Response, exchange: Exchange) -> httpx2.Response:
        headers = {
            key: value for key, value in response.headers.items() if key not in _HEADERS_OF_THE_ENCODING
        }
        content: bytes | AsyncGenerator[bytes]
        if not response.is_success:
            content = await _read_bytes(response, exchange)
            exchange.error = _json_or_text(content)
        elif self._api == "chat":
            return _Completion(await _read_chat(response, exchange), response.request)
        elif self._api == "bedrock":  # botocore reads its binary events on a thread.
            content = await _read_bytes(response, exchange, exchange.hear)
        else:
            content, headers["content-type"] = _passed_on(response, exchange), _EVENT_STREAM
            exchange.cleanup.push_async_callback(content.aclose)
        return httpx2.Response(
            response.status_code, headers=headers, content=content, request=response.request
        )

    async def __aexit__(self, *exception: Any) -> None:
        for client in self._idle:
            await client.aclose()
        await super().__aexit__(*exception)


class _Completion(httpx2.Response):
    """A reply that is parsed already."""

    def __init__(self, completion: dict[str, Any], request: httpx2.Request) -> None:
        super().__init__(httpx2.codes.OK, headers={"content-type": "application/json"}, request=request)
        self._completion = completion

    def json(self, **options: Any) -> Any:
        return self._completion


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


async def _read_chat(response: httpx2.Response, exchange: Exchange) -> dict[str, Any]:
    chat = exchange.chat
    async with contextlib.aclosing(_events(response, exchange)) as events:
        async for _, data in events:
            event = json.loads(data)
            if event.get("type") not in _KEEPALIVE_EVENTS:
                chat.add(event, len(data))
                _check_size(chat.size)
                if not chat.error:
                    exchange.hear()
    completion = chat.completion()
    exchange.error = chat.error
    return completion


async def _passed_on(response: httpx2.Response, exchange: Exchange) -> AsyncGenerator[bytes]:
    """The events go to the provider's own SDK as they come, so it keeps what a broken stream had said."""
    deltas = exchange.deltas
    with _noting_breakage(exchange):
        async with contextlib.aclosing(_events(response, exchange)) as events:
            async for name, data in events:
                if name != "error":
                    exchange.hear()
                ready = deltas.add(name, data)
                _check_size(deltas.size)
                if ready:
                    yield ready
    yield deltas.rest()


async def _events(response: httpx2.Response, exchange: Exchange) -> AsyncGenerator[tuple[str, str]]:
    """Each one's name and data. A server that cannot stream sends one body."""
    if not response.headers.get("content-type", "").lower().startswith(_EVENT_STREAM):
        yield "", (await _read_bytes(response, exchange)).decode(errors="replace")
        return
    async for event in httpx2.EventSource(response, max_event_size=MAX_REPLY_SIZE):
        if event.event not in _KEEPALIVE_EVENTS and event.data.strip() not in ("", "[DONE]"):
            exchange.stamp(response)
            yield event.event, event.data


async def _read_bytes(
    response: httpx2.Response, exchange: Exchange, on_piece: Callable[[], None] = lambda: None
) -> bytes:
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        _check_size(len(content))
        exchange.stamp(response)
        on_piece()
    return bytes(content)


@contextlib.contextmanager
def _noting_breakage(exchange: Exchange) -> Iterator[None]:
    """The libraries wrap an error in their own, which say less."""
    try:
        yield
    except Exception as error:
        exchange.breakage = error
        raise


def _check_size(size: int) -> None:
    if size > MAX_REPLY_SIZE:
        raise httpx2.ReadError(f"The reply is past the limit of {MAX_REPLY_SIZE // 1_000_000} MB")


def _json_or_text(content: bytes) -> object:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return content.decode(errors="replace")


def _keep_alive(connection: socket.socket) -> None:
    """Each system has some of these names, and Windows refuses some that it has."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        with contextlib.suppress(AttributeError, OSError):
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

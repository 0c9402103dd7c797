"""A pass-through on the loopback address between a program and its model's provider.

Each request is a turn of the episode, so the limits are asked before it goes out, and its cost is logged
before the program can act on its reply. The program keeps its own retries.
"""

import asyncio
import contextlib
import functools
import json
from collections.abc import AsyncIterator, Callable, Mapping
from http import HTTPStatus

import attrs
import httpx2
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from wbench import EpisodeOver, ProviderFault, Seat, Turn, Usage, UsageError, printable
from wbench.kit import split_reasoning
from wbench_adapters.mcp.server import secret_path, serve_on_loopback
from wbench_adapters.mcp.wires import WIRES, Reading
from wbench_adapters.models.endpoint import Endpoint
from wbench_adapters.models.pricing import Meter, tokens_in

_TIMEOUT = httpx2.Timeout(900, connect=30)
_MAX_REPLY_BYTES = 256 * 2**20
_MAX_NAME_LENGTH = 200
_HEADERS_OF_ONE_HOP = {
    *("host", "connection", "keep-alive", "date", "server"),
    *("content-length", "transfer-encoding", "content-encoding", "accept-encoding"),
}
# A stream of events and a JSON text may both begin with empty lines.
_SIGN_OF_LIFE = b"\n"


@contextlib.asynccontextmanager
async def relaying(seat: Seat, endpoint: Endpoint, meter_of: Callable[[str], Meter]) -> AsyncIterator[str]:
    """Give the URL that stands for the provider's. Replies that the program leaves behind are waited for."""
    path = secret_path()
    async with httpx2.AsyncClient(timeout=_TIMEOUT) as http:
        relay = _Relay(seat, endpoint, meter_of, http)
        app = Starlette(routes=[Route(path + "/{path:path}", relay.answer, methods=["POST"])])
        async with serve_on_loopback(app, path) as url:
            try:
                yield url
            except ProviderFault:
                await relay.settle()
                raise
            else:
                await relay.settle()
            finally:
                await relay.cancel()


@attrs.define
class _Exchange:
    """A request, and what the program gets: first the `response`, then the `pieces` up to an empty one."""

    request: httpx2.Request
    model_name: str
    response: asyncio.Future[Response] = attrs.Factory(asyncio.Future)
    pieces: asyncio.Queue[bytes] = attrs.Factory(asyncio.Queue)
    body: bytearray = attrs.Factory(bytearray)
    may_be_billed: bool = False

    def refuse(self, status: int, message: str) -> None:
        if not self.response.done():
            self.response.set_result(_error(status, message))

    async def stream(self) -> AsyncIterator[bytes]:
        while piece := await self.pieces.get():
            yield piece


class _Relay:
    def __init__(
        self, seat: Seat, endpoint: Endpoint, meter_of: Callable[[str], Meter], http: httpx2.AsyncClient
    ) -> None:
        self._seat, self._endpoint, self._http = seat, endpoint, http
        self._wire, self._key = WIRES[endpoint.api], endpoint.read_key()
        self._meter_of = functools.cache(meter_of)
        self._turns: set[asyncio.Task[None]] = set()
        self._until_the_retry = contextlib.ExitStack()
        self._trouble: Exception | None = None
        self._program: str | None = None

    async def answer(self, request: Request) -> Response:
        if not (match := self._wire.path.fullmatch(request.path_params["path"])):
            return _error(HTTPStatus.NOT_FOUND, "wbench cannot price this kind of request.")
        if self._trouble:
            return _error(HTTPStatus.BAD_REQUEST, str(self._trouble))
        try:
            body = await request.body()
            model_name = match.groupdict().get("model") or str(json.loads(body)["model"])
        except (ClientDisconnect, ValueError, LookupError, TypeError):
            return _error(HTTPStatus.BAD_REQUEST, "wbench finds no model in this request.")
        if self._program is None:
            self._program = _name(request.headers.get("user-agent", ""))
            self._seat.note("program", self._program)
        exchange = _Exchange(self._outgoing(request, body), model_name)
        # A task of its own, since the episode may cancel it and the web server would report that as a bug.
        turn = asyncio.create_task(self._take_turn(exchange))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return await exchange.response

    async def settle(self) -> None:
        """Wait for the replies that are paid for, and raise what has stopped the relay."""
        await asyncio.gather(*self._turns)
        if self._trouble:
            raise self._trouble

    async def cancel(self) -> None:
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*self._turns, return_exceptions=True)

    def _outgoing(self, request: Request, body: bytes) -> httpx2.Request:
        wire, headers = self._wire, _end_to_end(request.headers)
        if self._key:
            headers[wire.key_header] = wire.key_prefix + self._key
        url = f"{(self._endpoint.base_url or wire.url).rstrip('/')}/{request.path_params['path']}"
        return self._http.build_request("POST", url, params=request.url.query, headers=headers, content=body)

    async def _take_turn(self, exchange: _Exchange) -> None:
        self._until_the_retry.close()
        try:
            await self._seat.turn(lambda: self._ask(exchange))
        except ProviderFault as fault:
            self._seat.note("retry", str(fault))
            self._until_the_retry.enter_context(self._seat.paused())
            exchange.refuse(HTTPStatus.BAD_GATEWAY, str(fault))
        except EpisodeOver:
            pass
        except Exception as trouble:
            self._trouble = trouble
            exchange.refuse(HTTPStatus.BAD_REQUEST, str(trouble))
        finally:
            exchange.refuse(HTTPStatus.BAD_REQUEST, "The episode is over.")
            exchange.pieces.put_nowait(bytes(exchange.body))
            exchange.pieces.put_nowait(b"")

    async def _ask(self, exchange: _Exchange) -> Turn:
        try:
            async with self._seat.request() as request:
                await self._send(exchange, request.heard)
                if not (reading := self._wire.read(bytes(exchange.body))).is_whole:
                    raise ProviderFault(f"The reply of {self._endpoint.server} failed or broke off.")
        except BaseException:
            if exchange.may_be_billed:
                self._seat.spend(*self._bill(exchange, self._wire.read(bytes(exchange.body))))
            raise
        usage, estimate = self._bill(exchange, reading)
        reasoning, text = split_reasoning(reading.text)
        return Turn(
            text=text,
            reasoning=reading.reasoning or reasoning,
            usage=usage,
            estimate=estimate,
            truncated=reading.truncated,
            model=_name(reading.model or exchange.model_name),
        )

    async def _send(self, exchange: _Exchange, heard: Callable[[], None]) -> None:
        """The reply is held back until it is whole. For each piece the program gets a sign of life."""
        exchange.may_be_billed = True
        try:
            async with contextlib.aclosing(await self._http.send(exchange.request, stream=True)) as response:
                if not response.is_success:
                    exchange.may_be_billed = False
                    await response.aread()
                    raise self._pass_on_failure(exchange, response)
                headers = _end_to_end(response.headers)
                exchange.response.set_result(StreamingResponse(exchange.stream(), headers=headers))
                async for piece in response.aiter_bytes():
                    heard()
                    exchange.body += piece
                    exchange.pieces.put_nowait(_SIGN_OF_LIFE)
                    if len(exchange.body) > _MAX_REPLY_BYTES:
                        raise ProviderFault(f"A reply is past the limit of {_MAX_REPLY_BYTES:,} bytes.")
        except httpx2.HTTPError as error:
            if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                exchange.may_be_billed = False
            cause = str(error) or type(error).__name__
            raise ProviderFault(f"The connection to {self._endpoint.server} failed: {cause}") from None

    def _pass_on_failure(self, exchange: _Exchange, response: httpx2.Response) -> Exception:
        """The user's mistake if no episode can get past it, and otherwise the provider's fault."""
        endpoint, status = self._endpoint, response.status_code
        if status == HTTPStatus.UNAUTHORIZED or "API_KEY_INVALID" in response.text:
            return UsageError(
                f"{endpoint.server} wants a valid key in {' or '.join(endpoint.key_variables)}."
            )
        if status == HTTPStatus.NOT_FOUND and exchange.model_name == endpoint.model_name:
            return UsageError(f"{endpoint.server} has no model {endpoint.model_name!r}. Check --model.")
        text = response.text.replace(self._key, "[key]") if self._key else response.text
        exchange.response.set_result(Response(text, status, _end_to_end(response.headers)))
        return ProviderFault(f"{endpoint.server} answered with HTTP {status}.")

    def _bill(self, exchange: _Exchange, reading: Reading) -> tuple[Usage, Usage | None]:
        """The usage, and what the limits are charged in its place where the counts are missing or partial."""
        meter = self._meter_of(exchange.model_name)
        usage = meter.usage(reading.counts, reading.details) if reading.counts else Usage(cost_usd=None)
        if reading.counts and reading.is_whole:
            return usage, None
        input_tokens = usage.input_tokens or tokens_in([exchange.request.content])
        output_tokens = max(usage.output_tokens, tokens_in([reading.text, reading.reasoning]))
        return usage + Usage(cost_usd=None), meter.estimate(input_tokens, output_tokens)


def _end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _HEADERS_OF_ONE_HOP}


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": {"code": status, "message": message}}, status)


def _name(text: object) -> str:
    return printable(" ".join(str(text).split())[:_MAX_NAME_LENGTH])

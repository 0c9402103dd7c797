"""The two ways to reach a server: standard input and output, and HTTP on the loopback address."""

import asyncio
import contextlib
import secrets
import socket
from collections.abc import AsyncIterator
from typing import Any, cast

import uvicorn
from mcp.server.stdio import stdio_server

from wbench_adapters.bridging.stdin import InputLines
from wbench_adapters.mcp.server import build_server
from wbench_adapters.mcp.services import EpisodeService, SuiteService

_LOOPBACK = "127.0.0.1"
_SHUTDOWN_SECONDS = 1


async def serve_stdio(service: SuiteService) -> None:
    """Serve until the client has gone."""
    server = build_server(service)
    try:
        # The library's own reader would hold up Ctrl-C until the client's next line.
        async with stdio_server(stdin=cast(Any, InputLines())) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* BrokenPipeError:
        pass


class _WebServer(uvicorn.Server):
    def capture_signals(self) -> Any:
        """Ctrl-C is the run's."""
        return contextlib.nullcontext()


@contextlib.asynccontextmanager
async def serve_http(service: EpisodeService) -> AsyncIterator[str]:
    """Serve on a free port and give the URL, whose path is a secret that keeps other local users out."""
    path = f"/{secrets.token_hex(16)}/mcp"
    app = build_server(service).streamable_http_app(
        streamable_http_path=path, stateless_http=True, json_response=True, host=_LOOPBACK
    )
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    server = _WebServer(config)
    with socket.create_server((_LOOPBACK, 0)) as listener:
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}{path}"
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield url
        finally:
            server.should_exit = True
            await _wait_even_if_cancelled(serving)


async def _wait_even_if_cancelled(task: asyncio.Task[None]) -> None:
    """The time can run out while the server stops, and it must not lose its socket before it has."""
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.wait([task])

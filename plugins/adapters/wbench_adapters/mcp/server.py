"""A service in the protocol's terms, and by HTTP on the loopback address."""

import asyncio
import base64
import contextlib
import secrets
import socket
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from mcp import types
from mcp.server import Server, ServerRequestContext
from starlette.applications import Starlette

from wbench import Observation, registry
from wbench_adapters.mcp.services import EpisodeService, Service

DATA_KEY = "wbench/data"
LOOPBACK = "127.0.0.1"
_SHUTDOWN_SECONDS = 1


def build_server(service: Service) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=dict(tool.parameters))
            for tool in await service.tools()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return _result(await service.call(call.name, call.arguments))

    return Server(
        "wbench",
        version=registry().versions["wbench"],
        instructions=service.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(observation: Observation) -> types.CallToolResult:
    """The data is no structured content, since a client may show that to its model in place of the text."""
    images = [
        types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=image.media_type)
        for image in observation.images
    ]
    return types.CallToolResult(
        content=[types.TextContent(text=observation.text), *images],
        is_error=observation.is_error,
        _meta=None if observation.data is None else {DATA_KEY: observation.data},
    )


class _WebServer(uvicorn.Server):
    def capture_signals(self) -> Any:
        """Ctrl-C is the run's, and uvicorn has no setting that leaves signals alone."""
        return contextlib.nullcontext()


def serve_http(service: EpisodeService) -> contextlib.AbstractAsyncContextManager[str]:
    path = f"{secret_path()}/mcp"
    app = build_server(service).streamable_http_app(
        streamable_http_path=path, stateless_http=True, json_response=True, host=LOOPBACK
    )
    return serve_on_loopback(app, path)


def secret_path() -> str:
    """It keeps other local users out."""
    return f"/{secrets.token_hex(16)}"


@contextlib.asynccontextmanager
async def serve_on_loopback(app: Starlette, path: str) -> AsyncIterator[str]:
    """Serve on a free port, and give the URL of `path`."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    server = _WebServer(config)
    with socket.create_server((LOOPBACK, 0)) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}{path}"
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

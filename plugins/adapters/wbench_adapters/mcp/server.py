"""An episode's or a suite's service, in the protocol's terms."""

import base64
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from wbench import Observation, registry
from wbench_adapters.mcp.services import EpisodeService, SuiteService

DATA_KEY = "wbench/data"


def build_server(service: EpisodeService | SuiteService) -> Server[Any]:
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

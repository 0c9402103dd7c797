"""A service as an MCP server."""

import base64
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from wbench import Observation, registry
from wbench_adapters.mcp.services import EpisodeService, Offer, SuiteService

DATA_KEY = "wbench/data"


def build_server(service: EpisodeService | SuiteService) -> Server[Any]:
    bus = InMemorySubscriptionBus()
    announced: list[Offer] = []

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        announced[:] = await service.offers()
        tools = [
            types.Tool(name=offer.name, description=offer.description, input_schema=dict(offer.parameters))
            for offer in announced
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        observation = await service.call(call.name, call.arguments)
        if announced and announced != (offers := await service.offers()):
            announced[:] = offers
            # Clients of the older protocol hear of it in the first way, and newer ones in the second.
            await context.session.send_tool_list_changed()
            await bus.publish(ToolsListChanged())
        return _result(observation)

    return Server(
        "wbench",
        version=registry().versions["wbench"],
        instructions=service.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(bus) if isinstance(service, SuiteService) else None,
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

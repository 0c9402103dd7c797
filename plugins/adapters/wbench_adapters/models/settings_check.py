"""A request that is built but never sent shows whether the libraries pass every setting on."""

import asyncio
import contextlib
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2
from pydantic_ai.exceptions import ModelHTTPError, ModelRequestRejectedError, UserError
from pydantic_ai.messages import ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.models.attempt import Attempt
from wbench_adapters.models.endpoint import NO_KEY
from wbench_adapters.models.failures import in_our_terms
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.providers import connect
from wbench_adapters.models.settings import request_settings
from wbench_adapters.models.transport import Connections, check_environment

_WIRE_NAMES = {
    "temperature": ("temperature",),
    "top_p": ("top_p", "topP"),
    "max_output_tokens": (
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "maxOutputTokens",
        "maxTokens",
    ),
}


def check_settings(options: ModelOptions, with_tools: bool) -> None:
    """Raise `UsageError` for a setting that would be dropped or changed on its way to the provider."""
    check_environment()
    # On a thread, since the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings(action="ignore"):
        try:
            body = thread.submit(asyncio.run, _request_body(options, with_tools)).result()
        except (UserError, ModelRequestRejectedError) as refusal:
            raise wbench.UsageError(
                f"{options.model} cannot take these options: {in_our_terms(refusal)}"
            ) from None
    sent = body.get("generationConfig") or body.get("inferenceConfig") or body
    for option, names in _WIRE_NAMES.items():
        wanted = getattr(options, option)
        actual = next((sent[name] for name in names if name in sent), None)
        if wanted is not None and actual != wanted:
            effort = f" with reasoning_effort={options.reasoning_effort}" if options.reasoning_effort else ""
            fix = "Leave it out." if actual is None else f"Use {actual}."
            raise wbench.UsageError(f"{options.model} cannot take {option}={wanted}{effort}. {fix}")


async def _request_body(options: ModelOptions, with_tools: bool) -> dict[str, Any]:
    body: dict[str, Any] = {}

    def intercept(request: httpx2.Request) -> httpx2.Response:
        body.update(json.loads(request.content))
        return httpx2.Response(500, json={})

    async with Connections(options, httpx2.MockTransport(intercept)) as http:
        model = connect(options.endpoint, NO_KEY, http)
        settings = request_settings(options, model, will_go_on=True)
        messages: list[ModelMessage] = [ModelRequest([UserPromptPart("Hello.")])]
        tools = ModelRequestParameters(function_tools=[ToolDefinition(name="move")] if with_tools else [])
        with contextlib.suppress(ModelHTTPError):
            await Attempt(options.endpoint.api, messages, tools, {}).send(model, settings, seconds=None)
    return body

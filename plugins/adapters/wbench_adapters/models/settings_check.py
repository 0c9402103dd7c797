"""A request that is built but never sent shows whether the libraries pass every setting on."""

import asyncio
import contextlib
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError, ModelRequestRejectedError, UserError
from pydantic_ai.messages import ModelRequest, UserPromptPart

import wbench
from wbench_adapters.llm.agent import LlmAgent
from wbench_adapters.models.endpoint import Endpoint
from wbench_adapters.models.providers import connect, request_settings

_WIRE_NAMES = {
    "temperature": ("temperature",),
    "max_output_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
}


def rehearse(agent: LlmAgent, endpoint: Endpoint) -> None:
    """Raise `UsageError` for a setting that would be dropped or changed on its way to the provider."""
    # On a thread, since the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings(action="ignore"):
        try:
            body = thread.submit(asyncio.run, _request_body(agent, endpoint)).result()
        except (UserError, ModelRequestRejectedError) as refusal:
            raise wbench.UsageError(f"{agent.model} cannot take these options: {refusal}") from None
    sent = body.get("generationConfig", body)
    for option, names in _WIRE_NAMES.items():
        wanted = getattr(agent, option)
        actual = next((sent[name] for name in names if name in sent), None)
        if wanted is not None and actual != wanted:
            fix = "Leave it out." if actual is None else f"Use {actual}."
            raise wbench.UsageError(f"{agent.label} cannot take {option}={wanted}. {fix}")


async def _request_body(agent: LlmAgent, endpoint: Endpoint) -> dict[str, Any]:
    body: dict[str, Any] = {}

    def intercept(request: httpx2.Request) -> httpx2.Response:
        body.update(json.loads(request.content))
        return httpx2.Response(500, json={})

    async with httpx2.AsyncClient(transport=httpx2.MockTransport(intercept)) as http:
        model = connect(endpoint, None, http)
        settings = request_settings(agent, endpoint, model, will_go_on=True)
        with contextlib.suppress(ModelHTTPError):
            await model_request(model, [ModelRequest([UserPromptPart("Hello.")])], model_settings=settings)
    return body

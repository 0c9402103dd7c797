"""What differs between providers: how to connect, and what a setting is called."""

from typing import Any, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

import wbench
from wbench_adapters.llm.agent import Effort, LlmAgent
from wbench_adapters.models.endpoint import COMPATIBLE, Endpoint

_NO_KEY = "none"  # An SDK that is given no key looks for one in the environment.


def connect(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> Model:
    builders = {"anthropic": _anthropic, "google": _google, COMPATIBLE: _compatible}
    return builders.get(endpoint.provider, _openai)(endpoint, key or _NO_KEY, http)


def request_settings(agent: LlmAgent, endpoint: Endpoint, model: Model, will_go_on: bool) -> ModelSettings:
    """Writing to a cache costs extra, so the conversation is cached only if it will be sent again."""
    settings: dict[str, Any] = {"max_retries": 0, "framing_announcement": "never"}
    if agent.temperature is not None:
        settings["temperature"] = agent.temperature
        if endpoint.provider == "anthropic":  # Later versions of its API take no temperature.
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
    if agent.max_output_tokens is not None:
        settings["max_tokens"] = agent.max_output_tokens
    if agent.reasoning_effort is not None:
        settings |= _effort_settings(endpoint, model, agent.reasoning_effort)
    if agent.cache != "off" and endpoint.provider != COMPATIBLE:
        settings["cache"] = {"messages": will_go_on} | ({"retention": "1h"} if agent.cache == "1h" else {})
    if endpoint.provider == "openai":
        settings["openai_store"] = False  # Reasoning comes back encrypted, so the log alone can resume.
    return cast(ModelSettings, settings)


def _effort_settings(endpoint: Endpoint, model: Model, effort: Effort) -> dict[str, Any]:
    """In the provider's own terms, since the library's `thinking` drops or rounds what it does not know.

    `thinking` serves only the older models that take a budget of tokens in place of an effort.
    """
    profile, is_known = model.profile, model.context_window is not None
    if endpoint.provider == "anthropic":
        if effort == "none":
            return {"anthropic_thinking": {"type": "disabled"}}
        if is_known and not profile.get("anthropic_supports_adaptive_thinking"):
            return {"thinking": effort}
        thinking = {"type": "adaptive", "display": "summarized"}
        return {"anthropic_thinking": thinking, "anthropic_effort": effort}
    if endpoint.provider == "google":
        if effort in ("xhigh", "max"):
            raise wbench.UsageError(f"Google has no reasoning_effort={effort}. Its highest is high.")
        if effort == "none":
            return {"google_thinking_config": {"thinking_budget": 0}}
        if profile.get("supports_thinking") and not profile.get("google_supports_thinking_level", True):
            return {"thinking": effort}
        return {"google_thinking_config": {"thinking_level": effort.upper(), "include_thoughts": True}}
    return {"openai_reasoning_effort": effort}


def _anthropic(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    return AnthropicModel(endpoint.model_name, provider=provider)


def _google(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    return GoogleModel(endpoint.model_name, provider=provider)


def _openai(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    kind = OpenAIResponsesModel if endpoint.provider == "openai" else OpenAIChatModel
    return kind(endpoint.model_name, provider=provider)


def _compatible(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    async def keep_plain_headers(request: httpx2.Request) -> None:
        """The SDK adds headers from OPENAI_* variables, which are meant for OpenAI alone."""
        for name in set(request.headers) - {"host", "accept", "content-type", "content-length", "user-agent"}:
            del request.headers[name]
        if key != _NO_KEY:
            request.headers["authorization"] = f"Bearer {key}"

    http.event_hooks["request"].append(keep_plain_headers)
    provider = OpenAIProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    # Such servers all know max_tokens, and some pass over its newer name in silence.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    return OpenAIChatModel(endpoint.model_name, provider=provider, profile=profile)

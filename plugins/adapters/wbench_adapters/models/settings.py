"""A model's options in each provider's own terms."""

from typing import Any, cast

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

import wbench
from wbench_adapters.models.endpoint import COMPATIBLE, Endpoint
from wbench_adapters.models.options import Effort, ModelOptions


def request_settings(options: ModelOptions, model: Model, will_go_on: bool) -> ModelSettings:
    """Writing to a cache costs extra, so the conversation is cached only if it will be sent again."""
    endpoint = options.endpoint
    sampling = {"temperature": options.temperature, "top_p": options.top_p}
    settings: dict[str, Any] = {name: value for name, value in sampling.items() if value is not None}
    if settings and endpoint.provider == "anthropic":  # Later versions of its API take neither.
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
    settings["framing_announcement"] = "never"
    if options.max_output_tokens is not None:
        settings["max_tokens"] = options.max_output_tokens
    if options.reasoning_effort is not None:
        settings |= _effort_settings(endpoint, model, options.reasoning_effort)
    if options.cache == "1h" and "1h" not in model.profile.get("supported_cache_retentions", ()):
        raise wbench.UsageError(f"{options.model} has no cache that lasts an hour. Leave out cache=1h.")
    if options.cache != "off" and endpoint.provider != COMPATIBLE:
        settings["cache"] = {"messages": will_go_on} | ({"retention": "1h"} if options.cache == "1h" else {})
    if endpoint.api == "responses":
        settings["openai_store"] = False  # Reasoning comes back encrypted, so the log alone can resume.
        if model.profile.get("openai_supports_encrypted_reasoning_content"):
            settings["openai_reasoning_summary"] = "auto"
    if endpoint.api in ("anthropic", "google"):  # The others' clients are made without retries.
        settings["max_retries"] = 0
    fields = settings.get("bedrock_additional_model_requests_fields", {}) | options.extra_fields
    if endpoint.api == "bedrock" and fields:
        settings["bedrock_additional_model_requests_fields"] = fields
    return cast(ModelSettings, settings)


def _effort_settings(endpoint: Endpoint, model: Model, effort: Effort) -> dict[str, Any]:
    """In the provider's own terms, since the library's `thinking` drops or rounds what it does not know.

    `thinking` serves only the older models that take a budget of tokens in place of an effort.
    """
    profile, is_known = model.profile, model.context_window is not None
    if endpoint.api == "anthropic":
        if effort == "none":
            return {"anthropic_thinking": {"type": "disabled"}}
        if is_known and not profile.get("anthropic_supports_adaptive_thinking"):
            return {"thinking": effort}
        thinking = {"type": "adaptive", "display": "summarized"}
        return {"anthropic_thinking": thinking, "anthropic_effort": effort}
    if endpoint.api == "google":
        if effort in ("xhigh", "max"):
            raise wbench.UsageError(f"Google has no reasoning_effort={effort}. Its highest is high.")
        if effort == "none":
            return {"google_thinking_config": {"thinking_budget": 0}}
        if profile.get("supports_thinking") and not profile.get("google_supports_thinking_level", True):
            return {"thinking": effort}
        return {"google_thinking_config": {"thinking_level": effort.upper(), "include_thoughts": True}}
    if endpoint.api == "bedrock":
        return _bedrock_effort_settings(model, effort)
    if endpoint.provider == "openrouter":
        return {"openrouter_reasoning": {"effort": effort}}
    return {"openai_reasoning_effort": effort}


def _bedrock_effort_settings(model: Model, effort: Effort) -> dict[str, Any]:
    """Each maker's models take it in a field of their own."""
    fields: dict[str, Any]
    match model.profile.get("bedrock_thinking_variant"):
        case "anthropic" if effort == "none":
            fields = {"thinking": {"type": "disabled"}}
        case "anthropic" if model.profile.get("bedrock_supports_adaptive_thinking"):
            thinking = {"type": "adaptive", "display": "summarized"}
            fields = {"thinking": thinking, "output_config": {"effort": effort}}
        case "anthropic":
            return {"thinking": effort}
        case "openai":
            fields = {"reasoning_effort": effort}
        case _:
            raise wbench.UsageError(
                f"It is not known how {model.model_name} takes reasoning_effort on Bedrock. "
                "Leave it out, and give the model's own field in extra_body."
            )
    return {"bedrock_additional_model_requests_fields": fields}

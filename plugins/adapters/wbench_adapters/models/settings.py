"""A model's options in each provider's own terms."""

from typing import Any, cast

from pydantic_ai.models import Model
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.profiles.google import GOOGLE_THINKING_LEVEL_SCALE, GOOGLE_THINKING_LEVELS
from pydantic_ai.settings import ModelSettings

import wbench
from wbench_adapters.models.endpoint import COMPATIBLE
from wbench_adapters.models.options import Effort, ModelOptions

_ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def request_settings(options: ModelOptions, model: Model, will_go_on: bool) -> ModelSettings:
    """Writing to a cache costs extra, so the conversation is cached only if it will be sent again."""
    endpoint = options.endpoint
    sampling = {"temperature": options.temperature, "top_p": options.top_p}
    settings: dict[str, Any] = {name: value for name, value in sampling.items() if value is not None}
    if settings and endpoint.api == "anthropic":  # Later versions of its API take neither.
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
        if endpoint.provider == "vertex":
            settings["extra_body"] = {"anthropic_version": "vertex-2023-10-16"}
    if endpoint.api == "chat":  # The library is asked for a whole completion, and the transport joins one.
        settings["extra_body"] = {"stream": True, "stream_options": {"include_usage": True}}
    settings["framing_announcement"] = "never"
    if options.max_output_tokens is not None:
        settings["max_tokens"] = options.max_output_tokens
    if options.reasoning_effort is not None:
        settings |= _effort_settings(options, model, options.reasoning_effort)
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


def binds_thinking(model: Model) -> bool:
    """A Claude that the library does not know is taken for a current one."""
    is_new_claude = "claude" in model.model_name and model.context_window is None
    return is_new_claude or bool(model.profile.get("anthropic_binds_thinking_blocks"))


def _effort_settings(options: ModelOptions, model: Model, effort: Effort) -> dict[str, Any]:
    """In the provider's own terms, since the library's `thinking` drops or rounds what it does not know.

    `thinking` serves only the older models that take a budget of tokens in place of an effort.
    """
    endpoint, profile, is_known = options.endpoint, model.profile, model.context_window is not None
    if effort == "none" and profile.get("thinking_always_enabled") and endpoint.provider != COMPATIBLE:
        raise wbench.UsageError(f"{options.model} cannot turn its reasoning off. Use reasoning_effort=low.")
    if endpoint.api == "anthropic":
        if effort == "none":
            return {"anthropic_thinking": _claude_without_thinking(model)}
        if is_known and not profile.get("anthropic_supports_adaptive_thinking"):
            return _claude_budget(options, effort)
        return {"anthropic_thinking": _ADAPTIVE, "anthropic_effort": effort}
    if endpoint.api == "google":
        return _google_effort_settings(options, model, effort)
    if endpoint.api == "bedrock":
        return _bedrock_effort_settings(options, model, effort)
    if endpoint.provider == "openrouter":
        return {"openrouter_reasoning": {"effort": effort}}
    return {"openai_reasoning_effort": effort}


def _claude_without_thinking(model: Model) -> dict[str, str]:
    is_between_tools = model.profile.get("anthropic_disables_thinking_with_between_tools")
    return {"type": "between_tools" if is_between_tools else "disabled"}


def _claude_budget(options: ModelOptions, effort: Effort) -> dict[str, Any]:
    """The library would lower a budget that the reply's length has no room for."""
    budget = ANTHROPIC_THINKING_BUDGET_MAP[cast(Any, effort)]
    if options.max_output_tokens is not None and options.max_output_tokens <= budget:
        raise wbench.UsageError(
            f"{options.model} thinks for up to {budget:,} tokens with reasoning_effort={effort}. "
            "Raise max_output_tokens above that, or lower the effort."
        )
    return {"thinking": effort}


def _google_effort_settings(options: ModelOptions, model: Model, effort: Effort) -> dict[str, Any]:
    profile = model.profile
    if effort == "none":
        return {"google_thinking_config": {"thinking_budget": 0}}
    usual = GOOGLE_THINKING_LEVEL_SCALE if model.context_window is None else GOOGLE_THINKING_LEVELS
    taken = cast(Any, profile.get("google_thinking_levels")) or usual
    levels = [level.lower() for level in GOOGLE_THINKING_LEVEL_SCALE if level in taken]
    if effort not in levels:
        raise wbench.UsageError(
            f"{options.model} has no reasoning_effort={effort}. It has {', '.join(levels)}."
        )
    if profile.get("supports_thinking") and not profile.get("google_supports_thinking_level", True):
        return {"thinking": effort}
    return {"google_thinking_config": {"thinking_level": effort.upper(), "include_thoughts": True}}


def _bedrock_effort_settings(options: ModelOptions, model: Model, effort: Effort) -> dict[str, Any]:
    """Each maker's models take it in a field of their own."""
    fields: dict[str, Any]
    match model.profile.get("bedrock_thinking_variant"):
        case "anthropic" if effort == "none":
            fields = {"thinking": _claude_without_thinking(model)}
        case "anthropic" if model.profile.get("bedrock_supports_adaptive_thinking"):
            fields = {"thinking": _ADAPTIVE, "output_config": {"effort": effort}}
        case "anthropic":
            return _claude_budget(options, effort)
        case "openai":
            fields = {"reasoning_effort": effort}
        case _:
            raise wbench.UsageError(
                f"It is not known how {model.model_name} takes reasoning_effort on Bedrock. "
                "Leave it out, and give the model's own field in extra_body."
            )
    return {"bedrock_additional_model_requests_fields": fields}

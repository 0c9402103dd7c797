"""What is known of providers and servers, as data. A new dialect is a row here and a test.

It imports no provider's library. The markers of reasoning are in `wbench.kit.split_reasoning`.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import wbench

Finish = Literal["stop", "length", "content_filter"]


def _any_of(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(wordings), re.IGNORECASE)


# Why a reply ended. Any other word is the provider's failure.

# The model ended its turn with a call that the provider could not read. Asking again would be a second try.
BAD_CALLS = (
    *("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls"),  # Gemini
    "malformed_tool_use",  # Bedrock
)
_FINISHES: dict[Finish, tuple[str, ...]] = {
    "stop": (
        *("stop", "tool_calls", "function_call", "completed"),  # OpenAI, Gemini and compatible servers
        *("end_turn", "tool_use", "stop_sequence"),  # Anthropic, Bedrock
        *("eos", "eos_token"),  # Together, Text Generation Inference
        *BAD_CALLS,
    ),
    "length": (
        *("length", "max_output_tokens", "reasoning_deadline_exceeded"),  # OpenAI and compatible servers
        *("max_tokens", "model_context_window_exceeded"),  # Anthropic, Bedrock, Gemini
        "continuation",  # Gemini
        "model_length",  # Mistral
        "repetition",  # vLLM, which cuts a reply that has begun to loop
    ),
    "content_filter": (
        "content_filter",  # OpenAI and compatible servers
        "refusal",  # Anthropic
        *("content_filtered", "guardrail_intervened"),  # Bedrock
        *("safety", "recitation", "language", "blocklist", "prohibited_content", "spii"),  # Gemini
        *("escalation", "image_safety", "image_prohibited_content", "image_recitation", "model_armor"),
        "sensitive",  # Z.ai
    ),
}
# Needed only where a router reports one of these as a plain stop, beside its host's own word.
FAILURES = (
    *("error", "abort", "aborted", "insufficient_system_resource", "network_error", "server_timeout"),
    *("other", "malformed_response", "missing_thought_signature", "malformed_model_output"),
)

# The words of errors.

REFUSAL = _any_of(
    r"\b(invalid_prompt|content_policy_violation|content_filter)\b",  # OpenAI's codes
    r"\b(bio_policy|cyber_policy|misalignment_policy_violation)\b",
    r"blocked by content filtering policy",  # Anthropic
    r"your input was flagged",  # OpenRouter
)
_OVERFLOW = _any_of(
    r"context[ _-](size|length|window)",  # OpenAI, OpenRouter, llama.cpp, vLLM and most others
    r"(prompt|input) (is )?too long",  # Anthropic, Bedrock
    r"prompt is longer than",  # Ollama
    r"exceed context limit",  # Anthropic, counting the reply's length too
    r"input token count.{0,80}exceeds",  # Gemini
    r"maximum (allowed )?(prompt|input|model) length",  # xAI, DeepInfra, vLLM
    r"(prompt|input)( length| tokens?)?.{0,40} exceeds? (the )?max(imum)?( allowed)? length",  # GLM, SGLang
    r"max_model_len",  # vLLM
    r"input tokens exceed the configured limit",  # OpenAI
    r"reduce the length of the messages",  # Groq
    r"exceeded model token limit",  # Moonshot
    r"range of input length",  # DashScope
    r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",  # Text Generation Inference
)
# OpenAI's answer to one request that is above the rate of tokens a minute. No wait lets it through.
_ABOVE_THE_RATE = _any_of(r"request too large")
_PAYLOAD_TOO_LARGE, _TOO_MANY_REQUESTS = 413, 429
# The server could not read a call that the model wrote.
UNREADABLE_CALL = _any_of(
    r"error parsing tool call",  # Ollama
    r"failed to parse tool call arguments",  # llama.cpp
    r"tool_use_failed|failed to call a function",  # Groq
)
ABOUT_PICTURES = _any_of(r"image", r"\bvision", r"multi-?modal", r"content.{0,20}must be a string")
# llama.cpp and Ollama answer with a 500, which has many other causes.
NO_PICTURES = _any_of(r"image input", r"multi-?modal")
NO_USER_AFTER_TOOL = _any_of(
    r"unexpected role 'user' after role 'tool'",  # Mistral's API, and its tokenizer in vLLM
    r"roles must alternate",  # Mistral's chat templates
)
# OpenAI refuses these to a model that does not reason, and summaries to an account that is not verified.
# Each has the patch that removes it from a request.
EXTRAS: dict[str, tuple[re.Pattern[str], dict[str, Any]]] = {
    "encrypted reasoning": (_any_of(r"encrypted content is not supported"), {"include": None}),
    "reasoning summaries": (_any_of(r"reasoning[. ]summar"), {"reasoning": {"summary": None}}),
}

# Where a chat server puts things. A place is a path of keys.

HEAD_KEYS = {
    *("id", "model", "service_tier", "system_fingerprint", "usage"),
    "provider",  # OpenRouter
    *("timings", "metrics", "time_info", "x_groq"),
}
_CACHED_TOKENS = (
    "prompt_tokens_details.cached_tokens",
    "cached_tokens",  # Moonshot, Together
    "prompt_cache_hit_tokens",  # DeepSeek
    "num_cached_tokens",  # Mistral
    "cache_read_input_tokens",  # Gateways to Claude
)
_REASONING_TOKENS = ("completion_tokens_details.reasoning_tokens", "reasoning_tokens")
_QUEUE_TIMES = {  # With each one's unit in seconds.
    "metrics.queue_time_ms": 0.001,  # vLLM with --enable-per-request-metrics
    "usage.queue_time": 1.0,  # Groq
    "x_groq.usage.queue_time": 1.0,
    "time_info.queue_time": 1.0,  # Cerebras
}
_WORK_MILLISECONDS = ("timings.prompt_ms", "timings.predicted_ms")  # llama.cpp
_LARGEST_NUMBER = 1e15
OLLAMA_FINGERPRINT = "fp_ollama"
# Ollama tells neither its slots nor its queue. It is known by this page, and has one slot by default.
OLLAMA_MODELS_PAGE, OLLAMA_DEFAULT_SLOTS = "/api/ps", 1


class SlotsPage(NamedTuple):
    """Where a server says how many requests it works on at once, and whether it reports its timing."""

    path: str
    place: str
    reports_timing: bool


SLOTS_PAGES = (
    SlotsPage("/props", "total_slots", reports_timing=True),  # llama.cpp
    SlotsPage("/server_info", "max_running_requests", reports_timing=False),  # SGLang
)

# Models whose chat template opens a thought, so that their replies have no opening marker.
OPENS_A_THOUGHT = _any_of(r"deepseek-r1", r"\bqwq\b", r"[-_:]thinking\b", r"minimax-m2")
# What follows a tool's name when gpt-oss's markers are not split off.
MARKER_ON_A_NAME = re.compile(r"\s*<\|?[a-z_]+\|?>.*", re.DOTALL)
PREFIX_ON_A_NAME = "functions."

# Words for what cannot be sent as it is.

BLANK = "(no text)"
NO_PICTURE = "[A picture is left out here, since this model cannot be shown it.]"
PICTURE_FOLLOWS = "(A picture follows.)"


class ContextOverflow(wbench.RequestRejected):
    """The messages do not fit the model's context window. Catch it to send fewer."""


class PromptCut(ContextOverflow):
    """The server dropped part of the messages, and answered the rest."""


def is_overflow(message: str, status: int | None = None) -> bool:
    """Whether only a shorter prompt can get past the error with this text and HTTP status."""
    if status == _PAYLOAD_TOO_LARGE or _ABOVE_THE_RATE.search(message):
        return True
    return status != _TOO_MANY_REQUESTS and bool(_OVERFLOW.search(message))


def meaning_of(reason: object) -> Finish | None:
    word = str(reason).lower()
    return next((finish for finish, words in _FINISHES.items() if word in words), None)


def number_at(body: object, place: str) -> float | None:
    """The number at this place, if there is one."""
    value: Any = body
    for key in place.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value if type(value) in (int, float) and abs(value) < _LARGEST_NUMBER else None


def seconds_queued(head: Mapping[str, Any], seconds_in_all: float) -> float | None:
    """How much of a reply's time its server did not work on it, if it says."""
    for place, unit in _QUEUE_TIMES.items():
        if (queued := number_at(head, place)) is not None:
            return min(max(queued * unit, 0.0), seconds_in_all)
    if worked := sum(max(number_at(head, place) or 0, 0) for place in _WORK_MILLISECONDS) / 1000:
        return max(seconds_in_all - worked, 0.0)
    return None


def chat_tokens(head: Mapping[str, Any]) -> wbench.Usage:
    """A chat reply's counts, with cached tokens within the input and reasoning within the output."""
    counts = head.get("usage") or (head.get("x_groq") or {}).get("usage")

    def count(*places: str) -> int:
        for place in places:
            if number := number_at(counts, place):
                return int(number)
        return 0

    prompt, completion = count("prompt_tokens", "input_tokens"), count("completion_tokens", "output_tokens")
    cached, reasoning = count(*_CACHED_TOKENS), count(*_REASONING_TOKENS)
    beside = count("total_tokens") - prompt - completion if prompt else 0
    if cached and (cached > prompt or cached == beside != reasoning):
        prompt, beside = prompt + cached, beside - cached
    if beside <= 0:
        beside = reasoning if reasoning > completion else 0
    return wbench.Usage(prompt, cached, completion + beside, reasoning or beside)

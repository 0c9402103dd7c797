"""Why a reply ended, in each provider's and server's words. Any other word is the provider's failure."""

import re
from typing import Literal

Finish = Literal["stop", "length", "content_filter"]

# The model ended its turn with a call that the provider could not read. Asking again would be a second try.
BAD_CALLS = (
    *("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls"),  # Gemini
    "malformed_tool_use",  # Bedrock
)
_ENDED = (
    *("stop", "tool_calls", "function_call", "completed"),  # OpenAI, Gemini and compatible servers
    *("end_turn", "tool_use", "stop_sequence"),  # Anthropic, Bedrock
    *("eos", "eos_token"),  # Together, Text Generation Inference
    *BAD_CALLS,
)
_CUT_AT_ITS_LENGTH = (
    *("length", "max_output_tokens"),  # OpenAI and compatible servers
    *("max_tokens", "model_context_window_exceeded"),  # Anthropic, Bedrock, Gemini
    "continuation",  # Gemini
    "model_length",  # Mistral
    "repetition",  # vLLM, which cuts a reply that has begun to loop
)
_REFUSED = (
    "content_filter",  # OpenAI and compatible servers
    "refusal",  # Anthropic
    *("content_filtered", "guardrail_intervened"),  # Bedrock
    *("safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "escalation"),  # Gemini
    *("image_safety", "image_prohibited_content", "image_recitation", "model_armor"),  # Gemini
    "sensitive",  # Z.ai
)
# Needed only where a router reports one of these as a plain stop, beside its host's own word.
FAILURES = (
    *("error", "abort", "aborted", "insufficient_system_resource", "network_error", "server_timeout"),
    *("other", "malformed_response", "missing_thought_signature", "malformed_model_output"),
)
_MEANINGS: dict[Finish, tuple[str, ...]] = {
    "stop": _ENDED,
    "length": _CUT_AT_ITS_LENGTH,
    "content_filter": _REFUSED,
}
_REFUSAL = re.compile(
    r"\b(invalid_prompt|content_policy_violation|content_filter|bio_policy|cyber_policy"  # OpenAI's codes
    r"|misalignment_policy_violation)\b"
    r"|blocked by content filtering policy"  # Anthropic
    r"|your input was flagged",  # OpenRouter
    re.IGNORECASE,
)


def meaning_of(reason: object) -> Finish | None:
    word = str(reason).lower()
    return next((finish for finish, words in _MEANINGS.items() if word in words), None)


def describe_failure(reason: object) -> str:
    return (
        f"The reply ended with the reason {reason!r}" if reason else "The stream ended before the reply did"
    )


def is_refusal(error: str) -> bool:
    """Whether an error's text, with its code, says that a policy forbids the reply."""
    return bool(_REFUSAL.search(error))

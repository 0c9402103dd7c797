"""Whether a provider's error says that the prompt is too long. It imports no provider's library."""

import re

import wbench

_PAYLOAD_TOO_LARGE, _TOO_MANY_REQUESTS = 413, 429
_WORDINGS = re.compile(
    "|".join(
        (
            r"context[ _-](size|length|window)",  # OpenAI, OpenRouter, llama.cpp, vLLM and most others
            r"(prompt|input) (is )?too long",  # Anthropic, Bedrock
            r"prompt is longer than",  # Ollama
            r"exceed context limit",  # Anthropic, counting the reply's length too
            r"input token count.{0,80}exceeds",  # Gemini
            r"maximum (allowed )?(prompt|input|model) length",  # xAI, DeepInfra, vLLM
            r"max_model_len",  # vLLM
            r"input tokens exceed the configured limit",  # OpenAI
            r"reduce the length of the messages",  # Groq
            r"exceeded model token limit",  # Moonshot
            r"range of input length",  # DashScope
            r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",  # Text Generation Inference
        )
    ),
    re.IGNORECASE,
)
# OpenAI's answer to one request that is above the rate of tokens a minute. No wait lets it through.
_ABOVE_THE_RATE = re.compile(r"request too large", re.IGNORECASE)


class ContextOverflow(wbench.RequestRejected):
    """The messages do not fit the model's context window. Catch it to send fewer."""


def is_overflow(message: str, status: int | None = None) -> bool:
    """Whether only a shorter prompt can get past the error with this text and HTTP status."""
    if status == _PAYLOAD_TOO_LARGE or _ABOVE_THE_RATE.search(message):
        return True
    return status != _TOO_MANY_REQUESTS and bool(_WORDINGS.search(message))

"""What a failed request means: a refusal, a prompt to change, a user's mistake or trouble that may pass."""

import contextlib
import json
from typing import Any, Self

import attrs
import httpx2
from pydantic_ai import exceptions as errors

import wbench
from wbench_adapters.models import dialects
from wbench_adapters.models.endpoint import Endpoint
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.transport import Exchange

_MAX_READ_LENGTH = 2000
_MAX_SHOWN_LENGTH = 400
_PASSING_STATUSES = (408, 409, 424, 425, 429, 499)
_LIBRARY_TERMS = {
    ", output tools included,": "",
    "`OpenAIResponsesModel`": "the Responses API (openai:NAME or azure:NAME)",
    "`openai_reasoning_effort='none'`": "reasoning_effort=none",
    "`thinking=False`": "reasoning_effort=none",
}


@attrs.frozen
class Failure:
    """A request that gave no reply.

    Attributes:
        words: What the server or the connection said, on one line and without the key.
        status: The error's HTTP status. One inside a reply that began well may have it too.
        is_in_reply: Whether the server had answered with a success.
    """

    error: Exception
    words: str
    code: str
    status: int
    is_in_reply: bool
    is_unreachable: bool

    @classmethod
    def read(cls, error: Exception, exchange: Exchange, options: ModelOptions, key: str | None) -> Self:
        is_in_reply = exchange.status is not None and httpx2.codes.is_success(exchange.status)
        status = getattr(error, "status_code", 0) if is_in_reply else exchange.status or 0
        if isinstance(error, TimeoutError):
            words = f"No reply in {options.request_seconds:g} s"
        elif isinstance(exchange.breakage, httpx2.ReadTimeout):
            words = f"Nothing came for {options.idle_seconds:g} s"
        elif isinstance(exchange.breakage, httpx2.HTTPError):
            words = str(exchange.breakage) or type(exchange.breakage).__name__
        elif body := exchange.error or getattr(error, "body", None):
            words = _message_in(body)
        elif is_in_reply and not isinstance(error, errors.AgentRunError):
            words = f"The reply is garbled ({type(error).__name__})"
        else:
            words = "" if status else in_our_terms(error) or type(error).__name__
        words = words.replace(key, "[key]") if key else words
        return cls(
            error,
            " ".join(words[:_MAX_READ_LENGTH].split()),
            str(getattr(error, "provider_error_code", None) or ""),
            status,
            is_in_reply,
            isinstance(exchange.breakage, httpx2.ConnectError | httpx2.ConnectTimeout),
        )

    def __str__(self) -> str:
        text = f"HTTP {self.status}: {self.words}" if self.status and not self.is_in_reply else self.words
        return wbench.printable(text[:_MAX_SHOWN_LENGTH]).rstrip(".: ") + "."

    @property
    def retry_after(self) -> float:
        return getattr(self.error, "retry_after", None) or 0

    @property
    def is_rejection(self) -> bool:
        """Whether sending the same again is of no use. A reply that fails midway never counts as that."""
        if self.is_in_reply:
            return False
        is_lasting = 300 <= self.status < 500 and self.status not in _PASSING_STATUSES
        return is_lasting or isinstance(self.error, errors.ModelRequestRejectedError)

    @property
    def is_refusal(self) -> bool:
        is_filtered = isinstance(self.error, errors.ContentFilterError)
        return is_filtered or bool(dialects.REFUSAL.search(f"{self.code} {self.words}"))

    @property
    def is_overflow(self) -> bool:
        is_known = isinstance(self.error, errors.ModelContextWindowExceededError)
        return is_known or dialects.is_overflow(f"{self.code} {self.words}", self.status)

    @property
    def is_about_pictures(self) -> bool:
        return bool(
            (dialects.ABOUT_PICTURES if self.is_rejection else dialects.NO_PICTURES).search(self.words)
        )

    @property
    def is_about_a_user_after_a_tool(self) -> bool:
        return bool(dialects.NO_USER_AFTER_TOOL.search(self.words))

    @property
    def is_unreadable_call(self) -> bool:
        """Whether the fault is in what the model wrote."""
        return bool(dialects.UNREADABLE_CALL.search(f"{self.code} {self.words}"))

    @property
    def refused_extra(self) -> tuple[str, dict[str, Any]] | None:
        """Something that the user never asked for and the server refuses, with the patch that removes it."""
        for name, (wording, patch) in dialects.EXTRAS.items():
            if self.is_rejection and wording.search(self.words):
                return name, patch
        return None

    def users_mistake(self, endpoint: Endpoint, has_key: bool) -> str | None:
        """The line to stop the run with, if no episode can get past this."""
        server, error = endpoint.server, self.error
        if isinstance(error, errors.ModelQuotaExceededError):
            return f"Your quota or credit at {server} is spent. {self}"
        if self.is_in_reply:
            return None
        if isinstance(error, errors.ModelAuthenticationError) or self.status == httpx2.codes.UNAUTHORIZED:
            if endpoint.has_cloud_login and not has_key:
                return f"{server} refused your credentials. Log in again, or check their rights. {self}"
            problem = "refused the key in" if has_key else "wants a key. Put it in"
            # With a 401, providers quote part of the key.
            detail = f" {self}" if self.status == httpx2.codes.FORBIDDEN else ""
            return f"{server} {problem} {' or '.join(endpoint.key_variables)}.{detail}"
        if isinstance(error, errors.ModelNotFoundError) or self.status == httpx2.codes.NOT_FOUND:
            flags = "--model and --base-url" if endpoint.base_url else "--model"
            return f"{server} has no model {endpoint.model_name!r}. Check {flags}. {self}"
        return None


def _message_in(body: object) -> str:
    """OpenRouter says only that its host failed, and has the host's own error in `metadata.raw`."""
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if not isinstance(body, dict):
        return str(body)
    inner = next((body[key] for key in ("error", "Error", "message", "Message") if body.get(key)), None)
    message = str(body) if inner is None else _message_in(inner)
    if isinstance(code := body.get("code"), str) and dialects.REFUSAL.search(code):
        message = f"{message} ({code})"
    if isinstance(metadata := body.get("metadata"), dict) and (raw := metadata.get("raw")):
        with contextlib.suppress(ValueError, TypeError):
            raw = json.loads(raw)
        message = f"{message}: {_message_in(raw)}"
    return message


def in_our_terms(error: Exception) -> str:
    """The library's advice names its own classes and settings."""
    text = str(error)
    for theirs, ours in _LIBRARY_TERMS.items():
        text = text.replace(theirs, ours)
    return text

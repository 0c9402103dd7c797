"""What the relay knows of each provider's API: which requests it can price, and how to read their replies."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import attrs
from pydantic_ai.usage import RequestUsage

_Event = dict[str, Any]


@attrs.frozen(kw_only=True)
class Reading:
    """A reply, or as much of it as came.

    Attributes:
        is_whole: Whether it reached its end, or its limit on length, without a failure.
        counts: None if the provider gave none.
        details: What else its price depends on.
    """

    is_whole: bool = False
    text: str = ""
    reasoning: str = ""
    truncated: bool = False
    model: str = ""
    counts: RequestUsage | None = None
    details: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen
class Wire:
    """`path` matches the requests for a reply. Its group `model`, or else the body, names the model."""

    url: str
    key_header: str
    key_prefix: str
    path: re.Pattern[str]
    read_events: Callable[[list[_Event]], Reading]

    def read(self, body: bytes) -> Reading:
        """A reply of an unknown shape reads as one that broke off."""
        try:
            return self.read_events(list(_events(body)))
        except (LookupError, TypeError, AttributeError):
            return Reading()


def _events(body: bytes) -> Iterator[_Event]:
    """Those of a stream, or the one object of a reply that was not streamed."""
    data = [line.removeprefix(b"data:") for line in body.splitlines() if line.startswith(b"data:")]
    for text in data or [body]:
        with contextlib.suppress(ValueError, RecursionError):
            yield json.loads(text)


def _read_responses(events: list[_Event]) -> Reading:
    """The last event has the counts. It may leave out the items, which have each had their own."""
    last = next((event["response"] for event in reversed(events) if "response" in event), None) or events[-1]
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    items = items or last.get("output") or []

    def texts(kind: str, key: str) -> str:
        parts = [part for item in items if item.get("type") == kind for part in item.get(key) or ()]
        return "\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts)

    status = last.get("status") or events[-1].get("type", "").removeprefix("response.")
    return Reading(
        is_whole=status in ("completed", "incomplete") or last.get("object") == "response.compaction",
        text=texts("message", "content"),
        reasoning=texts("reasoning", "summary"),
        truncated=(last.get("incomplete_details") or {}).get("reason") == "max_output_tokens",
        model=last.get("model") or "",
        counts=_counts(last, "openai", "responses") if last.get("usage") else None,
        details={"service_tier": last.get("service_tier")},
    )


def _read_google(events: list[_Event]) -> Reading:
    """Each event's counts are those of the whole reply so far."""
    candidates = [candidate for event in events for candidate in event.get("candidates") or ()]
    parts = [part for candidate in candidates for part in (candidate.get("content") or {}).get("parts") or ()]
    reasons = {candidate["finishReason"] for candidate in candidates if candidate.get("finishReason")}
    is_blocked = any((event.get("promptFeedback") or {}).get("blockReason") for event in events)
    counted = next((event for event in reversed(events) if event.get("usageMetadata")), None)
    return Reading(
        is_whole=bool(reasons) or is_blocked,
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        reasoning="".join(part.get("text", "") for part in parts if part.get("thought")),
        truncated="MAX_TOKENS" in reasons,
        model=events[-1].get("modelVersion") or "",
        counts=_counts(counted, "google", "default") if counted else None,
        details={"service_tier": counted["usageMetadata"].get("serviceTier")} if counted else {},
    )


def _counts(event: _Event, provider: str, flavor: str) -> RequestUsage | None:
    counts = RequestUsage.extract(
        event, provider=provider, provider_url="", provider_fallback=provider, api_flavor=flavor
    )
    return counts if counts.total_tokens else None


WIRES = {
    "responses": Wire(
        url="https://api.openai.com/v1",
        key_header="authorization",
        key_prefix="Bearer ",
        path=re.compile(r"responses(/compact)?"),
        read_events=_read_responses,
    ),
    "google": Wire(
        url="https://generativelanguage.googleapis.com",
        key_header="x-goog-api-key",
        key_prefix="",
        path=re.compile(r"v1\w*/models/(?P<model>[\w.-]+):(generateContent|streamGenerateContent)"),
        read_events=_read_google,
    ),
}

"""A reply's events, joined as they come. The libraries take far longer over each event than this does."""

import abc
import json
from collections.abc import Iterator
from typing import Any

Event = dict[str, Any]
# A generous figure for the memory that an event takes besides its text.
EVENT_SIZE = 500
_TARGET_KEYS = ("type", "index", "item_id", "output_index", "content_index", "summary_index")
_ANTHROPIC_TEXTS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


class Stream(abc.ABC):
    """The events of one reply.

    Attributes:
        size: About how many characters it holds.
        error: The failure that the server reported in it, if any.
    """

    def __init__(self) -> None:
        self.size = 0
        self.error: object = None

    @abc.abstractmethod
    def add(self, event: Event, length: int) -> None:
        """Take the next event, which was `length` characters of JSON."""

    @abc.abstractmethod
    def events(self) -> Iterator[Event]:
        """Fewer events that say the same."""

    def to_bytes(self) -> bytes:
        lines = []
        for event in self.events():
            if name := event.get("type"):
                lines.append(f"event: {name}\n")
            lines.append(f"data: {json.dumps(event)}\n\n")
        return "".join(lines).encode()


class DeltaStream(Stream):
    """Anthropic's and OpenAI's Responses events, with neighbouring pieces of one text joined.

    Google's events pass as they are: each holds many tokens.
    """

    def __init__(self) -> None:
        super().__init__()
        self._events: list[tuple[Event, list[str]]] = []
        self._last_target: object = None

    def add(self, event: Event, length: int) -> None:
        self.error = event.get("error") or self.error
        place = _place_of_text(event)
        target = place and (place[1], *(event.get(key) for key in _TARGET_KEYS))
        pieces = [place[0][place[1]]] if place else []
        if target and target == self._last_target:
            self._events[-1][1].extend(pieces)
            self.size += len(pieces[0]) + 1
        else:
            self._events.append((event, pieces))
            self.size += length + EVENT_SIZE
        self._last_target = target

    def events(self) -> Iterator[Event]:
        for event, pieces in self._events:
            if place := _place_of_text(event):
                holder, key = place
                holder[key] = "".join(pieces)
            yield event


def _place_of_text(event: Event) -> tuple[Event, str] | None:
    """The object and the key that hold the event's piece of text."""
    delta = event.get("delta")
    if isinstance(delta, str):
        return event, "delta"
    if isinstance(delta, dict) and (key := _ANTHROPIC_TEXTS.get(delta.get("type", ""))):
        return delta, key
    return None

"""The chunks of any server's chat completion, joined into one chunk of OpenAI's own shape."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import attrs

from wbench_adapters.models import finish_reasons
from wbench_adapters.models.streams import EVENT_SIZE, Event, Stream

_HEAD_KEYS = ("id", "model", "provider", "service_tier", "system_fingerprint", "usage")
_TEXT_KEYS = ("reasoning", "reasoning_content", "refusal")


@attrs.define
class _Call:
    id: str | None
    name: str
    arguments: list[str] = attrs.Factory(list)
    extra_content: object = None  # Gemini's signature of its reasoning.

    def is_whole(self) -> bool:
        try:
            json.loads("".join(self.arguments))
        except (ValueError, RecursionError):
            return False
        return True


class ChatStream(Stream):
    """Takes whatever shape is unambiguous.

    Attributes:
        head: What the chunks said of the whole reply, such as its `model` and `usage`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.head: Event = {}
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._thoughts: list[str] = []
        self._details: list[Event] = []
        self._calls: list[_Call] = []
        self._call_at: dict[object, _Call] = {}
        self._reason: object = None
        self._hosts_reason = ""

    def add(self, event: Event, length: int) -> None:
        for key in _HEAD_KEYS:
            if value := event.get(key):
                self.head[key] = value
        self.error = event if event.get("object") == "error" else event.get("error") or self.error
        for choice in event.get("choices") or ():
            if choice and not choice.get("index"):
                self.error = choice.get("error") or self.error
                self._reason = choice.get("finish_reason") or self._reason
                self._hosts_reason = choice.get("native_finish_reason") or self._hosts_reason
                # A server that cannot stream sends the whole message.
                self._add_delta(choice.get("delta") or choice.get("message") or {}, length)

    def events(self) -> Iterator[Event]:
        """A failure comes after the token counts, which are billed all the same."""
        head = {"id": "", "model": "", "created": 0, "object": "chat.completion.chunk"} | self.head
        is_telling = self._hosts_reason.lower() in (*finish_reasons.FAILURES, *finish_reasons.BAD_CALLS)
        reason = self._hosts_reason if is_telling else self._reason
        finish = finish_reasons.meaning_of(reason)
        if not self.error and not finish:
            self.error = {"message": finish_reasons.describe_failure(reason)}
        if not self.error and finish == "stop" and not all(call.name for call in self._calls):
            self.error = {"message": "A tool call has no name"}
        choice = {"index": 0, "delta": self._whole_delta(), "finish_reason": finish}
        yield head | {"choices": [] if self.error else [choice]}
        if self.error:
            yield {"error": self.error}

    def _add_delta(self, delta: Event, length: int) -> None:
        if content := delta.get("content"):
            self._add_content(content)
        for key in _TEXT_KEYS:
            if text := delta.get(key):
                self._keep(self._texts[key], text)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail, length)
        calls = delta.get("tool_calls") or delta.get("function_call") or ()
        for call in [calls] if isinstance(calls, dict) else calls:
            self._add_call(call, length)

    def _add_content(self, content: str | list[Event]) -> None:
        """Mistral sends a list of parts, with its reasoning among them."""
        if isinstance(content, str):
            self._keep(self._texts["content"], content)
            return
        for part in content:
            self._keep(self._texts["content"], part.get("text") or "")
            thinking = part.get("thinking") or ()
            for piece in [{"text": thinking}] if isinstance(thinking, str) else thinking:
                self._keep(self._thoughts, piece.get("text") or "")

    def _add_detail(self, detail: Event, length: int) -> None:
        """OpenRouter's reasoning, whose signature follows its text."""
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        last = self._details[-1] if self._details else {}
        if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            piece = detail.pop(key, None) or ""
            last[key] = (last.get(key) or "") + piece
            last |= {name: value for name, value in detail.items() if value}
            self.size += len(piece)
        else:
            self._details.append(detail)
            self.size += length + EVENT_SIZE

    def _add_call(self, piece: Event, length: int) -> None:
        function = piece.get("function") or piece
        call_id = str(piece["id"]) if piece.get("id") else None
        name = function.get("name") or ""
        arguments = function.get("arguments", function.get("parameters"))
        text = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
        call = self._call_at.get(piece.get("index"))
        if call is None or _starts_another(call, call_id, name, text):
            call = self._call_at[piece.get("index")] = _Call(call_id, name)
            self._calls.append(call)
            self.size += length + EVENT_SIZE
        call.id, call.name = call.id or call_id, call.name or name
        call.extra_content = piece.get("extra_content") or call.extra_content
        self._keep(call.arguments, text)

    def _keep(self, pieces: list[str], text: str) -> None:
        pieces.append(text)
        self.size += len(text) + 1

    def _whole_delta(self) -> Event:
        delta: dict[str, Any] = {key: "".join(pieces) for key, pieces in self._texts.items()}
        if self._thoughts:
            delta["content"] = f"<think>{''.join(self._thoughts)}</think>{delta['content']}"
        if self._details:
            delta["reasoning_details"] = self._details
        if self._calls:
            delta["tool_calls"] = list(self._whole_calls())
        return delta

    def _whole_calls(self) -> Iterator[Event]:
        """The library makes up an id where there is none."""
        taken: set[str | None] = set()
        for index, call in enumerate(self._calls):
            function = {"name": call.name or None, "arguments": "".join(call.arguments).strip() or "{}"}
            whole = {"index": index, "id": None if call.id in taken else call.id, "function": function}
            taken.add(call.id)
            yield whole | ({"extra_content": call.extra_content} if call.extra_content else {})


def _starts_another(call: _Call, call_id: str | None, name: str, arguments: str) -> bool:
    """Some servers give every call the same index, or none. Others repeat the name in each piece."""
    if not name or not call.name:
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return arguments.lstrip().startswith("{") and call.is_whole()

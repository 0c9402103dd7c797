"""The events of a reply, joined as they come.

The libraries take ten times as long over an event as this does, which 500 streams cannot afford;
`benchmarks.harness_streams` measures it.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import attrs

from wbench_adapters.models import dialects

Event = dict[str, Any]
# A generous figure for the memory that an event takes besides its text.
_EVENT_SIZE = 500
_CALL_ID_LENGTH = 9  # Mistral takes no other.
_TEXT_KEYS = ("reasoning", "reasoning_content", "refusal")
_TARGET_KEYS = ("type", "index", "item_id", "output_index", "content_index", "summary_index")
_ANTHROPIC_TEXTS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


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


class ChatStream:
    """The chunks of any server's chat completion, in whatever shape is unambiguous.

    Attributes:
        head: What the chunks said of the whole reply, such as its `model` and `usage`.
        size: About how many characters it holds.
        error: The failure that the server reported in it, if any.
    """

    def __init__(self) -> None:
        self.size = 0
        self.error: object = None
        self.head: Event = {}
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._content: list[str] = []
        self._thoughts: list[str] = []
        self._details: list[Event] = []
        self._calls: list[_Call] = []
        self._call_at: dict[object, _Call] = {}
        self._reason: object = None
        self._hosts_reason = ""

    @property
    def reason(self) -> object:
        """Why the reply ended. A router may report a plain stop beside its host's own word."""
        is_telling = self._hosts_reason.lower() in (*dialects.FAILURES, *dialects.BAD_CALLS)
        return self._hosts_reason if is_telling else self._reason

    @property
    def text(self) -> str:
        content = "".join(self._content)
        return f"<think>{''.join(self._thoughts)}</think>{content}" if self._thoughts else content

    def add(self, event: Event, length: int) -> None:
        """Take the next chunk, which was `length` characters of JSON."""
        for key in event.keys() & dialects.HEAD_KEYS:
            self.head[key] = event[key] or self.head.get(key)
        self.error = event if event.get("object") == "error" else event.get("error") or self.error
        for choice in event.get("choices") or ():
            if choice and not choice.get("index"):
                self.error = choice.get("error") or self.error
                self._reason = choice.get("finish_reason") or self._reason
                self._hosts_reason = choice.get("native_finish_reason") or self._hosts_reason
                if choice.get("usage") and not event.get("usage"):  # Moonshot
                    self.head["usage"] = choice["usage"]
                # A server that cannot stream sends the whole message.
                self._add_delta(choice.get("delta") or choice.get("message") or {}, length)

    def completion(self) -> Event:
        """The whole in OpenAI's shape, but for its `text`: the library takes a cut thought for an answer.

        A reply that failed has one too, since it is billed all the same.
        """
        finish = dialects.meaning_of(self.reason)
        if not self.error and not finish:
            self.error = {"message": describe_ending(self.reason)}
        if not self.error and finish == "stop" and not all(call.name for call in self._calls):
            self.error = {"message": "A tool call has no name"}
        message: Event = {key: "".join(pieces) for key, pieces in self._texts.items()}
        message |= {"role": "assistant", "reasoning_details": self._details or None}
        message["tool_calls"] = list(self._whole_calls())
        names = {key: str(self.head.get(key) or "") for key in ("id", "model", "provider")}
        usage = self.head.get("usage")
        counts = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        return names | {
            "object": "chat.completion",
            "created": 0,
            "service_tier": self.head.get("service_tier"),
            "usage": usage | counts if isinstance(usage, dict) else None,  # `chat_tokens` reads the counts.
            "choices": [{"index": 0, "message": message, "finish_reason": finish or "stop"}],
        }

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
            self._keep(self._content, content)
            return
        for part in content:
            self._keep(self._content, part.get("text") or "")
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
            self.size += length + _EVENT_SIZE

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
            self.size += length + _EVENT_SIZE
        call.id, call.name = call.id or call_id, call.name or name
        call.extra_content = piece.get("extra_content") or call.extra_content
        self._keep(call.arguments, text)

    def _keep(self, pieces: list[str], text: str) -> None:
        pieces.append(text)
        self.size += len(text) + 1

    def _whole_calls(self) -> Iterator[Event]:
        taken = set()
        for call in filter(lambda call: call.name, self._calls):
            call_id = call.id if call.id and call.id not in taken else uuid.uuid4().hex[:_CALL_ID_LENGTH]
            taken.add(call_id)
            function = {"name": call.name, "arguments": "".join(call.arguments).strip() or "{}"}
            whole = {"id": call_id, "type": "function", "function": function}
            yield whole | ({"extra_content": call.extra_content} if call.extra_content else {})


def _starts_another(call: _Call, call_id: str | None, name: str, arguments: str) -> bool:
    """Some servers give every call the same index, or none. Others repeat the name in each piece."""
    if not name or not call.name:
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return arguments.lstrip().startswith("{") and call.is_whole()


class DeltaJoiner:
    """Joins neighbouring pieces of one text in Anthropic's and OpenAI's events. Others pass unread.

    Attributes:
        size: About how many characters the whole reply holds.
        characters_held: Those of the text that is being joined.
    """

    def __init__(self) -> None:
        self.size = self.characters_held = 0
        self._name = ""
        self._first: Event = {}
        self._target: object = None
        self._pieces: list[str] = []

    def add(self, name: str, data: str) -> bytes:
        """The events that are ready after this one."""
        event = json.loads(data) if name.endswith("delta") else {}
        if not (place := _place_of_text(event)):
            self.size += len(data) + _EVENT_SIZE
            return self.rest() + _encoded(name, data)
        holder, key = place
        target, ready = (key, *map(event.get, _TARGET_KEYS)), b""
        if target != self._target:
            ready = self.rest()
            self._name, self._first, self._target = name, event, target
            self.size += _EVENT_SIZE
        self._pieces.append(holder[key])
        self.characters_held += len(holder[key])
        self.size += len(holder[key]) + 1
        return ready

    def rest(self) -> bytes:
        if not (place := _place_of_text(self._first)):
            return b""
        holder, key = place
        holder[key] = "".join(self._pieces)
        joined = _encoded(self._name, json.dumps(self._first))
        self._first, self._target, self._pieces, self.characters_held = {}, None, [], 0
        return joined


def _place_of_text(event: Event) -> tuple[Event, str] | None:
    """The object and the key that hold the event's piece of text."""
    delta = event.get("delta")
    if isinstance(delta, str):
        return event, "delta"
    if isinstance(delta, dict) and (key := _ANTHROPIC_TEXTS.get(delta.get("type", ""))):
        return delta, key
    return None


def _encoded(name: str, data: str) -> bytes:
    """JSON needs none of its line breaks."""
    head = "" if name in ("", "message") else f"event: {name}\n"
    line = data.replace("\r", "").replace("\n", "")
    return f"{head}data: {line}\n\n".encode()


def describe_ending(reason: object) -> str:
    if reason:
        return f"The reply ended with the reason {reason!r}"
    return "The stream ended before the reply did"

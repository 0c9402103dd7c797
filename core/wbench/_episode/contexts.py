"""What a model was sent at each turn, logged so that no message is written twice.

Conversations form a tree. Messages are numbered in the order of the log, and a turn's `context` has only
those that the tree lacks: `follows` is the number of the message before them, and the last one is the reply.
A message that equals an earlier one is given as that one's number. `tools` is there when it differs from the
last turn's.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from wbench._contract.codec import json_text
from wbench._episode.events import Event, Turn

_Json = Mapping[str, Any]


@attrs.frozen
class Context:
    """A conversation as a model was sent it, followed by the model's last reply.

    Attributes:
        messages: As `Turn.messages`; `tools` is as `Turn.tools`.
        replies: The positions of the replies that the model wrote in this context. It may hold others, such
            as those that were kept when a conversation was shortened.
    """

    messages: Sequence[Mapping[str, Any]]
    tools: Sequence[Mapping[str, Any]]
    replies: Sequence[int]


class ContextLog:
    """The tree of an episode's messages."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._messages: list[_Json] = []
        self._parents: list[int | None] = []
        self._children: dict[int | None, list[int]] = {}
        self._by_digest: dict[bytes, int] = {}
        self._tool_sets: list[Sequence[_Json]] = [[]]
        self._last_tool_set = 0
        self._turns: list[tuple[int, int]] = []  # The number of each turn's set of tools, and of its reply.
        self._last_known: list[_Json] = []  # What the tree had of the last request, and where that ended.
        self._last_follows: int | None = None
        for event in events:
            if event.kind == "turn":
                self.add(event.data)

    def entry(self, turn: Turn) -> dict[str, Any]:
        """The fields that log a turn's messages. The tree changes only when they are given to `add`."""
        if not turn.messages:
            return {}
        follows, known = self._find(list(turn.messages[:-1]))
        new = [self._by_digest.get(_digest(message), message) for message in turn.messages[known:]]
        context: dict[str, Any] = {"follows": follows, "messages": new}
        if list(turn.tools) != self._tool_sets[self._last_tool_set]:
            context["tools"] = turn.tools
        return {"context": context}

    def add(self, turn_data: _Json) -> None:
        if not (context := turn_data.get("context")):
            return
        if "tools" in context:
            if context["tools"] not in self._tool_sets:
                self._tool_sets.append(context["tools"])
            self._last_tool_set = self._tool_sets.index(context["tools"])
        number = context["follows"]
        if number is not None and number not in range(len(self._messages)):
            raise LookupError(f"The log has lost message {number}.")
        for message in context["messages"]:
            number = self._append(number, self._messages[message] if isinstance(message, int) else message)
        self._turns.append((self._last_tool_set, number))

    def contexts(self) -> list[Context]:
        """One for each turn that no later turn went on from."""
        turns = dict.fromkeys((tools, self._first_equal(reply)) for tools, reply in self._turns)
        followed: set[tuple[int, int | None]] = set()
        answered: set[tuple[int, int | None]] = set()
        for tools, reply in turns:
            number = self._parents[reply]
            while number is not None and (tools, number) not in followed:
                followed.add((tools, number))
                if self._messages[number].get("role") == "assistant":
                    answered.add((tools, self._parents[number]))
                number = self._parents[number]
        contexts = []
        for tools, reply in turns:
            # An agent puts words in place of a blank reply, since servers reject one.
            was_replaced = _is_blank(self._messages[reply]) and (tools, self._parents[reply]) in answered
            if (tools, reply) not in followed and not was_replaced:
                path = self._path(reply)
                replies = [position for position, number in enumerate(path) if (tools, number) in turns]
                contexts.append(Context([self._messages[n] for n in path], self._tool_sets[tools], replies))
        return contexts

    def _find(self, request: list[_Json]) -> tuple[int | None, int]:
        """The number of the last of these messages that the tree has, and how many it has."""
        if request[: len(self._last_known)] != self._last_known:  # Most requests go on from the last.
            self._last_known, self._last_follows = [], None
        for message in request[len(self._last_known) :]:
            if (child := self._child(self._last_follows, message)) is None:
                break
            self._last_known.append(self._messages[child])
            self._last_follows = child
        return self._last_follows, len(self._last_known)

    def _append(self, parent: int | None, message: _Json) -> int:
        number = len(self._messages)
        self._messages.append(message)
        self._parents.append(parent)
        self._children.setdefault(parent, []).append(number)
        self._by_digest.setdefault(_digest(message), number)
        return number

    def _child(self, parent: int | None, message: _Json) -> int | None:
        for number in self._children.get(parent, ()):
            if self._messages[number] == message:
                return number
        return None

    def _first_equal(self, reply: int) -> int:
        """A model may give one reply twice in one context. Later turns follow the first."""
        siblings = self._children[self._parents[reply]]
        return next(number for number in siblings if self._messages[number] == self._messages[reply])

    def _path(self, last: int) -> list[int]:
        path = [last]
        while (parent := self._parents[path[-1]]) is not None:
            path.append(parent)
        return path[::-1]


def read_contexts(events: Iterable[Event]) -> list[Context]:
    """The distinct contexts in an episode's log, in the order of their last replies.

    A conversation that only grew has one. Turns that were logged without their messages give none.
    """
    return ContextLog(events).contexts()


def _digest(message: _Json) -> bytes:
    return hashlib.sha256(json_text(message).encode()).digest()


def _is_blank(reply: _Json) -> bool:
    return not (reply.get("tool_calls") or str(reply.get("content") or "").strip())

"""Messages and tools in the form of OpenAI's chat API, in which a run's log keeps them.

It is what pydantic-ai sends to a chat server, but for empty fields of reasoning, which come and go. For other
APIs it is a translation, without their signatures and marks for caching.
"""

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ImageUrl,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    TextContent,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

Json = dict[str, Any]


class ChatForm:
    """Converts one episode's requests. What a request repeats of the one before is not done again."""

    def __init__(self) -> None:
        self._parts: list[list[Json]] = []  # A copy of each message's, since an agent may edit them in place.
        self._forms: list[list[Json]] = []

    def messages(self, request: Sequence[ModelMessage], reply: ModelResponse) -> list[Json]:
        """A request's messages, followed by the reply to it."""
        parts = [[*map(vars, message.parts)] for message in request]
        known = [*map(operator.eq, parts, self._parts), False].index(False)
        self._parts[known:] = [[*map(dict, each)] for each in parts[known:]]
        self._forms[known:] = map(_message, request[known:])
        chat = list(itertools.chain.from_iterable(self._forms))
        requests = (message for message in reversed(request) if isinstance(message, ModelRequest))
        if instructions := next((message.instructions for message in requests), None):
            position = next((n for n, message in enumerate(chat) if message["role"] != "system"), len(chat))
            chat.insert(position, {"role": "system", "content": instructions})
        return [*chat, _response(reply)]


def chat_tool(tool: ToolDefinition) -> Json:
    function = {"name": tool.name, "description": tool.description or ""}
    return {"type": "function", "function": function | {"parameters": tool.parameters_json_schema}}


def _message(message: ModelMessage) -> list[Json]:
    if isinstance(message, ModelRequest):
        return list(_request(message))
    answer = _response(message)
    return [answer] if answer["content"] is not None or "tool_calls" in answer else []


def _request(message: ModelRequest) -> Iterator[Json]:
    """A tool's result cannot hold pictures, so they follow in a user's message."""
    pictures: list[UserContent] = []
    for part in message.parts:
        if isinstance(part, SystemPromptPart):
            yield {"role": "system", "content": part.content}
        elif isinstance(part, UserPromptPart):
            yield _user(part.content)
        elif isinstance(part, ToolReturnPart):
            text, files = part.model_response_str_and_user_content()
            pictures += files
            yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": text}
        elif isinstance(part, RetryPromptPart) and part.tool_name:
            yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.model_response()}
        elif isinstance(part, RetryPromptPart):
            yield _user(part.model_response())
    if pictures:
        yield _user(pictures)


def _user(content: str | Sequence[UserContent]) -> Json:
    if isinstance(content, str):
        return {"role": "user", "content": content}
    return {"role": "user", "content": [part for item in content if (part := _content_part(item))]}


def _content_part(item: UserContent) -> Json | None:
    """Only text and pictures are kept."""
    if isinstance(item, str | TextContent):
        return {"type": "text", "text": item if isinstance(item, str) else item.content}
    if isinstance(item, ImageUrl):
        return {"type": "image_url", "image_url": {"url": item.url}}
    if isinstance(item, BinaryContent) and item.is_image:
        return {"type": "image_url", "image_url": {"url": item.data_uri}}
    return None


def _response(message: ModelResponse) -> Json:
    """Reasoning goes back where it came from: between tags in the text, or in a field of its own."""
    texts: dict[str, list[str]] = {}
    calls = []
    for part in message.parts:
        if isinstance(part, TextPart):
            texts.setdefault("content", []).append(part.content)
        elif isinstance(part, ThinkingPart) and part.content:
            field = part.id if part.id in ("content", "reasoning") else "reasoning_content"
            text = f"<think>\n{part.content}\n</think>" if field == "content" else part.content
            texts.setdefault(field, []).append(text)
        elif isinstance(part, ToolCallPart):
            function = {"name": part.tool_name, "arguments": part.args_as_json_str()}
            calls.append({"id": part.tool_call_id, "type": "function", "function": function})
    chat: Json = {"role": "assistant", "content": None}
    chat |= {field: "\n\n".join(pieces) for field, pieces in texts.items()}
    return chat | {"tool_calls": calls} if calls else chat

"""Messages and tools in the form of OpenAI's chat API, in which a run's log keeps them.

It is what pydantic-ai sends to a chat server, but for empty fields of reasoning, which come and go. For other
APIs it is a translation, without their signatures and marks for caching.
"""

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
        self._converted: list[tuple[list[Json], list[Json]]] = []  # Each message's parts, and its chat form.

    def messages(self, request: Sequence[ModelMessage], reply: ModelResponse) -> list[Json]:
        """A request's messages, followed by the reply to it."""
        converted = self._converted
        chat: list[Json] = []
        instructions = None
        for index, message in enumerate(request):
            parts = list(map(vars, message.parts))
            if index == len(converted) or converted[index][0] != parts:
                converted[index:] = [(list(map(dict, parts)), _message(message))]
            chat += converted[index][1]
            if isinstance(message, ModelRequest):
                instructions = message.instructions
        if instructions:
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

"""What is sent to a model, as pydantic-ai's messages."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.models.dialects import BLANK, NO_PICTURE, PICTURE_FOLLOWS
from wbench_adapters.models.pricing import TOKENS_PER_PICTURE, tokens_in

Prompt = str | wbench.Observation | Sequence[ModelMessage]


def messages_of(prompt: Prompt, system: str) -> list[ModelMessage]:
    opening: list[ModelRequestPart] = [SystemPromptPart(system)] if system else []
    if isinstance(prompt, str):
        prompt = wbench.Observation(prompt)
    if isinstance(prompt, wbench.Observation):
        return [ModelRequest([*opening, UserPromptPart(content_of(prompt.text, prompt.images))])]
    return [ModelRequest(opening), *prompt] if opening else list(prompt)


def content_of(text: str, images: Sequence[wbench.Image]) -> str | list[str | BinaryContent]:
    """Servers reject a blank message."""
    text = text if text.strip() else BLANK
    pictures = [BinaryContent(image.data, media_type=image.media_type) for image in images]
    return [text, *pictures] if pictures else text


def definition_of(tool: wbench.Tool) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name,
        description=tool.description,
        parameters_json_schema=dict(tool.parameters),
        strict=False,
    )


def has_pictures(messages: Sequence[ModelMessage]) -> bool:
    return any(isinstance(item, BinaryContent) for item in _contents(messages))


def without_pictures(messages: Sequence[ModelMessage], binds_thinking: bool) -> list[ModelMessage]:
    """A sentence stands for each. The result is plain text, since some servers take no list of parts."""

    def in_words(part: Any) -> Any:
        if not _pictures_in(part):
            return part
        texts = [NO_PICTURE if isinstance(item, BinaryContent) else str(item) for item in part.content]
        return dataclasses.replace(part, content="\n\n".join(texts))

    shown, has_changed = [], False
    for message in messages:
        if isinstance(message, ModelRequest) and any(map(_pictures_in, message.parts)):
            message, has_changed = (
                dataclasses.replace(message, parts=list(map(in_words, message.parts))),
                True,
            )
        shown.append(without_thinking(message) if has_changed and binds_thinking else message)
    return shown


def with_pictures_apart(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """A chat server gets a tool's pictures in a user's message. Some take that only after a reply."""
    shown: list[ModelMessage] = []
    for message in messages:
        parts: list[Any] = list(message.parts)
        pictures = []
        for place, part in enumerate(parts):
            if isinstance(part, ToolReturnPart) and (own := _pictures_in(part)):
                texts = [str(item) for item in _items(part) if not isinstance(item, BinaryContent)]
                parts[place] = dataclasses.replace(part, content="\n\n".join(texts))
                pictures += own
        shown.append(ModelRequest(parts) if pictures else message)
        if pictures:
            shown += [ModelResponse([TextPart(PICTURE_FOLLOWS)]), ModelRequest([UserPromptPart(pictures)])]
    return shown


def without_thinking(message: ModelMessage) -> ModelMessage:
    if isinstance(message, ModelRequest):
        return message
    parts = [part for part in message.parts if not isinstance(part, ThinkingPart)]
    return dataclasses.replace(message, parts=parts or [TextPart(BLANK)])


def guess_tokens(messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = ()) -> int:
    contents = list(_contents(messages))
    texts = [item for item in contents if not isinstance(item, BinaryContent)]
    schemas = [(tool.name, tool.description, tool.parameters_json_schema) for tool in tools]
    return tokens_in([*texts, *schemas]) + (len(contents) - len(texts)) * TOKENS_PER_PICTURE


def _contents(messages: Sequence[ModelMessage]) -> Iterator[object]:
    for message in messages:
        for part in message.parts:
            if isinstance(part, ToolCallPart):
                yield from (part.tool_name, part.args)
            else:
                yield from _items(part)


def _items(part: object) -> list[object]:
    content = getattr(part, "content", "")
    return content if isinstance(content, list) else [content]


def _pictures_in(part: object) -> list[BinaryContent]:
    return [item for item in _items(part) if isinstance(item, BinaryContent)]

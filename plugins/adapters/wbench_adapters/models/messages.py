"""What is sent to a model, as pydantic-ai's messages."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    SystemPromptPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.models.pricing import TOKENS_PER_PICTURE, tokens_in
from wbench_adapters.models.stand_ins import BLANK, NO_PICTURE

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


def without_pictures(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """A sentence stands for each. The result is plain text, since some servers take no list of parts."""

    def in_words(part: Any) -> Any:
        content = getattr(part, "content", None)
        if not (isinstance(content, list) and any(isinstance(item, BinaryContent) for item in content)):
            return part
        texts = [NO_PICTURE if isinstance(item, BinaryContent) else str(item) for item in content]
        return dataclasses.replace(part, content="\n\n".join(texts))

    return [
        dataclasses.replace(message, parts=list(map(in_words, message.parts)))
        if isinstance(message, ModelRequest)
        else message
        for message in messages
    ]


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
                content = getattr(part, "content", "")
                yield from content if isinstance(content, list) else [content]

"""A model's reply, made safe to log and to act on."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import pydantic
import pydantic_core
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench.kit import split_reasoning
from wbench_adapters.models.calls import call_as_meant

_MESSAGE = pydantic.TypeAdapter(ModelResponse)


@attrs.frozen
class Reply:
    """A model's reply: it ended, was cut at its length, or was refused.

    Attributes:
        message: As pydantic-ai has it, to go into the messages of a later request.
        estimate: What limits are charged if the provider gave no token counts.
        model: The model that answered, and `host` who served it, where the reply names them.
        messages: The request and this reply for the log, and `tools` likewise. Empty in one from the log.
        unreadable_call: If the server could not read a call that the model wrote, what it said of that.
    """

    message: ModelResponse
    usage: wbench.Usage
    estimate: wbench.Usage | None = None
    model: str = ""
    host: str = ""
    messages: Sequence[Mapping[str, Any]] = attrs.field(default=(), repr=False)
    tools: Sequence[Mapping[str, Any]] = attrs.field(default=(), repr=False)
    unreadable_call: str = ""

    @property
    def text(self) -> str:
        """The answer, without reasoning."""
        return self.message.text or ""

    @property
    def reasoning(self) -> str:
        return self.message.thinking or ""

    @property
    def calls(self) -> list[ToolCallPart]:
        """Each has a `tool_name`, and `args` as the JSON text that the model wrote."""
        return self.message.tool_calls

    @property
    def truncated(self) -> bool:
        return self.message.finish_reason == "length"

    @property
    def refused(self) -> bool:
        return self.message.finish_reason == "content_filter"

    @property
    def prompt_tokens(self) -> int:
        """The prompt's size. `usage` has more when the reply took several requests, each with the prompt."""
        # pydantic-ai keeps the size under this key of the messages that it saves, and has no call for it.
        recorded = (self.message.metadata or {}).get("__pydantic_ai__", {})
        return int(recorded.get("context_input_tokens") or self.usage.input_tokens)

    def to_turn(self, **state: Any) -> wbench.Turn:
        """For `Seat.turn` to log. `state` is JSON of the agent's own."""
        message = _MESSAGE.dump_python(self.message, mode="json", exclude_none=True, exclude={"usage"})
        if self.unreadable_call:
            state["unreadable_call"] = self.unreadable_call
        return wbench.Turn(
            text=self.text,
            reasoning=self.reasoning,
            usage=self.usage,
            estimate=self.estimate,
            truncated=self.truncated,
            model=self.model,
            host=self.host,
            messages=self.messages,
            tools=self.tools,
            state=state | {"reply": message},
        )

    @classmethod
    def from_turn(cls, turn: wbench.Turn) -> Self:
        message = _MESSAGE.validate_python(turn.state["reply"])
        unreadable = turn.state.get("unreadable_call", "")
        return cls(message, turn.usage, turn.estimate, turn.model, turn.host, unreadable_call=unreadable)


def tidy(message: ModelResponse, tools: Sequence[ToolDefinition], starts_in_thought: bool) -> None:
    """Give a reply the same parts whichever server delivered it."""
    _make_encodable(message)
    _split_off_reasoning(message, starts_in_thought)
    schemas = {tool.name: tool.parameters_json_schema for tool in tools}
    for call in message.tool_calls:
        call.tool_name, call.args = call_as_meant(call.tool_name, str(call.args), schemas)


def _make_encodable(message: ModelResponse) -> None:
    """JSON can carry half a surrogate pair, which can be neither logged nor sent back as UTF-8."""
    for part in message.parts:
        if isinstance(part, TextPart | ThinkingPart):
            part.content = _encodable(part.content)
        elif isinstance(part, ToolCallPart):
            text = (
                part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)
            )
            part.args = _encodable(text)
            part.tool_name = _encodable(part.tool_name)


def _split_off_reasoning(message: ModelResponse, starts_in_thought: bool) -> None:
    """Turn reasoning that is left in the text into a part of its own.

    `starts_in_thought` says that the chat template opens a thought. Then a reply that was cut before any tag
    is all reasoning.
    """
    text = message.text or ""
    reasoning, answer = split_reasoning(text)
    if answer == text:
        has_thought = message.thinking or message.usage.output_reasoning_tokens
        if has_thought or not (starts_in_thought and message.finish_reason == "length"):
            return
        reasoning, answer = text, ""
    # With this id the library sends a thought back as it came, between tags.
    thought = ThinkingPart(reasoning, id="content", provider_name=message.provider_name)
    split = [part for part in (thought, TextPart(answer)) if part.content]
    thoughts = [part for part in message.parts if isinstance(part, ThinkingPart)]
    others = [part for part in message.parts if not isinstance(part, TextPart | ThinkingPart)]
    message.parts = [*thoughts, *split, *others]


def parse_arguments(call: ToolCallPart) -> object:
    """Raises `ValueError` unless they are JSON that the log can hold, which 1e999 is not."""
    arguments = pydantic_core.from_json(str(call.args or "{}"))
    json.dumps(arguments, allow_nan=False)
    return arguments


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()

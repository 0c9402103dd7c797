"""A model's reply, made safe to log and to act on."""

import json
from typing import Any

import pydantic
import pydantic_core
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart

_REPLY = pydantic.TypeAdapter(ModelResponse)


def mend(reply: ModelResponse) -> None:
    """JSON can carry half a surrogate pair, which can be neither logged nor sent back as UTF-8."""
    for part in reply.parts:
        if isinstance(part, TextPart | ThinkingPart):
            part.content = _encodable(part.content)
        elif isinstance(part, ToolCallPart):
            text = (
                part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)
            )
            part.args = _encodable(text)
            part.tool_name = _encodable(part.tool_name)


def reply_to_json(reply: ModelResponse) -> Any:
    """Without its usage, which the turn holds."""
    return _REPLY.dump_python(reply, mode="json", exclude_none=True, exclude={"usage"})


def reply_from_json(value: Any) -> ModelResponse:
    return _REPLY.validate_python(value)


def parse_arguments(call: ToolCallPart) -> object:
    """Raises `ValueError` unless they are JSON that the log can hold, which 1e999 is not."""
    arguments = pydantic_core.from_json(str(call.args or "{}"))
    json.dumps(arguments, allow_nan=False)
    return arguments


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()

"""A tool call as a person types it: `tool value name=value`."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wbench import Tool, UsageError, read_text

MAX_FILE_BYTES = 1_000_000
_MAX_QUOTED_LENGTH = 40
_NAME = re.compile(r"\s*(?:(\w+)=)?")
_WORD = re.compile(r"'([^']*)'|(\S*)")


def usage(tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    names = (name.upper() if name in required else f"[{name.upper()}]" for name in parameters_of(tool))
    return " ".join([tool.name, *names])


def parameters_of(tool: Tool) -> Mapping[str, Mapping[str, Any]]:
    parameters: Mapping[str, Mapping[str, Any]] = tool.parameters.get("properties", {})
    return parameters


def parse_arguments(tool: Tool, text: str) -> dict[str, Any]:
    """Values without a name fill the free parameters in order. Raises `UsageError`."""
    parameters, pairs = parameters_of(tool), list(_split(text.strip()))
    free = iter([name for name in parameters if name not in dict(pairs)])
    arguments = {}
    for given_name, word in pairs:
        if not (name := given_name or next(free, None)):
            raise UsageError(f"Too many values. Put a text with spaces in quotes. Usage: {usage(tool)}")
        arguments[name] = value_of(_unquoted(word), parameters.get(name, {}))
    return arguments


def value_of(text: str, schema: Mapping[str, Any]) -> Any:
    """Text stays text where the parameter takes it, so that `5` can be a line of code. All else is JSON."""
    if any(choice.get("type") == "string" for choice in schema.get("anyOf", [schema])):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _split(text: str) -> Iterator[tuple[str | None, str]]:
    position = 0
    while position < len(text):
        name = _NAME.match(text, position)
        assert name
        position = _end_of_value(text, name.end())
        yield name[1], text[name.end() : position]


def _end_of_value(text: str, start: int) -> int:
    if text.startswith("<", start):
        start += 1
    if not text.startswith(('"', "[", "{"), start):
        word = _WORD.match(text, start)
        assert word
        return word.end()
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)[1]
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{text[start:][:_MAX_QUOTED_LENGTH]} is not JSON: {getattr(error, 'msg', error)}."
        ) from None


def _unquoted(word: str) -> str:
    if word.startswith("<"):
        return read_text(Path(_unquoted(word[1:])).expanduser(), MAX_FILE_BYTES)
    if word.startswith('"'):
        return str(json.loads(word, strict=False))
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] == "'" else word

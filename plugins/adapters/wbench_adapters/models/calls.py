"""A tool call as the model meant it, where a server has bent it. It imports no provider's library."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from wbench_adapters.models import dialects

_Schema = Mapping[str, Any]
_CONTAINERS = {"array": list, "object": dict}


def call_as_meant(name: str, arguments: str, schemas: Mapping[str, _Schema]) -> tuple[str, str]:
    """The name and the arguments' JSON. Each changes only where the tools' schemas leave no doubt."""
    if name not in schemas:
        bare = dialects.MARKER_ON_A_NAME.sub("", name).strip().removeprefix(dialects.PREFIX_ON_A_NAME)
        name = bare if bare in schemas else name
    if name in schemas:
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(arguments)
            if (meant := _as_meant(value, schemas[name], schemas[name])) != value:
                arguments = json.dumps(meant)
    return name, arguments


def _as_meant(value: object, schema: object, root: _Schema) -> object:
    if not isinstance(value, str | list | dict):
        return value
    choices = _choices(schema, root)
    types = {choice.get("type") for choice in choices}
    if isinstance(value, str) and not types & {"string", None}:
        with contextlib.suppress(ValueError):
            parsed = json.loads(value)
            if any(isinstance(parsed, kind) for word, kind in _CONTAINERS.items() if word in types):
                value = parsed
    fitting = [choice for choice in choices if isinstance(value, _CONTAINERS.get(choice.get("type", ""), ()))]
    if len(fitting) != 1:
        return value
    [only] = fitting
    if isinstance(value, dict):
        properties, other = only.get("properties", {}), only.get("additionalProperties")
        return {key: _as_meant(item, properties.get(key, other), root) for key, item in value.items()}
    assert isinstance(value, list)
    leading = dict(enumerate(only.get("prefixItems", ())))
    return [_as_meant(item, leading.get(place, only.get("items")), root) for place, item in enumerate(value)]


def _choices(schema: object, root: _Schema) -> list[_Schema]:
    """The alternatives that a schema allows, each with one type or none."""
    if not isinstance(schema, Mapping):
        return [{}]
    if "$ref" in schema:
        return _choices(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2]), root)
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for alternative in alternatives for choice in _choices(alternative, root)]
    if isinstance(types := schema.get("type"), list):
        return [{**schema, "type": each} for each in types]
    return [schema]

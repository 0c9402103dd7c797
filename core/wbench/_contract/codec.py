"""Records to plain JSON values and back."""

import base64
import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import cattrs

_Record = TypeVar("_Record")


def to_json(record: object) -> Any:
    """Turn a record into dicts, lists, strings and numbers."""
    return _converter().unstructure(record)


def from_json(value: Any, kind: type[_Record]) -> _Record:
    """Turn the result of `to_json` back into a record."""
    return _converter().structure(value, kind)


def json_text(value: object) -> str:
    """JSON on one line. NumPy's numbers and arrays, sets and dataclasses become plain values."""
    return _ENCODER.encode(value)


def parse_json(text: str | bytes) -> Any:
    """As `json.loads`, in a third of the time. Equal keys are shared between calls."""
    import pydantic_core

    try:
        return pydantic_core.from_json(text)
    except ValueError:  # It also refuses half a surrogate pair and deep nesting, which an agent may write.
        return json.loads(text)


def as_logged(value: object) -> Any:
    """A value as a log gives it back, so that first play and a resumed episode meet the same."""
    return json.loads(json_text(value))


def _plain(value: Any) -> Any:
    import pydantic_core

    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else pydantic_core.to_jsonable_python(value)


_ENCODER = json.JSONEncoder(default=_plain)


@functools.cache
def _converter() -> "cattrs.Converter":
    import cattrs

    converter = cattrs.Converter(detailed_validation=False, unstruct_collection_overrides={tuple: list})
    converter.register_unstructure_hook(bytes, lambda data: base64.b64encode(data).decode())
    converter.register_structure_hook(bytes, lambda text, _: base64.b64decode(text))
    converter.register_unstructure_hook(Path, str)
    # A whole score stays whole, and so is never shown as 83.0.
    converter.register_structure_hook(float, lambda value, _: value if type(value) is int else float(value))
    return converter

"""Options are the attrs fields of a game, an agent or an executor: validation, help and record in one."""

import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import attrs

from wbench._contract.errors import UsageError, unknown

_Value = TypeVar("_Value")


def option(default: _Value, help: str, *validators: Any) -> _Value:
    """Declare an option with its help text and attrs validators. The validators do not see None."""
    validator: Any = attrs.validators.optional(list(validators)) if validators else None
    return attrs.field(default=default, validator=validator, metadata={"help": help})


@attrs.frozen
class Configurable:
    """A named part whose fields are its options. A trailing underscore, as in `from_`, is left off keys.

    Attributes:
        packages: Distributions whose versions a run records, besides wbench's and its plugins'.
    """

    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def description(cls) -> str:
        """The first line of the docstring."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def option_fields(cls) -> dict[str, "attrs.Attribute[Any]"]:
        return {field.name.removesuffix("_"): field for field in attrs.fields(cls) if field.init}

    @classmethod
    def configure(cls, options: Mapping[str, Any]) -> Self:
        """Build from values as typed on a command line or kept in JSON, or raise `UsageError`."""
        fields, values = cls.option_fields(), {}
        for key, value in options.items():
            field = fields.get(option_key(key))
            if field is None:
                raise UsageError(unknown(f"{cls.name} option", key, fields))
            values[field.alias or field.name] = _convert(key, value, _hints(cls)[field.name])
        try:
            return cls(**values)
        except ValueError as error:
            raise UsageError(f"Bad {cls.name} option: {error.args[0]}") from None

    def options(self) -> dict[str, Any]:
        """The options as plain JSON values, which `configure` takes back."""
        return {key: _plain(getattr(self, field.name)) for key, field in self.option_fields().items()}


def option_key(typed: str) -> str:
    return typed.replace("-", "_").removesuffix("_")


_hints: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _convert(key: str, value: Any, kind: Any) -> Any:
    import pydantic

    if value == "" and type(None) in typing.get_args(kind) and str not in typing.get_args(kind):
        return None  # As the listings show an unset option. As a path it would mean this folder.
    holds_tuple = any(typing.get_origin(part) is tuple for part in (kind, *typing.get_args(kind)))
    if holds_tuple and isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    try:
        adapter = pydantic.TypeAdapter(list[kind], config={"allow_inf_nan": False})
        [converted] = adapter.validate_python([value])
    except pydantic.ValidationError as error:
        raise UsageError(f"Bad value {value!r} for {key}: {error.errors()[0]['msg']}.") from None
    # An absolute path still holds when the run is resumed from another folder.
    return converted.expanduser().absolute() if isinstance(converted, Path) else converted


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return str(value.absolute()) if isinstance(value, Path) else value

"""Options are the attrs fields of a game, an agent or an executor: validation, help and record in one."""

import functools
import hashlib
import inspect
import re
import typing
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, ClassVar, Self, TypeVar

import attrs

from wbench._contract.errors import UsageError, unknown

_Value = TypeVar("_Value")
_FOLDERS_IN_TEXT = re.compile(
    r"""
    (?<![\w:/.~<-]) (?:/[^\s/"'<>]+)+ / (?=[^\s/])  # /home/name/
    | (?<![\w\\]) (?:[A-Za-z]: | \\{2,4}(?:\?\\+[A-Za-z]:|[\w.$-]+))  # C:, \\?\C: or \\server, and then
      (\\{1,2}|/) (?:[^\\/\n"<>:*?|]+ \1)+ (?=[^\s\\/])  # folders, which may hold spaces
    """,
    re.VERBOSE,
)
_FINGERPRINT_ROUNDS = 20_000  # Slow enough that nobody finds a random seed by trying them all.


def option(
    default: _Value,
    help: str,
    *validators: Any,
    changes_task: bool = True,
    secret: bool = False,
    runs_code: bool = False,
    assists: bool = False,
) -> _Value:
    """Declare an option with its help text and attrs validators. The validators do not see None.

    Args:
        changes_task: Whether a value other than the default makes a variant of a game, which ranks apart.
        secret: The value stays in the run's folder. Shared outputs show its fingerprint.
        runs_code: The value names code, such as a library to load. A game never takes it from a stored
            run, so it makes no variant either.
        assists: A value other than the default shows agents records or answers, so the run is never ranked.
    """
    validator: Any = attrs.validators.optional(list(validators)) if validators else None
    metadata = {
        "help": help,
        "changes_task": assists or (changes_task and not runs_code),
        "secret": secret,
        "runs_code": runs_code,
        "assists": assists,
    }
    return attrs.field(default=default, validator=validator, metadata=metadata)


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
        """The attrs field of each option, by its key."""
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

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """A copy with some options changed, which are given as for `configure`."""
        return self.configure({**self.options(), **options}) if options else self

    def options(self) -> dict[str, Any]:
        """The options as plain JSON values, which `configure` takes back."""
        return {key: _plain(getattr(self, field.name)) for key, field in self.option_fields().items()}

    def shared_options(self) -> dict[str, Any]:
        """The options for an output that people share: a secret's fingerprint, and a path's last name."""
        return shared_options(type(self), self.options())


def shared_options(kind: type[Configurable] | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """`kind` is None for a part that is not installed, whose secrets cannot be told from the rest."""
    fields = kind.option_fields() if kind else {}
    shared = {}
    for key, value in options.items():
        may_be_secret = key not in fields or fields[key].metadata.get("secret")
        is_set = value not in (None, "", [])
        shared[key] = fingerprint(str(value)) if may_be_secret and is_set else without_folders(value)
    return shared


def changed_options(part: Configurable) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values = part.options()
    fields = part.option_fields()
    return {key: value for key, value in values.items() if value != _plain(_default(part, fields[key]))}


def reference_paths(kind: type[Configurable], options: Mapping[str, Any]) -> dict[str, str]:
    """The options that name a file or folder and leave the task alone, such as an archive of records."""
    return {
        key: options[key]
        for key, field in kind.option_fields().items()
        if options.get(key)
        and Path in (hint := _hints(kind)[field.name], *typing.get_args(hint))
        and not field.metadata.get("changes_task", True)
        and not field.metadata.get("runs_code")
    }


@functools.lru_cache(maxsize=1024)
def fingerprint(secret: str) -> str:
    """The same for the same secret, which it does not give away."""
    digest = hashlib.pbkdf2_hmac("sha256", ascii(secret).encode(), b"wbench", _FINGERPRINT_ROUNDS)
    return f"secret-{digest.hex()[:8]}"


def without_folders(value: Any) -> Any:
    """Cut each absolute path in a text or a JSON value down to its last name."""
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    if isinstance(value, Mapping):
        return {key: without_folders(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    for path in () if "\n" in value else (PurePosixPath(value), PureWindowsPath(value)):
        if path.is_absolute():  # A run may come from another system than this one.
            return path.name
    return _FOLDERS_IN_TEXT.sub("", value)


def _default(part: Configurable, field: "attrs.Attribute[Any]") -> Any:
    default: Any = field.default
    if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
        return default.factory(part) if default.takes_self else default.factory()
    return default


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
    if not isinstance(converted, Path):
        return converted
    try:
        return converted.expanduser().absolute()  # It still holds when the run is resumed from elsewhere.
    except RuntimeError:
        raise UsageError(
            f"Bad value {value!r} for {key}: there is no such home. Give the full path."
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return str(value.absolute()) if isinstance(value, Path) else value

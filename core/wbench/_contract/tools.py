"""A tool is a typed method with a docstring. Its schema and its argument checks are derived."""

import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import attrs
from typing_extensions import TypedDict

from wbench._contract.errors import BadMove
from wbench._contract.records import Observation

_Method = TypeVar("_Method", bound=Callable[..., str | Observation])
_PROBLEMS_SHOWN = 5


def tool(method: _Method) -> _Method:
    """Offer a session's method to the agent.

    The docstring describes the tool, and `Annotated[int, "text"]` a parameter. Parameters are whatever
    pydantic can check: scalars, `Literal`, lists, tuples and dataclasses. The method returns text or an
    `Observation`, and raises `BadMove` to refuse the call.
    """
    method.__dict__["is_tool"] = True
    return method


@attrs.frozen
class Tool:
    """A tool as an agent sees it. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    _validate: Callable[[object], dict[str, Any]] = attrs.field(repr=False, eq=False)

    def parse(self, arguments: object) -> dict[str, Any]:
        """Check an agent's arguments and give them their declared types, or raise `BadMove`."""
        try:
            return self._validate(arguments)
        except ValueError as error:
            problems = typing.cast(Any, error).errors(include_input=False)[:_PROBLEMS_SHOWN]
            listed = "; ".join(
                f"{'.'.join(map(str, problem['loc']))[:80] or 'arguments'}: {problem['msg']}"
                for problem in problems
            )
            raise BadMove(f"Bad arguments for {self.name}: {listed}.") from None


@functools.cache
def tools_of(session_type: type) -> dict[str, Tool]:
    """The tools of a session class, in the order of their definition."""
    members = {name: member for base in reversed(session_type.__mro__) for name, member in vars(base).items()}
    return {name: _derive(name, member) for name, member in members.items() if hasattr(member, "is_tool")}


def _derive(name: str, method: Callable[..., Any]) -> Tool:
    import pydantic

    hints = typing.get_type_hints(method, include_extras=True)
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(method).parameters.values())[1:]:
        hint = hints[parameter.name]
        extras = typing.get_args(hint)[1:] if typing.get_origin(hint) is Annotated else ()
        description = next((extra for extra in extras if isinstance(extra, str)), None)
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = Annotated[hint, pydantic.Field(default, description=description)]
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)
    arguments = pydantic.with_config(config)(typing.cast(Any, TypedDict)(name, fields))
    adapter = pydantic.TypeAdapter(arguments)
    return Tool(name, inspect.getdoc(method) or "", adapter.json_schema(), adapter.validator.validate_python)

"""What each family draws: a stated goal, and programs for a column of three nodes that reach it."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import attrs

Code: TypeAlias = Sequence[str]  # A node's lines.
Column: TypeAlias = tuple[Code, Code, Code]  # From the top.


@attrs.frozen(kw_only=True)
class Goal:
    """The input is called IN, and the output OUT.

    Attributes:
        statement: Its lines.
        summary: For the game's small box.
        lua: Fills the empty tables `given` and `wanted` with a test, by the statement's plain meaning.
        definitions: Lua that runs once, before any test.
        witnesses: The first is the one that the goal was drawn from.
        stacks: The rows that have a stack. In the witnesses its port is called STACK.
        structure: What was drawn, but for names and the grid.
    """

    title: str
    statement: Sequence[str]
    summary: str
    lua: str
    definitions: str = ""
    witnesses: Sequence[Column]
    stacks: Sequence[int] = ()
    structure: str


def lines(code: str) -> list[str]:
    """Of code that is written with slashes between its lines. A label alone goes to the next line."""
    return [line.strip() for line in re.sub(r":[\s/]*", ":", code).split("/") if line.strip()]


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def lua_list(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def formula(terms: Iterable[tuple[str, int]]) -> str:
    """A sum of names with their factors, as both a reader and Lua take it. An empty name stands for 1."""
    text = ""
    for name, factor in terms:
        if factor:
            size = f"{abs(factor)}*{name}".removeprefix("1*") if name else abs(factor)
            text += f" {'-' if factor < 0 else '+'} {size}"
    return text.removeprefix(" + ").replace(" - ", "-", text.startswith(" - ")) or "0"

"""The one notation that tools take and views give: cells, waypoints and commands."""

import itertools
import re
from collections.abc import Iterable, Sequence

from wbench import BadMove, unknown
from wbench_spacechem.model.chemistry import ELEMENTS, Cell
from wbench_spacechem.model.naming import at
from wbench_spacechem.model.program import Command, Waypoint
from wbench_spacechem.model.solution import DIRECTED_OPS, Direction, Op

MAX_CHARACTERS = 10_000
DIRECTIONS = {direction.name.lower(): direction for direction in Direction}
COMMANDS = {op.value: op for op in Op if op not in (Op.ARROW, Op.PAUSE)}
"""A pause is legal in an export, but it can only fail a run, so no tool places one."""

_CELL = re.compile(r"[(\[]?\s*(?<![0-9.])(-?[0-9]{1,4})\s*,\s*(-?[0-9]{1,4})(?![0-9.])\s*[)\]]?")
_SEPARATOR = re.compile(r"[;\n→]|-?>")
_ELEMENTS = {name: e.number for e in ELEMENTS.values() for name in (e.symbol.lower(), str(e.number))}


def split_items(text: str) -> list[str]:
    if len(text) > MAX_CHARACTERS:
        raise BadMove(f"The text is over the limit of {MAX_CHARACTERS:,} characters.")
    return [" ".join(item.split()) for item in _SEPARATOR.split(text) if item.strip()]


def read_waypoint(item: str) -> Waypoint:
    cells = _CELL.findall(item)
    if len(cells) != 1:
        raise BadMove(f"Expected one cell such as 3,1 in {item[:40]!r}. Put a semicolon between cells.")
    [(x, y)] = cells
    return Waypoint((int(x), int(y)), _CELL.sub(" ", item).strip(" :"))


def read_cell(text: str) -> Cell:
    items = split_items(text)
    if len(items) != 1 or not _CELL.fullmatch(items[0]):
        raise BadMove(f"Expected a cell as x,y, such as 3,1, not {text[:40]!r}.")
    return read_waypoint(items[0]).cell


def read_command(text: str, listed: Iterable[str] = COMMANDS) -> Command:
    """Read `grab`, `flip_flop up` or `sense H down`. A refusal suggests the `listed` commands."""
    name, *rest = text.lower().split() or [""]
    if name in DIRECTIONS or name == Op.ARROW:
        raise BadMove(f"{text[:40]!r} is no command. A track's arrows follow from its waypoints.")
    if name not in COMMANDS:
        raise BadMove(f"Unknown command {name[:40]!r}. The commands are: {', '.join(listed)}.")
    op, direction, element = COMMANDS[name], None, 0
    if op is Op.SENSE:
        if not rest or rest[0] not in _ELEMENTS:
            raise BadMove(f"In {text[:40]!r}, sense needs an element's symbol or number, as in: sense H.")
        element = _ELEMENTS[rest.pop(0)]
    if op in DIRECTED_OPS and rest:
        if rest[0] not in DIRECTIONS:
            raise BadMove(unknown("direction", rest[0], DIRECTIONS))
        direction = DIRECTIONS[rest.pop(0)]
    if rest:
        raise BadMove(f"{text[:40]!r} is more than one command. A waldo has one command in a cell.")
    return Command(op, direction, element)


def expand(corners: Sequence[Cell], width: int, height: int) -> list[Cell]:
    """Every cell on the straight lines through some waypoints, in a grid of that size."""
    for x, y in corners:
        if not (0 <= x < width and 0 <= y < height):
            raise BadMove(f"{at((x, y))} is outside the grid: x is 0 to {width - 1}, y is 0 to {height - 1}.")
    cells = list(corners[:1])
    for (x, y), end in itertools.pairwise(corners):
        if x != end[0] and y != end[1]:
            raise BadMove(f"{at((x, y))} and {at(end)} share no row or column. Add the corner between them.")
        while (x, y) != end:
            x, y = _towards(x, end[0]), _towards(y, end[1])
            cells.append((x, y))
    return cells


def _towards(value: int, goal: int) -> int:
    return min(value + 1, goal) if goal > value else max(value - 1, goal)

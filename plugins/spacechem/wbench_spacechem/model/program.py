"""One waldo's program: its arrows and commands by cell, and the tracks that they make.

A program has a main track, which begins at the start, and a branch from each sense or flip-flop. A track ends
where it joins a track, or with the direction in which it leaves its last cell.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from wbench_spacechem.model.chemistry import ELEMENTS, Cell
from wbench_spacechem.model.naming import at
from wbench_spacechem.model.solution import REACTOR_HEIGHT, REACTOR_WIDTH, Direction, Instruction, Op, Waldo

_HEADINGS = {direction.step: direction for direction in Direction}
_CELLS = REACTOR_WIDTH * REACTOR_HEIGHT


class _Slot(NamedTuple):
    arrow: int


_NO_ARROW = _Slot(0)


class Waypoint(NamedTuple):
    """A cell with the words that stand beside it."""

    cell: Cell
    words: str = ""


def write_waypoints(waypoints: Iterable[Waypoint]) -> str:
    return "; ".join(f"{at(cell)} {words}".rstrip() for cell, words in waypoints)


def headings(cells: Sequence[Cell]) -> list[Direction]:
    """The direction of each step along neighbouring cells."""
    return [_HEADINGS[x1 - x0, y1 - y0] for (x0, y0), (x1, y1) in itertools.pairwise(cells)]


def corner_indices(cells: Sequence[Cell]) -> list[int]:
    """The places in a line of cells from which `expand` gives it back: its ends and its turns."""
    steps = headings(cells)
    return [i for i in range(len(cells)) if i in (0, len(steps)) or steps[i - 1] != steps[i]]


class Command(NamedTuple):
    """What fills a waldo's command slot in a cell. A track may supply the direction later."""

    op: Op
    direction: Direction | None = None
    element: int = 0

    def __str__(self) -> str:
        words = [self.op.value]
        if self.op is Op.SENSE:
            words.append(ELEMENTS[self.element].symbol)
        if self.direction is not None:
            words.append(self.direction.name.lower())
        return " ".join(words)


class Track(NamedTuple):
    """Neighbouring cells. `exit` is the heading out of the last, or None where it joins a track."""

    cells: tuple[Cell, ...]
    exit: Direction | None

    @property
    def headings(self) -> list[Direction]:
        """The direction out of each cell, as far as the track says."""
        return headings(self.cells) + ([] if self.exit is None else [self.exit])


class Program:
    """One waldo's arrows and commands by cell, and the tracks that they make."""

    def __init__(self, instructions: Iterable[Instruction], waldo: Waldo) -> None:
        self.arrows: dict[Cell, Direction] = {}
        self.commands: dict[Cell, Command] = {}
        for owner, op, x, y, direction, element in instructions:
            if owner is waldo and op is Op.ARROW and direction is not None:
                self.arrows[x, y] = direction
            elif owner is waldo:
                self.commands[x, y] = Command(op, direction, element)
        self.tracks = list(self._trace())

    def __str__(self) -> str:
        """The text that the tool `set_reactor` takes, one track to a line."""
        return "\n| ".join(self._write(track, is_main=track is self.tracks[0]) for track in self.tracks)

    @property
    def is_empty(self) -> bool:
        """Whether the waldo has nothing but its start."""
        return not self.arrows and len(self.commands) == 1

    def contents(self, cell: Cell) -> list[str]:
        """A cell's arrow and command, in the order in which they act."""
        arrow = [f"arrow {self.arrows[cell].name.lower()}"] if cell in self.arrows else []
        return arrow + ([str(self.commands[cell])] if cell in self.commands else [])

    def _trace(self) -> Iterator[Track]:
        slots = [_NO_ARROW] * _CELLS
        for cell, direction in self.arrows.items():
            slots[_number(cell)] = _Slot(direction + 1)
        directed = {cell: it.direction for cell, it in self.commands.items() if it.direction is not None}
        start = next(cell for cell, command in self.commands.items() if command.op is Op.START)
        pending = [(start, self.arrows.get(start, directed.pop(start)))]
        exits, route = [0] * _CELLS, [0] * (_CELLS * len(Direction) + 1)
        exits[_number(start)] = 1 << pending[0][1]
        while pending:
            cell, heading = pending.pop(0)
            length = follow(slots, MOVES, exits, route, _number(cell), heading)
            track = _as_track(cell, heading, route[:length])
            pending += [(cell, directed.pop(cell)) for cell in track.cells if cell in directed]
            yield track

    def _write(self, track: Track, is_main: bool) -> str:
        corners = corner_indices(track.cells)
        # The cells where a branch begins and where a track joins are spelt out elsewhere.
        own = range(0 if is_main else 1, len(track.headings))
        waypoints = []
        for index, cell in enumerate(track.cells):
            command = self.commands.get(cell) if index in own else None
            if command or index in corners:
                words = "start" if command and command.op is Op.START else str(command or "")
                waypoints.append(Waypoint(cell, words))
        ending = "" if track.exit is None else f"; {track.exit.name.lower()}"
        return write_waypoints(waypoints) + ending


def cell_ahead(cell: Cell, heading: Direction) -> Cell | None:
    x, y = cell[0] + heading.step[0], cell[1] + heading.step[1]
    return (x, y) if 0 <= x < REACTOR_WIDTH and 0 <= y < REACTOR_HEIGHT else None


def _number(cell: Cell) -> int:
    return cell[0] * REACTOR_HEIGHT + cell[1]


def _move(number: int, heading: Direction) -> int:
    ahead = cell_ahead(divmod(number, REACTOR_HEIGHT), heading)
    return _number(ahead) - number if ahead else 0


MOVES = [[_move(number, heading) for number in range(_CELLS)] for heading in Direction]
"""By heading and cell, how far a waldo moves: zero at a wall. Cells are numbered down the columns."""


def follow(slots: Any, moves: Any, exits: Any, route: Any, cell: int, heading: int) -> int:
    """Walk on from a cell until the waldo leaves one in a way that `exits` has already, and give the length.

    `route` gets `cell * 4 + heading` for each cell that it comes to. At a wall that is the same cell again.
    A slot's arrow is a direction plus one, or zero. The search compiles this function too, so it uses only
    what numba can.
    """
    length = 0
    while True:
        cell += moves[heading][cell]
        if slots[cell].arrow:
            heading = slots[cell].arrow - 1
        route[length] = cell * 4 + heading
        length += 1
        if exits[cell] & (1 << heading):
            return length
        exits[cell] |= 1 << heading


def _as_track(cell: Cell, heading: Direction, route: Sequence[int]) -> Track:
    cells = [cell]
    for place in route:
        number, way = divmod(place, len(Direction))
        if number == _number(cells[-1]):
            return Track(tuple(cells), heading)
        cells.append(divmod(number, REACTOR_HEIGHT))
        heading = Direction(way)
    return Track(tuple(cells), None)

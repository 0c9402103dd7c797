"""One waldo's program: its arrows and commands by cell, and the tracks that they make.

A program has a main track, which begins at the start, and a branch from each sense or flip-flop. A track ends
where it joins a track, or with the direction in which it leaves its last cell.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wbench_spacechem.model.chemistry import ELEMENTS, Cell
from wbench_spacechem.model.paths import Waypoint, corner_indices, headings, write_waypoints
from wbench_spacechem.model.solution import REACTOR_HEIGHT, REACTOR_WIDTH, Direction, Instruction, Op, Waldo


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
        directed = {cell: it.direction for cell, it in self.commands.items() if it.direction is not None}
        start = next(cell for cell, command in self.commands.items() if command.op is Op.START)
        first = (start, self.arrows.get(start, directed[start]))
        del directed[start]
        left, pending = {first}, [first]
        while pending:
            track = self._follow(*pending.pop(0), left)
            pending += [(cell, directed.pop(cell)) for cell in track.cells if cell in directed]
            yield track

    def _follow(self, cell: Cell, heading: Direction, left: set[tuple[Cell, Direction]]) -> Track:
        """Walk to a wall, or until the waldo leaves a cell in a way that it has `left` it before."""
        cells = [cell]
        while ahead := cell_ahead(cells[-1], heading):
            cells.append(ahead)
            heading = self.arrows.get(ahead, heading)
            if (ahead, heading) in left:
                return Track(tuple(cells), None)
            left.add((ahead, heading))
        return Track(tuple(cells), heading)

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

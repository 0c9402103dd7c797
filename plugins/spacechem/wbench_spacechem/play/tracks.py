"""Reading tracks: from an agent's waypoints to arrows and commands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from wbench import BadMove
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.naming import at
from wbench_spacechem.model.program import Command, Program, Track, Waypoint, cell_ahead
from wbench_spacechem.model.solution import (
    DIRECTED_OPS,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    Direction,
    Instruction,
    Op,
    Waldo,
)
from wbench_spacechem.play import notation
from wbench_spacechem.play.notation import DIRECTIONS

_BRANCHING = (Op.SENSE, Op.FLIP_FLOP)
_Visits = defaultdict[Cell, set[tuple[Direction, Direction]]]
"""For each cell, the headings with which the waldo arrives and leaves."""


def read_program(text: str, waldo: Waldo, listed: Iterable[str] = notation.COMMANDS) -> list[Instruction]:
    """The commands on some tracks, with the fewest arrows that keep a waldo on them. Raises `BadMove`."""
    notation.split_items(text)  # The size limit holds for all tracks together.
    commands: dict[Cell, Command] = {}
    tracks = [_read_track(part, commands, listed) for part in text.split("|")]
    start = tracks[0].cells[0]
    if commands.setdefault(start, Command(Op.START)).op is not Op.START:
        raise BadMove(
            f"The start fills the command slot of the first waypoint, {at(start)}. "
            f"Begin the track at least one cell before {commands[start]}."
        )
    for index, track in enumerate(tracks):
        origin = track.cells[0]
        if index and (origin not in commands or commands[origin].op not in _BRANCHING):
            raise BadMove(f"A branch begins on a sense or flip_flop, and {at(origin)} has neither.")
        _merge(commands, origin, commands[origin]._replace(direction=track.headings[0]))
    for cell, command in commands.items():
        if command.op is Op.START and cell != start:
            raise BadMove(f"The start is the first waypoint, {at(start)}, so it cannot be at {at(cell)}.")
        if command.op in DIRECTED_OPS and command.direction is None:
            raise BadMove(f"{command} at {at(cell)} needs a branch. Add: | {at(cell)}; and its waypoints.")
    arrows = [Instruction(waldo, Op.ARROW, *cell, way) for cell, way in _arrows(_visits(tracks))]
    return arrows + [Instruction(waldo, c.op, *cell, c.direction, c.element) for cell, c in commands.items()]


def extra_symbols(program: Program) -> list[Waypoint]:
    """The symbols that the tracks do not imply: those never reached, and arrows that make no turn."""
    visits = _visits(program.tracks)
    turns = {cell for cell, passes in visits.items() if any(one != other for one, other in passes)}
    arrows = [Waypoint(cell, program.contents(cell)[0]) for cell in program.arrows if cell not in turns]
    return sorted(arrows + [Waypoint(c, str(it)) for c, it in program.commands.items() if c not in visits])


def _read_track(text: str, commands: dict[Cell, Command], listed: Iterable[str]) -> Track:
    items = notation.split_items(text)
    exit = DIRECTIONS[items.pop().lower()] if items and items[-1].lower() in DIRECTIONS else None
    waypoints = [notation.read_waypoint(item) for item in items]
    cells = notation.expand([cell for cell, _ in waypoints], REACTOR_WIDTH, REACTOR_HEIGHT)
    track = Track(tuple(cells), exit)
    if not cells or not track.headings:
        raise BadMove("A track needs two different cells, or one cell and a direction, as in: 4,6; left")
    for cell, words in waypoints:
        if words:
            _merge(commands, cell, notation.read_command(words, listed))
    return track


def _merge(commands: dict[Cell, Command], cell: Cell, new: Command) -> None:
    """A cell may be named again with the same command, whose direction either mention may give."""
    old = commands.get(cell, new)
    directions = {old.direction, new.direction} - {None}
    if (old.op, old.element) != (new.op, new.element) or len(directions) > 1:
        raise BadMove(f"{at(cell)} would hold both {old} and {new}. A waldo has one command in a cell.")
    commands[cell] = new._replace(direction=directions.pop() if directions else None)


def _arrows(visits: _Visits) -> Iterator[tuple[Cell, Direction]]:
    for cell, passes in visits.items():
        turns = sorted(leaving for arriving, leaving in passes if arriving != leaving)
        if not turns:
            continue
        if others := sorted(leaving for _, leaving in passes if leaving != turns[0]):
            raise BadMove(
                f"The turn at {at(cell)} needs an arrow {turns[0].name.lower()}, but the waldo is also to "
                f"leave that cell heading {others[0].name.lower()}. An arrow acts on every visit, so a "
                "waldo's tracks cross only where both run straight."
            )
        yield cell, turns[0]


def _visits(tracks: Sequence[Track]) -> _Visits:
    visits: _Visits = defaultdict(set)
    first = tracks[0].headings[0]
    visits[tracks[0].cells[0]].add((first, first))
    for track in tracks:
        steps = track.headings
        for cell, arriving, leaving in zip(track.cells[1:], steps, steps[1:], strict=False):
            visits[cell].add((arriving, leaving))
    for track in tracks:
        if track.exit is None:
            cell, arriving = track.cells[-1], track.headings[-1]
            visits[cell].add((arriving, _way_on(cell, arriving, {leaving for _, leaving in visits[cell]})))
    return visits


def _way_on(cell: Cell, arriving: Direction, ways: set[Direction]) -> Direction:
    """Where a waldo goes from a track's last cell, which other parts of the tracks leave by `ways`."""
    if arriving in ways or not (ways or cell_ahead(cell, arriving)):
        return arriving
    if len(ways) == 1:
        return next(iter(ways))
    if ways:
        raise BadMove(f"A track ends at {at(cell)}, which is left in several directions. Join elsewhere.")
    raise BadMove(
        f"A track ends at {at(cell)}, from where nothing leads on. To close a loop, end on a cell that a "
        f"track passes. To let the waldo run straight on, add: ; {arriving.name.lower()}"
    )

"""Edits of arrows, and of the route between two steps."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.state import COLUMNS, DOWN, LEFT, NONE, RIGHT, ROWS, STEPS, UP, Record
from wbench_spacechem.search.designs.layout import DIRECTIONS, START
from wbench_spacechem.search.designs.programs import (
    NO_COMMAND,
    branches,
    command_at,
    command_of,
    kind_of,
    set_command,
    take_command,
)
from wbench_spacechem.search.designs.tracks import along, is_crossing
from wbench_spacechem.search.edits.commands import push_in
from wbench_spacechem.search.edits.editor import aimed, below, coin, lift, short_distance

_LONGEST_STRETCH = 14


@routine
def set_arrow(editor: Record) -> bool:
    aimed(editor)[0].slots[editor.aimed_cell].arrow = 1 + below(editor, DIRECTIONS)
    return True


@routine
def delete_arrow(editor: Record) -> bool:
    aimed(editor)[0].slots[editor.aimed_cell].arrow = 0
    return True


@routine
def slide_arrow(editor: Record) -> bool:
    """Turn earlier or later, and perhaps take the cell's command along."""
    program, track = aimed(editor)
    step = track.steps[editor.step]
    heading = step.heading if step.previous == NONE else track.steps[step.previous].heading
    cell = step.cell + STEPS[heading] * short_distance(editor)
    if not 0 <= cell < COLUMNS * ROWS:
        return False
    program.slots[cell].arrow, program.slots[step.cell].arrow = program.slots[step.cell].arrow, 0
    if coin(editor):
        set_command(program, cell, take_command(program, step.cell))
    return True


@routine
def reroute(editor: Record) -> bool:
    """Lay a stretch of track anew, with at most two bends, and put its commands back in their order."""
    program, track = aimed(editor)
    length = _lift_stretch(editor, 2 + below(editor, _LONGEST_STRETCH - 1))
    end = along(track, editor.step, length)
    end_cell = track.steps[end].cell
    if coin(editor):
        bend = _bend(editor, editor.aimed_cell // ROWS, end_cell // ROWS, COLUMNS)
        corners = bend * ROWS + editor.aimed_cell % ROWS, bend * ROWS + end_cell % ROWS
    else:
        bend = _bend(editor, editor.aimed_cell % ROWS, end_cell % ROWS, ROWS)
        corners = editor.aimed_cell // ROWS * ROWS + bend, end_cell // ROWS * ROWS + bend
    editor.route[0], editor.route_length = editor.aimed_cell, 1
    for corner in (corners[0], corners[1], end_cell):
        _extend_route(editor, program, corner)
    program.slots[end_cell].arrow = track.steps[end].heading + 1
    return _put_back(editor, end, length)


@routine
def _lift_stretch(editor: Record, most: int) -> int:
    """Clear the steps after the aimed one, up to a branch or a wall, and say how far away the end is."""
    program, track = aimed(editor)
    editor.loose_count = 0
    step = editor.step
    for length in range(1, most):
        step = track.steps[step].next
        cell = track.steps[step].cell
        if branches(kind_of(command_at(program, cell))) or step in (editor.step, track.steps[step].next):
            return length
        if not is_crossing(track, cell) or coin(editor):
            program.slots[cell].arrow = 0
            if command_at(program, cell) != NO_COMMAND:
                lift(editor, take_command(program, cell), step)
    return most


@routine
def _bend(editor: Record, one: int, other: int, size: int) -> int:
    """The line on which a route crosses over: mostly that of one of its ends."""
    line = one if coin(editor) else other
    return line if coin(editor) else min(max(line + short_distance(editor), 0), size - 1)


@routine
def _extend_route(editor: Record, program: Record, corner: int) -> None:
    """Go straight on to a cell in the same row or column as the route's last."""
    cell = editor.route[editor.route_length - 1]
    if cell == corner:
        return
    if cell // ROWS == corner // ROWS:
        heading = DOWN if corner > cell else UP
    else:
        heading = RIGHT if corner > cell else LEFT
    program.slots[cell].arrow = heading + 1
    while cell != corner:
        cell += STEPS[heading]
        editor.route[editor.route_length] = cell
        editor.route_length += 1


@routine
def _put_back(editor: Record, end: int, old_length: int) -> bool:
    """A command keeps its cell if the route still has it, and else its distance from one of the ends."""
    program, track = aimed(editor)
    last = editor.route_length - 1
    shift = last - old_length if coin(editor) else 0
    place = distance = 0
    step = editor.step
    for index in range(editor.loose_count):
        while step != editor.loose_steps[index]:
            step, distance = track.steps[step].next, distance + 1
        wanted = _place_on_route(editor, track.steps[step].cell, distance + shift)
        place = max(place, min(wanted, last - (editor.loose_count - index)))
        while place < last and command_at(program, editor.route[place]) != NO_COMMAND:
            place += 1
        command = editor.loose_commands[index]
        if place < last:
            set_command(program, editor.route[place], _facing_along_route(editor, command, place))
        elif push_in(editor, program, track, end, command, 1):
            end = track.steps[end].next
        else:
            return False
    return True


@inlined
def _place_on_route(editor: Record, cell: int, otherwise: int) -> int:
    for place in range(editor.route_length):
        if editor.route[place] == cell:
            return place
    return otherwise


@inlined
def _facing_along_route(editor: Record, command: int, place: int) -> int:
    if kind_of(command) == START:
        for heading in range(DIRECTIONS):
            if editor.route[place] + STEPS[heading] == editor.route[place + 1]:
                return command_of(START, heading, 0)
    return command

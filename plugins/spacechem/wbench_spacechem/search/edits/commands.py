"""Edits of commands, which leave the track as it is unless the command branches."""

from wbench.kit import routine
from wbench_spacechem.kernel.state import (
    DROP,
    GRAB_DROP,
    NONE,
    ROTATE_CCW,
    ROTATE_CW,
    SENSE,
    SYNC,
    Record,
)
from wbench_spacechem.search.designs.layout import DIRECTIONS, START
from wbench_spacechem.search.designs.programs import (
    NO_COMMAND,
    branches,
    command_at,
    command_of,
    is_pinned,
    kind_of,
    set_command,
    take_command,
)
from wbench_spacechem.search.designs.tracks import along, step_at
from wbench_spacechem.search.edits.editor import aimed, below, coin, other, partner_cell, short_distance

_LONGEST_PUSH = 8


@routine
def push_in(editor: Record, program: Record, track: Record, step: int, command: int, way: int) -> bool:
    """Put a command on a step. What stood there moves on, forwards if `way` is positive."""
    spares_pinned = coin(editor)
    for _ in range(_LONGEST_PUSH):
        here = track.steps[step]
        displaced = command_at(program, here.cell)
        if not (spares_pinned and is_pinned(kind_of(displaced))):
            is_start = kind_of(command) == START
            set_command(program, here.cell, command_of(START, here.heading, 0) if is_start else command)
            if displaced == NO_COMMAND:
                return True
            command = displaced
        step = here.next if way > 0 else here.previous
        if step == NONE:
            break
    return False


@routine
def put_in(editor: Record, program: Record, track: Record, step: int, command: int) -> bool:
    """As `push_in`, either way."""
    return push_in(editor, program, track, step, command, short_distance(editor))


@routine
def add_command(editor: Record) -> bool:
    program, track = aimed(editor)
    return put_in(editor, program, track, editor.step, _any_command(editor))


@routine
def delete_command(editor: Record) -> bool:
    """A sync mostly takes the one that it meets with it."""
    command = take_command(aimed(editor)[0], editor.aimed_cell)
    other_program = other(editor)[0]
    if command == SYNC == command_at(other_program, partner_cell(editor)) and below(editor, 4):
        take_command(other_program, partner_cell(editor))
    return True


@routine
def change_command(editor: Record) -> bool:
    program = aimed(editor)[0]
    kind = kind_of(command_at(program, editor.aimed_cell))
    if coin(editor) or not is_pinned(kind):
        command = _any_command(editor)
    elif kind <= DROP:
        command = GRAB_DROP + below(editor, DROP - GRAB_DROP + 1)
    elif kind <= ROTATE_CCW:
        command = ROTATE_CW + ROTATE_CCW - kind
    else:
        command = _completed(editor, kind)
    set_command(program, editor.aimed_cell, command)
    return True


@routine
def slide_command(editor: Record) -> bool:
    """Move a command a few steps. It pushes those in its way ahead, or changes places with them."""
    program, track = aimed(editor)
    command = take_command(program, editor.aimed_cell)
    return put_in(editor, program, track, along(track, editor.step, short_distance(editor)), command)


@routine
def move_command(editor: Record) -> bool:
    """Move a command to anywhere on either track."""
    command = take_command(aimed(editor)[0], editor.aimed_cell)
    program, track = aimed(editor) if coin(editor) else other(editor)
    return put_in(editor, program, track, below(editor, track.count), command)


@routine
def hand_over(editor: Record) -> bool:
    """Let the other waldo perform a command at about the same time, perhaps in exchange for its own."""
    program = aimed(editor)[0]
    other_program, other_track = other(editor)
    step = _simultaneous_step(editor)
    command = take_command(program, editor.aimed_cell)
    if below(editor, 4) == 0:
        returned = take_command(other_program, other_track.steps[step].cell)
        set_command(program, editor.aimed_cell, returned)
    return put_in(editor, other_program, other_track, step, command)


@routine
def add_syncs(editor: Record) -> bool:
    program, track = aimed(editor)
    other_program, other_track = other(editor)
    sync = command_of(SYNC, 0, 0)
    return put_in(editor, program, track, editor.step, sync) and put_in(
        editor, other_program, other_track, _simultaneous_step(editor), sync
    )


@routine
def _simultaneous_step(editor: Record) -> int:
    track = other(editor)[1]
    step = max(0, step_at(track, partner_cell(editor)))
    return step if coin(editor) else along(track, step, short_distance(editor))


@routine
def _any_command(editor: Record) -> int:
    return _completed(editor, editor.kinds[below(editor, editor.kind_count)] + 0)


@routine
def _completed(editor: Record, kind: int) -> int:
    """A command of this kind, with any branch and element that it needs."""
    branch = below(editor, DIRECTIONS) if branches(kind) else 0
    element = editor.elements[below(editor, editor.element_count)] + 0 if kind == SENSE else 0
    return command_of(kind, branch, element)

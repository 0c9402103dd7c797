"""Edits of where and in which order the waldos begin."""

from wbench.kit import routine
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.memory import copy
from wbench_spacechem.kernel.state import REVERSE, Record
from wbench_spacechem.search.designs.layout import BLUE, DIRECTIONS, RED, START
from wbench_spacechem.search.designs.programs import (
    NO_COMMAND,
    command_at,
    command_of,
    set_command,
    take_command,
)
from wbench_spacechem.search.designs.tracks import along, step_at
from wbench_spacechem.search.edits.commands import put_in
from wbench_spacechem.search.edits.editor import aimed, below, coin, other, partner_cell, short_distance


@routine
def move_start(editor: Record) -> bool:
    program, track = aimed(editor)
    step = editor.step if coin(editor) else along(track, 0, short_distance(editor))
    return _start_at(editor, program, track, step)


@routine
def move_both_starts(editor: Record) -> bool:
    """Begin a few cycles earlier or later, or at another moment of the run."""
    program, track = aimed(editor)
    other_program, other_track = other(editor)
    if coin(editor):
        distance = short_distance(editor)
        step, other_step = along(track, 0, distance), along(other_track, 0, distance)
    else:
        step, other_step = editor.step, max(0, step_at(other_track, partner_cell(editor)))
    return _start_at(editor, program, track, step) and _start_at(
        editor, other_program, other_track, other_step
    )


@routine
def swap_colours(editor: Record, parent: Record) -> bool:
    """Red acts before blue, so this changes the order within each cycle."""
    copy(editor.draft.programs[RED], parent.programs[BLUE])
    copy(editor.draft.programs[BLUE], parent.programs[RED])
    return True


@routine
def double_waldo(editor: Record) -> bool:
    """Let the other waldo run the same program, from another place in it."""
    program, track = aimed(editor)
    copy(other(editor)[0], program)
    return _start_at(editor, other(editor)[0], track, editor.step)


@routine
def _start_at(editor: Record, program: Record, track: Record, step: int) -> bool:
    """Start on a step, or beside the track so as to run into that step."""
    take_command(program, program.start)
    cell, heading = track.steps[step].cell, track.steps[step].heading
    is_free = command_at(program, cell) == NO_COMMAND
    if below(editor, 4) < (3 if is_free else 1):
        return put_in(editor, program, track, step, command_of(START, heading, 0))
    if program.slots[cell].arrow or below(editor, 4) == 0:
        program.slots[cell].arrow = heading + 1
        heading = below(editor, DIRECTIONS)
    for _ in range(abs(short_distance(editor))):
        cell += WALDO_STEPS[heading ^ REVERSE, cell]
    is_free = command_at(program, cell) == NO_COMMAND
    set_command(program, cell, command_of(START, heading, 0))
    return is_free

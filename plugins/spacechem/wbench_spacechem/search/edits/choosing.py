"""Drawing an edit and the place at which it aims."""

from wbench.kit import inlined
from wbench_spacechem.kernel.memory import copy
from wbench_spacechem.kernel.state import IDLE, NONE, Record, Records
from wbench_spacechem.search.designs.layout import BLUE, RED, START, WALDOS
from wbench_spacechem.search.designs.tracks import along, step_at
from wbench_spacechem.search.edits import blocks, commands, features, routes, starts
from wbench_spacechem.search.edits.editor import aimed, below, coin, partner_cell
from wbench_spacechem.search.pasting import pasted

# The first group aims at a command, the second at an arrow, and the rest at any step.
DELETE_COMMAND, CHANGE_COMMAND, SLIDE_COMMAND, MOVE_COMMAND, HAND_OVER = range(5)
DELETE_ARROW, SLIDE_ARROW, PUSH_SEGMENT = range(5, 8)
ADD_COMMAND, ADD_SYNCS, SET_ARROW, REROUTE, SHIFT_SIDE, SHIFT_BLOCK = range(8, 14)
MOVE_START, MOVE_BOTH_STARTS, SWAP_COLOURS, DOUBLE_WALDO, BORROW = range(14, 19)
MOVE_FEATURE, MOVE_FEATURE_PAIR, SHIFT_CLUSTER, SWAP_PRIORITY = range(19, 23)

_AIMING_TRIES = 12
_NEARBY_STEPS = 4
_SHORT_TRACK_BONUS = 3  # So that a waldo which stands at a wall is edited too.


@pasted
def edit(editor: Record, parent: Record, donors: Records, is_first: bool) -> bool:
    """Make one edit. A later one mostly aims near the one before, in place or in time, to mend what broke."""
    kind = editor.edits[below(editor, editor.edit_count)] + 0
    near = NONE if is_first or below(editor, 3) == 0 else _step_near_last_edit(editor)
    if not _aim(editor, kind, near):
        return False
    if kind == BORROW:
        return _borrow(editor, donors[below(editor, len(donors))])
    if kind == SWAP_COLOURS:
        return is_first and starts.swap_colours(editor, parent)
    return _edit_at_aim(editor, kind)


@inlined
def _step_near_last_edit(editor: Record) -> int:
    cell = editor.aimed_cell
    if coin(editor):
        cell = partner_cell(editor)
        editor.waldo = 1 - editor.waldo
    return step_at(aimed(editor)[1], cell)


@inlined
def _aim(editor: Record, kind: int, near: int) -> bool:
    red_steps = editor.tracks[editor.track_of[RED]].count + _SHORT_TRACK_BONUS
    blue_steps = editor.tracks[editor.track_of[BLUE]].count + _SHORT_TRACK_BONUS
    for _ in range(_AIMING_TRIES):
        if near == NONE:
            editor.waldo = RED if below(editor, red_steps + blue_steps) < red_steps else BLUE
        program, track = aimed(editor)
        if near == NONE:
            editor.step = below(editor, track.count)
        else:
            editor.step = along(track, near, below(editor, 2 * _NEARBY_STEPS + 1) - _NEARBY_STEPS)
        editor.aimed_cell = track.steps[editor.step].cell
        slot = program.slots[editor.aimed_cell]
        if kind > PUSH_SEGMENT or (slot.arrow != 0 if kind > HAND_OVER else IDLE < slot.command < START):
            return True
    return False


@inlined
def _borrow(editor: Record, donor: Record) -> bool:
    """Take one waldo, or both, or the features, or some of each from another solution's reactor."""
    draft = editor.draft
    draft.lenders |= donor.lenders
    crossed = below(editor, WALDOS)
    for waldo in range(WALDOS):
        if coin(editor):
            copy(draft.programs[waldo], donor.programs[waldo ^ crossed])
    if coin(editor):
        copy(draft.features, donor.features)
    return True


@pasted
def _edit_at_aim(editor: Record, kind: int) -> bool:
    if kind == DELETE_COMMAND:
        return commands.delete_command(editor)
    if kind == CHANGE_COMMAND:
        return commands.change_command(editor)
    if kind == SLIDE_COMMAND:
        return commands.slide_command(editor)
    if kind == MOVE_COMMAND:
        return commands.move_command(editor)
    if kind == HAND_OVER:
        return commands.hand_over(editor)
    if kind == ADD_COMMAND:
        return commands.add_command(editor)
    if kind == ADD_SYNCS:
        return commands.add_syncs(editor)
    if kind == DELETE_ARROW:
        return routes.delete_arrow(editor)
    if kind == SLIDE_ARROW:
        return routes.slide_arrow(editor)
    if kind == SET_ARROW:
        return routes.set_arrow(editor)
    if kind == REROUTE:
        return routes.reroute(editor)
    if kind == PUSH_SEGMENT:
        return blocks.push_segment(editor)
    if kind == SHIFT_SIDE:
        return blocks.shift_side(editor)
    if kind == SHIFT_BLOCK:
        return blocks.shift_block(editor)
    if kind == MOVE_START:
        return starts.move_start(editor)
    if kind == MOVE_BOTH_STARTS:
        return starts.move_both_starts(editor)
    if kind == DOUBLE_WALDO:
        return starts.double_waldo(editor)
    if kind == MOVE_FEATURE:
        return features.move_feature(editor)
    if kind == MOVE_FEATURE_PAIR:
        return features.move_feature_pair(editor)
    if kind == SHIFT_CLUSTER:
        return features.shift_cluster(editor)
    return features.swap_priority(editor)

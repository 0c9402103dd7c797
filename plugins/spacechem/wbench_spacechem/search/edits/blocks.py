"""Edits that shift all the symbols in a rectangle by one cell. Straight track stretches or shrinks to fit."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.boards import Board, board, first, last, only
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.state import CELLS, COLUMNS, NONE, REVERSE, ROWS, STEPS, Record
from wbench_spacechem.search.designs.layout import DIRECTIONS
from wbench_spacechem.search.designs.programs import NO_COMMAND, command_at, set_command, take_command
from wbench_spacechem.search.designs.tracks import step_at
from wbench_spacechem.search.edits.commands import push_in
from wbench_spacechem.search.edits.editor import aimed, below, coin, lift, other

_LONGEST_REACH = 4


@routine
def push_segment(editor: Record) -> bool:
    """Shift the straight track from an arrow to the next bend sideways."""
    program, track = aimed(editor)
    step = track.steps[editor.step]
    heading = step.heading
    for _ in range(COLUMNS):
        step = track.steps[step.next]
        if step.heading != heading:
            break
    is_hairpin = step.heading == heading ^ REVERSE
    direction = below(editor, DIRECTIONS) if is_hairpin else (heading + 1 + 2 * coin(editor)) % DIRECTIONS
    return _shift_symbols(editor, program, track, _rectangle(editor.aimed_cell, step.cell), direction)


@routine
def shift_side(editor: Record) -> bool:
    """Shift everything from the aimed cell to a wall, which inserts or deletes a row or a column."""
    cell, far_corner = editor.aimed_cell, CELLS - 1 if coin(editor) else 0
    is_sideways = coin(editor)
    x, y = divmod(CELLS - 1 - far_corner, ROWS)
    near_corner = cell // ROWS * ROWS + y if is_sideways else x * ROWS + cell % ROWS
    direction = (0 if is_sideways else 1) + REVERSE * coin(editor)
    return _shift(editor, _rectangle(near_corner, far_corner), direction)


@routine
def shift_block(editor: Record) -> bool:
    x, y = divmod(editor.aimed_cell, ROWS)
    top_left = max(x - _reach(editor), 0) * ROWS + max(y - _reach(editor), 0)
    bottom_right = min(x + _reach(editor), COLUMNS - 1) * ROWS + min(y + _reach(editor), ROWS - 1)
    return _shift(editor, _rectangle(top_left, bottom_right), below(editor, DIRECTIONS))


@routine
def shift_features(features: Record, cells: Board, direction: int) -> bool:
    for index in range(features.count):
        cell = features.cells[index] + 0
        if cells & only(cell):
            if not WALDO_STEPS[direction, cell]:
                return False
            features.cells[index] = cell + STEPS[direction]
    return True


@inlined
def _reach(editor: Record) -> int:
    return below(editor, _LONGEST_REACH)


@routine
def _rectangle(corner: int, opposite: int) -> Board:
    top, bottom = min(corner % ROWS, opposite % ROWS), max(corner % ROWS, opposite % ROWS)
    column = board((2 << bottom) - (1 << top), 0)
    cells = board(0, 0)
    for x in range(min(corner, opposite) // ROWS, max(corner, opposite) // ROWS + 1):
        cells |= column << x * ROWS
    return cells


@routine
def _shift(editor: Record, cells: Board, direction: int) -> bool:
    """Shift the aimed waldo's symbols, and perhaps the other's and the features."""
    program, track = aimed(editor)
    other_program, other_track = other(editor)
    return (
        _shift_symbols(editor, program, track, cells, direction)
        and (coin(editor) or _shift_symbols(editor, other_program, other_track, cells, direction))
        and (coin(editor) or shift_features(editor.draft.features, cells, direction))
    )


@routine
def _shift_symbols(editor: Record, program: Record, track: Record, cells: Board, direction: int) -> bool:
    editor.loose_count = 0
    remaining = cells
    while remaining:
        cell = last(remaining) if STEPS[direction] > 0 else first(remaining)  # The leading edge goes first.
        remaining ^= only(cell)
        if program.slots[cell].arrow or program.slots[cell].command:
            if not WALDO_STEPS[direction, cell]:
                return False
            _move_symbols(editor, program, track, cell, cell + STEPS[direction])
    for index in range(editor.loose_count):
        step = editor.loose_steps[index]
        ahead = track.steps[step].next
        way = -1 if cells & only(track.steps[ahead].cell) else 1
        step = ahead if way > 0 else track.steps[step].previous
        if step == NONE or not push_in(editor, program, track, step, editor.loose_commands[index], way):
            return False
    return True


@inlined
def _move_symbols(editor: Record, program: Record, track: Record, cell: int, to: int) -> None:
    """Of two arrows one stays. A command that is in the way is lifted."""
    slot, target = program.slots[cell], program.slots[to]
    if slot.arrow and (not target.arrow or coin(editor)):
        target.arrow = slot.arrow
    slot.arrow = 0
    if slot.command:
        if command_at(program, to) != NO_COMMAND and step_at(track, to) != NONE:
            lift(editor, command_at(program, to), step_at(track, to))
        set_command(program, to, take_command(program, cell))

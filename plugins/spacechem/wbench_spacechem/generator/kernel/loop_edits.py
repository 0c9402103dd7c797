"""Edits of a whole loop, as players make them: another way into the output zone, and a second waldo on it."""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance, clear, copy, same
from wbench_spacechem.kernel.state import (
    BLUE,
    CELLS,
    COLUMNS,
    DIRECTIONS,
    DROP,
    GRAB_DROP,
    NONE,
    RED,
    ROTATE_CCW,
    ROTATE_CW,
    ROWS,
    START,
    STEPS,
    WALDOS,
    Record,
)
from wbench_spacechem.model.solution import OUT_ZONE_X
from wbench_spacechem.search.edits import (
    aimed,
    coin,
    double_waldo,
    extend_route,
    lift,
    other,
    short_distance,
)
from wbench_spacechem.search.proposing import retrace
from wbench_spacechem.search.tracks import (
    NO_COMMAND,
    along,
    command_at,
    is_pinned,
    set_command,
    step_at,
    take_command,
)

_LONGEST_APPROACH = 8  # In steps before a drop, and after it.
_LONGEST_TURNING = 4  # Likewise, from a rotation to the drop.


@routine
def reshape_delivery(editor: Record, parent: Record, design: Record) -> bool:
    """Lay the track around a drop anew, with other rotations before it.

    A product that is turned into its zone needs a shorter loop, and one that is not needs a symbol less.
    Neither is reached by single edits, since each of those alone misses the zone.
    """
    editor.waldo = below(editor, WALDOS)
    if _drop_step(editor) == NONE:
        editor.waldo = 1 - editor.waldo
    if chance(editor, 35) and not (_hold_elsewhere(editor, parent) and retrace(editor, parent, design)):
        return False
    program, track = aimed(editor)
    drop = _drop_step(editor)
    return drop != NONE and _lay_delivery(editor, program, track, drop)


@routine
def _lay_delivery(editor: Record, program: Record, track: Record, drop: int) -> bool:
    """The new way goes to some row, along that into the output zones, and back in the row where it ends."""
    before, after = 1 + below(editor, _LONGEST_APPROACH), 1 + below(editor, _LONGEST_APPROACH)
    begin, end = track.steps[along(track, drop, -before)], track.steps[along(track, drop, after)]
    (x, y), (end_x, end_y) = divmod(begin.cell, ROWS), divmod(end.cell, ROWS)
    # Half of the time it stays in its row, and half of the time it goes no further than it must.
    row = min(max(y + coin(editor) * short_distance(editor), 0), ROWS - 1)
    column = OUT_ZONE_X + coin(editor) * below(editor, COLUMNS - OUT_ZONE_X)
    way_out, far_side = abs(row - y) + abs(column - x), abs(end_y - row)
    length = way_out + far_side + abs(end_x - column)

    # Each command is lifted with its place on the new way. It keeps its distance from one of the ends.
    editor.loose_count = 0
    new_drop = way_out + below(editor, far_side + 1) - chance(editor, 10)
    lift(editor, command_at(program, track.steps[drop].cell), new_drop)
    for distance in range(1 - before, after):
        cell = track.steps[along(track, drop, distance)].cell
        command, program.slots[cell].arrow = take_command(program, cell), 0
        if command != NO_COMMAND and distance != 0 and not ROTATE_CW <= command <= ROTATE_CCW:
            lift(editor, command, before + distance if distance < 0 else length - after + distance)
    rotation = ROTATE_CW if coin(editor) else ROTATE_CCW
    for _ in range(coin(editor) + chance(editor, 15)):
        lift(editor, rotation, new_drop - 1 - below(editor, _LONGEST_TURNING))

    editor.route[0], editor.route_length = begin.cell, 1
    for corner in (x * ROWS + row, column * ROWS + row, column * ROWS + end_y, end.cell):
        extend_route(editor, program, corner)
    _point_along_route(editor, program)
    program.slots[end.cell].arrow = end.heading + 1
    return _put_on_route(editor, program)


@routine
def _hold_elsewhere(editor: Record, parent: Record) -> bool:
    """Shift the aimed waldo's whole program. It then moves its load as before, by another atom."""
    program, before = aimed(editor)[0], parent.programs[editor.waldo]
    dx, dy = below(editor, 3) - 1, below(editor, 3) - 1
    clear(program.slots)
    for cell in range(CELLS):
        if before.slots[cell].arrow or before.slots[cell].command:
            x, y = cell // ROWS + dx, cell % ROWS + dy
            if not (0 <= x < COLUMNS and 0 <= y < ROWS):
                return False
            program.slots[x * ROWS + y].arrow = before.slots[cell].arrow
            set_command(program, x * ROWS + y, command_at(before, cell))
    return True


@routine
def _drop_step(editor: Record) -> int:
    """The aimed waldo's first step that lets go in an output zone, or NONE."""
    program, track = aimed(editor)
    for step in range(track.count):
        cell = track.steps[step].cell
        if cell >= OUT_ZONE_X * ROWS and command_at(program, cell) in (DROP, GRAB_DROP):
            return step
    return NONE


@routine
def _point_along_route(editor: Record, program: Record) -> None:
    """An arrow on every cell overrides old ones, and a start's heading. Tidying keeps those that turn."""
    for place in range(editor.route_length - 1):
        for heading in range(DIRECTIONS):
            if editor.route[place] + STEPS[heading] == editor.route[place + 1]:
                program.slots[editor.route[place]].arrow = heading + 1


@routine
def _put_on_route(editor: Record, program: Record) -> bool:
    """Put each lifted command on the free cell of the route that is nearest to its place."""
    for index in range(editor.loose_count):
        best, wanted = NONE, editor.loose_steps[index]
        for place in range(editor.route_length):
            is_nearer = best == NONE or abs(place - wanted) < abs(best - wanted) + coin(editor)
            if is_nearer and command_at(program, editor.route[place]) == NO_COMMAND:
                best = place
        if best == NONE:
            return False
        set_command(program, editor.route[best], editor.loose_commands[index])
    return True


@routine
def mirror(editor: Record, parent: Record, design: Record, own_edits: int) -> bool:
    """Let the other waldo run the loop that was edited. It keeps its start, or starts half a lap on.

    Each may have commands of its own, since a short loop has too few cells for all. `own_edits` is the
    chance in percent that an edit of such a command is not passed on.
    """
    if same(design.programs, parent.programs):
        return True
    editor.waldo = BLUE if same(design.programs[RED], parent.programs[RED]) else RED
    edited, before = design.programs[editor.waldo], parent.programs[editor.waldo]
    track, (twin, twin_track) = aimed(editor)[1], other(editor)
    is_parked = _is_parked(twin_track)
    if not is_parked and _moves_alike(edited, before) and chance(editor, own_edits):
        return True
    editor.step = step_at(track, twin.start)
    if editor.step == NONE or is_parked or chance(editor, 25):
        editor.step = along(track, 0, track.count // 2 - 2 + below(editor, 3) + coin(editor))
    own = parent.programs[1 - editor.waldo]
    copy(aimed(editor)[0], edited)
    if not double_waldo(editor):
        return False
    if is_parked:
        _scatter(editor, track, _loose_command(own, twin_track.steps[twin_track.count - 1].cell))
    elif chance(editor, 80):
        for cell in range(CELLS):
            command = _loose_command(own, cell)
            if command != _loose_command(before, cell) and not _is_fixed(twin.slots[cell].command):
                set_command(twin, cell, command)
    return True


@inlined
def _is_parked(track: Record) -> bool:
    """Whether it ends at a wall."""
    return bool(track.steps[track.count - 1].next == track.count - 1)


@routine
def _moves_alike(one: Record, two: Record) -> bool:
    """Whether two programs differ only in their starts and in commands that may stand anywhere."""
    for cell in range(CELLS):
        here, there = one.slots[cell], two.slots[cell]
        if here.arrow != there.arrow:
            return False
        if here.command != there.command and (is_pinned(here.command) or is_pinned(there.command)):
            return False
    return True


@inlined
def _loose_command(program: Record, cell: int) -> int:
    """The cell's command, if it may stand anywhere."""
    return NO_COMMAND if _is_fixed(program.slots[cell].command) else command_at(program, cell)


@inlined
def _is_fixed(kind: int) -> bool:
    return kind == START or is_pinned(kind)


@routine
def _scatter(editor: Record, track: Record, command: int) -> None:
    """Put what a waldo repeated at a wall on some or all of the free cells of both waldos."""
    for waldo in range(WALDOS):
        program, share = editor.draft.programs[waldo], below(editor, 130)
        for step in track.steps[: track.count]:
            if command_at(program, step.cell) == NO_COMMAND and chance(editor, share):
                set_command(program, step.cell, command)

"""Random edits of a design. Each changes the editor's draft, and says whether it could."""

from wbench.kit import inlined, pasted, routine
from wbench.kit.primitives import below, copy, widened
from wbench_spacechem.kernel.boards import Board, board, first, last, only
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.state import (
    BLUE,
    CELLS,
    COLUMNS,
    DESIGN,
    DIRECTIONS,
    DOWN,
    DROP,
    GRAB_DROP,
    LEFT,
    NONE,
    RED,
    REVERSE,
    RIGHT,
    ROTATE_CCW,
    ROTATE_CW,
    ROWS,
    SENSE,
    START,
    STEPS,
    SYNC,
    UP,
    WALDOS,
    Record,
    record,
)
from wbench_spacechem.search.tracks import (
    NO_COMMAND,
    TRACK,
    along,
    branches,
    command_at,
    command_of,
    is_crossing,
    is_pinned,
    kind_of,
    set_command,
    step_at,
    take_command,
)

MAX_CHOICES = 512
MAX_STRETCH = 32

EDITOR = record(
    ("random", "i8"),
    ("draft", DESIGN),
    ("waldo", "i8"),  # this and `step` are where the edit aims
    ("step", "i8"),
    ("aimed_cell", "i8"),
    ("tracks", TRACK, 2 * WALDOS),  # the parent's, then the draft's
    ("track_of", "i8", WALDOS),  # by waldo, which of them is up to date
    ("partners", "i1", WALDOS * CELLS),  # by waldo and cell, where the other waldo stood at the last visit
    ("edit_count", "i8"),
    ("edits", "i1", MAX_CHOICES),  # edits, each as often as it is to be drawn
    ("kind_count", "i8"),
    ("kinds", "i1", MAX_CHOICES),  # the commands that may be added
    ("element_count", "i8"),
    ("elements", "i2", MAX_CHOICES),  # what a sensor may look for
    ("loose_count", "i8"),  # commands that an edit has lifted, and where from
    ("loose_commands", "i8", MAX_STRETCH),
    ("loose_steps", "i8", MAX_STRETCH),
    ("route_length", "i8"),
    ("route", "i8", MAX_STRETCH),
)

_LONGEST_PUSH = 8

_LONGEST_STRETCH = 14

_LONGEST_REACH = 4

_PAIR_REACH = 2


@inlined
def coin(editor: Record) -> bool:
    return below(editor, 2) == 1


@inlined
def short_distance(editor: Record) -> int:
    """From 1 to 4 either way, and mostly 1."""
    distance = 1 if coin(editor) else 1 + below(editor, 4)
    return distance if coin(editor) else -distance


@pasted
def aimed(editor: Record) -> tuple[Record, Record]:
    """The program and track at which the edit aims."""
    return editor.draft.programs[editor.waldo], editor.tracks[editor.track_of[editor.waldo]]


@pasted
def other(editor: Record) -> tuple[Record, Record]:
    """The other waldo's program and track."""
    return editor.draft.programs[1 - editor.waldo], editor.tracks[editor.track_of[1 - editor.waldo]]


@inlined
def partner_cell(editor: Record) -> int:
    """Where the other waldo is while this one is on the aimed cell."""
    cell: int = widened(editor.partners[editor.waldo * CELLS + editor.aimed_cell])
    return cell


@inlined
def lift(editor: Record, command: int, step: int) -> None:
    """Keep a command to be put down later. One too many is lost."""
    if editor.loose_count < MAX_STRETCH:
        editor.loose_commands[editor.loose_count], editor.loose_steps[editor.loose_count] = command, step
        editor.loose_count += 1


# Commands. These leave the track as it is, unless the command branches.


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
    return _completed(editor, widened(editor.kinds[below(editor, editor.kind_count)]))


@routine
def _completed(editor: Record, kind: int) -> int:
    """A command of this kind, with any branch and element that it needs."""
    branch = below(editor, DIRECTIONS) if branches(kind) else 0
    element = widened(editor.elements[below(editor, editor.element_count)]) if kind == SENSE else 0
    return command_of(kind, branch, element)


# Arrows, and the route between two steps.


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
        extend_route(editor, program, corner)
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
def _bend(editor: Record, one: int, two: int, size: int) -> int:
    """The line on which a route crosses over: mostly that of one of its ends."""
    line = one if coin(editor) else two
    return line if coin(editor) else min(max(line + short_distance(editor), 0), size - 1)


@routine
def extend_route(editor: Record, program: Record, corner: int) -> None:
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


# Rectangles of symbols, shifted by one cell. Straight track stretches or shrinks to fit.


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
    is_hairpin = step.heading == (heading ^ REVERSE)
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
        cell = widened(features.cells[index])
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
        cells |= column << (x * ROWS)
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


# Where and in which order the waldos begin.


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


# Features. Whether they then overlap is checked later.


@routine
def move_feature(editor: Record) -> bool:
    """Move a feature by one cell, or next to another, or near a track, or anywhere."""
    features = editor.draft.features
    if features.count == 0:
        return False
    index = below(editor, features.count)
    if coin(editor):
        cell = widened(features.cells[index if coin(editor) else below(editor, features.count)])
        cell += WALDO_STEPS[below(editor, DIRECTIONS), cell]
    else:
        cell = editor.aimed_cell if coin(editor) else below(editor, CELLS)
    for rival in range(features.count):
        if features.cells[rival] == cell:  # The two change places.
            features.cells[rival] = features.cells[index]
    features.cells[index] = cell
    return True


@routine
def move_feature_pair(editor: Record) -> bool:
    """Put two features side by side near a track, where two bonders can act together."""
    features = editor.draft.features
    if features.count == 0:
        return False
    cell = editor.aimed_cell
    for _ in range(below(editor, _PAIR_REACH + 1)):
        cell += WALDO_STEPS[below(editor, DIRECTIONS), cell]
    features.cells[below(editor, features.count)] = cell
    features.cells[below(editor, features.count)] = cell + WALDO_STEPS[below(editor, DIRECTIONS), cell]
    return True


@routine
def shift_cluster(editor: Record) -> bool:
    """Shift a feature together with those that touch it."""
    features = editor.draft.features
    if features.count == 0:
        return False
    reached = only(widened(features.cells[below(editor, features.count)]))
    cluster = board(0, 0)
    for _ in range(features.count):
        for cell in features.cells[: features.count]:
            if reached & ~cluster & only(widened(cell)):
                cluster |= only(widened(cell))
                for direction in range(DIRECTIONS):
                    reached |= only(cell + WALDO_STEPS[direction, cell])
    return shift_features(features, cluster, below(editor, DIRECTIONS))


@routine
def swap_priority(editor: Record) -> bool:
    features = editor.draft.features
    one, two = below(editor, features.count), below(editor, features.count)
    features.cells[one], features.cells[two] = features.cells[two], features.cells[one]
    return True

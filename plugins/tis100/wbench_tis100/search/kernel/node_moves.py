"""Moves within one node, which change a line or two, or the order in which lines run.

Each takes a cell whose node has a line `at`.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ACC, ANY, LAST, MAX_VALUE, NIL, NOWHERE, NUMBER
from wbench_tis100.search.kernel.editing import (
    exchange_blocks,
    insert_line,
    open_gap,
    pick_bit,
    remove_lines,
    short_length,
)
from wbench_tis100.search.kernel.lines import (
    ADD,
    JEZ,
    JGZ,
    JLZ,
    JMP,
    JNZ,
    JRO,
    MOV,
    NEG,
    NOP,
    SAV,
    SUB,
    SWP,
    are_alike,
    destination_of,
    has_source,
    is_branch,
    is_jump,
    make_jump,
    make_line,
    number_of,
    op_of,
    source_of,
    with_destination,
    with_number,
    with_source,
)
from wbench_tis100.search.kernel.state import DIRECTIONS

# Each is drawn as often as it is listed.
_OPS = (MOV, MOV, MOV, MOV, MOV, ADD, ADD, SUB, SUB, NEG, SAV, SWP, JMP, JEZ, JNZ, JGZ, JLZ, JRO, NOP)
_OPS_WITH_SOURCE = (MOV, ADD, SUB, JRO)
_PORT = -1
_SOURCES = (_PORT, _PORT, _PORT, _PORT, ACC, ACC, ACC, NUMBER, NUMBER, NUMBER, ANY, LAST)
_DESTINATIONS = (_PORT, _PORT, _PORT, _PORT, _PORT, _PORT, ACC, ACC, ACC, NIL, ANY, LAST)
_COMMON_NUMBERS = (0, 0, 1, 1, -1, -1, 2, -2, 3, 4, MAX_VALUE, -MAX_VALUE)
_MAX_NUDGE = 8


@routine
def delete(editor: Record, cell: int, at: int) -> None:
    most = editor.program.nodes[cell].size - at
    remove_lines(editor, cell, at, 1 if chance(editor, 60) else short_length(editor, most))


@routine
def insert(editor: Record, cell: int, at: int) -> None:
    insert_line(editor, cell, at + below(editor, 2), _draw_line(editor, cell), chance(editor, 50))


@routine
def replace(editor: Record, cell: int, at: int) -> None:
    editor.program.nodes[cell].lines[at] = _draw_line(editor, cell)


@routine
def swap(editor: Record, cell: int, at: int) -> None:
    """Exchange two lines, and leave the labels where they are."""
    node = editor.program.nodes[cell]
    other = (at + 1) % node.size if chance(editor, 60) else below(editor, node.size)
    node.lines[at], node.lines[other] = node.lines[other], node.lines[at]


@routine
def change_operand(editor: Record, cell: int, at: int) -> None:
    node = editor.program.nodes[cell]
    line = node.lines[at]
    if is_jump(line):
        node.lines[at] = with_number(line, below(editor, node.size))
    elif op_of(line) == MOV and chance(editor, 50):
        node.lines[at] = with_destination(line, _draw_destination(editor, cell))
    elif has_source(line):
        node.lines[at] = _with_drawn_source(editor, cell, line)


@routine
def change_op(editor: Record, cell: int, at: int) -> None:
    node = editor.program.nodes[cell]
    line = node.lines[at]
    if is_jump(line):
        node.lines[at] = make_jump(JMP + below(editor, JLZ - JMP + 1), number_of(line))
    elif has_source(line):
        op = _OPS_WITH_SOURCE[below(editor, len(_OPS_WITH_SOURCE))]
        node.lines[at] = make_line(op, source_of(line), ACC if op == MOV else NIL, number_of(line))
    else:
        node.lines[at] = NEG + below(editor, SWP - NEG + 1)


@routine
def change_constants(editor: Record, cell: int, at: int) -> None:
    """Change a constant, and at times another by as much, here or next door, to make up for it."""
    node = editor.program.nodes[cell]
    at = _pick_constant(editor, node)
    if at == NOWHERE:
        return
    if chance(editor, 60):
        change = short_length(editor, _MAX_NUDGE) * _draw_sign(editor)
    else:
        change = _draw_number(editor) - number_of(node.lines[at])
    _add_to_constant(node, at, change)
    neighbour = editor.adjacent[cell, below(editor, DIRECTIONS)]
    other = editor.program.nodes[neighbour if neighbour != NOWHERE and chance(editor, 50) else cell]
    other_at = _pick_constant(editor, other)
    if other_at != NOWHERE and chance(editor, 50):
        _add_to_constant(other, other_at, change * _draw_sign(editor))


@routine
def fuse(editor: Record, cell: int, at: int) -> None:
    """Make one line of two: add their constants, or let the second read what the first did."""
    node = editor.program.nodes[cell]
    if at + 1 >= node.size or not has_source(node.lines[at]) or not has_source(node.lines[at + 1]):
        return
    first, second = node.lines[at], node.lines[at + 1]
    if source_of(first) == NUMBER and source_of(second) == NUMBER:
        is_opposed = (op_of(first) == SUB) != (op_of(second) == SUB)
        _add_to_constant(node, at, -number_of(second) if is_opposed else number_of(second))
    else:
        node.lines[at] = with_source(second, source_of(first), number_of(first))
    remove_lines(editor, cell, at + 1, 1)


@routine
def pass_through_acc(editor: Record, cell: int, at: int) -> None:
    """Make two lines of one: the first reads into ACC, and the second uses that."""
    node = editor.program.nodes[cell]
    line = node.lines[at]
    if has_source(line) and source_of(line) != ACC and destination_of(line) != ACC:
        load = make_line(MOV, source_of(line), ACC, number_of(line))
        if insert_line(editor, cell, at, load, True):
            node.lines[at + 1] = with_source(line, ACC, 0)


@routine
def draw_side(editor: Record, cell: int, fixed_sides: int) -> int:
    """One of `fixed_sides` or a side with a programmed node, or ANY if there is none."""
    sides = fixed_sides
    for direction in range(DIRECTIONS):
        other = editor.adjacent[cell, direction]
        if other != NOWHERE and editor.program.nodes[other].size:
            sides |= 1 << direction
    return (1 << pick_bit(editor, sides)) if sides else ANY


@routine
def _draw_line(editor: Record, cell: int) -> int:
    node = editor.program.nodes[cell]
    if chance(editor, 30):
        return int(node.lines[below(editor, node.size)])
    op = _OPS[below(editor, len(_OPS))]
    if is_jump(op):
        return make_jump(op, below(editor, node.size + 1))
    line = make_line(op, NIL, _draw_destination(editor, cell) if op == MOV else NIL, 0)
    return _with_drawn_source(editor, cell, line) if has_source(line) else line


@routine
def _with_drawn_source(editor: Record, cell: int, line: int) -> int:
    source = _SOURCES[below(editor, len(_SOURCES))]
    if source == _PORT:
        source = draw_side(editor, cell, editor.fixed_sources[cell])
    return with_source(line, source, _draw_number(editor) if source == NUMBER else 0)


@inlined
def _draw_destination(editor: Record, cell: int) -> int:
    destination = _DESTINATIONS[below(editor, len(_DESTINATIONS))]
    return draw_side(editor, cell, editor.fixed_sinks[cell]) if destination == _PORT else destination


@routine
def _draw_number(editor: Record) -> int:
    """A common number, or one that the program has, with either sign."""
    node = editor.program.nodes[below(editor, editor.cell_count)]
    at = _pick_constant(editor, node)
    if at != NOWHERE:
        return number_of(node.lines[at]) * _draw_sign(editor)
    return _COMMON_NUMBERS[below(editor, len(_COMMON_NUMBERS))]


@inlined
def _draw_sign(editor: Record) -> int:
    return 2 * below(editor, 2) - 1


@routine
def _pick_constant(editor: Record, node: Record) -> int:
    constants = 0
    for at in range(node.size):
        if source_of(node.lines[at]) == NUMBER:
            constants |= 1 << at
    return pick_bit(editor, constants)


@inlined
def _add_to_constant(node: Record, at: int, change: int) -> None:
    number = min(max(number_of(node.lines[at]) + change, -MAX_VALUE), MAX_VALUE)
    node.lines[at] = with_number(node.lines[at], number)


@routine
def move_block(editor: Record, cell: int, at: int) -> None:
    """Move lines up or down, with their labels."""
    end = at + short_length(editor, editor.program.nodes[cell].size - at)
    if chance(editor, 50):
        exchange_blocks(editor, cell, below(editor, at), at, end)
    else:
        room = editor.program.nodes[cell].size - end
        exchange_blocks(editor, cell, at, end, end + min(1 + below(editor, room), room))


@routine
def rotate(editor: Record, cell: int, at: int) -> None:
    """Start the node at another line."""
    exchange_blocks(editor, cell, 0, at, editor.program.nodes[cell].size)


@routine
def reorder(editor: Record, cell: int, at: int) -> None:
    """Exchange two blocks, with jumps at the seams so that the node does what it did."""
    size = editor.program.nodes[cell].size
    start = 0 if chance(editor, 30) else below(editor, at)
    end = size if chance(editor, 50) else at + 1 + below(editor, size - at)
    for seam in (end, at, start):
        if not insert_line(editor, cell, seam, make_jump(JMP, seam + 1 if seam < size else 0), False):
            return
    exchange_blocks(editor, cell, start + 1, at + 2, end + 3)
    if chance(editor, 30):
        invert_branch(editor, cell, at)


@routine
def invert_branch(editor: Record, cell: int, at: int) -> None:
    node = editor.program.nodes[cell]
    at = _pick_jump(editor, node)
    if at != NOWHERE and is_branch(node.lines[at]):
        _invert(editor, cell, at)


@routine
def inline_jump(editor: Record, cell: int, at: int) -> None:
    """Copy the first lines of a jump's target to before the jump, which then skips them."""
    node = editor.program.nodes[cell]
    jump = _pick_jump(editor, node)
    if jump == NOWHERE or chance(editor, 20):  # The step from the last line to the first is a jump too.
        jump = node.size
        if not insert_line(editor, cell, jump, make_jump(JMP, 0), False):
            return
    elif is_branch(node.lines[jump]) and chance(editor, 70):
        if not _invert(editor, cell, jump):
            return
        jump += 1
    count = _length_to_inline(editor, node, jump)
    if not open_gap(editor, cell, jump, count, True):
        return
    target = number_of(node.lines[jump + count]) % node.size
    for copy in range(jump, jump + count):
        original = target + count if target == jump else target  # The gap itself is passed over.
        node.lines[copy] = node.lines[original]
        target = (original + 1) % node.size
    following = node.lines[target + count if target == jump else target]
    if op_of(following) == JMP:
        target = number_of(following)
    node.lines[jump + count] = with_number(node.lines[jump + count], target)
    if is_branch(node.lines[jump + count - 1]) and chance(editor, 50):
        _invert(editor, cell, jump + count - 1)


@routine
def unroll(editor: Record, cell: int, at: int) -> None:
    """Repeat a loop's body, the whole node or a few lines."""
    node = editor.program.nodes[cell]
    start, end = at, at + short_length(editor, node.size - at)
    jump = _pick_jump(editor, node)
    if chance(editor, 25):
        start, end = 0, node.size
    elif jump != NOWHERE and number_of(node.lines[jump]) < jump and chance(editor, 60):
        start, end = number_of(node.lines[jump]), jump
    count = end - start
    if not open_gap(editor, cell, end, count, True):
        return
    for old in range(start, end):
        line = node.lines[old]
        if is_jump(line) and start < number_of(line) <= end:
            line = with_number(line, number_of(line) + count)
        elif is_jump(line) and number_of(line) == start and chance(editor, 50):
            node.lines[old] = with_number(line, end)
        node.lines[old + count] = line


@routine
def share_lines(editor: Record, cell: int, at: int) -> None:
    """Jump to a line that is like this one, in its place. The lines after it may then be unreached."""
    node = editor.program.nodes[cell]
    alike = 0
    for other in range(node.size):
        if other != at and are_alike(node.lines[at], node.lines[other]):
            alike |= 1 << other
    if alike:
        node.lines[at] = make_jump(JMP, pick_bit(editor, alike))


@routine
def _invert(editor: Record, cell: int, at: int) -> bool:
    """Let a branch skip a JMP to its target. JGZ and JLZ have no exact opposite, so theirs is a guess."""
    node = editor.program.nodes[cell]
    has_jump = at + 1 < node.size and op_of(node.lines[at + 1]) == JMP
    if not has_jump and not insert_line(editor, cell, at + 1, make_jump(JMP, at + 2), False):
        return False
    op = op_of(node.lines[at])
    if op == JEZ:
        opposite = JNZ
    elif op == JNZ or chance(editor, 50):
        opposite = JEZ
    else:
        opposite = JLZ if op == JGZ else JGZ
    taken, not_taken = number_of(node.lines[at]), number_of(node.lines[at + 1])
    node.lines[at], node.lines[at + 1] = make_jump(opposite, not_taken), make_jump(JMP, taken)
    return True


@inlined
def _length_to_inline(editor: Record, node: Record, jump: int) -> int:
    """A few lines, or all up to a jump. What follows a JMP is never wanted."""
    count = short_length(editor, node.size) if chance(editor, 50) else node.size
    for offset in range(count):
        at = (number_of(node.lines[jump]) + offset) % node.size
        if op_of(node.lines[at]) == JMP or at == jump:
            return max(offset, 1)
        if is_branch(node.lines[at]) and chance(editor, 40):
            return offset + 1
    return count


@routine
def _pick_jump(editor: Record, node: Record) -> int:
    jumps = 0
    for at in range(node.size):
        if is_jump(node.lines[at]):
            jumps |= 1 << at
    return pick_bit(editor, jumps)

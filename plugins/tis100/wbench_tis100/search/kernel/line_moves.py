"""Moves that change a line or two. Each takes a cell whose node has a line `at`."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ACC, ANY, LAST, MAX_VALUE, NIL, NOWHERE, NUMBER
from wbench_tis100.search.kernel.chance import below, chance, pick_bit, short_length
from wbench_tis100.search.kernel.editing import insert_line, remove_lines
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
    destination_of,
    has_source,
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
    return 1 << pick_bit(editor, sides) if sides else ANY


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

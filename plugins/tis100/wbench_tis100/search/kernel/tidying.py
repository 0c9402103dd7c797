"""Takes from a candidate what its moves have left without a use."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ANY, NOWHERE
from wbench_tis100.search.kernel.editing import remove_lines
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    JEZ,
    JMP,
    JNZ,
    JRO,
    SOURCE_SHIFT,
    is_jump,
    make_jump,
    number_of,
    op_of,
    sides_used,
    source_of,
    with_number,
)
from wbench_tis100.search.kernel.state import DIRECTIONS


@routine
def tidy_node(editor: Record, cell: int) -> None:
    """Remove lines that are never reached and jumps that skip nothing. Every target ends within the node."""
    node = editor.program.nodes[cell]
    while True:
        has_jro = False
        for at in range(node.size):
            has_jro |= op_of(node.lines[at]) == JRO
            if is_jump(node.lines[at]) and number_of(node.lines[at]) >= node.size:
                node.lines[at] = with_number(node.lines[at], 0)
        useless = NOWHERE if has_jro else _useless_line(node)  # A JRO may reach any line, and counts them.
        if useless == NOWHERE:
            return
        remove_lines(editor, cell, useless, 1)


@inlined
def _useless_line(node: Record) -> int:
    reached = _reached_lines(node)
    for at in range(node.size):
        line, following = node.lines[at], at + 1 if at + 1 < node.size else 0
        if not reached >> at & 1 or (is_jump(line) and number_of(line) == following):
            return at
        is_zero_test = op_of(line) == JEZ or op_of(line) == JNZ
        skips_one = number_of(line) == (following + 1 if following + 1 < node.size else 0)
        if is_zero_test and skips_one and following and op_of(node.lines[following]) == JMP:
            node.lines[at] = make_jump(JEZ + JNZ - op_of(line), number_of(node.lines[following]))
            return following
    return NOWHERE


@inlined
def _reached_lines(node: Record) -> int:
    reached, before = 1, 0
    while reached != before:
        before = reached
        for at in range(node.size):
            line = node.lines[at]
            if reached >> at & 1:
                reached |= 1 << number_of(line) if is_jump(line) else 0
                reached |= 1 << at + 1 if op_of(line) != JMP else 0
    return reached


@routine
def clear_cut_off_nodes(editor: Record) -> None:
    """Empty the nodes that a change of the layout has left with no one to talk to."""
    has_cleared = True
    while has_cleared:
        has_cleared = False
        for cell in range(editor.cell_count):
            if editor.program.nodes[cell].size and _is_cut_off(editor, cell):
                editor.program.nodes[cell].size = 0
                has_cleared = True


@inlined
def _is_cut_off(editor: Record, cell: int) -> bool:
    node = editor.program.nodes[cell]
    sources = editor.fixed_sources[cell] | _sides_facing(editor, cell, DESTINATION_SHIFT)
    sinks = editor.fixed_sinks[cell] | _sides_facing(editor, cell, SOURCE_SHIFT)
    first_read, writes = source_of(node.lines[0]) & ANY, sides_used(node, DESTINATION_SHIFT, True)
    return (first_read != 0 and first_read & sources == 0) or (writes != 0 and writes & sinks == 0)


@routine
def _sides_facing(editor: Record, cell: int, shift: int) -> int:
    """The sides with a node that reads from this one, with SOURCE_SHIFT, or writes to it."""
    sides = 0
    for direction in range(DIRECTIONS):
        other = editor.adjacent[cell, direction]
        if other != NOWHERE and sides_used(editor.program.nodes[other], shift, True) >> (direction ^ 1) & 1:
            sides |= 1 << direction
    return sides

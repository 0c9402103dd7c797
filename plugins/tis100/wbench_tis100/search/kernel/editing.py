"""Edits of the candidate that keep jumps on their lines. Every move is built from these.

While a node is edited, a jump's target is from 0 to NODE_ROOM. `tidying` brings it within the node.
"""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ANY, MAX_LINES, NOWHERE, NUMBER
from wbench_tis100.search.kernel.chance import pick_bit
from wbench_tis100.search.kernel.lines import (
    JRO,
    NOP,
    SOURCE_SHIFT,
    destination_of,
    is_jump,
    number_of,
    op_of,
    source_of,
    with_number,
)
from wbench_tis100.search.kernel.primitives import copy
from wbench_tis100.search.kernel.state import DIRECTIONS, NODE_ROOM


@routine
def open_gap(editor: Record, cell: int, at: int, count: int, takes_jumps: bool) -> bool:
    """Put NOPs before line `at`, if there is room. Jumps to that line land on them if `takes_jumps`."""
    node = editor.program.nodes[cell]
    if node.size + count > NODE_ROOM:
        return False
    for old in range(node.size + 1):
        editor.moved_to[old] = old if old < at or (old == at and takes_jumps) else old + count
    _follow_moved_lines(editor, cell)
    for old in range(node.size - 1, at - 1, -1):
        node.lines[old + count] = node.lines[old]
    for new in range(at, at + count):
        node.lines[new] = NOP
    node.size += count
    return True


@inlined
def insert_line(editor: Record, cell: int, at: int, line: int, takes_jumps: bool) -> bool:
    has_room = open_gap(editor, cell, at, 1, takes_jumps)
    if has_room:
        editor.program.nodes[cell].lines[at] = line
    return has_room


@routine
def remove_lines(editor: Record, cell: int, at: int, count: int) -> None:
    """Jumps to these lines land on the one after them."""
    node = editor.program.nodes[cell]
    for old in range(node.size + 1):
        editor.moved_to[old] = old if old < at else max(at, old - count)
    _follow_moved_lines(editor, cell)
    node.size -= count
    for new in range(at, node.size):
        node.lines[new] = node.lines[new + count]


@routine
def exchange_blocks(editor: Record, cell: int, start: int, middle: int, end: int) -> None:
    """Put the lines from `middle` up to `end` before those from `start` up to `middle`."""
    node = editor.program.nodes[cell]
    for old in range(node.size + 1):
        shift = end - middle if old < middle else start - middle
        editor.moved_to[old] = old + shift if start <= old < end else old
    _follow_moved_lines(editor, cell)
    copy(node, editor.spare)
    for old in range(start, end):
        node.lines[editor.moved_to[old]] = editor.spare.lines[old]


@routine
def copy_lines(source: Record, start: int, count: int, target: Record, at: int) -> None:
    """Copy lines over others. A jump keeps its distance, as far as the target node reaches."""
    for offset in range(count):
        line = source.lines[start + offset]
        if is_jump(line):
            line = with_number(line, min(max(number_of(line) - start + at, 0), target.size))
        target.lines[at + offset] = line


@routine
def pick_user(editor: Record, node: Record, shift: int, sides: int) -> int:
    """A line that reads one of the sides, with SOURCE_SHIFT, or writes one, or NOWHERE."""
    users = 0
    for at in range(node.size):
        if node.lines[at] >> shift & sides:
            users |= 1 << at
    return pick_bit(editor, users)


@routine
def rename_operand(node: Record, shift: int, old: int, new: int) -> None:
    """Replace one port by another in every source, with SOURCE_SHIFT, or in every destination."""
    for at in range(node.size):
        if node.lines[at] >> shift & ANY == old:
            node.lines[at] ^= (old ^ new) << shift


@routine
def _follow_moved_lines(editor: Record, cell: int) -> None:
    """Aim all that points at the node's lines at where `moved_to` says that they are about to go."""
    node = editor.program.nodes[cell]
    steering_sides = 0
    for at in range(node.size):
        line = node.lines[at]
        if is_jump(line):
            target = number_of(line) if number_of(line) < node.size else 0
            node.lines[at] = with_number(line, editor.moved_to[target])
        elif op_of(line) == JRO:
            steering_sides |= source_of(line)
    for direction in range(DIRECTIONS):
        if steering_sides >> direction & 1 and editor.adjacent[cell, direction] != NOWHERE:
            _follow_with_offsets(editor, cell, direction)


@inlined
def _follow_with_offsets(editor: Record, cell: int, direction: int) -> None:
    """Correct the constants that a neighbour sends to a JRO. Which line reads them is a guess."""
    node, sender = editor.program.nodes[cell], editor.program.nodes[editor.adjacent[cell, direction]]
    reader = pick_user(editor, node, SOURCE_SHIFT, 1 << direction)
    if op_of(node.lines[reader]) != JRO:
        return
    for at in range(sender.size):
        line = sender.lines[at]
        is_sent = source_of(line) == NUMBER and destination_of(line) >> (direction ^ 1) & 1
        if is_sent and abs(number_of(line)) < MAX_LINES:
            target = min(max(reader + number_of(line), 0), node.size - 1)
            sender.lines[at] = with_number(line, editor.moved_to[target] - editor.moved_to[reader])

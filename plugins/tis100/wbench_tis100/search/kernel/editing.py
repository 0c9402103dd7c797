"""What every move is built from: random picks, edits that keep jumps on their lines, and tidying.

While a node is edited, a jump's target is from 0 to NODE_ROOM. `tidy_node` brings it within the node.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, copy, count_bits, lowest_bit
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ANY, MAX_LINES, NOWHERE, NUMBER
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    JEZ,
    JMP,
    JNZ,
    JRO,
    NOP,
    SOURCE_SHIFT,
    destination_of,
    has_bit,
    is_jump,
    make_jump,
    number_of,
    op_of,
    opposite,
    sides_in,
    sides_used,
    source_of,
    with_number,
)
from wbench_tis100.search.kernel.state import DIRECTIONS, NODE_ROOM


@inlined
def short_length(editor: Record, most: int) -> int:
    """From 1 to `most`, and more often short."""
    return 1 + below(editor, 1 + below(editor, most))


@routine
def pick_bit(editor: Record, bits: int) -> int:
    """The position of one of the set bits, or NOWHERE."""
    if bits == 0:
        return NOWHERE
    for _ in range(below(editor, count_bits(bits))):
        bits &= bits - 1
    return int(lowest_bit(bits))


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
    copy(editor.spare, node)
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
        if sides_in(node.lines[at], shift) & sides:
            users |= 1 << at
    return pick_bit(editor, users)


@routine
def rename_operand(node: Record, shift: int, old: int, new: int) -> None:
    """Replace one port by another in every source, with SOURCE_SHIFT, or in every destination."""
    for at in range(node.size):
        if sides_in(node.lines[at], shift) == old:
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
        if has_bit(steering_sides, direction) and editor.adjacent[cell, direction] != NOWHERE:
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
        is_sent = source_of(line) == NUMBER and has_bit(destination_of(line), opposite(direction))
        if is_sent and abs(number_of(line)) < MAX_LINES:
            target = min(max(reader + number_of(line), 0), node.size - 1)
            sender.lines[at] = with_number(line, editor.moved_to[target] - editor.moved_to[reader])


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
        line, following = node.lines[at], _following(node, at)
        if not has_bit(reached, at) or (is_jump(line) and number_of(line) == following):
            return at
        is_zero_test = op_of(line) == JEZ or op_of(line) == JNZ
        skips_one = number_of(line) == _following(node, following)
        if is_zero_test and skips_one and following and op_of(node.lines[following]) == JMP:
            node.lines[at] = make_jump(JNZ if op_of(line) == JEZ else JEZ, number_of(node.lines[following]))
            return following
    return NOWHERE


@inlined
def _following(node: Record, at: int) -> int:
    return at + 1 if at + 1 < node.size else 0


@inlined
def _reached_lines(node: Record) -> int:
    reached, before = 1, 0
    while reached != before:
        before = reached
        for at in range(node.size):
            line = node.lines[at]
            if has_bit(reached, at) and is_jump(line):
                reached |= 1 << number_of(line)
            if has_bit(reached, at) and op_of(line) != JMP:
                reached |= 1 << (at + 1)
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
    sources = editor.fixed_sources[cell] | sides_facing(editor, cell, DESTINATION_SHIFT)
    sinks = editor.fixed_sinks[cell] | sides_facing(editor, cell, SOURCE_SHIFT)
    first_read, writes = source_of(node.lines[0]) & ANY, sides_used(node, DESTINATION_SHIFT, True)
    return (first_read != 0 and (first_read & sources) == 0) or (writes != 0 and (writes & sinks) == 0)


@routine
def sides_facing(editor: Record, cell: int, shift: int) -> int:
    """The sides with a node that reads from this one, with SOURCE_SHIFT, or writes to it."""
    sides = 0
    for direction in range(DIRECTIONS):
        other = editor.adjacent[cell, direction]
        if other == NOWHERE:
            continue
        if has_bit(sides_used(editor.program.nodes[other], shift, True), opposite(direction)):
            sides |= 1 << direction
    return sides

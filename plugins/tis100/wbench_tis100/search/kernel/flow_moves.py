"""Moves that change the order in which a node's lines run. Each takes a cell whose node has a line `at`."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import NOWHERE
from wbench_tis100.search.kernel.chance import below, chance, pick_bit, short_length
from wbench_tis100.search.kernel.editing import exchange_blocks, insert_line, open_gap
from wbench_tis100.search.kernel.lines import (
    JEZ,
    JGZ,
    JLZ,
    JMP,
    JNZ,
    are_alike,
    is_branch,
    is_jump,
    make_jump,
    number_of,
    op_of,
    with_number,
)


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
        node.lines[copy] = node.lines[target + count if target == jump else target]
        target = (target + count + 1 if target == jump else target + 1) % node.size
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
    opposite = JEZ + JNZ - op
    if op >= JGZ:
        opposite = JGZ + JLZ - op if chance(editor, 50) else JEZ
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

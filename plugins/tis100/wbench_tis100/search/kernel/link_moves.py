"""Moves that change both ends of a link: a line that writes to a neighbour, and one there that reads it."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ACC, ANY, NIL, NOWHERE
from wbench_tis100.search.kernel.chance import chance, pick_bit, short_length
from wbench_tis100.search.kernel.editing import copy_lines, insert_line, open_gap, pick_user, remove_lines
from wbench_tis100.search.kernel.line_moves import fuse, pass_through_acc, swap
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    MOV,
    SOURCE_SHIFT,
    destination_of,
    make_line,
    number_of,
    sides_used,
    source_of,
    with_destination,
    with_source,
)


@routine
def pick_link(editor: Record, writer: int) -> bool:
    """Set the editor's `link` to one that leaves this node, if the draw finds one."""
    node, link = editor.program.nodes[writer], editor.link
    direction = pick_bit(editor, sides_used(node, DESTINATION_SHIFT, True))
    if direction == NOWHERE or editor.adjacent[writer, direction] == NOWHERE:
        return False
    link.writer, link.reader, link.direction = writer, editor.adjacent[writer, direction], direction
    link.write_at = pick_user(editor, node, DESTINATION_SHIFT, 1 << direction)
    link.read_at = pick_user(editor, editor.program.nodes[link.reader], SOURCE_SHIFT, 1 << (direction ^ 1))
    return bool(link.read_at != NOWHERE)


@routine
def drop_transfer(editor: Record, link: Record) -> None:
    """The writer keeps its value, and the reader does without, or takes it from the same source."""
    writer, reader = editor.program.nodes[link.writer], editor.program.nodes[link.reader]
    write, read = writer.lines[link.write_at], reader.lines[link.read_at]
    if source_of(write) & ANY and chance(editor, 50):
        writer.lines[link.write_at] = with_destination(write, ACC if chance(editor, 50) else NIL)
    else:
        remove_lines(editor, link.writer, link.write_at, 1)
    if chance(editor, 50):
        remove_lines(editor, link.reader, link.read_at, 1)
    elif source_of(write) & ANY:
        reader.lines[link.read_at] = with_source(read, ACC, 0)
    else:
        reader.lines[link.read_at] = with_source(read, source_of(write), number_of(write))


@routine
def swap_transfers(editor: Record, link: Record) -> None:
    """Send two values in the other order."""
    swap(editor, link.writer, link.write_at)
    swap(editor, link.reader, link.read_at)


@routine
def hand_to_reader(editor: Record, link: Record) -> None:
    """Move the lines before the write to after the read. With all of them, the nodes merge into one."""
    writer, reader = editor.program.nodes[link.writer], editor.program.nodes[link.reader]
    if link.write_at == 0:
        return
    count = short_length(editor, link.write_at)
    start, at = link.write_at - count, link.read_at + 1
    pass_through_acc(editor, link.reader, link.read_at)
    if not open_gap(editor, link.reader, at, count, False):
        return
    copy_lines(writer, start, count, reader, at)
    remove_lines(editor, link.writer, start, count)
    for moved in range(at + count - 1, at - 1, -1):  # What these lines read, the writer now passes on.
        line = reader.lines[moved]
        if source_of(line) & ANY:
            relay = make_line(MOV, source_of(line), 1 << link.direction, 0)
            insert_line(editor, link.writer, start + 1, relay, False)
            reader.lines[moved] = with_source(line, 1 << (link.direction ^ 1), 0)
    _bypass_acc(editor, link.writer, start - 1)


@routine
def hand_to_writer(editor: Record, link: Record) -> None:
    """Move the lines after the read to before the write. If the writer was a relay, this splits the node."""
    writer, reader = editor.program.nodes[link.writer], editor.program.nodes[link.reader]
    start, size = link.read_at + 1, writer.size
    if start == reader.size:
        return
    count = short_length(editor, reader.size - start)
    write = writer.lines[link.write_at]
    pass_through_acc(editor, link.writer, link.write_at)
    at = link.write_at + writer.size - size
    if not open_gap(editor, link.writer, at, count, True):
        return
    copy_lines(reader, start, count, writer, at)
    remove_lines(editor, link.reader, start, count)
    for moved in range(at, at + count):  # What these lines read, the writer used to pass on.
        if source_of(writer.lines[moved]) & ANY:
            writer.lines[moved] = with_source(writer.lines[moved], source_of(write), number_of(write))
    _bypass_acc(editor, link.reader, link.read_at)


@inlined
def _bypass_acc(editor: Record, cell: int, at: int) -> None:
    """Mostly fuse a line that loads ACC with one that reads it. ACC may still be needed."""
    node = editor.program.nodes[cell]
    is_pair = (
        0 <= at < node.size - 1 and destination_of(node.lines[at]) == source_of(node.lines[at + 1]) == ACC
    )
    if is_pair and chance(editor, 75):
        fuse(editor, cell, at)

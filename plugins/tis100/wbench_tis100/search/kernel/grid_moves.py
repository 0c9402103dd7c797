"""Moves across nodes. Some change both ends of a link: a line that writes to a neighbour, and one there that
reads it. The others take a programmed cell, and change which nodes are used and how they are wired.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance, copy, count_bits
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ACC, ANY, NIL, NOWHERE
from wbench_tis100.search.kernel.editing import (
    copy_lines,
    insert_line,
    open_gap,
    pick_bit,
    pick_user,
    remove_lines,
    rename_operand,
    short_length,
    sides_facing,
)
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    MOV,
    SOURCE_SHIFT,
    destination_of,
    is_jump,
    is_relay,
    make_line,
    number_of,
    opposite,
    sides_in,
    sides_used,
    source_of,
    with_destination,
    with_number,
    with_source,
)
from wbench_tis100.search.kernel.node_moves import draw_side, fuse, pass_through_acc, swap
from wbench_tis100.search.kernel.state import DIRECTIONS, HORIZONTAL


@routine
def pick_link(editor: Record, writer: int) -> bool:
    """Set the editor's `link` to one that leaves this node, if the draw finds one."""
    node, link = editor.program.nodes[writer], editor.link
    direction = pick_bit(editor, sides_used(node, DESTINATION_SHIFT, True))
    if direction == NOWHERE or editor.adjacent[writer, direction] == NOWHERE:
        return False
    link.writer, link.reader, link.direction = writer, editor.adjacent[writer, direction], direction
    link.write_at = pick_user(editor, node, DESTINATION_SHIFT, 1 << direction)
    link.read_at = pick_user(
        editor, editor.program.nodes[link.reader], SOURCE_SHIFT, 1 << opposite(direction)
    )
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
            reader.lines[moved] = with_source(line, 1 << opposite(link.direction), 0)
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


@routine
def rename_port(editor: Record, cell: int) -> None:
    """Use another side, or ANY, wherever the node reads one side, or wherever it writes one."""
    node = editor.program.nodes[cell]
    is_read = chance(editor, 50)
    shift = SOURCE_SHIFT if is_read else DESTINATION_SHIFT
    old = sides_in(node.lines[below(editor, node.size)], shift)
    side = draw_side(editor, cell, editor.fixed_sources[cell] if is_read else editor.fixed_sinks[cell])
    if old:
        rename_operand(node, shift, old, ANY if chance(editor, 40) else side)


@routine
def drop_node(editor: Record, cell: int) -> None:
    """Empty a node. Its neighbours turn to another side or to ACC, or lose the lines that used it."""
    editor.program.nodes[cell].size = 0
    for direction in range(DIRECTIONS):
        other, side = editor.adjacent[cell, direction], 1 << opposite(direction)
        if other == NOWHERE:
            continue
        node = editor.program.nodes[other]
        source = draw_side(editor, other, editor.fixed_sources[other]) if chance(editor, 70) else ACC
        destination = draw_side(editor, other, editor.fixed_sinks[other]) if chance(editor, 70) else ACC
        removes = chance(editor, 35)
        for at in range(node.size - 1, -1, -1):
            line = node.lines[at]
            if removes and (source_of(line) == side or destination_of(line) == side):
                remove_lines(editor, other, at, 1)
            elif source_of(line) == side:
                node.lines[at] = with_source(line, source, 0)
            elif destination_of(line) == side:
                node.lines[at] = with_destination(line, destination)


@routine
def trade_with_relay(editor: Record, cell: int) -> None:
    """Move a node one step along its stream, into a relay's place, and leave a relay behind."""
    node, direction = editor.program.nodes[cell], below(editor, DIRECTIONS)
    other = editor.adjacent[cell, direction]
    if other == NOWHERE or not is_relay(editor.program.nodes[other]):
        return
    relay = editor.program.nodes[other].lines[0]
    reads, writes = sides_used(node, SOURCE_SHIFT, True), sides_used(node, DESTINATION_SHIFT, True)
    if not reads or not writes:
        return
    source, destination = _one_port(reads), _one_port(writes)
    _take_ports_of(node, relay)
    copy(editor.program.nodes[other], node)
    _make_relay(node, source, destination)


@routine
def flip_corner(editor: Record, cell: int) -> None:
    """Move a node to the free cell across a square, where it has two of the same neighbours."""
    across = below(editor, HORIZONTAL)
    along = HORIZONTAL + below(editor, DIRECTIONS - HORIZONTAL)
    beside, beyond = editor.adjacent[cell, across], editor.adjacent[cell, along]
    if beside == NOWHERE or beyond == NOWHERE:
        return
    corner = editor.adjacent[beside, along]
    if corner == NOWHERE or editor.program.nodes[corner].size:
        return
    nodes = editor.program.nodes
    for shift in (SOURCE_SHIFT, DESTINATION_SHIFT):
        rename_operand(nodes[cell], shift, 1 << across, 1 << opposite(along))
        rename_operand(nodes[cell], shift, 1 << along, 1 << opposite(across))
        rename_operand(nodes[beside], shift, 1 << opposite(across), 1 << along)
        rename_operand(nodes[beyond], shift, 1 << opposite(along), 1 << across)
    copy(nodes[corner], nodes[cell])
    nodes[cell].size = 0


@routine
def reroute(editor: Record, cell: int) -> None:
    """Take up the relays that lead from a node to its reader, and lay them along another path."""
    nodes = editor.program.nodes
    first = pick_bit(editor, sides_used(nodes[cell], DESTINATION_SHIFT, False))
    if first == NOWHERE:
        return
    reader, last = editor.adjacent[cell, first], first
    while reader != NOWHERE and reader != cell and is_relay(nodes[reader]):
        onward = pick_bit(editor, destination_of(nodes[reader].lines[0]))
        if editor.adjacent[reader, onward] == NOWHERE:
            break
        nodes[reader].size = 0
        reader, last = editor.adjacent[reader, onward], onward
    if reader == NOWHERE:
        return
    new_first = _pick_step(editor, cell, reader)
    new_last = NOWHERE if new_first == NOWHERE else _lay_relays(editor, cell, new_first, reader)
    if new_last != NOWHERE:
        rename_operand(nodes[cell], DESTINATION_SHIFT, 1 << first, 1 << new_first)
        rename_operand(nodes[reader], SOURCE_SHIFT, 1 << opposite(last), 1 << opposite(new_last))


@routine
def fork(editor: Record, cell: int) -> None:
    """Lay a second path from a node's writer to its reader, with a copy of the node. The two take turns."""
    nodes = editor.program.nodes
    reads = sides_used(nodes[cell], SOURCE_SHIFT, True) & sides_facing(editor, cell, DESTINATION_SHIFT)
    writes = sides_used(nodes[cell], DESTINATION_SHIFT, True) & sides_facing(editor, cell, SOURCE_SHIFT)
    backward = pick_bit(editor, reads)
    if backward == NOWHERE or (writes & ~(1 << backward)) == 0:
        return
    onward = pick_bit(editor, writes & ~(1 << backward))
    writer, reader = editor.adjacent[cell, backward], editor.adjacent[cell, onward]
    first = _pick_step(editor, writer, reader)
    if first == NOWHERE or editor.adjacent[writer, first] == reader:
        return
    last = _lay_relays(editor, writer, first, reader)
    if last == NOWHERE:
        return
    twin = nodes[editor.adjacent[writer, first]]
    relay = twin.lines[0]
    copy(twin, nodes[cell])
    _take_ports_of(twin, relay)
    is_whole = chance(editor, 60)
    _add_turn(editor, writer, DESTINATION_SHIFT, 1 << opposite(backward), 1 << first, is_whole)
    _add_turn(editor, reader, SOURCE_SHIFT, 1 << opposite(onward), 1 << opposite(last), is_whole)


@routine
def _add_turn(editor: Record, cell: int, shift: int, old: int, new: int, is_whole: bool) -> None:
    """Repeat the whole node, or one line that uses the old side, with the new side in its place."""
    node, turn = editor.program.nodes[cell], editor.spare
    if not (sides_used(node, shift, False) & old):
        rename_operand(node, shift, ANY, old)
    copy(turn, node)
    if not is_whole:
        turn.size, turn.lines[0] = 1, node.lines[max(pick_user(editor, node, shift, old), 0)]
    rename_operand(turn, shift, old, new)
    size = node.size
    if not open_gap(editor, cell, size, turn.size, False):
        return
    copy_lines(turn, 0, turn.size, node, size)
    for at in range(node.size):  # A jump to the top of one turn now begins the other.
        if is_jump(node.lines[at]) and number_of(node.lines[at]) % size == 0:
            node.lines[at] = with_number(node.lines[at], size if at < size else 0)


@routine
def _lay_relays(editor: Record, writer: int, direction: int, reader: int) -> int:
    """Lay a random path that sets off in this direction. Returns its last step, or NOWHERE if it is stuck."""
    here = editor.adjacent[writer, direction]
    while here != reader:
        came_from, direction = 1 << opposite(direction), _pick_step(editor, here, reader)
        if direction == NOWHERE:
            return NOWHERE
        _make_relay(editor.program.nodes[here], came_from, 1 << direction)
        here = editor.adjacent[here, direction]
    return direction


@routine
def _take_ports_of(node: Record, relay: int) -> None:
    """Read and write wherever the relay's line does."""
    for at in range(node.size):
        if source_of(node.lines[at]) & ANY:
            node.lines[at] = with_source(node.lines[at], source_of(relay), 0)
        if destination_of(node.lines[at]) & ANY:
            node.lines[at] = with_destination(node.lines[at], destination_of(relay))


@inlined
def _pick_step(editor: Record, cell: int, goal: int) -> int:
    """The direction of the goal if it is next door, or else of any free cell."""
    free = 0
    for direction in range(DIRECTIONS):
        other = editor.adjacent[cell, direction]
        if other == goal:
            return direction
        if other != NOWHERE and editor.program.nodes[other].size == 0:
            free |= 1 << direction
    return pick_bit(editor, free)


@inlined
def _one_port(sides: int) -> int:
    return ANY if count_bits(sides) > 1 else sides


@inlined
def _make_relay(node: Record, source: int, destination: int) -> None:
    node.size, node.lines[0] = 1, make_line(MOV, source, destination, 0)

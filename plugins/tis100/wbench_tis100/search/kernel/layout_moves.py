"""Moves that change which nodes are used, and how they are wired. Each takes a programmed cell."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ACC, ANY, NIL, NOWHERE
from wbench_tis100.search.kernel.chance import below, chance, pick_bit
from wbench_tis100.search.kernel.editing import remove_lines, rename_operand
from wbench_tis100.search.kernel.line_moves import draw_side
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    MOV,
    SOURCE_SHIFT,
    destination_of,
    is_relay,
    make_line,
    sides_used,
    source_of,
    with_destination,
    with_source,
)
from wbench_tis100.search.kernel.primitives import copy
from wbench_tis100.search.kernel.state import DIRECTIONS, MAX_CELLS


@routine
def rename_port(editor: Record, cell: int) -> None:
    """Use another side, or ANY, wherever the node reads one side, or wherever it writes one."""
    node = editor.program.nodes[cell]
    is_read = chance(editor, 50)
    shift = SOURCE_SHIFT if is_read else DESTINATION_SHIFT
    old = node.lines[below(editor, node.size)] >> shift & ANY
    side = draw_side(editor, cell, editor.fixed_sources[cell] if is_read else editor.fixed_sinks[cell])
    if old:
        rename_operand(node, shift, old, ANY if chance(editor, 40) else side)


@routine
def drop_node(editor: Record, cell: int) -> None:
    """Empty a node. Its neighbours turn to another side or to ACC, or lose the lines that used it."""
    editor.program.nodes[cell].size = 0
    for direction in range(DIRECTIONS):
        other, side = editor.adjacent[cell, direction], 1 << (direction ^ 1)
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
    for at in range(node.size):
        if source_of(node.lines[at]) & ANY:
            node.lines[at] = with_source(node.lines[at], source_of(relay), 0)
        if destination_of(node.lines[at]) & ANY:
            node.lines[at] = with_destination(node.lines[at], destination_of(relay))
    copy(node, editor.program.nodes[other])
    _make_relay(node, source, destination)


@routine
def flip_corner(editor: Record, cell: int) -> None:
    """Move a node to the free cell across a square, where it has two of the same neighbours."""
    across, along = below(editor, 2), 2 + below(editor, 2)
    beside, beyond = editor.adjacent[cell, across], editor.adjacent[cell, along]
    if beside == NOWHERE or beyond == NOWHERE:
        return
    corner = editor.adjacent[beside, along]
    if corner == NOWHERE or editor.program.nodes[corner].size:
        return
    nodes = editor.program.nodes
    for shift in (SOURCE_SHIFT, DESTINATION_SHIFT):
        rename_operand(nodes[cell], shift, 1 << across, 1 << (along ^ 1))
        rename_operand(nodes[cell], shift, 1 << along, 1 << (across ^ 1))
        rename_operand(nodes[beside], shift, 1 << (across ^ 1), 1 << along)
        rename_operand(nodes[beyond], shift, 1 << (along ^ 1), 1 << across)
    copy(nodes[cell], nodes[corner])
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
    here, came_from = cell, NIL
    for _ in range(MAX_CELLS):
        direction = _pick_step(editor, here, reader)
        if direction == NOWHERE:
            return
        if came_from == NIL:
            rename_operand(nodes[cell], DESTINATION_SHIFT, 1 << first, 1 << direction)
        else:
            _make_relay(nodes[here], came_from, 1 << direction)
        here, came_from = editor.adjacent[here, direction], 1 << (direction ^ 1)
        if here == reader:
            rename_operand(nodes[reader], SOURCE_SHIFT, 1 << (last ^ 1), came_from)
            return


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
    return ANY if sides & sides - 1 else sides


@inlined
def _make_relay(node: Record, source: int, destination: int) -> None:
    node.size, node.lines[0] = 1, make_line(MOV, source, destination, 0)

"""The stepping simulator: one test, cycle by cycle, with everything that a debugger shows.

It states the rules in their plainest form. `lanes` is the fast path, and is tested against this one.
"""

import numpy as np

from wbench.kit import entry, inlined
from wbench.kit.primitives import widened
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.model.rules import (
    ACC,
    ANY,
    BLACK,
    DOWN,
    END,
    HEIGHT,
    LAST,
    MAX_LINES,
    MAX_VALUE,
    NIL,
    NOWHERE,
    NUMBER,
    OPPOSITES,
    RED,
    SIDES,
    STACK_SIZE,
    UNSET,
    UP,
    WIDTH,
    Kind,
    MachineOutcome,
    Mode,
    Op,
)

# Tiles are kept in turn order: inputs, the grid row by row, outputs.
TILE = np.dtype(
    [
        ("kind", "i4"),
        ("neighbours", "i4", len(SIDES)),
        ("offer", "i4"),  # The sides that can take `value` in this cycle.
        ("offered", "i4"),  # `offer` as it was at the start of this cycle.
        ("next_offer", "i4"),  # Made in this cycle, and open from the next.
        ("value", "i4"),
        # A compute node.
        ("size", "i4"),
        ("ops", "i4", MAX_LINES),
        ("sources", "i4", MAX_LINES),
        ("destinations", "i4", MAX_LINES),
        ("numbers", "i4", MAX_LINES),  # A literal source, or the index that a jump goes to.
        ("breakpoints", "i4", MAX_LINES),
        ("pc", "i4"),
        ("acc", "i4"),
        ("bak", "i4"),
        ("last", "i4"),
        ("mode", "i4"),
        ("cycles_by_mode", "i4", len(Mode)),
        # A stack.
        ("cells", "i4", STACK_SIZE),
        ("depth", "i4"),
        ("offered_cell", "i4"),
        # A stream.
        ("stream", "i4"),  # Its row in the test.
        ("position", "i4"),
        ("x", "i4"),
        ("y", "i4"),
        ("missing", "i4"),  # Values still expected, or pixels that differ from the target.
    ]
)
STATUS = np.dtype(
    [
        ("cycle", "i8"),
        ("outcome", "i4"),
        ("failed_at", "i4"),  # The tile that ran HCF or took a wrong value.
        ("moved", "?"),  # Whether anything happened in this cycle.
        ("at_breakpoint", "?"),
        ("stack_used", "?"),
    ]
)


@entry
def advance(
    tiles: Records, statuses: Records, test: Values, received: Values, until: int, use_breakpoints: bool
) -> None:
    """Run until the test is decided or cycle `until` is over. `received` gets what the outputs take."""
    status = statuses[0]
    while status.outcome == MachineOutcome.UNDECIDED and status.cycle < until:
        status.cycle += 1
        status.moved = status.at_breakpoint = False
        for index in range(len(tiles)):
            _take_turn(tiles, index, status, test, received)
        missing = 0
        for tile in tiles:
            _end_cycle(tile, status)
            missing += tile.missing
        if status.outcome == MachineOutcome.UNDECIDED and missing == 0:
            status.outcome = MachineOutcome.PASSED.value
        elif status.outcome == MachineOutcome.UNDECIDED and not status.moved:
            status.outcome = MachineOutcome.DEADLOCK.value
        if use_breakpoints and status.at_breakpoint:
            return


@inlined
def _take_turn(tiles: Records, index: int, status: Record, test: Values, received: Values) -> None:
    tile = tiles[index]
    failure = MachineOutcome.UNDECIDED
    if tile.kind == Kind.COMPUTE:
        failure = _compute(tiles, tile, status)
    elif tile.kind == Kind.STACK:
        _collect(tiles, tile, status)
    elif tile.kind == Kind.INPUT:
        _supply(tile, test[tile.stream], status)
    elif tile.kind == Kind.OUTPUT:
        failure = _compare(tiles, tile, status, test[tile.stream], received[tile.stream])
    else:
        _paint(tiles, tile, status, test[tile.stream], received[tile.stream])
    if failure != MachineOutcome.UNDECIDED and status.outcome == MachineOutcome.UNDECIDED:
        status.outcome, status.failed_at = failure.value, index


@inlined
def _end_cycle(tile: Record, status: Record) -> None:
    taken = tile.offered != 0 and tile.offer == 0
    if tile.kind == Kind.STACK:
        if taken:  # The value leaves from under any that were pushed in this cycle.
            tile.depth -= 1
            for cell in range(tile.offered_cell, tile.depth):
                tile.cells[cell] = tile.cells[cell + 1]
        tile.offer = ANY if tile.depth > 0 else 0
        tile.offered_cell = max(tile.depth - 1, 0)
        tile.value = tile.cells[tile.offered_cell]
    elif tile.kind == Kind.COMPUTE:
        if taken:  # Handing a value over is work; only waiting for a reader counts as blocked.
            tile.mode = Mode.RUNNING.value
            _go_on(tile, status)
        tile.cycles_by_mode[tile.mode] += 1
    tile.offer |= tile.next_offer
    tile.offered, tile.next_offer = tile.offer, 0


@inlined
def _take(tiles: Records, reader: Record, sides: int, status: Record) -> tuple[int, int]:
    """Take the first offer from `sides`. Returns its side and value, or NIL if there is none."""
    for i in range(len(SIDES)):
        if sides & SIDES[i] and reader.neighbours[i] != NOWHERE:
            writer = tiles[reader.neighbours[i]]
            if writer.offer & OPPOSITES[i]:
                if writer.offer == ANY:
                    writer.last = OPPOSITES[i]
                writer.offer = 0
                status.moved = True
                return SIDES[i], widened(writer.value)
    return NIL, 0


@inlined
def _compute(tiles: Records, node: Record, status: Record) -> MachineOutcome:
    if node.offered:  # Even if the offer was taken earlier in this cycle.
        node.mode = Mode.WRITING.value
        return MachineOutcome.UNDECIDED
    source = node.last if node.sources[node.pc] == LAST else node.sources[node.pc]
    value = 0
    if source == ACC:
        value = node.acc
    elif source == NUMBER:
        value = node.numbers[node.pc]
    elif source & ANY:
        side, value = _take(tiles, node, source, status)
        if side == NIL:
            node.mode = Mode.READING.value
            return MachineOutcome.UNDECIDED
        if source == ANY:
            node.last = side
    node.mode = Mode.RUNNING.value
    status.moved = True
    if node.ops[node.pc] == Op.HCF:
        return MachineOutcome.HCF
    _execute(node, value, status)
    return MachineOutcome.UNDECIDED


@inlined
def _execute(node: Record, value: int, status: Record) -> None:
    op, acc = node.ops[node.pc], node.acc
    if op == Op.MOV:
        destination = node.last if node.destinations[node.pc] == LAST else node.destinations[node.pc]
        if destination & ANY:
            node.next_offer, node.value = destination, value
            return
        if destination == ACC:
            node.acc = value
    elif op == Op.ADD or op == Op.SUB:
        node.acc = min(max(acc + (value if op == Op.ADD else -value), -MAX_VALUE), MAX_VALUE)
    elif op == Op.NEG:
        node.acc = -acc
    elif op == Op.SAV:
        node.bak = acc
    elif op == Op.SWP:
        node.acc, node.bak = node.bak, acc
    elif op == Op.JRO:
        _go_to(node, min(max(node.pc + value, 0), node.size - 1), status)
        return
    elif _jumps(op, acc):
        _go_to(node, node.numbers[node.pc], status)
        return
    _go_on(node, status)


@inlined
def _jumps(op: int, acc: int) -> bool:
    return (
        op == Op.JMP
        or (op == Op.JEZ and acc == 0)
        or (op == Op.JNZ and acc != 0)
        or (op == Op.JGZ and acc > 0)
        or (op == Op.JLZ and acc < 0)
    )


@inlined
def _go_on(node: Record, status: Record) -> None:
    _go_to(node, node.pc + 1 if node.pc + 1 < node.size else 0, status)


@inlined
def _go_to(node: Record, pc: int, status: Record) -> None:
    node.pc = pc
    if node.breakpoints[pc]:
        status.at_breakpoint = True


@inlined
def _collect(tiles: Records, stack: Record, status: Record) -> None:
    while stack.depth < STACK_SIZE:
        side, value = _take(tiles, stack, ANY, status)
        if side == NIL:
            return
        stack.cells[stack.depth] = value
        stack.depth += 1
        status.stack_used = True


@inlined
def _supply(source: Record, values: Values, status: Record) -> None:
    if not source.offered and values[source.position] != END:
        source.next_offer, source.value = DOWN, values[source.position]
        source.position += 1
        status.moved = True


@inlined
def _compare(
    tiles: Records, output: Record, status: Record, expected: Values, received: Values
) -> MachineOutcome:
    if output.missing == 0:  # A finished output takes nothing more.
        return MachineOutcome.UNDECIDED
    side, value = _take(tiles, output, UP, status)
    if side == NIL:
        return MachineOutcome.UNDECIDED
    received[output.position] = value
    output.position += 1
    output.missing -= 1
    return MachineOutcome.UNDECIDED if value == expected[output.position - 1] else MachineOutcome.WRONG_OUTPUT


@inlined
def _paint(tiles: Records, image: Record, status: Record, target: Values, canvas: Values) -> None:
    side, value = _take(tiles, image, UP, status)
    if side == NIL:
        return
    pixel = move_cursor(image, value)
    if pixel != UNSET:
        colour = value if value <= RED else BLACK
        image.missing += int(colour != target[pixel]) - int(canvas[pixel] != target[pixel])
        canvas[pixel] = colour


@inlined
def move_cursor(image: Record, value: int) -> int:
    """Give an image a value. Returns the pixel that the value colours, or UNSET."""
    if value < 0:
        image.x = image.y = UNSET
    elif image.x == UNSET:
        image.x = value
    elif image.y == UNSET:
        image.y = value
    elif image.x < WIDTH and image.y < HEIGHT:
        image.x += 1
        return int(image.y * WIDTH + image.x - 1)
    return UNSET

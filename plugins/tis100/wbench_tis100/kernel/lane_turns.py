"""The turns of nodes, stacks and streams across lanes. A node takes no branch on one lane's data.

`values` is the batch of tests, flattened.
"""

import numpy as np

from wbench.kit import inlined
from wbench.kit.primitives import lowest_bit
from wbench_tis100.kernel.lane_state import (
    HALTS,
    JUMPS_BY_VALUE,
    NO_SIDE,
    PICK_ROWS,
    RELAYS,
    RESTORES,
    SAVES,
    USES_ACC,
    USES_BRANCHES,
    USES_LAST,
    USES_NUMBERS,
    assign,
    has,
    pick,
    take,
)
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.kernel.vector import (
    LANES,
    WORD_PLACES,
    Mask,
    Vector,
    bits,
    gather_window,
    load,
    lookup,
    narrow,
    store,
    where,
    words_of,
)
from wbench_tis100.model.rules import (
    ANY,
    BLACK,
    END,
    HEIGHT,
    LAST,
    MAX_LINES,
    MAX_VALUE,
    PIXELS,
    RED,
    SIDES,
    STACK_SIZE,
    UNSET,
    UP,
    WIDTH,
    WINDOW,
)


@inlined
def compute(ports: Records, node: Record) -> tuple[int, int]:
    """One turn of a compute node. Returns the lanes that ran an instruction, and those that ran HCF.

    The index moves on as soon as an offer is made: the node sleeps until it is taken, so nothing can tell.
    """
    port, uses = ports[node.port], node.uses
    if uses & RELAYS:
        return _relay(ports, node, port), 0
    pc, acc = load(node.pc), load(node.acc)
    value = acc & _word_mask(node.from_acc, pc)
    if uses & USES_NUMBERS:
        value = value | words_of(lookup(node.number_low, pc), lookup(node.number_high, pc))
    sides = lookup(node.reads, pc)
    if uses & USES_LAST:
        sides = where(sides == LAST, load(port.last), sides)
    sides = where(load(port.offered) != 0, NO_SIDE, sides)
    for i in range(len(SIDES)):
        if i == node.link_count:
            break
        link = node.links[i]
        writer = ports[link.writer]
        taken = take(writer, link, sides)
        if uses & USES_LAST:
            assign(port.last, taken & (sides == ANY), load(link.reader_side))
        value = where(taken, load(writer.value), value)
        sides = where(taken, 0, sides)
    runs = sides == 0
    assign(port.value, runs, value)
    offer = lookup(node.writes, pc)
    if uses & USES_LAST:
        offer = where(offer == LAST, lookup(node.opposites, load(port.last)), offer)
    store(port.next_offer, where(runs, offer, 0))
    if uses & USES_ACC:
        _calculate(node, uses, runs, pc, acc, value)
    store(node.pc, where(runs, _next_index(node, uses, pc, acc, value), pc))
    halted = bits(runs & has(lookup(node.effects, pc), HALTS)) if uses & HALTS else 0
    return bits(runs), halted


@inlined
def _relay(ports: Records, node: Record, port: Record) -> int:
    """The turn of the commonest node, a lone MOV from one neighbour to another."""
    link = node.links[0]
    writer = ports[link.writer]
    taken = take(writer, link, where(load(port.offered) == 0, ANY, 0))
    assign(port.value, taken, load(writer.value))
    store(port.next_offer, where(taken, node.writes[0], 0))
    ran: int = bits(taken)
    return ran


@inlined
def _word_mask(table: Record, pc: Vector) -> Vector:
    return words_of(lookup(table, pc), lookup(table, pc))


@inlined
def _calculate(node: Record, uses: int, runs: Mask, pc: Vector, acc: Vector, value: Vector) -> None:
    factor = words_of(lookup(node.factor_low, pc), lookup(node.factor_high, pc))
    result = min(max((acc & _word_mask(node.keeps_acc, pc)) + value * factor, -MAX_VALUE), MAX_VALUE)
    if uses & SAVES:
        effects = lookup(node.effects, pc)
        result = where(has(effects, RESTORES), load(node.bak), result)
        assign(node.bak, runs & has(effects, SAVES), acc)
    store(node.acc, where(runs, result, acc))


@inlined
def _next_index(node: Record, uses: int, pc: Vector, acc: Vector, value: Vector) -> Vector:
    target = lookup(node.next_if_zero, pc)
    if uses & USES_BRANCHES:
        target = where(narrow(acc) < 0, lookup(node.next_if_negative, pc), target)
        target = where(narrow(acc) > 0, lookup(node.next_if_positive, pc), target)
    if uses & JUMPS_BY_VALUE:
        jumped = min(max(pc + min(narrow(value), MAX_LINES), 0), load(node.final_index))
        target = where(has(lookup(node.effects, pc), JUMPS_BY_VALUE), jumped, target)
    return target


@inlined
def collect(ports: Records, stack: Record) -> None:
    """A stack's turn: take every offer that it has room for. `settle` pushes them."""
    room = STACK_SIZE - load(stack.depth)
    for i in range(stack.link_count):
        link = stack.links[i]
        writer = ports[link.writer]
        taken = take(writer, link, where(room > 0, ANY, 0))
        store(link.arrived, where(taken, load(writer.value), END))
        room = where(taken, room - 1, room)


@inlined
def settle(port: Record, stack: Record) -> int:
    """End a stack's cycle: drop the value that was taken, then push. Returns the lanes that changed."""
    popped = load(port.offered) != load(port.offer)
    depth = where(popped, load(stack.depth) - 1, load(stack.depth))
    changed: int = bits(popped)
    for i in range(stack.link_count):
        value = load(stack.links[i].arrived)
        if bits(value != END):
            changed |= bits(value != END)
            depth = where(value != END, depth + 1, depth)
            _write_cell(stack, where(value != END, depth, 0), value)
    if changed:
        store(stack.depth, depth)
        store(port.offer, where(depth > 0, ANY, 0))
        lower, upper = pick(stack.cells, 0, depth), pick(stack.cells, PICK_ROWS, depth)
        store(port.value, where(depth < PICK_ROWS, lower, upper))
    return changed


@inlined
def _write_cell(stack: Record, cell: Vector, value: Vector) -> None:
    for i in range(1, STACK_SIZE + 1):
        assign(stack.cells[i].lanes, cell == i, value)


@inlined
def supply(port: Record, stream: Record, values: Values) -> None:
    offering = (load(port.offered) == 0) & (load(stream.is_open) < 0)
    store(port.next_offer, where(offering, UP, 0))
    if bits(offering):
        assign(port.value, offering, load(stream.head))
        _consume(stream, offering, values)


@inlined
def compare(ports: Records, stream: Record, values: Values) -> tuple[int, int]:
    """A numeric output's turn. Returns the lanes that took a value, and those that took a wrong one."""
    if not stream.link_count:
        return 0, 0
    writer = ports[stream.links[0].writer]
    taken = take(writer, stream.links[0], load(stream.is_open))
    if not bits(taken):
        return 0, 0
    wrong = taken & (load(writer.value) != load(stream.head))
    _consume(stream, taken, values)
    return bits(taken), bits(wrong)


@inlined
def _consume(stream: Record, lanes: Mask, values: Values) -> None:
    used = where(lanes, load(stream.used) + 1, load(stream.used))
    store(stream.used, used)
    if bits(used == WINDOW):
        slide(stream, values)
    else:
        _set_head(stream, pick(stream.window, 0, used))


@inlined
def slide(stream: Record, values: Values) -> None:
    """Move every lane's window up to its next value. No lane passes END, so the window stays in its row."""
    for lane in range(LANES):
        stream.starts[lane] += stream.used[lane]
    gather_window(stream.window, values, stream.starts)
    store(stream.used, 0)
    _set_head(stream, load(stream.window[0].lanes))


@inlined
def _set_head(stream: Record, head: Vector) -> None:
    store(stream.head, head)
    store(stream.is_open, where(head == END, 0, -1))
    stream.exhausted = bits(head == END)


@inlined
def draw(ports: Records, image: Record, values: Values) -> int:
    """An image output's turn. Returns the lanes that took a value."""
    if not image.link_count:
        return 0
    link, x, y = image.links[0], load(image.x), load(image.y)
    taken = take(ports[link.writer], link, UP)
    if not bits(taken):
        return 0
    value = load(ports[link.writer].value)
    lifts, sets_x = taken & (value < 0), taken & (x == UNSET)
    sets_y = taken & (x != UNSET) & (y == UNSET)
    paints = taken & ~(lifts | sets_x | sets_y) & (x < WIDTH) & (y < HEIGHT)
    store(image.x, where(lifts, UNSET, where(sets_x, value, where(paints, x + 1, x))))
    store(image.y, where(lifts, UNSET, where(sets_y, value, y)))
    store(image.pixel, y * WIDTH + x)
    store(image.colour, where(value > RED, BLACK, value))
    _paint(image, bits(paints), values)
    took: int = bits(taken)
    return took


@inlined
def _paint(image: Record, lanes: int, values: Values) -> None:
    finished = image.finished & ~lanes
    while lanes:
        lane = np.uint64(lowest_bit(lanes))  # Unsigned indices spare numba its check for negative ones.
        place = np.uint64(WORD_PLACES[lane])
        pixel = np.uint16(image.pixel[place])
        wrong = image.colour[place] != values[np.uint32(image.starts[lane] + pixel)]
        missing = image.missing[lane] + wrong - image.wrong[lane, pixel]
        image.wrong[lane, pixel], image.missing[lane] = wrong, missing
        finished |= (lanes & -lanes) if missing == 0 else 0
        lanes &= lanes - 1
    image.finished = finished


@inlined
def start_stream(stream: Record, lane: int, tests: Values, test: int) -> None:
    _, rows, row_size = tests.shape
    if tests[test, stream.row, row_size - WINDOW] != END:  # Nothing else keeps `slide` in range.
        raise ValueError("a stream is too long for its row")
    stream.starts[lane] = (test * rows + stream.row) * row_size


@inlined
def start_image(image: Record, lane: int, tests: Values, test: int) -> None:
    start_stream(image, lane, tests, test)
    target, wrong = tests[test, image.row], image.wrong[lane]
    missing = np.int16(0)
    for pixel in range(PIXELS):
        wrong[pixel] = target[pixel] != BLACK
        missing = np.int16(missing + (target[pixel] != BLACK))
    image.missing[lane] = missing
    image.finished = (image.finished & ~(1 << lane)) | (int(missing == 0) << lane)

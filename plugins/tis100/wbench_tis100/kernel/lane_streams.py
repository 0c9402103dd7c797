"""The turns of inputs and outputs across lanes. `values` is the batch of tests, flattened."""

import numpy as np

from wbench.kit import inlined
from wbench_tis100.kernel.lane_state import assign, pick, take
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.kernel.vector import (
    LANES,
    WORD_PLACES,
    Mask,
    Vector,
    bits,
    first_lane,
    gather_window,
    load,
    store,
    where,
)
from wbench_tis100.model.rules import BLACK, END, HEIGHT, PIXELS, RED, UNSET, UP, WIDTH, WINDOW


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
        lane = np.uint64(first_lane(lanes))  # Unsigned indices spare numba its check for negative ones.
        place = np.uint64(WORD_PLACES[lane])
        pixel = np.uint16(image.pixel[place])
        wrong = image.colour[place] != values[np.uint32(image.starts[lane] + pixel)]
        missing = image.missing[lane] + wrong - image.wrong[lane, pixel]
        image.wrong[lane, pixel], image.missing[lane] = wrong, missing
        finished |= lanes & -lanes if missing == 0 else 0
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
    image.finished = image.finished & ~(1 << lane) | int(missing == 0) << lane

"""The turns of inputs and outputs across lanes. `values` is the batch of tests, flattened."""

import numpy as np

from .decorators import Record, Records, Values, inline
from .lane_state import assign, pick, take
from .rules import BLACK, DOWN, END, HEIGHT, PIXELS, RED, UNSET, WIDTH, WINDOW
from .vector import LANES, Mask, bits, first_lane, gather_window, load, store, where


@inline
def supply(port: Record, stream: Record, values: Values) -> None:
    head = load(stream.head)
    offering = (load(port.offered) == 0) & (head != END)
    store(port.next_offer, where(offering, DOWN, 0))
    assign(port.value, offering, head)
    _consume(stream, offering, values)


@inline
def compare(ports: Records, stream: Record, values: Values) -> tuple[int, int, int]:
    """A numeric output's turn. Returns the lanes that took a value, took a wrong one, and are finished."""
    took = wrong = 0
    if stream.link_count:
        link, expected = stream.links[0], load(stream.head)
        taken = take(ports, link, expected != END)
        took, wrong = bits(taken), bits(taken & (load(ports[link.writer].value) != expected))
        _consume(stream, taken, values)
    return took, wrong, bits(load(stream.head) == END)


@inline
def _consume(stream: Record, lanes: Mask, values: Values) -> None:
    if bits(lanes):
        used = where(lanes, load(stream.used) + 1, load(stream.used))
        store(stream.used, used)
        if bits(used == WINDOW):
            slide(stream, values)
        else:
            store(stream.head, pick(stream.window, 0, used))


@inline
def slide(stream: Record, values: Values) -> None:
    """Move every lane's window up to its next value. No lane passes END, so the window stays in its row."""
    for lane in range(LANES):
        stream.starts[lane] += stream.used[lane]
    gather_window(stream.window, values, stream.starts)
    store(stream.used, 0)
    store(stream.head, load(stream.window[0].lanes))


@inline
def draw(ports: Records, image: Record, values: Values) -> int:
    """An image output's turn. Returns the lanes that took a value."""
    if not image.link_count:
        return 0
    link, x, y = image.links[0], load(image.x), load(image.y)
    taken = take(ports, link, x == x)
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


@inline
def _paint(image: Record, lanes: int, values: Values) -> None:
    finished = image.finished & ~lanes
    while lanes:
        lane = first_lane(lanes)
        pixel = np.uint16(image.pixel[lane])
        wrong = image.colour[lane] != values[np.uint32(image.starts[lane] + pixel)]
        missing = image.missing[lane] + wrong - image.wrong[lane, pixel]
        image.wrong[lane, pixel], image.missing[lane] = wrong, missing
        finished |= lanes & -lanes if missing == 0 else 0
        lanes &= lanes - 1
    image.finished = finished


@inline
def start_image(image: Record, lane: int, values: Values, start: int) -> None:
    target, wrong = values[start : start + PIXELS], image.wrong[lane]
    missing = np.int16(0)
    for pixel in range(PIXELS):
        wrong[pixel] = target[pixel] != BLACK
        missing = np.int16(missing + (target[pixel] != BLACK))
    image.starts[lane], image.missing[lane] = start, missing
    image.finished = image.finished & ~(1 << lane) | int(missing == 0) << lane

"""Test generators of the campaign. Each fills `test`: inputs, then outputs, both from left to right.

The order of the draws is the game's, so none may be moved, added or dropped. The bounds of a draw are each
puzzle's own facts. Where a value is multiplied by a condition, a branch would be mispredicted on random data.
"""

import numpy as np

from wbench.kit import entry, inlined
from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.rules import BLACK, HEIGHT, MAX_VALUE, PIXELS, SKIPPED, WHITE, WIDTH
from wbench_tis100.testgen.streams import LENGTH, blank, copy_values, sort
from wbench_tis100.testgen.xorshift import draw, fill, next_word, seeded, within

# By kind, then by a draw of nine. That draw also serves the ranges of three, since 3 divides 9.
_DRIFTS, _FALLS, _RISES = list(range(-4, 5)), [-11, -10, -9] * 3, [9, 10, 11] * 3
_EDGE_STEPS = np.array([_DRIFTS, _FALLS, _RISES, _DRIFTS, _DRIFTS, _DRIFTS])
_RECTANGLES = 9
_LONGEST_SIDE = 5  # Of a rectangle.
_RECTANGLE_ATTEMPTS = 251


@inlined
def _two_inputs(seed: int, test: Values, low: int, high: int) -> None:
    first, second = seeded(seed), seeded(seed + 1)
    for i in range(LENGTH):
        test[0, i], test[1, i] = draw(first, low, high), draw(second, low, high)


@inlined
def _packets(rng: Record, stream: Values, shortest: int, longest: int) -> int:
    """Zero-terminated sequences, cut off at the stream's length. Returns how many values the cut loses."""
    remaining = draw(rng, shortest, longest)
    for i in range(LENGTH - 1):
        word, is_open = next_word(rng), remaining > 0
        stream[i] = within(word, 10, 99) * is_open
        remaining += (within(word, shortest, longest) + 1) * (not is_open) - 1
    stream[LENGTH - 1] = 0
    return remaining


@entry
def self_test_diagnostic(seed: int, test: Values) -> None:
    _two_inputs(seed, test, 10, 99)
    copy_values(test[2], test[0], LENGTH)
    copy_values(test[3], test[1], LENGTH)


@entry
def signal_amplifier(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, doubled = test[0], test[1]
    fill(rng, given, LENGTH, 10, 99)
    for i in range(LENGTH):
        doubled[i] = 2 * given[i]


@entry
def differential_converter(seed: int, test: Values) -> None:
    a, b, positive, negative = test[0], test[1], test[2], test[3]
    _two_inputs(seed, test, 10, 99)
    for i in range(LENGTH):
        positive[i] = a[i] - b[i]
        negative[i] = b[i] - a[i]


@entry
def signal_comparator(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, greater, equal, less = test[0], test[1], test[2], test[3]
    fill(rng, given, LENGTH, -2, 2)
    for i in range(LENGTH):
        greater[i], equal[i], less[i] = given[i] > 0, given[i] == 0, given[i] < 0


@entry
def signal_multiplexer(seed: int, test: Values) -> None:
    rng = seeded(seed)
    a, selector, b, out = test[0], test[1], test[2], test[3]
    fill(rng, a, LENGTH, -30, 0)
    rng = seeded(seed + 1)
    fill(rng, b, LENGTH, 0, 30)
    rng = seeded(seed + 2)
    fill(rng, selector, LENGTH, -1, 1)
    for i in range(LENGTH):
        out[i] = a[i] * (selector[i] <= 0) + b[i] * (selector[i] >= 0)


@entry
def sequence_generator(seed: int, test: Values) -> None:
    rng = seeded(seed)
    a, b, out = test[0], test[1], test[2]
    pairs = LENGTH // 3
    fill(rng, a, pairs, 10, 99)
    rng = seeded(seed + 1)
    fill(rng, b, pairs, 10, 99)
    tie = draw(rng, 0, pairs - 1)
    a[tie] = b[tie] = draw(rng, 10, 99)
    for i in range(pairs):
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = min(a[i], b[i]), max(a[i], b[i]), 0


@entry
def sequence_counter(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, totals, sizes = test[0], test[1], test[2]
    _packets(rng, given, 0, 5)
    sent = total = size = 0
    for value in given[:LENGTH]:
        if value == 0:
            totals[sent], sizes[sent] = total, size
            sent, total, size = sent + 1, 0, 0
        else:
            total, size = total + value, size + 1


@entry
def signal_edge_detector(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, out = test[0], test[1]
    given[0], given[1] = 0, draw(rng, 25, 74)
    out[0], out[1] = 0, 1
    for i in range(2, LENGTH):
        step = _EDGE_STEPS[draw(rng, 0, 5), draw(rng, 0, 8)]
        given[i] = given[i - 1] + step
        out[i] = abs(step) >= 10


@entry
def interrupt_handler(seed: int, test: Values) -> None:
    rng = seeded(seed)
    lines, out = test[:4], test[4]
    test[:, 0] = 0
    for i in range(1, LENGTH):
        flipped = draw(rng, 0, 5)
        for line in range(4):
            lines[line, i] = lines[line, i - 1] ^ (line == flipped)
        out[i] = flipped + 1 if flipped < 4 and lines[flipped, i] else 0


@entry
def signal_pattern_detector(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, out = test[0], test[1]
    fill(rng, given, LENGTH, 0, 5)
    for _ in range(8):
        match = draw(rng, 0, 35)
        given[match : match + 3] = 0
        miss = draw(rng, 0, 34)
        given[miss] = draw(rng, 1, 5)
        given[miss + 1 : miss + 3] = 0
        given[miss + 3] = draw(rng, 1, 5)
    out[:2] = 0
    for i in range(2, LENGTH):
        out[i] = given[i] | given[i - 1] | given[i - 2] == 0


@entry
def sequence_peak_detector(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, least, greatest = test[0], test[1], test[2]
    for _ in range(_packets(rng, given, 3, 5)):
        next_word(rng)  # The game draws the values that it cuts off.
    given[LENGTH - 2] = draw(rng, 10, 99)
    sent, low, high = 0, MAX_VALUE, 0
    for value in given[:LENGTH]:
        if value == 0:
            least[sent], greatest[sent] = low, high
            sent, low, high = sent + 1, MAX_VALUE, 0
        else:
            low, high = min(low, value), max(high, value)


@entry
def sequence_reverser(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, out = test[0], test[1]
    _packets(rng, given, 0, 5)
    before = after = 0
    for i in range(LENGTH):  # For now, `out` holds how many values of its sequence come before each.
        out[i] = before
        before = (before + 1) * (given[i] != 0)
    for i in range(LENGTH - 1, -1, -1):
        after = (after + 1) * (given[i] != 0)
        out[i] = given[i - out[i] + after - 1] * (given[i] != 0)


@entry
def signal_multiplier(seed: int, test: Values) -> None:
    a, b, out = test[0], test[1], test[2]
    _two_inputs(seed, test, 0, 9)
    for i in range(LENGTH):
        out[i] = a[i] * b[i]


@entry
def image_test_pattern_1(seed: int, test: Values) -> None:
    test[0, :PIXELS] = WHITE


@entry
def image_test_pattern_2(seed: int, test: Values) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            test[0, y * WIDTH + x] = WHITE if (x + y) % 2 == 0 else BLACK


@inlined
def _place_rectangle(rng: Record, covered: Record) -> tuple[int, int, int, int]:
    """Draw until a rectangle touches none in `covered`, a bit mask for each row. Zeros if none fits."""
    for _ in range(_RECTANGLE_ATTEMPTS):
        width, height = draw(rng, 3, _LONGEST_SIDE), draw(rng, 3, _LONGEST_SIDE)
        x, y = draw(rng, 1, 28 - width), draw(rng, 1, 16 - height)
        # No rectangle is under three rows high, so one that comes near must show in one of these three rows.
        nearby = covered[y - 1] | covered[y + 2] | covered[y + height]
        with_margins = ((1 << (width + 2)) - 1) << (x - 1)
        if not (nearby & with_margins):
            for row in range(_LONGEST_SIDE):
                covered[y + row] |= (((1 << width) - 1) << x) * (row < height)
            return x, y, width, height
    return 0, 0, 0, 0


@entry
def exposure_mask_viewer(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, image = test[0], test[1]
    covered = image.view(np.int32)[:HEIGHT]  # Borrowed until the image is painted.
    covered[:] = 0
    for i in range(0, 4 * _RECTANGLES, 4):
        given[i], given[i + 1], given[i + 2], given[i + 3] = _place_rectangle(rng, covered)
        if given[i] == 0:
            given[0] = SKIPPED
            return
    blank(image)
    for i in range(0, 4 * _RECTANGLES, 4):
        x, y, width, height = given[i], given[i + 1], given[i + 2], given[i + 3]
        for row in range(_LONGEST_SIDE):  # Loops of a fixed length are not mispredicted.
            pixels = image[(y + min(row, height - 1)) * WIDTH + x :]
            pixels[0] = pixels[1] = pixels[2] = pixels[width - 2] = pixels[width - 1] = WHITE


@entry
def histogram_viewer(seed: int, test: Values) -> None:
    rng = seeded(seed)
    heights, image = test[0], test[1]
    heights[0] = draw(rng, 3, 13)
    for x in range(1, WIDTH):
        if draw(rng, 0, 3) == 0:
            heights[x] = draw(rng, 3, 13)
        else:
            heights[x] = min(max(heights[x - 1] + draw(rng, -2, 2), 1), 17)
    for y in range(HEIGHT):
        row = image[y * WIDTH :]
        for x in range(WIDTH):
            row[x] = WHITE if heights[x] >= HEIGHT - y else BLACK


@entry
def signal_window_filter(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, of_three, of_five = test[0], test[1], test[2]
    fill(rng, given, LENGTH, 10, 99)
    three = five = 0
    for i in range(LENGTH):
        three += given[i] - (given[i - 3] if i >= 3 else 0)
        five += given[i] - (given[i - 5] if i >= 5 else 0)
        of_three[i], of_five[i] = three, five


@entry
def signal_divider(seed: int, test: Values) -> None:
    rng = seeded(seed)
    a, b, quotients, remainders = test[0], test[1], test[2], test[3]
    fill(rng, a, LENGTH, 10, 99)
    rng = seeded(seed + 1)
    fill(rng, b, LENGTH, 1, 9)
    for i in range(LENGTH):
        quotients[i], remainders[i] = a[i] // b[i], a[i] % b[i]


@entry
def sequence_indexer(seed: int, test: Values) -> None:
    rng = seeded(seed)
    table, indices, out = test[0], test[1], test[2]
    fill(rng, table, 10, 100, 999)
    table[10] = 0
    rng = seeded(seed)  # The same seed again, unlike the other puzzles with two inputs.
    fill(rng, indices, LENGTH, 0, 9)
    for i in range(LENGTH):
        out[i] = table[indices[i]]


@entry
def sequence_sorter(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, out = test[0], test[1]
    _packets(rng, given, 4, 7)
    copy_values(out, given, LENGTH)
    start = 0
    for end in range(LENGTH):
        if given[end] == 0:
            sort(out[start:end])
            start = end + 1


@entry
def stored_image_decoder(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, image = test[0], test[1]
    painted = sent = 0
    while painted < PIXELS:
        run, colour = draw(rng, 20, 44), draw(rng, 0, 3)
        given[sent], given[sent + 1] = run, colour
        image[painted : min(painted + run, PIXELS)] = colour
        painted, sent = painted + run, sent + 2


@entry
def unknown(seed: int, test: Values) -> None:
    rng = seeded(seed)
    given, levels, runs = test[0], test[1], test[2]
    covered = 0
    while covered < LENGTH:
        level, size = draw(rng, 0, 3), draw(rng, 2, 4)
        levels[covered : min(covered + size, LENGTH)] = level
        covered += size
    for i in range(LENGTH):
        given[i] = 25 * levels[i] + 12 + draw(rng, -6, 6)
    given[LENGTH - 1] = levels[LENGTH - 1] = -1
    sent = start = 0
    for i in range(1, LENGTH):
        if levels[i] != levels[start]:
            runs[sent], runs[sent + 1] = i - start, levels[start]
            sent, start = sent + 2, i

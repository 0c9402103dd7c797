"""Test generators of the campaign. Each fills `test`: inputs, then outputs, both from left to right.

The order of the draws is the game's, so none may be moved, added or dropped.
"""

from .decorators import Record, Values, entry, inline
from .rules import END, HEIGHT, PIXELS, SKIPPED, WHITE, WIDTH
from .streams import LENGTH, clear, copy, paint, sort
from .xorshift import draw, fill, restart

_RECTANGLES = 9
_RECTANGLE_ATTEMPTS = 251


@inline
def _two_inputs(rng: Record, test: Values, low: int, high: int) -> None:
    fill(rng, test[0], LENGTH, low, high)
    restart(rng, 1)
    fill(rng, test[1], LENGTH, low, high)


@inline
def _packets(rng: Record, stream: Values, shortest: int, longest: int) -> None:
    """Zero-terminated sequences, cut off at the stream's length."""
    start = 0
    while start < LENGTH:
        size = draw(rng, shortest, longest)
        fill(rng, stream[start:], size, 10, 99)
        stream[start + size] = 0
        start += size + 1
    stream[LENGTH - 1] = 0
    stream[LENGTH:start] = END


@entry
def self_test_diagnostic(rng: Record, test: Values) -> None:
    _two_inputs(rng, test, 10, 99)
    copy(test[0], test[2], LENGTH)
    copy(test[1], test[3], LENGTH)


@entry
def signal_amplifier(rng: Record, test: Values) -> None:
    given, doubled = test[0], test[1]
    fill(rng, given, LENGTH, 10, 99)
    for i in range(LENGTH):
        doubled[i] = 2 * given[i]


@entry
def differential_converter(rng: Record, test: Values) -> None:
    a, b, positive, negative = test[0], test[1], test[2], test[3]
    _two_inputs(rng, test, 10, 99)
    for i in range(LENGTH):
        positive[i] = a[i] - b[i]
        negative[i] = b[i] - a[i]


@entry
def signal_comparator(rng: Record, test: Values) -> None:
    given, greater, equal, less = test[0], test[1], test[2], test[3]
    fill(rng, given, LENGTH, -2, 2)
    for i in range(LENGTH):
        greater[i], equal[i], less[i] = given[i] > 0, given[i] == 0, given[i] < 0


@entry
def signal_multiplexer(rng: Record, test: Values) -> None:
    a, selector, b, out = test[0], test[1], test[2], test[3]
    fill(rng, a, LENGTH, -30, 0)
    restart(rng, 1)
    fill(rng, b, LENGTH, 0, 30)
    restart(rng, 2)
    fill(rng, selector, LENGTH, -1, 1)
    for i in range(LENGTH):
        out[i] = a[i] * (selector[i] <= 0) + b[i] * (selector[i] >= 0)


@entry
def sequence_generator(rng: Record, test: Values) -> None:
    a, b, out = test[0], test[1], test[2]
    pairs = LENGTH // 3
    fill(rng, a, pairs, 10, 99)
    restart(rng, 1)
    fill(rng, b, pairs, 10, 99)
    tie = draw(rng, 0, pairs - 1)
    a[tie] = b[tie] = draw(rng, 10, 99)
    for i in range(pairs):
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = min(a[i], b[i]), max(a[i], b[i]), 0


@entry
def sequence_counter(rng: Record, test: Values) -> None:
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
def signal_edge_detector(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    given[0], given[1] = 0, draw(rng, 25, 74)
    out[0], out[1] = 0, 1
    for i in range(2, LENGTH):
        kind = draw(rng, 0, 5)
        # One draw of nine serves all three ranges, since 3 divides 9; a branch here would be mispredicted.
        ninth = draw(rng, 0, 8)
        step = ninth % 3 - 11 if kind == 1 else ninth % 3 + 9 if kind == 2 else ninth - 4
        given[i] = given[i - 1] + step
        out[i] = abs(step) >= 10


@entry
def interrupt_handler(rng: Record, test: Values) -> None:
    lines, out = test[:4], test[4]
    test[:, 0] = 0
    for i in range(1, LENGTH):
        flipped = draw(rng, 0, 5)
        for line in range(4):
            lines[line, i] = lines[line, i - 1] ^ (line == flipped)
        out[i] = flipped + 1 if flipped < 4 and lines[flipped, i] else 0


@entry
def signal_pattern_detector(rng: Record, test: Values) -> None:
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
def sequence_peak_detector(rng: Record, test: Values) -> None:
    given, least, greatest = test[0], test[1], test[2]
    _packets(rng, given, 3, 5)
    given[LENGTH - 2] = draw(rng, 10, 99)
    sent, low, high = 0, 999, 0
    for value in given[:LENGTH]:
        if value == 0:
            least[sent], greatest[sent] = low, high
            sent, low, high = sent + 1, 999, 0
        else:
            low, high = min(low, value), max(high, value)


@entry
def sequence_reverser(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    _packets(rng, given, 0, 5)
    start = 0
    for end in range(LENGTH):
        if given[end] == 0:
            for i in range(start, end):
                out[i] = given[start + end - 1 - i]
            out[end] = 0
            start = end + 1


@entry
def signal_multiplier(rng: Record, test: Values) -> None:
    a, b, out = test[0], test[1], test[2]
    _two_inputs(rng, test, 0, 9)
    for i in range(LENGTH):
        out[i] = a[i] * b[i]


@entry
def image_test_pattern_1(rng: Record, test: Values) -> None:
    test[0, :PIXELS] = WHITE


@entry
def image_test_pattern_2(rng: Record, test: Values) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            test[0, y * WIDTH + x] = WHITE * ((x + y) % 2 == 0)


@inline
def _place_rectangle(rng: Record, given: Values, placed: int) -> bool:
    """Draw one more rectangle until it touches none of those placed. False if none finds room."""
    for _ in range(_RECTANGLE_ATTEMPTS):
        width, height = draw(rng, 3, 5), draw(rng, 3, 5)
        x, y = draw(rng, 1, 28 - width), draw(rng, 1, 16 - height)
        touches = False
        for other in range(0, 4 * placed, 4):
            left, top = given[other], given[other + 1]
            right, bottom = left + given[other + 2], top + given[other + 3]
            touches |= (x <= right) & (left <= x + width) & (y <= bottom) & (top <= y + height)
        if not touches:
            new = given[4 * placed :]
            new[0], new[1], new[2], new[3] = x, y, width, height
            return True
    return False


@entry
def exposure_mask_viewer(rng: Record, test: Values) -> None:
    given, image = test[0], test[1]
    clear(image)
    for placed in range(_RECTANGLES):
        if not _place_rectangle(rng, given, placed):
            given[0] = SKIPPED
            return
        new = given[4 * placed :]
        paint(image, new[0], new[1], new[0] + new[2] - 1, new[1] + new[3] - 1, WHITE)


@entry
def histogram_viewer(rng: Record, test: Values) -> None:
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
            row[x] = WHITE * (heights[x] >= HEIGHT - y)


@entry
def signal_window_filter(rng: Record, test: Values) -> None:
    given, of_three, of_five = test[0], test[1], test[2]
    fill(rng, given, LENGTH, 10, 99)
    three = five = 0
    for i in range(LENGTH):
        three += given[i] - (given[i - 3] if i >= 3 else 0)
        five += given[i] - (given[i - 5] if i >= 5 else 0)
        of_three[i], of_five[i] = three, five


@entry
def signal_divider(rng: Record, test: Values) -> None:
    a, b, quotients, remainders = test[0], test[1], test[2], test[3]
    fill(rng, a, LENGTH, 10, 99)
    restart(rng, 1)
    fill(rng, b, LENGTH, 1, 9)
    for i in range(LENGTH):
        quotients[i], remainders[i] = a[i] // b[i], a[i] % b[i]


@entry
def sequence_indexer(rng: Record, test: Values) -> None:
    table, indices, out = test[0], test[1], test[2]
    fill(rng, table, 10, 100, 999)
    table[10] = 0
    restart(rng, 0)  # The same seed again, unlike the other puzzles with two inputs.
    fill(rng, indices, LENGTH, 0, 9)
    for i in range(LENGTH):
        out[i] = table[indices[i]]


@entry
def sequence_sorter(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    _packets(rng, given, 4, 7)
    copy(given, out, LENGTH)
    start = 0
    for end in range(LENGTH):
        if given[end] == 0:
            sort(out[start:end])
            start = end + 1


@entry
def stored_image_decoder(rng: Record, test: Values) -> None:
    given, image = test[0], test[1]
    painted = sent = 0
    while painted < PIXELS:
        run, colour = draw(rng, 20, 44), draw(rng, 0, 3)
        given[sent], given[sent + 1] = run, colour
        image[painted : min(painted + run, PIXELS)] = colour
        painted, sent = painted + run, sent + 2


@entry
def unknown(rng: Record, test: Values) -> None:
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

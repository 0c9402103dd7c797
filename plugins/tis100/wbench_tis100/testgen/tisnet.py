"""Test generators of TIS-NET. Each fills `test`: inputs, then outputs, both from left to right.

The order of the draws is the game's, so none may be moved, added or dropped.
"""

import numpy as np

from wbench.kit import entry, inlined
from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.rules import BLACK, END, HEIGHT, MAX_VALUE, WHITE, WIDTH
from wbench_tis100.testgen.streams import LENGTH, blank, contains, copy_values, paint, sort
from wbench_tis100.testgen.subtractive import draw, fill, real, shuffle

_SUBSEQUENCE_SIZES = (2, 3, 3, 4, 4, 4, 5, 6)
_GAP_RANGE_SIZES = (5, 4, 4, 4, 5, 4, 5, 4, 4)
_LARGEST_EXPONENTS = (0, 10, 9, 6, 4, 4, 3, 3, 3, 3, 2)  # By base, for powers below 1000.
_PATH_POINTS = 11
_EAST, _NORTH, _WEST, _SOUTH = 0, 90, 180, 270
_LOAD_P, _LOAD_Q, _SWAP, _ADD, _OUTPUT = range(5)  # The T20 node's instructions.
_GLYPHS = np.array(  # The character terminal's, by code, row and column.
    [
        [[BLACK, BLACK], [BLACK, BLACK]],
        [[WHITE, BLACK], [WHITE, BLACK]],
        [[WHITE, BLACK], [BLACK, WHITE]],
        [[BLACK, WHITE], [WHITE, BLACK]],
        [[WHITE, WHITE], [WHITE, BLACK]],
    ],
    np.int16,
)


@inlined
def _merged_size(rng: Record, sent: int, had_empty_pair: bool) -> int:
    if sent > 28:
        return LENGTH - 1 - sent
    while True:
        size = draw(rng, 0, 10 if sent in (26, 28) else 11)
        if size > 0 or not had_empty_pair:
            return size


@inlined
def _append_sorted(values: Values, stream: Values, start: int) -> int:
    """Write a sorted, closed sequence from `start` on, and return where the next one starts."""
    end = start + len(values)
    copy_values(stream[start:], values, len(values))
    sort(stream[start:end])
    stream[end] = 0
    return end + 1


@entry
def sequence_merger(rng: Record, test: Values) -> None:
    values = rng.scratch[0]
    in_a = in_b = sent = 0
    had_empty_pair, had_empty_side = False, True
    while sent < LENGTH:
        size = _merged_size(rng, sent, had_empty_pair)
        share = draw(rng, 1, size - 1) if size >= 2 and had_empty_side else draw(rng, 0, size)
        had_empty_pair |= size == 0
        had_empty_side = share in (0, size)
        for i in range(size):
            values[i] = draw(rng, 10, 99)
            while contains(values[:i], values[i]):
                values[i] = draw(rng, 10, 99)
        in_a = _append_sorted(values[:share], test[0], in_a)
        in_b = _append_sorted(values[share:size], test[1], in_b)
        sent = _append_sorted(values[:size], test[2], sent)


@entry
def integer_series_calculator(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        n = draw(rng, 1, 44)
        test[0, i], test[1, i] = n, n * (n + 1) // 2


@entry
def sequence_range_limiter(rng: Record, test: Values) -> None:
    lows, given, highs, out = test[0], test[1], test[2], test[3]
    for sequence in range(6):
        lows[sequence] = 5 * draw(rng, 3, 9)
    for sequence in range(6):
        highs[sequence] = 5 * draw(rng, 10, 17)
    for sequence in range(6):
        end = 6 * sequence + 5
        for i in range(end - 5, end):
            given[i] = draw(rng, 10, 99)
            out[i] = min(max(given[i], lows[sequence]), highs[sequence])
        given[end] = out[end] = 0


@entry
def signal_error_corrector(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        lost, a, b = draw(rng, 1, 4), draw(rng, 10, 99), draw(rng, 10, 99)
        test[0, i], test[2, i] = (-1, b) if lost == 1 else (a, a)
        test[1, i], test[3, i] = (-1, a) if lost == 2 else (b, b)


@entry
def subsequence_extractor(rng: Record, test: Values) -> None:
    indices, given, out = test[0], test[1], test[2]
    sizes = rng.scratch[0, : len(_SUBSEQUENCE_SIZES)]
    for i in range(len(sizes)):
        sizes[i] = _SUBSEQUENCE_SIZES[i]
    shuffle(rng, sizes)
    start = sent = 0
    for i, size in enumerate(sizes):
        fill(rng, given[start:], size, 10, 99)
        given[start + size] = 0
        count = draw(rng, 2, size)
        first = draw(rng, 0, size - count)
        indices[2 * i], indices[2 * i + 1] = first, first + count - 1
        copy_values(out[sent:], given[start + first :], count)
        out[sent + count] = 0
        start, sent = start + size + 1, sent + count + 1


@entry
def signal_prescaler(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        eighth = draw(rng, 1, 120)
        test[0, i], test[1, i], test[2, i], test[3, i] = 8 * eighth, 4 * eighth, 2 * eighth, eighth


@entry
def signal_averager(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        a, b = draw(rng, 100, 999), draw(rng, 100, 999)
        test[0, i], test[1, i], test[2, i] = a, b, (a + b) // 2


@entry
def submaximum_selector(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        largest = second = 0
        for column in range(4):
            value = test[column, i] = draw(rng, 0, 99)
            largest, second = max(largest, value), max(second, min(largest, value))
        test[4, i] = second


@entry
def decimal_decomposer(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        digits = draw(rng, 0, 2)
        value = draw(rng, (0, 10, 100)[digits], (9, 99, 999)[digits])
        test[0, i], test[1, i], test[2, i], test[3, i] = value, value // 100, value // 10 % 10, value % 10


@inlined
def _mode(counts: Values) -> int:
    """The index of the largest count, or 0 for a tie."""
    mode = most = 0
    for value in range(1, len(counts)):
        if counts[value] >= most:
            mode, most = value if counts[value] > most else 0, counts[value]
    return mode


@entry
def sequence_mode_calculator(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    counts = rng.scratch[0, :6]
    counts[:] = 0
    sent = size = 0
    for i in range(LENGTH - 1):
        value = draw(rng, 1, 5)
        if size >= 3 and real(rng) < 0.5 and i < LENGTH - 2:
            given[i], out[sent] = 0, _mode(counts)
            counts[:] = 0
            sent, size = sent + 1, 0
        else:
            given[i] = value
            counts[value] += 1
            size += 1
    given[LENGTH - 1], out[sent] = 0, _mode(counts)


@entry
def sequence_normalizer(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    start = end = 0
    least = MAX_VALUE
    while end < LENGTH - 1:
        value, closing = draw(rng, 1, 99), draw(rng, 1, 3) == 3
        given[end], least = value, min(least, value)
        end += 1
        if (closing and end - start >= 3) or end - start == 8 or end == LENGTH - 2:
            for i in range(start, end):
                out[i] = given[i] - least
            given[end] = out[end] = -1
            start = end = end + 1
            least = MAX_VALUE


@entry
def image_test_pattern_3(rng: Record, test: Values) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            test[0, y * WIDTH + x] = WHITE if min(x, y, WIDTH - 1 - x, HEIGHT - 1 - y) % 2 == 0 else BLACK


@entry
def image_test_pattern_4(rng: Record, test: Values) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            test[0, y * WIDTH + x] = (x ^ y) % 4


@inlined
def _path_coordinates(rng: Record, chosen: Values, size: int) -> None:
    unused = rng.scratch[0, :size]
    for i in range(size):
        unused[i] = i
    shuffle(rng, unused[1:])
    chosen[0] = 0
    for point in range(1, _PATH_POINTS):
        for i in range(1, size):
            if unused[i] != END and 3 <= abs(unused[i] - chosen[point - 1]) <= 14:
                chosen[point], unused[i] = unused[i], END
                break


@entry
def spatial_path_viewer(rng: Record, test: Values) -> None:
    given, image = test[0], test[1]
    xs, ys = rng.scratch[1], rng.scratch[2]
    _path_coordinates(rng, xs, WIDTH)
    _path_coordinates(rng, ys, HEIGHT)
    blank(image)
    for move in range(LENGTH // 2):
        x0, y0 = xs[(move + 1) // 2], ys[move // 2]
        x1, y1 = xs[move // 2 + 1], ys[(move + 1) // 2]
        if x1 != x0:
            given[2 * move] = _EAST if x1 > x0 else _WEST
        else:
            given[2 * move] = _SOUTH if y1 > y0 else _NORTH
        given[2 * move + 1] = abs(x1 - x0) + abs(y1 - y0) + 1
        paint(image, x0, y0, x1, y1, WHITE)


@entry
def character_terminal(rng: Record, test: Values) -> None:
    given, image = test[0], test[1]
    draw(rng, 1, 4)  # The game throws its first character away.
    fill(rng, given, LENGTH - 1, 1, 4)
    given[LENGTH - 1] = 0
    given[draw(rng, 11, 15)] = 0
    given[draw(rng, 27, 30)] = 0
    blank(image)
    x = y = 0
    for code in given[:LENGTH]:
        if code != 0:
            corner = y * WIDTH + x
            image[corner], image[corner + 1] = _GLYPHS[code, 0, 0], _GLYPHS[code, 0, 1]
            image[corner + WIDTH], image[corner + WIDTH + 1] = _GLYPHS[code, 1, 0], _GLYPHS[code, 1, 1]
            x += 3
        if code == 0 or x == WIDTH:
            x, y = 0, y + 3


@entry
def back_reference_reifier(rng: Record, test: Values) -> None:
    offsets, values, out = test[0], test[1], test[2]
    for i in range(LENGTH):
        offset = draw(rng, -4, -1) if draw(rng, 0, 1) == 0 else 0
        offsets[i] = offset if i + offset >= 0 else 0
        values[i] = draw(rng, 10, 99)
        out[i] = values[i + offsets[i]]


@inlined
def _overwrite(stream: Values, start: int, fragment: tuple[int, ...]) -> None:
    for i in range(len(fragment)):
        stream[start + i] = fragment[i]


@entry
def dynamic_pattern_detector(rng: Record, test: Values) -> None:
    pattern, given, out = test[0], test[1], test[2]
    for _ in range(12):
        real(rng)
    p, q, r = draw(rng, 1, 42), draw(rng, 1, 42), draw(rng, 1, 42)
    _overwrite(pattern, 0, (p, q, r, 0))
    fill(rng, given, LENGTH, 1, 42)
    for _ in range(2):
        _overwrite(given, draw(rng, 0, 36), (p, q, r))
    for _ in range(3):
        _overwrite(given, draw(rng, 1, 37), (q, r))
    _overwrite(given, draw(rng, 0, 6), (p, q, r))
    _overwrite(given, draw(rng, 9, 12), (p, q, q, r))
    _overwrite(given, draw(rng, 16, 22), (p, p, q, r))
    _overwrite(given, draw(rng, 26, 34), (p, q, p, q, r))
    out[:2] = 0
    for i in range(2, LENGTH):
        out[i] = (given[i - 2] == p) & (given[i - 1] == q) & (given[i] == r)


@entry
def sequence_gap_interpolator(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    start = 0
    for sequence, size in enumerate(_GAP_RANGE_SIZES):
        lowest = draw(rng, 10, 90)
        missing = out[sequence] = draw(rng, lowest + 1, lowest + size - 2)
        for i in range(size - 1):
            given[start + i] = lowest + i + (lowest + i >= missing)
        shuffle(rng, given[start : start + size - 1])
        given[start + size - 1] = 0
        start += size


@entry
def decimal_to_octal_converter(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        n = draw(rng, 1, 63)
        test[0, i], test[1, i] = n, n // 8 * 10 + n % 8


@entry
def prolonged_sequence_sorter(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    counts = rng.scratch[0, :10]
    counts[:] = 0
    different = 0
    for i in range(LENGTH - 1):
        digit = draw(rng, 0, 9)
        while different == 9 and counts[digit] == 0:
            digit = draw(rng, 0, 9)
        different += counts[digit] == 0
        counts[digit] += 1
        given[i] = digit
    sent = 0
    for digit in range(10):
        out[sent : sent + counts[digit]] = digit
        sent += counts[digit]
    given[LENGTH - 1] = out[LENGTH - 1] = -1


def _factorise(n: int) -> tuple[int, ...]:
    least = next((factor for factor in range(2, n + 1) if n % factor == 0), None)
    return (least, *_factorise(n // least)) if least else ()


_FACTOR_COUNTS = np.array([len(_factorise(n)) for n in range(100)], np.int16)
_LEAST_FACTORS = np.array([min(_factorise(n), default=1) for n in range(100)], np.int16)


@entry
def prime_factor_calculator(rng: Record, test: Values) -> None:
    given, out = test[0, :10], test[1]
    size = 0
    while size != LENGTH - 1:
        fill(rng, given, len(given), 10, 99)
        size = 0
        for n in given:
            size += _FACTOR_COUNTS[n] + 1
    sent = 0
    for n in given:
        while n > 1:
            out[sent] = _LEAST_FACTORS[n]
            n, sent = n // _LEAST_FACTORS[n], sent + 1
        out[sent] = 0
        sent += 1


@entry
def signal_exponentiator(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        base = draw(rng, 1, 10)
        exponent = draw(rng, 1, _LARGEST_EXPONENTS[base])
        test[0, i], test[1, i], test[2, i] = base, exponent, base**exponent


@entry
def t20_node_emulator(rng: Record, test: Values) -> None:
    instructions, values, out = test[0], test[1], test[2]
    instructions[0], instructions[1] = _LOAD_P, _LOAD_Q
    values[:2] = 0
    loaded = 2
    p = q = sent = 0
    for i in range(2, LENGTH):
        instruction = instructions[i] = draw(rng, _LOAD_P, _OUTPUT)
        if instruction <= _LOAD_Q:
            value = values[loaded] = draw(rng, 10, 99)
            p, q = (value, q) if instruction == _LOAD_P else (p, value)
            loaded += 1
        elif instruction == _SWAP:
            p, q = q, p
        elif instruction == _ADD:
            p = min(p + q, MAX_VALUE)
        else:
            out[sent] = p
            sent += 1


@entry
def t31_node_emulator(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    memory = rng.scratch[0, :8]
    memory[:] = END
    size = sent = 0
    while size < LENGTH - 2:
        address, value, reading = draw(rng, 0, 7), draw(rng, 10, 99), draw(rng, 0, 1)
        if not reading:
            given[size], given[size + 1], given[size + 2] = 0, address, value
            memory[address] = value
            size += 3
        elif memory[address] != END:
            given[size], given[size + 1] = 1, address
            out[sent] = memory[address]
            size, sent = size + 2, sent + 1


@entry
def wave_collapse_supervisor(rng: Record, test: Values) -> None:
    totals = rng.scratch[0, :4]
    totals[:] = 0
    winner = -1
    for i in range(LENGTH):
        for column in range(4):
            step = draw(rng, 0, 1)
            test[column, i] = draw(rng, -1, 0) if column == winner else step
            totals[column] += test[column, i]
        winner = 0
        for column in range(1, 4):
            if totals[column] > totals[winner]:
                winner = column
        test[4, i] = winner + 1

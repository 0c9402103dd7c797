"""Test generators of the community's 2018 tournament, whose originals are Lua specs.

Each fills `test`: inputs, then outputs, both from left to right. The order of the draws is the specs'.
"""

import math

import numpy as np

from wbench.kit import entry, inlined
from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.rules import HEIGHT, RED, WHITE, WIDTH
from wbench_tis100.testgen.streams import LENGTH, blank, contains, paint
from wbench_tis100.testgen.subtractive import draw

_FOURTH_DIGITS = np.array([[base**power // 1000 % 10 for power in range(100)] for base in range(7)], np.int16)
_SPIRAL_XS = (23, 23, 8, 8, 19, 19, 12, 12, 15, 15)
_SPIRAL_YS = (0, 16, 16, 3, 3, 12, 12, 7, 7, 8)
_SLOTS = 12  # Values in each sequence of the intersection puzzle.
_POOL_SIZE = 50


@entry
def tri_sequence_identifier(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    start = sent = 0
    while start < LENGTH:
        shift, phase = draw(rng, 1, 3), draw(rng, 0, 3)
        size = 3 * draw(rng, 1, 2) - draw(rng, 0, 1)
        if start + size + 1 > LENGTH - 3:
            size = LENGTH - 1 - start
        for i in range(size):
            given[start + i] = 1 << (shift * ((phase + i) & 3))
        given[start + size] = 0
        out[sent] = 1 << (shift * ((phase + size) & 3))
        start, sent = start + size + 1, sent + 1


@entry
def out_of_range_digit_viewer(rng: Record, test: Values) -> None:
    lowest_at = highest_at = draw(rng, 0, LENGTH - 1)
    while highest_at == lowest_at:
        highest_at = draw(rng, 0, LENGTH - 1)
    for i in range(LENGTH):
        base = draw(rng, 2, 6)
        if i == lowest_at:
            exponent = 0
        elif i == highest_at:
            exponent = 99
        else:
            exponent = draw(rng, 0, 99)
        test[0, i], test[1, i], test[2, i] = base, exponent, _FOURTH_DIGITS[base, exponent]


@entry
def striation_plotter(rng: Record, test: Values) -> None:
    given, image = test[0], test[1]
    urn, counts = rng.scratch[0], rng.scratch[1, :HEIGHT]
    size = 5 * HEIGHT
    for i in range(size):
        urn[i] = i % HEIGHT
    counts[:] = 0
    for i in range(LENGTH):
        row = urn[draw(rng, 0, size - 1)]
        given[i] = urn[size] = urn[size + 1] = row
        counts[row] += 1
        size += 2
    for row in range(HEIGHT):
        paint(image, 0, row, WIDTH - 1, row, counts[row] % 5)


@inlined
def _nearest_multiple(value: int, step: int) -> int:
    return (value + (step - 1) // 2) // step * step


@entry
def undecimal_twin_rounder(rng: Record, test: Values) -> None:
    for i in range(LENGTH):
        value, twin = draw(rng, 10, 99), draw(rng, 2, 9)
        test[0, i], test[1, i] = value, 11 - twin
        test[2, i], test[3, i] = _nearest_multiple(value, 11 - twin), _nearest_multiple(value, twin)


@inlined
def _numeral(rng: Record) -> int:
    return int(math.sqrt(1000 * draw(rng, 10, 640)))


@inlined
def _forced_group(rng: Record, places: Values, numbers: Values, digit: int) -> None:
    """Three steps that all pick `digit`."""
    for i in range(2, -1, -1):
        places[i] = draw(rng, 2, 3)
        number = _numeral(rng)
        hundreds, tens = min(number // 100, 7 if digit == 9 else 8), number // 10 % 10
        numbers[i] = 100 * hundreds + (10 * digit + tens if places[i] == 2 else 10 * tens + digit)


@entry
def numeral_amalgamator(rng: Record, test: Values) -> None:
    zeros, nines = draw(rng, 0, 12), draw(rng, 0, 11)
    nines += nines >= zeros
    for group in range(LENGTH // 3):
        places, numbers = test[0, 3 * group :], test[1, 3 * group :]
        if group in (zeros, nines):
            _forced_group(rng, places, numbers, 0 if group == zeros else 9)
        else:
            for i in range(3):
                places[i] = draw(rng, 1, 3)
            for i in range(3):
                numbers[i] = _numeral(rng)
        amalgam = 0
        for i in range(3):
            amalgam = 10 * amalgam + numbers[i] // (0, 100, 10, 1)[places[i]] % 10
        test[2, group] = amalgam


@inlined
def _scramble(rng: Record, items: Values) -> None:
    for i in range(len(items) - 1, -1, -1):
        other = draw(rng, 0, len(items) - 1)
        items[i], items[other] = items[other], items[i]


@inlined
def _template(labels: Values, common: int, gaps: tuple[int, int, int], lacking: int) -> None:
    """The common labels in order, with two of the three decoys in their gaps, the later drawn first."""
    size = 0
    for label in range(common + 1):
        for decoy in range(2, -1, -1):
            if decoy != lacking and gaps[decoy] == label:
                labels[size] = common + decoy
                size += 1
        labels[size] = label
        size += 1


@inlined
def _choose_slots(rng: Record, chosen: Values, count: int) -> None:
    for taken in range(count):
        rank = draw(rng, 0, _SLOTS - 1 - taken)
        for slot in range(_SLOTS):
            if not contains(chosen[:taken], slot):
                if rank == 0:
                    chosen[taken] = slot
                rank -= 1


@entry
def intersection_identifier(rng: Record, test: Values) -> None:
    given, out = test[0], test[1]
    lacking, slots = rng.scratch[0, :3], rng.scratch[1]
    pool, labels = rng.scratch[2, :_POOL_SIZE], rng.scratch[3]
    common = draw(rng, 3, 7)
    gaps = draw(rng, 0, common), draw(rng, 0, common), draw(rng, 0, common)
    lacking[0], lacking[1], lacking[2] = 1, 2, 0
    _scramble(rng, lacking)
    for sequence in range(3):
        _choose_slots(rng, slots[sequence * _SLOTS :], common + 2)
    total = 0
    for i in range(_POOL_SIZE):
        total = pool[i] = total + draw(rng, 1, 2)
    _scramble(rng, pool)
    for sequence in range(3):
        _template(labels, common, gaps, lacking[sequence])
        chosen, values = slots[sequence * _SLOTS :][: common + 2], given[sequence * (_SLOTS + 1) :]
        used = 0
        for slot in range(_SLOTS):
            labelled = contains(chosen, slot)
            values[slot] = pool[labels[used] if labelled else 10 + 7 * sequence + slot]
            used += labelled
        values[_SLOTS] = 0
    for label in range(common):
        out[label] = pool[label]


@entry
def image_test_pattern_hwair(rng: Record, test: Values) -> None:
    image = test[0]
    blank(image)
    for i in range(1, len(_SPIRAL_XS)):
        x0, y0, x1, y1 = _SPIRAL_XS[i - 1], _SPIRAL_YS[i - 1], _SPIRAL_XS[i], _SPIRAL_YS[i]
        paint(image, x0, y0, x1, y1, WHITE)
        paint(image, WIDTH - 1 - x0, HEIGHT - 1 - y0, WIDTH - 1 - x1, HEIGHT - 1 - y1, RED)


@entry
def moving_bounds(rng: Record, test: Values) -> None:
    for step in range(1, LENGTH + 1):
        kind = draw(rng, 1, 3)
        if kind == 3:
            upper, lower = draw(rng, step + 1, 40), draw(rng, 0, step - 1)
        elif step >= 38 or (kind == 1 and step > 2):
            upper = draw(rng, 1, step - 1)
            lower = draw(rng, 0, upper - 1)
        else:
            upper = draw(rng, step + 2, 40)
            lower = draw(rng, step + 1, upper - 1)
        crossed = 0 if lower <= step <= upper else min(max(step, lower), upper)
        test[0, step - 1], test[1, step - 1], test[2, step - 1] = 8 * lower, 8 * upper, 8 * crossed

import numba
import numpy as np
import pytest

from wbench.kit import entry
from wbench.kit.primitives import below, chance, clear, copy, count_bits, lowest_bit, same, subkey, widened

INNER = np.dtype([("flags", "u1", 3), ("values", "i2", 5)])
OUTER = np.dtype([("random", "i8"), ("one", INNER), ("other", INNER), ("last", "i1")])


@entry
def copy_then_clear(records):
    record = records[0]
    was_same = same(record.one, record.other)
    copy(record.other, record.one)
    is_same = same(record.one, record.other)
    clear(record.one.flags)
    return was_same, is_same


def test_records_are_copied_compared_and_cleared_whole_and_no_further():
    records = np.array([(7, ([True] * 3, range(1, 6)), ([False] * 3, [0] * 5), 9)], OUTER)
    assert copy_then_clear(records) == (False, True)
    assert records == np.array([(7, ([False] * 3, range(1, 6)), ([True] * 3, range(1, 6)), 9)], OUTER)


@pytest.mark.parametrize("call", [lambda r: copy(r[0], r[0].one), lambda r: copy(r, r), lambda r: clear(r)])
def test_what_differs_in_type_or_has_no_fixed_size_does_not_compile(call):
    with pytest.raises(numba.TypingError):
        numba.njit(call)(np.zeros(1, OUTER))


@entry
def bits_of(value):
    return lowest_bit(value), count_bits(value)


def test_bits():
    assert [bits_of(value) for value in (0, 1, 0b101000, -(2**63), -1)] == [
        (64, 0),
        (0, 1),
        (3, 2),
        (63, 1),
        (0, 64),
    ]


@entry
def difference(values):
    return widened(values[0]) - widened(values[1]) + widened(values[0] > 0)


def test_widened_unsigned_values_can_go_below_zero():
    assert difference(np.array([1, 255], np.uint8)) == -253


def test_keys_are_the_upper_bits_of_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]  # For the seed 1234567.
    assert [subkey(1234567, index) for index in range(3)] == [value >> 1 for value in published]


@entry
def tally(states, counts):
    wins = 0
    for _ in range(60_000):
        counts[below(states[0], len(counts))] += 1
        wins += chance(states[0], 10)
    return wins, below(states[0], 0)


@pytest.mark.parametrize("seed", [0, -1])
def test_draws_are_even_from_any_seed(seed):
    states, counts = np.zeros(1, OUTER), np.zeros(6, np.int64)
    states["random"] = seed
    wins, none = tally(states, counts)
    assert counts == pytest.approx([10_000] * 6, rel=0.04)
    assert (wins, none) == (pytest.approx(6000, rel=0.05), 0)

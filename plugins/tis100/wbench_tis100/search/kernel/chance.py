"""Random choices, in integers alone, so that every computer makes the same ones."""

import numpy as np

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import NOWHERE
from wbench_tis100.search.kernel.primitives import trailing_zeros

# Knuth's linear congruential generator for MMIX, of which only the upper half is used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_HALF = 32


@inlined
def below(editor: Record, count: int) -> int:
    """From 0 to `count - 1`, or 0 if `count` is 0."""
    editor.random = editor.random * _MULTIPLIER + _INCREMENT
    upper_half = np.int64(editor.random >> np.uint64(_HALF))
    return int(upper_half * count >> _HALF)


@inlined
def chance(editor: Record, percent: int) -> bool:
    return below(editor, 100) < percent


@inlined
def short_length(editor: Record, most: int) -> int:
    """From 1 to `most`, and more often short."""
    return 1 + below(editor, 1 + below(editor, most))


@routine
def pick_bit(editor: Record, bits: int) -> int:
    """The position of one of the set bits, or NOWHERE."""
    count, rest = 0, bits
    while rest:
        count, rest = count + 1, rest & rest - 1
    if count == 0:
        return NOWHERE
    for _ in range(below(editor, count)):
        bits &= bits - 1
    return trailing_zeros(bits)

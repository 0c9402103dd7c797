"""The campaign's random generator, xorshift128."""

import numpy as np

from .decorators import Record, Values, entry, inline
from .rules import END

STATE = np.dtype([("seed", "i8"), ("words", "i8", 4)])
_WORD = 0xFFFFFFFF
_MULTIPLIER = 1812433253


@entry
def generate(draw_test: Record, states: Record, seeds: Record, tests: Values) -> None:
    """Fill `tests[i]` by calling `draw_test` with a generator seeded by `seeds[i]`."""
    rng = states[0]
    for i in range(len(seeds)):
        rng.seed = seeds[i]
        restart(rng, 0)
        tests[i].fill(END)
        draw_test(rng, tests[i])


@inline
def restart(rng: Record, offset: int) -> None:
    """Start afresh from the test's seed plus `offset`, as puzzles with several inputs do."""
    word = (rng.seed + offset) & _WORD
    for i in range(4):
        rng.words[i] = word
        word = (_MULTIPLIER * word + 1) & _WORD


@inline
def draw(rng: Record, low: int, high: int) -> int:
    """One integer from `low` to `high`, both included."""
    words = rng.words
    word = _next_word(words[0], words[3])
    words[0], words[1], words[2], words[3] = words[1], words[2], words[3], word
    return low + word % (high - low + 1)


@inline
def fill(rng: Record, stream: Values, count: int, low: int, high: int) -> None:
    """Draw the first `count` values of a stream, with the state held in registers."""
    words = rng.words
    a, b, c, d = words[0], words[1], words[2], words[3]
    for i in range(count):
        a, b, c, d = b, c, d, _next_word(a, d)
        stream[i] = low + d % (high - low + 1)
    words[0], words[1], words[2], words[3] = a, b, c, d


@inline
def _next_word(oldest: int, newest: int) -> int:
    mixed = (oldest ^ (oldest << 11)) & _WORD
    return (newest ^ (newest >> 19) ^ mixed ^ (mixed >> 8)) & _WORD

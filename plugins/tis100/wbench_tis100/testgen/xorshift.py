"""The campaign's random generator, xorshift128."""

# mypy: allow-untyped-calls

from typing import Any

import numpy as np
from numba import from_dtype, types

from wbench.kit import entry, inlined
from wbench.kit.primitives import primitive
from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.rules import END

_WORDS = "abcd"
_STATE = from_dtype(np.dtype([(word, "u4") for word in _WORDS], align=True))
_MULTIPLIER = 1812433253
_SHIFT_A, _SHIFT_MIXED, _SHIFT_D = 11, 8, 19  # Marsaglia's triple for xorshift128.


@entry
def generate(draw_test: Record, seeds: Record, tests: Values) -> None:
    """Fill `tests[i]` by calling `draw_test` with `seeds[i]`."""
    for i in range(len(seeds)):
        tests[i].fill(END)
        draw_test(seeds[i], tests[i])


@primitive
def seeded(typing_context: Any, seed: Any) -> Any:
    """A fresh generator that lives until its caller returns. Being on the stack, it can stay in registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = values[0]
        with builder.goto_entry_block():  # Elsewhere, a loop would take more of the stack in each turn.
            state = builder.alloca(word.type, size=len(_WORDS))
        for i in range(len(_WORDS)):
            builder.store(word, builder.gep(state, [word.type(i)]))
            word = builder.add(builder.mul(word, word.type(_MULTIPLIER)), word.type(1))
        return builder.bitcast(state, context.get_value_type(_STATE))

    return _STATE(types.uint32), emit


@inlined
def next_word(rng: Record) -> int:
    mixed = np.uint32(rng.a ^ (rng.a << _SHIFT_A))
    word = rng.d ^ (rng.d >> _SHIFT_D) ^ mixed ^ (mixed >> _SHIFT_MIXED)
    rng.a, rng.b, rng.c, rng.d = rng.b, rng.c, rng.d, word
    return int(np.int64(rng.d))


@inlined
def draw(rng: Record, low: int, high: int) -> int:
    """One integer from `low` to `high`, both included."""
    return within(next_word(rng), low, high)


@inlined
def within(word: int, low: int, high: int) -> int:
    """What `draw` makes of a word. Generators that decide late use it in place of a mispredicted branch."""
    return low + int(np.int64(np.uint32(word) % np.uint32(high - low + 1)))


@inlined
def fill(rng: Record, stream: Values, count: int, low: int, high: int) -> None:
    for i in range(count):
        stream[i] = draw(rng, low, high)

"""The random generator of TIS-NET and of Lua specs: the subtractive one of Mono's System.Random."""

import numpy as np

from wbench.kit import entry, inlined
from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.rules import END

_MODULUS = 2**31 - 1
_SEED_BASE = 161803398
_LONG_LAG = 55
_SHORT_LAG = 24
_SEEDING_STRIDE = 21  # Seeding fills the first _LONG_LAG terms in steps of this.
_FIRST_OUTPUT = 276  # Earlier terms only stir the state.
_RING = 64
_SCRATCH_ROWS, _SCRATCH_ROW_SIZE = 4, 192
_GROUP = 64  # Seeding costs more than most tests, so this many seeds share each vector operation.

STATE = np.dtype(
    [
        ("terms", "i4", (_FIRST_OUTPUT, _GROUP)),  # One column per seed. The last _RING rows are a ring.
        ("column", "u8"),
        ("position", "i8"),
        ("scratch", "i2", (_SCRATCH_ROWS, _SCRATCH_ROW_SIZE)),  # Working space for the puzzle's generator.
    ]
)


@entry
def generate(draw_test: Record, states: Record, seeds: Record, tests: Values) -> None:
    """Fill `tests[i]` by calling `draw_test` with a generator seeded by `seeds[i]`."""
    rng = states[0]
    for i in range(len(seeds)):
        start(rng, seeds, i)
        tests[i].fill(END)
        draw_test(rng, tests[i])


@inlined
def start(rng: Record, seeds: Record, i: int) -> None:
    """Seed the generator with `seeds[i]`. The seeds must be taken in order, from the first."""
    if i % _GROUP == 0:
        _seed_group(rng, seeds[i : i + _GROUP])
    rng.column = i % _GROUP
    rng.position = 0


@inlined
def draw(rng: Record, low: int, high: int) -> int:
    """One integer from `low` to `high`, both included. Equal bounds use up no output."""
    if low == high:
        return low
    return low + int(real(rng) * (high - low + 1))


@inlined
def real(rng: Record) -> float:
    """One number from 0 up to 1."""
    terms, column, position = rng.terms, rng.column, rng.position
    term: int = _minus(terms[_row(position - _LONG_LAG), column], terms[_row(position - _SHORT_LAG), column])
    term = min(term, _MODULUS - 1)
    terms[_row(position), column] = term
    rng.position = position + 1
    return term * (1.0 / _MODULUS)


@inlined
def fill(rng: Record, stream: Values, count: int, low: int, high: int) -> None:
    for i in range(count):
        stream[i] = draw(rng, low, high)


@inlined
def shuffle(rng: Record, items: Values) -> None:
    for i in range(len(items) - 1, 0, -1):
        other = draw(rng, 0, i)
        items[i], items[other] = items[other], items[i]


@inlined
def _row(position: int) -> int:
    return _FIRST_OUTPUT - _RING + (position & (_RING - 1))


@inlined
def _minus(a: int, b: int) -> Record:
    """The generator's subtraction. It wraps at 32 bits first, which matters for large seeds."""
    difference = np.int32(a - b)
    return np.int32(difference + _MODULUS) if difference < 0 else difference


@inlined
def _seed_group(rng: Record, seeds: Record) -> None:
    terms = rng.terms
    older, newer = _LONG_LAG, _SEEDING_STRIDE
    for column in range(len(seeds)):
        magnitude: Record = min(abs(np.int64(np.int32(seeds[column]))), _MODULUS)
        terms[older, column] = _SEED_BASE - magnitude
        terms[newer, column] = 1
    for k in range(2, _LONG_LAG):
        row = _SEEDING_STRIDE * k % _LONG_LAG
        _subtract_rows(terms[row], terms[older], terms[newer])
        older, newer = newer, row
    for row in range(_LONG_LAG + 1, _FIRST_OUTPUT):
        _subtract_rows(terms[row], terms[row - _LONG_LAG], terms[row - _SHORT_LAG])


@inlined
def _subtract_rows(result: Record, a: Record, b: Record) -> None:
    for column in range(_GROUP):
        result[column] = _minus(a[column], b[column])

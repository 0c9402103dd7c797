"""Tests from seeds. `model.rules` describes a test's array."""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import from_dtype, types

from wbench.jit import pointer
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.puzzles import Board, built_in
from wbench_tis100.model.rules import END, PIXELS, WINDOW, Kind
from wbench_tis100.sandbox import lua
from wbench_tis100.testgen import graphs, subtractive, xorshift

Seeds = Sequence[int] | np.ndarray[Any, Any]
_LONGEST_BUILT_IN_STREAM = 56
_BATCH_VALUES = 2**21
_LUA_BATCH_TESTS = 4096


def generate(board: Board, seeds: Seeds) -> Values:
    """One test for each seed."""
    if board.lua:
        values = np.frombuffer(lua.draw_tests(board, [int(seed) for seed in seeds]), "<i2")
        return _pad(values).reshape(len(seeds), len(board.streams), -1)
    if board.graph:
        return graphs.draw_tests(board.graph, np.asarray(seeds, np.int64))
    tests = np.empty((len(seeds), len(board.streams), _row_size(board)), np.int16)
    _generator(board.generator)(np.asarray(seeds, np.int64), tests)
    return tests


def batch_size(board: Board) -> int:
    """How many tests to generate at once: enough to hide the cost of the call, in a few megabytes."""
    return _LUA_BATCH_TESTS if board.lua else _BATCH_VALUES // (len(board.streams) * _row_size(board))


@functools.lru_cache(maxsize=256)
def fixed_tests(board: Board) -> Values:
    return generate(board, board.fixed_seeds)


def values_of(stream: Values) -> list[int]:
    return [int(value) for value in stream[stream != END]]


def warm_up() -> None:
    """Compile the generator of every built-in puzzle, and that of graphs."""
    for puzzle in built_in():
        fixed_tests(Board.of(puzzle))
    graphs.warm_up()


def _row_size(board: Board) -> int:
    return WINDOW + (PIXELS if board.has(Kind.IMAGE) else _LONGEST_BUILT_IN_STREAM)


@functools.cache
def _generator(name: str) -> Callable[[Any, Values], None]:
    """Compile one puzzle's generator. The seed loop gets it as a pointer, and so is compiled only once."""
    module, function = name.split(".")
    draw_test = getattr(importlib.import_module(f"{__package__}.{module}"), function)

    test_type = types.int16[:, ::1]
    if module == "campaign":
        return functools.partial(xorshift.generate, pointer(draw_test, types.void(types.int64, test_type)))
    from_state = pointer(draw_test, types.void(from_dtype(subtractive.STATE), test_type))
    return lambda seeds, tests: subtractive.generate(from_state, np.empty(1, subtractive.STATE), seeds, tests)


def _pad(values: Values) -> Values:
    """One row for each of the streams in `values`, which all end in END."""
    sizes = np.diff(np.flatnonzero(values == END), prepend=-1)
    rows = np.full((len(sizes), sizes.max() + WINDOW), END, np.int16)
    rows[np.arange(rows.shape[1]) < sizes[:, None]] = values
    return rows

"""Tests from seeds. `kernel.rules` describes a test's array."""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import from_dtype, types

from . import lua
from .kernel import subtractive, xorshift
from .kernel.decorators import Values
from .kernel.rules import END, PIXELS, WINDOW, Kind
from .puzzles import Board

Seeds = Sequence[int] | np.ndarray[Any, Any]
_LONGEST_BUILT_IN_STREAM = 56


def generate(board: Board, seeds: Seeds) -> Values:
    """One test for each seed."""
    if board.lua:
        return _pack(lua.draw_tests(board, [int(seed) for seed in seeds]))
    longest = PIXELS if board.has(Kind.IMAGE) else _LONGEST_BUILT_IN_STREAM
    tests = np.empty((len(seeds), len(board.streams), longest + WINDOW), np.int16)
    _generator(board.generator)(np.asarray(seeds, np.int64), tests)
    return tests


@functools.lru_cache(maxsize=256)
def fixed_tests(board: Board) -> Values:
    return generate(board, board.fixed_seeds)


def values_of(stream: Values) -> list[int]:
    return [int(value) for value in stream[stream != END]]


@functools.cache
def _generator(name: str) -> Callable[[Any, Values], None]:
    """Compile one puzzle's generator. The seed loop gets it as a pointer, and so is compiled only once."""
    module, function = name.split(".")
    family: Any = xorshift if module == "campaign" else subtractive
    draw_test = getattr(importlib.import_module(f"{__package__}.kernel.{module}"), function)
    signature = types.void(from_dtype(family.STATE), types.int16[:, ::1])
    pointer = types.CompileResultWAP(draw_test.get_compile_result(signature))
    return lambda seeds, tests: family.generate(pointer, np.empty(1, family.STATE), seeds, tests)


def _pack(drawn: list[list[list[int]]]) -> Values:
    longest = max(len(stream) for test in drawn for stream in test)
    tests = np.full((len(drawn), len(drawn[0]), longest + WINDOW), END, np.int16)
    for test, streams in zip(tests, drawn, strict=True):
        for row, values in zip(test, streams, strict=True):
            row[: len(values)] = values
    return tests

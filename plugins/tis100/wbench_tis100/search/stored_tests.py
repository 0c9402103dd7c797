"""The tests that the kernel holds: the fixed ones, and random ones that have failed a candidate."""

from collections.abc import Iterable

import numpy as np

from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import BLACK, END, SKIPPED, Kind
from wbench_tis100.search.kernel.state import MAX_TESTS, TEST_ROOM


def store_fixed_tests(search: Record, board: Board, tests: Iterable[Values]) -> None:
    """This comes first, as it takes the start of the machine's values."""
    distinct = _distinct(tests)
    search["fixed_count"] = _store(search, board, distinct, search["fixed_tests"], 0)


def add_random_tests(search: Record, board: Board, tests: Iterable[Values]) -> None:
    """Put tests at the front. When there is no room, those that have longest failed nothing go."""
    values, rows = search["machine"]["values"], len(board.streams)
    held = [
        values[start : start + rows * row_size].reshape(rows, row_size).copy()
        for start, row_size, _ in search["random_tests"][: search["random_count"]].tolist()
    ]
    wanted = _distinct(test for test in [*tests, *held] if test[0, 0] != SKIPPED)[:MAX_TESTS]
    last_fixed = search["fixed_tests"][search["fixed_count"] - 1]
    start = int(last_fixed["start"] + rows * last_fixed["row_size"])
    search["random_count"] = _store(search, board, wanted, search["random_tests"], start)


def _distinct(tests: Iterable[Values]) -> list[Values]:
    return list({test.tobytes(): test for test in tests}.values())


def _store(search: Record, board: Board, tests: list[Values], records: Record, start: int) -> int:
    """Returns how many of the tests had room."""
    outputs = np.array([stream.kind == Kind.OUTPUT for stream in board.streams])
    images = np.array([stream.kind == Kind.IMAGE for stream in board.streams])
    for count, test in enumerate(tests):
        if start + test.size > TEST_ROOM:
            return count
        search["machine"]["values"][start : start + test.size] = test.ravel()
        missing = np.count_nonzero(test[outputs] != END) + np.count_nonzero(test[images] > BLACK)
        records[count] = (start, test.shape[1], missing)
        start += test.size
    return len(tests)

"""The tests that a search's candidates face before the verifier's.

The kernel holds the fixed ones, and random ones that have failed a candidate. An audit runs a find on many
fresh ones, with the verifier's lane kernel, to catch the rarely wrong.
"""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from wbench_tis100.kernel.types import Record, Values
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import SEED_COUNT, Board
from wbench_tis100.model.rules import BLACK, END, SKIPPED, Kind, MachineOutcome
from wbench_tis100.search.kernel.state import MAX_TESTS, TEST_ROOM
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.sim.random_tests import random_test_limit
from wbench_tis100.testgen.generate import fixed_tests, generate

_AUDIT_CYCLES = 600_000  # For one audit, within these counts of tests.
_MIN_AUDIT_TESTS = 64
_MAX_AUDIT_TESTS = 2048
_LUA_VALUES = 2**16
_FIRST_SEED = 1_000_000  # Past the leaderboard's, so that its tests stay a check of the search.
_LAST_SEED = SEED_COUNT // 2 - _MAX_AUDIT_TESTS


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


class Auditor:
    def __init__(self, board: Board, seed: int) -> None:
        self._board = board
        self._random = random.Random(seed)
        self._lua_tests: Values | None = None

    def draw(self, count: int) -> Values:
        """Up to this many tests. A Lua spec draws them slowly, so it draws once, and they are kept."""
        if not self._board.lua:
            return generate(self._board, self._seeds(count))
        if self._lua_tests is None:
            kept = max(_LUA_VALUES // fixed_tests(self._board)[0].size, 1)
            self._lua_tests = generate(self._board, self._seeds(min(kept, _MAX_AUDIT_TESTS)))
        return self._lua_tests[:count]

    def failed_test(self, program: Program, cycles: int) -> Values | None:
        """A test that the program fails, if this audit meets one."""
        if not self._board.has(Kind.INPUT):
            return None
        tests = self.draw(min(max(_AUDIT_CYCLES // cycles, _MIN_AUDIT_TESTS), _MAX_AUDIT_TESTS))
        outcomes = LaneMachine(self._board, program).run(tests, random_test_limit(cycles))["outcome"]
        failed = np.flatnonzero((outcomes != MachineOutcome.PASSED) & (outcomes != MachineOutcome.SKIPPED))
        return tests[failed[0]] if len(failed) else None

    def _seeds(self, count: int) -> Sequence[int]:
        first = _FIRST_SEED + int(self._random.random() * (_LAST_SEED - _FIRST_SEED))
        return range(first, first + count)

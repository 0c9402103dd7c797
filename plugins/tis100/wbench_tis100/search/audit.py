"""Runs finds on many fresh random tests, with the verifier's lane kernel, to catch the rarely wrong."""

import random
from collections.abc import Sequence

import numpy as np

from wbench_tis100.kernel.types import Values
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import SEED_COUNT, Board
from wbench_tis100.model.rules import Kind, MachineOutcome
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.sim.random_tests import random_test_limit
from wbench_tis100.testgen.generate import fixed_tests, generate

_CYCLES = 600_000  # For one audit, but it has from `_MIN_TESTS` to `_MAX_TESTS` tests.
_MIN_TESTS = 64
_MAX_TESTS = 2048
_LUA_VALUES = 2**16
_FIRST_SEED = 1_000_000  # Past the leaderboard's, so that its tests stay a check of the search.
_LAST_SEED = SEED_COUNT // 2 - _MAX_TESTS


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
            self._lua_tests = generate(self._board, self._seeds(min(kept, _MAX_TESTS)))
        return self._lua_tests[:count]

    def failed_test(self, program: Program, cycles: int) -> Values | None:
        """A test that the program fails, if this audit meets one."""
        if not self._board.has(Kind.INPUT):
            return None
        tests = self.draw(min(max(_CYCLES // cycles, _MIN_TESTS), _MAX_TESTS))
        outcomes = LaneMachine(self._board, program).run(tests, random_test_limit(cycles))["outcome"]
        failed = np.flatnonzero((outcomes != MachineOutcome.PASSED) & (outcomes != MachineOutcome.SKIPPED))
        return tests[failed[0]] if len(failed) else None

    def _seeds(self, count: int) -> Sequence[int]:
        first = _FIRST_SEED + int(self._random.random() * (_LAST_SEED - _FIRST_SEED))
        return range(first, first + count)

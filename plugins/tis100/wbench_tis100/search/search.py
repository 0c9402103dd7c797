"""The search on one puzzle: it sets up the kernel's state, audits the finds, and turns them into programs."""

import random
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from wbench import Find, Puzzle, Score, Search, Start, Verdict
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.model.program import OBJECTIVES, Node, Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import Kind
from wbench_tis100.search.grid import Grid, instructions_of
from wbench_tis100.search.kernel import runner, state, walk
from wbench_tis100.search.kernel.moves import move_tables
from wbench_tis100.search.listing import write_program
from wbench_tis100.search.testing import Auditor, add_random_tests, store_fixed_tests
from wbench_tis100.sim.random_tests import random_test_limit
from wbench_tis100.testgen.generate import fixed_tests, generate

_ROUND_WORK = 8_000_000  # Between audits: about a twentieth of a second.
_AUDIT_AGES = (0, 2, 8, 32)  # In rounds. A find that stays on the frontier is worth more tests.
_FIRST_RANDOM_TESTS = 8
_MAX_FAILED_SEEDS = 16  # Of the flagged starts.
_OBJECTIVES = [objective.name for objective in OBJECTIVES]


@attrs.define
class _Standing:
    """What is known of a find while it is on the frontier."""

    age: int = 0
    find: Find[Program] | None = None


class Tis100Search(Search[Program]):
    """Rounds are counted in the kernel's work, so finds do not depend on how steps are split up."""

    def __init__(
        self, puzzle: Puzzle, starts: Sequence[Start[Program]], seed: int, known: Sequence[Score] = ()
    ) -> None:
        self._board = Board.of(puzzle)
        self._start_bounds = _bounds(_point(start) for start in starts if start.verdict.can_be_new)
        self._positions = _choose(starts, self._start_bounds)
        self._programs = [starts[position].solution for position in self._positions]
        self._grid = Grid(self._board, self._programs)
        self._auditor = Auditor(self._board, seed)
        self._states = np.zeros(1, state.SEARCH)
        self._standings: dict[int, _Standing] = {}
        self._round_end = _ROUND_WORK

        editor = self._state["editor"]
        self._grid.wire(self._state["machine"], editor)
        editor["random"] = random.Random(seed).getrandbits(64)
        editor["usual_moves"], editor["reshaping_moves"] = move_tables()
        self._population["bounds"] = self._start_bounds
        self._population["known_bounds"] = _bounds([int(score[o]) for o in _OBJECTIVES] for score in known)
        self._add_starts([starts[position] for position in self._positions])
        self._add_first_tests(starts)

    # Views of the kernel's state. Kept as attributes, they would be pickled as copies.
    @property
    def _state(self) -> Record:
        return self._states[0]

    @property
    def _population(self) -> Record:
        return self._state["population"]

    @property
    def _members(self) -> Record:
        return self._population["members"]

    def advance(self, steps: int) -> int:
        if not (self._members["role"] == state.CLEAN_START).any():
            return 0
        tried = walk.advance(self._states, steps, self._round_end)
        if (work := int(self._state["machine"]["work"])) >= self._round_end:
            self._audit()
            self._round_end = work + _ROUND_WORK
        return tried

    def finds(self) -> Sequence[Find[Program]]:
        return [self._find(index, standing) for index, standing in self._frontier()]

    def refute(self, find: Find[Program], verdict: Verdict) -> None:
        for index, standing in self._frontier():
            if self._find(index, standing) == find:
                self._members["role"][index] = state.VACANT
        seed = verdict.details.get("first_failed_seed")
        self._learn_from([] if seed is None else generate(self._board, [seed]))

    def _add_starts(self, starts: Sequence[Start[Program]]) -> None:
        self._population["size"] = self._population["serial"] = len(starts)
        for index, start in enumerate(starts):
            member = self._members[index]
            self._grid.pack(start.solution, member["program"])
            member["program"]["sources"] = np.packbits(np.arange(state.MAX_STARTS) == index)
            member["role"] = state.CLEAN_START if start.verdict.can_be_new else state.FLAGGED_START
            member["cycles"], member["nodes"], member["instructions"] = _point(start)
            member["serial"] = index

    def _add_first_tests(self, starts: Sequence[Start[Program]]) -> None:
        """Seeds that fail a flagged start are likely to fail the finds that borrow from it."""
        board = self._board
        store_fixed_tests(self._state, board, fixed_tests(board))
        if board.has(Kind.INPUT):
            failed = {start.verdict.details.get("first_failed_seed") for start in starts}
            seeds = [*board.extra_seeds, *sorted(s for s in failed if s is not None)[-_MAX_FAILED_SEEDS:]]
            tests = [*(generate(board, seeds) if seeds else ()), *self._auditor.draw(_FIRST_RANDOM_TESTS)]
            add_random_tests(self._state, board, tests)

    def _frontier(self) -> list[tuple[int, _Standing]]:
        """The members that are unbeaten finds, fastest first."""
        finds = np.flatnonzero(self._members["role"] == state.FIND)
        points = self._points(finds)
        best = np.flatnonzero(_is_on_frontier(points, self._population["bounds"]))
        indexes = finds[best[np.lexsort(points[best].T[::-1])]].tolist()
        serials = self._members["serial"][indexes].tolist()
        return [
            (index, self._standings.setdefault(serial, _Standing()))
            for index, serial in zip(indexes, serials, strict=True)
        ]

    def _points(self, indexes: Records) -> Records:
        return np.column_stack([self._members[objective][indexes] for objective in _OBJECTIVES])

    def _find(self, index: int, standing: _Standing) -> Find[Program]:
        if standing.find is None:
            member = self._members[index]
            sources = np.flatnonzero(np.unpackbits(member["program"]["sources"])).tolist()
            program = write_program(
                self._grid.unpack(member["program"]), [self._programs[s] for s in sources]
            )
            score = {objective: int(member[objective]) for objective in _OBJECTIVES}
            standing.find = Find(program, score, tuple(sorted(self._positions[s] for s in sources)))
        return standing.find

    def _audit(self) -> None:
        frontier = self._frontier()
        self._standings = {int(self._members["serial"][index]): standing for index, standing in frontier}
        for index, standing in frontier:
            member = self._members[index]
            if standing.age in _AUDIT_AGES and member["role"] == state.FIND:
                nodes = [Node((), instructions_of(code)) for code in self._grid.unpack(member["program"])]
                test = self._auditor.failed_test(Program(tuple(nodes)), int(member["cycles"]))
                if test is not None:
                    member["role"] = state.VACANT
                    self._learn_from([test])
            standing.age += 1

    def _learn_from(self, tests: Iterable[Values]) -> None:
        """Keep failed tests, drop every find that fails one, and let those that they had beaten return."""
        roles, machines = self._members["role"], self._states["machine"]
        for test in tests:
            add_random_tests(self._state, self._board, [test])
            for index in np.flatnonzero((roles == state.FIND) | (roles == state.VARIANT)):
                programs = self._members["program"][index : index + 1]
                limit = random_test_limit(int(self._members["cycles"][index]))
                if runner.run_once(machines, programs, self._state["random_tests"], limit) < 0:
                    roles[index] = state.VACANT
        finds = self._points(np.flatnonzero(roles == state.FIND))
        self._population["bounds"] = np.minimum(self._start_bounds, _bounds(finds.tolist()))
        self._state["walk"]["is_under_way"] = False


def warm_up_walk() -> None:
    walk.advance(np.zeros(1, state.SEARCH), 0, 0)


def warm_up_runner() -> None:
    states = np.zeros(1, state.SEARCH)
    runner.run_once(states["machine"], states["walk"]["program"], states[0]["fixed_tests"], 0)


def _point(start: Start[Program]) -> list[int]:
    return [int((start.verdict.score or {})[objective]) for objective in _OBJECTIVES]


def _bounds(points: Iterable[Sequence[int]]) -> Records:
    """The table that `state.BOUNDS_SHAPE` describes."""
    table = np.full(state.BOUNDS_SHAPE, state.NEVER, np.int32)
    for cycles, nodes, instructions in points:
        if nodes <= state.MAX_CELLS and instructions <= state.MAX_INSTRUCTIONS:
            table[nodes, instructions] = min(table[nodes, instructions], cycles)
    return np.minimum.accumulate(np.minimum.accumulate(table, axis=0), axis=1)


def _is_on_frontier(points: Records, bounds: Records) -> Records:
    cycles, nodes, instructions = points.T
    padded = np.pad(bounds, ((1, 0), (1, 0)), constant_values=state.NEVER)
    smaller = np.minimum(padded[nodes, instructions + 1], padded[nodes + 1, instructions])
    return np.asarray((cycles == bounds[nodes, instructions]) & (cycles < smaller))


def _choose(starts: Sequence[Start[Program]], bounds: Records) -> list[int]:
    """The positions of as many starts as have room: clean ones first, by their nearness to the frontier."""

    def rank(position: int) -> tuple[bool, float]:
        cycles, nodes, instructions = _point(starts[position])
        bound = bounds[min(nodes, state.MAX_CELLS), min(instructions, state.MAX_INSTRUCTIONS)]
        return not starts[position].verdict.can_be_new, cycles / int(bound)

    return sorted(range(len(starts)), key=rank)[: state.MAX_STARTS]

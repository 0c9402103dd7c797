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
# A search that has found nothing for so many rounds for each clean start goes on an excursion, until that has
# found nothing for as long as one start is given.
_PATIENCE_ROUNDS = 3
_FIRST_RANDOM_TESTS = 8
_MAX_FAILED_SEEDS = 16  # Of the flagged starts.
_OBJECTIVES = [objective.name for objective in OBJECTIVES]


@attrs.define
class _Standing:
    """What is known of a find while it is on the frontier."""

    age: int = 0
    find: Find[Program] | None = None


@attrs.frozen
class _Home:
    """What an excursion has set aside."""

    members: Records
    standings: dict[int, _Standing]
    finds: Sequence[Find[Program]]


class Tis100Search(Search[Program]):
    """Rounds are counted in the kernel's work, so finds do not depend on how steps are split up.

    A population soon holds only kin of its first good find. So a search that is stuck goes on an excursion:
    it sets all aside, begins anew from one start, and brings back the best that it meets.
    """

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
        self._random = random.Random(seed)
        self._home: _Home | None = None
        self._idle_rounds = 0

        editor = self._state["editor"]
        self._grid.wire(self._state["machine"], editor)
        editor["random"] = self._random.getrandbits(64)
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
            self._end_round()
            self._round_end = work + _ROUND_WORK
        return tried

    def finds(self) -> Sequence[Find[Program]]:
        if self._home:
            return self._home.finds
        return [self._find(index, standing) for index, standing in self._frontier()]

    def refute(self, find: Find[Program], verdict: Verdict) -> None:
        if self._home:
            self._return_home(self._home, bringing=[])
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

    def _end_round(self) -> None:
        self._audit()
        has_found = any(standing.age == 1 for _, standing in self._frontier())
        self._idle_rounds = 0 if has_found else self._idle_rounds + 1
        clean_starts = np.flatnonzero(self._members["role"] == state.CLEAN_START)
        if self._idle_rounds < _PATIENCE_ROUNDS * len(clean_starts):
            return
        if self._home:
            self._return_home(self._home, bringing=[index for index, _ in self._frontier()])
        else:
            self._leave_home(clean_starts[int(self._random.random() * len(clean_starts))])

    def _leave_home(self, start: int) -> None:
        self._home = _Home(self._members[: self._population["size"]].copy(), self._standings, self.finds())
        self._set_members(self._home.members[start : start + 1], {})
        self._members["effort"][0] = 0

    def _return_home(self, home: _Home, bringing: list[int]) -> None:
        """What is brought is a find if it is beyond the frontier, and a variant if it is near."""
        brought, self._home = self._members[bringing], None
        self._set_members(home.members, home.standings)
        bounds = self._population["bounds"][brought["nodes"], brought["instructions"]].astype(np.int64)
        brought["role"] = np.where(brought["cycles"] < bounds, state.FIND, state.VARIANT)
        brought = brought[100 * brought["cycles"] <= state.NEAR_PERCENT * bounds]
        is_spare = np.isin(home.members["role"], (state.VACANT, state.VARIANT, state.FIND))
        is_spare[[index for index, _ in self._frontier()]] = False
        excess = max(len(home.members) + len(brought) - state.MAX_MEMBERS, 0)
        kept = np.delete(home.members, np.flatnonzero(is_spare)[:excess])
        self._set_members(
            np.concatenate([kept, brought], dtype=state.MEMBER)[: state.MAX_MEMBERS], self._standings
        )

    def _set_members(self, members: Records, standings: dict[int, _Standing]) -> None:
        self._members["role"] = state.VACANT
        self._members[: len(members)], self._population["size"] = members, len(members)
        self._standings, self._idle_rounds = standings, 0
        self._redraw_frontier()

    def _redraw_frontier(self) -> None:
        """Some members have come or gone, so the walk that is under way ends too."""
        rivals = np.flatnonzero(np.isin(self._members["role"], (state.CLEAN_START, state.FIND)))
        bounds = _bounds(self._points(rivals).tolist())
        self._population["bounds"] = bounds if self._home else np.minimum(bounds, self._start_bounds)
        self._state["walk"]["is_under_way"] = False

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
        self._redraw_frontier()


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

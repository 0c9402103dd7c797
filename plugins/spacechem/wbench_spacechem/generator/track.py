"""One waldo's track, laid leg by leg around the earlier legs."""

import heapq
import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from wbench_spacechem.generator.grid import (
    EMPTY_HANDS,
    FLOOR,
    STEPS,
    TURNS,
    WALLS,
    Load,
    cell_of,
    distances_from,
)
from wbench_spacechem.model.solution import DIRECTED_OPS, Direction, Instruction, Op, Waldo

_STEP_COST = 2
_SYMBOL_COST = 4
_HEADINGS = range(len(Direction))

Pose = tuple[int, int]
"""The waldo's square, and the turn of its load."""


class StuckError(Exception):
    """A plan cannot go on from the choices made so far."""


class _Waiting(NamedTuple):
    op: Op
    new_atoms: int


class _Visit(NamedTuple):
    """A square of a leg. `heading` is the way in, and `placed` counts the waiting commands put down."""

    square: int
    heading: int
    turn: int
    placed: int
    op: Op | None
    trail: int
    before: "_Visit | None"


class Track:
    """A command acts on every visit, so legs share only squares without one, and add nothing to them.

    `tolls` is the extra cost of using up each square.
    """

    def __init__(self, waldo: Waldo, start: int, tolls: Mapping[int, int]) -> None:
        self._waldo, self._start, self._tolls = waldo, start, tolls
        self._commands = {start: Op.START}
        self._arrows: dict[int, int] = {}
        self._directions: dict[int, int] = {}
        """Those of the start and of a sense's branch."""
        self._waiting: list[_Waiting] = []
        self._here = start
        self._heading: int | None = None
        """None on a start or a branch, which sets out in any direction without an arrow."""
        self._exits: dict[int, int] = {}
        self.used = {start}

    def queue(self, op: Op, new_atoms: int = 0) -> None:
        """Have the next leg put down a command that works from anywhere."""
        self._waiting.append(_Waiting(op, new_atoms))

    def go(self, goals: Mapping[Pose, int], op: Op, load: Load = EMPTY_HANDS, atoms: int = 0) -> Pose:
        """Carry the load past the other `atoms` to the goal that is cheapest with its cost, and do `op`."""
        free = {pose: cost for pose, cost in goals.items() if pose[0] not in self.used}
        last = self._find_leg(free, load, atoms)
        self._lay(last._replace(op=op))
        return last.square, last.turn

    def close(self) -> None:
        """Go back to the start, empty-handed."""
        last = self._find_leg({(self._start, 0): 0}, EMPTY_HANDS, 0)
        self._lay(last)
        if last.heading != self._directions[self._start]:
            self._arrows[self._start] = self._directions[self._start]

    def branch_from(self, sense: int) -> None:
        self._here, self._heading = sense, None

    def instructions(self, sensed_element: int) -> Iterator[Instruction]:
        for square, op in self._commands.items():
            direction = Direction(self._directions.get(square, 0)) if op in DIRECTED_OPS else None
            element = sensed_element if op is Op.SENSE else 0
            yield Instruction(self._waldo, op, *cell_of(square), direction, element)
        for square, heading in self._arrows.items():
            yield Instruction(self._waldo, Op.ARROW, *cell_of(square), Direction(heading))

    def _find_leg(self, goals: Mapping[Pose, int], load: Load, atoms: int) -> _Visit:
        """An A* search. A leg never crosses itself."""
        if not goals:
            raise StuckError
        targets = {square for square, _ in goals}
        steps_left = [min(steps) for steps in zip(*map(distances_from, targets), strict=True)]
        # The atoms of an input are in the way only once its command is down.
        atoms_after = [atoms]
        for waiting in reversed(self._waiting):
            atoms_after.insert(0, atoms_after[0] & ~waiting.new_atoms)
        tiebreak, seen = itertools.count(), set()
        first = _Visit(self._here, self._heading or 0, 0, 0, None, 1 << self._here, None)
        heap = [(0, 0, 0, False, first)]
        while heap:
            _, _, cost, has_arrived, visit = heapq.heappop(heap)
            if has_arrived:
                return visit
            if visit[:4] in seen:
                continue
            seen.add(visit[:4])
            for heading, arrow_cost in self._ways_out(visit):
                square, turn, placed = visit.square + STEPS[heading], visit.turn, visit.placed
                if square not in FLOOR or (visit.trail >> square & 1 and square != self._start):
                    continue
                if load.masks[turn] << square & (atoms_after[placed] | WALLS):
                    continue
                so_far = cost + arrow_cost + _STEP_COST + (0 if square in self.used else self._tolls[square])
                plain = _Visit(square, heading, turn, placed, None, visit.trail | 1 << square, visit)
                if placed == len(self._waiting) and (square, turn) in goals:
                    heapq.heappush(heap, (so_far + goals[square, turn], next(tiebreak), 0, True, plain))
                for after, extra in self._ways_through(plain, load, atoms_after):
                    if after[:4] not in seen:
                        estimate = so_far + extra + _STEP_COST * steps_left[square]
                        heapq.heappush(heap, (estimate, next(tiebreak), so_far + extra, False, after))
        raise StuckError

    def _ways_out(self, visit: _Visit) -> list[tuple[int, int]]:
        """The headings in which the waldo can leave, with their costs."""
        if visit.before is None and self._heading is None:
            return [(heading, 0) for heading in _HEADINGS if heading != self._exits.get(visit.square)]
        if visit.before is not None and visit.square in self.used:
            return [(self._arrows.get(visit.square, visit.heading), 0)]
        return [(heading, 0 if heading == visit.heading else _SYMBOL_COST) for heading in _HEADINGS]

    def _ways_through(
        self, plain: _Visit, load: Load, atoms_after: list[int]
    ) -> Iterator[tuple[_Visit, int]]:
        """The visit with each command that it could have on the way to the goal, and that command's cost."""
        square, heading, turn, placed, _, trail, before = plain
        if square in self.used:
            if square not in self._commands:
                yield plain, 0
            return
        if placed < len(self._waiting) and not load.masks[turn] << square & atoms_after[placed + 1]:
            yield _Visit(square, heading, turn, placed + 1, self._waiting[placed].op, trail, before), 0
        else:
            yield plain, 0
        if load.turns == TURNS:
            onward, back = (turn + 1) % len(TURNS), (turn - 1) % len(TURNS)
            for op, swing, turned in ((Op.ROTATE_CW, turn, onward), (Op.ROTATE_CCW, back, back)):
                if load.can_swing(square, swing, atoms_after[placed]):
                    yield _Visit(square, heading, turned, placed, op, trail, before), _SYMBOL_COST

    def _lay(self, last: _Visit) -> None:
        visit = last
        while before := visit.before:
            self.used.add(visit.square)
            if visit.op:
                self._commands[visit.square] = visit.op
            if before.before is None and self._heading is None:
                self._directions[before.square] = visit.heading
            elif visit.heading != before.heading:
                self._arrows[before.square] = visit.heading
            self._exits[before.square] = visit.heading
            visit = before
        self._here, self._heading = last.square, last.heading
        self._waiting.clear()

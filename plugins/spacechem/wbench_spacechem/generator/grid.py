"""The reactor as bits, for planning.

A square is a cell, or an offset between cells, as one number: `y * STRIDE + x`. A mask is a set of squares.
It has a margin, so that a molecule can be laid over the wall and found to touch it.
"""

import functools
import math
import operator
from collections.abc import Iterable

from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.solution import OUT_ZONE_X, REACTOR_HEIGHT, REACTOR_WIDTH, ZONE_SIZE, Direction

_MARGIN = 6
_STRIDE = REACTOR_WIDTH + 2 * _MARGIN
_ORIGIN = _MARGIN * _STRIDE + _MARGIN
_ATOM_WIDTH = 0.75
_WALL_SLACK = (1 - _ATOM_WIDTH) / 2
_ROTATION_SAMPLES = 10
TURNS = range(4)
"""Quarter turns, clockwise."""


def square_of(x: int, y: int) -> int:
    return y * _STRIDE + x


def cell_of(square: int) -> Cell:
    y, x = divmod(square + _ORIGIN, _STRIDE)
    return x - _MARGIN, y - _MARGIN


def mask_of(squares: Iterable[int]) -> int:
    return functools.reduce(operator.or_, [1 << (square + _ORIGIN) for square in squares], 0)


SQUARES = tuple(square_of(x, y) for y in range(REACTOR_HEIGHT) for x in range(REACTOR_WIDTH))
FLOOR = frozenset(SQUARES)
WALLS = ~mask_of(SQUARES)
STEPS = tuple(square_of(*direction.step) for direction in Direction)
OUT_ZONES = tuple(
    tuple(square_of(OUT_ZONE_X + x, top + y) for y in range(ZONE_SIZE) for x in range(ZONE_SIZE))
    for top in (0, ZONE_SIZE)
)


@functools.cache
def distances_from(square: int) -> tuple[int, ...]:
    """The steps to each square of the floor, which indexes the result."""
    x, y = cell_of(square)
    return tuple(abs(x - to_x) + abs(y - to_y) for to_x, to_y in map(cell_of, range(SQUARES[-1] + 1)))


def fits_a_zone(squares: Iterable[int]) -> bool:
    return all(max(values) - min(values) < ZONE_SIZE for values in zip(*map(cell_of, squares), strict=True))


@functools.cache
def _turned(offset: int, turns: int) -> int:
    x, y = cell_of(offset)
    return _turned(square_of(-y, x), turns - 1) if turns else offset


@functools.cache
def _sweep(offset: int) -> tuple[int, int]:
    """In a clockwise quarter turn: where an atom would hit another, and what must be inside the walls."""
    start_x, start_y = cell_of(offset)
    brushed, reached = [], []
    for sample in range(_ROTATION_SAMPLES + 1):
        angle = math.pi / 2 * sample / _ROTATION_SAMPLES
        x = start_x * math.cos(angle) - start_y * math.sin(angle)
        y = start_x * math.sin(angle) + start_y * math.cos(angle)
        for near_x in (math.floor(x), math.ceil(x)):
            for near_y in (math.floor(y), math.ceil(y)):
                if math.hypot(near_x - x, near_y - y) < _ATOM_WIDTH:
                    brushed.append(square_of(near_x, near_y))
        reached.append(square_of(math.floor(x + _WALL_SLACK), math.floor(y + _WALL_SLACK)))
        reached.append(square_of(math.ceil(x - _WALL_SLACK), math.ceil(y - _WALL_SLACK)))
    return mask_of(brushed), mask_of(reached)


class Load:
    """What a waldo holds, in each of its turns. Shift a mask left by the waldo's square to place it."""

    def __init__(self, offsets: dict[int, int]) -> None:
        self.offsets = [{atom: _turned(offset, turn) for atom, offset in offsets.items()} for turn in TURNS]
        self.masks = [mask_of(turned.values()) for turned in self.offsets]
        self.turns = TURNS if len(offsets) > 1 else TURNS[:1]
        self._sweeps = [[_sweep(offset) for offset in turned.values()] for turned in self.offsets]
        self._brushed = [
            functools.reduce(operator.or_, [it[0] for it in sweeps], 0) for sweeps in self._sweeps
        ]
        self._reached = [
            functools.reduce(operator.or_, [it[1] for it in sweeps], 0) for sweeps in self._sweeps
        ]

    def __contains__(self, atom: int) -> bool:
        return atom in self.offsets[0]

    def __bool__(self) -> bool:
        return bool(self.offsets[0])

    def placed(self, square: int, turn: int) -> dict[int, int]:
        return {atom: square + offset for atom, offset in self.offsets[turn].items()}

    def can_swing(self, square: int, turn: int, atoms: int) -> bool:
        """Whether it can rotate between `turn` and the next, in either direction, among other `atoms`."""
        return not (self._brushed[turn] << square & atoms or self._reached[turn] << square & WALLS)


EMPTY_HANDS = Load({})

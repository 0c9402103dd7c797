"""How the kernels see a board.

A position is the number `16 * y + x`. Its parities choose one of four planes (nodes, edges across, edges
down, cells), and in that plane it is bit `8 * (y // 2) + x // 2` of a 64-bit mask. So a cell shares its
bit with its top left node, its top edge and its left edge, and a shift by 1 or by `ROW` moves a whole plane.
Masks are signed: only a node can be bit 63, and every right shift of nodes is cut to a plane of edges.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wbench.jit import kernel
from wbench.kit.primitives import lowest_bit
from wbench_sparc.model.board import Board, Line, Point, Rule, shape_squares

ROW = 8
BITS = 64
POSITION_ROW = 16
POSITIONS = 256
NODES, ACROSS, DOWN, CELLS = range(4)
CELL_SIDES = 4
NOWHERE = -1

# One element of an array of the types below. numba reads its fields as attributes.
Record: TypeAlias = Any

POINTS = [(position % POSITION_ROW, position // POSITION_ROW) for position in range(POSITIONS)]
_POSITION = {point: position for position, point in enumerate(POINTS)}
_PLANE_BY_PARITY = {(0, 0): NODES, (1, 0): ACROSS, (0, 1): DOWN}


class Lanes(NamedTuple):
    """A set of positions that the line could take."""

    nodes: int
    across: int
    down: int


BOARD = np.dtype(
    [
        ("start", np.int64),
        ("exit", np.int64),
        ("columns", np.int64),  # In positions, as is `rows`.
        ("rows", np.int64),
        ("planes", np.int64, (4,)),  # Everything on the board, by plane.
        ("gaps", np.int64, (3,)),
        ("dots", np.int64, (3,)),
        ("stones", np.int64),
        ("stars", np.int64),
        ("polys", np.int64),
        ("ylops", np.int64),
        ("triangles", np.int64, (CELL_SIDES,)),  # By count, less one.
        # The rest is indexed by a cell's bit.
        ("same_colour", np.int64, (BITS,)),  # All symbols of this symbol's colour.
        ("shape", np.int64, (BITS,)),  # Its squares, in the top left corner.
        ("shifts", np.int64, (BITS,)),  # Bit n is set if `shape << n` lies on the board.
        ("twins", np.int64, (BITS,)),  # Earlier cells with the same kind and shape.
    ],
    align=True,
)


def zeroed_record(layout: np.dtype[np.void]) -> Record:
    return np.zeros(1, layout)[0]


def pack_line(line: Line) -> NDArray[np.uint8]:
    return np.array([_POSITION[point] for point in line], np.uint8)


def cells_of(region: int) -> tuple[Point, ...]:
    return tuple((2 * (bit % ROW) + 1, 2 * (bit // ROW) + 1) for bit in range(BITS) if (region >> bit) & 1)


@functools.lru_cache(maxsize=1024)
def pack_board(board: Board) -> Record:
    packed = zeroed_record(BOARD)
    width, height = board.width, board.height
    packed["start"], packed["exit"] = _POSITION[board.start], _POSITION[board.exit]
    packed["columns"], packed["rows"] = 2 * width + 1, 2 * height + 1
    sizes = ((width + 1, height + 1), (width, height + 1), (width + 1, height), (width, height))
    packed["planes"] = _signed(_rectangle(*size) for size in sizes)
    packed["gaps"], packed["dots"] = _lanes(board.gaps), _lanes(board.dots)
    _pack_symbols(board, packed)
    return packed


def _pack_symbols(board: Board, packed: Record) -> None:
    colours: dict[str, int] = {}
    shapes: dict[tuple[Rule, int], int] = {}
    for point, symbol in board.symbols.items():
        cell = _index(point)
        colours[symbol.colour] = colours.get(symbol.colour, 0) | (1 << cell)
        if symbol.rule is Rule.TRIANGLES:
            packed["triangles"][symbol.number - 1] |= 1 << cell
        else:
            packed[symbol.rule.value] |= 1 << cell
        if symbol.is_shape:
            squares = shape_squares(symbol.number)
            shape = packed["shape"][cell] = sum(1 << (ROW * y + x) for x, y in squares)
            right, bottom = map(max, zip(*squares, strict=True))
            packed["shifts"][cell] = _rectangle(board.width - right, board.height - bottom)
            twins = packed["twins"][cell] = shapes.get((symbol.rule, shape), 0)
            shapes[symbol.rule, shape] = twins | (1 << cell)
    for point, symbol in board.symbols.items():
        packed["same_colour"][_index(point)] = colours[symbol.colour]


def _index(point: Point) -> int:
    return ROW * (point[1] // 2) + point[0] // 2


def _rectangle(width: int, height: int) -> int:
    return sum(((1 << max(width, 0)) - 1) << (ROW * row) for row in range(height))


def _lanes(points: Iterable[Point]) -> list[int]:
    planes = dict.fromkeys((NODES, ACROSS, DOWN), 0)
    for x, y in points:
        planes[_PLANE_BY_PARITY[x % 2, y % 2]] |= 1 << _index((x, y))
    return _signed(planes.values())


def _signed(masks: Iterable[int]) -> list[int]:
    return [mask - 2**BITS if mask >= 2 ** (BITS - 1) else mask for mask in masks]


@kernel
def plane_of(position: int) -> int:
    return (position & 1) + 2 * ((position // POSITION_ROW) & 1)


@kernel
def bit_of(position: int) -> int:
    return 1 << (ROW * (position // (2 * POSITION_ROW)) + position % POSITION_ROW // 2)


@kernel
def position_of(plane: int, mask: int) -> int:
    """The first position of a mask, in reading order."""
    row, column = divmod(lowest_bit(mask), ROW)
    return int(POSITION_ROW * (2 * row + plane // 2) + 2 * column + plane % 2)


@kernel
def lanes(planes: Record) -> Lanes:
    return Lanes(planes[NODES], planes[ACROSS], planes[DOWN])


@kernel
def including(line: Lanes, position: int) -> Lanes:
    plane, bit = plane_of(position), bit_of(position)
    return Lanes(
        line.nodes | (bit if plane == NODES else 0),
        line.across | (bit if plane == ACROSS else 0),
        line.down | (bit if plane == DOWN else 0),
    )


@kernel
def grow(mask: int, right: int, below: int) -> int:
    """Add the neighbours. `right` and `below` hold the bits that are linked to the next one that way."""
    sideways = ((mask & right) << 1) | ((mask >> 1) & right)
    upright = ((mask & below) << ROW) | ((mask >> ROW) & below)
    return mask | sideways | upright


@kernel
def flood(mask: int, right: int, below: int) -> int:
    """Everything that is linked to the mask."""
    while True:
        grown = grow(grow(mask, right, below), right, below)
        if grown == mask:
            return mask
        mask = grown

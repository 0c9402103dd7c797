"""How the kernels see a board.

A position is the number `16 * y + x`. Its parities choose one of four planes (nodes, edges across, edges
down, cells), and in that plane it is bit `8 * (y // 2) + x // 2` of a 64-bit mask. So a cell shares its
bit with its top left node, its top edge and its left edge, and a shift by 1 or by `ROW` moves a whole plane.
Masks are signed: only a node can be bit 63, and every right shift of nodes is cut to a plane of edges.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

ROW = 8
BITS = 64
POSITION_ROW = 16
POSITIONS = 256
NODES, ACROSS, DOWN, CELLS = range(4)
CELL_SIDES = 4
NOWHERE = -1

# One element of an array of the types below. numba reads its fields as attributes.
Record: TypeAlias = Any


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

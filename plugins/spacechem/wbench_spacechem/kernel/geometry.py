"""Tables of walls and of the paths of rotating atoms. Atoms are discs, tested at ten moments of a cycle."""

import numpy as np

from wbench_spacechem.kernel.boards import low_word
from wbench_spacechem.kernel.state import COLUMNS, ROWS
from wbench_spacechem.model.program import MOVES

DIAMETER = 0.75
SAMPLES = 10
_OVERHANG = (1 - DIAMETER) / 2
_BARRIER_X = 4.5
_NEAR = 1.09  # Two discs that touch are both this near to the cell closest to the point between them.

TIMES = np.arange(1, SAMPLES + 1) / SAMPLES
SINES, COSINES = np.sin(TIMES * np.pi / 2), np.cos(TIMES * np.pi / 2)

_X = np.arange(COLUMNS * ROWS) // ROWS
_AT_WALL = np.array(MOVES) == 0
_AT_BARRIER = np.array([_X == 4, _X < 0, _X == 5, _X < 0])

WALDO_STEPS = np.array(MOVES, np.int8)


def _words(cells: np.ndarray) -> tuple[int, int]:
    bits = sum(1 << int(cell) for cell in np.flatnonzero(cells))
    return low_word(bits), bits >> 64


EDGES = np.array([[_words(cells) for cells in edges] for edges in (_AT_WALL, _AT_WALL | _AT_BARRIER)])
"""By barrier and heading, the two words of the board from which an atom cannot slide."""

LOW, HIGH, BASE, NEAR_LOW, NEAR_HIGH, NEAR_BASE, INSIDE_X, INSIDE_Y, CLEAR_OF_BARRIER = range(9)


def _sweeps() -> np.ndarray:
    sign, dx, dy = np.meshgrid(
        [-1, 1], np.arange(1 - COLUMNS, COLUMNS), np.arange(1 - ROWS, ROWS), indexing="ij"
    )
    sines = sign[..., None] * SINES
    x = dx[..., None] * COSINES - dy[..., None] * sines
    y = dx[..., None] * sines + dy[..., None] * COSINES

    def pivots(path: np.ndarray, size: int, barrier: bool = False) -> np.ndarray:
        at = path[..., None] + np.arange(size)
        fits = (
            abs(at - _BARRIER_X) >= DIAMETER / 2
            if barrier
            else (at > -_OVERHANG) & (at < size - 1 + _OVERHANG)
        )
        return np.asarray(fits.all(axis=-2) @ (1 << np.arange(size)))

    clear = [pivots(x, COLUMNS), pivots(y, ROWS), pivots(x, COLUMNS, True)]
    return np.stack([*_cells_within(x, y, DIAMETER), *_cells_within(x, y, _NEAR), *clear], axis=-1)


def _cells_within(x: np.ndarray, y: np.ndarray, distance: float) -> list[np.ndarray]:
    """For each path, the cells less than `distance` from it: a board's two words, and the board's offset."""
    dx, dy = np.divmod(np.arange(9), 3)  # No cell beyond the nine around a point is near enough.
    near_x, near_y = np.rint(x)[..., None] + dx - 1, np.rint(y)[..., None] + dy - 1
    touched = (near_x - x[..., None]) ** 2 + (near_y - y[..., None]) ** 2 < distance**2
    cells = (near_x * ROWS + near_y).astype(np.int64)
    base = cells.min(axis=(-1, -2), where=touched, initial=COLUMNS * ROWS * 2)
    offsets = cells - base[..., None, None]
    words = [
        np.bitwise_or.reduce(1 << (offsets % 64), axis=(-1, -2), where=touched & (offsets // 64 == word))
        for word in (0, 1)
    ]
    return [*words, base]


SWEEPS = _sweeps()
"""By clockwise, dx + 9 and dy + 7 from the pivot, the path of a rotating atom.

LOW and HIGH are the board of the resting atoms that it would hit, to be shifted by the pivot plus BASE.
The next three are the same for the cells that it comes near. The last three are bit masks of the
pivot's columns or rows for which it stays clear.
"""

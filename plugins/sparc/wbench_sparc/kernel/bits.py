"""Operations on masks."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from wbench.jit import kernel
from wbench_sparc.kernel.layout import ACROSS, DOWN, NODES, POSITION_ROW, ROW, Lanes, Record


def _population(_context: Any, _mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


_ctpop: Any = intrinsic(_population)


@kernel
def count(mask: int) -> int:
    bits: int = _ctpop(mask)
    return bits


@kernel
def lowest(mask: int) -> int:
    """The index of the lowest bit of a mask that is not empty."""
    return count(~mask & (mask - 1))


@kernel
def plane_of(position: int) -> int:
    return (position & 1) + 2 * ((position // POSITION_ROW) & 1)


@kernel
def bit_of(position: int) -> int:
    return 1 << (ROW * (position // (2 * POSITION_ROW)) + position % POSITION_ROW // 2)


@kernel
def position_of(plane: int, mask: int) -> int:
    """The first position of a mask, in reading order."""
    row, column = divmod(lowest(mask), ROW)
    return POSITION_ROW * (2 * row + plane // 2) + 2 * column + plane % 2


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

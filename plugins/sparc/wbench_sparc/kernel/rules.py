"""The seven rules, for a line that is complete."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wbench.jit import kernel
from wbench.kit.primitives import count_bits, lowest_bit, widened
from wbench_sparc.kernel.layout import (
    ACROSS,
    CELLS,
    DOWN,
    NODES,
    NOWHERE,
    ROW,
    Lanes,
    Record,
    flood,
    including,
    position_of,
)
from wbench_sparc.kernel.tiling import shapes_fit

KEPT, DOTS, GAPS, STONES, STARS, TRIANGLES, POLYS, YLOPS = range(8)


class Breach(NamedTuple):
    """A broken rule, the position of a symbol that it concerns, and that symbol's region if it matters."""

    rule: int
    position: int
    region: int


@kernel
def check_path(board: Record, tiler: Record, path: NDArray[np.uint8]) -> Breach:
    """Check the positions of a line that runs on the board's lanes from the start to the exit."""
    line = Lanes(0, 0, 0)
    for position in path:
        line = including(line, widened(position))
    return check_line(board, tiler, line)


@kernel
def check_line(board: Record, tiler: Record, line: Lanes) -> Breach:
    for plane in (NODES, ACROSS, DOWN):
        crossed = board.gaps[plane] & line[plane]
        if crossed:
            return Breach(GAPS, position_of(plane, crossed), 0)
    for plane in (NODES, ACROSS, DOWN):
        missed = board.dots[plane] & ~line[plane]
        if missed:
            return Breach(DOTS, position_of(plane, missed), 0)
    miscounted = miscounted_triangles(board, line, line)
    if miscounted:
        return Breach(TRIANGLES, position_of(CELLS, miscounted), 0)
    right, below = cell_links(board, line)
    pending = board.stones | board.stars | board.polys | board.ylops
    while pending:
        region = flood(pending & -pending, right, below)
        rule, culprits = check_region(board, tiler, region)
        if culprits:
            return Breach(rule, position_of(CELLS, culprits), region)
        pending &= ~region
    return Breach(KEPT, NOWHERE, 0)


@kernel
def cell_links(board: Record, walls: Lanes) -> tuple[int, int]:
    """The cells that share a region with the next one to the right, and with the next one below."""
    cells = board.planes[CELLS]
    open_on_the_left, open_on_top = cells & ~walls.down, cells & ~walls.across
    return cells & (open_on_the_left >> 1), cells & (open_on_top >> ROW)


@kernel
def miscounted_triangles(board: Record, least: Lanes, most: Lanes) -> int:
    """The triangles that no line can satisfy if it holds all of `least` and stays within `most`."""
    _, two, three, four = _sides_taken(least)
    crowded = (board.triangles[0] & two) | (board.triangles[1] & three) | (board.triangles[2] & four)
    one, two, three, four = _sides_taken(most)
    lacking = (board.triangles[0] & ~one) | (board.triangles[1] & ~two)
    lacking |= (board.triangles[2] & ~three) | (board.triangles[3] & ~four)
    return int(crowded | lacking)


@kernel
def _sides_taken(line: Lanes) -> tuple[int, int, int, int]:
    """The cells with at least one, two, three and four sides on the line."""
    top, bottom, left, right = line.across, line.across >> ROW, line.down, line.down >> 1
    one_across, two_across, one_down, two_down = top | bottom, top & bottom, left | right, left & right
    return (
        one_across | one_down,
        two_across | two_down | (one_across & one_down),
        (two_across & one_down) | (one_across & two_down),
        two_across & two_down,
    )


@kernel
def check_region(board: Record, tiler: Record, region: int) -> tuple[int, int]:
    """A rule that a finished region breaks and the cells that break it, or no cells."""
    culprits = clashing_stones(board, region)
    if culprits:
        return STONES, culprits
    culprits = unpaired_star(board, region, region)
    if culprits:
        return STARS, culprits
    polys, ylops = region & board.polys, region & board.ylops
    if (polys or ylops) and not shapes_fit(board, tiler, region):
        return (YLOPS, ylops) if ylops else (POLYS, polys)
    return KEPT, 0


@kernel
def clashing_stones(board: Record, region: int) -> int:
    """The stones whose colour is not that of the region's first stone."""
    stones = region & board.stones
    return int(stones & ~board.same_colour[lowest_bit(stones)]) if stones else 0


@kernel
def unpaired_star(board: Record, least: int, most: int) -> int:
    """A star that cannot have exactly one partner in a region that holds `least` and lies within `most`."""
    stars = least & board.stars
    while stars:
        colour = board.same_colour[lowest_bit(stars)]
        if count_bits(least & colour) > 2 or count_bits(most & colour) < 2:
            return int(stars & -stars)
        stars &= ~colour
    return 0

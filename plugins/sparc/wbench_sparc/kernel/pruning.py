"""Reasons to give up an unfinished line. None of them loses a solution."""

from wbench.jit import kernel
from wbench_sparc.kernel.bits import bit_of, count, flood, grow, including, lanes, lowest
from wbench_sparc.kernel.layout import ACROSS, DOWN, NODES, ROW, Lanes, Record
from wbench_sparc.kernel.rules import (
    cell_links,
    check_region,
    clashing_stones,
    miscounted_triangles,
    unpaired_star,
)
from wbench_sparc.kernel.tiling import area

HOPELESS = -1


@kernel
def required_lanes(board: Record) -> Lanes:
    """The dots, and the edges between neighbouring stones of different colours."""
    nodes, across, down = lanes(board.dots)
    stones = board.stones
    while stones:
        stone = stones & -stones
        others = board.stones & ~board.same_colour[lowest(stones)]
        down |= stone << 1 & others
        across |= stone << ROW & others
        stones &= ~stone
    return Lanes(nodes, across, down)


@kernel
def review(board: Record, tiler: Record, required: Lanes, line: Lanes, head: int, unsettled: int) -> int:
    """Judge a line that stands on the node `head`.

    `unsettled` holds the cells whose regions are not yet closed and checked. The result is what remains
    of them, or `HOPELESS`.
    """
    future = _future(board, line, bit_of(head))
    if not future.nodes:
        return HOPELESS
    least = including(line, board.exit)
    most = Lanes(least.nodes | future.nodes, least.across | future.across, least.down | future.down)
    if required.nodes & ~most.nodes | required.across & ~most.across | required.down & ~most.down:
        return HOPELESS
    if miscounted_triangles(board, least, most):
        return HOPELESS
    return _review_regions(board, tiler, least, most, unsettled)


@kernel
def _future(board: Record, line: Lanes, head: int) -> Lanes:
    """The lanes that the rest of the line might take; none if the exit is cut off."""
    ends = including(Lanes(0, 0, 0), board.exit)
    goals = ends.nodes | ends.across | ends.across << 1 | ends.down | ends.down << ROW
    across = board.planes[ACROSS] & ~(board.gaps[ACROSS] | line.across | ends.across)
    down = board.planes[DOWN] & ~(board.gaps[DOWN] | line.down | ends.down)
    free = board.planes[NODES] & ~line.nodes | head
    through = free & ~ends.nodes  # The line stops at the exit, so nothing is reached by way of it.
    nodes = flood(head, across & through & through >> 1, down & through & through >> ROW)
    nodes |= grow(nodes, across, down) & ends.nodes
    if not nodes & goals:
        return Lanes(0, 0, 0)
    while True:  # A node with one way in and no way out is never visited.
        across &= nodes & nodes >> 1
        down &= nodes & nodes >> ROW
        sideways, upright = across | across << 1, down | down << ROW
        passable = across & across << 1 | down & down << ROW | sideways & upright | head | goals
        if not nodes & ~passable:
            return Lanes(nodes, across, down)
        nodes &= passable


@kernel
def _review_regions(board: Record, tiler: Record, least: Lanes, most: Lanes, unsettled: int) -> int:
    """Check each group of cells that the line can no longer part."""
    right, below = cell_links(board, most)
    maybe_right, maybe_below = cell_links(board, least)
    pending = unsettled & (board.stones | board.stars | board.polys | board.ylops)
    while pending:
        group = flood(pending & -pending, right, below)
        pending &= ~group
        if grow(group, maybe_right, maybe_below) == group:
            if check_region(board, tiler, group)[1]:
                return HOPELESS
            unsettled &= ~group
        elif _cannot_be_completed(board, group, unsettled):
            return HOPELESS
    return unsettled


@kernel
def _cannot_be_completed(board: Record, group: int, unsettled: int) -> bool:
    """Whether every region that holds the group, and only unsettled cells, breaks a rule."""
    if clashing_stones(board, group) or unpaired_star(board, group, unsettled):
        return True
    if not group & board.polys or unsettled & board.ylops:
        return False
    return count(group) > area(board, unsettled & board.polys)

"""A depth-first search for solutions that can stop and go on. No line that it gives up leads to one."""

import numpy as np

from wbench.jit import kernel
from wbench.kit.primitives import count_bits, lowest_bit
from wbench_sparc.kernel.layout import (
    ACROSS,
    CELLS,
    DOWN,
    NODES,
    NOWHERE,
    POSITION_ROW,
    POSITIONS,
    ROW,
    Lanes,
    Record,
    bit_of,
    flood,
    grow,
    including,
    lanes,
    plane_of,
)
from wbench_sparc.kernel.rules import (
    KEPT,
    cell_links,
    check_line,
    check_region,
    clashing_stones,
    miscounted_triangles,
    unpaired_star,
)
from wbench_sparc.kernel.tiling import area

# Left, right, up, down: the order in which the data set lists solutions.
_MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))

SEARCH = np.dtype(
    [
        ("depth", np.int64),  # The index of the line's head; `NOWHERE` once the search is over.
        ("steps", np.int64),  # Moves of the line. Towards a budget, the tiler's placements count too.
        ("longest", np.int64),  # Solutions with more points than this are passed over.
        # The rest is a stack, indexed by depth.
        ("path", np.int64, (POSITIONS,)),
        ("moves_tried", np.int64, (POSITIONS,)),
        ("unsettled", np.int64, (POSITIONS,)),
        ("nodes", np.int64, (POSITIONS,)),
        ("across", np.int64, (POSITIONS,)),
        ("down", np.int64, (POSITIONS,)),
    ],
    align=True,
)

HOPELESS = -1


@kernel
def neighbour(board: Record, position: int, dx: int, dy: int) -> int:
    """The lane one step away, or `NOWHERE` for a cell, a gap or the outside."""
    y, x = divmod(position, POSITION_ROW)
    if not (0 <= x + dx < board.columns and 0 <= y + dy < board.rows):
        return NOWHERE
    target = position + dx + POSITION_ROW * dy
    plane = plane_of(target)
    return NOWHERE if plane == CELLS or board.gaps[plane] & bit_of(target) else target


@kernel
def begin(board: Record, search: Record) -> None:
    search.depth = NOWHERE
    search.longest = POSITIONS
    _push(search, board.start, including(Lanes(0, 0, 0), board.start), board.planes[CELLS])


@kernel
def find_next(board: Record, tiler: Record, search: Record, until_step: int) -> int:
    """Search on. Gives the length of a solution left in `search.path`; 0 at the end or at `until_step`."""
    required = required_lanes(board)
    while search.depth != NOWHERE and search.steps + tiler.placements < until_step:
        depth = search.depth
        if search.moves_tried[depth] == len(_MOVES):
            search.depth -= 1
            continue
        dx, dy = _MOVES[search.moves_tried[depth]]
        search.moves_tried[depth] += 1
        position = neighbour(board, search.path[depth], dx, dy)
        if position == NOWHERE or depth + 2 + _distance(position, board.exit) > search.longest:
            continue
        before = Lanes(search.nodes[depth], search.across[depth], search.down[depth])
        line = including(before, position)
        if line == before:
            continue
        search.steps += 1
        unsettled = search.unsettled[depth]
        if position == board.exit:
            if check_line(board, tiler, line).rule == KEPT:
                search.path[depth + 1] = position
                return int(depth + 2)
            continue
        if plane_of(position) == NODES:
            unsettled = review(board, tiler, required, line, position, unsettled)
        if unsettled != HOPELESS:
            _push(search, position, line, unsettled)
    return 0


@kernel
def _push(search: Record, position: int, line: Lanes, unsettled: int) -> None:
    search.depth += 1
    depth = search.depth
    search.path[depth], search.moves_tried[depth], search.unsettled[depth] = position, 0, unsettled
    search.nodes[depth], search.across[depth], search.down[depth] = line


@kernel
def _distance(one: int, other: int) -> int:
    return abs(one % POSITION_ROW - other % POSITION_ROW) + abs(one // POSITION_ROW - other // POSITION_ROW)


@kernel
def required_lanes(board: Record) -> Lanes:
    """The dots, and the edges between neighbouring stones of different colours."""
    nodes, across, down = lanes(board.dots)
    stones = board.stones
    while stones:
        stone = stones & -stones
        others = board.stones & ~board.same_colour[lowest_bit(stones)]
        down |= (stone << 1) & others
        across |= (stone << ROW) & others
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
    if required.nodes & ~most.nodes or required.across & ~most.across or required.down & ~most.down:
        return HOPELESS
    if miscounted_triangles(board, least, most):
        return HOPELESS
    return _review_regions(board, tiler, least, most, unsettled)


@kernel
def _future(board: Record, line: Lanes, head: int) -> Lanes:
    """The lanes that the rest of the line might take; none if the exit is cut off."""
    ends = including(Lanes(0, 0, 0), board.exit)
    goals = ends.nodes | ends.across | (ends.across << 1) | ends.down | (ends.down << ROW)
    across = board.planes[ACROSS] & ~(board.gaps[ACROSS] | line.across | ends.across)
    down = board.planes[DOWN] & ~(board.gaps[DOWN] | line.down | ends.down)
    free = (board.planes[NODES] & ~line.nodes) | head
    through = free & ~ends.nodes  # The line stops at the exit, so nothing is reached by way of it.
    nodes = flood(head, across & through & (through >> 1), down & through & (through >> ROW))
    nodes |= grow(nodes, across, down) & ends.nodes
    if not nodes & goals:
        return Lanes(0, 0, 0)
    while True:  # A node with one way in and no way out is never visited.
        across &= nodes & (nodes >> 1)
        down &= nodes & (nodes >> ROW)
        sideways, upright = across | (across << 1), down | (down << ROW)
        straight = (across & (across << 1)) | (down & (down << ROW))
        passable = straight | (sideways & upright) | head | goals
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
    return bool(count_bits(group) > area(board, unsettled & board.polys))

"""A depth-first search for solutions that can stop and go on."""

import numpy as np

from wbench.jit import kernel
from wbench_sparc.kernel.bits import bit_of, including, plane_of
from wbench_sparc.kernel.layout import CELLS, NODES, NOWHERE, POSITION_ROW, POSITIONS, Lanes, Record
from wbench_sparc.kernel.pruning import HOPELESS, required_lanes, review
from wbench_sparc.kernel.rules import KEPT, check_line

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

"""The rule of polys and ylops.

Each cell starts with a demand: 1 in the region and 0 elsewhere. A poly lowers the demand under it and a
ylop raises it. The search always mends one cell whose demand is not 0, and succeeds when no shape is left.
"""

import numpy as np

from wbench.jit import kernel
from wbench.kit.primitives import count_bits, lowest_bit, widened
from wbench_sparc.kernel.layout import BITS, NOWHERE, Record

MAX_PLACEMENTS = 100_000_000
_CACHE_SLOTS = 509  # A prime, so that every cell of a region moves its slot.

# Working memory. It remembers its answers, so it serves one board only.
TILER = np.dtype(
    [
        ("known", np.int64, (_CACHE_SLOTS,)),  # A region that fits, or the complement of one that does not.
        ("placements", np.int64),  # A count of all the work so far.
        ("demand", np.int64, (BITS,)),
        # The rest is a stack, indexed by the number of shapes that are placed.
        ("short", np.int64, (BITS,)),  # Cells with a demand above 0.
        ("over", np.int64, (BITS,)),  # Cells with a demand below 0.
        ("slack", np.int64, (BITS,)),  # Squares of unused ylops that no cell calls for yet.
        ("unused", np.int64, (BITS,)),
        ("target", np.int64, (BITS,)),  # The cell to mend.
        ("untried", np.int64, (BITS,)),  # Shapes that could mend it.
        ("symbol", np.int64, (BITS,)),  # The one being tried.
        ("shifts", np.int64, (BITS,)),  # Its places that are left.
        ("piece", np.int64, (BITS,)),  # The cells that it covers now.
    ],
    align=True,
)


class TilingLimitError(Exception):
    """A region's shapes were not decided within `MAX_PLACEMENTS`."""


@kernel
def area(board: Record, symbols: int) -> int:
    """The number of squares in the shapes of these cells."""
    total = 0
    while symbols:
        total += count_bits(board.shape[lowest_bit(symbols)])
        symbols &= symbols - 1
    return total


@kernel
def shapes_fit(board: Record, tiler: Record, region: int) -> bool:
    ylop_area = area(board, region & board.ylops)
    net = area(board, region & board.polys) - ylop_area
    if net != 0 and net != count_bits(region):
        return False
    slot = region % _CACHE_SLOTS
    if tiler.known[slot] != region and tiler.known[slot] != ~region:
        # Shapes that cancel exactly leave the region's own form free.
        fits = _tile(board, tiler, region if net else 0, region & (board.polys | board.ylops), ylop_area)
        tiler.known[slot] = region if fits else ~region
    return bool(tiler.known[slot] == region)


@kernel
def _tile(board: Record, tiler: Record, wanted: int, symbols: int, ylop_area: int) -> bool:
    for cell in range(BITS):
        tiler.demand[cell] = (wanted >> cell) & 1
    tiler.short[0], tiler.over[0], tiler.slack[0], tiler.unused[0] = wanted, 0, ylop_area, symbols
    depth = widened(0)
    _choose_target(board, tiler, depth)
    for _ in range(MAX_PLACEMENTS):
        tiler.placements += 1
        if not _next_piece(board, tiler, depth):
            if depth == 0:
                return False
            depth -= 1
            _lift(board, tiler, depth)
        elif _place(board, tiler, depth):
            depth += 1
            if not tiler.unused[depth]:
                return True
            _choose_target(board, tiler, depth)
    raise TilingLimitError


@kernel
def _choose_target(board: Record, tiler: Record, depth: int) -> None:
    unused = tiler.unused[depth]
    if tiler.over[depth]:
        target, untried = lowest_bit(tiler.over[depth]), unused & board.ylops
    elif tiler.short[depth]:
        target, untried = lowest_bit(tiler.short[depth]), unused & board.polys
    else:  # The remaining shapes must cancel each other, anywhere on the board.
        target, untried = NOWHERE, unused & -unused
    tiler.target[depth], tiler.untried[depth], tiler.shifts[depth] = target, untried, 0


@kernel
def _next_piece(board: Record, tiler: Record, depth: int) -> bool:
    while not tiler.shifts[depth]:
        if not tiler.untried[depth]:
            return False
        symbol = tiler.symbol[depth] = lowest_bit(tiler.untried[depth])
        tiler.untried[depth] &= tiler.untried[depth] - 1
        if not tiler.unused[depth] & board.twins[symbol]:
            tiler.shifts[depth] = board.shifts[symbol] & _covering(board.shape[symbol], tiler.target[depth])
    tiler.piece[depth] = board.shape[tiler.symbol[depth]] << lowest_bit(tiler.shifts[depth])
    tiler.shifts[depth] &= tiler.shifts[depth] - 1
    return True


@kernel
def _covering(shape: int, target: int) -> int:
    """The shifts that put some square of a shape on the target."""
    if target == NOWHERE:
        return ~0
    shifts = 0
    while shape:
        shifts |= (1 << target) >> lowest_bit(shape)
        shape &= shape - 1
    return shifts


@kernel
def _place(board: Record, tiler: Record, depth: int) -> bool:
    """Lay the piece down, unless the remaining shapes could not make up for it."""
    piece, symbol = tiler.piece[depth], 1 << tiler.symbol[depth]
    short, over = tiler.short[depth], tiler.over[depth]
    is_poly = (symbol & board.polys) != 0
    slack = tiler.slack[depth] - count_bits(piece & ~(short if is_poly else over))
    if slack < 0:
        return False
    short, over = short & ~piece, over & ~piece
    while piece:
        cell = lowest_bit(piece)
        tiler.demand[cell] += -1 if is_poly else 1
        short |= (tiler.demand[cell] > 0) << cell
        over |= (tiler.demand[cell] < 0) << cell
        piece &= piece - 1
    tiler.short[depth + 1], tiler.over[depth + 1], tiler.slack[depth + 1] = short, over, slack
    tiler.unused[depth + 1] = tiler.unused[depth] & ~symbol
    return True


@kernel
def _lift(board: Record, tiler: Record, depth: int) -> None:
    piece, is_poly = tiler.piece[depth], board.polys & (1 << tiler.symbol[depth])
    while piece:
        tiler.demand[lowest_bit(piece)] += 1 if is_poly else -1
        piece &= piece - 1

"""Boards on which almost every clue concerns a whole region, so that no corner can be solved by itself."""

import itertools
import random
from collections.abc import Iterator

from wbench_sparc.generator.boards import (
    YLOP_SHAPES,
    cut,
    empty_board,
    random_line,
    regions_of,
    shape_id,
    with_tokens,
)
from wbench_sparc.model.board import COLOURS, DOT, GAP, Board, Line, Point, Rule, Symbol
from wbench_sparc.model.walk import OFFSETS, lanes

_LEAST_CELLS, _MOST_CELLS = 8, 18  # Of a region.
_MOST_REGIONS = 4
_MAX_BENDS = 500
_LEAST_POINTS = 75
_TRIES_PER_LINE = 200
_BOARDS_PER_LINE = 2
_PALETTE_SIZE = 8
_REGIONS_WITH_SHAPES = 3
_REGIONS_WITH_YLOPS = 2
_RING = ((-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0))
_TRIANGLES = 2  # The count that most ways round a cell satisfy.

Uncoloured = tuple[Rule, int]


def interlocked_boards(rng: random.Random, side: int) -> Iterator[tuple[Board, Line]]:
    """A few large regions full of stars and shapes, with one dot, one gap, one triangle and two stones."""
    while True:
        empty = empty_board(rng, side, side)
        if line := _winding_line(rng, empty):
            regions = sorted(regions_of(empty, line), key=len, reverse=True)
            fillings = (_filled(rng, empty, line, regions) for _ in range(_TRIES_PER_LINE))
            for board in itertools.islice(filter(None, fillings), _BOARDS_PER_LINE):
                yield board, line


def _winding_line(rng: random.Random, board: Board) -> Line | None:
    """Bend a random line round one cell at a time, until it is long and its regions are of middling size."""
    line = random_line(rng, board)
    flaws = _flaws(board, line)
    for _ in range(_MAX_BENDS):
        if not flaws:
            return line
        cell = 2 * rng.randrange(board.width) + 1, 2 * rng.randrange(board.height) + 1
        if (bent := _bent(line, cell)) and (left := _flaws(board, bent)) <= flaws:
            line, flaws = bent, left
    return None


def _flaws(board: Board, line: Line) -> int:
    sizes = [len(region) for region in regions_of(board, line)]
    misfit = sum(max(0, _LEAST_CELLS - size, size - _MOST_CELLS) for size in sizes)
    return misfit + max(0, len(sizes) - _MOST_REGIONS) + max(0, _LEAST_POINTS - len(line))


def _bent(line: Line, cell: Point) -> Line | None:
    """The line that goes the other way round a cell, if it passes that cell just once."""
    ring = [(cell[0] + dx, cell[1] + dy) for dx, dy in _RING]
    touching = [index for index, point in enumerate(line) if point in ring]
    if len(touching) < 2 or touching[-1] - touching[0] >= len(touching):
        return None
    first, last = touching[0], touching[-1]
    if sum(line[first]) % 2 or sum(line[last]) % 2:  # A start or an exit on one of the cell's edges.
        return None
    turn = ring.index(line[first])
    ring = ring[turn + 1 :] + ring[:turn]
    if ring[0] == line[first + 1]:
        ring.reverse()
    return (*line[: first + 1], *ring[: ring.index(line[last])], *line[last:])


def _filled(rng: random.Random, empty: Board, line: Line, regions: list[list[Point]]) -> Board | None:
    """One try at symbols that the line satisfies. The regions come largest first."""
    palette = rng.sample(list(COLOURS), _PALETTE_SIZE)
    with_stones, with_triangle = rng.sample(regions, 2), rng.choice(regions)
    symbols: dict[Point, Symbol] = {}
    for rank, region in enumerate(regions):
        partners: list[Uncoloured] = []
        if rank < _REGIONS_WITH_SHAPES:
            partners += _shapes(rng, empty, region, with_ylop=rank < _REGIONS_WITH_YLOPS)
        if region in with_stones:
            partners.append((Rule.STONES, 0))
        if region is with_triangle:
            partners.append((Rule.TRIANGLES, _TRIANGLES))
        colours = rng.sample(palette, min(len(palette), len(region) // 2))
        paired = _paired(partners, colours)
        if paired is None:
            return None
        symbols.update(zip(rng.sample(region, len(paired)), paired, strict=True))
    if not _local_clues_are_weak(symbols, line):
        return None
    spare_edges = [(x, y) for x, y in lanes(empty) if (x + y) % 2 and (x, y) not in line]
    nodes = [(x, y) for x, y in line[1:-1] if x % 2 == y % 2]
    tokens = {point: symbol.token for point, symbol in symbols.items()}
    return with_tokens(empty, tokens | {rng.choice(nodes): DOT, rng.choice(spare_edges): GAP})


def _shapes(rng: random.Random, board: Board, region: list[Point], *, with_ylop: bool) -> list[Uncoloured]:
    """Shapes that fill a region. The ylop lies on or by it, so that it does not merely cancel its like."""
    squares = [(x // 2, y // 2) for x, y in region]
    ylops = []
    if with_ylop:
        shape, (left, top) = rng.choice(YLOP_SHAPES), rng.choice(squares)
        left, top = min(left, board.width - 2), min(top, board.height - 2)
        squares += [(left + x, top + y) for x, y in shape]
        ylops.append((Rule.YLOPS, shape_id(list(shape))))
    return ylops + [(Rule.POLYS, shape_id(piece)) for piece in cut(rng, squares)]


def _paired(partners: list[Uncoloured], colours: list[str]) -> list[Symbol] | None:
    """Two symbols of each colour: a star, and a partner or else a second star."""
    if len(partners) > len(colours):
        return None
    partners = partners + [(Rule.STARS, 0)] * (len(colours) - len(partners))
    return [
        symbol
        for (rule, number), colour in zip(partners, colours, strict=True)
        for symbol in (Symbol(Rule.STARS, colour), Symbol(rule, colour, number))
    ]


def _local_clues_are_weak(symbols: dict[Point, Symbol], line: Line) -> bool:
    """Whether the stones differ but give no edge away, and the triangle's count is right."""
    one, other = (cell for cell, symbol in symbols.items() if symbol.rule is Rule.STONES)
    [(x, y)] = (cell for cell, symbol in symbols.items() if symbol.rule is Rule.TRIANGLES)
    return (
        symbols[one].colour != symbols[other].colour
        and abs(one[0] - other[0]) + abs(one[1] - other[1]) > 2
        and sum((x + dx, y + dy) in line for dx, dy in OFFSETS) == _TRIANGLES
    )

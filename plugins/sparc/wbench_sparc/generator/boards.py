"""Draws a random line, then puts down symbols that the line satisfies."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from wbench_sparc.generator.specs import BoardSpec
from wbench_sparc.model.board import (
    COLOURS,
    DOT,
    EMPTY,
    EXIT,
    FREE,
    GAP,
    SHAPE_SIDE,
    START,
    Board,
    Line,
    Point,
    Rule,
    Symbol,
    read_board,
    to_top_left,
)
from wbench_sparc.model.walk import OFFSETS, lanes

_MAX_POLY_AREA = 5
_MAX_MARKS = 4  # Of dots, and of gaps.
YLOP_SHAPES = (
    ((0, 0), (1, 1)),
    ((0, 0), (1, 0)),
    ((0, 0), (0, 1)),
    ((0, 0), (0, 1), (1, 1)),
    ((0, 1), (1, 0)),
)
_PALETTE_SIZES = (2, 2, 3, 4)
_TRIES_PER_SYMBOL = 4


def planted_board(rng: random.Random, spec: BoardSpec, lines_drawn: int) -> tuple[Board, Line] | None:
    """A board that follows the spec, with the longest of some lines; `None` if that leaves no room for it."""
    empty = empty_board(rng, spec.width, spec.height)
    line = max((random_line(rng, empty) for _ in range(lines_drawn)), key=len)
    symbols = _SymbolPlacer(rng, spec, empty, line).symbols()
    if len(symbols) != spec.symbols:
        return None
    tokens = {point: symbol.token for point, symbol in symbols.items()}
    spare_edges = [(x, y) for x, y in lanes(empty) if (x + y) % 2 and (x, y) not in line]
    for rule, token, places in ((Rule.DOTS, DOT, line[1:-1]), (Rule.GAPS, GAP, spare_edges)):
        if rule in spec.rules:
            # Large boards without cell symbols need more marks to have few solutions.
            most = _MAX_MARKS if spec.symbols else max(_MAX_MARKS, spec.cells)
            tokens |= dict.fromkeys(rng.sample(places, min(len(places), rng.randint(1, most))), token)
    board = with_tokens(empty, tokens)
    return (board, line) if set(board.rules) == spec.rules else None


def empty_board(rng: random.Random, width: int, height: int) -> Board:
    """A board with only a start and an exit."""
    columns, rows = 2 * width + 1, 2 * height + 1
    grid = [[EMPTY if x % 2 and y % 2 else FREE for x in range(columns)] for y in range(rows)]
    border = [
        (x, y) for y in range(rows) for x in range(columns) if x in (0, columns - 1) or y in (0, rows - 1)
    ]
    for (x, y), token in zip(rng.sample(border, 2), (START, EXIT), strict=True):
        grid[y][x] = token
    return read_board(grid)


def with_tokens(board: Board, tokens: Mapping[Point, str]) -> Board:
    rows = enumerate(board.grid)
    return read_board([[tokens.get((x, y), old) for x, old in enumerate(row)] for y, row in rows])


def random_line(rng: random.Random, board: Board) -> Line:
    moves = lanes(board)
    line, seen = [board.start], {board.start}
    while line[-1] != board.exit:
        if choices := [point for point in moves[line[-1]].values() if point not in seen]:
            line.append(rng.choice(choices))
            seen.add(line[-1])
        else:
            line.pop()
    return tuple(line)


def regions_of(board: Board, line: Line) -> list[list[Point]]:
    pending = [(2 * x + 1, 2 * y + 1) for y in range(board.height) for x in range(board.width)]
    regions = []
    while pending:
        region = [pending.pop()]
        for x, y in region:
            for dx, dy in OFFSETS:
                if (cell := (x + 2 * dx, y + 2 * dy)) in pending and (x + dx, y + dy) not in line:
                    pending.remove(cell)
                    region.append(cell)
        regions.append(region)
    return regions


class _SymbolPlacer:
    """Each `_add_…` tries once to add symbols of its kind. The solver has the last word on the result."""

    def __init__(self, rng: random.Random, spec: BoardSpec, board: Board, line: Line) -> None:
        self._rng, self._spec, self._board, self._line = rng, spec, board, line
        self._regions = regions_of(board, line)
        self._palette = rng.sample(list(COLOURS), rng.choice(_PALETTE_SIZES))
        self._placed: dict[Point, Symbol] = {}

    def symbols(self) -> dict[Point, Symbol]:
        kinds = self._spec.kinds
        adders: dict[Rule, Callable[[list[Point], Point], list[Symbol]]] = {
            Rule.YLOPS: self._add_ylop,
            Rule.POLYS: self._add_polys,
            Rule.TRIANGLES: self._add_triangle,
            Rule.STONES: self._add_stone,
            Rule.STARS: self._add_star,
        }
        for _ in range(_TRIES_PER_SYMBOL * self._spec.symbols):
            present = {symbol.rule for symbol in self._placed.values()}
            missing = [rule for rule in adders if rule in kinds and rule not in present]
            rule = missing[0] if missing else self._rng.choice(kinds)
            region = self._rng.choice(self._regions)
            free = [cell for cell in region if cell not in self._placed]
            self._rng.shuffle(free)
            new = adders[rule](region, free[0]) if free else []
            still_missing = set(missing) - {symbol.rule for symbol in new}
            if len(new) <= min(len(free), self._spec.symbols - len(self._placed) - len(still_missing)):
                self._placed.update(zip(free, new, strict=False))
        return self._placed

    def _in(self, region: list[Point]) -> list[Symbol]:
        return [self._placed[cell] for cell in region if cell in self._placed]

    def _coloured(self, region: list[Point], rule: Rule, numbers: Iterable[int]) -> list[Symbol]:
        """Symbols in a colour that no star of the region counts."""
        starred = {symbol.colour for symbol in self._in(region) if symbol.rule is Rule.STARS}
        colours = [colour for colour in self._palette if colour not in starred]
        return [Symbol(rule, self._rng.choice(colours), number) for number in numbers] if colours else []

    def _add_triangle(self, region: list[Point], cell: Point) -> list[Symbol]:
        sides = sum((cell[0] + dx, cell[1] + dy) in self._line for dx, dy in OFFSETS)
        return self._coloured(region, Rule.TRIANGLES, [sides] if sides else [])

    def _add_stone(self, region: list[Point], _: Point) -> list[Symbol]:
        here = self._in(region)
        used = Counter(symbol.colour for symbol in self._placed.values() if symbol.rule is Rule.STONES)
        # Stones constrain the line only once they differ in colour.
        own = (symbol.colour for symbol in here if symbol.rule is Rule.STONES)
        colour = next(own, min(self._palette, key=used.__getitem__))
        return [] if Symbol(Rule.STARS, colour) in here else [Symbol(Rule.STONES, colour)]

    def _add_star(self, region: list[Point], _: Point) -> list[Symbol]:
        colour = self._rng.choice(self._palette)
        lacking_for_a_pair = 2 - sum(symbol.colour == colour for symbol in self._in(region))
        return [Symbol(Rule.STARS, colour)] * lacking_for_a_pair

    def _add_polys(self, region: list[Point], _: Point, extra: Iterable[Point] = ()) -> list[Symbol]:
        if any(symbol.is_shape for symbol in self._in(region)):
            return []
        squares = [(x // 2, y // 2) for x, y in region] + list(extra)
        return self._coloured(region, Rule.POLYS, map(shape_id, cut(self._rng, squares)))

    def _add_ylop(self, region: list[Point], cell: Point) -> list[Symbol]:
        shape = self._rng.choice(YLOP_SHAPES)
        left, top = (self._rng.randrange(side - 1) for side in (self._board.width, self._board.height))
        polys = self._add_polys(region, cell, [(left + x, top + y) for x, y in shape])
        return polys and polys + self._coloured(region, Rule.YLOPS, [shape_id(list(shape))])


def cut(rng: random.Random, squares: list[Point]) -> list[list[Point]]:
    """Cut squares into connected pieces. A square that is listed twice ends up in two pieces."""
    pieces = []
    while squares:
        piece = [squares.pop(rng.randrange(len(squares)))]
        for _ in range(rng.randint(2, _MAX_POLY_AREA - 1)):
            touching = [
                (x, y)
                for x, y in squares
                if (x, y) not in piece
                and any((x + dx, y + dy) in piece for dx, dy in OFFSETS)
                and max(map(max, to_top_left([*piece, (x, y)]))) < SHAPE_SIDE
            ]
            if touching:
                piece.append(rng.choice(touching))
                squares.remove(piece[-1])
        pieces.append(piece)
    return pieces


def shape_id(squares: list[Point]) -> int:
    return sum(1 << (SHAPE_SIDE * x + y) for x, y in to_top_left(squares))

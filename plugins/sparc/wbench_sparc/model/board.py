"""A SPaRC board: its grid of tokens, what they mean, and how hard it is.

A position is `(x, y)` from the top left. Nodes have two even coordinates, edges one and cells none.
"""

import enum
import functools
import math
import re
from collections.abc import Mapping, Sequence

import attrs

Point = tuple[int, int]
Line = tuple[Point, ...]

MAX_SIDE = 7  # In cells. The kernel keeps the nodes of a board in 64 bits.
OFFICIAL_LEVELS = (1, 2, 3, 4, 5)  # SPaRC's difficulty score gives these.
LEVELS = (*OFFICIAL_LEVELS, 6, 7)
FREE, START, EXIT, DOT, GAP, EMPTY = "+", "S", "E", ".", "G", "N"
TRIANGLE_LETTERS = "ABCD"
# In the order of Spatial-Gym's colour numbers, which start at 1.
COLOURS = {
    "R": "red",
    "B": "blue",
    "Y": "yellow",
    "G": "green",
    "K": "black",
    "P": "purple",
    "O": "orange",
    "W": "white",
}
SHAPE_SIDE = 4

_RAW_MEAN, _RAW_DEVIATION = 12.06, 5.27
_ROTATION_FLAG = 1 << 20
_SYMBOL = re.compile(r"([o*ABCD])-([RBYGKPOW])|([PY])-([RBYGKPOW])-([0-9]{1,9})")


class Rule(enum.StrEnum):
    """The seven kinds of rule."""

    DOTS = "dots"
    GAPS = "gaps"
    STONES = "stones"
    STARS = "stars"
    TRIANGLES = "triangles"
    POLYS = "polys"
    YLOPS = "ylops"


_ALL_RULES = tuple(Rule)  # An enum is slow to go through.
_LETTERS = {Rule.STONES: "o", Rule.STARS: "*", Rule.POLYS: "P", Rule.YLOPS: "Y"}
_RULES = {letter: rule for rule, letter in _LETTERS.items()}


@attrs.frozen
class Symbol:
    """What a cell holds. `number` is a triangle's count or a shape's id."""

    rule: Rule
    colour: str
    number: int = 0

    @property
    def is_shape(self) -> bool:
        return self.rule in (Rule.POLYS, Rule.YLOPS)

    @property
    def token(self) -> str:
        if self.rule is Rule.TRIANGLES:
            return f"{TRIANGLE_LETTERS[self.number - 1]}-{self.colour}"
        return f"{_LETTERS[self.rule]}-{self.colour}" + (f"-{self.number}" if self.is_shape else "")


@attrs.frozen(cache_hash=True)
class Board:
    """A checked grid, indexed `[y][x]`. Make one with `read_board`."""

    grid: tuple[tuple[str, ...], ...]
    start: Point = attrs.field(eq=False)
    exit: Point = attrs.field(eq=False)
    dots: tuple[Point, ...] = attrs.field(eq=False)
    gaps: tuple[Point, ...] = attrs.field(eq=False)
    symbols: Mapping[Point, Symbol] = attrs.field(eq=False)

    @property
    def width(self) -> int:
        """The width in cells."""
        return len(self.grid[0]) // 2

    @property
    def height(self) -> int:
        """The height in cells."""
        return len(self.grid) // 2

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The kinds of rule that occur."""
        present = {symbol.rule for symbol in self.symbols.values()}
        if self.dots:
            present.add(Rule.DOTS)
        if self.gaps:
            present.add(Rule.GAPS)
        return tuple(filter(present.__contains__, _ALL_RULES))

    @property
    def shape_ids(self) -> list[int]:
        return list(dict.fromkeys(symbol.number for symbol in self.symbols.values() if symbol.is_shape))

    @property
    def difficulty(self) -> float:
        kinds = {symbol.rule for symbol in self.symbols.values()}
        return difficulty(self.width * self.height, len(self.symbols), len(kinds))

    def holds(self, point: Point) -> bool:
        return 0 <= point[0] < len(self.grid[0]) and 0 <= point[1] < len(self.grid)

    def is_cell(self, point: Point) -> bool:
        return self.holds(point) and point[0] % 2 == point[1] % 2 == 1


def difficulty(cells: int, symbols: int, kinds: int) -> float:
    """SPaRC's score from 0 to 5, given the counts of cells, cell symbols and their kinds.

    It is the normal distribution function of a weighted sum. All constants are SPaRC's own.
    """
    density = symbols / cells
    raw = 1.2 * kinds + 0.3 * symbols + 6 * density + 0.625 * (cells - 4) + 1.2 * max(kinds - 1, 0) * density
    return 2.5 * (1 + math.erf((raw - _RAW_MEAN) / (_RAW_DEVIATION * math.sqrt(2))))


def level_of(score: float) -> int:
    return min(OFFICIAL_LEVELS[-1], int(score) + 1)


@functools.lru_cache(maxsize=4096)
def shape_matrix(shape_id: int) -> list[list[int]]:
    """A shape as the data set writes it, indexed `[row][column]`. Only the id's low 16 bits count."""
    sides = range(SHAPE_SIDE)
    return [[(shape_id >> (SHAPE_SIDE * column + row)) & 1 for column in sides] for row in sides]


@functools.cache
def shape_squares(shape_id: int) -> tuple[Point, ...]:
    """The `(column, row)` of each square of a shape, pushed into the top left corner."""
    matrix = shape_matrix(shape_id)
    return to_top_left(
        [(column, row) for row, bits in enumerate(matrix) for column, bit in enumerate(bits) if bit]
    )


def to_top_left(squares: Sequence[Point]) -> tuple[Point, ...]:
    left, top = min(x for x, _ in squares), min(y for _, y in squares)
    return tuple((x - left, y - top) for x, y in squares)


def read_board(rows: Sequence[Sequence[str]]) -> Board:
    """Check a grid of tokens. Raises `ValueError` with the cause."""
    _check_size(rows)
    marks: dict[str, list[Point]] = {START: [], EXIT: [], DOT: [], GAP: []}
    symbols = {}
    for x, y, token in _filled_places(rows):
        if x % 2 == y % 2 == 1:
            symbols[x, y] = _read_symbol(token, (x, y))
        elif token not in marks:
            raise ValueError(f"{token[:20]!r} at {(x, y)} is not a token of a node or an edge (+ S E . G)")
        elif token == GAP and x % 2 == y % 2:
            raise ValueError(f"the gap at {(x, y)} is on a node, and gaps lie on edges")
        else:
            marks[token].append((x, y))
    for token in (START, EXIT):
        if len(marks[token]) != 1:
            raise ValueError(f"the board needs exactly one {token}, and has {len(marks[token])}")
        [(x, y)] = marks[token]
        if 0 < x < len(rows[0]) - 1 and 0 < y < len(rows) - 1:
            raise ValueError(f"{token} at {(x, y)} is not on the border")
    grid = tuple(map(tuple, rows))
    return Board(grid, marks[START][0], marks[EXIT][0], tuple(marks[DOT]), tuple(marks[GAP]), symbols)


@functools.lru_cache(maxsize=1024)
def board_from_text(text: str) -> Board:
    """The board of a grid with a row a line and spaces between tokens."""
    return read_board([row.split() for row in text.splitlines()])


def _filled_places(rows: Sequence[Sequence[str]]) -> list[tuple[int, int, str]]:
    """Each position with its token, but for free lanes and empty cells."""
    return [
        (x, y, token)
        for y, row in enumerate(rows)
        for x, token in enumerate(row)
        if token != (EMPTY if x % 2 and y % 2 else FREE)
    ]


def _check_size(rows: Sequence[Sequence[str]]) -> None:
    height, width = len(rows), len(rows[0]) if rows else 0
    if max(width, height) > 2 * MAX_SIDE + 1:
        raise ValueError(
            f"a board of {width // 2} by {height // 2} cells is past the limit of {MAX_SIDE} a side"
        )
    for y, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"row {y} of the grid has {len(row)} tokens, and row 0 has {width}")
    if min(width, height) < 3 or width % 2 == 0 or height % 2 == 0:
        raise ValueError(f"the grid is {width} by {height} tokens, and both must be odd and at least 3")


@functools.lru_cache(maxsize=8192)
def _read_symbol(token: str, point: Point) -> Symbol:
    match = _SYMBOL.fullmatch(token)
    if not match:
        raise ValueError(f"{token[:20]!r} at {point} is not a token of a cell, such as N, o-R, A-B or P-G-48")
    if match[1] in _RULES:
        return Symbol(_RULES[match[1]], match[2])
    if match[1]:
        return Symbol(Rule.TRIANGLES, match[2], TRIANGLE_LETTERS.index(match[1]) + 1)
    shape_id = int(match[5])
    if shape_id & _ROTATION_FLAG:
        raise ValueError(
            f"the shape {token!r} at {point} has the rotation flag, and SPaRC's shapes never turn"
        )
    if not any(map(any, shape_matrix(shape_id))):
        raise ValueError(f"the shape {token!r} at {point} has no squares")
    return Symbol(_RULES[match[3]], match[4], shape_id)

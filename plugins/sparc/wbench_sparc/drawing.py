"""Pictures of a board, with a line on it and the place where that line goes wrong."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Literal

from wbench_sparc.canvas import Box, Canvas, Figure, Label, Polygon
from wbench_sparc.model.board import Board, Point, Rule, Symbol, shape_squares
from wbench_sparc.model.solution import Fault, adjacent
from wbench_sparc.model.walk import lanes

Style = Literal["plain", "marked", "coordinates", "labelled"]

_PITCH = 70  # From one position to the next, in pixels.
_LANE = 40
_CELL = 2 * _PITCH - _LANE
_LINE = 24
_CAPTION_SIZE = 22
_PAPER, _LANE_FILL, _CELL_FILL, _INK, _WHITE = "#f4f2ec", "#6f7887", "#dcd8cc", "#111111", "#ffffff"
_LINE_FILL, _FAULT, _FAULT_REGION = "#8fe3f5", "#c4001a", "#f6b8b8"
_PAINTS = {
    "R": "#e02424",
    "B": "#1f4fe0",
    "Y": "#ffe119",
    "G": "#1f9e3d",
    "K": _INK,
    "P": "#8b2fc9",
    "O": "#ff8c0a",
    "W": _WHITE,
}


def draw(board: Board, style: Style, line: Sequence[Point] = (), fault: Fault | None = None) -> Canvas:
    """Each style adds to the one before: S and E, then numbered axes, or else a label on every lane."""
    width, height = 2 * _PITCH * (board.width + 1), 2 * _PITCH * (board.height + 1)
    figures = [*_ground(board, fault.region if fault else ()), *_line(board, line)]
    figures += [Polygon(_ring(*_centre(dot), 6, (15,)), _INK, _INK) for dot in board.dots]
    for point, symbol in board.symbols.items():
        figures += _symbol(*_centre(point), symbol)
    figures += _labels(board, style, line)
    if fault:
        if fault.place and board.holds(fault.place):
            size = _CELL + 4 if board.is_cell(fault.place) else _LANE + 28
            figures.append(Box(*_centre(fault.place), size, size, None, 26, _FAULT, 7))
        message = re.sub(r", (?=\d)", ",\N{NO-BREAK SPACE}", fault.message)  # A point stays on one line.
        for text in textwrap.wrap(message, int(width / (0.58 * _CAPTION_SIZE))):
            figures.append(Label(width / 2, height + 6, text, _FAULT, _CAPTION_SIZE))
            height += _CAPTION_SIZE + 8
    return Canvas(width, height, [Box(width / 2, height / 2, width, height, _PAPER), *figures])


def _centre(point: Point) -> tuple[int, int]:
    return _PITCH * (point[0] + 1), _PITCH * (point[1] + 1)


def _bar(one: tuple[int, int], other: tuple[int, int], thickness: int, fill: str) -> Box:
    (x0, y0), (x1, y1) = one, other
    return Box(
        (x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0) + thickness, abs(y1 - y0) + thickness, fill, thickness / 2
    )


def _exit_tip(board: Board) -> tuple[int, int]:
    x, y = board.exit
    dx = -1 if x == 0 else 1 if x == 2 * board.width else 0
    dy = 0 if dx else -1 if y == 0 else 1
    centre = _centre(board.exit)
    return centre[0] + 30 * dx, centre[1] + 30 * dy


def _ground(board: Board, region: Sequence[Point]) -> Iterator[Figure]:
    yield _bar(_centre((0, 0)), _centre((2 * board.width, 2 * board.height)), _LANE, _LANE_FILL)
    for cell in itertools.product(range(1, 2 * board.width, 2), range(1, 2 * board.height, 2)):
        yield Box(*_centre(cell), _CELL, _CELL, _FAULT_REGION if cell in region else _CELL_FILL)
    for gap in board.gaps:
        size = (36, _LANE + 2) if gap[0] % 2 else (_LANE + 2, 36)
        yield Box(*_centre(gap), *size, _PAPER)
    yield Box(*_centre(board.start), 72, 72, _LANE_FILL, 36)
    yield _bar(_centre(board.exit), _exit_tip(board), _LANE, _LANE_FILL)


def _line(board: Board, line: Sequence[Point]) -> Iterator[Figure]:
    """Neighbouring points are joined, so a jump shows as a break. Points off the board are left out."""
    points = {point: None for point in line if board.holds(point)}
    for point in points:
        size = 54 if point == board.start else _LINE
        yield Box(*_centre(point), size, size, _LINE_FILL, size / 2)
    for one, other in dict.fromkeys(itertools.pairwise(line)):
        if one in points and other in points and adjacent(one, other):
            yield _bar(_centre(one), _centre(other), _LINE, _LINE_FILL)
    if board.exit in points:
        yield _bar(_centre(board.exit), _exit_tip(board), _LINE, _LINE_FILL)


def _ring(x: float, y: float, corners: int, radii: Sequence[float]) -> tuple[tuple[float, float], ...]:
    """Corners around a centre, from the top, taking the radii in turn."""
    angles = (2 * math.pi * corner / corners for corner in range(corners))
    spokes = zip(angles, itertools.cycle(radii))
    return tuple((x + radius * math.sin(angle), y - radius * math.cos(angle)) for angle, radius in spokes)


def _symbol(x: int, y: int, symbol: Symbol) -> Iterator[Figure]:
    paint = _PAINTS[symbol.colour]
    if symbol.rule is Rule.STONES:
        yield Box(x, y, 52, 52, paint, 14, _INK)
    elif symbol.rule is Rule.STARS:
        yield Polygon(_ring(x, y, 16, (34, 20)), paint, _INK)
    elif symbol.rule is Rule.TRIANGLES:
        places = (
            [(0, 0)],
            [(-1, 0), (1, 0)],
            [(0, -1), (-1, 1), (1, 1)],
            [(-1, -1), (1, -1), (-1, 1), (1, 1)],
        )
        for dx, dy in places[symbol.number - 1]:
            yield Polygon(_ring(x + 19 * dx, y + 17 * dy + 4, 3, (18,)), paint, _INK)
    else:
        squares = shape_squares(symbol.number)
        right, bottom = map(max, zip(*squares, strict=True))
        for column, row in squares:
            centre = x + 11 * (2 * column - right), y + 11 * (2 * row - bottom)
            yield Box(*centre, 20, 20, paint, 0, _INK, 1)
            if symbol.rule is Rule.YLOPS:
                yield Box(*centre, 12, 12, _CELL_FILL, 0, _INK, 1)


def _labels(board: Board, style: Style, line: Sequence[Point]) -> Iterator[Figure]:
    if style == "plain":
        return
    if style == "coordinates":
        yield from (Label(_centre((x, 0))[0], 11, str(x), _INK, 18) for x in range(2 * board.width + 1))
        yield from (Label(10, _centre((0, y))[1], str(y), _INK, 18) for y in range(2 * board.height + 1))
    lift = 0
    if style == "labelled":
        lift = 19
        for point in lanes(board):
            dark = point in line and point not in board.dots
            yield Label(*_centre(point), f"{point[0]},{point[1]}", _INK if dark else _WHITE, 14)
    (x, y), tip = _centre(board.start), _exit_tip(board)
    yield Label(x, y - lift, "S", _INK if board.start in line else _WHITE, 22 if lift else 30)
    yield Label(*tip, "E", _INK if board.exit in line else _WHITE, 22)

"""Pictures of a board, with a line on it and the place where that line goes wrong."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Literal

from wbench import Image
from wbench.kit import Box, Canvas, Label, Polygon, Shape, disc
from wbench_sparc.model.board import Board, Point, Rule, Symbol, shape_squares
from wbench_sparc.model.solution import Fault, adjacent
from wbench_sparc.model.walk import lanes

Style = Literal["plain", "marked", "coordinates", "labelled"]
_Pixel = tuple[float, float]

# Sizes are in pixels.
_PITCH = 70  # From one position to the next.
_LANE = 40
_CELL = 2 * _PITCH - _LANE
_GAP_LENGTH, _GAP_WIDTH = 36, _LANE + 2
_START_RADIUS, _EXIT_STUB = 36, 30
_LINE, _LINE_AT_START = 24, 54
_OUTLINE = 2
_DOT_CORNERS, _DOT_RADIUS = 6, 15
_STONE, _STONE_ROUNDING = 52, 14
_STAR_CORNERS, _STAR_RADII = 16, (34, 20)
_TRIANGLE_RADIUS, _TRIANGLES_ACROSS, _TRIANGLES_DOWN = 18, 19, 17
_TRIANGLE_DROP = 4  # A triangle's centre lies below the middle of its height.
_TRIANGLE_PLACES = {
    1: [(0, 0)],
    2: [(-1, 0), (1, 0)],
    3: [(0, -1), (-1, 1), (1, 1)],
    4: [(-1, -1), (1, -1), (-1, 1), (1, 1)],
}
_SQUARE, _SQUARE_PITCH, _YLOP_HOLE = 20, 22, 12
_FAULT_ON_CELL, _FAULT_ON_LANE, _FAULT_ROUNDING, _FAULT_OUTLINE = _CELL + 4, _LANE + 28, 26, 7
_X_AXIS_TOP, _Y_AXIS_LEFT, _AXIS_TEXT = 11, 10, 18
_POSITION_TEXT, _END_TEXT, _LARGE_START_TEXT = 14, 22, 30
_START_ABOVE_POSITION = 19
_CAPTION_TEXT, _CAPTION_TOP, _CAPTION_LINE = 22, 6, 30
_CAPTION_LETTER = 0.58 * _CAPTION_TEXT
_SVG_ZOOM = 0.5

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


def board_png(board: Board, style: Style, line: Sequence[Point] = ()) -> Image:
    """For a model. Each style adds to `plain`: S and E, then numbered axes or else a label on every lane."""
    return _canvas(board, style, line, None).png("", oversampling=1)


def board_svg(board: Board, line: Sequence[Point], fault: Fault | None, caption: str) -> Image:
    """For people, with the place where the line goes wrong."""
    return _canvas(board, "coordinates", line, fault).svg(caption, _SVG_ZOOM)


def _canvas(board: Board, style: Style, line: Sequence[Point], fault: Fault | None) -> Canvas:
    width, height = 2 * _PITCH * (board.width + 1), 2 * _PITCH * (board.height + 1)
    shapes = [*_lanes_and_cells(board, fault.region if fault else ()), *_line(board, line)]
    shapes += [_polygon(_centre(dot), _DOT_CORNERS, (_DOT_RADIUS,), _INK) for dot in board.dots]
    for point, symbol in board.symbols.items():
        shapes += _symbol(_centre(point), symbol)
    shapes += _labels(board, style, line)
    if fault:
        if fault.place and board.holds(fault.place):
            size = _FAULT_ON_CELL if board.is_cell(fault.place) else _FAULT_ON_LANE
            shapes.append(
                _box(_centre(fault.place), size, size, None, _FAULT_ROUNDING, _FAULT, _FAULT_OUTLINE)
            )
        message = re.sub(r", (?=\d)", ",\N{NO-BREAK SPACE}", fault.message)  # A point stays on one line.
        for text in textwrap.wrap(message, int(width / _CAPTION_LETTER)):
            shapes.append(Label(width / 2, height + _CAPTION_TOP, text, _FAULT, _CAPTION_TEXT))
            height += _CAPTION_LINE
    return Canvas(width, height, shapes, _PAPER)


def _centre(point: Point) -> _Pixel:
    return _PITCH * (point[0] + 1), _PITCH * (point[1] + 1)


def _box(
    centre: _Pixel,
    width: float,
    height: float,
    fill: str | None,
    rounding: float = 0,
    outline: str | None = None,
    outline_width: float = 1,
) -> Box:
    x, y = centre
    return Box(x - width / 2, y - height / 2, width, height, fill, rounding, outline, outline_width)


def _bar(one: _Pixel, other: _Pixel, thickness: int, fill: str) -> Box:
    (x0, y0), (x1, y1) = one, other
    middle = (x0 + x1) / 2, (y0 + y1) / 2
    return _box(middle, abs(x1 - x0) + thickness, abs(y1 - y0) + thickness, fill, thickness / 2)


def _polygon(centre: _Pixel, corners: int, radii: Sequence[float], fill: str) -> Polygon:
    """Corners around a centre, from the top, taking the radii in turn."""
    x, y = centre
    angles = (2 * math.pi * corner / corners for corner in range(corners))
    spokes = zip(angles, itertools.cycle(radii))
    points = [(x + radius * math.sin(angle), y - radius * math.cos(angle)) for angle, radius in spokes]
    return Polygon(points, fill, _INK, _OUTLINE)


def _exit_tip(board: Board) -> _Pixel:
    (column, row), (x, y) = board.exit, _centre(board.exit)
    if column == 0:
        return x - _EXIT_STUB, y
    if column == 2 * board.width:
        return x + _EXIT_STUB, y
    if row == 0:
        return x, y - _EXIT_STUB
    return x, y + _EXIT_STUB


def _lanes_and_cells(board: Board, faulty_region: Sequence[Point]) -> Iterator[Shape]:
    yield _bar(_centre((0, 0)), _centre((2 * board.width, 2 * board.height)), _LANE, _LANE_FILL)
    for cell in itertools.product(range(1, 2 * board.width, 2), range(1, 2 * board.height, 2)):
        yield _box(_centre(cell), _CELL, _CELL, _FAULT_REGION if cell in faulty_region else _CELL_FILL)
    for gap in board.gaps:
        width, height = (_GAP_LENGTH, _GAP_WIDTH) if gap[0] % 2 else (_GAP_WIDTH, _GAP_LENGTH)
        yield _box(_centre(gap), width, height, _PAPER)
    yield disc(_centre(board.start), _START_RADIUS, _LANE_FILL)
    yield _bar(_centre(board.exit), _exit_tip(board), _LANE, _LANE_FILL)


def _line(board: Board, line: Sequence[Point]) -> Iterator[Shape]:
    """Neighbouring points are joined, so a jump shows as a break. Points off the board are left out."""
    points = {point: None for point in line if board.holds(point)}
    for point in points:
        yield disc(_centre(point), (_LINE_AT_START if point == board.start else _LINE) / 2, _LINE_FILL)
    for one, other in dict.fromkeys(itertools.pairwise(line)):
        if one in points and other in points and adjacent(one, other):
            yield _bar(_centre(one), _centre(other), _LINE, _LINE_FILL)
    if board.exit in points:
        yield _bar(_centre(board.exit), _exit_tip(board), _LINE, _LINE_FILL)


def _symbol(centre: _Pixel, symbol: Symbol) -> Iterator[Shape]:
    (x, y), paint = centre, _PAINTS[symbol.colour]
    if symbol.rule is Rule.STONES:
        yield _box(centre, _STONE, _STONE, paint, _STONE_ROUNDING, _INK, _OUTLINE)
    elif symbol.rule is Rule.STARS:
        yield _polygon(centre, _STAR_CORNERS, _STAR_RADII, paint)
    elif symbol.rule is Rule.TRIANGLES:
        for dx, dy in _TRIANGLE_PLACES[symbol.number]:
            place = x + _TRIANGLES_ACROSS * dx, y + _TRIANGLES_DOWN * dy + _TRIANGLE_DROP
            yield _polygon(place, 3, (_TRIANGLE_RADIUS,), paint)
    else:
        squares = shape_squares(symbol.number)
        right, bottom = map(max, zip(*squares, strict=True))
        for column, row in squares:
            place = x + _SQUARE_PITCH * (column - right / 2), y + _SQUARE_PITCH * (row - bottom / 2)
            yield _box(place, _SQUARE, _SQUARE, paint, outline=_INK)
            if symbol.rule is Rule.YLOPS:
                yield _box(place, _YLOP_HOLE, _YLOP_HOLE, _CELL_FILL, outline=_INK)


def _labels(board: Board, style: Style, line: Sequence[Point]) -> Iterator[Shape]:
    if style == "plain":
        return

    def ink_at(point: Point) -> str:
        return _INK if point in line and point not in board.dots else _WHITE

    if style == "coordinates":
        for column in range(2 * board.width + 1):
            yield Label(_centre((column, 0))[0], _X_AXIS_TOP, str(column), _INK, _AXIS_TEXT)
        for row in range(2 * board.height + 1):
            yield Label(_Y_AXIS_LEFT, _centre((0, row))[1], str(row), _INK, _AXIS_TEXT)
    x, y = _centre(board.start)
    if style == "labelled":
        for point in lanes(board):
            yield Label(*_centre(point), f"{point[0]},{point[1]}", ink_at(point), _POSITION_TEXT)
        yield Label(x, y - _START_ABOVE_POSITION, "S", ink_at(board.start), _END_TEXT)
    else:
        yield Label(x, y, "S", ink_at(board.start), _LARGE_START_TEXT)
    yield Label(*_exit_tip(board), "E", ink_at(board.exit), _END_TEXT)

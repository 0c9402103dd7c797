"""What all pictures share: colours, font sizes, the grid of cells, and arrowheads."""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from wbench.kit import Box, Label, Line, Shape

Point = tuple[float, float]

PAPER, WHITE, INK, DIM, FAINT = "#fbfaf7", "#ffffff", "#1c2027", "#69717d", "#d9dce1"
SMALL_FONT, FONT, TITLE_FONT = 11, 13, 16

_MARGIN = 14
_TITLE_Y = 18
_COLUMN_NUMBER_GAP = 11


class Grid(NamedTuple):
    """Square cells of `pitch` pixels below a title, with numbered columns and rows."""

    columns: int
    rows: int
    pitch: int
    left: int = 30
    top: int = 54
    bottom: int = _MARGIN

    @property
    def width(self) -> int:
        return self.left + self.columns * self.pitch + _MARGIN

    @property
    def height(self) -> int:
        return self.top + self.rows * self.pitch + self.bottom

    def point(self, x: float, y: float) -> Point:
        """The centre of a cell."""
        return self.left + (x + 0.5) * self.pitch, self.top + (y + 0.5) * self.pitch

    def corner(self, x: int, y: int) -> Point:
        """The top left corner of a cell."""
        return self.left + x * self.pitch, self.top + y * self.pitch

    def area(self, x: int, y: int, columns: int, rows: int, fill: str | None, inset: int = 0) -> Box:
        left, top = self.corner(x, y)
        width, height = columns * self.pitch - 2 * inset, rows * self.pitch - 2 * inset
        return Box(left + inset, top + inset, width, height, fill, radius=2 * inset)

    def lines_and_numbers(self, title: str) -> Iterator[Shape]:
        yield Label(self.width / 2, _TITLE_Y, title, size=TITLE_FONT)
        for x in range(self.columns):
            yield Label(self.point(x, 0)[0], self.top - _COLUMN_NUMBER_GAP, str(x), DIM)
            yield Line([self.corner(x, 0), self.corner(x, self.rows)], FAINT)
        for y in range(self.rows):
            yield Label(self.left - _MARGIN, self.point(0, y)[1], str(y), DIM)
            yield Line([self.corner(0, y), self.corner(self.columns, y)], FAINT)
        yield evolve(self.area(0, 0, self.columns, self.rows, None), outline=DIM, outline_width=2)


def centre_of(box: Box) -> Point:
    return box.x + box.width / 2, box.y + box.height / 2


def arrowhead(tip: Point, step: tuple[int, int], colour: str, size: float, width: int) -> Line:
    """Two strokes that point along `step`."""
    (x, y), (dx, dy) = tip, (step[0] * size, step[1] * size)
    return Line([(x - dx - dy, y - dy - dx), tip, (x - dx + dy, y - dy + dx)], colour, width)

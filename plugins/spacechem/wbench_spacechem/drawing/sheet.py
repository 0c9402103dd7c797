"""A sheet of tiles, strokes and words, which becomes SVG for people or PNG for models."""

import io
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from wbench import Image, printable

Point = tuple[float, float]

_OVERSAMPLING = 2  # Pillow draws without antialiasing, so it draws large and then shrinks.


class Tile(NamedTuple):
    """A rectangle by its top left corner. A `radius` of half its side makes it a disc."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None
    radius: float = 0
    edge: str | None = None
    thickness: int = 1

    def svg(self) -> str:
        rounding = f' rx="{self.radius:g}"' * bool(self.radius)
        edge = f' stroke="{self.edge}" stroke-width="{self.thickness}"' * bool(self.edge)
        size = f'width="{self.width:g}" height="{self.height:g}"'
        return f'<rect x="{self.x:g}" y="{self.y:g}" {size} fill="{self.fill or "none"}"{rounding}{edge}/>'

    def paint(self, pen: Any, origin: Point) -> None:
        corners = _pixels(origin, [(self.x, self.y), (self.x + self.width, self.y + self.height)])
        radius, thickness = self.radius * _OVERSAMPLING, self.thickness * _OVERSAMPLING
        pen.rounded_rectangle(corners, radius, self.fill, self.edge, thickness)


class Stroke(NamedTuple):
    points: Sequence[Point]
    colour: str
    thickness: int

    def svg(self) -> str:
        path = "L".join(f"{x:g} {y:g}" for x, y in self.points)
        return f'<path d="M{path}" fill="none" stroke="{self.colour}" stroke-width="{self.thickness}"/>'

    def paint(self, pen: Any, origin: Point) -> None:
        pen.line(_pixels(origin, self.points), self.colour, self.thickness * _OVERSAMPLING, joint="curve")


class Words(NamedTuple):
    """One line of text around its centre."""

    x: float
    y: float
    text: str
    colour: str
    size: int = 13

    def svg(self) -> str:
        place = f'x="{self.x:g}" y="{self.y + 0.35 * self.size:g}"'
        style = f'font-size="{self.size}" fill="{self.colour}"'
        return f"<text {place} {style}>{escape(printable(self.text))}</text>"

    def paint(self, pen: Any, origin: Point) -> None:
        [centre] = _pixels(origin, [(self.x, self.y)])
        pen.text(centre, self.text, self.colour, anchor="mm", font_size=self.size * _OVERSAMPLING)


class Panel(NamedTuple):
    """Marks whose coordinates count from a corner of their own."""

    x: float
    y: float
    marks: Sequence["Mark"]

    def svg(self) -> str:
        return f'<g transform="translate({self.x:g} {self.y:g})">{"".join(m.svg() for m in self.marks)}</g>'

    def paint(self, pen: Any, origin: Point) -> None:
        for mark in self.marks:
            mark.paint(pen, (origin[0] + self.x, origin[1] + self.y))


Mark = Tile | Stroke | Words | Panel


class Sheet(NamedTuple):
    width: int
    height: int
    marks: Sequence[Mark]

    def svg(self, caption: str) -> Image:
        text = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}" '
            f'viewBox="0 0 {self.width} {self.height}" font-family="sans-serif" text-anchor="middle" '
            f'stroke-linejoin="round">{"".join(mark.svg() for mark in self.marks)}</svg>'
        )
        return Image(text.encode(), "image/svg+xml", caption)

    def png(self, caption: str) -> Image:
        from PIL import Image as Bitmap
        from PIL import ImageDraw

        bitmap = Bitmap.new("RGB", (self.width * _OVERSAMPLING, self.height * _OVERSAMPLING))
        Panel(0, 0, self.marks).paint(ImageDraw.Draw(bitmap), (0, 0))
        with io.BytesIO() as file:
            bitmap.reduce(_OVERSAMPLING).save(file, "PNG")
            return Image(file.getvalue(), "image/png", caption)


def disc(centre: Point, radius: float, fill: str | None, edge: str | None = None, thickness: int = 1) -> Tile:
    return Tile(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius, fill, radius, edge, thickness)


def chevron(tip: Point, step: tuple[int, int], size: float, colour: str, thickness: int) -> Stroke:
    """An arrowhead that points along `step`."""
    (x, y), (dx, dy) = tip, (step[0] * size, step[1] * size)
    return Stroke([(x - dx - dy, y - dy - dx), tip, (x - dx + dy, y - dy + dx)], colour, thickness)


def _pixels(origin: Point, points: Iterable[Point]) -> list[Point]:
    return [((origin[0] + x) * _OVERSAMPLING, (origin[1] + y) * _OVERSAMPLING) for x, y in points]

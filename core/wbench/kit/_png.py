"""Shapes painted with Pillow."""

import functools
import io
from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from wbench._contract.text import printable
from wbench.kit._shapes import Box, Group, Label, Line, Point, Polygon, Shape, TextStyle

_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}
_font = functools.cache(ImageFont.load_default)


def paint(width: float, height: float, shapes: Iterable[Shape], style: TextStyle, scale: int) -> bytes:
    """Pillow draws without antialiasing, so this draws `scale` times as large and then shrinks."""
    bitmap = Image.new("RGB", (round(width) * scale, round(height) * scale), "white")
    _paint(ImageDraw.Draw(bitmap, "RGBA"), shapes, (0, 0), style, scale)
    with io.BytesIO() as file:
        bitmap.reduce(scale).save(file, "PNG")
        return file.getvalue()


def _paint(
    pen: ImageDraw.ImageDraw, shapes: Iterable[Shape], origin: Point, style: TextStyle, scale: int
) -> None:
    def pixels(*points: Point) -> list[Point]:
        return [((origin[0] + x) * scale, (origin[1] + y) * scale) for x, y in points]

    for shape in shapes:
        match shape:
            case Box(x, y, width, height, fill, radius, outline, outline_width):
                (left, top), (right, bottom) = pixels((x, y), (x + width, y + height))
                corners = left, top, max(left, right - 1), max(top, bottom - 1)  # Pillow includes both ends.
                if fill or outline:
                    pen.rounded_rectangle(
                        corners, radius * scale, fill, outline, round(outline_width * scale)
                    )
            case Line(points, colour, width):
                pen.line(pixels(*points), colour, round(width * scale), joint="curve")
            case Polygon(points, fill, outline, outline_width):
                if fill:
                    pen.polygon(pixels(*points), fill)
                if outline:  # Going round past the start rounds the first corner too.
                    pen.line(pixels(*points, *points[:2]), outline, round(outline_width * scale), "curve")
            case Label(x, y, text, ink, size, anchor):
                font, place = _font((size or style.size) * scale), _ANCHORS[anchor or style.anchor]
                pen.text(pixels((x, y))[0], printable(text), ink or style.colour, font, place)
            case Group(x, y, members):
                _paint(pen, members, (origin[0] + x, origin[1] + y), style, scale)
            case _:
                raise TypeError(f"A {type(shape).__name__} cannot be drawn as PNG.")

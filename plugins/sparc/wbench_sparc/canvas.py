"""Three kinds of figure, written as PNG for models and as SVG for pages."""

import functools
import io
from html import escape
from typing import Any

import attrs


@attrs.frozen
class Box:
    """A rectangle around a centre. With enough `rounding` it is a disc."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None
    rounding: float = 0
    outline: str | None = None
    outline_width: int = 2


@attrs.frozen
class Polygon:
    corners: tuple[tuple[float, float], ...]
    fill: str
    outline: str


@attrs.frozen
class Label:
    x: float
    y: float
    text: str
    fill: str
    size: int


Figure = Box | Polygon | Label


@attrs.frozen
class Canvas:
    width: int
    height: int
    figures: list[Figure]

    def png(self) -> bytes:
        from PIL import Image, ImageDraw

        image = Image.new("RGB", (self.width, self.height))
        pen = ImageDraw.Draw(image)
        for figure in self.figures:
            match figure:
                case Box(x, y, width, height, fill, rounding, outline, outline_width):
                    corners = (x - width / 2, y - height / 2, x + width / 2 - 1, y + height / 2 - 1)
                    pen.rounded_rectangle(corners, rounding, fill, outline, outline_width)
                case Polygon(points, fill, outline):
                    pen.polygon(points, fill)
                    pen.line([*points, *points[:2]], outline, 2, joint="curve")
                case Label(x, y, text, fill, size):
                    pen.text((x, y), text, fill, _font(size), anchor="mm")
        encoded = io.BytesIO()
        image.save(encoded, "PNG")
        return encoded.getvalue()

    def svg(self, title: str) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height}" role="img" '
            f'width="{self.width // 2}" height="{self.height // 2}" font-family="sans-serif" '
            f'text-anchor="middle"><title>{escape(title)}</title>{"".join(map(_element, self.figures))}</svg>'
        )


@functools.cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def _element(figure: Figure) -> str:
    match figure:
        case Box(x, y, width, height, fill, rounding, outline, outline_width):
            stroke = f' stroke="{outline}" stroke-width="{outline_width}"' if outline else ""
            return (
                f'<rect x="{x - width / 2:g}" y="{y - height / 2:g}" width="{width:g}" height="{height:g}" '
                f'rx="{rounding:g}" fill="{fill or "none"}"{stroke}/>'
            )
        case Polygon(corners, fill, outline):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
            return f'<polygon points="{points}" fill="{fill}" stroke="{outline}" stroke-width="2"/>'
        case Label(x, y, text, fill, size):
            return (
                f'<text x="{x:g}" y="{y:g}" dy=".35em" fill="{fill}" font-size="{size}">{escape(text)}</text>'
            )

"""One picture, as SVG for people and as PNG for models."""

from collections.abc import Iterable, Sequence
from html import escape

import attrs

from wbench._contract.records import Image
from wbench._contract.text import printable
from wbench.kit._shapes import Box, Group, Label, Line, Point, Polygon, RawSvg, Shape, TextStyle

_MIDDLE_TO_BASELINE = 0.35  # As a share of the font's size.
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))


@attrs.frozen
class Canvas:
    """Shapes, drawn in order. Units are pixels from the top left, and colours are `#rrggbb` or `#rrggbbaa`.

    Attributes:
        background: With None, an SVG is transparent, as a trace's frames must be, and a PNG is white.
    """

    width: float
    height: float
    shapes: Sequence[Shape]
    background: str | None = None
    text: TextStyle = TextStyle()

    def svg(self, caption: str, zoom: float = 1) -> Image:
        """The picture as SVG, shown at `zoom` times its size."""
        text = self.text
        markup = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width * zoom:g}" '
            f'height="{self.height * zoom:g}" viewBox="0 0 {self.width:g} {self.height:g}" '
            f'font-family="{text.font}" font-size="{text.size:g}" fill="{text.colour}" '
            f'text-anchor="{text.anchor}" stroke-linejoin="round"><title>{_xml_text(caption)}</title>'
            f"<style>text{{white-space:pre}}</style>{_elements(self._layers(), text)}</svg>"
        )
        return Image(markup.encode(), "image/svg+xml", caption)

    def png(self, caption: str, oversampling: int = 2) -> Image:
        """The picture as PNG. An `oversampling` of 1 is quicker, and leaves edges jagged."""
        from wbench.kit._png import paint

        data = paint(self.width, self.height, self._layers(), self.text, oversampling)
        return Image(data, "image/png", caption)

    def _layers(self) -> Sequence[Shape]:
        if self.background is None:
            return self.shapes
        return [Box(0, 0, self.width, self.height, self.background), *self.shapes]


def _elements(shapes: Iterable[Shape], style: TextStyle) -> str:
    """Shapes as SVG. Defaults are left out, since a trace holds thousands of them."""
    return "".join(_element(shape, style) for shape in shapes)


def _xml_text(text: str) -> str:
    text = escape(text, quote=False)
    return text if text.isprintable() else printable(text).translate(_NOT_IN_XML)


def _element(shape: Shape, style: TextStyle) -> str:
    match shape:
        case Label():
            return _text(shape, style)
        case Box(x, y, width, height, fill, radius, outline, outline_width):
            rounding = f' rx="{radius:g}"' if radius else ""
            paint = _paint(fill, outline, outline_width)
            return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"{rounding}{paint}/>'
        case Line(points, colour, width):
            return f'<polyline points="{_points(points)}"{_paint(None, colour, width)}/>'
        case Polygon(points, fill, outline, outline_width):
            return f'<polygon points="{_points(points)}"{_paint(fill, outline, outline_width)}/>'
        case Group(x, y, shapes):
            return f'<g transform="translate({x:g} {y:g})">{_elements(shapes, style)}</g>'
        case RawSvg(markup):
            return markup
    raise TypeError(f"{shape!r} is no shape.")


def _text(label: Label, style: TextStyle) -> str:
    baseline = round(label.y + _MIDDLE_TO_BASELINE * (label.size or style.size))
    attributes = f'x="{label.x:g}" y="{baseline}"'
    if label.colour and label.colour != style.colour:
        attributes += f' fill="{label.colour}"'
    if label.size and label.size != style.size:
        attributes += f' font-size="{label.size:g}"'
    if label.anchor and label.anchor != style.anchor:
        attributes += f' text-anchor="{label.anchor}"'
    return f"<text {attributes}>{_xml_text(label.text)}</text>"


def _paint(fill: str | None, stroke: str | None, width: float) -> str:
    attributes = f' fill="{fill or "none"}"'
    if stroke:
        attributes += f' stroke="{stroke}"'
    if stroke and width != 1:
        attributes += f' stroke-width="{width:g}"'
    return attributes


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)

"""What a canvas holds. Units are pixels from the top left, and colours are `#rrggbb` or `#rrggbbaa`."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs

Point: TypeAlias = tuple[float, float]
Anchor: TypeAlias = Literal["start", "middle", "end"]


@attrs.frozen
class Box:
    """A rectangle by its top left corner. `radius` rounds its corners, and a `fill` of None is clear."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None
    radius: float = 0
    outline: str | None = None
    outline_width: float = 1


@attrs.frozen
class Line:
    """Straight segments through some points."""

    points: Sequence[Point]
    colour: str
    width: float = 1


@attrs.frozen
class Polygon:
    """A closed figure through its corners."""

    points: Sequence[Point]
    fill: str | None
    outline: str | None = None
    outline_width: float = 1


@attrs.frozen
class TextStyle:
    """How a canvas's labels look, unless they say otherwise. `font` is a CSS family, for SVG only."""

    colour: str = "#000000"
    size: float = 13
    anchor: Anchor = "middle"
    font: str = "sans-serif"


@attrs.frozen
class Label:
    """One line of any text. `y` is its middle, and `anchor` says which part of it is at `x`."""

    x: float
    y: float
    text: str
    colour: str | None = None
    size: float | None = None
    anchor: Anchor | None = None


@attrs.frozen
class Group:
    """Shapes whose coordinates count from a corner of their own."""

    x: float
    y: float
    shapes: Sequence["Shape"]


@attrs.frozen
class RawSvg:
    """SVG elements that no other shape gives. They are not escaped, and cannot be drawn as PNG."""

    markup: str


Shape: TypeAlias = Box | Line | Polygon | Label | Group | RawSvg


def disc(
    centre: Point, radius: float, fill: str | None, outline: str | None = None, outline_width: float = 1
) -> Box:
    """A circle, as a box with fully rounded corners."""
    x, y = centre
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, radius, outline, outline_width)

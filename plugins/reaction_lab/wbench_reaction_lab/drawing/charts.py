"""The lab's colours, and a chart of scores."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Literal

import attrs

from wbench import Image, printable
from wbench.kit import Canvas, Label, Line, Polygon, RawSvg, Shape, TextStyle, disc
from wbench_reaction_lab.model.scale import PASS_MARK

INK, MUTED, FAINT, PAPER, BLUE, ORANGE = "#1c2430", "#5b6675", "#dde2e8", "#ffffff", "#1f5fa8", "#b4500a"
TEXT = TextStyle(INK, 12, "start", "system-ui,sans-serif")

# Sizes are in pixels.
WIDTH, _HEIGHT = 560, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 540, 58, 292
_X_TICKS_Y, _X_TITLE_Y, _Y_TICKS_X, _Y_TITLE_X = _BOTTOM + 13, _HEIGHT - 14, _LEFT - 6, 14
_NOTE_X, _NOTE_ABOVE_RULE, _NOTE_TEXT = _LEFT + 4, 7, 10
_LEGEND_Y, _LEGEND_PITCH, _KEY_WIDTH, _KEY_TO_LABEL = 16, 250, 20, 8
_LINE_WIDTH, _DOT_RADIUS, _DIAMOND_RADIUS = 1.5, 3, 7

_LOWEST_SCORE, _SCORE_STEP = -100, 50
_MOST_TICKS = 10
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))

Point = tuple[float, float]


@attrs.frozen
class Series:
    """Joined dots, a dashed line, or one diamond: each can be told apart without its colour."""

    label: str
    style: Literal["dots", "dashed", "diamond"]
    points: Sequence[Point]


def picture(height: float, shapes: Iterable[Shape], caption: str) -> Image:
    return Canvas(WIDTH, height, list(shapes), PAPER, TEXT).svg(caption)


def with_attributes(shapes: Iterable[Shape], attributes: str = "", tooltip: str = "") -> list[Shape]:
    """Shapes in an SVG group, for what only SVG has: dashes, bold text, rotation and tooltips."""
    title = f"<title>{escape(printable(tooltip)).translate(_NOT_IN_XML)}</title>" if tooltip else ""
    return [RawSvg(f"<g {attributes}>{title}"), *shapes, RawSvg("</g>")]


def score_chart(x_title: str, x_max: float, series: Sequence[Series], caption: str) -> Image:
    """Scores far below random search are drawn on the lower edge, so that they do not flatten the rest."""
    scores = [score for each in series for _, score in each.points]
    low = max(_LOWEST_SCORE, min(0, _SCORE_STEP * math.floor(min(scores) / _SCORE_STEP)))
    high = max(100, *scores)

    def place(point: Point) -> Point:
        across, up = point[0] / x_max, (max(point[1], low) - low) / (high - low)
        return round(_LEFT + across * (_RIGHT - _LEFT), 1), round(_BOTTOM - up * (_BOTTOM - _TOP), 1)

    shapes = list(_score_axis(low, min(scores) < low, lambda score: place((0, score))[1]))
    shapes.append(Label((_LEFT + _RIGHT) / 2, _X_TITLE_Y, x_title, anchor="middle"))
    shapes += [Label(place((x, low))[0], _X_TICKS_Y, f"{x:g}", MUTED, anchor="middle") for x in _ticks(x_max)]
    for index, each in enumerate(series):
        shapes += _legend_entry(_LEFT + index * _LEGEND_PITCH, each)
        shapes += _marks(each.style, [place(point) for point in each.points])
    return picture(_HEIGHT, shapes, caption)


def _score_axis(low: int, is_clipped: bool, y_of: Callable[[float], float]) -> Iterator[Shape]:
    title = Label(-(_TOP + _BOTTOM) / 2, _Y_TITLE_X, "Score", anchor="middle")
    yield from with_attributes([title], 'transform="rotate(-90)"')
    for score in range(low, 100 + 1, _SCORE_STEP):
        y = y_of(score)
        yield Line([(_LEFT, y), (_RIGHT, y)], FAINT)
        yield Label(
            _Y_TICKS_X, y, f"≤{score}" if score == low and is_clipped else str(score), MUTED, anchor="end"
        )
    for score, note in ((0, "random search"), (PASS_MARK, "pass")):
        y = y_of(score)
        yield Line([(_LEFT, y), (_RIGHT, y)], MUTED)
        yield Label(_NOTE_X, y - _NOTE_ABOVE_RULE, note, MUTED, _NOTE_TEXT)


def _ticks(top: float) -> list[float]:
    magnitude = 10.0 ** math.floor(math.log10(top / _MOST_TICKS))
    step = next(size * magnitude for size in (1, 2, 5, 10, 20) if top / (size * magnitude) <= _MOST_TICKS)
    return [count * step for count in range(int(top / step) + 1)]


def _legend_entry(left: float, series: Series) -> list[Shape]:
    xs = [left + _KEY_WIDTH / 2] if series.style == "diamond" else [left, left + _KEY_WIDTH]
    label = Label(left + _KEY_WIDTH + _KEY_TO_LABEL, _LEGEND_Y, series.label)
    return [*_marks(series.style, [(x, _LEGEND_Y) for x in xs]), label]


def _marks(style: str, points: Sequence[Point]) -> list[Shape]:
    if style == "diamond":
        reach = _DIAMOND_RADIUS
        return [
            Polygon([(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)], ORANGE, PAPER)
            for x, y in points
        ]
    if style == "dashed":
        return with_attributes([Line(points, INK, _LINE_WIDTH)], 'stroke-dasharray="5 3"')
    return [Line(points, BLUE, _LINE_WIDTH), *(disc(point, _DOT_RADIUS, BLUE) for point in points)]

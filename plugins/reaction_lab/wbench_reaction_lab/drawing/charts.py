"""Small SVG parts: a page, text and a chart with two axes."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Literal

import attrs

from wbench import Image

INK, MUTED, FAINT, ACCENT, SECOND = "#1c2430", "#5b6675", "#dde2e8", "#1f5fa8", "#b4500a"
_WIDTH, _HEIGHT = 560, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 540, 58, 292
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))

Point = tuple[float, float]


def picture(width: float, height: float, parts: Iterable[str], caption: str) -> Image:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" font-family="system-ui,sans-serif" font-size="12" fill="{INK}">'
        f'<title>{html.escape(caption)}</title><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(parts)}</svg>"
    )
    return Image(svg.translate(_NOT_IN_XML).encode(errors="replace"), "image/svg+xml", caption)


def text(x: float, y: float, words: str, **attributes: str | float) -> str:
    extra = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<text x="{x:.0f}" y="{y:.0f}"{extra}>{html.escape(words)}</text>'


@attrs.frozen
class Series:
    """Joined dots, a dashed line, or one diamond: each can be told apart without its colour."""

    label: str
    style: Literal["dots", "dashed", "diamond"]
    points: Sequence[Point]


def score_chart(
    x_label: str, x_max: float, series: Sequence[Series], pass_mark: float, caption: str
) -> Image:
    """Scores far below random search are drawn on the lower edge, so that they do not flatten the rest."""
    scores = [score for each in series for _, score in each.points]
    low = max(-100, min(0, 50 * math.floor(min(scores) / 50)))
    high = max(100, *scores)

    def place(point: Point) -> Point:
        across, up = point[0] / x_max, (max(point[1], low) - low) / (high - low)
        return round(_LEFT + across * (_RIGHT - _LEFT), 1), round(_BOTTOM - up * (_BOTTOM - _TOP), 1)

    parts = [text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, x_label, text_anchor="middle")]
    parts.append(text(-(_TOP + _BOTTOM) / 2, 14, "Score", text_anchor="middle", transform="rotate(-90)"))
    for score in range(low, 101, 50):
        y = place((0, score))[1]
        label = f"≤{score}" if score == low and min(scores) < low else str(score)
        parts += [_rule(y, FAINT), text(_LEFT - 6, y + 4, label, text_anchor="end", fill=MUTED)]
    for mark, label in ((0.0, "random search"), (pass_mark, "pass")):
        y = place((0, mark))[1]
        parts += [_rule(y, MUTED), text(_LEFT + 4, y - 3, label, fill=MUTED, font_size=10)]
    for value in _ticks(x_max):
        parts.append(
            text(place((value, low))[0], _BOTTOM + 17, f"{value:g}", text_anchor="middle", fill=MUTED)
        )
    for row, each in enumerate(series):
        x, y = _LEFT + row % 2 * 250, 16 + row // 2 * 18
        key = [(x + 10, y)] if each.style == "diamond" else [(x, y), (x + 20, y)]
        parts += [_marks(each.style, key), text(x + 28, y + 4, each.label)]
        parts.append(_marks(each.style, [place(point) for point in each.points]))
    return picture(_WIDTH, _HEIGHT, parts, caption)


def _rule(y: float, colour: str) -> str:
    return f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{colour}"/>'


def _ticks(top: float) -> list[float]:
    magnitude = 10.0 ** math.floor(math.log10(top / 10))
    step = next(size * magnitude for size in (1, 2, 5, 10, 20) if top / (size * magnitude) <= 10)
    return [count * step for count in range(int(top / step) + 1)]


def _marks(style: str, points: Sequence[Point]) -> str:
    if style == "diamond":
        return "".join(
            f'<path d="M{x} {y}m0-7 7 7-7 7-7-7z" fill="{SECOND}" stroke="#fff"/>' for x, y in points
        )
    line = f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" fill="none" stroke-width="1.5"'
    if style == "dashed":
        return f'{line} stroke="{INK}" stroke-dasharray="5 3"/>'
    dots = "".join(f'<circle cx="{x}" cy="{y}" r="3"/>' for x, y in points)
    return f'{line} stroke="{ACCENT}"/><g fill="{ACCENT}">{dots}</g>'

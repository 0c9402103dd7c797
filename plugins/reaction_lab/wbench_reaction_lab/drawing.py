"""A campaign in pictures. They show true yields, so they are for people and never for the agent."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Literal

import attrs
import numpy as np

from wbench import Image, Puzzle, printable
from wbench.kit import Box, Canvas, Label, Line, Polygon, RawSvg, Shape, TextStyle, disc
from wbench_reaction_lab.model.puzzles import PASS_MARK
from wbench_reaction_lab.model.sheet import Campaign, Cell, Well
from wbench_reaction_lab.sim.verify import Rerun, rerun

_INK, _MUTED, _FAINT, _PAPER, _BLUE, _ORANGE = (
    "#1c2430",
    "#5b6675",
    "#dde2e8",
    "#ffffff",
    "#1f5fa8",
    "#b4500a",
)
_TEXT = TextStyle(_INK, 12, "start", "system-ui,sans-serif")

# Sizes are in pixels. First those of the charts.
_WIDTH, _HEIGHT = 560, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 540, 58, 292
_X_TICKS_Y, _X_TITLE_Y, _Y_TICKS_X, _Y_TITLE_X = _BOTTOM + 13, _HEIGHT - 14, _LEFT - 6, 14
_NOTE_X, _NOTE_ABOVE_RULE, _NOTE_TEXT = _LEFT + 4, 7, 10
_LEGEND_Y, _LEGEND_PITCH, _KEY_WIDTH, _KEY_TO_LABEL = 16, 250, 20, 8
_LINE_WIDTH, _DOT_RADIUS, _DIAMOND_RADIUS = 1.5, 3, 7

_LOWEST_SCORE, _SCORE_STEP = -100, 50
_MOST_TICKS = 10
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))

# The plates and the table of nominations.
_MARGIN = 16
_WELL_PITCH, _WELL_RADIUS, _WELLS_ACROSS = 40, 18, 12
_FIRST_WELL_X, _PLATE_NUMBER_Y, _FIRST_WELL_Y, _BAND_HEADING = 76, 20, 52, 30
_WELL_TEXT_OFFSET, _WELL_NAME_TEXT = 6, 9
_FIRST_ROW_Y, _ROW_PITCH, _SECOND_LINE, _ROW_TEXT = 36, 34, 14, 11
_DESCRIPTION_X, _DESCRIPTION_TO_BAR = 60, 10
_BAR_X, _BAR_HEIGHT = 394, 14  # Along a bar, a pixel is a point of yield.
_FIGURES_X = _WIDTH - 6
_NARROW_LETTER, _WIDE_LETTER = 6, 8.5

_NO_YIELD_RGB, _FULL_YIELD_RGB = np.array([240, 246, 252]), np.array([8, 48, 107])
_BEST_BAR = "#c3ccd6"
_WHITE_TEXT_FROM_YIELD = 55
_BOLD = 'font-weight="600"'
_COST_WEIGHTS = (0, *np.geomspace(1, 10_000, 40))

Point = tuple[float, float]


def draw(puzzle: Puzzle, campaign: Campaign | None) -> list[Image]:
    played = rerun(puzzle, campaign or Campaign(seed=0))
    if campaign is None:
        return [_reactions(played)]
    score = played.lab.score(played.confirmed_yield())
    pictures = [_plates(played), _learning_curve(played, score)] if played.plates else []
    if any(played.lab.sheet.costs):
        pictures.append(_cost_chart(played, score))
    return [*pictures, _nominations(played)]


def _plates(played: Rerun) -> Image:
    """A column for each plate, in bands if there are many."""
    sheet, depth = played.lab.sheet, max(map(len, played.plates))
    # A deep plate folds into several columns.
    rows = min(depth, _WELLS_ACROSS)
    columns = [
        (number, start, plate[start : start + rows])
        for number, plate in enumerate(played.plates, 1)
        for start in range(0, len(plate), rows)
    ]
    band = rows * _WELL_PITCH + _BAND_HEADING
    shapes: list[Shape] = []
    for index, (number, start, wells) in enumerate(columns):
        x, top = _FIRST_WELL_X + index % _WELLS_ACROSS * _WELL_PITCH, index // _WELLS_ACROSS * band
        if index % _WELLS_ACROSS == 0:
            shapes.append(Label(_MARGIN, top + _PLATE_NUMBER_Y, "Plate", _MUTED))
        if start == 0:
            shapes.append(Label(x, top + _PLATE_NUMBER_Y, str(number), _MUTED, anchor="middle"))
        for row, (cell, value) in enumerate(wells):
            shapes += _well(x, top + _FIRST_WELL_Y + row * _WELL_PITCH, sheet.well(cell), value)
    caption = "The plates: each well's reaction and reading in percent. A dashed well failed."
    return _picture(_MARGIN + band * math.ceil(len(columns) / _WELLS_ACROSS), shapes, caption)


def _well(x: int, y: int, well: Well, value: float | None) -> list[Shape]:
    if value is None:
        shapes = _with_attributes([disc((x, y), _WELL_RADIUS, _PAPER, _MUTED)], 'stroke-dasharray="3 2"')
        ink, reading = _MUTED, "\N{EN DASH}"
    else:
        rgb = np.rint(_NO_YIELD_RGB + (_FULL_YIELD_RGB - _NO_YIELD_RGB) * value / 100).astype(np.uint8)
        shapes = [disc((x, y), _WELL_RADIUS, f"#{bytes(rgb).hex()}", _FAINT)]
        ink, reading = _PAPER if value >= _WHITE_TEXT_FROM_YIELD else _INK, f"{value:.0f}"
    shapes.append(Label(x, y - _WELL_TEXT_OFFSET, well.reaction, ink, _WELL_NAME_TEXT, "middle"))
    shapes += _with_attributes([Label(x, y + _WELL_TEXT_OFFSET, reading, ink, anchor="middle")], _BOLD)
    return _with_attributes(shapes, tooltip=", ".join(well.condition))


def _learning_curve(played: Rerun, score: float) -> Image:
    curve = [(point["wells"], point["expected_score"]) for point in played.learning_curve()]
    series = [
        Series("Best readings after each plate", "dots", curve),
        Series(f"Nominations: {score:.1f}", "diamond", [(curve[-1][0], score)]),
    ]
    caption = "Score against wells. The learning curve is the expected score of the best readings so far."
    return _score_chart("Wells", played.lab.sheet.budget.total_wells, series, caption)


def _cost_chart(played: Rerun, score: float) -> Image:
    series = [
        Series("Best possible at each cost", "dashed", sorted(set(_best_trades(played)))),
        Series(f"Nominations: {score:.1f}", "diamond", [(played.recipe_cost(played.nominations), score)]),
    ]
    caption = "Score against recipe cost, beside what full knowledge of the yields could reach."
    return _score_chart("Recipe cost", max(played.lab.sheet.costs), series, caption)


def _best_trades(played: Rerun) -> Iterator[Point]:
    """The cost and score of maximising yield less a price on cost, from no price to a prohibitive one."""
    lab = played.lab
    costs = np.array(lab.sheet.costs) / max(lab.sheet.costs)
    for price in _COST_WEIGHTS:
        cells = [Cell(*pair) for pair in enumerate(np.nanargmax(lab.yields - price * costs, axis=1))]
        yield played.recipe_cost(cells), lab.score(played.expected_yield(cells))


def _nominations(played: Rerun) -> Image:
    lab, chosen = played.lab, {cell.reaction: cell for cell in played.nominations}
    width = _BAR_X - _DESCRIPTION_X - _DESCRIPTION_TO_BAR
    shapes = [Label(_BAR_X, _MARGIN, "True yield / best possible", _MUTED), *_reaction_rows(played, width)]
    for row, yields in enumerate(lab.yields):
        cell, y = chosen.get(row), _row_y(row)
        condition = ", ".join(lab.sheet.conditions[cell.condition]) if cell else "not nominated"
        reached, best = lab.yields[cell] if cell else 0.0, np.nanmax(yields)
        shapes += [
            *_description(y + _SECOND_LINE, condition, width, _MUTED),
            Box(_BAR_X, y, round(best), _BAR_HEIGHT, _BEST_BAR),
            Box(_BAR_X, y, round(reached), _BAR_HEIGHT, _BLUE),
            Label(_FIGURES_X, y + _BAR_HEIGHT / 2, f"{reached:.0f} / {best:.0f}", _INK, _ROW_TEXT, "end"),
        ]
    caption = "Each reaction's nomination, with its true yield and the best on the menu."
    return _picture(_row_y(len(lab.yields)), shapes, caption)


def _reactions(played: Rerun) -> Image:
    shapes = _reaction_rows(played, _WIDTH - _DESCRIPTION_X - _MARGIN)
    return _picture(_row_y(len(played.lab.yields)), shapes, "The reactions.")


def _row_y(row: int) -> int:
    return _FIRST_ROW_Y + row * _ROW_PITCH


def _reaction_rows(played: Rerun, width: int) -> Iterator[Shape]:
    for row, (name, facts) in enumerate(played.lab.sheet.reactions.items()):
        names = [value for key, value in facts.items() if "smiles" not in key.casefold()] or facts.values()
        yield from _with_attributes([Label(_MARGIN, _row_y(row), name)], _BOLD)
        yield from _description(_row_y(row), " + ".join(map(str, names)), width, _INK)


def _description(y: int, words: str, width: int, colour: str) -> list[Shape]:
    """Cut to a width in pixels, with the whole as a tooltip. SMILES are mostly wide characters."""
    letters = (_NARROW_LETTER if each.islower() or each in " ,-()" else _WIDE_LETTER for each in words)
    fitting = sum(end <= width for end in itertools.accumulate(letters))
    if fitting == len(words):
        return [Label(_DESCRIPTION_X, y, words, colour, _ROW_TEXT)]
    return _with_attributes(
        [Label(_DESCRIPTION_X, y, f"{words[: fitting - 1]}…", colour, _ROW_TEXT)], tooltip=words
    )


@attrs.frozen
class Series:
    """Joined dots, a dashed line, or one diamond: each can be told apart without its colour."""

    label: str
    style: Literal["dots", "dashed", "diamond"]
    points: Sequence[Point]


def _picture(height: float, shapes: Iterable[Shape], caption: str) -> Image:
    return Canvas(_WIDTH, height, list(shapes), _PAPER, _TEXT).svg(caption)


def _with_attributes(shapes: Iterable[Shape], attributes: str = "", tooltip: str = "") -> list[Shape]:
    """Shapes in an SVG group, for what only SVG has: dashes, bold text, rotation and tooltips."""
    title = f"<title>{escape(printable(tooltip)).translate(_NOT_IN_XML)}</title>" if tooltip else ""
    return [RawSvg(f"<g {attributes}>{title}"), *shapes, RawSvg("</g>")]


def _score_chart(x_title: str, x_max: float, series: Sequence[Series], caption: str) -> Image:
    """Scores far below random search are drawn on the lower edge, so that they do not flatten the rest."""
    scores = [score for each in series for _, score in each.points]
    low = max(_LOWEST_SCORE, min(0, _SCORE_STEP * math.floor(min(scores) / _SCORE_STEP)))
    high = max(100, *scores)

    def place(point: Point) -> Point:
        across, up = point[0] / x_max, (max(point[1], low) - low) / (high - low)
        return round(_LEFT + across * (_RIGHT - _LEFT), 1), round(_BOTTOM - up * (_BOTTOM - _TOP), 1)

    shapes = list(_score_axis(low, min(scores) < low, lambda score: place((0, score))[1]))
    shapes.append(Label((_LEFT + _RIGHT) / 2, _X_TITLE_Y, x_title, anchor="middle"))
    shapes += [
        Label(place((x, low))[0], _X_TICKS_Y, f"{x:g}", _MUTED, anchor="middle") for x in _ticks(x_max)
    ]
    for index, each in enumerate(series):
        shapes += _legend_entry(_LEFT + index * _LEGEND_PITCH, each)
        shapes += _marks(each.style, [place(point) for point in each.points])
    return _picture(_HEIGHT, shapes, caption)


def _score_axis(low: int, is_clipped: bool, y_of: Callable[[float], float]) -> Iterator[Shape]:
    title = Label(-(_TOP + _BOTTOM) / 2, _Y_TITLE_X, "Score", anchor="middle")
    yield from _with_attributes([title], 'transform="rotate(-90)"')
    for score in range(low, 100 + 1, _SCORE_STEP):
        y = y_of(score)
        yield Line([(_LEFT, y), (_RIGHT, y)], _FAINT)
        yield Label(
            _Y_TICKS_X, y, f"≤{score}" if score == low and is_clipped else str(score), _MUTED, anchor="end"
        )
    for score, note in ((0, "random search"), (PASS_MARK, "pass")):
        y = y_of(score)
        yield Line([(_LEFT, y), (_RIGHT, y)], _MUTED)
        yield Label(_NOTE_X, y - _NOTE_ABOVE_RULE, note, _MUTED, _NOTE_TEXT)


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
            Polygon([(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)], _ORANGE, _PAPER)
            for x, y in points
        ]
    if style == "dashed":
        return _with_attributes([Line(points, _INK, _LINE_WIDTH)], 'stroke-dasharray="5 3"')
    return [Line(points, _BLUE, _LINE_WIDTH), *(disc(point, _DOT_RADIUS, _BLUE) for point in points)]

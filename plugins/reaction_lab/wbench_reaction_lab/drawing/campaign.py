"""A campaign in pictures. They show true yields, so they are for people and never for the agent."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from wbench import Image, Puzzle
from wbench.kit import Box, Label, Shape, disc
from wbench_reaction_lab.drawing.charts import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    PAPER,
    WIDTH,
    Point,
    Series,
    picture,
    score_chart,
    with_attributes,
)
from wbench_reaction_lab.model.sheet import Cell
from wbench_reaction_lab.model.solution import Campaign, Well
from wbench_reaction_lab.sim.verify import Rerun, rerun

# Sizes are in pixels.
_MARGIN = 16
_WELL_PITCH, _WELL_RADIUS, _WELLS_ACROSS = 40, 18, 12
_FIRST_WELL_X, _PLATE_NUMBER_Y, _FIRST_WELL_Y, _BAND_HEADING = 76, 20, 52, 30
_WELL_TEXT_OFFSET, _WELL_NAME_TEXT = 6, 9
_FIRST_ROW_Y, _ROW_PITCH, _SECOND_LINE, _ROW_TEXT = 36, 34, 14, 11
_DESCRIPTION_X, _DESCRIPTION_TO_BAR = 60, 10
_BAR_X, _BAR_HEIGHT = 394, 14  # Along a bar, a pixel is a point of yield.
_FIGURES_X = WIDTH - 6
_NARROW_LETTER, _WIDE_LETTER = 6, 8.5

_NO_YIELD_RGB, _FULL_YIELD_RGB = np.array([240, 246, 252]), np.array([8, 48, 107])
_BEST_BAR = "#c3ccd6"
_WHITE_TEXT_FROM_YIELD = 55
_BOLD = 'font-weight="600"'
_COST_WEIGHTS = (0, *np.geomspace(1, 10_000, 40))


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
            shapes.append(Label(_MARGIN, top + _PLATE_NUMBER_Y, "Plate", MUTED))
        if start == 0:
            shapes.append(Label(x, top + _PLATE_NUMBER_Y, str(number), MUTED, anchor="middle"))
        for row, (cell, value) in enumerate(wells):
            shapes += _well(x, top + _FIRST_WELL_Y + row * _WELL_PITCH, sheet.well(cell), value)
    caption = "The plates: each well's reaction and reading in percent. A dashed well failed."
    return picture(_MARGIN + band * math.ceil(len(columns) / _WELLS_ACROSS), shapes, caption)


def _well(x: int, y: int, well: Well, value: float | None) -> list[Shape]:
    if value is None:
        shapes = with_attributes([disc((x, y), _WELL_RADIUS, PAPER, MUTED)], 'stroke-dasharray="3 2"')
        ink, reading = MUTED, "\N{EN DASH}"
    else:
        rgb = np.rint(_NO_YIELD_RGB + (_FULL_YIELD_RGB - _NO_YIELD_RGB) * value / 100).astype(np.uint8)
        shapes = [disc((x, y), _WELL_RADIUS, f"#{bytes(rgb).hex()}", FAINT)]
        ink, reading = PAPER if value >= _WHITE_TEXT_FROM_YIELD else INK, f"{value:.0f}"
    shapes.append(Label(x, y - _WELL_TEXT_OFFSET, well.reaction, ink, _WELL_NAME_TEXT, "middle"))
    shapes += with_attributes([Label(x, y + _WELL_TEXT_OFFSET, reading, ink, anchor="middle")], _BOLD)
    return with_attributes(shapes, tooltip=", ".join(well.condition))


def _learning_curve(played: Rerun, score: float) -> Image:
    curve = [(point["wells"], point["expected_score"]) for point in played.learning_curve()]
    series = [
        Series("Best readings after each plate", "dots", curve),
        Series(f"Nominations: {score:.1f}", "diamond", [(curve[-1][0], score)]),
    ]
    caption = "Score against wells. The learning curve is the expected score of the best readings so far."
    return score_chart("Wells", played.lab.sheet.budget.total_wells, series, caption)


def _cost_chart(played: Rerun, score: float) -> Image:
    series = [
        Series("Best possible at each cost", "dashed", sorted(set(_best_trades(played)))),
        Series(f"Nominations: {score:.1f}", "diamond", [(played.recipe_cost(played.nominations), score)]),
    ]
    caption = "Score against recipe cost, beside what full knowledge of the yields could reach."
    return score_chart("Recipe cost", max(played.lab.sheet.costs), series, caption)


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
    shapes = [Label(_BAR_X, _MARGIN, "True yield / best possible", MUTED), *_reaction_rows(played, width)]
    for row, yields in enumerate(lab.yields):
        cell, y = chosen.get(row), _row_y(row)
        condition = ", ".join(lab.sheet.conditions[cell.condition]) if cell else "not nominated"
        reached, best = lab.yields[cell] if cell else 0.0, np.nanmax(yields)
        shapes += [
            *_description(y + _SECOND_LINE, condition, width, MUTED),
            Box(_BAR_X, y, round(best), _BAR_HEIGHT, _BEST_BAR),
            Box(_BAR_X, y, round(reached), _BAR_HEIGHT, BLUE),
            Label(_FIGURES_X, y + _BAR_HEIGHT / 2, f"{reached:.0f} / {best:.0f}", INK, _ROW_TEXT, "end"),
        ]
    caption = "Each reaction's nomination, with its true yield and the best on the menu."
    return picture(_row_y(len(lab.yields)), shapes, caption)


def _reactions(played: Rerun) -> Image:
    shapes = _reaction_rows(played, WIDTH - _DESCRIPTION_X - _MARGIN)
    return picture(_row_y(len(played.lab.yields)), shapes, "The reactions.")


def _row_y(row: int) -> int:
    return _FIRST_ROW_Y + row * _ROW_PITCH


def _reaction_rows(played: Rerun, width: int) -> Iterator[Shape]:
    for row, (name, facts) in enumerate(played.lab.sheet.reactions.items()):
        names = [value for key, value in facts.items() if "smiles" not in key.casefold()] or facts.values()
        yield from with_attributes([Label(_MARGIN, _row_y(row), name)], _BOLD)
        yield from _description(_row_y(row), " + ".join(map(str, names)), width, INK)


def _description(y: int, words: str, width: int, colour: str) -> list[Shape]:
    """Cut to a width in pixels, with the whole as a tooltip. SMILES are mostly wide characters."""
    letters = (_NARROW_LETTER if each.islower() or each in " ,-()" else _WIDE_LETTER for each in words)
    fitting = sum(end <= width for end in itertools.accumulate(letters))
    if fitting == len(words):
        return [Label(_DESCRIPTION_X, y, words, colour, _ROW_TEXT)]
    return with_attributes(
        [Label(_DESCRIPTION_X, y, f"{words[: fitting - 1]}…", colour, _ROW_TEXT)], tooltip=words
    )

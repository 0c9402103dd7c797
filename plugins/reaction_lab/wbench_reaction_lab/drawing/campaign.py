"""A campaign in pictures. They show true yields, so they are for people and never for the agent."""

import html
import itertools
from collections.abc import Iterator

import numpy as np

from wbench import Image, Puzzle
from wbench_reaction_lab.drawing.charts import (
    ACCENT,
    FAINT,
    INK,
    MUTED,
    Point,
    Series,
    picture,
    score_chart,
    text,
)
from wbench_reaction_lab.model.scale import PASS_MARK
from wbench_reaction_lab.model.sheet import Cell
from wbench_reaction_lab.model.solution import Campaign
from wbench_reaction_lab.sim.verify import Rerun, rerun

_WIDTH, _MARGIN = 560, 16
_PITCH, _RADIUS, _WELLS_ACROSS = 40, 18, 12
_LINE = 34
_PALE, _DEEP = np.array([240, 246, 252]), np.array([8, 48, 107])
_WHITE_TEXT_FROM = 55
_TRADE_OFFS = 40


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
    band, parts = rows * _PITCH + 30, []
    for index, (number, start, wells) in enumerate(columns):
        x, top = 76 + index % _WELLS_ACROSS * _PITCH, 24 + index // _WELLS_ACROSS * band
        if index % _WELLS_ACROSS == 0:
            parts.append(text(_MARGIN + 14, top, "Plate", fill=MUTED))
        if start == 0:
            parts.append(text(x, top, str(number), fill=MUTED))
        for row, (cell, value) in enumerate(wells):
            well = sheet.well(cell)
            parts.append(_well(x, top + 28 + row * _PITCH, well.reaction, ", ".join(well.condition), value))
    height = 16 + band * -(-len(columns) // _WELLS_ACROSS)
    caption = "The plates: each well's reaction and reading in percent. A dashed well failed."
    return picture(_WIDTH, height, ['<g text-anchor="middle">', *parts, "</g>"], caption)


def _well(x: int, y: int, reaction: str, condition: str, value: float | None) -> str:
    if value is None:
        look, ink, reading = f'fill="#fff" stroke="{MUTED}" stroke-dasharray="3 2"', MUTED, "\N{EN DASH}"
    else:
        shade = bytes(np.rint(_PALE + (_DEEP - _PALE) * value / 100).astype(np.uint8)).hex()
        ink, reading = "#fff" if value >= _WHITE_TEXT_FROM else INK, f"{value:.0f}"
        look = f'fill="#{shade}" stroke="{FAINT}"'
    return (
        f'<g fill="{ink}"><title>{html.escape(condition)}</title>'
        f'<circle cx="{x}" cy="{y}" r="{_RADIUS}" {look}/>'
        f"{text(x, y - 3, reaction, font_size=9)}{text(x, y + 10, reading, font_weight=600)}</g>"
    )


def _learning_curve(played: Rerun, score: float) -> Image:
    curve = [(point["wells"], point["expected_score"]) for point in played.learning_curve()]
    series = [
        Series("Best readings after each plate", "dots", curve),
        Series(f"Nominations: {score:.1f}", "diamond", [(curve[-1][0], score)]),
    ]
    caption = "Score against wells. The learning curve is the expected score of the best readings so far."
    return score_chart("Wells", played.lab.sheet.budget.total_wells, series, PASS_MARK, caption)


def _cost_chart(played: Rerun, score: float) -> Image:
    series = [
        Series("Best possible at each cost", "dashed", sorted(set(_best_trades(played)))),
        Series(f"Nominations: {score:.1f}", "diamond", [(played.recipe_cost(played.nominations), score)]),
    ]
    caption = "Score against recipe cost, beside what full knowledge of the yields could reach."
    return score_chart("Recipe cost", max(played.lab.sheet.costs), series, PASS_MARK, caption)


def _best_trades(played: Rerun) -> Iterator[Point]:
    """The cost and score of maximising yield less a price on cost, from no price to a prohibitive one."""
    lab = played.lab
    costs = np.array(lab.sheet.costs) / max(lab.sheet.costs)
    for price in (0, *np.geomspace(1, 10_000, _TRADE_OFFS)):
        cells = [Cell(*pair) for pair in enumerate(np.nanargmax(lab.yields - price * costs, axis=1))]
        yield played.recipe_cost(cells), lab.score(played.expected_yield(cells))


def _nominations(played: Rerun) -> Image:
    lab, chosen = played.lab, {cell.reaction: cell for cell in played.nominations}
    left = 394  # From here, a pixel is a point of yield.
    parts = [text(left, 20, "True yield / best possible", fill=MUTED)]
    for row, line in enumerate(_reaction_lines(played, left - 70)):
        cell, y = chosen.get(row), 40 + row * _LINE
        condition = ", ".join(lab.sheet.conditions[cell.condition]) if cell else "not nominated"
        reached, best = lab.yields[cell] if cell else 0.0, np.nanmax(lab.yields[row])
        parts += [
            line,
            _label(y + 14, condition, left - 70, MUTED),
            f'<path d="M{left} {y + 2}h{best:.0f}" stroke="#c3ccd6" stroke-width="14"/>',
            f'<path d="M{left} {y + 2}h{reached:.0f}" stroke="{ACCENT}" stroke-width="14"/>',
            text(_WIDTH - 6, y + 6, f"{reached:.0f} / {best:.0f}", text_anchor="end", font_size=11),
        ]
    caption = "Each reaction's nomination, with its true yield and the best on the menu."
    return picture(_WIDTH, 36 + len(lab.yields) * _LINE, parts, caption)


def _reactions(played: Rerun) -> Image:
    return picture(
        _WIDTH, 36 + len(played.lab.yields) * _LINE, _reaction_lines(played, 480), "The reactions."
    )


def _reaction_lines(played: Rerun, width: int) -> Iterator[str]:
    for row, (name, facts) in enumerate(played.lab.sheet.reactions.items()):
        names = [value for key, value in facts.items() if "smiles" not in key.casefold()] or facts.values()
        words, y = " + ".join(map(str, names)), 40 + row * _LINE
        yield text(_MARGIN, y, name, font_weight=600) + _label(y, words, width, INK)


def _label(y: int, words: str, width: int, colour: str) -> str:
    """Cut to a width in pixels, with the whole as a tooltip. SMILES are mostly wide characters."""
    ends = itertools.accumulate(6 if each.islower() or each in " ,-()" else 8.5 for each in words)
    fitting = sum(end <= width for end in ends)
    is_cut = fitting < len(words)
    label = text(60, y, f"{words[: fitting - 1]}…" if is_cut else words, font_size=11, fill=colour)
    return f"<g><title>{html.escape(words)}</title>{label}</g>" if is_cut else label

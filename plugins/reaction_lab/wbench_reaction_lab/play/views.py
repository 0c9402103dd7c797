"""The sheet and the readings as an agent sees them, in text and as data."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wbench.kit import plural
from wbench_reaction_lab.model.puzzles import PASS_MARK
from wbench_reaction_lab.model.sheet import Facts, Sheet
from wbench_reaction_lab.sim.lab import CONFIRMATIONS, Reading

_NOISY = (
    "Readings are percent yields. Their standard deviation is about 5 points at middling yields, and less "
    "towards 0 and 100. About 2% of wells fail and give no reading, and another 1% read far too low "
    "without notice. Confirmation wells are as noisy, but never fail."
)
_EXACT = (
    "Readings are measured percent yields from a table. A repeated well reads the same, as do confirmations."
)


def instructions(sheet: Sheet) -> str:
    manual = Path(__file__).with_name("manual.md").read_text("utf-8").strip()
    return manual.format(
        confirmations=CONFIRMATIONS,
        random_tries=plural(sheet.budget.baseline_wells, "random condition"),
        pass_mark=PASS_MARK,
    )


def sheet_text(sheet: Sheet) -> str:
    example = next(
        list(condition)
        for index, condition in enumerate(sheet.conditions)
        if index not in sheet.unavailable[0]
    )
    well = json.dumps({"reaction": sheet.reaction_ids[0], "condition": example}, ensure_ascii=False)
    parts = [
        f"Budget: {plural(sheet.budget.plates, 'plate')} of up to {plural(sheet.budget.wells, 'well')}.",
        _NOISY if sheet.is_noisy else _EXACT,
        f"Order of addition, the same in every well: {sheet.order_of_addition}" if sheet.is_simulated else "",
        f"## Reactions\n{_table('reaction', sheet.reactions)}",
        "## Menu",
        *(_table(factor, levels) for factor, levels in sheet.factors.items()),
        _menu(sheet),
        _missing_cells(sheet),
        f"A condition names one each of {', '.join(sheet.factors)}, in that order. A well looks like {well}.",
    ]
    return "\n\n".join(filter(None, parts))


def sheet_data(sheet: Sheet) -> dict[str, Any]:
    return {
        "reactions": [
            {"id": name, "facts": dict(facts), "unavailable": sorted(missing)}
            for (name, facts), missing in zip(sheet.reactions.items(), sheet.unavailable, strict=True)
        ],
        "factors": [
            {
                "name": factor,
                "levels": [{"name": name, "facts": dict(facts)} for name, facts in levels.items()],
            }
            for factor, levels in sheet.factors.items()
        ],
        "conditions": [list(condition) for condition in sheet.conditions],
        "costs": list(sheet.costs),
        "plates": sheet.budget.plates,
        "wells_per_plate": sheet.budget.wells,
        "noisy": sheet.is_noisy,
        "order_of_addition": sheet.order_of_addition,
    }


def plate_text(sheet: Sheet, plate: Sequence[Reading], number: int) -> str:
    rows = (
        _row(sheet.reaction_ids[cell.reaction], *sheet.conditions[cell.condition], _reading(value))
        for cell, value in plate
    )
    return "\n".join([f"Plate {number}:", _row("reaction", *sheet.factors, "yield"), *rows])


def readings_text(sheet: Sheet, plates: Sequence[Sequence[Reading]]) -> str:
    """By reaction, with the repeats of a condition on one line and the best condition first."""
    wells: list[dict[int, list[float | None]]] = [{} for _ in sheet.reactions]
    for cell, value in (reading for plate in plates for reading in plate):
        wells[cell.reaction].setdefault(cell.condition, []).append(value)
    lines = ["## Readings", _row("reaction", *sheet.factors, "yields")]
    for name, tested in zip(sheet.reactions, wells, strict=True):
        for condition, values in sorted(tested.items(), key=lambda item: -max(v or 0 for v in item[1])):
            lines.append(_row(name, *sheet.conditions[condition], ", ".join(map(_reading, values))))
    if untested := [name for name, tested in zip(sheet.reactions, wells, strict=True) if not tested]:
        lines.append(f"Not yet tested: {', '.join(untested)}.")
    return "\n".join(lines)


def plate_data(sheet: Sheet, plate: Sequence[Reading], number: int) -> list[dict[str, Any]]:
    return [
        {
            "plate": number,
            "reaction": sheet.reaction_ids[cell.reaction],
            "condition": list(sheet.conditions[cell.condition]),
            "yield": value,
        }
        for cell, value in plate
    ]


def plates_left_text(count: int) -> str:
    return f"Plates left: {count}." if count else "No plates are left. Call nominate."


def _menu(sheet: Sheet) -> str:
    count = len(sheet.conditions)
    if sheet.is_simulated:
        return f"All {count} combinations are on the menu. A condition costs the sum of its parts."
    if any(sheet.costs):
        rows = (_row(*each, cost) for each, cost in zip(sheet.conditions, sheet.costs, strict=True))
        return "\n".join([f"The menu has these {count:,} conditions:", _row(*sheet.factors, "cost"), *rows])
    if count == math.prod(map(len, sheet.factors.values())):
        return f"All {count:,} combinations are on the menu."
    return f"The menu has only these {count:,} combinations:\n{_conditions(sheet, range(count))}"


def _missing_cells(sheet: Sheet) -> str:
    """For each reaction, the shorter of two lists."""
    parts = []
    for name, missing in zip(sheet.reactions, sheet.unavailable, strict=True):
        if len(missing) > len(sheet.conditions) / 2:
            present = (index for index in range(len(sheet.conditions)) if index not in missing)
            parts.append(f"Only these are available for {name}:\n{_conditions(sheet, present)}")
        elif missing:
            parts.append(f"Unavailable for {name}:\n{_conditions(sheet, sorted(missing))}")
    return "\n\n".join(parts)


def _conditions(sheet: Sheet, positions: Iterable[int]) -> str:
    return "\n".join(_row(*sheet.conditions[position]) for position in positions)


def _table(title: str, items: Mapping[str, Facts]) -> str:
    columns = list(next(iter(items.values())))
    rows = (_row(name, *(facts[column] for column in columns)) for name, facts in items.items())
    return "\n".join([_row(title, *columns) if columns else f"{title}:", *rows])


def _row(*cells: str | float) -> str:
    return " | ".join(cell if isinstance(cell, str) else f"{cell:g}" for cell in cells)


def _reading(value: float | None) -> str:
    return "failed" if value is None else f"{round(value, 2):g}"

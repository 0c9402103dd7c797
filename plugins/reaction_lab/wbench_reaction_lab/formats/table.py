"""A user's table of measured yields, as a puzzle."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import attrs

from wbench import Puzzle, UsageError, printable
from wbench.kit import plural
from wbench_reaction_lab.formats.measurements import (
    EMPTY_LEVEL,
    FRACTION_HINT,
    SCALE_HINT,
    Columns,
    Key,
    Measurement,
    read_measurements,
)
from wbench_reaction_lab.model.puzzles import MIN_TABLE_GAP, REACTIONS, Budget, gap

MAX_CONDITIONS = 50_000

_log = logging.getLogger("wbench")


def read_table(path: Path, columns: Columns, budget_for: Callable[[int], Budget], is_noisy: bool) -> Puzzle:
    """`budget_for` gives the budget of an episode with so many reactions."""
    measured = read_measurements(path, columns)
    rows = measured.rows
    cells: dict[Key, dict[Key, list[float]]] = {}
    costs: dict[Key, list[float]] = {}
    for row in rows:
        cells.setdefault(row.reaction, {}).setdefault(row.condition, []).append(_clipped(row.value))
        costs.setdefault(row.condition, []).append(row.cost)
    if len(costs) > MAX_CONDITIONS:
        raise UsageError(f"{path} has {len(costs):,} conditions, past the limit of {MAX_CONDITIONS:,}.")
    _warn_of_lookalikes(path, [*columns.reaction, *columns.conditions], cells, costs)
    played, budget = _fit_budget(path, [len(row) for row in cells.values()], budget_for)
    kept = {reaction: row for reaction, row in cells.items() if len(row) > budget.baseline_wells}
    positions = {condition: position for position, condition in enumerate(costs)}
    table: dict[str, Any] = {
        "conditions": [list(condition) for condition in costs],
        "costs": [round(fmean(each), 6) for each in costs.values()],
        "measured": [[positions[condition] for condition in row] for row in kept.values()],
        "yields": [[round(fmean(repeats), 6) for repeats in row.values()] for row in kept.values()],
    }
    _require_gap(path, table["yields"], budget, _gap_hint(rows, columns.scale))
    fingerprint = hashlib.sha256(json.dumps([table, is_noisy]).encode()).hexdigest()[:16]
    table |= _describe(path, rows, columns, list(kept)) | {"fingerprint": fingerprint, "played": played}
    counts = {
        "empty yields": measured.empty_yields,
        "control wells left out": measured.control_wells,
        "yields clipped to 0-100": sum(_clipped(row.value) != row.value for row in rows),
        "duplicate cells averaged": sum(len(each) > 1 for row in cells.values() for each in row.values()),
        f"reactions left out for having at most {plural(budget.baseline_wells, 'condition')}": len(cells)
        - len(kept),
        f"rows with an empty level, read as {EMPTY_LEVEL!r}": sum(row.has_empty_level for row in rows),
    }
    name = f"{plural(len(kept), 'reaction')} and {plural(len(costs), 'condition')}"
    notes = "".join(f"; {label}: {count:,}" for label, count in counts.items() if count)
    _log.info("%s has %s%s.", printable(path.name), name, notes)
    data = {"table": table, "is_noisy": is_noisy, "budget": attrs.asdict(budget)}
    return Puzzle(printable(" ".join(path.stem.split())), data, name, {"kind": "table"})


def _clipped(percent: float) -> float:
    return min(max(percent, 0.0), 100.0)


def _warn_of_lookalikes(path: Path, titles: Sequence[str], *keys: Iterable[Key]) -> None:
    """Such names stay apart, since in SMILES the case tells benzene from cyclohexane."""
    columns = (column for each in keys for column in zip(*each, strict=True))
    for title, names in zip(titles, columns, strict=True):
        spellings: dict[str, str] = {}
        for name in names:
            first = spellings.setdefault(name.casefold().rstrip("."), name)
            if first != name:
                warning = "%s: %r and %r in the column %r count as different. If not, spell them alike."
                _log.warning(warning, printable(path.name), first, name, title)
                break


def _fit_budget(path: Path, sizes: Sequence[int], budget_for: Callable[[int], Budget]) -> tuple[int, Budget]:
    """The most reactions that an episode can have, such that random search cannot try all of a menu."""
    for played in range(REACTIONS, 0, -1):
        budget = budget_for(played)
        if sum(size > budget.baseline_wells for size in sizes) >= played:
            return played, budget
    if max(sizes) == 1:
        raise UsageError(f"Each reaction of {path} has one condition. Check -o reaction and -o conditions.")
    raise UsageError(
        f"No reaction of {path} has more than {max(sizes)} conditions, so random search would try them all. "
        f"Give a smaller budget, such as -o wells={max(sizes) // 2}."
    )


def _gap_hint(rows: Sequence[Measurement], scale: str | None) -> str:
    """The likeliest reason why a table's yields are too alike."""
    highest = max(row.value for row in rows)
    if highest > 100:
        return f"Those above 100 were clipped. {SCALE_HINT}"
    if scale is None and 0 < highest < 2:
        return FRACTION_HINT
    return "A smaller budget (-o wells=N) widens the gap."


def _require_gap(path: Path, yields: Sequence[list[float]], budget: Budget, hint: str) -> None:
    mean_gap = fmean(gap(row, budget.baseline_wells) for row in yields)
    if mean_gap < MIN_TABLE_GAP:
        raise UsageError(
            f"Random search comes within {mean_gap:.2f} points of the best yields of {path}, "
            f"and a score needs a gap of {MIN_TABLE_GAP:g}. {hint}"
        )


def _describe(
    path: Path, rows: Sequence[Measurement], columns: Columns, kept: Sequence[Key]
) -> dict[str, Any]:
    """What the sheet says of reactions and levels. A label goes to the first of them that determines it."""
    reactions = {row.reaction: dict(zip(columns.reaction, row.reaction, strict=True)) for row in rows}
    owners: list[tuple[Sequence[Any], Mapping[Any, dict[str, str]]]] = [
        ([r.reaction for r in rows], reactions)
    ]
    for position in range(len(columns.conditions)):
        levels = [row.condition[position] for row in rows]
        owners.append((levels, {level: {} for level in levels}))
    for position, label in enumerate(columns.labels):
        for keys, facts in owners:
            pairs = {(key, row.labels[position]) for key, row in zip(keys, rows, strict=True)}
            if len(pairs) == len(facts):
                for key, text in pairs:
                    facts[key][label] = text
                break
        else:
            raise UsageError(
                f"The column {label!r} of {path} is no label: it follows neither the reaction nor one factor."
            )
    return {
        "reactions": [reactions[reaction] for reaction in kept],
        "factors": [[name, facts] for name, (_, facts) in zip(columns.conditions, owners[1:], strict=True)],
    }

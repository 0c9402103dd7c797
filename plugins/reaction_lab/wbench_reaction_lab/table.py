"""A user's table of measured yields, as a puzzle."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, NoReturn

import attrs

from wbench import Puzzle, UsageError, printable
from wbench_reaction_lab.gap import gap
from wbench_reaction_lab.puzzles import REACTIONS, Budget
from wbench_reaction_lab.spreadsheet import number, read_columns

MAX_CONDITIONS = 50_000
MAX_COST = 1e12
MIN_GAP = 1.0
_EMPTY_LEVEL = "none"
_MAY_BE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_FRACTION_HINT = "Give -o scale=fraction, or -o scale=percent if they are percentages."

_log = logging.getLogger("wbench")
_Key = tuple[str, ...]


@attrs.frozen(kw_only=True)
class Columns:
    """What a table's columns mean. `labels` describe a reaction, or a level of one of the `conditions`."""

    reaction: Sequence[str]
    conditions: Sequence[str]
    yield_: str
    scale: str | None = None
    cost: str | None = None
    labels: Sequence[str] = ()


class _Row(NamedTuple):
    reaction: _Key
    condition: _Key
    has_empty_level: bool
    value: float
    has_percent_sign: bool
    cost: float
    labels: _Key


def read_table(path: Path, columns: Columns, budget_for: Callable[[int], Budget], is_noisy: bool) -> Puzzle:
    """`budget_for` gives the budget of an episode with so many reactions."""
    rows, empty = _read_rows(path, columns)
    values = _in_percent(path, rows, columns.scale)
    cells: dict[_Key, dict[_Key, list[float]]] = {}
    costs: dict[_Key, list[float]] = {}
    for row, value in zip(rows, values, strict=True):
        cells.setdefault(row.reaction, {}).setdefault(row.condition, []).append(min(max(value, 0.0), 100.0))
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
    _require_gap(path, table["yields"], budget, columns.scale)
    fingerprint = hashlib.sha256(json.dumps([table, is_noisy]).encode()).hexdigest()[:16]
    table |= _describe(path, rows, columns, list(kept)) | {"fingerprint": fingerprint, "played": played}
    counts = {
        "empty yields": empty,
        "yields clipped to 0-100": sum(not 0 <= value <= 100 for value in values),
        "duplicate cells averaged": sum(len(each) > 1 for row in cells.values() for each in row.values()),
        f"reactions left out for having at most {budget.baseline_wells} conditions": len(cells) - len(kept),
        f"rows with an empty level, read as {_EMPTY_LEVEL!r}": sum(row.has_empty_level for row in rows),
    }
    name = f"{len(kept):,} reactions and {len(costs):,} conditions"
    notes = "".join(f"; {label}: {count:,}" for label, count in counts.items() if count)
    _log.info("%s has %s%s.", printable(path.name), name, notes)
    data = {"table": table, "is_noisy": is_noisy, "budget": attrs.asdict(budget)}
    return Puzzle(printable(" ".join(path.stem.split())), data, name, {"kind": "table"})


def _read_rows(path: Path, columns: Columns) -> tuple[list[_Row], int]:
    """The rows that have a yield, and how many have none."""
    keys = [*columns.reaction, *columns.conditions]
    wanted = [columns.yield_, *keys, *columns.labels, *filter(None, [columns.cost])]
    if len({name.casefold() for name in wanted}) < len(wanted):
        raise UsageError("The options name one column twice. Each column has one role.")
    conditions_start, labels_start = len(columns.reaction), len(keys)
    rows, empty = [], 0

    def refuse(problem: str) -> NoReturn:
        raise UsageError(f"{path}, line {line}: {problem}")

    for line, (measured, *cells) in read_columns(path, wanted):  # noqa: B007
        if not measured:
            empty += 1
            continue
        reaction, condition = cells[:conditions_start], cells[conditions_start:labels_start]
        for role, parts in (("reaction", reaction), ("condition", condition)):
            if not any(parts):
                refuse(f"A yield has no {role}. Fill in merged cells, and remove rows of totals.")
        value = number(measured.removesuffix("%").rstrip())
        if value is None:
            refuse(f"The yield {measured[:40]!r} is not a number. Leave a missing yield empty.")
        cost = number(cells[-1]) if columns.cost else 0.0
        if cost is None or not 0 <= cost <= MAX_COST:
            refuse(f"The cost {cells[-1][:40]!r} is not a number from 0 to the limit of {MAX_COST:.0e}.")
        if columns.cost and _MAY_BE_THOUSANDS.fullmatch(cells[-1]):
            refuse(f"The comma in the cost {cells[-1]!r} may mark thousands or decimals. Write it without.")
        levels = tuple(level or _EMPTY_LEVEL for level in condition)
        labels = tuple(cells[labels_start : labels_start + len(columns.labels)])
        rows.append(_Row(tuple(reaction), levels, not all(condition), value, "%" in measured, cost, labels))
    if not rows:
        raise UsageError(f"{path} has no yields in the column {columns.yield_!r}.")
    return rows, empty


def _in_percent(path: Path, rows: Sequence[_Row], scale: str | None) -> list[float]:
    """A percent sign settles a value's scale, whatever the option says."""
    bare = [row.value for row in rows if row.value and not row.has_percent_sign]
    if scale is None and bare and max(bare) <= 1:
        raise UsageError(f"The plain yields of {path} all lie between 0 and 1. {_FRACTION_HINT}")
    if scale == "fraction" and sum(value > 1 for value in bare) > len(bare) / 2:
        raise UsageError(
            f"Most yields of {path} are above 1, so they are no fractions. Give -o scale=percent."
        )
    factor = 100 if scale == "fraction" else 1
    return [row.value * (1 if row.has_percent_sign else factor) for row in rows]


def _warn_of_lookalikes(path: Path, titles: Sequence[str], *keys: Iterable[_Key]) -> None:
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


def _require_gap(path: Path, yields: Sequence[list[float]], budget: Budget, scale: str | None) -> None:
    mean_gap = fmean(gap(row, budget.baseline_wells) for row in yields)
    if mean_gap < MIN_GAP:
        looks_like_fractions = scale is None and 0 < max(map(max, yields)) < 2
        hint = _FRACTION_HINT if looks_like_fractions else "A smaller budget (-o wells=N) widens the gap."
        raise UsageError(
            f"Random search comes within {mean_gap:.2f} points of the best yields of {path}, "
            f"and a score needs a gap of {MIN_GAP:g}. {hint}"
        )


def _describe(path: Path, rows: Sequence[_Row], columns: Columns, kept: Sequence[_Key]) -> dict[str, Any]:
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

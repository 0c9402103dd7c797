"""The rows of a user's table, as measurements in percent."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import attrs

from wbench import UsageError
from wbench.kit import column_names, list_columns, parse_number, read_columns
from wbench_reaction_lab.formats.workbook import Rows, sheet_rows

MAX_COST = 1e12
EMPTY_LEVEL = "none"
FRACTION_HINT = "Give -o scale=fraction, or -o scale=percent if they are percentages."
SCALE_HINT = "Yields must be on a scale of 0 to 100. Convert peak areas or masses to percent yields."

_NO_SUBSTRATE = ("", "-", "NA", "N/A", "n/a", "none", "None")
# What Summit, pandas, R and optimisers' templates write under the name of a column of results.
_COLUMN_TYPE = re.compile(
    r"(?i)[<(\[]?(%|percent|(meta)?data|(float|int|uint)[0-9]*|integer|double|dbl|real|decimal"
    r"|num|number|numeric|numerical|continuous|objective|target|response|output)[>)\]]?"
)
_TRACE_YIELD = 1.0
# Calibration error lifts some yields a little past 100, and a slip lifts a rare one far past it.
_FAR_TOO_HIGH, _SHARE_OF_SLIPS = 150.0, 0.02
_MAY_BE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")

Key = tuple[str, ...]


@attrs.frozen(kw_only=True)
class Columns:
    """What a table's columns mean. `labels` describe a reaction, or a level of one of the `conditions`.

    A table without `reaction` columns is of one reaction.
    """

    reaction: Sequence[str]
    conditions: Sequence[str]
    yield_: str
    scale: str | None = None
    cost: str | None = None
    labels: Sequence[str] = ()
    sheet: str | None = None
    has_replicates: bool = False

    @property
    def names(self) -> list[str]:
        return [self.yield_, *self.reaction, *self.conditions, *self.labels, *filter(None, [self.cost])]


class Measurement(NamedTuple):
    """One row. `written` is its yield as the table has it."""

    reaction: Key
    condition: Key
    has_empty_level: bool
    value: float
    written: str
    cost: float
    labels: Key


@attrs.frozen
class Measurements:
    """The rows that count, and how many others were left out."""

    rows: Sequence[Measurement]
    empty_yields: int
    control_wells: int


def read_measurements(path: Path, columns: Columns) -> Measurements:
    sheet = sheet_rows(path, columns.names, columns.sheet)
    if not columns.conditions:
        raise UsageError(
            f"{path} needs -o reaction=COLS and -o conditions=COLS. {list_columns(path, rows=sheet)}"
        )
    if len({name.casefold().replace("_", " ") for name in columns.names}) < len(columns.names):
        raise UsageError("The options name one column twice. Each column has one role.")
    rows, empty_yields, control_lines = [], 0, []
    for line, (written, *cells) in _without_types(read_columns(path, columns.names, rows=sheet)):
        if not written:
            empty_yields += 1
        elif columns.reaction and all(cell in _NO_SUBSTRATE for cell in cells[: len(columns.reaction)]):
            control_lines.append(line)
        else:
            rows.append(_measurement(f"{path}, line {line}", columns, written, cells))
    if control_lines and len(control_lines) >= len(rows):
        raise UsageError(
            f"{path}, line {control_lines[0]}: This yield and {len(control_lines) - 1:,} more have no "
            "reaction, which is too many for control wells. Fill in merged cells."
        )
    if not rows:
        raise UsageError(f"{path} has no yields in the column {columns.yield_!r}.")
    if not columns.reaction and not columns.has_replicates:
        _require_one_reaction(path, sheet, columns, rows)
    kept = _without_partial_controls(_in_percent(path, rows, columns.scale))
    return Measurements(kept, empty_yields, len(control_lines) + len(rows) - len(kept))


def _without_types(rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """The first row may give the columns' types or units. Joined files repeat it."""
    types = None
    for index, (line, cells) in enumerate(rows):
        if index == 0 and _COLUMN_TYPE.fullmatch(cells[0]):
            types = cells
        if cells != types:
            yield line, cells


def _measurement(place: str, columns: Columns, written: str, cells: Sequence[str]) -> Measurement:
    def refuse(problem: str) -> NoReturn:
        raise UsageError(f"{place}: {problem}")

    conditions_start = len(columns.reaction)
    labels_start = conditions_start + len(columns.conditions)
    reaction, condition = cells[:conditions_start], cells[conditions_start:labels_start]
    if not any(condition):
        refuse("A yield has no condition. Fill in merged cells, and remove rows of totals.")
    value = parse_number(written.removesuffix("%").rstrip())
    if value is None:
        refuse(f"The yield {written[:40]!r} is not a number. Leave a missing yield empty.")
    cost = parse_number(cells[-1]) if columns.cost else 0.0
    if cost is None or not 0 <= cost <= MAX_COST:
        refuse(f"The cost {cells[-1][:40]!r} is not a number from 0 to the limit of {MAX_COST:.0e}.")
    if columns.cost and _MAY_BE_THOUSANDS.fullmatch(cells[-1]):
        refuse(f"The comma in the cost {cells[-1]!r} may mark thousands or decimals. Write it without.")
    levels = tuple(level or EMPTY_LEVEL for level in condition)
    labels = tuple(cells[labels_start : labels_start + len(columns.labels)])
    return Measurement(tuple(reaction), levels, not all(condition), value, written, cost, labels)


def _require_one_reaction(
    path: Path, sheet: Rows | None, columns: Columns, rows: Sequence[Measurement]
) -> None:
    """A forgotten `-o reaction` would average different reactions as if they were replicates."""
    uses = Counter(row.condition for row in rows)
    mostly_repeats = sum(count > 1 for count in uses.values()) > len(uses) / 2
    if mostly_repeats and len(column_names(path, columns.names, rows=sheet)) > len(columns.names):
        raise UsageError(
            f"Most conditions of {path} have several rows. Give -o reaction=COLS if these are different "
            f"reactions, or -o replicates=true to average them. {list_columns(path, rows=sheet)}"
        )


def _in_percent(path: Path, rows: Sequence[Measurement], scale: str | None) -> list[Measurement]:
    """A percent sign settles a value's scale, whatever the option says."""
    bare = [row for row in rows if row.value and "%" not in row.written]
    if scale is None:
        _require_plain_scale(path, bare)
    if scale == "fraction" and sum(row.value > 1 for row in bare) > len(bare) / 2:
        raise UsageError(
            f"Most yields of {path} are above 1, so they are no fractions. Give -o scale=percent."
        )
    factor = 100 if scale == "fraction" else 1
    scaled = [row if "%" in row.written else row._replace(value=row.value * factor) for row in rows]
    values = [row.value for row in scaled]
    too_high = sum(value > 100 for value in values)
    far_too_high = sum(value > _FAR_TOO_HIGH for value in values)
    if too_high > len(values) / 2 or far_too_high > max(1, _SHARE_OF_SLIPS * len(values)):
        raise UsageError(
            f"{too_high:,} of the {len(values):,} yields of {path} are above 100, "
            f"up to {max(values):,.0f}. {SCALE_HINT}"
        )
    return scaled


def _require_plain_scale(path: Path, bare: Sequence[Measurement]) -> None:
    if bare and max(row.value for row in bare) <= 1:
        raise UsageError(f"The plain yields of {path} all lie between 0 and 1. {FRACTION_HINT}")
    with_comma = [row.written for row in bare if "," in row.written]
    if with_comma and all(map(_MAY_BE_THOUSANDS.fullmatch, with_comma)):
        raise UsageError(
            f"The comma in yields of {path}, such as {with_comma[0]!r}, may mark thousands. {SCALE_HINT} "
            "If it marks decimals, give -o scale=percent."
        )


def _without_partial_controls(rows: Sequence[Measurement]) -> list[Measurement]:
    """An empty part of a reaction may be an optional one. It was a substrate if no well gave product."""
    productive = {row.reaction for row in rows if row.value > _TRACE_YIELD}
    if not productive:
        return list(rows)
    return [
        row
        for row in rows
        if row.reaction in productive or not any(part in _NO_SUBSTRATE for part in row.reaction)
    ]

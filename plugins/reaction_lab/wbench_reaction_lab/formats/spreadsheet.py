"""Reading named columns from a table as a spreadsheet saves it."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from wbench import UsageError, printable, read_text, unknown
from wbench_reaction_lab.formats import workbook

MAX_BYTES = 100_000_000
MAX_ROWS = 500_000
MAX_CELL_LENGTH = 1000
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_COLUMNS_LISTED = 60
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")


@attrs.frozen
class _Header:
    delimiter: str
    line: int
    names: list[str]


def table_text(path: Path, wanted: Sequence[str], sheet: str | None) -> str:
    """A text file's content or, of a workbook, the named sheet or else the one with the wanted columns."""
    if path.suffix.lower() not in workbook.SUFFIXES:
        if sheet is not None:
            raise UsageError(f"-o sheet is for a workbook, and {path} is text.")
        return read_text(path, MAX_BYTES)
    sheets = workbook.worksheets(path)
    if sheet is not None:
        if sheet not in sheets:
            raise UsageError(f"{path}: {unknown('sheet', sheet, sheets)}")
        return sheets[sheet]
    folded = {_tidy(name).casefold() for name in wanted}
    missing = {
        name: len(folded - {title.casefold() for title in _find_header(text, wanted).names})
        for name, text in sheets.items()
    }
    if len(fitting := [name for name, count in missing.items() if not count]) > 1:
        names = ", ".join(map(repr, fitting))
        raise UsageError(f"{path} has these columns on the sheets {names}. Choose one with -o sheet=NAME.")
    return sheets[min(sheets, key=lambda name: (missing[name], -len(sheets[name])))] if sheets else ""


def column_names(text: str, wanted: Sequence[str]) -> list[str]:
    return [name for name in _find_header(text, wanted).names if name]


def read_columns(path: Path, text: str, wanted: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its tidied cells in the wanted columns, unless they are all empty."""
    header = _find_header(text, wanted)
    positions = [_position(path, header, name) for name in wanted]
    titles, width = [header.names[position] for position in positions], len(header.names)
    rows = (row for row in _rows(text, header.delimiter) if row[0] > header.line)
    count = 0
    try:
        for line, row in rows:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise UsageError(
                    f"{path}, line {line}: There are {len(row)} cells under {width} column names. "
                    f"Put quotes round a cell that holds {header.delimiter!r}."
                )
            if any("\n" in cell and cell.count(header.delimiter) >= width - 1 for cell in row):
                raise UsageError(f"{path}, line {line}: A quote is opened and not closed.")
            cells = [_tidy(row[position]) if position < len(row) else "" for position in positions]
            if max(map(len, cells)) > MAX_CELL_LENGTH:
                raise UsageError(
                    f"{path}, line {line}: A cell is past the limit of {MAX_CELL_LENGTH:,} characters."
                )
            if any(cells) and cells != titles:  # Joined files repeat their header.
                count += 1
                if count > MAX_ROWS:
                    raise UsageError(f"{path} is past the limit of {MAX_ROWS:,} rows.")
                yield line, cells
    except csv.Error as error:
        raise UsageError(f"{path} cannot be read as CSV: {error}. Is a quote left open?") from None


def number(text: str) -> float | None:
    """The value of a number with a decimal point or comma. None for anything else."""
    text = text.replace("\N{MINUS SIGN}", "-")
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _find_header(text: str, wanted: Sequence[str]) -> _Header:
    """Of the first rows under each delimiter, the one with the most wanted names, and else the fullest."""
    top = text[: csv.field_size_limit() - 1]
    folded = {_tidy(name).casefold() for name in wanted}
    candidates = [
        _Header(delimiter, line, [_tidy(cell) for cell in row])
        for delimiter in _DELIMITERS
        for line, row in itertools.islice(_rows(top, delimiter), _ROWS_ABOVE_HEADER + 1)
    ]

    def fit(header: _Header) -> tuple[int, int]:
        found = len(folded & {name.casefold() for name in header.names})
        return found, 0 if 0 < found == len(folded) else sum(map(bool, header.names))

    return max(candidates, key=fit, default=_Header(",", 0, []))


def _position(path: Path, header: _Header, wanted: str) -> int:
    wanted = _tidy(wanted)
    exact = [index for index, name in enumerate(header.names) if name == wanted]
    found = exact or [
        index for index, name in enumerate(header.names) if name.casefold() == wanted.casefold()
    ]
    if len(found) > 1:
        raise UsageError(f"{path} has {len(found)} columns named {wanted!r}. Rename all but one.")
    if not found:
        raise UsageError(f"{path} has no column {wanted!r}. {_listing(header)}")
    return found[0]


def list_columns(text: str) -> str:
    """A sentence that names a table's columns."""
    return _listing(_find_header(text, []))


def _listing(header: _Header) -> str:
    names = [name[:80] for name in header.names if name]
    more = ", ..." if len(names) > _COLUMNS_LISTED else ""
    return f"Its columns: {', '.join(names[:_COLUMNS_LISTED])}{more}." if names else "It is empty."


def _tidy(cell: str) -> str:
    cell = " ".join(unicodedata.normalize("NFKC", cell).split())
    return cell if cell.isprintable() else printable(cell)

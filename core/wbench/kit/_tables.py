"""Reading named columns from a table as a spreadsheet saves it."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.text import printable, read_text

_MAX_BYTES = 100_000_000
_MAX_ROWS = 500_000
_MAX_CELL_LENGTH = 1000
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_COLUMNS_LISTED = 60
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")

_Row: TypeAlias = tuple[int, Sequence[str]]


@attrs.frozen
class _Header:
    line: int
    names: list[str]
    delimiter: str = ","


def read_columns(
    path: Path,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    rows: Iterable[tuple[int, Sequence[str]]] | None = None,
    max_bytes: int = _MAX_BYTES,
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and its cells in `columns` and then `optional`, or raise `UsageError`.

    The file is UTF-8, delimited by commas, semicolons, tabs or bars, with up to 50 lines above its header.
    A column's name may differ in case, or by a space for an underscore. Cells lose stray white space, and
    those of a missing optional column are empty. Empty rows and repeated headers are passed over. The limits
    are 500,000 rows and 1,000 characters in a cell.

    `rows` gives numbered rows that are already split, such as a workbook's. `path` then only names them.
    """
    header, body = _open(path, columns, rows, max_bytes)
    positions = [_position(path, header, name) for name in (*columns, *optional)]
    for name, position in zip(columns, positions, strict=False):
        if position is None:
            raise UsageError(f"{path} has no column {_tidy(name)!r}. {_listing(header)}")
    titles = _pick(header.names, positions)
    count = 0
    for line, row in body:
        cells = _pick(row, positions)
        if max(map(len, cells)) > _MAX_CELL_LENGTH:
            raise UsageError(
                f"{path}, line {line}: A cell is past the limit of {_MAX_CELL_LENGTH:,} characters."
            )
        if any(cells) and cells != titles:  # Joined files repeat their header.
            count += 1
            if count > _MAX_ROWS:
                raise UsageError(f"{path} is past the limit of {_MAX_ROWS:,} rows.")
            yield line, cells


def column_names(
    path: Path, columns: Sequence[str] = (), *, rows: Iterable[tuple[int, Sequence[str]]] | None = None
) -> list[str]:
    """The names in a table's header, which is the row with most of `columns`. See `read_columns`."""
    header, _ = _open(path, columns, rows, _MAX_BYTES)
    return [name for name in header.names if name]


def list_columns(path: Path, *, rows: Iterable[tuple[int, Sequence[str]]] | None = None) -> str:
    """A sentence that names a table's columns. `rows` is as in `read_columns`."""
    header, _ = _open(path, [], rows, _MAX_BYTES)
    return _listing(header)


def parse_number(text: str) -> float | None:
    """The value of a finite number with a decimal point or a decimal comma. None for anything else."""
    text = text.replace("\N{MINUS SIGN}", "-")
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None


def _open(
    path: Path, wanted: Sequence[str], rows: Iterable[_Row] | None, max_bytes: int
) -> tuple[_Header, Iterator[_Row]]:
    """The header, and the rows below it."""
    if rows is not None:
        ahead, rows = itertools.tee(rows)
        header = _best_header(_candidates(ahead), wanted)
        return header, (row for row in rows if row[0] > header.line)
    text = read_text(path, max_bytes)
    top = text[: csv.field_size_limit() - 1]
    candidates = [each for mark in _DELIMITERS for each in _candidates(_split(top, mark), mark)]
    header = _best_header(candidates, wanted)
    return header, _checked_body(path, text, header)


def _split(text: str, delimiter: str) -> Iterator[_Row]:
    """Each row with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _checked_body(path: Path, text: str, header: _Header) -> Iterator[_Row]:
    """The rows below the header. One that missing or unclosed quotes have split wrongly is refused."""
    width = len(header.names)
    try:
        for line, row in _split(text, header.delimiter):
            if line <= header.line:
                continue
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise UsageError(
                    f"{path}, line {line}: There are {len(row)} cells under {width} column names. "
                    f"Put quotes round a cell that holds {header.delimiter!r}."
                )
            if any("\n" in cell and cell.count(header.delimiter) >= width - 1 for cell in row):
                raise UsageError(f"{path}, line {line}: A quote is opened and not closed.")
            yield line, row
    except csv.Error as error:
        raise UsageError(f"{path} cannot be read as CSV: {error}. Is a quote left open?") from None


def _candidates(rows: Iterable[_Row], delimiter: str = ",") -> list[_Header]:
    first = itertools.islice(rows, _ROWS_ABOVE_HEADER + 1)
    return [_Header(line, [_tidy(cell) for cell in row], delimiter) for line, row in first]


def _best_header(candidates: Sequence[_Header], wanted: Sequence[str]) -> _Header:
    """The first row with all of the wanted names, or else the fullest of those with the most."""
    folded = {_fold(_tidy(name)) for name in wanted}

    def fit(header: _Header) -> tuple[int, int]:
        found = len(folded.intersection(map(_fold, header.names)))
        return found, 0 if 0 < found == len(folded) else sum(map(_is_word, header.names))

    return max(candidates, key=fit, default=_Header(0, []))


def _position(path: Path, header: _Header, wanted: str) -> int | None:
    wanted = _tidy(wanted)
    exact = [index for index, name in enumerate(header.names) if name == wanted]
    found = exact or [index for index, name in enumerate(header.names) if _fold(name) == _fold(wanted)]
    if len(found) > 1:
        raise UsageError(f"{path} has {len(found)} columns named {wanted!r}. Rename all but one.")
    return found[0] if found else None


def _pick(row: Sequence[str], positions: Sequence[int | None]) -> list[str]:
    return [_tidy(row[at]) if at is not None and at < len(row) else "" for at in positions]


def _listing(header: _Header) -> str:
    names = [name[:80] for name in header.names if name]
    if not names:
        return "It is empty."
    listed = ", ".join(names[:_COLUMNS_LISTED]) + (", ..." if len(names) > _COLUMNS_LISTED else "")
    if all(map(_is_word, names)):
        return f"Its columns: {listed}."
    return (
        f"Line {header.line} holds {listed}. "
        "If that is data, the table has no header: add a first row that names its columns."
    )


def _is_word(cell: str) -> bool:
    return bool(cell) and parse_number(cell.removesuffix("%").rstrip()) is None


def _fold(name: str) -> str:
    return name.casefold().replace("_", " ")


def _tidy(cell: str) -> str:
    cell = " ".join(unicodedata.normalize("NFKC", cell).split())
    return cell if cell.isprintable() else printable(cell)

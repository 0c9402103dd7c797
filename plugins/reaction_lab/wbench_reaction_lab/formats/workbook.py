"""The rows of a workbook's sheet, as text."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wbench import UsageError, unknown
from wbench.kit import read_columns

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_BYTES = 30_000_000
MAX_CELLS = 10_000_000

Rows = list[tuple[int, list[str]]]


def sheet_rows(path: Path, columns: Sequence[str], sheet: str | None) -> Rows | None:
    """The numbered rows of the named sheet, or else of the one with these columns. None for a text file."""
    if path.suffix.lower() not in SUFFIXES:
        if sheet is not None:
            raise UsageError(f"-o sheet is for a workbook, and {path} is text.")
        return None
    sheets = _visible_sheets(path)
    if sheet is not None:
        if sheet not in sheets:
            raise UsageError(f"{path}: {unknown('sheet', sheet, sheets)}")
        return sheets[sheet]
    fitting = [name for name, rows in sheets.items() if _has_columns(path, rows, columns)]
    if len(fitting) > 1:
        names = ", ".join(map(repr, fitting))
        raise UsageError(f"{path} has these columns on the sheets {names}. Choose one with -o sheet=NAME.")
    # If none fits, reading the longest sheet names the column that it lacks.
    return sheets[fitting[0]] if fitting else max(sheets.values(), key=len, default=[])


def _has_columns(path: Path, rows: Rows, columns: Sequence[str]) -> bool:
    try:
        return any(read_columns(path, columns, rows=rows))
    except UsageError:
        return False


def _visible_sheets(path: Path) -> dict[str, Rows]:
    import python_calamine as calamine

    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        has_merges = path.suffix.lower() != ".ods"  # calamine refuses to look for them there.
        with calamine.load_workbook(path) as workbook:
            return {
                sheet.name: _rows(path, workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merges))
                for sheet in workbook.sheets_metadata
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet
                and sheet.visible == calamine.SheetVisibleEnum.Visible
            }
    except (calamine.CalamineError, OSError) as error:
        raise UsageError(f"{path} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None


def _rows(path: Path, sheet: "CalamineSheet") -> Rows:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise UsageError(f"The sheet {sheet.name!r} of {path} is past the limit of {MAX_CELLS:,} cells.")
    rows = sheet.to_python(skip_empty_area=False)
    # A merged name holds for every row that it spans. The workbook has it in the first only.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for above, below in itertools.pairwise(rows[top : bottom + 1] if left <= last_column else ()):
            below[left] = above[left]
    return [(number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1)]


def _cell_text(value: object) -> str:
    """A number has the 15 digits that a spreadsheet shows, so the level 80 is not read as 80.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)

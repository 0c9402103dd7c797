"""A workbook's sheets as CSV text, so that they are read by the same rules as any other table."""

import csv
import io
import itertools
from pathlib import Path
from typing import TYPE_CHECKING

from wbench import UsageError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_BYTES = 30_000_000
MAX_CELLS = 10_000_000


def worksheets(path: Path) -> dict[str, str]:
    """Each visible sheet by its name. A line of the text is the row of the same number."""
    import python_calamine as calamine

    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        with calamine.load_workbook(path) as workbook:
            return {
                sheet.name: _as_csv(path, workbook.get_sheet_by_name(sheet.name))
                for sheet in workbook.sheets_metadata
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet
                and sheet.visible == calamine.SheetVisibleEnum.Visible
            }
    except (calamine.CalamineError, OSError) as error:
        raise UsageError(f"{path} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None


def _as_csv(path: Path, sheet: "CalamineSheet") -> str:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise UsageError(f"The sheet {sheet.name!r} of {path} is past the limit of {MAX_CELLS:,} cells.")
    rows = sheet.to_python(skip_empty_area=False)
    # A merged name holds for every row that it spans. The workbook has it in the first only.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for above, below in itertools.pairwise(rows[top : bottom + 1] if left <= last_column else ()):
            below[left] = above[left]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell_text, row) for row in rows)
    return text.getvalue()


def _cell_text(value: object) -> str:
    """A number has the 15 digits that a spreadsheet shows, so the level 80 is not read as 80.0."""
    return f"{value:.15g}" if isinstance(value, float) else " ".join(str(value).split())

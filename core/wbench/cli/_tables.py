"""A leaderboard's tables as text, JSON, CSV, Markdown and LaTeX. A name stays text in each."""

import csv
import enum
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from wbench._contract.codec import to_json
from wbench._ranking.fields import Entry
from wbench._ranking.leaderboard import Table
from wbench._scoring.intervals import Estimate
from wbench.cli._output import (
    WIDTH_IN_A_PIPE,
    cost,
    dollars,
    figure,
    has_cost,
    interval,
    one_line,
    say,
    say_json,
    say_prose,
    say_table,
    table_width,
    terminal_width,
)

_TITLE_WIDTH = 9
_NAME_WIDTH = 36  # A longer name wraps, and pushes out no column.
_FORMULA_STARTS = ("=", "+", "-", "@")
_FORMULA_AFTER_SEMICOLON = re.compile(r";(?=[\s\"]*[=+\-@])")  # Where some spreadsheets split the cells.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"{`}",
    }
)


class _Figures(NamedTuple):
    """A column, with the estimate of each row."""

    name: str
    is_count: bool
    estimates: list[Estimate | None]

    def means(self) -> list[str]:
        return [figure(each.mean, self.is_count) if each else "" for each in self.estimates]

    def intervals(self) -> list[str]:
        return [interval(each, self.is_count) if each else "" for each in self.estimates]


class TableFormat(enum.StrEnum):
    TEXT = "text"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


def print_json(tables: Sequence[Table]) -> None:
    for table in tables:
        for entry in table.entries:
            say_json(
                {name: estimate.mean for name, estimate in entry.estimates.items()}
                | {"agent": entry.agent, "puzzles_solved": entry.puzzles_solved, "game": table.game.name}
                | {"table": table.id, "table_title": table.title}
                | {"rank": entry.rank, "source": entry.source, "marks": entry.marks}
                | {"run": str(entry.run.path) if entry.run else None, "metrics": to_json(entry.estimates)}
                | {"pass_at": to_json(entry.pass_at), "episode_cost_usd": entry.episode_cost_usd}
                | {"usage": to_json(entry.usage), "finish_with": entry.finish_with}
            )


def print_tables(tables: Sequence[Table], format: TableFormat) -> None:
    if format is TableFormat.CSV:
        _print_csv(tables)
        return
    printers = {"text": _print_text, "markdown": _print_markdown, "latex": _print_latex}
    for table in tables:
        printers[format](table)
        say()


def _figures(table: Table) -> list[_Figures]:
    """The metrics that rank, the main one, and then the other headlines."""
    headlines = [metric for metric in table.metrics.values() if metric.headline]
    columns = [
        _Figures(metric.name, metric.total, [entry.estimates.get(metric.name) for entry in table.entries])
        for metric in dict.fromkeys([*table.ranking, table.main, *headlines])
    ]
    columns += [
        _Figures(f"pass@{k}", False, [e.pass_at.get(k) for e in table.entries]) for k in table.repeats
    ]
    return [column for column in columns if any(column.estimates)]


def _sources(table: Table) -> list[str]:
    published = table.game.published()
    lines = [f"Reference: {table.reference}"] if table.reference else []
    if published and any(entry.source == "published" for entry in table.entries):
        lines.append(f"Rows from another harness: {published.source}")
    return [f"{line}." for line in lines]


def _episode_cost(entry: Entry) -> str:
    if entry.episode_cost_usd is None:
        return "unknown" if entry.is_cost_partial else ""
    amount = dollars(entry.episode_cost_usd) if entry.run else f"${entry.episode_cost_usd:.2f}"
    return f"at least {amount}" if entry.is_cost_partial else amount


def _ranks(table: Table) -> list[str]:
    return [str(entry.rank or "-") for entry in table.entries]


def _print_text(table: Table) -> None:
    width = terminal_width() or WIDTH_IN_A_PIPE
    names, notes = _names_with_notes(table.entries)
    columns, left_out = _fitting_columns(table, names, width)
    header = _stacked(list(columns))
    say_prose(table.title, width)
    say_table([*header, *zip(*columns.values(), strict=True)], "><" + ">" * (len(columns) - 2), width=width)
    if left_out:
        notes.append("A wider terminal, --format and --json give more columns.")
    for line in [*notes, *_sources(table)]:
        say_prose(line, width, indent=4)
    for entry in table.entries:
        if entry.finish_with:
            say_prose(f"To rank {entry.agent}{'' if entry.rank is None else ' with newer runs'}:", width)
            say(f"    {entry.finish_with}")


def _names_with_notes(entries: Sequence[Entry]) -> tuple[list[str], list[str]]:
    """Each name with the number of its note, and the notes. What holds for every row needs no number."""
    common = [mark for mark in entries[0].marks if all(mark in entry.marks for entry in entries)]
    own = ["; ".join(mark for mark in entry.marks if mark not in common) for entry in entries]
    numbers = {note: number for number, note in enumerate(dict.fromkeys(filter(None, own)), 1)}
    names = [
        f"{e.agent} [{numbers[note]}]" if note else e.agent for e, note in zip(entries, own, strict=True)
    ]
    notes = [f"[{number}] {note}" for note, number in numbers.items()]
    return names, [f"Every row: {'; '.join(common)}", *notes] if common else notes


def _fitting_columns(table: Table, names: list[str], width: int) -> tuple[dict[str, list[str]], int]:
    """The cells by title, and how many columns were left out. Those that rank and a cost always stay."""
    columns = {"rank": _ranks(table), "agent": names}
    deciding, spare = {metric.name for metric in (*table.ranking, table.main)}, []
    for each in _figures(table):
        columns[each.name] = each.means()
        if each.name == table.main.name:
            columns["95% interval"] = each.intervals()
        if each.name not in deciding:
            spare.append(each.name)
    columns["cost per episode"] = list(map(_episode_cost, table.entries))
    columns["cost"] = [cost(e.usage) if e.usage and has_cost(e.usage) else "" for e in table.entries]
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    spare.sort(key=lambda title: not title.startswith("pass@"))
    spare = [title for title in ("cost", *spare) if title in columns]
    widths = {
        t: max(map(cell_len, [*_title_lines(t), *map(one_line, cells)])) for t, cells in columns.items()
    }
    widths["agent"] = min(widths["agent"], _NAME_WIDTH)
    while spare and table_width(list(widths.values())) > width:
        del widths[spare.pop()]
    return {title: columns[title] for title in widths}, len(columns) - len(widths)


def _title_lines(title: str) -> list[str]:
    return textwrap.wrap(title.replace("_", " "), _TITLE_WIDTH, break_long_words=False)


def _stacked(titles: list[str]) -> list[list[str]]:
    """Header rows with a long name broken at its underscores, to keep the columns narrow."""
    wrapped = list(map(_title_lines, titles))
    height = max(map(len, wrapped))
    return [list(row) for row in zip(*([""] * (height - len(w)) + w for w in wrapped), strict=True)]


def _print_csv(tables: Sequence[Table]) -> None:
    """One file for all tables, with unrounded numbers."""
    rows: list[dict[str, Any]] = []
    for table in tables:
        figures = _figures(table)
        for index, entry in enumerate(table.entries):
            row = {"game": table.game.name, "rank": entry.rank, "agent": entry.agent, "source": entry.source}
            rows.append(row | _csv_figures(figures, index) | _csv_last_cells(table, entry))
    last = _csv_last_cells(tables[0], tables[0].entries[0])
    titles = [*dict.fromkeys(title for row in rows for title in row if title not in last), *last]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, titles))
    writer.writerows([_csv_cell(row.get(title)) for title in titles] for row in rows)


def _csv_figures(figures: Sequence[_Figures], index: int) -> dict[str, float | None]:
    cells: dict[str, float | None] = {}
    for name, is_count, estimates in figures:
        if each := estimates[index]:
            mean = int(each.mean) if is_count and each.mean % 1 == 0 else each.mean
            cells |= {name: mean, f"{name}_low": each.low, f"{name}_high": each.high}
    return cells


def _csv_last_cells(table: Table, entry: Entry) -> dict[str, Any]:
    is_known = entry.episode_cost_usd is not None
    return {
        "cost_usd": entry.usage.cost_at_least_usd if entry.usage and is_known else None,
        "episode_cost_usd": entry.episode_cost_usd,
        "cost_is_lower_bound": entry.is_cost_partial if is_known else None,
        "notes": "; ".join(entry.marks),
        "table": table.id,
        "table_title": table.title,
    }


def _csv_cell(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return round(cell, 10) if isinstance(cell, float) else cell
    text = _FORMULA_AFTER_SEMICOLON.sub(";'", one_line(cell))
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _paper_rows(
    table: Table, escape: Callable[[str], str], estimate: Callable[[str, str], str]
) -> tuple[list[list[str]], str]:
    """The titles and the rows, and `l` or `r` for how each column is aligned."""
    entries = table.entries

    def texts(cells: Iterable[str]) -> list[str]:
        return [escape(one_line(cell)) for cell in cells]

    columns = [
        ("rank", "r", _ranks(table)),
        ("agent", "l", texts(entry.agent for entry in entries)),
        *((each.name, "r", list(map(estimate, each.means(), each.intervals()))) for each in _figures(table)),
        ("cost per episode", "r", texts(map(_episode_cost, entries))),
        ("notes", "l", texts("; ".join(entry.marks) for entry in entries)),
    ]
    titles, aligns, cells = zip(*(column for column in columns if any(column[2])), strict=True)
    header = texts(title.replace("_", " ") for title in titles)
    return [header, *map(list, zip(*cells, strict=True))], "".join(aligns)


def _captions(table: Table) -> list[str]:
    return list(map(one_line, ["Figures in brackets are 95% intervals.", *_sources(table)]))


def _print_markdown(table: Table) -> None:
    def escape(text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

    def estimate(mean: str, ends: str) -> str:
        return f"{mean} ({ends})" if ends else mean

    (header, *rows), aligns = _paper_rows(table, escape, estimate)
    say(f"{escape(one_line(table.title))}:\n")
    for row in [header, ["---:" if align == "r" else "---" for align in aligns], *rows]:
        say(f"| {' | '.join(row)} |")
    say()
    say(escape(" ".join(_captions(table))))


def _print_latex(table: Table) -> None:
    """It needs no package."""

    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # Two hyphens would become a dash.

    def estimate(mean: str, ends: str) -> str:
        return (rf"{mean} {{\scriptsize ({ends})}}" if ends else mean).replace("-", "$-$")

    cells, aligns = _paper_rows(table, escape, estimate)
    header, *rows = (rf"{' & '.join(row)} \\" for row in cells)
    comments = [f"% {caption}" for caption in (one_line(table.title), *_captions(table))]
    begin, rule = rf"\begin{{tabular}}{{{aligns}}}", r"\hline"
    say("\n".join([*comments, begin, rule, header, rule, *rows, rule, r"\end{tabular}"]))

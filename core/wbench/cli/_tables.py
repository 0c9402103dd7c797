"""Leaderboards as text, JSON, CSV, Markdown and LaTeX. A name stays text in each."""

import csv
import enum
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from wbench._contract.codec import to_json
from wbench._contract.text import printable
from wbench._ranking.leaderboard import Entry, Leaderboard
from wbench._scoring.intervals import Estimate
from wbench.cli._output import cost, dollars, has_cost, interval, say, say_json, say_table

_TITLE_WIDTH = 12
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

# A column's name, then its estimate in each row.
_Figures = dict[str, list[Estimate | None]]


class TableFormat(enum.StrEnum):
    TEXT = "text"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


def print_json(boards: Sequence[Leaderboard]) -> None:
    for board in boards:
        for entry in board.entries:
            say_json(
                {name: estimate.mean for name, estimate in entry.estimates.items()}
                | {"agent": entry.agent, "puzzles_solved": entry.puzzles_solved, "game": board.game.name}
                | {"rank": entry.rank, "source": entry.source, "marks": entry.marks}
                | {"run": str(entry.run.path) if entry.run else None, "metrics": to_json(entry.estimates)}
                | {"pass_at": to_json(entry.pass_at), "episode_cost_usd": entry.episode_cost_usd}
                | {"usage": to_json(entry.usage), "finish_with": entry.finish_with}
            )


def print_tables(boards: Sequence[Leaderboard], format: TableFormat, rank_by: str | None) -> None:
    if format is TableFormat.CSV:
        _print_csv(boards, rank_by)
        return
    printers = {"text": _print_text, "markdown": _print_markdown, "latex": _print_latex}
    for board in boards:
        printers[format](board, _figures(board, rank_by))
        say()


def _figures(board: Leaderboard, rank_by: str | None) -> _Figures:
    headlines = [name for name, metric in board.metrics.items() if metric.headline]
    names = filter(None, [rank_by, *board.game.ranking, *headlines])
    columns = {name: [entry.estimates.get(name) for entry in board.entries] for name in names}
    columns |= {f"pass@{k}": [entry.pass_at.get(k) for entry in board.entries] for k in board.repeats}
    return {name: column for name, column in columns.items() if any(column)}


def _heading(board: Leaderboard) -> str:
    subset = f", ranked on {board.subset} of its puzzles" if board.subset else ""
    reference = f"; {board.reference}" if board.reference else ""
    return _one_line(f"{board.game.name}, suite {Path(board.suite).name}{subset}{reference}")


def _credit(board: Leaderboard) -> list[str]:
    published = board.game.published()
    is_shown = any(entry.source == "published" for entry in board.entries)
    return [f"Rows from another harness: {published.source}"] if published and is_shown else []


def _episode_cost(entry: Entry) -> str:
    if entry.episode_cost_usd is None:
        return "unknown" if entry.is_cost_partial else ""
    amount = dollars(entry.episode_cost_usd) if entry.run else f"${entry.episode_cost_usd:.2f}"
    return f"at least {amount}" if entry.is_cost_partial else amount


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _print_text(board: Leaderboard, figures: _Figures) -> None:
    entries = board.entries
    columns = [("rank", [str(entry.rank or "-") for entry in entries]), ("agent", [e.agent for e in entries])]
    for index, (name, column) in enumerate(figures.items()):
        columns.append((name, [f"{each.mean:z.1f}" if each else "" for each in column]))
        if index == 0:
            columns.append(("95% interval", [interval(each) if each else "" for each in column]))
    columns.append(("cost", [cost(e.usage) if e.usage and has_cost(e.usage) else "" for e in entries]))
    columns.append(("cost per episode", list(map(_episode_cost, entries))))
    titles, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    rows = zip(*cells, ["; ".join(entry.marks) for entry in entries], strict=True)
    say(_heading(board))
    say_table([*_stacked([*titles, "notes"]), *rows], "><" + ">" * (len(titles) - 2))
    for line in _credit(board):
        say(line)
    for entry in entries:
        if entry.finish_with:
            say(f"{entry.agent} cannot be ranked before: {entry.finish_with}")


def _stacked(titles: list[str]) -> list[list[str]]:
    """Header rows with a long name broken at its underscores, to keep the columns narrow."""
    wrapped = [
        textwrap.wrap(title.replace("_", " "), _TITLE_WIDTH, break_long_words=False) for title in titles
    ]
    height = max(map(len, wrapped))
    return [list(row) for row in zip(*([""] * (height - len(w)) + w for w in wrapped), strict=True)]


def _print_csv(boards: Sequence[Leaderboard], rank_by: str | None) -> None:
    """One table for all games, with unrounded numbers."""
    rows: list[dict[str, Any]] = []
    for board in boards:
        figures = _figures(board, rank_by)
        for index, entry in enumerate(board.entries):
            row = {"game": board.game.name, "rank": entry.rank, "agent": entry.agent, "source": entry.source}
            rows.append(row | _csv_figures(figures, index) | _csv_last_cells(entry))
    last = _csv_last_cells(boards[0].entries[0])
    titles = [*dict.fromkeys(title for row in rows for title in row if title not in last), *last]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, titles))
    writer.writerows([_csv_cell(row.get(title)) for title in titles] for row in rows)


def _csv_figures(figures: _Figures, index: int) -> dict[str, float | None]:
    cells: dict[str, float | None] = {}
    for name, column in figures.items():
        if each := column[index]:
            cells |= {name: each.mean, f"{name}_low": each.low, f"{name}_high": each.high}
    return cells


def _csv_last_cells(entry: Entry) -> dict[str, Any]:
    is_known = entry.episode_cost_usd is not None
    return {
        "cost_usd": entry.usage.cost_at_least_usd if entry.usage and is_known else None,
        "episode_cost_usd": entry.episode_cost_usd,
        "cost_is_lower_bound": entry.is_cost_partial if is_known else None,
        "notes": "; ".join(entry.marks),
    }


def _csv_cell(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return round(cell, 10) if isinstance(cell, float) else cell
    text = _FORMULA_AFTER_SEMICOLON.sub(";'", _one_line(cell))
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _paper_rows(
    board: Leaderboard, figures: _Figures, escape: Callable[[str], str], figure: Callable[[Estimate], str]
) -> tuple[list[list[str]], str]:
    """The titles and the rows, and `l` or `r` for how each column is aligned."""
    entries = board.entries

    def texts(cells: Iterable[str]) -> list[str]:
        return [escape(_one_line(cell)) for cell in cells]

    columns = [
        ("rank", "r", [str(entry.rank or "-") for entry in entries]),
        ("agent", "l", texts(entry.agent for entry in entries)),
        *((name, "r", [figure(e) if e else "" for e in column]) for name, column in figures.items()),
        ("cost per episode", "r", texts(map(_episode_cost, entries))),
        ("notes", "l", texts("; ".join(entry.marks) for entry in entries)),
    ]
    titles, aligns, cells = zip(*(column for column in columns if any(column[2])), strict=True)
    header = texts(title.replace("_", " ") for title in titles)
    return [header, *map(list, zip(*cells, strict=True))], "".join(aligns)


def _with_interval(estimate: Estimate) -> str:
    return f"{estimate.mean:z.1f} ({ends})" if (ends := interval(estimate)) else f"{estimate.mean:z.1f}"


def _captions(board: Leaderboard) -> list[str]:
    return [f"{_heading(board)}. Figures in brackets are 95% intervals.", *map(_one_line, _credit(board))]


def _print_markdown(board: Leaderboard, figures: _Figures) -> None:
    def escape(text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

    (header, *rows), aligns = _paper_rows(board, figures, escape, _with_interval)
    for row in [header, ["---:" if align == "r" else "---" for align in aligns], *rows]:
        say(f"| {' | '.join(row)} |")
    say()
    say(escape(" ".join(_captions(board))))


def _print_latex(board: Leaderboard, figures: _Figures) -> None:
    """It needs no package."""

    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # Two hyphens would become a dash.

    def figure(estimate: Estimate) -> str:
        mean, _, ends = _with_interval(estimate).replace("-", "$-$").partition(" ")
        return rf"{mean} {{\scriptsize {ends}}}" if ends else mean

    cells, aligns = _paper_rows(board, figures, escape, figure)
    header, *rows = (rf"{' & '.join(row)} \\" for row in cells)
    comments = [f"% {caption}" for caption in _captions(board)]
    begin, rule = rf"\begin{{tabular}}{{{aligns}}}", r"\hline"
    say("\n".join([*comments, begin, rule, header, rule, *rows, rule, r"\end{tabular}"]))

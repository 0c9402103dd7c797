"""Results on standard output, progress on standard error. Nothing printed is read as markup or escapes."""

import itertools
import json
import math
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

import typer
from rich.cells import cell_len, chop_cells

from wbench._contract.options import without_folders
from wbench._contract.results import Usage
from wbench._contract.text import printable
from wbench._ranking.overview import Placing, overview, placing
from wbench._ranking.terms import suite_name
from wbench._scoring.intervals import Estimate
from wbench._scoring.table import ranking_first
from wbench._store.folder import resume_command
from wbench._store.run import Run
from wbench.kit import plural

WIDTH_IN_A_PIPE = 80
_NARROWEST_TEXT = 12
_GAP = "  "
_ERRORS_SHOWN = 3
_ERROR_LENGTH = 400


def say(text: str = "", *, aside: bool = False) -> None:
    print(printable(text), file=sys.stderr if aside else sys.stdout, flush=True)


def say_json(row: Any) -> None:
    print(json.dumps(row), flush=True)


def terminal_width() -> int | None:
    """None in a pipe, unless `COLUMNS` is set."""
    return shutil.get_terminal_size((0, 0)).columns or None


def say_prose(text: str, width: int | None = None, indent: int = 0) -> None:
    """Print a paragraph within the terminal's width. Its later lines are indented."""
    first, *others = _lines(one_line(text), (width or terminal_width() or sys.maxsize) - indent, is_last=True)
    say("\n".join([first, *(" " * indent + line for line in others)]))


def say_table(
    rows: Sequence[Sequence[str]], align: str = "", indent: int = 0, width: int | None = None
) -> None:
    """Print columns. `align` holds `>` for each right-aligned one. The others wrap to fit the terminal."""
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    align = align.ljust(len(widths), "<")
    excess = indent + table_width(widths) - (width or terminal_width() or sys.maxsize)
    texts = [index for index in range(len(widths)) if align[index] == "<"]
    for _ in range(excess if texts else 0):
        if widths[widest := max(texts, key=widths.__getitem__)] > _NARROWEST_TEXT:
            widths[widest] -= 1
    for row in cells:
        wrapped = [_lines(cell, widths[index], index == len(row) - 1) for index, cell in enumerate(row)]
        for line in itertools.zip_longest(*wrapped, fillvalue=""):
            say(" " * indent + _GAP.join(map(_padded, line, align, widths)).rstrip())


def table_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _lines(text: str, width: int, is_last: bool) -> list[str]:
    """A long word at a line's end, such as a path, stays whole, so that it can be copied."""
    if cell_len(text) <= width:
        return [text]
    lines = textwrap.wrap(text, width, break_long_words=not is_last, break_on_hyphens=not is_last)
    return lines if is_last else [piece for line in lines for piece in chop_cells(line, width)]


def _padded(text: str, align: str, width: int) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if align == ">" else text + padding


def number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:z.1f}"


def as_typed(value: object) -> str:
    """An option's value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def figure(value: float, is_count: bool = False) -> str:
    """A count has a decimal only where it is a mean over repeats."""
    return f"{value:z.1f}".removesuffix(".0" if is_count else "")


def interval(estimate: Estimate, is_count: bool = False) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    if is_count:
        return f"{math.floor(estimate.low)} to {math.ceil(estimate.high)}"
    return f"{figure(estimate.low)} to {figure(estimate.high)}"


def dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 1 else 4}f}"


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"
    return f"{minutes} min" if seconds >= 60 else f"{seconds:.0f} s"


def cost(usage: Usage) -> str:
    """A cost that is partly unknown is shown as a lower bound."""
    known = usage.cost_at_least_usd
    amount = dollars(known)
    if usage.cost_usd is not None:
        return amount
    return f"at least {amount}" if known else "unknown"


def has_cost(usage: Usage) -> bool:
    """Whether a model was asked, even if its provider gave no counts."""
    return usage.tokens > 0 or usage.cost_usd != 0


def print_runs(runs: Sequence[Run], as_json: bool = False) -> None:
    """Print runs as `wbench eval` does, and exit with status 1 if episodes errored or are unfinished."""
    if not as_json:
        print_overview(runs)
    for index, run in enumerate(runs):
        if as_json:
            say_json(run.summary())
        else:
            if index:
                say()
            _print_run(run)
        _print_trouble(run)
    if not as_json and sys.stdout.isatty() and _has_overview(runs):  # The first has scrolled out of sight.
        say()
        print_overview(runs)
    if any(run.errors or run.unfinished for run in runs):
        raise typer.Exit(1)


def _has_overview(runs: Sequence[Run]) -> bool:
    return len({run.manifest.game for run in runs}) > 1


def print_overview(runs: Sequence[Run]) -> None:
    """Where each agent stands in each game, if there are several games."""
    if not _has_overview(runs) or not (placings := overview(runs)):
        return
    width = terminal_width() or WIDTH_IN_A_PIPE
    titles = ("game", "puzzles", "score", "95% interval", "place", "cost")
    # A model's name is too long to share 80 columns with these.
    for agent, own in itertools.groupby(placings, lambda each: each.run.shared_manifest.label):
        columns = [column for column in zip(titles, *map(_overview_row, own), strict=True) if any(column[1:])]
        say_prose(agent, width)
        say_table(list(zip(*columns, strict=True)), "<" + ">" * (len(columns) - 1), indent=2, width=width)
    scores = {each.run.manifest.game: each.metric.name for each in placings}
    notes = [f"Scores: {', '.join(f'{metric} for {game}' for game, metric in scores.items())}."]
    if any(each.is_estimate for each in placings):
        notes.append("~ marks an estimate for the whole suite, from the puzzles that were finished.")
    if any(each.places for each in placings):
        notes.append("The place is by that score among the published models, which had another harness.")
    say_prose(" ".join(notes), width)
    say()


def _overview_row(found: Placing) -> list[str]:
    run, score = found.run, found.score
    places = "-".join(map(str, dict.fromkeys(found.places or ())))
    return [
        f"{run.manifest.game} ({found.variant})" if found.variant else run.manifest.game,
        f"{found.puzzles:,}/{run.manifest.suite_size:,}",
        "~" * found.is_estimate + figure(score.mean) if score else "-",
        interval(score) if score else "",
        places and f"{places} of {found.rivals + 1}",
        cost(run.usage).replace("at least ", ">") if has_cost(run.usage) else "",
    ]


def _print_run(run: Run) -> None:
    manifest, summary, usage = run.shared_manifest, run.summary(), run.usage
    game = f"{manifest.game} ({manifest.variant})" if manifest.variant else manifest.game
    marks = f" ({', '.join(manifest.marks)})" if manifest.marks else ""
    suite = without_folders(suite_name(run))
    say_prose(f"{manifest.label}{marks} on {game}, suite {suite}")
    if about := run.game.suites.get(suite):
        say_prose(about)
    say()
    _print_metrics(run)
    say()
    endings = ", ".join(f"{count} {ending}" for ending, count in summary["endings"].items())
    trouble = f"{plural(run.errors, 'error')}, {plural(summary['resumes'], 'resume')}"
    facts = [("episodes", f"{len(run.results)} ({endings}), {trouble}")]
    if usage.tokens:
        tokens_in = f"{usage.input_tokens:,} in ({usage.cached_tokens:,} cached)"
        tokens_out = f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning)"
        facts.append(("tokens", f"{tokens_in}, {tokens_out}"))
    if has_cost(usage):
        facts.append(("cost", cost(usage)))
    if run.truncated_replies:
        facts.append(
            ("truncated", f"{plural(run.truncated_replies, 'reply', 'replies')} cut at the length limit")
        )
    if run.malformed_warning:
        facts.append(("malformed", run.malformed_warning))
    if run.answered_by:
        facts.append(
            ("answered by", ", ".join(f"{name} ({count:,})" for name, count in run.answered_by.items()))
        )
    if manifest.why_unranked:
        facts.append(("not ranked", ", ".join(manifest.why_unranked)))
    options = {key: as_typed(value) for key, value in manifest.game_options.items()}
    if listed := [f"{key}={value}" for key, value in options.items() if value not in ("", "false")]:
        facts.append(("options", " ".join(listed)))
    if manifest.reference:
        facts.append(("reference", manifest.reference))
    say_table([*facts, ("run", str(run.path))])


def _print_metrics(run: Run) -> None:
    estimates, rows = run.table.estimates(), []
    for name, metric in ranking_first(run.game, run.table.metrics).items():
        if (each := estimates.get(name)) and (
            metric.headline or name in run.game.ranking or (metric.total and each.mean)
        ):
            rows.append((name, figure(each.mean, metric.total), interval(each, metric.total)))
    if not rows:
        say("No episode has finished.")
        return
    say_table([("metric", "value", "95% interval"), *rows], "<>>")
    if (finished := sum(result.is_finished for result in run.results)) < len(run.results):
        say_prose(f"These are over the {finished:,} of {plural(len(run.results), 'episode')} that finished.")
    if run.estimate and not run.manifest.is_search:
        say()
        say_prose(_estimate_in_words(placing(run)), terminal_width() or WIDTH_IN_A_PIPE)


def _estimate_in_words(found: Placing) -> str:
    assert found.score
    ends = f" (95% interval {ends})" if (ends := interval(found.score)) else ""
    words = (
        f"Estimate for all {found.run.manifest.suite_size:,} puzzles, from {found.puzzles:,}: "
        f"{found.metric.name} {figure(found.score.mean)}{ends}."
    )
    if not found.places:
        return words
    places = " to ".join(map(str, dict.fromkeys(found.places)))
    rivals = plural(found.rivals, "published model")
    return f"{words} That would be place {places} beside {rivals}, which had another harness."


def _shortened(error: str) -> str:
    """The end is kept too, since a program's output gives the cause last."""
    half = _ERROR_LENGTH // 2
    return error if len(error) <= _ERROR_LENGTH else f"{error[:half]} … {error[-half:]}"


def _print_trouble(run: Run) -> None:
    failed = [result for result in run.results if result.error]
    for result in failed[:_ERRORS_SHOWN]:
        say(_shortened(f"{result.episode}: {result.error}"), aside=True)
    if failed:
        say(f"Episodes with errors: {len(failed)}. Their logs are in {run.path / 'episodes'}.", aside=True)
    if run.unfinished or run.faults:
        say(f"Resume with: {resume_command(run.path)}", aside=True)

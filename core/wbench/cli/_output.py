"""Results on standard output, progress on standard error. Nothing printed is read as markup or escapes."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from wbench._contract.results import Usage
from wbench._contract.text import printable
from wbench._runs.folder import resume_command
from wbench._runs.run import Run
from wbench._runs.runner import Progress, Watcher
from wbench._scoring.intervals import Estimate

if TYPE_CHECKING:
    from rich.progress import TaskID

_ERRORS_SHOWN = 3


def say(text: str = "", *, aside: bool = False) -> None:
    print(printable(text), file=sys.stderr if aside else sys.stdout, flush=True)


def say_json(row: Any) -> None:
    print(json.dumps(row), flush=True)


def say_table(rows: Sequence[Sequence[str]], align: str = "", indent: int = 0) -> None:
    """Print columns that are never cut or wrapped. `align` holds `>` for each right-aligned column."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = map("{:{}{}}".format, row, align.ljust(len(widths), "<"), widths)
        say(" " * indent + "  ".join(padded).rstrip())


def number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:z.1f}"


def as_typed(value: object) -> str:
    """An option's value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{estimate.low:z.1f} to {estimate.high:z.1f}"


def cost(usage: Usage) -> str:
    return "unknown" if usage.cost_usd is None else f"${usage.cost_usd:,.{2 if usage.cost_usd >= 1 else 4}f}"


def print_runs(runs: Sequence[Run], as_json: bool = False) -> None:
    """Print runs as `wbench eval` does, and exit with status 1 if episodes errored or are unfinished."""
    for index, run in enumerate(runs):
        if as_json:
            say_json(run.summary())
        else:
            if index:
                say()
            _print_run(run)
        _print_trouble(run)
    if any(run.errors or run.unfinished for run in runs):
        raise typer.Exit(1)


def _print_run(run: Run) -> None:
    manifest, summary, usage = run.manifest, run.summary(), run.usage
    game = f"{manifest.game} ({manifest.variant})" if manifest.variant else manifest.game
    marks = f" ({', '.join(manifest.marks)})" if manifest.marks else ""
    say(f"{manifest.label}{marks} on {game}, suite {Path(manifest.suite).name}")
    if about := run.game.suites.get(manifest.suite):
        say(about)
    say()
    rows = [
        (name, f"{estimate.mean:z.1f}", interval(estimate))
        for name, estimate in run.table.estimates().items()
        if run.table.metrics[name].headline or (run.table.metrics[name].total and estimate.mean)
    ]
    say_table([("metric", "value", "95% interval"), *rows], "<>>")
    say()
    endings = ", ".join(f"{count} {ending}" for ending, count in summary["endings"].items())
    facts = [
        ("episodes", f"{len(run.results)} ({endings}), {run.errors} errors, {summary['resumes']} resumes")
    ]
    if usage.tokens:
        tokens_in = f"{usage.input_tokens:,} in ({usage.cached_tokens:,} cached)"
        tokens_out = f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning)"
        facts += [("tokens", f"{tokens_in}, {tokens_out}"), ("cost", cost(usage))]
    options = {key: as_typed(value) for key, value in manifest.game_options.items()}
    if listed := [f"{key}={value}" for key, value in options.items() if value not in ("", "false")]:
        facts.append(("options", " ".join(listed)))
    if manifest.reference:
        facts.append(("reference", manifest.reference))
    say_table([*facts, ("run", str(run.path))])


def _print_trouble(run: Run) -> None:
    failed = [result for result in run.results if result.error]
    for result in failed[:_ERRORS_SHOWN]:
        say(f"{result.episode}: {result.error}"[:400], aside=True)
    if failed:
        say(f"Episodes with errors: {len(failed)}. Their logs are in {run.path / 'episodes'}.", aside=True)
    if run.unfinished or any(result.ending == "fault" for result in failed):
        say(f"Resume with: {resume_command(run.path)}", aside=True)


@contextlib.contextmanager
def progress_view() -> Iterator[Watcher]:
    """A bar for each run on a terminal, and elsewhere a line at each tenth."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[notes]}"),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    bars = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}

    def watch(now: Progress) -> None:
        notes = f"{now.errors} errors" + (f", ${now.cost_usd:,.2f}" if now.cost_usd else "")
        if console.is_terminal:
            if now.folder not in tasks:
                tasks[now.folder] = bars.add_task(printable(now.label), total=now.total, notes="")
            bars.update(tasks[now.folder], completed=now.done, notes=notes)
        elif tenths.get(now.folder) != (tenth := 10 * now.done // now.total):
            tenths[now.folder] = tenth
            say(f"{now.label}: {now.done}/{now.total}, {notes}", aside=True)

    with bars if console.is_terminal else contextlib.nullcontext():
        yield watch

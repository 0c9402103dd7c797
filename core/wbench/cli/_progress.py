"""Progress on standard error: bars on a terminal, and elsewhere a line at each tenth."""

import contextlib
from collections.abc import Callable, Iterator

from wbench._contract.text import printable
from wbench._running.improve.batch import SearchProgress
from wbench._running.runner import Progress, Watcher
from wbench.cli._output import say
from wbench.kit import plural


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, str, float, str], None]]:
    """Gives `show(key, title, share, notes)`. Each key has a bar, which is `share` full, from 0 to 1."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[notes]}", markup=False),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    bars = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, progress.TaskID] = {}
    tenths: dict[str, int] = {}

    def show(key: str, title: str, share: float, notes: str) -> None:
        if console.is_terminal:
            if key not in tasks:
                tasks[key] = bars.add_task("", total=1, notes="")
            bars.update(tasks[key], description=printable(title), completed=share, notes=printable(notes))
        elif tenths.get(key) != (tenth := int(10 * share)):
            tenths[key] = tenth
            say(f"{title}: {notes}", aside=True)

    with bars if console.is_terminal else contextlib.nullcontext():
        yield show


@contextlib.contextmanager
def run_progress() -> Iterator[Watcher]:
    with progress_bars() as show:

        def watch(now: Progress) -> None:
            notes = f"{now.done}/{now.total}, {plural(now.errors, 'error')}"
            if now.cost_usd:
                notes += f", ${now.cost_usd:,.2f}"
            show(now.folder, now.label, now.done / now.total, notes)

        yield watch


@contextlib.contextmanager
def search_progress() -> Iterator[Callable[[SearchProgress], None]]:
    with progress_bars() as show:

        def watch(now: SearchProgress) -> None:
            notes = f"{now.share:.0%}"
            if now.stage != "checking starts":
                notes += f", {plural(now.finds, 'find')}, {plural(now.new_points, 'verified new point')}"
            show("search", now.stage, now.share, notes)

        yield watch

"""`wbench status`, which also works while another process plays."""

import time
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.results import Usage
from wbench._running.status import RunStatus, status_of
from wbench._store.folder import resume_command
from wbench._store.run import run_folders, sweep_manifest
from wbench.cli import _flags as flags
from wbench.cli._output import cost, dollars, duration, has_cost, say, say_json, say_table

app = typer.Typer()

_WATCH_SECONDS = 2.0
_IDLE_PER_BUSY = 5  # Reading a large run again and again must not take a CPU from the process that plays.
_CAUSES_SHOWN = 3
_CAUSE_LENGTH = 200


@app.command("status")
def status_command(
    paths: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs or sweeps.")],
    watch: Annotated[
        bool, typer.Option("--watch", help="Show each change until nothing is playing.")
    ] = False,
    as_json: flags.JsonFlag = False,
) -> None:
    """Show progress, spending, errors and the time left."""
    from rich.console import Console

    shown: list[RunStatus] | None = None
    while True:
        began = time.monotonic()
        folders = {folder.resolve(): folder for path in paths for folder in run_folders(path)}
        statuses = list(map(status_of, folders.values()))
        if statuses != shown and as_json:
            for each in statuses:
                say_json(to_json(each))
        elif statuses != shown:
            if shown is not None:
                Console().clear()  # It does nothing unless the output is a terminal.
            _print_statuses(statuses, paths)
        if not watch or all(each.state != "playing" for each in statuses):
            return
        shown = statuses
        time.sleep(max(_WATCH_SECONDS, _IDLE_PER_BUSY * (time.monotonic() - began)))


def _print_statuses(statuses: Sequence[RunStatus], paths: Sequence[Path]) -> None:
    rows = [
        (
            str(each.run),
            each.agent,
            each.state,
            f"{each.episodes - each.unfinished - each.faults}/{each.episodes}",
            str(each.errors),
            _spending(each.usage, each.max_cost),
            _time_left(each),
        )
        for each in statuses
    ]
    say_table([("run", "agent", "state", "episodes", "errors", "cost", "time left"), *rows], "<<<>>>")
    sweeps = {path: sweep for path in paths if (sweep := sweep_manifest(path))}
    for path, sweep in sweeps.items():
        usage = sum((each.usage for each in statuses if each.run.parent == path), Usage())
        if has_cost(usage):
            say(f"The cost of {path} is {_spending(usage, sweep.max_cost)}.")
    for each in statuses:
        for episode, cause in list(each.causes.items())[:_CAUSES_SHOWN]:
            say(f"{each.run}, {episode}: {' '.join(cause.split())[:_CAUSE_LENGTH]}")
    for advice in dict.fromkeys(_advice(each, sweeps) for each in statuses if each.state == "stopped"):
        say(advice)


def _advice(status: RunStatus, sweeps: Container[Path]) -> str:
    run = status.run
    if status.stopped_by is None:
        return f"Resume with: {resume_command(run.parent if run.parent in sweeps else run)}"
    return f"{run} stopped at {status.stopped_by}. To go on, raise it with wbench resume --max-cost."


def _spending(usage: Usage, limit: float | None) -> str:
    if limit is not None:
        return f"{cost(usage)} of {dollars(limit)}"
    return cost(usage) if has_cost(usage) else ""


def _time_left(status: RunStatus) -> str:
    if status.state == "finished":
        return ""
    times = {"about": status.seconds_left, "at most": status.worst_case_seconds}
    return ", ".join(f"{word} {duration(s)}" for word, s in times.items() if s is not None) or "unknown"

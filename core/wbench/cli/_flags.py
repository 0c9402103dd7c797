"""Flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wbench._contract.errors import UsageError
from wbench._running.plan import Settings


def setting(name: str, *flags: str, **more: Any) -> Any:
    """The flag of one of a run's settings, with that setting's help."""
    return typer.Option(*flags, help=Settings.option_fields()[name].metadata["help"], **more)


def _pairs(flag: str, long_flag: str, owner: str) -> Any:
    return typer.Option(flag, long_flag, metavar="KEY=VALUE", help=f"Set an option of the {owner}.")


GameFlag = Annotated[str, typer.Option("--game", help="The game; see wbench games.")]
GameOptionsFlag = Annotated[list[str] | None, _pairs("-o", "--game-option", "game")]
AgentOptionsFlag = Annotated[list[str] | None, _pairs("-a", "--agent-option", "agent")]
ExecutorOptionsFlag = Annotated[list[str] | None, _pairs("-e", "--executor-option", "executor")]
SuiteFlag = Annotated[str | None, setting("suite", "--suite", metavar="NAME|FILE")]
PuzzlesFlag = Annotated[list[str] | None, setting("puzzles", "--puzzle", metavar="ID")]
LimitFlag = Annotated[int | None, setting("limit", "--limit")]
RepeatsFlag = Annotated[int, setting("repeats", "--repeats")]
SeedFlag = Annotated[int, setting("seed", "--seed")]
MinutesFlag = Annotated[float | None, setting("minutes", "--minutes")]
MaxCostFlag = Annotated[float | None, setting("max_cost", "--max-cost")]
OutFlag = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="A new or empty folder. By default under runs/.")
]
ThreadsFlag = Annotated[
    int | None, typer.Option("--jobs", min=1, max=1024, help="How many CPUs to use. By default all.")
]
SolutionPaths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH...]", help="Solution files, folders or runs. By default your saves of --game."
    ),
]
ExecutorFlag = Annotated[str, typer.Option("--executor", help="Where the work is done, such as dask.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]
DryRunFlag = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Print the time, the cost, the episodes and the first prompt. Spend nothing."
    ),
]


def assignments(pairs: list[str] | None) -> dict[str, str]:
    """Turn the values of a repeated KEY=VALUE flag into a mapping."""
    for pair in pairs or ():
        if "=" not in pair:
            raise UsageError(f"{pair!r} is not of the form KEY=VALUE.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs or ())}

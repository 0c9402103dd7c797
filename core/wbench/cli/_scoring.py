"""The commands that rank and compare."""

from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.errors import UsageError
from wbench._ranking.compare import compare
from wbench._ranking.leaderboard import leaderboard
from wbench._registry import registry
from wbench._store.run import Run, load_runs
from wbench.cli import _flags as flags
from wbench.cli._output import figure, interval, print_overview, say, say_json, say_table
from wbench.cli._tables import TableFormat, print_json, print_tables
from wbench.kit import plural

app = typer.Typer()


@app.command("leaderboard")
def leaderboard_command(
    folders: Annotated[list[Path] | None, typer.Argument(metavar="[RUN...]", help="Runs or sweeps.")] = None,
    game: Annotated[str | None, typer.Option(help="The game. By default each game of the runs.")] = None,
    points: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Score these points in place of the published ones.")
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="CSV|pooled", help="Measure against these points, or those of all ranked rows."),
    ] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="METRIC", help="Rank by this metric.")] = None,
    difficulty: Annotated[str | None, typer.Option(help="Only puzzles of this difficulty.")] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only puzzles with this label.")
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="The suite of --points, if no run has its puzzles."),
    ] = None,
    pool: Annotated[bool, typer.Option("--pool", help="Add a row of all ranked agents' points.")] = False,
    format: Annotated[TableFormat, typer.Option(help="The table's format.")] = TableFormat.TEXT,
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Rank runs beside the published models."""
    if as_json and format is not TableFormat.TEXT:
        raise UsageError("Give either --json or --format.")
    runs = load_runs(*folders or ())
    names = [game] if game else list(dict.fromkeys(run.manifest.game for run in runs))
    if not names and (points or reference or game_options):
        raise UsageError("--points, --reference and -o need --game or a run.")
    groups = flags.assignments(group) | ({"difficulty": difficulty} if difficulty else {})
    options = flags.assignments(game_options)
    boards = [
        leaderboard(
            name,
            runs,
            points=points,
            reference=reference,
            rank_by=rank_by,
            groups=groups,
            pool=pool,
            game_options=options,
            suite=suite,
        )
        for name in names or registry().games()
    ]
    tables = [table for board in boards for table in board.tables if table.entries]
    if not tables:
        raise UsageError("There is nothing to rank. Name the folder of a run of this game.")
    if as_json:
        print_json(tables)
        return
    if format is TableFormat.TEXT and not game:
        print_overview(runs)
    print_tables(tables, format)


@app.command("compare")
def compare_command(
    first: Annotated[Path, typer.Argument(metavar="A", help="A run's folder.")],
    second: Annotated[
        str, typer.Argument(metavar="B", help="Another run of the game, or a published model.")
    ],
    as_json: flags.JsonFlag = False,
) -> None:
    """Give the difference A - B on the puzzles that both finished, with its interval."""
    run, other = Run(first), Run(second) if Path(second).exists() else second
    differences = compare(run, other)
    say(f"A: {_about(run)}", aside=as_json)
    say(f"B: {_about(other) if isinstance(other, Run) else other + ', from another harness'}", aside=as_json)
    if left_out := next(iter(differences.values())).left_out:
        say(f"Left out: {plural(left_out, 'episode')} that a fault or a stop left unfinished.", aside=as_json)
    if as_json:
        for name, each in differences.items():
            sides = {"puzzles": each.puzzles, "a": each.first, "b": each.second, "left_out": each.left_out}
            say_json({"metric": name, **sides, "difference": to_json(each.difference)})
        return
    rows = [("metric", "puzzles", "A", "B", "A - B", "95% interval")]
    for name, each in differences.items():
        if each.metric.headline:
            is_count = each.metric.total
            a, b, gap = (figure(value, is_count) for value in (each.first, each.second, each.difference.mean))
            rows.append((name, str(each.puzzles), a, b, gap, interval(each.difference, is_count)))
    say_table(rows, "<>>>>>")


def _about(run: Run) -> str:
    manifest, minutes = run.shared_manifest, run.manifest.limits.minutes
    about = [manifest.label, manifest.variant, f"{minutes:g} min each" if minutes else "", *manifest.marks]
    return ", ".join(filter(None, [*about, str(run.path)]))

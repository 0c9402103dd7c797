"""The commands that verify, rank and compare."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.errors import UsageError
from wbench._ranking.compare import compare
from wbench._ranking.leaderboard import leaderboard
from wbench._registry import registry
from wbench._solutions.verify import Verified, verify
from wbench._store.run import Run, load_runs
from wbench.cli import _flags as flags
from wbench.cli._output import interval, number, say, say_json, say_table
from wbench.cli._tables import TableFormat, print_json, print_tables
from wbench.kit import plural

app = typer.Typer()

_PLACES = {
    "new": "A new frontier point!",
    "tie": "Ties a published score.",
    "behind": "Behind the frontier.",
    None: "It may be a new frontier point: verify it without --quick.",
}


@app.command("verify")
def verify_command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Solution files, folders or runs.")],
    game: Annotated[str | None, typer.Option(help="The game, if the files do not tell.")] = None,
    suite: flags.SuiteFlag = None,
    puzzle: Annotated[str | None, typer.Option(help="The puzzle, if the files do not tell.")] = None,
    jobs: flags.ThreadsFlag = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the generalisation checks.")] = False,
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Verify solution files. The exit status is 1 unless all pass."""
    options = flags.assignments(game_options)
    counts: Counter[str] = Counter()
    for each in verify(
        *paths, game=game, suite=suite, puzzle=puzzle, game_options=options, quick=quick, jobs=jobs
    ):
        counts[each.verdict.status] += 1
        if as_json:
            about = {"path": str(each.path), "index": each.index, "game": each.game, "puzzle": each.puzzle}
            standing = {"frontier": each.frontier, "nearest_record": to_json(each.nearest_record)}
            say_json(about | to_json(each.verdict) | standing)
        else:
            say(_verdict_line(each))
    if counts.total() > 1:
        say(", ".join(f"{count} {status}" for status, count in counts.most_common()), aside=True)
    if counts.keys() - {"passed"}:
        raise typer.Exit(1)


def _verdict_line(each: Verified) -> str:
    verdict = each.verdict
    place = f"{each.path} #{each.index + 1}" if each.index else str(each.path)
    facts = [" ".join(filter(None, (each.game, each.puzzle)))]
    facts += [f"{name} {number(value)}" for name, value in (verdict.score or {}).items()]
    facts.append(f"flags {' '.join(verdict.flags)}" if verdict.flags else "")
    line = f"{verdict.status:7}  {place}  {', '.join(filter(None, facts))}".rstrip()
    return "\n         ".join([line, *_frontier_lines(each), *verdict.message.splitlines()])


def _frontier_lines(each: Verified) -> list[str]:
    record = each.nearest_record
    if record is None:
        return []
    described = "/".join(map(number, record.score.values())) + (
        f" by {record.holder}" if record.holder else ""
    )
    gaps = [f"{name} {gap:+.10g}" for name, gap in record.distance.items() if gap]
    if not gaps and each.frontier == "tie":
        return [f"Ties the record {described}."]
    return [f"{_PLACES[each.frontier]} Nearest record: {described} ({', '.join(gaps) or 'the same score'})."]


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
        )
        for name in names or registry().games()
    ]
    boards = [board for board in boards if board.entries]
    if not boards:
        raise UsageError("There is nothing to rank. Name the folder of a run of this game.")
    print_json(boards) if as_json else print_tables(boards, format, rank_by)


@app.command("compare")
def compare_command(
    first: Annotated[Path, typer.Argument(metavar="A", help="A run's folder.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="Another run of the same game.")],
    as_json: flags.JsonFlag = False,
) -> None:
    """Give the difference A - B on the puzzles that both finished, with its interval."""
    runs = Run(first), Run(second)
    differences = compare(*runs)
    for letter, run in zip("AB", runs, strict=True):
        manifest = run.shared_manifest
        about = [f"{letter}: {manifest.label}", manifest.variant, *manifest.marks, str(run.path)]
        say(", ".join(filter(None, about)), aside=as_json)
    if left_out := next(iter(differences.values())).left_out:
        say(f"Left out: {plural(left_out, 'episode')} that a fault or a stop left unfinished.", aside=as_json)
    if as_json:
        for name, each in differences.items():
            sides = {"puzzles": each.puzzles, "a": each.first, "b": each.second, "left_out": each.left_out}
            say_json({"metric": name, **sides, "difference": to_json(each.difference)})
        return
    rows = [
        (name, str(d.puzzles), *map(number, (d.first, d.second, d.difference.mean)), interval(d.difference))
        for name, d in differences.items()
        if d.metric.headline
    ]
    say_table([("metric", "puzzles", "A", "B", "A - B", "95% interval"), *rows], "<>>>>>")

"""The commands that verify, rank and compare."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.errors import UsageError
from wbench._ranking.compare import compare
from wbench._ranking.leaderboard import Leaderboard, leaderboard
from wbench._registry import registry
from wbench._solutions.verify import Verified, verify
from wbench._store.run import Run, load_runs
from wbench.cli import _flags as flags
from wbench.cli._output import cost, has_cost, interval, number, say, say_json, say_table
from wbench.kit import plural

app = typer.Typer()

_PLACES = {
    "new": "A new frontier point!",
    "tie": "Ties a published score.",
    "behind": "Behind the frontier.",
    None: "It may be a new frontier point: verify it without --quick.",
}
_TITLE_WIDTH = 12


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
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Rank runs beside the published models."""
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
    if not any(board.entries for board in boards):
        raise UsageError("There is nothing to rank. Name the folder of a run of this game.")
    for board in boards:
        if board.entries:
            _say_board_json(board) if as_json else _say_board(board, rank_by)


def _say_board_json(board: Leaderboard) -> None:
    for entry in board.entries:
        about = {"game": board.game.name, "rank": entry.rank, "source": entry.source, "marks": entry.marks}
        say_json(
            {name: estimate.mean for name, estimate in entry.estimates.items()}
            | {"agent": entry.agent, "puzzles_solved": entry.puzzles_solved, **about}
            | {"run": str(entry.run.path) if entry.run else None, "metrics": to_json(entry.estimates)}
            | {"usage": to_json(entry.usage), "finish_with": entry.finish_with}
        )


def _say_board(board: Leaderboard, rank_by: str | None) -> None:
    filled = [name for name in board.metrics if any(name in entry.estimates for entry in board.entries)]
    shown = [name for name in filled if board.metrics[name].headline]
    names = [
        name for name in dict.fromkeys([rank_by, *board.game.ranking, *shown]) if name and name in filled
    ]
    published = board.game.published()
    say(
        f"{board.game.name}, suite {Path(board.suite).name}"
        + (f"; {board.reference}" if board.reference else "")
    )
    rows = []
    for entry in board.entries:
        values = [f"{entry.estimates[name].mean:z.1f}" if name in entry.estimates else "" for name in names]
        first = entry.estimates.get(names[0]) if names else None
        values.insert(1, interval(first) if first else "")
        spent = cost(entry.usage) if entry.usage and has_cost(entry.usage) else ""
        rows.append([str(entry.rank or "-"), entry.agent, *values, spent, "; ".join(entry.marks)])
    titles = ["rank", "agent", *names[:1], "95% interval", *names[1:], "cost", "notes"]
    say_table([*_stacked(titles), *rows], "><" + ">" * (len(names) + 2))
    if published and any(entry.source == "published" for entry in board.entries):
        say(f"Rows from another harness: {published.source}")
    for entry in board.entries:
        if entry.finish_with:
            say(f"{entry.agent} cannot be ranked before: {entry.finish_with}")
    say()


def _stacked(titles: list[str]) -> list[list[str]]:
    """Header rows with a long name broken at its underscores, to keep the columns narrow."""
    wrapped = [
        textwrap.wrap(title.replace("_", " "), _TITLE_WIDTH, break_long_words=False) for title in titles
    ]
    height = max(map(len, wrapped))
    return [list(row) for row in zip(*([""] * (height - len(w)) + w for w in wrapped), strict=True)]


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

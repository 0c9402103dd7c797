"""`wbench report` and `wbench export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from wbench import Run, UsageError, load_runs, printable, registry, unknown
from wbench.cli import GameOptionsFlag, assignments
from wbench_report.exports import export_episodes, export_points, export_solutions
from wbench_report.files import require_suffix
from wbench_report.messages import export_messages
from wbench_report.page.writer import DEFAULT_FRAMES, DEFAULT_PICTURES, DEFAULT_TRACES, write_report

app = typer.Typer()

_MAILABLE_BYTES = 20_000_000
_Folders = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs or sweeps.")]
_Game = Annotated[str | None, typer.Option(help="Only the runs of this game.")]


@app.command("report")
def report_command(
    folders: _Folders,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")] = Path("report.html"),
    title: Annotated[str | None, typer.Option(help="The page's title.")] = None,
    game: _Game = None,
    game_options: GameOptionsFlag = None,
    transcripts: Annotated[bool, typer.Option(help="Include each episode's transcript.")] = True,
    pictures: Annotated[
        int, typer.Option(min=0, help="Draw at most this many solutions of a game. The others show as text.")
    ] = DEFAULT_PICTURES,
    traces: Annotated[
        int, typer.Option(min=0, help="Record at most this many solutions of a game at work. 0 records none.")
    ] = DEFAULT_TRACES,
    frames: Annotated[int, typer.Option(min=1, help="The most frames of a trace.")] = DEFAULT_FRAMES,
    split: Annotated[
        bool, typer.Option("--split", help="Put transcripts and traces in a folder beside the page.")
    ] = False,
) -> None:
    """Write one offline HTML page of leaderboards, charts, solutions and transcripts."""
    runs = _open(folders, game, game_options)
    write_report(
        runs,
        out,
        title=title,
        transcripts=transcripts,
        pictures=pictures,
        traces=traces,
        frames=frames,
        split=split,
    )
    _announce(out)
    if not split and out.stat().st_size > _MAILABLE_BYTES:
        logging.getLogger("wbench").info("For a smaller page, use --split, --no-transcripts or --traces 0.")


@app.command("export")
def export_command(
    folders: _Folders,
    episodes: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="A row for each episode.")] = None,
    points: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="One game's Pareto points, as they are published.")
    ] = None,
    solutions: Annotated[Path | None, typer.Option(metavar="FILE.zip", help="The saved solutions.")] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="The solutions' format. By default the game's own.")
    ] = None,
    frontier: Annotated[
        bool, typer.Option("--frontier", help="Only the solutions on each episode's frontier.")
    ] = False,
    messages: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="The conversations, as the model was sent them.")
    ] = None,
    min_reward: Annotated[
        float | None, typer.Option(help="Only the conversations of episodes with at least this reward.")
    ] = None,
    game: _Game = None,
    game_options: GameOptionsFlag = None,
) -> None:
    """Export episodes and Pareto points as CSV, solutions as a ZIP, and conversations as JSON Lines."""
    if not (episodes or points or solutions or messages):
        raise UsageError(
            "Say what to export: --episodes FILE.csv, --points FILE.csv, --solutions FILE.zip "
            "or --messages FILE.jsonl."
        )
    if min_reward is not None and not messages:
        raise UsageError("--min-reward needs --messages.")
    if (format or frontier) and not solutions:
        raise UsageError("--format and --frontier need --solutions.")
    if episodes and points and episodes.resolve() == points.resolve():
        raise UsageError("--episodes and --points name the same file.")
    for path, suffix in ((episodes, ".csv"), (points, ".csv"), (solutions, ".zip"), (messages, ".jsonl")):
        if path:
            require_suffix(path, suffix)
    runs = _open(folders, game, game_options)
    if messages:
        _announce(export_messages(runs, messages, min_reward=min_reward))
    if points:
        _announce(export_points(runs, points))
    if solutions:
        _announce(export_solutions(runs, solutions, format=format, frontier=frontier))
    if episodes:
        _announce(export_episodes(runs, episodes))


def _open(folders: list[Path], game: str | None, pairs: list[str] | None) -> list[Run]:
    runs = load_runs(*folders)
    games = list(dict.fromkeys(run.manifest.game for run in runs))
    if game is not None:
        if game not in games:
            raise UsageError(unknown("game of these runs", game, games))
        runs, games = [run for run in runs if run.manifest.game == game], [game]
    if not (options := assignments(pairs)) or not runs:
        return runs
    if len(games) > 1:
        raise UsageError(f"-o needs --game, as the runs are of {', '.join(games)}.")
    configure = registry().game(games[0]).configure
    return [Run(run.path, configure(run.game.options() | options)) for run in runs]


def _announce(path: Path) -> None:
    print(printable(f"Wrote {path} ({path.stat().st_size:,} bytes)"))

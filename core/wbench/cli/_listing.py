"""The commands that show what is installed."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.game import Game, load_suite, verify_text
from wbench._contract.options import Configurable
from wbench._contract.records import Checks, Image, Puzzle, Trace
from wbench._episode.episode import Episode
from wbench._episode.spec import EpisodeSpec
from wbench._registry import configured_game, registry
from wbench._running.plan import find_puzzle
from wbench._solutions.animation import MAX_FRAMES, gif
from wbench._solutions.reading import nearest, read_solutions, solutions_for
from wbench.cli import _flags as flags
from wbench.cli._output import as_typed, number, say, say_json, say_table
from wbench.kit import plural

app = typer.Typer()

_DEFAULT_FRAMES = 200
_SUFFIXES = {"image/png": ".png", "image/svg+xml": ".svg"}
_AnyGame = Annotated[str | None, typer.Option("--game", help="Only for this game.")]


@app.command()
def games(game: _AnyGame = None, as_json: flags.JsonFlag = False) -> None:
    """List the installed games, with their suites and options."""
    for each in [registry().game(game)] if game else registry().games().values():
        objectives = [objective.name for objective in each.objectives]
        if as_json:
            facts = {"version": each.version, "objectives": objectives, "baseline": each.baseline}
            say_json({"game": each.name, **facts, "suites": dict(each.suites), **_described(each)})
            continue
        say(f"{each.name}: {each.description()}")
        say(f"  Version {each.version}. Objectives: {', '.join(objectives)}. Baseline: {each.baseline}.")
        say(
            "  Suites (--suite), the default first:"
            if each.suites
            else "  Its puzzles come from --suite PATH."
        )
        say_table(list(each.suites.items()), indent=4)
        _say_options(each, "-o")


@app.command()
def agents(game: _AnyGame = None, as_json: flags.JsonFlag = False) -> None:
    """List the installed agents and executors, with their options."""
    for agent in registry().agents(registry().game(game).name if game else None):
        if as_json:
            say_json({"agent": agent.name, "games": list(agent.games), **_described(agent)})
        else:
            say(f"{agent.name} ({', '.join(agent.games) or 'any game'}): {agent.description()}")
            _say_options(agent, "-a")
    for executor in () if as_json else registry().executors().values():
        say(f"--executor {executor.name}: {executor.description()}")
        _say_options(executor, "-e")


@app.command()
def puzzles(
    game: flags.GameFlag,
    suite: flags.SuiteFlag = None,
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """List the puzzles of a suite."""
    configured = configured_game(game, flags.assignments(game_options)).settled()
    rows: list[dict[str, Any]] = [
        {"id": p.id, "name": p.name, "minutes": configured.minutes(p), "groups": dict(p.groups)}
        for p in load_suite(configured, suite)
    ]
    if as_json:
        for row in rows:
            say_json(row)
        return
    rows = [row.pop("groups") | row for row in rows]
    filled = dict.fromkeys(["id", "name", *(key for row in rows for key in row)])
    columns = [key for key in filled if any(row.get(key) for row in rows)]
    say_table([columns, *([str(row.get(key) or "") for key in columns] for row in rows)])


@app.command()
def show(
    target: Annotated[str, typer.Argument(metavar="ID|FILE", help="A puzzle's id, or a solution file.")],
    game: Annotated[str | None, typer.Option(help="The game. A solution file may tell it.")] = None,
    suite: flags.SuiteFlag = None,
    puzzle: Annotated[
        str | None, typer.Option(help="A solution's puzzle, if its file does not tell.")
    ] = None,
    game_options: flags.GameOptionsFlag = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw it in this new file. NAME.gif animates a solution."),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Show what changed since this solution of the puzzle.")
    ] = None,
    frames: Annotated[
        int, typer.Option(min=1, max=MAX_FRAMES, help="The most frames of a GIF.")
    ] = _DEFAULT_FRAMES,
) -> None:
    """Show a puzzle as an agent sees it, draw or animate a solution, or show what changed in one."""
    options = flags.assignments(game_options)
    gif_path = out if out and out.suffix.lower() == ".gif" else None
    if against and gif_path:
        raise UsageError("A GIF shows one solution at work. Leave out --against, or try --out NAME.svg.")
    if against or Path(target).is_file():
        found = next(read_solutions(target, game=game, suite=suite, puzzle=puzzle, game_options=options))
        try:
            if not (found.game and found.puzzle and found.format) or found.problem:
                raise IllegalSolution(str(found.problem))
            solution = found.format.read(found.text, found.puzzle)
            if against:
                _show_changes(found.game, found.puzzle, solution, against, out)
            elif gif_path:
                # One frame more than is wanted tells whether the run goes on.
                _animate(found.game.trace(found.puzzle, solution, frames + 1), frames, gif_path)
            else:
                images = found.game.draw(found.puzzle, solution)
                _save(list(images), out or Path(Path(target).stem + ".picture"))
        except IllegalSolution as problem:
            raise UsageError(f"{target}: {problem}") from None
        return
    if gif_path:
        raise UsageError(f"A GIF shows a solution at work, and there is no file {target}.")
    if game is None:
        raise UsageError(f"There is no file {target}. To show a puzzle, give --game.")
    configured = configured_game(game, options).settled()
    episode = Episode(EpisodeSpec(configured, find_puzzle(configured, target, suite)))
    say(f"{episode.instructions}\n\n{episode.briefing.text}".strip())
    if configured.style.replies == "tools":
        say("\nTools:")
        say_table([(tool.name, tool.description.partition("\n")[0]) for tool in episode.tools], indent=2)
    if out:
        _save(list(episode.briefing.images or configured.draw(episode.spec.puzzle, None)), out)


def _show_changes(game: Game, puzzle: Puzzle, new: Any, against: Path, out: Path | None) -> None:
    """If the other file holds several solutions of the puzzle, the nearest is taken."""
    olds = solutions_for(game, puzzle, against)
    texts = [game.format.write(old, puzzle) for old in olds]
    old = olds[nearest(game.format.write(new, puzzle), texts)]
    game.check_ready()
    changes = game.show_changes(puzzle, new, old)
    scores = (_score(game, puzzle, each) for each in (old, new))
    say(game.redact(puzzle, f"{game.name} {puzzle.id}: {' -> '.join(scores)}\n\n{changes.text}"))
    if out:
        _save(list(changes.images or game.draw(puzzle, new)), out)


def _score(game: Game, puzzle: Puzzle, solution: Any) -> str:
    checks = Checks(quick=True, wide_limits=True)
    verdict = verify_text(game, puzzle, game.format.write(solution, puzzle), checks)
    return "/".join(map(number, verdict.score.values())) if verdict.score else verdict.status


def _save(images: list[Image], out: Path) -> None:
    """The game chooses the kind of picture, and so the suffix."""
    if not images:
        raise UsageError("This game draws no pictures.")
    for count, image in enumerate(images, 1):
        path = out.with_name(f"{out.stem}{f'-{count}' if count > 1 else ''}{_SUFFIXES[image.media_type]}")
        _write_new(path, image.data)
        say(f"Drew {path}" + (f": {image.caption}" if image.caption else ""))


def _animate(trace: Trace | None, frames: int, out: Path) -> None:
    if trace is None or not trace.frames:
        raise UsageError("This game records no trace, so it has no animation. Try --out NAME.svg.")
    shown = trace.frames[:frames]
    _write_new(out, gif(Trace(trace.board, shown)))
    say(f"Drew {out}: {plural(len(shown), 'frame')}. {shown[-1].caption}".rstrip())
    if len(trace.frames) > frames:
        say(f"The run goes on after the last frame. --frames takes up to {MAX_FRAMES:,}.", aside=True)


def _write_new(path: Path, content: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _described(part: type[Configurable]) -> dict[str, Any]:
    options = {
        key: {"default": _default(field.default), "help": field.metadata.get("help", "")}
        for key, field in part.option_fields().items()
    }
    return {"description": part.description(), "options": options}


def _default(value: object) -> object:
    return value if isinstance(value, str | int | float | tuple) else None


def _say_options(part: type[Configurable], flag: str) -> None:
    options = _described(part)["options"]
    if options:
        say(f"  Options ({flag} KEY=VALUE):")
        say_table([(f"{key}={as_typed(o['default'])}", o["help"]) for key, o in options.items()], indent=4)
    say()

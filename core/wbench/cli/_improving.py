"""The command that searches for better solutions."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.frontier import holds_records
from wbench._contract.records import Objective
from wbench._running.improve.launch import DEFAULT_SECONDS, improve
from wbench._running.improve.summary import Improvement, best_value
from wbench._store.folder import quoted
from wbench._store.run import Run
from wbench.cli import _flags as flags
from wbench.cli._output import number, say, say_json, say_table
from wbench.cli._progress import search_progress
from wbench.kit import plural

app = typer.Typer()

_SECONDS_HELP = f"One thread's searching time for a puzzle, on average. By default {DEFAULT_SECONDS:g}."
_OUT_HELP = "A new folder, or an earlier search's to go on from there. By default under runs/."


@app.command("improve")
def improve_command(
    paths: flags.SolutionPaths = None,
    game: Annotated[str | None, typer.Option(help="The game, if the files do not tell.")] = None,
    suite: flags.SuiteFlag = None,
    puzzles: flags.PuzzlesFlag = None,
    seconds: Annotated[float | None, typer.Option(help=_SECONDS_HELP)] = None,
    steps: Annotated[
        int | None,
        typer.Option(help="Candidates for a puzzle, on average. A seed then always finds the same."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the search.")] = 0,
    jobs: flags.ThreadsFlag = None,
    executor: flags.ExecutorFlag = "local",
    game_options: flags.GameOptionsFlag = None,
    executor_options: flags.ExecutorOptionsFlag = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Search for better solutions than these, verify them, and write them as a run."""
    with search_progress() as watcher:
        improvements = improve(
            *paths or (),
            game=game,
            suite=suite,
            puzzles=puzzles or (),
            game_options=flags.assignments(game_options),
            seconds=seconds,
            steps=steps,
            seed=seed,
            jobs=jobs,
            executor=executor,
            executor_options=flags.assignments(executor_options),
            out=out,
            watcher=watcher,
        )
    if as_json:
        for each in improvements:
            say_json(to_json(each))
    else:
        _say_improvements(improvements)
    for each in improvements:
        if each.error:
            say(f"{each.puzzle}: {each.error}", aside=True)
    if any(each.error for each in improvements) or not any(each.after for each in improvements):
        raise typer.Exit(1)


def _say_improvements(improvements: Sequence[Improvement]) -> None:
    run = Run(improvements[0].run)
    objectives = run.game.objectives
    rows = [_row(each, objectives) for each in improvements]
    titles = ["puzzle", *(f"best {o.name}" for o in objectives), "better", "new points", ""]
    say_table([titles, *rows], "<" + ">" * (len(objectives) + 2))
    say()
    finds, new = sum(len(each.finds) for each in improvements), sum(len(each.new) for each in improvements)
    improved = sum(bool(each.finds) for each in improvements)
    records = sum(bool(each.records) for each in improvements)
    candidates = sum(each.candidates for each in improvements)
    seconds = sum(each.seconds for each in improvements)
    facts = [
        ("better", f"{plural(finds, 'solution')} on {improved} of {plural(len(improvements), 'puzzle')}"),
        ("mean change", ", ".join(filter(None, (_mean_change(improvements, o) for o in objectives)))),
        ("new", f"{plural(new, 'point')}, with a record on {plural(records, 'puzzle')}"),
        ("searched", f"{candidates:,} candidates in {seconds:,.1f} s of CPU"),
        ("solutions", str(run.path / "solutions")),
    ]
    references = (run.game.reference_for(puzzle) for puzzle in run.puzzles)
    has_records = any(reference and holds_records(reference) for reference in references)
    say_table([fact for fact in facts if has_records or fact[0] != "new"])
    _say_new_points(improvements)


def _say_new_points(improvements: Sequence[Improvement]) -> None:
    """Records come last, where a long list leaves them in sight."""
    new = [(each.run / find.file, find) for each in improvements for find in each.finds if find.is_new]
    if not new:
        return
    new.sort(key=lambda pair: bool(pair[1].records))
    say()
    for path, find in new:
        say(f"record in {' and '.join(find.records)}: {path}" if find.records else f"new point: {path}")
    path, find = new[-1]
    if Path(find.start).is_file():
        say(f"\nTo see what changed: wbench show {quoted(path)} --against {quoted(Path(find.start))}")


def _row(each: Improvement, objectives: Sequence[Objective]) -> list[str]:
    counts = [str(count) if count else "" for count in (len(each.finds), len(each.new))]
    record = f"record in {' and '.join(each.records)}" if each.records else ""
    return [each.puzzle, *(_change(each, objective) for objective in objectives), *counts, record]


def _change(each: Improvement, objective: Objective) -> str:
    if not (each.before and each.after):
        return "no clean start"
    before, after = best_value(each.before, objective), best_value(each.after, objective)
    return number(before) if before == after else f"{number(before)} -> {number(after)}"


def _mean_change(improvements: Sequence[Improvement], objective: Objective) -> str:
    """The geometric mean over the puzzles of the best value after to the best before."""
    pairs = [
        (best_value(each.before, objective), best_value(each.after, objective))
        for each in improvements
        if each.before and each.after
    ]
    ratios = [after / before for before, after in pairs if before > 0 and after > 0]
    return f"{objective.name} {statistics.geometric_mean(ratios) - 1:+z.1%}" if ratios else ""

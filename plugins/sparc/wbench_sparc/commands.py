"""`wbench sparc …`"""

import json
import secrets
import sys
from pathlib import Path
from typing import Annotated

import typer

from wbench import UsageError, load_suite, unknown
from wbench.cli import (
    CountFlag,
    ExecutorFlag,
    ExecutorOptionsFlag,
    GeneratorSeedFlag,
    ThreadsFlag,
    WitnessesFlag,
    write_suite,
)
from wbench.kit import Workers, plural
from wbench_sparc.formats.records import board_of
from wbench_sparc.game import Sparc
from wbench_sparc.model.board import LEVELS, Rule

app = typer.Typer(name="sparc", help="Generate and solve SPaRC puzzles.", no_args_is_help=True)


@app.command()
def generate(
    count: CountFlag = 100,
    seed: GeneratorSeedFlag = None,
    level: Annotated[
        list[int] | None,
        typer.Option(min=1, max=LEVELS[-1], help="A level to make; repeatable.", show_default="1 to 5"),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Use exactly these rules; repeatable. One of {', '.join(Rule)}.",
            show_default="the test set's mix",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A new file, or one that the same command left unfinished.", show_default="standard output"
        ),
    ] = None,
    jobs: ThreadsFlag = None,
    witnesses: WitnessesFlag = None,
    executor: ExecutorFlag = "local",
    executor_options: ExecutorOptionsFlag = None,
) -> None:
    """Make fresh puzzles, each proven solvable, as JSON Lines in the data set's format."""
    from wbench_sparc.generator import BoardMaker

    rules = frozenset(_rule(name) for names in rule for name in names.split(",")) if rule else None
    maker = BoardMaker(Sparc(), rules)
    if out:
        write_suite(
            maker,
            seed=seed,
            count=count,
            level=level,
            jobs=jobs,
            out=out,
            witnesses=witnesses,
            executor=executor,
            executor_options=executor_options,
        )
    elif witnesses or executor != "local" or executor_options:
        raise UsageError("--witnesses and --executor need --out.")
    else:
        with Workers(jobs) as workers:
            made = maker.puzzles(secrets.randbits(128) if seed is None else seed, count, level or (), workers)
            sys.stdout.writelines(maker.line(each.puzzle) for each in made)


@app.command()
def solve(
    file: Annotated[str, typer.Argument(help="A JSON Lines file of puzzles, or a suite's name.")],
    puzzle: Annotated[list[str] | None, typer.Option(help="Only this id; repeatable.")] = None,
    max_solutions: Annotated[int, typer.Option(min=1, help="Give up on a puzzle that has more.")] = 100_000,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a puzzle.")] = False,
) -> None:
    """List all solutions of each puzzle, found from the rules. Exits with 1 if a puzzle meets a limit."""
    from wbench_sparc.sim.solver import SearchLimitError, all_solutions

    boards = {entry.id: board_of(entry) for entry in load_suite(Sparc(), file)}
    for name in puzzle or ():
        if name not in boards:
            raise UsageError(unknown("puzzle", name, boards))
    complete = True
    for name in puzzle or boards:
        try:
            found = all_solutions(boards[name], max_solutions)
        except SearchLimitError as limit:
            print(f"{name}: {limit}", file=sys.stderr)
            complete = False
            continue
        if as_json:
            print(json.dumps({"id": name, "solutions": found}))
        else:
            print(f"{name}: {plural(len(found), 'solution')}")
            sys.stdout.writelines(f"  {list(line)}\n" for line in found)
    raise typer.Exit(0 if complete else 1)


@app.command()
def lm_eval_path() -> None:
    """Print the folder of the lm-evaluation-harness task `wbench_sparc`, for its --include_path."""
    print(Path(__file__).parent / "lm_eval_task")


def _rule(name: str) -> Rule:
    try:
        return Rule(name.strip().lower())
    except ValueError:
        raise UsageError(unknown("rule", name, [rule.value for rule in Rule])) from None

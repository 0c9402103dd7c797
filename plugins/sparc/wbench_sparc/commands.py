"""`wbench sparc …`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from wbench import UsageError, load_suite, printable, unknown
from wbench.cli import ThreadsFlag, progress_bars
from wbench.kit import plural
from wbench_sparc.formats.records import board_of, write_record
from wbench_sparc.game import Sparc
from wbench_sparc.model.board import LEVELS, Rule

app = typer.Typer(name="sparc", help="Generate and solve SPaRC puzzles.", no_args_is_help=True)


@app.command()
def generate(
    count: Annotated[int, typer.Option(min=1, help="How many puzzles. They take the levels in turn.")] = 100,
    seed: Annotated[
        int, typer.Option(help="One seed always gives the same puzzles. 0 gives the default suite.")
    ] = 1,
    level: Annotated[
        list[int] | None, typer.Option(min=1, max=5, help="A level to make; repeatable.", show_default="all")
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Use exactly these rules; repeatable. One of {', '.join(Rule)}.",
            show_default="the test set's mix",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new file to write.", show_default="standard output")
    ] = None,
    jobs: ThreadsFlag = None,
) -> None:
    """Make fresh puzzles with all their solutions, as JSON Lines in the data set's format."""
    from wbench_sparc.generator import generate

    if out and out.exists():
        raise UsageError(f"{out} exists. Choose another --out.")
    rules = frozenset(_rule(name) for names in rule for name in names.split(",")) if rule else None
    made = generate(seed, list(dict.fromkeys(level or LEVELS)), count, rules, jobs)
    lines = (json.dumps(write_record(*puzzle), separators=(",", ":")) + "\n" for puzzle in made)
    if out is None:
        sys.stdout.writelines(lines)
        return
    try:
        with out.open("x", encoding="utf-8", newline="\n") as file, progress_bars() as show:
            for done, line in enumerate(lines, start=1):
                file.write(line)
                show("suite", "sparc", done / count, f"{done}/{count}")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None
    except UsageError:
        out.unlink()
        raise
    print(f"Wrote {plural(count, 'puzzle')} to {printable(str(out))}.", file=sys.stderr)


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

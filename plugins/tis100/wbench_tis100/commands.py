"""`wbench tis100 …`"""

from pathlib import Path
from typing import Annotated

import typer

from wbench import Puzzle, UsageError, load_suite, printable, verify
from wbench.cli import (
    CountFlag,
    GeneratorSeedFlag,
    LevelFlag,
    SuiteFlag,
    SuiteOutFlag,
    ThreadsFlag,
    WitnessesFlag,
    write_suite,
)
from wbench_tis100.game import Tis100
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import FIXED_TESTS, SEED_COUNT, Board
from wbench_tis100.model.rules import CYCLE_LIMIT, SAVE_CYCLE_LIMIT, SKIPPED, MachineOutcome

app = typer.Typer(
    name="tis100", help="Make fresh TIS-100 puzzles, and step through programs.", no_args_is_help=True
)


@app.command()
def generate(
    out: SuiteOutFlag,
    seed: GeneratorSeedFlag = None,
    count: CountFlag = 100,
    level: LevelFlag = None,
    jobs: ThreadsFlag = None,
    witnesses: WitnessesFlag = None,
    lua: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Also write each puzzle here as a spec for the real game."
        ),
    ] = None,
) -> None:
    """Write a suite of new puzzles, each proven solvable and with a reference frontier."""
    from wbench_tis100.generator.drafts import generator
    from wbench_tis100.generator.specs import save_spec

    write_suite(
        generator(Tis100()),
        seed=seed,
        count=count,
        level=level,
        jobs=jobs,
        out=out,
        witnesses=witnesses,
        on_puzzle=(lambda made: save_spec(made.puzzle, lua)) if lua else None,
    )


@app.command()
def step(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="A save.")],
    seed: Annotated[
        int | None, typer.Option(min=0, max=SEED_COUNT - 1, help="Run the random test of this seed.")
    ] = None,
    test: Annotated[
        int | None, typer.Option(min=1, max=FIXED_TESTS, help="Run this fixed test.", show_default="1")
    ] = None,
    start: Annotated[
        int | None,
        typer.Option("--from", min=0, help="The first cycle to show.", show_default="the test's last cycles"),
    ] = None,
    cycles: Annotated[int, typer.Option(min=1, help="How many cycles to show.")] = 5,
    puzzle: Annotated[str | None, typer.Option(help="The puzzle, if the file's name does not tell.")] = None,
    suite: SuiteFlag = None,
) -> None:
    """Show one test of a save, and then every node, stack and stream, cycle by cycle."""
    from wbench_tis100.play import views
    from wbench_tis100.sim.failures import describe_outcome
    from wbench_tis100.sim.machine import Machine
    from wbench_tis100.sim.random_tests import random_test_limit
    from wbench_tis100.testgen.generate import generate as generate_tests

    if seed is not None and test is not None:
        raise UsageError("Give --seed or --test, not both.")
    found, program, cycle_score = _read_save(file, suite, puzzle)
    board = Board.of(found)
    if seed is None:
        title, seed, limit = f"Test {test or 1}", board.fixed_seeds[(test or 1) - 1], SAVE_CYCLE_LIMIT
    else:
        title, limit = f"Seed {seed}", random_test_limit(cycle_score)
    [values] = generate_tests(board, [seed])
    if values[0, 0] == SKIPPED:
        raise UsageError(f"{found.id} has no test for the seed {seed}.")
    if start is None:
        finished = Machine(board, program, values, limit)
        finished.run()
        start = max(0, finished.cycle - cycles + 1)
    print(printable(views.describe_test(board, values, title)))
    machine = Machine(board, program, values, limit)
    machine.run(start)
    for _ in range(cycles):
        print(printable(f"\n{title}: {describe_outcome(machine)}\n{views.describe_state(machine)}"))
        if machine.outcome != MachineOutcome.UNDECIDED:
            break
        machine.run(1)


def _read_save(file: Path, suite: str | None, puzzle_id: str | None) -> tuple[Puzzle, Program, int]:
    """A save's puzzle, program and cycle score. One that fails gets the leaderboard's limit as its score."""
    game = Tis100()
    [verified] = verify(file, game=game, suite=suite, puzzle=puzzle_id, quick=True)
    verdict = verified.verdict
    if verdict.status == "illegal":
        raise UsageError(f"{file}: {verdict.message}")
    listed = [*(load_suite(game, suite) if suite else ()), *game.known_puzzles()]
    puzzle = next((puzzle for puzzle in listed if puzzle.id == verified.puzzle), None) or game.puzzle_beside(
        file
    )
    assert puzzle is not None
    [text] = game.format.split(file)
    return (
        puzzle,
        game.format.read(text, puzzle),
        int(verdict.score["cycles"]) if verdict.score else CYCLE_LIMIT,
    )

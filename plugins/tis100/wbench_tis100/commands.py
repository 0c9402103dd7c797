"""`wbench tis100 …`"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from wbench import Puzzle, UsageError, Verified, frontier, load_suite, printable, verify
from wbench.cli import (
    CountFlag,
    ExecutorFlag,
    ExecutorOptionsFlag,
    GeneratorSeedFlag,
    LevelFlag,
    SuiteFlag,
    SuiteOutFlag,
    ThreadsFlag,
    WitnessesFlag,
    write_suite,
)
from wbench_tis100.formats.slots import fill_slots
from wbench_tis100.game import Tis100
from wbench_tis100.model.program import OBJECTIVES, Program
from wbench_tis100.model.puzzles import FIXED_TESTS, SEED_COUNT, Board
from wbench_tis100.model.rules import CYCLE_LIMIT, SAVE_CYCLE_LIMIT, SKIPPED, MachineOutcome

app = typer.Typer(
    name="tis100",
    help="Make fresh TIS-100 puzzles, step through programs, and put them into the game.",
    no_args_is_help=True,
)


@app.command()
def generate(
    out: SuiteOutFlag,
    seed: GeneratorSeedFlag = None,
    count: CountFlag = 100,
    level: LevelFlag = None,
    jobs: ThreadsFlag = None,
    executor: ExecutorFlag = "local",
    executor_options: ExecutorOptionsFlag = None,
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
        executor=executor,
        executor_options=executor_options,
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


@app.command()
def save(
    paths: Annotated[list[Path], typer.Argument(help="Runs, or other files and folders of solutions.")],
    into: Annotated[
        Path,
        typer.Option(metavar="FOLDER", file_okay=False, help="The game's save folder, or the one above it."),
    ],
    suite: SuiteFlag = None,
) -> None:
    """Put each puzzle's best programs into its free slots in the game. No save is replaced."""
    if not into.is_dir():
        raise UsageError(f"The folder {into} does not exist.")
    folder, game = into / "save" if (into / "save").is_dir() else into, Tis100()
    by_puzzle = defaultdict(list)
    for found in verify(*paths, game=game, suite=suite):
        if found.verdict.counts:
            by_puzzle[found.puzzle].append(found)
        else:
            print(printable(f"Left out {found.path}: {found.verdict.message}"), file=sys.stderr)
    if not by_puzzle:
        raise UsageError("None of the solutions passes, so there is nothing to write.")
    for solutions in by_puzzle.values():
        best = _most_wanted_first(solutions)
        puzzle = _puzzle_of(best[0], suite)
        programs = [_program_of(found, puzzle) for found in best]
        for found, (slot, is_new) in zip(best, fill_slots(folder, puzzle, programs), strict=True):
            outcome = f"{'written to' if is_new else 'already in'} {slot}" if slot else "no slot is free"
            print(printable(f"{found.path}: {outcome}"))


def _most_wanted_first(solutions: Sequence[Verified]) -> list[Verified]:
    """The frontier: new points, and among those and the rest first the best in each objective."""
    kept = [solutions[at] for at in frontier([found.verdict for found in solutions], OBJECTIVES)]
    scores = [tuple((found.verdict.score or {}).values()) for found in kept]
    ends = {min(scores, key=lambda score: (score[at], score)) for at in range(len(OBJECTIVES))}
    order = sorted(
        range(len(kept)), key=lambda n: (kept[n].frontier != "new", scores[n] not in ends, scores[n])
    )
    return [kept[n] for n in order]


def _read_save(file: Path, suite: str | None, puzzle_id: str | None) -> tuple[Puzzle, Program, int]:
    """A save's puzzle, program and cycle score. One that fails gets the leaderboard's limit as its score."""
    [found] = verify(file, game=Tis100(), suite=suite, puzzle=puzzle_id, quick=True)
    verdict = found.verdict
    if verdict.status == "illegal":
        raise UsageError(f"{file}: {verdict.message}")
    puzzle = _puzzle_of(found, suite)
    return puzzle, _program_of(found, puzzle), int(verdict.score["cycles"]) if verdict.score else CYCLE_LIMIT


def _puzzle_of(found: Verified, suite: str | None) -> Puzzle:
    game = Tis100()
    listed = [*(load_suite(game, suite) if suite else ()), *game.known_puzzles()]
    puzzle = next((each for each in listed if each.id == found.puzzle), None) or game.puzzle_beside(
        found.path
    )
    if puzzle is None:
        raise UsageError(f"{found.puzzle} is not built in. Give its suite with --suite.")
    return puzzle


def _program_of(found: Verified, puzzle: Puzzle) -> Program:
    return Tis100.format.read(Tis100.format.split(found.path)[found.index], puzzle)

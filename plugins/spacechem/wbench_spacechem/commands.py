"""`wbench spacechem …`"""

import functools
import sys
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from attrs import evolve

from wbench import UsageError, Verified, frontier, load_suite, printable, unknown, verify
from wbench.cli import (
    CountFlag,
    ExecutorFlag,
    ExecutorOptionsFlag,
    GeneratorSeedFlag,
    LevelFlag,
    SuiteOutFlag,
    ThreadsFlag,
    WitnessesFlag,
    write_suite,
)
from wbench.kit import plural
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.files import ExportFormat, SaveFormat
from wbench_spacechem.formats.levels import encode
from wbench_spacechem.formats.puzzles import built_in, level
from wbench_spacechem.formats.saves import write_save
from wbench_spacechem.game import SpaceChem
from wbench_spacechem.model.legality import with_own_reactor
from wbench_spacechem.model.solution import Score, Solution

app = typer.Typer(
    name="spacechem",
    help="Generate levels, and take levels and solutions into the game.",
    no_args_is_help=True,
)


class Kind(StrEnum):
    RESEARCH = "research"
    PRODUCTION = "production"


class Objective(StrEnum):
    CYCLES = "cycles"
    REACTORS = "reactors"
    SYMBOLS = "symbols"


@app.command()
def generate(
    out: SuiteOutFlag,
    seed: GeneratorSeedFlag = None,
    count: CountFlag = 100,
    kind: Annotated[
        Kind, typer.Option(help="Levels of one reactor, or of several on a map.")
    ] = Kind.RESEARCH,
    level: LevelFlag = None,
    jobs: ThreadsFlag = None,
    witnesses: WitnessesFlag = None,
    executor: ExecutorFlag = "local",
    executor_options: ExecutorOptionsFlag = None,
) -> None:
    """Make fresh levels, each proven solvable and with a reference to score against."""
    from wbench_spacechem.generator import production, research

    generator = production.generator if kind is Kind.PRODUCTION else research.generator
    write_suite(
        generator(SpaceChem()),
        seed=seed,
        count=count,
        level=level,
        jobs=jobs,
        out=out,
        witnesses=witnesses,
        executor=executor,
        executor_options=executor_options,
    )


@app.command()
def code(
    puzzle: Annotated[str, typer.Argument(help="The id of a generated level.")],
    suite: Annotated[str, typer.Option(help="The file that `generate` wrote, or a suite's name.")] = "fresh",
) -> None:
    """Print a level's code, which the Community Edition imports."""
    by_id = {each.id: each for each in load_suite(SpaceChem(), suite)}
    if puzzle not in by_id:
        raise UsageError(unknown("puzzle", puzzle, by_id))
    print(encode(dict(by_id[puzzle].data)), end="")


@app.command()
def save(
    paths: Annotated[list[Path], typer.Argument(help="Runs, or other files and folders of solutions.")],
    profile: Annotated[Path, typer.Option(help="A .user file of the game. It is only read.")],
    out: Annotated[Path, typer.Option(help="The new .user file.")],
    best: Annotated[
        Objective, typer.Option(help="Which solution of a level the game shows.")
    ] = Objective.CYCLES,
) -> None:
    """Write each level's frontier into a new copy of a profile. This was not tried in the game."""
    if out.exists():
        raise UsageError(f"{out} exists. Choose another --out.")
    by_level = defaultdict(list)
    for found in verify(*paths, game=SpaceChem()):
        if found.puzzle and built_in(found.puzzle) and found.verdict.counts:
            by_level[found.puzzle].append(found)
        else:
            why = found.verdict.message if not found.verdict.counts else "Its level is not built in."
            print(printable(f"Left out {found.path}: {why}"), file=sys.stderr)
    if not by_level:
        raise UsageError("None of the solutions passes, so there is nothing to write.")

    @functools.cache
    def texts_in(path: Path) -> list[str]:
        is_save = path.name.lower().endswith(SaveFormat.suffixes)
        return list((SaveFormat() if is_save else ExportFormat()).split(path))

    def scored(found: Verified) -> Solution:
        return evolve(exports.read(texts_in(found.path)[found.index]), claimed=_score(found))

    solutions = {}
    for level_id, passed in by_level.items():
        kept = [passed[at] for at in frontier([found.verdict for found in passed], SpaceChem.objectives)]
        kept.sort(key=lambda found: (getattr(_score(found), best), _score(found)))
        solutions[level_id] = [with_own_reactor(level(level_id), scored(found)) for found in kept]
    write_save(profile, out, solutions)
    written, levels = plural(sum(map(len, solutions.values())), "solution"), plural(len(solutions), "level")
    print(printable(f"Wrote {written} of {levels} to {out}."), file=sys.stderr)


def _score(found: Verified) -> Score:
    return Score(**{name: int(value) for name, value in (found.verdict.score or {}).items()})

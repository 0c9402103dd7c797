"""What the commands `wbench GAME generate` share."""

import contextlib
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from wbench._contract.errors import UsageError
from wbench._episode.judge import file_names
from wbench._episode.spec import EpisodeSpec
from wbench._store.files import writing
from wbench._store.folder import claim_folder
from wbench.cli._output import say
from wbench.cli._progress import progress_bars
from wbench.kit import Generated, Generator, plural
from wbench.kit._suites import puzzle_line

_SEED_FILE = ".seed"
_SEED_HELP = "One seed always gives the same suite. By default it is drawn in secret."
_WITNESSES_HELP = "A new folder for solutions, and for the seed. Keep it from the agents that you evaluate."

GeneratorSeedFlag = Annotated[int | None, typer.Option("--seed", help=_SEED_HELP)]
CountFlag = Annotated[
    int, typer.Option("--count", min=1, max=1_000_000, help="How many puzzles. They take the levels in turn.")
]
LevelFlag = Annotated[
    list[int] | None, typer.Option("--level", help="A level to make. Repeat it for more.", show_default="all")
]
SuiteOutFlag = Annotated[Path, typer.Option("--out", metavar="FILE.jsonl", help="A new file for the suite.")]
WitnessesFlag = Annotated[Path | None, typer.Option("--witnesses", metavar="DIR", help=_WITNESSES_HELP)]


def write_suite(
    generator: Generator,
    *,
    seed: int | None,
    count: int,
    level: Sequence[int] | None,
    jobs: int | None,
    out: Path,
    witnesses: Path | None,
    on_puzzle: Callable[[Generated], None] | None = None,
) -> None:
    """Generate a suite with a progress bar. After an interrupt, the file holds the puzzles made so far."""
    if out.exists():
        raise UsageError(f"{out} exists. Choose another --out.")
    if witnesses and witnesses.exists() and (not witnesses.is_dir() or any(witnesses.iterdir())):
        raise UsageError(f"{witnesses} exists and is not empty. Choose another folder for --witnesses.")
    game, seed = generator.game, secrets.randbits(128) if seed is None else seed
    puzzles = generator.puzzles(seed, count, level or (), jobs)
    with contextlib.closing(puzzles), progress_bars() as show:
        show("suite", game.name, 0, f"0/{count}")
        for done, made in enumerate(puzzles, start=1):
            if witnesses:
                if done == 1:
                    claim_folder(witnesses)
                    _write(witnesses / _SEED_FILE, f"{seed}\n", "x")
                names = file_names(EpisodeSpec(game, made.puzzle), [verdict for _, verdict in made.solutions])
                for name, (text, _) in zip(names, made.solutions, strict=True):
                    _write(witnesses / name, text, "x")
            if on_puzzle:
                on_puzzle(made)
            _write(out, puzzle_line(game, made.puzzle), "x" if done == 1 else "a")
            show("suite", game.name, done / count, f"{done}/{count}")
    say(f"Wrote {plural(count, 'puzzle')} to {out}. A search made their references.", aside=True)


def _write(path: Path, text: str, mode: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8", newline="") as file:
            file.write(text)

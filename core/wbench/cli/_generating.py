"""What the commands `wbench GAME generate` share."""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import attrs
import typer

from wbench._contract.codec import from_json
from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._episode.judge import file_names
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._store.files import DAMAGE, append_line, read_lines, replace_file, write_json, writing
from wbench._store.folder import RunFolder
from wbench.cli._flags import assignments
from wbench.cli._output import say
from wbench.cli._progress import progress_bars
from wbench.kit import Generated, Generator, plural
from wbench.kit._generating import SuiteMaker

_SEED_FILE = ".seed"
_SEED_HELP = "One seed always gives the same suite. By default it is drawn in secret."
_OUT_HELP = "A new file for the suite, or one that the same command left unfinished."
_WITNESSES_HELP = "A new folder for solutions, and for the seed. Keep it from the agents that you evaluate."

GeneratorSeedFlag = Annotated[int | None, typer.Option("--seed", help=_SEED_HELP)]
CountFlag = Annotated[
    int, typer.Option("--count", min=1, max=1_000_000, help="How many puzzles. They take the levels in turn.")
]
LevelFlag = Annotated[
    list[int] | None, typer.Option("--level", help="A level to make. Repeat it for more.", show_default="all")
]
SuiteOutFlag = Annotated[Path, typer.Option("--out", metavar="FILE.jsonl", help=_OUT_HELP)]
WitnessesFlag = Annotated[Path | None, typer.Option("--witnesses", metavar="DIR", help=_WITNESSES_HELP)]


@attrs.frozen
class _Order:
    """What a suite was asked to be. The fields after `game` are named as their flags are."""

    game: str
    seed: int
    count: int
    level: tuple[int, ...]
    witnesses: str | None


class _Entry(NamedTuple):
    """A puzzle that was made: the digest of its line, and how to go on after it."""

    digest: str
    bookmark: Any


def write_suite(
    generator: SuiteMaker,
    *,
    seed: int | None,
    count: int,
    level: Sequence[int] | None,
    jobs: int | None,
    out: Path,
    witnesses: Path | None,
    on_puzzle: Callable[[Generated], None] | None = None,
    executor: str = "local",
    executor_options: list[str] | None = None,
) -> None:
    """Generate a suite with a progress bar. `executor_options` are as the flag `-e` gives them.

    After an interrupt, the file holds the puzzles made so far, and the same call goes on from there.
    """
    game = generator.game
    game.check_ready()
    asked = _Order(
        f"{game.name} {game.version}",
        secrets.randbits(128) if seed is None else seed,
        count,
        tuple(level or ()),
        str(witnesses.resolve()) if witnesses else None,
    )
    place = registry().executor(executor).configure(assignments(executor_options))
    suite = _SuiteFile(out)
    with suite.held(), place.open_workers(jobs) as workers, progress_bars() as show:
        order = suite.go_on(asked, any_seed=seed is None) if out.exists() else suite.begin(asked)
        show("suite", game.name, len(suite.done) / count, f"{len(suite.done)}/{count}")
        bookmarks = [entry.bookmark for entry in suite.done[:-1]]
        rest = generator.puzzles(order.seed, count, order.level, workers, bookmarks)
        with contextlib.closing(rest):
            # Making the last one again shows whether this is still the generator that made it.
            suite.cut_after_done(generator.line(next(rest).puzzle) if suite.done else None)
            for number, made in enumerate(rest, start=len(suite.done) + 1):
                if number == 1:
                    suite.create(order)
                if witnesses:
                    _write_witnesses(game, made, witnesses)
                if on_puzzle:
                    on_puzzle(made)
                suite.append(generator.line(made.puzzle), made.bookmark)
                show("suite", game.name, number / count, f"{number}/{count}")
    note = " A search made their references." if isinstance(generator, Generator) else ""
    say(f"Wrote {plural(count, 'puzzle')} to {out}.{note}", aside=True)


class _SuiteFile:
    """A suite in the making. Until it is whole, a private folder beside it holds its order and a journal.

    Attributes:
        done: The puzzles that an earlier call wrote.
    """

    def __init__(self, out: Path) -> None:
        self._out, self._folder = out, out.parent / f".{out.name}.unfinished"
        self._order, self._journal = self._folder / "order.json", self._folder / "journal.jsonl"
        self.done: list[_Entry] = []
        self._whole_bytes = 0

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Hold the one right to write. The folder stays only if there is something to go on with."""
        if self._out.exists() and not self._order.exists():
            raise UsageError(f"{self._out} exists. Choose another --out.")
        with writing(self._out):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with contextlib.ExitStack() as lock:
            lock.enter_context(RunFolder(self._folder).locked())
            is_whole = False
            try:
                yield
                is_whole = True
            finally:
                lock.close()  # Windows removes no file that is open.
                if is_whole or not self._out.exists():
                    shutil.rmtree(self._folder, ignore_errors=True)

    def begin(self, order: _Order) -> _Order:
        witnesses = Path(order.witnesses) if order.witnesses else None
        if witnesses and witnesses.exists() and (not witnesses.is_dir() or any(witnesses.iterdir())):
            raise UsageError(f"{witnesses} exists and is not empty. Choose another folder for --witnesses.")
        write_json(self._order, order)
        return order

    def go_on(self, asked: _Order, any_seed: bool) -> _Order:
        """The stored order, if it is the one asked for and the file holds what the journal says."""
        try:
            order = from_json(json.loads(self._order.read_bytes()), _Order)
            entries = list(read_lines(self._journal, lambda row: _Entry(*row)))
            with self._out.open("rb") as file:
                lines = [(_digest(line), len(line)) for line in file if line.endswith(b"\n")]
        except (OSError, *DAMAGE) as error:
            raise self._refusal(f"cannot be read ({type(error).__name__})") from None
        asked = attrs.evolve(asked, seed=order.seed) if any_seed else asked
        for name, value in attrs.asdict(order, recurse=False).items():
            if value != getattr(asked, name):
                setting = "game" if name == "game" else f"--{name}"
                raise self._refusal(f"was begun with another {setting}, which going on needs too")
        self.done, self._whole_bytes = entries[: len(lines)], sum(size for _, size in lines)
        is_foreign = not entries and self._out.stat().st_size
        if is_foreign or [entry.digest for entry in self.done] != [digest for digest, _ in lines]:
            raise self._refusal("was changed since")
        return order

    def cut_after_done(self, last_line: str | None) -> None:
        """Drop what a kill tore. `last_line` is what the generator now makes of the last puzzle done."""
        if last_line and _digest(last_line.encode()) != self.done[-1].digest:
            raise self._refusal("was begun with other options, or by another version of wbench")
        if self._out.exists():
            with writing(self._out):
                os.truncate(self._out, self._whole_bytes)
        replace_file(self._journal, (json.dumps(entry) + "\n" for entry in self.done))

    def create(self, order: _Order) -> None:
        """Only once there is a puzzle, so that a refusal leaves nothing behind."""
        _write(self._out, b"")
        if order.witnesses:
            _write(Path(order.witnesses, _SEED_FILE), f"{order.seed}\n".encode())

    def append(self, line: str, bookmark: Any) -> None:
        append_line(self._journal, json.dumps(_Entry(_digest(line.encode()), bookmark)) + "\n")
        append_line(self._out, line)

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(
            f"{self._out} is unfinished, and {cause}. To begin anew, delete it or choose another --out."
        )


def _write_witnesses(game: Game, made: Generated, folder: Path) -> None:
    names = file_names(EpisodeSpec(game, made.puzzle), [verdict for _, verdict in made.solutions])
    for name, (text, _) in zip(names, made.solutions, strict=True):
        _write(folder / name, game.format.to_bytes(text))


def _write(path: Path, data: bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()[:16]

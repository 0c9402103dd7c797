"""The agent that plays saved solutions through a game's tools."""

import asyncio
import contextlib
import functools
import logging
import threading
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.game import Game
from wbench._contract.options import option
from wbench._contract.records import Puzzle
from wbench._episode.agent import Agent, Play
from wbench._episode.seat import Seat
from wbench._solutions.finder import Finder, SolutionText
from wbench.hookspecs import hookimpl
from wbench.kit import plural

_log = logging.getLogger("wbench")


@attrs.frozen
class Replay(Agent):
    """Plays saved solutions through the tools. A puzzle with no file is unsolved."""

    name = "replay"

    from_: Path | None = option(None, "A folder of solutions, or one file. Without it, the game's examples.")

    @property
    def marks(self) -> tuple[str, ...]:
        return ("replayed solutions",) if self.from_ else ("demonstration",)

    def check(self, game: Game) -> None:
        self._source(game)

    @contextlib.asynccontextmanager
    async def open(self, game: Game) -> AsyncIterator[Play]:
        files = _SolutionFiles(game, self._source(game))
        yield functools.partial(_play, files)
        if self.from_:
            files.warn_of_unplayed()

    async def play(self, seat: Seat) -> None:
        await _play(_SolutionFiles(seat.game, self._source(seat.game)), seat)

    def _source(self, game: Game) -> Path:
        source = self.from_ or game.examples
        if source is None:
            raise UsageError(f"{game.name} ships no solutions to replay. Give -a from=DIR, or another agent.")
        if not source.exists():
            raise UsageError(f"{source} does not exist.")
        if source.is_dir() and not any(Finder([game]).files(source)):
            raise UsageError(f"No {game.name} solution files in {source}.")
        return source


class _SolutionFiles:
    """A folder's solutions. It is read once for all of the game's own puzzles, and once more for others."""

    def __init__(self, game: Game, source: Path) -> None:
        self._game, self._source, self._is_file = game, source, source.is_file()
        self._lock = threading.Lock()
        self._asked_for: set[str] = set()
        self._replayed: set[tuple[Path, int]] = set()
        self._finder = Finder([game], lambda _: list(self._known.values()))

    def solutions(self, puzzle: Puzzle) -> list[SolutionText]:
        with self._lock:
            found = self._for_known if puzzle.id in self._known else self._for_other(puzzle)
            found = [each for each in found if each.puzzle and each.puzzle.id == puzzle.id]
            self._asked_for.add(puzzle.id)
            self._replayed.update((each.path, each.index) for each in found)
        return found

    def warn_of_unplayed(self) -> None:
        """Say what the run left out, and which flag takes it."""
        if not self._asked_for & self._known.keys():
            return
        left = [each for each in self._for_known if (each.path, each.index) not in self._replayed]
        known = [each.puzzle.id for each in left if each.puzzle and each.puzzle.id in self._known]
        custom = [each for each in left if self._is_for_custom_puzzle(each)]
        if known:
            suites = self._game.suites
            suite = "--suite all" if "all" in suites else f"--suite NAME ({', '.join(suites)})"
            message = "Not replayed: %s to other puzzles, such as %s. Take them with %s or --puzzle ID."
            _log.warning(message, plural(len(known), "solution"), known[0], suite)
        if custom:
            message = (
                "Not replayed: %s to puzzles that %s does not ship, such as %s. Take them with --suite FILE."
            )
            _log.warning(message, plural(len(custom), "solution"), self._game.name, custom[0].path.name)

    def _is_for_custom_puzzle(self, found: SolutionText) -> bool:
        if found.puzzle:
            return found.puzzle.id not in self._known
        return found.problem is not None and found.problem.reason == "unknown_puzzle"

    @functools.cached_property
    def _known(self) -> dict[str, Puzzle]:
        return {puzzle.id: puzzle for puzzle in self._game.known_puzzles()}

    @functools.cached_property
    def _files(self) -> list[Path]:
        return [self._source] if self._is_file else list(self._finder.files(self._source))

    @functools.cached_property
    def _for_known(self) -> list[SolutionText]:
        found = self._read(self._finder, self._files)
        for each in found:
            if each.problem and not each.puzzle and (self._is_file or each.problem.reason == "unreadable"):
                _log.warning("%s is not replayed. %s", each.path, each.problem)
        return found

    def _for_other(self, puzzle: Puzzle) -> list[SolutionText]:
        files = [file for file in self._files if self._finder.mentions(file, puzzle)]
        return self._read(Finder([self._game], lambda _: [*self._known.values(), puzzle]), files)

    def _read(self, finder: Finder, files: Sequence[Path]) -> list[SolutionText]:
        return [found for file in files for found in finder.solutions(file, is_named=self._is_file)]


async def _play(files: _SolutionFiles, seat: Seat) -> None:
    with seat.paused():
        solutions = await asyncio.to_thread(files.solutions, seat.puzzle)
    for found in solutions:
        try:
            if found.problem:
                raise found.problem
            solution = (found.format or seat.game.format).read(found.text, seat.puzzle)
        except IllegalSolution as problem:
            seat.note("skipped", f"{found.path.name}: {problem}")
            continue
        for call in seat.game.calls_for(seat.puzzle, solution):
            if (await seat.call(call.tool, call.arguments)).is_error:
                break


@hookimpl
def wbench_agents() -> list[type[Agent]]:
    return [Replay]

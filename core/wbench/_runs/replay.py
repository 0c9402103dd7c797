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
from wbench._runs.finder import Finder, Found
from wbench.hookspecs import hookimpl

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
        yield functools.partial(_play, _Shelf(game, self._source(game)))

    async def play(self, seat: Seat) -> None:
        await _play(_Shelf(seat.game, self._source(seat.game)), seat)

    def _source(self, game: Game) -> Path:
        source = self.from_ or game.examples
        if source is None:
            raise UsageError(f"{game.name} ships no solutions to replay. Give -a from=DIR, or another agent.")
        if not source.exists():
            raise UsageError(f"{source} does not exist.")
        if source.is_dir() and not any(Finder([game], lambda _: ()).files(source)):
            raise UsageError(f"No {game.name} solution files in {source}.")
        return source


class _Shelf:
    """A folder's solutions. It is read once for all of the game's own puzzles, and once more for others."""

    def __init__(self, game: Game, source: Path) -> None:
        self._game, self._source, self._is_file = game, source, source.is_file()
        self._lock = threading.Lock()
        self._finder = Finder([game], lambda _: list(self._known.values()))

    def solutions(self, puzzle: Puzzle) -> list[Found]:
        with self._lock:
            found = self._for_known if puzzle.id in self._known else self._for_other(puzzle)
        return [each for each in found if each.puzzle and each.puzzle.id == puzzle.id]

    @functools.cached_property
    def _known(self) -> dict[str, Puzzle]:
        return {puzzle.id: puzzle for puzzle in self._game.known_puzzles()}

    @functools.cached_property
    def _files(self) -> list[Path]:
        return [self._source] if self._is_file else list(self._finder.files(self._source))

    @functools.cached_property
    def _for_known(self) -> list[Found]:
        found = self._read(self._finder, self._files)
        for each in found:
            if each.problem and not each.puzzle and (self._is_file or each.problem.reason == "unreadable"):
                _log.warning("%s is not replayed. %s", each.path, each.problem)
        return found

    def _for_other(self, puzzle: Puzzle) -> list[Found]:
        files = [file for file in self._files if self._finder.mentions(file, puzzle)]
        return self._read(Finder([self._game], lambda _: [*self._known.values(), puzzle]), files)

    def _read(self, finder: Finder, files: Sequence[Path]) -> list[Found]:
        return [found for file in files for found in finder.solutions(file, is_named=self._is_file)]


async def _play(shelf: _Shelf, seat: Seat) -> None:
    with seat.paused():
        solutions = await asyncio.to_thread(shelf.solutions, seat.puzzle)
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

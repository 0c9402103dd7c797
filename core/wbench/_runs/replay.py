"""The agent that plays saved solutions through a game's tools."""

import asyncio
import contextlib
import functools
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
        return source


class _Shelf:
    """A folder's solutions, read once for all of the game's own puzzles."""

    def __init__(self, game: Game, source: Path) -> None:
        self._game, self._source = game, source
        self._lock = threading.Lock()

    def solutions(self, puzzle: Puzzle) -> list[Found]:
        with self._lock:
            found = (
                self._for_known if puzzle.id in self._known else self._read([*self._known.values(), puzzle])
            )
        return [each for each in found if each.puzzle and each.puzzle.id == puzzle.id]

    @functools.cached_property
    def _known(self) -> dict[str, Puzzle]:
        return {puzzle.id: puzzle for puzzle in self._game.known_puzzles()}

    @functools.cached_property
    def _for_known(self) -> list[Found]:
        return self._read(list(self._known.values()))

    def _read(self, puzzles: Sequence[Puzzle]) -> list[Found]:
        finder, is_file = Finder([self._game], lambda _: puzzles), self._source.is_file()
        files = [self._source] if is_file else finder.files(self._source)
        return [found for file in files for found in finder.solutions(file, is_named=is_file)]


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

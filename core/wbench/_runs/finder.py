"""Telling which game and puzzle a solution file is for: by its content, else its name, else its folder."""

import functools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.formats import SolutionFormat
from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.text import safe_name
from wbench._runs.registry import registry

_log = logging.getLogger("wbench")

_FOLDERS_UP = 2  # A run keeps repeats one folder below their puzzle's.


@attrs.frozen
class Found:
    """One solution in a file. Unless `problem` says why not, its game, format and puzzle are known."""

    path: Path
    index: int = 0
    text: str = ""
    game: Game | None = None
    format: SolutionFormat | None = None
    puzzle: Puzzle | None = None
    problem: IllegalSolution | None = None


@attrs.frozen
class _Reading:
    """A file as one format reads it."""

    game: Game
    format: SolutionFormat
    texts: Sequence[str] = ()
    problem: IllegalSolution | None = None


_Match = tuple[_Reading, Puzzle]


class Finder:
    """Finds solutions for some games. With `is_told`, each game's one puzzle holds whatever a file says."""

    def __init__(
        self, games: Sequence[Game], puzzles_of: Callable[[Game], Sequence[Puzzle]], is_told: bool = False
    ) -> None:
        self._formats = [(game, format) for game in games for format in registry().formats(game)]
        by_name = {game.name: game for game in games}
        self._puzzles = functools.cache(lambda game: puzzles_of(by_name[game]))
        self._names = functools.cache(
            lambda game: {name: p for p in self._puzzles(game) for name in (safe_name(p.id), p.id)}
        )
        self._is_told = is_told
        self._mentions = functools.cache(self._read_mentions)

    def files(self, folder: Path) -> Iterator[Path]:
        """The files under a folder that some format might read."""
        suffixes = tuple(suffix for _, format in self._formats for suffix in format.suffixes)
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            paths = (Path(parent, name) for name in sorted(names) if name.lower().endswith(suffixes))
            yield from (path for path in paths if path.is_file() and not path.name.startswith("."))

    def solutions(self, path: Path, is_named: bool) -> list[Found]:
        """The solutions in a file. One that the user did not name may turn out to hold none."""
        readings = self._readings(path)
        recognised = [r for r in readings if r.texts and r.format.recognises(r.texts[0])]
        first_of_each_game = {reading.game.name: reading for reading in reversed(recognised or readings)}
        pool = list(reversed(first_of_each_game.values()))
        if not (is_named or recognised or self._by_name(pool, path)):
            is_unreadable = all(reading.problem for reading in pool)
            if not is_unreadable:
                return []
            if not self._by_folder(pool, path):
                _log.warning("Passed over: %s", _kindest_problem(pool))
                return []
        count = max((len(reading.texts) for reading in pool), default=0)
        return [self._identify(pool, path, index) for index in range(max(count, 1))]

    def mentions(self, path: Path, puzzle: Puzzle) -> bool:
        """Whether any clue of a file could point to a puzzle. The file is read once for all puzzles."""
        names, texts = self._mentions(path)
        try:
            return any(format.puzzles_named(text, [puzzle]) for format, text in texts) or (
                puzzle.id in names or safe_name(puzzle.id) in names
            )
        except IllegalSolution:
            return True

    def _read_mentions(self, path: Path) -> tuple[set[str], list[tuple[SolutionFormat, str]]]:
        texts = [(reading.format, text) for reading in self._readings(path) for text in reading.texts]
        return {*_stems(path), *_folders(path)}, texts

    def _readings(self, path: Path) -> list[_Reading]:
        fitting = [pair for pair in self._formats if path.name.lower().endswith(pair[1].suffixes)]
        return [_read(game, format, path) for game, format in fitting or self._formats]

    def _identify(self, pool: list[_Reading], path: Path, index: int) -> Found:
        only = pool[0].game if len(pool) == 1 else None
        try:
            match = next((fits[0] for fits in self._clues(pool, path, index) if len(fits) == 1), None)
        except IllegalSolution as problem:
            return Found(path, index, game=only, problem=problem)
        if match is None:
            message = (
                "Its content, name and folder name no known puzzle. Give --game and --puzzle or --suite."
            )
            unread = _kindest_problem(pool) if pool and all(reading.problem for reading in pool) else None
            return Found(path, index, game=only, problem=unread or IllegalSolution(message, "unknown_puzzle"))
        reading, puzzle = match
        text = reading.texts[index] if index < len(reading.texts) else ""
        return Found(path, index, text, reading.game, reading.format, puzzle, reading.problem)

    def _clues(self, pool: list[_Reading], path: Path, index: int) -> Iterator[list[_Match]]:
        if self._is_told:
            yield [(reading, puzzle) for reading in pool for puzzle in self._puzzles(reading.game.name)]
        yield [
            (reading, puzzle)
            for reading in pool
            if index < len(reading.texts)
            for puzzle in reading.format.puzzles_named(reading.texts[index], self._puzzles(reading.game.name))
        ]
        yield self._by_name(pool, path)
        yield self._by_folder(pool, path)

    def _by_name(self, pool: list[_Reading], path: Path) -> list[_Match]:
        return self._first_known(pool, _stems(path))

    def _by_folder(self, pool: list[_Reading], path: Path) -> list[_Match]:
        return self._first_known(pool, _folders(path))

    def _first_known(self, pool: list[_Reading], names: Iterable[str]) -> list[_Match]:
        for name in names:
            if matches := [(r, puzzle) for r in pool if (puzzle := self._names(r.game.name).get(name))]:
                return matches
        return []


def _stems(path: Path) -> list[str]:
    """Ids can hold dots, so the longest comes first."""
    parts = path.name.split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]


def _folders(path: Path) -> list[str]:
    return [parent.name for parent in path.resolve().parents[:_FOLDERS_UP]]


def _kindest_problem(pool: list[_Reading]) -> IllegalSolution | None:
    """That of the format which takes the largest files."""
    return max(pool, key=lambda reading: reading.format.max_bytes).problem


def _read(game: Game, format: SolutionFormat, path: Path) -> _Reading:
    try:
        return _Reading(game, format, format.split(path))
    except IllegalSolution as problem:
        return _Reading(game, format, problem=problem)
    except UsageError as error:
        return _Reading(game, format, problem=IllegalSolution(str(error), "unreadable"))

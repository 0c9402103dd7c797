"""Telling which game and puzzle a solution file is for: by its content, else its name, else its folder."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import attrs

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.formats import Skipped, SolutionFormat
from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.text import safe_name
from wbench._registry import registry

_FOLDERS_UP = 2  # A run keeps repeats one folder below their puzzle's.
_NO_CLUE = "Its content, name and folder name no known puzzle. Give --game and --puzzle or --suite."


@attrs.frozen
class SolutionText:
    """One solution in a file. Unless `problem` says why not, its game, format and puzzle are known.

    Attributes:
        index: Its position in a file that holds several.
        text: What `format.read` takes.
        run_author: If it lies in a run, whom that run credits for it.
        is_played: Whether an episode saved it, so that it is held to an episode's limits.
    """

    path: Path
    index: int = 0
    text: str = ""
    game: Game | None = None
    format: SolutionFormat | None = None
    puzzle: Puzzle | None = None
    problem: IllegalSolution | None = None
    run_author: str | None = None
    is_played: bool = False

    @property
    def author(self) -> str:
        """Who made it, or nothing if that is not known."""
        if self.run_author is not None:
            return self.run_author
        return self.format.author(self.text, self.path) if self.format else ""


@attrs.frozen
class _Reading:
    """A file as one format reads it."""

    game: Game
    format: SolutionFormat
    texts: Sequence[str] = ()
    problem: IllegalSolution | None = None


_Match = tuple[_Reading, Puzzle]
_PuzzleSource = Callable[[Game], Sequence[Puzzle]]


class _Catalogue:
    """Puzzles by game, each game's loaded when it is first asked for."""

    def __init__(self, games: Sequence[Game], source: _PuzzleSource) -> None:
        by_name = {game.name: game for game in games}
        self.puzzles = functools.cache(lambda game: source(by_name[game]))
        self._by_name = functools.cache(
            lambda game: {name: p for p in self.puzzles(game) for name in (safe_name(p.id), p.id)}
        )

    def all(self, readings: Sequence[_Reading]) -> list[_Match]:
        return [(reading, puzzle) for reading in readings for puzzle in self.puzzles(reading.game.name)]

    def by_content(self, readings: Sequence[_Reading], index: int) -> list[_Match]:
        return [
            (reading, puzzle)
            for reading in readings
            if index < len(reading.texts)
            for puzzle in reading.format.puzzles_named(reading.texts[index], self.puzzles(reading.game.name))
        ]

    def by_name(self, readings: Sequence[_Reading], names: Iterable[str]) -> list[_Match]:
        """The puzzles that the first known one of `names` stands for."""
        for name in names:
            if matches := [(r, puzzle) for r in readings if (puzzle := self._by_name(r.game.name).get(name))]:
                return matches
        return []


class Finder:
    """Finds the solutions in files, for some games.

    Args:
        sources: Each gives a game's puzzles. An earlier source is searched before a later one.
        assumed: When a file is taken to be for the first source's only puzzle, whatever its clues say or
            only if it has none.
        refusals: Other games, each with the reason why its solutions cannot be verified.
    """

    def __init__(
        self,
        games: Sequence[Game],
        *sources: _PuzzleSource,
        assumed: Literal["never", "without_clues", "always"] = "never",
        refusals: Sequence[tuple[Game, IllegalSolution]] = (),
    ) -> None:
        self._refusals = {game.name: problem for game, problem in refusals}
        self._refused_formats = _formats_of(game for game, _ in refusals)
        self._formats = _formats_of(games)
        self._catalogues = [_Catalogue(games, source) for source in sources]
        self.assumed = assumed
        self._mentions = functools.cache(self._read_mentions)

    def files(self, folder: Path) -> Iterator[Path]:
        """The files under a folder that some format might read."""
        formats = [*self._formats, *self._refused_formats]
        suffixes = tuple(suffix for _, format in formats for suffix in format.suffixes)
        seen: set[str] = set()
        for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
            is_new = os.path.realpath(parent) not in seen  # A link may lead back.
            seen.add(os.path.realpath(parent))
            folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
            paths = (
                Path(parent, name) for name in sorted(names) if is_new and name.lower().endswith(suffixes)
            )
            yield from (path for path in paths if _may_be_solution(path))

    def solutions(self, path: Path, is_named: bool) -> list[SolutionText]:
        """The solutions in a file. One that the user did not name may turn out to hold none."""
        readings = self._readings(path, is_named)
        if skipped := next((r for r in readings if isinstance(r.problem, Skipped)), None):
            return [SolutionText(path, game=skipped.game, problem=skipped.problem)]
        recognised = [r for r in readings if r.texts and r.format.recognises(r.texts[0])]
        if not recognised and (refused := self._refused_game(path)):
            return [SolutionText(path, game=refused, problem=self._refusals[refused.name])]
        is_own = bool(recognised) or self._knows(readings, _stems(path))
        if not is_own and (unread := _unread_by_its_format(readings)):
            readings, is_own = [unread], True
        if not (is_named or is_own or (readings and all(reading.problem for reading in readings))):
            return []
        first_of_each_game = {reading.game.name: reading for reading in reversed(recognised or readings)}
        readings = list(reversed(first_of_each_game.values()))
        count = max((len(reading.texts) for reading in readings), default=0)
        return [self._identify(readings, path, index) for index in range(max(count, 1))]

    def _refused_game(self, path: Path) -> Game | None:
        """The one of `refusals` that the file is a solution of."""
        for game, format in _fitting(self._refused_formats, path):
            reading = _read(game, format, path)
            is_only_reader = reading.problem is not None and not _fitting(self._formats, path)
            if is_only_reader or any(map(format.recognises, reading.texts[:1])):
                return game
        return None

    def is_named_for_a_puzzle(self, path: Path) -> bool:
        return self._knows([_Reading(game, format) for game, format in self._formats], _stems(path))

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

    def _readings(self, path: Path, is_named: bool = True) -> list[_Reading]:
        formats = _fitting(self._formats, path) or (self._formats if is_named else [])
        return [_read(game, format, path) for game, format in formats]

    def _knows(self, readings: Sequence[_Reading], names: Sequence[str]) -> bool:
        return any(catalogue.by_name(readings, names) for catalogue in self._catalogues)

    def _identify(self, readings: list[_Reading], path: Path, index: int) -> SolutionText:
        only_game = readings[0].game if len(readings) == 1 else None
        try:
            match = next((fits[0] for fits in self._clues(readings, path, index) if len(fits) == 1), None)
        except IllegalSolution as problem:
            return SolutionText(path, index, game=only_game, problem=problem)
        if match is None:
            is_unreadable = readings and all(reading.problem for reading in readings)
            unread = _problem_of_widest_format(readings) if is_unreadable else None
            return SolutionText(
                path, index, game=only_game, problem=unread or IllegalSolution(_NO_CLUE, "unknown_puzzle")
            )
        reading, puzzle = match
        text = reading.texts[index] if index < len(reading.texts) else ""
        return SolutionText(path, index, text, reading.game, reading.format, puzzle, reading.problem)

    def _clues(self, readings: list[_Reading], path: Path, index: int) -> Iterator[list[_Match]]:
        """The puzzles that each clue fits, the strongest clue first."""
        if self.assumed == "always":
            yield self._catalogues[0].all(readings)
        for catalogue in self._catalogues:
            yield catalogue.by_content(readings, index)
            yield catalogue.by_name(readings, _stems(path))
        yield [(reading, puzzle) for reading in readings if (puzzle := _puzzle_beside(reading.game, path))]
        for catalogue in self._catalogues:
            yield catalogue.by_name(readings, _folders(path))
        if self.assumed == "without_clues":
            yield self._catalogues[0].all(readings)


def _formats_of(games: Iterable[Game]) -> list[tuple[Game, SolutionFormat]]:
    return [(game, format) for game in games for format in registry().formats(game)]


def _fitting(formats: Iterable[tuple[Game, SolutionFormat]], path: Path) -> list[tuple[Game, SolutionFormat]]:
    return [(game, format) for game, format in formats if path.name.lower().endswith(format.suffixes)]


def _may_be_solution(path: Path) -> bool:
    """A link that leads nowhere may have been one, but reading a pipe or a device would hang."""
    return not path.name.startswith(".") and (path.is_file() or not path.exists())


def _refuse_folder(error: OSError) -> None:
    raise UsageError(f"Cannot read {error.filename}: {error.strerror}.")


def _unread_by_its_format(readings: Sequence[_Reading]) -> _Reading | None:
    """A format that refused the file, as for its size, and that knows the text which another one read."""
    texts = [text for reading in readings for text in reading.texts[:1]]
    return next((r for r in readings if r.problem and any(map(r.format.recognises, texts))), None)


def _puzzle_beside(game: Game, path: Path) -> Puzzle | None:
    try:
        return game.puzzle_beside(path)
    except UsageError as error:
        raise IllegalSolution(str(error), "unknown_puzzle") from None


def _stems(path: Path) -> list[str]:
    """Ids can hold dots, so the longest comes first."""
    parts = path.name.split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]


def _folders(path: Path) -> list[str]:
    return [parent.name for parent in path.resolve().parents[:_FOLDERS_UP]]


def _problem_of_widest_format(readings: list[_Reading]) -> IllegalSolution | None:
    """Why the format that takes the largest files could not read this one."""
    return max(readings, key=lambda reading: reading.format.max_bytes).problem


def _read(game: Game, format: SolutionFormat, path: Path) -> _Reading:
    try:
        return _Reading(game, format, format.split(path))
    except IllegalSolution as problem:
        return _Reading(game, format, problem=problem)
    except UsageError as error:
        return _Reading(game, format, problem=IllegalSolution(str(error), "unreadable"))

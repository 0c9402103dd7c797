"""Exports and the game's saves as the engine sees them. A refusal names the export's line."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from wbench import IllegalSolution, Puzzle, Skipped, SolutionFormat, UsageError, Verdict, read_text
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.levels import LevelError
from wbench_spacechem.formats.puzzles import DEFENSE_LEVELS, built_in, custom_puzzle, is_from_file, level_of
from wbench_spacechem.formats.saves import MAX_SAVE_BYTES, SavedExport, read_save
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.level import Factory, Level
from wbench_spacechem.model.solution import IllegalError, Solution

MAX_SOLUTIONS_PER_FILE = 10_000


class ExportFormat(SolutionFormat[Solution]):
    """The Community Edition's text export. A file may hold several solutions."""

    name = "export"
    game = "spacechem"
    suffixes: ClassVar[tuple[str, ...]] = (".txt", ".solution", ".md")
    max_bytes = 20_000_000

    def read(self, text: str, puzzle: Puzzle) -> Solution:
        return read_export(text)

    def write(self, solution: Solution, puzzle: Puzzle) -> str:
        return exports.write(solution)

    def split(self, path: Path) -> Sequence[str]:
        text = read_text(path, self.max_bytes)
        if text.count("SOLUTION:") > MAX_SOLUTIONS_PER_FILE:
            raise UsageError(f"{path} is over the limit of {MAX_SOLUTIONS_PER_FILE:,} solutions.")
        return exports.split(text) or [text]

    def recognises(self, text: str) -> bool:
        return exports.holds_export(text)

    def puzzles_named(self, text: str, puzzles: Sequence[Puzzle]) -> Sequence[Puzzle]:
        name = exports.level_name(text)
        named = [puzzle for puzzle in puzzles if puzzle.name == name]
        if name and not named:  # A tournament's exports name the level's file.
            named = [puzzle for puzzle in puzzles if is_from_file(puzzle, name)]
        if not named and name in DEFENSE_LEVELS:
            raise defense_refusal(name)
        if len(named) > 1:  # Four names belong to two levels each, and a solution is legal in only one.
            return [puzzle for puzzle in named if self._is_legal(text, puzzle)] or named
        return named

    def author(self, text: str, path: Path) -> str:
        return exports.author(text) or ""

    def file_name(self, puzzle: Puzzle, verdict: Verdict) -> str:
        parts = [f"{value:.0f}" for value in verdict.score.values()] if verdict.score else [verdict.status]
        return "-".join([*parts, *verdict.flags]) + ".txt"

    def _is_legal(self, text: str, puzzle: Puzzle) -> bool:
        try:
            read_legal(level_of(puzzle), text)
        except IllegalSolution:
            return False
        return True


class SaveFormat(ExportFormat):
    """The game's profile, an SQLite file. Each solution in it is read as the export that it would give."""

    name = "save"
    suffixes = (".user",)
    max_bytes = MAX_SAVE_BYTES

    def split(self, path: Path) -> Sequence[str]:
        return read_save(path)

    def author(self, text: str, path: Path) -> str:
        """A save holds no name, but the game names the file after the profile."""
        return path.stem

    def puzzles_named(self, text: str, puzzles: Sequence[Puzzle]) -> Sequence[Puzzle]:
        if not isinstance(text, SavedExport):
            return super().puzzles_named(text, puzzles)
        if text.level_id.endswith("_boss"):
            raise defense_refusal(text.level_id)
        try:
            puzzle = (
                custom_puzzle(text.level_id, text.level_code) if text.level_code else built_in(text.level_id)
            )
        except LevelError as error:
            raise IllegalSolution(f"Level {text.level_id}: {error}.", "unsupported") from None
        if puzzle is None:
            raise IllegalSolution(
                f"The save names the unknown level {text.level_id[:80]!r}.", "unknown_puzzle"
            )
        return [puzzle]


def defense_refusal(name: str) -> Skipped:
    return Skipped(f"{name} is a defense level, and defense levels are not supported.", "defense levels")


def read_export(text: str) -> Solution:
    """Read an export, or raise `IllegalSolution` with the line and cause."""
    try:
        return exports.read(text)
    except IllegalError as error:
        raise _refusal(error.cause, error.line) from None


def legal_factory(level: Level, solution: Solution) -> Factory:
    """Check the building rules, or raise `IllegalSolution` with the cause and, for an export, the line."""
    try:
        return build(level, solution)
    except IllegalError as error:
        line = exports.line_of(error.location, solution.text) if error.location and solution.text else None
        raise _refusal(error.cause, line) from None


def read_legal(level: Level, text: str) -> Solution:
    """Read an export and check it against a level."""
    solution = read_export(text)
    legal_factory(level, solution)
    return solution


def _refusal(cause: str, line: int | None) -> IllegalSolution:
    if line is None:
        return IllegalSolution(f"Illegal: {cause}.", "illegal")
    return IllegalSolution(f"Line {line}: {cause}.", "illegal", line=line)

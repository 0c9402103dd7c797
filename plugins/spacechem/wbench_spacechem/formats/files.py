"""The files that hold solutions, as the engine sees them: exports and the game's saves."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from wbench import IllegalSolution, Puzzle, Skipped, SolutionFormat, UsageError, Verdict, read_text
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.levels import LevelError
from wbench_spacechem.formats.puzzles import DEFENSE_LEVELS, built_in, custom_puzzle, is_from_file, level_of
from wbench_spacechem.formats.reading import read_export, read_legal
from wbench_spacechem.formats.saves import MAX_SAVE_BYTES, SavedExport, read_save
from wbench_spacechem.model.solution import Solution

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

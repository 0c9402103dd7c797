"""Readers and writers of solutions."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic

from typing_extensions import TypeVar

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.records import Puzzle, Verdict
from wbench._contract.text import read_text

SolutionT = TypeVar("SolutionT", default=Any)


class Skipped(IllegalSolution):
    """A file or an entry that players keep among their solutions, and that cannot be verified.

    A format raises it from `split` for a whole file, or from `puzzles_named` for one entry. `verify` counts
    it as skipped, which is no failure. `kind` is a plural for that count, such as `sandbox slots`.
    """

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message, "unsupported")
        self.kind = kind


class SolutionFormat(abc.ABC, Generic[SolutionT]):
    """Reads and writes one game's solutions as text."""

    name: ClassVar[str]
    game: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = (".txt",)
    max_bytes: ClassVar[int] = 1_000_000

    @abc.abstractmethod
    def read(self, text: str, puzzle: Puzzle) -> SolutionT:
        """Parse one solution, or raise `IllegalSolution` with the place and the cause."""

    @abc.abstractmethod
    def write(self, solution: SolutionT, puzzle: Puzzle) -> str:
        """The text that `read` takes back."""

    def split(self, path: Path) -> Sequence[str]:
        """The text of each solution in a file. Raises `UsageError` if the file cannot be read."""
        return [read_text(path, self.max_bytes)]

    def to_bytes(self, text: str) -> bytes:
        """What a solution's file holds, in a run's folder and in every export."""
        return text.encode(errors="replace")

    def from_bytes(self, data: bytes) -> str:
        """The text that `to_bytes` was given."""
        return data.decode(errors="replace")

    def recognises(self, text: str) -> bool:
        """Whether the text looks like this format, legal or not. This tells games and READMEs apart."""
        return False

    def puzzles_named(self, text: str, puzzles: Sequence[Puzzle]) -> Sequence[Puzzle]:
        """Those of `puzzles` that the text's own content points to.

        May raise `IllegalSolution` to say why the puzzle that it names cannot be verified.
        """
        return []

    def author(self, text: str, path: Path) -> str:
        """Who made a solution, if its text or its archive says."""
        return ""

    def file_name(self, puzzle: Puzzle, verdict: Verdict) -> str:
        """The community's name for a solution's file, with a suffix."""
        score = "-".join(f"{value:.10g}" for value in (verdict.score or {}).values())
        return f"{puzzle.id}.{score or verdict.status}{self.suffixes[0]}"


class BinaryFormat(SolutionFormat[SolutionT]):
    """A format whose files are not text. Logs and transcripts hold the text of `write`, files the bytes."""

    @abc.abstractmethod
    def to_bytes(self, text: str) -> bytes:
        """The file that the original game loads, for any text that `write` gives."""

    @abc.abstractmethod
    def from_bytes(self, data: bytes) -> str:
        """The text that `to_bytes` was given. Raises `IllegalSolution` for bytes that are no solution."""

    def split(self, path: Path) -> Sequence[str]:
        try:
            if path.stat().st_size > self.max_bytes:
                raise UsageError(f"{path} is larger than the limit of {self.max_bytes:,} bytes.")
            return [self.from_bytes(path.read_bytes())]
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


class PlainText(SolutionFormat[str]):
    """The format of a game whose solutions are just text."""

    name = "text"

    def read(self, text: str, puzzle: Puzzle) -> str:
        return text

    def write(self, solution: str, puzzle: Puzzle) -> str:
        return solution

"""The contract of a game. Its optional parts are in `parts.py`."""

import abc
import contextlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs

from wbench._contract import parts
from wbench._contract.errors import IllegalSolution, UsageError, unknown
from wbench._contract.formats import SolutionFormat, SolutionT
from wbench._contract.options import changed_options, fingerprint, shared_options
from wbench._contract.packed import DeferredData
from wbench._contract.records import Checks, Objective, Puzzle, PuzzleReference, Verdict, score_fault
from wbench._contract.session import Session

_MAX_MINUTES = 1_000_000


@attrs.frozen
class Game(
    parts.Setup,
    parts.Suites,
    parts.Playing[SolutionT],
    parts.Scoring,
    parts.Searching[SolutionT],
    parts.Pictures[SolutionT],
    abc.ABC,
):
    """A game defines five things: `name`, `objectives`, `puzzles`, `start` and `verify`.

    A subclass is `@attrs.frozen`, and its fields are its options. Methods are called from several threads
    at once.
    """

    name: ClassVar[str]
    objectives: ClassVar[tuple[Objective, ...]]

    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        """The puzzles of one of `suites`. Only a game with no suites leaves it out."""
        raise NotImplementedError(f"{type(self).__name__} has suites, so it must define puzzles.")

    @abc.abstractmethod
    def start(self, puzzle: Puzzle, seed: int) -> Session[SolutionT]:
        """Begin play. The seed has 63 bits, differs between repeats, and is not the agent's."""

    @abc.abstractmethod
    def verify(self, puzzle: Puzzle, solution: SolutionT, checks: Checks) -> Verdict:
        """Judge a solution from scratch. A pass scores each objective. May raise `IllegalSolution`."""

    # wbench derives the rest from what a game defines.

    @property
    def default_suite(self) -> str:
        """The first of `suites`. Raises `UsageError` if there is none."""
        if not self.suites:
            raise UsageError(f"{self.name} has no puzzles of its own. Give a file or a folder as --suite.")
        return next(iter(self.suites))

    def known_puzzles(self) -> Sequence[Puzzle]:
        """Every puzzle that can be named without a suite. Override it if a suite needs the network."""
        known: dict[str, Puzzle] = {}
        for suite in self.suites:
            with contextlib.suppress(UsageError):  # A suite may need an option that was not given.
                known |= {puzzle.id: puzzle for puzzle in self.puzzles(suite)}
        return list(known.values())

    @property
    def variant(self) -> str:
        """A label for `task_options` that is safe to share, such as `assisted, max_steps=12`.

        A game may give a label of its own. Runs then show both, and rank together only if both agree.
        """
        return _options_label(self)

    @property
    def is_assisted(self) -> bool:
        """Whether an option with `assists=True` differs from its default. Such a run is never ranked."""
        fields = self.option_fields()
        return any(fields[key].metadata.get("assists") for key in changed_options(self))

    @property
    def has_search(self) -> bool:
        """Whether the game defines `start_search`."""
        return type(self).start_search is not Game.start_search

    def reference_for(self, puzzle: Puzzle) -> PuzzleReference | None:
        """A puzzle's own reference, or else its part of the game's."""
        if puzzle.reference is not None:
            return puzzle.reference
        reference = self.reference()
        return reference.of(puzzle.id) if reference else None

    def redact(self, puzzle: Puzzle, value: Any) -> Any:
        """A text or a JSON value, such as a solution or a verdict's details, with `secrets` fingerprinted."""
        for secret in self.secrets(puzzle):
            value = _redacted(value, secret)
        return value


def variant_of(game: Game) -> str:
    """The label that a run shows: a game's own, if it has one, with the options that change the task."""
    own, derived = game.variant, _options_label(game)
    return f"{own} ({derived})" if own and derived and own != derived else own or derived


def _options_label(game: Game) -> str:
    def label(key: str, value: Any) -> str:
        if isinstance(value, list):
            return f"{key}={'+'.join(map(str, value))}"
        if isinstance(value, bool):
            return key if value else f"{key}=false"
        return f"{key}={value}"

    options = shared_options(type(game), game.task_options())
    return ", ".join(label(key, value) for key, value in options.items())


def _redacted(value: Any, secret: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _redacted(item, secret) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item, secret) for item in value]
    if isinstance(value, str) and secret in value:
        return value.replace(secret, fingerprint(secret))
    return fingerprint(secret) if isinstance(value, int) and str(value) == secret else value


def load_suite(game: Game, suite: str | Path | None = None) -> Sequence[Puzzle]:
    """The puzzles of a suite, given by its name or its path. None is the default suite."""
    name = game.default_suite if suite is None else str(suite)
    if name in game.suites:
        puzzles = game.puzzles(name)
    elif name and Path(name).exists():
        puzzles = game.read_suite(Path(name))
    elif Path(name).suffix or len(Path(name).parts) > 1 or not game.suites:
        raise UsageError(f"The suite file {name} does not exist.")
    else:
        raise UsageError(unknown("suite", name, game.suites))
    if not puzzles:
        raise UsageError(f"The suite {name} holds no puzzles.")
    seen: set[str] = set()
    for puzzle in puzzles:
        if puzzle.id in seen:
            raise UsageError(f"The suite {name} holds the puzzle id {puzzle.id!r} twice.")
        if puzzle.minutes is not None and not 0 < puzzle.minutes <= _MAX_MINUTES:
            raise UsageError(
                f"In {name}, the minutes of {puzzle.id} must lie between 0 and {_MAX_MINUTES:,}."
            )
        seen.add(puzzle.id)
    return puzzles


def require_sound(puzzles: Iterable[Puzzle]) -> None:
    """Make now the checks that a large suite put off, so that no run starts with a puzzle that fails them."""
    for puzzle in puzzles:
        if isinstance(puzzle.data, DeferredData):
            puzzle.data.loaded()


def verify_text(
    game: Game, puzzle: Puzzle, text: str, checks: Checks | None = None, format: SolutionFormat | None = None
) -> Verdict:
    """Parse a solution and verify it. A pass that lacks a number for an objective fails as the game's bug."""
    try:
        verdict = game.verify(puzzle, (format or game.format).read(text, puzzle), checks or Checks())
    except IllegalSolution as error:
        return illegal(error)
    if verdict.status == "passed" and (fault := score_fault(verdict.score, game.objectives)):
        return Verdict("failed", reason="bug", message=f"{game.name} passed a solution, but {fault}")
    return verdict


def illegal(error: IllegalSolution) -> Verdict:
    return Verdict("illegal", reason=error.reason, message=str(error), details=error.details)

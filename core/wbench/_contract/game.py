"""The contract of a game."""

import abc
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self

import attrs

from wbench._contract.errors import IllegalSolution, UsageError, unknown
from wbench._contract.formats import PlainText, SolutionFormat, SolutionT
from wbench._contract.options import Configurable, changed_options, fingerprint, shared_options
from wbench._contract.records import (
    Call,
    Checks,
    Image,
    Objective,
    PlayStyle,
    Published,
    Puzzle,
    PuzzleReference,
    Reference,
    Score,
    Trace,
    Verdict,
)
from wbench._contract.search import Search, Start
from wbench._contract.session import Session


@attrs.frozen
class Game(Configurable, abc.ABC, Generic[SolutionT]):
    """Rules, puzzles, tools and objectives. A subclass is `@attrs.frozen`, and its fields are its options.

    Methods are called from several threads at once.

    Attributes:
        version: Changes whenever scores could.
        suites: Name to description. The first is the default.
        format: The format in which solutions are saved.
        baseline: The keyless agent that plays when the user names none.
        ranking: The metrics that order a leaderboard, the weightiest first.
        spread_by: The group over whose values `--limit` spreads its puzzles.
        examples: A folder of solutions, which the agent `replay` plays as a demonstration.
    """

    version: ClassVar[str] = "1"
    objectives: ClassVar[tuple[Objective, ...]]
    suites: ClassVar[Mapping[str, str]] = {"default": "All puzzles."}
    format: ClassVar[SolutionFormat[Any]] = PlainText()
    baseline: ClassVar[str] = "replay"
    ranking: ClassVar[tuple[str, ...]] = ("solved",)
    reward_range: ClassVar[tuple[float, float]] = (0.0, 1.0)
    spread_by: ClassVar[str | None] = None
    examples: ClassVar[Path | None] = None

    @abc.abstractmethod
    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        """The puzzles of one of `suites`."""

    @abc.abstractmethod
    def start(self, puzzle: Puzzle, seed: int) -> Session[SolutionT]:
        """Begin play. The seed has 63 bits, differs between repeats, and is not the agent's."""

    @abc.abstractmethod
    def verify(self, puzzle: Puzzle, solution: SolutionT, checks: Checks) -> Verdict:
        """Judge a solution from scratch. May raise `IllegalSolution`."""

    @property
    def style(self) -> PlayStyle:
        """How the game is played."""
        return PlayStyle()

    def task_options(self) -> dict[str, Any]:
        """The options that change the task and differ from their defaults. Runs rank together if these agree.

        Override it to leave out a value that means the same as the default.
        """
        fields = self.option_fields()
        changed = changed_options(self).items()
        return {key: value for key, value in changed if fields[key].metadata.get("changes_task", True)}

    @property
    def variant(self) -> str:
        """A label for `task_options` that is safe to share, such as `assisted, max_steps=12`.

        A game may give a label of its own. Runs then show both, and rank together only if both agree.
        """
        return _options_label(self)

    @property
    def is_assisted(self) -> bool:
        """Whether agents are shown records or answers. Such a run is never ranked."""
        return self.options().get("assisted") is True or self.variant == "assisted"

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        """The puzzles in a user's file or folder. Raises `UsageError` with the line and the cause."""
        raise UsageError(f"{self.name} reads no suite from a file. Its suites: {', '.join(self.suites)}.")

    def known_puzzles(self) -> Sequence[Puzzle]:
        """Every puzzle that can be named without a suite. Must not use the network."""
        return list({puzzle.id: puzzle for suite in self.suites for puzzle in self.puzzles(suite)}.values())

    def puzzle_beside(self, path: Path) -> Puzzle | None:
        """The custom puzzle of a solution file, from where the original game keeps it near that file.

        It is asked for a file whose content and name give no known puzzle. May raise `UsageError`.
        """
        return None

    def why_missing(self, puzzle_id: str) -> str | None:
        """A sentence on a puzzle that players know and that this game leaves out."""
        return None

    def settled(self) -> Self:
        """The game with every open choice made, such as a secret seed. A new run records this one.

        Settling it again changes nothing.
        """
        return self

    def warm_up(self) -> None:
        """Compile kernels, so that no episode's clock pays for it."""

    def minutes(self, puzzle: Puzzle) -> float | None:
        """The time limit, unless the user sets one."""
        return puzzle.minutes

    def reward(self, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
        """An episode's reward within `reward_range`, from the final verdicts of what it saved, if any."""
        return float(any(verdict.counts for verdict in verdicts))

    def calls_for(self, puzzle: Puzzle, solution: SolutionT) -> Sequence[Call]:
        """The tool calls that hand in a solution. The agent `replay` makes them."""
        if self.style.replies != "text":
            raise UsageError(f"{self.name} cannot replay solutions: it does not define calls_for.")
        return [Call("reply", {"text": self.format.write(solution, puzzle)})]

    def reference(self) -> Reference | None:
        """The community's frontiers. Called often, so cache it."""
        return None

    def reference_for(self, puzzle: Puzzle) -> PuzzleReference | None:
        """A puzzle's own reference, or else its part of the game's."""
        if puzzle.reference is not None:
            return puzzle.reference
        reference = self.reference()
        return reference.of(puzzle.id) if reference else None

    def solution_key(self, puzzle: Puzzle, solution: SolutionT) -> Hashable:
        """Equal for solutions that must get one verdict, such as programs that differ only in comments.

        Of an episode's solutions with one key, the first is judged and kept.
        """
        return self.format.write(solution, puzzle)

    def secrets(self, puzzle: Puzzle) -> Sequence[str]:
        """Texts that no shared output may hold, such as the digits of a hidden seed."""
        return []

    def redact(self, puzzle: Puzzle, value: Any) -> Any:
        """A text or a JSON value, such as a solution or a verdict's details, with `secrets` fingerprinted."""
        for secret in self.secrets(puzzle):
            value = _redacted(value, secret)
        return value

    def confirm(self, puzzle: Puzzle, solution: SolutionT, verdict: Verdict) -> Verdict:
        """Check further a solution whose score the reference does not cover."""
        return verdict

    def start_search(
        self, puzzle: Puzzle, starts: Sequence[Start[SolutionT]], seed: int, known: Sequence[Score]
    ) -> Search[SolutionT]:
        """Begin a local search from solutions. Defining it gives the game `wbench improve`.

        The seed has 63 bits. `known` are the scores that others have reached, which a search may aim past.
        """
        raise UsageError(f"{self.name} has no search: it does not define start_search.")

    @property
    def has_search(self) -> bool:
        """Whether the game defines `start_search`."""
        return type(self).start_search is not Game.start_search

    def published(self) -> Published | None:
        """Other harnesses' results, for the leaderboard."""
        return None

    def draw(self, puzzle: Puzzle, solution: SolutionT | None) -> Sequence[Image]:
        """Pictures of a solution, or of the bare puzzle, for people. SVG keeps reports small."""
        return []

    def trace(self, puzzle: Puzzle, solution: SolutionT, max_frames: int) -> Trace | None:
        """A recording of a solution at work."""
        return None


def variant_of(game: Game) -> str:
    """The label that a run shows: a game's own, if it has one, with the options that change the task."""
    own, derived = game.variant, _options_label(game)
    return f"{own} ({derived})" if own and derived and own != derived else own or derived


def _options_label(game: Game) -> str:
    def label(key: str, value: Any) -> str:
        if isinstance(value, list):
            return f"{key}={'+'.join(map(str, value))}"
        return key if value is True else f"{key}={'false' if value is False else value}"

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
    name = next(iter(game.suites)) if suite is None else str(suite)
    if name in game.suites:
        puzzles = game.puzzles(name)
    elif name and Path(name).exists():
        puzzles = game.read_suite(Path(name))
    elif Path(name).suffix or len(Path(name).parts) > 1:
        raise UsageError(f"The suite file {name} does not exist.")
    else:
        raise UsageError(unknown("suite", name, game.suites))
    if not puzzles:
        raise UsageError(f"The suite {name} holds no puzzles.")
    seen: set[str] = set()
    for puzzle in puzzles:
        if puzzle.id in seen:
            raise UsageError(f"The suite {name} holds the puzzle id {puzzle.id!r} twice.")
        seen.add(puzzle.id)
    return puzzles


def verify_text(
    game: Game, puzzle: Puzzle, text: str, checks: Checks | None = None, format: SolutionFormat | None = None
) -> Verdict:
    """Parse a solution and verify it."""
    try:
        return game.verify(puzzle, (format or game.format).read(text, puzzle), checks or Checks())
    except IllegalSolution as error:
        return illegal(error)


def illegal(error: IllegalSolution) -> Verdict:
    return Verdict("illegal", reason=error.reason, message=str(error), details=error.details)

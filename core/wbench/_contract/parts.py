"""The optional parts of a game, by topic. Every `Game` has them all, and overrides what it needs."""

import difflib
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.formats import PlainText, SolutionFormat, SolutionT
from wbench._contract.options import Configurable, changed_options
from wbench._contract.records import (
    Call,
    Image,
    Observation,
    PlayStyle,
    Published,
    Puzzle,
    Reference,
    Score,
    Trace,
    Verdict,
)
from wbench._contract.search import Search, Start


@attrs.frozen
class Setup(Configurable):
    """Before anything is played.

    Attributes:
        version: Changes whenever scores could.
    """

    version: ClassVar[str] = "1"

    def check_ready(self) -> None:
        """Raise `UsageError` with the fix if something that play or verification needs is missing.

        It is asked before a run's folder is made or anything is paid for. A stored run must also open where
        the game is not ready, so test a library here and not in the constructor.
        """

    def warm_up(self) -> None:
        """Compile kernels, so that no episode's clock pays for it."""

    def warm_ups(self, purpose: Literal["search", "all"]) -> Sequence[Callable[[], object]]:
        """Calls that compile what `wbench improve` needs, or for `wbench warm` every kernel, slowest first.

        Those that can be pickled run side by side, in several processes.
        """
        return [self.warm_up]

    def task_options(self) -> dict[str, Any]:
        """The options that change the task and differ from their defaults. Runs rank together if these agree.

        Override it to leave out a value that means the same as the default.
        """
        fields = self.option_fields()
        changed = changed_options(self).items()
        return {key: value for key, value in changed if fields[key].metadata.get("changes_task", True)}

    def settled(self) -> Self:
        """The game with every open choice made, such as a secret seed. A new run records this one.

        Settling it again changes nothing.
        """
        return self

    def secrets(self, puzzle: Puzzle) -> Sequence[str]:
        """Texts that no shared output may hold, such as the digits of a hidden seed."""
        return []


@attrs.frozen
class Suites(Configurable):
    """Where puzzles come from.

    Attributes:
        suites: Name to description. The first is the default. With none, all puzzles come from `read_suite`.
        spread_by: The group over whose values `--limit` spreads its puzzles.
        unseen_options: Options under which no model can have seen the default suite. A sweep without a file
            sets them.
    """

    suites: ClassVar[Mapping[str, str]] = {"default": "All puzzles."}
    spread_by: ClassVar[str | None] = None
    unseen_options: ClassVar[Mapping[str, Any]] = {}

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        """The puzzles in a user's file or folder. Raises `UsageError` with the line and the cause."""
        raise UsageError(f"{self.name} reads no suite from a file. Its suites: {', '.join(self.suites)}.")

    def puzzle_beside(self, path: Path) -> Puzzle | None:
        """The custom puzzle of a solution file, from where the original game keeps it near that file.

        It is asked for a file whose content and name give no known puzzle. May raise `UsageError`.
        """
        return None

    def why_missing(self, puzzle_id: str) -> str | None:
        """A sentence on a puzzle that players know and that this game leaves out."""
        return None


@attrs.frozen
class Solutions(Configurable, Generic[SolutionT]):
    """How solutions are kept and checked.

    Attributes:
        format: The format in which solutions are saved.
    """

    format: ClassVar[SolutionFormat[Any]] = PlainText()

    def solution_key(self, puzzle: Puzzle, solution: SolutionT) -> Hashable:
        """Equal for solutions that must get one verdict, such as programs that differ only in comments.

        Of an episode's solutions with one key, the first is judged and kept.
        """
        return self.format.write(solution, puzzle)

    def confirm(self, puzzle: Puzzle, solution: SolutionT, verdict: Verdict) -> Verdict:
        """Check further a solution whose score the reference does not cover."""
        return verdict

    def save_folders(self) -> Sequence[Path]:
        """The folders on this machine in which the original game keeps the player's own solutions."""
        return []


@attrs.frozen
class Playing(Solutions[SolutionT]):
    """How an episode goes, and who plays without a model.

    Attributes:
        baseline: The keyless agent that plays when the user names none.
        examples: A folder of solutions, which the agent `replay` plays as a demonstration.
    """

    baseline: ClassVar[str] = "replay"
    examples: ClassVar[Path | None] = None

    @property
    def style(self) -> PlayStyle:
        """How the game is played."""
        return PlayStyle()

    def minutes(self, puzzle: Puzzle) -> float | None:
        """The time limit, unless the user sets one."""
        return puzzle.minutes

    def calls_for(self, puzzle: Puzzle, solution: SolutionT) -> Sequence[Call]:
        """The tool calls that hand in a solution. The agent `replay` makes them."""
        if self.style.replies != "text":
            raise UsageError(f"{self.name} cannot replay solutions: it does not define calls_for.")
        return [Call("reply", {"text": self.format.write(solution, puzzle)})]


@attrs.frozen
class Scoring(Configurable):
    """What an episode earns, and what it is measured against. `ParetoGame` sets the reward and the ranking.

    Attributes:
        ranking: The metrics that order a leaderboard, the weightiest first.
    """

    ranking: ClassVar[tuple[str, ...]] = ("solved",)
    reward_range: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def reward(self, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
        """An episode's reward within `reward_range`, from the final verdicts of what it saved, if any."""
        return float(any(verdict.counts for verdict in verdicts))

    def reference(self) -> Reference | None:
        """The community's frontiers. Called often, so cache it."""
        return None

    def published(self) -> Published | None:
        """Other harnesses' results, for the leaderboard."""
        return None


@attrs.frozen
class Searching(Configurable, Generic[SolutionT]):
    """Improving solutions without an agent."""

    def start_search(
        self, puzzle: Puzzle, starts: Sequence[Start[SolutionT]], seed: int, known: Sequence[Score]
    ) -> Search[SolutionT]:
        """Begin a local search from solutions. Defining it gives the game `wbench improve`.

        The seed has 63 bits. `known` are the scores that others have reached, which a search may aim past.
        """
        raise UsageError(f"{self.name} has no search: it does not define start_search.")


@attrs.frozen
class Pictures(Solutions[SolutionT]):
    """What people see in the report and in `wbench show`.

    Attributes:
        title: The game's name for people, such as `TIS-100`. Without one, reports show `name`.
    """

    title: ClassVar[str] = ""

    def draw(self, puzzle: Puzzle, solution: SolutionT | None) -> Sequence[Image]:
        """Pictures of a solution, or of the bare puzzle, for people. SVG keeps reports small."""
        return []

    def trace(self, puzzle: Puzzle, solution: SolutionT, max_frames: int) -> Trace | None:
        """A recording of a solution at work."""
        return None

    def show_changes(self, puzzle: Puzzle, new: SolutionT, old: SolutionT) -> Observation:
        """What differs between two solutions, as text and pictures. By default, a diff of their texts."""
        before, after = (self.format.write(each, puzzle).splitlines() for each in (old, new))
        lines = difflib.unified_diff(before, after, "old", "new", lineterm="")
        return Observation("\n".join(lines) or "The two are the same.")

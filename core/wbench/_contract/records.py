"""The values that pass between games, agents and the engine."""

import hashlib
import json
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs

Score = Mapping[str, float]
Status = Literal["passed", "failed", "illegal"]
Standing = Literal["clean", "unconfirmed", "undecided", "tainted", "ineligible", "void"]


@attrs.frozen
class Objective:
    """One dimension of a game's score."""

    name: str
    higher_is_better: bool = False


def score_fault(score: Score | None, objectives: Sequence[Objective]) -> str | None:
    """Why a score cannot be compared with others, as the end of a sentence."""
    for objective in objectives:
        if score is None or objective.name not in score:
            return f"its score lacks the objective {objective.name!r}."
        value = score[objective.name]
        if not (isinstance(value, numbers.Real) and math.isfinite(value)):
            return f"its objective {objective.name!r} is {value!r}, and must be a finite number."
    return None


@attrs.frozen
class PuzzleReference:
    """The best known scores of one puzzle.

    Attributes:
        source: Where the scores come from, such as an archive's snapshot or a search.
        frontier: The scores that ratios are measured against.
        known: Further scores that are not new, and that count for nothing else.
        holders: Who holds each score of `frontier`, in its order. Empty if that is not known.
    """

    source: str
    frontier: tuple[Score, ...]
    known: tuple[Score, ...] = ()
    holders: tuple[str, ...] = ()


@attrs.frozen
class Puzzle:
    """One task. A run keeps a copy, so a puzzle travels to other machines and outlives its suite's file.

    Attributes:
        data: Plain JSON values from which the game builds the task. No agent is shown them.
        groups: Labels to filter and split results by, such as `{"difficulty": "easy"}`.
        minutes: The time limit, if there is one.
        reference: Its own best known scores, in place of the game's. Read it by `Game.reference_for`.
    """

    id: str
    data: Mapping[str, Any] = attrs.field(factory=dict, hash=False, repr=False)
    name: str = ""
    groups: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    minutes: float | None = None
    reference: PuzzleReference | None = attrs.field(default=None, hash=False, repr=False)

    def digest(self) -> str:
        """A fingerprint of the task, which ignores its name, labels and reference."""
        task = json.dumps([self.id, dict(self.data)], sort_keys=True)
        return hashlib.sha256(task.encode()).hexdigest()[:16]


@attrs.frozen
class Verdict:
    """What verification says of a solution.

    Attributes:
        status: `failed` ran and went wrong; `illegal` was refused before running.
        reason: A short, stable name for the cause of a failure, such as `collision`.
        message: The cause and the place, for a person or a model.
        details: Plain JSON values.
        standing: What a pass earns.
            `clean`: everything.
            `unconfirmed`: the same, but it may be illegal in the original game, so a point beyond the
            reference counts under `unconfirmed_points` alone.
            `undecided`: a check gave no answer. It solves the puzzle, but its ratios are capped at the
            record's, it is no new point, and it displaces no clean solution.
            `tainted`: it is wrong on rare tests. As `undecided`, and it earns the least reward of a pass.
            `ineligible`: nothing but its score, as it passes only under `Checks.wide_limits`.
            `void`: nothing, as it games the tests.
    """

    status: Status
    score: Score | None = None
    flags: tuple[str, ...] = ()
    reason: str | None = None
    message: str = ""
    details: Mapping[str, Any] = attrs.field(factory=dict)
    standing: Standing = "clean"

    @property
    def counts(self) -> bool:
        """Whether the solution solves its puzzle."""
        return self.status == "passed" and self.standing not in ("ineligible", "void")

    @property
    def can_be_new(self) -> bool:
        """Whether the solution may beat a record, or be a new frontier point."""
        return self.status == "passed" and self.standing in ("clean", "unconfirmed")


@attrs.frozen
class Checks:
    """How to verify.

    Attributes:
        quick: Leave out the generalisation checks. The score must be the same as with them.
        threads: How many may be used.
        wide_limits: A player's file is verified, and not an episode's solution. It may run past the
            benchmark's limits, as in the original game. If it does, its standing is `ineligible`.
        until_flagged: Only a clean verdict is of use, so the checks may end at the first that fails. The
            flags and the standing of such a verdict may differ from those of a full check.
    """

    quick: bool = False
    threads: int = 1
    wide_limits: bool = False
    until_flagged: bool = False


@attrs.frozen
class Image:
    """A picture. Those in observations are PNG, which every provider takes."""

    data: bytes = attrs.field(repr=False)
    media_type: Literal["image/png", "image/svg+xml"] = "image/png"
    caption: str = ""


@attrs.frozen
class Trace:
    """A solution at work: a still `board`, and transparent `frames` of its size to lay over it in turn.

    Attributes:
        panels: Named parts of the board that a small screen can show one at a time. Each is its left, top,
            width and height, as shares of the board's.
    """

    board: Image
    frames: tuple[Image, ...]
    panels: Mapping[str, tuple[float, float, float, float]] = attrs.field(factory=dict, hash=False)


@attrs.frozen
class Observation:
    """What an agent sees. `data` says the same as plain JSON values, for agents that are programs."""

    text: str
    images: tuple[Image, ...] = ()
    data: Mapping[str, Any] | None = None
    is_error: bool = False


@attrs.frozen
class Call:
    """A tool's name with its arguments."""

    tool: str
    arguments: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class PlayStyle:
    """How a game is played, so that no agent or bridge needs to know its name.

    Attributes:
        replies: With `text`, a model's whole reply is the argument of the one tool, `reply(text)`.
        history: With `fresh`, a model sees only the instructions and the latest observation.
        ended_by: The `clock` (a model cannot stop early), the `rules`, or a tool that the `agent` calls.
    """

    replies: Literal["tools", "text"] = "tools"
    history: Literal["kept", "fresh"] = "kept"
    ended_by: Literal["clock", "rules", "agent"] = "rules"


@attrs.frozen
class Reference:
    """The community's frontier of each puzzle, by its id. `source` names the snapshot and its date.

    `known` and `holders` are by puzzle id too, and mean what they do in `PuzzleReference`.
    """

    source: str
    frontiers: Mapping[str, tuple[Score, ...]] = attrs.field(repr=False)
    known: Mapping[str, tuple[Score, ...]] = attrs.field(factory=dict, repr=False)
    holders: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, repr=False)

    def of(self, puzzle_id: str) -> PuzzleReference | None:
        """One puzzle's part, if it has a frontier."""
        if not (frontier := self.frontiers.get(puzzle_id)):
            return None
        known, holders = self.known.get(puzzle_id, ()), self.holders.get(puzzle_id, ())
        return PuzzleReference(self.source, frontier, known, holders)


@attrs.frozen
class Published:
    """Results from another harness on one of the game's suites.

    Attributes:
        points: Agent, then puzzle id, to the scores reached. They are scored as a run's are.
        rows: Agent to metric values, where only a table was published.
        options: The game's options under which the results were made. They rank beside runs of that task.
        costs: Agent to the mean cost of an episode in US dollars, where that was published.
        notes: Agent to a few words on how it was run, such as its reasoning effort.
        why_unranked: Short reasons for which the results stand apart from every run.
        order: The suite's puzzle ids, ordered so that every prefix is a fair sample. `--limit` follows it.
        subsets: Agent of `rows` to how many puzzles it played, if not the whole suite. It then has no rank.
    """

    source: str
    suite: str
    points: Mapping[str, Mapping[str, tuple[Score, ...]]] = attrs.field(factory=dict, repr=False)
    rows: Mapping[str, Mapping[str, float]] = attrs.field(factory=dict, repr=False)
    options: Mapping[str, Any] = attrs.field(factory=dict)
    costs: Mapping[str, float] = attrs.field(factory=dict, repr=False)
    notes: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    why_unranked: tuple[str, ...] = ()
    order: tuple[str, ...] = attrs.field(default=(), repr=False)
    subsets: Mapping[str, int] = attrs.field(factory=dict, repr=False)

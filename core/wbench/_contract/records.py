"""The values that pass between games, agents and the engine."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

import attrs

Score = Mapping[str, float]
Status = Literal["passed", "failed", "illegal"]
Standing = Literal["clean", "unconfirmed", "tainted", "void"]


@attrs.frozen
class Objective:
    """One dimension of a game's score."""

    name: str
    higher_is_better: bool = False


@attrs.frozen
class Puzzle:
    """One task. A run keeps a copy, so a puzzle travels to other machines and outlives its suite's file.

    Attributes:
        data: Plain JSON values from which the game builds the task. No agent is shown them.
        groups: Labels to filter and split results by, such as `{"difficulty": "easy"}`.
        minutes: The time limit, if there is one.
    """

    id: str
    data: Mapping[str, Any] = attrs.field(factory=dict, hash=False, repr=False)
    name: str = ""
    groups: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    minutes: float | None = None

    def digest(self) -> str:
        """A fingerprint of the task, which ignores its name and labels."""
        return hashlib.sha256(json.dumps([self.id, self.data], sort_keys=True).encode()).hexdigest()[:16]


@attrs.frozen
class Verdict:
    """What verification says of a solution.

    Attributes:
        status: `failed` ran and went wrong; `illegal` was refused before running.
        reason: A short, stable name for the cause of a failure, such as `collision`.
        message: The cause and the place, for a person or a model.
        details: Plain JSON values.
        standing: What a pass earns. `clean`: everything. `unconfirmed`: the same, but a new frontier
            point is marked as not confirmed in the original game. `tainted`: it counts for ratios, but is
            no new point and displaces no clean solution. `void`: nothing, as it games the tests.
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
        return self.status == "passed" and self.standing != "void"


@attrs.frozen
class Checks:
    """How to verify: `quick` leaves out the generalisation checks, and `threads` may be used."""

    quick: bool = False
    threads: int = 1


@attrs.frozen
class Image:
    """A picture. Those in observations are PNG, which every provider takes."""

    data: bytes = attrs.field(repr=False)
    media_type: Literal["image/png", "image/svg+xml"] = "image/png"
    caption: str = ""


@attrs.frozen
class Trace:
    """A solution at work: a still `board`, and transparent `frames` of its size to lay over it in turn."""

    board: Image
    frames: tuple[Image, ...]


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
    """The community's frontier of each puzzle, by its id. `source` names the snapshot and its date."""

    source: str
    frontiers: Mapping[str, tuple[Score, ...]] = attrs.field(repr=False)


@attrs.frozen
class Published:
    """Results from another harness on one of the game's suites.

    Attributes:
        points: Agent, then puzzle id, to the scores reached. They are scored as a run's are.
        rows: Agent to metric values, where only a table was published.
    """

    source: str
    suite: str
    points: Mapping[str, Mapping[str, tuple[Score, ...]]] = attrs.field(factory=dict, repr=False)
    rows: Mapping[str, Mapping[str, float]] = attrs.field(factory=dict, repr=False)

"""`run.json`: what a run is, and what it was made with."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._episode.spec import Limits

FORMAT_VERSION = 1


@attrs.frozen(kw_only=True)
class Upgrade:
    """What had changed when a run was resumed. Each pair is the old version and the new one."""

    time: str
    game_version: tuple[str, str] | None
    packages: Mapping[str, tuple[str | None, str]]


@attrs.frozen(kw_only=True)
class Manifest:
    """The fields of `run.json`; docs/run-format.md describes each."""

    format_version: int = FORMAT_VERSION
    created: str
    game: str
    game_version: str
    game_options: Mapping[str, Any]
    variant: str
    agent: str
    agent_options: Mapping[str, Any]
    label: str
    marks: tuple[str, ...]
    suite: str
    suite_digest: str
    suite_size: int
    repeats: int
    seed: int
    jobs: int
    limits: Limits
    max_cost: float | None
    executor: str
    executor_options: Mapping[str, Any]
    scored_version: str
    reference: str | None
    packages: Mapping[str, str]
    puzzles: Mapping[str, str]
    why_unranked: tuple[str, ...] = ()
    upgrades: tuple[Upgrade, ...] = ()
    is_search: bool = False

    @property
    def puzzles_version(self) -> str:
        """The version of the game that gave the run its puzzles. Resuming under a later one keeps them."""
        changes = (upgrade.game_version for upgrade in self.upgrades)
        return next((change[0] for change in changes if change), self.game_version)


def suite_digest(puzzles: Sequence[Puzzle]) -> str:
    return hashlib.sha256("".join(sorted(puzzle.digest() for puzzle in puzzles)).encode()).hexdigest()[:16]


def reference_source(game: Game) -> str | None:
    reference = game.reference()
    return reference.source if reference else None

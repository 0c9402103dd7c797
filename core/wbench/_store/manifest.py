"""`run.json`: what a run is, and what it was made with."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.text import safe_name, with_digest
from wbench._episode.spec import EpisodeSpec, Limits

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
    suite_levels: Mapping[str, int] = attrs.field(factory=dict)
    stopped_by: str | None = None
    aliases: Mapping[str, str] = attrs.field(factory=dict)

    def spec(self, game: Game, puzzle: Puzzle, repeat: int) -> EpisodeSpec:
        """One of the run's episodes."""
        return EpisodeSpec(game, puzzle, repeat, self.seed, self.limits, alias=self.aliases.get(puzzle.id))

    @property
    def puzzles_version(self) -> str:
        """The version of the game that gave the run its puzzles. Resuming under a later one keeps them."""
        changes = (upgrade.game_version for upgrade in self.upgrades)
        return next((change[0] for change in changes if change), self.game_version)


def aliases_for(puzzles: Sequence[Puzzle], earlier: Manifest | None = None) -> dict[str, str]:
    """Other file names for ids that differ from an earlier one only in case, which Windows and macOS ignore.

    The puzzles that a run already has keep their names.
    """
    aliases, named = (dict(earlier.aliases), earlier.puzzles) if earlier else ({}, {})
    taken = {safe_name(puzzle_id).lower() for puzzle_id in named}
    for puzzle in puzzles:
        if puzzle.id not in named:
            name = safe_name(puzzle.id)
            if name.lower() in taken:
                aliases[puzzle.id] = with_digest(name, puzzle.id)
            taken.add(name.lower())
    return aliases


def suite_digest(puzzles: Sequence[Puzzle]) -> str:
    return hashlib.sha256("".join(sorted(puzzle.digest() for puzzle in puzzles)).encode()).hexdigest()[:16]


def reference_source(game: Game) -> str | None:
    reference = game.reference()
    return reference.source if reference else None

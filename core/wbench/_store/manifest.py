"""`run.json`: what a run is, and what it was made with."""

import contextlib
import datetime
import hashlib
import importlib.metadata
import platform
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from wbench._contract.game import Game, variant_of
from wbench._contract.records import Puzzle
from wbench._episode.spec import Limits
from wbench._runs.plan import Plan
from wbench._runs.registry import registry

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
    why_unranked: tuple[str, ...] = attrs.field()
    upgrades: tuple[Upgrade, ...] = ()

    @why_unranked.default
    def _from_marks(self) -> tuple[str, ...]:
        """A run of the first release lacks the field, and has this one reason among its marks."""
        return tuple(mark for mark in self.marks if mark == "unsandboxed")


def describe(plan: Plan) -> Manifest:
    game, agent = plan.game, plan.agent
    return Manifest(
        created=_now(),
        game=game.name,
        game_version=game.version,
        game_options=game.options(),
        variant=variant_of(game),
        agent=agent.name,
        agent_options=agent.options(),
        label=agent.label,
        marks=agent.marks,
        suite=plan.suite,
        suite_digest=suite_digest(plan.suite_puzzles),
        suite_size=len(plan.suite_puzzles),
        repeats=plan.repeats,
        seed=plan.seed,
        jobs=plan.jobs,
        limits=plan.limits,
        max_cost=plan.max_cost,
        executor=plan.executor.name,
        executor_options=plan.executor.options(),
        scored_version=game.version,
        reference=reference_source(game),
        packages=_versions(plan),
        puzzles={puzzle.id: puzzle.digest() for puzzle in plan.puzzles},
        why_unranked=agent.why_unranked,
    )


def describe_resumed(manifest: Manifest, plan: Plan) -> Manifest:
    """The manifest of a run that plays on: with today's versions, and any new reason not to rank it."""
    versions, before = _versions(plan), manifest.packages
    packages = {name: (before.get(name), now) for name, now in versions.items() if before.get(name) != now}
    is_same_game = manifest.game_version == plan.game.version
    game_version = None if is_same_game else (manifest.game_version, plan.game.version)
    upgrades = manifest.upgrades
    if packages or game_version:
        upgrades += (Upgrade(time=_now(), game_version=game_version, packages=packages),)
    return attrs.evolve(
        manifest,
        game_version=plan.game.version,
        packages={**before, **versions},
        upgrades=upgrades,
        why_unranked=tuple(dict.fromkeys([*manifest.why_unranked, *plan.agent.why_unranked])),
    )


def suite_digest(puzzles: Sequence[Puzzle]) -> str:
    return hashlib.sha256("".join(sorted(puzzle.digest() for puzzle in puzzles)).encode()).hexdigest()[:16]


def reference_source(game: Game) -> str | None:
    reference = game.reference()
    return reference.source if reference else None


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def _versions(plan: Plan) -> dict[str, str]:
    versions = {"python": platform.python_version(), **registry().versions}
    for name in ("numba", "numpy", *plan.game.packages, *plan.agent.packages, *plan.executor.packages):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions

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


def describe(plan: Plan) -> Manifest:
    game, agent = plan.game, plan.agent
    return Manifest(
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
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
        packages=_versions("numba", "numpy", *game.packages, *agent.packages, *plan.executor.packages),
        puzzles={puzzle.id: puzzle.digest() for puzzle in plan.puzzles},
    )


def suite_digest(puzzles: Sequence[Puzzle]) -> str:
    return hashlib.sha256("".join(sorted(puzzle.digest() for puzzle in puzzles)).encode()).hexdigest()[:16]


def reference_source(game: Game) -> str | None:
    reference = game.reference()
    return reference.source if reference else None


def _versions(*names: str) -> dict[str, str]:
    versions = {"python": platform.python_version(), **registry().versions}
    for name in names:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions

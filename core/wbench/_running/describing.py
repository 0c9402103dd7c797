"""From a plan to the manifest that records it."""

import datetime
import functools
import importlib.metadata
import platform

import attrs

from wbench._contract.game import variant_of
from wbench._registry import registry
from wbench._running.plan import Plan
from wbench._scoring.order import level_sizes
from wbench._store.manifest import Manifest, Upgrade, reference_source, suite_digest
from wbench._store.recorded import code_options

_LARGE_SUITE = 1_000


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
        label=plan.label,
        marks=agent.marks,
        suite=plan.suite,
        suite_digest=_whole_digest(plan),
        suite_size=len(plan.suite_puzzles),
        suite_levels=level_sizes(plan.game, plan.suite_puzzles),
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
        puzzles={puzzle.id: puzzle.digest() for puzzle in plan.in_order_of_play()},
        why_unranked=agent.why_unranked,
        aliases=plan.aliases,
    )


def describe_resumed(manifest: Manifest, plan: Plan) -> Manifest:
    """The manifest of a run that plays on: with today's versions, and any new reason not to rank it."""
    versions, before = _versions(plan), manifest.packages
    packages = {name: (before.get(name), now) for name, now in versions.items() if before.get(name) != now}
    is_same_game = manifest.game_version == plan.game.version
    game_version = None if is_same_game else (manifest.game_version, plan.game.version)
    upgrades, options = manifest.upgrades, plan.game.options()
    if packages or game_version:
        upgrades += (Upgrade(time=_now(), game_version=game_version, packages=packages),)
    return attrs.evolve(
        manifest,
        game_version=plan.game.version,
        game_options={**manifest.game_options, **{key: options[key] for key in code_options(manifest)}},
        packages={**before, **versions},
        upgrades=upgrades,
        why_unranked=tuple(dict.fromkeys([*manifest.why_unranked, *plan.agent.why_unranked])),
    )


def describe_grown(manifest: Manifest, plan: Plan) -> Manifest:
    """The manifest with the puzzles that a sweep's file now asks for, and the options that define them."""
    is_grown = len(plan.puzzles) > len(manifest.puzzles)
    if not is_grown and manifest.puzzles_version != plan.game.version:
        return manifest  # Its puzzles are those of the older version's suite.
    return attrs.evolve(
        manifest,
        game_options=plan.game.options(),
        suite=plan.suite,
        suite_digest=_whole_digest(plan),
        suite_size=len(plan.suite_puzzles),
        suite_levels=level_sizes(plan.game, plan.suite_puzzles),
        puzzles={puzzle.id: puzzle.digest() for puzzle in plan.in_order_of_play()},
        aliases=plan.aliases,
    )


def _whole_digest(plan: Plan) -> str:
    """Empty for a part of a large suite, since the puzzles that are not played would all have to be read."""
    is_part = len(plan.puzzles) < len(plan.suite_puzzles)
    return "" if is_part and len(plan.suite_puzzles) > _LARGE_SUITE else suite_digest(plan.suite_puzzles)


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def _versions(plan: Plan) -> dict[str, str]:
    versions = {"python": platform.python_version(), **registry().versions}
    for name in ("numba", "numpy", *plan.game.packages, *plan.agent.packages, *plan.executor.packages):
        if version := _installed_version(name):
            versions[name] = version
    return versions


@functools.cache  # Each takes milliseconds, and a sweep asks for every run.
def _installed_version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None

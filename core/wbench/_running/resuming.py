"""Whether a stored run can play on under today's versions, and what it records of them."""

import contextlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._episode.events import Event
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._running.describing import describe_resumed
from wbench._running.plan import Plan, find_puzzle
from wbench._running.rescore import judge_again, play_again, require_logs, saved_texts
from wbench._scoring.order import fair_order
from wbench._store.folder import RunFolder
from wbench._store.manifest import Manifest, reference_source
from wbench._store.recorded import (
    ask_for_code,
    code_options,
    recorded_game,
    stand_in_reference,
    with_reference,
)

_log = logging.getLogger("wbench")


def recorded_plan(folder: RunFolder, changes: Mapping[str, Any], game_options: Mapping[str, Any]) -> Plan:
    """The plan of a stored run, or `UsageError` if it cannot play on. Writes nothing."""
    recorded = folder.manifest()
    if recorded.is_search:
        raise UsageError(f"{folder.path} is a search. To go on, give it to wbench improve as --out.")
    if changes.get("executor", recorded.executor) != recorded.executor:
        changes = {"executor_options": {}, **changes}
    manifest = attrs.evolve(recorded, **changes)
    game = recorded_game(manifest, game_options)
    if fixed := [key for key in game_options if not game.option_fields()[key].metadata.get("runs_code")]:
        raise UsageError(f"A resumed run keeps its option {fixed[0]}. -o gives only those that name code.")
    agent = registry().agent(manifest.agent, game.name).configure(manifest.agent_options)
    puzzles = with_reference(folder.puzzles(), stand_in_reference(folder))
    plan = Plan(
        game=game,
        agent=agent,
        executor=registry().executor(manifest.executor).configure(manifest.executor_options),
        suite=manifest.suite,
        suite_puzzles=puzzles,
        order=_recorded_order(game, manifest, puzzles),
        puzzles=puzzles,
        repeats=manifest.repeats,
        seed=manifest.seed,
        jobs=manifest.jobs,
        limits=manifest.limits,
        max_cost=manifest.max_cost,
        label=manifest.label,
        aliases=manifest.aliases,
    )
    require_nothing_dropped(plan, folder)
    has_work = manifest.scored_version != game.version or open_specs(plan, folder)
    if has_work:
        with _as_refusal(folder):
            if request := ask_for_code(manifest, game_options):
                raise UsageError(request)
            game.check_ready()
    require_resumable(plan, folder)
    if has_work and game.version == manifest.puzzles_version:
        with _as_refusal(folder):
            _require_same_puzzles(game, manifest, puzzles)
    agent.check(game)
    return plan


def _recorded_order(game: Game, manifest: Manifest, puzzles: Sequence[Puzzle]) -> list[Puzzle]:
    """`run.json` lists the puzzles in the order of play, unless it is from before there was one."""
    by_id = {puzzle.id: puzzle for puzzle in puzzles}
    return [by_id[key] for key in manifest.puzzles] if manifest.suite_levels else fair_order(game, puzzles)


def require_nothing_dropped(plan: Plan, folder: RunFolder) -> None:
    manifest = folder.manifest()
    if plan.repeats < manifest.repeats:
        raise UsageError(f"{folder.path} has {manifest.repeats} repeats. Their number can only grow.")
    if dropped := manifest.puzzles.keys() - {puzzle.id for puzzle in plan.puzzles}:
        raise UsageError(f"{folder.path} has the puzzle {min(dropped)}. Its puzzles can only grow.")


def require_resumable(plan: Plan, folder: RunFolder) -> None:
    """Refuse a run that the plan's game cannot play on, or would score against another reference."""
    manifest, game = folder.manifest(), plan.game
    with _as_refusal(folder):
        if game.version != manifest.game_version:
            require_logs(folder)
            _require_same_saves(plan, folder, manifest)
        elif _reference_changed(folder, manifest, game):
            raise UsageError(f"Its reference was {manifest.reference}. First run wbench rescore on it.")


@contextlib.contextmanager
def _as_refusal(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{folder.path} cannot be resumed. {error}") from None


def bring_up_to_date(plan: Plan, folder: RunFolder) -> None:
    """Score what was played by today's game, and record the versions that play the rest. Needs the lock."""
    manifest, game = folder.manifest(), plan.game
    if manifest.scored_version != game.version or _reference_changed(folder, manifest, game):
        message = "%s was played with version %s of %s. The whole run is now scored by version %s."
        _log.warning(message, folder.path, manifest.game_version, game.name, game.version)
        judge_again(folder, game, code_options(manifest))
    if open_specs(plan, folder):
        folder.write_manifest(describe_resumed(folder.manifest(), plan))


def _reference_changed(folder: RunFolder, manifest: Manifest, game: Game) -> bool:
    return stand_in_reference(folder) is None and reference_source(game) != manifest.reference


def open_specs(plan: Plan, folder: RunFolder) -> list[EpisodeSpec]:
    return plan.open_specs(folder.results().values())


def _require_same_puzzles(game: Game, manifest: Manifest, puzzles: Sequence[Puzzle]) -> None:
    is_built_in = manifest.suite in game.suites
    is_gone = not is_built_in and not Path(manifest.suite).exists()  # The run has its own copy.
    by_id = {puzzle.id: puzzle for puzzle in (puzzles if is_gone else load_suite(game, manifest.suite))}
    for puzzle in puzzles:
        current = by_id.get(puzzle.id) or find_puzzle(
            game, puzzle.id, None if is_built_in else manifest.suite
        )
        if current.digest() != manifest.puzzles.get(puzzle.id):
            raise UsageError(f"The puzzle {puzzle.id} has changed since it began.")


def _require_same_saves(plan: Plan, folder: RunFolder, manifest: Manifest) -> None:
    for spec in open_specs(plan, folder):
        events = list(folder.events(spec.id))
        ends = [event for event in events if event.kind in ("end", "resume")]
        is_over = bool(ends) and ends[-1].kind == "end" and ends[-1].data["ending"] != "fault"
        calls = [event for event in events if event.kind == "call"]
        if calls and not is_over and not _save_the_same(spec, calls):
            raise UsageError(
                f"{plan.game.name} was version {manifest.game_version} and is {plan.game.version}, "
                f"in which the logged calls of {spec.id} save other solutions. "
                "Finish it with the wbench that began it."
            )


def _save_the_same(spec: EpisodeSpec, calls: Sequence[Event]) -> bool:
    try:
        repeated = [event for event in play_again(spec, calls) if event.kind == "call"]
        return [saved_texts(spec, call) for call in calls] == [saved_texts(spec, call) for call in repeated]
    except IllegalSolution:
        return False

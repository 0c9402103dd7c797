"""Starting and resuming runs and sweeps."""

import asyncio
import contextlib
import datetime
import itertools
import shlex
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, load_suite
from wbench._contract.text import safe_name
from wbench._episode.agent import Agent
from wbench._runs.folder import RunFolder, claim_folder, write_json
from wbench._runs.manifest import describe, reference_source
from wbench._runs.plan import Plan, Settings, configured_game, find_puzzle, make_plan
from wbench._runs.registry import registry
from wbench._runs.run import SWEEP_FILE, Run, SweepManifest, run_folders, sweep_manifest
from wbench._runs.runner import Budget, Runner, Watcher, run_all
from wbench._runs.sweep import read_sweep

_CHANGEABLE = ("jobs", "max_cost", "executor", "executor_options")


def evaluate(
    game: str | Game,
    agent: str | Agent | None = None,
    *,
    out: str | Path | None = None,
    watcher: Watcher | None = None,
    **settings: Any,
) -> Run:
    """Run and score, as `wbench eval` does. It also works under a running event loop, as in a notebook.

    `settings` are the command's flags, such as `model`, `suite`, `limit` and `max_turns`. `puzzles` is a
    list, and `game_options`, `agent_options` and `executor_options` are mappings.
    """
    plan = make_plan(game, agent, Settings.configure(settings))
    folder = RunFolder(Path(out) if out else _new_path(f"{plan.game.name}-{plan.agent.name}"))
    folder.create(describe(plan), plan.puzzles)
    [run] = _finish(folder.path, [(plan, folder)], None, watcher, is_new=True)
    return run


def sweep(file: str | Path, *, out: str | Path | None = None, watcher: Watcher | None = None) -> list[Run]:
    """Run every agent of a sweep's TOML file on each of its games, as `wbench sweep` does."""
    plans, max_cost = read_sweep(Path(file))
    path = Path(out) if out else _new_path(safe_name(Path(file).stem))
    claim_folder(path)
    runs = [(plan, RunFolder(path / name)) for name, plan in plans.items()]
    for plan, folder in runs:
        folder.create(describe(plan), plan.puzzles)
    write_json(path / SWEEP_FILE, SweepManifest(runs=tuple(plans), max_cost=max_cost))
    return _finish(path, runs, max_cost, watcher, is_new=True)


def resume(path: str | Path, *, watcher: Watcher | None = None, **changes: Any) -> list[Run]:
    """Finish a run or a sweep, as `wbench resume` does. Episodes that ended in a provider fault go on.

    Only `jobs`, `max_cost`, `executor` and `executor_options` may change, since no score depends on them.
    """
    if fixed := changes.keys() - _CHANGEABLE:
        raise UsageError(f"A resumed run keeps its {min(fixed)}. Only {', '.join(_CHANGEABLE)} may change.")
    path, settings = Path(path), Settings.configure(changes)
    changes = {key: getattr(settings, key) for key in changes}
    manifest = sweep_manifest(path)
    if manifest and "max_cost" in changes:
        manifest = attrs.evolve(manifest, max_cost=changes.pop("max_cost"))
        write_json(path / SWEEP_FILE, manifest)
    runs = [(_recorded_plan(folder, changes), folder) for folder in map(RunFolder, run_folders(path))]
    return _finish(path, runs, manifest.max_cost if manifest else None, watcher, is_new=False)


def resume_command(path: Path) -> str:
    return f"wbench resume {shlex.quote(str(path))}"


def _finish(
    path: Path,
    runs: Sequence[tuple[Plan, RunFolder]],
    max_cost: float | None,
    watcher: Watcher | None,
    is_new: bool,
) -> list[Run]:
    joint = Budget("sweep", max_cost)
    with contextlib.ExitStack() as locks:
        for plan, folder in runs:
            locks.enter_context(folder.locked())
            folder.write_manifest(attrs.evolve(folder.manifest(), jobs=plan.jobs, max_cost=plan.max_cost))
        runners = [Runner(plan, folder, joint, watcher) for plan, folder in runs]
        try:
            _run_to_end(run_all(runners, joint))
        except (KeyboardInterrupt, UsageError) as stop:
            if is_new and isinstance(stop, UsageError) and not any(runner.has_moves for runner in runners):
                locks.close()
                RunFolder(path).discard()  # It holds nothing, and would block the corrected command.
            else:
                stop.add_note(f"Resume with: {resume_command(path)}")
            raise
    return [Run(folder.path, plan.game) for plan, folder in runs]


def _run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Under a running event loop, such as a notebook's, the work gets a thread and a loop of its own."""
    if asyncio._get_running_loop() is None:
        asyncio.run(work)
        return
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with contextlib.closing(loop), ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(loop.run_until_complete, task).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise


def _new_path(name: str) -> Path:
    stem = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{name}"
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return next(path for path in (Path("runs", name) for name in names) if not path.exists())


def _recorded_plan(folder: RunFolder, changes: Mapping[str, Any]) -> Plan:
    recorded = folder.manifest()
    if changes.get("executor", recorded.executor) != recorded.executor:
        changes = {"executor_options": {}, **changes}
    manifest = attrs.evolve(recorded, **changes)
    game = configured_game(manifest.game, manifest.game_options)
    refusal = f"{folder.path} cannot be resumed:"
    if game.version != manifest.game_version:
        raise UsageError(f"{refusal} {game.name} was version {manifest.game_version} and is {game.version}.")
    if reference_source(game) != manifest.reference:
        raise UsageError(f"{refusal} its reference was {manifest.reference}. First run wbench rescore on it.")
    suite_puzzles = load_suite(game, manifest.suite)
    by_id = {puzzle.id: puzzle for puzzle in suite_puzzles}
    puzzles = folder.puzzles()
    for puzzle in puzzles:
        suite = None if manifest.suite in game.suites else manifest.suite
        current = by_id.get(puzzle.id) or find_puzzle(game, puzzle.id, suite)
        if current.digest() != manifest.puzzles.get(puzzle.id):
            raise UsageError(f"{refusal} the puzzle {puzzle.id} has changed since it began.")
    agent = registry().agent(manifest.agent, game.name).configure(manifest.agent_options)
    agent.check(game)
    return Plan(
        game=game,
        agent=agent,
        executor=registry().executor(manifest.executor).configure(manifest.executor_options),
        suite=manifest.suite,
        suite_puzzles=suite_puzzles,
        puzzles=puzzles,
        repeats=manifest.repeats,
        seed=manifest.seed,
        jobs=manifest.jobs,
        limits=manifest.limits,
        max_cost=manifest.max_cost,
    )

"""Starting and resuming runs and sweeps."""

import asyncio
import contextlib
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._episode.agent import Agent
from wbench._running.budget import Budget
from wbench._running.describing import describe, describe_grown
from wbench._running.growing import PlannedRun, plan_sweep
from wbench._running.open_files import reserve_open_files
from wbench._running.plan import Plan, Settings, make_plan
from wbench._running.rescore import options_by_run
from wbench._running.resuming import bring_up_to_date, recorded_plan, require_nothing_dropped
from wbench._running.runner import Runner, Watcher, run_all
from wbench._store.files import write_json
from wbench._store.folder import SWEEP_FILE, RunFolder, claim_folder, new_run_path, quoted, resume_command
from wbench._store.recorded import keep_reference
from wbench._store.run import Run, SweepManifest, run_folders, sweep_manifest

_CHANGEABLE = ("repeats", "jobs", "max_cost", "executor", "executor_options", "game_options")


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
    reserve_open_files([plan])
    folder = RunFolder(Path(out) if out else new_run_path(f"{plan.game.name}-{plan.agent.name}"))
    runs = [PlannedRun(plan, folder, is_new=True)]
    [run] = _play(folder.path, runs, Budget("sweep", folder.path, None), watcher)
    return run


def sweep(
    file: str | Path | None = None,
    *,
    out: str | Path | None = None,
    watcher: Watcher | None = None,
    **settings: Any,
) -> list[Run]:
    """Run every agent of a sweep's TOML file on each of its games, as `wbench sweep` does.

    Without a file, one agent plays every installed game, or those in `games`. The `settings` are then those
    of `evaluate`, and `max_cost` is shared. If `out` holds a sweep already, only what it lacks is played.
    """
    runs, joint = plan_sweep(file, settings, out)
    reserve_open_files(run.plan for run in runs)
    return _play(joint.path, runs, joint, watcher, is_sweep=True)


def resume(path: str | Path, *, watcher: Watcher | None = None, **changes: Any) -> list[Run]:
    """Finish a run or a sweep, as `wbench resume` does. Episodes that ended in a provider fault go on.

    A run of an older version of its game is scored again by today's. `repeats` may grow. Besides that, only
    `jobs`, `max_cost`, `executor` and `executor_options` may change, since no score depends on them.
    `game_options` gives again those that name code, which are never taken from a stored run.
    """
    if fixed := changes.keys() - _CHANGEABLE:
        raise UsageError(f"A resumed run keeps its {min(fixed)}. Only {', '.join(_CHANGEABLE)} may change.")
    path, settings = Path(path), Settings.configure(changes)
    changes = {key: getattr(settings, key) for key in changes}
    manifest, folders = sweep_manifest(path), list(map(RunFolder, run_folders(path)))
    if manifest:
        joint = Budget("sweep", path, changes.pop("max_cost", manifest.max_cost))
        folders = [folder for folder in folders if not folder.manifest().is_search]
    else:
        joint = _share(path)
    if not folders:
        raise UsageError(f"{path} holds no run to resume. Start it with wbench sweep --out {quoted(path)}")
    options = options_by_run(folders, changes.pop("game_options", {}))
    runs = [
        PlannedRun(recorded_plan(folder, changes, own), folder, is_new=False)
        for folder, own in zip(folders, options, strict=True)
    ]
    for run in runs:
        run.plan.require_price(joint.limit)
    reserve_open_files(run.plan for run in runs)
    return _play(path, runs, joint, watcher)


def _share(run: Path) -> Budget:
    """A sweep's cost limit also holds for a run of it that is resumed alone."""
    parent, name = run.resolve().parent, run.resolve().name
    manifest = sweep_manifest(parent)
    if not manifest or manifest.max_cost is None:
        return Budget("sweep", run, None)
    spent = sum(RunFolder(folder).spent_usd() for folder in run_folders(parent) if folder.name != name)
    return Budget("sweep", parent, manifest.max_cost, spent)


def _play(
    path: Path, runs: Sequence[PlannedRun], joint: Budget, watcher: Watcher | None, is_sweep: bool = False
) -> list[Run]:
    """Make the new runs, bring the stored ones in line with their plans, and play what is open."""
    manifests = {run.folder: describe(run.plan) for run in runs if run.is_new}  # It can refuse.
    before = sweep_manifest(path) if is_sweep or not manifests else None
    with contextlib.ExitStack() as locks:
        for run in runs:
            if not run.is_new:
                locks.enter_context(run.folder.locked())
                require_nothing_dropped(run.plan, run.folder)  # Another process may have grown it by now.
        if is_sweep and not before:
            claim_folder(path)
        if before or is_sweep:  # Before its runs, so that a kill leaves a folder which can go on.
            added = [run.folder.path.name for run in runs if is_sweep]
            names = tuple(dict.fromkeys([*(before.runs if before else ()), *added]))
            write_json(path / SWEEP_FILE, SweepManifest(runs=names, max_cost=joint.limit))
        for run in runs:
            if run.is_new:
                locks.enter_context(run.folder.created(manifests[run.folder], run.plan.puzzles))
                keep_reference(run.folder, run.plan.game)
            else:
                _update(run.plan, run.folder, is_sweep)
        runners = [Runner(run.plan, run.folder, joint, watcher) for run in runs]
        try:
            _run_to_end(run_all(runners))
        except (KeyboardInterrupt, UsageError) as stop:
            has_moves = any(runner.has_moves for runner, run in zip(runners, runs, strict=True) if run.is_new)
            if manifests and isinstance(stop, UsageError) and not has_moves:
                locks.close()
                _discard(path, list(manifests), before)
            else:
                stop.add_note(f"Resume with: {resume_command(path)}")
            raise
    return [Run(run.folder, run.plan.game) for run in runs]


def _update(plan: Plan, folder: RunFolder, is_sweep: bool) -> None:
    manifest = folder.manifest()
    if is_sweep:
        if len(plan.puzzles) > len(manifest.puzzles):
            folder.write_puzzles(plan.puzzles)
        manifest = describe_grown(manifest, plan)
    folder.write_manifest(
        attrs.evolve(
            manifest,
            label=plan.label,
            repeats=plan.repeats,
            jobs=plan.jobs,
            max_cost=plan.max_cost,
            stopped_by=None,
        )
    )
    bring_up_to_date(plan, folder)


def _discard(path: Path, new: Sequence[RunFolder], before: SweepManifest | None) -> None:
    """New runs that hold nothing would block the corrected command."""
    if before is None:
        RunFolder(path).discard()
        return
    for folder in new:
        folder.discard()
        folder.path.rmdir()
    write_json(path / SWEEP_FILE, before)


def _run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Under a running event loop, such as a notebook's, the work gets a thread and a loop of its own."""
    if not _is_loop_running():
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


def _is_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

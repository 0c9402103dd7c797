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
from wbench._contract.text import safe_name
from wbench._episode.agent import Agent
from wbench._running.budget import Budget, spent_usd
from wbench._running.describing import describe
from wbench._running.open_files import reserve_open_files
from wbench._running.plan import Plan, Settings, make_plan
from wbench._running.resuming import bring_up_to_date, recorded_plan
from wbench._running.runner import Runner, Watcher, run_all
from wbench._running.sweep import read_sweep
from wbench._store.files import write_json
from wbench._store.folder import SWEEP_FILE, RunFolder, claim_folder, new_run_path, resume_command
from wbench._store.recorded import keep_reference
from wbench._store.run import Run, SweepManifest, run_folders, sweep_manifest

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
    reserve_open_files([plan])
    folder = RunFolder(Path(out) if out else new_run_path(f"{plan.game.name}-{plan.agent.name}"))
    folder.create(describe(plan), plan.puzzles)
    keep_reference(folder, plan.game)
    [run] = _finish(folder.path, [(plan, folder)], Budget("sweep", folder.path, None), watcher, is_new=True)
    return run


def sweep(file: str | Path, *, out: str | Path | None = None, watcher: Watcher | None = None) -> list[Run]:
    """Run every agent of a sweep's TOML file on each of its games, as `wbench sweep` does."""
    plans, max_cost = read_sweep(Path(file))
    reserve_open_files(plans.values())
    path = Path(out) if out else new_run_path(safe_name(Path(file).stem))
    manifests = [describe(plan) for plan in plans.values()]  # It can refuse, so no folder is made yet.
    claim_folder(path)
    runs = [(plan, RunFolder(path / name)) for name, plan in plans.items()]
    for (plan, folder), manifest in zip(runs, manifests, strict=True):
        folder.create(manifest, plan.puzzles)
        keep_reference(folder, plan.game)
    write_json(path / SWEEP_FILE, SweepManifest(runs=tuple(plans), max_cost=max_cost))
    return _finish(path, runs, Budget("sweep", path, max_cost), watcher, is_new=True)


def resume(path: str | Path, *, watcher: Watcher | None = None, **changes: Any) -> list[Run]:
    """Finish a run or a sweep, as `wbench resume` does. Episodes that ended in a provider fault go on.

    A run of an older version of its game is scored again by today's.
    Only `jobs`, `max_cost`, `executor` and `executor_options` may change, since no score depends on them.
    """
    if fixed := changes.keys() - _CHANGEABLE:
        raise UsageError(f"A resumed run keeps its {min(fixed)}. Only {', '.join(_CHANGEABLE)} may change.")
    path, settings = Path(path), Settings.configure(changes)
    changes = {key: getattr(settings, key) for key in changes}
    manifest = sweep_manifest(path)
    joint = Budget("sweep", path, changes.pop("max_cost", manifest.max_cost)) if manifest else _share(path)
    runs = [(recorded_plan(folder, changes), folder) for folder in map(RunFolder, run_folders(path))]
    for plan, _ in runs:
        plan.require_price(joint.limit)
    reserve_open_files(plan for plan, _ in runs)
    return _finish(path, runs, joint, watcher, is_new=False)


def _share(run: Path) -> Budget:
    """A sweep's cost limit also holds for a run of it that is resumed alone."""
    parent, name = run.resolve().parent, run.resolve().name
    manifest = sweep_manifest(parent)
    if not manifest or manifest.max_cost is None or name not in manifest.runs:
        return Budget("sweep", run, None)
    others = (folder for folder in run_folders(parent) if folder.name != name and folder.exists())
    spent = sum(spent_usd(RunFolder(folder)) for folder in others)
    return Budget("sweep", parent, manifest.max_cost, spent)


def _finish(
    path: Path,
    runs: Sequence[tuple[Plan, RunFolder]],
    joint: Budget,
    watcher: Watcher | None,
    is_new: bool,
) -> list[Run]:
    with contextlib.ExitStack() as locks:
        for _, folder in runs:
            locks.enter_context(folder.locked())
        for plan, folder in runs:
            if not is_new:
                bring_up_to_date(plan, folder)
            folder.write_manifest(attrs.evolve(folder.manifest(), jobs=plan.jobs, max_cost=plan.max_cost))
        if (manifest := sweep_manifest(path)) and manifest.max_cost != joint.limit:
            write_json(path / SWEEP_FILE, attrs.evolve(manifest, max_cost=joint.limit))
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

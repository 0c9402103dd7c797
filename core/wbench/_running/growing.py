"""Matching a sweep's file with the runs that its folder already holds. Nothing is written here."""

import itertools
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import require_sound
from wbench._contract.options import Configurable, shared_options
from wbench._contract.text import safe_name
from wbench._running.budget import Budget
from wbench._running.plan import Plan, as_in_suite
from wbench._running.resuming import require_resumable
from wbench._running.sweep import read_sweep, sweep_of_all_games
from wbench._store.folder import RunFolder, holds_nothing, new_run_path
from wbench._store.manifest import Manifest, aliases_for
from wbench._store.recorded import is_of_replaced_suite, recorded_game
from wbench._store.run import run_folders, sweep_manifest

_SETTING_OF_LIMIT = {"turns": "max_turns", "tokens": "max_tokens", "cost_usd": "max_episode_cost"}


@attrs.frozen
class PlannedRun:
    """A plan, and the folder that holds its run or is to hold it."""

    plan: Plan
    folder: RunFolder
    is_new: bool


def plan_sweep(
    file: str | Path | None, settings: Mapping[str, Any], out: str | Path | None
) -> tuple[list[PlannedRun], Budget]:
    """The runs of a file or of the settings, and the joint limit, charged with the folder's other runs."""
    if file and settings:
        raise UsageError(f"A sweep's file holds all its settings. Put {min(settings)} into it.")
    path = Path(out) if out else _default_path(file, settings)
    sweep = sweep_manifest(path)
    stored = {folder: folder.manifest() for folder in map(RunFolder, run_folders(path) if sweep else ())}
    own = {
        folder: manifest for folder, manifest in stored.items() if sweep and folder.path.name in sweep.runs
    }
    earlier = list(stored.values())
    plans, max_cost = read_sweep(Path(file), earlier) if file else sweep_of_all_games(settings, earlier)
    found = _match(plans, {folder: manifest for folder, manifest in stored.items() if not manifest.is_search})
    others = [folder for folder in stored if folder not in found.values()]
    taken = (
        {entry.name.casefold() for entry in path.iterdir() if not holds_nothing(entry)} if sweep else set()
    )
    runs = []
    for index, plan in enumerate(plans):
        if index in found:
            runs.append(PlannedRun(_grown(plan, found[index]), found[index], is_new=False))
        else:
            _refuse_changes(plan, {folder: own[folder] for folder in others if folder in own})
            runs.append(PlannedRun(plan, RunFolder(path / _take_name(plan, taken)), is_new=True))
    return runs, Budget("sweep", path, max_cost, sum(folder.spent_usd() for folder in others))


def _default_path(file: str | Path | None, settings: Mapping[str, Any]) -> Path:
    """Without a file it follows from the agent alone, so that the same command goes on."""
    if file:
        return new_run_path(safe_name(Path(file).stem))
    agent = settings.get("label") or "-".join(
        str(settings[key]) for key in ("agent", "model") if settings.get(key)
    )
    return Path("runs", _folder_name(f"sweep-{agent}"))


def _folder_name(text: str) -> str:
    return safe_name(re.sub(r"[\s:/()]+", "-", text).rstrip("-"))


def _match(plans: Sequence[Plan], stored: Mapping[RunFolder, Manifest]) -> dict[int, RunFolder]:
    """The run that each plan goes on with, by the plan's position. The closest matches are made first."""

    def is_unchanged(plan: Plan, run: Manifest) -> bool:
        size = (plan.suite, len(plan.puzzles), plan.repeats)
        return plan.label == run.label and size == (run.suite, len(run.puzzles), run.repeats)

    tests: list[Callable[[Plan, Manifest], bool]] = [
        is_unchanged,
        lambda plan, run: (plan.label, plan.suite) == (run.label, run.suite),
        lambda plan, run: plan.label == run.label,
        lambda plan, run: plan.agent.label == run.label,  # It had no label, and now gets one.
    ]
    found: dict[int, RunFolder] = {}
    free = dict(stored)
    for fits, (index, plan) in itertools.product(tests, enumerate(plans)):
        alike = (folder for folder, run in free.items() if run.game == plan.game.name and fits(plan, run))
        if index not in found and (folder := next((f for f in alike if not _changes(plan, free[f])), None)):
            found[index] = folder
            del free[folder]
    return found


def _refuse_changes(plan: Plan, unmatched: Mapping[RunFolder, Manifest]) -> None:
    """A run of the same game and label that the file no longer describes has had its settings changed."""
    changed = {
        folder: _changes(plan, run)
        for folder, run in unmatched.items()
        if (run.game, run.label) == (plan.game.name, plan.label) and not run.is_search
    }
    if changed:
        folder = min(changed, key=lambda folder: len(changed[folder]))
        raise UsageError(
            f"{folder.path} was played with other settings: {'; '.join(changed[folder])}. "
            "Change them back, or give the agent a new label to play it as another run."
        )


def _changes(plan: Plan, run: Manifest) -> list[str]:
    """What keeps the plan from going on with the run, each under the name that it has in the file."""
    changes = list(
        _differences({"agent": run.agent, "seed": run.seed}, {"agent": plan.agent.name, "seed": plan.seed})
    )
    old, new = (
        {_SETTING_OF_LIMIT.get(key, key): value for key, value in attrs.asdict(limits).items()}
        for limits in (run.limits, plan.limits)
    )
    changes += _differences(old, new)
    if run.agent == plan.agent.name:
        changes += _option_changes(plan.agent.configure(run.agent_options), plan.agent)
    if plan.repeats < run.repeats:
        changes.append(f"repeats was {run.repeats} and is {plan.repeats}, but can only grow")
    game, puzzle_changes = recorded_game(run), _puzzle_changes(plan, run)
    if puzzle_changes or game.task_options() != plan.game.task_options():
        changes += _option_changes(game, plan.game)
    return changes + puzzle_changes


def _puzzle_changes(plan: Plan, run: Manifest) -> list[str]:
    """A run of an older version of its game keeps its own copies, whatever the puzzles are now."""
    if _keeps_its_own_puzzles(plan, run):
        return []
    choices = {puzzle.id: puzzle for puzzle in plan.order}
    is_fewer = len(plan.puzzles) < len(run.puzzles)
    changes = []
    if dropped := run.puzzles.keys() - ({puzzle.id for puzzle in plan.puzzles} if is_fewer else choices):
        changes.append(f"suite, puzzles and limit now leave out {min(dropped)}, but can only grow")
    elif run.puzzles_version == plan.game.version:
        edited = (key for key, digest in run.puzzles.items() if choices[key].digest() != digest)
        changes += [f"the puzzle {key} has changed" for key in itertools.islice(edited, 1)]
    return [*_differences({"suite": run.suite}, {"suite": plan.suite}), *changes] if changes else []


def _keeps_its_own_puzzles(plan: Plan, run: Manifest) -> bool:
    return run.suite == plan.suite and is_of_replaced_suite(run, plan.game)


def _option_changes(old: Configurable, new: Configurable) -> Iterator[str]:
    """Secrets are shown as fingerprints. Paths are shown whole, since they may differ only in a folder."""
    before, after = old.options(), new.options()
    keys = [key for key in after if before[key] != after[key]]
    secret = [key for key in keys if new.option_fields()[key].metadata.get("secret")]
    before, after = (
        {key: options[key] for key in keys} | shared_options(type(new), {key: options[key] for key in secret})
        for options in (before, after)
    )
    return _differences(before, after)


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    def shown(value: Any) -> str:
        return "unset" if value is None else repr(value)

    return (f"{key} was {shown(old[key])} and is {shown(new[key])}" for key in new if old[key] != new[key])


def _grown(plan: Plan, folder: RunFolder) -> Plan:
    """A run keeps the puzzles that it has, and gets the next ones of the order of play."""
    run, puzzles = folder.manifest(), folder.puzzles()
    if _keeps_its_own_puzzles(plan, run):
        message = "%s keeps its own puzzles and gets no more, since the suite %s has other ones now."
        logging.getLogger("wbench").warning(message, folder.path, run.suite)
    else:
        kept = run.puzzles
        added = [puzzle for puzzle in plan.order if puzzle.id not in kept][: len(plan.puzzles) - len(kept)]
        require_sound(added)
        puzzles = as_in_suite([*puzzles, *added], plan.suite_puzzles) if added else puzzles
    plan = attrs.evolve(plan, puzzles=puzzles, aliases=aliases_for(puzzles, run))
    require_resumable(plan, folder)
    return plan


def _take_name(plan: Plan, taken: set[str]) -> str:
    """Names differ in more than case, which some file systems ignore."""
    stem = _folder_name(f"{plan.game.name}-{plan.label}")
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name

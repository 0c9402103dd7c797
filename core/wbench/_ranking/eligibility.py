"""Which runs are alike enough to be ranked together."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, variant_of
from wbench._store.folder import resume_command
from wbench._store.manifest import suite_digest
from wbench._store.run import Run

_MIN_RUNS_OF_A_SUBSET = 2


@attrs.frozen(order=True)
class Task:
    """All that a game's options decide about play. The default task has no label."""

    label: str = ""
    options: str = "{}"
    is_assisted: bool = False

    @classmethod
    def of(cls, game: Game) -> "Task":
        return cls(variant_of(game), json.dumps(game.task_options(), sort_keys=True), game.is_assisted)


@attrs.frozen
class Standard:
    """What a run must match to be ranked.

    Attributes:
        suite_digest: None if no run sets the standard.
        subset: The fingerprint of each puzzle by its id, where runs are ranked only among themselves.
    """

    task: Task
    suite: str
    suite_digest: str | None = None
    subset: Mapping[str, str] | None = None


def task_of(run: Run) -> Task | None:
    """None if today's game refuses the run's options."""
    try:
        return Task.of(run.game)
    except UsageError:
        return None


def choose_standard(runs: Sequence[Run], usual: Standard, is_fixed: bool) -> Standard:
    """The standard that ranks the most runs, and then has the most puzzles.

    Runs of the usual task and suite go first, then those of the default task, then any that is not assisted.
    With `is_fixed`, as beside published points, only the first kind can be ranked. If that ranks no run,
    those that played the same puzzles are ranked among themselves.
    """
    tasks = [(run, task) for run in runs if (task := task_of(run)) and not task.is_assisted]
    rivals = [(run, task) for run, task in tasks if (task, run.manifest.suite) == (usual.task, usual.suite)]
    if not is_fixed:
        plain = [(run, task) for run, task in tasks if not task.label]
        rivals += [
            (run, task) for run, task in plain if run.manifest.suite == usual.suite and usual.task.label
        ]
        rivals = rivals or plain or tasks
    rankable = Counter((task, run.manifest.suite_digest) for run, task in rivals if _is_whole(run))
    if not rankable and (among_themselves := _common_subset(tasks)):
        return among_themselves

    def merit(rival: tuple[Run, Task]) -> tuple[int, int, bool, str, Task]:
        manifest, task = rival[0].manifest, rival[1]
        count = rankable[task, manifest.suite_digest]
        return count, manifest.suite_size, not task.label, manifest.suite_digest, task

    if not rivals:
        return usual
    run, task = max(rivals, key=merit)
    return Standard(task, run.manifest.suite, run.manifest.suite_digest)


def _common_subset(tasks: Sequence[tuple[Run, Task]]) -> Standard | None:
    """That of the largest group of runs with one task and the same puzzles."""
    groups: dict[tuple[Task, str], list[Run]] = {}
    for run, task in tasks:
        if not run.manifest.why_unranked:
            groups.setdefault((task, suite_digest(run.puzzles)), []).append(run)
    keys = [key for key, runs in groups.items() if len(runs) >= _MIN_RUNS_OF_A_SUBSET]
    if not keys:
        return None
    key = max(keys, key=lambda key: (len(groups[key]), len(groups[key][0].puzzles), not key[0].label, key))
    first = min(groups[key], key=lambda run: run.manifest.suite)
    subset = {puzzle.id: puzzle.digest() for puzzle in first.puzzles}
    return Standard(key[0], first.manifest.suite, first.manifest.suite_digest, subset)


def why_unranked(run: Run, game: Game, standard: Standard) -> list[str]:
    """Short reasons, which are safe to share."""
    manifest, task, reasons = run.manifest, task_of(run), []
    if task is None:
        reasons.append("options that this version refuses")
    elif task != standard.task:
        is_told_apart = task.label and task.label != standard.task.label
        reasons.append(task.label if is_told_apart else "other options")
    if standard.subset != {puzzle.id: puzzle.digest() for puzzle in run.puzzles}:
        is_other_suite = standard.suite_digest != manifest.suite_digest
        if is_other_suite and manifest.suite != standard.suite:
            reasons.append(f"suite {Path(manifest.suite).name}")
        elif (standard.subset or (is_other_suite and standard.suite_digest)) and not reasons:
            reasons.append("other puzzles")
        if not run.covers_suite:
            reasons.append(f"partial: {share_of_suite(run)}")
    reasons += _shortcomings(run)
    if manifest.scored_version != game.version:
        reasons.append(f"game version {manifest.scored_version}")
    return reasons


def finishing_command(run: Run, game: Game) -> str | None:
    """The command that a run needs before it can be ranked, if one helps."""
    if run.unfinished or run.faults:
        return resume_command(run.path)
    if run.manifest.scored_version != game.version:
        return f"wbench rescore {shlex.quote(str(run.path))}"
    return None


def share_of_suite(run: Run) -> str:
    return f"{len(run.puzzles)} of {run.manifest.suite_size} puzzles"


def _is_whole(run: Run) -> bool:
    return run.covers_suite and not _shortcomings(run)


def _shortcomings(run: Run) -> list[str]:
    """The reasons that hold whatever the run is compared with."""
    reasons = list(run.manifest.why_unranked)
    if run.unfinished:
        reasons.append(f"partial: {run.unfinished} unfinished")
    if run.faults:
        reasons.append(f"partial: {run.faults} stopped by the provider")
    return reasons

"""Which runs are alike enough to be ranked together."""

import json
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, variant_of
from wbench._store.folder import resume_command
from wbench._store.run import Run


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
    """What a run must match to be ranked. `suite_digest` is None if no run sets the standard."""

    task: Task
    suite: str
    suite_digest: str | None = None


def task_of(run: Run) -> Task | None:
    """None if today's game refuses the run's options."""
    try:
        return Task.of(run.game)
    except UsageError:
        return None


def choose_standard(runs: Sequence[Run], usual: Standard, is_fixed: bool) -> Standard:
    """The standard that ranks the most runs, and then has the most puzzles.

    Runs of the usual task and suite go first, then those of the default task, then any that is not assisted.
    With `is_fixed`, as beside published points, only the first kind can be ranked.
    """
    tasks = [(run, task) for run in runs if (task := task_of(run)) and not task.is_assisted]
    rivals = [(run, task) for run, task in tasks if (task, run.manifest.suite) == (usual.task, usual.suite)]
    if not is_fixed:
        plain = [(run, task) for run, task in tasks if not task.label]
        rivals += [
            (run, task) for run, task in plain if run.manifest.suite == usual.suite and usual.task.label
        ]
        rivals = rivals or plain or tasks
    rankable = Counter((task, run.manifest.suite_digest) for run, task in rivals if not _shortcomings(run))

    def merit(rival: tuple[Run, Task]) -> tuple[int, int, bool, str, Task]:
        manifest, task = rival[0].manifest, rival[1]
        count = rankable[task, manifest.suite_digest]
        return count, manifest.suite_size, not task.label, manifest.suite_digest, task

    if not rivals:
        return usual
    run, task = max(rivals, key=merit)
    return Standard(task, run.manifest.suite, run.manifest.suite_digest)


def why_unranked(run: Run, game: Game, standard: Standard) -> list[str]:
    """Short reasons, which are safe to share."""
    manifest, task, reasons = run.manifest, task_of(run), []
    if task is None:
        reasons.append("options that this version refuses")
    elif task != standard.task:
        is_told_apart = task.label and task.label != standard.task.label
        reasons.append(task.label if is_told_apart else "other options")
    if standard.suite_digest != manifest.suite_digest:
        if manifest.suite != standard.suite:
            reasons.append(f"suite {Path(manifest.suite).name}")
        elif standard.suite_digest and not reasons:
            reasons.append("other puzzles")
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


def _shortcomings(run: Run) -> list[str]:
    """The reasons that hold whatever the run is compared with."""
    reasons = list(run.manifest.why_unranked)
    if not run.covers_suite:
        reasons.append(f"partial: {len(run.puzzles)} of {run.manifest.suite_size} puzzles")
    if run.unfinished:
        reasons.append(f"partial: {run.unfinished} unfinished")
    if run.faults:
        reasons.append(f"partial: {run.faults} stopped by the provider")
    return reasons

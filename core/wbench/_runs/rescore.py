"""Verifying a run's solutions again."""

import itertools
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._episode.events import Ledger
from wbench._episode.judge import Outcome, judge
from wbench._episode.spec import EpisodeSpec
from wbench._episode.workers import cpu_count
from wbench._runs.folder import RunFolder
from wbench._runs.manifest import reference_source
from wbench._runs.plan import configured_game
from wbench._runs.registry import registry
from wbench._runs.run import Run, run_folders
from wbench._scoring.table import episode_metrics


def rescore(path: str | Path, game_options: Mapping[str, Any] | None = None) -> list[Run]:
    """Judge a run or a sweep again from its logs, with today's game, reference and scorers.

    The old results move to `history/N/` in each run's folder.
    """
    return [_rescore(RunFolder(folder), game_options or {}) for folder in run_folders(Path(path))]


def _rescore(folder: RunFolder, options: Mapping[str, Any]) -> Run:
    manifest = folder.manifest()
    game = configured_game(manifest.game, {**manifest.game_options, **options})
    if game.variant != manifest.variant:
        raise UsageError("These options change how the game is played, so they cannot rescore a run.")
    scorers = registry().scorers(game)

    def judge_again(spec: EpisodeSpec) -> Outcome:
        outcome = judge(spec, Ledger(folder.events(spec.id)))
        metrics = episode_metrics(game, scorers, spec.puzzle, outcome.result)
        return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)

    with folder.locked():
        puzzles = {puzzle.id: puzzle for puzzle in folder.puzzles()}
        old = folder.results().values()
        specs = [EpisodeSpec(game, puzzles[r.puzzle], r.repeat, manifest.seed, manifest.limits) for r in old]
        pool = ThreadPoolExecutor(cpu_count())
        try:
            outcomes = list(pool.map(judge_again, specs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        _keep_history(folder.path)
        for outcome in outcomes:
            folder.write_solutions(outcome)
        folder.write_results(outcome.result for outcome in outcomes)
        manifest = attrs.evolve(manifest, game_options=game.options(), scored_version=game.version)
        folder.write_manifest(attrs.evolve(manifest, reference=reference_source(game)))
        current = {file for outcome in outcomes for file in outcome.files}
        for file in {submission.file for result in old for submission in result.submissions} - current:
            folder.solution_path(file).unlink(missing_ok=True)
    return Run(folder.path, game)


def _keep_history(path: Path) -> None:
    copies = (path / "history" / str(number) for number in itertools.count(1))
    copy = next(copy for copy in copies if not copy.exists())
    shutil.copytree(path, copy, ignore=lambda at, _: ["episodes", "history", ".lock"] * (Path(at) == path))

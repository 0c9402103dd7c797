"""Verifying a run's solutions again."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.options import option_key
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

    The old results move to `history/N/` in each run's folder. In a sweep, an option goes to the games that
    have it. No run changes until all are known to take their options.
    """
    folders = [RunFolder(folder) for folder in run_folders(Path(path))]
    options = game_options or {}
    kinds = [registry().game(folder.manifest().game) for folder in folders]
    known = {key for kind in kinds for key in options if _has(kind, key)}
    games = [
        _game_for(folder, {key: options[key] for key in options if _has(kind, key) or key not in known})
        for folder, kind in zip(folders, kinds, strict=True)
    ]
    return list(map(_rescore, folders, games))


def _has(game: type[Game], option: str) -> bool:
    return option_key(option) in game.option_fields()


def _game_for(folder: RunFolder, options: Mapping[str, Any]) -> Game:
    manifest = folder.manifest()
    try:
        game = configured_game(manifest.game, {**manifest.game_options, **options})
        game.reference()
        if game.task_options() != configured_game(manifest.game, manifest.game_options).task_options():
            raise UsageError("These options change how the game is played.")
        if unlogged := folder.results().keys() - folder.logged_episodes():
            raise UsageError(f"The log episodes/{min(unlogged)}.jsonl is missing.")
    except UsageError as error:
        raise UsageError(f"{folder.path} cannot be rescored. {error}") from None
    return game


def _rescore(folder: RunFolder, game: Game) -> Run:
    manifest = folder.manifest()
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
        folder.keep_history()
        for outcome in outcomes:
            folder.write_solutions(outcome)
        folder.write_results(outcome.result for outcome in outcomes)
        manifest = attrs.evolve(manifest, game_options=game.options(), scored_version=game.version)
        folder.write_manifest(attrs.evolve(manifest, reference=reference_source(game)))
        folder.remove_solutions(old, (outcome.result for outcome in outcomes))
    return Run(folder.path, game)

"""Verifying a run's solutions again, and making its logged calls again."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.cpus import in_threads
from wbench._contract.errors import UsageError
from wbench._contract.game import Game, variant_of
from wbench._contract.options import reference_paths
from wbench._contract.records import Puzzle, Reference, Score
from wbench._contract.results import Result
from wbench._episode.episode import Episode
from wbench._episode.events import Event
from wbench._episode.judge import Outcome, judge
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec, Limits
from wbench._registry import registry
from wbench._running.plan import options_by_game
from wbench._scoring.table import episode_metrics
from wbench._store.folder import RunFolder
from wbench._store.manifest import reference_source
from wbench._store.recorded import (
    ask_for_code,
    keep_reference,
    recorded_game,
    stand_in_reference,
    warn_of_lost_reference,
    with_reference,
)
from wbench._store.run import Run, run_folders


def rescore(path: str | Path, game_options: Mapping[str, Any] | None = None) -> list[Run]:
    """Judge a run or a sweep again from its logs, with today's game, reference and scorers.

    The old results move to `history/N/` in each run's folder. In a sweep, an option goes to the games that
    have it. No run changes until all are known to take their options.
    """
    runs = games_for(Path(path), game_options or {})
    for folder, _, _ in runs:
        try:
            require_logs(folder)
        except UsageError as error:
            raise UsageError(f"{folder.path} cannot be rescored. {error}") from None
    for folder, game, given in runs:
        with folder.locked():
            judge_again(folder, game, given)
    return [Run(folder.path, game) for folder, game, _ in runs]


def games_for(path: Path, options: Mapping[str, Any]) -> list[tuple[RunFolder, Game, dict[str, Any]]]:
    """Each run's folder, the game that judges it, and those of the options that went to that game."""
    folders = [RunFolder(folder) for folder in run_folders(path)]
    changes = options_by_run(folders, options)
    return [(folder, _game_for(folder, given), given) for folder, given in zip(folders, changes, strict=True)]


def options_by_run(folders: Sequence[RunFolder], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    return options_by_game([registry().game(folder.manifest().game) for folder in folders], options)


def _game_for(folder: RunFolder, options: Mapping[str, Any]) -> Game:
    manifest = folder.manifest()
    try:
        game = recorded_game(manifest, options)
        game.check_ready()
        game.reference()
        if game.task_options() != recorded_game(manifest).task_options():
            raise UsageError("These options change how the game is played.")
    except UsageError as error:
        hint = ask_for_code(manifest, options)
        raise UsageError(f"{folder.path} cannot be rescored. {error} {hint}".rstrip()) from None
    return game


def require_logs(folder: RunFolder) -> None:
    if unlogged := folder.results().keys() - folder.logged_episodes():
        raise UsageError(f"The log episodes/{min(unlogged)}.jsonl is missing.")


def puzzles_to_judge(
    folder: RunFolder, game: Game, given_options: Iterable[str]
) -> tuple[list[Puzzle], Reference | None]:
    """A run's puzzles, and its copy of its reference if they carry that in place of an archive."""
    manifest = folder.manifest()
    if reference_paths(type(game), manifest.game_options).keys() & given_options:
        return folder.puzzles(), None
    warn_of_lost_reference(folder, manifest)
    stand_in = stand_in_reference(folder)
    return with_reference(folder.puzzles(), stand_in), stand_in


def judge_again(folder: RunFolder, game: Game, given_options: Iterable[str] = ()) -> None:
    """Replace a run's results. The caller holds its lock. The run records the game's `given_options`."""
    manifest, scorers = folder.manifest(), registry().scorers(game)
    given = {key: game.options()[key] for key in given_options}
    listed, stand_in = puzzles_to_judge(folder, game, given)

    def judge_episode(spec: EpisodeSpec) -> Outcome:
        outcome = judge(spec, Ledger(folder.events(spec.id)), wide_limits=manifest.is_search)
        metrics = episode_metrics(game, scorers, spec.puzzle, outcome.result)
        return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)

    puzzles = {puzzle.id: puzzle for puzzle in listed}
    old = folder.results()
    specs = [manifest.spec(game, puzzles[result.puzzle], result.repeat) for result in old.values()]
    outcomes = list(in_threads(judge_episode, specs))
    if request := ask_for_code(manifest, given):
        pairs = ((each.result, old[each.result.episode]) for each in outcomes)
        if changed := next((new for new, was in pairs if _scores(new) != _scores(was)), None):
            cause = changed.error or f"The scores of {changed.episode} would change."
            raise UsageError(f"{folder.path} cannot be rescored. {cause} {request}")
    folder.keep_history()
    for outcome in outcomes:
        folder.write_solutions(outcome, game.format)
    folder.write_results(outcome.result for outcome in outcomes)
    if stand_in is None:
        keep_reference(folder, game)
    folder.write_manifest(
        attrs.evolve(
            manifest,
            game_options={**manifest.game_options, **given},
            variant=variant_of(game),
            scored_version=game.version,
            reference=stand_in.source if stand_in else reference_source(game),
        )
    )
    folder.remove_solutions(old.values(), (outcome.result for outcome in outcomes))


def _scores(result: Result) -> list[Score | None]:
    return [verdict.score for verdict in result.verdicts]


def play_again(spec: EpisodeSpec, calls: Sequence[Event], and_end: bool = False) -> list[Event]:
    """The log that the calls give with no limit, on a clock that stands still. The rules may end it early."""
    events: list[Event] = []
    episode = Episode(attrs.evolve(spec, limits=Limits()), events.append, clock=lambda: 0.0)
    for call in calls:
        if episode.over:
            break
        episode.call(call.data["tool"], call.data["arguments"])
    if and_end:
        episode.end()
    return events


def saved_texts(spec: EpisodeSpec, event: Event) -> list[str]:
    """What an event saved, as today's format writes it."""
    format, puzzle = spec.game.format, spec.puzzle
    return [format.write(format.read(saved["text"], puzzle), puzzle) for saved in event.data.get("saved", ())]

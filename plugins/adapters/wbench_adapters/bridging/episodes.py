"""For harnesses that keep no run folder: from their arguments to episodes, and from those to scores."""

from collections.abc import Mapping
from typing import Any

import attrs

from wbench import Episode, EpisodeSpec, Outcome, episode_specs, score_table

_RUN_SETTINGS = {"suite", "puzzles", "limit", "seed", "minutes", "max_turns", "max_tokens", "turn_seconds"}


def specs_for(game: str, arguments: Mapping[str, Any]) -> list[EpisodeSpec]:
    """One episode for each puzzle. An argument that is no setting of a run is an option of the game.

    `game_options` holds more of those, for one that has a setting's name.
    """
    settings = {key: value for key, value in arguments.items() if key in _RUN_SETTINGS}
    options = {key: value for key, value in arguments.items() if key not in _RUN_SETTINGS}
    more_options = options.pop("game_options", None) or {}
    return episode_specs(game, game_options={**options, **more_options}, **settings)


def scored(episode: Episode) -> Outcome:
    """Judge an episode, and give its result the metrics of a run that holds only it."""
    spec, outcome = episode.spec, episode.judge()
    table = score_table(spec.game, [spec.puzzle], [outcome.result])
    metrics = {name: row[spec.puzzle.id][0] for name, row in table.values.items() if row}
    return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)


def outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    """What a harness's log keeps of an episode."""
    return {"result": attrs.asdict(outcome.result), "solutions": dict(outcome.files)}

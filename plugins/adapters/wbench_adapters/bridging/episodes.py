"""From a harness's arguments to episodes, from its model's calls to moves, and from those to scores."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from wbench import Episode, EpisodeSpec, Outcome, Tool, score_table
from wbench_adapters.models.calls import call_as_meant

DEFAULT_TURNS = 50
_RUN_SETTINGS = {"suite", "puzzles", "limit", "seed", "minutes", "max_turns", "max_tokens", "turn_seconds"}


def split_arguments(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings of a run, and the game's options, which are all the other arguments.

    `game_options` holds more of those, for one that has a setting's name.
    """
    settings = {key: value for key, value in arguments.items() if key in _RUN_SETTINGS}
    options = {key: value for key, value in arguments.items() if key not in _RUN_SETTINGS}
    more_options = options.pop("game_options", None) or {}
    return settings, {**options, **more_options}


def off_the_clock(spec: EpisodeSpec) -> Episode:
    """An episode in which nothing takes time, so that a slow trainer changes no reward."""
    return Episode(spec, clock=lambda: 0.0)


def as_meant(tools: Iterable[Tool], name: str, arguments: Any) -> tuple[str, Any]:
    """A call whose arguments were parsed elsewhere, taken as the agent `llm` takes it."""
    try:
        name, text = call_as_meant(
            name, json.dumps(arguments), {tool.name: tool.parameters for tool in tools}
        )
        return name, json.loads(text)
    except (TypeError, ValueError, RecursionError):  # The episode refuses it in words.
        return name, arguments


def scored(episode: Episode) -> Outcome:
    """Judge an episode, and give its result the metrics of a run that holds only it."""
    spec, outcome = episode.spec, episode.judge()
    table = score_table(spec.game, [spec.puzzle], [outcome.result])
    metrics = {name: row[spec.puzzle.id][0] for name, row in table.values.items() if row}
    return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)


def shared_outcome(spec: EpisodeSpec, outcome: Outcome) -> dict[str, Any]:
    """What a harness's log keeps of an episode."""
    kept = {"result": attrs.asdict(outcome.result), "solutions": dict(outcome.files)}
    return dict(spec.game.redact(spec.puzzle, kept))

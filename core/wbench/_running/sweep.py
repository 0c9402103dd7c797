"""A sweep's runs: every agent of a file on each of its games, or else one agent on all games."""

import contextlib
import itertools
import logging
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, load_suite
from wbench._contract.text import read_text
from wbench._registry import configured_game, registry
from wbench._running.plan import Plan, Settings, find_puzzle, make_plan, options_by_game
from wbench._store.manifest import Manifest

_MAX_BYTES = 1_000_000
_MAX_RUNS = 1_000


def read_sweep(path: Path, earlier: Sequence[Manifest] = ()) -> tuple[list[Plan], float | None]:
    """Each run's plan, and the joint cost limit. `earlier` runs pass on their secret seeds."""
    text = read_text(path, _MAX_BYTES)
    try:
        common = tomllib.loads(text)
        agents, games = _tables(common, "agents"), _tables(common, "games")
        if len(agents) * len(games) > _MAX_RUNS:
            raise UsageError(f"This is past the limit of {_MAX_RUNS:,} runs in a sweep.")
        max_cost = Settings.configure({"max_cost": common.pop("max_cost", None)}).max_cost
        plans: list[Plan] = []
        settled: list[tuple[Game, Game]] = []  # So that every agent meets the same secret seeds.
        _require_distinct_labels(common, agents, games)
        with contextlib.chdir(path.parent):  # Its paths are relative to the file.
            for game, agent in itertools.product(games, agents):
                plan = _plan(_merged(common, agent, game), settled, earlier)
                plan.require_price(max_cost)
                plans.append(plan)
    except (tomllib.TOMLDecodeError, RecursionError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    return plans, max_cost


def sweep_of_all_games(
    given: Mapping[str, Any], earlier: Sequence[Manifest] = ()
) -> tuple[list[Plan], float | None]:
    """The same for one agent on every installed game, or on the `games` among the settings."""
    common = dict(given)
    names, agent = common.pop("games", None) or registry().games(), common.pop("agent", None)
    settings = Settings.configure(common)
    if agent is None and settings.model is None:
        raise UsageError("Give a sweep's file, or --model or --agent to play every game.")
    kinds = [registry().game(name) for name in dict.fromkeys(names)]
    plans, reasons = [], []
    for kind, options in zip(kinds, options_by_game(kinds, settings.game_options), strict=True):
        asked = kind.configure({**kind.unseen_options, **options})
        game = _settled_as_before(asked, earlier)
        if reason := _why_skipped(game, agent, settings):
            reasons.append(f"{game.name} is skipped. {reason}")
        else:
            plans.append(make_plan(game, agent, attrs.evolve(settings, game_options={}, max_cost=None)))
            plans[-1].require_price(settings.max_cost)
    if not plans:
        raise UsageError(" ".join(["No game can be played.", *reasons]))
    for reason in reasons:
        logging.getLogger("wbench").warning("%s", reason)
    return plans, settings.max_cost


def _why_skipped(game: Game, agent: str | None, settings: Settings) -> str | None:
    try:
        game.check_ready()
        load_suite(game, settings.suite)
        for puzzle_id in settings.puzzles:
            find_puzzle(game, puzzle_id, settings.suite)
        if agent:
            registry().agent(agent, game.name)
    except UsageError as error:
        return str(error)
    return None


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    tables = document.pop(key, None)
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"A sweep needs at least one [[{key}]] table.")
    return tables


def _require_distinct_labels(
    common: dict[str, Any], agents: list[dict[str, Any]], games: list[dict[str, Any]]
) -> None:
    for game in games:
        labels = [" ".join(str(_merged(common, agent, game).get("label", "")).split()) for agent in agents]
        if twice := next((label for label in labels if label and labels.count(label) > 1), None):
            raise UsageError(f"Two agents have the label {twice!r}. Give each its own, under [[agents]].")


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    """A later layer wins, and tables of options are merged key by key."""
    merged: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in layer.items()):
        are_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if are_tables else value
    return merged


def _plan(settings: dict[str, Any], settled: list[tuple[Game, Game]], earlier: Sequence[Manifest]) -> Plan:
    game, agent = settings.pop("game", None), settings.pop("agent", None)
    if not isinstance(game, str):
        raise UsageError('Each [[games]] table needs game = "NAME".')
    checked = Settings.configure(settings)
    asked = configured_game(game, checked.game_options)
    played = next((played for before, played in settled if before == asked), None)
    if played is None:
        settled.append((asked, played := _settled_as_before(asked, earlier)))
    agent = None if agent is None else str(agent)
    return make_plan(played, agent, attrs.evolve(checked, game_options={}))


def _settled_as_before(asked: Game, earlier: Sequence[Manifest]) -> Game:
    """The game with its open choices made as in the most similar of the runs that had them open too."""
    fresh, options = asked.settled(), asked.options()
    open_choices = {key: value for key, value in options.items() if value != fresh.options()[key]}
    if not open_choices:
        return fresh
    stored = [manifest.game_options for manifest in earlier if manifest.game == asked.name]
    for before in sorted(stored, key=lambda before: sum(before.get(k) != v for k, v in options.items())):
        known = {key: before[key] for key in options.keys() & before.keys()}
        with contextlib.suppress(UsageError):  # Such as for an archive that has gone.
            reopened = asked.with_options(known | open_choices)
            if reopened.settled() != reopened:
                return asked.with_options({key: before.get(key) for key in open_choices}).settled()
    return fresh

"""A sweep's file: every agent on every game, each with its own settings."""

import contextlib
import itertools
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.text import read_text
from wbench._registry import configured_game
from wbench._running.plan import Plan, Settings, make_plan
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
        settled: dict[Game, Game] = {}  # So that every agent meets the same secret seeds.
        _require_distinct_labels(common, agents, games)
        with contextlib.chdir(path.parent):  # Its paths are relative to the file.
            for game, agent in itertools.product(games, agents):
                plan = _plan(_merged(common, agent, game), settled, earlier)
                plan.require_price(max_cost)
                plans.append(plan)
    except (tomllib.TOMLDecodeError, RecursionError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    return plans, max_cost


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


def _plan(settings: dict[str, Any], settled: dict[Game, Game], earlier: Sequence[Manifest]) -> Plan:
    game, agent = settings.pop("game", None), settings.pop("agent", None)
    if not isinstance(game, str):
        raise UsageError('Each [[games]] table needs game = "NAME".')
    checked = Settings.configure(settings)
    asked = configured_game(game, checked.game_options)
    if asked not in settled:
        settled[asked] = _settled_as_before(asked, earlier)
    agent = None if agent is None else str(agent)
    return make_plan(settled[asked], agent, attrs.evolve(checked, game_options={}))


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

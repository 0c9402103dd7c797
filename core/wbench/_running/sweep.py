"""A sweep's file: every agent on every game, each with its own settings."""

import contextlib
import itertools
import tomllib
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.text import read_text, safe_name
from wbench._registry import configured_game
from wbench._running.plan import Plan, Settings, make_plan

_MAX_BYTES = 1_000_000
_MAX_RUNS = 1_000


def read_sweep(path: Path) -> tuple[dict[str, Plan], float | None]:
    """Each run's plan by its folder's name, and the joint cost limit."""
    text = read_text(path, _MAX_BYTES)
    try:
        common = tomllib.loads(text)
        agents, games = _tables(common, "agents"), _tables(common, "games")
        if len(agents) * len(games) > _MAX_RUNS:
            raise UsageError(f"This is past the limit of {_MAX_RUNS:,} runs in a sweep.")
        max_cost = Settings.configure({"max_cost": common.pop("max_cost", None)}).max_cost
        plans: dict[str, Plan] = {}
        settled: dict[Game, Game] = {}  # So that every agent meets the same secret seeds.
        with contextlib.chdir(path.parent):  # Its paths are relative to the file.
            for game, agent in itertools.product(games, agents):
                plan = _plan(_merged(common, agent, game), settled)
                plan.require_price(max_cost)
                name = safe_name(f"{plan.game.name}-{plan.agent.label}".replace(":", "-").replace("/", "-"))
                names = itertools.chain([name], (f"{name}-{copy}" for copy in itertools.count(2)))
                plans[next(name for name in names if name not in plans)] = plan
    except (tomllib.TOMLDecodeError, RecursionError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    return plans, max_cost


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    tables = document.pop(key, None)
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"A sweep needs at least one [[{key}]] table.")
    return tables


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    """A later layer wins, and tables of options are merged key by key."""
    merged: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in layer.items()):
        are_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if are_tables else value
    return merged


def _plan(settings: dict[str, Any], settled: dict[Game, Game]) -> Plan:
    game, agent = settings.pop("game", None), settings.pop("agent", None)
    if not isinstance(game, str):
        raise UsageError('Each [[games]] table needs game = "NAME".')
    checked = Settings.configure(settings)
    asked = configured_game(game, checked.game_options)
    played = settled.setdefault(asked, asked.settled())
    return make_plan(played, None if agent is None else str(agent), attrs.evolve(checked, game_options={}))

"""The built-in levels and their suites."""

import functools
import json
from importlib.resources import files

from wbench_spacechem.levels import Json, Level, parse_level


@functools.cache
def _catalogue() -> dict[str, Json]:
    lines = (files(__package__) / "data/levels.jsonl").read_text("utf-8").splitlines()
    return {entry["id"]: entry for entry in map(json.loads, lines)}


def level_ids() -> list[str]:
    return list(_catalogue())


@functools.cache
def level(id: str) -> Level:
    """A built-in level, by the name of its folder in the community archive."""
    return parse_level(id, _catalogue()[id]["level"])


def levels_named(name: str) -> list[Level]:
    """The built-in levels with this display name. Four names belong to two levels each."""
    return [level(id) for id, entry in _catalogue().items() if entry["level"]["name"].strip() == name]

"""The built-in levels, their suites, and suites of custom or generated levels."""

import functools
import json
import logging
from pathlib import Path

from attrs import evolve

from wbench import Game, Puzzle, UsageError, printable, read_text
from wbench.kit import read_puzzles, shipped_puzzles
from wbench_spacechem.formats.levels import MAX_LEVEL_BYTES, Json, LevelError, decode, mechanic, parse_level
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import IllegalError

DEFENSE_LEVELS = frozenset(
    {
        "A Most Unfortunate Malfunction",
        "Collapsar",
        "Don't Fear the Reaper",
        "End of the Line",
        "Exploding Head Syndrome",
        "Freedom of Choice",
        "More than Machine",
        "No Need for Introductions",
    }
)
GENERATED_SUITES = ("fresh", "fresh_production")
_DATA = Path(__file__).parents[1] / "data"
_LEVEL_SUFFIXES = (".json", ".puzzle")
_START_BYTES = 20
_MINUTES = {"easy": 10, "medium": 40, "hard": 60}
_RATINGS = {"0": "easy", "1": "easy", "2": "medium", "3": "hard"}

_log = logging.getLogger("wbench")

SUITES = {
    "benchmark": "The 55 puzzles of SpaceChem Bench: the campaign, 63 Corvi and the TF2 set.",
    "easy": "The benchmark's 10-minute puzzles.",
    "medium": "The benchmark's 40-minute puzzles.",
    "hard": "The benchmark's 60-minute puzzles.",
    "single_reactor": "The benchmark's 37 research puzzles.",
    "production": "The benchmark's 18 production puzzles.",
    "bonding_routing": "The benchmark's research puzzles with at most bonders.",
    "sensing": "The benchmark's research puzzles with a sensor and no laser or tunnel.",
    "fusion": "The benchmark's research puzzles with a fuser.",
    "quantum_tunnels": "The benchmark's research puzzles with tunnels.",
    "main": "The campaign.",
    "corvi63": "The 63 Corvi expansion.",
    "tf2": "The Team Fortress 2 set.",
    "researchnet": "All of ResearchNet. None is in the benchmark, so it serves for training.",
    **{f"researchnet{volume}": f"ResearchNet, volume {volume}." for volume in range(1, 10)},
    "all": "All 346 research and production levels.",
    "fresh": "100 generated research levels, 20 of each difficulty, whose solutions are not published.",
    "fresh_production": "25 generated production levels, 5 of each difficulty, likewise.",
}


def suite(name: str) -> list[Puzzle]:
    if name in GENERATED_SUITES:
        return list(shipped_puzzles(_DATA / f"{name}.jsonl"))
    return [puzzle for puzzle in _built_in().values() if name in _suites_of(puzzle)]


def read_suite(path: Path, game: Game) -> list[Puzzle]:
    """A generated suite, a level code or a level's JSON in a file, or a folder of codes and JSON."""
    if _is_generated(path):
        return read_puzzles(path, game, _check_generated)
    return _read_folder(path) if path.is_dir() else [_read_level(path)]


def _read_folder(folder: Path) -> list[Puzzle]:
    """A level that cannot be loaded is named and left out, unless none is left."""
    puzzles, refusals = [], []
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix.lower() in _LEVEL_SUFFIXES:
            try:
                puzzles.append(_read_level(file))
            except UsageError as refusal:
                refusals.append(refusal)
    if refusals and not puzzles:
        raise refusals[0]
    for each in refusals:
        _log.warning("Left out of the suite: %s", printable(str(each)))
    return puzzles


def _read_level(file: Path) -> Puzzle:
    try:
        return custom_puzzle(file.stem, read_text(file, MAX_LEVEL_BYTES))
    except LevelError as error:
        raise UsageError(f"{file}: {error}.") from None


def is_from_file(puzzle: Puzzle, name: str) -> bool:
    """Whether a custom level's file has this name, with or without its suffix."""
    stem = Path(name).stem if name.lower().endswith(_LEVEL_SUFFIXES) else name
    return puzzle.groups.get("group") == "custom" and puzzle.id == _custom_id(stem)


def _custom_id(name: str) -> str:
    """Records are kept by id, and those of a built-in level must not be held against another."""
    return f"custom_{name}" if name in _built_in() else name


def custom_puzzle(id: str, text: str) -> Puzzle:
    """The puzzle of a level code or JSON, or `LevelError`."""
    definition = decode(text)
    parsed = parse_level(id, definition)
    try:
        build(parsed, blank(parsed))
    except IllegalError as error:
        raise LevelError(f"the level's own layout is illegal: {error}") from None
    return _puzzle({"id": _custom_id(id), "group": "custom", "level": definition})


def generated_puzzle(id: str, definition: Json, level: int) -> Puzzle:
    puzzle = _puzzle({"id": id, "group": "fresh", "level": definition})
    return evolve(puzzle, groups={**puzzle.groups, "level": str(level)})


def built_in(id: str) -> Puzzle | None:
    """A puzzle by the name of its folder in the community archive."""
    return _built_in().get(id)


@functools.cache
def level(id: str) -> Level:
    return parse_level(id, dict(_built_in()[id].data))


def level_of(puzzle: Puzzle) -> Level:
    is_built_in = _built_in().get(puzzle.id) is puzzle
    return level(puzzle.id) if is_built_in else _parsed(puzzle.id, json.dumps(dict(puzzle.data)))


@functools.lru_cache(maxsize=1024)
def _parsed(id: str, definition: str) -> Level:
    return parse_level(id, json.loads(definition))


@functools.cache
def _built_in() -> dict[str, Puzzle]:
    lines = (_DATA / "levels.jsonl").read_text("utf-8").splitlines()
    return {entry["id"]: _puzzle(entry) for entry in map(json.loads, lines)}


def _is_generated(path: Path) -> bool:
    """By its suffix or, since `generate --out` takes any name, by a key that no level has."""
    if path.suffix.lower() == ".jsonl":
        return not path.is_dir()
    try:
        with path.open("rb") as file:
            return b'{"game":' in file.read(_START_BYTES)
    except OSError:
        return False  # A folder, or a file whose reader will name the trouble.


def _check_generated(puzzle: Puzzle) -> None:
    if puzzle.id in _built_in():
        raise LevelError(f"the id {puzzle.id} is that of a built-in level")
    proper = custom_puzzle(puzzle.id, json.dumps(puzzle.data))
    if puzzle.name != proper.name:
        raise LevelError(f"its name must be its level's, {proper.name[:80]!r}, by which solutions find it")
    if puzzle.groups.get("kind") != proper.groups["kind"]:
        raise LevelError(f"its groups must give the kind {proper.groups['kind']}")


def _puzzle(entry: Json) -> Puzzle:
    definition = entry["level"]
    difficulty = entry.get("difficulty") or _RATINGS.get(str(definition.get("difficulty")), "medium")
    groups = {
        "kind": "single_reactor" if definition["type"].startswith("research") else "production",
        "difficulty": difficulty,
        "mechanic": mechanic(definition),
        "group": entry["group"],
    }
    return Puzzle(entry["id"], definition, definition["name"].strip(), groups, _MINUTES[difficulty])


def _suites_of(puzzle: Puzzle) -> tuple[str, ...]:
    group = puzzle.groups["group"]
    if group.startswith("researchnet"):
        return ("all", "researchnet", group)
    return ("all", "benchmark", *puzzle.groups.values())

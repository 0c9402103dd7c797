"""Puzzles: the board that a program runs on, the built-in list, and its suites."""

import functools
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench import Puzzle
from wbench.kit import shipped_puzzles
from wbench_tis100.model.graph import Graph
from wbench_tis100.model.rules import Kind

DATA = Path(__file__).parents[1] / "data"
COMPUTE, STACK, DAMAGED = "C", "S", "X"
ROWS, COLUMNS = 3, 4  # Of the game's grid. A Lua spec can have another.
SPEC_PREFIX = "SPEC"  # With the name of its Lua file, it makes a custom puzzle's id.
FIXED_TESTS = 3
SEED_COUNT = 2**32
_SEEDS_PER_BASE = 100  # From one base seed's fixed tests to the next one's.
DEFAULT_MINUTES = 30  # For a puzzle that the benchmark gives no limit.

SUITES = {
    "benchmark": "The 55 puzzles of TIS-100 Bench.",
    "all": "The benchmark and the campaign's hidden puzzle.",
    "easy": "The benchmark's easy puzzles, with 10 minutes each.",
    "medium": "The benchmark's medium puzzles, with 30 minutes each.",
    "hard": "The benchmark's hard puzzles, with 45 minutes each.",
    "campaign": "The benchmark's puzzles from the game's segment map.",
    "tis-net": "The game's TIS-NET directory.",
    "tournament": "The community's 2018 tournament.",
    "fresh": "100 generated puzzles, 20 of each level, whose solutions are not published.",
}
_LABELS = ("difficulty", "group", "mechanic")


@attrs.frozen
class Stream:
    """An input above a column, or a numeric or image output below one."""

    name: str
    kind: Kind
    column: int


@attrs.frozen
class Board:
    """A puzzle's grid and streams, and where its tests come from: a `generator`, `lua` source or a `graph`.

    Streams are in the order of a test's rows: inputs, then outputs, both from left to right.
    """

    layout: tuple[str, ...]
    streams: tuple[Stream, ...]
    task: str
    base_seed: int
    extra_seeds: tuple[int, ...] = ()
    generator: str = ""
    lua: str = attrs.field(default="", repr=False)
    graph: Graph | None = attrs.field(default=None, repr=False)

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Board":
        data = puzzle.data
        streams = [
            Stream(name, kind, column)
            for key, kind in (("inputs", Kind.INPUT), ("outputs", Kind.OUTPUT), ("images", Kind.IMAGE))
            for name, column in data.get(key, {}).items()
        ]
        return cls(
            layout=tuple(data["layout"]),
            streams=tuple(sorted(streams, key=lambda stream: (stream.kind != Kind.INPUT, stream.column))),
            task=data["task"],
            base_seed=data["base_seed"],
            extra_seeds=tuple(data.get("extra_seeds", ())),
            generator=data.get("generator", ""),
            lua=data.get("lua", ""),
            graph=Graph.from_data(data["graph"]) if "graph" in data else None,
        )

    @property
    def node_places(self) -> list[tuple[int, int]]:
        """The row and column of each compute node, by its number."""
        return [(y, x) for y, row in enumerate(self.layout) for x, tile in enumerate(row) if tile == COMPUTE]

    @property
    def fixed_seeds(self) -> list[int]:
        return fixed_seeds(self.base_seed)

    def place_of(self, stream: Stream) -> tuple[int, int]:
        """Inputs are in the row above the grid, and outputs in the row below."""
        return -1 if stream.kind == Kind.INPUT else len(self.layout), stream.column

    def has(self, kind: Kind) -> bool:
        return any(stream.kind == kind for stream in self.streams)


def fixed_seeds(base_seed: int) -> list[int]:
    return [(_SEEDS_PER_BASE * base_seed + test) % SEED_COUNT for test in range(FIXED_TESTS)]


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


@functools.cache
def built_in() -> tuple[Puzzle, ...]:
    puzzles = []
    for puzzle_id, data in read_data("puzzles").items():
        groups = {label: data.pop(label) for label in _LABELS if label in data}
        name, minutes = data.pop("name"), data.pop("minutes", DEFAULT_MINUTES)
        puzzles.append(Puzzle(puzzle_id, data, name, groups, minutes))
    return tuple(puzzles)


def suite(name: str) -> Sequence[Puzzle]:
    if name == "fresh":
        return shipped_puzzles(DATA / "fresh.jsonl")
    if name == "all":
        return built_in()
    benchmark = [puzzle for puzzle in built_in() if "difficulty" in puzzle.groups]
    return [puzzle for puzzle in benchmark if name == "benchmark" or name in puzzle.groups.values()]

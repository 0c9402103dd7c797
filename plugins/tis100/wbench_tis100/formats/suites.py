"""Suites of generated puzzles. A suite's file is the user's, so all that a kernel relies on is checked."""

import re
from pathlib import Path
from typing import Any

from wbench import Game, Puzzle
from wbench.kit import read_puzzles
from wbench_tis100.model.graph import MAX_STEPS, Graph, Operation, inputs_of
from wbench_tis100.model.operations import types_of
from wbench_tis100.model.puzzles import COLUMNS, COMPUTE, DAMAGED, ROWS, SEED_COUNT, STACK

_KEYS = ("layout", "inputs", "outputs", "task", "base_seed")
_TEST_SOURCES = ("graph", "lua")
_ROW = re.compile(f"[{COMPUTE}{STACK}{DAMAGED}]{{{COLUMNS}}}")
_NAMES = frozenset(operation.name.lower() for operation in Operation)


def read_generated(path: Path, game: Game[Any]) -> list[Puzzle]:
    return read_puzzles(path, game, _check)


def _check(puzzle: Puzzle) -> None:
    data = puzzle.data
    if not any(data.keys() == {*_KEYS, source} for source in _TEST_SOURCES):
        raise ValueError(f"the data must have exactly these fields: {', '.join(_KEYS)}, and graph or lua")
    layout = data["layout"]
    if not (_is_list_of(layout, str) and len(layout) == ROWS and all(map(_ROW.fullmatch, layout))):
        raise ValueError(f"the layout must be {ROWS} rows of {COLUMNS} tiles, each C, S or X")
    for key in ("task", "lua"):
        if not isinstance(data.get(key, ""), str):
            raise ValueError(f"the {key} must be text")
    if type(data["base_seed"]) is not int or not 0 <= data["base_seed"] < SEED_COUNT:
        raise ValueError(f"the base_seed must be a whole number from 0 to {SEED_COUNT - 1}")
    for key in ("inputs", "outputs"):
        _check_columns(key, data[key])
    if "graph" in data:
        _check_graph(data["graph"], len(data["inputs"]), len(data["outputs"]))
    elif not data["lua"]:
        raise ValueError("the lua must not be empty")


def _check_columns(key: str, streams: Any) -> None:
    columns = list(streams.values()) if isinstance(streams, dict) else []
    is_whole = columns and _is_list_of(columns, int)
    if not is_whole or len(set(columns) & set(range(COLUMNS))) < len(columns):
        raise ValueError(f"the {key} must each have a column of their own, from 0 to {COLUMNS - 1}")


def _check_graph(data: Any, inputs: int, outputs: int) -> None:
    match data:
        case {"steps": list(steps), "shown": shown} if len(steps) <= MAX_STEPS and _is_list_of(shown, int):
            if not all(map(_is_step, steps)):
                raise ValueError("each step of the graph must be an operation, its sources and its constants")
        case _:
            raise ValueError(f"the graph must have up to {MAX_STEPS} steps, and say which are shown")
    graph = Graph.from_data(data)
    types_of(graph.steps)
    is_complete = len(shown) == inputs + outputs and sorted(shown[:inputs]) == inputs_of(graph.steps)
    if not is_complete or not all(0 <= position < len(steps) for position in shown):
        raise ValueError("the graph must show each of its inputs, and then one step for each output")


def _is_step(step: Any) -> bool:
    match step:
        case [str(name), sources, constants]:
            return name in _NAMES and _is_list_of(sources, int) and _is_list_of(constants, int)
    return False


def _is_list_of(value: Any, item_type: type) -> bool:
    return isinstance(value, list) and all(type(item) is item_type for item in value)

"""The data set's record of a puzzle, read and written."""

import functools
import hashlib
import itertools
import json
from typing import Any

from wbench import Puzzle
from wbench_sparc.model.board import (
    COLOURS,
    LEVELS,
    MAX_SIDE,
    Board,
    Rule,
    board_from_text,
    level_of,
    read_board,
    shape_matrix,
)

MAX_ID_LENGTH = 100
_MAX_POINTS = (2 * MAX_SIDE + 1) ** 2
# The data set's own words for the symbols.
TYPE_NAMES = {
    Rule.STONES: "square",
    Rule.STARS: "star",
    Rule.TRIANGLES: "triangle",
    Rule.POLYS: "poly",
    Rule.YLOPS: "ylop",
}


def board_of(puzzle: Puzzle) -> Board:
    return board_from_text(puzzle.data["grid"])


def read_record(record: object) -> Puzzle:
    """Only `id` and `puzzle_array` are required. Raises `ValueError` with the cause."""
    if not isinstance(record, dict):
        raise ValueError("expected one JSON object a line")
    puzzle_id, rows = record.get("id"), record.get("puzzle_array")
    if type(puzzle_id) not in (str, int) or not str(puzzle_id).strip() or not str(puzzle_id).isprintable():
        raise ValueError("'id' must be printable text")
    if len(str(puzzle_id)) > MAX_ID_LENGTH:
        raise ValueError(f"'id' is past the limit of {MAX_ID_LENGTH} characters")
    if not _is_list(rows, list) or not _is_list([*itertools.chain(*record["puzzle_array"])], str):
        raise ValueError("'puzzle_array' must be a list of rows, each a list of strings")
    board = read_board(record["puzzle_array"])
    if record.get("grid_size") not in (None, _grid_size(board)):
        raise ValueError(f"'grid_size' must hold the grid's numbers, {json.dumps(_grid_size(board))}")
    level = record.get("difficulty_level")
    if level is not None and (level not in LEVELS or isinstance(level, bool)):
        raise ValueError(f"'difficulty_level' must be a number from 1 to {LEVELS[-1]}")
    shapes = _shape_order(board, record.get("polyshapes") or {})
    shortest = _shortest_listed(board, record.get("solutions") or []) or record.get("shortest_length")
    if shortest is not None and shortest not in range(2, _MAX_POINTS + 1):
        raise ValueError(f"the shortest solution's length must be a whole number from 2 to {_MAX_POINTS}")
    level = int(level or level_of(board.difficulty))
    return _puzzle(str(puzzle_id), board, level, shapes, shortest and int(shortest))


def generated_puzzle(board: Board, level: int, shortest: int) -> Puzzle:
    """The id follows from the grid."""
    puzzle_id = hashlib.sha256(json.dumps(board.grid).encode()).hexdigest()[:16]
    return _puzzle(puzzle_id, board, level, board.shape_ids, shortest)


def write_record(puzzle: Puzzle) -> dict[str, Any]:
    """The data set's record without its solutions, so that it can be published."""
    board = board_of(puzzle)
    matrices = {str(shape): shape_matrix(shape) for shape in puzzle.data["shapes"]}
    return {
        "difficulty_level": int(puzzle.groups["level"]),
        "difficulty_score": board.difficulty,
        "grid_size": _grid_size(board),
        "id": puzzle.id,
        "polyshapes": json.dumps(matrices, separators=(",", ":")),
        "puzzle_array": [list(row) for row in board.grid],
        "shortest_length": puzzle.data["shortest"],
        "text_visualization": _yaml(board),
    }


def _puzzle(puzzle_id: str, board: Board, level: int, shapes: list[int], shortest: int | None) -> Puzzle:
    data = {"grid": "\n".join(map(" ".join, board.grid)), "shapes": shapes, "shortest": shortest}
    groups = {"level": str(level), "size": f"{board.width}x{board.height}"}
    return Puzzle(puzzle_id, data, groups=groups | _rule_groups(board.rules))


@functools.cache
def _rule_groups(rules: tuple[Rule, ...]) -> dict[str, str]:
    return {rule.value: "yes" if rule in rules else "no" for rule in Rule}


def _is_list(value: object, kind: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {kind}


def _grid_size(board: Board) -> dict[str, int]:
    return {"height": board.height, "width": board.width}


def _shape_order(board: Board, matrices: object) -> list[int]:
    """The board's shapes in the record's order, which the official prompts follow."""
    if isinstance(matrices, str):
        try:
            matrices = json.loads(matrices)
        except ValueError:
            raise ValueError("'polyshapes' does not hold JSON") from None
    if not isinstance(matrices, dict):
        raise ValueError("'polyshapes' must map shape ids to matrices")
    used = {str(shape): shape for shape in board.shape_ids}
    for name, shape in used.items():
        if matrices.get(name) not in (None, shape_matrix(shape)):
            raise ValueError(
                f"the matrix of shape {name} disagrees with its id, which means {shape_matrix(shape)}"
            )
    return [used[name] for name in matrices | used if name in used]


def _shortest_listed(board: Board, solutions: Any) -> int | None:
    """Listed solutions serve path optimality alone. No verdict rests on them."""
    if not _is_list(solutions, dict) or not all(_is_list(entry.get("path"), dict) for entry in solutions):
        raise ValueError("'solutions' must be a list of objects, each with a 'path' of x and y objects")
    for index, entry in enumerate(solutions):
        ends = [(point.get("x"), point.get("y")) for point in entry["path"][:1] + entry["path"][-1:]]
        if ends != [board.start, board.exit]:
            raise ValueError(f"solution {index} does not run from S at {board.start} to E at {board.exit}")
    return min((len(entry["path"]) for entry in solutions), default=None)


def _yaml(board: Board) -> str:
    properties = {point: ["dot: 1"] for point in board.dots} | {point: ["gap: 1"] for point in board.gaps}
    for point, symbol in board.symbols.items():
        kind, colour = f'type: "{TYPE_NAMES[symbol.rule]}"', f'color: "{COLOURS[symbol.colour]}"'
        properties[point] = [kind, colour]
        if symbol.is_shape:
            properties[point].insert(1, f"polyshape: {symbol.number}")
        elif symbol.rule is Rule.TRIANGLES:
            properties[point].insert(1, f"count: {symbol.number}")
    lines = ["puzzle:", "  dimensions:", f"    width: {board.width}", f"    height: {board.height}"]
    for name, (x, y) in (("start", board.start), ("end", board.exit)):
        lines += [f"  {name}:", f"    x: {x}", f"    y: {y}"]
    lines.append("  cells:" if properties else "  cells: []")
    for (x, y), entries in sorted(properties.items()):
        lines += ["    - position:", f"        x: {x}", f"        y: {y}", "      properties:"]
        lines += [f"        {entry}" for entry in entries]
    return "\n".join(lines) + "\n"

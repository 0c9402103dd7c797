"""What both environments know of a suite: its arrays, and its solutions for the shaped reward."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from wbench import UsageError, load_suite, unknown
from wbench_sparc.formats.records import TYPE_NAMES, board_of
from wbench_sparc.game import Sparc
from wbench_sparc.kernel.stepping import AGENT, ASTRAY, ROOT, VISITED
from wbench_sparc.model.board import COLOURS, Board
from wbench_sparc.model.walk import OFFSETS, lanes
from wbench_sparc.sim.solver import all_solutions

MAX_SOLUTIONS = 10_000
DEFAULT_MAX_STEPS = 2000
# Spatial-Gym's names. The colour numbers are stacked after these planes.
PLANES = ("visited", "agent_location", "target_location", "gaps", "dot", *TYPE_NAMES.values())
_TARGET, _GAPS, _DOT = map(PLANES.index, ("target_location", "gaps", "dot"))


class SuiteArrays:
    """Arrays are indexed `[x, y]`, and padded with gaps to the suite's largest board."""

    def __init__(self, suite: str | Path | None) -> None:
        self.puzzles = load_suite(Sparc(), suite)
        self.boards = [board_of(puzzle) for puzzle in self.puzzles]
        self._indices = {puzzle.id: index for index, puzzle in enumerate(self.puzzles)}
        size = max(len(board.grid[0]) for board in self.boards), max(len(board.grid) for board in self.boards)
        self.planes = np.zeros((len(self.boards), len(PLANES) + 1, *size), np.int8)
        self.numbers = np.zeros((len(self.boards), *size), np.int32)
        for board, planes, numbers in zip(self.boards, self.planes, self.numbers, strict=True):
            _fill(board, planes, numbers)
        self.space = spaces.Dict(
            base=spaces.Dict({name: spaces.Box(0, 1, size, np.int8) for name in PLANES}),
            color=spaces.Box(0, len(COLOURS), size, np.int8),
            additional_info=spaces.Box(0, max(1, self.numbers.max()), size, np.int32),
        )

    def index(self, puzzle_id: str) -> int:
        if puzzle_id not in self._indices:
            raise UsageError(unknown("puzzle", str(puzzle_id), self._indices))
        return self._indices[puzzle_id]


def observe(planes: NDArray[np.int8], numbers: NDArray[np.int32]) -> dict[str, Any]:
    """Name the planes, which lie along the first axis."""
    base = {name: planes[index] for index, name in enumerate(PLANES)}
    return {"base": base, "color": planes[-1], "additional_info": numbers}


def solution_tree(board: Board) -> tuple[list[list[int]], int]:
    """The solutions' beginnings as a tree, and their count. `tree[branch][action]` is the next branch.

    `ASTRAY` is the branch of every line that begins no solution, and `ROOT` that of the start.
    """
    solutions = all_solutions(board, MAX_SOLUTIONS)
    tree = [[ASTRAY] * len(OFFSETS) for _ in (ASTRAY, ROOT)]
    for solution in solutions:
        branch = ROOT
        for (from_x, from_y), (x, y) in itertools.pairwise(solution):
            action = OFFSETS.index((x - from_x, y - from_y))
            if tree[branch][action] == ASTRAY:
                tree[branch][action] = len(tree)
                tree.append([ASTRAY] * len(OFFSETS))
            branch = tree[branch][action]
    return tree, len(solutions)


def _fill(board: Board, planes: NDArray[np.int8], numbers: NDArray[np.int32]) -> None:
    planes[_GAPS] = 1
    for lane in lanes(board):
        planes[_GAPS, *lane] = 0
    planes[VISITED, *board.start] = planes[AGENT, *board.start] = planes[_TARGET, *board.exit] = 1
    for dot in board.dots:
        planes[_DOT, *dot] = 1
    for point, symbol in board.symbols.items():
        planes[PLANES.index(TYPE_NAMES[symbol.rule]), *point] = 1
        planes[-1, *point] = list(COLOURS).index(symbol.colour) + 1
        numbers[point] = symbol.number

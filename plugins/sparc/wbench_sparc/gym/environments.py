"""One environment, and many in one kernel call. They share moves and verdicts with the episode."""

import functools
import io
import itertools
import json
import operator
import string
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray
from PIL import Image

from wbench import UsageError, load_suite, unknown
from wbench_sparc.drawing import board_png
from wbench_sparc.formats.records import TYPE_NAMES, board_of
from wbench_sparc.game import Sparc
from wbench_sparc.kernel.layout import BOARD, pack_board, zeroed_record
from wbench_sparc.kernel.stepping import (
    AGENT,
    ASTRAY,
    FINAL_REWARD,
    ROOT,
    SHAPING_REWARD,
    VISITED,
    WALKER,
    Suite,
    restart,
    step_all,
)
from wbench_sparc.kernel.tiling import TILER
from wbench_sparc.model.board import COLOURS, Board
from wbench_sparc.model.walk import DIRECTIONS, OFFSETS, Ending, MarkedGrid, Walk, lanes
from wbench_sparc.sim.solver import all_solutions
from wbench_sparc.sim.verify import find_fault

MAX_SOLUTIONS = 10_000
DEFAULT_MAX_STEPS = 2000
# Spatial-Gym's names. The colour numbers are stacked after these planes.
PLANES = ("visited", "agent_location", "target_location", "gaps", "dot", *TYPE_NAMES.values())
_TARGET, _GAPS, _DOT = map(PLANES.index, ("target_location", "gaps", "dot"))

_MAX_TEXT_LENGTH = 4096

_INFO_FIELDS = {
    "action_mask": "legal",
    "agent_location": "location",
    "current_step": "steps",
    "puzzle_index": "puzzle",
}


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


class SpatialEnv(gymnasium.Env[Any, Any]):
    """A seed picks a puzzle at random, `options={"puzzle_id": …}` by its id, and neither the next one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        suite: str | Path | None = None,
        observation: Literal["arrays", "text"] = "arrays",
        backtracking: bool = False,
        max_steps: int = DEFAULT_MAX_STEPS,
        render_mode: str | None = None,
    ) -> None:
        self._game = Sparc.configure({"mode": "step", "backtracking": backtracking, "max_steps": max_steps})
        self._tables = SuiteArrays(suite)
        self._solution_tree = functools.cache(solution_tree)
        choices: dict[str, spaces.Space[Any]] = {
            "arrays": self._tables.space,
            "text": spaces.Text(_MAX_TEXT_LENGTH, charset=string.ascii_letters + string.digits + '[]",+-*.'),
        }
        if observation not in choices:
            raise UsageError(unknown("observation", observation, choices))
        self.observation_space = choices[observation]
        self.action_space = spaces.Discrete(len(DIRECTIONS))
        self.render_mode = render_mode
        self._as_text = observation == "text"
        self._index = -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        tables = self._tables
        if options and "puzzle_id" in options:
            self._index = tables.index(options["puzzle_id"])
        elif seed is not None:
            self._index = int(self.np_random.integers(len(tables.puzzles)))
        else:
            self._index = (self._index + 1) % len(tables.puzzles)
        puzzle, board = tables.puzzles[self._index], tables.boards[self._index]
        self._tree, solution_count = self._solution_tree(board)
        self._walk = Walk(board, backtracking=self._game.backtracking, max_steps=self._game.max_steps)
        self._board, self._branches = board, [ROOT]
        self._planes, self._numbers = tables.planes[self._index].copy(), tables.numbers[self._index]
        self._grid = MarkedGrid(board, _grid_json) if self._as_text else None
        self._about: dict[str, Any] = {
            "puzzle_id": puzzle.id,
            "difficulty": int(puzzle.groups["level"]),
            "solution_count": solution_count,
            "grid_x_size": len(board.grid[0]),
            "grid_y_size": len(board.grid),
        }
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        walk, action = self._walk, operator.index(action)
        if walk.ending:
            raise ResetNeeded("The episode is over. Call reset.")
        tail, reward = walk.line[-1], 0.0
        if growth := walk.step(action):
            if growth > 0:
                branch = self._tree[self._branches[-1]][action]
                self._branches.append(branch)
            else:
                branch = self._branches.pop()
            # A step back returns what the step earned, so the rewards sum to a measure of the line alone.
            reward = growth * (-SHAPING_REWARD if branch == ASTRAY else SHAPING_REWARD)
            if self._grid:
                self._grid.move(walk.spot, growth)
            else:
                (from_x, from_y), (x, y), planes = tail, walk.line[-1], self._planes
                planes[VISITED, from_x, from_y], planes[AGENT, from_x, from_y] = int(growth > 0), 0
                planes[VISITED, x, y] = planes[AGENT, x, y] = 1
        if walk.ending is None:
            return self._observe(), reward, False, False, self._info()
        fault = find_fault(self._board, tuple(walk.line))
        info = self._info() | {"ending": walk.ending.value, "fault": fault.message if fault else ""}
        reached = walk.ending is Ending.EXIT
        return self._observe(), -FINAL_REWARD if fault else FINAL_REWARD, reached, not reached, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return np.asarray(Image.open(io.BytesIO(board_png(self._board, "coordinates", self._walk.line).data)))

    def _observe(self) -> Any:
        if self._grid:
            return self._grid.text.decode()
        return observe(self._planes.copy(), self._numbers.copy())

    def _info(self) -> dict[str, Any]:
        info, walk = self._about.copy(), self._walk
        info["legal_actions"] = list(walk.legal)
        info["agent_location"], info["current_step"] = walk.line[-1], walk.steps
        return info


def _grid_json(board: Board) -> str:
    return json.dumps(board.grid, separators=(",", ":"))


class SpatialVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays as `num_envs` single environments with array observations would, seeded `seed`, `seed + 1`, …

    The step after an episode's end ignores its action and begins the suite's next puzzle. `puzzle_id` in
    `reset`'s options is one id or one for each environment. With `copy=False` the next step overwrites the
    observation.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        suite: str | Path | None = None,
        backtracking: bool = False,
        max_steps: int = DEFAULT_MAX_STEPS,
        copy: bool = True,
    ) -> None:
        if min(num_envs, max_steps) < 1:
            raise UsageError("num_envs and max_steps must be at least 1.")
        self._tables = tables = SuiteArrays(suite)
        trees = [solution_tree(board)[0] for board in tables.boards]
        self._suite = Suite(
            np.array([pack_board(board) for board in tables.boards], BOARD),
            tables.planes,
            tables.numbers,
            np.array(list(itertools.chain(*trees)), np.int32),
            np.cumsum([0, *map(len, trees)]),
            bool(backtracking),
            int(max_steps),
        )
        self._tiler, self._walkers = zeroed_record(TILER), np.zeros(num_envs, WALKER)
        self._walkers["puzzle"] = np.arange(num_envs) - 1  # Unseeded, they begin on different puzzles.
        self._planes = np.zeros((num_envs, *tables.planes.shape[1:]), np.int8)
        self._numbers = np.zeros((num_envs, *tables.numbers.shape[1:]), np.int32)
        self._copy = copy
        self.num_envs = num_envs
        self.puzzle_ids = [puzzle.id for puzzle in tables.puzzles]
        self.single_observation_space = tables.space
        self.single_action_space = spaces.Discrete(len(DIRECTIONS))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        walkers, count = self._walkers, len(self.puzzle_ids)
        if options and "puzzle_id" in options:
            walkers["puzzle"] = [
                self._tables.index(name) for name in np.atleast_1d(options["puzzle_id"]).tolist()
            ]
        elif seed is not None:
            walkers["puzzle"] = [
                seeding.np_random(seed + env)[0].integers(count) for env in range(self.num_envs)
            ]
        else:
            walkers["puzzle"] = (walkers["puzzle"] + 1) % count
        for walker, planes, numbers in zip(walkers, self._planes, self._numbers, strict=True):
            restart(self._suite, walker, planes, numbers)
        return self._observe(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        walkers, actions = self._walkers, np.asarray(actions)
        if not walkers["length"][0]:
            raise ResetNeeded("Call reset before step.")
        if actions.shape != walkers.shape or actions.dtype.kind not in "iu":
            raise UsageError(
                f"step takes {self.num_envs} whole numbers, not {actions.dtype} of shape {actions.shape}."
            )
        step_all(self._suite, self._tiler, walkers, self._planes, self._numbers, actions.astype(np.int64))
        reward, terminated, truncated = (
            walkers[name].copy() for name in ("reward", "terminated", "truncated")
        )
        return self._observe(), reward, terminated, truncated, self._info()

    def _observe(self) -> dict[str, Any]:
        planes, numbers = self._planes, self._numbers
        if self._copy:
            planes, numbers = planes.copy(), numbers.copy()
        return observe(planes.swapaxes(0, 1), numbers)

    def _info(self) -> dict[str, Any]:
        info = {key: self._walkers[field].copy() for key, field in _INFO_FIELDS.items()}
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in _INFO_FIELDS}

"""One environment. It shares its moves and its verdict with the episode, and builds no prompts."""

import functools
import io
import json
import operator
import string
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from PIL import Image

from wbench import UsageError, unknown
from wbench_sparc.drawing import board_png
from wbench_sparc.game import Sparc
from wbench_sparc.gym.tables import DEFAULT_MAX_STEPS, SuiteArrays, observe, solution_tree
from wbench_sparc.kernel.stepping import AGENT, ASTRAY, FINAL_REWARD, ROOT, SHAPING_REWARD, VISITED
from wbench_sparc.model.board import Board
from wbench_sparc.model.walk import DIRECTIONS, Ending, MarkedGrid, Walk
from wbench_sparc.sim.verify import find_fault

_MAX_TEXT_LENGTH = 4096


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

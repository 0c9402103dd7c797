"""One environment, which drives an episode."""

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
from PIL import Image

from wbench import Episode, EpisodeSpec, UsageError, unknown

from ..board import Point
from ..drawing import draw
from ..game import Sparc
from ..kernel.stepping import AGENT, ASTRAY, FINAL_REWARD, ROOT, SHAPING_REWARD, VISITED
from ..views import HEAD
from ..views import VISITED as TRAIL
from ..walk import DIRECTIONS, Ending
from .tables import DEFAULT_MAX_STEPS, Tables, observe, solution_tree

_REPLIES = dict(enumerate(DIRECTIONS))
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
        self._tables = Tables(suite)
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
        self._episode = Episode(EpisodeSpec(self._game, puzzle))
        self._board, self._line, self._branches = board, [board.start], [ROOT]
        self._planes, self._numbers = tables.planes[self._index].copy(), tables.numbers[self._index]
        self._tokens = [list(map(json.dumps, row)) for row in board.grid] if self._as_text else []
        self._rows = [",".join(row) for row in self._tokens]
        self._about = {
            "puzzle_id": puzzle.id,
            "difficulty": int(puzzle.groups["level"]),
            "solution_count": solution_count,
            "grid_x_size": len(board.grid[0]),
            "grid_y_size": len(board.grid),
        }
        return self._observe(), self._info(self._episode.briefing.data)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        action = operator.index(action)
        answer = self._episode.reply(_REPLIES.get(action, ""))
        info = self._info(answer.data)
        reward = 0.0
        if info["agent_location"] != self._line[-1]:
            self._follow(action, info["agent_location"])
            reward = -SHAPING_REWARD if self._branches[-1] == ASTRAY else SHAPING_REWARD
        ending = self._episode.ending
        if ending is None:
            return self._observe(), reward, False, False, info
        info["outcome"] = answer.text
        reward = FINAL_REWARD if answer.data and answer.data["solved"] else -FINAL_REWARD
        return self._observe(), reward, ending == Ending.EXIT, ending != Ending.EXIT, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return np.asarray(Image.open(io.BytesIO(draw(self._board, "coordinates", self._line).png())))

    def _follow(self, action: int, position: Point) -> None:
        line = self._line
        (from_x, from_y), (x, y) = line[-1], position
        forwards = len(line) < 2 or line[-2] != position
        if forwards:
            line.append(position)
            self._branches.append(self._tree[self._branches[-1]][action])
        else:
            del line[-1], self._branches[-1]
        if self._as_text:
            self._tokens[from_y][from_x] = f'"{TRAIL if forwards else self._board.grid[from_y][from_x]}"'
            self._tokens[y][x] = f'"{HEAD}"'
            self._rows[from_y], self._rows[y] = ",".join(self._tokens[from_y]), ",".join(self._tokens[y])
        else:
            planes = self._planes
            planes[VISITED, from_x, from_y], planes[AGENT, from_x, from_y] = int(forwards), 0
            planes[VISITED, x, y] = planes[AGENT, x, y] = 1

    def _observe(self) -> Any:
        if self._as_text:
            return f"[[{'],['.join(self._rows)}]]"
        return observe(self._planes.copy(), self._numbers.copy())

    def _info(self, state: Any) -> dict[str, Any]:
        return {
            **self._about,
            "legal_actions": state["legal_actions"],
            "agent_location": tuple(state["position"]),
            "current_step": state["steps"],
        }

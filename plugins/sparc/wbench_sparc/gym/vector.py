"""Many environments in one kernel call."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wbench import UsageError
from wbench_sparc.gym.tables import DEFAULT_MAX_STEPS, SuiteArrays, observe, solution_tree
from wbench_sparc.kernel.layout import BOARD
from wbench_sparc.kernel.packing import pack_board, zeroed_record
from wbench_sparc.kernel.stepping import WALKER, Suite, restart, step_all
from wbench_sparc.kernel.tiling import TILER
from wbench_sparc.model.walk import DIRECTIONS

_INFO_FIELDS = {
    "action_mask": "legal",
    "agent_location": "location",
    "current_step": "steps",
    "puzzle_index": "puzzle",
}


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

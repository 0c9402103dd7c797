"""Step play for many lines at once, with Spatial-Gym's arrays and rewards."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wbench.jit import kernel
from wbench_sparc.kernel.layout import NOWHERE, POSITION_ROW, POSITIONS, Record
from wbench_sparc.kernel.rules import KEPT, check_path
from wbench_sparc.kernel.search import neighbour

VISITED, AGENT = 0, 1  # The planes that change.
ASTRAY, ROOT = 0, 1  # Branches of a solution tree.
FINAL_REWARD, SHAPING_REWARD = 1.0, 0.01
_ACTIONS = ((1, 0), (0, -1), (-1, 0), (0, 1))

WALKER = np.dtype(
    [
        ("puzzle", np.int64),
        ("length", np.int64),
        ("steps", np.int64),
        ("location", np.int64, (2,)),
        ("reward", np.float64),
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("legal", np.int8, (len(_ACTIONS),)),
        ("path", np.uint8, (POSITIONS,)),
        ("branches", np.int32, (POSITIONS,)),  # Where each beginning of the path is in the solution tree.
    ],
    align=True,
)


class Suite(NamedTuple):
    """What stays the same in play. Arrays are by puzzle, except `trees`, in which each has an offset."""

    boards: NDArray[np.void]
    planes: NDArray[np.int8]
    numbers: NDArray[np.int32]
    trees: NDArray[np.int32]
    tree_offsets: NDArray[np.int64]
    backtracking: bool
    max_steps: int


@kernel
def restart(suite: Suite, walker: Record, planes: NDArray[np.int8], numbers: NDArray[np.int32]) -> None:
    """Put a walker at the start of its puzzle."""
    board = suite.boards[walker.puzzle]
    _copy_items(planes.ravel(), suite.planes[walker.puzzle].ravel())
    _copy_items(numbers.ravel(), suite.numbers[walker.puzzle].ravel())
    walker.path[0], walker.branches[0], walker.length, walker.steps = board.start, ROOT, 1, 0
    walker.reward, walker.terminated, walker.truncated = 0.0, False, False
    _look_around(board, walker, planes, suite.backtracking)


@kernel
def step_all(
    suite: Suite,
    tiler: Record,
    walkers: NDArray[np.void],
    planes: NDArray[np.int8],
    numbers: NDArray[np.int32],
    actions: NDArray[np.int64],
) -> None:
    """Step each walker, or take one that has ended to the next puzzle."""
    for index in range(len(walkers)):
        walker: Record = walkers[index]
        if walker.terminated or walker.truncated:
            walker.puzzle = (walker.puzzle + 1) % len(suite.boards)
            restart(suite, walker, planes[index], numbers[index])
        else:
            _step(suite, tiler, walker, planes[index], actions[index])


@kernel
def _step(suite: Suite, tiler: Record, walker: Record, planes: NDArray[np.int8], action: int) -> None:
    board = suite.boards[walker.puzzle]
    walker.steps += 1
    walker.reward = 0.0
    can_move = walker.legal.any()
    if 0 <= action < len(_ACTIONS) and walker.legal[action]:
        branch = suite.tree_offsets[walker.puzzle] + walker.branches[walker.length - 1]
        _move(walker, planes, action, suite.trees[branch, action])
        can_move = _look_around(board, walker, planes, suite.backtracking)
    if walker.path[walker.length - 1] == board.exit:
        tiler.known[:] = 0  # It remembers another board.
        solved = check_path(board, tiler, walker.path[: walker.length]).rule == KEPT
        walker.terminated, walker.reward = True, FINAL_REWARD if solved else -FINAL_REWARD
    elif not can_move or walker.steps >= suite.max_steps:
        walker.truncated, walker.reward = True, -FINAL_REWARD


@kernel
def _move(walker: Record, planes: NDArray[np.int8], action: int, branch: int) -> None:
    (x, y), (dx, dy) = walker.location, _ACTIONS[action]
    if planes[VISITED, x + dx, y + dy]:  # Backtracking.
        planes[VISITED, x, y] = 0
        walker.length -= 1
        walker.reward = -_shaping(walker.branches[walker.length])  # It returns what the step earned.
    else:
        planes[VISITED, x + dx, y + dy] = 1
        walker.path[walker.length] = POSITION_ROW * (y + dy) + x + dx
        walker.branches[walker.length] = branch
        walker.length += 1
        walker.reward = _shaping(branch)
    planes[AGENT, x, y], planes[AGENT, x + dx, y + dy] = 0, 1


@kernel
def _shaping(branch: int) -> float:
    return -SHAPING_REWARD if branch == ASTRAY else SHAPING_REWARD


@kernel
def _look_around(board: Record, walker: Record, planes: NDArray[np.int8], backtracking: bool) -> bool:
    """Note the head's location and its legal actions, and say whether there is one."""
    head = int(walker.path[walker.length - 1])
    back = int(walker.path[walker.length - 2]) if backtracking and walker.length > 1 else NOWHERE
    y, x = divmod(head, POSITION_ROW)
    walker.location[0], walker.location[1] = x, y
    for action, (dx, dy) in enumerate(_ACTIONS):
        target = neighbour(board, head, dx, dy)
        walker.legal[action] = target != NOWHERE and (target == back or not planes[VISITED, x + dx, y + dy])
    return bool(walker.legal.any())


@kernel
def _copy_items(target: NDArray[np.integer], source: NDArray[np.integer]) -> None:
    """A plain loop, which compiles and runs much faster than numba's slice assignment."""
    for index in range(len(source)):
        target[index] = source[index]

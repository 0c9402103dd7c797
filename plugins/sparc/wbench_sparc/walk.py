"""A line that is drawn one move at a time, by Spatial-Gym's rules."""

import enum
import functools

from .board import GAP, Board, Point

DIRECTIONS = ("right", "up", "left", "down")  # An action is an index of these.
OFFSETS = ((1, 0), (0, -1), (-1, 0), (0, 1))


class Ending(enum.StrEnum):
    EXIT = "reached_exit"
    DEAD_END = "dead_end"
    STEP_LIMIT = "step_limit"


@functools.lru_cache(maxsize=1024)
def lanes(board: Board) -> dict[Point, dict[int, Point]]:
    """Every position that a line may take, with the position that each possible action leads to."""
    points = {
        (x, y): None
        for y, row in enumerate(board.grid)
        for x, token in enumerate(row)
        if token != GAP and not x & y & 1
    }
    return {
        (x, y): {action: to for action, (dx, dy) in enumerate(OFFSETS) if (to := (x + dx, y + dy)) in points}
        for x, y in points
    }


class Walk:
    """`line` is the path so far, `legal` the actions that would move it, and `ending` set once it is over."""

    def __init__(self, board: Board, *, backtracking: bool, max_steps: int) -> None:
        self.board = board
        self.line = [board.start]
        self.steps = 0
        self.ending: Ending | None = None
        self._lanes = lanes(board)
        self._visited = {board.start}
        self._backtracking = backtracking
        self._max_steps = max_steps
        self.legal = self._legal_moves()

    def step(self, action: int | None) -> bool:
        """Spend a step, and say whether the line moved. `None` stands for a reply without an action."""
        self.steps += 1
        target = self.legal.get(action) if action is not None else None
        if target is not None:
            if target in self._visited:
                self._visited.remove(self.line.pop())
            else:
                self._visited.add(target)
                self.line.append(target)
            self.legal = self._legal_moves()
        if target == self.board.exit:
            self.ending = Ending.EXIT
        elif not self.legal:
            self.ending = Ending.DEAD_END
        elif self.steps >= self._max_steps:
            self.ending = Ending.STEP_LIMIT
        return target is not None

    def _legal_moves(self) -> dict[int, Point]:
        line, visited = self.line, self._visited
        back = line[-2] if self._backtracking and len(line) > 1 else None
        return {action: to for action, to in self._lanes[line[-1]].items() if to not in visited or to == back}

"""A line that is drawn one move at a time, by Spatial-Gym's rules."""

import enum
import functools

from .board import GAP, Board, Point

DIRECTIONS = ("right", "up", "left", "down")  # An action is an index of these.
OFFSETS = ((1, 0), (0, -1), (-1, 0), (0, 1))
NO_ACTION = -1
HEAD, TRAIL = "L", "V"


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
    """The state of step play.

    Attributes:
        line: The path so far.
        legal: The actions that would move it, with the position that each leads to.
        ending: Set once play is over.
    """

    def __init__(self, board: Board, *, backtracking: bool, max_steps: int) -> None:
        self.line = [board.start]
        self.steps = 0
        self.ending: Ending | None = None
        self._exit = board.exit
        self._lanes = lanes(board)
        self._visited = {board.start}
        self._backtracking = backtracking
        self._max_steps = max_steps
        self.legal = self._lanes[board.start]

    def step(self, action: int) -> int:
        """Spend a step. Returns the change in the line's length, which is 0 if the action is not legal."""
        self.steps += 1
        line, visited, target = self.line, self._visited, self.legal.get(action)
        growth = 0
        if target is not None:
            if target in visited:
                visited.remove(line.pop())
                growth = -1
            else:
                visited.add(target)
                line.append(target)
                growth = 1
            back = line[-2] if self._backtracking and len(line) > 1 else None
            self.legal = legal = {}
            for option, point in self._lanes[target].items():
                if point not in visited or point == back:
                    legal[option] = point
        if target == self._exit:
            self.ending = Ending.EXIT
        elif not self.legal:
            self.ending = Ending.DEAD_END
        elif self.steps >= self._max_steps:
            self.ending = Ending.STEP_LIMIT
        return growth


class MarkedGrid:
    """The grid's rows as lists in text, with the line written over them. A step rewrites two at most."""

    def __init__(self, board: Board, quote: str, separator: str) -> None:
        self._plain = [[f"{quote}{token}{quote}" for token in row] for row in board.grid]
        self._tokens = [row.copy() for row in self._plain]
        self._head, self._trail = f"{quote}{HEAD}{quote}", f"{quote}{TRAIL}{quote}"
        self._join = separator.join
        self.rows = [f"[{self._join(row)}]" for row in self._tokens]

    def move(self, tail: Point, head: Point, growth: int) -> None:
        (from_x, from_y), (x, y), tokens = tail, head, self._tokens
        tokens[from_y][from_x] = self._trail if growth > 0 else self._plain[from_y][from_x]
        tokens[y][x] = self._head
        self.rows[y] = f"[{self._join(tokens[y])}]"
        if from_y != y:
            self.rows[from_y] = f"[{self._join(tokens[from_y])}]"

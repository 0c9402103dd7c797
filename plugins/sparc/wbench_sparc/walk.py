"""A line that is drawn one move at a time, by Spatial-Gym's rules."""

import enum
import functools
import re
from collections.abc import Callable

from wbench_sparc.board import GAP, Board, Point

DIRECTIONS = ("right", "up", "left", "down")  # An action is an index of these.
OFFSETS = ((1, 0), (0, -1), (-1, 0), (0, 1))
NO_ACTION = -1
HEAD, TRAIL = "L", "V"
_HEAD_BYTE, _TRAIL_BYTE = ord(HEAD), ord(TRAIL)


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
    """A grid of quoted tokens with the line written over it. A lane's token is one letter, so none shifts."""

    def __init__(self, board: Board, render: Callable[[Board], str]) -> None:
        self._plain, self._offsets = _template(board, render)
        self.text = bytearray(self._plain)

    def move(self, tail: Point, head: Point, growth: int) -> None:
        offset = self._offsets[tail]
        self.text[offset] = _TRAIL_BYTE if growth > 0 else self._plain[offset]
        self.text[self._offsets[head]] = _HEAD_BYTE


@functools.lru_cache(maxsize=1024)
def _template(board: Board, render: Callable[[Board], str]) -> tuple[bytes, dict[Point, int]]:
    text = render(board)
    points = ((x, y) for y, row in enumerate(board.grid) for x in range(len(row)))
    starts = (match.start(1) for match in re.finditer(r"""['"](.+?)['"]""", text))
    return text.encode(), dict(zip(points, starts, strict=True))

"""A line that is drawn one move at a time, by Spatial-Gym's rules."""

import array
import enum
import functools
import re
from collections.abc import Callable, Sequence

from wbench_sparc.model.board import GAP, MAX_SIDE, Board, Point

DIRECTIONS = ("right", "up", "left", "down")  # An action is an index of these.
OFFSETS = ((1, 0), (0, -1), (-1, 0), (0, 1))
NO_ACTION = -1
HEAD, TRAIL = "L", "V"
_HEAD_BYTE, _TRAIL_BYTE = ord(HEAD), ord(TRAIL)
_ROW = 2 * MAX_SIDE + 2  # One column more than the widest board, which blocks both sides.
_POINTS = [(x, y) for y in range(-1, _ROW) for x in range(_ROW)]
_STRIDES = [dx + _ROW * dy for dx, dy in OFFSETS]
# A set of actions is a number, in which bit n stands for action n.
_OPPOSITE_BITS = [1 << OFFSETS.index((-dx, -dy)) for dx, dy in OFFSETS]
_NO_WAY_BACK = [0] * len(OFFSETS)
_ACTION_SETS = [tuple(action for action in range(4) if (bits >> action) & 1) for bits in range(16)]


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
        if token != GAP and not board.is_cell((x, y))
    }
    return {
        (x, y): {action: to for action, (dx, dy) in enumerate(OFFSETS) if (to := (x + dx, y + dy)) in points}
        for x, y in points
    }


class Walk:
    """The state of step play.

    Attributes:
        line: The path so far.
        spot: The head's index in a flat grid with a blocked border.
        legal: The actions that would move it.
        ending: Set once play is over.
    """

    def __init__(self, board: Board, *, backtracking: bool, max_steps: int) -> None:
        self.line = [board.start]
        self.spot = _spot(board.start)
        self.legal = tuple(lanes(board)[board.start])
        self.steps = 0
        self.ending: Ending | None = None
        self._exit = _spot(board.exit)
        self._free = bytearray(_free_spots(board))
        self._ways_back = [0]  # For each position of the line, the bit of the action that leaves it again.
        self._way_back = _OPPOSITE_BITS if backtracking else _NO_WAY_BACK
        self._max_steps = max_steps

    def step(self, action: int) -> int:
        """Spend a step. Returns the change in the line's length, which is 0 if the action is not legal."""
        self.steps += 1
        growth = 0
        if action in self.legal:
            free, spot = self._free, self.spot + _STRIDES[action]
            if free[spot]:
                free[spot], growth = 0, 1
                self.line.append(_POINTS[spot])
                self._ways_back.append(self._way_back[action])
            else:
                free[self.spot], growth = 1, -1
                self.line.pop()
                self._ways_back.pop()
            self.spot = spot
            right, up, left, down = free[spot + 1], free[spot - _ROW], free[spot - 1], free[spot + _ROW]
            ahead = right + 2 * up + 4 * left + 8 * down
            self.legal = _ACTION_SETS[ahead + self._ways_back[-1]]
        if self.spot == self._exit:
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
        self._head = self._offsets[_spot(board.start)]
        self.text = bytearray(self._plain)

    def move(self, spot: int, growth: int) -> None:
        self.text[self._head] = _TRAIL_BYTE if growth > 0 else self._plain[self._head]
        self._head = self._offsets[spot]
        self.text[self._head] = _HEAD_BYTE


def _spot(point: Point) -> int:
    return point[0] + _ROW * (point[1] + 1)


@functools.lru_cache(maxsize=1024)
def _free_spots(board: Board) -> bytes:
    free = lanes(board).keys() - {board.start}
    return bytes(point in free for point in _POINTS)


@functools.lru_cache(maxsize=1024)
def _template(board: Board, render: Callable[[Board], str]) -> tuple[bytes, Sequence[int]]:
    """The text, and where each spot's token stands in it."""
    text = render(board)
    points = ((x, y) for y, row in enumerate(board.grid) for x in range(len(row)))
    starts = (match.start(1) for match in re.finditer(r"""['"](.+?)['"]""", text))
    offsets = dict(zip(points, starts, strict=True))
    return text.encode(), array.array("I", (offsets.get(point, 0) for point in _POINTS))

"""Finds solutions from the rules."""

import contextlib
import functools
import itertools
from collections.abc import Iterator

from wbench import UsageError
from wbench_sparc.kernel import search
from wbench_sparc.kernel.layout import NOWHERE, POINTS, pack_board, zeroed_record
from wbench_sparc.kernel.tiling import MAX_PLACEMENTS, TILER, TilingLimitError
from wbench_sparc.model.board import Board, Line

MAX_STEPS = 500_000_000
_STEPS_PER_CALL = 1_000_000  # The kernel returns this often, so that Ctrl-C is heard.


class SearchLimitError(UsageError):
    """A board was not decided within a limit, which the message gives."""


class Search:
    """One search of a board. Iterating gives every solution, in the data set's order."""

    def __init__(self, board: Board, max_steps: int = MAX_STEPS) -> None:
        self._board, self._max_steps = pack_board(board), max_steps
        self._tiler, self._state = zeroed_record(TILER), zeroed_record(search.SEARCH)
        search.begin(self._board, self._state)

    @property
    def moves(self) -> int:
        """How often the line has moved so far. Towards `max_steps`, the placing of shapes counts too."""
        return int(self._state["steps"])

    def __iter__(self) -> Iterator[Line]:
        state = self._state
        while state["depth"] != NOWHERE:
            steps = self.moves + int(self._tiler["placements"])
            if steps >= self._max_steps:
                raise SearchLimitError(f"The search passed its limit of {self._max_steps:,} steps.")
            pause = min(self._max_steps, steps + _STEPS_PER_CALL)
            try:
                length = search.find_next(self._board, self._tiler, state, pause)
            except TilingLimitError:
                raise SearchLimitError(
                    f"A region passed the limit of {MAX_PLACEMENTS:,} shape placements"
                ) from None
            if length:
                yield tuple([POINTS[position] for position in state["path"][:length].tolist()])

    def first(self, count: int) -> list[Line]:
        return list(itertools.islice(self, count))

    def beat(self, solution: Line) -> None:
        """From now on, pass over lines that are no shorter than this."""
        self._state["longest"] = len(solution) - 1


def all_solutions(board: Board, most: int, max_steps: int = MAX_STEPS) -> list[Line]:
    found = Search(board, max_steps).first(most + 1)
    if len(found) > most:
        raise SearchLimitError(f"The puzzle has more solutions than the limit of {most:,}.")
    return found


@functools.lru_cache(maxsize=1024)
def shortest_solution(board: Board) -> Line | None:
    """The shortest solution or, if the search meets a limit, the shortest that it found until then."""
    shortest, lines = None, Search(board)
    with contextlib.suppress(SearchLimitError):
        for shortest in lines:
            lines.beat(shortest)
    return shortest

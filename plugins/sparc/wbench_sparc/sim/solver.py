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


def solutions(board: Board, max_steps: int = MAX_STEPS, *, ever_shorter: bool = False) -> Iterator[Line]:
    """Every solution in the data set's order or, with `ever_shorter`, each that beats the one before."""
    packed, tiler, state = pack_board(board), zeroed_record(TILER), zeroed_record(search.SEARCH)
    search.begin(packed, state)
    while state["depth"] != NOWHERE:
        steps = int(state["steps"] + tiler["placements"])
        if steps >= max_steps:
            raise SearchLimitError(f"The search passed its limit of {max_steps:,} steps.")
        try:
            length = search.find_next(packed, tiler, state, min(max_steps, steps + _STEPS_PER_CALL))
        except TilingLimitError:
            raise SearchLimitError(
                f"A region passed the limit of {MAX_PLACEMENTS:,} shape placements"
            ) from None
        if length:
            yield tuple([POINTS[position] for position in state["path"][:length].tolist()])
            if ever_shorter:
                state["longest"] = length - 1


def all_solutions(board: Board, most: int, max_steps: int = MAX_STEPS) -> list[Line]:
    found = list(itertools.islice(solutions(board, max_steps), most + 1))
    if len(found) > most:
        raise SearchLimitError(f"The puzzle has more solutions than the limit of {most:,}.")
    return found


@functools.lru_cache(maxsize=1024)
def shortest_solution(board: Board) -> Line | None:
    """The shortest solution or, if the search meets a limit, the shortest that it found until then."""
    shortest = None
    with contextlib.suppress(SearchLimitError):
        for solution in solutions(board, ever_shorter=True):
            shortest = solution
    return shortest

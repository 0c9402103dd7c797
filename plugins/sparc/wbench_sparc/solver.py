"""Finds solutions from the rules."""

from collections.abc import Iterator

from .board import Board, Line
from .kernel import search
from .kernel.layout import NOWHERE
from .kernel.packing import POINTS, blank, pack_board
from .kernel.tiling import MAX_PLACEMENTS, TILER, TilingLimitError

MAX_STEPS = 2_000_000_000
_STEPS_PER_CALL = 1_000_000  # The kernel returns this often, so that Ctrl-C is heard.


class SearchLimitError(Exception):
    """A board was not decided within a limit, which the message gives."""


def solutions(board: Board, max_steps: int = MAX_STEPS, *, ever_shorter: bool = False) -> Iterator[Line]:
    """Every solution in the data set's order or, with `ever_shorter`, each that beats the one before."""
    packed, tiler, state = pack_board(board), blank(TILER), blank(search.SEARCH)
    search.begin(packed, state)
    while state["depth"] != NOWHERE:
        if state["steps"] >= max_steps:
            raise SearchLimitError(f"the search passed its limit of {max_steps:,} steps")
        try:
            length = search.find_next(packed, tiler, state, min(max_steps, state["steps"] + _STEPS_PER_CALL))
        except TilingLimitError:
            raise SearchLimitError(
                f"a region passed the limit of {MAX_PLACEMENTS:,} shape placements"
            ) from None
        if length:
            yield tuple([POINTS[position] for position in state["path"][:length].tolist()])
            if ever_shorter:
                state["longest"] = length - 1

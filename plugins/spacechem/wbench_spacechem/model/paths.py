"""Lines of neighbouring cells, such as tracks and pipes, and their waypoints."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.naming import at
from wbench_spacechem.model.solution import Direction

_HEADINGS = {direction.step: direction for direction in Direction}


class Waypoint(NamedTuple):
    """A cell with the words that stand beside it."""

    cell: Cell
    words: str = ""


def write_waypoints(waypoints: Iterable[Waypoint]) -> str:
    return "; ".join(f"{at(cell)} {words}".rstrip() for cell, words in waypoints)


def headings(cells: Sequence[Cell]) -> list[Direction]:
    """The direction of each step along neighbouring cells."""
    return [_HEADINGS[x1 - x0, y1 - y0] for (x0, y0), (x1, y1) in itertools.pairwise(cells)]


def corner_indices(cells: Sequence[Cell]) -> list[int]:
    """The places in a line of cells from which `expand` gives it back: its ends and its turns."""
    steps = headings(cells)
    return [i for i in range(len(cells)) if i in (0, len(steps)) or steps[i - 1] != steps[i]]

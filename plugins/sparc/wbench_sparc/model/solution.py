"""What can be said of a line that is handed in."""

import itertools

import attrs

from wbench_sparc.model.board import Board, Line, Point

NO_FLAGS = dict.fromkeys(
    (
        "starts_at_start_ends_at_exit",
        "connected_line",
        "non_intersecting_line",
        "start_to_exit_connected",
        "no_rule_crossing",
        "fully_valid_path",
    ),
    False,
)


@attrs.frozen
class Fault:
    """A broken rule. `region` lists the cells of the region that it concerns, if any."""

    reason: str
    message: str
    place: Point | None = None
    region: tuple[Point, ...] = ()


def adjacent(one: Point, other: Point) -> bool:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) == 1


def path_flags(board: Board, line: Line) -> dict[str, bool]:
    """SPaRC's path analysis. As there, it looks at neither gaps nor the board's limits."""
    if not line:
        return dict(NO_FLAGS)
    ends = line[0] == board.start and line[-1] == board.exit
    connected = all(itertools.starmap(adjacent, itertools.pairwise(line)))
    simple = len(set(line)) == len(line)
    on_lanes = not any(map(board.is_cell, line[1:-1]))
    values = (
        ends,
        connected,
        simple,
        ends and connected,
        on_lanes,
        ends and connected and simple and on_lanes,
    )
    return dict(zip(NO_FLAGS, values, strict=True))

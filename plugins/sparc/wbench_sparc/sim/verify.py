"""Judges a line: its path here, and the seven rules in the kernel."""

import itertools

from wbench import Verdict
from wbench.kit import plural
from wbench_sparc.kernel.layout import POINTS, cells_of, pack_board, pack_line, zeroed_record
from wbench_sparc.kernel.rules import KEPT, check_path
from wbench_sparc.kernel.tiling import MAX_PLACEMENTS, TILER, TilingLimitError
from wbench_sparc.model.board import COLOURS, Board, Line, Point, Rule, shape_squares
from wbench_sparc.model.solution import NO_FLAGS, Fault, path_flags
from wbench_sparc.model.walk import OFFSETS

_RULES = dict(enumerate(Rule, start=KEPT + 1))
_VALID_FLAGS = dict.fromkeys(NO_FLAGS, True)


def verify(board: Board, line: Line, *, walked_to_exit: bool = False) -> Verdict:
    """A line that legal steps have led to the exit needs no check of its path."""
    fault = _rule_fault(board, line) if walked_to_exit else find_fault(board, line)
    if fault is None:
        return Verdict("passed", {"path_length": len(line)}, details=dict(_VALID_FLAGS))
    details = path_flags(board, line) | {"place": fault.place and list(fault.place)}
    refused = fault.reason in ("no_path", "limit")
    return Verdict(
        "illegal" if refused else "failed", reason=fault.reason, message=fault.message, details=details
    )


def find_fault(board: Board, line: Line) -> Fault | None:
    """The first thing that is wrong with a line."""
    return _path_fault(board, line) or _rule_fault(board, line)


def _rule_fault(board: Board, line: Line) -> Fault | None:
    try:
        breach = check_path(pack_board(board), zeroed_record(TILER), pack_line(line))
    except TilingLimitError:
        return Fault(
            "limit", f"A region's shapes were not decided within the limit of {MAX_PLACEMENTS:,} placements."
        )
    if breach.rule == KEPT:
        return None
    rule, place, region = _RULES[breach.rule], POINTS[breach.position], cells_of(breach.region)
    return Fault(rule.value, _explain(board, line, rule, place, region), place, region)


def _path_fault(board: Board, line: Line) -> Fault | None:
    if not line:
        return Fault("no_path", "The answer holds no point of the form (x, y) after its last ####.")
    if line[0] != board.start:
        return Fault("wrong_start", f"The line begins at {line[0]}, not at the start {board.start}.", line[0])
    columns, rows, seen = len(board.grid[0]), len(board.grid), {line[0]}
    for (from_x, from_y), point in itertools.pairwise(line):
        x, y = point
        if point in seen:
            return Fault("repeated_point", f"The line visits {point} twice.", point)
        if abs(x - from_x) + abs(y - from_y) != 1:
            return Fault("jump", f"The line jumps from {(from_x, from_y)} to {point}.", point)
        if not (0 <= x < columns and 0 <= y < rows):
            return Fault("off_board", f"The line leaves the board at {point}.", point)
        if x % 2 and y % 2:
            return Fault("through_cell", f"The line enters the cell {point}.", point)
        seen.add(point)
    if line[-1] != board.exit:
        return Fault("wrong_end", f"The line stops at {line[-1]}, not at the exit {board.exit}.", line[-1])
    return None


def _explain(board: Board, line: Line, rule: Rule, place: Point, region: tuple[Point, ...]) -> str:
    if rule is Rule.DOTS:
        return f"The line misses the dot at {place}."
    if rule is Rule.GAPS:
        return f"The line crosses the gap at {place}."
    symbol = board.symbols[place]
    colour = COLOURS[symbol.colour]
    if rule is Rule.TRIANGLES:
        sides = sum((place[0] + dx, place[1] + dy) in line for dx, dy in OFFSETS)
        return (
            f"The triangle cell at {place} has {sides} of its edges on the line, and needs {symbol.number}."
        )
    inside = {cell: board.symbols[cell] for cell in region if cell in board.symbols}
    if rule is Rule.STONES:
        first = next(cell for cell, other in inside.items() if other.rule is rule)
        other_colour = COLOURS[inside[first].colour]
        return f"The {colour} stone at {place} shares a region with the {other_colour} stone at {first}."
    if rule is Rule.STARS:
        partners = sum(other.colour == symbol.colour for other in inside.values()) - 1
        others = plural(partners, f"other {colour} symbol")
        return f"The {colour} star at {place} has {others} in its region, and needs 1."
    signs = {Rule.POLYS: 1, Rule.YLOPS: -1}
    net = sum(
        signs[other.rule] * len(shape_squares(other.number)) for other in inside.values() if other.is_shape
    )
    subject = f"The shapes in the region of the {rule.removesuffix('s')} at {place}"
    if net not in (0, len(region)):
        return f"{subject} have a net area of {net}, and the region has an area of {len(region)}."
    return (
        f"{subject} have the right area, but cannot be placed to {'cover it' if net else 'cancel'} exactly."
    )

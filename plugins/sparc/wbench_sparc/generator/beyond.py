"""Levels 6 and 7: a crowded board with few solutions loses clues until the solver must search long."""

import contextlib
import random
from collections.abc import Iterator

import attrs

from wbench_sparc.generator.boards import planted_board, regions_of, with_tokens
from wbench_sparc.generator.interlocked import interlocked_boards
from wbench_sparc.generator.specs import BoardSpec
from wbench_sparc.model.board import DOT, EMPTY, EXIT, FREE, GAP, START, Board, Line, Point, Rule
from wbench_sparc.sim.solver import Search, SearchLimitError
from wbench_sparc.sim.verify import find_fault


@attrs.frozen(kw_only=True)
class Level:
    """`moves` bounds the search for all solutions. A search from the exit must reach the lower bound too."""

    sides: tuple[int, ...]
    rules: int
    solutions: int
    moves: range
    is_interlocked: bool = False


BEYOND = {
    6: Level(sides=(6, 7), rules=5, solutions=4, moves=range(100_000, 1_000_000)),
    7: Level(sides=(7,), rules=7, solutions=2, moves=range(1_000_000, 5_000_000), is_interlocked=True),
}
_SHARE_OF_CELLS = 0.6  # That hold a symbol at first.
_LINES_DRAWN = 20
_MAX_ADDED_MARKS = 8
_OPTIONAL_RULES = (Rule.DOTS, Rule.GAPS, Rule.TRIANGLES, Rule.YLOPS)


def hard_boards(rng: random.Random, level: Level) -> Iterator[tuple[Board, list[Line]]]:
    """Boards of a level, each with all its solutions."""
    drafts = _interlocked if level.is_interlocked else _crowded
    for board, line in drafts(rng, level):
        if made := _thinned(rng, board, line, level):
            yield made


def _interlocked(rng: random.Random, level: Level) -> Iterator[tuple[Board, Line]]:
    """Boards whose regions alone leave few solutions. More dots or gaps would be places to start from."""
    for board, line in interlocked_boards(rng, max(level.sides)):
        try:
            found, _ = _survey(board, level)
        except SearchLimitError:
            continue
        if len(found) <= level.solutions:
            yield board, line


def _crowded(rng: random.Random, level: Level) -> Iterator[tuple[Board, Line]]:
    """Boards with symbols of any kind, and the dots and gaps that leave few solutions."""
    while True:
        width, height = rng.choice(level.sides), rng.choice(level.sides)
        left_out = rng.sample(_OPTIONAL_RULES, len(Rule) - level.rules)
        spec = BoardSpec(
            width, height, frozenset(Rule) - set(left_out), round(_SHARE_OF_CELLS * width * height)
        )
        if planted := planted_board(rng, spec, _LINES_DRAWN):
            board, line = planted
            if pinned := _pinned(rng, board, line, level):
                yield pinned, line


def _pinned(rng: random.Random, board: Board, line: Line, level: Level) -> Board | None:
    """Add dots and gaps that rule out other lines, until few are left."""
    for _ in range(_MAX_ADDED_MARKS):
        try:
            found, _ = _survey(board, level)
        except SearchLimitError:
            return None
        if len(found) <= level.solutions:
            return board
        other = rng.choice([each for each in found if each != line])
        marks = [(point, DOT) for point in line if point not in other]
        marks += [(point, GAP) for point in other if point not in line and sum(point) % 2]
        board = with_tokens(board, dict([rng.choice(marks)]))
    return None


def _thinned(rng: random.Random, board: Board, line: Line, level: Level) -> tuple[Board, list[Line]] | None:
    """Take clues away while the solutions stay few, until the search is long from both ends."""
    for clue in _clues(rng, board, line):
        thinner = with_tokens(board, {point: EMPTY if board.is_cell(point) else FREE for point in clue})
        if len(thinner.rules) < level.rules or find_fault(thinner, line):
            continue
        try:
            found, moves = _survey(thinner, level)
        except SearchLimitError:
            continue
        if len(found) > level.solutions:
            continue
        board = thinner
        if moves in level.moves:
            backwards = with_tokens(board, {board.start: EXIT, board.exit: START})
            if _takes_long(backwards, level):
                return board, found
            board, line = backwards, line[::-1]  # Later searches are quicker from this end.
    return None


def _clues(rng: random.Random, board: Board, line: Line) -> list[list[Point]]:
    """What can be taken away. Shapes go by the region, and stars by the region and the colour."""
    clues = [[point] for point in (*board.dots, *board.gaps)]
    for region in regions_of(board, line):
        groups: dict[object, list[Point]] = {}
        for cell in region:
            if symbol := board.symbols.get(cell):
                if symbol.is_shape:
                    groups.setdefault(Rule.POLYS, []).append(cell)
                else:
                    groups.setdefault(symbol if symbol.rule is Rule.STARS else cell, []).append(cell)
        clues += groups.values()
    rng.shuffle(clues)
    return clues


def _survey(board: Board, level: Level) -> tuple[list[Line], int]:
    """The solutions, or one more than the level allows, and the moves that finding them took."""
    search = Search(board, level.moves.stop)
    return search.first(level.solutions + 1), search.moves


def _takes_long(board: Board, level: Level) -> bool:
    search = Search(board, level.moves.stop)
    with contextlib.suppress(SearchLimitError):
        search.first(level.solutions + 1)
    return search.moves >= level.moves.start

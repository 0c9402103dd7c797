"""The order of a suite's puzzles in which every prefix is a fair sample."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

from wbench._contract.game import Game
from wbench._contract.records import Puzzle


def level_of(game: Game, puzzle: Puzzle) -> str:
    return puzzle.groups.get(game.spread_by or "", "")


def level_sizes(game: Game, puzzles: Iterable[Puzzle]) -> dict[str, int]:
    return dict(Counter(level_of(game, puzzle) for puzzle in puzzles))


def fair_order(game: Game, puzzles: Sequence[Puzzle]) -> list[Puzzle]:
    """The published suite has an order that its results chose. Any other takes each level in turn."""
    published, by_id = game.published(), {puzzle.id: puzzle for puzzle in puzzles}
    if published and by_id.keys() == set(published.order):
        return [by_id[puzzle_id] for puzzle_id in published.order]
    piles: dict[str, list[Puzzle]] = {}
    for puzzle in puzzles:
        piles.setdefault(level_of(game, puzzle), []).append(puzzle)
    rounds = itertools.zip_longest(*(piles[level] for level in sorted(piles)))
    return [puzzle for each in rounds for puzzle in each if puzzle]

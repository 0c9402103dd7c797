"""Solutions to search from."""

import json

from wbench import Checks, Start
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.game import SpaceChem

GAME = SpaceChem()


def start_of(puzzle, solution):
    return Start(solution, GAME.verify(puzzle, solution, Checks()))


def example(level_id):
    """A puzzle, and the game's own example as a start."""
    puzzle = puzzles.built_in(level_id)
    return puzzle, start_of(puzzle, exports.read((GAME.examples / f"{level_id}.txt").read_text("utf-8")))


def custom(definition):
    puzzle = puzzles.custom_puzzle("test", json.dumps(definition))
    return puzzle, puzzles.level_of(puzzle)


def searched(puzzle, starts, steps, seed=1, at_once=10**9):
    search = GAME.start_search(puzzle, starts, seed, ())
    while steps:
        tried = search.advance(min(steps, at_once))
        assert 0 < tried <= steps
        steps -= tried
    return search

"""Fresh puzzles: `specs` chooses what a board holds, and `boards` builds one around a random line."""

import itertools
import random
from collections.abc import Iterator, Sequence

from wbench import UsageError
from wbench_sparc.generator.boards import random_board
from wbench_sparc.generator.specs import BoardSpec, SpecChooser
from wbench_sparc.model.board import Board, Line, Rule
from wbench_sparc.sim.solver import SearchLimitError, all_solutions

MAX_SOLUTIONS = 50
_SEARCH_STEPS = 2_000_000
_TRIES_PER_SPEC = 200
_BOARDS_PER_SPEC = 2
_SPECS_PER_PUZZLE = 100


def generate(
    seed: int, levels: Sequence[int], rules: frozenset[Rule] | None = None
) -> Iterator[tuple[Board, list[Line]]]:
    """Endless distinct boards with all their solutions, taking the levels in turn.

    With `rules`, each board holds exactly those. Raises `UsageError` if a level cannot be made from them.
    """
    streams = [_stream(random.Random(f"{seed}/{level}"), SpecChooser(level, rules)) for level in levels]
    return map(next, itertools.cycle(streams))


def _stream(rng: random.Random, chooser: SpecChooser) -> Iterator[tuple[Board, list[Line]]]:
    seen: set[Board] = set()
    while True:
        for spec in itertools.islice(chooser.proposals(rng), _SPECS_PER_PUZZLE):
            if candidates := list(itertools.islice(_solvable_boards(rng, spec, seen), _BOARDS_PER_SPEC)):
                board, found = chooser.choose(spec, candidates)
                seen.add(board)
                yield board, found
                break
        else:
            raise UsageError(
                f"Found no further puzzle of level {chooser.level} with these rules. Choose another --level."
            )


def _solvable_boards(
    rng: random.Random, spec: BoardSpec, seen: set[Board]
) -> Iterator[tuple[Board, list[Line]]]:
    for _ in range(_TRIES_PER_SPEC):
        board = random_board(rng, spec)
        if board is None or board in seen:
            continue
        try:
            found = all_solutions(board, MAX_SOLUTIONS, _SEARCH_STEPS)
        except SearchLimitError:
            continue
        if found:
            yield board, found

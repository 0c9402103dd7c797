"""Fresh puzzles: `plans` chooses what a board holds, and `sketch` builds one around a random line."""

import itertools
import random
from collections.abc import Iterator, Sequence

from wbench import UsageError
from wbench_sparc.generator.boards import sketch
from wbench_sparc.generator.specs import Plan, Planner
from wbench_sparc.model.board import Board, Line, Rule
from wbench_sparc.sim.solver import SearchLimitError, all_solutions

MAX_SOLUTIONS = 50
_SEARCH_STEPS = 2_000_000
_SKETCHES_PER_PLAN = 200
_BOARDS_PER_PLAN = 2
_PLANS_PER_PUZZLE = 100


def generate(
    seed: int, levels: Sequence[int], rules: frozenset[Rule] | None = None
) -> Iterator[tuple[Board, list[Line]]]:
    """Endless distinct boards with all their solutions, taking the levels in turn.

    With `rules`, each board holds exactly those. Raises `UsageError` if a level cannot be made from them.
    """
    streams = [_stream(random.Random(f"{seed}/{level}"), Planner(level, rules)) for level in levels]
    return map(next, itertools.cycle(streams))


def _stream(rng: random.Random, planner: Planner) -> Iterator[tuple[Board, list[Line]]]:
    seen: set[Board] = set()
    while True:
        for plan in itertools.islice(planner.proposals(rng), _PLANS_PER_PUZZLE):
            if candidates := list(itertools.islice(_realise(rng, plan, seen), _BOARDS_PER_PLAN)):
                board, found = planner.choose(plan, candidates)
                seen.add(board)
                yield board, found
                break
        else:
            raise UsageError(
                f"Found no further puzzle of level {planner.level} with these rules. Choose another --level."
            )


def _realise(rng: random.Random, plan: Plan, seen: set[Board]) -> Iterator[tuple[Board, list[Line]]]:
    for _ in range(_SKETCHES_PER_PLAN):
        board = sketch(rng, plan)
        if board is None or board in seen:
            continue
        try:
            found = all_solutions(board, MAX_SOLUTIONS, _SEARCH_STEPS)
        except SearchLimitError:
            continue
        if found:
            yield board, found

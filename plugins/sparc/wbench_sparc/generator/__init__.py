"""Fresh puzzles: `specs` chooses what a board holds, and `boards` builds one around a random line."""

import functools
import hashlib
import itertools
import random
from collections.abc import Iterator, Sequence

from wbench import UsageError
from wbench.kit import Workers
from wbench_sparc.generator.boards import random_board
from wbench_sparc.generator.specs import BoardSpec, SpecChooser
from wbench_sparc.model.board import Board, Line, Rule
from wbench_sparc.sim.solver import SearchLimitError, all_solutions

MAX_SOLUTIONS = 50
_SEARCH_STEPS = 2_000_000
_TRIES_PER_SPEC = 200
_BOARDS_PER_SPEC = 2
_SPECS_PER_PUZZLE = 100
_BLOCK_SIZE = 1_000
_SPARE_BLOCK_SIZE = 20
_LEAST_FOR_PROCESSES = 200  # Fewer are made before a process has started.

Solved = tuple[Board, list[Line]]


def generate(
    seed: int, levels: Sequence[int], count: int, rules: frozenset[Rule] | None = None, jobs: int | None = 1
) -> Iterator[Solved]:
    """Distinct boards with all their solutions, taking the levels in turn. `jobs` changes none of them.

    With `rules`, each board holds exactly those. Raises `UsageError` if a level cannot be made from them.
    """
    counts = [len(range(turn, count, len(levels))) for turn in range(len(levels))]
    with Workers(jobs if count >= _LEAST_FOR_PROCESSES else 1) as workers:
        streams = [_level(workers, seed, level, rules, n) for level, n in zip(levels, counts, strict=True)]
        yield from itertools.islice(map(next, itertools.cycle(streams)), count)


def _level(
    workers: Workers, seed: int, level: int, rules: frozenset[Rule] | None, count: int
) -> Iterator[Solved]:
    """A level's boards come in blocks, each from a seed of its own, so that processes can share the work."""
    whole, rest = divmod(count, _BLOCK_SIZE)
    sizes = [*[_BLOCK_SIZE] * whole, *([rest] if rest else [])]
    spares = itertools.repeat(_SPARE_BLOCK_SIZE)  # For boards that two blocks both made.
    blocks = workers.stream(
        functools.partial(_block, seed, level, rules), enumerate(itertools.chain(sizes, spares))
    )
    blocks.prepare(len(sizes))

    def distinct() -> Iterator[Solved]:
        seen: set[bytes] = set()
        for taken in itertools.count():
            before = len(seen)
            for board, found in blocks.take(len(sizes) - taken):
                if (key := hashlib.sha256(repr(board.grid).encode()).digest()) not in seen:
                    seen.add(key)
                    yield board, found
            if len(seen) == before:
                raise _exhausted(level)

    return distinct()


def _block(seed: int, level: int, rules: frozenset[Rule] | None, block: tuple[int, int]) -> list[Solved]:
    number, size = block
    rng = random.Random(f"{seed}/{level}/{number}" if number else f"{seed}/{level}")
    return list(itertools.islice(_stream(rng, SpecChooser(level, rules)), size))


def _exhausted(level: int) -> UsageError:
    return UsageError(f"Found no further puzzle of level {level} with these rules. Choose another --level.")


def _stream(rng: random.Random, chooser: SpecChooser) -> Iterator[Solved]:
    seen: set[Board] = set()
    while True:
        for spec in itertools.islice(chooser.proposals(rng), _SPECS_PER_PUZZLE):
            if candidates := list(itertools.islice(_solvable_boards(rng, spec, seen), _BOARDS_PER_SPEC)):
                board, found = chooser.choose(spec, candidates)
                seen.add(board)
                yield board, found
                break
        else:
            raise _exhausted(chooser.level)


def _solvable_boards(rng: random.Random, spec: BoardSpec, seen: set[Board]) -> Iterator[Solved]:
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

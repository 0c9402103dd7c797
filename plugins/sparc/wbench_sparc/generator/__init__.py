"""Fresh puzzles. `boards` and `interlocked` build one around a line; `specs` and `beyond` set the levels."""

import functools
import itertools
import json
import random
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import attrs

from wbench import Game, Puzzle, UsageError
from wbench.kit import Generated, Workers
from wbench_sparc.formats.records import generated_puzzle, write_record
from wbench_sparc.generator.beyond import BEYOND, hard_boards
from wbench_sparc.generator.boards import planted_board
from wbench_sparc.generator.specs import BoardSpec, SpecChooser
from wbench_sparc.model.board import OFFICIAL_LEVELS, Board, Line, Rule
from wbench_sparc.sim.solver import SearchLimitError, all_solutions
from wbench_sparc.sim.verify import verify

MAX_SOLUTIONS = 50
_SEARCH_STEPS = 2_000_000
_LINES_DRAWN = 2  # The longest is kept, which gives solutions of the test split's length.
_TRIES_PER_SPEC = 200
_BOARDS_PER_SPEC = 2
_SPECS_PER_PUZZLE = 100
_BLOCK_SIZE = 1_000
_SPARE_BLOCK_SIZE = 20
_LEAST_FOR_PROCESSES = 200  # Fewer of the official levels are made before a process has started.

Solved = tuple[Board, list[Line]]


@attrs.frozen
class BoardMaker:
    """Makes suites for `write_suite`. With `rules`, each board holds exactly those."""

    game: Game
    rules: frozenset[Rule] | None = None

    def puzzles(
        self, seed: int, count: int, level: Sequence[int], jobs: Workers, done: Sequence[Any] = ()
    ) -> Generator[Generated, None, None]:
        """Distinct puzzles with a shortest solution each, taking the levels in turn. `jobs` changes none.

        Raises `UsageError` if a level cannot be made from the rules.
        """
        levels = list(dict.fromkeys(level or OFFICIAL_LEVELS))
        is_hard = not BEYOND.keys().isdisjoint(levels)
        if is_hard and self.rules:
            raise UsageError(f"--rule is for the levels 1 to {OFFICIAL_LEVELS[-1]}.")
        workers = jobs if is_hard or count >= _LEAST_FOR_PROCESSES else Workers(1)
        streams = []
        for turn, each in enumerate(levels):
            wanted = len(range(turn, count, len(levels)))
            streams.append(self._level(workers, seed, each, wanted, done[turn :: len(levels)]))
        for index in range(len(done), count):
            yield next(streams[index % len(levels)])

    def line(self, puzzle: Puzzle) -> str:
        return json.dumps(write_record(puzzle), separators=(",", ":")) + "\n"

    def _level(
        self, workers: Workers, seed: int, level: int, count: int, done: Sequence[Any]
    ) -> Iterator[Generated]:
        """A level's boards come in blocks, each from a seed of its own, so that processes can share the work.

        A bookmark is a puzzle's block and its id.
        """
        size = 1 if level in BEYOND else _BLOCK_SIZE
        sizes = [min(size, count - start) for start in range(0, count, size)]
        spares = itertools.repeat(min(size, _SPARE_BLOCK_SIZE))  # For boards that two blocks both made.
        first = done[-1][0] if done else 0
        orders = itertools.islice(enumerate(itertools.chain(sizes, spares)), first, None)
        blocks = workers.stream(functools.partial(self._block, seed, level), orders)
        blocks.prepare(len(sizes) - first)

        def distinct() -> Iterator[Generated]:
            seen = {puzzle_id for _, puzzle_id in done}
            for number in itertools.count(first):
                new = [made for made in blocks.take(len(sizes) - number) if made.puzzle.id not in seen]
                if not new and number > first:
                    raise _exhausted(level)
                seen.update(made.puzzle.id for made in new)
                yield from new

        return distinct()

    def _block(self, seed: int, level: int, block: tuple[int, int]) -> list[Generated]:
        number, size = block
        rng = random.Random(f"{seed}/{level}/{number}" if number else f"{seed}/{level}")
        if level in BEYOND:
            boards = hard_boards(rng, BEYOND[level])
        else:
            boards = _boards(rng, SpecChooser(level, self.rules))
        made = []
        for board, found in itertools.islice(boards, size):
            shortest = min(found, key=len)
            puzzle = generated_puzzle(board, level, len(shortest))
            witness = self.game.format.write(shortest, puzzle), verify(board, shortest)
            made.append(Generated(puzzle, [witness], (number, puzzle.id)))
        return made


def _exhausted(level: int) -> UsageError:
    return UsageError(f"Found no further puzzle of level {level} with these rules. Choose another --level.")


def _boards(rng: random.Random, chooser: SpecChooser) -> Iterator[Solved]:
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
        planted = planted_board(rng, spec, _LINES_DRAWN)
        if planted is None or (board := planted[0]) in seen:
            continue
        try:
            found = all_solutions(board, MAX_SOLUTIONS, _SEARCH_STEPS)
        except SearchLimitError:
            continue
        if found:
            yield board, found

"""From a game's drafts of puzzles to a suite in which each is proven solvable and has a reference."""

import collections.abc
import contextlib
import functools
import hashlib
import itertools
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.formats import SolutionT
from wbench._contract.frontier import GENERATED_SOURCE, frontier
from wbench._contract.game import Game, verify_text
from wbench._contract.records import Checks, Puzzle, PuzzleReference, Verdict
from wbench._contract.search import Start
from wbench.kit._archive import best_first
from wbench.kit._improving import Improver
from wbench.kit._processes import Workers
from wbench.kit._suites import puzzle_line

_REPEATS_BEFORE_A_STRUCTURE_IS_USED_AGAIN = 30
_MAX_FAILURES_IN_A_ROW = 2_000


@attrs.frozen
class Draft(Generic[SolutionT]):
    """A puzzle as a game drew it.

    Attributes:
        puzzle: Its id follows from its content.
        witnesses: Different solutions. If the first does not pass without a flag, the draft is dropped.
        structure: Equal for puzzles that differ only in names and constants.
    """

    puzzle: Puzzle
    witnesses: Sequence[SolutionT]
    structure: str


@attrs.frozen
class Generated:
    """A puzzle with its reference.

    Attributes:
        solutions: Verified texts: the first witness, then the rest of the frontier.
        bookmark: A JSON value with which its maker can go on after this puzzle.
    """

    puzzle: Puzzle
    solutions: Sequence[tuple[str, Verdict]] = attrs.field(repr=False)
    bookmark: Any = attrs.field(default=None, repr=False, eq=False)


class SuiteMaker(Protocol):
    """What `write_suite` needs of a `Generator`. A game that makes its puzzles in another way gives these."""

    @property
    def game(self) -> Game: ...

    def puzzles(
        self, seed: int, count: int, level: Sequence[int], jobs: Workers, done: Sequence[Any]
    ) -> collections.abc.Generator[Generated, None, None]: ...

    def line(self, puzzle: Puzzle) -> str: ...


@attrs.frozen
class Generator(Generic[SolutionT]):
    """Makes a game's suites. One seed gives the same puzzles with any number of jobs.

    Attributes:
        draw: From a seed of 63 bits and a level to a draft, or to None if that seed gives none. It is sent to
            other processes, so it is a function at the top of its module, as `steps` is if it is one.
        steps: How many candidates the game's search tries for a reference.
        levels: They are numbered from 1.
    """

    game: Game[SolutionT]
    draw: Callable[[int, int], Draft[SolutionT] | None]
    steps: int | Callable[[Draft[SolutionT]], int] = attrs.field(kw_only=True)
    levels: int = attrs.field(default=5, kw_only=True)

    def puzzles(
        self,
        seed: int,
        count: int,
        level: Sequence[int] = (),
        jobs: int | Workers | None = 1,
        done: Sequence[Any] = (),
    ) -> collections.abc.Generator[Generated, None, None]:
        """Finished puzzles, which take the levels in turn. With no `level`, all are taken.

        `done` holds the bookmarks of the first puzzles, if they were made before. Only the rest are made.
        """
        levels = self._chosen(level)
        seen = {_Drawn(*bookmark[-1]).id for bookmark in done}
        with contextlib.nullcontext(jobs) if isinstance(jobs, Workers) else Workers(jobs) as workers:
            counts = [len(range(turn, count, len(levels))) for turn in range(len(levels))]
            streams = [
                _LevelStream(
                    self.draw, self._finish, workers, seed, each, counts[turn], done[turn :: len(levels)]
                )
                for turn, each in enumerate(levels)
            ]
            for index in range(len(done), count):
                # The first is made alone, so that only one process compiles the kernels.
                if index == len(done) + 1:
                    for stream in streams:
                        stream.draw_ahead()
                    for stream in streams:
                        stream.finish_ahead()
                yield streams[index % len(levels)].next_puzzle(seen)

    def drafts(self, seed: int, count: int, level: Sequence[int] = ()) -> Iterator[Draft[SolutionT]]:
        """The drafts that `puzzles` would verify and search from."""
        streams = [
            _LevelStream(self.draw, self._finish, Workers(1), seed, each, count)
            for each in self._chosen(level)
        ]
        return itertools.islice(map(_LevelStream.next_draft, itertools.cycle(streams)), count)

    def line(self, puzzle: Puzzle) -> str:
        """A puzzle's line in a suite's file, which `read_puzzles` takes back."""
        return puzzle_line(self.game, puzzle)

    def _chosen(self, levels: Sequence[int]) -> list[int]:
        if not all(1 <= level <= self.levels for level in levels):
            raise UsageError(f"The levels go from 1 to {self.levels}.")
        return list(dict.fromkeys(levels or range(1, self.levels + 1)))

    def _finish(self, draft: Draft[SolutionT]) -> Generated | None:
        """The search beats most witnesses. After the first, only those that stay are verified in full."""
        game, puzzle = self.game, draft.puzzle
        first, *others = dict.fromkeys(game.format.write(witness, puzzle) for witness in draft.witnesses)
        if not _is_clean(verdict := verify_text(game, puzzle, first)):
            return None
        quick = {text: verify_text(game, puzzle, text, Checks(quick=True)) for text in others}
        witnesses = {first: verdict} | {text: each for text, each in quick.items() if _is_clean(each)}
        while True:
            best = self._search_from(draft, witnesses)
            best |= {text: verify_text(game, puzzle, text) for text in best if text in quick}
            if not (refuted := [text for text in others if text in best and not _is_clean(best[text])]):
                break
            witnesses = {text: each for text, each in witnesses.items() if text not in refuted}
        scores = [each.score or {} for each in best.values()]
        scores.sort(key=lambda score: best_first(score, game.objectives))
        reference = PuzzleReference(GENERATED_SOURCE, tuple(scores))
        return Generated(attrs.evolve(puzzle, reference=reference), list(({first: verdict} | best).items()))

    def _search_from(self, draft: Draft[SolutionT], witnesses: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """The frontier of the witnesses and of what the search finds, by text."""
        game, puzzle = self.game, draft.puzzle
        starts = [Start(game.format.read(text, puzzle), verdict) for text, verdict in witnesses.items()]
        improver = Improver(game, puzzle, starts, _derived("search", puzzle.digest()))
        improver.run(self.steps(draft) if callable(self.steps) else self.steps)
        improver.settle()
        solutions = [*witnesses.items(), *((find.text, find.verdict) for find in improver.kept)]
        best = frontier([verdict for _, verdict in solutions], game.objectives)
        return dict(solutions[index] for index in best)


class _Drawn(NamedTuple):
    """What must be remembered of a draft. A bookmark lists those that were used up for one puzzle."""

    number: int
    id: str
    structure: int


class _LevelStream:
    """One level's distinct drafts, and the puzzles that they become. It makes none in excess."""

    def __init__(
        self,
        draw: Callable[[int, int], Draft | None],
        finish: Callable[[Draft], Generated | None],
        workers: Workers,
        seed: int,
        level: int,
        count: int,
        done: Sequence[Any] = (),
    ) -> None:
        used = [_Drawn(*drawn) for bookmark in done for drawn in bookmark]
        self._ids, self._structures = {each.id for each in used}, {each.structure for each in used}
        self._level, self._left, self._works_ahead = level, count - len(done), False
        self._unfinished: deque[_Drawn] = deque()
        numbers = itertools.count(used[-1].number + 1 if used else 0)
        self._drawn = workers.stream(functools.partial(_numbered_draft, draw, seed, level), numbers)
        self._finished = workers.stream(finish, iter(self.next_draft, None))

    def draw_ahead(self) -> None:
        self._works_ahead = True
        self._drawn.prepare(self._left)

    def finish_ahead(self) -> None:
        self._finished.prepare(self._left)

    def next_draft(self) -> Draft:
        """A structure comes again only once new ones have become rare."""
        repeats = failures = 0
        while failures < _MAX_FAILURES_IN_A_ROW:
            number, draft = self._drawn.take(self._wanted() - len(self._unfinished))
            if draft is None or draft.puzzle.id in self._ids:
                failures += 1
                continue
            structure = _derived("structure", draft.structure)
            if structure in self._structures and repeats < _REPEATS_BEFORE_A_STRUCTURE_IS_USED_AGAIN:
                repeats += 1
                continue
            self._ids.add(draft.puzzle.id)
            self._structures.add(structure)
            self._unfinished.append(_Drawn(number, draft.puzzle.id, structure))
            return draft
        raise _exhausted(self._level)

    def next_puzzle(self, seen: set[str]) -> Generated:
        """`seen` holds the ids of all levels' puzzles, and gains this one's."""
        used = []
        for _ in range(_MAX_FAILURES_IN_A_ROW):
            made = self._finished.take(self._wanted())
            used.append(self._unfinished.popleft())
            if made and made.puzzle.id not in seen:
                seen.add(made.puzzle.id)
                self._left -= 1
                return attrs.evolve(made, bookmark=used)
        raise _exhausted(self._level)

    def _wanted(self) -> int:
        return self._left if self._works_ahead else 1


def _is_clean(verdict: Verdict) -> bool:
    return verdict.can_be_new and not verdict.flags


def _numbered_draft(
    draw: Callable[[int, int], Draft | None], seed: int, level: int, number: int
) -> tuple[int, Draft | None]:
    return number, draw(_derived("draw", seed, level, number), level)


def _derived(*parts: object) -> int:
    """63 bits that tell nothing of the parts."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> 1


def _exhausted(level: int) -> UsageError:
    return UsageError(f"Found no further puzzle of level {level}. Ask for fewer, or for another --level.")

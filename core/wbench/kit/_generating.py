"""From a game's drafts of puzzles to a suite in which each is proven solvable and has a reference."""

import collections.abc
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.formats import SolutionT
from wbench._contract.frontier import frontier
from wbench._contract.game import Game, verify_text
from wbench._contract.records import Checks, Puzzle, PuzzleReference, Verdict
from wbench._contract.search import Start
from wbench.kit._archive import best_first
from wbench.kit._improving import Improver
from wbench.kit._processes import Workers

_REPEATS_BEFORE_A_STRUCTURE_IS_USED_AGAIN = 30
_MAX_FAILURES_IN_A_ROW = 2_000
_DRAFTS_AHEAD = 1_000
_REFERENCE_SOURCE = "made by a short search, which a good agent will beat"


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
    """A puzzle with its reference, and verified texts: the first witness, then the rest of the frontier."""

    puzzle: Puzzle
    solutions: Sequence[tuple[str, Verdict]] = attrs.field(repr=False)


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
        self, seed: int, count: int, level: Sequence[int] = (), jobs: int | None = 1
    ) -> collections.abc.Generator[Generated, None, None]:
        """Finished puzzles, which take the levels in turn. With no `level`, all are taken."""
        levels, seen = self._chosen(level), set[str]()
        with Workers(jobs) as workers:
            streams = [workers.stream(self._finish, self._distinct(workers, seed, each)) for each in levels]
            for index in range(count):
                turn = index % len(levels)
                wanted = len(range(index, count, len(levels)))
                if index == 1:  # The first was made alone, so that only one process compiles the kernels.
                    for later, stream in enumerate(streams[1:], start=1):
                        stream.prepare(len(range(later, count, len(levels))))
                tries = (streams[turn].take(wanted if index else 1) for _ in range(_MAX_FAILURES_IN_A_ROW))
                made = next((each for each in tries if each and each.puzzle.id not in seen), None)
                if made is None:
                    raise _exhausted(levels[turn])
                seen.add(made.puzzle.id)
                yield made

    def drafts(self, seed: int, count: int, level: Sequence[int] = ()) -> Iterator[Draft[SolutionT]]:
        """The drafts that `puzzles` would verify and search from."""
        streams = [self._distinct(Workers(1), seed, each) for each in self._chosen(level)]
        return itertools.islice(map(next, itertools.cycle(streams)), count)

    def _chosen(self, levels: Sequence[int]) -> list[int]:
        if not all(1 <= level <= self.levels for level in levels):
            raise UsageError(f"The levels go from 1 to {self.levels}.")
        return list(dict.fromkeys(levels or range(1, self.levels + 1)))

    def _distinct(self, workers: Workers, seed: int, level: int) -> Iterator[Draft[SolutionT]]:
        """A structure comes again only once new ones have become rare."""
        seeds = (_derived("draw", seed, level, number) for number in itertools.count())
        drawn = workers.stream(functools.partial(_draw_at, self.draw, level), seeds)
        ids, structures = set[str](), set[int]()
        repeats = failures = 0
        while failures < _MAX_FAILURES_IN_A_ROW:
            draft = drawn.take(_DRAFTS_AHEAD if ids else 1)
            if draft is None or draft.puzzle.id in ids:
                failures += 1
                continue
            structure = _derived("structure", draft.structure)
            if structure in structures and repeats < _REPEATS_BEFORE_A_STRUCTURE_IS_USED_AGAIN:
                repeats += 1
                continue
            repeats = failures = 0
            ids.add(draft.puzzle.id)
            structures.add(structure)
            yield draft
        raise _exhausted(level)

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
        reference = PuzzleReference(_REFERENCE_SOURCE, tuple(scores))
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


def _is_clean(verdict: Verdict) -> bool:
    return verdict.can_be_new and not verdict.flags


def _draw_at(draw: Callable[[int, int], Draft | None], level: int, seed: int) -> Draft | None:
    return draw(seed, level)


def _derived(*parts: object) -> int:
    """63 bits that tell nothing of the parts."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> 1


def _exhausted(level: int) -> UsageError:
    return UsageError(f"Found no further puzzle of level {level}. Ask for fewer, or for another --level.")

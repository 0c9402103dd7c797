"""A game's search on one puzzle, held to the verifier."""

from collections.abc import Callable, Sequence
from typing import Generic

import attrs

from wbench._contract.formats import SolutionT
from wbench._contract.frontier import covers, frontier
from wbench._contract.game import Game, verify_text
from wbench._contract.records import Checks, Puzzle, Score, Verdict
from wbench._contract.search import Find, Start


@attrs.frozen
class Improved(Generic[SolutionT]):
    """A find that was written as text, parsed again and verified. `sources` are positions of starts."""

    solution: SolutionT
    text: str
    verdict: Verdict
    sources: tuple[int, ...]


class Improver(Generic[SolutionT]):
    """Advances a search, and keeps those of its finds that verification bears out.

    Args:
        known: Scores that others have reached. A find that none of them covers is also confirmed. None
            confirms nothing, and tells the search nothing.
        wide_limits: Verify finds as a player's files are; see `Checks`.

    Attributes:
        kept: The verified finds that no clean start and no other of them equals or dominates.
        candidates: How many the search has tried.
    """

    def __init__(
        self,
        game: Game[SolutionT],
        puzzle: Puzzle,
        starts: Sequence[Start[SolutionT]],
        seed: int,
        known: Sequence[Score] | None = None,
        wide_limits: bool = False,
    ) -> None:
        self._wide_limits = wide_limits
        self._game, self._puzzle, self._known = game, puzzle, known
        self._clean_starts = [start.verdict for start in starts if start.verdict.can_be_new]
        self._search = game.start_search(puzzle, starts, seed, known or ())
        self.kept: list[Improved[SolutionT]] = []
        self.candidates = 0
        self.is_exhausted = not self._clean_starts

    def advance(self, steps: int) -> int:
        """Try up to this many candidates in one short call to the search, and return how many that were."""
        tried = 0 if self.is_exhausted else self._search.advance(steps)
        self.is_exhausted = tried == 0
        self.candidates += tried
        return tried

    def run(self, steps: int) -> None:
        """Try this many candidates, unless the search runs out of them."""
        while steps > 0 and not self.is_exhausted:
            steps -= self.advance(steps)

    def claimed_scores(self) -> list[Score]:
        """The scores of the search's finds, verified or not."""
        return [find.score for find in self._search.finds()]

    def is_unknown(self, score: Score) -> bool:
        """Whether there are known scores, and none of them equals or dominates this one."""
        return self._known is not None and not self._is_covered(score, self._known)

    def settle(
        self, threads: int = 1, is_wanted: Callable[[], bool] = lambda: True, left_out: Sequence[Score] = ()
    ) -> None:
        """Verify the finds, and then those that take the place of any that failed.

        It stops early, with what was verified so far, once `is_wanted` says no. Finds with a score in
        `left_out` stay unverified.
        """
        checks = Checks(threads=threads, wide_limits=self._wide_limits, until_flagged=True)
        tried: set[str] = set()
        while is_wanted() and (pending := self._next_unverified(tried, left_out)):
            find, text = pending
            tried.add(text)
            verdict = self._verify(text, checks)
            if verdict.can_be_new:
                solution = self._game.format.read(text, self._puzzle)
                self._keep(Improved(solution, text, verdict, find.sources))
            if not verdict.can_be_new or verdict.score != find.score:
                self._search.refute(find, verdict)

    def _next_unverified(
        self, tried: set[str], left_out: Sequence[Score]
    ) -> tuple[Find[SolutionT], str] | None:
        verified = [verdict.score or {} for verdict in self._verdicts(self.kept)]
        for find in self._search.finds():
            if find.score not in left_out and not self._is_covered(find.score, verified):
                text = self._game.format.write(find.solution, self._puzzle)
                if text not in tried:
                    return find, text
        return None

    def _verify(self, text: str, checks: Checks) -> Verdict:
        game, puzzle = self._game, self._puzzle
        verdict = verify_text(game, puzzle, text, checks)
        if verdict.can_be_new and self.is_unknown(verdict.score or {}):
            return game.confirm(puzzle, game.format.read(text, puzzle), verdict)
        return verdict

    def _keep(self, improved: Improved[SolutionT]) -> None:
        finds, starts = [*self.kept, improved], len(self._clean_starts)
        best = frontier(self._verdicts(finds), self._game.objectives)
        self.kept = [finds[index - starts] for index in best if index >= starts]

    def _verdicts(self, finds: Sequence[Improved[SolutionT]]) -> list[Verdict]:
        return [*self._clean_starts, *(find.verdict for find in finds)]

    def _is_covered(self, score: Score, others: Sequence[Score]) -> bool:
        return any(covers(other, score, self._game.objectives) for other in others)

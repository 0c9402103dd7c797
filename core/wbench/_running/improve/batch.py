"""Searching a batch of puzzles on threads. Only the calling thread writes."""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, as_completed
from typing import Literal, TypeVar

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, Score
from wbench._running.improve import starts
from wbench._running.improve.archive import SearchArchive
from wbench._running.improve.searcher import Searcher
from wbench._running.improve.sharing import Allowance, shares
from wbench._running.improve.summary import new_scores, sorted_frontier

_Value = TypeVar("_Value")


@attrs.frozen
class SearchProgress:
    """How far a search has come.

    Attributes:
        share: The part of the stage that is done, from 0 to 1. Checking finds counts with searching.
        finds: Solutions that the search believes to be better than its starts.
        new_points: Verified scores that nobody else has reached.
    """

    stage: Literal["checking starts", "searching", "checking finds"]
    share: float
    finds: int = 0
    new_points: int = 0


@attrs.define
class Batch:
    """Puzzles that share one budget.

    Attributes:
        before: By puzzle, the clean frontier of its starts.
    """

    game: Game
    archive: SearchArchive
    pool: Executor
    jobs: int
    report: Callable[[SearchProgress], None]
    searchers: list[Searcher] = attrs.field(factory=list, init=False)
    before: dict[str, tuple[Score, ...]] = attrs.field(factory=dict, init=False)
    _new_counts: dict[str, int] = attrs.field(factory=dict, init=False)
    _stop: threading.Event = attrs.field(factory=threading.Event, init=False)

    def check_starts(
        self,
        given: Sequence[tuple[Puzzle, list[starts.Unverified]]],
        seed: int,
        complaints: starts.Complaints,
    ) -> None:
        game = self.game
        jobs = [
            [self.pool.submit(starts.verified, game, puzzle, start) for start in unverified]
            for puzzle, own in given
            for unverified in [[*self.archive.earlier_solutions(puzzle), *own]]
        ]
        for (puzzle, _), checks in zip(given, jobs, strict=True):
            self.report(SearchProgress("checking starts", len(self.searchers) / len(given)))
            usable = starts.usable(game, puzzle, (check.result() for check in checks), complaints)
            scores = [s.verdict.score or {} for s in usable if s.verdict.can_be_new and not s.is_find]
            scores += self.archive.earlier_before(puzzle)
            self.before[puzzle.id] = sorted_frontier(scores, game.objectives)
            self.searchers.append(searcher := Searcher(game, puzzle, usable, seed))
            self._write(searcher)

    def search(self, allowance: Allowance) -> None:
        """An interrupt keeps all that has been verified."""
        try:
            self._search(allowance)
        finally:
            self._stop.set()
            for searcher in self.searchers:
                self._write(searcher)

    def _search(self, allowance: Allowance) -> None:
        for _ in self._on_threads((searcher, searcher.begin) for searcher in self._active()):
            pass
        total = left = allowance.amount * len(self._active())
        for rounds_done in range(allowance.rounds):
            if active := self._active():
                amounts = shares(active, max(0, left) / (allowance.rounds - rounds_done), allowance.is_timed)
                longest_first = sorted(zip(active, amounts, strict=True), key=lambda pair: -pair[1])
                for _, spent in self._on_threads(
                    (searcher, functools.partial(searcher.search, amount, allowance.is_timed, self._stop))
                    for searcher, amount in longest_first
                ):
                    left -= spent or 0
                    self._report("searching", 1 - left / total)
            if allowance.is_check_due(rounds_done + 1):
                # One find can take longer to verify than its whole search, and may yet be beaten.
                may_put_off = allowance.is_timed and rounds_done + 1 < allowance.rounds
                self._check_finds(1 - left / total if total else 1, may_put_off)

    def _check_finds(self, share: float, may_put_off: bool) -> None:
        sound = [searcher for searcher in self.searchers if searcher.error is None]
        threads = max(1, self.jobs // max(1, len(sound)))
        jobs = ((each, functools.partial(each.settle, threads, self._stop, may_put_off)) for each in sound)
        for searcher, _ in self._on_threads(jobs):
            self._write(searcher)
            self._report("checking finds", share)

    def _active(self) -> list[Searcher]:
        return [searcher for searcher in self.searchers if searcher.is_active]

    def _on_threads(
        self, jobs: Iterable[tuple[Searcher, Callable[[], _Value]]]
    ) -> Iterable[tuple[Searcher, _Value | None]]:
        """Results as they come. A game's bug costs only the puzzle that met it."""
        running = {self.pool.submit(work): searcher for searcher, work in jobs}
        for job in as_completed(running):
            searcher, error = running[job], job.exception()
            if isinstance(error, Exception) and not isinstance(error, UsageError):
                searcher.error = error
                yield searcher, None
            else:
                yield searcher, job.result()

    def _write(self, searcher: Searcher) -> None:
        puzzle, best = searcher.puzzle, searcher.best()
        self.archive.write(puzzle, self.before[puzzle.id], best, searcher.error)
        self._new_counts[puzzle.id] = len(
            new_scores(self.game, puzzle, (b.verdict.score or {} for b in best))
        )

    def _report(self, stage: Literal["searching", "checking finds"], share: float) -> None:
        finds = sum(searcher.claimed_count for searcher in self.searchers)
        self.report(SearchProgress(stage, min(1.0, share), finds, sum(self._new_counts.values())))

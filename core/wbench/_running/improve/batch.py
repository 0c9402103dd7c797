"""Searching a batch of puzzles, on threads or on an executor's workers. Only the calling thread writes."""

import operator
import pickle
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from typing import Any, Literal

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, Score
from wbench._running.improve import starts
from wbench._running.improve.archive import SearchArchive
from wbench._running.improve.searcher import Island, PuzzleSearch
from wbench._running.improve.sharing import Allowance, shares
from wbench._running.improve.summary import is_new_point, sorted_frontier

_Stage = Literal["checking starts", "searching", "checking finds"]
_Place = tuple[PuzzleSearch, int]
_Job = tuple[_Place, Callable[..., Any], tuple[Any, ...]]
_NEARLY_DONE = 0.99


@attrs.frozen
class SearchProgress:
    """How far a search has come.

    Attributes:
        share: The part of the stage that is done, from 0 to 1. Checking finds counts with searching.
        finds: Solutions that the search believes to be better than its starts. In the end all are verified.
        new_points: Those of them that are verified, and that nobody else has reached.
    """

    stage: Literal["checking starts", "searching", "checking finds"]
    share: float
    finds: int = 0
    new_points: int = 0


@attrs.frozen
class Pool:
    """Where the work is done.

    Attributes:
        stop: Ends the calls that threads are in. None if the work is done in other processes.
    """

    submit: Callable[..., Future[Any]]
    jobs: int
    stop: threading.Event | None


@attrs.define
class Batch:
    """Puzzles that share one budget."""

    game: Game
    archive: SearchArchive
    pool: Pool
    allowance: Allowance
    report: Callable[[SearchProgress], None]
    searches: list[PuzzleSearch] = attrs.field(factory=list, init=False)
    _counts: dict[PuzzleSearch, tuple[int, int]] = attrs.field(factory=dict, init=False)

    def check_starts(
        self,
        given: Sequence[tuple[Puzzle, list[starts.Unverified]]],
        seed: int,
        complaints: starts.Complaints,
    ) -> None:
        game, jobs = self.game, []
        for puzzle, own in given:
            earlier, verdicts = self.archive.earlier_solutions(puzzle)
            jobs.append([self.pool.submit(starts.verified, game, puzzle, s, verdicts) for s in earlier + own])
        for (puzzle, _), checks in zip(given, jobs, strict=True):
            self.report(SearchProgress("checking starts", _NEARLY_DONE * len(self.searches) / len(given)))
            usable = starts.usable(game, puzzle, (check.result() for check in checks), complaints)
            scores = [s.verdict.score or {} for s in usable if s.verdict.can_be_new and not s.is_find]
            before = sorted_frontier(scores + self.archive.earlier_before(puzzle), game.objectives)
            islands = [Island(game, puzzle, usable, seed, n) for n in range(self.allowance.islands)]
            self.searches.append(search := PuzzleSearch(game, puzzle, usable, before, islands))
            self._write(search)

    def search(self) -> None:
        """An interrupt keeps all that has been verified."""
        try:
            self._search()
        except BaseException:
            if self.pool.stop:
                self.pool.stop.set()
            raise
        finally:
            for search in self.searches:
                self._write(search)
        self._report("checking finds", 1)

    def _search(self) -> None:
        allowance = self.allowance
        self._begin_islands()
        total = left = allowance.amount / allowance.islands * len(self._active())
        for rounds_done in range(1, allowance.rounds + 1):
            if active := self._active():
                amount = max(0, left) / (allowance.rounds - rounds_done + 1)
                amounts = self._shares(list(active), amount)
                longest_first = sorted(zip(active, amounts, strict=True), key=lambda pair: -pair[1])
                settings = (allowance.is_timed, self.pool.stop)
                for search, spent in self._run((p, Island.search, (a, *settings)) for p, a in longest_first):
                    left -= spent or 0
                    self._count(search)
                    self._report("searching", _NEARLY_DONE * (1 - left / total))
            is_last = rounds_done == allowance.rounds
            if is_last or allowance.is_check_due(rounds_done):
                self._check_finds(_NEARLY_DONE * (1 - left / total if total else 1), is_last)
                if allowance.islands > 1 and not is_last:
                    for search in self.searches:
                        search.trade()
                    self._begin_islands()

    def _shares(self, places: Sequence[_Place], amount: float) -> list[float]:
        """A puzzle's islands get equal parts of its share, so that they end their round together."""
        counts = Counter(search for search, _ in places)
        amounts = dict(zip(counts, shares(list(counts), amount, self.allowance.is_timed), strict=True))
        divide = operator.truediv if self.allowance.is_timed else operator.floordiv
        return [divide(amounts[search], counts[search]) for search, _ in places]

    def _begin_islands(self) -> None:
        work = Island.begin if self.pool.stop else _begin_for_travel
        for _ in self._run((place, work, ()) for place, each in self._active().items() if not each.has_begun):
            pass

    def _check_finds(self, share: float, is_last: bool) -> None:
        """A refuted find may uncover one of another island, so this goes on until none is left to try."""
        may_put_off = self.allowance.is_timed and not is_last  # A check can outlast its whole search.
        tried: dict[_Place, list[Score]] = {}
        while wanted := self._worth_checking(tried, is_last):
            threads = max(1, self.pool.jobs // len(wanted)) if self.pool.stop else 1
            settings = (threads, may_put_off, self.pool.stop)
            for search, _ in self._run((p, Island.settle, (s, *settings)) for p, s in wanted.items()):
                self._write(search)
                self._report("checking finds", share)
            tried |= {place: [*tried.get(place, ()), *scores] for place, scores in wanted.items()}
        for search in self.searches:
            search.last_claims = [score for island in search.islands for score in island.claims]

    def _worth_checking(self, tried: dict[_Place, list[Score]], is_last: bool) -> dict[_Place, list[Score]]:
        """Most finds are soon beaten, so one waits for a second check, unless other islands are to get it."""
        takes_all = is_last or self.allowance.islands > 1
        wanted = {
            (search, number): [
                score
                for score in claims
                if (takes_all or score in search.last_claims) and score not in tried.get((search, number), ())
            ]
            for search in self.searches
            for number, claims in enumerate(search.open_claims())
        }
        return {place: scores for place, scores in wanted.items() if scores}

    def _active(self) -> dict[_Place, Island]:
        return {
            (search, number): island
            for search in self.searches
            for number, island in enumerate(search.islands)
            if island.is_active
        }

    def _run(self, jobs: Iterable[_Job]) -> Iterator[tuple[PuzzleSearch, Any]]:
        """Results as they come. An island that was sent away is replaced by the copy that returns."""
        running = {
            self.pool.submit(_work_on, search.islands[number], work, arguments): (search, number)
            for (search, number), work, arguments in jobs
        }
        for job in as_completed(running):
            search, number = running.pop(job)
            search.islands[number], value = job.result()
            yield search, value

    def _write(self, search: PuzzleSearch) -> None:
        self.archive.write(search.puzzle, search.before, search.best(), search.error)
        self._count(search)

    def _count(self, search: PuzzleSearch) -> None:
        best = search.best()
        claims = [score for own in search.open_claims() for score in own]
        finds = [each.verdict for each in best if each.is_find]
        scores = [*(verdict.score or {} for verdict in finds), *claims]
        count = len(sorted_frontier(scores, self.game.objectives) if claims else finds)
        self._counts[search] = count, sum(is_new_point(self.game, search.puzzle, each) for each in finds)

    def _report(self, stage: _Stage, share: float) -> None:
        finds, new_points = map(sum, zip(*self._counts.values(), strict=True))
        self.report(SearchProgress(stage, min(share, 1.0), finds, new_points))


def _work_on(island: Island, work: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Island, Any]:
    """A game's bug costs only the island that met it."""
    try:
        return island, work(island, *arguments)
    except UsageError:
        raise
    except Exception as bug:
        island.error = bug
        return island, None


def _begin_for_travel(island: Island) -> None:
    island.begin()
    try:
        pickle.dumps(island)
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise UsageError(f"This game's search cannot be pickled ({error}). Leave out --executor.") from None

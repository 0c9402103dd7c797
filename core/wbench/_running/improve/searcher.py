"""One puzzle's search, with what it has spent and how well that has paid."""

import hashlib
import math
import threading
import time
from collections.abc import Sequence

from wbench._contract.frontier import frontier
from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.search import Start
from wbench._running.improve.starts import Origin, Sourced
from wbench._scoring.placing import known_scores
from wbench.kit import Improver, thread_seconds

_FIRST_STEPS = 500
_SECONDS_PER_CALL = 0.1
_MEMORY = 0.6  # The share of its past yield that a puzzle keeps after each round in which it searched.
_WORTH_OF_A_CHANGE = 0.1
_WORTH_OF_A_NEW_SCORE = 0.3
_WORTH_OF_ONE_MORE_POINT = 1.0


class Searcher:
    """One thread at a time works on it. Its effort is counted in seconds of CPU or in steps.

    Attributes:
        gain: A measure of what it has found, in which recent rounds weigh most. `effort` is weighed alike.
        unknown_count: How many of the scores that it claims would be new points.
        error: A bug of the game's, after which it searches no more.
    """

    def __init__(self, game: Game, puzzle: Puzzle, starts: Sequence[Sourced], seed: int) -> None:
        self.puzzle, self.starts = puzzle, starts
        self.gain = self.effort = self.seconds = 0.0
        self.error: Exception | None = None
        self._game = game
        self._checking_seconds = 0.0
        key = ascii(("search", seed, puzzle.id, [start.text for start in starts if start.is_find]))
        self._seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) >> 1
        self._improver: Improver | None = None
        self._claimed: set[tuple[float, ...]] = set()
        self.unknown_count = 0

    @property
    def is_active(self) -> bool:
        if self._improver is None:
            return self.error is None and any(start.verdict.can_be_new for start in self.starts)
        return self.error is None and not self._improver.is_exhausted

    @property
    def candidates(self) -> int:
        return self._improver.candidates if self._improver else 0

    @property
    def claimed_count(self) -> int:
        return len(self._claimed)

    def begin(self) -> None:
        """Make the game's search, and take one step. Compiling then costs no puzzle its time."""
        starts = [Start(start.solution, start.verdict) for start in self.starts]
        known = known_scores(self._game, self.puzzle)
        self._improver = Improver(self._game, self.puzzle, starts, self._seed, known)
        self._improver.advance(1)

    def search(self, amount: float, is_timed: bool, stop: threading.Event) -> float:
        """Spend about this many seconds or steps, and return how many it was."""
        improver = self._improver
        assert improver
        began, steps_before, spent = thread_seconds(), improver.candidates, 0.0
        while spent < amount and not improver.is_exhausted and not stop.is_set():
            seconds = thread_seconds() - began
            steps = self._steps_for(amount - spent, self.seconds + seconds) if is_timed else amount - spent
            improver.advance(max(1, int(steps)))
            spent = thread_seconds() - began if is_timed else improver.candidates - steps_before
        self.seconds += thread_seconds() - began
        self.gain = self.gain * _MEMORY + self._take_stock()
        self.effort = self.effort * _MEMORY + spent
        return spent

    def settle(self, threads: int, stop: threading.Event, may_put_off: bool) -> None:
        """Verify the finds. With `may_put_off`, only until all checks have taken as long as the search."""
        began = time.monotonic()
        deadline = began + self.seconds - self._checking_seconds if may_put_off else math.inf
        if self._improver:
            self._improver.settle(threads, lambda: not stop.is_set() and time.monotonic() < deadline)
            self._take_stock()
        self._checking_seconds += time.monotonic() - began

    def best(self) -> list[Sourced]:
        """The clean frontier of the starts and the verified finds."""
        finds = [
            Sourced(find.solution, find.text, find.verdict, self._origins(find.sources), is_find=True)
            for find in (self._improver.kept if self._improver else ())
        ]
        clean = [each for each in [*self.starts, *finds] if each.verdict.can_be_new]
        return [clean[i] for i in frontier([each.verdict for each in clean], self._game.objectives)]

    def _steps_for(self, seconds_left: float, seconds_so_far: float) -> float:
        if self.candidates < _FIRST_STEPS or not seconds_so_far:
            return _FIRST_STEPS
        return self.candidates / seconds_so_far * min(seconds_left, _SECONDS_PER_CALL)

    def _take_stock(self) -> float:
        """The worth of what the search claims now, and did not when this was last called."""
        improver = self._improver
        assert improver
        scores = {tuple(score.values()): score for score in improver.claimed_scores()}
        unknown = {key for key, score in scores.items() if improver.is_unknown(score)}
        worth = (
            _WORTH_OF_A_CHANGE * len(scores.keys() - self._claimed)
            + _WORTH_OF_A_NEW_SCORE * len(unknown - self._claimed)
            + _WORTH_OF_ONE_MORE_POINT * max(0, len(unknown) - self.unknown_count)
        )
        self._claimed, self.unknown_count = set(scores), len(unknown)
        return worth

    def _origins(self, sources: Sequence[int]) -> tuple[Origin, ...]:
        origins = (origin for source in sources for origin in self.starts[source].origins)
        return tuple({(origin.file, origin.author): origin for origin in origins}.values())

"""One puzzle's search, as islands that each know what they have spent and how well that has paid."""

import hashlib
import math
import threading
import time
from collections.abc import Sequence

import attrs

from wbench._contract.frontier import frontier, undominated
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, Score
from wbench._contract.search import Start
from wbench._running.improve.starts import Origin, Sourced
from wbench._scoring.placing import known_scores
from wbench.kit import Improver, thread_seconds

_FIRST_STEPS = 500
_SECONDS_PER_CALL = 0.1
_MEMORY = 0.6  # The share of its past yield that an island keeps after each round in which it searched.
_WORTH_OF_A_CHANGE = 0.1
_WORTH_OF_A_NEW_SCORE = 0.3
_WORTH_OF_ONE_MORE_POINT = 1.0


class Island:
    """A game's search. One thread at a time works on it, here or on a copy in another process.

    Its effort is counted in seconds of CPU or in steps.

    Attributes:
        gain: A measure of what it has found, in which recent rounds weigh most. `effort` is weighed alike.
        claims: The scores of its finds, verified or not.
        unknown_count: How many of those would be new points.
        error: A bug of the game's, after which it searches no more.
    """

    def __init__(self, game: Game, puzzle: Puzzle, starts: Sequence[Sourced], seed: int, number: int) -> None:
        self.starts = starts
        self.gain = self.effort = self.seconds = 0.0
        self.candidates = self.unknown_count = 0
        self.claims: list[Score] = []
        self.error: Exception | None = None
        self._game, self._puzzle = game, puzzle
        self._identity = ("search", seed, puzzle.id, number) if number else ("search", seed, puzzle.id)
        self._checking_seconds = 0.0
        self._improver: Improver | None = None

    @property
    def is_active(self) -> bool:
        if self._improver is None:
            return self.error is None and any(start.verdict.can_be_new for start in self.starts)
        return self.error is None and not self._improver.is_exhausted

    @property
    def has_begun(self) -> bool:
        return self._improver is not None

    def begin(self) -> None:
        """Make the game's search, and take one step. Compiling then costs no puzzle its time."""
        key = ascii((*self._identity, [start.text for start in self.starts if start.is_find]))
        seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) >> 1
        starts = [Start(start.solution, start.verdict) for start in self.starts]
        known = known_scores(self._game, self._puzzle)
        self._improver = Improver(self._game, self._puzzle, starts, seed, known, wide_limits=True)
        self.candidates += self._improver.advance(1)

    def start_over(self, starts: Sequence[Sourced]) -> None:
        self.starts, self._improver, self.claims, self.unknown_count = starts, None, [], 0

    def search(self, amount: float, is_timed: bool, stop: threading.Event | None) -> float:
        """Spend about this many seconds or steps, and return how many it was."""
        improver = self._improver
        assert improver
        began, steps_before, spent = thread_seconds(), self.candidates, 0.0
        while spent < amount and not improver.is_exhausted and not (stop and stop.is_set()):
            seconds = thread_seconds() - began
            steps = self._steps_for(amount - spent, self.seconds + seconds) if is_timed else amount - spent
            self.candidates += improver.advance(max(1, int(steps)))
            spent = thread_seconds() - began if is_timed else self.candidates - steps_before
        self.seconds += thread_seconds() - began
        self.gain = self.gain * _MEMORY + self._take_stock()
        self.effort = self.effort * _MEMORY + spent
        return spent

    def settle(
        self, wanted: Sequence[Score], threads: int, may_put_off: bool, stop: threading.Event | None
    ) -> None:
        """Verify these claims. With `may_put_off`, only until all checks have taken as long as the search."""
        assert self._improver
        began = time.monotonic()
        deadline = began + self.seconds - self._checking_seconds if may_put_off else math.inf
        left_out = [score for score in self.claims if score not in wanted]
        self._improver.settle(
            threads, lambda: not (stop and stop.is_set()) and time.monotonic() < deadline, left_out
        )
        self._take_stock()
        self._checking_seconds += time.monotonic() - began

    def verified(self) -> list[Sourced]:
        """Its starts, and the finds that verification bore out."""
        finds = [
            Sourced(find.solution, find.text, find.verdict, self._origins(find.sources), is_find=True)
            for find in (self._improver.kept if self._improver else ())
        ]
        return [*self.starts, *finds]

    def _steps_for(self, seconds_left: float, seconds_so_far: float) -> float:
        if self.candidates < _FIRST_STEPS or not seconds_so_far:
            return _FIRST_STEPS
        return self.candidates / seconds_so_far * min(seconds_left, _SECONDS_PER_CALL)

    def _take_stock(self) -> float:
        """The worth of what the search claims now, and did not when this was last called."""
        improver = self._improver
        assert improver
        claims = improver.claimed_scores()
        changed = [score for score in claims if score not in self.claims]
        unknown = [score for score in claims if improver.is_unknown(score)]
        worth = (
            _WORTH_OF_A_CHANGE * len(changed)
            + _WORTH_OF_A_NEW_SCORE * sum(score in unknown for score in changed)
            + _WORTH_OF_ONE_MORE_POINT * max(0, len(unknown) - self.unknown_count)
        )
        self.claims, self.unknown_count = claims, len(unknown)
        return worth

    def _origins(self, sources: Sequence[int]) -> tuple[Origin, ...]:
        origins = (origin for source in sources for origin in self.starts[source].origins)
        return tuple({(origin.file, origin.author): origin for origin in origins}.values())


@attrs.define(eq=False)
class PuzzleSearch:
    """All that is searched for one puzzle.

    Attributes:
        before: The clean frontier of its starts.
        last_claims: What its islands claimed at the last check.
    """

    game: Game
    puzzle: Puzzle
    starts: Sequence[Sourced]
    before: tuple[Score, ...]
    islands: list[Island]
    last_claims: list[Score] = attrs.Factory(list)

    @property
    def error(self) -> Exception | None:
        return next((island.error for island in self.islands if island.error), None)

    @property
    def gain(self) -> float:
        return sum(island.gain for island in self.islands)

    @property
    def effort(self) -> float:
        return sum(island.effort for island in self.islands)

    @property
    def seconds(self) -> float:
        return sum(island.seconds for island in self.islands)

    @property
    def candidates(self) -> int:
        return sum(island.candidates for island in self.islands)

    @property
    def unknown_count(self) -> int:
        return sum(island.unknown_count for island in self.islands)

    def best(self) -> list[Sourced]:
        """The clean frontier of the starts and the verified finds."""
        verified = {each.text: each for island in self.islands for each in island.verified()}
        clean = [each for each in verified.values() if each.verdict.can_be_new]
        return [clean[i] for i in frontier([each.verdict for each in clean], self.game.objectives)]

    def open_claims(self) -> list[list[Score]]:
        """For each island, its claims that neither a verified solution nor another claim is as good as."""
        claims = [(n, s) for n, island in enumerate(self.islands) if not island.error for s in island.claims]
        rivals = [each.verdict.score or {} for each in self.best()]
        by_island: list[list[Score]] = [[] for _ in self.islands]
        for index in undominated([score for _, score in claims], self.game.objectives, rivals):
            by_island[claims[index][0]].append(claims[index][1])
        return by_island

    def trade(self) -> None:
        """An island that was overtaken starts over with the best of all, unless it would lose a claim."""
        given = {start.text for start in self.starts}
        finds = [each for each in self.best() if each.text not in given]
        for island, open_claims in zip(self.islands, self.open_claims(), strict=True):
            own = [*island.claims, *(s.verdict.score or {} for s in island.starts if s.verdict.can_be_new)]
            is_behind = undominated([each.verdict.score or {} for each in finds], self.game.objectives, own)
            if is_behind and not open_claims and not island.error:
                island.start_over([*self.starts, *finds])

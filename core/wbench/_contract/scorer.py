"""The contract of a scorer."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.results import Result


@attrs.frozen
class Metric:
    """A named figure. A run's value is the mean over its puzzles of the mean over their repeats.

    Attributes:
        bounds: The usual range of one episode's value, which keeps the interval sensible when all values
            agree. Values may lie above it. Without bounds, a single episode has no interval.
        total: Add up over puzzles instead of averaging.
        headline: Show it in tables. JSON holds every metric.
    """

    name: str
    description: str = ""
    bounds: tuple[float, float] | None = (0.0, 100.0)
    higher_is_better: bool = True
    total: bool = False
    headline: bool = True


class Scorer:
    """Turns verdicts into metrics. It also sees episodes that saved nothing, and must score them.

    A metric that is left out for a puzzle, such as that of another level, does not count that puzzle. A
    game's scorer replaces a metric of the same name from a scorer for all games.

    Attributes:
        games: The games that it scores. Empty means all.
    """

    name: ClassVar[str]
    games: ClassVar[tuple[str, ...]] = ()

    def metrics(self, game: Game) -> Sequence[Metric]:
        """The metrics that it gives for this game."""
        raise NotImplementedError(f"{type(self).__name__} must define metrics")

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        """Values of one episode."""
        return {}

    def score_puzzle(self, game: Game, puzzle: Puzzle, results: Sequence[Result]) -> Mapping[str, float]:
        """Values that only all repeats of a puzzle together have."""
        return {}

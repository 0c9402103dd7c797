"""The metrics that every game has."""

from collections.abc import Mapping, Sequence

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._contract.scorer import Metric, Scorer


class SolvedScorer(Scorer):
    """Every game's first metric."""

    name = "solved"

    def metrics(self, game: Game) -> Sequence[Metric]:
        return [Metric("solved", "Episodes with a solution that counts.")]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        return {"solved": 100.0 * any(verdict.counts for verdict in result.verdicts)}


@attrs.frozen
class BestScorer(Scorer):
    """The best value in each objective. Tables show it for a game with no reference and no own measure."""

    name = "best"

    game_has_own_measure: bool

    def metrics(self, game: Game) -> Sequence[Metric]:
        return [
            Metric(
                f"best_{objective.name}",
                f"The best {objective.name} of an episode, over solved puzzles only.",
                bounds=None,
                higher_is_better=objective.higher_is_better,
                headline=not self.game_has_own_measure and game.reference() is None,
            )
            for objective in game.objectives
        ]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        solving = [verdict for verdict in result.verdicts if verdict.counts]
        proven = [verdict for verdict in solving if verdict.can_be_new]
        scores = [verdict.score for verdict in proven or solving if verdict.score]
        if not scores:
            return {}
        return {
            f"best_{o.name}": (max if o.higher_is_better else min)(score[o.name] for score in scores)
            for o in game.objectives
        }

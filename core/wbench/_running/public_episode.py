"""The episode that programs make. It adds the scorers, which are plugins, to the bare one."""

import attrs

from wbench._episode.episode import Episode as BareEpisode
from wbench._episode.judge import Outcome
from wbench._registry import registry
from wbench._scoring.table import episode_metrics


class Episode(BareEpisode):
    """One agent on one puzzle, for a program or a bridge to drive."""

    def judge(self) -> Outcome:
        """End the episode, and verify afresh what it saved. The result has the metrics that a run gives."""
        outcome, game = super().judge(), self.spec.game
        metrics = episode_metrics(game, registry().scorers(game), self.spec.puzzle, outcome.result)
        return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)

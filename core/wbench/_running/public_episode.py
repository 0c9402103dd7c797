"""The episode that programs make. It adds the scorers, which are plugins, to the bare one."""

import attrs

from wbench._episode.episode import Episode as BareEpisode
from wbench._episode.judge import Outcome
from wbench._registry import registry
from wbench._scoring.table import episode_metrics


class Episode(BareEpisode):
    """One agent on one puzzle. It owns the clock, the limits and the log.

    Args:
        sink: Gets each new event.
        clock: Seconds from any origin.
        events: An earlier log of this episode, from which play goes on with the time that was left.

    Attributes:
        spec: What defines it.
        seconds_allowed: Its time limit, if it has one.
        instructions: The standing rules, for a system message.
        briefing: The first observation; `observation` is the latest.
        ending: Why the episode ended, or None while it goes on.
    """

    def judge(self) -> Outcome:
        """End the episode, and verify afresh what it saved. The result has the metrics that a run gives."""
        outcome, game = super().judge(), self.spec.game
        metrics = episode_metrics(game, registry().scorers(game), self.spec.puzzle, outcome.result)
        return Outcome(attrs.evolve(outcome.result, metrics=metrics), outcome.files)

"""The reaction lab: twelve amide couplings on a shared budget of 96 wells."""

from wbench import Agent, Game, Scorer, hookimpl
from wbench_reaction_lab.baselines.agents import Bayes, Greedy, Random
from wbench_reaction_lab.game import ReactionLab
from wbench_reaction_lab.scoring import CampaignScorer

__all__ = ["ReactionLab"]


@hookimpl
def wbench_games() -> list[type[Game]]:
    return [ReactionLab]


@hookimpl
def wbench_scorers() -> list[Scorer]:
    return [CampaignScorer()]


@hookimpl
def wbench_agents() -> list[type[Agent]]:
    return [Bayes, Greedy, Random]

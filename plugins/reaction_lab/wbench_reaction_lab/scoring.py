"""The lab's metrics, and the results that were published for the original task."""

import csv
from collections.abc import Mapping, Sequence
from importlib.resources import files

from wbench import Game, Metric, Published, Puzzle, Result, Scorer, Verdict
from wbench_reaction_lab.model.puzzles import PASS_MARK, PRESETS, budget_of, is_table
from wbench_reaction_lab.model.sheet import Campaign


def _cost(name: str, description: str) -> Metric:
    return Metric(name, description, bounds=None, higher_is_better=False, headline=False)


_METRICS = (
    Metric("solved", f"Episodes with a score of {PASS_MARK} or more."),
    # A score has no floor: without nominations it is -100 times the baseline over the gap.
    Metric("score", "The share of the gap from random search to the oracle that was closed.", bounds=None),
    Metric("expected_score", "The score with true yields in place of confirmation readings.", bounds=None),
    Metric("hypervolume_3d", "The share of a box of score, wells and recipe cost that is dominated."),
    Metric("menu_size", "A table's conditions. Small menus are easier.", bounds=None),
    Metric("mean_yield", "The nominations' mean confirmed yield.", headline=False),
    _cost("wells", "Wells used."),
    _cost("plates", "Plates used."),
    _cost("recipe_cost", "The nominations' mean cost."),
    _cost("campaign_cost", "The cost of all wells that were run."),
    _cost("worst_regret", "The most true yield that one nomination left unclaimed."),
)
_DETAILS = ("score", "expected_score", "plates", "campaign_cost", "worst_regret")


class CampaignScorer(Scorer):
    """Scores each episode's campaign. An episode that saved none has a yield of 0."""

    name = "reaction_lab"
    games = ("reaction_lab",)

    def metrics(self, game: Game) -> Sequence[Metric]:
        return _METRICS

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        saved = last_campaign(result.verdicts)
        verdict = saved or _no_campaign(puzzle)
        names = (*_DETAILS, "menu_size") if is_table(puzzle) else _DETAILS
        values = {name: verdict.details[name] for name in names}
        values |= {"solved": 100.0 if verdict.details["solved"] else 0.0, **(verdict.score or {})}
        return values | {"hypervolume_3d": _hypervolume(puzzle, verdict) if saved else 0.0}


def published() -> Published:
    text = files("wbench_reaction_lab").joinpath("data", "published.csv").read_text(encoding="utf-8")
    rows = {row["model"]: row for row in csv.DictReader(text.splitlines())}
    return Published(
        "the original task's description, whose simulator is not public",
        next(iter(PRESETS)),
        rows={model: {"solved": float(row["solved"])} for model, row in rows.items()},
        costs={model: float(row["cost_usd"]) for model, row in rows.items()},
        notes={model: f"effort {row['reasoning_effort']}" for model, row in rows.items()},
        why_unranked=("another simulator",),
    )


def last_campaign(verdicts: Sequence[Verdict]) -> Verdict | None:
    """An episode that is resumed after a provider's fault has also saved its campaign as it stood then."""
    return next((verdict for verdict in reversed(verdicts) if verdict.counts), None)


def _no_campaign(puzzle: Puzzle) -> Verdict:
    from wbench_reaction_lab.sim.verify import verify

    return verify(puzzle, Campaign(seed=0))


def _hypervolume(puzzle: Puzzle, verdict: Verdict) -> float:
    """The percentage of a box that a campaign dominates.

    The box ends at twice the budget and twice the dearest condition, so that spending all still has volume.
    """
    assert verdict.score
    dearest = verdict.details["dearest_cost"]
    score: float = min(max(verdict.details["score"], 0), 100)
    wells = verdict.score["wells"] / (2 * budget_of(puzzle).total_wells)
    cost = verdict.score["recipe_cost"] / (2 * dearest) if dearest else 0.0
    return score * (1 - wells) * (1 - cost)

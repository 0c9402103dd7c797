"""Where each run stands in its game. No score spans games."""

from collections.abc import Sequence

import attrs

from wbench._contract.game import Game
from wbench._contract.options import without_folders
from wbench._contract.scorer import Metric
from wbench._ranking.leaderboard import leaderboard
from wbench._ranking.terms import Terms, game_of, suite_name, terms_of
from wbench._scoring.intervals import Estimate
from wbench._scoring.table import main_metric
from wbench._store.run import Run


@attrs.frozen(kw_only=True)
class Placing:
    """A run's main score on its whole suite.

    Attributes:
        variant: Whatever sets the run apart from the game's default task and suite.
        score: None if no episode has finished.
        is_estimate: Whether the score is predicted from the `puzzles` that were finished.
        places: The best and the worst place by this score among the `rivals`, which are the published
            models. They differ only for an estimate. None if those did not play this task and suite.
    """

    run: Run = attrs.field(repr=False)
    variant: str
    metric: Metric
    score: Estimate | None
    is_estimate: bool
    puzzles: int
    places: tuple[int, int] | None
    rivals: int


def overview(runs: Sequence[Run]) -> list[Placing]:
    """A placing for each run that an agent played, with each agent's runs together."""
    played = [run for run in runs if game_of(run) and not run.manifest.is_search]
    agents = list(dict.fromkeys(run.manifest.label for run in played))
    return [placing(run) for run in sorted(played, key=lambda run: agents.index(run.manifest.label))]


def placing(run: Run) -> Placing:
    estimates, guess = run.table.estimates(), run.estimate
    metric = main_metric(run.game, run.table.metrics, estimates)
    score = Estimate(guess.mean, guess.low, guess.high) if guess else estimates.get(metric.name)
    rivals = _published_scores(run.game, metric) if score and _has_published_task(run) else []
    places = None
    if score and rivals:
        sign = 1 if metric.higher_is_better else -1
        ends = (score.low, score.high) if guess else (score.mean,)
        found = [1 + sum(sign * (rival - end) > 1e-9 for rival in rivals) for end in ends if end is not None]
        places = (min(found), max(found)) if found else None
    return Placing(
        run=run,
        variant=_variant(run),
        metric=metric,
        score=score,
        is_estimate=guess is not None,
        puzzles=len(run.table.by_puzzle("solved")),
        places=places,
        rivals=len(rivals),
    )


def _variant(run: Run) -> str:
    manifest, name = run.shared_manifest, without_folders(suite_name(run))
    suite = "" if name == next(iter(run.game.suites), None) else f"suite {name}"
    minutes = f"{manifest.limits.minutes:g} min" if manifest.limits.minutes else ""
    return ", ".join(filter(None, (manifest.variant, suite, minutes, *manifest.why_unranked)))


def _has_published_task(run: Run) -> bool:
    published, manifest = run.game.published(), run.manifest
    if not published or published.why_unranked or manifest.why_unranked or manifest.suite != published.suite:
        return False
    return Terms.of(run.game.configure(published.options), run.stored_puzzles).covers(terms_of(run))


def _published_scores(game: Game, metric: Metric) -> list[float]:
    ranked = (entry for entry in leaderboard(game).entries if entry.rank is not None)
    return [entry.estimates[metric.name].mean for entry in ranked if metric.name in entry.estimates]

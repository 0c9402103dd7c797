"""An agent's frontier against the community's, as TIS-100 Bench and SpaceChem Bench measure it."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import ClassVar

import attrs

from wbench._contract.formats import SolutionT
from wbench._contract.frontier import frontier, holds_records, undominated
from wbench._contract.game import Game
from wbench._contract.records import Objective, Puzzle, PuzzleReference, Score, Verdict
from wbench._contract.results import Result
from wbench._contract.scorer import Metric, Scorer

_Point = tuple[float, ...]
_SOLVED_REWARD = 0.5
_MAX_REWARD = 2.0
_SOURCES_NAMED = 3


@attrs.frozen
class ParetoGame(Game[SolutionT]):
    """A game whose objectives are all costs of zero or more, scored against `reference_for` each puzzle.

    It gets the metrics of `ParetoScorer` and the reward of `pareto_reward`, and ranks by record proximity.
    """

    ranking: ClassVar[tuple[str, ...]] = ("record_proximity",)
    reward_range = (0.0, _MAX_REWARD)

    def reward(self, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
        return pareto_reward(self, puzzle, verdicts)


class ParetoScorer(Scorer):
    """For a game with a reference, whose objectives are all costs of zero or more.

    Subclass it to set `games`. A puzzle that the reference lacks has no value for these metrics. A
    generated one has none for those that count new points and records.
    """

    name = "pareto"

    def metrics(self, game: Game) -> Sequence[Metric]:
        def count(name: str, description: str, headline: bool = True) -> Metric:
            return Metric(name, description, bounds=(0, 1), total=True, headline=headline)

        return [
            Metric("record_proximity", "Each objective's record over the agent's best, averaged."),
            Metric("sum_score", "The lowest sum of objectives on record over the agent's."),
            Metric("hypervolume_3d", "The volume that the agent dominates over the reference's."),
            Metric(
                "frontier_coverage", "How near the agent comes to the reference point it is furthest from."
            ),
            count("new_frontier_points", "Scores that no reference point covers."),
            count("puzzles_with_new_frontier_points", "Puzzles with a new frontier point."),
            count("outright_records", "Records beaten in one objective.", headline=False),
            count("unconfirmed_points", "Would-be new points that the game may refuse.", headline=False),
            count("tainted_points", "Frontier points that fail some generalisation checks.", headline=False),
            *(
                Metric(
                    f"proximity_{o.name}", f"The record in {o.name} over the agent's best.", headline=False
                )
                for o in game.objectives
            ),
        ]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        reference = game.reference_for(puzzle)
        if reference is None:
            return {}
        verdicts = result.verdicts
        best = [verdicts[index] for index in frontier(verdicts, game.objectives)]
        records = [_point(game, score) for score in reference.frontier]
        proximities, sum_score, hypervolume, coverage = [0.0] * len(game.objectives), 0.0, 0.0, 0.0
        if best:
            proximities = _capped(_proximities, game, records, best)
            sum_score, hypervolume, coverage = _capped(_frontier_ratios, game, records, best)
        values = {
            "record_proximity": 100 * fmean(proximities),
            "sum_score": 100 * sum_score,
            "hypervolume_3d": 100 * hypervolume,
            "frontier_coverage": 100 * coverage,
            "tainted_points": sum(verdict.standing == "tainted" for verdict in best),
            **{f"proximity_{o.name}": 100 * p for o, p in zip(game.objectives, proximities, strict=True)},
        }
        if not holds_records(reference):
            return values
        beyond = [best[index] for index in _beyond(game, reference, best)]
        new = [_point(game, verdict.score) for verdict in beyond if verdict.standing == "clean"]
        return values | {
            "new_frontier_points": len(new),
            "puzzles_with_new_frontier_points": int(bool(new)),
            "outright_records": sum(ratio > 1 for ratio in _proximities(records, new)) if new else 0,
            "unconfirmed_points": len(beyond) - len(new),
        }


def are_costs(objectives: Sequence[Objective]) -> bool:
    """Whether the Pareto metrics apply."""
    return not any(objective.higher_is_better for objective in objectives)


def reference_sources(game: Game, puzzles: Sequence[Puzzle]) -> str | None:
    """Where the references of some puzzles come from, in words."""
    references = filter(None, map(game.reference_for, puzzles))
    sources = list(dict.fromkeys(reference.source for reference in references))
    more = ["others"] if len(sources) > _SOURCES_NAMED else []
    return "; ".join([*sources[:_SOURCES_NAMED], *more]) or None


def new_points(game: Game, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> list[int]:
    """The positions of the verdicts on their own frontier that are new points against the reference.

    An unconfirmed one is not, and a generated puzzle has none.
    """
    reference = game.reference_for(puzzle)
    if reference is None or not holds_records(reference):
        return []
    return [index for index in _beyond(game, reference, verdicts) if verdicts[index].standing == "clean"]


def _beyond(game: Game, reference: PuzzleReference, verdicts: Sequence[Verdict]) -> list[int]:
    """The positions of the undominated verdicts, clean or unconfirmed, that the reference does not cover."""
    found: list[int] = []
    for standing in ("clean", "unconfirmed"):
        positions = [index for index, v in enumerate(verdicts) if v.counts and v.standing == standing]
        scores = [verdicts[index].score or {} for index in positions]
        rivals = (*reference.frontier, *reference.known)
        found += [positions[index] for index in undominated(scores, game.objectives, rivals)]
    return found


def pareto_reward(game: Game, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
    """A reward from 0 to 2: 0.5 for solving, plus half of the record proximity.

    Tainted solutions earn the 0.5 alone. Without a reference, any other solution earns 1.
    """
    right = [verdict for verdict in verdicts if verdict.counts and verdict.standing != "tainted"]
    if not right:
        return _SOLVED_REWARD if any(verdict.counts for verdict in verdicts) else 0.0
    reference = game.reference_for(puzzle)
    if reference is None:
        return 1.0
    records = [_point(game, score) for score in reference.frontier]
    proximity = fmean(_capped(_proximities, game, records, right))
    return min(_MAX_REWARD, _SOLVED_REWARD + (1 - _SOLVED_REWARD) * proximity)


def _capped(
    measure: Callable[[Sequence[_Point], Sequence[_Point]], list[float]],
    game: Game,
    records: Sequence[_Point],
    verdicts: Sequence[Verdict],
) -> list[float]:
    """Ratios to the records, where only the verdicts that may beat a record can lift one above 1."""
    ratios = measure(records, [_point(game, verdict.score) for verdict in verdicts])
    proven = [_point(game, verdict.score) for verdict in verdicts if verdict.can_be_new]
    if len(proven) == len(verdicts):
        return ratios
    capped = [min(ratio, 1.0) for ratio in ratios]
    return list(map(max, capped, measure(records, proven))) if proven else capped


def _frontier_ratios(records: Sequence[_Point], points: Sequence[_Point]) -> list[float]:
    """The sum score, the hypervolume and the coverage."""
    return [
        _ratio(min(map(sum, records)), min(map(sum, points))),
        _hypervolume_ratio(records, points),
        _coverage(records, points),
    ]


def _coverage(records: Sequence[_Point], points: Sequence[_Point]) -> float:
    import moocore

    if min(map(min, (*records, *points))) > 0:  # moocore refuses a zero.
        return 1 / float(moocore.epsilon_mult(points, ref=records))
    return min(max(min(map(_ratio, record, point)) for point in points) for record in records)


def _point(game: Game, score: Score | None) -> _Point:
    return tuple((score or {})[objective.name] for objective in game.objectives)


def _ratio(record: float, reached: float) -> float:
    """A cost of zero matches a record of zero, and counts as one against any other."""
    if reached == 0:
        return max(record, 1.0)
    return record / reached


def _proximities(reference: Sequence[_Point], points: Sequence[_Point]) -> list[float]:
    columns = zip(zip(*reference, strict=True), zip(*points, strict=True), strict=True)
    return [_ratio(min(records), min(reached)) for records, reached in columns]


def _hypervolume_ratio(reference: Sequence[_Point], points: Sequence[_Point]) -> float:
    import moocore

    corner = [max(1, 2 * max(column)) for column in zip(*reference, strict=True)]
    return float(moocore.hypervolume(points, ref=corner) / moocore.hypervolume(reference, ref=corner))

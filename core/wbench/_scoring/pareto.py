"""An agent's frontier against the community's, as TIS-100 Bench and SpaceChem Bench measure it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from wbench._contract.frontier import frontier, is_new
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, Score, Verdict
from wbench._contract.results import Result
from wbench._contract.scorer import Metric, Scorer

_Point = tuple[float, ...]


class ParetoScorer(Scorer):
    """For a game with a reference, whose objectives are all costs of zero or more.

    Subclass it to set `games`. A puzzle that the reference lacks has no value for these metrics.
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
            count("unconfirmed_points", "New points not confirmed in the original game.", headline=False),
            count("tainted_points", "Frontier points that fail some generalisation checks.", headline=False),
            *(
                Metric(
                    f"proximity_{o.name}", f"The record in {o.name} over the agent's best.", headline=False
                )
                for o in game.objectives
            ),
        ]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        records = _records(game, puzzle)
        if not records:
            return {}
        verdicts = result.verdicts
        best = [verdicts[index] for index in frontier(verdicts, game.objectives)]
        if not best:
            return {metric.name: 0.0 for metric in self.metrics(game)}
        reference = [_point(game, score) for score in records]
        points = [_point(game, verdict.score) for verdict in best]
        new = [verdicts[index] for index in new_points(game, puzzle, verdicts)]
        proximities = _proximities(reference, points)
        beaten = _proximities(reference, [_point(game, verdict.score) for verdict in new]) if new else []
        return {
            "record_proximity": 100 * fmean(proximities),
            "sum_score": 100 * _ratio(min(map(sum, reference)), min(map(sum, points))),
            "hypervolume_3d": 100 * _hypervolume_ratio(reference, points),
            "frontier_coverage": 100 * min(max(min(map(_ratio, r, m)) for m in points) for r in reference),
            "new_frontier_points": len(new),
            "puzzles_with_new_frontier_points": int(bool(new)),
            "outright_records": sum(ratio > 1 for ratio in beaten),
            "unconfirmed_points": sum(verdict.standing == "unconfirmed" for verdict in new),
            "tainted_points": sum(verdict.standing == "tainted" for verdict in best),
            **{f"proximity_{o.name}": 100 * p for o, p in zip(game.objectives, proximities, strict=True)},
        }


def new_points(game: Game, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> list[int]:
    """The positions of the untainted verdicts on their own frontier that the reference does not cover."""
    records = _records(game, puzzle)
    return [
        index
        for index in (frontier(verdicts, game.objectives) if records else ())
        if verdicts[index].standing != "tainted"
        and is_new(verdicts[index].score or {}, records, game.objectives)
    ]


def pareto_reward(game: Game, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
    """A reward from 0 to 2: 0 unsolved, else half for solving and half of the record proximity, capped."""
    points = [_point(game, verdict.score) for verdict in verdicts if verdict.counts]
    if not points:
        return 0.0
    reference = [_point(game, score) for score in _records(game, puzzle)]
    return min(2.0, 0.5 + 0.5 * fmean(_proximities(reference, points))) if reference else 1.0


def _records(game: Game, puzzle: Puzzle) -> tuple[Score, ...]:
    reference = game.reference()
    return reference.frontiers.get(puzzle.id, ()) if reference else ()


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

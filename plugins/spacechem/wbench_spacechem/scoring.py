"""The Pareto metrics, and the benchmark's split into single-reactor and production puzzles."""

from collections.abc import Mapping, Sequence

from wbench import Game, Metric, ParetoScorer, Puzzle, Result

_KINDS = ("single_reactor", "production")


class SpaceChemScorer(ParetoScorer):
    games = ("spacechem",)

    def metrics(self, game: Game) -> Sequence[Metric]:
        return [
            *super().metrics(game),
            *(Metric(f"solved_{kind}", f"The share of {kind} puzzles solved.") for kind in _KINDS),
            *(
                Metric(f"record_proximity_{kind}", f"Record proximity on {kind} puzzles.", headline=False)
                for kind in _KINDS
            ),
        ]

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        pareto = super().score_episode(game, puzzle, result)
        values = {name: value for name, value in pareto.items() if not name.endswith(_KINDS)}
        kind = puzzle.groups["kind"]
        values[f"solved_{kind}"] = 100.0 * any(verdict.counts for verdict in result.verdicts)
        if pareto:
            values[f"record_proximity_{kind}"] = pareto["record_proximity"]
        return values

"""SPaRC's metrics."""

import functools
from collections.abc import Mapping, Sequence

from wbench import Game, Metric, Puzzle, Result, Scorer
from wbench_sparc.formats.records import board_of
from wbench_sparc.game import Sparc
from wbench_sparc.model.board import LEVELS
from wbench_sparc.model.walk import Ending

_ENDINGS = {
    Ending.EXIT: "Episodes whose line reached the exit, right or wrong.",
    Ending.DEAD_END: "Episodes that ended with no legal move.",
    Ending.STEP_LIMIT: "Episodes that ran out of steps.",
}


class PathScorer(Scorer):
    """Accuracy by level, invalid paths, path optimality and, in step play, steps and endings."""

    name = "sparc"
    games = ("sparc",)

    def metrics(self, game: Game) -> Sequence[Metric]:
        return _metrics(game.max_steps if isinstance(game, Sparc) and game.mode == "step" else None)

    def score_episode(self, game: Game, puzzle: Puzzle, result: Result) -> Mapping[str, float]:
        level = puzzle.groups["level"]
        lengths = [
            verdict.score["path_length"] for verdict in result.verdicts if verdict.counts and verdict.score
        ]
        invalid = _percent(not any(verdict.details.get("fully_valid_path") for verdict in result.verdicts))
        values = {
            f"solved_level_{level}": _percent(bool(lengths)),
            "invalid_path": invalid,
            f"invalid_path_level_{level}": invalid,
            "path_optimality": _optimality(puzzle, min(lengths)) if lengths else 0.0,
        }
        if isinstance(game, Sparc) and game.mode == "step":
            values["steps"] = result.calls.get("reply", 0)
            values |= {ending.value: _percent(result.ending == ending) for ending in Ending}
        return values


@functools.cache
def _metrics(max_steps: int | None) -> tuple[Metric, ...]:
    """Cached, since a trainer asks for them after every episode."""
    invalid = "Episodes without a fully valid path"
    metrics = [
        *(Metric(f"solved_level_{level}", f"Solved, of level {level}.") for level in LEVELS),
        Metric("invalid_path", f"{invalid}.", higher_is_better=False),
        *(
            Metric(
                f"invalid_path_level_{level}",
                f"{invalid}, of level {level}.",
                higher_is_better=False,
                headline=False,
            )
            for level in LEVELS
        ),
        Metric("path_optimality", "The shortest solution's length over the agent's; 0 if unsolved."),
    ]
    if max_steps:
        metrics.append(Metric("steps", "Steps taken.", (0, max_steps), higher_is_better=False))
        metrics += [
            Metric(ending.value, text, higher_is_better=ending is Ending.EXIT)
            for ending, text in _ENDINGS.items()
        ]
    return tuple(metrics)


def _percent(holds: bool) -> float:
    return 100.0 if holds else 0.0


def _optimality(puzzle: Puzzle, length: float) -> float:
    shortest: float | None = puzzle.data["shortest"]
    if shortest is None:
        from wbench_sparc.sim.solver import shortest_solution

        shortest = len(shortest_solution(board_of(puzzle)) or ()) or length
    return 100 * min(1, shortest / length)

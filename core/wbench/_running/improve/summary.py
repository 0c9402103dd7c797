"""What a search did for one puzzle."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from wbench._contract.frontier import frontier
from wbench._contract.game import Game
from wbench._contract.records import Objective, Puzzle, Score, Verdict
from wbench._scoring.placing import place


@attrs.frozen
class Improvement:
    """One puzzle's line of `wbench improve`.

    Attributes:
        before: The clean frontier of the starts. `after` is that of the result.
        new: Those of `after` that neither the reference nor a published point equals or dominates.
        records: The objectives in which `after` beats all of the reference.
        candidates: How many were tried, in `seconds` of CPU.
        error: A bug that stopped this puzzle's search.
    """

    run: Path
    game: str
    puzzle: str
    before: tuple[Score, ...]
    after: tuple[Score, ...]
    new: tuple[Score, ...]
    records: tuple[str, ...]
    candidates: int
    seconds: float
    error: str | None = None


def best_value(scores: Iterable[Score], objective: Objective) -> float:
    return (max if objective.higher_is_better else min)(score[objective.name] for score in scores)


def sorted_frontier(scores: Sequence[Score], objectives: Sequence[Objective]) -> tuple[Score, ...]:
    best = frontier([Verdict("passed", score) for score in scores], objectives)
    return tuple(sorted((scores[i] for i in best), key=lambda score: [score[o.name] for o in objectives]))


def new_scores(game: Game, puzzle: Puzzle, scores: Iterable[Score]) -> tuple[Score, ...]:
    return tuple(score for score in scores if place(game, puzzle, Verdict("passed", score)) == "new")


def beaten_records(game: Game, puzzle: Puzzle, scores: Sequence[Score]) -> tuple[str, ...]:
    reference = game.reference_for(puzzle)
    if not (reference and scores):
        return ()
    together = [*reference.frontier, *scores]
    return tuple(
        objective.name
        for objective in game.objectives
        if best_value(together, objective) != best_value(reference.frontier, objective)
    )

"""Where one score stands among the known ones."""

from typing import Literal

import attrs

from wbench._contract.frontier import covers
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, PuzzleReference, Score, Verdict

Place = Literal["new", "tie", "behind"]


@attrs.frozen
class NearestRecord:
    """A point of the reference frontier. `distance` is the solution's score less this one, by objective."""

    score: Score
    holder: str | None
    distance: Score


def known_scores(game: Game, puzzle: Puzzle) -> list[Score] | None:
    """Those of the reference and the published points. None without a reference."""
    reference, published = game.reference_for(puzzle), game.published()
    if reference is None:
        return None
    by_agents = published.points.values() if published else ()
    return [
        *reference.frontier,
        *reference.known,
        *(s for found in by_agents for s in found.get(puzzle.id, ())),
    ]


def place(game: Game, puzzle: Puzzle, verdict: Verdict) -> Place | None:
    """Against the reference and the published points. None without a reference, or if it may not be new."""
    known = known_scores(game, puzzle)
    if known is None or verdict.score is None or not verdict.can_be_new:
        return None
    covering = [score for score in known if covers(score, verdict.score, game.objectives)]
    if not covering:
        return "new"
    return "tie" if all(covers(verdict.score, score, game.objectives) for score in covering) else "behind"


def nearest_record(game: Game, reference: PuzzleReference, score: Score) -> NearestRecord:
    """The record with the least sum of relative differences. Those that cover the score go first."""
    names = [objective.name for objective in game.objectives]

    def remoteness(index: int) -> tuple[bool, float]:
        record = reference.frontier[index]
        gaps = (abs(score[name] - record[name]) / max(abs(record[name]), 1) for name in names)
        return not covers(record, score, game.objectives), sum(gaps)

    index = min(range(len(reference.frontier)), key=remoteness)
    record = reference.frontier[index]
    holder = reference.holders[index] if index < len(reference.holders) else ""
    return NearestRecord(record, holder or None, {name: score[name] - record[name] for name in names})

"""What a search did for one puzzle."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from wbench._contract.frontier import holds_records, undominated
from wbench._contract.game import Game
from wbench._contract.records import Objective, Puzzle, Score, Verdict
from wbench._running.improve.searcher import PuzzleSearch
from wbench._running.improve.starts import Sourced
from wbench._scoring.placing import known_scores, place
from wbench._solutions.reading import nearest


@attrs.frozen
class FindFile:
    """A verified solution that none of the starts equals or dominates.

    Attributes:
        file: Its path within the run.
        is_new: Whether neither the reference nor a published point equals or dominates it.
        start: The file that it is nearest to, of those that it came from.
        records: The objectives in which it holds the search's record.
    """

    file: str
    score: Score
    is_new: bool
    start: str
    records: tuple[str, ...] = ()


@attrs.frozen
class Improvement:
    """One puzzle's line of `wbench improve`.

    Attributes:
        before: The clean frontier of the starts. `after` is that of the result.
        new: The scores of the finds that are new points.
        records: The objectives in which a find beats the starts, the reference and the published points.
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
    finds: tuple[FindFile, ...] = ()


def improvement(run: Path, search: PuzzleSearch, files: Sequence[str]) -> Improvement:
    """`files` are those of the search's best solutions."""
    game, puzzle, best, error = search.game, search.puzzle, search.best(), search.error
    finds = [
        FindFile(
            f"solutions/{file}",
            each.verdict.score or {},
            is_new_point(game, puzzle, each.verdict),
            _nearest_start(each, search.starts),
        )
        for each, file in zip(best, files, strict=True)
        if each.is_find
    ]
    finds.sort(key=lambda find: _in_order(find.score, game.objectives))
    holders = _record_holders(search, [find for find in finds if find.is_new])
    return Improvement(
        run=run,
        game=game.name,
        puzzle=puzzle.id,
        before=search.before,
        after=sorted_frontier([each.verdict.score or {} for each in best], game.objectives),
        new=tuple(find.score for find in finds if find.is_new),
        records=tuple(holders),
        candidates=search.candidates,
        seconds=search.seconds,
        error=f"{type(error).__name__}: {error}" if error else None,
        finds=tuple(
            attrs.evolve(find, records=tuple(name for name in holders if holders[name] is find))
            for find in finds
        ),
    )


def is_new_point(game: Game, puzzle: Puzzle, verdict: Verdict) -> bool:
    """Beating a generated puzzle's reference is no news, and an unconfirmed point may be illegal."""
    reference = game.reference_for(puzzle)
    is_news = reference is not None and holds_records(reference) and verdict.standing == "clean"
    return is_news and place(game, puzzle, verdict) == "new"


def best_value(scores: Iterable[Score], objective: Objective) -> float:
    return (max if objective.higher_is_better else min)(score[objective.name] for score in scores)


def sorted_frontier(scores: Sequence[Score], objectives: Sequence[Objective]) -> tuple[Score, ...]:
    best = (scores[index] for index in undominated(scores, objectives))
    return tuple(sorted(best, key=lambda score: _in_order(score, objectives)))


def _in_order(score: Score, objectives: Sequence[Objective]) -> list[float]:
    return [score[objective.name] for objective in objectives]


def _record_holders(search: PuzzleSearch, new: Sequence[FindFile]) -> dict[str, FindFile]:
    others = [*(known_scores(search.game, search.puzzle) or ()), *search.before]
    holders = {}
    for objective in search.game.objectives if new else ():
        record = best_value([*others, *(find.score for find in new)], objective)
        if record != best_value(others, objective):
            holders[objective.name] = next(find for find in new if find.score[objective.name] == record)
    return holders


def _nearest_start(find: Sourced, starts: Sequence[Sourced]) -> str:
    """Only a name is known of a start that an earlier search was given, and this one was not."""
    names = {origin.file for origin in find.origins}
    sources = [start for start in starts if start.path and start.origins[0].file in names]
    if not sources:
        return next((origin.file for origin in find.origins), "")
    return str(sources[nearest(find.text, [source.text for source in sources])].path)

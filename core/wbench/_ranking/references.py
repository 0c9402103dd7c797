"""The one reference that a table's rows are scored against."""

import logging
import weakref
from collections.abc import Iterable, Sequence

import attrs

from wbench._contract.frontier import undominated
from wbench._contract.game import Game
from wbench._contract.records import Puzzle, PuzzleReference, Reference, Verdict
from wbench._contract.results import Result
from wbench._ranking.terms import game_of
from wbench._scoring.pareto import new_points
from wbench._store.manifest import reference_source
from wbench._store.run import Run

# Confirming can take minutes, and a report asks for a leaderboard of each group of puzzles.
_confirmed: weakref.WeakKeyDictionary[Run, tuple[Game, list[Result]]] = weakref.WeakKeyDictionary()


def best_of(game: Game, references: Iterable[PuzzleReference | None]) -> PuzzleReference | None:
    """The frontier of several references of one puzzle."""
    distinct: list[PuzzleReference] = []
    for reference in references:
        if reference and reference not in distinct:
            distinct.append(reference)
    if len(distinct) < 2:
        return next(iter(distinct), None)
    distinct.sort(key=lambda reference: reference.source)
    scores = [score for each in distinct for score in each.frontier]
    holders = [holder for each in distinct for holder in each.holders or [""] * len(each.frontier)]
    best = undominated(scores, game.objectives)
    return PuzzleReference(
        "; ".join(dict.fromkeys(each.source for each in distinct)),
        tuple(scores[index] for index in best),
        tuple(score for each in distinct for score in each.known),
        tuple(holders[index] for index in best),
    )


def with_best_references(game: Game, copies: Iterable[tuple[Game, Sequence[Puzzle]]]) -> list[Puzzle]:
    """The first copy's puzzles, for which `game` gives the best of what each copy's own game gives."""
    firsts: dict[str, Puzzle] = {}
    references: dict[str, list[PuzzleReference | None]] = {}
    for own_game, puzzles in copies:
        firsts = firsts or {puzzle.id: puzzle for puzzle in puzzles}
        for puzzle in puzzles:
            references.setdefault(puzzle.id, []).append(own_game.reference_for(puzzle))
    best = ((puzzle, best_of(game, references[puzzle.id])) for puzzle in firsts.values())
    return [p if game.reference_for(p) == found else attrs.evolve(p, reference=found) for p, found in best]


def copy_of(run: Run, game: Game, overrules: bool = False) -> tuple[Game, Sequence[Puzzle]]:
    """A run's puzzles, and the game that gives their references: its own, unless `game` overrules it."""
    own = game_of(run)
    if overrules and own != game:
        return game, run.stored_puzzles
    return own or game, run.puzzles


def reference_of(source: str, game: Game, points: Iterable[tuple[str, str, Verdict]]) -> Reference:
    """The frontiers of some points, each given with its holder and its puzzle's id."""
    by_puzzle: dict[str, list[tuple[str, Verdict]]] = {}
    for holder, puzzle_id, verdict in points:
        if verdict.can_be_new:
            by_puzzle.setdefault(puzzle_id, []).append((holder, verdict))
    frontiers, holders = {}, {}
    for puzzle_id, held in by_puzzle.items():
        scores = [verdict.score or {} for _, verdict in held]
        best = undominated(scores, game.objectives)
        frontiers[puzzle_id] = tuple(scores[index] for index in best)
        holders[puzzle_id] = tuple(held[index][0] for index in best)
    return Reference(source, frontiers, holders=holders)


def confirmed_results(run: Run, game: Game, puzzles: Sequence[Puzzle]) -> list[Result]:
    """The run's results had it been judged against the references of `game` and `puzzles`.

    A game confirms only new points, so a point that is new against another archive alone still needs it.
    """
    if not game_of(run):
        return run.results
    if type(game).confirm is Game.confirm or reference_source(game) in (None, run.manifest.reference):
        return run.results
    if run not in _confirmed or _confirmed[run][0] != game:
        as_judged = Run(run.path)
        old, new = ({puzzle.id: puzzle for puzzle in each} for each in (as_judged.puzzles, puzzles))
        results = []
        for result in run.results:
            done = set(new_points(as_judged.game, old[result.puzzle], result.verdicts))
            # A point that fails leaves the frontier, and may uncover another.
            while waiting := set(new_points(game, new[result.puzzle], result.verdicts)) - done:
                result = _confirm(run, new[result.puzzle], result, waiting)
                done |= waiting
            results.append(result)
        _confirmed[run] = game, results
    return _confirmed[run][1]


def _confirm(run: Run, puzzle: Puzzle, result: Result, positions: set[int]) -> Result:
    logging.getLogger("wbench").info("Confirming %s, which is new against this reference.", result.episode)
    submissions = list(result.submissions)
    for index in positions:
        submission = submissions[index]
        solution = run.game.format.read(run.solution_text(submission), puzzle)
        verdict = run.game.confirm(puzzle, solution, submission.verdict)
        submissions[index] = attrs.evolve(submission, verdict=verdict)
    return attrs.evolve(result, submissions=tuple(submissions))

"""A game confirms only new points, so a point that is new against another archive alone still needs it."""

import logging
import weakref
from collections.abc import Sequence

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._scoring.pareto import new_points
from wbench._store.manifest import reference_source
from wbench._store.run import Run

# Confirming can take minutes, and a report asks for a leaderboard of each group of puzzles.
_confirmed: weakref.WeakKeyDictionary[Run, tuple[Game, list[Result]]] = weakref.WeakKeyDictionary()


def confirmed_results(run: Run, game: Game, puzzles: Sequence[Puzzle]) -> list[Result]:
    """The run's results had it been judged against the references of `game` and `puzzles`."""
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

"""The runs of one game, with a name for each and their episodes scored against one reference."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

import wbench
from wbench import Game, Puzzle, Result, Run, Submission, UsageError, without_folders


@attrs.frozen(eq=False, slots=False)
class Attempt:
    """An agent's result on a puzzle. A published one has no `run`, and so no solutions or transcript."""

    game: Game
    agent: str
    puzzle: Puzzle
    result: Result
    run: Run | None = None

    @functools.cached_property
    def frontier(self) -> list[int]:
        """Positions among the submissions, as are `new` and `shown`."""
        return wbench.frontier(self.result.verdicts, self.game.objectives)

    @functools.cached_property
    def new(self) -> list[int]:
        return wbench.new_points(self.game, self.puzzle, self.result.verdicts)

    @property
    def shown(self) -> list[int]:
        """What a report draws: the frontier, its latest gain first, or else the last try."""
        return self.frontier[::-1] or list(range(len(self.result.submissions)))[-1:]

    @property
    def metrics(self) -> dict[str, float]:
        scorers = wbench.registry().scorers(self.game)
        rows = (scorer.score_episode(self.game, self.puzzle, self.result) for scorer in scorers)
        # The stored values add the metrics that only the run's own options have.
        return {name: value for row in (self.result.metrics, *rows) for name, value in row.items()}

    def shared(self, value: Any) -> Any:
        """A text or a JSON value without the puzzle's secrets."""
        return self.game.redact(self.puzzle, value)

    def shared_problem(self, text: str) -> str:
        """An error or a traceback without secrets, and without the local folders that these often name."""
        return str(without_folders(self.shared(text)))

    @property
    def error(self) -> str | None:
        return self.result.error and self.shared_problem(self.result.error)

    def text(self, submission: Submission) -> str:
        """A solution as it is stored. It may hold secrets, so it goes through `shared` on its way out."""
        assert self.run is not None
        try:
            return self.run.solution_text(submission)
        except (OSError, UnicodeDecodeError):
            raise UsageError(
                f"{self.run.path} is damaged: cannot read solutions/{submission.file}. "
                f"Restore it with: wbench rescore {self.run.path}"
            ) from None


@attrs.frozen(eq=False, slots=False)
class Study:
    """`game` has the options of the first run that is no variant, or else of the first run."""

    game: Game
    runs: Mapping[str, Run]

    @functools.cached_property
    def puzzles(self) -> dict[str, list[Puzzle]]:
        """Each run's puzzles, with the references that the leaderboard scores them against."""
        board = wbench.leaderboard(self.game, list(self.runs.values()))
        references = {puzzle.digest(): puzzle.reference for puzzle in board.puzzles}
        return {
            name: [
                attrs.evolve(p, reference=references.get(p.digest(), p.reference)) for p in run.stored_puzzles
            ]
            for name, run in self.runs.items()
        }

    @functools.cached_property
    def reference_sources(self) -> list[str]:
        found = (self.game.reference_for(puzzle) for puzzles in self.puzzles.values() for puzzle in puzzles)
        return list(dict.fromkeys(without_folders(reference.source) for reference in found if reference))

    @functools.cached_property
    def attempts(self) -> list[Attempt]:
        attempts = []
        for name, run in self.runs.items():
            puzzles = {puzzle.id: puzzle for puzzle in self.puzzles[name]}
            attempts += [Attempt(self.game, name, puzzles[r.puzzle], r, run) for r in run.results]
        return attempts


def studies(runs: Iterable[Run]) -> list[Study]:
    by_game: dict[str, list[Run]] = {}
    for run in runs:
        by_game.setdefault(run.manifest.game, []).append(run)
    if not by_game:
        raise UsageError("There are no runs. Name the folder of a run or a sweep.")
    return [_study(group) for group in by_game.values()]


def _study(runs: Sequence[Run]) -> Study:
    game = min(runs, key=lambda run: bool(run.variant)).game
    published = game.published()
    taken = {*published.points, *published.rows} if published else set()
    labels = [_with_note(without_folders(run.manifest.label), run.variant) for run in runs]
    uses = Counter([*labels, *taken])
    named = {}
    for run, label in zip(runs, labels, strict=True):
        name = stem = _with_note(label, run.path.resolve().name if uses[label] > 1 else "")
        copy = 1
        while name in named or name in taken:
            copy += 1
            name = f"{stem} {copy}"
        named[name] = run
    return Study(game, named)


def _with_note(label: str, note: str) -> str:
    return f"{label} ({note})" if note else label

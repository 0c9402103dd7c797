"""The runs of one game, with a name for each and their episodes scored as in their tables."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import attrs

import wbench
from wbench import (
    Event,
    Game,
    Leaderboard,
    Puzzle,
    Result,
    Run,
    Submission,
    Table,
    UsageError,
    Verdict,
    safe_name,
    without_folders,
)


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
        """Positions among the submissions, as is `new`."""
        return wbench.frontier(self.result.verdicts, self.game.objectives)

    @functools.cached_property
    def new(self) -> list[int]:
        return wbench.new_points(self.game, self.puzzle, self.result.verdicts)

    @functools.cached_property
    def last_try_event(self) -> Event | None:
        """Where an episode that saved nothing ran its last draft: a call that failed so, or its end."""
        if not self.run or self.result.submissions or "last_try" not in self.result.records:
            return None
        message = self.result.records["last_try"][-1].get("message")
        events = list(self.run.events(self.result.episode))
        tries = [e for e in events if e.kind == "call" and message and message in e.data.get("text", "")]
        return (tries or events)[-1] if events else None

    @functools.cached_property
    def last_try(self) -> Submission | None:
        """That draft. No file holds it."""
        if not self.last_try_event:
            return None
        verdict = Verdict("failed", message=self.result.records["last_try"][-1].get("message", ""))
        name = PurePosixPath(self.game.format.file_name(self.puzzle, verdict).replace("/", "_"))
        file = f"{safe_name(self.result.episode)}/{safe_name(name.stem)}{name.suffix}"
        return Submission(verdict, file, self.last_try_event.seconds)

    @property
    def briefing(self) -> str:
        """What the agent was told of its puzzle."""
        events = self.run.events(self.result.episode) if self.run else ()
        return next((event.data.get("text", "") for event in events if event.kind == "start"), "")

    @property
    def shown(self) -> list[tuple[Submission, bool]]:
        """What a report draws, and whether it is new: the frontier, latest gain first, or the last try."""
        submissions = self.result.submissions
        if self.last_try:
            return [(self.last_try, False)]
        positions = self.frontier[::-1] or range(len(submissions))[-1:]
        return [(submissions[index], index in self.new) for index in positions]

    @property
    def bettered(self) -> list[Submission]:
        """What an agent saved besides. Its transcript and its gains over time lead to these."""
        if not self.run or self.run.manifest.is_search:
            return []
        shown = {submission.file for submission, _ in self.shown}
        return [submission for submission in self.result.submissions if submission.file not in shown]

    @functools.cached_property
    def metrics(self) -> dict[str, float]:
        scorers = wbench.registry().scorers(self.game)
        rows = (scorer.score_episode(self.game, self.puzzle, self.result) for scorer in scorers)
        return {name: value for row in rows for name, value in row.items()}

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
        if submission is self.last_try:
            return str(self.result.records["last_try"][-1]["text"])
        return self.run.solution_text(submission)


@attrs.frozen(eq=False, slots=False)
class Study:
    """`game` has the options of the first run that is no variant, or else of the first run."""

    game: Game
    runs: Mapping[str, Run]

    def leaderboard(self, groups: Mapping[str, str] | None = None) -> Leaderboard:
        return wbench.leaderboard(self.game.name, list(self.runs.values()), groups=groups, pool=True)

    @functools.cached_property
    def board(self) -> Leaderboard:
        return self.leaderboard()

    @functools.cached_property
    def tables(self) -> dict[str, Table]:
        """The table of each run."""
        by_run = {entry.run: table for table in self.board.tables for entry in table.entries}
        return {name: by_run[run] for name, run in self.runs.items()}

    @functools.cached_property
    def results(self) -> dict[str, Sequence[Result]]:
        """Each run's results as the leaderboard has them, with all its new points confirmed."""
        by_run = {entry.run: entry.results for entry in self.board.entries}
        return {name: by_run[run] for name, run in self.runs.items()}

    @property
    def reference_sources(self) -> list[str]:
        sources = (without_folders(table.reference) for table in self.board.tables if table.reference)
        return list(dict.fromkeys(sources))

    @functools.cached_property
    def own_reference_sources(self) -> list[str]:
        """Those of the references that puzzles carry with them, as generated ones do."""
        found = (puzzle.reference for run in self.runs.values() for puzzle in run.stored_puzzles)
        return [without_folders(source) for source in dict.fromkeys(each.source for each in found if each)]

    @functools.cached_property
    def attempts(self) -> list[Attempt]:
        attempts = []
        for name, run in self.runs.items():
            game, puzzles = (
                self.tables[name].game,
                {puzzle.id: puzzle for puzzle in self.tables[name].puzzles},
            )
            attempts += [Attempt(game, name, puzzles[r.puzzle], r, run) for r in self.results[name]]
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

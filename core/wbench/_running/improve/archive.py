"""A search's run on disk. Each puzzle is one episode, whose log holds its best solutions so far."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from wbench._contract.codec import from_json, to_json
from wbench._contract.errors import UsageError
from wbench._contract.records import Puzzle, Score
from wbench._contract.results import Submission
from wbench._episode.episode import end_data
from wbench._episode.events import LOG_VERSION, Event
from wbench._episode.judge import Outcome, file_names
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec, episode_id
from wbench._registry import registry
from wbench._running.describing import describe
from wbench._running.improve.starts import Origin, Sourced, Unverified
from wbench._running.plan import Plan
from wbench._scoring.table import episode_metrics
from wbench._store.folder import RunFolder
from wbench._store.recorded import keep_reference, recorded_game


class SearchArchive:
    """Writes the run. If the folder holds an earlier search of the same game, that one goes on."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self._folder, self._plan = RunFolder(path), plan
        self._is_continued = (path / "run.json").exists()
        self._earlier_puzzles = self._continued_puzzles() if self._is_continued else []
        self._results = self._folder.results() if self._is_continued else {}

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        plan, folder = self._plan, self._folder
        puzzles = list({puzzle.id: puzzle for puzzle in [*self._earlier_puzzles, *plan.puzzles]}.values())
        # Starts may be for puzzles outside the suite. They count as part of it.
        suite = list({puzzle.id: puzzle for puzzle in [*plan.suite_puzzles, *puzzles]}.values())
        whole_plan = attrs.evolve(plan, puzzles=puzzles, suite_puzzles=suite)
        manifest = attrs.evolve(describe(whole_plan), is_search=True)
        if not self._is_continued:
            folder.create(manifest, puzzles)
        with folder.locked():
            if self._is_continued:
                folder.write_puzzles(puzzles)
                folder.write_manifest(attrs.evolve(manifest, created=folder.manifest().created))
                folder.write_results(self._results.values())
            keep_reference(folder, plan.game)
            try:
                yield
            finally:
                ordered = (self._results.get(episode_id(puzzle.id, 0)) for puzzle in puzzles)
                folder.write_results(result for result in ordered if result)

    def earlier_solutions(self, puzzle: Puzzle) -> list[Unverified]:
        format = self._plan.game.format
        return [
            Unverified(
                saved["text"], format, from_json(saved["origins"], tuple[Origin, ...]), saved["is_find"]
            )
            for event in self._folder.events(episode_id(puzzle.id, 0))
            for saved in event.data.get("saved", ())
        ]

    def earlier_before(self, puzzle: Puzzle) -> list[Score]:
        """The frontier of the starts of earlier searches."""
        result = self._results.get(episode_id(puzzle.id, 0))
        return list(result.records.get("before", ())) if result else []

    def write(
        self, puzzle: Puzzle, before: Sequence[Score], best: Sequence[Sourced], error: Exception | None
    ) -> None:
        """Replace a puzzle's episode. New files are written before old ones go, so a kill loses nothing."""
        game, folder = self._plan.game, self._folder
        spec, verdicts = EpisodeSpec(game, puzzle), [each.verdict for each in best]
        files = file_names(spec, verdicts)
        events = _events(puzzle, before, dict(zip(files, best, strict=True)), error)
        result = attrs.evolve(
            Ledger(events).result(spec.id, puzzle.id, 0),
            ending=events[-1].data["ending"],
            error=events[-1].data.get("error"),
            submissions=tuple(map(Submission, verdicts, files)),
            reward=game.reward(puzzle, verdicts),
        )
        result = attrs.evolve(result, metrics=episode_metrics(game, registry().scorers(game), puzzle, result))
        if result == (old := self._results.get(spec.id)):
            return
        folder.write_events(spec.id, events)
        folder.add_outcome(Outcome(result, {file: each.text for file, each in zip(files, best, strict=True)}))
        folder.remove_solutions([old] if old else [], [result])
        self._results[spec.id] = result

    def _continued_puzzles(self) -> list[Puzzle]:
        path, game, manifest = self._folder.path, self._plan.game, self._folder.manifest()
        if not manifest.is_search:
            raise UsageError(f"{path} holds a run that is no search. Choose another --out.")
        if manifest.game != game.name or recorded_game(manifest).task_options() != game.task_options():
            raise UsageError(f"{path} holds a search of another game or options. Choose another --out.")
        for puzzle in self._plan.puzzles:
            if manifest.puzzles.get(puzzle.id, puzzle.digest()) != puzzle.digest():
                raise UsageError(f"{path} holds another puzzle of the id {puzzle.id}. Choose another --out.")
        return self._folder.puzzles()


def _events(
    puzzle: Puzzle, before: Sequence[Score], best: dict[str, Sourced], error: Exception | None
) -> list[Event]:
    about = {"puzzle": puzzle.id, "repeat": 0, "log_version": LOG_VERSION, "seconds_allowed": None}
    text = f"A search from solutions whose frontier is: {', '.join(map(_slashed, before)) or 'empty'}."
    events = [Event("start", 0.0, about | {"instructions": "", "text": text})]
    for file, each in best.items():
        lineage = {"is_find": each.is_find, "origins": to_json(each.origins)}
        named = ", ".join(f"{o.file} by {o.author}" if o.author else o.file for o in each.origins)
        score = _slashed(each.verdict.score or {})
        call = {
            "tool": "improve",
            "arguments": {},
            "text": f"Found {score}, from {named}." if each.is_find else f"Kept {score}, which is {named}.",
            "saved": [{"text": each.text, "verdict": to_json(each.verdict), **lineage}],
            "records": [["lineage", {"file": file, **lineage}]],
        }
        events.append(Event("call", 0.0, call))
    end = end_data("error" if error else "searched", error)
    return [*events, Event("end", 0.0, end | {"records": [["before", dict(score)] for score in before]})]


def _slashed(score: Score) -> str:
    return "/".join(f"{value:.12g}" for value in score.values())

"""A search's run on disk. Each puzzle is one episode, whose log holds its best solutions so far."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from wbench._contract.codec import from_json, json_text, to_json
from wbench._contract.errors import UsageError
from wbench._contract.options import fingerprint
from wbench._contract.records import Puzzle, Score, Verdict
from wbench._contract.results import Result, Submission
from wbench._episode.episode import end_data
from wbench._episode.events import LOG_VERSION, Event
from wbench._episode.judge import Outcome, file_names
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._running.describing import describe
from wbench._running.improve.starts import Origin, Sourced, Unverified
from wbench._running.plan import Plan
from wbench._scoring.table import episode_metrics
from wbench._store.folder import RunFolder, claim_folder
from wbench._store.manifest import Manifest, aliases_for, reference_source
from wbench._store.recorded import keep_reference, recorded_game


class SearchArchive:
    """Writes the run. If the folder holds an earlier search of the same game, that one goes on."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self._folder, self._plan = RunFolder(path), plan
        self._results: dict[str, Result] = {}
        self._up_to_date: set[str] = set()
        game = plan.game
        basis = json_text(
            [registry().versions["wbench"], game.version, game.options(), reference_source(game)]
        )
        self._basis = fingerprint(
            basis
        )  # Of all that a verdict depends on, beside the solution and its puzzle.

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Nothing is read before the lock is held, since another search may be ending in the folder."""
        folder = self._folder
        if not folder.exists:
            claim_folder(folder.path)
        with folder.locked():
            self._continue() if folder.exists else folder.begin(self._manifest(), self._plan.puzzles)
            keep_reference(folder, self._plan.game)
            try:
                yield
            finally:
                ordered = (self._results.get(spec.id) for spec in self._plan.specs())
                folder.write_results(result for result in ordered if result)

    def earlier_solutions(self, puzzle: Puzzle) -> tuple[list[Unverified], dict[str, Verdict]]:
        """Those that earlier searches kept, and by text their verdicts, if these still hold."""
        format, events = self._plan.game.format, list(self._folder.events(self._plan.spec(puzzle).id))
        saved = [each for event in events for each in event.data.get("saved", ())]
        solutions = [
            Unverified(each["text"], format, from_json(each["origins"], tuple[Origin, ...]), each["is_find"])
            for each in saved
        ]
        if not events or events[0].data.get("verified_under") != self._basis:
            return solutions, {}
        self._up_to_date.add(puzzle.id)
        return solutions, {each["text"]: from_json(each["verdict"], Verdict) for each in saved}

    def files(self, puzzle: Puzzle) -> list[str]:
        """Those of the solutions that were last written, in their order."""
        return [each.file for each in self._results[self._plan.spec(puzzle).id].submissions]

    def earlier_before(self, puzzle: Puzzle) -> list[Score]:
        """The frontier of the starts of earlier searches."""
        result = self._results.get(self._plan.spec(puzzle).id)
        return list(result.records.get("before", ())) if result else []

    def write(
        self, puzzle: Puzzle, before: Sequence[Score], best: Sequence[Sourced], error: Exception | None
    ) -> None:
        """Replace a puzzle's episode. Its log goes first, and the rest follows from that."""
        spec = self._plan.spec(puzzle)
        files = file_names(spec, [each.verdict for each in best])
        events = _events(puzzle, before, dict(zip(files, best, strict=True)), error, self._basis)
        outcome = _outcome(spec, events)
        if outcome.result != self._results.get(spec.id) or puzzle.id not in self._up_to_date:
            self._up_to_date.add(puzzle.id)
            with self._folder.replacing(spec.id):
                self._folder.write_events(spec.id, events)
                self._put(outcome)

    def _put(self, outcome: Outcome) -> None:
        result = outcome.result
        self._folder.add_outcome(outcome, self._plan.game.format)
        if old := self._results.get(result.episode):
            self._folder.remove_solutions([old], [result])
        self._results[result.episode] = result

    def _manifest(self) -> Manifest:
        """Starts may be for puzzles outside the suite. They count as part of it."""
        plan = self._plan
        suite = {puzzle.id: puzzle for puzzle in [*plan.suite_puzzles, *plan.puzzles]}
        return attrs.evolve(describe(attrs.evolve(plan, suite_puzzles=list(suite.values()))), is_search=True)

    def _continue(self) -> None:
        folder, earlier = self._folder, self._folder.manifest()
        self._require_same_search(earlier)
        puzzles = list({puzzle.id: puzzle for puzzle in [*folder.puzzles(), *self._plan.puzzles]}.values())
        self._plan = attrs.evolve(self._plan, puzzles=puzzles, aliases=aliases_for(puzzles, earlier))
        self._results = folder.results()
        folder.write_puzzles(puzzles)
        folder.write_manifest(attrs.evolve(self._manifest(), created=earlier.created))
        folder.write_results(self._results.values())
        killed = folder.half_replaced()
        for spec in self._plan.specs():
            if spec.id == killed and (events := list(folder.events(spec.id))):
                with folder.replacing(spec.id):
                    self._put(_outcome(spec, events))
        folder.set_aside(folder.stray_solutions(self._results.values()))

    def _require_same_search(self, manifest: Manifest) -> None:
        path, game = self._folder.path, self._plan.game
        if not manifest.is_search:
            raise UsageError(f"{path} holds a run that is no search. Choose another --out.")
        if manifest.game != game.name or recorded_game(manifest).task_options() != game.task_options():
            raise UsageError(f"{path} holds a search of another game or options. Choose another --out.")
        for puzzle in self._plan.puzzles:
            if manifest.puzzles.get(puzzle.id, puzzle.digest()) != puzzle.digest():
                raise UsageError(f"{path} holds another puzzle of the id {puzzle.id}. Choose another --out.")


def _outcome(spec: EpisodeSpec, events: Sequence[Event]) -> Outcome:
    """What a log holds. Its solutions were verified before it was written."""
    game, puzzle, end = spec.game, spec.puzzle, events[-1].data
    saved = [each for event in events for each in event.data.get("saved", ())]
    verdicts = [from_json(each["verdict"], Verdict) for each in saved]
    files = file_names(spec, verdicts)
    result = attrs.evolve(
        Ledger(events).result(spec.id, puzzle.id, 0),
        ending=end["ending"],
        error=end.get("error"),
        submissions=tuple(map(Submission, verdicts, files)),
        reward=game.reward(puzzle, verdicts),
    )
    result = attrs.evolve(result, metrics=episode_metrics(game, registry().scorers(game), puzzle, result))
    return Outcome(result, {file: each["text"] for file, each in zip(files, saved, strict=True)})


def _events(
    puzzle: Puzzle, before: Sequence[Score], best: dict[str, Sourced], error: Exception | None, basis: str
) -> list[Event]:
    about = {"puzzle": puzzle.id, "repeat": 0, "log_version": LOG_VERSION, "seconds_allowed": None}
    text = f"A search from solutions whose frontier is: {', '.join(map(_slashed, before)) or 'empty'}."
    events = [Event("start", 0.0, about | {"instructions": "", "text": text, "verified_under": basis})]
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

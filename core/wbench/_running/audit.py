"""Whether a run follows from its logs. Nothing is written, and no agent or code that it names is run."""

import logging
import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.codec import as_logged, to_json
from wbench._contract.cpus import cpu_count
from wbench._contract.errors import UsageError
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._episode.events import Event
from wbench._episode.judge import judge
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._running.replaying import play_again, saved_texts
from wbench._running.rescore import games_for, puzzles_to_judge
from wbench._scoring.table import episode_metrics
from wbench._store.folder import RunFolder
from wbench._store.manifest import suite_digest

_log = logging.getLogger("wbench")
_WORDING = ("message", "traceback")  # These may differ between machines and releases.
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80


@attrs.frozen
class Audit:
    """What `wbench rescore --check` found in one run: a sentence for each difference, without secrets."""

    run: Path
    episodes: int
    differences: tuple[str, ...]


def audit(path: str | Path, game_options: Mapping[str, Any] | None = None) -> list[Audit]:
    """Judge a run or a sweep again and compare, as `wbench rescore --check` does."""
    return [_Auditor(*each).audit() for each in games_for(Path(path), game_options or {})]


class _Auditor:
    def __init__(self, folder: RunFolder, game: Game, given_options: Mapping[str, Any]) -> None:
        self._folder, self._game = folder, game
        self._is_in_progress = folder.is_locked()
        self._manifest = manifest = folder.manifest()
        self._results = folder.results()
        self._scorers = registry().scorers(game)
        self._specs = [
            EpisodeSpec(game, puzzle, repeat, manifest.seed, manifest.limits)
            for puzzle in puzzles_to_judge(folder, game, given_options)[0]
            for repeat in range(manifest.repeats)
        ]
        self._is_same_game = manifest.game_version == game.version
        is_same_release = manifest.packages.get("wbench") == registry().versions["wbench"]
        # An assisted game quotes its reference, which may have been replaced since.
        self._has_same_words = (
            self._is_same_game and is_same_release and not manifest.upgrades and not game.is_assisted
        )

    def audit(self) -> Audit:
        manifest, game = self._manifest, self._game
        if manifest.scored_version != game.version:
            message = (
                "%s was scored by version %s of %s, and this is version %s. That can explain differences."
            )
            _log.warning(message, self._folder.path, manifest.scored_version, game.name, game.version)
        differences = [*self._puzzle_differences(self._folder.puzzles()), *self._strays()]
        pool = ThreadPoolExecutor(cpu_count())
        try:
            for found in pool.map(self._episode_differences, self._specs):
                differences += found
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return Audit(self._folder.path, len(self._results), tuple(differences))

    def _puzzle_differences(self, puzzles: Sequence[Puzzle]) -> Iterator[str]:
        """A suite's file is never opened, since the run could name any."""
        manifest, game = self._manifest, self._game
        for puzzle in puzzles:
            if puzzle.digest() != manifest.puzzles[puzzle.id]:
                yield f"puzzles.jsonl: {puzzle.id} is not the puzzle that run.json lists."
        if manifest.is_search and not manifest.why_unranked:
            yield "run.json: a search is not marked as unranked."
        if manifest.is_search or manifest.suite not in game.suites or not self._is_same_game:
            return
        try:
            suite = {puzzle.id: puzzle for puzzle in load_suite(game, manifest.suite)}
        except UsageError as error:
            _log.warning("The puzzles of %s were not compared with their suite. %s", self._folder.path, error)
            return
        if (manifest.suite_digest, manifest.suite_size) != (suite_digest(list(suite.values())), len(suite)):
            yield f"run.json: its suite is not the installed suite {manifest.suite}."
        for puzzle in puzzles:
            own = suite.get(puzzle.id, puzzle)
            if (own.digest(), own.reference) != (puzzle.digest(), puzzle.reference):
                yield f"puzzles.jsonl: {puzzle.id} is not that puzzle of the suite {manifest.suite}."

    def _strays(self) -> Iterator[str]:
        known = {spec.id for spec in self._specs}
        for episode in sorted((self._results.keys() | self._folder.logged_episodes()) - known):
            yield f"{episode}: run.json lists no such episode."
        named = {each.file for result in self._results.values() for each in result.submissions}
        for file in () if self._is_in_progress else sorted(self._folder.solution_files() - named):
            yield f"solutions/{file}: no result names it."

    def _episode_differences(self, spec: EpisodeSpec) -> list[str]:
        try:
            found = list(self._check(spec, self._results.get(spec.id), list(self._folder.events(spec.id))))
        except Exception as error:  # An edited log can hold anything.
            found = [f"it cannot be judged again. {type(error).__name__}: {error}"]
        return [f"{spec.id}: {self._game.redact(spec.puzzle, text)}" for text in found]

    def _check(self, spec: EpisodeSpec, stored: Result | None, events: list[Event]) -> Iterator[str]:
        if stored is None:
            if Ledger(events).end and not self._is_in_progress:
                yield "its log has ended, but it has no result."
            return
        if not events:
            yield "its log is missing."
            return
        if stored.ending == "fault":  # It may have played on since this result.
            resumes = [index for index, event in enumerate(events) if event.kind == "resume"]
            events = events[: resumes[stored.resumes]] if stored.resumes < len(resumes) else events
        if not self._manifest.is_search:
            yield from self._log_differences(spec, events)
        outcome = judge(spec, Ledger(events))
        metrics = episode_metrics(self._game, self._scorers, spec.puzzle, outcome.result)
        # Either side may have had a scorer that the other lacks. No table reads the stored metrics.
        metrics = {name: metrics.get(name, value) for name, value in stored.metrics.items()}
        sides = (as_logged(to_json(each)) for each in (stored, attrs.evolve(outcome.result, metrics=metrics)))
        yield from _differences("", *(self._game.redact(spec.puzzle, side) for side in sides))
        for file in (each.file for each in stored.submissions if each.file in outcome.files):
            if not self._folder.solution_path(file).is_file():
                yield f"solutions/{file} is missing."
            elif _lines(self._folder.solution_text(file)) != _lines(outcome.files[file]):
                yield f"solutions/{file} is not the solution in the log."

    def _log_differences(self, spec: EpisodeSpec, events: Sequence[Event]) -> Iterator[str]:
        """The first move that does something else when it is made again."""
        calls, end = [event for event in events if event.kind == "call"], Ledger(events).end
        if events[0].kind != "start" and not calls and not (end and end.data.get("saved")):
            return  # A bug kept it from starting.
        again = play_again(spec, calls, and_end=True)
        if sum(event.kind == "call" for event in again) != len(calls):
            yield "its log has calls after the game had ended."
            return
        has_same_words = self._has_same_words
        words = ("instructions", "text", "is_error", "records") if has_same_words else ()
        numbered = (f"call {number} ({call.data['tool']})" for number, call in enumerate(calls, 1))
        moves = zip(["its start", *numbered, "its end"], [events[0], *calls, end], again, strict=True)
        for name, logged, made in moves:
            if logged is None:
                continue
            if saved_texts(spec, logged) != saved_texts(spec, made):
                yield f"{name} does not save what the log claims."
                return
            for key in words:
                if any(_differences(key, logged.data.get(key), as_logged(made.data.get(key)))):
                    yield f"{name} does not give the {key} that the log claims."
                    return


def _lines(text: str) -> list[bytes]:
    """A copy through git may have changed the line ends."""
    return text.encode(errors="replace").splitlines()


def _differences(place: str, stored: Any, found: Any) -> Iterator[str]:
    """Compare JSON values. Numbers may differ in their last digits, as they do between machines."""
    if isinstance(stored, dict) and isinstance(found, dict):
        for key in (key for key in {**stored, **found} if key not in _WORDING):
            yield from _differences(f"{place}.{key}" if place else key, stored.get(key), found.get(key))
    elif isinstance(stored, list) and isinstance(found, list):
        if len(stored) != len(found):
            yield f"{place} has {len(stored)} entries, but the log gives {len(found)}."
            return
        for index, pair in enumerate(zip(stored, found, strict=True)):
            yield from _differences(f"{place}[{index}]", *pair)
    else:
        are_numbers = isinstance(stored, int | float) and isinstance(found, int | float)
        if not (math.isclose(stored, found, abs_tol=1e-12) if are_numbers else stored == found):
            yield f"{place} is {_SHORT.repr(stored)}, but the log gives {_SHORT.repr(found)}."

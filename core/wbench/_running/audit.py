"""Whether a run follows from its logs. Nothing is written, and no agent or code that it names is run."""

import itertools
import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.codec import as_logged, to_json
from wbench._contract.cpus import in_threads
from wbench._contract.formats import SolutionFormat
from wbench._contract.game import Game
from wbench._contract.results import Result, Submission
from wbench._episode.events import Event
from wbench._episode.judge import judge
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._running.audit_rules import Unchecked, limit_findings, puzzle_findings
from wbench._running.rescore import games_for, play_again, puzzles_to_judge, saved_texts
from wbench._scoring.table import episode_metrics
from wbench._store.folder import RunFolder
from wbench._store.recorded import code_options
from wbench.kit import thread_seconds

_WORDING = ("message", "traceback")  # These may differ between machines and releases.
_SEARCH_TOOL = "improve"  # The kit's. Another release may find other solutions from the same seed.
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80


@attrs.frozen
class Audit:
    """What `wbench rescore --check` found in one run, in sentences without secrets.

    Attributes:
        episodes: How many had been judged.
        unchecked: What could not be checked. That is no difference.
    """

    run: Path
    episodes: int
    differences: tuple[str, ...]
    unchecked: tuple[str, ...] = ()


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
        puzzles, self._kept_reference = puzzles_to_judge(folder, game, given_options)
        self._specs = [
            manifest.spec(game, puzzle, repeat) for puzzle in puzzles for repeat in range(manifest.repeats)
        ]
        self._half_replaced = folder.half_replaced() if manifest.is_search else None
        self._is_same_scoring = manifest.scored_version == game.version
        self._is_same_release = (
            manifest.game_version == manifest.scored_version == game.version
            and manifest.packages.get("wbench") == registry().versions["wbench"]
            and not manifest.upgrades
        )
        self._why_other_words = self._cause_of_other_words(given_options)

    def _cause_of_other_words(self, given_options: Mapping[str, Any]) -> str | None:
        if missing := [key for key in code_options(self._manifest) if key not in given_options]:
            return f"the option {missing[0]} names code, and was not given again with -o"
        if self._game.is_assisted:
            return "the run is assisted"  # It quotes its reference, which may have been replaced since.
        return None if self._is_same_release else "other versions gave them"

    def audit(self) -> Audit:
        self._game.warm_up()  # Else compiling would count as the work of an episode's calls.
        findings = [*self._run_findings(), *self._strays()]
        for found in in_threads(self._episode_findings, self._specs):
            findings += found
        differences = tuple(each for each in findings if not isinstance(each, Unchecked))
        unchecked = tuple(dict.fromkeys(str(each) for each in findings if isinstance(each, Unchecked)))
        return Audit(self._folder.path, len(self._results), differences, unchecked)

    def _run_findings(self) -> Iterator[str]:
        manifest, game = self._manifest, self._game
        yield from puzzle_findings(game, manifest, self._folder.puzzles())
        if manifest.is_search and not manifest.why_unranked:
            yield "run.json: a search is not marked as unranked."
        if self._kept_reference:
            yield Unchecked("The run's copy of its reference, since the archive that it names is not here.")
        if not self._is_same_scoring:
            yield Unchecked(
                f"Standings, rewards and metrics, since version {manifest.scored_version} of {game.name} "
                f"gave them, and this is version {game.version}. wbench rescore renews them."
            )
        if self._why_other_words and not manifest.is_search:
            yield Unchecked(f"The words of the game's answers, since {self._why_other_words}.")

    def _strays(self) -> Iterator[str]:
        known = {spec.id for spec in self._specs}
        for episode in sorted((self._results.keys() | self._folder.logged_episodes()) - known):
            yield f"{episode}: run.json lists no such episode."
        in_doubt = tuple(f"{spec.stem}/" for spec in self._specs if spec.id == self._half_replaced)
        for file in () if self._is_in_progress else self._folder.stray_solutions(self._results.values()):
            if not file.startswith(in_doubt):
                yield f"solutions/{file}: no result names it."

    def _episode_findings(self, spec: EpisodeSpec) -> list[str]:
        if spec.id == self._half_replaced:
            return [Unchecked(f"{spec.id}, which the search was writing. Going on with it mends that.")]
        try:
            found = list(self._check(spec, self._results.get(spec.id), list(self._folder.events(spec.id))))
        except Exception as error:  # An edited log can hold anything.
            found = [f"it cannot be judged again. {type(error).__name__}: {error}"]
        return [
            text if isinstance(text, Unchecked) else f"{spec.id}: {self._game.redact(spec.puzzle, text)}"
            for text in found
        ]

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
            yield from self._log_findings(spec, events)
        outcome = judge(spec, Ledger(events), wide_limits=self._manifest.is_search)
        found = self._comparable(spec, outcome.result, stored)
        sides = (self._game.redact(spec.puzzle, as_logged(to_json(each))) for each in (stored, found))
        yield from _differences("", *sides)
        for submission, judged in zip(stored.submissions, outcome.result.submissions, strict=False):
            if not self._folder.solution_path(submission.file).is_file():
                yield f"solutions/{submission.file} is missing."
            elif not _holds(
                self._game.format, self._folder.solution_bytes(submission.file), outcome.files[judged.file]
            ):
                yield f"solutions/{submission.file} is not the solution in the log."

    def _comparable(self, spec: EpisodeSpec, found: Result, stored: Result) -> Result:
        """Today's result, with the stored values of all that another version may rightly have given."""
        if not self._is_same_release and len(found.submissions) == len(stored.submissions):
            submissions = tuple(map(self._as_then, found.submissions, stored.submissions))
            found = attrs.evolve(found, submissions=submissions)
        metrics = episode_metrics(self._game, self._scorers, spec.puzzle, found)
        if not self._is_same_scoring:
            found, metrics = attrs.evolve(found, reward=stored.reward), {"solved": metrics["solved"]}
        # Either side may have had a scorer that the other lacks. No table reads the stored metrics.
        return attrs.evolve(found, metrics={k: metrics.get(k, value) for k, value in stored.metrics.items()})

    def _as_then(self, found: Submission, stored: Submission) -> Submission:
        """A solution's status and score hold in every version. What it earned, and its name, may not."""
        verdict = found.verdict
        if not self._is_same_scoring:
            verdict = attrs.evolve(stored.verdict, status=verdict.status, score=verdict.score)
        return Submission(verdict, stored.file, found.seconds)

    def _log_findings(self, spec: EpisodeSpec, events: Sequence[Event]) -> Iterator[str]:
        calls, end = [event for event in events if event.kind == "call"], Ledger(events).end
        if events[0].kind != "start" and not calls and not (end and end.data.get("saved")):
            return  # A bug kept it from starting.
        began = thread_seconds()
        again = play_again(spec, calls, and_end=True)
        yield from limit_findings(spec, events, thread_seconds() - began)
        if sum(event.kind == "call" for event in again) != len(calls):
            yield "its log has calls after the game had ended."
            return
        numbered = (f"call {number} ({call.data['tool']})" for number, call in enumerate(calls, 1))
        moves = zip(["its start", *numbered, "its end"], [events[0], *calls, end], again, strict=True)
        found = (self._move_finding(spec, name, logged, made) for name, logged, made in moves if logged)
        yield from itertools.islice(filter(None, found), 1)  # All later moves may follow from that one.

    def _move_finding(self, spec: EpisodeSpec, name: str, logged: Event, made: Event) -> str | None:
        if saved_texts(spec, logged) != saved_texts(spec, made):
            if logged.data.get("tool") == _SEARCH_TOOL and not self._is_same_release:
                return Unchecked(f"The calls that follow another release's tool {_SEARCH_TOOL}.")
            return f"{name} does not save what the log claims."
        for key in () if self._why_other_words else ("instructions", "text", "is_error", "records"):
            if any(_differences(key, logged.data.get(key), as_logged(made.data.get(key)))):
                return f"{name} does not give the {key} that the log claims."
        return None


def _holds(format: SolutionFormat, content: bytes, text: str) -> bool:
    """A copy through git may have changed the line ends of a text."""
    expected = format.to_bytes(text)
    is_text = expected == text.encode(errors="replace")
    return content.splitlines() == expected.splitlines() if is_text else content == expected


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

"""A run on disk, opened for reading."""

import functools
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.codec import to_json
from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.formats import PlainText
from wbench._contract.game import Game, variant_of
from wbench._contract.options import reference_paths, shared_options, without_folders
from wbench._contract.records import Puzzle, Reference
from wbench._contract.results import Result, Submission, Usage
from wbench._contract.scorer import Scorer
from wbench._contract.text import safe_name
from wbench._episode.events import Event
from wbench._episode.ledger import Ledger
from wbench._registry import registry
from wbench._scoring.estimating import SuiteEstimate, estimate_suite
from wbench._scoring.pareto import ParetoScorer, are_costs, reference_sources
from wbench._scoring.table import ScoreTable, tabulate
from wbench._store.files import read_versioned
from wbench._store.folder import SWEEP_FILE, RunFolder, holds_nothing
from wbench._store.manifest import FORMAT_VERSION, Manifest, suite_digest
from wbench._store.recorded import recorded_game, stand_in_reference, warn_of_lost_reference, with_reference

_MANY_MALFORMED_CALLS = 3
_MANY_MALFORMED_SHARE = 0.1


@attrs.frozen(kw_only=True)
class SweepManifest:
    """The fields of `sweep.json`: the names of its runs' folders, and their joint cost limit."""

    format_version: int = FORMAT_VERSION
    runs: tuple[str, ...]
    max_cost: float | None = None


class Run:
    """A run as it stood when it was opened. It may still be in progress.

    Attributes:
        manifest: The content of `run.json`.
        kept_reference: The run's copy of its reference, if the archive that it named has gone. Its `puzzles`
            then carry their frontiers.
        stored_puzzles: The puzzles as the run stored them, without those frontiers.
        results: One for every episode. One that has not been judged yet ends `unfinished`.
    """

    def __init__(self, path: str | os.PathLike[str], game: Game | None = None) -> None:
        self.path = Path(path)
        self._folder = path if isinstance(path, RunFolder) else RunFolder(self.path)
        self._game = game
        self.manifest: Manifest = self._folder.manifest()
        has_own_archive = game is not None and reference_paths(type(game), game.options())
        self.kept_reference: Reference | None = None if has_own_archive else stand_in_reference(self._folder)
        self.stored_puzzles: list[Puzzle] = self._folder.puzzles()
        self.puzzles: list[Puzzle] = with_reference(self.stored_puzzles, self.kept_reference)
        judged = {(result.puzzle, result.repeat): result for result in self._folder.results().values()}
        self.results: list[Result] = [
            judged.get((puzzle.id, repeat)) or self._unfinished(puzzle.id, repeat)
            for repeat in range(self.manifest.repeats)
            for puzzle in self.puzzles
        ]

    @functools.cached_property
    def game(self) -> Game:
        """The game with the run's options, but for those that name code. It must be installed."""
        if self._game:
            return self._game
        warn_of_lost_reference(self._folder, self.manifest)
        return recorded_game(self.manifest)

    @property
    def variant(self) -> str:
        """The label of the options that change the task, derived from them by today's game."""
        return variant_of(self.game)

    @functools.cached_property
    def shared_manifest(self) -> Manifest:
        """The manifest for an output that people share: without secrets or local folders."""
        manifest = self.manifest
        try:
            agent = registry().agent(manifest.agent, manifest.game)
        except UsageError:
            agent = None
        executor = registry().executors().get(manifest.executor)
        return attrs.evolve(
            manifest,
            variant=self.variant,
            label=without_folders(manifest.label),
            reference=reference_sources(self.game, self.puzzles),
            suite=without_folders(manifest.suite),
            game_options=shared_options(type(self.game), manifest.game_options),
            agent_options=manifest.agent_options
            if manifest.is_search
            else shared_options(agent, manifest.agent_options),
            executor_options=shared_options(executor, manifest.executor_options),
        )

    @functools.cached_property
    def table(self) -> ScoreTable:
        """Every metric's values on the finished episodes, scored now by the installed scorers."""
        return score_table(self.game, self.puzzles, (each for each in self.results if each.is_finished))

    @functools.cached_property
    def estimate(self) -> SuiteEstimate | None:
        """The main score that the whole suite would give. None if no puzzle is finished, or all are."""
        manifest = self.manifest
        if manifest.is_search:
            return None
        levels = manifest.suite_levels or {"": manifest.suite_size}
        scorers = _scorers(self.game, self.puzzles)
        return estimate_suite(self.game, scorers, self.puzzles, self.results, manifest.suite, levels)

    @functools.cached_property
    def usage(self) -> Usage:
        """The tokens and the cost of all episodes."""
        return sum((result.usage for result in self.results), Usage())

    @property
    def errors(self) -> int:
        """Episodes that met a provider's fault or a bug."""
        return sum(result.error is not None for result in self.results)

    @property
    def unfinished(self) -> int:
        """Episodes that have not been judged yet."""
        return sum(result.ending == "unfinished" for result in self.results)

    @property
    def faults(self) -> int:
        """Episodes that a provider's trouble stopped. Resuming plays them on."""
        return sum(result.ending == "fault" for result in self.results)

    @property
    def truncated_replies(self) -> int:
        """Replies that were cut at the limit on their length."""
        return sum(result.truncated_replies for result in self.results)

    @property
    def malformed_calls(self) -> int:
        """Calls that were refused for their form: an unknown tool, or unfit arguments."""
        return sum(result.malformed_calls for result in self.results)

    @property
    def malformed_warning(self) -> str | None:
        """A sentence if so many calls were malformed that the score may describe the server's parser."""
        malformed, calls = self.malformed_calls, sum(sum(result.calls.values()) for result in self.results)
        if malformed < max(_MANY_MALFORMED_CALLS, _MANY_MALFORMED_SHARE * calls):
            return None
        return (
            f"{malformed:,} of {calls:,} calls were refused for their form. "
            "Check the server's tool parser; wbench log shows the calls."
        )

    @functools.cached_property
    def answered_by(self) -> dict[str, int]:
        """Replies by the model and host that the provider named, the most first."""
        counts: Counter[str] = Counter()
        for result in self.results:
            counts.update(result.answered_by)
        return dict(counts.most_common())

    @functools.cached_property
    def covers_suite(self) -> bool:
        """Whether its puzzles are the whole suite."""
        return suite_digest(self.puzzles) == self.manifest.suite_digest

    @functools.cached_property
    def cost_limit_reached(self) -> str | None:
        """The limit that keeps its unfinished episodes from playing, as `the sweep's cost limit of $5`."""
        if not self.unfinished:
            return None
        if self.manifest.stopped_by:
            return self.manifest.stopped_by
        if (limit := self.manifest.max_cost) and self._folder.spent_usd() >= limit:
            return f"the run's cost limit of ${limit:g}"
        parent = self.path.resolve().parent
        limit = sweep.max_cost if (sweep := sweep_manifest(parent)) else None
        if limit and sum(RunFolder(folder).spent_usd() for folder in run_folders(parent)) >= limit:
            return f"the sweep's cost limit of ${limit:g}"
        return None

    def events(self, episode: str) -> Iterator[Event]:
        """An episode's log, by the episode's id."""
        return self._folder.events(episode)

    def solution_text(self, submission: Submission) -> str:
        """A saved solution, as its game's format reads it."""
        is_installed = self._game or self.manifest.game in registry().games()
        format = self.game.format if is_installed else PlainText()
        try:
            return format.from_bytes(self.solution_bytes(submission))
        except IllegalSolution as error:
            raise UsageError(f"{self._folder.solution_path(submission.file)} is damaged: {error}") from None

    def solution_bytes(self, submission: Submission) -> bytes:
        """The content of a saved solution's file."""
        return self._folder.solution_bytes(submission.file)

    def summary(self) -> dict[str, Any]:
        """What `wbench eval --json` prints."""
        manifest = self.shared_manifest
        return {
            "run": str(self.path),
            "game": manifest.game,
            "suite": manifest.suite,
            "agent": manifest.label,
            "episodes": len(self.results),
            "errors": self.errors,
            "metrics": {name: to_json(estimate) for name, estimate in self.table.estimates().items()},
            "estimate": to_json(self.estimate),
            "marks": list(manifest.marks),
            "variant": manifest.variant,
            "game_version": manifest.game_version,
            "game_options": manifest.game_options,
            "reference": manifest.reference,
            "unfinished": self.unfinished,
            "resumes": sum(result.resumes for result in self.results),
            "endings": dict(Counter(result.ending for result in self.results).most_common()),
            "usage": to_json(self.usage),
            "truncated_replies": self.truncated_replies,
            "malformed_calls": self.malformed_calls,
            "answered_by": self.answered_by,
            "why_unranked": list(manifest.why_unranked),
        }

    def _unfinished(self, puzzle_id: str, repeat: int) -> Result:
        episode = f"{self.manifest.aliases.get(puzzle_id) or safe_name(puzzle_id)}.{repeat}"
        return Ledger(self.events(episode)).result(episode, puzzle_id, repeat)


def score_table(game: Game, puzzles: Iterable[Puzzle], results: Iterable[Result]) -> ScoreTable:
    """Score results with the installed scorers, against each puzzle's reference.

    Puzzles that carry their own get the Pareto metrics even if the game lists no such scorer.
    """
    puzzles = list(puzzles)
    return tabulate(game, _scorers(game, puzzles), puzzles, results)


def _scorers(game: Game, puzzles: Iterable[Puzzle]) -> list[Scorer]:
    scorers = registry().scorers(game)
    has_pareto = any(isinstance(scorer, ParetoScorer) for scorer in scorers)
    if not has_pareto and are_costs(game.objectives) and any(puzzle.reference for puzzle in puzzles):
        scorers.insert(1, ParetoScorer())
    return scorers


def load_runs(*paths: str | Path) -> list[Run]:
    """Open runs. A sweep's folder gives all of its runs."""
    folders = {folder.resolve(): folder for path in paths for folder in run_folders(Path(path))}
    return [Run(folder) for folder in folders.values()]


def sweep_manifest(path: Path) -> SweepManifest | None:
    return read_versioned(path / SWEEP_FILE, SweepManifest) if (path / SWEEP_FILE).exists() else None


def run_folders(path: Path) -> list[Path]:
    """A sweep's runs are those that it lists and still holds, then any that were put into its folder."""
    sweep = sweep_manifest(path)
    if sweep is None:
        return [path]
    listed = [path / Path(name).name for name in sweep.runs]
    added = sorted(manifest.parent for manifest in path.glob("*/run.json"))
    return [
        folder for folder in dict.fromkeys([*listed, *added]) if folder.exists() and not holds_nothing(folder)
    ]

"""What rows must have in common to share a table, and why a run in a table may have no rank."""

import functools
import hashlib
import json
import weakref
from collections.abc import Iterable

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, variant_of
from wbench._contract.options import fingerprint
from wbench._contract.records import Puzzle
from wbench._store.folder import quoted, resume_command
from wbench._store.recorded import is_of_replaced_suite
from wbench._store.run import Run

# A report asks for a leaderboard of each group of puzzles, and a suite may be large.
_known: weakref.WeakKeyDictionary[Run, "Terms"] = weakref.WeakKeyDictionary()


@attrs.frozen(slots=False)
class Terms:
    """The game's version, the options that change the task, and each puzzle's digest with its minutes."""

    version: str
    variant: str
    options: str
    puzzles: frozenset[tuple[str, float | None]]

    @classmethod
    def of(cls, game: Game, puzzles: Iterable[Puzzle], minutes: float | None = None) -> "Terms":
        played = frozenset((puzzle.digest(), minutes or game.minutes(puzzle)) for puzzle in puzzles)
        return cls(game.version, variant_of(game), json.dumps(game.task_options(), sort_keys=True), played)

    def has_task_of(self, other: "Terms") -> bool:
        return (self.variant, self.options) == (other.variant, other.options)

    def covers(self, other: "Terms") -> bool:
        """Whether results under these terms include results for the other's task and puzzles."""
        return self.has_task_of(other) and self.puzzles >= other.puzzles

    @functools.cached_property
    def id(self) -> str:
        """It is a slow fingerprint, since an option may be a secret."""
        puzzles = sorted((digest, float(minutes or 0)) for digest, minutes in self.puzzles)
        text = ascii((self.version, self.variant, self.options, puzzles))
        return fingerprint(hashlib.sha256(text.encode()).hexdigest()).removeprefix("secret-")


def game_of(run: Run) -> Game | None:
    """None if today's game refuses the run's options."""
    try:
        return run.game
    except UsageError:
        return None


def terms_of(run: Run) -> Terms:
    if run not in _known:
        manifest, puzzles = run.manifest, run.stored_puzzles
        if game := game_of(run):
            terms = Terms.of(game, puzzles, manifest.limits.minutes)
        else:
            played = frozenset((p.digest(), manifest.limits.minutes or p.minutes) for p in puzzles)
            terms = Terms("", "other options", json.dumps(manifest.game_options, sort_keys=True), played)
        _known[run] = attrs.evolve(terms, version=manifest.scored_version)
    return _known[run]


def suite_name(run: Run) -> str:
    """The run's suite, told apart from one that has replaced it."""
    game, name = game_of(run), run.manifest.suite
    return f"earlier {name}" if game and is_of_replaced_suite(run.manifest, game) else name


def why_unranked(run: Run) -> list[str]:
    """Short reasons, which are safe to share. They do not depend on any other run."""
    reasons, game = list(run.manifest.why_unranked), game_of(run)
    if game is None:
        reasons.append("options that this version refuses")
    elif game.is_assisted:
        reasons.append("assisted")
    if run.unfinished:
        reasons.append(f"partial: {run.unfinished} unfinished")
    if run.faults:
        reasons.append(f"partial: {run.faults} stopped by a fault")
    return reasons


def finishing_command(run: Run, game: Game) -> str | None:
    """The command that a run needs before it can be ranked with today's runs, if one helps."""
    if run.unfinished or run.faults:
        return resume_command(run.path)
    if run.manifest.scored_version != game.version:
        return f"wbench rescore {quoted(run.path)}"
    return None

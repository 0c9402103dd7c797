"""How far a run has come, read from its files while another process may be playing it."""

from pathlib import Path
from statistics import fmean
from typing import Literal

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.options import without_folders
from wbench._contract.results import Result, Usage
from wbench._episode.ledger import Ledger
from wbench._registry import registry
from wbench._running.forecast import seconds_allowed, seconds_to_play
from wbench._store.folder import RunFolder
from wbench._store.run import Run


@attrs.frozen(kw_only=True)
class RunStatus:
    """A line of `wbench status`.

    Attributes:
        state: `stopped` if episodes are open and no process is playing them.
        unfinished: Episodes that have not been judged. `faults` are open too, and are among the `errors`.
        usage: All that was billed so far, in open episodes too.
        stopped_by: The cost limit that was reached, if one was.
        seconds_left: The playing time that is left, by the share of their clocks that finished episodes used.
        worst_case_seconds: The same if every episode uses its whole clock. Either is None if unknown.
        causes: Each error's message by its episode, without secrets.
    """

    run: Path
    game: str
    agent: str
    state: Literal["playing", "stopped", "finished"]
    episodes: int
    unfinished: int
    errors: int
    faults: int
    usage: Usage
    max_cost: float | None
    stopped_by: str | None
    seconds_left: float | None
    worst_case_seconds: float | None
    causes: dict[str, str]


def status_of(path: Path) -> RunStatus:
    is_locked = RunFolder(path).is_locked()  # First, or a run that ends in between would seem stopped.
    run = Run(path)
    manifest, puzzles = run.manifest, {puzzle.id: puzzle for puzzle in run.puzzles}
    finished = [result for result in run.results if result.is_finished]
    still_open = [  # An episode that goes on after a fault is ahead of its result.
        Ledger(run.events(r.episode)).result(r.episode, r.puzzle, r.repeat) if r.ending == "fault" else r
        for r in run.results
        if not r.is_finished
    ]

    def allowed(result: Result) -> float | None:
        return seconds_allowed(manifest.spec(run.game, puzzles[result.puzzle], result.repeat))

    # The share of its clock that an episode uses or, without a clock, its seconds.
    has_pace = bool(finished) and not manifest.limits.turn_seconds
    pace = fmean(result.seconds / (allowed(result) or 1) for result in finished) if has_pace else None
    expected, worst = [], []
    for result in still_open:
        limit = allowed(result)
        worst.append(None if limit is None else limit - result.seconds)
        expected.append(None if pace is None else min(pace * (limit or 1), limit or pace) - result.seconds)
    open_state: Literal["playing", "stopped"] = "playing" if is_locked else "stopped"
    return RunStatus(
        run=path,
        game=manifest.game,
        agent=without_folders(manifest.label),
        state=open_state if still_open else "finished",
        episodes=len(run.results),
        unfinished=run.unfinished,
        errors=run.errors,
        faults=run.faults,
        usage=sum((result.usage for result in [*finished, *still_open]), Usage()),
        max_cost=manifest.max_cost,
        stopped_by=None if is_locked else run.cost_limit_reached,
        seconds_left=seconds_to_play(expected, _jobs(run)),
        worst_case_seconds=seconds_to_play(worst, _jobs(run)),
        causes={r.episode: run.game.redact(puzzles[r.puzzle], r.error) for r in run.results if r.error},
    )


def _jobs(run: Run) -> int:
    try:
        most = registry().agent(run.manifest.agent, run.manifest.game).max_jobs
    except UsageError:
        most = None
    return min(run.manifest.jobs, most or run.manifest.jobs, len(run.results))

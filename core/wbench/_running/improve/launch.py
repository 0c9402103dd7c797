"""From a user's paths and budget to a finished search."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import gt, le

from wbench._contract.cpus import cpu_count
from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.options import option
from wbench._contract.records import Puzzle
from wbench._episode.agent import Agent
from wbench._episode.executor import Executor, LocalExecutor
from wbench._episode.seat import Seat
from wbench._episode.spec import Limits
from wbench._registry import registry
from wbench._running.improve import starts
from wbench._running.improve.archive import SearchArchive
from wbench._running.improve.batch import Batch, Pool, SearchProgress
from wbench._running.improve.sharing import Allowance
from wbench._running.improve.summary import Improvement, improvement
from wbench._running.plan import Plan, suite_name
from wbench._solutions.reading import read_solutions
from wbench._store.folder import new_run_path
from wbench._warming import side_by_side

DEFAULT_SECONDS = 5.0
_BATCH_SIZE = 300  # Puzzles whose searches are in memory at once.
_OWN_SUITE = "of its starts"
_MARK = "search from others' solutions"


@attrs.frozen
class _SearchSettings(Agent):
    """Stands for the search in its run's record, where a played run has its agent."""

    name = "improve"

    seconds: float | None = option(None, "Of one thread, for a puzzle on average.", gt(0), le(1e7))
    steps: int | None = option(None, "Candidates, for a puzzle on average.", gt(0), le(10**13))

    @property
    def marks(self) -> tuple[str, ...]:
        return (_MARK,)

    @property
    def why_unranked(self) -> tuple[str, ...]:
        return (_MARK,)

    async def play(self, seat: Seat) -> None:
        raise UsageError("A search plays no episode. Use wbench improve.")


def improve(
    *paths: str | Path,
    game: str | Game | None = None,
    suite: str | Path | None = None,
    puzzles: Sequence[str] = (),
    game_options: Mapping[str, Any] | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: str = "local",
    executor_options: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    watcher: Callable[[SearchProgress], None] | None = None,
) -> list[Improvement]:
    """Search for better solutions than those in files, folders or runs, as `wbench improve` does.

    With no path, it starts from the player's own saves of the game.

    Args:
        suite: Keep to this suite's puzzles. `puzzles` keeps to those ids.
        seconds: One thread's searching time, as a mean over the puzzles. Verification comes on top.
        steps: A number of candidates in its place, under which a seed always finds the same.
        executor: Where the work is done. Under `steps` it changes no result.
        out: The run's folder. If it holds an earlier search, that one goes on.
    """
    if seconds is not None and steps is not None:
        raise UsageError("Give either --seconds or --steps.")
    settings = _SearchSettings.configure({"seconds": DEFAULT_SECONDS if seconds is None else seconds})
    settings = settings if steps is None else _SearchSettings.configure({"steps": steps})
    is_one_file = len(paths) == len(puzzles) == 1 and Path(paths[0]).is_file()
    named = puzzles[0] if is_one_file else None
    found = list(read_solutions(*paths, game=game, suite=suite, puzzle=named, game_options=game_options))
    searched, complaints = starts.searched_game(found), starts.Complaints()
    given = starts.by_puzzle(searched, found, complaints)
    chosen = _chosen(searched, [puzzle for puzzle, _ in given.values()], suite, puzzles)
    place = registry().executor(executor).configure(executor_options or {})
    plan = _plan(searched, settings, place, suite, chosen, seed, jobs or cpu_count())
    path = Path(out) if out else new_run_path(f"{searched.name}-improve")
    archive = SearchArchive(path, plan)
    improvements: list[Improvement] = []

    def report(now: SearchProgress) -> None:
        """With the counts of the earlier batches."""
        finds, new = (
            sum(len(each.finds) for each in improvements),
            sum(len(each.new) for each in improvements),
        )
        if watcher:
            watcher(attrs.evolve(now, finds=now.finds + finds, new_points=now.new_points + new))

    try:
        with _pool(plan, jobs) as pool, archive.writing():
            amount = settings.steps or settings.seconds or 0
            allowance = Allowance.of(amount, settings.steps is None, len(chosen), pool.jobs)
            for first in range(0, len(chosen), _BATCH_SIZE):
                batch = Batch(searched, archive, pool, allowance, report)
                batch.check_starts(
                    [given[p.id] for p in chosen[first : first + _BATCH_SIZE]], seed, complaints
                )
                complaints.sum_up()
                batch.search()
                improvements += [
                    improvement(path, each, archive.files(each.puzzle)) for each in batch.searches
                ]
    except KeyboardInterrupt as stop:
        stop.add_note(f"What was verified is in {path}. Give that folder as --out to go on from there.")
        raise
    return improvements


@contextlib.contextmanager
def _pool(plan: Plan, jobs: int | None) -> Iterator[Pool]:
    """Kernels release the GIL, so this machine needs only threads."""
    if not isinstance(plan.executor, LocalExecutor):
        with plan.executor.open_workers(jobs) as workers:
            yield Pool(workers.submit, workers.jobs, stop=None)
        return
    side_by_side(*plan.game.warm_ups("search"))
    threads = ThreadPoolExecutor(plan.jobs)
    try:
        yield Pool(threads.submit, plan.jobs, threading.Event())
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _chosen(game: Game, solved: list[Puzzle], suite: str | Path | None, ids: Sequence[str]) -> list[Puzzle]:
    if suite is not None:
        in_suite = {puzzle.id for puzzle in load_suite(game, suite)}
        solved = [puzzle for puzzle in solved if puzzle.id in in_suite]
    by_id = {puzzle.id: puzzle for puzzle in solved}
    if not by_id:
        raise UsageError(f"No solution is for a puzzle of the suite {suite}.")
    if missing := [puzzle_id for puzzle_id in ids if puzzle_id not in by_id]:
        raise UsageError(f"No solution is for that puzzle. {unknown('puzzle', missing[0], by_id)}")
    return [by_id[puzzle_id] for puzzle_id in dict.fromkeys(ids or by_id)]


def _plan(
    game: Game,
    settings: Agent,
    executor: Executor,
    suite: str | Path | None,
    puzzles: list[Puzzle],
    seed: int,
    jobs: int,
) -> Plan:
    game.check_ready()
    if suite is None and not game.suites:
        name, suite_puzzles = _OWN_SUITE, []
    else:
        name = game.default_suite if suite is None else str(suite)
        name, suite_puzzles = suite_name(game, name), list(load_suite(game, name))
    return Plan(
        game=game,
        agent=settings,
        executor=executor,
        suite=name,
        suite_puzzles=suite_puzzles,
        puzzles=puzzles,
        repeats=1,
        seed=seed,
        jobs=jobs,
        limits=Limits(),
        max_cost=None,
    )

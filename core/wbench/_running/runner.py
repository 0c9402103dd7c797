"""The runner plays the open episodes of runs, and is the only part that writes their files.

A cost limit that is passed, or a user's mistake, winds runs down: no new request starts, and those in flight
are waited for and logged, since they are paid for. Only an interrupt stops at once.
"""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.results import Usage
from wbench._episode.events import Event
from wbench._episode.executor import Executor, RunEpisode
from wbench._episode.judge import Outcome
from wbench._episode.ledger import Bill
from wbench._episode.spec import EpisodeSpec
from wbench._registry import registry
from wbench._running.budget import Account, Budget
from wbench._running.plan import Plan, no_price
from wbench._running.rejections import Rejections
from wbench._scoring.table import episode_metrics
from wbench._store.files import Syncer
from wbench._store.folder import RunFolder


@attrs.frozen
class Progress:
    """How far a run has come. `cost_usd` is what counts against its cost limit."""

    folder: str
    label: str
    done: int
    total: int
    errors: int
    cost_usd: float


Watcher = Callable[[Progress], None]


class Runner:
    """One run. The caller holds its folder's lock.

    Attributes:
        has_moves: Whether anything was logged that is worth keeping.
        trouble: The first exception that stopped it.
        stopped_by: The budget for want of which it left episodes open.
        peers: The runners that stop with it, itself included.
    """

    def __init__(self, plan: Plan, folder: RunFolder, joint: Budget, watcher: Watcher | None) -> None:
        self._plan, self._folder, self._watcher = plan, folder, watcher
        self._scorers = registry().scorers(plan.game)
        self._results = folder.results()
        self._playing: set[asyncio.Future[Outcome]] = set()
        self._syncer = Syncer(folder.path / "episodes")
        self._is_stopping = self.has_moves = False
        self.trouble: Exception | None = None
        self.peers: Sequence[Runner] = [self]
        finished = [result for result in self._results.values() if result.is_finished]
        self._done, self._errors = len(finished), sum(result.error is not None for result in finished)
        specs = plan.open_specs(finished, folder.path.resolve())
        self._logged = folder.logged_episodes() if specs else set()
        specs.sort(key=lambda spec: spec.id not in self._logged)  # What was paid for in part goes first.
        self._own_budget, self._joint_budget = Budget("run", folder.path, plan.max_cost), joint
        self._account = Account(plan, specs, [joint, self._own_budget])
        self._queue = self._account.queue
        self._asking = asyncio.Lock()
        self.stopped_by: Budget | None = None
        has_answers = any(result.turns for result in finished)
        begun = self._logged.intersection(spec.id for spec in specs)
        for episode in begun:
            folder.mend_last_line(episode)
            events = list(folder.events(episode))
            has_answers = has_answers or any(event.kind == "turn" for event in events)
            self._require_price(Bill(events))
        self._rejections = Rejections(has_answers)
        self._account.charge(folder.spent_usd())
        if specs and self._account.has_limit:
            self._account.costs.read_logs(folder, begun)

    @property
    def has_open_episodes(self) -> bool:
        return self._done < len(self._plan.puzzles) * self._plan.repeats

    async def run(self) -> None:
        self._report()
        self._stop_if_spent()
        try:
            with contextlib.closing(self._syncer), contextlib.closing(self._account):
                if self._may_begin_episode():
                    self._write_results()  # It drops a line that a kill tore.
                    await self._play_all()
            self._note_stop()
        except UsageError as error:
            self._stop_all(error)
        if self.trouble is None and (cause := self._rejections.cause_of_all):
            self._stop_all(UsageError(cause))

    def wind_down(self) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            self._account.close()
            for playing in self._playing:
                playing.cancel(Executor.WIND_DOWN)

    async def _play_all(self) -> None:
        plan = self._plan
        async with plan.executor.open(plan.game, plan.agent) as run_episode:
            while self._may_begin_episode():  # Again if a late answer clears the settings of blame.
                jobs = min(plan.episodes_at_once, len(self._queue))
                await together(self._work(run_episode) for _ in range(jobs))
        for episode, event in self._rejections.conclusions():
            self._conclude(episode, event)
        self._write_results()

    def _may_begin_episode(self) -> bool:
        is_stopped = self._is_stopping or self.stopped_by or self._rejections.blames_settings
        return bool(self._queue) and not is_stopped

    async def _work(self, run_episode: RunEpisode) -> None:
        while spec := await self._next_episode():
            try:
                await self._play(spec, run_episode)
            except Exception as error:
                self._stop_all(error)
            finally:
                self._account.leave(spec)

    async def _next_episode(self) -> EpisodeSpec | None:
        """Wait until the budgets admit one. None if no more is to begin."""
        account = self._account
        async with self._asking:
            while self._may_begin_episode():
                if all(budget.admits(account) for budget in account.budgets):
                    return account.begin()
                self.stopped_by = next((each for each in account.budgets if each.is_out_for(account)), None)
                if not self.stopped_by:
                    account.change.clear()
                    await account.change.wait()
        return None

    async def _play(self, spec: EpisodeSpec, run_episode: RunEpisode) -> None:
        """Trouble in the sink is the run's and not the episode's, so it must not pass through the agent."""
        episode = spec.id
        past = list(self._folder.events(episode)) if episode in self._logged else []
        bill, is_writable = Bill(past), True
        self._rejections.begin(episode, past)

        def sink(event: Event) -> None:
            nonlocal is_writable
            if not is_writable:  # A log must have no gap, so nothing follows a failed write.
                return
            try:
                is_writable = False
                self._folder.add_event(episode, event)
                is_writable = True
                self._observe(spec, event, bill)
            except Exception as error:
                self._stop_all(error)
                if not is_writable:
                    playing.cancel()

        playing = asyncio.ensure_future(run_episode(spec, past, sink))
        self._playing.add(playing)
        try:
            outcome = await playing
        except asyncio.CancelledError:
            if self._is_stopping and not _is_interrupted():
                return
            raise
        finally:
            self._playing.remove(playing)
        if is_writable:
            self._record(spec, outcome)

    def _observe(self, spec: EpisodeSpec, event: Event, bill: Bill) -> None:
        registry().notify(spec, event)
        self._rejections.observe(spec.id, event)
        self._account.observe(spec.id, event)
        if event.kind in ("turn", "spend", "call", "end") and not event.data.get("rejected"):
            self.has_moves = True
        if event.kind in ("turn", "spend"):
            before = bill.total_usd
            bill.add(event)
            self._account.charge(bill.total_usd - before)
            self._syncer.sync(self._folder.log_path(spec.id))  # It was paid for.
            self._report()
            self._require_price(bill)
            self._stop_if_spent()

    def _record(self, spec: EpisodeSpec, outcome: Outcome) -> None:
        metrics = episode_metrics(spec.game, self._scorers, spec.puzzle, outcome.result)
        result = attrs.evolve(outcome.result, metrics=metrics)
        self._folder.add_outcome(Outcome(result, outcome.files), spec.game.format)
        if result.usage != Usage():  # The result and the solutions can be made again from the log.
            self._syncer.sync(self._folder.log_path(spec.id))
        if before_fault := self._results.get(result.episode):
            self._folder.remove_solutions([before_fault], [result])
        self._results[result.episode] = result
        self._done += 1
        self._errors += result.error is not None
        self._report()

    def _conclude(self, episode: str, event: Event) -> None:
        """Log what followed from a rejection. Its episode's solutions were judged when it came."""
        self._folder.add_event(episode, event)
        if event.kind == "end" and episode in self._results:
            result = attrs.evolve(self._results[episode], ending=event.data["ending"], error=None)
            self._results[episode] = result

    def _write_results(self) -> None:
        """One line for each episode, in the plan's order, whatever the order in which they ended."""
        ordered = (self._results.get(spec.id) for spec in self._plan.specs())
        self._folder.write_results(result for result in ordered if result)

    def _require_price(self, bill: Bill) -> None:
        limits = (self._plan.limits.cost_usd, self._own_budget.limit, self._joint_budget.limit)
        if bill.has_no_price and any(limits):
            raise no_price(self._plan.agent)

    def _note_stop(self) -> None:
        spent = (budget for budget in self._account.budgets if budget.is_spent)
        self.stopped_by = (self.stopped_by or next(spent, None)) if self.has_open_episodes else None
        if self.stopped_by:
            manifest = attrs.evolve(self._folder.manifest(), stopped_by=self.stopped_by.description)
            self._folder.write_manifest(manifest)

    def _stop_if_spent(self) -> None:
        if self._joint_budget.is_spent:
            self._stop_all()
        elif self._own_budget.is_spent:
            self.wind_down()

    def _stop_all(self, trouble: Exception | None = None) -> None:
        self.trouble = self.trouble or trouble
        for runner in self.peers:
            runner.wind_down()

    def _report(self) -> None:
        if self._watcher:
            plan = self._plan
            label, total = f"{plan.game.name} {plan.label}", len(plan.puzzles) * plan.repeats
            spent = self._own_budget.spent
            self._watcher(Progress(str(self._folder.path), label, self._done, total, self._errors, spent))


async def run_all(runners: Sequence[Runner]) -> None:
    for runner in runners:
        runner.peers = runners
    await together(runner.run() for runner in runners)
    for runner in runners:
        if runner.trouble:
            raise runner.trouble
    for budget in dict.fromkeys(runner.stopped_by for runner in runners if runner.stopped_by):
        budget.announce_stop()


async def together(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run all. The first failure cancels the others and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__


def _is_interrupted() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0

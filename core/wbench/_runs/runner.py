"""The runner plays the open episodes of runs, and is the only part that writes their files."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError
from wbench._episode.events import Event, Ledger
from wbench._episode.executor import RunEpisode
from wbench._episode.judge import Outcome
from wbench._episode.spec import EpisodeSpec
from wbench._runs.folder import RunFolder, resume_command
from wbench._runs.plan import Plan
from wbench._runs.registry import registry
from wbench._scoring.table import episode_metrics

_log = logging.getLogger("wbench")


@attrs.frozen
class Progress:
    """How far a run has come. `cost_usd` leaves out turns of unknown price."""

    folder: str
    label: str
    done: int
    total: int
    errors: int
    cost_usd: float


Watcher = Callable[[Progress], None]


class _BudgetSpent(Exception):
    def __init__(self, budget: "Budget") -> None:
        self.budget = budget


@attrs.define(eq=False)
class Budget:
    """A cost limit on a run or a sweep, whose folder is `path`."""

    scope: str
    path: Path
    limit: float | None
    spent: float = 0.0

    def require_left(self) -> None:
        if self.limit is not None and self.spent >= self.limit:
            raise _BudgetSpent(self)

    @contextlib.contextmanager
    def stopping(self) -> Iterator[None]:
        try:
            yield
        except _BudgetSpent as stop:
            if stop.budget is not self:
                raise
            message = "Stopped at the %s's cost limit of $%g. To go on, raise it: %s --max-cost USD"
            _log.warning(message, self.scope, self.limit, resume_command(self.path))


class Runner:
    """One run. The caller holds its folder's lock."""

    def __init__(self, plan: Plan, folder: RunFolder, joint: Budget, watcher: Watcher | None) -> None:
        self._plan, self._folder, self._watcher = plan, folder, watcher
        self._budgets = (Budget("run", folder.path, plan.max_cost), joint)
        self._scorers = registry().scorers(plan.game)
        self._results = folder.results()
        self._logged = folder.logged_episodes()
        self._open: list[EpisodeSpec] = []
        self._done = self._errors = 0
        self.has_moves = False
        for spec in plan.specs():
            result = self._results.get(spec.id)
            if result and result.ending not in ("fault", "unfinished"):
                self._done += 1
                self._errors += result.error is not None
                self._spend(result.usage.cost_usd)
            else:
                self._open.append(spec)
                if spec.id in self._logged:
                    folder.mend_last_line(spec.id)
                    self._spend(Ledger(folder.events(spec.id)).usage.cost_usd)

    async def run(self) -> None:
        plan = self._plan
        self._write_results()
        self._report()
        if not self._open:
            return
        jobs = min(plan.jobs, plan.agent.max_jobs or plan.jobs, len(self._open))
        queue = iter(self._open)
        with self._budgets[0].stopping():
            async with plan.executor.open(plan.game, plan.agent) as run_episode:
                await together(self._work(queue, run_episode) for _ in range(jobs))
        self._write_results()

    async def _work(self, queue: Iterator[EpisodeSpec], run_episode: RunEpisode) -> None:
        for spec in queue:
            for budget in self._budgets:
                budget.require_left()
            await self._play(spec, run_episode)

    async def _play(self, spec: EpisodeSpec, run_episode: RunEpisode) -> None:
        """Trouble in the sink is the run's and not the episode's, so it must not pass through the agent."""
        episode_id = spec.id
        past = list(self._folder.events(episode_id)) if episode_id in self._logged else []
        trouble: list[Exception] = []
        is_writable = True

        def sink(event: Event) -> None:
            nonlocal is_writable
            try:
                if is_writable:
                    is_writable = False  # A log must have no gap, so nothing follows a failed write.
                    self._folder.add_event(episode_id, event)
                    is_writable = True
                    self._observe(spec, event)
            except Exception as error:
                trouble.append(error)
                if len(trouble) == 1:
                    playing.cancel()

        playing = asyncio.ensure_future(run_episode(spec, past, sink))
        try:
            outcome = await playing
        finally:
            if trouble:
                raise trouble[0]
        self._record(spec, outcome)

    def _observe(self, spec: EpisodeSpec, event: Event) -> None:
        registry().notify(spec, event)
        self.has_moves = self.has_moves or event.kind in ("turn", "call", "end")
        if event.kind != "turn":
            return
        cost = event.data["usage"]["cost_usd"]
        if cost is None and (spec.limits.cost_usd or any(budget.limit for budget in self._budgets)):
            raise UsageError(f"A cost limit cannot hold: the price of {self._plan.agent.label} is unknown.")
        self._spend(cost)
        self._report()
        for budget in self._budgets:
            budget.require_left()

    def _record(self, spec: EpisodeSpec, outcome: Outcome) -> None:
        metrics = episode_metrics(spec.game, self._scorers, spec.puzzle, outcome.result)
        result = attrs.evolve(outcome.result, metrics=metrics)
        self._folder.add_outcome(Outcome(result, outcome.files))
        if before_fault := self._results.get(result.episode):
            self._folder.remove_solutions([before_fault], [result])
        self._results[result.episode] = result
        self._done += 1
        self._errors += result.error is not None
        self._report()

    def _write_results(self) -> None:
        """One line for each episode, in the plan's order, whatever the order in which they ended."""
        ordered = (self._results.get(spec.id) for spec in self._plan.specs())
        self._folder.write_results(result for result in ordered if result)

    def _spend(self, cost: float | None) -> None:
        for budget in self._budgets:
            budget.spent += cost or 0.0

    def _report(self) -> None:
        if self._watcher:
            plan = self._plan
            label, total = f"{plan.game.name} {plan.agent.label}", len(plan.puzzles) * plan.repeats
            spent = self._budgets[0].spent
            self._watcher(Progress(str(self._folder.path), label, self._done, total, self._errors, spent))


async def run_all(runners: Sequence[Runner], joint: Budget) -> None:
    with joint.stopping():
        await together(runner.run() for runner in runners)


async def together(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run all. The first failure cancels the others and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__

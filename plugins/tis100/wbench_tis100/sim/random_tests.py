"""Runs a program on a plan's seeds, batch by batch, in constant memory."""

import collections
import contextlib
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import attrs
import numpy as np

from wbench_tis100.kernel.decorators import Records
from wbench_tis100.kernel.vector import LANES
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import CYCLE_LIMIT, Kind, Outcome
from wbench_tis100.model.seeds import Plan
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.testgen.generate import batch_size, generate

LIMIT_FACTOR = 5  # A random test may take this many times the cycle score.
_HARDCODED_SHARE = 0.05
_BATCH_CYCLES = 500_000_000  # At most this much work passes between chances to stop, Ctrl-C included.
_LEAST_SHARED_CYCLES = 5_000_000  # Less work is not worth handing to a thread.


@attrs.define
class Tally:
    """`seeds_used` counts skipped seeds too. `failures` counts failed tests by their outcome's name."""

    ran: int = 0
    passed: int = 0
    seeds_used: int = 0
    cycles: int = 0
    failures: collections.Counter[str] = attrs.field(factory=collections.Counter)
    first_failed_seed: int | None = None

    @property
    def flag(self) -> str:
        if self.passed == self.ran:
            return ""
        return "h" if self.passed <= int(_HARDCODED_SHARE * self.ran) else "c"


def run_random_tests(
    board: Board, program: Program, plan: Plan, cycle_score: int, cycles_spent: int = 0, threads: int = 1
) -> Tally:
    """Results are taken in the plan's order, so neither threads nor batches change them."""
    limit = min(CYCLE_LIMIT, LIMIT_FACTOR * cycle_score)
    if not board.has(Kind.INPUT):
        plan = plan.first(1)
    size = _tests_per_batch(board, plan, limit, threads)
    local = threading.local()

    def run_batch(seeds: Records) -> tuple[Records, Records]:
        if not hasattr(local, "machine"):
            local.machine = LaneMachine(board, program)
        return seeds, local.machine.run(generate(board, seeds), limit)

    tally = Tally(cycles=cycles_spent)
    with contextlib.closing(
        _in_order(run_batch, _batches(plan, size), threads if plan.size > size else 1)
    ) as done:
        for seeds, results in done:
            stop = _stopping_point(plan, tally, results)
            _count(tally, seeds[:stop], results[:stop])
            if stop is not None:
                break
    return tally


def _tests_per_batch(board: Board, plan: Plan, limit: int, threads: int) -> int:
    size = min(batch_size(board), min(_BATCH_CYCLES, plan.budget or _BATCH_CYCLES) // limit)
    if threads > 1:  # Several batches for each thread, so that all end at about the same time.
        tests = min(plan.size, LIMIT_FACTOR * plan.budget // limit) if plan.budget else plan.size
        size = min(size, max(tests // (4 * threads), _LEAST_SHARED_CYCLES // limit))
    return max(2, size // LANES) * LANES


def _batches(plan: Plan, size: int) -> Iterator[Records]:
    pending: list[Records] = []
    room = size
    for seeds in plan.ranges:
        while seeds:
            part, seeds = seeds[:room], seeds[room:]
            pending.append(np.arange(part.start, part.stop))
            room -= len(part)
            if not room:
                yield np.concatenate(pending)
                pending, room = [], size
    if pending:
        yield np.concatenate(pending)


def _in_order(
    work: Callable[[Records], tuple[Records, Records]], jobs: Iterator[Records], threads: int
) -> Generator[tuple[Records, Records]]:
    """Like `Executor.map`, but it takes jobs only as fast as it does them."""
    if threads <= 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    started: collections.deque[Future[tuple[Records, Records]]] = collections.deque()
    try:
        for job in jobs:
            started.append(pool.submit(work, job))
            if len(started) > 4 * threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)
    finally:
        pool.shutdown(cancel_futures=True)


def _stopping_point(plan: Plan, tally: Tally, results: Records) -> int | None:
    """How many of these results count if the plan ends among them."""
    stops = np.zeros(len(results), np.bool_)
    if plan.budget is not None:
        stops |= tally.cycles + np.cumsum(results["cycles"]) >= plan.budget
    if plan.stops_early:
        passed = tally.passed + np.cumsum(results["outcome"] == Outcome.PASSED.value)
        ran = tally.ran + np.cumsum(results["outcome"] != Outcome.SKIPPED.value)
        stops |= (passed < ran) & (passed >= _HARDCODED_SHARE * plan.size)
    return int(stops.argmax()) + 1 if stops.any() else None


def _count(tally: Tally, seeds: Records, results: Records) -> None:
    counts = np.bincount(results["outcome"], minlength=len(Outcome)).tolist()
    tally.seeds_used += len(results)
    tally.ran += len(results) - counts[Outcome.SKIPPED]
    tally.passed += counts[Outcome.PASSED]
    tally.cycles += int(results["cycles"].sum())
    failures = (Outcome.WRONG_OUTPUT, Outcome.HCF, Outcome.TIMEOUT)
    tally.failures.update({outcome.name.lower(): counts[outcome] for outcome in failures if counts[outcome]})
    if tally.failures and tally.first_failed_seed is None:
        tally.first_failed_seed = int(seeds[np.isin(results["outcome"], failures).argmax()])

"""Runs a program on a plan's seeds, batch by batch, in constant memory."""

import collections
import contextlib
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import attrs
import numpy as np

from wbench_tis100.kernel.types import Records
from wbench_tis100.kernel.vector import LANES
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import FIXED_TESTS, Board
from wbench_tis100.model.rules import CYCLE_LIMIT, END, LIMIT_FACTOR, Kind, MachineOutcome
from wbench_tis100.model.seeds import HARDCODED_SHARE, LEADERBOARD_TESTS, SeedPlan
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.testgen.generate import batch_size, fixed_tests, generate

MIN_PASS_PERCENT = 99  # A program that passes fewer of its random tests solves nothing.
MIN_LUA_TESTS = 500
_MAX_LUA_TESTS = 10_000
_LUA_VALUES = 1_000_000  # In all the tests of one check.
_BATCH_CYCLES = 500_000_000  # At most this much work passes between chances to stop, Ctrl-C included.
_PROBE_TESTS = 256  # Most wrong programs fail one of so many.
_BATCHES_PER_THREAD = 4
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
        return "h" if self.passed <= int(HARDCODED_SHARE * self.ran) else "c"

    @property
    def fails_too_often(self) -> bool:
        return 100 * self.passed < MIN_PASS_PERCENT * self.ran


def random_test_limit(cycle_score: int) -> int:
    """The cycles that a random test may take. The leaderboard's limit binds only a score within it."""
    limit = LIMIT_FACTOR * cycle_score
    return limit if cycle_score > CYCLE_LIMIT else min(limit, CYCLE_LIMIT)


def default_test_count(board: Board) -> int:
    """Lua draws tests far more slowly than they run, so a spec gets fewer, by the size of its tests."""
    if not board.lua:
        return LEADERBOARD_TESTS
    values_per_test = int(np.count_nonzero(fixed_tests(board) != END)) // FIXED_TESTS
    return max(MIN_LUA_TESTS, min(_LUA_VALUES // max(values_per_test, 1), _MAX_LUA_TESTS))


def run_random_tests(
    board: Board, program: Program, plan: SeedPlan, cycle_score: int, cycles_spent: int = 0, threads: int = 1
) -> Tally:
    """Results are taken in the plan's order, so neither threads nor batches change them."""
    limit = random_test_limit(cycle_score)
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


def _tests_per_batch(board: Board, plan: SeedPlan, limit: int, threads: int) -> int:
    size = min(batch_size(board), min(_BATCH_CYCLES, plan.budget or _BATCH_CYCLES) // limit)
    if threads > 1:  # Several batches for each thread, so that all end at about the same time.
        tests = min(plan.size, LIMIT_FACTOR * plan.budget // limit) if plan.budget else plan.size
        size = min(size, max(tests // (_BATCHES_PER_THREAD * threads), _LEAST_SHARED_CYCLES // limit))
    return max(2, size // LANES) * LANES


def _batches(plan: SeedPlan, size: int) -> Iterator[Records]:
    pending: list[Records] = []
    room = min(size, _PROBE_TESTS) if plan.passes_to_stop == 0 else size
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
            if len(started) > _BATCHES_PER_THREAD * threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)
    finally:
        pool.shutdown(cancel_futures=True)


def _stopping_point(plan: SeedPlan, tally: Tally, results: Records) -> int | None:
    """How many of these results count if the plan ends among them."""
    stops = np.zeros(len(results), np.bool_)
    if plan.budget is not None:
        stops |= tally.cycles + np.cumsum(results["cycles"]) >= plan.budget
    if plan.passes_to_stop is not None:
        passed = tally.passed + np.cumsum(results["outcome"] == MachineOutcome.PASSED.value)
        ran = tally.ran + np.cumsum(results["outcome"] != MachineOutcome.SKIPPED.value)
        stops |= (passed < ran) & (passed >= plan.passes_to_stop)
    return int(stops.argmax()) + 1 if stops.any() else None


def _count(tally: Tally, seeds: Records, results: Records) -> None:
    counts = np.bincount(results["outcome"], minlength=len(MachineOutcome)).tolist()
    tally.seeds_used += len(results)
    tally.ran += len(results) - counts[MachineOutcome.SKIPPED]
    tally.passed += counts[MachineOutcome.PASSED]
    tally.cycles += int(results["cycles"].sum())
    failures = (MachineOutcome.WRONG_OUTPUT, MachineOutcome.HCF, MachineOutcome.TIMEOUT)
    tally.failures.update({outcome.name.lower(): counts[outcome] for outcome in failures if counts[outcome]})
    if tally.failures and tally.first_failed_seed is None:
        tally.first_failed_seed = int(seeds[np.isin(results["outcome"], failures).argmax()])

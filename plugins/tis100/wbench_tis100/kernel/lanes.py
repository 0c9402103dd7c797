"""The lane simulator: one program on many tests, LANES of them at a time.

Lanes run in rounds of a few cycles. After each round, lanes whose test has ended take the next ones, so
that one slow test does not hold the others up. A lane without a test runs on, and is ignored.
"""

from typing import NamedTuple

import numpy as np

from wbench.kit import entry, inlined
from wbench.kit.primitives import lowest_bit
from wbench_tis100.kernel.lane_state import assign
from wbench_tis100.kernel.lane_turns import (
    collect,
    compare,
    compute,
    draw,
    settle,
    slide,
    start_image,
    start_stream,
    supply,
)
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.kernel.vector import ALL_LANES, lanes_of, load, store
from wbench_tis100.model.rules import SKIPPED, UNSET, MachineOutcome

_ROUND = 8  # Cycles.

RESULT = np.dtype([("outcome", "i4"), ("cycles", "i4")])


class Grid(NamedTuple):
    """A program on its puzzle, in the records of `lane_state`."""

    ports: Records
    nodes: Records
    stacks: Records
    inputs: Records
    outputs: Records
    images: Records
    schedules: Records  # Exactly one.


@entry
def run(grid: Grid, tests: Values, values: Values, limit: int, results: Records) -> None:
    """Run each test for at most `limit` cycles. `values` is `tests`, flattened."""
    schedule = grid.schedules[0]
    if len(tests):
        _point_at_first_test(grid, tests)
    busy = queued = this_round = 0
    extra_rounds = (limit - 1) // _ROUND  # After its first, a test may run this many.
    next_deadline = extra_rounds
    while True:
        if busy != ALL_LANES and queued < len(tests):
            fresh, queued = _assign_tests(grid, ALL_LANES & ~busy, tests, queued, this_round, results)
            _reset(grid, fresh, values)
            busy |= fresh
        if not busy:
            return
        passed, wrong, halted, moved = _round(grid, busy, values)
        late = 0
        if this_round >= next_deadline:
            late, next_deadline = _late_lanes(schedule, busy, this_round, extra_rounds)
        ended = busy & (passed | wrong | halted | ~moved | late)
        _report(schedule, this_round, ended, passed, wrong, halted, limit, results)
        this_round += 1
        busy &= ~ended


@inlined
def _late_lanes(schedule: Record, busy: int, this_round: int, extra_rounds: int) -> tuple[int, int]:
    """Returns the lanes whose time is up, and the earliest round in which another's can be."""
    late, next_deadline = 0, this_round + 1 + extra_rounds
    while busy:
        deadline = schedule.first_round[lowest_bit(busy)] + extra_rounds
        if deadline <= this_round:
            late |= busy & -busy
        else:
            next_deadline = min(next_deadline, deadline)
        busy &= busy - 1
    return late, next_deadline


@inlined
def _round(grid: Grid, running: int, values: Values) -> tuple[int, int, int, int]:
    """Returns the lanes that passed, took a wrong value, ran HCF, and did anything at all."""
    passed = wrong = halted = moved = 0
    for cycle in range(1, _ROUND + 1):
        ran, halting = _grid_turns(grid, values)
        took, mistaken, finished = _output_turns(grid, values)
        moved |= ran | took | _end_cycle(grid)
        ending = running & (halting | mistaken | finished)
        if ending:
            halted |= ending & halting
            wrong |= ending & mistaken & ~halting
            passed |= ending & ~(mistaken | halting)
            running &= ~ending
            assign(grid.schedules[0].ended_in, lanes_of(ending), cycle)
            if not running:
                break
    return passed, wrong, halted, moved


@inlined
def _grid_turns(grid: Grid, values: Values) -> tuple[int, int]:
    ports = grid.ports
    for stream in grid.inputs:
        supply(ports[stream.port], stream, values)
    moved = halting = stacks_done = 0
    for node in grid.nodes:
        while stacks_done < node.stacks_before:
            collect(ports, grid.stacks[stacks_done])
            stacks_done += 1
        ran, halted = compute(ports, node)
        moved, halting = moved | ran, halting | halted
    for stack in range(stacks_done, len(grid.stacks)):
        collect(ports, grid.stacks[stack])
    return moved, halting


@inlined
def _output_turns(grid: Grid, values: Values) -> tuple[int, int, int]:
    moved = wrong = 0
    finished = ALL_LANES
    for stream in grid.outputs:
        took, mistaken = compare(grid.ports, stream, values)
        moved, wrong, finished = moved | took, wrong | mistaken, finished & stream.exhausted
    for image in grid.images:
        moved |= draw(grid.ports, image, values)
        finished &= image.finished
    return moved, wrong, finished


@inlined
def _end_cycle(grid: Grid) -> int:
    moved = 0
    for stack in grid.stacks:
        moved |= settle(grid.ports[stack.port], stack)
    for port in grid.ports:
        offer = load(port.offer) | load(port.next_offer)
        store(port.offer, offer)
        store(port.offered, offer)
    return moved


@inlined
def _report(
    schedule: Record,
    this_round: int,
    ended: int,
    passed: int,
    wrong: int,
    halted: int,
    limit: int,
    results: Records,
) -> None:
    """A deadlock counts as a timeout, with the limit as its cycles, as in the leaderboard's validator."""
    while ended:
        lane, bit = lowest_bit(ended), ended & -ended
        result = results[schedule.tests[lane]]
        cycles = (this_round - schedule.first_round[lane]) * _ROUND + schedule.ended_in[lane]
        if cycles > limit or not (bit & (passed | wrong | halted)):
            result.outcome, result.cycles = MachineOutcome.TIMEOUT.value, limit
        elif bit & passed:
            result.outcome, result.cycles = MachineOutcome.PASSED.value, cycles
        elif bit & halted:
            result.outcome, result.cycles = MachineOutcome.HCF.value, cycles
        else:
            result.outcome, result.cycles = MachineOutcome.WRONG_OUTPUT.value, cycles
        ended ^= bit


@inlined
def _point_at_first_test(grid: Grid, tests: Values) -> None:
    """Lanes that never get a test must also read in range."""
    for streams in (grid.inputs, grid.outputs):
        for stream in streams:
            start_stream(stream, 0, tests, 0)
            stream.starts[:] = stream.starts[0]
            store(stream.used, 0)
    for image in grid.images:
        image.starts[:] = 0


@inlined
def _assign_tests(
    grid: Grid, free: int, tests: Values, queued: int, this_round: int, results: Records
) -> tuple[int, int]:
    """Give the `free` lanes the tests from `queued` on. Returns those that got one, and the next test."""
    fresh = 0
    while free and queued < len(tests):
        if tests[queued, 0, 0] == SKIPPED:
            results[queued].outcome, results[queued].cycles = MachineOutcome.SKIPPED.value, 0
        else:
            lane = lowest_bit(free)
            grid.schedules[0].tests[lane] = queued
            grid.schedules[0].first_round[lane] = this_round
            for stream in grid.inputs:
                start_stream(stream, lane, tests, queued)
            for stream in grid.outputs:
                start_stream(stream, lane, tests, queued)
            for image in grid.images:
                start_image(image, lane, tests, queued)
            fresh |= free & -free
            free &= free - 1
        queued += 1
    return fresh, queued


@inlined
def _reset(grid: Grid, fresh: int, values: Values) -> None:
    lanes = lanes_of(fresh)
    for port in grid.ports:
        assign(port.offer, lanes, 0)
        assign(port.offered, lanes, 0)
        assign(port.last, lanes, 0)
    for node in grid.nodes:
        assign(node.pc, lanes, 0)
        assign(node.acc, lanes, 0)
        assign(node.bak, lanes, 0)
    for stack in grid.stacks:
        assign(stack.depth, lanes, 0)
    for image in grid.images:
        assign(image.x, lanes, UNSET)
        assign(image.y, lanes, UNSET)
    for streams in (grid.inputs, grid.outputs):
        for stream in streams:
            assign(stream.used, lanes, 0)
            slide(stream, values)

"""Verdicts: the three fixed tests give the score, and the random tests the flags and the standing."""

from typing import Literal

import attrs

from wbench import Puzzle, Verdict
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import CONDITIONAL_JUMPS, CYCLE_LIMIT, SAVE_CYCLE_LIMIT, MachineOutcome
from wbench_tis100.model.seeds import LEADERBOARD_BUDGET, SeedPlan
from wbench_tis100.sim import failures
from wbench_tis100.sim.machine import Machine
from wbench_tis100.sim.random_tests import MIN_PASS_PERCENT, Tally, random_test_limit, run_random_tests
from wbench_tis100.testgen.generate import fixed_tests, generate

_BUSY_LOOP_CYCLES = 100_000


def verify(
    puzzle: Puzzle, program: Program, plan: SeedPlan, threads: int = 1, wide_limits: bool = False
) -> Verdict:
    """The verdict for people. It shows the first random test that failed, so it is not for an agent."""
    board = Board.of(puzzle)
    machines = run_fixed_tests(board, program, SAVE_CYCLE_LIMIT if wide_limits else CYCLE_LIMIT)
    verdict = verdict_for(puzzle, machines, plan, threads)
    if (seed := verdict.details.get("first_failed_seed")) is None:
        return verdict
    [test] = generate(board, [seed])
    machine = Machine(board, program, test, random_test_limit(max(verdict.details["test_cycles"])))
    reason = machine.run().name.lower()
    lines = [
        verdict.message,
        f"The first failure is on seed {seed}: {failures.describe_outcome(machine)}",
        *(f"  {line}" for line in failures.describe_streams(machine)),
        f"To step through it: wbench tis100 step FILE --seed {seed}",
    ]
    failure = {"reason": reason, "cycle": machine.cycle, **failures.stream_details(machine)}
    details = {**verdict.details, "first_failure": failure}
    return attrs.evolve(verdict, message="\n".join(lines), details=details)


def run_fixed_tests(board: Board, program: Program, limit: int = CYCLE_LIMIT) -> list[Machine]:
    """The machines at the end of each test, up to the first that fails."""
    machines = []
    for test in fixed_tests(board):
        machines.append(Machine(board, program, test, limit))
        if machines[-1].run() != MachineOutcome.PASSED:
            break
    return machines


def verdict_for(puzzle: Puzzle, machines: list[Machine], plan: SeedPlan, threads: int = 1) -> Verdict:
    """The verdict on the result of `run_fixed_tests`. If they passed, this runs the plan's random tests."""
    last = machines[-1]
    if last.outcome != MachineOutcome.PASSED:
        message = f"Test {len(machines)}: {failures.describe_outcome(last)}"
        details = {"test": len(machines), "cycle": last.cycle, **failures.failure_details(last)}
        return Verdict("failed", reason=last.outcome.name.lower(), message=message, details=details)
    board, program, cycles = last.board, last.program, [machine.cycle for machine in machines]
    exceeded = plan.slowest if plan.slowest and max(cycles) > plan.slowest else None
    if exceeded:
        plan = attrs.evolve(plan, budget=plan.budget or LEADERBOARD_BUDGET)
    tally = (
        run_random_tests(board, program, plan, max(cycles), sum(cycles), threads) if plan.size else Tally()
    )
    is_too_slow = max(cycles) > CYCLE_LIMIT
    flags = ["a"] if _earns_achievement(puzzle.id, machines) else []
    if tally.flag:
        flags.append(tally.flag)
    return Verdict(
        "passed",
        score={"cycles": max(cycles), "nodes": program.nodes_used, "instructions": len(program.instructions)},
        flags=tuple(flags),
        message=_describe_pass(board, tally, is_too_slow, exceeded),
        details={
            "test_cycles": cycles,
            "random_ran": tally.ran,
            "random_passed": tally.passed,
            "random_failures": dict(tally.failures),
            "seeds_used": tally.seeds_used,
            "first_failed_seed": tally.first_failed_seed,
        },
        standing=_standing(tally, is_too_slow, exceeded),
    )


def _standing(
    tally: Tally, is_too_slow: bool, exceeded: int | None
) -> Literal["void", "ineligible", "tainted", "undecided", "clean"]:
    if tally.fails_too_often:
        return "void"
    if is_too_slow:
        return "ineligible"
    if tally.flag:
        return "tainted"
    return "undecided" if exceeded else "clean"


def _describe_pass(board: Board, tally: Tally, is_too_slow: bool, exceeded: int | None) -> str:
    sentences = []
    if is_too_slow:
        sentences.append(
            f"It is past the leaderboard's limit of {CYCLE_LIMIT:,} cycles, so it joins no frontier."
        )
    if tally.ran and (tally.flag or board.lua or is_too_slow or exceeded):
        sentences.append(failures.describe_random_tests(tally.ran, tally.passed, tally.failures))
    if tally.fails_too_often:
        sentences.append(f"That is under {MIN_PASS_PERCENT}%, so it does not count as a solution.")
    elif exceeded and not tally.flag:
        sentences.append(
            f"Past {exceeded:,} cycles it is too slow for all of the random tests. It solves the puzzle, but "
            "earns only the least reward."
        )
    return " ".join(sentences)


def _earns_achievement(puzzle_id: str, machines: list[Machine]) -> bool:
    match puzzle_id:
        case "00150":
            return max(machine.cycle for machine in machines) > _BUSY_LOOP_CYCLES
        case "21340":
            return not any(
                instruction.op in CONDITIONAL_JUMPS for instruction in machines[0].program.instructions
            )
        case "42656":
            return not any(machine.stack_used for machine in machines)
    return False

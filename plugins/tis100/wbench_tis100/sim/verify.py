"""Verdicts: the three fixed tests give the score, and the random tests the flags."""

from typing import Any

from wbench import Puzzle, Verdict
from wbench_tis100.formats.assembler import CONDITIONAL_JUMPS
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import Outcome
from wbench_tis100.model.seeds import Plan
from wbench_tis100.play.views import describe_outcome, describe_tally
from wbench_tis100.sim.machine import Machine
from wbench_tis100.sim.random_tests import Tally, run_random_tests
from wbench_tis100.testgen.generate import fixed_tests

_BUSY_LOOP_CYCLES = 100_000


def verify(puzzle: Puzzle, program: Program, plan: Plan, threads: int = 1) -> Verdict:
    return judge(puzzle, run_fixed_tests(Board.of(puzzle), program), plan, threads)


def run_fixed_tests(board: Board, program: Program) -> list[Machine]:
    """The machines at the end of each test, up to the first that fails."""
    machines = []
    for test in fixed_tests(board):
        machines.append(Machine(board, program, test))
        if machines[-1].run() != Outcome.PASSED:
            break
    return machines


def judge(puzzle: Puzzle, machines: list[Machine], plan: Plan, threads: int = 1) -> Verdict:
    """The verdict on the result of `run_fixed_tests`. If they passed, this runs the plan's random tests."""
    last = machines[-1]
    if last.outcome != Outcome.PASSED:
        message = f"Test {len(machines)}: {describe_outcome(last)}"
        details = {"test": len(machines), "cycle": last.cycle, **_evidence(last)}
        return Verdict("failed", reason=last.outcome.name.lower(), message=message, details=details)
    program, cycles = last.program, [machine.cycle for machine in machines]
    tally = (
        run_random_tests(last.board, program, plan, max(cycles), sum(cycles), threads)
        if plan.size
        else Tally()
    )
    return Verdict(
        "passed",
        score={"cycles": max(cycles), "nodes": program.nodes_used, "instructions": len(program.instructions)},
        flags=("a",) * _earns_achievement(puzzle.id, machines) + tuple(tally.flag),
        message=describe_tally(tally.ran, tally.passed, tally.failures) if tally.flag else "",
        details={
            "test_cycles": cycles,
            "random_ran": tally.ran,
            "random_passed": tally.passed,
            "random_failures": dict(tally.failures),
            "seeds_used": tally.seeds_used,
            "first_failed_seed": tally.first_failed_seed,
        },
        standing="void" if tally.flag == "h" else "tainted" if tally.flag == "c" else "clean",
    )


def _evidence(machine: Machine) -> dict[str, Any]:
    if machine.outcome == Outcome.HCF:
        return {"node": machine.culprit}
    if machine.outcome != Outcome.WRONG_OUTPUT:
        return {}
    stream, state = machine.board.streams[machine.culprit], machine.streams()[machine.culprit]
    index = len(state.done) - 1
    place = {"stream": stream.name, "column": stream.column, "index": index}
    return place | {"got": state.done[index], "expected": state.values[index]}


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

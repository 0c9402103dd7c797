"""A second opinion from the user's own build of libTIS100, the library of the TIS-100-CXX simulator."""

from pathlib import Path
from typing import Any

import attrs

from wbench import Puzzle, UsageError, Verdict, printable
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import CYCLE_LIMIT
from wbench_tis100.model.seeds import SeedPlan
from wbench_tis100.sandbox.child import ChildFailed, run_script


def cross_check(
    library: Path, puzzle: Puzzle, program: Program, verdict: Verdict, plan: SeedPlan, threads: int
) -> Verdict:
    """Run the fixed tests and all of `plan` there. A disagreement fails the solution, and says in what."""
    board = Board.of(puzzle)
    if board.generator.startswith("tournament."):
        note = "Not checked by the engine, which needs this puzzle's Lua spec: give it with --suite."
        return _noted(verdict, "skipped", note)
    if verdict.score and verdict.score["cycles"] > CYCLE_LIMIT:
        return _noted(
            verdict, "skipped", f"Not checked by the engine, which stops at {CYCLE_LIMIT:,} cycles."
        )
    request = {
        "library": str(library),
        "puzzle": puzzle.id,
        "lua": board.lua,
        "base_seed": board.base_seed,
        "save": SaveFormat().write(program, puzzle),
        "ranges": [(seeds.start, seeds.stop) for seeds in plan.ranges],
        "threads": threads,
    }
    try:
        theirs = run_script("run_engine", request)
    except ChildFailed as failure:
        raise UsageError(printable(f"Cannot use {library} as libTIS100: {failure}")) from None
    if not (found := differences(verdict, theirs)):
        return attrs.evolve(verdict, details={**verdict.details, "engine": "agrees"})
    verdict = _noted(verdict, "disagrees", f"The engine disagrees: {'; '.join(found)}.")
    return attrs.evolve(verdict, status="failed", score=None, flags=(), reason="engine_disagrees")


def differences(verdict: Verdict, theirs: dict[str, Any]) -> list[str]:
    if "refusal" in theirs:
        return [f"it refuses the save ({printable(theirs['refusal'].strip())})"]
    ours: dict[str, Any] = {"passed": verdict.status == "passed"}
    if ours["passed"] and theirs["passed"]:
        ours |= {**(verdict.score or {}), "achievement": "a" in verdict.flags}
        ours |= {count: verdict.details[count] for count in ("random_ran", "random_passed")}
    return [
        f"{name} is {theirs[name]} there and {value} here"
        for name, value in ours.items()
        if theirs[name] != value
    ]


def _noted(verdict: Verdict, opinion: str, note: str) -> Verdict:
    details = {**verdict.details, "engine": opinion}
    return attrs.evolve(verdict, message=f"{verdict.message}\n{note}".strip(), details=details)

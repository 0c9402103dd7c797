"""A second opinion from the user's own build of libTIS100, the library of the TIS-100-CXX simulator.

The library runs in a child process, since it aborts on a puzzle that it cannot load.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import cffi

from wbench import Puzzle, UsageError, Verdict, printable
from wbench.kit import ChildFailed, isolated
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import CYCLE_LIMIT, LIMIT_FACTOR
from wbench_tis100.model.seeds import SeedPlan

_DECLARATIONS = """
typedef struct {
    size_t cycles, nodes, instructions;
    unsigned int random_ran, random_passed;
    bool passed, achievement, cheat, hardcoded;
} result;
void *tis_sim_create(void);
void tis_sim_destroy(void *);
void tis_sim_set_builtin_level_name(void *, const char *);
void tis_sim_set_custom_spec_code(void *, const char *, uint32_t);
void tis_sim_add_seed_range(void *, uint32_t, uint32_t);
void tis_sim_set_num_threads(void *, uint32_t);
void tis_sim_set_compute_stats(void *, bool);
const result *tis_sim_simulate(void *, const char *);
const char *tis_sim_get_error_message(void *);
"""
_FIELDS = ("passed", "cycles", "nodes", "instructions", "achievement", "random_ran", "random_passed")
# The deadline is far beyond what the library needs, and only ends one that hangs.
_SECONDS = 20.0
_SECONDS_PER_TEST = 0.002
_SECONDS_PER_CYCLE = 1e-6


def check_library(library: Path) -> None:
    """Raises `UsageError` unless the library loads and makes a simulator."""
    _in_child(_try_library, library, seconds=_SECONDS)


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
    longest_test = LIMIT_FACTOR * verdict.score["cycles"] if verdict.score else 0
    seconds = _SECONDS + plan.size * (_SECONDS_PER_TEST + _SECONDS_PER_CYCLE * longest_test)
    save = SaveFormat().write(program, puzzle)
    theirs = _in_child(simulate, library, puzzle, save, plan.ranges, threads, seconds=seconds)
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


def simulate(
    library: Path, puzzle: Puzzle, save: str, ranges: Sequence[range], threads: int
) -> dict[str, Any]:
    """The library's result, or its `refusal`. This runs native code in the calling process."""
    ffi, engine = _load(library)
    board = Board.of(puzzle)
    with ffi.gc(engine.tis_sim_create(), engine.tis_sim_destroy) as simulator:
        if board.lua:
            engine.tis_sim_set_custom_spec_code(simulator, board.lua.encode(), board.base_seed)
        else:
            engine.tis_sim_set_builtin_level_name(simulator, puzzle.id.encode())
        for seeds in ranges:
            engine.tis_sim_add_seed_range(simulator, seeds.start, seeds.stop % 2**32)
        engine.tis_sim_set_num_threads(simulator, threads)
        engine.tis_sim_set_compute_stats(simulator, True)
        result = engine.tis_sim_simulate(simulator, save.encode())
        if result == ffi.NULL:
            message = ffi.string(engine.tis_sim_get_error_message(simulator))
            return {"refusal": message.decode(errors="replace")}
        return {field: getattr(result, field) for field in _FIELDS}


def _in_child(function: Callable[..., Any], library: Path, *arguments: Any, seconds: float) -> Any:
    try:
        return isolated(function, library.resolve(), *arguments, seconds=seconds)
    except (ChildFailed, OSError, AttributeError) as failure:
        cause = str(failure).partition("  Additionally")[0]  # cffi goes on about other places that it tried.
        raise UsageError(printable(f"Cannot use {library} as libTIS100: {cause}")) from None


def _try_library(library: Path) -> None:
    _, engine = _load(library)
    engine.tis_sim_destroy(engine.tis_sim_create())


@functools.cache
def _load(library: Path) -> tuple[Any, Any]:
    ffi = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    return ffi, ffi.dlopen(str(library))

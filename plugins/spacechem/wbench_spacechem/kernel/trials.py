"""The precognition check: run a solution on other seeds until the evidence decides.

The tests and their levels are those of the schem package, whose verdicts the community archive uses.
"""

import math
from collections.abc import Callable

import numpy as np

from wbench.kit import entry, inlined, routine
from wbench_spacechem.kernel.pipes import MAX_SEED, draw, reseed
from wbench_spacechem.kernel.state import NONE, RUNNING, WON, Checkpoint, Machine, Record, Records

MIN_PASS_RATE = 0.2
_LEVEL, _LAST_RESORT_LEVEL = 0.001, 0.1
_RATE_MARGIN = 0.75
_SEED_COST = 20  # Cycles charged for looking at a seed, so that the budget also ends a vain search.

OPEN, CLEAN, LOW_RATE, ASSUMES_MOLECULE, UNDECIDED = range(5)

# A seed is "matching" if every random input starts with the same molecule as under the level's seed.
PROGRESS = np.dtype(
    [
        (name, "i8")
        for name in (
            "verdict",
            "budget",  # cycles left
            "last_cycle",  # of one trial
            "trials",
            "in_trial",  # whether a trial is under way, which may span several calls
            "is_matching",  # whether its seed is matching
            "runs",  # this and the next three count only trials on unselected seeds
            "passes",
            "matching_runs",
            "matching_passes",
            "rate_rejected",  # over all seeds
            "rate_accepted",  # over either class of seeds
            "suspect_input",  # the most failed molecule that has never passed
            "suspect_position",
            "suspect_kind",
            "suspect_failures",
        )
    ]
)

# A random input. Its evidence starts at `first_row`, and `taken` is the fewest molecules that a pass took.
RANDOM_INPUT = np.dtype(
    [(name, "i8") for name in ("source", "seed_offset", "first_row", "taken", "first_kind", "exempt_before")]
)

# By position and kind of molecule: whether it occurred in a pass, and in how many matching failures.
EVIDENCE = np.dtype([("passed", "?"), ("failures", "i4")], align=True)


@entry
def try_seeds(
    advance: Callable[[Machine, Checkpoint, int, int], int],
    machine: Machine,
    saved: Checkpoint,
    progress_records: Records,
    inputs: Records,
    evidence: Records,
    seeds: Records,
    steps: int,
) -> int:
    """Try seeds until there is a verdict or about `steps` cycles are spent, and say how many were used.

    The first call finds the machine as the winning run on the level's own seed left it. `advance` is the
    simulator as a pointer, since calling it by name would compile it a second time.
    """
    progress = progress_records[0]
    if progress.trials == 0:
        _note_base_run(machine, progress, inputs, evidence)
    pause_at = progress.budget - steps
    used = 0
    run = machine.run[0]
    while progress.verdict == OPEN and used < len(seeds) and progress.budget > pause_at:
        if not progress.in_trial:
            progress.is_matching = _set_seeds(machine, inputs, seeds[used])
            progress.budget -= _SEED_COST
            progress.in_trial = _is_informative(machine, progress, inputs, progress.is_matching != 0)
            run.clock = 0
        if progress.in_trial:
            began = run.clock
            status = advance(machine, saved, progress.last_cycle, steps)
            progress.budget -= run.clock - began
            if status == RUNNING and run.clock + run.skipped < progress.last_cycle:
                continue
            progress.in_trial = False
            passed, matching = status == WON, progress.is_matching != 0
            _count(progress, passed, matching)
            if passed or matching:
                _note_molecules(machine, inputs, evidence, passed)
            progress.verdict = _weigh(machine, progress, inputs, evidence, _LEVEL)
        used += 1
        if progress.verdict == OPEN and progress.budget <= 0:
            progress.verdict = _weigh(machine, progress, inputs, evidence, _LAST_RESORT_LEVEL) or UNDECIDED
    return used


@routine
def _note_base_run(machine: Machine, progress: Record, inputs: Records, evidence: Records) -> None:
    for tracked in inputs:
        source = machine.sources[tracked.source]
        reseed(source, source.seed)
        tracked.first_kind = draw(source)
        # The first molecule may be assumed, and with it that its only copy is gone from the first bag.
        tracked.exempt_before = source.bag_size + 1 if source.copies[tracked.first_kind] == 1 else 0
    _note_molecules(machine, inputs, evidence, True)
    progress.trials = 1


@inlined
def _set_seeds(machine: Machine, inputs: Records, seed: int) -> bool:
    """Give each input its seed, draw its first molecule, and say whether the seed is matching."""
    matching = True
    for tracked in inputs:
        source = machine.sources[tracked.source]
        source.seed = (seed + tracked.seed_offset) % (MAX_SEED + 1)
        reseed(source, source.seed)
        matching &= draw(source) == tracked.first_kind
    return matching


@inlined
def _is_informative(machine: Machine, progress: Record, inputs: Records, matching: bool) -> bool:
    if not progress.rate_accepted:
        return matching or not progress.rate_rejected
    source = machine.sources[inputs[progress.suspect_input].source]
    kind = NONE
    for _ in range(progress.suspect_position):
        kind = draw(source)
    progress.budget -= progress.suspect_position
    return bool(kind == progress.suspect_kind)


@inlined
def _count(progress: Record, passed: bool, matching: bool) -> None:
    progress.trials += 1
    if not (progress.rate_accepted or progress.rate_rejected):
        progress.runs += 1
        progress.passes += passed
    if matching and not progress.rate_accepted:
        progress.matching_runs += 1
        progress.matching_passes += passed


@routine
def _note_molecules(machine: Machine, inputs: Records, evidence: Records, passed: bool) -> None:
    """Record the molecules that the last run took. Those still in the pipe do not count."""
    for tracked in inputs:
        source = machine.sources[tracked.source]
        taken = min(tracked.taken, machine.pipes[source.pipe].carried - machine.pipes[source.pipe].count)
        if passed:
            tracked.taken = taken
        reseed(source, source.seed)
        for position in range(taken):
            record = evidence[tracked.first_row + position, draw(source)]
            record.passed |= passed
            record.failures += not passed


@routine
def _weigh(machine: Machine, progress: Record, inputs: Records, evidence: Records, level: float) -> int:
    if not progress.rate_accepted:
        runs, passes = progress.runs, progress.passes
        matching_runs, matching_passes = progress.matching_runs, progress.matching_passes
        progress.rate_rejected |= _is_too_few(passes, runs, MIN_PASS_RATE, level)
        if progress.rate_rejected and _is_too_few(matching_passes, matching_runs, MIN_PASS_RATE, level):
            return LOW_RATE
        progress.rate_accepted |= _is_too_few(runs - passes, runs, 1 - MIN_PASS_RATE, level)
        progress.rate_accepted |= _is_too_few(
            matching_runs - matching_passes, matching_runs, 1 - MIN_PASS_RATE, level
        )
    candidates = _find_suspect(machine, progress, inputs, evidence)
    if progress.suspect_failures == NONE:
        return CLEAN if progress.rate_accepted else OPEN
    if progress.matching_passes:
        rate = progress.matching_passes / progress.matching_runs
    elif progress.rate_accepted:  # Accepted before any matching seed passed: the overall rate stands in.
        rate = progress.passes / progress.runs
    else:
        return OPEN
    level_each = 1 - (1 - level) ** (1 / candidates)
    enough = math.log(level_each) / math.log(1 - _RATE_MARGIN * rate)
    return ASSUMES_MOLECULE if progress.suspect_failures >= enough else OPEN


@inlined
def _find_suspect(machine: Machine, progress: Record, inputs: Records, evidence: Records) -> int:
    """Choose the most failed molecule that has never passed, and count the molecules in question."""
    progress.suspect_failures = NONE
    candidates = 0
    for index, tracked in enumerate(inputs):
        kinds = machine.sources[tracked.source].kinds
        candidates += tracked.taken * kinds
        for position in range(1, tracked.taken):
            for kind in range(kinds):
                record = evidence[tracked.first_row + position, kind]
                exempt = kind == tracked.first_kind and position < tracked.exempt_before
                if not (record.passed or exempt) and record.failures > progress.suspect_failures:
                    progress.suspect_input, progress.suspect_position = index, position
                    progress.suspect_kind, progress.suspect_failures = kind, record.failures
    return candidates


@routine
def _is_too_few(hits: int, tries: int, chance: float, level: float) -> bool:
    """The exact one-sided binomial test: are at most `hits` less likely than `level`?"""
    if hits >= tries * chance:
        return False
    ways = math.lgamma(tries + 1) - math.lgamma(hits + 1) - math.lgamma(tries - hits + 1)
    term = total = math.exp(ways + hits * math.log(chance) + (tries - hits) * math.log(1 - chance))
    while hits > 0 and total < level and term > total * 1e-15:
        term *= hits * (1 - chance) / ((tries - hits + 1) * chance)
        total += term
        hits -= 1
    return total < level

"""The precognition check: run a solution on other seeds until the evidence decides.

The tests and their levels are those of the schem package, whose verdicts the community archive uses.
"""

import math

import numpy as np

from wbench_spacechem.kernel.compiling import entry, inlined, routine
from wbench_spacechem.kernel.factory import advance
from wbench_spacechem.kernel.sources import MAX_SEED, draw, reseed
from wbench_spacechem.kernel.state import NONE, WON, Checkpoint, Machine, Record, Records

MIN_PASS_RATE = 0.2
_LEVEL, _LAST_RESORT_LEVEL = 0.001, 0.1
_RATE_MARGIN = 0.75
_SEED_COST = 20  # Cycles charged for looking at a seed, so that the budget also ends a vain search.

OPEN, CLEAN, LOW_RATE, ASSUMES_MOLECULE, UNDECIDED = range(5)

# A seed is "matching" if every random input starts with the same molecule as under the level's seed.
INQUIRY = np.dtype(
    [
        (name, "i8")
        for name in (
            "verdict",
            "budget",  # cycles left
            "last_cycle",  # of one trial
            "trials",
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
WITNESS = np.dtype(
    [(name, "i8") for name in ("source", "seed_offset", "first_row", "taken", "first_kind", "exempt_before")]
)

# By position and kind of molecule: whether it occurred in a pass, and in how many matching failures.
EVIDENCE = np.dtype([("passed", "?"), ("failures", "i4")], align=True)


@entry
def try_seeds(
    machine: Machine,
    saved: Checkpoint,
    inquiries: Records,
    witnesses: Records,
    evidence: Records,
    seeds: Records,
    steps: int,
) -> int:
    """Try seeds until there is a verdict or about `steps` cycles are spent, and say how many were used.

    The first call finds the machine as the winning run on the level's own seed left it.
    """
    inquiry = inquiries[0]
    if inquiry.trials == 0:
        _note_base_run(machine, inquiry, witnesses, evidence)
    pause_at = inquiry.budget - steps
    used = 0
    while inquiry.verdict == OPEN and used < len(seeds) and inquiry.budget > pause_at:
        matching = _sow(machine, witnesses, seeds[used])
        used += 1
        inquiry.budget -= _SEED_COST
        if _is_informative(machine, inquiry, witnesses, matching):
            machine.run[0].clock = 0
            passed = advance(machine, saved, inquiry.last_cycle, inquiry.last_cycle) == WON
            inquiry.budget -= machine.run[0].clock
            _count(inquiry, passed, matching)
            if passed or matching:
                _note_molecules(machine, witnesses, evidence, passed)
            inquiry.verdict = _weigh(machine, inquiry, witnesses, evidence, _LEVEL)
        if inquiry.verdict == OPEN and inquiry.budget <= 0:
            inquiry.verdict = _weigh(machine, inquiry, witnesses, evidence, _LAST_RESORT_LEVEL) or UNDECIDED
    return used


@routine
def _note_base_run(machine: Machine, inquiry: Record, witnesses: Records, evidence: Records) -> None:
    for witness in witnesses:
        source = machine.sources[witness.source]
        reseed(source, source.seed)
        witness.first_kind = draw(source)
        # The first molecule may be assumed, and with it that its only copy is gone from the first bag.
        witness.exempt_before = source.bag_size + 1 if source.copies[witness.first_kind] == 1 else 0
    _note_molecules(machine, witnesses, evidence, True)
    inquiry.trials = 1


@inlined
def _sow(machine: Machine, witnesses: Records, seed: int) -> bool:
    """Give each input its seed, draw its first molecule, and say whether the seed is matching."""
    matching = True
    for witness in witnesses:
        source = machine.sources[witness.source]
        source.seed = (seed + witness.seed_offset) % (MAX_SEED + 1)
        reseed(source, source.seed)
        matching &= draw(source) == witness.first_kind
    return matching


@inlined
def _is_informative(machine: Machine, inquiry: Record, witnesses: Records, matching: bool) -> bool:
    if not inquiry.rate_accepted:
        return matching or not inquiry.rate_rejected
    source = machine.sources[witnesses[inquiry.suspect_input].source]
    kind = NONE
    for _ in range(inquiry.suspect_position):
        kind = draw(source)
    inquiry.budget -= inquiry.suspect_position
    return bool(kind == inquiry.suspect_kind)


@inlined
def _count(inquiry: Record, passed: bool, matching: bool) -> None:
    inquiry.trials += 1
    if not (inquiry.rate_accepted or inquiry.rate_rejected):
        inquiry.runs += 1
        inquiry.passes += passed
    if matching and not inquiry.rate_accepted:
        inquiry.matching_runs += 1
        inquiry.matching_passes += passed


@routine
def _note_molecules(machine: Machine, witnesses: Records, evidence: Records, passed: bool) -> None:
    """Record the molecules that the last run took. Those still in the pipe do not count."""
    for witness in witnesses:
        source = machine.sources[witness.source]
        taken = min(witness.taken, machine.pipes[source.pipe].carried - machine.pipes[source.pipe].count)
        if passed:
            witness.taken = taken
        reseed(source, source.seed)
        for position in range(taken):
            record = evidence[witness.first_row + position, draw(source)]
            record.passed |= passed
            record.failures += not passed


@routine
def _weigh(machine: Machine, inquiry: Record, witnesses: Records, evidence: Records, level: float) -> int:
    if not inquiry.rate_accepted:
        runs, passes = inquiry.runs, inquiry.passes
        matching_runs, matching_passes = inquiry.matching_runs, inquiry.matching_passes
        inquiry.rate_rejected |= _is_too_few(passes, runs, MIN_PASS_RATE, level)
        if inquiry.rate_rejected and _is_too_few(matching_passes, matching_runs, MIN_PASS_RATE, level):
            return LOW_RATE
        inquiry.rate_accepted |= _is_too_few(runs - passes, runs, 1 - MIN_PASS_RATE, level)
        inquiry.rate_accepted |= _is_too_few(
            matching_runs - matching_passes, matching_runs, 1 - MIN_PASS_RATE, level
        )
    candidates = _find_suspect(machine, inquiry, witnesses, evidence)
    if inquiry.suspect_failures == NONE:
        return CLEAN if inquiry.rate_accepted else OPEN
    if inquiry.matching_passes:
        rate = inquiry.matching_passes / inquiry.matching_runs
    elif inquiry.rate_accepted:  # Accepted before any matching seed passed: the overall rate stands in.
        rate = inquiry.passes / inquiry.runs
    else:
        return OPEN
    level_each = 1 - (1 - level) ** (1 / candidates)
    enough = math.log(level_each) / math.log(1 - _RATE_MARGIN * rate)
    return ASSUMES_MOLECULE if inquiry.suspect_failures >= enough else OPEN


@inlined
def _find_suspect(machine: Machine, inquiry: Record, witnesses: Records, evidence: Records) -> int:
    """Choose the most failed molecule that has never passed, and count the molecules in question."""
    inquiry.suspect_failures = NONE
    candidates = 0
    for index, witness in enumerate(witnesses):
        kinds = machine.sources[witness.source].kinds
        candidates += witness.taken * kinds
        for position in range(1, witness.taken):
            for kind in range(kinds):
                record = evidence[witness.first_row + position, kind]
                exempt = kind == witness.first_kind and position < witness.exempt_before
                if not (record.passed or exempt) and record.failures > inquiry.suspect_failures:
                    inquiry.suspect_input, inquiry.suspect_position = index, position
                    inquiry.suspect_kind, inquiry.suspect_failures = kind, record.failures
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

"""Whether a solution assumes the order of a random input instead of sensing it."""

import functools
import random
from collections.abc import Iterator
from typing import Any

import attrs
import numba
import numpy as np

from wbench.jit import pointer
from wbench_spacechem.kernel import trials
from wbench_spacechem.kernel.designs import install_all
from wbench_spacechem.kernel.factory import advance
from wbench_spacechem.kernel.pipes import MAX_SEED
from wbench_spacechem.kernel.state import Record, Records
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import name_of
from wbench_spacechem.sim.machine import empty_machine
from wbench_spacechem.sim.packing import as_records
from wbench_spacechem.sim.records import Assumption, Precognition
from wbench_spacechem.sim.simulation import SLICE_CYCLES, Simulation, SliceHook

_FEWEST_TRIALS = 2
_SEEDS_IN_A_BATCH = 64
_MOST_SEEDS_REMEMBERED = 100_000  # A check can try millions. Meeting one of them twice is rare, and harmless.
_CLEAN = "Not precognitive"


def check_precognition(winner: Simulation, budget: int, after_slice: SliceHook = None) -> Precognition:
    """Judge a simulation that has just won. The trials reuse its machine, for `budget` cycles in all."""
    machine = winner.machine
    sources = np.flatnonzero(machine.sources["kinds"] > 1)
    pipes = machine.pipes[machine.sources["pipe"][sources]]
    taken = pipes["carried"] - pipes["count"]
    if not taken.any():
        return Precognition(False, f"{_CLEAN}: it takes nothing from a random input.")
    if machine.run[0]["clock"] * _FEWEST_TRIALS > budget:
        return Precognition(
            None, f"Precognition undecided: the run is too long for the limit of {budget:,} cycles."
        )

    level_seeds = machine.sources["seed"][sources]
    inputs = np.zeros(len(sources), trials.RANDOM_INPUT)
    inputs["source"], inputs["seed_offset"] = sources, level_seeds - level_seeds[0]
    inputs["taken"], inputs["first_row"] = taken, taken.cumsum() - taken
    evidence = np.zeros((taken.sum(), machine.sources["kinds"].max()), trials.EVIDENCE)
    progress_records = np.zeros(1, trials.PROGRESS)
    progress = progress_records[0]
    # A trial may take twice the cycles of the score, which leaves out the winning cycle.
    progress["budget"], progress["last_cycle"] = budget, 2 * (winner.cycle - 1) + 1
    batches = _seed_batches(int(level_seeds[0]))
    seeds = next(batches)
    while progress["verdict"] == trials.OPEN:
        used = trials.try_seeds(
            _simulator(), machine, winner.checkpoint, progress_records, inputs, evidence, seeds, SLICE_CYCLES
        )
        seeds = seeds[used:] if used < len(seeds) else next(batches)
        if after_slice:
            after_slice()
    return attrs.evolve(_report(winner.factory, progress, budget), has_run_out=bool(progress["budget"] <= 0))


def warm_trials() -> None:
    """Compile or load the trials, and the small kernel that loads reactors."""
    machine, saved = empty_machine()
    install_all(as_records([]), machine.reactors)
    progress, inputs = np.zeros(1, trials.PROGRESS), np.zeros(0, trials.RANDOM_INPUT)
    evidence, seeds = np.zeros((0, 0), trials.EVIDENCE), np.zeros(0, np.int64)
    trials.try_seeds(_simulator(), machine, saved, progress, inputs, evidence, seeds, 0)


@functools.cache
def _simulator() -> Any:
    machine, saved = map(numba.typeof, empty_machine())
    return pointer(advance, numba.int64(machine, saved, numba.int64, numba.int64))


def _seed_batches(level_seed: int) -> Iterator[Records]:
    """The seeds that schem tries, in its order, so that close calls tend to fall the same way."""
    generator = random.Random(0)
    seen = {level_seed}
    while True:
        drawn = dict.fromkeys([generator.randint(0, MAX_SEED) for _ in range(_SEEDS_IN_A_BATCH)])
        yield np.array([seed for seed in drawn if seed not in seen], np.int64)
        if len(seen) < _MOST_SEEDS_REMEMBERED:
            seen.update(drawn)


def _report(factory: Factory, progress: Record, budget: int) -> Precognition:
    count = int(progress["trials"]) - 1
    passes, runs = progress["passes"], progress["runs"]
    matching_passes, matching_runs = progress["matching_passes"], progress["matching_runs"]
    rate = float(max(passes / max(runs, 1), matching_passes / max(matching_runs, 1)))
    if progress["verdict"] == trials.CLEAN:
        message = f"{_CLEAN}: it passes about {rate:.0%} of other input sequences, by {count:,} trials."
        return Precognition(False, message, count, rate)
    if progress["verdict"] == trials.UNDECIDED:
        return Precognition(
            None, f"Precognition undecided within the limit of {budget:,} cycles.", count, rate
        )
    assumption = None
    if progress["verdict"] == trials.LOW_RATE:
        cause = (
            f"it passed {passes} of {runs} other input sequences, and {matching_passes} of {matching_runs} "
            f"that start with the same molecule, where {trials.MIN_PASS_RATE:.0%} are needed"
        )
    else:
        sources = enumerate((b, b.source) for b, _ in factory.units if b.source)
        inputs = [(index, building, source) for index, (building, source) in sources if source.is_random]
        index, building, source = inputs[progress["suspect_input"]]
        assumption = Assumption(index, int(progress["suspect_position"]), int(progress["suspect_kind"]))
        name = name_of(factory.level, building)
        molecule = source.supplies[progress["suspect_kind"]].molecule
        cause = (
            f"it failed all {progress['suspect_failures']} times that molecule "
            f"{progress['suspect_position'] + 1} from {name} was {molecule.formula}"
        )
    return Precognition(True, f"Precognitive: {cause}.", count, rate, assumption)

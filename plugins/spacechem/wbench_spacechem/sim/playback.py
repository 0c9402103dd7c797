"""Watching a factory run: the cycles that lead up to a moment, and a profile of the whole run."""

from attrs import frozen

from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import name_of, sentence_case
from wbench_spacechem.sim.records import Failure, RunEnd, Snapshot
from wbench_spacechem.sim.simulation import Simulation, run

_PROFILE_SAMPLES = 200


@frozen
class Clip:
    """The factory after each of some consecutive cycles. `outcome` is set if the run ended among them.

    A failing cycle is left out, since it has no consistent state.
    """

    snapshots: tuple[Snapshot, ...]
    outcome: RunEnd | None

    @property
    def last(self) -> Snapshot:
        return self.snapshots[-1]


@frozen
class Profile:
    """A run's outcome, its last complete state, and the mean number of molecules in each pipe."""

    outcome: RunEnd
    last: Snapshot
    loads: tuple[float, ...]


def clip(factory: Factory, to_cycle: int, length: int) -> Clip:
    """The `length` cycles up to `to_cycle`, or up to the run's end. It is cheap to start afresh each time."""
    outcome = Simulation(factory).advance(to_cycle)
    if outcome:
        to_cycle = outcome.cycle - 1 if outcome.failure else outcome.cycle
    return Clip(_sample(factory, range(max(0, to_cycle - length), to_cycle + 1)), outcome)


def failure_after(factory: Factory, cycle: int) -> Failure | None:
    """The failure that the next cycle brings, if any."""
    outcome = Simulation(factory).advance(cycle + 1)
    return outcome.failure if outcome else None


def profile(factory: Factory, max_cycles: int) -> Profile:
    outcome = run(factory, max_cycles)
    last = outcome.cycle - 1
    # The step is prime to 10, so that samples do not all fall on the same phase of the inputs.
    step = last // _PROFILE_SAMPLES // 10 * 10 + 1
    samples = _sample(factory, range(last % step, last + 1, step))
    fills = [[len(pipe.cells) - pipe.cells.count(None) for pipe in sample.pipes] for sample in samples]
    return Profile(outcome, samples[-1], tuple(sum(pipe) / len(samples) for pipe in zip(*fills, strict=True)))


def _sample(factory: Factory, cycles: range) -> tuple[Snapshot, ...]:
    simulation = Simulation(factory)
    snapshots = []
    for cycle in cycles:
        simulation.advance(cycle)
        snapshots.append(simulation.snapshot())
    return tuple(snapshots)


def describe_deliveries(factory: Factory, now: Snapshot) -> str:
    tallies = [
        f"{name_of(factory.level, building)} has {now.delivered[unit]} of {building.target.count}"
        for unit, (building, _) in enumerate(factory.units)
        if building.target
    ]
    return f"{sentence_case(', '.join(tallies))}."

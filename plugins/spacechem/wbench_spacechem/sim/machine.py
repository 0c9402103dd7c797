"""Loading a factory into the kernel's arrays.

The kernel checks no index. Every cell here comes from a factory that `legality.build` has accepted.
"""

import functools
import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.designs import install_all
from wbench_spacechem.kernel.state import NONE, Checkpoint, Machine, Records
from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.chemistry import ELEMENTS, Cell, Molecule
from wbench_spacechem.model.level import Factory, Level, Unit
from wbench_spacechem.sim.packing import as_parcel, as_records, pack, zeros

_ROLES = {
    Role.REACTOR: state.REACTOR_ROLE,
    Role.OUTPUT: state.OUTPUT_ROLE,
    Role.RECYCLER: state.RECYCLER_ROLE,
    Role.TANK: state.TANK_ROLE,
    Role.TELEPORTER_IN: state.TELEPORTER_ROLE,
}
_MAX_INLETS, _MAX_OUTLETS = 3, 2
_BOND_LIMITS = np.zeros(state.ELEMENT_BITS + 1, np.int64)
_BOND_LIMITS[list(ELEMENTS)] = [element.bond_limit for element in ELEMENTS.values()]


def load(factory: Factory, find_loops: bool, designs: Sequence[bytes] = ()) -> tuple[Machine, Checkpoint]:
    """The arrays of a factory, whose reactors get their own designs unless others are given.

    Pipes have the indices of its links; one unused pipe and tanks follow.
    """
    source_bytes, samples, first_samples, stride = _level_tables(factory.level)
    sources = np.frombuffer(bytearray(source_bytes), state.SOURCE)
    queues = [(len(link.cells), len(link.cells) - 1) for link in factory.links] + [(0, 0)]
    inlets, outlets = _ports(factory)
    units: list[tuple[int, ...]] = []
    inside: list[Unit] = []
    reactor_units: list[int] = []
    source_pipes = []
    for number, unit in enumerate(factory.units):
        building = unit.building
        index = first_samples.get((building.x, building.y), NONE)
        if building.source:
            source_pipes.append(outlets[number][0])
        elif building.exit:
            outlets[number] = outlets[[(b.x, b.y) for b, _ in factory.units].index(building.exit)]
        elif unit.component.instructions:
            index = len(reactor_units)
            reactor_units.append(len(units))
            inside.append(unit)
        elif building.type.role is Role.TANK:
            index = len(queues)
            queues.append((state.TANK_CAPACITY, 0))
        if building.type.role in _ROLES:
            needed = building.target.count if building.target else 0
            units.append(
                (_ROLES[building.type.role], number, index, *inlets[number], *outlets[number], needed, 0)
            )

    pipes, parcels = _pipes(queues)
    sources["pipe"] = source_pipes
    run = zeros(1, state.RUN)
    run["stride"] = stride if find_loops else 0
    reactors = zeros(len(inside), state.REACTOR)
    reactors["unit"] = reactor_units
    for index, (building, _) in enumerate(inside):
        if building.type.barrier or building.type.large_output:
            features = reactors[index]["features"]
            features["barrier"], features["large_output"] = building.type.barrier, building.type.large_output
    install_all(as_records(designs or [pack(unit.component) for unit in inside]), reactors)
    machine = Machine(
        run,
        np.array(units, state.UNIT),
        reactors,
        sources,
        pipes,
        parcels,
        np.frombuffer(bytearray(samples), state.PARCEL),
        _BOND_LIMITS,
    )
    return machine, _checkpoint(machine)


def _ports(factory: Factory) -> tuple[list[list[int]], list[list[int]]]:
    """For each unit, the pipes on its in-ports and on its out-ports."""
    unused = len(factory.links)
    inlets = [[unused] * _MAX_INLETS for _ in factory.units]
    outlets = [[NONE] * _MAX_OUTLETS for _ in factory.units]
    for index, (source, out_port, _, sink, in_port) in enumerate(factory.links):
        outlets[source][out_port] = index
        if sink is not None:
            inlets[sink][in_port] = index
    return inlets, outlets


def _pipes(queues: list[tuple[int, int]]) -> tuple[Records, Records]:
    """Pipes of these capacities and latencies, and room for their parcels."""
    pipes = zeros(len(queues), state.PIPE)
    capacities, latencies = zip(*queues, strict=True)
    *bases, total = accumulate(capacities, initial=0)
    pipes["base"], pipes["capacity"], pipes["latency"] = bases, capacities, latencies
    return pipes, zeros(total, state.PARCEL)


@functools.lru_cache(maxsize=1024)
def _level_tables(level: Level) -> tuple[bytes, bytes, dict[Cell, int], int]:
    """A level's sources and samples, each building's first sample, and the inputs' common period."""
    molecules: list[Molecule] = []
    first_samples = {}
    buildings = sorted(level.buildings, key=lambda building: (building.x, building.y))
    sources = np.zeros(sum(building.source is not None for building in buildings), state.SOURCE)
    records = iter(sources)
    for building in buildings:
        if building.source or building.target:
            first_samples[building.x, building.y] = len(molecules)
        if source := building.source:
            record = next(records)
            record["period"], record["seed"] = source.period, source.seed
            record["first_sample"], record["kinds"] = len(molecules), len(source.supplies)
            record["copies"][: len(source.supplies)] = [supply.copies for supply in source.supplies]
            molecules += [supply.molecule for supply in source.supplies]
        elif building.target:
            molecules.append(building.target.molecule)
    samples = np.array([as_parcel(molecule) for molecule in molecules], state.PARCEL)
    stride = min(math.lcm(*sources["period"].tolist()), state.NEVER)
    return sources.tobytes(), samples.tobytes(), first_samples, stride


def empty_machine() -> tuple[Machine, Checkpoint]:
    """Arrays of the right types, with which a kernel has nothing to do but to compile."""
    kinds = (state.UNIT, state.REACTOR, state.SOURCE, state.PIPE, state.PARCEL, state.PARCEL)
    machine = Machine._make([zeros(1, state.RUN), *(zeros(0, kind) for kind in kinds), _BOND_LIMITS])
    return machine, _checkpoint(machine)


def _checkpoint(machine: Machine) -> Checkpoint:
    copied = (machine.units, machine.reactors, machine.pipes, machine.parcels)
    return Checkpoint(*[zeros(len(array), array.dtype) for array in copied])

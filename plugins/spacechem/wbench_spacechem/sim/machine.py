"""Loading a factory into the kernel's arrays, and reading molecules back.

The kernel checks no index. Every cell here comes from a factory that `legality.build` has accepted.
"""

import functools
import math
from itertools import accumulate
from typing import Any

import numpy as np

from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.state import NONE, ROWS, Checkpoint, Machine, Record, Records
from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.chemistry import ELEMENTS, Atom, Cell, Molecule
from wbench_spacechem.model.factory import Factory, Unit
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import BOND_ADDERS, BOND_REMOVERS, FeatureKind, Op

_COMMANDS: dict[Op, int] = {op: getattr(state, op.name) for op in Op if op not in (Op.ARROW, Op.START)}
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


def _offset(dtype: Any, *path: str) -> int:
    """Where a nested field begins in a record's bytes."""
    return int(dtype.fields[path[0]][1]) + _offset(dtype[path[0]], *path[1:]) if path else 0


# A reactor is filled in as bytes, since numpy takes a microsecond to assign each field.
_SLOT_OFFSETS = np.arange(state.CELLS).reshape(-1, ROWS) * state.SLOT.itemsize
_SLOTS = [(_offset(state.REACTOR, waldo, "program") + _SLOT_OFFSETS).tolist() for waldo in ("red", "blue")]
_START_CELLS = [_offset(state.REACTOR, waldo, "start_cell") for waldo in ("red", "blue")]
_START_HEADINGS = [_offset(state.REACTOR, waldo, "start_heading") for waldo in ("red", "blue")]
_FEATURE_OFFSETS = {name: _offset(state.REACTOR, "features", name) for name in state.FEATURES.names or ()}
_ARROW, _COMMAND, _BRANCH, _ELEMENT = (_offset(state.SLOT, name) for name in state.SLOT.names or ())


def load(factory: Factory, find_loops: bool) -> tuple[Machine, Checkpoint]:
    """The arrays of a factory. Pipes have the indices of its links; one unused pipe and tanks follow."""
    source_bytes, samples, first_samples, stride = _level_tables(factory.level)
    sources = np.frombuffer(bytearray(source_bytes), state.SOURCE)
    queues = [(len(link.cells), len(link.cells) - 1) for link in factory.links] + [(0, 0)]
    inlets, outlets = _ports(factory)
    units: list[tuple[int, ...]] = []
    reactors = bytearray()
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
            reactors += _reactor(unit)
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
    run = _zeros(1, state.RUN)
    run["stride"] = stride if find_loops else 0
    machine = Machine(
        run,
        np.array(units, state.UNIT),
        np.frombuffer(reactors, state.REACTOR),
        sources,
        pipes,
        parcels,
        np.frombuffer(bytearray(samples), state.PARCEL),
        _BOND_LIMITS,
    )
    machine.reactors["unit"] = reactor_units
    copied = (machine.units, machine.reactors, pipes, parcels)
    return machine, Checkpoint(*[_zeros(len(array), array.dtype) for array in copied])


def position(cell: int) -> Cell:
    return divmod(int(cell), ROWS)


def read_atom(cell: int, code: int) -> Atom:
    bonds = int(code) >> state.BOND_SHIFT
    right, down = (bonds >> state.BOND_WIDTH * way & state.BOND_MASK for way in (state.RIGHT, state.DOWN))
    return Atom(*position(cell), int(code) & state.ELEMENT_BITS, right, down)


def read_molecule(cells: int, atoms: Records) -> Molecule:
    found = [read_atom(cell, atoms[cell]) for cell in range(len(atoms)) if cells >> cell & 1]
    return Molecule(tuple(sorted(found, key=lambda atom: (atom.y, atom.x))))


def read_parcel(parcel: Record) -> Molecule:
    return read_molecule(int(parcel["cells"]), parcel["atoms"])


def _zeros(count: int, dtype: np.dtype[np.void]) -> Records:
    """Like `np.zeros`, which walks through every nested field and so takes several times as long."""
    return np.frombuffer(bytearray(count * dtype.itemsize), dtype)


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
    pipes = _zeros(len(queues), state.PIPE)
    capacities, latencies = zip(*queues, strict=True)
    *bases, total = accumulate(capacities, initial=0)
    pipes["base"], pipes["capacity"], pipes["latency"] = bases, capacities, latencies
    return pipes, _zeros(total, state.PARCEL)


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
    samples = np.array([_parcel(molecule) for molecule in molecules], state.PARCEL)
    stride = min(math.lcm(*sources["period"].tolist()), state.NEVER)
    return sources.tobytes(), samples.tobytes(), first_samples, stride


def _parcel(molecule: Molecule) -> tuple[int, int, list[int]]:
    atoms = [0] * state.PARCEL_CELLS
    for x, y, element, right, down in molecule.atoms:
        cell = x * ROWS + y
        atoms[cell] |= element
        for direction, step, order in ((state.RIGHT, ROWS, right), (state.DOWN, 1, down)):
            if order:
                atoms[cell] |= order << state.BOND_SHIFT + state.BOND_WIDTH * direction
                atoms[cell + step] |= order << state.BOND_SHIFT + state.BOND_WIDTH * (
                    direction ^ state.REVERSE
                )
    return sum([1 << atom.x * ROWS + atom.y for atom in molecule.atoms]), 0, atoms


def _reactor(unit: Unit) -> bytearray:
    data = bytearray(state.REACTOR.itemsize)
    arrow, start, sense = Op.ARROW, Op.START, Op.SENSE
    for waldo, op, x, y, direction, element in unit.component.instructions:
        slot = _SLOTS[waldo][x][y]
        if direction is None:
            data[slot + _COMMAND] = _COMMANDS[op]
        elif op is arrow:
            data[slot + _ARROW] = direction + 1
        elif op is start:
            data[_START_CELLS[waldo]], data[_START_HEADINGS[waldo]] = x * ROWS + y, direction
        else:
            data[slot + _COMMAND], data[slot + _BRANCH] = _COMMANDS[op], direction
            data[slot + _ELEMENT] = element if op is sense else 0
    features = [(kind, x * ROWS + y) for kind, x, y in unit.component.features]
    tunnels = ["second_tunnel", "first_tunnel"]
    for kind, cell in features:
        if kind in _FEATURE_OFFSETS:
            data[_FEATURE_OFFSETS[kind]] = cell
        elif kind is FeatureKind.TUNNEL:
            data[_FEATURE_OFFSETS[tunnels.pop()]] = cell
    for name, kinds in (("adders", BOND_ADDERS), ("removers", BOND_REMOVERS)):
        pairs = _bond_pairs([cell for kind, cell in features if kind in kinds])
        data[_FEATURE_OFFSETS[name] : _FEATURE_OFFSETS[name] + 1 + len(pairs)] = (len(pairs) // 2, *pairs)
    data[_FEATURE_OFFSETS["barrier"]] = unit.building.type.barrier
    data[_FEATURE_OFFSETS["large_output"]] = unit.building.type.large_output
    return data


def _bond_pairs(bonders: list[int]) -> list[int]:
    """Each bonder in priority order with its right and lower neighbours, those in priority order too."""
    pairs: list[int] = []
    for cell in bonders:
        for other in bonders:
            if other == cell + ROWS:
                pairs += cell, state.RIGHT
            elif other == cell + 1 and other % ROWS:
                pairs += cell, state.DOWN
    return pairs

"""Between the model's reactors and molecules and the kernel's records of them.

Outside the kernels a design is the bytes of its record.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.state import DESIGN, PROGRAM, ROWS, SLOT, Record, Records
from wbench_spacechem.model.chemistry import Atom, Cell, Molecule
from wbench_spacechem.model.solution import (
    DIRECTED_OPS,
    Component,
    Direction,
    Feature,
    FeatureKind,
    Instruction,
    Op,
    Waldo,
)

COMMAND_CODES: dict[Op, int] = {op: getattr(state, op.name) for op in Op if op is not Op.ARROW}
_OPS = {code: op for op, code in COMMAND_CODES.items()}
_FEATURE_CODES: dict[FeatureKind, int] = {kind: getattr(state, kind.name) for kind in FeatureKind}
_FEATURE_KINDS = {code: kind for kind, code in _FEATURE_CODES.items()}
_BOND_SHIFTS = [state.BOND_SHIFT + state.BOND_WIDTH * direction for direction in Direction]


def _offset(dtype: Any, *path: str) -> int:
    """Where a nested field begins in a record's bytes."""
    return int(dtype.fields[path[0]][1]) + _offset(dtype[path[0]], *path[1:]) if path else 0


# A design is filled in as bytes, since numpy takes a microsecond to assign each field.
_PROGRAMS = [_offset(DESIGN, "programs") + waldo * PROGRAM.itemsize for waldo in Waldo]
_CELL_OFFSETS = np.arange(state.CELLS).reshape(-1, ROWS) * SLOT.itemsize
_SLOTS = [(program + _offset(PROGRAM, "slots") + _CELL_OFFSETS).tolist() for program in _PROGRAMS]
_STARTS = [program + _offset(PROGRAM, "start") for program in _PROGRAMS]
_ARROW, _COMMAND, _BRANCH, _ELEMENT = (_offset(SLOT, name) for name in SLOT.names or ())
_COUNT, _KINDS, _CELLS = (_offset(DESIGN, "features", name) for name in ("count", "kinds", "cells"))


def pack(component: Component) -> bytes:
    """The design of a legal reactor."""
    data = bytearray(DESIGN.itemsize)
    arrow, start, sense = Op.ARROW, Op.START, Op.SENSE
    for waldo, op, x, y, direction, element in component.instructions:
        slot = _SLOTS[waldo][x][y]
        if direction is None:
            data[slot + _COMMAND] = COMMAND_CODES[op]
        elif op is arrow:
            data[slot + _ARROW] = direction + 1
        else:
            data[slot + _COMMAND], data[slot + _BRANCH] = COMMAND_CODES[op], direction
            if op is sense:
                data[slot + _ELEMENT] = element
            elif op is start:
                data[_STARTS[waldo]] = x * ROWS + y
    data[_COUNT] = len(component.features)
    for index, (kind, x, y) in enumerate(component.features):
        data[_KINDS + index], data[_CELLS + index] = _FEATURE_CODES[kind], x * ROWS + y
    return bytes(data)


def unpack(design: bytes, component: Component) -> Component:
    """The reactor with this design's programs and features."""
    [record] = as_records([design])
    listed = record["features"]
    kinds, cells = (listed[name][: listed["count"]].tolist() for name in ("kinds", "cells"))
    features = [
        Feature(_FEATURE_KINDS[kind], *position(cell)) for kind, cell in zip(kinds, cells, strict=True)
    ]
    instructions = [each for waldo in Waldo for each in _instructions(waldo, record["programs"][waldo])]
    return evolve(component, instructions=tuple(instructions), features=tuple(features))


def as_records(designs: Sequence[bytes]) -> Records:
    return np.frombuffer(bytearray().join(designs), DESIGN)


def zeros(count: int, dtype: np.dtype[np.void]) -> Records:
    """Like `np.zeros`, which walks through every nested field and so takes several times as long."""
    return np.frombuffer(bytearray(count * dtype.itemsize), dtype)


def count_symbols(designs: Sequence[bytes]) -> int:
    slots = as_records(designs)["programs"]["slots"]
    starts = len(designs) * len(Waldo)
    return int(np.count_nonzero(slots["arrow"]) + np.count_nonzero(slots["command"]) - starts)


def position(cell: int) -> Cell:
    return divmod(int(cell), ROWS)


def as_parcel(molecule: Molecule) -> tuple[int, int, list[int]]:
    """The fields of a `PARCEL`."""
    atoms = [0] * state.PARCEL_CELLS
    for x, y, element, right, down in molecule.atoms:
        cell = x * ROWS + y
        atoms[cell] |= element
        for direction, step, order in ((state.RIGHT, ROWS, right), (state.DOWN, 1, down)):
            if order:
                atoms[cell] |= order << _BOND_SHIFTS[direction]
                atoms[cell + step] |= order << _BOND_SHIFTS[direction ^ state.REVERSE]
    return sum([1 << (atom.x * ROWS + atom.y) for atom in molecule.atoms]), 0, atoms


def read_atom(cell: int, code: int) -> Atom:
    right, down = ((int(code) >> _BOND_SHIFTS[way]) & state.BOND_MASK for way in (state.RIGHT, state.DOWN))
    return Atom(*position(cell), int(code) & state.ELEMENT_BITS, right, down)


def read_molecule(cells: int, atoms: Records) -> Molecule:
    found = [read_atom(cell, atoms[cell]) for cell in range(len(atoms)) if (cells >> cell) & 1]
    return Molecule(tuple(sorted(found, key=lambda atom: (atom.y, atom.x))))


def read_parcel(parcel: Record) -> Molecule:
    return read_molecule(int(parcel["cells"]), parcel["atoms"])


def _instructions(waldo: Waldo, program: Record) -> Iterator[Instruction]:
    for cell, (arrow, command, branch, element) in enumerate(program["slots"].tolist()):
        if command:
            direction = Direction(branch) if _OPS[command] in DIRECTED_OPS else None
            yield Instruction(waldo, _OPS[command], *position(cell), direction, element)
        if arrow:
            yield Instruction(waldo, Op.ARROW, *position(cell), Direction(arrow - 1))

"""Between a solution's reactors and designs. Outside the kernels a design is the bytes of its record."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.state import ROWS, Record, Records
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
from wbench_spacechem.search.designs import layout
from wbench_spacechem.search.designs.layout import DESIGN

COMMAND_CODES: dict[Op, int] = {
    op: layout.START if op is Op.START else getattr(state, op.name) for op in Op if op is not Op.ARROW
}
_OPS = {code: op for op, code in COMMAND_CODES.items()}
_FEATURE_CODES: dict[FeatureKind, int] = {kind: getattr(layout, kind.name) for kind in FeatureKind}
_FEATURE_KINDS = {code: kind for kind, code in _FEATURE_CODES.items()}


def pack(component: Component, lenders: int) -> bytes:
    """The design of a legal reactor."""
    designs = np.zeros(1, DESIGN)
    programs, features = designs["programs"][0], designs["features"][0]
    arrows, commands, branches, elements = (programs["slots"][name] for name in state.SLOT.names or ())
    for waldo, op, x, y, direction, element in component.instructions:
        at = (int(waldo), x * ROWS + y)
        if op is Op.ARROW:
            arrows[at] = (direction or 0) + 1
        else:
            commands[at], branches[at] = COMMAND_CODES[op], direction or 0
            elements[at] = element if op is Op.SENSE else 0
    programs["start"] = (commands == layout.START).argmax(axis=1)
    programs["symbols"] = np.count_nonzero(arrows, axis=1) + np.count_nonzero(commands, axis=1) - 1
    features["count"] = count = len(component.features)
    features["kinds"][:count] = [_FEATURE_CODES[feature.kind] for feature in component.features]
    features["cells"][:count] = [x * ROWS + y for _, x, y in component.features]
    designs["lenders"] = lenders
    return designs.tobytes()


def as_records(designs: Sequence[bytes]) -> Records:
    return np.frombuffer(bytearray().join(designs), DESIGN)


def count_symbols(designs: Sequence[bytes]) -> int:
    return int(as_records(designs)["programs"]["symbols"].sum())


def lenders_of(designs: Sequence[bytes]) -> int:
    return int(np.bitwise_or.reduce(as_records(designs)["lenders"]))


def unpack(design: bytes, component: Component) -> Component:
    """The reactor with this design's programs and features."""
    [record] = as_records([design])
    listed = record["features"]
    kinds, cells = (listed[name][: listed["count"]].tolist() for name in ("kinds", "cells"))
    features = [
        Feature(_FEATURE_KINDS[kind], *divmod(cell, ROWS)) for kind, cell in zip(kinds, cells, strict=True)
    ]
    instructions = [each for waldo in Waldo for each in _instructions(waldo, record["programs"][waldo])]
    return evolve(component, instructions=tuple(instructions), features=tuple(features))


def _instructions(waldo: Waldo, program: Record) -> Iterator[Instruction]:
    for cell, (arrow, command, branch, element) in enumerate(program["slots"].tolist()):
        if command:
            direction = Direction(branch) if _OPS[command] in DIRECTED_OPS else None
            yield Instruction(waldo, _OPS[command], *divmod(cell, ROWS), direction, element)
        if arrow:
            yield Instruction(waldo, Op.ARROW, *divmod(cell, ROWS), Direction(arrow - 1))

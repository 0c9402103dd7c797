"""A design is one reactor's two programs and its features. Every reactor is loaded from one."""

from wbench.kit import entry, inlined, routine
from wbench.kit.primitives import copy, same, widened
from wbench_spacechem.kernel.boards import board, only
from wbench_spacechem.kernel.state import (
    BLUE,
    BONDER,
    BONDER_MINUS,
    BONDER_PLUS,
    CELLS,
    DOWN,
    FUSER,
    RED,
    RIGHT,
    ROWS,
    SENSOR,
    SPLITTER,
    TUNNEL,
    Record,
    Records,
)


@entry
def install_all(designs: Records, reactors: Records) -> None:
    for index in range(len(reactors)):
        install(designs[index], reactors[index])


@routine
def install(design: Record, reactor: Record) -> None:
    for waldo, program in ((reactor.red, design.programs[RED]), (reactor.blue, design.programs[BLUE])):
        copy(waldo.program, program.slots)
        waldo.start_cell, waldo.start_heading = program.start, program.slots[program.start].branch
    if not same(design.features, reactor.features.listed):
        _install_features(design.features, reactor.features)


@routine
def _install_features(features: Record, installed: Record) -> None:
    copy(installed.listed, features)
    installed.adders.count = installed.removers.count = 0
    has_tunnel = False
    for index in range(features.count):
        kind, cell = features.kinds[index], features.cells[index]
        if kind == SENSOR:
            installed.sensor = cell
        elif kind == FUSER:
            installed.fuser = cell
        elif kind == SPLITTER:
            installed.splitter = cell
        elif kind == TUNNEL and has_tunnel:
            installed.second_tunnel = cell
        elif kind == TUNNEL:
            installed.first_tunnel, has_tunnel = cell, True
        else:
            _pair_bonder(features, index, installed)


@routine
def features_fit(features: Record) -> bool:
    """Whether all are wholly inside the reactor, and none overlaps another."""
    taken = board(0, 0)
    for index in range(features.count):
        cell = widened(features.cells[index])
        last = cell + ROWS if FUSER <= features.kinds[index] <= SPLITTER else cell
        if last >= CELLS or taken & (only(cell) | only(last)):
            return False
        taken |= only(cell) | only(last)
    return True


@inlined
def _pair_bonder(features: Record, index: int, installed: Record) -> None:
    """Pair a bonder with its right and lower neighbours, in their order of priority."""
    kind, cell = features.kinds[index], features.cells[index]
    for other in range(features.count):
        other_kind, apart = features.kinds[other], features.cells[other] - cell
        if other_kind <= BONDER_MINUS and (apart == ROWS or (apart == 1 and cell % ROWS < ROWS - 1)):
            for pairs, one_way in ((installed.adders, BONDER_PLUS), (installed.removers, BONDER_MINUS)):
                if kind in (BONDER, one_way) and other_kind in (BONDER, one_way):
                    pair = pairs.pairs[pairs.count]
                    pair.cell, pair.direction = cell, RIGHT if apart == ROWS else DOWN
                    pairs.count += 1

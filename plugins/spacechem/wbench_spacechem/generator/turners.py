"""Ferries on the shortest loops, as in players' fast solutions: they turn their load into the output zone.

Hardly any inputs suit such a loop. So the loop is drawn first, and the load then meets an input that fits.
"""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from wbench_spacechem.generator.ferries import Ferry, draw_partner, in_zone, moved, open_cells, path_through
from wbench_spacechem.model.chemistry import Cell, Molecule
from wbench_spacechem.model.solution import (
    INPUT_OPS,
    OUT_ZONE_X,
    OUTPUT_OPS,
    REACTOR_WIDTH,
    ZONE_SIZE,
    Direction,
    Op,
)

_LONGEST_LOOP = 12
_LEFTMOST_GRAB = 2
_WAY_BACK = 4  # Cells for the output, the start, the input and the grab.
_TURNING_SHARE, _EARLY_TURNING_SHARE = 0.6, 0.1  # Of the free cells after the joining, and before it.
_STEPS = tuple(direction.step for direction in Direction)


class _Load(NamedTuple):
    """Atoms' cells, and those of them that can take another bond."""

    cells: list[Cell]
    ends: list[Cell]

    def moved(self, dx: int, dy: int) -> "_Load":
        return _Load(moved(self.cells, dx, dy), moved(self.ends, dx, dy))

    def turned(self, pivot: Cell, op: Op) -> "_Load":
        (x, y), sign = pivot, 1 if op is Op.ROTATE_CW else -1
        return _Load(*([(x - sign * (v - y), y + sign * (u - x)) for u, v in cells] for cells in self))


class _Input(NamedTuple):
    zone: int
    molecule: Molecule
    load: _Load


def turners(
    rng: Random, palettes: Mapping[int, Sequence[Molecule]], output: int, rows: int
) -> Iterator[tuple[Ferry | None, dict[int, list[Molecule]]]]:
    """Endless tries, each with its inputs by zone, for an output zone of so many rows. Most do not fit."""
    choices = {zone: [_input(zone, it) for it in molecules] for zone, molecules in palettes.items()}
    grips = [
        (it, cell)
        for each in choices.values()
        for it in each
        for cell in it.load.cells
        if cell[0] >= _LEFTMOST_GRAB
    ]
    while True:
        carried, grab = rng.choice(grips)
        inputs = {zone: [rng.choice(molecules)] for zone, molecules in palettes.items()}
        partner = draw_partner(rng, list(palettes), carried.zone)
        partners = [carried] if partner == carried.zone else choices[partner]
        ferry, met = _turner(rng, _loop(rng, grab), carried, partners, output, rows) or (None, carried)
        yield ferry, inputs | {it.zone: [it.molecule] for it in (carried, met)}


def _turner(
    rng: Random, loop: list[Cell], carried: _Input, partners: Sequence[_Input], output: int, rows: int
) -> tuple[Ferry, _Input] | None:
    """With the partner to which it bonds its load."""
    load, commands, top = carried.load, {loop[0]: Op.GRAB}, ZONE_SIZE * output
    meeting = None
    for last, cell, ahead in zip(loop, loop[1:-_WAY_BACK], loop[2:], strict=False):
        before, load = load, load.moved(cell[0] - last[0], cell[1] - last[1])
        if meeting and all(OUT_ZONE_X <= x < REACTOR_WIDTH and top <= y < top + rows for x, y in load.cells):
            commands |= {cell: Op.DROP, ahead: OUTPUT_OPS[output]}
            return Ferry(carried.zone, loop, commands, meeting.bonders, rng.choice(loop)), meeting.partner
        if not (meeting or last in commands) and (meeting := _meeting(rng, before, load, partners, rows)):
            commands |= {last: INPUT_OPS[meeting.partner.zone], cell: Op.BOND_ADD}
            load = load._replace(cells=load.cells + meeting.partner.load.cells)
        elif rng.random() < (_TURNING_SHARE if meeting else _EARLY_TURNING_SHARE):
            commands[cell] = rng.choice((Op.ROTATE_CW, Op.ROTATE_CCW))
            load = load.turned(cell, commands[cell])
    return None


class _Meeting(NamedTuple):
    partner: _Input
    bonders: list[Cell]


def _meeting(
    rng: Random, before: _Load, load: _Load, partners: Sequence[_Input], rows: int
) -> _Meeting | None:
    """A partner that can arrive a step ahead of the load, and make a product with it that fits the zone."""
    taken = {*before.cells, *load.cells}
    end_beside = {(x + dx, y + dy): (x, y) for x, y in load.ends for dx, dy in _STEPS}
    reached = set(end_beside)
    near = [it for it in partners if not reached.isdisjoint(it.load.ends) and taken.isdisjoint(it.load.cells)]
    rng.shuffle(near)
    for partner in near:
        narrow, wide = sorted(max(it) - min(it) for it in zip(*load.cells, *partner.load.cells, strict=True))
        if narrow < ZONE_SIZE and wide < rows:
            end = rng.choice([it for it in partner.load.ends if it in reached])
            return _Meeting(partner, [end_beside[end], end])
    return None


def _input(zone: int, molecule: Molecule) -> _Input:
    atoms = in_zone(molecule, zone)
    return _Input(zone, molecule, _Load([atom[:2] for atom in atoms], open_cells(atoms)))


def _loop(rng: Random, grab: Cell) -> list[Cell]:
    """A rectangle from a cell on its left side to the output zones' first column."""
    x, y = grab
    height, way = rng.randint(1, _LONGEST_LOOP // 2 - (OUT_ZONE_X - x)), rng.choice((-1, 1))
    out = y + way * max(rng.randint(0, height), rng.randint(0, height))
    back = out - way * height
    return path_through([grab, (x, out), (OUT_ZONE_X, out), (OUT_ZONE_X, back), (x, back), grab])

"""The machines with which evolution begins: one waldo carries a molecule from an input to an output.

They are drawn without care for collisions, since the kernel runs each before it walks from it.
"""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from wbench_spacechem.model.chemistry import ELEMENTS, Atom, Cell, Molecule
from wbench_spacechem.model.program import headings
from wbench_spacechem.model.solution import (
    BONDERS,
    INPUT_OPS,
    OUT_ZONE_X,
    OUTPUT_OPS,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    ZONE_SIZE,
    Component,
    Direction,
    Feature,
    FeatureKind,
    Instruction,
    Op,
    Waldo,
)

_CELLS = [(x, y) for x in range(REACTOR_WIDTH) for y in range(REACTOR_HEIGHT)]
_DIRECTIONS = tuple(Direction)
_INSIDE = frozenset(_CELLS)
_JOINING_SHARE = 0.95  # Of the tries. Few of these fit.


class Ferry(NamedTuple):
    """`loop` begins and ends where the waldo grabs from `zone`. `site` is a cell for a sensor or a fuser."""

    zone: int
    loop: list[Cell]
    commands: dict[Cell, Op]
    bonders: list[Cell]
    site: Cell
    branch: Sequence[Instruction] = ()


def draw_ferry(rng: Random, inputs: Mapping[int, Sequence[Molecule]], outputs: Sequence[int]) -> Ferry | None:
    """For these inputs, by zone, and these output zones. It is None if this try does not fit."""
    if len(inputs.get(0, ())) > 1:
        return _sorter(rng, *inputs[0])
    zone = rng.choice(list(inputs))
    partner = draw_partner(rng, list(inputs), zone)
    return _carrier(rng, inputs, zone, partner if rng.random() < _JOINING_SHARE else None, outputs)


def draw_partner(rng: Random, zones: Sequence[int], zone: int) -> int:
    """Seldom the same input twice, if there is another."""
    return rng.choices(zones, [1 if it == zone else 4 for it in zones])[0]


def as_reactor(rng: Random, features: Sequence[FeatureKind], ferry: Ferry) -> Component | None:
    """It is None if the ferry's symbols or features do not fit."""
    if len(set(ferry.loop)) < len(ferry.loop) - 1 or not _INSIDE.issuperset(ferry.loop):
        return None
    loop, placed = ferry.loop, _features(rng, features, ferry)
    covered = [cell for feature in placed for cell in feature.cells]
    if (
        len(set(covered)) < len(covered)
        or not _INSIDE.issuperset(covered)
        or ferry.commands.keys() & loop[-3:-1]
    ):
        return None
    commands = ferry.commands | {loop[0]: Op.GRAB, loop[-2]: INPUT_OPS[ferry.zone]}
    instructions = (
        *_arrows(loop),
        *(Instruction(Waldo.RED, op, *cell) for cell, op in commands.items()),
        *ferry.branch,
        Instruction(Waldo.RED, Op.START, *loop[-3], headings(loop)[-2]),
        Instruction(Waldo.BLUE, Op.START, *rng.choice(_CELLS), rng.choice(_DIRECTIONS)),
    )
    return Component("", 0, 0, instructions, placed)


def _carrier(
    rng: Random,
    inputs: Mapping[int, Sequence[Molecule]],
    zone: int,
    partner: int | None,
    outputs: Sequence[int],
) -> Ferry | None:
    """On its way it bonds the molecule to one from the `partner` zone, if there is one.

    For two outputs it sets its load down across both, and cuts it there.
    """
    load = in_zone(inputs[zone][0], zone)
    grab = meeting = rng.choice(load)[:2]
    bonders: list[Cell] = []
    if partner is not None:
        other = in_zone(inputs[partner][0], partner)
        if not (open_cells(load) and open_cells(other)):
            return None
        end, bonders = rng.choice(open_cells(load)), _beside(rng, rng.choice(open_cells(other)))
        dx, dy = bonders[1][0] - end[0], bonders[1][1] - end[1]
        meeting = grab[0] + dx, grab[1] + dy
        load = [*(atom._replace(x=atom.x + dx, y=atom.y + dy) for atom in load), *other]
    # Anywhere in the zone, so that there may be room for what later edits bond to it.
    cells = [atom[:2] for atom in load]
    across, down = (range(-min(it), ZONE_SIZE - max(it)) for it in zip(*cells, strict=True))
    cuts = [atom for atom in load if atom.down == 1 == sum(it.down for it in load if it.y == atom.y)]
    if not (across and (down if len(outputs) == 1 else cuts) and len(set(cells)) == len(cells)):
        return None
    dx, endings = OUT_ZONE_X + rng.choice(across), [OUTPUT_OPS[it] for it in outputs]
    if len(outputs) == 1:
        dy = ZONE_SIZE * outputs[0] + rng.choice(down)
    else:
        cut = rng.choice(cuts)
        dy = ZONE_SIZE - 1 - cut.y
        bonders += [(cut.x + dx, ZONE_SIZE - 1), (cut.x + dx, ZONE_SIZE)]
        endings.insert(0, Op.BOND_REMOVE)
    drop = meeting[0] + dx, meeting[1] + dy
    corners = [grab]
    for x, y in (meeting, drop, _beside(rng, drop)[1], grab):
        corners += [rng.choice([(x, corners[-1][1]), (corners[-1][0], y)]), (x, y)]
    loop = path_through(corners)
    commands = dict(zip(loop[loop.index(drop) :], [Op.DROP, *endings], strict=False))
    if partner is not None:
        if loop.index(meeting) < 2:
            return None
        commands |= {loop[loop.index(meeting) - 1]: INPUT_OPS[partner], meeting: Op.BOND_ADD}
    return Ferry(zone, loop, commands, bonders or _beside(rng, grab), rng.choice(loop))


def _sorter(rng: Random, usual: Molecule, twin: Molecule) -> Ferry:
    """It holds the atom in which a random input's molecules differ, and takes each to its own output."""
    [held] = set(usual.atoms) - set(twin.atoms)
    x, y = held.x, held.y
    xs = [atom.x for atom in usual.atoms]
    far, low = x + OUT_ZONE_X + rng.randrange(-min(xs), ZONE_SIZE - max(xs)), y + ZONE_SIZE
    loop = path_through([(x, y), (far, y), (far, low), (x, low), (x, y)])
    commands = {
        (far, y): Op.DROP,
        (far, y + 1): Op.OUTPUT_PSI,
        (far, low): Op.DROP,
        (far - 1, low): Op.OUTPUT_OMEGA,
    }
    sense = Instruction(Waldo.RED, Op.SENSE, far - 1, y, Direction.DOWN, held.element)
    branch = _arrows(path_through([(far - 1, y + 1), (far - 1, low - 1), (far, low - 1)]))
    return Ferry(0, loop, commands, _beside(rng, rng.choice(loop)), (far - 1, y), (sense, *branch))


def _features(rng: Random, kinds: Sequence[FeatureKind], ferry: Ferry) -> tuple[Feature, ...]:
    """Spare bonders make a square with the ferry's first two."""
    (x, y), (u, v) = pair = ferry.bonders[:2]
    side = rng.choice((-1, 1))
    cells = iter([*ferry.bonders, *moved(pair, side * (v - y), side * (u - x))])
    return tuple(Feature(kind, *(next(cells) if kind in BONDERS else ferry.site)) for kind in kinds)


def in_zone(molecule: Molecule, zone: int) -> list[Atom]:
    return [atom._replace(y=atom.y + ZONE_SIZE * zone) for atom in molecule.atoms]


def open_cells(atoms: Sequence[Atom]) -> list[Cell]:
    """Those of the atoms that can take another bond."""
    spare = {(atom.x, atom.y): ELEMENTS[atom.element].bond_limit for atom in atoms}
    for one, other, order in Molecule(tuple(atoms)).bonds:
        spare[one] -= order
        spare[other] -= order
    return [cell for cell in spare if spare[cell]]


def _beside(rng: Random, cell: Cell) -> list[Cell]:
    return [cell, *moved([cell], *rng.choice(_DIRECTIONS).step)]


def moved(cells: Iterable[Cell], dx: int, dy: int) -> list[Cell]:
    return [(x + dx, y + dy) for x, y in cells]


def path_through(corners: Sequence[Cell]) -> list[Cell]:
    cells = [corners[0]]
    for x, y in corners:
        while cells[-1] != (x, y):
            u, v = cells[-1]
            cells.append((u + (x > u) - (x < u), v + (y > v) - (y < v)))
    return cells


def _arrows(cells: Sequence[Cell]) -> list[Instruction]:
    """One on every cell. The search's tidying keeps those that turn the waldo."""
    steps = zip(cells, headings(cells), strict=False)
    return [Instruction(Waldo.RED, Op.ARROW, *cell, heading) for cell, heading in steps]

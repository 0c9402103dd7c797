"""A reactor's molecules: their bonds, and their list in order of age."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.boards import Board, board, first, load, only, store, without_first
from wbench_spacechem.kernel.state import BOND_MASK, BOND_SHIFT, BOND_WIDTH, NONE, REVERSE, STEPS, Record

_RIGHT_AND_LEFT = 0b00110011
_LOW_HALF = 0b1111


@inlined
def bond(atom: int, direction: int) -> int:
    return atom >> BOND_SHIFT + BOND_WIDTH * direction & BOND_MASK


@inlined
def bond_total(atom: int) -> int:
    """The sum of an atom's four bond orders, added two at a time in the halves of a byte."""
    bonds = atom >> BOND_SHIFT
    pairs = (bonds & _RIGHT_AND_LEFT) + (bonds >> BOND_WIDTH & _RIGHT_AND_LEFT)
    return (pairs & _LOW_HALF) + (pairs >> 2 * BOND_WIDTH)


@inlined
def change_bond(reactor: Record, cell: int, direction: int, change: int) -> None:
    reactor.atoms[cell] += change << BOND_SHIFT + BOND_WIDTH * direction
    reactor.atoms[cell + STEPS[direction]] += change << BOND_SHIFT + BOND_WIDTH * (direction ^ REVERSE)


@inlined
def has_atom(reactor: Record, cell: int) -> bool:
    return bool(load(reactor.occupied) & only(cell))


@inlined
def molecule_at(reactor: Record, cell: int) -> int:
    """The index of the molecule on a cell, or NONE."""
    here = only(cell)
    if load(reactor.occupied) & here:
        for index in range(reactor.count):
            if load(reactor.molecules[index]) & here:
                return index
    return NONE


@inlined
def append(reactor: Record, cells: Board) -> None:
    store(reactor.molecules[reactor.count], cells)
    reactor.count += 1


@inlined
def remove(reactor: Record, index: int) -> Board:
    """Take a molecule off the list. Its atoms stay, and grips are stale until `regrip`."""
    cells = load(reactor.molecules[index])
    reactor.count -= 1
    for later in range(index, reactor.count):
        store(reactor.molecules[later], load(reactor.molecules[later + 1]))
    return cells


@routine
def regrip(reactor: Record) -> None:
    """A waldo that holds something holds whichever molecule is now beneath it."""
    for waldo in (reactor.red, reactor.blue):
        if waldo.grip != NONE:
            waldo.grip = molecule_at(reactor, waldo.cell)


@routine
def connected(reactor: Record, cell: int) -> Board:
    """The cells that bonds join to an atom."""
    found = board(0, 0)
    pending = only(cell)
    while pending:
        cell = first(pending)
        found |= only(cell)
        pending = without_first(pending)
        for direction in range(4):
            if bond(reactor.atoms[cell], direction):
                pending |= only(cell + STEPS[direction]) & ~found
    return found


@inlined
def note_fault(reactor: Record, action: int, waldo: Record, cell: int, other: int, at: int) -> None:
    """Note that the atom on `cell` met the atom on `other`, or a wall, on the cell `at`."""
    fault = reactor.fault
    fault.action, fault.blue, fault.atom = action, waldo.is_blue, reactor.atoms[cell]
    fault.cell, fault.other, fault.at = cell, other, at

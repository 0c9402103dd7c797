"""Molecules: their bonds, a reactor's list of them in order of age, and whether two are the same."""

from wbench.kit import inlined, routine
from wbench.kit.primitives import lowest_bit
from wbench_spacechem.kernel.boards import Board, board, first, has_bit, load, only, store, without_first
from wbench_spacechem.kernel.state import (
    BOND_MASK,
    BOND_SHIFT,
    BOND_WIDTH,
    DIRECTIONS,
    ELEMENT_BITS,
    NONE,
    REVERSE,
    STEPS,
    Record,
)

_RIGHT_AND_LEFT = 0b00110011
_LOW_HALF = 0b1111


@inlined
def bond(atom: int, direction: int) -> int:
    return (atom >> (BOND_SHIFT + BOND_WIDTH * direction)) & BOND_MASK


@inlined
def bond_total(atom: int) -> int:
    """The sum of an atom's four bond orders, added two at a time in the halves of a byte."""
    bonds = atom >> BOND_SHIFT
    pairs = (bonds & _RIGHT_AND_LEFT) + ((bonds >> BOND_WIDTH) & _RIGHT_AND_LEFT)
    return (pairs & _LOW_HALF) + (pairs >> (2 * BOND_WIDTH))


@inlined
def change_bond(reactor: Record, cell: int, direction: int, change: int) -> None:
    reactor.atoms[cell] += change << (BOND_SHIFT + BOND_WIDTH * direction)
    reactor.atoms[cell + STEPS[direction]] += change << (BOND_SHIFT + BOND_WIDTH * (direction ^ REVERSE))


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
        for direction in range(DIRECTIONS):
            if bond(reactor.atoms[cell], direction):
                pending |= only(cell + STEPS[direction]) & ~found
    return found


@inlined
def note_fault(reactor: Record, action: int, waldo: Record, cell: int, other: int, at: int) -> None:
    """Note that the atom on `cell` met the atom on `other`, or a wall, on the cell `at`."""
    fault = reactor.fault
    fault.action, fault.blue, fault.atom = action, waldo.is_blue, reactor.atoms[cell]
    fault.cell, fault.other, fault.at = cell, other, at


@inlined
def identical(one: Record, other: Record) -> bool:
    """Whether two parcels have the same atoms on the same cells."""
    return one.cells == other.cells and same_atoms(one, other, board(one.cells, 0))


@inlined
def same_atoms(one: Record, other: Record, cells: Board) -> bool:
    """Whether two parcels, or two reactors, agree on these cells."""
    while cells:
        if one.atoms[first(cells)] != other.atoms[first(cells)]:
            return False
        cells = without_first(cells)
    return True


@routine
def isomorphic(parcel: Record, target: Record, run: Record) -> bool:
    """Map the parcel's atoms onto the target's one by one, going back when one has no place.

    Each atom keeps its bond total and its bonds to the atoms before it. A full map therefore covers every
    bond of the atoms that it reaches, and so the whole of the connected target.
    """
    size = _order_along_bonds(parcel, run)
    depth = mapped = used = 0
    run.options[0] = target.cells
    while depth >= 0:
        cell = run.order[depth]
        if run.options[depth] == 0:
            depth -= 1
            if depth >= 0:
                mapped ^= 1 << run.order[depth]
                used ^= 1 << run.image[run.order[depth]]
            continue
        image = lowest_bit(run.options[depth])
        run.options[depth] ^= 1 << image
        atom, candidate = parcel.atoms[cell], target.atoms[image]
        if (atom ^ candidate) & ELEMENT_BITS or bond_total(atom) != bond_total(candidate):
            continue
        depth += 1
        if depth == size:
            return True
        run.image[cell] = image
        mapped |= 1 << cell
        used |= 1 << image
        run.options[depth] = _places(parcel, target, run, run.order[depth], mapped) & ~used
    return False


@inlined
def _order_along_bonds(parcel: Record, run: Record) -> int:
    """List the atoms so that each is bonded to an earlier one, and count them."""
    run.order[0] = lowest_bit(parcel.cells)
    seen = 1 << run.order[0]
    done, size = 0, 1
    while done < size:
        cell = run.order[done]
        done += 1
        for direction in range(DIRECTIONS):
            neighbour = cell + STEPS[direction]
            if bond(parcel.atoms[cell], direction) and not has_bit(seen, neighbour):
                seen |= 1 << neighbour
                run.order[size] = neighbour
                size += 1
    return size


@inlined
def _places(parcel: Record, target: Record, run: Record, cell: int, mapped: int) -> int:
    """The target's cells that are bonded to the images of an atom's mapped neighbours as it is to them."""
    places: int = target.cells
    for direction in range(DIRECTIONS):
        order = bond(parcel.atoms[cell], direction)
        if order and has_bit(mapped, cell + STEPS[direction]):
            image = run.image[cell + STEPS[direction]]
            around = 0
            for side in range(DIRECTIONS):
                if bond(target.atoms[image], side) == order:
                    around |= 1 << (image + STEPS[side])
            places &= around
    return places

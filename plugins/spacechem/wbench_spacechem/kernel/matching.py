"""Whether two molecules are the same graph of elements and bond orders."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.boards import Board, board, first, without_first
from wbench_spacechem.kernel.molecules import bond, bond_total
from wbench_spacechem.kernel.state import ELEMENT_BITS, STEPS, Record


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
        image = first(board(run.options[depth], 0))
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
    run.order[0] = first(board(parcel.cells, 0))
    seen = 1 << run.order[0]
    done, size = 0, 1
    while done < size:
        cell = run.order[done]
        done += 1
        for direction in range(4):
            neighbour = cell + STEPS[direction]
            if bond(parcel.atoms[cell], direction) and not seen >> neighbour & 1:
                seen |= 1 << neighbour
                run.order[size] = neighbour
                size += 1
    return size


@inlined
def _places(parcel: Record, target: Record, run: Record, cell: int, mapped: int) -> int:
    """The target's cells that are bonded to the images of an atom's mapped neighbours as it is to them."""
    places: int = target.cells
    for direction in range(4):
        order = bond(parcel.atoms[cell], direction)
        if order and mapped >> cell + STEPS[direction] & 1:
            image = run.image[cell + STEPS[direction]]
            around = 0
            for side in range(4):
                if bond(target.atoms[image], side) == order:
                    around |= 1 << image + STEPS[side]
            places &= around
    return places

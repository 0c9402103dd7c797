"""Laying a compound out in a zone."""

from random import Random

from wbench_spacechem.generator.compounds import Compound
from wbench_spacechem.generator.names import name_compound
from wbench_spacechem.model.chemistry import Atom, Cell, Molecule
from wbench_spacechem.model.solution import ZONE_SIZE, Direction

Shape = dict[int, Cell]
"""Each atom's cell in a zone."""

_TRIES = 30
_ZONE = frozenset((x, y) for x in range(ZONE_SIZE) for y in range(ZONE_SIZE))
_MIDDLE = ((1, 1), (2, 1), (1, 2), (2, 2))
_STEPS = tuple(direction.step for direction in Direction)


def draw_shape(rng: Random, compound: Compound) -> Shape | None:
    """A shape with the most bonded atom in the middle of the zone, or None if none was found."""
    atoms = compound.piece(max(compound.bonds, key=lambda atom: len(compound.bonds[atom])))
    for _ in range(_TRIES):
        shape = {atoms[0]: rng.choice(_MIDDLE)}
        for atom in atoms[1:]:
            [(x, y)] = [shape[neighbour] for neighbour in compound.bonds[atom] if neighbour in shape]
            around = [(x + dx, y + dy) for dx, dy in _STEPS]
            if not (free := [cell for cell in around if cell in _ZONE and cell not in shape.values()]):
                break
            shape[atom] = rng.choice(free)
        else:
            return shape
    return None


def as_molecule(compound: Compound, shape: Shape) -> Molecule:
    atom_in = {cell: atom for atom, cell in shape.items()}

    def order(atom: int, cell: Cell) -> int:
        return compound.order(atom, atom_in[cell]) if cell in atom_in else 0

    atoms = [
        Atom(x, y, compound.elements[atom], order(atom, (x + 1, y)), order(atom, (x, y + 1)))
        for atom, (x, y) in shape.items()
    ]
    return Molecule(tuple(sorted(atoms, key=lambda atom: (atom.y, atom.x))), name_compound(compound))

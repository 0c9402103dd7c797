"""Laying a compound out in a zone."""

from collections.abc import Iterator
from random import Random

from attrs import evolve

from wbench_spacechem.generator.compounds import Compound, compound_of
from wbench_spacechem.generator.names import name_compound
from wbench_spacechem.model.chemistry import Atom, Cell, Molecule
from wbench_spacechem.model.solution import ZONE_SIZE, Direction

Shape = dict[int, Cell]
"""Each atom's cell."""

_STEPS = tuple(direction.step for direction in Direction)
_DRAWINGS = 12


def draw_shape(rng: Random, compound: Compound, rows: int = ZONE_SIZE) -> Shape | None:
    """A random shape in the top left corner of a zone, or None if the compound fits in no way."""
    atoms = compound.piece(max(compound.bonds, key=lambda atom: len(compound.bonds[atom])))

    def completed(shape: Shape) -> Shape | None:
        if len(shape) == len(atoms):
            return shape
        atom = atoms[len(shape)]
        placed = [shape[it] for it in compound.bonds[atom] if it in shape]
        around = [{(x + dx, y + dy) for dx, dy in _STEPS} for x, y in placed]
        free = sorted(set.intersection(*around) - set(shape.values()))
        for cell in rng.sample(free, len(free)):
            larger = shape | {atom: cell}
            width, height = _size(larger)
            if width <= ZONE_SIZE and height <= rows and (whole := completed(larger)):
                return whole
        return None

    shape = completed({atoms[0]: (0, 0)})
    return shape and _in_corner(shape)


def placements(shape: Shape) -> Iterator[Shape]:
    """A shape in the corner, moved to each place in the zone."""
    width, height = _size(shape)
    for dx in range(ZONE_SIZE - width + 1):
        for dy in range(ZONE_SIZE - height + 1):
            yield _moved(shape, dx, dy)


def as_molecule(compound: Compound, shape: Shape) -> Molecule:
    atom_in = {cell: atom for atom, cell in shape.items()}

    def order(atom: int, cell: Cell) -> int:
        return compound.order(atom, atom_in[cell]) if cell in atom_in else 0

    atoms = [
        Atom(x, y, compound.elements[atom], order(atom, (x + 1, y)), order(atom, (x, y + 1)))
        for atom, (x, y) in shape.items()
    ]
    return Molecule(tuple(sorted(atoms, key=lambda atom: (atom.y, atom.x))))


def named(molecule: Molecule) -> Molecule:
    return evolve(molecule, name=name_compound(compound_of(molecule)))


def redrawn(rng: Random, molecule: Molecule, rows: int = ZONE_SIZE) -> Molecule:
    """A product in the middle of its zone, bent unlike the shape in which it was made, which is a hint."""
    compound = compound_of(molecule)
    made = {number: (atom.x, atom.y) for number, atom in enumerate(molecule.atoms)}
    drawings = [draw_shape(rng, compound, rows) or made for _ in range(_DRAWINGS)]
    shape = max(drawings, key=lambda drawing: _unlikeness(drawing, made))
    width, height = _size(shape)
    return named(as_molecule(compound, _moved(shape, (ZONE_SIZE - width) // 2, (rows - height) // 2)))


def _unlikeness(one: Shape, other: Shape) -> int:
    """The pairs of atoms that are nearer in one shape than in the other."""

    def distances(shape: Shape) -> list[int]:
        cells = [shape[atom] for atom in sorted(shape)]
        return [(x - u) ** 2 + (y - v) ** 2 for x, y in cells for u, v in cells]

    return sum(here != there for here, there in zip(distances(one), distances(other), strict=True))


def _size(shape: Shape) -> tuple[int, int]:
    xs, ys = zip(*shape.values(), strict=True)
    return max(xs) - min(xs) + 1, max(ys) - min(ys) + 1


def _in_corner(shape: Shape) -> Shape:
    left, top = map(min, zip(*shape.values(), strict=True))
    return _moved(shape, -left, -top)


def _moved(shape: Shape, dx: int, dy: int) -> Shape:
    return {atom: (x + dx, y + dy) for atom, (x, y) in shape.items()}

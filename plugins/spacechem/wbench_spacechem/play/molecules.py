"""Molecules as text. Everything stands beside its coordinates, so nothing needs counting."""

import textwrap
from collections.abc import Sequence

from wbench_spacechem.model.chemistry import Atom, Molecule
from wbench_spacechem.model.naming import at

_BONDS_ACROSS = " -=#"
_DIAGRAM_PITCH = 6


def indent(text: str) -> str:
    return textwrap.indent(text, "  ")


def list_molecule(molecule: Molecule) -> str:
    """A molecule on one line."""
    atoms = " ".join(f"{atom.symbol}{at(atom)}" for atom in molecule.atoms)
    bonds = " ".join(f"{at(one)}{_BONDS_ACROSS[order]}{at(other)}" for one, other, order in molecule.bonds)
    return f"atoms {atoms}; bonds {bonds}" if bonds else f"atom {atoms}"


def diagram(atoms: Sequence[Atom]) -> str:
    """The atoms and bonds in their rows and columns, which are numbered."""
    by_cell = {(atom.x, atom.y): atom for atom in atoms}
    xs, ys = (range(min(values), max(values) + 1) for values in zip(*by_cell, strict=True))
    lines = ["     " + "".join(f"x={x}".ljust(_DIAGRAM_PITCH) for x in xs)]
    for y in ys:
        symbols, below = f"y={y}  ", "     "
        for x in xs:
            atom = by_cell.get((x, y))
            symbol, right, down = (atom.symbol, atom.right, atom.down) if atom else (".", 0, 0)
            symbols += f"{symbol} ".ljust(_DIAGRAM_PITCH - 1, _BONDS_ACROSS[right]) + " "
            below += ("|" * down).ljust(_DIAGRAM_PITCH)
        lines += [symbols, below]
    return "\n".join(line.rstrip() for line in lines if line.strip())


def describe_molecule(molecule: Molecule, rows_down: int = 0) -> str:
    moved = Molecule(tuple(atom._replace(y=atom.y + rows_down) for atom in molecule.atoms))
    name = molecule.formula + (f" ({molecule.name})" if molecule.name else "")
    return f"{name}: {list_molecule(moved)}" + (f"\n{indent(diagram(moved.atoms))}" if moved.bonds else "")

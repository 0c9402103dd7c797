"""Elements and molecules."""

import csv
import re
from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from attrs import field, frozen

Cell = tuple[int, int]
"""(x, y) from the top left, with y growing downwards."""


class Element(NamedTuple):
    number: int
    symbol: str
    bond_limit: int


ELEMENTS: dict[int, Element] = {
    int(row["number"]): Element(int(row["number"]), row["symbol"], int(row["bond_limit"]))
    for row in csv.DictReader(
        (files("wbench_spacechem") / "data/elements.csv").read_text("utf-8").splitlines()
    )
}

_ATOM = re.compile(r"([0-3])([0-7])([0-9]{1,3})([0-3])([0-3])")


class Atom(NamedTuple):
    """An atom, with the order of its bonds to the right and downwards (0 for none)."""

    x: int
    y: int
    element: int
    right: int = 0
    down: int = 0

    @property
    def symbol(self) -> str:
        return ELEMENTS[self.element].symbol


@frozen
class Molecule:
    """Connected atoms, in reading order."""

    atoms: tuple[Atom, ...]
    name: str = field(default="", eq=False)

    @property
    def formula(self) -> str:
        """The elements and their counts, carbon and hydrogen first if there is carbon: `CH4`."""
        counts = Counter(atom.symbol for atom in self.atoms)
        first = ("C", "H") if "C" in counts else ()
        symbols = sorted(counts, key=lambda symbol: (symbol not in first, symbol))
        return "".join(f"{symbol}{counts[symbol] if counts[symbol] > 1 else ''}" for symbol in symbols)

    @property
    def bonds(self) -> tuple[tuple[Cell, Cell, int], ...]:
        """Every bond as (left or upper cell, other cell, order)."""
        return tuple(
            ((atom.x, atom.y), other, order)
            for atom in self.atoms
            for other, order in (((atom.x + 1, atom.y), atom.right), ((atom.x, atom.y + 1), atom.down))
            if order
        )


def parse_molecule(text: str, rows: int = 4) -> Molecule:
    """Read a level's `name;formula;atom;atom…` string, which must fit a zone of `rows` rows."""
    name, *fields = text.split(";")
    atoms = []
    for code in fields[1:]:
        match = _ATOM.fullmatch(code)
        if not match or int(match[2]) >= rows or int(match[3]) not in ELEMENTS:
            raise ValueError(f"molecule {name!r}: {code!r} is no atom of a 4 x {rows} zone")
        atoms.append(Atom(*map(int, match.groups())))
    molecule = Molecule(tuple(sorted(atoms, key=lambda atom: (atom.y, atom.x))), name)
    cells = {(atom.x, atom.y) for atom in atoms}
    if not atoms or len(cells) < len(atoms):
        raise ValueError(f"molecule {name!r} needs at least one atom, and at most one in a cell")
    if any(other not in cells for _, other, _ in molecule.bonds):
        raise ValueError(f"molecule {name!r} has a bond to an empty cell")
    if not _is_connected(molecule):
        raise ValueError(f"molecule {name!r} is in several pieces, which is not simulated")
    return molecule


def _is_connected(molecule: Molecule) -> bool:
    pieces = {(atom.x, atom.y): {(atom.x, atom.y)} for atom in molecule.atoms}
    for one, other, _ in molecule.bonds:
        merged = pieces[one] | pieces[other]
        pieces.update(dict.fromkeys(merged, merged))
    return all(len(piece) == len(pieces) for piece in pieces.values())

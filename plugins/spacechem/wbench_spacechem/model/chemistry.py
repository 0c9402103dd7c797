"""Elements and molecules."""

import csv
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

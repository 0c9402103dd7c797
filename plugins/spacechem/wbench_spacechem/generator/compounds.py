"""Compounds: atoms and bonds without positions. None has a ring."""

from collections.abc import Iterable
from random import Random

from attrs import Factory, define

from wbench_spacechem.model.chemistry import ELEMENTS

NUMBERS = {element.symbol: number for number, element in ELEMENTS.items()}
MAX_ORDER = 3

_BY_VALENCE = ("He Li Ne Na Mg Ar", "H F Cl Br I", "O S Se", "B Al N P As", "C Si Ge")
VALENCES = {NUMBERS[symbol]: valence for valence, row in enumerate(_BY_VALENCE) for symbol in row.split()}
"""The bonds that each element gets here, which is never above the game's limit. Metals stay single atoms."""

_SKELETON = {"C": 36, "N": 12, "O": 12, "S": 6, "Si": 4, "P": 4, "B": 3, "Al": 1, "Ge": 1, "As": 1, "Se": 1}
_ENDS = {"H": 16, "F": 3, "Cl": 4, "Br": 2, "I": 1}
_LONE = {"H": 8, "O": 8, "C": 4, "N": 4, "S": 3, "F": 2, "Cl": 2, "Si": 1, "P": 1, "B": 1}
_SKELETON_WEIGHTS = (4, 4, 5, 2)
"""For a skeleton of 0, 1, 2 and 3 atoms."""
_LONE_SHARE = 0.6
_KINDS_OF_END = 3
_ORDER_WEIGHTS = (5, 4, 4)
_TRIPLE_BONDERS = {NUMBERS["C"], NUMBERS["N"]}
_DOUBLE_BONDERS = {*_TRIPLE_BONDERS, NUMBERS["S"]}


@define
class Compound:
    """Numbered atoms, which may be in several pieces. `bonds[one][other]` is a bond's order."""

    elements: dict[int, int] = Factory(dict)
    bonds: dict[int, dict[int, int]] = Factory(dict)

    def __len__(self) -> int:
        return len(self.elements)

    def add_atom(self, element: int) -> int:
        atom = max(self.elements, default=-1) + 1
        self.elements[atom], self.bonds[atom] = element, {}
        return atom

    def add(self, other: "Compound") -> dict[int, int]:
        """Add a copy of another, and give the new number of each of its atoms."""
        copies = {atom: self.add_atom(element) for atom, element in other.elements.items()}
        for atom, copy in copies.items():
            self.bonds[copy] = {copies[neighbour]: order for neighbour, order in other.bonds[atom].items()}
        return copies

    def order(self, one: int, other: int) -> int:
        return self.bonds[one].get(other, 0)

    def change_bond(self, one: int, other: int, change: int) -> None:
        if order := self.order(one, other) + change:
            self.bonds[one][other] = self.bonds[other][one] = order
        else:
            del self.bonds[one][other], self.bonds[other][one]

    def bond_total(self, atom: int) -> int:
        return sum(self.bonds[atom].values())

    def open_valence(self, atom: int) -> int:
        return VALENCES[self.elements[atom]] - self.bond_total(atom)

    def room_between(self, one: int, other: int) -> int:
        """How far their bond can rise. Few elements form multiple bonds with anything but oxygen."""
        pair = {self.elements[one], self.elements[other]}
        can_be_double = pair <= _DOUBLE_BONDERS or NUMBERS["O"] in pair
        highest = MAX_ORDER if pair <= _TRIPLE_BONDERS else 2 if can_be_double else 1
        return min(self.open_valence(one), self.open_valence(other), highest - self.order(one, other))

    def open_atoms(self) -> list[int]:
        return [atom for atom in self.elements if self.open_valence(atom)]

    def piece(self, atom: int) -> list[int]:
        """The atoms that are connected to this one, each after a neighbour."""
        found = [atom]
        for reached in found:
            found += [neighbour for neighbour in self.bonds[reached] if neighbour not in found]
        return found

    def pieces(self) -> list["Compound"]:
        found: list[Compound] = []
        for atom in self.elements:
            if not any(atom in piece.elements for piece in found):
                found.append(self.part(self.piece(atom)))
        return found

    def part(self, atoms: Iterable[int]) -> "Compound":
        """A copy of whole pieces, whose atoms keep their numbers."""
        elements = {atom: self.elements[atom] for atom in atoms}
        return Compound(elements, {atom: dict(self.bonds[atom]) for atom in elements})

    def copy(self) -> "Compound":
        return self.part(self.elements)

    def key(self) -> str:
        """Equal for two single pieces just if an output takes one for the other."""
        rarest = max(self.elements.values())
        return min(self._spell(atom, None) for atom, element in self.elements.items() if element == rarest)

    def _spell(self, atom: int, parent: int | None) -> str:
        branches = [
            f"{order}:{self._spell(it, atom)}" for it, order in self.bonds[atom].items() if it != parent
        ]
        return f"{self.elements[atom]}({' '.join(sorted(branches))})"


def lone_atom(element: int) -> Compound:
    return Compound({0: element}, {0: {}})


def draw_compound(rng: Random, max_atoms: int, radical_share: float) -> Compound:
    """A single atom, a molecule whose valences are all used, or a radical, which has one open atom."""
    skeleton_atoms = rng.choices(range(len(_SKELETON_WEIGHTS)), _SKELETON_WEIGHTS)[0]
    is_radical = rng.random() < radical_share
    if not skeleton_atoms:
        return lone_atom(_pick(rng, _LONE)) if rng.random() < _LONE_SHARE else _pair_of_ends(rng)
    while True:
        compound = _skeleton(rng, skeleton_atoms)
        open_ends = [atom for atom in compound.elements for _ in range(compound.open_valence(atom))]
        if is_radical and open_ends:
            radical = rng.choice(open_ends)
            for _ in range(rng.randint(1, min(open_ends.count(radical), MAX_ORDER))):
                open_ends.remove(radical)
        if len(compound) + len(open_ends) <= max_atoms:
            break
    ends = [_pick(rng, _ENDS) for _ in range(_KINDS_OF_END)]
    for atom in open_ends:
        compound.change_bond(atom, compound.add_atom(rng.choice(ends)), 1)
    return compound


def _skeleton(rng: Random, atoms: int) -> Compound:
    compound = lone_atom(_pick(rng, _SKELETON))
    while len(compound) < atoms and (open_atoms := compound.open_atoms()):
        parent, atom = rng.choice(open_atoms), compound.add_atom(_pick(rng, _SKELETON))
        highest = compound.room_between(parent, atom)
        compound.change_bond(parent, atom, rng.choices(range(1, highest + 1), _ORDER_WEIGHTS[:highest])[0])
    return compound


def _pair_of_ends(rng: Random) -> Compound:
    compound = lone_atom(_pick(rng, _ENDS))
    compound.change_bond(0, compound.add_atom(rng.choice((NUMBERS["H"], compound.elements[0]))), 1)
    return compound


def _pick(rng: Random, weights: dict[str, int]) -> int:
    return NUMBERS[rng.choices(list(weights), list(weights.values()))[0]]

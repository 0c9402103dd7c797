"""Compounds: atoms and bonds without positions, and random ones to serve as inputs."""

from collections.abc import Collection, Mapping
from random import Random

from attrs import Factory, define

from wbench_spacechem.generator.elements import HIGHEST_ORDERS, NUMBERS, VALENCES
from wbench_spacechem.model.chemistry import Molecule

_SKELETON = {"C": 30, "N": 14, "O": 12, "S": 8, "Si": 6, "P": 6, "B": 6}
_ENDS = {"H": 10, "F": 5, "Cl": 5}
_SKELETON_SIZES = {1: 5, 2: 5, 3: 3, 4: 1}
_ORDER_WEIGHTS = (5, 4, 3)
_LONE_SHARE, _PAIR_SHARE, _RADICAL_SHARE = 0.15, 0.05, 0.5


@define
class Compound:
    """Numbered atoms. `bonds[one][other]` is a bond's order."""

    elements: dict[int, int] = Factory(dict)
    bonds: dict[int, dict[int, int]] = Factory(dict)

    def __len__(self) -> int:
        return len(self.elements)

    def add_atom(self, element: int) -> int:
        atom = len(self)
        self.elements[atom], self.bonds[atom] = element, {}
        return atom

    def add_bond(self, one: int, other: int, order: int) -> None:
        self.bonds[one][other] = self.bonds[other][one] = order

    def order(self, one: int, other: int) -> int:
        return self.bonds[one].get(other, 0)

    def open_valence(self, atom: int) -> int:
        """Negative for an atom with more than its usual bonds."""
        return VALENCES[self.elements[atom]] - sum(self.bonds[atom].values())

    def open_atoms(self) -> list[int]:
        return [atom for atom in self.elements if self.open_valence(atom)]

    def has_ring(self) -> bool:
        return sum(map(len, self.bonds.values())) >= 2 * len(self)

    def surroundings(self) -> str:
        """Each atom's element and bonds: equal for equal compounds, and rarely for others."""
        bonds = ([(order, self.elements[other]) for other, order in it.items()] for it in self.bonds.values())
        return repr(sorted(zip(self.elements.values(), map(sorted, bonds), strict=True)))

    def piece(self, atom: int) -> list[int]:
        """The atoms that are connected to this one, each after a neighbour."""
        found = [atom]
        for reached in found:
            found += [neighbour for neighbour in self.bonds[reached] if neighbour not in found]
        return found


def compound_of(molecule: Molecule) -> Compound:
    """Its atoms are numbered in the molecule's order."""
    compound = Compound()
    numbers = {(atom.x, atom.y): compound.add_atom(atom.element) for atom in molecule.atoms}
    for one, other, order in molecule.bonds:
        compound.add_bond(numbers[one], numbers[other], order)
    return compound


def draw_compound(rng: Random, symbols: Collection[str], most_atoms: int) -> Compound:
    """A single atom, a molecule whose valences are all used, or a radical, which has one open atom.

    The elements are among `symbols`, which must have one that forms chains and one that ends them.
    """
    compound, kind = Compound(), rng.random()
    if kind < _LONE_SHARE:
        compound.add_atom(_pick(rng, _SKELETON | _ENDS, symbols))
        return compound
    if kind < _LONE_SHARE + _PAIR_SHARE:
        one, other = (compound.add_atom(_pick(rng, _ENDS, symbols)) for _ in range(2))
        compound.add_bond(one, other, 1)
        return compound
    is_radical = rng.random() < _RADICAL_SHARE
    while True:
        compound = _skeleton(rng, symbols)
        open_ends = [atom for atom in compound.elements for _ in range(compound.open_valence(atom))]
        if is_radical and open_ends:
            radical = rng.choice(open_ends)
            for _ in range(rng.randint(1, min(open_ends.count(radical), 2))):
                open_ends.remove(radical)
        if len(compound) + len(open_ends) <= most_atoms:
            break
    for atom in open_ends:
        compound.add_bond(atom, compound.add_atom(_pick(rng, _ENDS, symbols)), 1)
    return compound


def _skeleton(rng: Random, symbols: Collection[str]) -> Compound:
    [size] = rng.choices(list(_SKELETON_SIZES), list(_SKELETON_SIZES.values()))
    compound = Compound()
    compound.add_atom(_pick(rng, _SKELETON, symbols))
    while len(compound) < size and (open_atoms := compound.open_atoms()):
        pair = rng.choice(open_atoms), compound.add_atom(_pick(rng, _SKELETON, symbols))
        highest = min(min(compound.open_valence(it), HIGHEST_ORDERS[compound.elements[it]]) for it in pair)
        [order] = rng.choices(range(1, highest + 1), _ORDER_WEIGHTS[:highest])
        compound.add_bond(*pair, order)
    return compound


def _pick(rng: Random, weights: Mapping[str, int], symbols: Collection[str]) -> int:
    choices = [symbol for symbol in weights if symbol in symbols]
    return NUMBERS[rng.choices(choices, [weights[symbol] for symbol in choices])[0]]

"""What is left of a level without its names, elements, counts, zones and shapes."""

import hashlib
from collections.abc import Callable, Hashable

from wbench_spacechem.generator.compounds import compound_of
from wbench_spacechem.model.buildings import Building
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.level import Level

_ROUNDS = 6

_Place = tuple[int, int]
"""A molecule's number, and an atom's within it."""


def structure_of(level: Level) -> str:
    """Equal for levels with the same graphs of atoms and bonds, and the same atoms alike in element.

    Each atom's label is refined by those of its neighbours, its molecule and its element, which is the
    Weisfeiler-Lehman test. It may rarely take two structures for one, and never one for two.
    """
    roles = [pair for building in level.buildings for pair in _molecules(building)]
    compounds = [compound_of(molecule) for molecule, _ in roles]
    labels = {(number, atom): roles[number][1] for number, it in enumerate(compounds) for atom in it.elements}

    def element(place: _Place) -> int:
        return compounds[place[0]].elements[place[1]]

    for _ in range(_ROUNDS):
        by_molecule, by_element = _pooled(labels, lambda place: place[0]), _pooled(labels, element)
        labels = {
            (number, atom): _digest(
                label,
                sorted(
                    (order, labels[number, other]) for other, order in compounds[number].bonds[atom].items()
                ),
                by_molecule[number],
                by_element[element((number, atom))],
            )
            for (number, atom), label in labels.items()
        }
    return _digest(sorted(labels.values()))


def _molecules(building: Building) -> list[tuple[Molecule, str]]:
    if building.source:
        return [(it.molecule, f"input of {len(building.source.supplies)}") for it in building.source.supplies]
    return [(building.target.molecule, "output")] if building.target else []


def _pooled(labels: dict[_Place, str], group_of: Callable[[_Place], Hashable]) -> dict[Hashable, str]:
    groups: dict[Hashable, list[str]] = {}
    for place, label in labels.items():
        groups.setdefault(group_of(place), []).append(label)
    return {group: _digest(sorted(members)) for group, members in groups.items()}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

"""What is left of a level without its names, elements, counts, zones and shapes."""

import hashlib
from collections.abc import Callable, Hashable

from wbench_spacechem.generator.compounds import Compound
from wbench_spacechem.generator.reactions import Reaction

_ROUNDS = 6


def structure_of(reaction: Reaction) -> str:
    """Equal for reactions with the same graphs of atoms and bonds, and the same atoms alike in element.

    Each atom's label is refined by those of its neighbours, its molecule and its element, which is the
    Weisfeiler-Lehman test. It may rarely take two structures for one, and never one for two.
    """
    zones = [reagent.zone for reagent in reaction.reagents]
    roles = [(it.compound, f"input of {zones.count(it.zone)}") for it in reaction.reagents]
    roles += [(it.compound, "output") for it in reaction.products.values()]
    whole, labels, molecules = Compound(), {}, {}
    for molecule, (compound, role) in enumerate(roles):
        for atom in whole.add(compound).values():
            labels[atom], molecules[atom] = role, molecule
    for _ in range(_ROUNDS):
        by_molecule, by_element = _pooled(labels, molecules.get), _pooled(labels, whole.elements.get)
        labels = {
            atom: _digest(
                label,
                sorted((order, labels[neighbour]) for neighbour, order in whole.bonds[atom].items()),
                by_molecule[molecules[atom]],
                by_element[whole.elements[atom]],
            )
            for atom, label in labels.items()
        }
    return _digest(sorted(labels.values()), str(reaction.feature))


def _pooled(labels: dict[int, str], group_of: Callable[[int], Hashable]) -> dict[Hashable, str]:
    groups: dict[Hashable, list[str]] = {}
    for atom, label in labels.items():
        groups.setdefault(group_of(atom), []).append(label)
    return {group: _digest(sorted(members)) for group, members in groups.items()}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

"""What may come into a reactor's input zone."""

from collections.abc import Collection
from random import Random

from attrs import frozen

from wbench_spacechem.generator.compounds import draw_compound
from wbench_spacechem.generator.elements import NUMBERS
from wbench_spacechem.generator.shapes import as_molecule, draw_shape, placements
from wbench_spacechem.model.chemistry import Molecule

KIN = (("H", "F"), ("F", "Cl"), ("O", "S"), ("O", "S"), ("C", "Si"), ("N", "P"), ("N", "B"))
"""Elements of one valence, in which the two molecules of a random input may differ."""

_FAVOURITES = {"H": 4, "C": 4, "N": 2, "O": 2}
_COMPOUNDS = 40


@frozen(kw_only=True)
class Feed:
    """With a single molecule and no `elements`, it is an earlier reactor's product, which no player sees.

    Attributes:
        molecules: From which evolution starts.
        elements: For its edits, each as often as it is to be drawn.
        needed: An element that the input must have, or 0.
        twin: If the input is random, what its second molecule has in place of the one needed atom.
        period: The cycles between two molecules at best.
    """

    molecules: list[Molecule]
    elements: tuple[int, ...] = ()
    most_atoms: int = 0
    needed: int = 0
    twin: int = 0
    period: float

    def supplies(self, molecule: Molecule) -> list[Molecule]:
        """What the input gives, if this is its molecule."""
        if not self.twin:
            return [molecule]
        atoms = (it._replace(element=self.twin) if it.element == self.needed else it for it in molecule.atoms)
        return [molecule, Molecule(tuple(atoms))]


def draw_feed(
    rng: Random,
    symbols: Collection[str],
    most_atoms: int,
    period: float,
    needed: str = "",
    twin: str = "",
    most_first_atoms: int = 5,
) -> Feed:
    """An input that evolution chooses, from these elements. It begins with up to `most_first_atoms`."""
    molecules: list[Molecule] = []
    compounds = 0
    while compounds < _COMPOUNDS:
        compound = draw_compound(rng, symbols, min(most_atoms, most_first_atoms))
        count = list(compound.elements.values()).count(NUMBERS.get(needed, 0))
        is_suitable = count == 1 if twin else count > 0 or not needed
        if is_suitable and (shape := draw_shape(rng, compound)):
            molecules += [as_molecule(compound, pose) for pose in placements(shape)]
            compounds += 1
    return Feed(
        molecules=molecules,
        elements=tuple(NUMBERS[it] for it in sorted(symbols) for _ in range(_FAVOURITES.get(it, 1))),
        most_atoms=most_atoms,
        needed=NUMBERS.get(needed, 0),
        twin=NUMBERS.get(twin, 0),
        period=period,
    )

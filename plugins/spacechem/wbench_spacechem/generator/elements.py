"""The bonds that elements have in real molecules."""

from wbench_spacechem.model.chemistry import ELEMENTS

NUMBERS = {element.symbol: number for number, element in ELEMENTS.items()}

_BY_VALENCE = {1: "H F Cl", 2: "O S", 3: "B N P", 4: "C Si"}
VALENCES = {NUMBERS[symbol]: valence for valence, row in _BY_VALENCE.items() for symbol in row.split()}
"""The elements of generated levels, each with its usual number of bonds."""

_HIGH_VALENCES = {NUMBERS["N"]: (5,), NUMBERS["P"]: (5,), NUMBERS["S"]: (4, 6)}

_BY_ORDER = {2: "O S B P Si", 3: "C N"}
HIGHEST_ORDERS = {NUMBERS[symbol]: order for order, row in _BY_ORDER.items() for symbol in row.split()}
"""For the elements that form more than single bonds."""

_LONE_ATOM, _HIGH_VALENCE, _FOREIGN_ELEMENT = 0.5, 0.4, 4.0


def oddness_of(element: int, bonds: int) -> float:
    """How unlike an atom is to one of a real molecule, in missing bonds."""
    if element not in VALENCES:
        return _FOREIGN_ELEMENT
    if bonds == 0:
        return _LONE_ATOM
    off_high = [_HIGH_VALENCE + abs(bonds - valence) for valence in _HIGH_VALENCES.get(element, ())]
    return min([abs(bonds - VALENCES[element]), *off_high])

import re
from random import Random

import pytest

from wbench_spacechem.generator.compounds import Compound, draw_compound
from wbench_spacechem.generator.elements import NUMBERS
from wbench_spacechem.generator.names import MAX_NAME_LENGTH, full_name, name_compound


def compound(text):
    """Atoms in a chain, with branches in brackets, `=` before a double bond and `#` before a triple one."""
    made, stems, order = Compound(), [None], 1
    for token in re.findall(r"[A-Z][a-z]?|.", text):
        if token == "(":
            stems.append(stems[-1])
        elif token == ")":
            stems.pop()
        elif token in "=#":
            order = 2 if token == "=" else 3
        else:
            atom = made.add_atom(NUMBERS[token])
            if stems[-1] is not None:
                made.add_bond(stems[-1], atom, order)
            stems[-1], order = atom, 1
    return made


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Si", "Silicon"),
        ("N#N", "Nitrogen"),
        ("ClH", "Hydrogen Chloride"),
        ("FCl", "Chlorine Fluoride"),
        ("HOH", "Water"),
        ("O=C=O", "Carbon Dioxide"),
        ("HC#N", "Hydrogen Cyanide"),
        ("HC(H)(H)C(=O)OH", "Acetic Acid"),
        ("FC(H)(Cl)F", "Chlorodifluoromethane"),
        ("ClC(H)=C(F)F", "2-Chloro-1,1-difluoroethene"),
        ("HC(H)(H)C#CH", "Prop-1-yne"),
        ("HC(H)=C=C(H)H", "Propa-1,2-diene"),
        ("HSC(H)(H)SH", "Bis(sulfanyl)methane"),
        ("HSSC(H)(H)H", "Disulfanylmethane"),
        ("ClN(H)C(H)(H)H", "(Chloroamino)methane"),
        ("OH", "Hydroxyl Radical"),
        ("C(H)(H)Cl", "Chloromethyl Radical"),
        ("C=O", "Carbon Monoxide"),
    ],
)
def test_full_names(text, name):
    assert full_name(compound(text)) == name


def test_a_name_too_long_for_the_game_is_shortened():
    assert name_compound(compound("C(Cl)(Cl)Cl")) == "Trichloromethyl"
    assert name_compound(compound("ClC(H)=C(F)F")) == "Organic Compound"
    assert name_compound(compound("ClSi(Cl)Si(F)(F)H")) == "Silicon Radical"


def test_a_ring_or_an_unusual_valence_gets_the_name_of_its_class():
    ring = compound("OOOO")
    ring.add_bond(0, 3, 1)
    assert name_compound(ring) == "Oxygen Compound"
    assert name_compound(compound("O=N(=O)OH")) == "Nitrogen Compound"
    assert name_compound(compound("FClF")) == "Chlorine Compound"


def spelling(compound, atom, parent=None):
    branches = [
        f"{order}:{spelling(compound, it, atom)}"
        for it, order in compound.bonds[atom].items()
        if it != parent
    ]
    return f"{compound.elements[atom]}({sorted(branches)})"


def test_a_compound_has_one_name_and_a_name_one_compound():
    rng = Random(0)
    compounds = [draw_compound(rng, NUMBERS, 9) for _ in range(1500)]
    pairs = {
        (min(spelling(it, atom) for atom in it.elements), full_name(it)) for it in compounds if len(it) > 2
    }
    assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) > 400
    assert max(len(name_compound(it)) for it in compounds) <= MAX_NAME_LENGTH

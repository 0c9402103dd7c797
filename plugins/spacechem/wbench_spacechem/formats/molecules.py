"""A molecule as the game's levels write it."""

import re

from wbench_spacechem.model.chemistry import ELEMENTS, Atom, Molecule

_ATOM = re.compile(r"([0-3])([0-7])([0-9]{1,3})([0-3])([0-3])")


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


def write_molecule(molecule: Molecule) -> str:
    """The string that `parse_molecule` reads. In its formula, `~02` is a subscript 2."""
    formula = re.sub(r"[0-9]+", lambda count: f"~{count[0]:0>2}", molecule.formula)
    return ";".join([molecule.name, formula, *("".join(map(str, atom)) for atom in molecule.atoms)])

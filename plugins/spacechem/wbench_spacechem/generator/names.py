"""A compound's name: the common one, or else a parent chain with every other group as a prefix."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wbench_spacechem.generator.compounds import Compound
from wbench_spacechem.generator.elements import NUMBERS
from wbench_spacechem.model.chemistry import ELEMENTS

MAX_NAME_LENGTH = 22
"""No molecule of a published level has a longer name."""


def _table(text: str) -> dict[str, str]:
    return dict(entry.strip().split("=") for entry in text.split(";"))


_ELEMENT_NAMES = _table("""
    H=Hydrogen; B=Boron; C=Carbon; N=Nitrogen; O=Oxygen; F=Fluorine; Si=Silicon; P=Phosphorus; S=Sulfur;
    Cl=Chlorine""")
_HALOGENS = _table("Cl=chlor; F=fluor")
_STEMS = _table("C=; N=az; P=phosph; Si=sil; B=bor; S=sulf; O=oxid")
"""The elements that form chains. The first that a compound has gives its parent chain."""
_CARBON_STEMS = (
    "",
    "meth",
    "eth",
    "prop",
    "but",
    "pent",
    "hex",
    "hept",
    "oct",
    "non",
    "dec",
    "undec",
    "dodec",
)
_TIMES = ("", "", "di", "tri", "tetra", "penta", "hexa", "hepta", "octa", "nona", "deca", "undeca", "dodeca")
_GROUP_TIMES = ("", "", "bis", "tris", *(f"{times}kis" for times in _TIMES[4:]))
_GROUP_ENDINGS = {1: "yl", 2: "ylidene", 3: "ylidyne"}
_SHORT_GROUPS = _table("""
    oxidanyl=hydroxy; oxidanylidene=oxo; dioxidanyl=hydroperoxy; azanyl=amino; azanylidene=imino;
    azanylidyne=nitrilo; sulfanylidene=thioxo; nitrilomethyl=cyano; oxomethyl=formyl; oxoamino=nitroso;
    methyloxy=methoxy; ethyloxy=ethoxy; hydroxy(oxo)methyl=carboxy""")
_COMMON_NAMES = _table("""
    oxidane=Water; dioxidane=Hydrogen Peroxide; azane=Ammonia; diazane=Hydrazine; phosphane=Phosphine;
    sulfane=Hydrogen Sulfide; ethene=Ethylene; ethyne=Acetylene;
    hydroxymethane=Methanol; hydroxyethane=Ethanol; hydroxyethene=Vinyl Alcohol; oxomethane=Formaldehyde;
    oxoethane=Acetaldehyde; oxoethene=Ketene; 2-oxopropane=Acetone; hydroxy(oxo)methane=Formic Acid;
    1-hydroxy-1-oxoethane=Acetic Acid; dihydroxy(oxo)methane=Carbonic Acid; dioxomethane=Carbon Dioxide;
    dithioxomethane=Carbon Disulfide; oxo(thioxo)methane=Carbonyl Sulfide; dichloro(oxo)methane=Phosgene;
    nitrilomethane=Hydrogen Cyanide; nitriloethane=Acetonitrile; 1,2-dinitriloethane=Cyanogen;
    chloro(nitrilo)methane=Cyanogen Chloride; hydroxy(nitrilo)methane=Cyanic Acid; aminomethane=Methylamine;
    amino(nitrilo)methane=Cyanamide; imino(oxo)methane=Isocyanic Acid; amino(oxo)methane=Formamide;
    diamino(oxo)methane=Urea; iminomethane=Methanimine; trichloromethane=Chloroform;
    tetrachloromethane=Carbon Tetrachloride; chloroethene=Vinyl Chloride; methoxymethane=Dimethyl Ether;
    sulfanylmethane=Methanethiol; hydroxyazane=Hydroxylamine; oxoazane=Nitroxyl; chloroazane=Chloramine;
    hydroxy(oxo)azane=Nitrous Acid; chloro(oxo)azane=Nitrosyl Chloride; trifluoroborane=Boron Trifluoride;
    chlorooxidane=Hypochlorous Acid; fluorooxidane=Hypofluorous Acid;
    difluorooxidane=Oxygen Difluoride; oxosulfane=Sulfur Monoxide;
    dioxosilane=Silicon Dioxide; hydroxysilane=Silanol; hydroxy=Hydroxyl Radical;
    hydroperoxy=Hydroperoxyl Radical; oxomethylidene=Carbon Monoxide; nitroso=Nitric Oxide;
    methylidene=Methylene""")


class _Name(NamedTuple):
    text: str
    has_prefixes: bool = False


def name_compound(compound: Compound) -> str:
    """The name of a single atom, a plain molecule or a radical, or else that of the compound's class."""
    open_valences = [compound.open_valence(atom) for atom in compound.open_atoms()]
    is_radical = len(open_valences) == 1 and open_valences[0] > 0
    is_small_tree = len(compound) < len(_TIMES) and not compound.has_ring()
    if is_small_tree and (is_radical or not open_valences):
        name = full_name(compound)
        for short in (name, name.removesuffix(" Radical")):
            if len(short) <= MAX_NAME_LENGTH:
                return short
    senior = next(it for it in (*_STEMS, *_HALOGENS) if NUMBERS[it] in compound.elements.values())
    family = "Organic" if senior == "C" else _ELEMENT_NAMES[senior]
    return f"{family} Radical" if is_radical else f"{family} Compound"


def full_name(compound: Compound) -> str:
    symbols = [ELEMENTS[element].symbol for element in compound.elements.values()]
    open_atoms = compound.open_atoms()
    if len(symbols) == 1 or (len(symbols) == 2 and symbols[0] == symbols[1] and not open_atoms):
        return _ELEMENT_NAMES[symbols[0]]
    if open_atoms:
        name = _group(compound, open_atoms[0], None, compound.open_valence(open_atoms[0])).text
        return _COMMON_NAMES.get(name) or f"{_capitalised(name)} Radical"
    if parent := next((symbol for symbol in _STEMS if symbol in symbols), None):
        starts = [atom for atom in compound.elements if _symbol(compound, atom) == parent]
        chains = [chain for atom in starts for chain in _chains(compound, [atom], None)]
        name = _best_name(compound, chains, None).text + "e"
        return _COMMON_NAMES.get(name) or _capitalised(name)
    first, second = sorted(symbols, key=["H", *_HALOGENS].index)
    return f"{_ELEMENT_NAMES[first]} {_HALOGENS[second].title()}ide"


def _group(compound: Compound, root: int, parent: int | None, order: int) -> _Name:
    """The prefix for the atoms that hang on `parent` through `root`."""
    symbol = _symbol(compound, root)
    if symbol in _HALOGENS:
        return _Name(f"{_HALOGENS[symbol]}o")
    beyond = [atom for atom in compound.bonds[root] if atom != parent]
    if symbol == "O" and beyond and _symbol(compound, beyond[0]) not in ("H", "O"):
        text, has_prefixes = _group(compound, beyond[0], root, 1).text + "oxy", True
    else:
        text, has_prefixes = _best_name(compound, list(_chains(compound, [root], parent)), parent)
        if symbol in ("C", "Si"):
            text = text.removesuffix("an")
        text += _GROUP_ENDINGS[order]
    if symbol == "N" and not _same(compound, root, parent):
        ending = f"azan{_GROUP_ENDINGS[order]}"
        text = text.removesuffix(ending) + _SHORT_GROUPS[ending]
    return _Name(_SHORT_GROUPS[text]) if text in _SHORT_GROUPS else _Name(text, has_prefixes)


def _same(compound: Compound, atom: int, parent: int | None) -> list[int]:
    """The neighbours of the atom's own element."""
    element = compound.elements[atom]
    return [it for it in compound.bonds[atom] if it != parent and compound.elements[it] == element]


def _chains(compound: Compound, chain: list[int], parent: int | None) -> Iterator[list[int]]:
    """Every way to continue a chain of one element to its end."""
    onward = _same(compound, chain[-1], parent)
    if not onward:
        yield chain
    for atom in onward:
        yield from _chains(compound, [*chain, atom], chain[-1])


def _best_name(compound: Compound, chains: list[list[int]], parent: int | None) -> _Name:
    """The name, without its ending, by the longest chain and then the lowest numbers."""
    longest = max(map(len, chains))
    return min(_name_by(compound, chain, parent) for chain in chains if len(chain) == longest)[-1]


def _name_by(compound: Compound, chain: list[int], parent: int | None) -> tuple[list[int], list[int], _Name]:
    orders = {place: compound.order(chain[place - 1], chain[place]) for place in range(1, len(chain))}
    groups: defaultdict[_Name, list[int]] = defaultdict(list)
    for place, atom in enumerate(chain, 1):
        for neighbour, order in compound.bonds[atom].items():
            if neighbour not in (*chain, parent) and _symbol(compound, neighbour) != "H":
                groups[_group(compound, neighbour, atom, order)].append(place)
    places = sorted(place for group in groups.values() for place in group)
    is_whole = parent is None and not compound.open_atoms()
    is_numbered = len(chain) > 2 or (len(chain) == 2 and (len(places) > 1 or not is_whole))
    name = _prefixes(groups, is_numbered) + _parent(_symbol(compound, chain[0]), orders)
    return [-order for order in orders.values()], places, _Name(name, bool(groups))


def _prefixes(groups: dict[_Name, list[int]], is_numbered: bool) -> str:
    parts: list[str] = []
    for (text, has_prefixes), places in sorted(groups.items()):
        # Unnumbered, "chloromethyl" after another prefix could be one group or two.
        is_unclear = bool(parts) and not is_numbered and text[:-1] not in _HALOGENS.values()
        # Two of "sulfanyl" are "bis(sulfanyl)", since "disulfanyl" is a chain.
        takes_bis = has_prefixes or (
            len(places) > 1 and text.startswith(tuple(filter(None, _STEMS.values())))
        )
        times = (_GROUP_TIMES if takes_bis else _TIMES)[len(places)]
        part = times + (f"({text})" if takes_bis or is_unclear else text)
        parts.append(f"{_listed(places)}-{part}" if is_numbered else part)
    return ("-" if is_numbered else "").join(parts)


def _parent(symbol: str, orders: dict[int, int]) -> str:
    """A chain such as `prop-1-en`, from the order of the bond after each place."""
    atoms = len(orders) + 1
    name = _CARBON_STEMS[atoms] if symbol == "C" else _TIMES[atoms] + _STEMS[symbol]
    if all(order == 1 for order in orders.values()):
        return f"{name}an"
    for order, ending in ((2, "en"), (3, "yn")):
        if places := [place for place in orders if orders[place] == order]:
            link = "a" if len(places) > 1 and not name.endswith("en") else ""
            name += f"{link}-{_listed(places)}-{_TIMES[len(places)]}{ending}" if atoms > 2 else ending
    return name


def _listed(places: list[int]) -> str:
    return ",".join(map(str, places))


def _symbol(compound: Compound, atom: int) -> str:
    return ELEMENTS[compound.elements[atom]].symbol


def _capitalised(name: str) -> str:
    first = next(at for at, character in enumerate(name) if character.isalpha())
    return name[:first] + name[first:].capitalize()

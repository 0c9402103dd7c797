"""Molecules, and the cards that show a level's inputs and outputs."""

from collections.abc import Callable, Iterator

from attrs import evolve

from wbench.kit import Group, Label, Line, Shape, disc
from wbench_spacechem.drawing.grid import INK, WHITE, Grid
from wbench_spacechem.model.chemistry import ELEMENTS, Molecule
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.naming import name_of, sentence_case
from wbench_spacechem.model.solution import ZONE_SIZE

ATOM_FILLS = (
    "#ffd8a8",
    "#f1f3f5",
    "#b2f2bb",
    "#a5d8ff",
    "#fcc2d7",
    "#ffec99",
    "#ced4da",
    "#d0bfff",
    "#99e9f2",
)

_BOND_SPACING = 0.12  # Between the lines of a double or triple bond, in cells.
# Atoms and their letters have a least size in pixels, and gain one for every so many pixels of a cell.
_LEAST_SIZE = 8
_PITCH_PER_RADIUS, _PITCH_PER_FONT, _PITCH_PER_BOND_WIDTH = 9, 7, 20

_CARD = Grid(ZONE_SIZE, ZONE_SIZE, pitch=42, left=14, top=46)
_CARDS_IN_A_ROW = 4
_CARD_NAME_Y, _CARD_AMOUNT_Y = 14, 32
_CARD_NAME_FONT = 14

Spelling = Callable[[int], str]
"""How a picture writes an element."""


def element_symbol(element: int) -> str:
    return ELEMENTS[element].symbol


def ascii_symbol(element: int) -> str:
    """Pillow's own font has no Greek letters, so a PNG shows those elements by number."""
    symbol = element_symbol(element)
    return symbol if symbol.isascii() else str(element)


def molecule_shapes(molecule: Molecule, grid: Grid, spell: Spelling = element_symbol) -> Iterator[Shape]:
    for one, other, order in molecule.bonds:
        for line in range(order):
            shift = (line - (order - 1) / 2) * _BOND_SPACING
            dx, dy = (0, shift) if one[1] == other[1] else (shift, 0)
            ends = [grid.point(x + dx, y + dy) for x, y in (one, other)]
            yield Line(ends, INK, grid.pitch // _PITCH_PER_BOND_WIDTH)
    radius, font = _LEAST_SIZE + grid.pitch // _PITCH_PER_RADIUS, _LEAST_SIZE + grid.pitch // _PITCH_PER_FONT
    for x, y, element, *_ in molecule.atoms:
        yield disc(grid.point(x, y), radius, ATOM_FILLS[element % len(ATOM_FILLS)], INK)
        yield Label(*grid.point(x, y), spell(element), size=font)


def molecule_cards(level: Level) -> tuple[int, int, list[Shape]]:
    """The width, height and shapes of a card for each molecule of the inputs and outputs."""
    cards = list(_molecules(level))
    grid = _CARD._replace(rows=max(ZONE_SIZE, *(atom.y + 1 for *_, shown in cards for atom in shown.atoms)))
    shapes: list[Shape] = []
    for index, (building, amount, shown) in enumerate(cards):
        card = [
            Label(grid.width / 2, _CARD_NAME_Y, building, size=_CARD_NAME_FONT),
            Label(grid.width / 2, _CARD_AMOUNT_Y, f"{shown.formula}, {amount}"),
            evolve(grid.area(0, 0, grid.columns, grid.rows, WHITE), outline=INK, radius=6),
            *molecule_shapes(shown, grid),
        ]
        row, column = divmod(index, _CARDS_IN_A_ROW)
        shapes.append(Group(column * grid.width, row * grid.height, card))
    return min(len(cards), _CARDS_IN_A_ROW) * grid.width, (row + 1) * grid.height, shapes


def _molecules(level: Level) -> Iterator[tuple[str, str, Molecule]]:
    for building in level.buildings:
        name = sentence_case(name_of(level, building))
        if building.source:
            total = sum(supply.copies for supply in building.source.supplies)
            yield from ((name, f"{copies / total:.0%}", shown) for shown, copies in building.source.supplies)
        elif building.target:
            yield name, f"{building.target.count} wanted", building.target.molecule

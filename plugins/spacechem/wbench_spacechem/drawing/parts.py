"""What a reactor, the map and a molecule look like. Each has a still part, and a part that a run changes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from wbench_spacechem.drawing.sheet import Mark, Point, Stroke, Tile, Words, chevron, disc
from wbench_spacechem.model.buildings import Building, BuildingType, Role
from wbench_spacechem.model.chemistry import ELEMENTS, Cell, Molecule
from wbench_spacechem.model.legality import Factory, Unit
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, short_name
from wbench_spacechem.model.solution import (
    MAP_HEIGHT,
    MAP_WIDTH,
    OUT_ZONE_X,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    ZONE_SIZE,
    Feature,
    FeatureKind,
    Op,
    Waldo,
)
from wbench_spacechem.play import notation
from wbench_spacechem.play.notation import Command
from wbench_spacechem.play.tracks import Program
from wbench_spacechem.sim.records import ReactorState, Snapshot

PAPER, INK = "#fbfaf7", "#1c2027"
_WHITE, _FAINT, _DIM, _ALERT, _PLATE = "#fff", "#d9dce1", "#69717d", "#d0006f", "#f9e7ae"
_IN_FILL, _OUT_FILL = "#eaf4ea", "#f1ecf8"
_WALDO_COLOURS = ("#c92a2a", "#1760c4")
_PIPE_COLOURS = ("#0b7285", "#d9480f", "#5f3dc4", "#2b8a3e", "#a61e4d", "#8a6a14", "#1760c4")
_ATOM_FILLS = (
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
_BUILDING_FILLS = {Role.INPUT: "#c8e6c9", Role.OUTPUT: "#dccff2", Role.REACTOR: "#ffe8b3"}

_LABELS = {
    Op.INPUT_ALPHA: "in alpha",
    Op.INPUT_BETA: "in beta",
    Op.OUTPUT_PSI: "out psi",
    Op.OUTPUT_OMEGA: "out omega",
    Op.GRAB_DROP: "grab/drop",
    Op.BOND_ADD: "bond +",
    Op.BOND_REMOVE: "bond -",
    Op.FLIP_FLOP: "flip-flop",
    FeatureKind.BONDER_PLUS: "bonder+",
    FeatureKind.BONDER_MINUS: "bonder-",
}
# Red runs above and left of the cells' centres with round labels, blue below and right with square ones,
# so that the two differ by more than colour.
_LANES = ((-26, -30), (26, 30))
_LABEL_RADII = (8, 0)
_LABEL_WIDTH, _LABEL_HEIGHT = 64, 16


class Grid(NamedTuple):
    """Square cells below a title, with numbered columns and rows."""

    columns: int
    rows: int
    pitch: int
    left: int = 30
    top: int = 54
    bottom: int = 14

    @property
    def width(self) -> int:
        return self.left + self.columns * self.pitch + 14

    @property
    def height(self) -> int:
        return self.top + self.rows * self.pitch + self.bottom

    def point(self, x: float, y: float) -> Point:
        """The centre of a cell."""
        return self.left + (x + 0.5) * self.pitch, self.top + (y + 0.5) * self.pitch

    def area(self, x: int, y: int, columns: int, rows: int, fill: str | None, inset: int = 0) -> Tile:
        left, top = self.point(x - 0.5, y - 0.5)
        width, height = columns * self.pitch - 2 * inset, rows * self.pitch - 2 * inset
        return Tile(left + inset, top + inset, width, height, fill, 2 * inset)

    def ruling(self, title: str) -> Iterator[Mark]:
        yield Words(self.width / 2, 18, title, INK, 16)
        for x in range(self.columns):
            yield Words(self.point(x, 0)[0], self.top - 11, str(x), _DIM)
            yield Stroke([self.point(x - 0.5, -0.5), self.point(x - 0.5, self.rows - 0.5)], _FAINT, 1)
        for y in range(self.rows):
            yield Words(self.left - 14, self.point(0, y)[1], str(y), _DIM)
            yield Stroke([self.point(-0.5, y - 0.5), self.point(self.columns - 0.5, y - 0.5)], _FAINT, 1)
        yield self.area(0, 0, self.columns, self.rows, None)._replace(edge=_DIM, thickness=2)


REACTOR = Grid(REACTOR_WIDTH, REACTOR_HEIGHT, 80, bottom=30)
MAP = Grid(MAP_WIDTH, MAP_HEIGHT, 25)

Spelling = Callable[[int], str]
"""How a picture writes an element."""


def symbol(element: int) -> str:
    return ELEMENTS[element].symbol


def plain_symbol(element: int) -> str:
    """Pillow's own font has no Greek letters, so a PNG shows those elements by number."""
    return symbol(element) if symbol(element).isascii() else str(element)


def molecule(shown: Molecule, grid: Grid, spell: Spelling = symbol) -> Iterator[Mark]:
    for one, other, order in shown.bonds:
        for line in range(order):
            shift = (line - (order - 1) / 2) * 0.12
            dx, dy = (0, shift) if one[1] == other[1] else (shift, 0)
            yield Stroke([grid.point(x + dx, y + dy) for x, y in (one, other)], INK, grid.pitch // 20)
    for x, y, element, *_ in shown.atoms:
        yield disc(grid.point(x, y), 8 + grid.pitch // 9, _ATOM_FILLS[element % len(_ATOM_FILLS)], INK)
        yield Words(*grid.point(x, y), spell(element), INK, 8 + grid.pitch // 7)


def reactor(unit: Unit, title: str, spell: Spelling = symbol) -> Iterator[Mark]:
    building, block = unit
    yield from _zones(building.type)
    yield from REACTOR.ruling(title)
    yield from map(_plate, block.features)
    if building.type.barrier:
        yield Stroke([REACTOR.point(4.5, -0.5), REACTOR.point(4.5, REACTOR_HEIGHT - 0.5)], INK, 5)
    programs = [Program(block.instructions, waldo) for waldo in Waldo]
    for waldo in Waldo:
        yield from _tracks(programs[waldo], waldo)
    yield from _feature_labels(block.features)
    for waldo in Waldo:
        for cell, command in programs[waldo].commands.items():
            yield from _command(command, cell, waldo, spell)


def reactor_state(
    state: ReactorState, faults: Iterable[Cell] = (), spell: Spelling = symbol
) -> Iterator[Mark]:
    for each in state.molecules:
        yield from molecule(each, REACTOR, spell)
    for waldo, now in zip(Waldo, state.waldos, strict=True):
        colour, radius, (dx, dy) = _WALDO_COLOURS[waldo], 21 + 2 * waldo, now.direction.step
        x, y = REACTOR.point(now.x, now.y)
        ring = disc((x, y), radius, None, colour, 5 if now.holding else 2)
        yield ring._replace(radius=4) if waldo is Waldo.BLUE else ring
        yield chevron((x + dx * (radius + 4), y + dy * (radius + 4)), (dx, dy), 6, colour, 3)
        yield from (disc(_lane(cell, waldo), 5, "#ffd43b", INK) for cell in sorted(now.flip_flops_on))
    for cell in faults:
        yield REACTOR.area(*cell, 1, 1, None)._replace(edge=_ALERT, thickness=4)
        yield Words(*REACTOR.point(cell[0] + 0.39, cell[1] + 0.2), "!", _ALERT, 22)


def layout(factory: Factory, title: str) -> Iterator[Mark]:
    yield from MAP.ruling(title)
    for x, y in sorted(factory.level.obstacles):
        yield MAP.area(x, y, 1, 1, "#9aa1ab")
    for index, link in enumerate(factory.links):
        colour = _PIPE_COLOURS[index % len(_PIPE_COLOURS)]
        corners: list[Point] = [link.cells[i] for i in notation.corner_indices(link.cells)]
        (x, y), (end_x, end_y) = link.cells[0], link.cells[-1]
        ends = [] if link.sink is None else [(end_x + 0.6, end_y)]
        points = [MAP.point(*corner) for corner in [(x - 0.6, y), *corners, *ends]]
        yield from (Stroke(points, PAPER, 11), Stroke(points, colour, 7))
        if link.sink is None:
            yield disc(points[-1], 6, PAPER, colour, 3)
    for building, _ in factory.units:
        yield from _building(building)


def layout_state(factory: Factory, now: Snapshot) -> Iterator[Mark]:
    for link, pipe in zip(factory.links, now.pipes, strict=True):
        for cell, held in zip(link.cells, pipe.cells, strict=True):
            if held:
                fill = _ATOM_FILLS[sum(atom.element for atom in held.atoms) % len(_ATOM_FILLS)]
                yield disc(MAP.point(*cell), 8, fill, INK)
    for unit, (building, _) in enumerate(factory.units):
        if building.target:
            x, y = _centre(_footprint(building))
            yield Words(x, y + 24, f"{now.delivered[unit]}/{building.target.count}", INK)


def _zones(kind: BuildingType) -> Iterator[Mark]:
    out_rows = REACTOR_HEIGHT if kind.large_output else ZONE_SIZE
    sides = [
        (0, IN_ZONES[: len(kind.in_rows)], ZONE_SIZE, _IN_FILL),
        (OUT_ZONE_X, OUT_ZONES[: len(kind.out_rows)], out_rows, _OUT_FILL),
    ]
    for x, names, rows, fill in sides:
        for index, name in enumerate(names):
            zone = REACTOR.area(x, index * rows, ZONE_SIZE, rows, fill, inset=3)
            yield from (zone, Words(_centre(zone)[0], REACTOR.height - 16 if index else 24, name, _DIM, 15))


def _lane(cell: Point, waldo: Waldo) -> Point:
    (x, y), (dx, dy) = REACTOR.point(*cell), _LANES[waldo]
    return x + dx, y + dy


def _pointer(cell: Cell, step: Cell, waldo: Waldo, size: int) -> Stroke:
    """An arrowhead on a waldo's lane, on its way out of a cell, where no label hides it."""
    (x, y), reach = _lane(cell, waldo), REACTOR.pitch / 2
    top, bottom = REACTOR.top, REACTOR.height - REACTOR.bottom
    if step[0]:
        tip = (REACTOR.point(*cell)[0] + step[0] * reach, y)
    else:
        tip = (x, min(max(y + step[1] * reach, top), bottom))
    return chevron(tip, step, size, _WALDO_COLOURS[waldo], size // 2)


def _tracks(program: Program, waldo: Waldo) -> Iterator[Mark]:
    colour = _WALDO_COLOURS[waldo]
    for track in program.tracks:
        points = [_lane(track.cells[index], waldo) for index in notation.corner_indices(track.cells)]
        if track.exit is not None:
            (x, y), (dx, dy) = track.cells[-1], track.exit.step
            (lane_x, lane_y), (wall_x, wall_y) = points[-1], REACTOR.point(x + dx / 2, y + dy / 2)
            points.append((wall_x, lane_y) if dx else (lane_x, wall_y))
        yield Stroke(points, colour, 2)
    for cell, direction in program.arrows.items():
        yield disc(_lane(cell, waldo), 4, colour)
        yield _pointer(cell, direction.step, waldo, 8)


def _command(command: Command, cell: Cell, waldo: Waldo, spell: Spelling) -> Iterator[Mark]:
    x, y = REACTOR.point(*cell)[0], _lane(cell, waldo)[1]
    colour, text = _WALDO_COLOURS[waldo], _LABELS.get(command.op, command.op.replace("_", " "))
    if command.op is Op.SENSE:
        text += f" {spell(command.element)}"
    fill, ink = (_WHITE, colour) if command.op is Op.START else (colour, _WHITE)
    left, top = x - _LABEL_WIDTH / 2, y - _LABEL_HEIGHT / 2
    yield Tile(left, top, _LABEL_WIDTH, _LABEL_HEIGHT, fill, _LABEL_RADII[waldo], colour)
    yield Words(x, y, text, ink, 11)
    if command.direction is not None:
        yield _pointer(cell, command.direction.step, waldo, 5)


def _plate(feature: Feature) -> Tile:
    return REACTOR.area(feature.x, feature.y, len(feature.cells), 1, _PLATE, inset=4)


def _feature_labels(features: Iterable[Feature]) -> Iterator[Mark]:
    ranks: dict[str, int] = {}
    for feature in features:
        text = _LABELS.get(feature.kind, feature.kind.value)
        if feature.kind.startswith(("bonder", "tunnel")):
            family = feature.kind.partition("_")[0]
            ranks[family] = ranks.get(family, 0) + 1
            text += f" {ranks[family]}"
        x, y = _centre(_plate(feature))
        yield Words(x, y, text, "#6b5008", 11)


def _building(building: Building) -> Iterator[Mark]:
    role, tile = building.type.role, _footprint(building)
    yield tile._replace(fill=_BUILDING_FILLS.get(role, _FAINT), edge=INK)
    x, y = _centre(tile)
    name = short_name(building.type) if role is Role.REACTOR else role.partition("_")[0]
    yield Words(x, y - 8 * (building.type.height > 1), name, INK, 11)
    if building.type.height > 1:
        yield Words(x, y + 8, at((building.x, building.y)), INK, 11)
    for inlet_x, inlet_y in building.inlets:
        yield chevron(MAP.point(inlet_x + 0.75, inlet_y), (1, 0), 5, INK, 2)


def _footprint(building: Building) -> Tile:
    """The part of a building that is on the map. Some inputs reach over its edge."""
    left, top = min(max(building.x, 0), MAP_WIDTH - 1), min(max(building.y, 0), MAP_HEIGHT - 1)
    right = min(building.x + building.type.width, MAP_WIDTH)
    bottom = min(building.y + building.type.height, MAP_HEIGHT)
    return MAP.area(left, top, max(right - left, 1), max(bottom - top, 1), None, inset=1)


def _centre(tile: Tile) -> Point:
    return tile.x + tile.width / 2, tile.y + tile.height / 2

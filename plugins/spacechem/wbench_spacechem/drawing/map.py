"""A production level's map: obstacles, buildings and pipes, and the molecules that a run sends along."""

from collections.abc import Iterator

from attrs import evolve

from wbench.kit import Box, Label, Line, Shape, disc
from wbench_spacechem.drawing.grid import FAINT, INK, PAPER, SMALL_FONT, Grid, Point, arrowhead, centre_of
from wbench_spacechem.drawing.molecules import ATOM_FILLS
from wbench_spacechem.model.buildings import Building, Role
from wbench_spacechem.model.level import Factory, Link
from wbench_spacechem.model.naming import at, short_name
from wbench_spacechem.model.program import corner_indices
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, Direction
from wbench_spacechem.sim.records import Snapshot

MAP = Grid(MAP_WIDTH, MAP_HEIGHT, pitch=25)

_OBSTACLE_FILL = "#9aa1ab"
_PIPE_COLOURS = ("#0b7285", "#d9480f", "#5f3dc4", "#2b8a3e", "#a61e4d", "#8a6a14", "#1760c4")
_BUILDING_FILLS = {Role.INPUT: "#c8e6c9", Role.OUTPUT: "#dccff2", Role.REACTOR: "#ffe8b3"}
_PIPE_WIDTH, _PIPE_CASING_WIDTH = 7, 11  # The casing shows which of two crossing pipes is on top.
# From the centre of a pipe's end cell towards its building, in cells.
_PIPE_OVERLAP, _INLET_ARROW_SHIFT = 0.6, 0.75
_LINE_HEIGHT = 16


def map_shapes(factory: Factory, title: str) -> Iterator[Shape]:
    yield from MAP.lines_and_numbers(title)
    for x, y in sorted(factory.level.obstacles):
        yield MAP.area(x, y, 1, 1, _OBSTACLE_FILL)
    for index, link in enumerate(factory.links):
        yield from _pipe(link, _PIPE_COLOURS[index % len(_PIPE_COLOURS)])
    for building, _ in factory.units:
        yield from _building(building)


def map_state_shapes(factory: Factory, now: Snapshot) -> Iterator[Shape]:
    for link, pipe in zip(factory.links, now.pipes, strict=True):
        for cell, held in zip(link.cells, pipe.cells, strict=True):
            if held:
                fill = ATOM_FILLS[sum(atom.element for atom in held.atoms) % len(ATOM_FILLS)]
                yield disc(MAP.point(*cell), radius=8, fill=fill, outline=INK)
    for unit, (building, _) in enumerate(factory.units):
        if building.target:
            x, y = centre_of(_footprint(building))
            yield Label(x, y + 1.5 * _LINE_HEIGHT, f"{now.delivered[unit]}/{building.target.count}")


def _pipe(link: Link, colour: str) -> Iterator[Shape]:
    (x, y), (end_x, end_y) = link.cells[0], link.cells[-1]
    corners: list[Point] = [(x - _PIPE_OVERLAP, y), *(link.cells[i] for i in corner_indices(link.cells))]
    if link.sink is not None:
        corners.append((end_x + _PIPE_OVERLAP, end_y))
    points = [MAP.point(*corner) for corner in corners]
    yield from (Line(points, PAPER, _PIPE_CASING_WIDTH), Line(points, colour, _PIPE_WIDTH))
    if link.sink is None:
        yield disc(points[-1], radius=6, fill=PAPER, outline=colour, outline_width=3)


def _building(building: Building) -> Iterator[Shape]:
    role, box = building.type.role, _footprint(building)
    yield evolve(box, fill=_BUILDING_FILLS.get(role, FAINT), outline=INK)
    x, y = centre_of(box)
    name = short_name(building.type) if role is Role.REACTOR else role.noun
    if building.type.height > 1:
        yield Label(x, y - _LINE_HEIGHT / 2, name, size=SMALL_FONT)
        yield Label(x, y + _LINE_HEIGHT / 2, at((building.x, building.y)), size=SMALL_FONT)
    else:
        yield Label(x, y, name, size=SMALL_FONT)
    for inlet_x, inlet_y in building.inlets:
        tip = MAP.point(inlet_x + _INLET_ARROW_SHIFT, inlet_y)
        yield arrowhead(tip, Direction.RIGHT.step, INK, size=5, width=2)


def _footprint(building: Building) -> Box:
    """The part of a building that is on the map. Some inputs reach over its edge."""
    left, top = min(max(building.x, 0), MAP_WIDTH - 1), min(max(building.y, 0), MAP_HEIGHT - 1)
    right = min(building.x + building.type.width, MAP_WIDTH)
    bottom = min(building.y + building.type.height, MAP_HEIGHT)
    return MAP.area(left, top, max(right - left, 1), max(bottom - top, 1), None, inset=1)

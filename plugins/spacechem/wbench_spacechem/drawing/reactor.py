"""A reactor: its zones, features and tracks, and the atoms and waldos that a run moves over them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from wbench.kit import Box, Label, Line, Shape, disc
from wbench_spacechem.drawing.grid import DIM, INK, SMALL_FONT, WHITE, Grid, Point, arrowhead, centre_of
from wbench_spacechem.drawing.molecules import Spelling, molecule_shapes
from wbench_spacechem.model.buildings import BuildingType
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.level import Unit
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, feature_names
from wbench_spacechem.model.program import Command, Program, corner_indices
from wbench_spacechem.model.solution import (
    OUT_ZONE_X,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    ZONE_SIZE,
    Feature,
    Op,
    Waldo,
)
from wbench_spacechem.sim.records import ReactorState

REACTOR = Grid(REACTOR_WIDTH, REACTOR_HEIGHT, pitch=80, bottom=30)

_IN_FILL, _OUT_FILL, _FEATURE_FILL, _FEATURE_INK = "#eaf4ea", "#f1ecf8", "#f9e7ae", "#6b5008"
_FAULT_COLOUR, _FLIP_FLOP_ON = "#d0006f", "#ffd43b"
_LABELS = {
    Op.INPUT_ALPHA: "in alpha",
    Op.INPUT_BETA: "in beta",
    Op.OUTPUT_PSI: "out psi",
    Op.OUTPUT_OMEGA: "out omega",
    Op.GRAB_DROP: "grab/drop",
    Op.BOND_ADD: "bond +",
    Op.BOND_REMOVE: "bond -",
    Op.FLIP_FLOP: "flip-flop",
}
_LABEL_WIDTH, _LABEL_HEIGHT = 64, 16
_ZONE_NAME_YS = (24, REACTOR.height - 16)
_ZONE_FONT, _FAULT_FONT = 15, 22
_FAULT_MARK = (0.39, 0.2)  # From the centre of its cell, in cells.
_BARRIER_COLUMN = REACTOR_WIDTH // 2
_ARROW_SIZE, _BRANCH_SIZE = 8, 5
_HEADING_GAP = 4  # Between a waldo's outline and the tip of its arrowhead.
_HOLDING_WIDTH, _EMPTY_WIDTH = 5, 2


class _Style(NamedTuple):
    """`lane` is how far a waldo's track runs from the cells' centres."""

    colour: str
    lane: Point
    label_corner: int
    waldo_radius: int
    waldo_corner: int


# Red is round and blue is square, so that the two differ by more than colour.
_STYLES = {
    Waldo.RED: _Style("#c92a2a", lane=(-26, -30), label_corner=8, waldo_radius=21, waldo_corner=21),
    Waldo.BLUE: _Style("#1760c4", lane=(26, 30), label_corner=0, waldo_radius=23, waldo_corner=4),
}


def reactor_shapes(unit: Unit, title: str, spell: Spelling) -> Iterator[Shape]:
    building, block = unit
    yield from _zones(building.type)
    yield from REACTOR.lines_and_numbers(title)
    yield from map(_feature_box, block.features)
    if building.type.barrier:
        yield Line([REACTOR.corner(_BARRIER_COLUMN, y) for y in (0, REACTOR_HEIGHT)], INK, width=5)
    programs = [Program(block.instructions, waldo) for waldo in Waldo]
    for waldo in Waldo:
        yield from _tracks(programs[waldo], waldo)
    yield from _feature_labels(block.features)
    for waldo in Waldo:
        for cell, command in programs[waldo].commands.items():
            yield from _command(command, cell, waldo, spell)


def reactor_state_shapes(state: ReactorState, faults: Iterable[Cell], spell: Spelling) -> Iterator[Shape]:
    for molecule in state.molecules:
        yield from molecule_shapes(molecule, REACTOR, spell)
    for waldo, now in zip(Waldo, state.waldos, strict=True):
        style, (x, y), (dx, dy) = _STYLES[waldo], REACTOR.point(now.x, now.y), now.direction.step
        width, reach = _HOLDING_WIDTH if now.holding else _EMPTY_WIDTH, style.waldo_radius + _HEADING_GAP
        yield evolve(disc((x, y), style.waldo_radius, None, style.colour, width), radius=style.waldo_corner)
        yield arrowhead((x + dx * reach, y + dy * reach), (dx, dy), style.colour, size=6, width=3)
        for cell in sorted(now.flip_flops_on):
            yield disc(_lane(cell, waldo), radius=5, fill=_FLIP_FLOP_ON, outline=INK)
    for x, y in faults:
        yield cell_frame((x, y), _FAULT_COLOUR)
        yield Label(*REACTOR.point(x + _FAULT_MARK[0], y + _FAULT_MARK[1]), "!", _FAULT_COLOUR, _FAULT_FONT)


def cell_frame(cell: Cell, colour: str) -> Shape:
    return evolve(REACTOR.area(*cell, 1, 1, None), outline=colour, outline_width=4)


def _zones(kind: BuildingType) -> Iterator[Shape]:
    out_rows = REACTOR_HEIGHT if kind.large_output else ZONE_SIZE
    sides = [
        (0, IN_ZONES[: len(kind.in_rows)], ZONE_SIZE, _IN_FILL),
        (OUT_ZONE_X, OUT_ZONES[: len(kind.out_rows)], out_rows, _OUT_FILL),
    ]
    for x, names, rows, fill in sides:
        for index, name in enumerate(names):
            zone = REACTOR.area(x, index * rows, ZONE_SIZE, rows, fill, inset=3)
            yield from (zone, Label(centre_of(zone)[0], _ZONE_NAME_YS[index], name, DIM, _ZONE_FONT))


def _lane(cell: Point, waldo: Waldo) -> Point:
    (x, y), (dx, dy) = REACTOR.point(*cell), _STYLES[waldo].lane
    return x + dx, y + dy


def _exit_arrow(cell: Cell, step: Cell, waldo: Waldo, size: int) -> Line:
    """An arrowhead on a waldo's lane, on its way out of a cell, where no label hides it."""
    (x, y), reach = _lane(cell, waldo), REACTOR.pitch / 2
    top, bottom = REACTOR.top, REACTOR.height - REACTOR.bottom
    if step[0]:
        tip = (REACTOR.point(*cell)[0] + step[0] * reach, y)
    else:
        tip = (x, min(max(y + step[1] * reach, top), bottom))
    return arrowhead(tip, step, _STYLES[waldo].colour, size, width=size // 2)


def _tracks(program: Program, waldo: Waldo) -> Iterator[Shape]:
    colour = _STYLES[waldo].colour
    for track in program.tracks:
        points = [_lane(track.cells[index], waldo) for index in corner_indices(track.cells)]
        if track.exit is not None:
            (x, y), (dx, dy) = track.cells[-1], track.exit.step
            (lane_x, lane_y), (wall_x, wall_y) = points[-1], REACTOR.point(x + dx / 2, y + dy / 2)
            points.append((wall_x, lane_y) if dx else (lane_x, wall_y))
        yield Line(points, colour, width=2)
    for cell, direction in program.arrows.items():
        yield disc(_lane(cell, waldo), radius=4, fill=colour)
        yield _exit_arrow(cell, direction.step, waldo, _ARROW_SIZE)


def _command(command: Command, cell: Cell, waldo: Waldo, spell: Spelling) -> Iterator[Shape]:
    x, y = REACTOR.point(*cell)[0], _lane(cell, waldo)[1]
    style, text = _STYLES[waldo], _LABELS.get(command.op, command.op.replace("_", " "))
    if command.op is Op.SENSE:
        text += f" {spell(command.element)}"
    fill, ink = (WHITE, style.colour) if command.op is Op.START else (style.colour, WHITE)
    left, top = x - _LABEL_WIDTH / 2, y - _LABEL_HEIGHT / 2
    yield Box(left, top, _LABEL_WIDTH, _LABEL_HEIGHT, fill, style.label_corner, style.colour)
    yield Label(x, y, text, ink, SMALL_FONT)
    if command.direction is not None:
        yield _exit_arrow(cell, command.direction.step, waldo, _BRANCH_SIZE)


def _feature_box(feature: Feature) -> Box:
    return REACTOR.area(feature.x, feature.y, len(feature.cells), 1, _FEATURE_FILL, inset=4)


def _feature_labels(features: Sequence[Feature]) -> Iterator[Shape]:
    for feature, name in zip(features, feature_names(features), strict=True):
        text = name.replace("_plus", "+").replace("_minus", "-")
        yield Label(*centre_of(_feature_box(feature)), text, _FEATURE_INK, SMALL_FONT)

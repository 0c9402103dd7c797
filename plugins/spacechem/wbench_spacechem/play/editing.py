"""Edits. Each takes a legal draft and gives a legal draft, or raises `BadMove`."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from attrs import evolve, frozen

from wbench import BadMove, unknown
from wbench_spacechem.model.buildings import BuildingType, place
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.legality import build, default_component, with_own_reactor
from wbench_spacechem.model.level import Factory, Level
from wbench_spacechem.model.naming import at, short_name
from wbench_spacechem.model.reach import useful_commands
from wbench_spacechem.model.solution import (
    BONDERS,
    MAP_HEIGHT,
    MAP_WIDTH,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    Component,
    Direction,
    Feature,
    FeatureKind,
    IllegalError,
    Instruction,
    Op,
    Pipe,
    Solution,
    Waldo,
)
from wbench_spacechem.play import notation
from wbench_spacechem.play.tracks import read_program

NOTHING = "none"
"""The word that empties a cell's arrow or command slot."""
_NEARBY = sorted(itertools.product(range(-4, 5), repeat=2), key=lambda step: abs(step[0]) + abs(step[1]))[1:]


@frozen
class Draft:
    """A legal solution with its factory. Reactors are named by their index among the factory's units."""

    solution: Solution
    factory: Factory

    @classmethod
    def of(cls, level: Level, solution: Solution) -> Self:
        """The header of a loaded export is dropped, so that an agent can claim no score and no author."""
        solution = with_own_reactor(level, solution)
        try:
            return cls(Solution(level.name, solution.components), build(level, solution))
        except IllegalError as error:
            raise BadMove(f"Illegal: {error.cause}.") from None

    def find_reactor(self, name: str | None) -> int:
        """The reactor that covers a map cell. The only reactor needs no name."""
        units, found = self.factory.units, self.factory.reactor_units
        if not found:
            raise BadMove("There is no reactor yet. Add one with place_reactor.")
        if self.factory.level.is_research or (not name and len(found) == 1):
            return found[0]
        cell = notation.read_cell(name) if name else None
        for unit in found:
            if cell and cell in units[unit].building.cells():
                return unit
        listed = ", ".join(at((units[unit].building.x, units[unit].building.y)) for unit in found)
        raise BadMove(f"Say which reactor, by its cell on the map: {listed}.")

    def commands(self, unit: int) -> list[Op]:
        return useful_commands(self.factory.level, self.factory.units[unit].building.type)

    def block(self, unit: int) -> Component:
        """The solution's block for a building, or else its default block."""
        default = self.factory.units[unit].component
        return next((c for c in self.solution.components if _position(c) == _position(default)), default)

    def change(self, old: Component | None, new: Component | None) -> "Draft":
        """Swap one block for another."""
        return self.change_all([old] if old else [], [new] if new else [])

    def change_all(self, old: Sequence[Component], new: Sequence[Component]) -> "Draft":
        """Swap some blocks for others. The order is fixed, so that equal layouts are equal solutions."""
        blocks = [block for block in self.solution.components if block not in old]
        blocks += [evolve(b, instructions=tuple(sorted(b.instructions, key=lambda it: it[:4]))) for b in new]
        solution = evolve(self.solution, components=tuple(sorted(blocks, key=_position)))
        return Draft.of(self.factory.level, solution)


def set_reactor(draft: Draft, unit: int, programs: Mapping[Waldo, str], features: str | None) -> Draft:
    """Replace the programs of some waldos, and the features of the kinds that are named."""
    block = draft.block(unit)
    defaults = default_component(draft.factory.units[unit].building).instructions
    instructions = [instruction for instruction in block.instructions if instruction.waldo not in programs]
    for waldo, text in programs.items():
        try:
            instructions += (
                read_program(text, waldo, draft.commands(unit)) if text.strip() else [defaults[waldo]]
            )
        except BadMove as refusal:
            raise BadMove(f"{waldo.name.title()}: {refusal}") from None
    placed = _read_features(features or "", block.features)
    kept = [feature for feature in block.features if all(feature.kind is not new.kind for new in placed)]
    return draft.change(block, evolve(block, instructions=tuple(instructions), features=(*placed, *kept)))


def set_cell(
    draft: Draft, unit: int, waldo: Waldo, cell: Cell, command: str | None, arrow: str | None
) -> Draft:
    """Set a waldo's slots in one cell. None leaves a slot as it is. Placing the start moves it."""
    _require_inside(cell)
    block = draft.block(unit)
    slots = {(it.waldo, (it.x, it.y), it.op is Op.ARROW): it for it in block.instructions}
    start = next(slot for slot, it in slots.items() if it.waldo is waldo and it.op is Op.START)
    if arrow == NOTHING:
        slots.pop((waldo, cell, True), None)
    elif arrow:
        slots[waldo, cell, True] = Instruction(waldo, Op.ARROW, *cell, Direction[arrow.upper()])
    if command is not None:
        removes = command.strip().lower() == NOTHING
        new = None if removes else notation.read_command(command, draft.commands(unit))
        if new and new.op is Op.START:
            del slots[start]
        elif start == (waldo, cell, False):
            raise BadMove(f"The start fills the command slot at {at(cell)}. Move it elsewhere first.")
        slots.pop((waldo, cell, False), None)
        if new:
            slots[waldo, cell, False] = Instruction(waldo, new.op, *cell, new.direction, new.element)
    return draft.change(block, evolve(block, instructions=tuple(slots.values())))


def clear_cell(draft: Draft, unit: int, waldos: Iterable[Waldo], cell: Cell) -> Draft:
    """Remove the waldos' arrows and commands from a cell, but not their starts."""
    _require_inside(cell)
    block = draft.block(unit)
    cleared = {(waldo, *cell) for waldo in waldos}
    kept = [it for it in block.instructions if (it.waldo, it.x, it.y) not in cleared or it.op is Op.START]
    if len(kept) == len(block.instructions):
        raise BadMove(f"There is nothing to clear at {at(cell)}. A start or a feature can only be moved.")
    return draft.change(block, evolve(block, instructions=tuple(kept)))


def move_feature(draft: Draft, unit: int, cell: Cell, to: Cell) -> Draft:
    """Move a feature, which keeps its priority. One that stands at the target takes its old place."""
    block = draft.block(unit)
    moved = next((feature for feature in block.features if cell in feature.cells), None)
    if moved is None:
        listed = ", ".join(f"{at(feature[1:])} {feature.kind}" for feature in block.features) or "none"
        raise BadMove(f"There is no feature at {at(cell)}. This reactor's features: {listed}.")
    places = {to: (moved.x, moved.y), (moved.x, moved.y): to}
    features = [Feature(kind, *places.get((x, y), (x, y))) for kind, x, y in block.features]
    return draft.change(block, evolve(block, features=tuple(features)))


def place_reactor(draft: Draft, type: str, cell: Cell, original: int | None) -> Draft:
    """Add a reactor, which is empty or has the program and features of the `original`."""
    offered = {short_name(kind): kind for kind in draft.factory.level.offered}
    kind = next((kind for name, kind in offered.items() if type.strip().lower() in (name, kind.name)), None)
    if kind is None:
        raise BadMove(unknown("reactor type", type, offered))
    block = default_component(place(kind, *cell))
    if original is not None:
        source = draft.block(original)
        block = evolve(block, instructions=source.instructions, features=source.features)
    return _site(draft, None, block, kind, cell)


def move_reactor(draft: Draft, unit: int, to: Cell) -> Draft:
    """Move a reactor with its program. Its own pipes shrink to their first cells."""
    block = _removable(draft, unit)
    return _site(draft, block, block, draft.factory.units[unit].building.type, to)


def remove_reactor(draft: Draft, unit: int) -> Draft:
    return draft.change(_removable(draft, unit), None)


def lay_pipes(draft: Draft, paths: str) -> Draft:
    """Replace the pipes that begin at each path's first waypoint. Only the final layout is checked."""
    notation.split_items(paths)  # The size limit holds for all paths together.
    links = {link.cells[:1]: link for link in draft.factory.links}
    laid: dict[Pipe, Pipe] = {}
    for path in [path for path in paths.split("|") if path.strip()] or [""]:
        corners = [notation.read_cell(item) for item in notation.split_items(path)]
        cells = tuple(notation.expand(corners, MAP_WIDTH, MAP_HEIGHT))
        if cells[:1] not in links:
            listed = ", ".join(at(first) for [first] in links)
            given = f", not {at(cells[0])}" if cells else ""
            raise BadMove(f"The first waypoint must be the first cell of a pipe{given}: {listed}.")
        if cells[:1] in laid:
            raise BadMove(f"Two of the paths begin at {at(cells[0])}.")
        for building, _ in draft.factory.units:
            if building.inlets and cells[-1] in building.cells():
                inlets = " or ".join(map(at, building.inlets))
                raise BadMove(f"{at(cells[-1])} is inside a building. To feed it, end the pipe at {inlets}.")
        laid[cells[:1]] = cells
    old = [draft.block(unit) for unit in {links[first].source for first in laid}]
    new = [evolve(block, pipes=tuple(laid.get(pipe[:1], pipe) for pipe in block.pipes)) for block in old]
    return draft.change_all(old, new)


def _site(draft: Draft, old: Component | None, new: Component, kind: BuildingType, cell: Cell) -> Draft:
    """Put a reactor at a cell. A refusal names the nearest cell that would do."""

    def put(x: int, y: int) -> Draft:
        return _add(draft, old, evolve(new, x=x, y=y, pipes=place(kind, x, y).pipes, annotations=()))

    try:
        return put(*cell)
    except BadMove as refusal:
        for nearby in ((cell[0] + dx, cell[1] + dy) for dx, dy in _NEARBY):
            try:
                put(*nearby)
            except BadMove:
                continue
            raise BadMove(f"{refusal} It would fit at {at(nearby)}.") from None
        raise


def _add(draft: Draft, old: Component | None, new: Component) -> Draft:
    # A block at a fixed building's position would edit that building instead of adding one.
    if any(_position(new) == _position(block) for _, block in draft.factory.units if block != old):
        raise BadMove(f"A building already stands at {at(_position(new))}.")
    return draft.change(old, new)


def _removable(draft: Draft, unit: int) -> Component:
    block = draft.block(unit)
    if any((building.x, building.y) == _position(block) for building in draft.factory.level.buildings):
        raise BadMove(f"The reactor at {at(_position(block))} is part of the level, so it stays there.")
    return block


def _read_features(text: str, present: Sequence[Feature]) -> list[Feature]:
    kinds = {feature.kind.value: feature.kind for feature in present}
    names = dict(kinds)
    bonders = BONDERS.intersection(kinds.values())
    if len(bonders) == 1:
        [names[FeatureKind.BONDER]] = bonders
    features = []
    for cell, words in map(notation.read_waypoint, notation.split_items(text)):
        if words.lower() not in names:
            listed = ", ".join(kinds) or "none"
            raise BadMove(f"{at(cell)} needs the name of one of this reactor's features: {listed}.")
        features.append(Feature(names[words.lower()], *cell))
    had = Counter(feature.kind for feature in present)
    for kind, number in Counter(feature.kind for feature in features).items():
        if number != had[kind]:
            raise BadMove(
                f"This reactor has exactly {had[kind]} of the feature {kind}, and you listed {number}. "
                "List them all, with spare ones out of the way, or move a single one with move_feature."
            )
    return features


def _require_inside(cell: Cell) -> None:
    notation.expand([cell], REACTOR_WIDTH, REACTOR_HEIGHT)


def _position(block: Component) -> Cell:
    return block.x, block.y

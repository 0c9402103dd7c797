"""Placing a network's reactors on a level's map, and routing its pipes."""

import heapq
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from attrs import evolve

from wbench_spacechem.model.buildings import Building, BuildingType, place
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.legality import default_component
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, Component, Direction, Pipe

_MAP = frozenset((x, y) for x in range(MAP_WIDTH) for y in range(MAP_HEIGHT))
_STEPS = tuple(direction.step for direction in Direction)
_DESCENTS, _PLACINGS, _ROUTINGS = 6, 400, 5


class Port(NamedTuple):
    """`building` counts the level's own buildings, and then the reactors."""

    building: int
    port: int


def lay_out(
    rng: Random, level: Level, reactors: Sequence[BuildingType], links: Mapping[Port, Port]
) -> list[Component] | None:
    """A block for each building, with short pipes from and to these ports, or None if no layout was found."""
    open_ground = _MAP - level.obstacles - {cell for it in level.buildings for cell in it.cells()}
    placings = [it for _ in range(_DESCENTS) for it in _placings(rng, level, reactors, links, open_ground)]
    layouts = [(it, pipes) for it in placings if (pipes := _route_all(rng, it, links, open_ground))]
    if not layouts:
        return None
    buildings, pipes = min(layouts, key=lambda layout: sum(map(len, layout[1].values())))
    return [
        evolve(
            default_component(building),
            pipes=tuple(pipes.get(Port(index, port), stub) for port, stub in enumerate(building.pipes)),
        )
        for index, building in enumerate(buildings)
    ]


def _placings(
    rng: Random,
    level: Level,
    reactors: Sequence[BuildingType],
    links: Mapping[Port, Port],
    ground: frozenset[Cell],
) -> list[list[Building]]:
    """The best few of a descent that moves one reactor at a time, so that linked ports come closer."""

    def anywhere(kind: BuildingType) -> Building:
        return place(kind, rng.randrange(MAP_WIDTH), rng.randrange(MAP_HEIGHT))

    def cost(buildings: Sequence[Building]) -> tuple[int, int]:
        ends = [(_outlet(buildings, one), _inlet(buildings, other)) for one, other in links.items()]
        distance = sum(abs(x - u) + abs(y - v) for (x, y), (u, v) in ends)
        # Each reactor keeps a column clear on either side, for its ports and the pipes that leave them.
        cells = [
            (x, y)
            for it in buildings[len(level.buildings) :]
            for x in range(it.x - 1, it.x + it.type.width + 1)
            for y in range(it.y, it.y + it.type.height)
        ]
        return len(cells) - len(free.intersection(cells)), distance

    free = ground - {cell for it in level.buildings for cell in (*it.inlets, *(pipe[0] for pipe in it.pipes))}
    history = [[*level.buildings, *map(anywhere, reactors)]]
    least = cost(history[0])
    for _ in range(_PLACINGS):
        moved, index = list(history[-1]), len(level.buildings) + rng.randrange(len(reactors))
        old = moved[index]
        nearby = place(old.type, old.x + rng.randint(-2, 2), old.y + rng.randint(-2, 2))
        moved[index] = nearby if rng.randrange(2) else anywhere(old.type)
        if moved[index] != old and (new := cost(moved)) <= least:
            history.append(moved)
            least = new
    return [it for it in history[-_ROUTINGS:] if cost(it)[0] == 0]


def _route_all(
    rng: Random, buildings: Sequence[Building], links: Mapping[Port, Port], ground: frozenset[Cell]
) -> dict[Port, Pipe] | None:
    # Even a port that is not used has a pipe of one cell.
    ports = {cell for it in buildings for cell in (*it.inlets, *(pipe[0] for pipe in it.pipes))}
    free = set(ground - ports - {cell for it in buildings for cell in it.cells()})
    crossings: set[tuple[Cell, Cell]] = set()
    pipes = {}
    for source, sink in rng.sample(sorted(links.items()), len(links)):
        pipe = _route(_outlet(buildings, source), _inlet(buildings, sink), free, crossings)
        if pipe is None:
            return None
        for (x, y), cell, (u, v) in zip(pipe, pipe[1:], pipe[2:], strict=False):
            if cell in free and (x == u or y == v):
                crossings |= {(cell, (dx, dy)) for dx, dy in _STEPS if (dx == 0) == (y == v)}
        free.difference_update(pipe)
        pipes[source] = pipe
    return pipes


def _route(start: Cell, end: Cell, free: set[Cell], crossings: set[tuple[Cell, Cell]]) -> Pipe | None:
    """The shortest pipe, by A*. It may enter another by a step in `crossings`, and goes straight on."""
    waiting: list[tuple[int, int, Pipe]] = [(0, 0, (start,))]
    seen = {start}
    while waiting:
        *_, pipe = heapq.heappop(waiting)
        if pipe[-1] == end:
            return pipe
        for dx, dy in _STEPS:
            longer = (*pipe, (pipe[-1][0] + dx, pipe[-1][1] + dy))
            while (longer[-1], (dx, dy)) in crossings:
                longer = (*longer, (longer[-1][0] + dx, longer[-1][1] + dy))
            x, y = cell = longer[-1]
            if cell not in seen and (cell in free or cell == end):
                seen.add(cell)
                distance = abs(x - end[0]) + abs(y - end[1])
                heapq.heappush(waiting, (len(longer) + distance, distance, longer))
    return None


def _outlet(buildings: Sequence[Building], port: Port) -> Cell:
    return buildings[port.building].pipes[port.port][0]


def _inlet(buildings: Sequence[Building], port: Port) -> Cell:
    return buildings[port.building].inlets[port.port]

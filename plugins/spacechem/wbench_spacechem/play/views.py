"""Text views of a draft: its reactors' tracks, and the map."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wbench.kit import plural
from wbench_spacechem.model.buildings import Building, Role
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.level import Factory, Link
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, name_of, sentence_case, short_name
from wbench_spacechem.model.program import Waypoint, corner_indices, write_waypoints
from wbench_spacechem.model.program import Program
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, Waldo
from wbench_spacechem.play.molecules import indent
from wbench_spacechem.play.tracks import extra_symbols


class Port(NamedTuple):
    """An in-port of one of the factory's units, with the cell in which a pipe must end to feed it."""

    unit: int
    number: int
    name: str
    cell: Cell


def describe_draft(factory: Factory) -> str:
    parts = []
    if not factory.level.is_research:
        parts += ["\n".join([*layout_lines(factory), *unfed_lines(factory)]), describe_free_cells(factory)]
    parts += [describe_reactor(factory, unit) for unit in factory.reactor_units]
    return "\n\n".join([*parts, describe_size(factory)])


def describe_size(factory: Factory) -> str:
    return f"The draft has {plural(factory.reactors, 'reactor')} and {plural(factory.symbols, 'symbol')}."


def describe_reactor(factory: Factory, unit: int) -> str:
    """A reactor's features and tracks, in the notation that `set_reactor` takes."""
    building, block = factory.units[unit]
    features = write_waypoints(Waypoint((x, y), kind) for kind, x, y in block.features)
    lines = [f"features: {features}"] if features else []
    for waldo in Waldo:
        program, colour = Program(block.instructions, waldo), waldo.name.lower()
        lines.append(f"{colour}: {program}".replace("\n", "\n  "))
        walls = [at(track.cells[-1]) for track in program.tracks if track.exit is not None]
        if program.is_empty:
            lines.append(f"  {colour} has no symbols, so it only runs from its start to the wall")
        elif walls:
            lines.append(f"  {colour} comes to stand against the wall at {', '.join(walls)}")
        if extras := extra_symbols(program):
            lines.append(f"  also placed, and counted as symbols: {write_waypoints(extras)}")
    return f"{sentence_case(name_of(factory.level, building))}:\n" + indent("\n".join(lines))


def layout_lines(factory: Factory) -> Iterator[str]:
    """A line for each reactor with its ports, and for each pipe with what it joins and its waypoints."""
    for unit in factory.reactor_units:
        building = factory.units[unit].building
        ports = [f"at {at(cell)} for {zone}" for zone, cell in zip(IN_ZONES, building.inlets, strict=False)]
        name = f"{sentence_case(name_of(factory.level, building))} ({short_name(building.type)})"
        yield f"{name} {describe_extent(building)}. Pipes into it must end {', '.join(ports)}."
    for link in factory.links:
        corners = [Waypoint(link.cells[index]) for index in corner_indices(link.cells)]
        locked = ", locked" if factory.units[link.source].building.locked[link.out_port] else ""
        size = plural(len(link.cells), "cell")
        yield f"Pipe {name_pipe(factory, link)} ({size}{locked}): {write_waypoints(corners)}"


def unfed_ports(factory: Factory) -> Iterator[Port]:
    """The in-ports of reactors, and of outputs that want something, in which no pipe ends."""
    fed = {(link.sink, link.in_port) for link in factory.links}
    for unit, (building, _) in enumerate(factory.units):
        if (building.target and building.target.count) or building.type.role is Role.REACTOR:
            for number, cell in enumerate(building.inlets):
                if (unit, number) not in fed:
                    yield Port(unit, number, _name_port(factory, unit, IN_ZONES, number), cell)


def unfed_lines(factory: Factory) -> list[str]:
    ports = [f"{at(port.cell)} for {port.name}" for port in unfed_ports(factory)]
    return [f"No pipe ends yet at {'; '.join(ports)}."] if ports else []


def name_pipe(factory: Factory, link: Link) -> str:
    sink = "NOTHING" if link.sink is None else _name_port(factory, link.sink, IN_ZONES, link.in_port)
    return f"from {_name_port(factory, link.source, OUT_ZONES, link.out_port)} to {sink}"


def describe_free_cells(factory: Factory) -> str:
    taken = set(factory.level.obstacles).union(
        *(building.cells() for building, _ in factory.units), *(link.cells for link in factory.links)
    )
    rows = [_spans(x for x in range(MAP_WIDTH) if (x, y) not in taken) for y in range(MAP_HEIGHT)]
    lines = ["Free cells, with no obstacle, building or pipe:"]
    for columns, ys in itertools.groupby(range(MAP_HEIGHT), rows.__getitem__):
        lines.append(f"  y {_spans(ys)}: {f'x {columns}' if columns else 'none'}")
    return "\n".join(lines)


def _name_port(factory: Factory, unit: int, zones: Sequence[str], port: int) -> str:
    building = factory.units[unit].building
    zone = f"{zones[port]} of " if building.type.role is Role.REACTOR else ""
    return zone + name_of(factory.level, building)


def describe_extent(building: Building) -> str:
    xs, ys = zip(*building.cells(), strict=True)
    return f"covers x {min(xs)} to {max(xs)}, y {min(ys)} to {max(ys)}"


def _spans(numbers: Iterable[int]) -> str:
    """Rising numbers as `0-3, 7, 9-12`."""
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda it: it[1] - it[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

"""Text views of a draft: its tracks, its map and molecules. Everything stands beside its coordinates."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wbench.kit import plural
from wbench_spacechem.model.buildings import Building, Role
from wbench_spacechem.model.chemistry import Atom, Cell, Molecule
from wbench_spacechem.model.level import Factory, Link
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, name_of, sentence_case, short_name
from wbench_spacechem.model.program import Program, Waypoint, corner_indices, write_waypoints
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, Waldo
from wbench_spacechem.play.tracks import extra_symbols

_BONDS_ACROSS = " -=#"
_DIAGRAM_PITCH = 6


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


def indent(text: str) -> str:
    return textwrap.indent(text, "  ")


def list_molecule(molecule: Molecule) -> str:
    """A molecule on one line."""
    atoms = " ".join(f"{atom.symbol}{at(atom)}" for atom in molecule.atoms)
    bonds = " ".join(f"{at(one)}{_BONDS_ACROSS[order]}{at(other)}" for one, other, order in molecule.bonds)
    return f"atoms {atoms}; bonds {bonds}" if bonds else f"atom {atoms}"


def diagram(atoms: Sequence[Atom]) -> str:
    """The atoms and bonds in their rows and columns, which are numbered."""
    by_cell = {(atom.x, atom.y): atom for atom in atoms}
    xs, ys = (range(min(values), max(values) + 1) for values in zip(*by_cell, strict=True))
    lines = ["     " + "".join(f"x={x}".ljust(_DIAGRAM_PITCH) for x in xs)]
    for y in ys:
        symbols, below = f"y={y}  ", "     "
        for x in xs:
            atom = by_cell.get((x, y))
            symbol, right, down = (atom.symbol, atom.right, atom.down) if atom else (".", 0, 0)
            symbols += f"{symbol} ".ljust(_DIAGRAM_PITCH - 1, _BONDS_ACROSS[right]) + " "
            below += ("|" * down).ljust(_DIAGRAM_PITCH)
        lines += [symbols, below]
    return "\n".join(line.rstrip() for line in lines if line.strip())


def describe_molecule(molecule: Molecule, rows_down: int = 0) -> str:
    moved = Molecule(tuple(atom._replace(y=atom.y + rows_down) for atom in molecule.atoms))
    name = molecule.formula + (f" ({molecule.name})" if molecule.name else "")
    return f"{name}: {list_molecule(moved)}" + (f"\n{indent(diagram(moved.atoms))}" if moved.bonds else "")

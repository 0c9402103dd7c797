"""Text views of a puzzle and a draft. Everything stands beside its coordinates, so nothing needs counting."""

import itertools
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from wbench_spacechem.formats.levels import Level
from wbench_spacechem.model.buildings import Building, BuildingType, Role, Source
from wbench_spacechem.model.chemistry import ELEMENTS, Atom, Cell, Molecule
from wbench_spacechem.model.legality import Factory, Link
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, count, name_of, sentence_case, short_name
from wbench_spacechem.model.reach import reachable_elements, reactor_types, stated_elements, useful_commands
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, ZONE_SIZE, FeatureKind, Waldo
from wbench_spacechem.play import notation
from wbench_spacechem.play.editing import reactors
from wbench_spacechem.play.notation import Waypoint
from wbench_spacechem.play.tracks import Program

_BONDS_ACROSS = " -=#"
_SKETCH_PITCH = 6
_ONE_WAY_BONDERS = {FeatureKind.BONDER_PLUS: "adds", FeatureKind.BONDER_MINUS: "removes"}
_OPTIONAL_PASSAGE = re.compile(r"<!-- if (?P<needs>[a-z_ ]+) -->\n(?P<text>.*?)<!-- end -->\n", re.DOTALL)
_COMMAND_ROW = re.compile(r"^\| (?P<names>`[^|]+`) \|(?P<effect>.*\n)", re.MULTILINE)


class Port(NamedTuple):
    """An in-port of one of the factory's units, with the cell in which a pipe must end to feed it."""

    unit: int
    number: int
    name: str
    cell: Cell


def indent(text: str) -> str:
    return textwrap.indent(text, "  ")


def list_molecule(molecule: Molecule) -> str:
    """A molecule on one line."""
    atoms = " ".join(f"{atom.symbol}{at(atom)}" for atom in molecule.atoms)
    bonds = " ".join(f"{at(one)}{_BONDS_ACROSS[order]}{at(other)}" for one, other, order in molecule.bonds)
    return f"atoms {atoms}; bonds {bonds}" if bonds else f"atom {atoms}"


def sketch(atoms: Sequence[Atom]) -> str:
    """The atoms and bonds in their rows and columns, which are numbered."""
    by_cell = {(atom.x, atom.y): atom for atom in atoms}
    xs, ys = (range(min(values), max(values) + 1) for values in zip(*by_cell, strict=True))
    lines = ["     " + "".join(f"x={x}".ljust(_SKETCH_PITCH) for x in xs)]
    for y in ys:
        symbols, below = f"y={y}  ", "     "
        for x in xs:
            atom = by_cell.get((x, y))
            symbol, right, down = (atom.symbol, atom.right, atom.down) if atom else (".", 0, 0)
            symbols += f"{symbol} ".ljust(_SKETCH_PITCH - 1, _BONDS_ACROSS[right]) + " "
            below += ("|" * down).ljust(_SKETCH_PITCH)
        lines += [symbols, below]
    return "\n".join(line.rstrip() for line in lines if line.strip())


def describe_molecule(molecule: Molecule, rows_down: int = 0) -> str:
    moved = Molecule(tuple(atom._replace(y=atom.y + rows_down) for atom in molecule.atoms))
    name = molecule.formula + (f" ({molecule.name})" if molecule.name else "")
    return f"{name}: {list_molecule(moved)}" + (f"\n{indent(sketch(moved.atoms))}" if moved.bonds else "")


def describe_puzzle(level: Level) -> str:
    """The task: molecules, what is on offer, and the level's own buildings."""
    parts = _research(level) if level.is_research else _production(level)
    legend = "Cells are (x,y), with (0,0) at the top left. Bonds: - single, = double, # triple."
    return "\n\n".join([next(parts), legend, *parts, describe_elements(stated_elements(level))])


def describe_manual(level: Level) -> str:
    """The manual without the parts that cannot matter in this level."""
    met = {op.value for kind in reactor_types(level) for op in useful_commands(level, kind)}
    if not level.is_research:
        met.add("production")
    if level.is_random:
        met.add("random")

    def if_needed(passage: re.Match[str]) -> str:
        return "" if met.isdisjoint(passage["needs"].split()) else passage["text"]

    def if_useful(row: re.Match[str]) -> str:
        names = [name for name in row["names"].split(", ") if name.strip("`").split()[0] in met]
        return f"| {', '.join(names)} |{row['effect']}" if names else ""

    text = (files(__package__) / "manual.md").read_text("utf-8")
    text = _COMMAND_ROW.sub(if_useful, _OPTIONAL_PASSAGE.sub(if_needed, text))
    if made := reachable_elements(level) - stated_elements(level):
        text += (
            f"\n## Elements\n\nFrom these inputs you can also make the following. {describe_elements(made)}\n"
        )
    return text


def describe_elements(numbers: Iterable[int]) -> str:
    listed = ", ".join(
        f"{e.symbol} {e.number}/{e.bond_limit}" for e in map(ELEMENTS.__getitem__, sorted(numbers))
    )
    return f"Elements, as symbol, atomic number/most bonds: {listed}."


def describe_draft(factory: Factory) -> str:
    parts = []
    if not factory.level.is_research:
        parts += ["\n".join([*layout_lines(factory), *unfed_lines(factory)]), describe_free_cells(factory)]
    parts += [describe_reactor(factory, unit) for unit in reactors(factory)]
    return "\n\n".join([*parts, describe_size(factory)])


def describe_size(factory: Factory) -> str:
    return f"The draft has {count(factory.reactors, 'reactor')} and {count(factory.symbols, 'symbol')}."


def describe_reactor(factory: Factory, unit: int) -> str:
    """A reactor's features and tracks, in the notation that `set_reactor` takes."""
    building, block = factory.units[unit]
    features = notation.write_waypoints(Waypoint((x, y), kind) for kind, x, y in block.features)
    lines = [f"features: {features}"] if features else []
    for waldo in Waldo:
        program, colour = Program(block.instructions, waldo), waldo.name.lower()
        lines.append(f"{colour}: {program}".replace("\n", "\n  "))
        walls = [at(track.cells[-1]) for track in program.tracks if track.exit is not None]
        if program.is_empty:
            lines.append(f"  {colour} has no symbols")
        elif walls:
            lines.append(f"  {colour} comes to stand against the wall at {', '.join(walls)}")
        if extras := program.extras():
            lines.append(f"  also placed, and counted as symbols: {notation.write_waypoints(extras)}")
    return f"{sentence_case(name_of(factory.level, building))}:\n" + indent("\n".join(lines))


def layout_lines(factory: Factory) -> Iterator[str]:
    """A line for each reactor with its ports, and for each pipe with what it joins and its waypoints."""
    for unit in reactors(factory):
        building = factory.units[unit].building
        ports = [f"at {at(cell)} for {zone}" for zone, cell in zip(IN_ZONES, building.inlets, strict=False)]
        name = f"{sentence_case(name_of(factory.level, building))} ({short_name(building.type)})"
        yield f"{name} {_extent(building)}. Pipes into it must end {', '.join(ports)}."
    for link in factory.links:
        corners = [Waypoint(link.cells[index]) for index in notation.corner_indices(link.cells)]
        locked = ", locked" if factory.units[link.source].building.locked[link.out_port] else ""
        size = count(len(link.cells), "cell")
        yield f"Pipe {name_pipe(factory, link)} ({size}{locked}): {notation.write_waypoints(corners)}"


def unfed_ports(factory: Factory) -> Iterator[Port]:
    """The in-ports of reactors, and of outputs that want something, in which no pipe ends."""
    fed = {(link.sink, link.in_port) for link in factory.links}
    for unit, (building, _) in enumerate(factory.units):
        if building.target or building.type.role is Role.REACTOR:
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


def _research(level: Level) -> Iterator[str]:
    yield f"Research puzzle: {level.name}. Program one reactor of 10 x 8 cells."
    sources = {building.y - 1: building.source for building in level.buildings if building.source}
    for row, zone in enumerate(IN_ZONES):
        top = ZONE_SIZE * row
        gift = _supplies(sources[row], top) if row in sources else "nothing."
        yield f"Input {zone} (x 0-3, y {top}-{top + 3}) gives {gift}"
    [kind] = [building.type for building in level.buildings if building.type.role is Role.REACTOR]
    for building in level.buildings:
        if building.type.role is Role.OUTPUT:
            top = ZONE_SIZE * (building.y - 1)
            zone = f"x 6-9, y {top}-{7 if kind.large_output else top + 3}"
            yield f"{sentence_case(name_of(level, building))} ({zone}) {_demand(building)}"
    yield f"The reactor has {_equipment(level, kind)}"


def _production(level: Level) -> Iterator[str]:
    means = f"pipes and at most {count(level.max_reactors, 'reactor')}" if level.offered else "pipes"
    yield (
        f"Production puzzle: {level.name}. On a map of {MAP_WIDTH} x {MAP_HEIGHT} cells, "
        f"join the inputs to the outputs with {means}."
    )
    for building in level.buildings:
        text = f"{sentence_case(name_of(level, building))} {_extent(building)}."
        if building.type.role is not Role.REACTOR:  # The draft's view has every reactor's ports.
            inlets = " or ".join(map(at, building.inlets))
            if inlets:
                text += f" A pipe that ends at {inlets} feeds it."
            text += "".join(f" Its pipe begins at {at(pipe[0])}." for pipe in building.pipes)
        yield text + _purpose(level, building)
    if level.offered:
        types = [f"{short_name(kind)}: {_equipment(level, kind)}" for kind in level.offered]
        yield "Reactor types on offer, each 4 x 4 on the map:\n" + indent("\n".join(types))
    else:
        yield "No reactor can be added."


def _purpose(level: Level, building: Building) -> str:
    if source := building.source:
        often = "cycle" if source.period == 1 else f"{source.period:,} cycles"
        return (
            f" Every {often} it gives, in these cells of alpha or {ZONE_SIZE} rows "
            f"lower in beta, {_supplies(source, 0)}"
        )
    if building.target:
        return f" It {_demand(building)}"
    if building.exit:
        return f" It passes single atoms to the teleporter at {at(building.exit)}."
    if building.type.role is Role.REACTOR:
        return f" It cannot be moved, and has {_equipment(level, building.type)}"
    return " It destroys whatever it gets." if building.type.role is Role.RECYCLER else ""


def _supplies(source: Source, rows_down: int) -> str:
    if not source.is_random:
        return "always\n" + indent(describe_molecule(source.supplies[0].molecule, rows_down))
    total = sum(supply.copies for supply in source.supplies)
    lines = [f"{copies} of {total}: {describe_molecule(it, rows_down)}" for it, copies in source.supplies]
    return f"at random, from shuffled bags of {total}\n" + indent("\n".join(lines))


def _demand(building: Building) -> str:
    if not building.target:
        return "is not used: sending anything there fails the run."
    shape = indent(describe_molecule(building.target.molecule))
    return f"wants {building.target.count} of this, in any position and shape with the same bonds\n{shape}"


def _equipment(level: Level, kind: BuildingType) -> str:
    parts = [_count_features(number, feature) for feature, number in Counter(kind.features).items()]
    parts = parts or ["no features"]
    if kind.barrier:
        parts.append("a barrier between x=4 and x=5 that no atom crosses")
    parts += [f"no {zone}" for zone in (*IN_ZONES[len(kind.in_rows) :], *OUT_ZONES[len(kind.out_rows) :])]
    return f"{', '.join(parts)}. Commands: {', '.join(useful_commands(level, kind))}."


def _count_features(number: int, feature: FeatureKind) -> str:
    if feature in _ONE_WAY_BONDERS:
        return (
            f"{count(number, 'bonder')} of the kind {feature}, which only {_ONE_WAY_BONDERS[feature]} bonds"
        )
    return count(number, feature)


def _extent(building: Building) -> str:
    xs, ys = zip(*building.cells(), strict=True)
    return f"covers x {min(xs)} to {max(xs)}, y {min(ys)} to {max(ys)}"


def _spans(numbers: Iterable[int]) -> str:
    """Rising numbers as `0-3, 7, 9-12`."""
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda it: it[1] - it[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

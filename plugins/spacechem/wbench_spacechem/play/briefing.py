"""The puzzle and the manual, with only what the level can use."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files

from wbench.kit import plural
from wbench_spacechem.model.buildings import Building, BuildingType, Role, Source
from wbench_spacechem.model.chemistry import ELEMENTS
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, name_of, sentence_case, short_name
from wbench_spacechem.model.reach import reachable_elements, reactor_types, stated_elements, useful_commands
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, ZONE_SIZE, FeatureKind
from wbench_spacechem.play.views import describe_extent, describe_molecule, indent

_ONE_WAY_BONDERS = {FeatureKind.BONDER_PLUS: "add", FeatureKind.BONDER_MINUS: "remove"}
_OPTIONAL_PASSAGE = re.compile(r"<!-- if (?P<needs>[a-z_ ]+) -->\n(?P<text>.*?)<!-- end -->\n", re.DOTALL)
_COMMAND_ROW = re.compile(r"^\| (?P<names>`[^|]+`) \|(?P<effect>.*\n)", re.MULTILINE)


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


def _research(level: Level) -> Iterator[str]:
    yield f"Research puzzle: {level.name}. Program one reactor of 10 x 8 cells."
    sources = {building.zone: building.source for building in level.buildings if building.source}
    for row, zone in enumerate(IN_ZONES):
        top = ZONE_SIZE * row
        supply = _supplies(sources[row], top) if row in sources else "nothing."
        yield f"Input {zone} (x 0-3, y {top}-{top + 3}) gives {supply}"
    [kind] = [building.type for building in level.buildings if building.type.role is Role.REACTOR]
    for building in level.buildings:
        if building.type.role is Role.OUTPUT:
            top = ZONE_SIZE * building.zone
            zone = f"x 6-9, y {top}-{7 if kind.large_output else top + 3}"
            yield f"{sentence_case(name_of(level, building))} ({zone}) {_demand(building)}"
    yield f"The reactor has {_equipment(level, kind)}"


def _production(level: Level) -> Iterator[str]:
    means = f"pipes and at most {plural(level.max_reactors, 'reactor')}" if level.offered else "pipes"
    yield (
        f"Production puzzle: {level.name}. On a map of {MAP_WIDTH} x {MAP_HEIGHT} cells, "
        f"join the inputs to the outputs with {means}."
    )
    for building in level.buildings:
        text = f"{sentence_case(name_of(level, building))} {describe_extent(building)}."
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
        return "is not used in this puzzle."
    shape = indent(describe_molecule(building.target.molecule))
    count = building.target.count
    amount = f"wants {count} of this" if count else "needs nothing, but takes any number of this"
    return (
        f"{amount}, in any position and shape with the same bonds "
        f"(these cells are only for the drawing)\n{shape}"
    )


def _equipment(level: Level, kind: BuildingType) -> str:
    parts = [_count_features(number, feature) for feature, number in Counter(kind.features).items()]
    parts = parts or ["no features"]
    if kind.barrier:
        parts.append("a barrier between x=4 and x=5 that no atom crosses")
    parts += [f"no {zone}" for zone in (*IN_ZONES[len(kind.in_rows) :], *OUT_ZONES[len(kind.out_rows) :])]
    return f"{', '.join(parts)}. Commands: {', '.join(useful_commands(level, kind))}."


def _count_features(number: int, feature: FeatureKind) -> str:
    if feature in _ONE_WAY_BONDERS:
        return f"{plural(number, 'bonder')} that can only {_ONE_WAY_BONDERS[feature]} bonds ({feature})"
    return plural(number, feature)

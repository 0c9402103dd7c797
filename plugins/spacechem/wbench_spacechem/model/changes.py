"""What differs between two solutions of a level."""

from collections import defaultdict
from typing import NamedTuple

from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import at, feature_names, name_of, sentence_case
from wbench_spacechem.model.program import Program
from wbench_spacechem.model.solution import Component, Waldo


class Changes(NamedTuple):
    """`cells` are those that differ, by the index of their reactor among the new factory's units."""

    lines: list[str]
    cells: dict[int, list[Cell]]


def changes(new: Factory, old: Factory) -> Changes:
    """Buildings are matched by their place and type."""
    earlier = {(it.component.type, it.component.x, it.component.y): it for it in old.units}
    lines, cells = [], {}
    for index, (building, block) in enumerate(new.units):
        name = sentence_case(name_of(new.level, building))
        if not (unit := earlier.pop((block.type, block.x, block.y), None)):
            lines.append(f"{name} is new.")
            continue
        if block.pipes != unit.component.pipes:
            lines.append(f"{name} has other pipes.")
        now, then = _contents(block), _contents(unit.component)
        if differing := sorted(key for key in now.keys() | then.keys() if now.get(key) != then.get(key)):
            cells[index] = sorted({cell for _, cell in differing})
            lines.append(f"{name}:")
            for layer, cell in differing:
                before, after = (", ".join(it[layer, cell]) or "nothing" for it in (then, now))
                lines.append(f"  {layer} at {at(cell)}: {before} -> {after}")
    lines += [f"{sentence_case(name_of(old.level, it.building))} is gone." for it in earlier.values()]
    return Changes(lines, cells)


def _contents(block: Component) -> defaultdict[tuple[str, Cell], list[str]]:
    """By waldo or "feature", and by cell."""
    contents: defaultdict[tuple[str, Cell], list[str]] = defaultdict(list)
    for waldo in Waldo if block.instructions else ():
        program = Program(block.instructions, waldo)
        for cell in program.arrows.keys() | program.commands.keys():
            contents[waldo.name.lower(), cell] = program.contents(cell)
    for (_, x, y), name in zip(block.features, feature_names(block.features), strict=True):
        contents["feature", (x, y)] = [name]
    return contents

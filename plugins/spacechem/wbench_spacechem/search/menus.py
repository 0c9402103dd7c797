"""What a walk's edits draw from: kinds of edit, commands and elements."""

from collections.abc import Sequence

from wbench_spacechem.kernel.state import Record, Records
from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.factory import Factory
from wbench_spacechem.model.legality import available_ops
from wbench_spacechem.model.solution import INPUT_OPS, OUTPUT_OPS, Op
from wbench_spacechem.search.edits import choosing
from wbench_spacechem.search.packing import COMMAND_CODES

EDIT_WEIGHTS = {
    choosing.DELETE_COMMAND: 14,
    choosing.CHANGE_COMMAND: 12,
    choosing.SLIDE_COMMAND: 22,
    choosing.MOVE_COMMAND: 14,
    choosing.HAND_OVER: 16,
    choosing.DELETE_ARROW: 6,
    choosing.SLIDE_ARROW: 6,
    choosing.PUSH_SEGMENT: 20,
    choosing.ADD_COMMAND: 22,
    choosing.ADD_SYNCS: 2,
    choosing.SET_ARROW: 10,
    choosing.REROUTE: 32,
    choosing.SHIFT_SIDE: 12,
    choosing.SHIFT_BLOCK: 14,
    choosing.MOVE_START: 20,
    choosing.MOVE_BOTH_STARTS: 14,
    choosing.SWAP_COLOURS: 3,
    choosing.DOUBLE_WALDO: 2,
    choosing.BORROW: 5,
    choosing.MOVE_FEATURE: 11,
    choosing.MOVE_FEATURE_PAIR: 4,
    choosing.SHIFT_CLUSTER: 3,
    choosing.SWAP_PRIORITY: 3,
}
"""How often each kind of edit is drawn."""


def fill_menus(editor: Record, factory: Factory, unit: int, donors: Records) -> None:
    """Set up an editor for one of a factory's reactors."""
    _fill(
        editor, "edits", "edit_count", [edit for edit, weight in EDIT_WEIGHTS.items() for _ in range(weight)]
    )
    _fill(editor, "kinds", "kind_count", sorted(COMMAND_CODES[op] for op in _useful_commands(factory, unit)))
    _fill(editor, "elements", "element_count", _likely_elements(factory, donors))


def _fill(editor: Record, field: str, count_field: str, choices: Sequence[int]) -> None:
    editor[count_field] = len(choices)
    editor[field][: len(choices)] = choices


def _useful_commands(factory: Factory, unit: int) -> set[Op]:
    """The legal commands, without inputs and outputs that lead nowhere."""
    ports = {INPUT_OPS[link.in_port] for link in factory.links if link.sink == unit}
    for link in factory.links:
        if link.source == unit and link.sink is not None:
            sink = factory.units[link.sink].building
            if sink.target or sink.type.role is not Role.OUTPUT:
                ports.add(OUTPUT_OPS[link.out_port])
    useless = {Op.START, Op.ARROW, Op.PAUSE, *INPUT_OPS, *OUTPUT_OPS} - ports
    return set(available_ops(factory.level, factory.units[unit].building.type) - useless)


def _likely_elements(factory: Factory, donors: Records) -> list[int]:
    """Those of the level's molecules, and those that any start senses."""
    molecules = [b.target.molecule for b in factory.level.buildings if b.target]
    molecules += [
        supply.molecule for b in factory.level.buildings if b.source for supply in b.source.supplies
    ]
    sensed = donors["programs"]["slots"]["element"]
    return sorted(
        {atom.element for each in molecules for atom in each.atoms} | set(sensed[sensed > 0].tolist())
    )

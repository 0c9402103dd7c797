"""From a design to a candidate: a few edits, drawn from the editor's menus, then tidying."""

from collections.abc import Sequence

from wbench.kit import inlined, pasted, routine
from wbench.kit.primitives import below, copy, same, widened
from wbench_spacechem.kernel.designs import features_fit
from wbench_spacechem.kernel.state import BLUE, IDLE, NONE, RED, START, WALDOS, Record, Records
from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.legality import available_ops
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.solution import INPUT_OPS, OUTPUT_OPS, Op
from wbench_spacechem.search import edits
from wbench_spacechem.search.edits import aimed, coin, partner_cell
from wbench_spacechem.search.tracks import along, step_at, tidy
from wbench_spacechem.sim.packing import COMMAND_CODES

# The first group aims at a command, the second at an arrow, and the rest at any step.
DELETE_COMMAND, CHANGE_COMMAND, SLIDE_COMMAND, MOVE_COMMAND, HAND_OVER = range(5)
DELETE_ARROW, SLIDE_ARROW, PUSH_SEGMENT = range(5, 8)
ADD_COMMAND, ADD_SYNCS, SET_ARROW, REROUTE, SHIFT_SIDE, SHIFT_BLOCK = range(8, 14)
MOVE_START, MOVE_BOTH_STARTS, SWAP_COLOURS, DOUBLE_WALDO, BORROW = range(14, 19)
MOVE_FEATURE, MOVE_FEATURE_PAIR, SHIFT_CLUSTER, SWAP_PRIORITY = range(19, 23)

_AIMING_TRIES = 12
_NEARBY_STEPS = 4
_SHORT_TRACK_BONUS = 3  # So that a waldo which stands at a wall is edited too.

EDIT_WEIGHTS = {
    DELETE_COMMAND: 14,
    CHANGE_COMMAND: 12,
    SLIDE_COMMAND: 22,
    MOVE_COMMAND: 14,
    HAND_OVER: 16,
    DELETE_ARROW: 6,
    SLIDE_ARROW: 6,
    PUSH_SEGMENT: 20,
    ADD_COMMAND: 22,
    ADD_SYNCS: 2,
    SET_ARROW: 10,
    REROUTE: 32,
    SHIFT_SIDE: 12,
    SHIFT_BLOCK: 14,
    MOVE_START: 20,
    MOVE_BOTH_STARTS: 14,
    SWAP_COLOURS: 3,
    DOUBLE_WALDO: 2,
    BORROW: 5,
    MOVE_FEATURE: 11,
    MOVE_FEATURE_PAIR: 4,
    SHIFT_CLUSTER: 3,
    SWAP_PRIORITY: 3,
}
"""How often each kind of edit is drawn."""


@pasted
def edit(editor: Record, parent: Record, donors: Records, is_first: bool) -> bool:
    """Make one edit. A later one mostly aims near the one before, in place or in time, to mend what broke."""
    kind = widened(editor.edits[below(editor, editor.edit_count)])
    near = NONE if is_first or below(editor, 3) == 0 else _step_near_last_edit(editor)
    if not _aim(editor, kind, near):
        return False
    if kind == BORROW:
        return _borrow(editor, donors[below(editor, len(donors))])
    if kind == SWAP_COLOURS:
        return is_first and edits.swap_colours(editor, parent)
    return _edit_at_aim(editor, kind)


@inlined
def _step_near_last_edit(editor: Record) -> int:
    cell = editor.aimed_cell
    if coin(editor):
        cell = partner_cell(editor)
        editor.waldo = 1 - editor.waldo
    return step_at(aimed(editor)[1], cell)


@inlined
def _aim(editor: Record, kind: int, near: int) -> bool:
    red_steps = editor.tracks[editor.track_of[RED]].count + _SHORT_TRACK_BONUS
    blue_steps = editor.tracks[editor.track_of[BLUE]].count + _SHORT_TRACK_BONUS
    for _ in range(_AIMING_TRIES):
        if near == NONE:
            editor.waldo = RED if below(editor, red_steps + blue_steps) < red_steps else BLUE
        program, track = aimed(editor)
        if near == NONE:
            editor.step = below(editor, track.count)
        else:
            editor.step = along(track, near, below(editor, 2 * _NEARBY_STEPS + 1) - _NEARBY_STEPS)
        editor.aimed_cell = track.steps[editor.step].cell
        slot = program.slots[editor.aimed_cell]
        if _can_aim_at(slot, kind):
            return True
    return False


@inlined
def _can_aim_at(slot: Record, kind: int) -> bool:
    if kind <= HAND_OVER:
        return bool(IDLE < slot.command < START)
    return bool(kind > PUSH_SEGMENT or slot.arrow != 0)


@inlined
def _borrow(editor: Record, donor: Record) -> bool:
    """Take one waldo, or both, or the features, or some of each from another solution's reactor."""
    draft = editor.draft
    draft.lenders |= donor.lenders
    crossed = below(editor, WALDOS)
    for waldo in range(WALDOS):
        if coin(editor):
            copy(draft.programs[waldo], donor.programs[waldo ^ crossed])
    if coin(editor):
        copy(draft.features, donor.features)
    return True


@pasted
def _edit_at_aim(editor: Record, kind: int) -> bool:
    if kind == DELETE_COMMAND:
        return edits.delete_command(editor)
    if kind == CHANGE_COMMAND:
        return edits.change_command(editor)
    if kind == SLIDE_COMMAND:
        return edits.slide_command(editor)
    if kind == MOVE_COMMAND:
        return edits.move_command(editor)
    if kind == HAND_OVER:
        return edits.hand_over(editor)
    if kind == ADD_COMMAND:
        return edits.add_command(editor)
    if kind == ADD_SYNCS:
        return edits.add_syncs(editor)
    if kind == DELETE_ARROW:
        return edits.delete_arrow(editor)
    if kind == SLIDE_ARROW:
        return edits.slide_arrow(editor)
    if kind == SET_ARROW:
        return edits.set_arrow(editor)
    if kind == REROUTE:
        return edits.reroute(editor)
    if kind == PUSH_SEGMENT:
        return edits.push_segment(editor)
    if kind == SHIFT_SIDE:
        return edits.shift_side(editor)
    if kind == SHIFT_BLOCK:
        return edits.shift_block(editor)
    if kind == MOVE_START:
        return edits.move_start(editor)
    if kind == MOVE_BOTH_STARTS:
        return edits.move_both_starts(editor)
    if kind == DOUBLE_WALDO:
        return edits.double_waldo(editor)
    if kind == MOVE_FEATURE:
        return edits.move_feature(editor)
    if kind == MOVE_FEATURE_PAIR:
        return edits.move_feature_pair(editor)
    if kind == SHIFT_CLUSTER:
        return edits.shift_cluster(editor)
    return edits.swap_priority(editor)


@routine
def adopt(editor: Record, design: Record) -> None:
    """Tidy a design in place, and make it the parent of the next candidates."""
    copy(editor.draft, design)
    for waldo in range(WALDOS):
        tidy(editor.draft.programs[waldo], design.programs[waldo], editor.tracks[waldo])


@routine
def propose(editor: Record, parent: Record, donors: Records, count: int, candidate: Record) -> bool:
    """Make `candidate` from the adopted parent. True if it is legal, and differs from the parent."""
    begin_draft(editor, parent)
    for done in range(count):
        if not (edit(editor, parent, donors, done == 0) and retrace(editor, parent, candidate)):
            return False
    is_legal = finish_draft(editor, parent, candidate)
    return is_legal and not (
        same(candidate.features, parent.features) and same(candidate.programs, parent.programs)
    )


@inlined
def begin_draft(editor: Record, parent: Record) -> None:
    copy(editor.draft, parent)
    for waldo in range(WALDOS):
        editor.track_of[waldo] = waldo


@inlined
def finish_draft(editor: Record, parent: Record, candidate: Record) -> bool:
    """Give the candidate the draft's features, and say whether they fit."""
    copy(candidate.features, editor.draft.features)
    candidate.lenders = editor.draft.lenders
    return same(candidate.features, parent.features) or features_fit(candidate.features)


@inlined
def retrace(editor: Record, parent: Record, candidate: Record) -> bool:
    """Tidy the draft into the candidate. The draft stays: a later edit may join up what was cut off."""
    for waldo in range(WALDOS):
        program = editor.draft.programs[waldo]
        if same(program, parent.programs[waldo]):
            editor.track_of[waldo] = waldo
            copy(candidate.programs[waldo], program)
        else:
            editor.track_of[waldo] = WALDOS + waldo
            if not tidy(program, candidate.programs[waldo], editor.tracks[WALDOS + waldo]):
                return False
    return True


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

"""Moves that take code from a donor, which is another program for the same puzzle or the same one.

Each returns whether it took any.
"""

import itertools

import numpy as np

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance, copy
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ANY, DOWN, LEFT, NOWHERE, RIGHT, SIDES, UP
from wbench_tis100.search.kernel.editing import copy_lines, open_gap, pick_bit, remove_lines, short_length
from wbench_tis100.search.kernel.lines import (
    DESTINATION_SHIFT,
    SOURCE_SHIFT,
    are_alike,
    are_equal,
    destination_of,
    has_bit,
    opposite,
    sides_used,
    source_of,
)
from wbench_tis100.search.kernel.state import DIRECTIONS, HORIZONTAL

# A wiring is an order of the sides. Its row of the table gives what becomes of each set of sides.
_ORDERS = list(itertools.permutations(SIDES))
_WIRINGS = np.array(
    [
        [sum(new for old, new in zip(SIDES, order, strict=True) if sides & old) for sides in range(ANY + 1)]
        for order in _ORDERS
    ]
)
_UNCHANGED = _ORDERS.index(SIDES)
_MIRRORED = _ORDERS.index((RIGHT, LEFT, UP, DOWN))
_SPREAD_PERCENTS = (0, 0, 25, 50, 75)
_NEEDED_PERCENT = 85
_MAX_SPLICE = 8


@routine
def transplant(editor: Record, donor: Record) -> bool:
    """Take a group of the donor's nodes, each into its own place."""
    differing = 0
    for cell in range(editor.cell_count):
        if not are_equal(editor.program.nodes[cell], donor.nodes[cell]):
            differing |= 1 << cell
    if differing:
        cell = pick_bit(editor, differing)
        _take_group(editor, donor, cell, cell, False)
    return differing != 0


@routine
def transplant_shifted(editor: Record, donor: Record, cell: int) -> bool:
    """Take a group of nodes from another place, or its mirror image, from one that is wired alike."""
    is_mirrored = chance(editor, 60)
    wiring = _MIRRORED if is_mirrored else _UNCHANGED
    wanted, alike = _ports(editor.program.nodes[cell], _UNCHANGED), 0
    for other in range(editor.cell_count):
        if donor.nodes[other].size and _ports(donor.nodes[other], wiring) == wanted:
            alike |= 1 << other
    if alike:
        _take_group(editor, donor, cell, pick_bit(editor, alike), is_mirrored)
    return alike != 0


@routine
def transplant_rewired(editor: Record, donor: Record, cell: int) -> bool:
    """Take any node of the donor, with its ports turned to the sides that this one uses."""
    fits = _borrow_rewired(editor, donor, cell)
    if fits:
        copy(editor.program.nodes[cell], editor.spare)
    return fits


@routine
def splice(editor: Record, donor: Record, cell: int, at: int) -> bool:
    """Replace a few lines by those that the donor has between the same two lines."""
    node, lender = editor.program.nodes[cell], editor.spare
    if chance(editor, 70) or not _borrow_rewired(editor, donor, cell):
        copy(editor.spare, donor.nodes[cell])
    if lender.size == 0:
        return False
    start = _pick_alike(editor, lender, node.lines[at - 1], 0) + 1 if at else 0
    while at < node.size and start < lender.size and are_alike(node.lines[at], lender.lines[start]):
        at, start = at + 1, start + 1
    removed = min(short_length(editor, _MAX_SPLICE) - 1, node.size - at)
    end = lender.size
    if at + removed < node.size:
        end = _pick_alike(editor, lender, node.lines[at + removed], start)
    if end == NOWHERE or chance(editor, 20):
        end = min(start + short_length(editor, _MAX_SPLICE), lender.size)
    added = end - start
    if added < removed:
        remove_lines(editor, cell, at + added, removed - added)
    elif not open_gap(editor, cell, at + removed, added - removed, removed == 0 and chance(editor, 50)):
        return False
    copy_lines(lender, start, added, node, at)
    return bool(added > 0)


@routine
def _take_group(editor: Record, donor: Record, cell: int, donor_cell: int, is_mirrored: bool) -> None:
    """The group spreads across each side whose use changes, and by chance across the others."""
    wiring = _MIRRORED if is_mirrored else _UNCHANGED
    spread = _SPREAD_PERCENTS[below(editor, len(_SPREAD_PERCENTS))]
    editor.donor_cells[cell] = donor_cell
    taken = waiting = 1 << cell
    while waiting:
        cell = pick_bit(editor, waiting)
        waiting ^= 1 << cell
        node, donor_cell = editor.program.nodes[cell], editor.donor_cells[cell]
        changes = _ports(node, _UNCHANGED) ^ _ports(donor.nodes[donor_cell], wiring)
        copy(editor.program.nodes[cell], donor.nodes[donor_cell])
        _rewire(node, wiring, wiring)
        for direction in range(DIRECTIONS):
            other = editor.adjacent[cell, direction]
            is_turned = is_mirrored and direction < HORIZONTAL
            donor_other = editor.adjacent[donor_cell, opposite(direction) if is_turned else direction]
            if other == NOWHERE or donor_other == NOWHERE or has_bit(taken, other):
                continue
            has_changed = has_bit(changes | (changes >> DIRECTIONS), direction)
            if chance(editor, _NEEDED_PERCENT if has_changed else spread):
                editor.donor_cells[other] = donor_other
                taken, waiting = taken | (1 << other), waiting | (1 << other)


@routine
def _borrow_rewired(editor: Record, donor: Record, cell: int) -> bool:
    """Put one of the donor's nodes in `spare`, wired as this cell's is, if one fits."""
    node, first = editor.program.nodes[cell], below(editor, editor.cell_count)
    for offset in range(editor.cell_count):
        lender = donor.nodes[(first + offset) % editor.cell_count]
        if lender.size < 2:
            continue
        start = below(editor, len(_WIRINGS))
        reading = _find_wiring(lender, node, SOURCE_SHIFT, start)
        writing = _find_wiring(lender, node, DESTINATION_SHIFT, max(reading, 0))
        if reading != NOWHERE and writing != NOWHERE:
            copy(editor.spare, lender)
            _rewire(editor.spare, reading, writing)
            return True
    return False


@routine
def _find_wiring(lender: Record, node: Record, shift: int, start: int) -> int:
    has, needs = sides_used(lender, shift, False), sides_used(node, shift, False)
    for offset in range(len(_WIRINGS)):
        wiring = (start + offset) % len(_WIRINGS)
        if _WIRINGS[wiring, has] == needs:
            return wiring
    return NOWHERE


@routine
def _rewire(node: Record, reading: int, writing: int) -> None:
    for at in range(node.size):
        reads, writes = source_of(node.lines[at]) & ANY, destination_of(node.lines[at]) & ANY
        node.lines[at] ^= (reads ^ _WIRINGS[reading, reads]) << SOURCE_SHIFT
        node.lines[at] ^= (writes ^ _WIRINGS[writing, writes]) << DESTINATION_SHIFT


@routine
def _ports(node: Record, wiring: int) -> int:
    """The sides that the node would read under a wiring and, in the next four bits, write."""
    reads, writes = sides_used(node, SOURCE_SHIFT, False), sides_used(node, DESTINATION_SHIFT, False)
    return int(_WIRINGS[wiring, reads] | (_WIRINGS[wiring, writes] << DIRECTIONS))


@inlined
def _pick_alike(editor: Record, node: Record, line: int, start: int) -> int:
    alike = 0
    for at in range(start, node.size):
        if are_alike(line, node.lines[at]):
            alike |= 1 << at
    return pick_bit(editor, alike)

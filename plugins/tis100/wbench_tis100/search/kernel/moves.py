"""Draws a candidate: a copy of a program after a few moves."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance, copy
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.model.rules import MAX_LINES, NOWHERE
from wbench_tis100.search.kernel import grid_moves, node_moves, transplants
from wbench_tis100.search.kernel.editing import clear_cut_off_nodes, tidy_node
from wbench_tis100.search.kernel.lines import are_equal
from wbench_tis100.search.kernel.population import pick_donor
from wbench_tis100.search.kernel.state import DIRECTIONS, MOVE_SLOTS

_MAX_MOVES = 4
_FURTHER_MOVE_PERCENT = 35
_NEARBY = 2  # Lines.


class Move(IntEnum):
    """In groups: lines, flow, links, layout and transplants."""

    DELETE = auto()
    INSERT = auto()
    REPLACE = auto()
    SWAP = auto()
    CHANGE_OPERAND = auto()
    CHANGE_OP = auto()
    CHANGE_CONSTANTS = auto()
    FUSE = auto()
    PASS_THROUGH_ACC = auto()

    MOVE_BLOCK = auto()
    ROTATE = auto()
    REORDER = auto()
    INVERT_BRANCH = auto()
    INLINE_JUMP = auto()
    UNROLL = auto()
    SHARE_LINES = auto()

    DROP_TRANSFER = auto()
    SWAP_TRANSFERS = auto()
    HAND_TO_READER = auto()
    HAND_TO_WRITER = auto()

    RENAME_PORT = auto()
    DROP_NODE = auto()
    TRADE_WITH_RELAY = auto()
    FLIP_CORNER = auto()
    REROUTE = auto()
    FORK = auto()

    TRANSPLANT = auto()
    TRANSPLANT_SHIFTED = auto()
    TRANSPLANT_REWIRED = auto()
    SPLICE = auto()


class _Weight(NamedTuple):
    """How often a move is drawn, in a usual step and in a kick."""

    step: int
    kick: int = 0


_WEIGHTS = {
    Move.DELETE: _Weight(step=11),
    Move.INSERT: _Weight(step=2),
    Move.REPLACE: _Weight(step=4),
    Move.SWAP: _Weight(step=6),
    Move.CHANGE_OPERAND: _Weight(step=4),
    Move.CHANGE_OP: _Weight(step=2),
    Move.CHANGE_CONSTANTS: _Weight(step=2),
    Move.FUSE: _Weight(step=3),
    Move.PASS_THROUGH_ACC: _Weight(step=1, kick=1),
    Move.MOVE_BLOCK: _Weight(step=5, kick=2),
    Move.ROTATE: _Weight(step=2, kick=2),
    Move.REORDER: _Weight(step=2, kick=3),
    Move.INVERT_BRANCH: _Weight(step=1, kick=1),
    Move.INLINE_JUMP: _Weight(step=7, kick=8),
    Move.UNROLL: _Weight(step=2, kick=3),
    Move.SHARE_LINES: _Weight(step=3, kick=4),
    Move.DROP_TRANSFER: _Weight(step=2, kick=2),
    Move.SWAP_TRANSFERS: _Weight(step=2, kick=2),
    Move.HAND_TO_READER: _Weight(step=2, kick=6),
    Move.HAND_TO_WRITER: _Weight(step=3, kick=8),
    Move.RENAME_PORT: _Weight(step=1),
    Move.DROP_NODE: _Weight(step=1, kick=2),
    Move.TRADE_WITH_RELAY: _Weight(step=1, kick=4),
    Move.FLIP_CORNER: _Weight(step=1, kick=2),
    Move.REROUTE: _Weight(step=1, kick=2),
    Move.FORK: _Weight(step=1, kick=3),
    Move.TRANSPLANT: _Weight(step=12, kick=8),
    Move.TRANSPLANT_SHIFTED: _Weight(step=2, kick=4),
    Move.TRANSPLANT_REWIRED: _Weight(step=4, kick=8),
    Move.SPLICE: _Weight(step=8, kick=10),
}


def move_tables() -> list[Records]:
    """For steps and for kicks, MOVE_SLOTS moves in proportion to their weights."""
    moves, slots = np.array(list(_WEIGHTS)), np.arange(MOVE_SLOTS)
    totals = np.cumsum(list(_WEIGHTS.values()), axis=0).T
    return [moves[np.searchsorted(total * MOVE_SLOTS, slots * total[-1], side="right")] for total in totals]


@routine
def mutate(editor: Record, parent: Record, population: Record, reshapes: bool) -> bool:
    """Make the editor's program a mutant of the parent. Returns whether it is legal, and another program."""
    copy(editor.program, parent)
    cell, at = _pick_anywhere(editor)
    for count in range(_MAX_MOVES):
        if cell == NOWHERE:
            return False
        slot = below(editor, MOVE_SLOTS)
        move = editor.reshaping_moves[slot] if reshapes and count == 0 else editor.usual_moves[slot]
        _make_move(editor, population, move, cell, at)
        if not chance(editor, _FURTHER_MOVE_PERCENT):
            break
        cell, at = _pick_nearby(editor, cell, at)
    has_changed = False
    for cell in range(editor.cell_count):
        node = editor.program.nodes[cell]
        if not are_equal(node, parent.nodes[cell]):
            tidy_node(editor, cell)
            has_changed = True
            if node.size > MAX_LINES:
                return False
    return has_changed


@inlined
def _make_move(editor: Record, population: Record, move: int, cell: int, at: int) -> None:
    if move < Move.MOVE_BLOCK:
        _change_lines(editor, move, cell, at)
    elif move < Move.DROP_TRANSFER:
        _change_flow(editor, move, cell, at)
    elif move < Move.RENAME_PORT:
        _change_link(editor, move, cell)
    else:
        if move < Move.TRANSPLANT:
            _change_layout(editor, move, cell)
        else:
            _take_from(editor, population.members[pick_donor(editor, population)].program, move, cell, at)
        if move != Move.SPLICE and move != Move.TRANSPLANT_REWIRED and chance(editor, 75):
            clear_cut_off_nodes(editor)


@routine
def _pick_anywhere(editor: Record) -> tuple[int, int]:
    """A cell and a line of its node. All lines are as likely."""
    total = 0
    for cell in range(editor.cell_count):
        total += editor.program.nodes[cell].size
    at = below(editor, total)
    for cell in range(editor.cell_count):
        if at < editor.program.nodes[cell].size:
            return cell, at
        at -= editor.program.nodes[cell].size
    return NOWHERE, 0


@inlined
def _pick_nearby(editor: Record, cell: int, at: int) -> tuple[int, int]:
    """A move that needs another to be right mostly needs it close by."""
    if chance(editor, 20):
        cell = editor.adjacent[cell, below(editor, DIRECTIONS)]
    if cell == NOWHERE or editor.program.nodes[cell].size == 0:
        return _pick_anywhere(editor)
    size = editor.program.nodes[cell].size
    if chance(editor, 50):
        return cell, below(editor, size)
    return cell, (at + below(editor, 2 * _NEARBY + 1) - _NEARBY) % size


@inlined
def _change_lines(editor: Record, move: int, cell: int, at: int) -> None:
    if move == Move.DELETE:
        node_moves.delete(editor, cell, at)
    elif move == Move.INSERT:
        node_moves.insert(editor, cell, at)
    elif move == Move.REPLACE:
        node_moves.replace(editor, cell, at)
    elif move == Move.SWAP:
        node_moves.swap(editor, cell, at)
    elif move == Move.CHANGE_OPERAND:
        node_moves.change_operand(editor, cell, at)
    elif move == Move.CHANGE_OP:
        node_moves.change_op(editor, cell, at)
    elif move == Move.CHANGE_CONSTANTS:
        node_moves.change_constants(editor, cell, at)
    elif move == Move.FUSE:
        node_moves.fuse(editor, cell, at)
    else:
        node_moves.pass_through_acc(editor, cell, at)


@inlined
def _change_flow(editor: Record, move: int, cell: int, at: int) -> None:
    if move == Move.MOVE_BLOCK:
        node_moves.move_block(editor, cell, at)
    elif move == Move.ROTATE:
        node_moves.rotate(editor, cell, at)
    elif move == Move.REORDER:
        node_moves.reorder(editor, cell, at)
    elif move == Move.INVERT_BRANCH:
        node_moves.invert_branch(editor, cell, at)
    elif move == Move.INLINE_JUMP:
        node_moves.inline_jump(editor, cell, at)
    elif move == Move.UNROLL:
        node_moves.unroll(editor, cell, at)
    else:
        node_moves.share_lines(editor, cell, at)


@inlined
def _change_link(editor: Record, move: int, cell: int) -> None:
    writer = below(editor, editor.cell_count) if chance(editor, 50) else cell  # Relays have few lines.
    if not grid_moves.pick_link(editor, writer):
        return
    if move == Move.DROP_TRANSFER:
        grid_moves.drop_transfer(editor, editor.link)
    elif move == Move.SWAP_TRANSFERS:
        grid_moves.swap_transfers(editor, editor.link)
    elif move == Move.HAND_TO_READER:
        grid_moves.hand_to_reader(editor, editor.link)
    else:
        grid_moves.hand_to_writer(editor, editor.link)


@inlined
def _change_layout(editor: Record, move: int, cell: int) -> None:
    other = below(editor, editor.cell_count)
    if editor.program.nodes[other].size:  # Relays have few lines.
        cell = other
    if move == Move.RENAME_PORT:
        grid_moves.rename_port(editor, cell)
    elif move == Move.DROP_NODE:
        grid_moves.drop_node(editor, cell)
    elif move == Move.TRADE_WITH_RELAY:
        grid_moves.trade_with_relay(editor, cell)
    elif move == Move.FLIP_CORNER:
        grid_moves.flip_corner(editor, cell)
    elif move == Move.REROUTE:
        grid_moves.reroute(editor, cell)
    else:
        grid_moves.fork(editor, cell)


@inlined
def _take_from(editor: Record, donor: Record, move: int, cell: int, at: int) -> None:
    if move == Move.TRANSPLANT:
        has_taken = transplants.transplant(editor, donor)
    elif move == Move.TRANSPLANT_SHIFTED:
        has_taken = transplants.transplant_shifted(editor, donor, cell)
    elif move == Move.TRANSPLANT_REWIRED:
        has_taken = transplants.transplant_rewired(editor, donor, cell)
    else:
        has_taken = transplants.splice(editor, donor, cell, at)
    if has_taken:
        for part in range(len(donor.sources)):
            editor.program.sources[part] |= donor.sources[part]

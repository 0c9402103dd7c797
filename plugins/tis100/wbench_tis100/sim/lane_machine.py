"""One program on many tests: translates it into the lane kernel's tables, and runs batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wbench_tis100.kernel import lane_state as state
from wbench_tis100.kernel import lanes
from wbench_tis100.kernel.types import Records, Values
from wbench_tis100.model import rules
from wbench_tis100.model.program import Instruction, Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import (
    ACC,
    ANY,
    CONDITIONAL_JUMPS,
    DOWN,
    LAST,
    NOWHERE,
    NUMBER,
    PIXELS,
    UP,
    WINDOW,
    Kind,
    Op,
)
from wbench_tis100.sim.wiring import Tile, wire

_EFFECTS = {
    Op.SAV: state.SAVES,
    Op.SWP: state.SAVES | state.RESTORES,
    Op.JRO: state.JUMPS_BY_VALUE,
    Op.HCF: state.HALTS,
}
_FACTORS = {Op.ADD: 1, Op.SUB: -1, Op.NEG: -1}
_OPPOSITES = dict(zip(rules.SIDES, rules.OPPOSITES, strict=True))
_ALL_BITS = 0xFF
# Whether a jump is taken when ACC is zero, negative and positive.
_JUMPS = {
    Op.JMP: (True, True, True),
    Op.JEZ: (True, False, False),
    Op.JNZ: (False, True, True),
    Op.JGZ: (False, False, True),
    Op.JLZ: (False, True, False),
}
_MAX_VALUES = 2**31 - 1  # The kernel addresses a batch with int32.
_MAX_CYCLES = 2**31 - 1  # Results hold their cycles as int32.


class LaneMachine:
    """Holds the kernel's working memory, so each thread needs its own."""

    def __init__(self, board: Board, program: Program) -> None:
        self._board = board
        tiles = wire(board, program)
        turns = {kind: [turn for turn, tile in enumerate(tiles) if tile.kind == kind] for kind in Kind}
        # A stack that nothing writes to stays empty.
        turns[Kind.STACK] = [turn for turn in turns[Kind.STACK] if _links(tiles, turn)]
        dtypes = (state.NODE, state.STACK, state.STREAM, state.STREAM, state.IMAGE)
        records = {
            kind: state.allocate(dtype, len(turns[kind])) for kind, dtype in zip(Kind, dtypes, strict=True)
        }
        for kind in Kind:
            for turn, record in zip(turns[kind], records[kind], strict=True):
                _load(record, tiles, turn)
        records[Kind.COMPUTE]["stacks_before"] = np.searchsorted(turns[Kind.STACK], turns[Kind.COMPUTE])
        # Outputs come last in turn order, so the other tiles' turns also number their ports.
        ports = state.allocate(state.PORT, len(tiles) - len(turns[Kind.OUTPUT]) - len(turns[Kind.IMAGE]))
        self._grid = lanes.Grid(
            ports=ports,
            nodes=records[Kind.COMPUTE],
            stacks=records[Kind.STACK],
            inputs=records[Kind.INPUT],
            outputs=records[Kind.OUTPUT],
            images=records[Kind.IMAGE],
            schedules=state.allocate(state.SCHEDULE, 1),
        )

    def run(self, tests: Values, limit: int) -> Records:
        """The `outcome` and `cycles` of each test."""
        shortest_row = WINDOW + PIXELS if self._board.has(Kind.IMAGE) else WINDOW
        _, rows, row_size = tests.shape
        if rows != len(self._board.streams) or row_size < shortest_row or tests.size > _MAX_VALUES:
            raise ValueError(f"tests of shape {tests.shape} do not fit the lane kernel")
        if not 0 < limit <= _MAX_CYCLES:
            raise ValueError(f"the lane kernel cannot count to {limit} cycles")
        results = np.empty(len(tests), lanes.RESULT)
        lanes.run(self._grid, tests, tests.reshape(-1), limit, results)
        return results


def _load(record: Any, tiles: Sequence[Tile], turn: int) -> None:
    tile = tiles[turn]
    if tile.kind == Kind.COMPUTE:
        _load_code(record, tile.instructions)
    elif tile.kind != Kind.STACK:
        record["row"] = tile.number
    if tile.kind != Kind.IMAGE:
        record["port"] = turn
    links = _links(tiles, turn)
    record["link_count"] = len(links)
    for link, (side, opposite, writer) in zip(record["links"], links, strict=False):
        code = tiles[writer].instructions
        link["reader_side"], link["writer_side"], link["writer"] = side, opposite, writer
        link["sets_last"] = _uses_last(code) and any(i.destination == ANY for i in code)
    if len(links) == 1 and _is_relay(tile.instructions):
        record["uses"] |= state.RELAYS


def _is_relay(code: Sequence[Instruction]) -> bool:
    return len(code) == 1 and bool(code[0].source & ANY and code[0].destination & ANY)


def _links(tiles: Sequence[Tile], turn: int) -> list[tuple[int, int, int]]:
    """Each side from which a tile can ever get a value, with the writer's own side and its turn."""
    reads = _sides(tiles[turn])[0]
    return [
        (side, opposite, writer)
        for side, opposite, writer in zip(rules.SIDES, rules.OPPOSITES, tiles[turn].neighbours, strict=True)
        if writer != NOWHERE and reads & side and _sides(tiles[writer])[1] & opposite
    ]


def _sides(tile: Tile) -> tuple[int, int]:
    """The sides that a tile may ever read, and those that it may write."""
    if tile.kind != Kind.COMPUTE:
        return {Kind.STACK: (ANY, ANY), Kind.INPUT: (0, DOWN)}.get(tile.kind, (UP, 0))
    reads = writes = 0
    for instruction in tile.instructions:
        reads |= ANY if instruction.source == LAST else instruction.source & ANY
        writes |= ANY if instruction.destination == LAST else instruction.destination & ANY
    return reads, writes


def _uses_last(code: Sequence[Instruction]) -> bool:
    return any(LAST in (instruction.source, instruction.destination) for instruction in code)


def _load_code(node: Any, code: Sequence[Instruction]) -> None:
    node["final_index"] = len(code) - 1
    node["opposites"][list(_OPPOSITES)] = list(_OPPOSITES.values())
    uses = state.USES_LAST if _uses_last(code) else 0
    for index, instruction in enumerate(code):
        entries = _entries(instruction, following=(index + 1) % len(code))
        for table, entry in entries.items():
            node[table][index] = entry
        uses |= entries["effects"]
        if entries["factor_low"] or entries["effects"] & state.SAVES:
            uses |= state.USES_ACC
        if instruction.source == NUMBER:
            uses |= state.USES_NUMBERS
        if instruction.op in CONDITIONAL_JUMPS:
            uses |= state.USES_BRANCHES
    node["uses"] = uses


def _entries(instruction: Instruction, following: int) -> dict[str, int]:
    """An instruction's entry in each of its node's tables."""
    source, destination = instruction.source, instruction.destination
    low, high = (instruction.number if source == NUMBER else 0).to_bytes(2, "little", signed=True)
    taken = _JUMPS.get(instruction.op, (False, False, False))
    zero, negative, positive = (instruction.number if jumps else following for jumps in taken)
    factor = 1 if destination == ACC else _FACTORS.get(instruction.op, 0)
    factor_low, factor_high = factor.to_bytes(2, "little", signed=True)
    negates = instruction.op == Op.NEG
    return {
        "reads": source & (ANY | LAST),
        "writes": _OPPOSITES.get(destination, destination & (ANY | LAST)),
        "effects": _EFFECTS.get(instruction.op, 0),
        "from_acc": _ALL_BITS if source == ACC or negates else 0,
        "keeps_acc": 0 if destination == ACC or negates else _ALL_BITS,
        "number_low": low,
        "number_high": high,
        "factor_low": factor_low,
        "factor_high": factor_high,
        "next_if_zero": zero,
        "next_if_negative": negative,
        "next_if_positive": positive,
    }

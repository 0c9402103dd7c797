"""One program on many tests: translates it into the lane kernel's tables, and runs batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .kernel import lane_state as state
from .kernel import lanes, rules
from .kernel.decorators import Records, Values
from .kernel.rules import ACC, ANY, DOWN, END, LAST, NOWHERE, NUMBER, UP, WINDOW, Kind, Op
from .puzzles import Board
from .solution import Instruction, Program
from .wiring import Tile, wire

_ACTIONS = {
    Op.ADD: state.ADDS,
    Op.SUB: state.SUBTRACTS,
    Op.NEG: state.FROM_ACC | state.CLEARS_ACC | state.SUBTRACTS,
    Op.SAV: state.SAVES,
    Op.SWP: state.SAVES | state.RESTORES,
}
_FLOWS = {Op.JRO: state.JUMPS_BY_VALUE, Op.HCF: state.CATCHES_FIRE}
# Whether a jump is taken when ACC is zero, negative and positive.
_JUMPS = {
    Op.JMP: (True, True, True),
    Op.JEZ: (True, False, False),
    Op.JNZ: (False, True, True),
    Op.JGZ: (False, False, True),
    Op.JLZ: (False, True, False),
}
_USES = {
    **dict.fromkeys((Op.ADD, Op.SUB, Op.NEG), state.USES_ACC),
    **dict.fromkeys((Op.SAV, Op.SWP), state.USES_ACC | state.USES_BAK),
    **dict.fromkeys((Op.JEZ, Op.JNZ, Op.JGZ, Op.JLZ), state.USES_BRANCHES),
    Op.JRO: state.USES_JRO,
    Op.HCF: state.USES_PC | state.USES_HCF,
}
_MAX_VALUES = 2**31 - 1  # The kernel addresses a batch with int32.


class LaneMachine:
    """Holds the kernel's working memory, so each thread needs its own."""

    def __init__(self, board: Board, program: Program) -> None:
        self._board = board
        tiles = wire(board, program)
        turns = {kind: [turn for turn, tile in enumerate(tiles) if tile.kind == kind] for kind in Kind}
        dtypes = (state.NODE, state.STACK, state.STREAM, state.STREAM, state.IMAGE)
        records = {
            kind: state.allocate(dtype, len(turns[kind])) for kind, dtype in zip(Kind, dtypes, strict=True)
        }
        for kind in Kind:
            for turn, record in zip(turns[kind], records[kind], strict=True):
                _load(record, tiles, turn)
        stack_turns = np.searchsorted(turns[Kind.COMPUTE], [*turns[Kind.STACK], len(tiles)])
        # Outputs come last in turn order, so the other tiles' turns also number their ports.
        ports = state.allocate(state.PORT, len(tiles) - len(turns[Kind.OUTPUT]) - len(turns[Kind.IMAGE]))
        self._grid = lanes.Grid(
            ports=ports,
            nodes=records[Kind.COMPUTE],
            stacks=records[Kind.STACK],
            stack_turns=stack_turns,
            inputs=records[Kind.INPUT],
            outputs=records[Kind.OUTPUT],
            images=records[Kind.IMAGE],
            schedules=state.allocate(state.SCHEDULE, 1),
        )

    def run(self, tests: Values, limit: int) -> Records:
        """The `outcome` and `cycles` of each test."""
        # The kernel's vector reads are unchecked. They stay in range if every row ends in a window of END.
        if tests.shape[1] != len(self._board.streams) or tests.size > _MAX_VALUES or tests.shape[2] < WINDOW:
            raise ValueError(f"tests of shape {tests.shape} do not fit the lane kernel")
        if (tests[:, :, -WINDOW] != END).any() or not 0 < limit <= rules.CYCLE_LIMIT:
            raise ValueError("a stream or the cycle limit is too long for the lane kernel")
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
    for side, opposite, neighbour in zip(rules.SIDES, rules.OPPOSITES, tile.neighbours, strict=True):
        if neighbour != NOWHERE and _sides(tile)[0] & side and _sides(tiles[neighbour])[1] & opposite:
            link, code = record["links"][record["link_count"]], tiles[neighbour].instructions
            link["reader_side"], link["writer_side"], link["writer"] = side, opposite, neighbour
            link["sets_last"] = _uses_last(code) and any(i.destination == ANY for i in code)
            record["link_count"] += 1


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
    size = len(code)
    node["actions"].view(np.uint16)[:size] = [_action(instruction) for instruction in code]
    node["flows"][:size] = [_flow(instruction, (i + 1) % size) for i, instruction in enumerate(code)]
    node["literals"][:size] = [instruction.number * (instruction.source == NUMBER) for instruction in code]
    node["final_index"] = size - 1
    uses = state.USES_PC * (size > 1) | state.USES_LAST * _uses_last(code)
    for instruction in code:
        uses |= _USES.get(instruction.op, 0) | state.USES_ACC * (instruction.destination == ACC)
    node["uses"] = uses


def _action(instruction: Instruction) -> int:
    source, destination = instruction.source, instruction.destination
    reading = {ACC: state.FROM_ACC, LAST: state.READS_LAST}.get(source, source & ANY)
    writing = {ACC: state.CLEARS_ACC | state.ADDS, LAST: state.WRITES_LAST}
    return (
        reading | writing.get(destination, destination << state.WRITE_SHIFT) | _ACTIONS.get(instruction.op, 0)
    )


def _flow(instruction: Instruction, following: int) -> int:
    taken = _JUMPS.get(instruction.op, (False, False, False))
    zero, negative, positive = (instruction.number if jumps else following for jumps in taken)
    targets = zero | negative << state.NEGATIVE_SHIFT | positive << state.POSITIVE_SHIFT
    return targets | _FLOWS.get(instruction.op, 0)

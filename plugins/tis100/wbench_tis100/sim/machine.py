"""One program on one test, run by the stepping kernel, with its state in plain records."""

import attrs
import numpy as np

from wbench_tis100.kernel import stepper
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.program import Instruction, Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import BLACK, CYCLE_LIMIT, END, PIXELS, UNSET, Kind, MachineOutcome, Mode
from wbench_tis100.sim.wiring import Tile, wire
from wbench_tis100.testgen.generate import values_of


@attrs.frozen
class NodeState:
    """`offer` and `last` are sets of sides. `cycles_by_mode` is in the order of `Mode`."""

    number: int
    instruction: Instruction
    acc: int
    bak: int
    last: int
    mode: Mode
    offer: int
    value: int
    cycles_by_mode: tuple[int, ...]


@attrs.frozen
class StreamState:
    """`done` holds the values that an input has had taken or an output has taken, or an image's pixels."""

    values: list[int]
    done: list[int]
    cursor: tuple[int, int]
    missing: int


class Machine:
    """A test in progress."""

    def __init__(self, board: Board, program: Program, test: Values, limit: int = CYCLE_LIMIT) -> None:
        self.board, self.program = board, program
        self._test, self._limit = test, limit
        self._wiring = wire(board, program)
        self._received = np.full_like(test, END)
        self._status = np.zeros(1, stepper.STATUS)
        self._tiles = np.zeros(len(self._wiring), stepper.TILE)
        for tile, record in zip(self._wiring, self._tiles, strict=True):
            self._load(tile, record)

    def _load(self, tile: Tile, record: np.void) -> None:
        record["kind"], record["neighbours"] = tile.kind, tile.neighbours
        if code := tile.instructions:
            record["size"] = len(code)
            columns = zip(
                *((i.op, i.source, i.destination, i.number, i.is_breakpoint) for i in code), strict=True
            )
            for field, column in zip(
                ("ops", "sources", "destinations", "numbers", "breakpoints"), columns, strict=True
            ):
                record[field][: len(code)] = column
        elif tile.kind != Kind.STACK:
            record["stream"] = tile.number
        if tile.kind == Kind.OUTPUT:
            record["missing"] = np.count_nonzero(self._test[tile.number] != END)
        elif tile.kind == Kind.IMAGE:
            record["x"] = record["y"] = UNSET
            record["missing"] = np.count_nonzero(self._test[tile.number, :PIXELS] != BLACK)
            self._received[tile.number, :PIXELS] = BLACK

    def run(self, cycles: int | None = None, use_breakpoints: bool = False) -> MachineOutcome:
        """Go on to the end of the test, or for at most `cycles` cycles."""
        until = self._limit if cycles is None else min(self.cycle + cycles, self._limit)
        stepper.advance(self._tiles, self._status, self._test, self._received, until, use_breakpoints)
        return self.outcome

    @property
    def cycle(self) -> int:
        return int(self._status["cycle"][0])

    @property
    def outcome(self) -> MachineOutcome:
        outcome = MachineOutcome(self._status["outcome"][0])
        return (
            MachineOutcome.TIMEOUT
            if outcome == MachineOutcome.UNDECIDED and self.cycle >= self._limit
            else outcome
        )

    @property
    def failed_at(self) -> int:
        """The node that ran HCF, or the stream that took a wrong value."""
        return self._wiring[int(self._status["failed_at"][0])].number

    @property
    def at_breakpoint(self) -> bool:
        return bool(self._status["at_breakpoint"][0])

    @property
    def stack_used(self) -> bool:
        return bool(self._status["stack_used"][0])

    def nodes(self) -> list[NodeState]:
        return [
            NodeState(
                tile.number,
                tile.instructions[record["pc"]],
                int(record["acc"]),
                int(record["bak"]),
                int(record["last"]),
                Mode(record["mode"]),
                int(record["offer"]),
                int(record["value"]),
                tuple(record["cycles_by_mode"].tolist()),
            )
            for tile, record in self._of_kind(Kind.COMPUTE)
        ]

    def stacks(self) -> dict[tuple[int, int], list[int]]:
        """The values of the stack at each place, from the bottom up."""
        return {
            tile.place: record["cells"][: record["depth"]].tolist()
            for tile, record in self._of_kind(Kind.STACK)
        }

    def streams(self) -> list[StreamState]:
        """In the order of the board's streams."""
        states = []
        for tile, record in self._of_kind(Kind.INPUT, Kind.OUTPUT, Kind.IMAGE):
            values, done = values_of(self._test[tile.number]), values_of(self._received[tile.number])
            if tile.kind == Kind.INPUT:
                done = values[: record["position"] - bool(record["offer"])]
            states.append(
                StreamState(values, done, (int(record["x"]), int(record["y"])), int(record["missing"]))
            )
        return states

    def _of_kind(self, *kinds: Kind) -> list[tuple[Tile, np.void]]:
        return [pair for pair in zip(self._wiring, self._tiles, strict=True) if pair[0].kind in kinds]

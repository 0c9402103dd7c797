"""The tiles that take part in a run, in turn order, with their neighbours."""

import attrs

from wbench_tis100.model.program import Instruction, Program
from wbench_tis100.model.puzzles import STACK, Board
from wbench_tis100.model.rules import NOWHERE, STEPS, Kind


@attrs.frozen
class Tile:
    """A programmed node, a stack or a stream."""

    kind: Kind
    place: tuple[int, int]
    number: int  # Of the node, or of the stream's row in a test.
    neighbours: tuple[int, ...]
    instructions: tuple[Instruction, ...] = ()


def wire(board: Board, program: Program) -> list[Tile]:
    found: dict[tuple[int, int], tuple[Kind, int]] = {}
    for number, stream in enumerate(board.streams):
        found[board.place_of(stream)] = (stream.kind, number)
    for number, place in enumerate(board.node_places):
        if program.nodes[number].instructions:
            found[place] = (Kind.COMPUTE, number)
    for y, row in enumerate(board.layout):
        found |= {(y, x): (Kind.STACK, 0) for x, tile in enumerate(row) if tile == STACK}
    turns = {place: turn for turn, place in enumerate(sorted(found))}
    return [
        Tile(
            kind,
            (y, x),
            number,
            neighbours=tuple(turns.get((y + down, x + right), NOWHERE) for down, right in STEPS),
            instructions=program.nodes[number].instructions if kind == Kind.COMPUTE else (),
        )
        for (y, x), (kind, number) in sorted(found.items())
    ]

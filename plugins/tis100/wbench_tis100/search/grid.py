"""A board as the search's kernel sees it, and programs to and from their packed form."""

from collections.abc import Iterable, Sequence

from wbench import UsageError
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.program import Instruction, Node, Program
from wbench_tis100.model.puzzles import STACK, Board
from wbench_tis100.model.rules import NIL, NOWHERE, NUMBER, SIDES, STEPS, Kind, Op
from wbench_tis100.search.kernel import lines
from wbench_tis100.search.kernel.state import MAX_CELLS, VOID

Code = tuple[int, ...]  # A node's packed lines.


class Grid:
    """The tiles that a search may use, called cells: all of the game's grid, or part of a larger one."""

    def __init__(self, board: Board, programs: Iterable[Program]) -> None:
        self._board = board
        places = board.node_places
        stacks = [(y, x) for y, row in enumerate(board.layout) for x, tile in enumerate(row) if tile == STACK]
        used = {
            places[n] for program in programs for n, node in enumerate(program.nodes) if node.instructions
        }
        if (needed := len(used) + len(stacks)) > MAX_CELLS:
            raise UsageError(
                f"The search takes at most {MAX_CELLS} nodes and stacks, and these use {needed}."
            )
        free = [place for place in places if place not in used]
        self._places = sorted([*stacks, *used, *free][:MAX_CELLS])
        self._kinds = [Kind.STACK if place in stacks else Kind.COMPUTE for place in self._places]
        self._cells = {
            n: self._places.index(place) for n, place in enumerate(places) if place in self._places
        }

    def wire(self, machine: Record, editor: Record) -> None:
        """Tell the kernel's machine and editor what is next to what."""
        board = self._board
        tiles = {place: (cell, self._kinds[cell]) for cell, place in enumerate(self._places)}
        tiles |= {board.place_of(s): (MAX_CELLS + row, s.kind) for row, s in enumerate(board.streams)}
        machine["cell_count"] = editor["cell_count"] = len(self._places)
        machine["stream_count"] = len(board.streams)
        editor["adjacent"] = NOWHERE
        for (y, x), (index, kind) in tiles.items():
            around = [tiles.get((y + down, x + right), (VOID, None)) for down, right in STEPS]
            machine["tiles"][index]["kind"] = kind
            machine["tiles"][index]["neighbours"] = [other for other, _ in around]
            if kind == Kind.COMPUTE:
                kinds = [other_kind for _, other_kind in around]
                editor["adjacent"][index] = [other if k == Kind.COMPUTE else NOWHERE for other, k in around]
                editor["fixed_sources"][index] = _sides_with(kinds, Kind.STACK, Kind.INPUT)
                editor["fixed_sinks"][index] = _sides_with(kinds, Kind.STACK, Kind.OUTPUT, Kind.IMAGE)

    def pack(self, program: Program, packed: Record) -> None:
        nodes = packed["nodes"]
        for number, cell in self._cells.items():
            code = code_of(program.nodes[number])
            nodes["size"][cell] = len(code)
            nodes["lines"][cell, : len(code)] = code

    def unpack(self, packed: Record) -> list[Code]:
        """The code of each of the board's nodes."""
        sizes, rows = packed["nodes"]["size"].tolist(), packed["nodes"]["lines"].tolist()
        codes = {number: tuple(rows[cell][: sizes[cell]]) for number, cell in self._cells.items()}
        return [codes.get(number, ()) for number in range(len(self._board.node_places))]


def code_of(node: Node) -> Code:
    return tuple(_pack(node.instructions, at) for at in range(len(node.instructions)))


def instructions_of(code: Code) -> tuple[Instruction, ...]:
    return tuple(
        Instruction(
            Op(line & lines.OP_MASK),
            at,
            source=(line >> lines.SOURCE_SHIFT) & lines.OPERAND_MASK,
            destination=(line >> lines.DESTINATION_SHIFT) & lines.OPERAND_MASK,
            number=line >> lines.NUMBER_SHIFT,
        )
        for at, line in enumerate(code)
    )


def _pack(instructions: Sequence[Instruction], at: int) -> int:
    instruction = instructions[at]
    op, source, number = instruction.op, instruction.source, instruction.number
    if op == Op.JRO and source in (NUMBER, NIL):
        op, source, number = Op.JMP, NIL, min(max(at + number, 0), len(instructions) - 1)
    operands = (source << lines.SOURCE_SHIFT) | (instruction.destination << lines.DESTINATION_SHIFT)
    return op | operands | (number << lines.NUMBER_SHIFT)


def _sides_with(neighbours: Sequence[Kind | None], *kinds: Kind) -> int:
    return sum(side for side, kind in zip(SIDES, neighbours, strict=True) if kind in kinds)

"""Solutions: the code of each compute node, as text and as instructions."""

import attrs

from wbench import Objective
from wbench_tis100.model.rules import NIL, Op

OBJECTIVES = (Objective("cycles"), Objective("nodes"), Objective("instructions"))


@attrs.frozen
class Instruction:
    """Operands are coded as in `model.rules`. `number` is a literal source, or the index to jump to."""

    op: Op
    line: int  # An index into the node's lines.
    source: int = NIL
    destination: int = NIL
    number: int = 0
    is_breakpoint: bool = False


@attrs.frozen
class Node:
    """One compute node. `lines` are as the game accepts them."""

    lines: tuple[str, ...] = ()
    instructions: tuple[Instruction, ...] = attrs.field(default=(), repr=False)


@attrs.frozen
class Program:
    """One node for each compute node of a puzzle, in grid order."""

    nodes: tuple[Node, ...]

    @property
    def instructions(self) -> list[Instruction]:
        return [instruction for node in self.nodes for instruction in node.instructions]

    @property
    def nodes_used(self) -> int:
        return sum(bool(node.instructions) for node in self.nodes)

    @property
    def key(self) -> tuple[tuple[tuple[int, int, int, int], ...], ...]:
        """What the machine runs. Comments, labels' names, breakpoints and spacing leave it as it is."""
        return tuple(
            tuple((i.op, i.source, i.destination, i.number) for i in node.instructions) for node in self.nodes
        )

    def with_node(self, number: int, node: Node) -> "Program":
        return Program((*self.nodes[:number], node, *self.nodes[number + 1 :]))

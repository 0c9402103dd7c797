"""An instruction as one integer, called a line. `JRO` with a constant is held as the `JMP` that it equals."""

from wbench.kit import inlined, routine
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import ANY, NIL, Op
from wbench_tis100.search.kernel.state import NODE_ROOM

NOP, MOV, ADD, SUB, NEG, SAV, SWP, JMP, JEZ, JNZ, JGZ, JLZ, JRO, HCF = map(int, Op)

# From the lowest bit up: the op, the source, the destination, and the signed constant or jump target.
SOURCE_SHIFT, DESTINATION_SHIFT, NUMBER_SHIFT = 4, 11, 18
OP_MASK, OPERAND_MASK = 0xF, 0x7F
_ALL_BUT_NUMBER = (1 << NUMBER_SHIFT) - 1


@inlined
def has_bit(bits: int, position: int) -> bool:
    return ((bits >> position) & 1) != 0


@inlined
def opposite(direction: int) -> int:
    """Direction d is the side `1 << d`."""
    return direction ^ 1


@inlined
def make_line(op: int, source: int, destination: int, number: int) -> int:
    return op | (source << SOURCE_SHIFT) | (destination << DESTINATION_SHIFT) | (number << NUMBER_SHIFT)


@inlined
def make_jump(op: int, target: int) -> int:
    return make_line(op, NIL, NIL, target)


@inlined
def op_of(line: int) -> int:
    return line & OP_MASK


@inlined
def source_of(line: int) -> int:
    return (line >> SOURCE_SHIFT) & OPERAND_MASK


@inlined
def destination_of(line: int) -> int:
    return (line >> DESTINATION_SHIFT) & OPERAND_MASK


@inlined
def number_of(line: int) -> int:
    return line >> NUMBER_SHIFT


@inlined
def sides_in(line: int, shift: int) -> int:
    """The sides that a line reads, with SOURCE_SHIFT, or writes, with DESTINATION_SHIFT."""
    return (line >> shift) & ANY


@inlined
def with_number(line: int, number: int) -> int:
    return (line & _ALL_BUT_NUMBER) | (number << NUMBER_SHIFT)


@inlined
def with_source(line: int, source: int, number: int) -> int:
    return make_line(op_of(line), source, destination_of(line), number)


@inlined
def with_destination(line: int, destination: int) -> int:
    return make_line(op_of(line), source_of(line), destination, number_of(line))


@inlined
def is_jump(line: int) -> bool:
    return JMP <= op_of(line) <= JLZ


@inlined
def is_branch(line: int) -> bool:
    return JEZ <= op_of(line) <= JLZ


@inlined
def has_source(line: int) -> bool:
    return MOV <= op_of(line) <= SUB or op_of(line) == JRO


@inlined
def are_alike(line: int, other: int) -> bool:
    """Equal, but for where they jump."""
    return line == other or (is_jump(line) and op_of(line) == op_of(other))


@routine
def are_equal(node: Record, other: Record) -> bool:
    differences = node.size ^ other.size
    for at in range(min(node.size, NODE_ROOM)):
        differences |= node.lines[at] ^ other.lines[at]
    return bool(differences == 0)


@routine
def sides_used(node: Record, shift: int, counts_any: bool) -> int:
    """The sides that a node reads, with SOURCE_SHIFT, or writes, with DESTINATION_SHIFT."""
    sides = 0
    for at in range(node.size):
        operand = sides_in(node.lines[at], shift)
        if operand != ANY or counts_any:
            sides |= operand
    return sides


@inlined
def is_relay(node: Record) -> bool:
    """Whether all that the node does is to pass values on."""
    line = node.lines[0]
    return node.size == 1 and (source_of(line) & ANY) != 0 and (destination_of(line) & ANY) != 0

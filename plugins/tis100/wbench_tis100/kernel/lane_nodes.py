"""The turns of compute nodes and stacks across lanes. No branch depends on one lane's data."""

from wbench.kit import inlined
from wbench_tis100.kernel.lane_state import (
    ADDS,
    CLEARS_ACC,
    FROM_ACC,
    HALTS,
    IDLE,
    JUMPS_BY_VALUE,
    NO_SIDE,
    PICK_ROWS,
    RELAYS,
    RESTORES,
    SAVES,
    SUBTRACTS,
    USES_BRANCHES,
    USES_LAST,
    USES_NUMBERS,
    assign,
    has,
    pick,
    take,
)
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.kernel.vector import Mask, Vector, bits, load, lookup, narrow, store, where, words_of
from wbench_tis100.model.rules import ANY, END, LAST, MAX_LINES, MAX_VALUE, SIDES, STACK_SIZE


@inlined
def compute(ports: Records, node: Record) -> tuple[int, int]:
    """One turn of a compute node. Returns the lanes that ran an instruction, and those that ran HCF.

    The index moves on as soon as an offer is made: the node sleeps until it is taken, so nothing can tell.
    """
    port, uses = ports[node.port], node.uses
    if uses & RELAYS:
        return _relay(ports, node, port), 0
    pc, acc = load(node.pc), load(node.acc)
    value = where(has(lookup(node.effects, pc), FROM_ACC), acc, 0)
    if uses & USES_NUMBERS:
        value = value | words_of(lookup(node.number_low, pc), lookup(node.number_high, pc))
    sides = where(load(port.offered) != 0, NO_SIDE, _sides(port, uses, lookup(node.reads, pc)))
    for i in range(len(SIDES)):
        if i == node.link_count:
            break
        link = node.links[i]
        writer, side = ports[link.writer], load(link.reader_side)
        taken = take(writer, link, has(sides, side))
        if uses & USES_LAST:
            assign(port.last, taken & (sides == ANY), side)
        value = where(taken, load(writer.value), value)
        sides = where(taken, 0, sides)
    runs = sides == 0
    index = where(runs, pc, IDLE)
    effects = lookup(node.effects, index)
    assign(port.value, runs, value)
    store(port.next_offer, _sides(port, uses, lookup(node.writes, index)))
    if uses & (ADDS | SUBTRACTS | SAVES):
        _calculate(node, uses, effects, acc, value)
    _go_on(node, uses, runs, effects, pc, acc, value)
    return bits(runs), bits(has(effects, HALTS)) if uses & HALTS else 0


@inlined
def _relay(ports: Records, node: Record, port: Record) -> int:
    """The turn of the commonest node, a lone MOV from one neighbour to another."""
    link = node.links[0]
    writer = ports[link.writer]
    taken = take(writer, link, load(port.offered) == 0)
    assign(port.value, taken, load(writer.value))
    store(port.next_offer, where(taken, node.writes[0], 0))
    ran: int = bits(taken)
    return ran


@inlined
def _sides(port: Record, uses: int, operand: Vector) -> Vector:
    return where(operand == LAST, load(port.last), operand) if uses & USES_LAST else operand


@inlined
def _calculate(node: Record, uses: int, effects: Vector, acc: Vector, value: Vector) -> None:
    result = where(has(effects, CLEARS_ACC), 0, acc)
    result = where(has(effects, ADDS), result + value, result)
    result = where(has(effects, SUBTRACTS), result - value, result)
    result = min(max(result, -MAX_VALUE), MAX_VALUE)
    if uses & SAVES:
        result = where(has(effects, RESTORES), load(node.bak), result)
        assign(node.bak, has(effects, SAVES), acc)
    store(node.acc, result)


@inlined
def _go_on(
    node: Record, uses: int, runs: Mask, effects: Vector, pc: Vector, acc: Vector, value: Vector
) -> None:
    target = lookup(node.next_if_zero, pc)
    if uses & USES_BRANCHES:
        target = where(acc < 0, lookup(node.next_if_negative, pc), target)
        target = where(acc > 0, lookup(node.next_if_positive, pc), target)
    if uses & JUMPS_BY_VALUE:
        offset = narrow(min(max(value, -MAX_LINES), MAX_LINES))
        target = where(has(effects, JUMPS_BY_VALUE), min(max(pc + offset, 0), load(node.final_index)), target)
    store(node.pc, where(runs, target, pc))


@inlined
def collect(ports: Records, stack: Record) -> None:
    """A stack's turn: take every offer that it has room for. `settle` pushes them."""
    room = STACK_SIZE - load(stack.depth)
    for i in range(stack.link_count):
        link = stack.links[i]
        writer = ports[link.writer]
        taken = take(writer, link, room > 0)
        store(link.arrived, where(taken, load(writer.value), END))
        room = where(taken, room - 1, room)


@inlined
def settle(port: Record, stack: Record) -> int:
    """End a stack's cycle: drop the value that was taken, then push. Returns the lanes that changed."""
    popped = load(port.offered) != load(port.offer)
    depth = where(popped, load(stack.depth) - 1, load(stack.depth))
    changed: int = bits(popped)
    for i in range(stack.link_count):
        value = load(stack.links[i].arrived)
        if bits(value != END):
            changed |= bits(value != END)
            depth = where(value != END, depth + 1, depth)
            _write_cell(stack, where(value != END, depth, 0), value)
    if changed:
        store(stack.depth, depth)
        store(port.offer, where(depth > 0, ANY, 0))
        lower, upper = pick(stack.cells, 0, depth), pick(stack.cells, PICK_ROWS, depth)
        store(port.value, where(depth < PICK_ROWS, lower, upper))
    return changed


@inlined
def _write_cell(stack: Record, cell: Vector, value: Vector) -> None:
    for i in range(1, STACK_SIZE + 1):
        assign(stack.cells[i].lanes, cell == i, value)

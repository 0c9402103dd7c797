"""The turns of compute nodes and stacks across lanes. No branch depends on one lane's data."""

from .decorators import Record, Records, inline
from .lane_state import (
    ADDS,
    CATCHES_FIRE,
    CLEARS_ACC,
    FROM_ACC,
    INDEX_BITS,
    JUMPS_BY_VALUE,
    NEGATIVE_SHIFT,
    POSITIVE_SHIFT,
    READS_LAST,
    RESTORES,
    SAVES,
    SUBTRACTS,
    USES_ACC,
    USES_BAK,
    USES_BRANCHES,
    USES_HCF,
    USES_JRO,
    USES_LAST,
    USES_PC,
    WRITE_SHIFT,
    WRITES_LAST,
    assign,
    has,
    pick,
    take,
)
from .rules import ANY, END, MAX_VALUE, STACK_SIZE
from .vector import Vector, bits, load, lookup, maximum, minimum, store, where

_WRITING = ANY + 1  # A wish that no side grants.


@inline
def compute(ports: Records, node: Record) -> tuple[int, int]:
    """One turn of a compute node. Returns the lanes that ran an instruction, and those that ran HCF.

    The index moves on as soon as an offer is made: the node sleeps until it is taken, so nothing can tell.
    """
    port, uses = ports[node.port], node.uses
    pc, acc = load(node.pc), load(node.acc)
    action = lookup(node.actions, pc)
    value = where(has(action, FROM_ACC), acc, lookup(node.literals, pc))
    sides = action & ANY
    if uses & USES_LAST:
        sides = where(has(action, READS_LAST), load(port.last), sides)
    sides = where(load(port.offered) != 0, _WRITING, sides)
    for i in range(node.link_count):
        link = node.links[i]
        side = load(link.reader_side)
        taken = take(ports, link, has(sides, side))
        if uses & USES_LAST:
            assign(port.last, taken & (sides == ANY), side)
        value = where(taken, load(ports[link.writer].value), value)
        sides = where(taken, 0, sides)
    runs = sides == 0
    action = where(runs, action, 0)
    assign(port.value, runs, value)
    offer = (action >> WRITE_SHIFT) & ANY
    if uses & USES_LAST:
        offer = where(has(action, WRITES_LAST), load(port.last), offer)
    store(port.next_offer, offer)
    if uses & USES_ACC:
        _calculate(node, action, acc, value)
    burning = _go_on(node, sides, pc, acc, value) if uses & USES_PC else 0
    return bits(runs), burning


@inline
def _calculate(node: Record, action: Vector, acc: Vector, value: Vector) -> None:
    result = where(has(action, CLEARS_ACC), 0, acc)
    result = where(has(action, ADDS), result + value, result)
    result = where(has(action, SUBTRACTS), result - value, result)
    result = minimum(maximum(result, -MAX_VALUE), MAX_VALUE)
    if node.uses & USES_BAK:
        result = where(has(action, RESTORES), load(node.bak), result)
        assign(node.bak, has(action, SAVES), acc)
    store(node.acc, result)


@inline
def _go_on(node: Record, waiting: Vector, pc: Vector, acc: Vector, value: Vector) -> int:
    flow = lookup(node.flows, pc)
    target = flow
    if node.uses & USES_BRANCHES:
        target = where(acc < 0, flow >> NEGATIVE_SHIFT, where(acc > 0, flow >> POSITIVE_SHIFT, flow))
    target = target & INDEX_BITS
    if node.uses & USES_JRO:
        target = where(
            has(flow, JUMPS_BY_VALUE), minimum(maximum(pc + value, 0), load(node.final_index)), target
        )
    store(node.pc, where(waiting == 0, target, pc))
    burning: int = bits((waiting == 0) & has(flow, CATCHES_FIRE)) if node.uses & USES_HCF else 0
    return burning


@inline
def collect(ports: Records, stack: Record) -> None:
    """A stack's turn: take every offer that it has room for. `settle` pushes them."""
    room = STACK_SIZE - load(stack.depth)
    for i in range(stack.link_count):
        link = stack.links[i]
        taken = take(ports, link, room > 0)
        store(link.arrived, where(taken, load(ports[link.writer].value), END))
        room = where(taken, room - 1, room)


@inline
def settle(port: Record, stack: Record) -> int:
    """End a stack's cycle: drop the value that was taken, then push. Returns the lanes that changed."""
    popped = (load(port.offered) != 0) & (load(port.offer) == 0)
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
        store(port.value, where(depth > 7, pick(stack.cells, 8, depth), pick(stack.cells, 0, depth)))
    return changed


@inline
def _write_cell(stack: Record, cell: Vector, value: Vector) -> None:
    for i in range(1, STACK_SIZE + 1):
        assign(stack.cells[i].lanes, cell == i, value)

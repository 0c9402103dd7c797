"""Runs a mutant on one test, and gives up as soon as it can. It is tested against the stepping simulator.

Nodes affect each other only through ports. So a node runs ahead of the clock up to its next read or write,
and the clock visits only the cycles' transfers, in turn order. A wheel holds the tiles that are due.
"""

from wbench.kit import entry, inlined, routine
from wbench.kit.primitives import lowest_bit
from wbench_tis100.kernel.stepper import move_cursor
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.model.rules import (
    ACC,
    ANY,
    BLACK,
    DOWN,
    END,
    LAST,
    MAX_VALUE,
    NIL,
    NOWHERE,
    NUMBER,
    PIXELS,
    RED,
    STACK_SIZE,
    UNSET,
    UP,
    Kind,
)
from wbench_tis100.search.kernel.lines import (
    ADD,
    HCF,
    JEZ,
    JGZ,
    JLZ,
    JMP,
    JNZ,
    JRO,
    MOV,
    NEG,
    SAV,
    SUB,
    SWP,
    destination_of,
    has_bit,
    number_of,
    op_of,
    opposite,
    source_of,
)
from wbench_tis100.search.kernel.state import MAX_CELLS, NEVER, PACE_MARKS, WHEEL_SIZE

# What `run` returns in place of a count of cycles.
WRONG = -1  # A wrong value or a deadlock.
LATE = -2  # Past the limit or behind the pace, or stopped by HCF.

_NOTHING = END  # In place of a value that was read.
_MAX_LEAD = WHEEL_SIZE // 2  # Cycles that a node may be ahead of the clock.
_TURN_WORK = 4  # An instruction is 1.
_RESET_WORK = 40
# A bit for each op that jumps on such an ACC.
_TAKEN_IF_ZERO = (1 << JMP) | (1 << JEZ)
_TAKEN_IF_POSITIVE = (1 << JMP) | (1 << JNZ) | (1 << JGZ)
_TAKEN_IF_NEGATIVE = (1 << JMP) | (1 << JNZ) | (1 << JLZ)


@routine
def run(machine: Record, program: Record, test: Record, limit: int, is_paced: bool) -> int:
    """The cycles that the program takes to pass the test, or WRONG or LATE."""
    machine.limit = limit
    _reset(machine, program, test)
    _note_progress(machine, 0, is_paced)
    cycle = 0
    while cycle < machine.deadline:
        cycle += 1
        due = machine.wheel[cycle & (WHEEL_SIZE - 1)]
        machine.wheel[cycle & (WHEEL_SIZE - 1)] = 0
        while due:
            _take_turn(machine, program, lowest_bit(due), cycle)
            due &= due - 1
        while machine.changed_stacks:
            _settle_stack(machine, lowest_bit(machine.changed_stacks), cycle)
            machine.changed_stacks &= machine.changed_stacks - 1
        if machine.is_wrong:
            return WRONG
        if machine.missing < machine.least_missing:
            _note_progress(machine, cycle, is_paced)
        if machine.missing == 0:
            return cycle if cycle <= machine.limit else LATE
        if cycle >= machine.last_due:
            return WRONG
        if is_paced and machine.misprints > machine.max_misprints:
            return LATE
    return LATE


@routine
def strain_of(machine: Record) -> float:
    """The sum of the fourth powers of the nodes' loads in the last run.

    The busiest node sets the pace. Where two are as busy, relieving one gains no cycle, but lowers this.
    """
    strain = 1.0
    for cell in range(machine.cell_count):
        load = float(machine.tiles[cell].busy)
        strain += (load * load) * (load * load)
    return strain


@inlined
def _note_progress(machine: Record, cycle: int, is_paced: bool) -> None:
    """Mark the cycle, and set the deadline for the next value or pixel."""
    while machine.least_missing > machine.missing:
        machine.least_missing -= 1
        machine.marks[min(machine.least_missing, PACE_MARKS - 1)] = cycle
    machine.deadline = machine.limit
    if is_paced and machine.missing:
        expected = machine.pace[min(machine.missing, PACE_MARKS) - 1]
        machine.deadline = min(machine.limit, int(expected * machine.pace_scale) + machine.pace_slack)


@inlined
def _reset(machine: Record, program: Record, test: Record) -> None:
    for slot in range(WHEEL_SIZE):
        machine.wheel[slot] = 0
    machine.last_due = machine.changed_stacks = machine.misprints = 0
    machine.missing = machine.least_missing = test.missing
    machine.is_wrong = False
    machine.work += _RESET_WORK
    for cell in range(machine.cell_count):
        tile = machine.tiles[cell]
        tile.offer = tile.pc = tile.acc = tile.bak = tile.last = tile.depth = tile.busy = 0
        tile.offered_cell = NOWHERE
        tile.wants = ANY if tile.kind == Kind.STACK else NIL
        tile.acts_from = 1
        if program.nodes[cell].size:
            _schedule(machine, cell, 1)
    for stream in range(machine.stream_count):
        _reset_stream(machine, stream, test.start + stream * test.row_size)


@inlined
def _reset_stream(machine: Record, stream: int, position: int) -> None:
    tile = machine.tiles[MAX_CELLS + stream]
    tile.position = position
    if tile.kind == Kind.INPUT:
        _supply(machine, tile, 2)
        return
    tile.wants = UP if machine.values[position] != END else NIL
    tile.acts_from = 1
    if tile.kind == Kind.IMAGE:
        tile.x = tile.y = UNSET
        for pixel in range(PIXELS):
            machine.canvases[stream, pixel] = BLACK


@inlined
def _schedule(machine: Record, index: int, cycle: int) -> None:
    machine.wheel[cycle & (WHEEL_SIZE - 1)] |= 1 << index
    machine.last_due = max(machine.last_due, cycle)


@inlined
def _offer(machine: Record, writer: Record, sides: int, value: int, cycle: int) -> None:
    """Offer a value from this cycle on, and schedule those that wait for it."""
    writer.offer, writer.value, writer.offer_from = sides, value, cycle
    while sides:
        direction = lowest_bit(sides)
        reader = machine.tiles[writer.neighbours[direction]]
        if has_bit(reader.wants, opposite(direction)):
            _schedule(machine, writer.neighbours[direction], max(cycle, reader.acts_from))
        sides &= sides - 1


@inlined
def _listen(machine: Record, index: int, sides: int, cycle: int) -> None:
    """Wait for a value from this cycle on, and schedule a turn for each that is on offer."""
    reader = machine.tiles[index]
    reader.wants, reader.acts_from = sides, cycle
    while sides:
        direction = lowest_bit(sides)
        writer = machine.tiles[reader.neighbours[direction]]
        if has_bit(writer.offer, opposite(direction)):
            _schedule(machine, index, max(cycle, writer.offer_from))
        sides &= sides - 1


@inlined
def _supply(machine: Record, source: Record, cycle: int) -> None:
    source.offer = NIL
    if machine.values[source.position] != END:
        _offer(machine, source, DOWN, machine.values[source.position], cycle)
        source.position += 1


@inlined
def _take_turn(machine: Record, program: Record, index: int, cycle: int) -> None:
    """A tile may be due in vain, when another has taken the value."""
    tile = machine.tiles[index]
    machine.work += _TURN_WORK
    if tile.acts_from > cycle:
        return
    if tile.kind == Kind.COMPUTE and tile.wants == NIL:
        _run_ahead(machine, program.nodes[index], index, cycle, _NOTHING)
        return
    while tile.depth < STACK_SIZE:  # Only a stack takes more than one value.
        value = _take(machine, program, tile, cycle)
        if value == _NOTHING:
            return
        if tile.kind != Kind.STACK:
            _use(machine, program, index, cycle, value)
            return
        tile.cells[tile.depth] = value
        tile.depth += 1
        machine.changed_stacks |= 1 << index


@inlined
def _take(machine: Record, program: Record, reader: Record, cycle: int) -> int:
    """The first value on offer from the sides that the reader wants, or _NOTHING. Its writer goes on."""
    sides = reader.wants
    while sides:
        direction = lowest_bit(sides)
        index = reader.neighbours[direction]
        writer = machine.tiles[index]
        if has_bit(writer.offer, opposite(direction)) and writer.offer_from <= cycle:
            value = int(writer.value)
            if reader.wants == ANY:
                reader.last = 1 << direction
            if writer.offer == ANY:
                writer.last = 1 << opposite(direction)
            writer.offer = NIL
            reader.wants = ANY if reader.kind == Kind.STACK else NIL
            if writer.kind == Kind.COMPUTE:
                _run_ahead(machine, program.nodes[index], index, cycle + 1, _NOTHING)
            elif writer.kind == Kind.INPUT:
                _supply(machine, writer, cycle + 2)
            else:
                machine.changed_stacks |= 1 << index
            return value
        sides &= sides - 1
    return _NOTHING


@inlined
def _use(machine: Record, program: Record, index: int, cycle: int, value: int) -> None:
    tile = machine.tiles[index]
    if tile.kind == Kind.COMPUTE:
        _run_ahead(machine, program.nodes[index], index, cycle, value)
        return
    if tile.kind == Kind.IMAGE:
        _paint(machine, tile, index - MAX_CELLS, value)
    else:
        machine.is_wrong |= value != machine.values[tile.position]
        machine.missing -= 1
        tile.position += 1
    if machine.values[tile.position] != END:  # A finished output takes nothing more.
        _listen(machine, index, UP, cycle + 1)


@inlined
def _paint(machine: Record, image: Record, stream: int, value: int) -> None:
    pixel = move_cursor(image, value)
    if pixel != UNSET:
        colour = value if value <= RED else BLACK
        target = machine.values[image.position + pixel]
        machine.misprints += colour != target
        machine.missing += int(colour != target) - int(machine.canvases[stream, pixel] != target)
        machine.canvases[stream, pixel] = colour


@inlined
def _settle_stack(machine: Record, index: int, cycle: int) -> None:
    """At the end of a cycle, a value that was taken leaves from under any that were pushed."""
    stack = machine.tiles[index]
    if stack.offer == NIL and stack.offered_cell != NOWHERE:
        stack.depth -= 1
        for cell in range(stack.offered_cell, stack.depth):
            stack.cells[cell] = stack.cells[cell + 1]
        _listen(machine, index, ANY, cycle + 1)  # There is room again.
    stack.offered_cell = stack.depth - 1
    if stack.depth:
        _offer(machine, stack, ANY, stack.cells[stack.offered_cell], cycle + 1)


@inlined
def _run_ahead(machine: Record, node: Record, index: int, cycle: int, value: int) -> None:
    """Run a node from this cycle up to its next read or write. `value` is what it has just read, if any."""
    tile = machine.tiles[index]
    pause = cycle + _MAX_LEAD
    while True:
        line = node.lines[tile.pc]
        if value == _NOTHING:
            source = tile.last if source_of(line) == LAST else source_of(line)
            if source & ANY:
                _listen(machine, index, source, cycle)
                return
            if cycle >= pause:  # Never before a read: by its turn, it is too late to be scheduled for it.
                tile.acts_from = cycle
                _schedule(machine, index, cycle)
                return
            constant = number_of(line) if source == NUMBER else 0
            value = tile.acc if source == ACC else constant
        machine.work += 1
        tile.busy += 1
        sides = _execute(tile, line, value, node.size)
        if sides:
            tile.busy += 1  # A write takes two cycles at best.
            tile.acts_from = NEVER
            _offer(machine, tile, sides, value, cycle + 1)
            return
        if op_of(line) == HCF:
            machine.limit = min(machine.limit, cycle - 1)
        cycle, value = cycle + 1, _NOTHING


@inlined
def _execute(tile: Record, line: int, value: int, size: int) -> int:
    """Returns the sides to which the instruction writes."""
    op, acc, pc = op_of(line), tile.acc, tile.pc
    tile.pc = pc + 1 if pc + 1 < size else 0
    if op == MOV:
        destination = tile.last if destination_of(line) == LAST else destination_of(line)
        tile.acc = value if destination == ACC else acc
        return int(destination & ANY)
    if op == ADD:
        tile.acc = min(max(acc + value, -MAX_VALUE), MAX_VALUE)
    elif op == SUB:
        tile.acc = min(max(acc - value, -MAX_VALUE), MAX_VALUE)
    elif op == NEG:
        tile.acc = -acc
    elif op == SAV:
        tile.bak = acc
    elif op == SWP:
        tile.acc, tile.bak = tile.bak, acc
    elif op == JRO:
        tile.pc = min(max(pc + value, 0), size - 1)
    elif has_bit(_jumps_taken(acc), op):
        tile.pc = number_of(line)
    return NIL


@inlined
def _jumps_taken(acc: int) -> int:
    if acc == 0:
        return _TAKEN_IF_ZERO
    return _TAKEN_IF_POSITIVE if acc > 0 else _TAKEN_IF_NEGATIVE


@entry
def run_once(machines: Records, programs: Records, tests: Records, limit: int) -> int:
    """`run` for Python, on the first record of each array."""
    return run(machines[0], programs[0], tests[0], limit, False)

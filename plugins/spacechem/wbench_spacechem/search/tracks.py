"""Reading and writing a program's symbols, and tracing where its waldo can go.

A command travels as one number, with its branch and element.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import clear, lowest_bit, widened
from wbench_spacechem.kernel.boards import has_bit
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.state import (
    CELLS,
    DIRECTIONS,
    FLIP_FLOP,
    GRAB_DROP,
    IDLE,
    NONE,
    ROTATE_CCW,
    SENSE,
    START,
    Record,
    record,
)
from wbench_spacechem.model.program import follow

NO_COMMAND = 0
_BYTE = 0xFF
_BRANCH_SHIFT, _ELEMENT_SHIFT = 8, 16

# A waldo leaves `cell` with `heading`. `previous` is NONE at a start that nothing leads back to.
STEP = record(("cell", "i8"), ("heading", "i8"), ("previous", "i8"), ("next", "i8"))

# Everywhere that a waldo can get to, whatever its sensors see. Step 0 is the start.
TRACK = record(
    ("count", "i8"),
    ("exits", "u1", CELLS),  # by cell, a bit for each heading with which it is left
    ("step_of", "i2", CELLS * DIRECTIONS),  # by cell and heading, where `exits` has the bit
    ("steps", STEP, CELLS * DIRECTIONS),
    ("route", "i2", CELLS * DIRECTIONS + 1),  # scratch space for `follow`
)

_follow = inlined(follow)


@inlined
def command_of(kind: int, branch: int, element: int) -> int:
    return kind | (branch << _BRANCH_SHIFT) | (element << _ELEMENT_SHIFT)


@inlined
def kind_of(command: int) -> int:
    return command & _BYTE


@inlined
def command_at(program: Record, cell: int) -> int:
    slot = program.slots[cell]
    return command_of(widened(slot.command), widened(slot.branch), widened(slot.element))


@inlined
def set_command(program: Record, cell: int, command: int) -> None:
    slot = program.slots[cell]
    slot.command = kind_of(command)
    slot.branch = (command >> _BRANCH_SHIFT) & _BYTE
    slot.element = command >> _ELEMENT_SHIFT
    if slot.command == START:
        program.start = cell


@inlined
def take_command(program: Record, cell: int) -> int:
    command = command_at(program, cell)
    slot = program.slots[cell]
    slot.command = slot.branch = slot.element = 0
    return command


@inlined
def branches(kind: int) -> bool:
    return SENSE <= kind <= FLIP_FLOP


@inlined
def is_pinned(kind: int) -> bool:
    """Whether it matters where a command stands, and not only when it is reached."""
    return GRAB_DROP <= kind <= ROTATE_CCW or branches(kind)


@routine
def tidy(program: Record, tidied: Record, track: Record) -> bool:
    """Fill in the program's track, and copy the symbols on it. False if the program has lost its start."""
    start = program.slots[program.start]
    if start.command != START:
        return False
    clear(tidied)
    clear(track.exits)
    track.count = 0
    # An arrow overrides the start's heading, so the start can do that arrow's work in the first cycle.
    heading = start.arrow - 1 if start.arrow else widened(start.branch)
    set_command(tidied, program.start, command_of(START, heading, 0))
    _add_steps(program, tidied, track, program.start, heading, NONE)
    done = 0
    while done < track.count:
        step = track.steps[done]
        done += 1
        slot = program.slots[step.cell]
        if IDLE < slot.command < START and tidied.slots[step.cell].command == IDLE:
            set_command(tidied, step.cell, command_at(program, step.cell))
            tidied.symbols += 1
            tidied.commands |= 1 << widened(slot.command)
            if branches(widened(slot.command)) and not has_bit(track.exits[step.cell], slot.branch):
                _add_steps(program, tidied, track, step.cell, widened(slot.branch), step.previous)
    return True


@routine
def _add_steps(
    program: Record, tidied: Record, track: Record, cell: int, heading: int, previous: int
) -> None:
    """Add the steps from one that is new until one is there already, with the arrows that turn the waldo."""
    count = began = track.count
    track.exits[cell] |= 1 << heading
    for index in range(_follow(program.slots, WALDO_STEPS, track.exits, track.route, cell, heading)):
        track.step_of[cell * DIRECTIONS + heading] = count
        step = track.steps[count]
        step.cell, step.heading, step.previous, step.next = cell, heading, previous, count + 1
        previous, count = count, count + 1
        cell, heading = divmod(widened(track.route[index]), DIRECTIONS)
        if heading != step.heading:
            tidied.symbols += tidied.slots[cell].arrow == 0
            tidied.slots[cell].arrow = heading + 1
    track.count = count
    joined = track.step_of[cell * DIRECTIONS + heading]
    track.steps[previous].next = joined
    if began <= joined < previous:  # Going back from a loop's first step stays in the loop.
        track.steps[joined].previous = previous


@inlined
def step_at(track: Record, cell: int) -> int:
    """A step that leaves this cell, or NONE."""
    if not track.exits[cell]:
        return NONE
    step: int = widened(track.step_of[cell * DIRECTIONS + lowest_bit(track.exits[cell])])
    return step


@routine
def along(track: Record, step: int, distance: int) -> int:
    """The step so far ahead, or behind if the distance is negative, as far as the track goes."""
    for _ in range(distance):
        step = track.steps[step].next
    for _ in range(-distance):
        if track.steps[step].previous != NONE:
            step = track.steps[step].previous
    return step


@inlined
def is_crossing(track: Record, cell: int) -> bool:
    """Whether the waldo can leave a cell in more than one way."""
    headings = widened(track.exits[cell])
    return bool(headings & (headings - 1))

"""Tracing where a waldo can go, and leaving out the symbols that can never act."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.boards import board, first
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.memory import clear
from wbench_spacechem.kernel.state import IDLE, NONE, Record
from wbench_spacechem.search.designs.layout import DIRECTIONS, START
from wbench_spacechem.search.designs.programs import branches, command_at, command_of, set_command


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
    heading = start.arrow - 1 if start.arrow else start.branch + 0
    set_command(tidied, program.start, command_of(START, heading, 0))
    _follow(program, tidied, track, program.start, heading, NONE)
    done = 0
    while done < track.count:
        step = track.steps[done]
        done += 1
        slot = program.slots[step.cell]
        if IDLE < slot.command < START and tidied.slots[step.cell].command == IDLE:
            set_command(tidied, step.cell, command_at(program, step.cell))
            tidied.symbols += 1
            tidied.commands |= 1 << slot.command + 0
            if branches(slot.command + 0) and not track.exits[step.cell] >> slot.branch & 1:
                _follow(program, tidied, track, step.cell, slot.branch + 0, step.previous)
    return True


@routine
def _follow(program: Record, tidied: Record, track: Record, cell: int, heading: int, previous: int) -> None:
    """Add steps until one is there already. At a wall, a waldo comes to the same cell again."""
    count = began = track.count
    while not track.exits[cell] >> heading & 1:
        track.exits[cell] |= 1 << heading
        track.step_of[cell * DIRECTIONS + heading] = count
        step = track.steps[count]
        step.cell, step.heading, step.previous, step.next = cell, heading, previous, count + 1
        previous, count = count, count + 1
        cell += WALDO_STEPS[heading, cell]
        arrow = program.slots[cell].arrow + 0
        if arrow and arrow - 1 != heading:
            heading = arrow - 1
            tidied.symbols += tidied.slots[cell].arrow == 0
            tidied.slots[cell].arrow = arrow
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
    step: int = track.step_of[cell * DIRECTIONS + first(board(track.exits[cell], 0))] + 0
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
    headings = track.exits[cell] + 0
    return bool(headings & headings - 1)

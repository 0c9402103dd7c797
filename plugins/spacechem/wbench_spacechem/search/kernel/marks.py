"""Which symbols acted in a run. A cell's marks have a bit for each effect and each pair of headings there."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.memory import copy
from wbench_spacechem.kernel.state import CELLS, IDLE, PIPE_FULL, WORKED, Record
from wbench_spacechem.search.designs.layout import DIRECTIONS, START, WALDOS
from wbench_spacechem.search.designs.programs import branches, take_command

_ACTED = 1 << WORKED | 1 << PIPE_FULL
_TURNS_SHIFT = 16  # From here, a bit for each heading in, and within that for each heading out.
_ANY_WAY_OUT = 0x000F
_ANY_WAY_IN = 0x1111
_STRAIGHT_ON = 0x8421


@inlined
def mark(waldo: Record, heading_in: int) -> int:
    """What a waldo did in the cycle just past."""
    bits: int = 1 << waldo.effect + 0 | 1 << _TURNS_SHIFT + heading_in * DIRECTIONS + waldo.heading
    return bits


@routine
def count_active(point: Record) -> int:
    count = 0
    for waldo in range(WALDOS):
        slots = point.design.programs[waldo].slots
        for cell in range(CELLS):
            marks = point.marks[waldo * CELLS + cell] + 0
            if marks:
                count += _arrow_acted(slots[cell], marks) + _command_acted(slots[cell], marks)
    return count


@routine
def prune(point: Record, pruned: Record) -> None:
    """Copy a point's design without its idle symbols. That can change molecules' ages, and so the run."""
    copy(pruned, point.design)
    for waldo in range(WALDOS):
        program = pruned.programs[waldo]
        program.symbols = 0
        for cell in range(CELLS):
            slot, marks = program.slots[cell], point.marks[waldo * CELLS + cell] + 0
            keeps_arrow, keeps_command = _arrow_acted(slot, marks), _command_acted(slot, marks)
            program.symbols += keeps_arrow + keeps_command
            if not keeps_arrow:
                slot.arrow = 0
            if not keeps_command and slot.command != START:
                take_command(program, cell)


@inlined
def _arrow_acted(slot: Record, marks: int) -> bool:
    """Whether the waldo ever came with another heading."""
    return bool(
        slot.arrow != 0 and marks >> _TURNS_SHIFT & ~(_ANY_WAY_OUT << (slot.arrow - 1) * DIRECTIONS) != 0
    )


@inlined
def _command_acted(slot: Record, marks: int) -> bool:
    if branches(slot.command + 0):
        unbranched = _ANY_WAY_IN << slot.arrow - 1 if slot.arrow else _STRAIGHT_ON
        return bool(marks >> _TURNS_SHIFT & ~unbranched)
    return bool(IDLE < slot.command < START and marks & _ACTED != 0)

"""Reading and writing a program's symbols. A command travels as one number, with its branch and element."""

from wbench.kit import inlined
from wbench_spacechem.kernel.state import FLIP_FLOP, GRAB_DROP, ROTATE_CCW, SENSE, Record
from wbench_spacechem.search.designs.layout import START

NO_COMMAND = 0
_BYTE = 0xFF
_BRANCH_SHIFT, _ELEMENT_SHIFT = 8, 16


@inlined
def command_of(kind: int, branch: int, element: int) -> int:
    return kind | branch << _BRANCH_SHIFT | element << _ELEMENT_SHIFT


@inlined
def kind_of(command: int) -> int:
    return command & _BYTE


@inlined
def command_at(program: Record, cell: int) -> int:
    slot = program.slots[cell]
    return command_of(slot.command + 0, slot.branch + 0, slot.element + 0)


@inlined
def set_command(program: Record, cell: int, command: int) -> None:
    slot = program.slots[cell]
    slot.command = kind_of(command)
    slot.branch = command >> _BRANCH_SHIFT & _BYTE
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

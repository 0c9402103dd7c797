"""The record on which edits work, and its random numbers."""

from wbench.kit import inlined
from wbench_spacechem.kernel.state import CELLS, Record
from wbench_spacechem.search.designs.layout import DESIGN, TRACK, WALDOS, record
from wbench_spacechem.search.pasting import pasted

MAX_CHOICES = 512
MAX_STRETCH = 32

EDITOR = record(
    ("random", "i8"),  # never zero
    ("draft", DESIGN),
    ("waldo", "i8"),  # this and `step` are where the edit aims
    ("step", "i8"),
    ("aimed_cell", "i8"),
    ("tracks", TRACK, 2 * WALDOS),  # the parent's, then the draft's
    ("track_of", "i8", WALDOS),  # by waldo, which of them is up to date
    ("partners", "i1", WALDOS * CELLS),  # by waldo and cell, where the other waldo stood at the last visit
    ("edit_count", "i8"),
    ("edits", "i1", MAX_CHOICES),  # edits, each as often as it is to be drawn
    ("kind_count", "i8"),
    ("kinds", "i1", MAX_CHOICES),  # the commands that may be added
    ("element_count", "i8"),
    ("elements", "i2", MAX_CHOICES),  # what a sensor may look for
    ("loose_count", "i8"),  # commands that an edit has lifted, and where from
    ("loose_commands", "i8", MAX_STRETCH),
    ("loose_steps", "i8", MAX_STRETCH),
    ("route_length", "i8"),
    ("route", "i8", MAX_STRETCH),
)

RANDOM_BITS = 31
_LOW_57_BITS = (1 << 57) - 1


@inlined
def random_bits(editor: Record) -> int:
    """The top bits of Marsaglia's xorshift generator."""
    state: int = editor.random
    state ^= state << 13
    state ^= state >> 7 & _LOW_57_BITS
    state ^= state << 17
    editor.random = state
    return state >> 64 - RANDOM_BITS & (1 << RANDOM_BITS) - 1


@inlined
def below(editor: Record, limit: int) -> int:
    return random_bits(editor) * limit >> RANDOM_BITS


@inlined
def coin(editor: Record) -> bool:
    return bool(random_bits(editor) & 1)


@inlined
def short_distance(editor: Record) -> int:
    """From 1 to 4 either way, and mostly 1."""
    distance = 1 if coin(editor) else 1 + below(editor, 4)
    return distance if coin(editor) else -distance


@pasted
def aimed(editor: Record) -> tuple[Record, Record]:
    """The program and track at which the edit aims."""
    return editor.draft.programs[editor.waldo], editor.tracks[editor.track_of[editor.waldo]]


@pasted
def other(editor: Record) -> tuple[Record, Record]:
    """The other waldo's program and track."""
    return editor.draft.programs[1 - editor.waldo], editor.tracks[editor.track_of[1 - editor.waldo]]


@inlined
def partner_cell(editor: Record) -> int:
    """Where the other waldo is while this one is on the aimed cell."""
    cell: int = editor.partners[editor.waldo * CELLS + editor.aimed_cell] + 0
    return cell


@inlined
def lift(editor: Record, command: int, step: int) -> None:
    """Keep a command to be put down later. One too many is lost."""
    if editor.loose_count < MAX_STRETCH:
        editor.loose_commands[editor.loose_count], editor.loose_steps[editor.loose_count] = command, step
        editor.loose_count += 1

"""The layout of a walk, which edits one reactor of a factory again and again."""

from typing import NamedTuple

from wbench_spacechem.kernel.state import CELLS, Checkpoint, Machine, Records
from wbench_spacechem.search.designs.layout import DESIGN, FEATURE_LIST, MAX_SYMBOLS, WALDOS, record
from wbench_spacechem.search.edits.editor import EDITOR

MAX_GUARDS = 5
SEEDS_IN_A_GUARD = 8

# Why the kernel returned.
PAUSED, FOUND, CANNOT_BEGIN = range(3)

# A design that has passed, with what its run showed.
POINT = record(
    ("design", DESIGN),
    ("cycles", "i8"),
    ("active", "i8"),  # symbols that act, the reserve among them
    ("reserve", "i8"),  # symbols that act only under other seeds, as last counted
    ("longest_wait", "i8"),  # between two molecules that leave the reactor
    ("marks", "u4", WALDOS * CELLS),  # by waldo and cell, what happened there
    ("partners", "i1", WALDOS * CELLS),  # as in the editor
)

# Other seeds, of which a design must pass `quota`. Under each, every input begins as under the level's seed.
# Unless `source` is NONE, that input's molecule at `position` is of `kind`.
GUARD = record(
    ("source", "i8"),
    ("position", "i8"),
    ("kind", "i8"),
    ("quota", "i8"),
    ("count", "i8"),
    ("shifts", "i8", SEEDS_IN_A_GUARD),  # from the level's seeds
)

WALK = record(
    ("reactor", "i8"),
    ("cycle_weight", "f8"),  # how many symbols a factor of e in cycles is worth
    ("temperature", "f8"),  # in symbols
    ("idle_cost", "f8"),  # of a symbol that does not act
    ("more_edits", "i8"),  # the chance in percent that another edit follows one
    ("bar", "i8", MAX_SYMBOLS + 1),  # by the reactor's symbols, the cycles that a find must beat
    ("tried", "i8"),
    ("work", "i8"),  # in cycles of one reactor
    ("current", POINT),  # its cycles are zero until the walk has begun
    ("candidate", POINT),
    ("anchor", POINT),  # the last point that passed the guards
    ("unguarded_steps", "i8"),  # since then
    ("found", DESIGN),  # the candidate that beat the bar, without its idle symbols
    ("tie", DESIGN),  # likewise, the last point that was level with the bar
    ("tie_cycles", "i8"),
    ("installed", FEATURE_LIST),
    ("seed_shift", "i8"),  # of the next run, from the level's seeds
    ("guard_count", "i8"),
    ("guards", GUARD, MAX_GUARDS),
    ("editor", EDITOR),
)


class Workshop(NamedTuple):
    """A walk's arrays. `walk` has one record, and `fresh_sources` are the inputs before their first draw."""

    walk: Records
    donors: Records
    fresh_sources: Records
    machine: Machine
    saved: Checkpoint

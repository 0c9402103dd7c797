"""The layout of a search's state. It is one record of a fixed size, so it never grows."""

import numpy as np

from wbench_tis100.model.puzzles import FIXED_TESTS
from wbench_tis100.model.rules import MAX_LINES, PIXELS, SIDES, STACK_SIZE

# Tiles are numbered in turn order: the grid's cells, then the streams. An input needs no turn.
MAX_CELLS = 16
MAX_STREAMS = 20
VOID = MAX_CELLS + MAX_STREAMS  # The tile beyond an edge, which neither offers nor takes.
DIRECTIONS = len(SIDES)
HORIZONTAL = 2  # The first so many directions.

NODE_ROOM = 23  # A node may be too long while it is edited.
MAX_INSTRUCTIONS = MAX_CELLS * MAX_LINES
MAX_STARTS = 160
MAX_MEMBERS = 320
MAX_TESTS = 64
TEST_ROOM = 2**17  # Values. The longest test that a Lua spec may draw fits six times.
PACE_MARKS = 1024
WHEEL_SIZE = 64
TRIED_SLOTS = 2**15
TAG_MASK = 2**31 - 1  # The part of a candidate's hash that its slot holds.
MOVE_SLOTS = 1024
MAX_NODE_WEIGHT = 4
NEVER = 2**30  # A cycle that no test reaches.


def _record(*fields: tuple[object, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


NODE = _record(("size", "i4"), ("lines", "i4", NODE_ROOM))  # `lines.py` describes a line.
PROGRAM = _record(
    ("nodes", NODE, MAX_CELLS),
    ("sources", "u1", MAX_STARTS // 8),  # A bit for each start that it came from.
)

TILE = _record(
    ("kind", "i4"),
    ("neighbours", "u1", DIRECTIONS),
    ("offer", "i4"),  # The sides that can take `value`,
    ("offer_from", "i4"),  # from this cycle on.
    ("value", "i4"),
    ("wants", "i4"),  # The sides that it waits to read,
    ("acts_from", "i4"),  # from this cycle on. A node that wants nothing goes on then.
    # A compute node.
    ("pc", "u4"),
    ("acc", "i4"),
    ("bak", "i4"),
    ("last", "i4"),
    ("busy", "i4"),  # The cycles in which it did not wait.
    # A stack.
    ("depth", "i4"),
    ("offered_cell", "i4"),
    ("cells", "i2", STACK_SIZE),
    # A stream.
    ("position", "u4"),  # In the machine's `values`: of the next value, or of an image's first pixel.
    ("x", "i4"),
    ("y", "i4"),
)
TEST = _record(
    ("start", "i4"),  # In the machine's `values`.
    ("row_size", "i4"),
    ("missing", "i4"),  # Values to put out and pixels to paint.
)
MACHINE = _record(
    ("tiles", TILE, VOID + 1),
    ("cell_count", "i8"),
    ("stream_count", "i8"),
    ("wheel", "i8", WHEEL_SIZE),  # For each coming cycle, a bit for each tile that may act in it.
    ("last_due", "i8"),  # The last cycle with a bit on the wheel.
    ("changed_stacks", "i8"),
    ("missing", "i8"),
    ("least_missing", "i8"),
    ("misprints", "i8"),  # Pixels that were painted in a wrong colour.
    ("limit", "i8"),
    ("deadline", "i8"),  # For the next progress.
    ("is_wrong", "?"),
    ("work", "i8"),  # Grows with the time spent, but is the same on any computer.
    ("marks", "i4", PACE_MARKS),  # The cycle in which each count of `missing` was first reached.
    # A paced run must keep up with these marks, and misprint no more than this.
    ("pace", "i4", PACE_MARKS),
    ("pace_scale", "f8"),
    ("pace_slack", "i8"),
    ("max_misprints", "i8"),
    ("canvases", "u1", (MAX_STREAMS, PIXELS)),
    ("values", "i2", TEST_ROOM),
)

LINK = _record(("writer", "i8"), ("write_at", "i8"), ("direction", "i8"), ("reader", "i8"), ("read_at", "i8"))
EDITOR = _record(
    ("random", "u8"),
    ("program", PROGRAM),
    ("cell_count", "i8"),
    ("adjacent", "i4", (MAX_CELLS, DIRECTIONS)),  # The compute node in each direction, or NOWHERE.
    ("fixed_sources", "i4", MAX_CELLS),  # The sides with an input or a stack.
    ("fixed_sinks", "i4", MAX_CELLS),  # The sides with an output or a stack.
    ("usual_moves", "u1", MOVE_SLOTS),  # Each move fills slots in proportion to its weight.
    ("reshaping_moves", "u1", MOVE_SLOTS),
    # Working memory.
    ("moved_to", "i4", NODE_ROOM + 1),
    ("donor_cells", "i4", MAX_CELLS),
    ("spare", NODE),
    ("link", LINK),
)

# What a member of the population is.
VACANT = 0
CLEAN_START = 1
FLAGGED_START = 2  # It only lends parts.
FIND = 3  # It was beyond the frontier when it was found.
VARIANT = 4  # Where a walk ended, near the frontier.
NEAR_PERCENT = 105  # Of the frontier's cycles.

# The part of the frontier that a walk sets out for.
ANYWHERE, FAST_END, SMALL_END = range(3)

MEMBER = _record(
    ("program", PROGRAM),
    ("role", "i4"),
    ("cycles", "i4"),
    ("nodes", "i4"),
    ("instructions", "i4"),
    ("serial", "i8"),  # Counts the members that were ever added.
    ("effort", "i8"),  # The work of the walks that began here.
)
# The fewest cycles with at most so many nodes and instructions, or NEVER.
BOUNDS_SHAPE = (MAX_CELLS + 1, MAX_INSTRUCTIONS + 1)
POPULATION = _record(
    ("members", MEMBER, MAX_MEMBERS),  # The starts come first.
    ("size", "i8"),
    ("serial", "i8"),
    ("bounds", "i4", BOUNDS_SHAPE),  # Of the clean starts and the finds.
    ("known_bounds", "i4", BOUNDS_SHAPE),  # Of the scores that others have reached.
)

WALK = _record(
    ("program", PROGRAM),
    ("is_under_way", "?"),
    ("is_in_population", "?"),
    ("origin", "i8"),  # The member that it began at,
    ("origin_serial", "i8"),
    ("began_at", "i8"),  # and the machine's work then.
    ("salt", "i8"),  # Marks the candidates that this walk has tried.
    ("boldness", "i8"),
    ("kicks", "i8"),  # Steps still to take that may make the program worse.
    ("stale", "i8"),  # Candidates since the last gain,
    ("gained_at", "i8"),  # and the machine's work at that gain.
    ("cycles", "i8"),
    ("size", "i8"),  # Instructions, and `node_weight` more for each node.
    ("lead", "i8"),  # The fixed test that takes longest,
    ("lead_work", "i8"),  # with the work
    ("misprints", "i8"),  # and the wrong pixels in it.
    ("is_frugal", "?"),  # Whether, of two equal scores, it prefers the one with less work.
    ("node_weight", "i8"),
    ("aim", "i8"),
    ("legs", "i8"),  # How often it will go on from where it is stuck, with new prices and kicks.
    ("easings", "i8"),  # Steps still to take in which less strain makes up for more cycles.
    ("strain", "f8"),  # See `runner.strain_of`.
    ("prices", "f8", MAX_INSTRUCTIONS + MAX_NODE_WEIGHT * MAX_CELLS + 1),  # Cost is cycles * prices[size].
)

SEARCH = _record(
    ("machine", MACHINE),
    ("editor", EDITOR),
    ("population", POPULATION),
    ("walk", WALK),
    ("fixed_tests", TEST, FIXED_TESTS),
    ("fixed_count", "i8"),
    ("random_tests", TEST, MAX_TESTS),  # The one that last failed a candidate is first.
    ("random_count", "i8"),
    ("spare_test", TEST),
    ("tried", "i4", TRIED_SLOTS),
)

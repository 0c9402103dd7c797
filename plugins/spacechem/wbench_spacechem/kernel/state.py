"""The layout of every array, and the codes that they hold.

A cell is `x * 8 + y`. An atom is its element in the low byte, then two bits of bond order for each of
right, down, left and up. Entries of an `atoms` array outside its cells hold leftovers and mean nothing.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Record: TypeAlias = Any
Records: TypeAlias = Any

COLUMNS, ROWS = 10, 8
CELLS = COLUMNS * ROWS
PARCEL_CELLS = 4 * ROWS
NONE = -1
NEVER = 1 << 62

# Zones as boards, from their top left cell: four columns of four or of eight rows.
SMALL_ZONE, LARGE_ZONE = 0x0F0F0F0F, 0xFFFFFFFF

WALDOS = 2
RED, BLUE = range(WALDOS)

DIRECTIONS = 4
RIGHT, DOWN, LEFT, UP = range(DIRECTIONS)
REVERSE = 2  # `direction ^ REVERSE` is the opposite direction.
STEPS = np.array([ROWS, 1, -ROWS, -1])

ELEMENT_BITS = 0xFF
BOND_SHIFT = 8
BOND_WIDTH = 2
BOND_MASK = 0b11
MAX_BOND_ORDER = 3
MAX_FUSED_ELEMENT = 109
TANK_CAPACITY = 25
MAX_BOND_PAIRS = 64
MAX_FEATURES = 56
MAX_SUPPLIES = 12
RANDOM_TABLE_SIZE = 55

# Commands. A start has its heading as its branch, and does nothing.
(
    IDLE,
    INPUT_ALPHA,
    INPUT_BETA,
    OUTPUT_PSI,
    OUTPUT_OMEGA,
    GRAB_DROP,
    GRAB,
    DROP,
    ROTATE_CW,
    ROTATE_CCW,
    BOND_ADD,
    BOND_REMOVE,
    SENSE,
    FLIP_FLOP,
    SYNC,
    FUSE,
    SPLIT,
    SWAP,
    PAUSE,
    START,
) = range(20)

BONDER, BONDER_PLUS, BONDER_MINUS, SENSOR, FUSER, SPLITTER, TUNNEL = range(7)

# Why a waldo stands still.
MOVING, ON_INPUT, ON_OUTPUT, ON_SYNC, ON_WALL, ON_ROTATION = range(6)

# What a command came to. The commands that cannot be in vain, such as an input or a sync, note nothing.
WORKED, NO_ATOM, ALREADY_HOLDS, EMPTY_HANDED, NO_BOND, AT_LIMIT, ONLY_RENEWED, NO_MOLECULE, PIPE_FULL = range(
    9
)

# What a unit does in the first step of a cycle.
REACTOR_ROLE, OUTPUT_ROLE, RECYCLER_ROLE, TANK_ROLE, TELEPORTER_ROLE = range(5)

# How a run stands.
RUNNING, WON, COLLISION, WALL, BARRIER, PULLED_APART, WRONG_OUTPUT, PAUSED, ENDLESS = range(9)

# What was happening at a fault.
SLIDING, ROTATING, ENTERING, SPLITTING = range(4)


def record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


BOARD = record(("low", "i8"), ("high", "i8"))

# A molecule outside a reactor, at its place in the zone. `due` is when it can reach the end of its pipe.
PARCEL = record(("cells", "i8"), ("due", "i8"), ("atoms", "u2", PARCEL_CELLS))

# A queue in `capacity` parcels from `base`. Molecules are not stepped along: their `due` says where they are.
PIPE = record(
    ("base", "i8"),
    ("capacity", "i8"),
    ("latency", "i8"),
    ("front", "i8"),
    ("count", "i8"),
    ("due", "i8"),  # the first cycle in which the front molecule can be taken
    ("last_put", "i8"),
    ("last_taken", "i8"),
    ("carried", "i8"),
    ("blocked", "i8"),
)

# One cell of a waldo's program. `arrow` is a direction plus one, or zero.
SLOT = record(("arrow", "u1"), ("command", "u1"), ("branch", "u1"), ("element", "u1"))

PROGRAM = record(
    ("start", "u1"),  # the cell
    ("symbols", "i8"),
    ("commands", "i8"),  # a bit for each kind of command in it, once the search has tidied it
    ("slots", SLOT, CELLS),
)

# In order of priority.
FEATURE_LIST = record(("count", "i1"), ("kinds", "i1", MAX_FEATURES), ("cells", "i1", MAX_FEATURES))

# What a player puts into a reactor. It is what the simulator loads and what the search edits.
DESIGN = record(
    ("programs", PROGRAM, WALDOS),
    ("features", FEATURE_LIST),
    ("lenders", "i8"),  # a bit for each start of a search from which it has a part
)

WALDO = record(
    ("cell", "u1"),
    ("heading", "u1"),
    ("waiting", "u1"),
    ("turn", "i1"),  # 1 or -1 if a rotation began in this cycle, clockwise or not
    ("grip", "i1"),  # the index of the molecule held, or NONE
    ("is_blue", "?"),
    ("start_cell", "u1"),
    ("start_heading", "u1"),
    ("flip_flops", BOARD),
    ("stalls", "i8", ON_ROTATION + 1),
    ("program", SLOT, CELLS),
    ("effect", "u1"),  # of the last command that noted one
    ("sensed", "u1"),  # the element that the last sense saw
    ("output_tries", "i8", 2),  # how often it performed output_psi and output_omega
)

# Neighbouring bonders in the order in which they act: a cell, and RIGHT or DOWN to its partner.
PAIRS = record(("count", "u1"), ("pairs", record(("cell", "u1"), ("direction", "u1")), MAX_BOND_PAIRS))

# The atom that moved or appeared, where it stood, what it hit, and where.
FAULT = record(("action", "u1"), ("blue", "?"), ("atom", "u2"), ("cell", "i1"), ("other", "i1"), ("at", "i1"))

FEATURES = record(
    ("sensor", "u1"),
    ("fuser", "u1"),
    ("splitter", "u1"),
    ("first_tunnel", "u1"),
    ("second_tunnel", "u1"),
    ("barrier", "u1"),
    ("large_output", "u1"),
    ("adders", PAIRS),
    ("removers", PAIRS),
    ("listed", FEATURE_LIST),  # from which the cells and pairs above follow
)

REACTOR = record(
    ("unit", "i8"),
    ("occupied", BOARD),
    ("count", "i8"),
    ("red", WALDO),
    ("blue", WALDO),
    ("molecules", BOARD, CELLS),  # the first `count`, oldest first
    ("atoms", "u2", CELLS),
    ("lifted", "u2", CELLS),  # scratch space for a rotation
    ("features", FEATURES),
    ("fault", FAULT),
)

# A building that acts. Ports hold pipe indices. An unconnected in-port has a pipe that stays empty.
UNIT = record(
    ("role", "i8"),
    ("number", "i8"),  # its index among the factory's units, for reports
    ("index", "i8"),  # a reactor's record, an output's sample (NONE if unused), or a tank's own queue
    ("inlet_0", "i8"),
    ("inlet_1", "i8"),
    ("inlet_2", "i8"),
    ("outlet_0", "i8"),
    ("outlet_1", "i8"),
    ("needed", "i8"),
    ("delivered", "i8"),
)

# An input. Its molecules are `kinds` samples from `first_sample`.
SOURCE = record(
    ("pipe", "i8"),
    ("period", "i8"),
    ("seed", "i8"),
    ("first_sample", "i8"),
    ("kinds", "i8"),
    ("copies", "i4", MAX_SUPPLIES),
    ("next_turn", "i8"),
    ("bag", "i4", MAX_SUPPLIES),
    ("bag_size", "i8"),
    ("position", "i8"),
    ("table", "i4", RANDOM_TABLE_SIZE + 1),
)

RUN = record(
    ("status", "i8"),
    ("clock", "i8"),  # cycles simulated
    ("skipped", "i8"),  # cycles fast-forwarded
    ("last_unit", "i8"),  # the unit at which the run ended
    ("unfinished", "i8"),  # outputs short of their target
    ("next_turn", "i8"),  # when an input emits next
    ("has_tanks", "i8"),
    ("stride", "i8"),  # the inputs' common period; 0 turns loop detection off
    ("next_comparison", "i8"),
    ("saved_at", "i8"),
    ("period", "i8"),
    ("rejected", PARCEL),
    ("order", "i8", PARCEL_CELLS),  # scratch space for matching molecules
    ("image", "i8", PARCEL_CELLS),
    ("options", "i8", PARCEL_CELLS),
)


class Machine(NamedTuple):
    """A factory's arrays. `run` has one record, and `samples` holds the input and target molecules."""

    run: Records
    units: Records
    reactors: Records
    sources: Records
    pipes: Records
    parcels: Records
    samples: Records
    bond_limits: Records


class Checkpoint(NamedTuple):
    """An earlier state of a machine, to which loop detection compares."""

    units: Records
    reactors: Records
    pipes: Records
    parcels: Records

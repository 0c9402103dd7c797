"""The records that hold a design, and the codes in them. Cells, slots and commands are the simulator's."""

from typing import Any

import numpy as np

from wbench_spacechem.kernel.state import CELLS, PAUSE, SLOT

WALDOS = 2
RED, BLUE = range(WALDOS)
DIRECTIONS = 4
MAX_FEATURES = 56
MAX_SYMBOLS = WALDOS * CELLS * 2

START = PAUSE + 1
"""A start is a command like any other here, with its heading as its branch. The simulator ignores it."""

BONDER, BONDER_PLUS, BONDER_MINUS, SENSOR, FUSER, SPLITTER, TUNNEL = range(7)


def record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


PROGRAM = record(
    ("start", "i8"),
    ("symbols", "i8"),  # this and `commands` hold only in a tidied program
    ("commands", "i8"),  # a bit for each kind of command in it
    ("slots", SLOT, CELLS),
)

# In order of priority.
FEATURE_LIST = record(("count", "i8"), ("kinds", "i1", MAX_FEATURES), ("cells", "i1", MAX_FEATURES))

DESIGN = record(
    ("programs", PROGRAM, WALDOS),
    ("features", FEATURE_LIST),
    ("lenders", "i8"),  # a bit for each start from which it has a part
)

# A waldo leaves `cell` with `heading`. `previous` is NONE at a start that nothing leads back to.
STEP = record(("cell", "i8"), ("heading", "i8"), ("previous", "i8"), ("next", "i8"))

# Everywhere that a waldo can get to, whatever its sensors see. Step 0 is the start.
TRACK = record(
    ("count", "i8"),
    ("exits", "u1", CELLS),  # by cell, a bit for each heading with which it is left
    ("step_of", "i2", CELLS * DIRECTIONS),  # by cell and heading, where `exits` has the bit
    ("steps", STEP, CELLS * DIRECTIONS),
)

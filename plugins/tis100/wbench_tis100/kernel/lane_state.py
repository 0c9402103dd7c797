"""The memory of the lane simulator: each register is a vector that holds it for LANES tests."""

import numpy as np

from wbench.kit import inlined
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.kernel.vector import BYTES, LANES, ROW, TABLE, WORDS, Mask, Vector, load, store, where
from wbench_tis100.model.rules import ANY, MAX_LINES, PIXELS, SIDES, STACK_SIZE, WINDOW

# A node's program is a set of tables, indexed by instruction. A lane that cannot run reads entry IDLE.
IDLE = MAX_LINES
# `reads` and `writes` hold a set of sides, or LAST.
NO_SIDE = 32  # What a node waits for while its own offer stands.
# `effects` holds any of these.
FROM_ACC = 1
CLEARS_ACC = 2
ADDS = 4
SUBTRACTS = 8
SAVES = 16
RESTORES = 32
JUMPS_BY_VALUE = 64
HALTS = 128  # HCF
# `uses` holds every effect in the program, and these. A turn skips what its node never uses.
USES_NUMBERS = 256
USES_LAST = 512
USES_BRANCHES = 1024
RELAYS = 2048

PICK_ROWS = 8  # How many rows `pick` chooses among.

_ALIGNMENT = 64


def _record(*fields: Record) -> np.dtype[np.void]:
    """A record padded so that the vectors, which come first, stay aligned in an array."""
    packed = np.dtype(list(fields))
    return np.dtype([*fields, ("padding", "u1", -packed.itemsize % _ALIGNMENT)])


# Anything that can offer a value: a compute node, a stack or an input. See also `stepper.TILE`.
PORT = _record(
    ("offer", BYTES),
    ("offered", BYTES),
    ("next_offer", BYTES),
    ("last", BYTES),
    ("value", WORDS),
)
# A way by which a value can reach a reader.
LINK = _record(
    ("reader_side", BYTES),
    ("writer_side", BYTES),
    ("arrived", WORDS),  # For a stack: the value taken in this cycle, or END.
    ("writer", "u8"),  # An index into the ports.
    ("sets_last", "?"),  # Whether the writer's LAST must follow its writes to ANY.
)
_READER = (("links", LINK, len(SIDES)), ("link_count", "u8"))
NODE = _record(
    ("pc", BYTES),
    ("final_index", BYTES),
    ("acc", WORDS),
    ("bak", WORDS),
    *_READER,
    ("port", "u8"),
    ("uses", "u8"),
    ("stacks_before", "i8"),  # How many stacks have their turn before this node.
    ("reads", TABLE),
    ("writes", TABLE),
    ("effects", TABLE),
    ("number_low", TABLE),
    ("number_high", TABLE),
    ("next_if_zero", TABLE),
    ("next_if_negative", TABLE),
    ("next_if_positive", TABLE),
)
# A stack's values are in cells 1 to `depth`.
STACK = _record(("cells", ROW, STACK_SIZE + 1), ("depth", BYTES), *_READER, ("port", "u8"))
# An input or a numeric output. Lanes are at different places in different tests, so each lane's next
# WINDOW values are gathered into vectors, again whenever one lane has used them up.
STREAM = _record(
    ("window", ROW, WINDOW),
    ("used", BYTES),
    ("head", WORDS),  # window[used]
    ("starts", "i4", LANES),  # Where each lane's window begins in the flattened tests.
    *_READER,
    ("port", "u8"),
    ("row", "i8"),
    ("exhausted", "i8"),  # A bit for each lane whose head is END.
)
IMAGE = _record(
    ("x", WORDS),
    ("y", WORDS),
    ("pixel", WORDS),
    ("colour", WORDS),
    ("missing", WORDS),  # How many pixels are wrong.
    ("starts", "i4", LANES),  # Where each lane's target begins in the flattened tests.
    *_READER,
    ("row", "i8"),
    ("finished", "i8"),  # A bit for each lane in which none is missing.
    ("wrong", "u1", (LANES, PIXELS)),  # Whether each pixel differs from the target.
)
SCHEDULE = _record(
    ("ended_in", BYTES),  # The cycle of the current round in which each lane's test ended.
    ("first_round", "i8", LANES),  # The round in which it started.
    ("tests", "i4", LANES),
)


def allocate(dtype: np.dtype[np.void], count: int) -> Records:
    """Zeroed records on a vector boundary."""
    size = dtype.itemsize * count
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype)


@inlined
def has(vector: Vector, flags: Vector) -> Mask:
    return (vector & flags) != 0


@inlined
def assign(field: Record, lanes: Mask, value: Vector) -> None:
    store(field, where(lanes, value, load(field)))


@inlined
def pick(rows: Record, first: int, index: Vector) -> Vector:
    """`rows[first + index % PICK_ROWS]` in every lane."""
    odd, upper = has(index, 1), has(index, 2)
    a = where(odd, load(rows[first + 1].lanes), load(rows[first].lanes))
    b = where(odd, load(rows[first + 3].lanes), load(rows[first + 2].lanes))
    c = where(odd, load(rows[first + 5].lanes), load(rows[first + 4].lanes))
    d = where(odd, load(rows[first + 7].lanes), load(rows[first + 6].lanes))
    return where(has(index, 4), where(upper, d, c), where(upper, b, a))


@inlined
def take(writer: Record, link: Record, wanting: Mask) -> Mask:
    """Take the link's offer in those of the `wanting` lanes that have one, and return these."""
    offer, side = load(writer.offer), load(link.writer_side)
    taken = wanting & has(offer, side)
    store(writer.offer, where(taken, 0, offer))
    if link.sets_last:
        assign(writer.last, taken & (offer == ANY), side)
    return taken

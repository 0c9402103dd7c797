"""The memory of the lane simulator: each register is a vector that holds it for LANES tests."""

import numpy as np

from .decorators import Record, Records, inline
from .rules import ANY, PIXELS, SIDES, STACK_SIZE, WINDOW
from .vector import ALIGNMENT, LANES, ROW, TABLE, VECTOR, Mask, Vector, load, store, where

# An instruction is three table entries: its action, its flow and its literal.
# The action's low four bits are the sides that it reads, and the next four the sides that it writes.
WRITE_SHIFT = 4
FROM_ACC = 1 << 8
CLEARS_ACC = 1 << 9
ADDS = 1 << 10
SUBTRACTS = 1 << 11
SAVES = 1 << 12
RESTORES = 1 << 13
READS_LAST = 1 << 14
WRITES_LAST = 1 << 15
# The flow holds the next index three times, four bits each: for a zero, a negative and a positive ACC.
INDEX_BITS = 15
NEGATIVE_SHIFT = 4
POSITIVE_SHIFT = 8
JUMPS_BY_VALUE = 1 << 12
CATCHES_FIRE = 1 << 13

# What a node's program uses. Its turn skips the rest.
USES_ACC = 1
USES_BAK = 2
USES_LAST = 4
USES_BRANCHES = 8
USES_JRO = 16
USES_HCF = 32
USES_PC = 64


def _record(*fields: Record) -> np.dtype[np.void]:
    """A record padded so that the vectors, which come first, stay aligned in an array."""
    packed = np.dtype(list(fields))
    return np.dtype([*fields, ("padding", "u1", -packed.itemsize % ALIGNMENT)])


# Anything that can offer a value: a compute node, a stack or an input. See also `stepper.TILE`.
PORT = _record(
    ("offer", VECTOR),
    ("offered", VECTOR),
    ("next_offer", VECTOR),
    ("value", VECTOR),
    ("last", VECTOR),
)
# A way by which a value can reach a reader.
LINK = _record(
    ("reader_side", VECTOR),
    ("writer_side", VECTOR),
    ("arrived", VECTOR),  # For a stack: the value taken in this cycle, or END.
    ("writer", "u8"),  # An index into the ports.
    ("sets_last", "?"),  # Whether the writer's LAST must follow its writes to ANY.
)
_READER = (("links", LINK, len(SIDES)), ("link_count", "u8"))
NODE = _record(
    ("pc", VECTOR),
    ("acc", VECTOR),
    ("bak", VECTOR),
    ("final_index", VECTOR),
    ("actions", TABLE),
    ("flows", TABLE),
    ("literals", TABLE),
    *_READER,
    ("port", "u8"),
    ("uses", "u8"),
)
# A stack's values are in cells 1 to `depth`.
STACK = _record(("cells", ROW, STACK_SIZE + 1), ("depth", VECTOR), *_READER, ("port", "u8"))
# An input or a numeric output. Lanes are at different places in different tests, so each lane's next
# WINDOW values are gathered into vectors, again whenever one lane has used them up.
STREAM = _record(
    ("window", ROW, WINDOW),
    ("used", VECTOR),
    ("head", VECTOR),  # window[used]
    ("starts", "i4", LANES),  # Where each lane's window begins in the flattened tests.
    *_READER,
    ("port", "u8"),
    ("row", "i8"),
)
IMAGE = _record(
    ("x", VECTOR),
    ("y", VECTOR),
    ("pixel", VECTOR),
    ("colour", VECTOR),
    ("missing", VECTOR),  # How many pixels are wrong.
    ("starts", "i4", LANES),  # Where each lane's target begins in the flattened tests.
    *_READER,
    ("row", "i8"),
    ("finished", "i8"),  # A bit for each lane in which none is missing.
    ("wrong", "u1", (LANES, PIXELS)),  # Whether each pixel differs from the target.
)
SCHEDULE = _record(
    ("rounds", VECTOR),  # How many whole rounds each lane's test has run.
    ("ended_in", VECTOR),  # The cycle of the current round in which it ended.
    ("tests", "i4", LANES),
)


def allocate(dtype: np.dtype[np.void], count: int) -> Records:
    """Zeroed records on a vector boundary."""
    size = dtype.itemsize * count
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size].view(dtype)


@inline
def has(vector: Vector, flags: Vector) -> Mask:
    return (vector & flags) != 0


@inline
def assign(field: Record, lanes: Mask, value: Vector) -> None:
    store(field, where(lanes, value, load(field)))


@inline
def pick(rows: Record, first: int, index: Vector) -> Vector:
    """`rows[first + index % 8]` in every lane."""
    odd, upper = has(index, 1), has(index, 2)
    a = where(odd, load(rows[first + 1].lanes), load(rows[first].lanes))
    b = where(odd, load(rows[first + 3].lanes), load(rows[first + 2].lanes))
    c = where(odd, load(rows[first + 5].lanes), load(rows[first + 4].lanes))
    d = where(odd, load(rows[first + 7].lanes), load(rows[first + 6].lanes))
    return where(has(index, 4), where(upper, d, c), where(upper, b, a))


@inline
def take(ports: Records, link: Record, wanting: Mask) -> Mask:
    """Take the link's offer in those of the `wanting` lanes that have one, and return these."""
    writer = ports[link.writer]
    offer, side = load(writer.offer), load(link.writer_side)
    taken = wanting & has(offer, side)
    store(writer.offer, where(taken, 0, offer))
    if link.sets_last:
        assign(writer.last, taken & (offer == ANY), side)
    return taken

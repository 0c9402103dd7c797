"""The memory of the lane simulator: each register is a vector that holds it for LANES tests."""

import numpy as np

from wbench.kit import inlined
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.kernel.vector import BYTES, LANES, ROW, TABLE, WORDS, Mask, Vector, load, store, where
from wbench_tis100.model.rules import ANY, PIXELS, SIDES, STACK_SIZE, WINDOW

# A node's program is a set of tables, indexed by instruction.
# `reads` and `writes` hold a set of sides, or LAST. An offer names the sides by which its readers see it.
NO_SIDE = 32  # What a node waits for while its own offer stands.
# An instruction's value is `(acc & from_acc) + number`, unless it reads one. ACC becomes
# `(acc & keeps_acc) + value * factor`. `effects` holds any of these.
SAVES = 1
RESTORES = 2
JUMPS_BY_VALUE = 4
HALTS = 8  # HCF
# `uses` holds every effect in the program, and these. A turn skips what its node never uses.
USES_ACC = 16
USES_NUMBERS = 32
USES_LAST = 64
USES_BRANCHES = 128
RELAYS = 256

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
    ("from_acc", TABLE),
    ("keeps_acc", TABLE),
    ("number_low", TABLE),
    ("number_high", TABLE),
    ("factor_low", TABLE),
    ("factor_high", TABLE),
    ("opposites", TABLE),  # By side.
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
    ("is_open", BYTES),  # -1 in the lanes whose head is not END.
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
def take(writer: Record, link: Record, wanted: Vector) -> Mask:
    """Take the link's offer in the lanes that have one and want its side, and return these."""
    offer = load(writer.offer)
    taken = has(offer & load(link.reader_side), wanted)
    store(writer.offer, where(taken, 0, offer))
    if link.sets_last:
        assign(writer.last, taken & (offer == ANY), load(link.writer_side))
    return taken

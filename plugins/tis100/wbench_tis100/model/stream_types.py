"""The types of a graph's streams. In a graph that has types, no value or length can leave its range."""

from collections.abc import Sequence
from enum import Enum

import attrs

from wbench_tis100.model.graph import Operation, Step
from wbench_tis100.model.rules import MAX_VALUE, STACK_SIZE, STREAM_LENGTH

LOWEST = -99  # The game clamps a test's values here.
HIGHEST = MAX_VALUE + LOWEST  # So that the difference of any two values fits in a register.
_LONGEST_SEQUENCE = STACK_SIZE - 1  # With its 0, it fits on a stack.


class Shape(Enum):
    VALUES = "values"
    SEQUENCES = "sequences"  # Of positive values, each closed by a 0.
    TABLE = "a table"  # One sequence, of a fixed length.


@attrs.frozen
class StreamType:
    """An item is a value, or a whole sequence.

    Attributes:
        pace: The step that decides how many items there are. Streams with one pace match item by item.
        most_items: How many items there can be, and with `is_count_fixed` always are.
        shortest: The least length of a sequence.
        can_be_matched: Whether another input can bring one value for each item.
    """

    shape: Shape
    low: int
    high: int
    pace: int
    most_items: int
    is_count_fixed: bool = False
    shortest: int = 0
    longest: int = 0
    can_be_matched: bool = False

    @property
    def is_flag(self) -> bool:
        return (self.low, self.high) == (0, 1)


_VALUES, _SEQUENCES = (Shape.VALUES,), (Shape.SEQUENCES,)


class IllTyped(ValueError):
    """A step does not fit its sources."""


def source_shapes(operation: Operation) -> tuple[Shape, ...]:
    """What an operation reads. Inputs read nothing."""
    match operation:
        case Operation.NUMBERS | Operation.MATCHING | Operation.SEQUENCES | Operation.ENTRIES:
            return ()
        case Operation.SUM | Operation.DIFFERENCE | Operation.PRODUCT | Operation.ORDERED_PAIR:
            return _VALUES * 2
        case Operation.GREATER | Operation.SAME | Operation.MAXIMUM | Operation.MINIMUM:
            return _VALUES * 2
        case Operation.GATE | Operation.HOLD | Operation.KEEP_FLAGGED:
            return _VALUES * 2
        case Operation.CHOOSE:
            return _VALUES * 3
        case Operation.LOOKUP:
            return Shape.VALUES, Shape.TABLE
        case Operation.TAKE:
            return Shape.SEQUENCES, Shape.VALUES
    return _SEQUENCES if operation >= Operation.TOTAL else _VALUES


def types_of(steps: Sequence[Step]) -> list[StreamType]:
    """Raises `IllTyped`."""
    types: list[StreamType] = []
    for step in steps:
        try:
            types.append(type_of(step, types))
        except IllTyped as error:
            name = step.operation.name.lower()
            raise IllTyped(f"step {len(types)} of the graph ({name}): {error}") from None
    return types


def type_of(step: Step, earlier: Sequence[StreamType]) -> StreamType:
    """The type of the step that follows those with these types. Raises `IllTyped`."""
    _require(all(0 <= source < len(earlier) for source in step.sources), "a source is no earlier step")
    _require(all(abs(constant) <= HIGHEST for constant in step.constants), "a constant is out of range")
    sources, position = [earlier[source] for source in step.sources], len(earlier)
    if step.is_input:
        result = _input_type(step, sources, position)
    else:
        shapes = source_shapes(step.operation)
        _require(tuple(source.shape for source in sources) == shapes, "its sources are of the wrong kinds")
        paces = {source.pace for source in sources if source.shape != Shape.TABLE}
        _require(len(paces) == 1, "its sources do not match item by item")
        if shapes[0] == Shape.SEQUENCES:
            result = _type_from_sequences(step, sources)
        else:
            result = _type_from_values(step, sources, position)
        result = attrs.evolve(result, can_be_matched=False)
    lowest = LOWEST if result.shape == Shape.VALUES else 1
    _require(lowest <= result.low <= result.high <= HIGHEST, f"its values can leave {lowest} to {HIGHEST}")
    return result


def _input_type(step: Step, sources: Sequence[StreamType], position: int) -> StreamType:
    match step.operation, sources, step.constants:
        case Operation.NUMBERS, [], (low, high, count) if 1 <= count <= STREAM_LENGTH:
            return StreamType(Shape.VALUES, low, high, position, count, True, can_be_matched=True)
        case Operation.MATCHING, [other], (low, high) if other.can_be_matched:
            return StreamType(Shape.VALUES, low, high, other.pace, other.most_items, other.is_count_fixed)
        case Operation.SEQUENCES, [], (low, high, least, most) if 0 <= least <= most <= _LONGEST_SEQUENCE:
            count = STREAM_LENGTH // (least + 1)
            return StreamType(
                Shape.SEQUENCES, low, high, position, count, False, least, most, can_be_matched=True
            )
        case Operation.ENTRIES, [], (low, high, size) if 1 <= size <= _LONGEST_SEQUENCE:
            return StreamType(Shape.TABLE, low, high, position, 1, shortest=size, longest=size)
    raise IllTyped("its sources or constants are wrong")


def _type_from_values(step: Step, sources: Sequence[StreamType], position: int) -> StreamType:
    a, b = sources[0], sources[-1]
    match step.operation, step.constants:
        case Operation.KEEP_ABOVE, (k,):
            return attrs.evolve(a, low=max(a.low, k + 1), pace=position, is_count_fixed=False)
        case Operation.KEEP_FLAGGED, () if a.is_flag:
            return attrs.evolve(b, pace=position, is_count_fixed=False)
        case Operation.DROP_REPEATS, ():
            return attrs.evolve(a, pace=position, is_count_fixed=False)
        case Operation.REVERSE_GROUPS, (size,) if size >= 2 and a.is_count_fixed and a.most_items % size == 0:
            return attrs.evolve(a, pace=position)
        case Operation.ORDERED_PAIR, () if 3 * a.most_items <= STREAM_LENGTH:
            low, high = min(a.low, b.low), max(a.high, b.high)
            return attrs.evolve(a, shape=Shape.SEQUENCES, low=low, high=high, shortest=2, longest=2)
    low, high = _range(step, sources)
    return attrs.evolve(a, low=low, high=high)


def _range(step: Step, sources: Sequence[StreamType]) -> tuple[int, int]:
    """The bounds of an operation that gives one value for each value."""
    a, b = sources[0], sources[-1]
    low_or_zero, high_or_zero = min(b.low, 0), max(b.high, 0)
    match step.operation, step.constants:
        case Operation.OFFSET, (k,):
            return a.low + k, a.high + k
        case Operation.NEGATE, ():
            return -a.high, -a.low
        case Operation.SUBTRACT_FROM, (k,):
            return k - a.high, k - a.low
        case Operation.SCALE, (k,) if k >= 2:
            return k * a.low, k * a.high
        case Operation.MAGNITUDE, ():
            return 0, max(-a.low, a.high)
        case Operation.QUOTIENT, (k,) if k >= 2 and a.low >= 0:
            return a.low // k, a.high // k
        case Operation.REMAINDER, (k,) if k >= 2 and a.low >= 0:
            return 0, k - 1
        case Operation.SUM, ():
            return a.low + b.low, a.high + b.high
        case Operation.DIFFERENCE, ():
            return a.low - b.high, a.high - b.low
        case Operation.PRODUCT, () if a.low >= 0 and b.low >= 0:
            return a.low * b.low, a.high * b.high
        case Operation.ABOVE | Operation.BELOW | Operation.EQUALS, (_,):
            return 0, 1
        case (Operation.BETWEEN, (_, _)) | (Operation.GREATER | Operation.SAME, ()):
            return 0, 1
        case Operation.SIGN, ():
            return -1, 1
        case Operation.AT_LEAST, (k,):
            return max(a.low, k), max(a.high, k)
        case Operation.AT_MOST, (k,):
            return min(a.low, k), min(a.high, k)
        case Operation.MAXIMUM, ():
            return max(a.low, b.low), max(a.high, b.high)
        case Operation.MINIMUM, ():
            return min(a.low, b.low), min(a.high, b.high)
        case Operation.GATE | Operation.HOLD, () if a.is_flag:
            return low_or_zero, high_or_zero
        case Operation.CHOOSE, () if a.is_flag:
            return min(sources[1].low, b.low), max(sources[1].high, b.high)
        case Operation.PREVIOUS, ():
            return low_or_zero, high_or_zero
        case Operation.CHANGE, ():
            return a.low - high_or_zero, a.high - low_or_zero
        case Operation.RUNNING_SUM, ():
            return _range_of_total(a, a.most_items)
        case Operation.WINDOW, (size,) if size in (2, 3):
            return _range_of_total(a, size)
        case Operation.EDGE, () if a.is_flag:
            return 0, 1
        case Operation.STREAK, () if a.is_flag:
            return 0, a.most_items
        case Operation.LOOKUP, () if a.low >= 0 and a.high < b.shortest:
            return b.low, b.high
    raise IllTyped("its sources or constants are wrong")


def _range_of_total(stream: StreamType, most: int) -> tuple[int, int]:
    """The bounds of a total of 1 to `most` values."""
    return min(stream.low, most * stream.low), max(stream.high, most * stream.high)


def _type_from_sequences(step: Step, sources: Sequence[StreamType]) -> StreamType:
    a = sources[0]

    def values(low: int, high: int) -> StreamType:
        return StreamType(Shape.VALUES, low, high, a.pace, a.most_items, a.is_count_fixed)

    match step.operation, step.constants:
        case Operation.TOTAL, ():
            return values(a.shortest * a.low, a.longest * a.high)
        case Operation.LENGTH, ():
            return values(a.shortest, a.longest)
        case Operation.LARGEST | Operation.LAST, ():
            return values(a.low if a.shortest else 0, a.high)
        case Operation.SMALLEST | Operation.FIRST, () if a.shortest:
            return values(a.low, a.high)
        case Operation.EACH_ABOVE, (k,):
            return attrs.evolve(a, low=max(a.low, k + 1), shortest=0)
        case Operation.EACH_OFFSET, (k,):
            return attrs.evolve(a, low=a.low + k, high=a.high + k)
        case Operation.EACH_AT_MOST, (k,):
            return attrs.evolve(a, low=min(a.low, k), high=min(a.high, k))
        case Operation.SUBTOTALS, ():
            return attrs.evolve(a, high=a.longest * a.high)
        case Operation.TAKE, () if (count := sources[1]).low >= 0:
            return attrs.evolve(a, shortest=min(a.shortest, count.low), longest=min(a.longest, count.high))
        case Operation.REVERSE, ():
            return a
    raise IllTyped("its sources or constants are wrong")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise IllTyped(otherwise)

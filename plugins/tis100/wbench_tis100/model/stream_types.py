"""What is known of a stream in a graph: its type, and the values that it was seen to carry."""

from enum import Enum
from typing import Any

import attrs

OWN_PACE = -1  # Stands for the position of the step that a type is made for.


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

    def within(self, low: int, high: int) -> "StreamType":
        return attrs.evolve(self, low=low, high=high)

    def with_zero(self) -> "StreamType":
        return self.within(min(self.low, 0), max(self.high, 0))

    def totalled(self, most: int) -> "StreamType":
        """For totals of 1 to `most` values."""
        return self.within(min(self.low, most * self.low), max(self.high, most * self.high))

    def thinned(self) -> "StreamType":
        """For some of the values."""
        return attrs.evolve(self, pace=OWN_PACE, is_count_fixed=False)

    def summarised(self, low: int, high: int) -> "StreamType":
        """For one value in place of each sequence."""
        return StreamType(Shape.VALUES, low, high, self.pace, self.most_items, self.is_count_fixed)


@attrs.frozen
class Seen:
    """A stream in several tests, one after another. Both arrays are numpy's, which loads only when needed."""

    type: StreamType
    values: Any
    lengths: Any  # Of its sequences.

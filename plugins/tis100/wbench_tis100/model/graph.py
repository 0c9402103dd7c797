"""What a generated puzzle computes: a graph of operations, each of which makes one stream."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Any

import attrs

MAX_STEPS = 32
MAX_SOURCES = 3
MAX_CONSTANTS = 4


class Operation(IntEnum):
    """`model.operations` says what each does. Suites store the names, so none may change its meaning.

    The kernel tells the families apart by their order here.
    """

    # Inputs.
    NUMBERS = auto()
    MATCHING = auto()
    SEQUENCES = auto()
    ENTRIES = auto()
    # Arithmetic.
    OFFSET = auto()
    NEGATE = auto()
    SUBTRACT_FROM = auto()
    SCALE = auto()
    MAGNITUDE = auto()
    QUOTIENT = auto()
    REMAINDER = auto()
    SUM = auto()
    DIFFERENCE = auto()
    PRODUCT = auto()
    # Comparing and selecting.
    ABOVE = auto()
    BELOW = auto()
    EQUALS = auto()
    BETWEEN = auto()
    SIGN = auto()
    AT_LEAST = auto()
    AT_MOST = auto()
    GREATER = auto()
    SAME = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    GATE = auto()
    CHOOSE = auto()
    # One value for each value, with the help of others.
    PREVIOUS = auto()
    CHANGE = auto()
    RUNNING_SUM = auto()
    WINDOW = auto()
    EDGE = auto()
    STREAK = auto()
    HOLD = auto()
    REVERSE_GROUPS = auto()
    LOOKUP = auto()
    # Some of the values.
    KEEP_ABOVE = auto()
    KEEP_FLAGGED = auto()
    DROP_REPEATS = auto()
    # One value for each sequence.
    TOTAL = auto()
    LENGTH = auto()
    LARGEST = auto()
    SMALLEST = auto()
    FIRST = auto()
    LAST = auto()
    # One sequence for each sequence.
    EACH_ABOVE = auto()
    EACH_OFFSET = auto()
    EACH_AT_MOST = auto()
    SUBTOTALS = auto()
    TAKE = auto()
    REVERSE = auto()
    # One sequence for each value.
    ORDERED_PAIR = auto()


@attrs.frozen
class Step:
    """`sources` are the positions of earlier steps."""

    operation: Operation
    sources: tuple[int, ...] = ()
    constants: tuple[int, ...] = ()

    @property
    def is_input(self) -> bool:
        return self.operation <= Operation.ENTRIES


@attrs.frozen
class Graph:
    """`shown` holds the position of the step behind each of a test's rows."""

    steps: tuple[Step, ...]
    shown: tuple[int, ...]

    @classmethod
    def from_data(cls, data: Any) -> "Graph":
        steps = tuple(
            Step(Operation[name.upper()], tuple(sources), tuple(constants))
            for name, sources, constants in data["steps"]
        )
        return cls(steps, tuple(data["shown"]))

    def as_data(self) -> dict[str, Any]:
        steps = [[s.operation.name.lower(), list(s.sources), list(s.constants)] for s in self.steps]
        return {"steps": steps, "shown": list(self.shown)}


def inputs_of(steps: Sequence[Step]) -> list[int]:
    return [position for position, step in enumerate(steps) if step.is_input]


def outputs_of(steps: Sequence[Step]) -> list[int]:
    """The steps that no operation reads."""
    read = {source for step in steps if not step.is_input for source in step.sources}
    return [position for position in range(len(steps)) if position not in read]

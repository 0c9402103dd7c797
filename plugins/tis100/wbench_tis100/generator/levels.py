"""What a puzzle of each level is made of."""

import random

import attrs

from wbench_tis100.model.graph import Operation

LOWEST_LEVELS = {
    # Arithmetic.
    Operation.OFFSET: 1,
    Operation.NEGATE: 1,
    Operation.SUBTRACT_FROM: 1,
    Operation.SCALE: 1,
    Operation.MAGNITUDE: 1,
    Operation.SUM: 1,
    Operation.DIFFERENCE: 1,
    Operation.REMAINDER: 3,
    Operation.QUOTIENT: 4,
    Operation.PRODUCT: 4,
    # Comparing.
    Operation.ABOVE: 1,
    Operation.BELOW: 1,
    Operation.EQUALS: 1,
    Operation.SIGN: 1,
    Operation.AT_LEAST: 1,
    Operation.AT_MOST: 1,
    Operation.GREATER: 1,
    Operation.SAME: 1,
    Operation.MAXIMUM: 1,
    Operation.MINIMUM: 1,
    Operation.GATE: 1,
    Operation.KEEP_ABOVE: 1,
    Operation.BETWEEN: 2,
    Operation.CHOOSE: 2,
    Operation.KEEP_FLAGGED: 2,
    # State.
    Operation.PREVIOUS: 1,
    Operation.RUNNING_SUM: 1,
    Operation.CHANGE: 2,
    Operation.WINDOW: 2,
    Operation.EDGE: 2,
    Operation.STREAK: 2,
    Operation.HOLD: 2,
    Operation.DROP_REPEATS: 3,
    # Sequences.
    Operation.LENGTH: 2,
    Operation.FIRST: 2,
    Operation.LAST: 2,
    Operation.EACH_ABOVE: 2,
    Operation.EACH_OFFSET: 2,
    Operation.EACH_AT_MOST: 2,
    Operation.TOTAL: 3,
    Operation.LARGEST: 3,
    Operation.SMALLEST: 3,
    Operation.SUBTOTALS: 3,
    Operation.TAKE: 3,
    Operation.ORDERED_PAIR: 3,
    # Stacks.
    Operation.REVERSE: 3,
    Operation.REVERSE_GROUPS: 3,
    Operation.LOOKUP: 4,
}
# These fit in few places, or stand for a whole kind of task, so they are drawn more often.
_WEIGHTS = {
    **dict.fromkeys((Operation.TOTAL, Operation.LENGTH, Operation.LARGEST, Operation.SMALLEST), 2),
    **dict.fromkeys((Operation.PRODUCT, Operation.ORDERED_PAIR, Operation.TAKE), 2),
    **dict.fromkeys((Operation.REVERSE, Operation.LOOKUP), 4),
}


@attrs.frozen
class Level:
    """`operations` counts the graph's steps but its inputs, and `lines` those of their templates."""

    number: int
    operations: range
    lines: range
    most_inputs: int
    most_outputs: int
    minutes: int

    def draw_operation(self, rng: random.Random) -> Operation:
        operations = [operation for operation, lowest in LOWEST_LEVELS.items() if lowest <= self.number]
        return rng.choices(operations, [_WEIGHTS.get(operation, 1) for operation in operations])[0]


LEVELS = (
    Level(1, operations=range(2, 4), lines=range(6, 13), most_inputs=2, most_outputs=2, minutes=10),
    Level(2, operations=range(2, 4), lines=range(13, 20), most_inputs=3, most_outputs=2, minutes=10),
    Level(3, operations=range(3, 5), lines=range(20, 28), most_inputs=3, most_outputs=2, minutes=30),
    Level(4, operations=range(3, 6), lines=range(28, 38), most_inputs=3, most_outputs=3, minutes=30),
    Level(5, operations=range(4, 7), lines=range(38, 61), most_inputs=4, most_outputs=3, minutes=45),
)

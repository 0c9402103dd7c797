"""A small graph for each operation, with what its statement asks for in plain Python."""

import itertools

from wbench import Puzzle
from wbench_tis100.model.graph import Graph, Operation, Step, inputs_of

Op = Operation
SIGNED = [Step(Op.NUMBERS, (), (-9, 9, 39)), Step(Op.MATCHING, (0,), (-5, 20))]
NATURAL = [Step(Op.NUMBERS, (), (0, 9, 39)), Step(Op.MATCHING, (0,), (0, 20))]
FLAGGED = [Step(Op.NUMBERS, (), (0, 1, 39)), *[Step(Op.MATCHING, (0,), (-9, 9))] * 2]
INDEXED = [Step(Op.NUMBERS, (), (0, 6, 39)), Step(Op.ENTRIES, (), (10, 99, 7))]
FEW = [Step(Op.NUMBERS, (), (1, 9, 13)), Step(Op.MATCHING, (0,), (1, 9))]
SEQUENCES = [Step(Op.SEQUENCES, (), (1, 20, 0, 5)), Step(Op.MATCHING, (0,), (0, 5))]
NOT_EMPTY = [Step(Op.SEQUENCES, (), (1, 20, 1, 5))]


def each(rule):
    return lambda *streams: list(map(rule, *streams))


def split(values):
    ends = [i for i, value in enumerate(values) if value == 0]
    return [values[start + 1 : end] for start, end in itertools.pairwise([-1, *ends])]


def join(sequences):
    return [value for sequence in sequences for value in (*sequence, 0)]


def summary(rule):
    return lambda a: [rule(sequence) if sequence else 0 for sequence in split(a)]


def rewritten(rule):
    return lambda a, *others: join(map(rule, split(a), *others))


def with_previous(rule):
    return lambda a: list(map(rule, a, [0, *a]))


def window(size):
    return lambda a: [sum(a[max(0, i + 1 - size) : i + 1]) for i in range(len(a))]


def held(a, b):
    return [next((b[j] for j in range(i, -1, -1) if a[j]), 0) for i in range(len(a))]


# The inputs, how many of them the operation reads, the operation, its constants, and its meaning.
CASES = [
    (SIGNED, 1, Op.OFFSET, (-7,), each(lambda x: x - 7)),
    (SIGNED, 1, Op.NEGATE, (), each(lambda x: -x)),
    (SIGNED, 1, Op.SUBTRACT_FROM, (4,), each(lambda x: 4 - x)),
    (SIGNED, 1, Op.SCALE, (4,), each(lambda x: 4 * x)),
    (SIGNED, 1, Op.SCALE, (10,), each(lambda x: 10 * x)),
    (SIGNED, 1, Op.MAGNITUDE, (), each(abs)),
    (SIGNED, 2, Op.SUM, (), each(lambda x, y: x + y)),
    (SIGNED, 2, Op.DIFFERENCE, (), each(lambda x, y: x - y)),
    (SIGNED, 1, Op.ABOVE, (-2,), each(lambda x: x > -2)),
    (SIGNED, 1, Op.BELOW, (3,), each(lambda x: x < 3)),
    (SIGNED, 1, Op.EQUALS, (3,), each(lambda x: x == 3)),
    (SIGNED, 1, Op.BETWEEN, (-2, 3), each(lambda x: -2 <= x <= 3)),
    (SIGNED, 1, Op.SIGN, (), each(lambda x: x and x // abs(x))),
    (SIGNED, 1, Op.AT_LEAST, (-2,), each(lambda x: max(x, -2))),
    (SIGNED, 1, Op.AT_MOST, (3,), each(lambda x: min(x, 3))),
    (SIGNED, 2, Op.GREATER, (), each(lambda x, y: x > y)),
    (SIGNED, 2, Op.SAME, (), each(lambda x, y: x == y)),
    (SIGNED, 2, Op.MAXIMUM, (), each(max)),
    (SIGNED, 2, Op.MINIMUM, (), each(min)),
    (SIGNED, 1, Op.PREVIOUS, (), with_previous(lambda x, before: before)),
    (SIGNED, 1, Op.CHANGE, (), with_previous(lambda x, before: x - before)),
    (SIGNED, 1, Op.WINDOW, (2,), window(2)),
    (SIGNED, 1, Op.WINDOW, (3,), window(3)),
    (SIGNED, 1, Op.KEEP_ABOVE, (-2,), lambda a: [x for x in a if x > -2]),
    (SIGNED, 1, Op.DROP_REPEATS, (), lambda a: [x for x, _ in itertools.groupby(a)]),
    (SIGNED, 1, Op.REVERSE_GROUPS, (3,), lambda a: [x for i in range(0, 39, 3) for x in a[i : i + 3][::-1]]),
    (NATURAL, 1, Op.QUOTIENT, (4,), each(lambda x: x // 4)),
    (NATURAL, 1, Op.REMAINDER, (4,), each(lambda x: x % 4)),
    (NATURAL, 2, Op.PRODUCT, (), each(lambda x, y: x * y)),
    (NATURAL, 2, Op.MINIMUM, (), each(min)),
    (NATURAL, 1, Op.RUNNING_SUM, (), window(39)),
    (FLAGGED, 2, Op.GATE, (), each(lambda flag, x: x if flag else 0)),
    (FLAGGED, 3, Op.CHOOSE, (), each(lambda flag, x, y: x if flag else y)),
    (FLAGGED, 2, Op.HOLD, (), held),
    (FLAGGED, 2, Op.KEEP_FLAGGED, (), lambda a, b: list(itertools.compress(b, a))),
    (FLAGGED, 1, Op.EDGE, (), with_previous(lambda x, before: x > before)),
    (FLAGGED, 1, Op.STREAK, (), lambda a: [[*a[i::-1], 0].index(0) for i in range(len(a))]),
    (INDEXED, 2, Op.LOOKUP, (), lambda a, table: [table[x] for x in a]),
    (FEW, 2, Op.ORDERED_PAIR, (), lambda a, b: join(map(sorted, zip(a, b, strict=True)))),
    (SEQUENCES, 1, Op.TOTAL, (), summary(sum)),
    (SEQUENCES, 1, Op.LENGTH, (), summary(len)),
    (SEQUENCES, 1, Op.LARGEST, (), summary(max)),
    (SEQUENCES, 1, Op.LAST, (), summary(lambda values: values[-1])),
    (SEQUENCES, 1, Op.EACH_ABOVE, (8,), rewritten(lambda values: [x for x in values if x > 8])),
    (SEQUENCES, 1, Op.EACH_OFFSET, (8,), rewritten(each(lambda x: x + 8))),
    (SEQUENCES, 1, Op.EACH_AT_MOST, (8,), rewritten(each(lambda x: min(x, 8)))),
    (SEQUENCES, 1, Op.SUBTOTALS, (), rewritten(itertools.accumulate)),
    (SEQUENCES, 2, Op.TAKE, (), rewritten(lambda values, count: values[:count])),
    (SEQUENCES, 1, Op.REVERSE, (), rewritten(reversed)),
    (NOT_EMPTY, 1, Op.SMALLEST, (), summary(min)),
    (NOT_EMPTY, 1, Op.FIRST, (), summary(lambda values: values[0])),
]
NAMES = [f"{operation.name.lower()}{list(constants) or ''}" for _, _, operation, constants, _ in CASES]


def steps_of(case):
    inputs, count, operation, constants, _ = case
    return [*inputs[:count], Step(operation, tuple(range(count)), constants)]


def puzzle_of(steps, layout=("CCCC",) * 3, inputs=None, outputs=None):
    """By default every step is shown, each in the next free column."""
    entering = inputs_of(steps)
    inputs = inputs or {position: column for column, position in enumerate(entering)}
    outputs = outputs or {p: p - len(entering) for p in range(len(entering), len(steps))}
    shown = [position for columns in (inputs, outputs) for position in sorted(columns, key=columns.get)]
    data = {
        "layout": list(layout),
        "inputs": {f"IN.{position}": column for position, column in inputs.items()},
        "outputs": {f"OUT.{position}": column for position, column in outputs.items()},
        "task": "A task.",
        "base_seed": 123456789,
        "graph": Graph(tuple(steps), tuple(shown)).as_data(),
    }
    return Puzzle("SPEC123456789", data, "NAME")

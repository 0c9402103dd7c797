"""The tests of generated puzzles. One kernel runs any graph, which it gets as data.

`generator/operations.lua` does the same in a spec, draw for draw. Only a graph's types keep its
streams within their rows.
"""

import functools

import numpy as np

from wbench.kit import entry, inlined, routine
from wbench_tis100.kernel.types import Record, Records, Values
from wbench_tis100.model.graph import MAX_CONSTANTS, MAX_SOURCES, Graph, Operation
from wbench_tis100.model.rules import END, STREAM_LENGTH, WINDOW
from wbench_tis100.testgen import subtractive
from wbench_tis100.testgen.subtractive import draw

_ROW_SIZE = STREAM_LENGTH + 1 + WINDOW
_STEP = np.dtype(
    [
        ("operation", "i8"),
        ("sources", "i8", MAX_SOURCES),
        ("constants", "i8", MAX_CONSTANTS),
        ("values", "i2", _ROW_SIZE),  # The step's stream in the current test.
        ("size", "i8"),
    ]
)

# One in this many input values is each of the edge cases.
_EDGE_ODDS = 32
_LOWEST, _HIGHEST, _ZERO, _REPEAT, _TIE = range(5)


def draw_tests(graph: Graph, seeds: Records) -> Values:
    tests = np.empty((len(seeds), len(graph.shown), _ROW_SIZE), np.int16)
    states = np.empty(1, subtractive.STATE)
    _draw_tests(_packed(graph).copy(), np.array(graph.shown, np.int64), states, seeds, tests)
    return tests


def warm_up() -> None:
    no_numbers = np.zeros(0, np.int64)
    states = np.empty(1, subtractive.STATE)
    _draw_tests(np.zeros(0, _STEP), no_numbers, states, no_numbers, np.zeros((0, 0, 0), np.int16))


@functools.lru_cache(maxsize=64)
def _packed(graph: Graph) -> Records:
    records = np.zeros(len(graph.steps), _STEP)
    for record, step in zip(records, graph.steps, strict=True):
        record["operation"] = step.operation
        record["sources"][: len(step.sources)] = step.sources
        record["constants"][: len(step.constants)] = step.constants
    return records


@entry
def _draw_tests(steps: Records, shown: Records, states: Records, seeds: Records, tests: Values) -> None:
    rng = states[0]
    for test in range(len(seeds)):
        subtractive.start(rng, seeds, test)
        for position in range(len(steps)):
            step = steps[position]
            step.size = 0
            _run(rng, step, steps[step.sources[0]], steps[step.sources[1]], steps[step.sources[2]])
        for row in range(len(shown)):
            step = steps[shown[row]]
            size = step.size
            for i in range(_ROW_SIZE):
                tests[test, row, i] = step.values[i] if i < size else END


@inlined
def _run(rng: Record, step: Record, a: Record, b: Record, c: Record) -> None:
    operation = step.operation
    if operation <= Operation.MATCHING.value:
        _draw_numbers(rng, step, a)
    elif operation <= Operation.ENTRIES.value:
        _draw_sequences(rng, step)
    elif operation <= Operation.PRODUCT.value:
        _calculate(step, a, b)
    elif operation <= Operation.CHOOSE.value:
        _compare(step, a, b, c)
    elif operation <= Operation.LOOKUP.value:
        _recall(step, a, b)
    elif operation <= Operation.DROP_REPEATS.value:
        _filter(step, a, b)
    elif operation <= Operation.REVERSE.value:
        _for_each_sequence(step, a, b)
    else:
        _order_pairs(step, a, b)


@inlined
def _append(step: Record, value: int) -> None:
    step.values[step.size] = value
    step.size += 1


@inlined
def _draw_value(rng: Record, low: int, high: int, before: int, beside: int) -> int:
    """`before` is the stream's previous value, and `beside` the matching one of another input."""
    drawn = draw(rng, 0, _EDGE_ODDS * (high - low + 1) - 1)
    case, value = drawn % _EDGE_ODDS, low + drawn // _EDGE_ODDS
    # A choice by index, since a branch here would often be mispredicted.
    choices = rng.scratch[0]
    choices[case] = value
    choices[_LOWEST], choices[_HIGHEST], choices[_ZERO] = low, high, 0
    choices[_REPEAT], choices[_TIE] = before, beside
    edge = int(choices[case])
    return value + (edge - value) * ((low <= edge) & (edge <= high))


@routine
def _draw_numbers(rng: Record, step: Record, other: Record) -> None:
    low, high, count = step.constants[0], step.constants[1], step.constants[2]
    can_tie = False
    if step.operation == Operation.MATCHING.value:
        can_tie = other.operation == Operation.NUMBERS.value
        count = other.size if can_tie else _count_sequences(other)
    value = 0
    for i in range(count):
        value = _draw_value(rng, low, high, value, other.values[i] if can_tie else 0)
        step.values[i] = value
    step.size = count


@inlined
def _count_sequences(step: Record) -> int:
    count = 0
    for i in range(step.size):
        count += step.values[i] == 0
    return count


@routine
def _draw_sequences(rng: Record, step: Record) -> None:
    """As many as there is room for, or the one that is a table."""
    low, high, shortest, longest = step.constants[0], step.constants[1], step.constants[2], step.constants[3]
    room = STREAM_LENGTH
    if step.operation == Operation.ENTRIES.value:
        longest, room = shortest, shortest + 1
    while step.size + shortest < room:
        value = 0
        for _ in range(draw(rng, shortest, min(longest, room - step.size - 1))):
            value = _draw_value(rng, low, high, value, 0)
            _append(step, value)
        _append(step, 0)


@routine
def _calculate(step: Record, a: Record, b: Record) -> None:
    """Each loop runs over the whole row, so that it becomes a few vector instructions."""
    operation, k = step.operation, np.int16(step.constants[0])
    step.size = a.size
    positions, x, y, out = range(_ROW_SIZE), a.values, b.values, step.values
    if operation == Operation.OFFSET.value:
        for i in positions:
            out[i] = x[i] + k
    elif operation == Operation.NEGATE.value:
        for i in positions:
            out[i] = -x[i]
    elif operation == Operation.SUBTRACT_FROM.value:
        for i in positions:
            out[i] = k - x[i]
    elif operation == Operation.SCALE.value:
        for i in positions:
            out[i] = k * x[i]
    elif operation == Operation.MAGNITUDE.value:
        for i in positions:
            out[i] = abs(x[i])
    elif operation == Operation.QUOTIENT.value:
        for i in range(a.size):
            out[i] = np.uint32(x[i]) // np.uint32(k)
    elif operation == Operation.REMAINDER.value:
        for i in range(a.size):
            out[i] = np.uint32(x[i]) % np.uint32(k)
    elif operation == Operation.SUM.value:
        for i in positions:
            out[i] = x[i] + y[i]
    elif operation == Operation.DIFFERENCE.value:
        for i in positions:
            out[i] = x[i] - y[i]
    else:
        for i in positions:
            out[i] = x[i] * y[i]


@routine
def _compare(step: Record, a: Record, b: Record, c: Record) -> None:
    operation, k, upper = step.operation, np.int16(step.constants[0]), np.int16(step.constants[1])
    step.size = a.size
    positions, x, y, z, out = range(_ROW_SIZE), a.values, b.values, c.values, step.values
    if operation == Operation.ABOVE.value:
        for i in positions:
            out[i] = x[i] > k
    elif operation == Operation.BELOW.value:
        for i in positions:
            out[i] = x[i] < k
    elif operation == Operation.EQUALS.value:
        for i in positions:
            out[i] = x[i] == k
    elif operation == Operation.BETWEEN.value:
        for i in positions:
            out[i] = (x[i] >= k) & (x[i] <= upper)
    elif operation == Operation.SIGN.value:
        for i in positions:
            out[i] = max(-1, min(x[i], 1))
    elif operation == Operation.AT_LEAST.value:
        for i in positions:
            out[i] = max(x[i], k)
    elif operation == Operation.AT_MOST.value:
        for i in positions:
            out[i] = min(x[i], k)
    elif operation == Operation.GREATER.value:
        for i in positions:
            out[i] = x[i] > y[i]
    elif operation == Operation.SAME.value:
        for i in positions:
            out[i] = x[i] == y[i]
    elif operation == Operation.MAXIMUM.value:
        for i in positions:
            out[i] = max(x[i], y[i])
    elif operation == Operation.MINIMUM.value:
        for i in positions:
            out[i] = min(x[i], y[i])
    elif operation == Operation.GATE.value:
        for i in positions:
            out[i] = x[i] * y[i]
    else:
        for i in positions:
            out[i] = y[i] if x[i] else z[i]


@routine
def _recall(step: Record, a: Record, b: Record) -> None:
    """The operations that need other values than the current ones."""
    operation, size = step.operation, step.constants[0]
    step.size = a.size
    before = two_before = result = 0
    for i in range(a.size):
        x = a.values[i]
        if operation == Operation.PREVIOUS.value:
            result = before
        elif operation == Operation.CHANGE.value:
            result = x - before
        elif operation == Operation.RUNNING_SUM.value:
            result += x
        elif operation == Operation.WINDOW.value:
            result = x + before + (two_before if size > 2 else 0)
        elif operation == Operation.EDGE.value:
            result = x * (1 - before)
        elif operation == Operation.STREAK.value:
            result = x * (result + 1)
        elif operation == Operation.HOLD.value:
            result = b.values[i] if x else result
        elif operation == Operation.REVERSE_GROUPS.value:
            result = a.values[i + size - 1 - 2 * (i % size)]
        else:
            result = b.values[max(0, min(x, STREAM_LENGTH))]
        step.values[i] = result
        before, two_before = x, before


@routine
def _filter(step: Record, a: Record, b: Record) -> None:
    operation, size, before = step.operation, 0, END
    for i in range(a.size):
        x = a.values[i]
        if operation == Operation.KEEP_ABOVE.value:
            value, is_kept = x, x > step.constants[0]
        elif operation == Operation.KEEP_FLAGGED.value:
            value, is_kept = b.values[i], x != 0
        else:
            value, is_kept = x, x != before
        step.values[size] = value
        size += is_kept
        before = x
    step.size = size


@routine
def _for_each_sequence(step: Record, a: Record, b: Record) -> None:
    start = count = 0
    for end in range(a.size):
        if a.values[end] == 0:
            if step.operation <= Operation.LAST.value:
                _append(step, _summarise(step.operation, a.values[start:end]))
            else:
                _rewrite(step, a.values[start:end], b.values[count])
            start, count = end + 1, count + 1


@inlined
def _summarise(operation: int, sequence: Values) -> int:
    if operation == Operation.LENGTH.value or len(sequence) == 0:
        return len(sequence)
    result = sequence[0]
    for x in sequence[1:]:
        if operation == Operation.TOTAL.value:
            result += x
        elif operation == Operation.LARGEST.value:
            result = max(result, x)
        elif operation == Operation.SMALLEST.value:
            result = min(result, x)
        elif operation == Operation.LAST.value:
            result = x
    return int(result)


@inlined
def _rewrite(step: Record, sequence: Values, matching: int) -> None:
    operation, k, total = step.operation, step.constants[0], 0
    for i, x in enumerate(sequence):
        total += x
        if operation == Operation.EACH_OFFSET.value:
            _append(step, x + k)
        elif operation == Operation.EACH_AT_MOST.value:
            _append(step, min(x, k))
        elif operation == Operation.SUBTOTALS.value:
            _append(step, total)
        elif operation == Operation.REVERSE.value:
            _append(step, sequence[len(sequence) - 1 - i])
        elif i < matching if operation == Operation.TAKE.value else x > k:
            _append(step, x)
    _append(step, 0)


@routine
def _order_pairs(step: Record, a: Record, b: Record) -> None:
    for i in range(a.size):
        _append(step, min(a.values[i], b.values[i]))
        _append(step, max(a.values[i], b.values[i]))
        _append(step, 0)

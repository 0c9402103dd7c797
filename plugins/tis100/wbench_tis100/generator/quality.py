"""What a graph and its visible tests must offer: no idle part, no dull output, and every edge case."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from wbench_tis100.generator.samples import Samples, sample
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.graph import Operation, Step, outputs_of
from wbench_tis100.model.rules import END
from wbench_tis100.model.stream_types import Shape, StreamType, types_of

_Mask: TypeAlias = NDArray[np.bool_]

_FEWEST_OUTPUT_VALUES = 5
_MOST_SHARE_OF_ONE_VALUE = 0.85


def has_lively_outputs(steps: Sequence[Step], samples: Samples) -> bool:
    return all(_varies(samples[:, output]) for output in outputs_of(steps))


def _varies(rows: Values) -> bool:
    counts = np.unique(rows[rows != END], return_counts=True)[1]
    is_long_enough = (rows[:, _FEWEST_OUTPUT_VALUES - 1] != END).all()
    return bool(is_long_enough and counts.max() <= _MOST_SHARE_OF_ONE_VALUE * counts.sum())


def needs_every_step(steps: Sequence[Step], seeds: Sequence[int]) -> bool:
    """Whether these tests fail every graph that skips an operation, or that reads an input a value late."""
    outputs, types = outputs_of(steps), types_of(steps)
    expected = sample(steps, seeds)[:, outputs]
    for position, step in enumerate(steps):
        if step.is_input:
            shortcuts = (
                [Step(Operation.PREVIOUS, (position,))] if types[position].shape == Shape.VALUES else []
            )
        else:
            alike = [source for source in step.sources if types[source].shape == types[position].shape]
            shortcuts = [Step(Operation.OFFSET, (source,), (0,)) for source in alike]
        for shortcut in shortcuts:
            changed = _diverted(steps, position, shortcut)
            rows = [output + (output >= position) for output in outputs]
            if (sample(changed, seeds)[:, rows] == expected).all():
                return False
    return True


def _diverted(steps: Sequence[Step], position: int, shortcut: Step) -> list[Step]:
    """Insert the shortcut after this step, and make the operations that read the step read the shortcut."""

    def moved(step: Step) -> Step:
        first_moved = position + 1 if step.is_input else position
        return attrs.evolve(step, sources=tuple(source + (source >= first_moved) for source in step.sources))

    return [*steps[: position + 1], shortcut, *map(moved, steps[position + 1 :])]


def shows_edge_cases(steps: Sequence[Step], samples: Samples) -> bool:
    types = types_of(steps)
    streams = [samples[:, position][samples[:, position] != END] for position in range(len(steps))]
    for position, step in enumerate(steps):
        subject = position if step.is_input else step.sources[0]
        a = streams[subject]
        if types[subject].shape == Shape.SEQUENCES:
            cases = _cases_of_sequences(step, types[subject], a, streams)
        elif types[subject].shape == Shape.VALUES:
            cases = _cases_of_values(step, types[subject], a, streams)
        else:
            cases = []
        if not all(np.any(case) for case in cases):
            return False
    return True


def _around(values: Values, mark: int | Values) -> list[_Mask]:
    return [values < mark, values == mark, values > mark]


def _cases_of_values(step: Step, stream: StreamType, a: Values, streams: Sequence[Values]) -> list[_Mask]:
    """For each edge case, where in the first source it occurs."""
    match step.operation:
        case Operation.NUMBERS | Operation.MATCHING | Operation.LOOKUP:
            return [a == stream.low, a == stream.high]
        case Operation.MAGNITUDE | Operation.SIGN:
            return _around(a, 0)
        case Operation.QUOTIENT | Operation.REMAINDER:
            [k] = step.constants
            return [(a % k == 0) & (a > 0), a % k == k - 1]
        case Operation.PRODUCT:
            return [a == stream.low, a == stream.high]
        case Operation.ABOVE | Operation.BELOW | Operation.EQUALS | Operation.BETWEEN:
            return [case for k in step.constants for case in _around(a, k)]
        case Operation.AT_LEAST | Operation.AT_MOST | Operation.KEEP_ABOVE:
            return _around(a, step.constants[0])
        case Operation.GREATER | Operation.SAME | Operation.MAXIMUM | Operation.MINIMUM:
            return _around(a, streams[step.sources[1]])
        case Operation.ORDERED_PAIR:
            return _around(a, streams[step.sources[1]])
        case Operation.CHANGE | Operation.DROP_REPEATS:
            return _around(a[1:], a[:-1])
        case Operation.EDGE | Operation.STREAK | Operation.HOLD | Operation.KEEP_FLAGGED:
            return [(a[:-1] == x) & (a[1:] == y) for x, y in itertools.product((0, 1), repeat=2)]
    return []


def _cases_of_sequences(step: Step, stream: StreamType, a: Values, streams: Sequence[Values]) -> list[_Mask]:
    lengths = np.diff(np.flatnonzero(a == 0), prepend=-1) - 1
    cases = [lengths == stream.shortest, lengths > 1]
    match step.operation:
        case Operation.SEQUENCES:
            cases += [lengths == stream.longest, a == stream.low, a == stream.high]
        case Operation.EACH_ABOVE | Operation.EACH_AT_MOST:
            cases += _around(a[a > 0], step.constants[0])
        case Operation.TAKE:
            cases += _around(lengths, streams[step.sources[1]])
    return cases

"""Grows a graph, one operation at a time. Constants come from values that the streams really carry."""

import random
from collections.abc import Sequence

import attrs

from wbench_tis100.generator.quality import Samples, sample
from wbench_tis100.model.graph import Operation, Step, inputs_of, outputs_of
from wbench_tis100.model.operations import DEFINITIONS, IllTyped, Trait, type_of
from wbench_tis100.model.rules import END, STREAM_LENGTH
from wbench_tis100.model.stream_types import Shape, StreamType

_VALUE_RANGES = (
    *((0, 1), (0, 5), (0, 7), (0, 9), (1, 9), (-9, 9), (0, 20), (-20, 20)),
    *((1, 30), (0, 50), (-40, 40), (0, 99), (10, 99), (10, 99)),
)
_SEQUENCE_RANGES = ((1, 9), (1, 20), (1, 50), (10, 99), (10, 99))
_SEQUENCE_LENGTHS = ((0, 4), (0, 5), (1, 4), (1, 5), (1, 6), (2, 5))
_TABLE_RANGES = ((1, 9), (1, 30), (10, 99))

_OPERATION_TRIES = 40
_SOURCE_TRIES = 12
_OPEN_END_CHANCE = 0.8  # Of building on a stream that nothing reads yet.
_NEW_INPUT_CHANCE = 0.6
_KEEP_VALUES = (Operation.PREVIOUS, Operation.REVERSE_GROUPS, Operation.KEEP_ABOVE, Operation.DROP_REPEATS)


@attrs.frozen
class Level:
    """`operations` counts the graph's steps but its inputs, and `lines` those of their shortest templates."""

    number: int
    operations: range
    lines: range
    most_inputs: int
    most_outputs: int

    def draw_operation(self, rng: random.Random) -> Operation:
        weights = {
            operation: each.weight for operation, each in DEFINITIONS.items() if each.level <= self.number
        }
        return rng.choices(list(weights), list(weights.values()))[0]


def grow(level: Level, first: Operation, rng: random.Random) -> list[Step] | None:
    """A graph that has types, and in which no stream is constant or the same as another."""
    growth = _Growth(level, rng)
    if not growth.add(first):
        return None
    for _ in range(rng.choice(level.operations) - 1):
        operations = (level.draw_operation(rng) for _ in range(_OPERATION_TRIES))
        if not any(map(growth.add, operations)):
            return None
    return growth.steps


class _Growth:
    def __init__(self, level: Level, rng: random.Random) -> None:
        self._level, self._rng = level, rng
        self.steps: list[Step] = []
        self._types: list[StreamType] = []

    def add(self, operation: Operation) -> bool:
        """Add the operation and any new inputs that it reads, if it fits anywhere."""
        size = len(self.steps)
        for _ in range(_SOURCE_TRIES):
            try:
                if self._try(operation):
                    return True
            except IllTyped:
                pass
            del self.steps[size:], self._types[size:]
        return False

    def _try(self, operation: Operation) -> bool:
        sources = self._choose_sources(operation)
        if sources is None or not self._suits(operation, sources):
            return False
        constants = self._choose_constants(operation, sources)
        if constants is None:
            return False
        self._append(Step(operation, sources, constants))
        return (
            len(inputs_of(self.steps)) <= self._level.most_inputs
            and len(outputs_of(self.steps)) <= self._level.most_outputs
            and _is_last_stream_new(sample(self.steps))
        )

    def _append(self, step: Step) -> int:
        self._types.append(type_of(step, self._types))
        self.steps.append(step)
        return len(self.steps) - 1

    def _choose_sources(self, operation: Operation) -> tuple[int, ...] | None:
        """One source joins the operation to the graph. The others match it."""
        rng, shapes = self._rng, DEFINITIONS[operation].reads
        slot = 0 if len(set(shapes)) > 1 else rng.randrange(len(shapes))
        if not self.steps:
            anchor = self._append(self._first_input(operation, shapes[slot]))
        else:
            pool = outputs_of(self.steps) if rng.random() < _OPEN_END_CHANCE else range(len(self.steps))
            if not (
                fitting := [position for position in pool if self._types[position].shape == shapes[slot]]
            ):
                return None
            anchor = rng.choice(fitting)
        sources: list[int] = []
        for index, shape in enumerate(shapes):
            if index == slot:
                sources.append(anchor)
            elif shape == Shape.TABLE:
                size = self._types[anchor].high + 1
                sources.append(self._append(Step(Operation.ENTRIES, (), (*rng.choice(_TABLE_RANGES), size))))
            else:
                is_flag = index == 0 and Trait.FLAG_FIRST in DEFINITIONS[operation].traits
                sources.append(self._matching_stream([anchor, *sources], is_flag))
        return tuple(sources)

    def _first_input(self, operation: Operation, shape: Shape) -> Step:
        rng = self._rng
        if shape == Shape.SEQUENCES:
            return Step(Operation.SEQUENCES, (), rng.choice(_SEQUENCE_RANGES) + rng.choice(_SEQUENCE_LENGTHS))
        count = STREAM_LENGTH // 3 if operation == Operation.ORDERED_PAIR else STREAM_LENGTH
        return Step(Operation.NUMBERS, (), (*rng.choice(_VALUE_RANGES), count))

    def _matching_stream(self, chosen: Sequence[int], is_flag: bool) -> int:
        """Another stream of values with the pace of those chosen: an old one, or a new input."""
        pace = self._types[chosen[0]].pace
        old = [
            position
            for position, stream in enumerate(self._types)
            if (stream.shape, stream.pace, stream.is_flag) == (Shape.VALUES, pace, is_flag)
            and position not in chosen
        ]
        if old and self._rng.random() >= _NEW_INPUT_CHANCE:
            return self._rng.choice(old)
        return self._append(
            Step(Operation.MATCHING, (pace,), (0, 1) if is_flag else self._rng.choice(_VALUE_RANGES))
        )

    def _suits(self, operation: Operation, sources: Sequence[int]) -> bool:
        """It does not if it would merge with the operations before it."""
        traits, before = DEFINITIONS[operation].traits, self.steps[sources[0]]
        traits_before = Trait.NONE if before.is_input else DEFINITIONS[before.operation].traits
        if before.operation == operation and len(sources) == 1:
            return False
        if any(step.operation == operation and set(step.sources) == set(sources) for step in self.steps):
            return False
        if Trait.SHIFT in traits & traits_before or (
            Trait.TEST in traits and Trait.MONOTONE in traits_before
        ):
            return False
        if self._level.number > 2 and _is_pointwise(operation) and self._follows_pointwise(sources[0]):
            return False
        if before.operation == Operation.TAKE:  # Joined with its reader and unrolled, it is twice as fast.
            return False
        roots = [root for source in sources for root in self._roots(source)]
        if len(set(roots)) < len(roots):
            return False
        data = sources[1:] if Trait.FLAG_FIRST in traits else sources
        return Trait.TAKES_FLAGS in traits or not any(self._types[source].is_flag for source in data)

    def _follows_pointwise(self, position: int) -> bool:
        """Two such operations in a row are one function, which a player can often write more briefly."""
        step = self.steps[position]
        if step.operation in _KEEP_VALUES:
            return self._follows_pointwise(step.sources[0])
        return not step.is_input and _is_pointwise(step.operation)

    def _roots(self, position: int) -> list[int]:
        """The streams of whose current values this one is a function. Joining two such has shortcuts."""
        step = self.steps[position]
        if step.is_input or Trait.STATELESS not in DEFINITIONS[step.operation].traits:
            return [position]
        return [root for source in step.sources for root in self._roots(source)]

    def _choose_constants(self, operation: Operation, sources: Sequence[int]) -> tuple[int, ...] | None:
        definition, types = DEFINITIONS[operation], [self._types[source] for source in sources]
        if definition.thresholds:
            return self._thresholds(sources[0], definition.thresholds)
        options: list[tuple[int, ...]] = [(k,) for k in definition.choices] or [()]
        options = [constants for constants in options if definition.suits(*types, *constants)]
        return self._rng.choice(options) if options else None

    def _thresholds(self, source: int, count: int) -> tuple[int, ...] | None:
        """Different values from the stream's middle, in rising order."""
        rows, low = sample(self.steps)[:, source], self._types[source].low
        values = sorted(rows[rows >= low].tolist())
        margin = len(values) // 6
        middle = sorted({v for v in values[margin : len(values) - margin] if values[0] < v < values[-1]})
        return tuple(sorted(self._rng.sample(middle, count))) if len(middle) >= count else None


def _is_pointwise(operation: Operation) -> bool:
    """Whether each result is a function of one value."""
    return Trait.STATELESS in DEFINITIONS[operation].traits and len(DEFINITIONS[operation].reads) == 1


def _is_last_stream_new(samples: Samples) -> bool:
    last = samples[:, -1]
    values = last[last != END]
    is_repeat = (samples[:, :-1] == samples[:, -1:]).all(axis=(0, 2)).any()
    return bool(values.size and values.min() < values.max() and not is_repeat)

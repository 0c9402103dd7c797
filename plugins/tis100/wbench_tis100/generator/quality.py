"""What a graph and its visible tests must offer: no idle part, no dull output, and every edge case."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from wbench_tis100.kernel.types import Values
from wbench_tis100.model.graph import Graph, Operation, Step, inputs_of, outputs_of
from wbench_tis100.model.operations import DEFINITIONS, IllTyped, Trait, bounds_reached, type_of, types_of
from wbench_tis100.model.rules import END
from wbench_tis100.model.stream_types import Seen, Shape
from wbench_tis100.testgen.graphs import draw_tests

Samples: TypeAlias = Values  # By test, step and position in the stream.

_FEWEST_OUTPUT_VALUES = 5
_MOST_SHARE_OF_ONE_VALUE = 0.85
_LEAST_CHANGED_SHARE = 0.05  # Of an output's values, if a step is skipped.


def sample(steps: Sequence[Step], seeds: Sequence[int] = range(8)) -> Samples:
    return draw_tests(Graph(tuple(steps), tuple(range(len(steps)))), np.array(seeds, np.int64))


def structure_of(steps: Sequence[Step]) -> str:
    """What is left of a graph without names, constants, the grid and the order of its steps."""
    return min(_formulas(steps, order) for order in itertools.permutations(inputs_of(steps)))


def _formulas(steps: Sequence[Step], inputs: Sequence[int]) -> str:
    formulas: list[str] = []
    for position, step in enumerate(steps):
        if step.is_input:
            formulas.append(str(inputs.index(position)))
            continue
        arguments = [formulas[source] for source in step.sources]
        if Trait.SYMMETRIC in DEFINITIONS[step.operation].traits:
            arguments.sort()
        # Negating is subtracting from the constant 0.
        operation = Operation.SUBTRACT_FROM if step.operation == Operation.NEGATE else step.operation
        formulas.append(f"{operation.name.lower()}({','.join(arguments)})")
    return " ".join(sorted(formulas[output] for output in outputs_of(steps)))


def has_lively_outputs(steps: Sequence[Step], samples: Samples) -> bool:
    return all(is_lively(samples[:, output]) for output in outputs_of(steps))


def is_lively(rows: Values) -> bool:
    """Whether an output, in some tests, is neither very short nor nearly always the same."""
    if (rows[:, _FEWEST_OUTPUT_VALUES - 1] == END).any():
        return False
    counts = np.unique(rows[rows != END], return_counts=True)[1]
    return bool(counts.max() <= _MOST_SHARE_OF_ONE_VALUE * counts.sum())


def needs_every_step(steps: Sequence[Step], seeds: Sequence[int]) -> bool:
    """Whether skipping an operation, or reading an input late, clearly changes each output behind it."""
    outputs, types = outputs_of(steps), types_of(steps)
    expected = sample(steps, seeds)[:, outputs]
    least_changes = _LEAST_CHANGED_SHARE * np.count_nonzero(expected != END, axis=(0, 2))
    for position, step in enumerate(steps):
        depends = [_depends_on(steps, output, position) for output in outputs]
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
            changes = np.count_nonzero(sample(changed, seeds)[:, rows] != expected, axis=(0, 2))
            if (changes < least_changes)[depends].any():
                return False
    return True


def _depends_on(steps: Sequence[Step], position: int, other: int) -> bool:
    sources = () if steps[position].is_input else steps[position].sources
    return position == other or any(_depends_on(steps, source, other) for source in sources)


def _diverted(steps: Sequence[Step], position: int, shortcut: Step) -> list[Step]:
    """Insert the shortcut after this step, and make the operations that read the step read the shortcut."""

    def moved(step: Step) -> Step:
        first_moved = position + 1 if step.is_input else position
        return attrs.evolve(step, sources=tuple(source + (source >= first_moved) for source in step.sources))

    return [*steps[: position + 1], shortcut, *map(moved, steps[position + 1 :])]


def has_shortcut(steps: Sequence[Step]) -> bool:
    """Whether one operation can do the work of two, as when a pair is sorted and then summed."""
    types, samples = types_of(steps), sample(steps)
    for position, step in enumerate(steps):
        for shortcut in () if step.is_input else _shortcuts(steps, step):
            try:
                type_of(shortcut, types[:position])
            except IllTyped:
                continue
            if (sample([*steps[:position], shortcut])[:, -1] == samples[:, position]).all():
                return True
    return False


def _shortcuts(steps: Sequence[Step], step: Step) -> Iterator[Step]:
    """Steps that read past one of this one's sources."""
    for skipped in step.sources:
        if (before := steps[skipped]).is_input:
            continue
        streams = sorted({*before.sources, *step.sources} - {skipped})
        for operation, definition in DEFINITIONS.items():
            options = {(), step.constants, before.constants, *((k,) for k in definition.choices[:2])}
            fitting = [constants for constants in options if len(constants) == definition.constant_count]
            orders = itertools.permutations(streams, len(definition.reads))
            yield from (Step(operation, *arguments) for arguments in itertools.product(orders, fitting))


def shows_edge_cases(steps: Sequence[Step], samples: Samples) -> bool:
    seen = []
    for position, stream in enumerate(types_of(steps)):
        values = samples[:, position][samples[:, position] != END]
        seen.append(Seen(stream, values, np.diff(np.flatnonzero(values == 0), prepend=-1) - 1))
    for position, step in enumerate(steps):
        subject = seen[position if step.is_input else step.sources[0]]
        if not step.is_input:
            cases = list(DEFINITIONS[step.operation].cases(*(seen[s] for s in step.sources), *step.constants))
        else:
            cases = [] if subject.type.shape == Shape.TABLE else bounds_reached(subject)
        if subject.type.shape == Shape.SEQUENCES:
            longest = subject.type.longest if step.is_input else 2
            cases += [subject.lengths == subject.type.shortest, subject.lengths >= longest]
        if not all(np.any(case) for case in cases):
            return False
    return True

"""A graph's structure: what is left of it without names, constants, the grid and the order of its steps."""

import itertools
from collections.abc import Sequence

from wbench_tis100.model.graph import Operation, Step, inputs_of, outputs_of

_SYMMETRIC = {
    *(Operation.SUM, Operation.PRODUCT, Operation.SAME),
    *(Operation.MAXIMUM, Operation.MINIMUM, Operation.ORDERED_PAIR),
}
# These differ from another operation only by a constant.
_SAME_AS = {Operation.NEGATE: Operation.SUBTRACT_FROM}


def structure_of(steps: Sequence[Step]) -> str:
    """The outputs as formulas, with the inputs numbered in the way that sorts first."""
    return min(_formulas(steps, order) for order in itertools.permutations(inputs_of(steps)))


def _formulas(steps: Sequence[Step], inputs: Sequence[int]) -> str:
    formulas: list[str] = []
    for position, step in enumerate(steps):
        if step.is_input:
            formulas.append(str(inputs.index(position)))
            continue
        arguments = [formulas[source] for source in step.sources]
        if step.operation in _SYMMETRIC:
            arguments.sort()
        formulas.append(f"{_SAME_AS.get(step.operation, step.operation).name.lower()}({','.join(arguments)})")
    return " ".join(sorted(formulas[output] for output in outputs_of(steps)))

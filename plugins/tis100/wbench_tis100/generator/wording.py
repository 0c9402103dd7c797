"""A graph in plain words: the statement of its task, a summary and a title."""

from collections.abc import Mapping, Sequence

from wbench_tis100.model.graph import Operation, Step, outputs_of
from wbench_tis100.model.operations import DEFINITIONS, types_of
from wbench_tis100.model.stream_types import Shape, StreamType

_INNER_NAMES = "PQRST"


def summary(steps: Sequence[Step], stream_names: Mapping[int, str]) -> str:
    """Each output as a formula."""

    def formula(position: int) -> str:
        step = steps[position]
        if step.is_input:
            return stream_names[position]
        return f"{step.operation.name}({', '.join([*map(formula, step.sources), *map(str, step.constants)])})"

    return "\n".join(f"{stream_names[output]} = {formula(output)}" for output in outputs_of(steps))


def title(steps: Sequence[Step]) -> str:
    """At most the 33 characters that the game has room for."""
    nouns = [DEFINITIONS[step.operation].noun for step in steps if not step.is_input]
    has_sequences = any(stream.shape == Shape.SEQUENCES for stream in types_of(steps))
    ends = dict.fromkeys([nouns[0], nouns[-1]])
    return f"{'SEQUENCE' if has_sequences else 'SIGNAL'} {'-'.join(ends)}"


def statement(steps: Sequence[Step], stream_names: Mapping[int, str]) -> str:
    """One line for each step. `stream_names` has the inputs and outputs, by the position of their steps."""
    inner = [position for position in range(len(steps)) if position not in stream_names]
    names = {**stream_names, **dict(zip(inner, _INNER_NAMES, strict=False))}
    types = types_of(steps)
    lines = [_describe_input(steps, p, names) for p in stream_names if steps[p].is_input]
    if any(stream.shape == Shape.SEQUENCES for stream in types):
        lines.append("The 0 that closes a sequence is not one of its values.")
    if any(len(step.sources) > 1 and step.operation != Operation.LOOKUP for step in steps):
        lines.append("Streams match by position: first with first, second with second, and so on.")
    lines += [_describe(step, p, names, types) for p, step in enumerate(steps) if not step.is_input]
    if inner:
        lines.append(_describe_inner([names[position] for position in inner]))
    return "\n".join(lines)


def _describe_inner(names: Sequence[str]) -> str:
    if len(names) == 1:
        subject = f"{names[0]} is only a name for a stream"
    else:
        subject = f"{', '.join(names[:-1])} and {names[-1]} are only names for streams"
    return f"{subject} of intermediate results. Only the outputs are checked."


def _describe_input(steps: Sequence[Step], position: int, names: Mapping[int, str]) -> str:
    step, name = steps[position], names[position]
    low, high, *sizes = step.constants
    span = "0 or 1" if (low, high) == (0, 1) else f"from {low} to {high}"
    match step.operation:
        case Operation.NUMBERS:
            return f"{name} carries {sizes[0]} values, each {span}."
        case Operation.MATCHING if steps[step.sources[0]].operation == Operation.NUMBERS:
            return f"{name} carries {steps[step.sources[0]].constants[-1]} values, each {span}."
        case Operation.MATCHING:
            return f"{name} carries one value, {span}, for each sequence of {names[step.sources[0]]}."
        case Operation.SEQUENCES:
            return (
                f"{name} carries sequences, each closed by a 0. "
                f"A sequence has {sizes[0]} to {sizes[1]} values, each {span}."
            )
    return f"{name} carries one table of {sizes[0]} entries, each {span}, and then a 0 that is no entry."


def _describe(step: Step, position: int, names: Mapping[int, str], types: Sequence[StreamType]) -> str:
    k = step.constants[0] if step.constants else 0
    sentence = DEFINITIONS[step.operation].sentence.format(
        out=names[position],
        plus_k=f"plus {k}" if k > 0 else f"minus {-k}",
        **dict(zip("abc", (names[source] for source in step.sources), strict=False)),
        **dict(zip("km", step.constants, strict=False)),
    )
    source = types[step.sources[0]]
    if source.shape != Shape.SEQUENCES or source.shortest:
        return sentence
    result = "0" if types[position].shape == Shape.VALUES else "just the closing 0"
    return f"{sentence} An empty sequence gives {result}."

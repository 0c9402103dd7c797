"""A graph in plain words: the statement of its task, and a title."""

from collections.abc import Mapping, Sequence

import attrs

from wbench_tis100.model.graph import Operation, Step
from wbench_tis100.model.stream_types import Shape, StreamType, types_of

_INNER_NAMES = "PQRST"


@attrs.frozen
class _Words:
    """In `sentence`, a, b and c name the sources, and k and m are the constants."""

    noun: str
    sentence: str


# Values are called u, v and n, since no stream has these letters.
_EACH = "For each value of {a}, {out} gets "
_PAIR = "For each value u of {a} and the matching value v of {b}, {out} gets "
_FLAGGED = "For each value of {a} (0 or 1) and the matching value v of {b}, {out} gets "
_SEQUENCE = "For each sequence of {a}, {out} gets "
_CLOSED = ", and then a closing 0."

_WORDS = {
    Operation.OFFSET: _Words("SHIFTER", _EACH + "that value {plus_k}."),
    Operation.NEGATE: _Words("INVERTER", _EACH + "that value times -1."),
    Operation.SUBTRACT_FROM: _Words("MIRROR", _EACH + "{k} minus that value."),
    Operation.SCALE: _Words("AMPLIFIER", _EACH + "{k} times that value."),
    Operation.MAGNITUDE: _Words("RECTIFIER", _EACH + "its absolute value."),
    Operation.QUOTIENT: _Words("DIVIDER", _EACH + "that value divided by {k}, rounded down."),
    Operation.REMAINDER: _Words("WRAPPER", _EACH + "the remainder when that value is divided by {k}."),
    Operation.SUM: _Words("ADDER", _PAIR + "u + v."),
    Operation.DIFFERENCE: _Words("SUBTRACTOR", _PAIR + "u - v."),
    Operation.PRODUCT: _Words("MULTIPLIER", _PAIR + "u times v."),
    Operation.ABOVE: _Words("ALARM", _EACH + "1 if that value is greater than {k}, and 0 otherwise."),
    Operation.BELOW: _Words("MONITOR", _EACH + "1 if that value is less than {k}, and 0 otherwise."),
    Operation.EQUALS: _Words("SPOTTER", _EACH + "1 if that value is {k}, and 0 otherwise."),
    Operation.BETWEEN: _Words(
        "TUNER", _EACH + "1 if that value is at least {k} and at most {m}, and 0 otherwise."
    ),
    Operation.SIGN: _Words(
        "POLARISER", _EACH + "1 if that value is positive, -1 if it is negative, and 0 if it is 0."
    ),
    Operation.AT_LEAST: _Words("LIFTER", _EACH + "the larger of that value and {k}."),
    Operation.AT_MOST: _Words("LIMITER", _EACH + "the smaller of that value and {k}."),
    Operation.GREATER: _Words("COMPARATOR", _PAIR + "1 if u is greater than v, and 0 otherwise."),
    Operation.SAME: _Words("MATCHER", _PAIR + "1 if u equals v, and 0 otherwise."),
    Operation.MAXIMUM: _Words("MAXIMISER", _PAIR + "the larger of u and v."),
    Operation.MINIMUM: _Words("MINIMISER", _PAIR + "the smaller of u and v."),
    Operation.GATE: _Words("GATE", _FLAGGED + "v if {a} has 1, and 0 if {a} has 0."),
    Operation.CHOOSE: _Words(
        "MULTIPLEXER",
        "For each value of {a} (0 or 1), {out} gets the matching value of {b} if {a} has 1, and that of {c} "
        "if {a} has 0. The matching value that is not chosen is dropped.",
    ),
    Operation.PREVIOUS: _Words(
        "DELAY", _EACH + "the value that came before it in {a}. For the first value, {out} gets 0."
    ),
    Operation.CHANGE: _Words(
        "TRACKER",
        _EACH + "that value minus the one before it in {a}. For the first value, {out} gets that value.",
    ),
    Operation.RUNNING_SUM: _Words(
        "INTEGRATOR", _EACH + "the total of all values of {a} so far, that value included."
    ),
    Operation.WINDOW: _Words(
        "SMOOTHER",
        _EACH + "the total of the latest {k} values of {a}, that value included. "
        "While there are fewer than {k}, it gets the total of those that there are.",
    ),
    Operation.EDGE: _Words(
        "TRIGGER",
        _EACH + "1 if that value is 1 and the one before it in {a} was 0, and 0 otherwise. "
        "The first value counts as coming after a 0.",
    ),
    Operation.STREAK: _Words(
        "TIMER",
        _EACH + "0 if that value is 0, and otherwise the number of 1s in a row that {a} has had, "
        "up to and including that one.",
    ),
    Operation.HOLD: _Words(
        "LATCH",
        _FLAGGED + "v if {a} has 1. If {a} has 0, v is dropped and {out} gets its own previous value again, "
        "or 0 if it has none yet.",
    ),
    Operation.REVERSE_GROUPS: _Words(
        "FLIPPER",
        "Split {a} into groups of {k} values in a row; none is left over. "
        "For each group, {out} gets its {k} values in reverse order, with nothing between the groups.",
    ),
    Operation.LOOKUP: _Words(
        "INDEXER", _EACH + "the entry of the table {b} at that position. The first entry is at position 0."
    ),
    Operation.KEEP_ABOVE: _Words(
        "FILTER", "{out} gets those values of {a} that are greater than {k}, in order."
    ),
    Operation.KEEP_FLAGGED: _Words(
        "SAMPLER", _FLAGGED + "v if {a} has 1. If {a} has 0, v is dropped and {out} gets nothing."
    ),
    Operation.DROP_REPEATS: _Words(
        "COMPACTOR",
        "{out} gets the first value of {a}, and then each value of {a} that differs from the one just "
        "before it.",
    ),
    Operation.TOTAL: _Words("TOTALISER", _SEQUENCE + "one value: the total of its values."),
    Operation.LENGTH: _Words("COUNTER", _SEQUENCE + "one value: the number of its values."),
    Operation.LARGEST: _Words("PEAK", _SEQUENCE + "one value: its largest."),
    Operation.SMALLEST: _Words("TROUGH", _SEQUENCE + "one value: its smallest."),
    Operation.FIRST: _Words("HEAD", _SEQUENCE + "one value: its first."),
    Operation.LAST: _Words("TAIL", _SEQUENCE + "one value: its last."),
    Operation.EACH_ABOVE: _Words(
        "SIEVE", _SEQUENCE + "those of its values that are greater than {k}, if any, in order" + _CLOSED
    ),
    Operation.EACH_OFFSET: _Words("SHIFTER", _SEQUENCE + "each of its values {plus_k}" + _CLOSED),
    Operation.EACH_AT_MOST: _Words(
        "LIMITER", _SEQUENCE + "its values, with {k} in place of each that is greater than {k}" + _CLOSED
    ),
    Operation.SUBTOTALS: _Words(
        "INTEGRATOR",
        _SEQUENCE + "its running totals (its first value, the total of its first two, and so on, "
        "up to the total of all)" + _CLOSED,
    ),
    Operation.TAKE: _Words(
        "TRUNCATOR",
        "For each sequence of {a} and the matching value n of {b}, {out} gets the sequence's first n values, "
        "or all of them if it has fewer than n" + _CLOSED,
    ),
    Operation.REVERSE: _Words("REVERSER", _SEQUENCE + "its values in reverse order" + _CLOSED),
    Operation.ORDERED_PAIR: _Words(
        "SORTER", _PAIR + "a sequence of two values: the smaller of u and v, then the larger" + _CLOSED
    ),
}


def title(steps: Sequence[Step]) -> str:
    """At most the 33 characters that the game has room for."""
    nouns = [_WORDS[step.operation].noun for step in steps if not step.is_input]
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
    sentence = _WORDS[step.operation].sentence.format(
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

"""All about each operation of a graph, in one record. Only its kernel is elsewhere, in `testgen.graphs`."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from enum import Flag, auto
from typing import Any

import attrs

from wbench_tis100.model.graph import Operation, Step
from wbench_tis100.model.rules import MAX_VALUE, STACK_SIZE, STREAM_LENGTH
from wbench_tis100.model.stream_types import OWN_PACE, Seen, Shape, StreamType

LOWEST = -99  # The game clamps a test's values here.
HIGHEST = MAX_VALUE + LOWEST  # So that the difference of any two values fits in a register.
_LONGEST_SEQUENCE = STACK_SIZE - 1  # With its 0, it fits on a stack.


@attrs.frozen
class Template:
    """One way to program an operation.

    Attributes:
        code: Lines between slashes, and `//` between stages, which need not share a node. A, B and C stand
            for the ports of the sources, P and Q for those of the first two stages, OUT for the port of the
            stage's result, and STACK and SPARE for stacks. A jump to TOP ends the work on an item. JYES
            jumps if ACC holds a flag that is set.
        copies: How often a port must bring each value, if not once. A node has too few registers for a copy.
        jump_if_yes: For a test that gives a raw difference in place of a flag, what its reader's JYES means.
    """

    code: str
    copies: Mapping[str, int] = attrs.field(factory=dict)
    jump_if_yes: str = ""


class Trait(Flag):
    NONE = 0
    STATELESS = auto()  # A result depends only on the matching values.
    SYMMETRIC = auto()  # Its sources can trade places.
    SHIFT = auto()  # Two in a row would be one.
    MONOTONE = auto()  # A test of its result would be a test of its source.
    TEST = auto()  # It compares its source with constants.
    FLAG_FIRST = auto()  # Its first source is a flag that steers it.
    TAKES_FLAGS = auto()  # Flags make sense as its data.


@attrs.frozen(kw_only=True)
class Definition:
    """Each function takes the sources and then the constants. Suites rely on `type` and `allows`.

    Attributes:
        reads: The shapes of its sources.
        type: The type of its result, from those of its sources.
        allows: Whether it is defined for these types and constants.
        sentence: Its line of a statement. a, b and c name the sources, and k and m are the constants.
        lua: Its result in a spec, by the same names and the functions of `generator/operations.lua`.
        level: The lowest that draws it.
        weight: How often it is drawn. Those that fit in few places, or stand for a kind of task, have more.
        choices: The values from which its constant is drawn.
        thresholds: How many constants are drawn from the values of its source.
        suits: Whether it is worth drawing, and neither needless nor slow.
        cases: From each source as `Seen`, masks of where each edge case occurs.
    """

    reads: tuple[Shape, ...] = (Shape.VALUES,)
    type: Callable[..., StreamType]
    allows: Callable[..., bool] = lambda *_: True
    noun: str
    sentence: str
    lua: str
    templates: Callable[..., Sequence[Template]]
    traits: Trait = Trait.NONE
    level: int = 1
    weight: int = 2
    choices: Sequence[int] = ()
    thresholds: int = 0
    suits: Callable[..., bool] = lambda *_: True
    cases: Callable[..., Sequence[Any]] = lambda *_: ()

    @property
    def constant_count(self) -> int:
        return 1 if self.choices else self.thresholds


_PAIRS = (Shape.VALUES, Shape.VALUES)
_SEQUENCES = (Shape.SEQUENCES,)
_SHIFT = Trait.STATELESS | Trait.SHIFT | Trait.MONOTONE
_MONOTONE = Trait.STATELESS | Trait.MONOTONE
_TEST = Trait.STATELESS | Trait.TEST
_SYMMETRIC = Trait.STATELESS | Trait.SYMMETRIC

_OFFSETS = (*range(1, 13), 15, 20, 25, 30, 50)
_SIGNED_OFFSETS = (*_OFFSETS, *(-offset for offset in _OFFSETS))
_DIVISORS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 25, 50, 100)
_MOST_PASSES = 5  # Of a loop that divides or multiplies.
_TABLE_SIZES = range(4, 11)

# Values are called u, v and n, since no stream has these letters.
_EACH = "For each value of {a}, {out} gets "
_PAIR = "For each value u of {a} and the matching value v of {b}, {out} gets "
_FLAGGED = "For each value of {a} (0 or 1) and the matching value v of {b}, {out} gets "
_SEQUENCE = "For each sequence of {a}, {out} gets "
_CLOSED = ", and then a closing 0."

# A last stage that counts the -1s before each 1, but for the first.
_COUNTER = "MOV -2 ACC / ADD 1 / JRO P / MOV ACC OUT"
_CAPPED_BY_B = Template(
    "MOV 999 ACC / SUB B / MOV ACC OUT // MOV A ACC / ADD P / SUB P / MOV ACC OUT", {"P": 2}
)


def _through(body: str, **copies: int) -> Template:
    """Code that works on each value in ACC. The label W names the line that sends the result."""
    return Template(f"MOV A ACC / {body} / W: MOV ACC OUT", copies)


def _answers(start: str) -> list[Template]:
    """1 if the code jumps to Y, and 0 if it runs out or jumps to N."""
    return [
        Template(f"{start} / N: MOV 0 OUT / JMP TOP / Y: MOV 1 OUT"),
        Template(f"{start} / N: MOV 0 ACC / JMP W / Y: MOV 1 ACC / W: MOV ACC OUT"),
    ]


def _comparison(first: str, second: object, jump: str) -> list[Template]:
    difference = f"MOV {first} ACC / SUB {second}"
    templates = [Template(f"{difference} / MOV ACC OUT", jump_if_yes=jump)]
    if jump == "JEZ":
        templates.append(Template(f"{difference} / JEZ Y / MOV -1 ACC / Y: ADD 1 / MOV ACC OUT"))
    return templates + _answers(f"{difference} / {jump} Y")


def _capped(k: int) -> list[Template]:
    """A sum stops at 999, which caps a value without a branch."""
    if k >= 0:
        return [_through(f"ADD {MAX_VALUE - k} / SUB {MAX_VALUE - k}")]
    return [_through(f"SUB {k} / JLZ K / MOV 0 ACC / K: ADD {k}")]


def _scaling(factor: int) -> Template:
    """Double for each binary digit after the first, and add the value for each 1 among them."""
    body = ["ADD ACC / ADD A" if digit == "1" else "ADD ACC" for digit in f"{factor:b}"[1:]]
    return _through(" / ".join(body), A=factor.bit_count())


def _ladder(k: int, most: int) -> Template:
    """A quotient of up to `most`, without a loop."""
    tests = [f"SUB {k} / JLZ Q{quotient}" for quotient in range(most)]
    answers = [f"JMP TOP / Q{quotient}: MOV {quotient} OUT" for quotient in range(most)]
    return Template(" / ".join(["MOV A ACC", *tests, f"MOV {most} OUT", *answers]))


def _folding(start: int, step: str) -> Template:
    """One stage tells the other whether to take another value into ACC, or to send the result."""
    values = " / MOV ACC OUT" * step.count(" P")
    return Template(
        f"MOV A ACC / JEZ E / MOV 1 OUT{values} / JMP TOP / E: MOV {step.count('/') + 3} OUT"
        f" // MOV {start} ACC / L: JRO P / {step} / JMP L / MOV ACC OUT"
    )


def _around(values: Any, mark: Any) -> list[Any]:
    return [values < mark, values == mark, values > mark]


def _around_constants(a: Seen, *constants: int) -> list[Any]:
    values = a.values if a.type.shape == Shape.VALUES else a.values[a.values > 0]
    return [case for k in constants for case in _around(values, k)]


def _around_each_other(a: Seen, b: Seen) -> list[Any]:
    return _around(a.values, b.values)


def _around_previous(a: Seen) -> list[Any]:
    return _around(a.values[1:], a.values[:-1])


def _flag_changes(a: Seen, *_: Seen) -> list[Any]:
    return [(a.values[:-1] == x) & (a.values[1:] == y) for x, y in itertools.product((0, 1), repeat=2)]


def _multiples(a: Seen, k: int) -> list[Any]:
    return [(a.values % k == 0) & (a.values > 0), a.values % k == k - 1]


def bounds_reached(a: Seen, *_: Seen) -> list[Any]:
    return [a.values == a.type.low, a.values == a.type.high]


DEFINITIONS = {
    # Arithmetic.
    Operation.OFFSET: Definition(
        type=lambda a, k: a.within(a.low + k, a.high + k),
        noun="SHIFTER",
        sentence=_EACH + "that value {plus_k}.",
        lua="map(a, function(x) return x + k end)",
        templates=lambda a, k: [_through(f"ADD {k}")],
        traits=_SHIFT,
        choices=_SIGNED_OFFSETS,
    ),
    Operation.NEGATE: Definition(
        type=lambda a: a.within(-a.high, -a.low),
        noun="INVERTER",
        sentence=_EACH + "that value times -1.",
        lua="map(a, function(x) return 0 - x end)",
        templates=lambda a: [_through("NEG")],
        traits=_SHIFT,
    ),
    Operation.SUBTRACT_FROM: Definition(
        type=lambda a, k: a.within(k - a.high, k - a.low),
        noun="MIRROR",
        sentence=_EACH + "{k} minus that value.",
        lua="map(a, function(x) return k - x end)",
        templates=lambda a, k: [Template(f"MOV {k} ACC / SUB A / MOV ACC OUT"), _through(f"NEG / ADD {k}")],
        traits=_SHIFT,
        choices=_OFFSETS,
    ),
    Operation.SCALE: Definition(
        type=lambda a, k: a.within(k * a.low, k * a.high),
        allows=lambda a, k: k >= 2,
        noun="AMPLIFIER",
        sentence=_EACH + "{k} times that value.",
        lua="map(a, function(x) return k * x end)",
        templates=lambda a, k: [_scaling(k)],
        traits=_MONOTONE,
        choices=(2, 2, 3, 3, 4, 5, 6, 8, 10),
    ),
    Operation.MAGNITUDE: Definition(
        type=lambda a: a.within(0, max(-a.low, a.high)),
        noun="RECTIFIER",
        sentence=_EACH + "its absolute value.",
        lua="map(a, function(x) return math.abs(x) end)",
        templates=lambda a: [_through("JGZ W / NEG")],
        traits=Trait.STATELESS,
        suits=lambda a: a.low < 0 < a.high,
        cases=lambda a: _around(a.values, 0),
    ),
    Operation.QUOTIENT: Definition(
        type=lambda a, k: a.within(a.low // k, a.high // k),
        allows=lambda a, k: k >= 2 and a.low >= 0,
        noun="DIVIDER",
        sentence=_EACH + "that value divided by {k}, rounded down.",
        lua="map(a, function(x) return math.floor(x / k) end)",
        templates=lambda a, k: [
            _through(f"SWP / MOV -1 ACC / L: ADD 1 / SWP / SUB {k} / JLZ E / SWP / JMP L / E: SWP"),
            Template(f"MOV A ACC / ADD 1 / L: MOV -1 OUT / SUB {k} / JGZ L / MOV 1 OUT // {_COUNTER}"),
            _ladder(k, a.high // k),
        ],
        traits=_MONOTONE,
        level=3,
        weight=1,
        choices=_DIVISORS,
        suits=lambda a, k: 2 <= a.high // k <= _MOST_PASSES,
        cases=_multiples,
    ),
    Operation.REMAINDER: Definition(
        type=lambda a, k: a.within(0, k - 1),
        allows=lambda a, k: k >= 2 and a.low >= 0,
        noun="WRAPPER",
        sentence=_EACH + "the remainder when that value is divided by {k}.",
        lua="map(a, function(x) return x % k end)",
        templates=lambda a, k: [
            _through(f"SUB {(a.high // k + 1) * k} / L: ADD {k} / JLZ L"),
            _through(f"SUB {k} / JLZ L / SUB {a.high // k * k} / L: ADD {k} / JLZ L"),
            _through(f"SUB {2 * k} / JLZ L / SUB {(a.high // k - 1) * k} / L: ADD {k} / JLZ L"),
        ],
        traits=Trait.STATELESS,
        level=3,
        choices=_DIVISORS,
        suits=lambda a, k: 2 <= a.high // k <= _MOST_PASSES,
        cases=_multiples,
    ),
    Operation.SUM: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(a.low + b.low, a.high + b.high),
        noun="ADDER",
        sentence=_PAIR + "u + v.",
        lua="map(a, function(x, i) return x + b[i] end)",
        templates=lambda a, b: [_through("ADD B")],
        traits=_SYMMETRIC | Trait.TAKES_FLAGS,
    ),
    Operation.DIFFERENCE: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(a.low - b.high, a.high - b.low),
        noun="SUBTRACTOR",
        sentence=_PAIR + "u - v.",
        lua="map(a, function(x, i) return x - b[i] end)",
        templates=lambda a, b: [_through("SUB B"), Template("MOV B ACC / NEG / ADD A / MOV ACC OUT")],
        traits=Trait.STATELESS,
    ),
    Operation.PRODUCT: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(a.low * b.low, a.high * b.high),
        allows=lambda a, b: a.low >= 0 and b.low >= 0,
        noun="MULTIPLIER",
        sentence=_PAIR + "u times v.",
        lua="map(a, function(x, i) return x * b[i] end)",
        templates=lambda a, b: [
            # The first stage tells the second where to jump: to add b once more, or to send the total.
            Template(
                "MOV B ACC / SAV / MOV A ACC / JEZ E / L: MOV 1 OUT / SWP / MOV ACC OUT / SWP / SUB 1 / JNZ L"
                " / E: MOV 3 OUT // MOV 0 ACC / L: JRO P / ADD P / JMP L / MOV ACC OUT"
            ),
            # Two stages jump equally far into their ladders, of which one sends b and the other adds it.
            Template(
                f"MOV {a.high + 1} ACC / SUB A / MOV ACC OUT"
                f" // MOV B ACC / JRO P{' / MOV ACC OUT' * a.high} / NOP"
                f" // MOV 0 ACC / JRO P{' / ADD Q' * a.high} / MOV ACC OUT"
            ),
        ],
        traits=Trait.STATELESS,
        level=3,
        suits=lambda a, b: a.high <= _MOST_PASSES < b.high,
        cases=bounds_reached,
    ),
    # Comparing and selecting.
    Operation.ABOVE: Definition(
        type=lambda a, k: a.within(0, 1),
        noun="ALARM",
        sentence=_EACH + "1 if that value is greater than {k}, and 0 otherwise.",
        lua="map(a, function(x) return flag(x > k) end)",
        templates=lambda a, k: [
            *_comparison("A", k, "JGZ"),
            _through(f"ADD {MAX_VALUE - 1 - k} / SUB {MAX_VALUE - 1} / JGZ W / MOV 0 ACC"),
        ],
        traits=_TEST,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.BELOW: Definition(
        type=lambda a, k: a.within(0, 1),
        noun="MONITOR",
        sentence=_EACH + "1 if that value is less than {k}, and 0 otherwise.",
        lua="map(a, function(x) return flag(x < k) end)",
        templates=lambda a, k: _comparison("A", k, "JLZ"),
        traits=_TEST,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.EQUALS: Definition(
        type=lambda a, k: a.within(0, 1),
        noun="SPOTTER",
        sentence=_EACH + "1 if that value is {k}, and 0 otherwise.",
        lua="map(a, function(x) return flag(x == k) end)",
        templates=lambda a, k: _comparison("A", k, "JEZ"),
        traits=_TEST,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.BETWEEN: Definition(
        type=lambda a, k, m: a.within(0, 1),
        noun="TUNER",
        sentence=_EACH + "1 if that value is at least {k} and at most {m}, and 0 otherwise.",
        lua="map(a, function(x) return flag(k <= x and x <= m) end)",
        templates=lambda a, k, m: [
            *_answers(f"MOV A ACC / SUB {k} / JLZ N / SUB {m - k + 1} / JLZ Y"),
            attrs.evolve(_through(f"SUB {m + 1} / JGZ W / JEZ W / NEG / SUB {m - k + 2}"), jump_if_yes="JLZ"),
        ],
        traits=_TEST,
        level=2,
        thresholds=2,
        cases=_around_constants,
    ),
    Operation.SIGN: Definition(
        type=lambda a: a.within(-1, 1),
        noun="POLARISER",
        sentence=_EACH + "1 if that value is positive, -1 if it is negative, and 0 if it is 0.",
        lua="map(a, function(x) return flag(x > 0) - flag(x < 0) end)",
        templates=lambda a: [
            _through("JEZ W / JGZ P / MOV -1 ACC / JMP W / P: MOV 1 ACC"),
            _through("ADD 998 / SUB 998 / SUB 998 / ADD 998"),
        ],
        traits=_TEST,
        suits=lambda a: a.low < 0 < a.high,
        cases=lambda a: _around(a.values, 0),
    ),
    Operation.AT_LEAST: Definition(
        type=lambda a, k: a.within(max(a.low, k), max(a.high, k)),
        noun="LIFTER",
        sentence=_EACH + "the larger of that value and {k}.",
        lua="map(a, function(x) return math.max(x, k) end)",
        templates=lambda a, k: [
            _through(f"SUB {k} / JGZ K / MOV 0 ACC / K: ADD {k}"),
            _through(f"SUB {MAX_VALUE + k} / ADD {MAX_VALUE + k}"),
        ],
        traits=_MONOTONE,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.AT_MOST: Definition(
        type=lambda a, k: a.within(min(a.low, k), min(a.high, k)),
        noun="LIMITER",
        sentence=_EACH + "the smaller of that value and {k}.",
        lua="map(a, function(x) return math.min(x, k) end)",
        templates=lambda a, k: _capped(k),
        traits=_MONOTONE,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.GREATER: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(0, 1),
        noun="COMPARATOR",
        sentence=_PAIR + "1 if u is greater than v, and 0 otherwise.",
        lua="map(a, function(x, i) return flag(x > b[i]) end)",
        templates=lambda a, b: [*_comparison("A", "B", "JGZ"), *_comparison("B", "A", "JLZ")],
        traits=Trait.STATELESS,
        cases=_around_each_other,
    ),
    Operation.SAME: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(0, 1),
        noun="MATCHER",
        sentence=_PAIR + "1 if u equals v, and 0 otherwise.",
        lua="map(a, function(x, i) return flag(x == b[i]) end)",
        templates=lambda a, b: _comparison("A", "B", "JEZ"),
        traits=_SYMMETRIC,
        cases=_around_each_other,
    ),
    Operation.MAXIMUM: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(max(a.low, b.low), max(a.high, b.high)),
        noun="MAXIMISER",
        sentence=_PAIR + "the larger of u and v.",
        lua="map(a, function(x, i) return math.max(x, b[i]) end)",
        templates=lambda a, b: [_through("SUB B / JGZ K / MOV 0 ACC / K: ADD B", B=2)],
        traits=_SYMMETRIC,
        cases=_around_each_other,
    ),
    Operation.MINIMUM: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(min(a.low, b.low), min(a.high, b.high)),
        noun="MINIMISER",
        sentence=_PAIR + "the smaller of u and v.",
        lua="map(a, function(x, i) return math.min(x, b[i]) end)",
        templates=lambda a, b: [
            _through("SUB B / JLZ K / MOV 0 ACC / K: ADD B", B=2),
            *([_CAPPED_BY_B] if min(a.low, b.low) >= 0 else []),
        ],
        traits=_SYMMETRIC,
        cases=_around_each_other,
    ),
    Operation.GATE: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(min(b.low, 0), max(b.high, 0)),
        allows=lambda a, b: a.is_flag,
        noun="GATE",
        sentence=_FLAGGED + "v if {a} has 1, and 0 if {a} has 0.",
        lua="map(a, function(x, i) return x == 1 and b[i] or 0 end)",
        templates=lambda a, b: [
            Template("MOV A ACC / JYES Y / MOV B NIL / MOV 0 OUT / JMP TOP / Y: MOV B OUT"),
            _through("JYES Y / MOV B NIL / MOV 0 ACC / JMP W / Y: MOV B ACC"),
            _through("JEZ Z / MOV B ACC / JMP W / Z: MOV B NIL"),
            Template("MOV B ACC / SAV / MOV A ACC / JEZ W / SWP / W: MOV ACC OUT"),
        ],
        traits=Trait.STATELESS | Trait.FLAG_FIRST,
    ),
    Operation.CHOOSE: Definition(
        reads=(Shape.VALUES,) * 3,
        type=lambda a, b, c: a.within(min(b.low, c.low), max(b.high, c.high)),
        allows=lambda a, b, c: a.is_flag,
        noun="MULTIPLEXER",
        sentence="For each value of {a} (0 or 1), {out} gets the matching value of {b} if {a} has 1, and "
        "that of {c} if {a} has 0. The matching value that is not chosen is dropped.",
        lua="map(a, function(x, i) return x == 1 and b[i] or c[i] end)",
        templates=lambda a, b, c: [
            Template("MOV A ACC / JYES Y / MOV B NIL / MOV C OUT / JMP TOP / Y: MOV B OUT / MOV C NIL"),
            _through("JYES Y / MOV B NIL / MOV C ACC / JMP W / Y: MOV B ACC / MOV C NIL"),
            Template(
                "MOV C ACC / SAV / MOV A ACC / JYES Y / MOV B NIL / SWP / JMP W / Y: MOV B ACC"
                " / W: MOV ACC OUT"
            ),
        ],
        traits=Trait.STATELESS | Trait.FLAG_FIRST,
        level=2,
    ),
    # One value for each value, with the help of others.
    Operation.PREVIOUS: Definition(
        type=lambda a: a.with_zero(),
        noun="DELAY",
        sentence=_EACH + "the value that came before it in {a}. For the first value, {out} gets 0.",
        lua="map(a, function(_, i) return a[i - 1] or 0 end)",
        templates=lambda a: [_through("SWP"), Template("MOV ACC OUT / MOV A ACC")],
    ),
    Operation.CHANGE: Definition(
        type=lambda a: a.within(a.low - max(a.high, 0), a.high - min(a.low, 0)),
        noun="TRACKER",
        sentence=_EACH + "that value minus the one before it in {a}. "
        "For the first value, {out} gets that value.",
        lua="map(a, function(x, i) return x - (a[i - 1] or 0) end)",
        templates=lambda a: [
            Template("ADD A / MOV ACC OUT / MOV A ACC / NEG", {"A": 2}),
            Template("MOV A ACC / MOV ACC OUT / SWP / MOV ACC OUT // MOV P ACC / SUB P / MOV ACC OUT"),
        ],
        level=2,
        cases=_around_previous,
    ),
    Operation.RUNNING_SUM: Definition(
        type=lambda a: a.totalled(a.most_items),
        noun="INTEGRATOR",
        sentence=_EACH + "the total of all values of {a} so far, that value included.",
        lua="map(a, function(x, _, before) return before + x end)",
        templates=lambda a: [Template("ADD A / MOV ACC OUT"), Template("SWP / ADD A / SAV / MOV ACC OUT")],
        traits=Trait.TAKES_FLAGS,
    ),
    Operation.WINDOW: Definition(
        type=lambda a, k: a.totalled(k),
        allows=lambda a, k: k in (2, 3),
        noun="SMOOTHER",
        sentence=_EACH + "the total of the latest {k} values of {a}, that value included. "
        "While there are fewer than {k}, it gets the total of those that there are.",
        lua="map(a, function(x, i) return x + (a[i - 1] or 0) + (k == 3 and a[i - 2] or 0) end)",
        templates=lambda a, k: {
            2: [
                Template("ADD A / MOV ACC OUT / MOV A ACC", {"A": 2}),
                _through("SWP / ADD A", A=2),
                Template("MOV ACC OUT / MOV A ACC / MOV ACC OUT // MOV P ACC / ADD P / MOV ACC OUT"),
                Template("MOV A ACC / MOV ACC OUT / SWP / MOV ACC OUT // MOV P ACC / ADD P / MOV ACC OUT"),
            ],
            3: [
                Template("ADD A / MOV ACC OUT / MOV A ACC / SWP / ADD A", {"A": 3}),
                Template(
                    "MOV ACC OUT / SWP / MOV ACC OUT / MOV A ACC / MOV ACC OUT"
                    " // MOV P ACC / ADD P / ADD P / MOV ACC OUT"
                ),
            ],
        }[k],
        traits=Trait.TAKES_FLAGS,
        level=2,
        choices=(2, 3),
    ),
    Operation.EDGE: Definition(
        type=lambda a: a,
        allows=lambda a: a.is_flag,
        noun="TRIGGER",
        sentence=_EACH + "1 if that value is 1 and the one before it in {a} was 0, and 0 otherwise. "
        "The first value counts as coming after a 0.",
        lua="map(a, function(x, i) return flag(x == 1 and a[i - 1] ~= 1) end)",
        templates=lambda a: [
            _through("JEZ Z / SWP / NEG / ADD 1 / JMP W / Z: SAV"),
            Template("Z: MOV A ACC / MOV ACC OUT / JEZ Z / H: MOV A ACC / MOV 0 OUT / JNZ H"),
        ],
        traits=Trait.TAKES_FLAGS,
        level=2,
        cases=_flag_changes,
    ),
    Operation.STREAK: Definition(
        type=lambda a: a.within(0, a.most_items),
        allows=lambda a: a.is_flag,
        noun="TIMER",
        sentence=_EACH + "0 if that value is 0, and otherwise the number of 1s in a row that {a} has had, "
        "up to and including that one.",
        lua="map(a, function(x, _, before) return x * (before + 1) end)",
        templates=lambda a: [
            _through("JEZ Z / SWP / ADD 1 / Z: SAV"),
            _through("JYES Y / MOV -1 ACC / SAV / Y: SWP / ADD 1 / SAV"),
        ],
        traits=Trait.TAKES_FLAGS,
        level=2,
        cases=_flag_changes,
    ),
    Operation.HOLD: Definition(
        reads=_PAIRS,
        type=lambda a, b: a.within(min(b.low, 0), max(b.high, 0)),
        allows=lambda a, b: a.is_flag,
        noun="LATCH",
        sentence=_FLAGGED + "v if {a} has 1. If {a} has 0, v is dropped and {out} gets its own previous "
        "value again, or 0 if it has none yet.",
        lua="map(a, function(x, i, before) return x == 1 and b[i] or before end)",
        templates=lambda a, b: [
            _through("JYES Y / MOV B NIL / SWP / JMP K / Y: MOV B ACC / K: SAV"),
            Template(
                "MOV A ACC / JYES Y / MOV 1 OUT / JMP TOP / Y: MOV 3 OUT"
                " // JRO P / MOV B NIL / JMP W / MOV B ACC / W: MOV ACC OUT"
            ),
        ],
        traits=Trait.FLAG_FIRST,
        level=2,
        cases=_flag_changes,
    ),
    Operation.REVERSE_GROUPS: Definition(
        type=lambda a, k: attrs.evolve(a, pace=OWN_PACE),
        allows=lambda a, k: k >= 2 and a.is_count_fixed and a.most_items % k == 0,
        noun="FLIPPER",
        sentence="Split {a} into groups of {k} values in a row; none is left over. "
        "For each group, {out} gets its {k} values in reverse order, with nothing between the groups.",
        lua="map(a, function(_, i) return a[i + k - 1 - 2 * ((i - 1) % k)] end)",
        templates=lambda a, k: [
            Template("MOV A STACK / MOV A STACK / MOV A OUT / MOV STACK OUT / MOV STACK OUT"),
            Template("MOV A ACC / MOV A STACK / MOV A OUT / MOV STACK OUT / MOV ACC OUT"),
            Template("MOV A STACK / MOV A ACC / MOV A OUT / MOV ACC OUT / MOV STACK OUT"),
            Template("MOV A ACC / SAV / MOV A ACC / MOV A OUT / MOV ACC OUT / SWP / MOV ACC OUT"),
        ],
        level=3,
        choices=(3,),
    ),
    Operation.LOOKUP: Definition(
        reads=(Shape.VALUES, Shape.TABLE),
        type=lambda a, b: a.within(b.low, b.high),
        allows=lambda a, b: a.low >= 0 and a.high < b.shortest,
        noun="INDEXER",
        sentence=_EACH + "the entry of the table {b} at that position. The first entry is at position 0.",
        lua="map(a, function(x) return b[x + 1] end)",
        # The first stage passes the table on, and then each entry's depth in the stack, twice. The second
        # digs down to the entry, and puts back what it moved.
        templates=lambda a, b: [
            Template(
                f"L: MOV B ACC / MOV ACC OUT / JNZ L / G: MOV {b.longest} ACC / SUB A / MOV ACC OUT"
                " / MOV ACC OUT / JMP G // L: MOV P ACC / MOV ACC STACK / JNZ L / G: MOV P ACC"
                " / D: MOV STACK SPARE / SUB 1 / JGZ D / MOV STACK ACC / MOV ACC STACK / MOV ACC OUT"
                " / MOV P ACC / U: MOV SPARE STACK / SUB 1 / JGZ U / JMP G"
            )
        ],
        level=3,
        weight=1,
        suits=lambda a, b: a.low == 0 and b.longest in _TABLE_SIZES,
        cases=bounds_reached,
    ),
    # Some of the values.
    Operation.KEEP_ABOVE: Definition(
        type=lambda a, k: a.within(max(a.low, k + 1), a.high).thinned(),
        noun="FILTER",
        sentence="{out} gets those values of {a} that are greater than {k}, in order.",
        lua="map(a, function(x) return x > k and x or nil end)",
        templates=lambda a, k: [_through(f"SUB {k + 1} / JLZ TOP / ADD {k + 1}")],
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.KEEP_FLAGGED: Definition(
        reads=_PAIRS,
        type=lambda a, b: b.thinned(),
        allows=lambda a, b: a.is_flag,
        noun="SAMPLER",
        sentence=_FLAGGED + "v if {a} has 1. If {a} has 0, v is dropped and {out} gets nothing.",
        lua="map(a, function(x, i) return x == 1 and b[i] or nil end)",
        templates=lambda a, b: [
            Template("MOV A ACC / JYES Y / MOV B NIL / JMP TOP / Y: MOV B OUT"),
            _through("JYES Y / MOV B NIL / JMP TOP / Y: MOV B ACC"),
            Template("MOV B ACC / SAV / MOV A ACC / JEZ TOP / SWP / MOV ACC OUT"),
        ],
        traits=Trait.FLAG_FIRST,
        level=2,
        cases=_flag_changes,
    ),
    Operation.DROP_REPEATS: Definition(
        type=lambda a: a.thinned(),
        noun="COMPACTOR",
        sentence="{out} gets the first value of {a}, and then each value of {a} that differs from the one "
        "just before it.",
        lua="map(a, function(x, i) return x ~= a[i - 1] and x or nil end)",
        templates=lambda a: [
            Template(
                "MOV 999 ACC / L: SUB A / JEZ S / MOV A ACC / MOV ACC OUT / JMP L / S: MOV A ACC / JMP L",
                {"A": 2},
            ),
            # BAK starts as 0, which must then be no value.
            *([_through("SWP / SUB A / JEZ TOP / SWP / SAV", A=2)] if a.low > 0 else []),
        ],
        level=3,
        cases=_around_previous,
    ),
    # One value for each sequence. At its end, SWP fetches the result and leaves the closing 0 for the next.
    Operation.TOTAL: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.shortest * a.low, a.longest * a.high),
        noun="TOTALISER",
        sentence=_SEQUENCE + "one value: the total of its values.",
        lua="fold_sequences(a, function(before, x) return before + x end)",
        templates=lambda a: [
            Template("L: SWP / ADD A / SWP / MOV A ACC / JNZ L / SWP / MOV ACC OUT", {"A": 2}),
            _folding(0, "ADD P"),
        ],
        level=3,
        weight=4,
    ),
    Operation.LENGTH: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.shortest, a.longest),
        noun="COUNTER",
        sentence=_SEQUENCE + "one value: the number of its values.",
        lua="map(split_sequences(a), function(sequence) return #sequence end)",
        templates=lambda a: [
            _through("JEZ E / SWP / ADD 1 / SAV / JMP TOP / E: SWP"),
            Template(f"L: MOV -1 OUT / MOV A ACC / JNZ L / MOV 1 OUT // {_COUNTER}"),
        ],
        level=2,
        weight=4,
    ),
    Operation.LARGEST: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.low if a.shortest else 0, a.high),
        noun="PEAK",
        sentence=_SEQUENCE + "one value: its largest.",
        lua="fold_sequences(a, math.max)",
        templates=lambda a: [
            Template(
                "L: SWP / SUB A / JGZ K / MOV 0 ACC / K: ADD A / SWP / MOV A ACC / JNZ L / SWP / MOV ACC OUT",
                {"A": 3},
            ),
            _folding(0, "SUB P / JGZ K / MOV 0 ACC / K: ADD P"),
        ],
        level=3,
        weight=4,
    ),
    Operation.SMALLEST: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.low, a.high),
        allows=lambda a: a.shortest > 0,
        noun="TROUGH",
        sentence=_SEQUENCE + "one value: its smallest.",
        lua="fold_sequences(a, math.min)",
        templates=lambda a: [_folding(MAX_VALUE, "SUB P / JLZ K / MOV 0 ACC / K: ADD P")],
        level=3,
        weight=4,
    ),
    Operation.FIRST: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.low, a.high),
        allows=lambda a: a.shortest > 0,
        noun="HEAD",
        sentence=_SEQUENCE + "one value: its first.",
        lua="fold_sequences(a, function(before) return before end)",
        templates=lambda a: [
            Template("MOV A OUT / L: MOV A ACC / JNZ L"),
            _through("SAV / L: MOV A ACC / JNZ L / SWP"),
        ],
        level=2,
    ),
    Operation.LAST: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.summarised(a.low if a.shortest else 0, a.high),
        noun="TAIL",
        sentence=_SEQUENCE + "one value: its last.",
        lua="fold_sequences(a, function(_, x) return x end)",
        templates=lambda a: [
            _through("JEZ E / SAV / JMP TOP / E: SWP"),
            Template("MOV 0 ACC / L: SAV / MOV A ACC / JNZ L / SWP / MOV ACC OUT"),
        ],
        level=2,
    ),
    # One sequence for each sequence.
    Operation.EACH_ABOVE: Definition(
        reads=_SEQUENCES,
        type=lambda a, k: attrs.evolve(a, low=max(a.low, k + 1), shortest=0),
        noun="SIEVE",
        sentence=_SEQUENCE + "those of its values that are greater than {k}, if any, in order" + _CLOSED,
        lua="map_sequences(a, function(sequence) return keep_above(sequence, k) end)",
        templates=lambda a, k: [_through(f"JEZ W / SUB {k + 1} / JLZ TOP / ADD {k + 1}")],
        level=2,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.EACH_OFFSET: Definition(
        reads=_SEQUENCES,
        type=lambda a, k: a.within(a.low + k, a.high + k),
        noun="SHIFTER",
        sentence=_SEQUENCE + "each of its values {plus_k}" + _CLOSED,
        lua="map_sequences(a, function(sequence) return offset(sequence, k) end)",
        templates=lambda a, k: [_through(f"JEZ W / ADD {k}")],
        level=2,
        choices=_SIGNED_OFFSETS,
    ),
    Operation.EACH_AT_MOST: Definition(
        reads=_SEQUENCES,
        type=lambda a, k: a.within(min(a.low, k), min(a.high, k)),
        noun="LIMITER",
        sentence=_SEQUENCE + "its values, with {k} in place of each that is greater than {k}" + _CLOSED,
        lua="map_sequences(a, function(sequence) return at_most(sequence, k) end)",
        templates=lambda a, k: _capped(k),
        level=2,
        thresholds=1,
        cases=_around_constants,
    ),
    Operation.SUBTOTALS: Definition(
        reads=_SEQUENCES,
        type=lambda a: a.within(a.low, a.longest * a.high),
        noun="INTEGRATOR",
        sentence=_SEQUENCE + "its running totals (its first value, the total of its first two, and so on, "
        "up to the total of all)" + _CLOSED,
        lua="map_sequences(a, running_sum)",
        templates=lambda a: [_through("JEZ Z / SWP / Z: ADD A / SAV", A=2)],
        level=3,
    ),
    Operation.TAKE: Definition(
        reads=(Shape.SEQUENCES, Shape.VALUES),
        type=lambda a, b: attrs.evolve(a, shortest=min(a.shortest, b.low), longest=min(a.longest, b.high)),
        allows=lambda a, b: b.low >= 0,
        noun="TRUNCATOR",
        sentence="For each sequence of {a} and the matching value n of {b}, {out} gets the sequence's first "
        "n values, or all of them if it has fewer than n" + _CLOSED,
        lua="map_sequences(a, function(sequence, n)\n"
        "    return map(sequence, function(x, i) return i <= b[n] and x or nil end)\n  end)",
        templates=lambda a, b: [
            Template(
                "MOV B ACC / L: JEZ D / SUB 1 / SWP / MOV A ACC / MOV ACC OUT / JEZ TOP / SWP / JMP L"
                " / D: MOV A ACC / JNZ D / MOV 0 OUT"
            )
        ],
        level=3,
        suits=lambda a, b: b.high <= 2 * a.longest,
        cases=lambda a, b: _around(a.lengths, b.values),
    ),
    Operation.REVERSE: Definition(
        reads=_SEQUENCES,
        type=lambda a: a,
        noun="REVERSER",
        sentence=_SEQUENCE + "its values in reverse order" + _CLOSED,
        lua="map_sequences(a, function(sequence) return reverse_groups(sequence, #sequence) end)",
        templates=lambda a: [
            Template("L: MOV ACC STACK / MOV A ACC / JNZ L / R: MOV STACK ACC / MOV ACC OUT / JNZ R")
        ],
        level=3,
        weight=6,
    ),
    # One sequence for each value.
    Operation.ORDERED_PAIR: Definition(
        reads=_PAIRS,
        type=lambda a, b: attrs.evolve(
            a.within(min(a.low, b.low), max(a.high, b.high)), shape=Shape.SEQUENCES, shortest=2, longest=2
        ),
        allows=lambda a, b: 3 * a.most_items <= STREAM_LENGTH,
        noun="SORTER",
        sentence=_PAIR + "a sequence of two values: the smaller of u and v, then the larger" + _CLOSED,
        lua="ordered_pairs(a, b)",
        templates=lambda a, b: [
            Template(
                "MOV A ACC / SUB B / JGZ S / MOV A OUT / MOV B OUT / JMP E / S: MOV B OUT / MOV A OUT"
                " / E: MOV 0 OUT",
                {"A": 2, "B": 2},
            ),
            Template(
                "MOV A ACC / SAV / SUB B / JGZ S / SWP / MOV ACC OUT / MOV B ACC / JMP E / S: MOV B OUT / SWP"
                " / E: MOV ACC OUT / MOV 0 OUT",
                {"B": 2},
            ),
        ],
        traits=Trait.SYMMETRIC,
        level=3,
        weight=4,
        cases=_around_each_other,
    ),
}


class IllTyped(ValueError):
    """A step does not fit its sources."""


def types_of(steps: Sequence[Step]) -> list[StreamType]:
    """In a graph that has types, no value or length can leave its range. Raises `IllTyped`."""
    types: list[StreamType] = []
    for step in steps:
        try:
            types.append(type_of(step, types))
        except IllTyped as error:
            name = step.operation.name.lower()
            raise IllTyped(f"step {len(types)} of the graph ({name}): {error}") from None
    return types


def type_of(step: Step, earlier: Sequence[StreamType]) -> StreamType:
    """The type of the step that follows those with these types. Raises `IllTyped`."""
    _require(all(0 <= source < len(earlier) for source in step.sources), "a source is no earlier step")
    _require(all(abs(constant) <= HIGHEST for constant in step.constants), "a constant is out of range")
    sources = [earlier[source] for source in step.sources]
    result = _input_type(step, sources) if step.is_input else _result_type(step, sources)
    lowest = LOWEST if result.shape == Shape.VALUES else 1
    _require(lowest <= result.low <= result.high <= HIGHEST, f"its values can leave {lowest} to {HIGHEST}")
    return attrs.evolve(result, pace=len(earlier)) if result.pace == OWN_PACE else result


def _input_type(step: Step, sources: Sequence[StreamType]) -> StreamType:
    match step.operation, sources, step.constants:
        case Operation.NUMBERS, [], (low, high, count) if 1 <= count <= STREAM_LENGTH:
            return StreamType(Shape.VALUES, low, high, OWN_PACE, count, True, can_be_matched=True)
        case Operation.MATCHING, [other], (low, high) if other.can_be_matched:
            return StreamType(Shape.VALUES, low, high, other.pace, other.most_items, other.is_count_fixed)
        case Operation.SEQUENCES, [], (low, high, least, most) if 0 <= least <= most <= _LONGEST_SEQUENCE:
            count = STREAM_LENGTH // (least + 1)
            return StreamType(
                Shape.SEQUENCES, low, high, OWN_PACE, count, False, least, most, can_be_matched=True
            )
        case Operation.ENTRIES, [], (low, high, size) if 1 <= size <= _LONGEST_SEQUENCE:
            return StreamType(Shape.TABLE, low, high, OWN_PACE, 1, shortest=size, longest=size)
    raise IllTyped("its sources or constants are wrong")


def _result_type(step: Step, sources: Sequence[StreamType]) -> StreamType:
    definition = DEFINITIONS[step.operation]
    _require(
        tuple(source.shape for source in sources) == definition.reads, "its sources are of the wrong kinds"
    )
    paces = {source.pace for source in sources if source.shape != Shape.TABLE}
    _require(len(paces) == 1, "its sources do not match item by item")
    is_whole = len(step.constants) == definition.constant_count
    _require(is_whole and definition.allows(*sources, *step.constants), "its sources or constants are wrong")
    return attrs.evolve(definition.type(*sources, *step.constants), can_be_matched=False)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise IllTyped(otherwise)

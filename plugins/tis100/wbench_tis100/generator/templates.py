"""Code for each operation, for a node that has no place yet.

Lines are separated by slashes. A, B and C stand for the ports of the sources, OUT for the port of the
result, and STACK and SPARE for stacks. The label TOP names the node's first line.
"""

import attrs

from wbench_tis100.model.graph import Operation, Step


@attrs.frozen
class Template:
    """Attributes:
    copies: How often each source must send each value. A node has too few registers to keep a copy.
    then: The code of a second node, whose A is the first one's OUT.
    """

    code: str
    copies: tuple[int, ...] = (1, 1, 1)
    then: str = ""


_TWICE, _THRICE, _B_TWICE = (2,), (3,), (1, 2)


def _through(body: str, copies: tuple[int, ...] = (1, 1, 1)) -> Template:
    """Code that works on each value in ACC. The label W names the line that sends the result."""
    return Template(f"MOV A ACC / {body} / W: MOV ACC OUT", copies)


def _test(body: str) -> Template:
    """1 if the body jumps to Y, and 0 if it runs out or jumps to N."""
    return _through(f"{body} / N: MOV 0 ACC / JMP W / Y: MOV 1 ACC")


_TEMPLATES = {
    Operation.OFFSET: _through("ADD {k}"),
    Operation.NEGATE: _through("NEG"),
    Operation.SUBTRACT_FROM: Template("MOV {k} ACC / SUB A / MOV ACC OUT"),
    Operation.MAGNITUDE: _through("JGZ W / NEG"),
    Operation.QUOTIENT: _through(
        "SWP / MOV -1 ACC / L: ADD 1 / SWP / SUB {k} / JLZ E / SWP / JMP L / E: SWP"
    ),
    Operation.REMAINDER: _through("ADD 1 / L: SUB {k} / JGZ L / ADD {k_less_1}"),
    Operation.SUM: _through("ADD B"),
    Operation.DIFFERENCE: _through("SUB B"),
    # The first node tells the second where to jump: to add b once more, or to send the total.
    Operation.PRODUCT: Template(
        "MOV B ACC / SAV / MOV A ACC / L: JEZ E / MOV 1 OUT / SWP / MOV ACC OUT / SWP / SUB 1 / JMP L"
        " / E: MOV 3 OUT",
        then="MOV 0 ACC / L: JRO A / ADD A / JMP L / MOV ACC OUT",
    ),
    Operation.ABOVE: _test("SUB {k} / JGZ Y"),
    Operation.BELOW: _test("SUB {k} / JLZ Y"),
    Operation.EQUALS: _test("SUB {k} / JEZ Y"),
    Operation.BETWEEN: _test("SUB {k} / JLZ N / SUB {count_from_k_to_m} / JLZ Y"),
    Operation.SIGN: _through("JEZ W / JGZ P / MOV -1 ACC / JMP W / P: MOV 1 ACC"),
    Operation.AT_LEAST: _through("SUB {k} / JGZ K / MOV 0 ACC / K: ADD {k}"),
    Operation.AT_MOST: _through("SUB {k} / JLZ K / MOV 0 ACC / K: ADD {k}"),
    Operation.GREATER: _test("SUB B / JGZ Y"),
    Operation.SAME: _test("SUB B / JEZ Y"),
    Operation.MAXIMUM: _through("SUB B / JGZ K / MOV 0 ACC / K: ADD B", _B_TWICE),
    Operation.MINIMUM: _through("SUB B / JLZ K / MOV 0 ACC / K: ADD B", _B_TWICE),
    Operation.GATE: _through("JEZ Z / MOV B ACC / JMP W / Z: MOV B NIL"),
    Operation.CHOOSE: _through("JEZ Z / MOV B ACC / MOV C NIL / JMP W / Z: MOV B NIL / MOV C ACC"),
    Operation.PREVIOUS: _through("SWP"),
    Operation.CHANGE: Template("ADD A / MOV ACC OUT / MOV A ACC / NEG", _TWICE),
    Operation.RUNNING_SUM: Template("ADD A / MOV ACC OUT"),
    Operation.EDGE: _through("JEZ Z / SWP / NEG / ADD 1 / JMP W / Z: SAV"),
    Operation.STREAK: _through("JEZ Z / SWP / ADD 1 / Z: SAV"),
    Operation.HOLD: _through("JEZ Z / MOV B ACC / JMP K / Z: MOV B NIL / SWP / K: SAV"),
    # The first node passes the table on, and then each entry's depth in the stack, twice. The second digs
    # down to the entry, and puts back what it moved.
    Operation.LOOKUP: Template(
        "L: MOV B ACC / MOV ACC OUT / JNZ L / G: MOV {table_size} ACC / SUB A / MOV ACC OUT / MOV ACC OUT"
        " / JMP G",
        then="L: MOV A ACC / MOV ACC STACK / JNZ L / G: MOV A ACC / D: MOV STACK SPARE / SUB 1 / JGZ D"
        " / MOV STACK ACC / MOV ACC STACK / MOV ACC OUT / MOV A ACC / U: MOV SPARE STACK / SUB 1 / JGZ U"
        " / JMP G",
    ),
    Operation.KEEP_ABOVE: _through("SUB {k_plus_1} / JLZ TOP / ADD {k_plus_1}"),
    Operation.KEEP_FLAGGED: _through("JNZ K / MOV B NIL / JMP TOP / K: MOV B ACC"),
    Operation.DROP_REPEATS: Template(
        "MOV 999 ACC / L: SUB A / JEZ S / MOV A ACC / MOV ACC OUT / JMP L / S: MOV A ACC / JMP L", _TWICE
    ),
    # At a sequence's end, SWP fetches the result and leaves the closing 0 in BAK for the next.
    Operation.TOTAL: _through("JEZ E / SWP / ADD A / SAV / JMP TOP / E: MOV A NIL / SWP", _TWICE),
    Operation.LENGTH: _through("JEZ E / SWP / ADD 1 / SAV / JMP TOP / E: SWP"),
    Operation.LARGEST: _through(
        "JEZ E / SWP / SUB A / JGZ K / MOV 0 ACC / K: ADD A / SAV / JMP TOP / E: ADD A / ADD A / SWP", _THRICE
    ),
    Operation.SMALLEST: Template(
        "MOV 999 ACC / L: SAV / MOV A ACC / JEZ E / SWP / SUB A / JLZ K / MOV 0 ACC / K: ADD A / JMP L"
        " / E: ADD A / ADD A / SWP / MOV ACC OUT",
        _THRICE,
    ),
    Operation.FIRST: _through("SAV / L: MOV A ACC / JNZ L / SWP"),
    Operation.LAST: _through("JEZ E / SAV / JMP TOP / E: SWP"),
    Operation.EACH_ABOVE: _through("JEZ W / SUB {k_plus_1} / JLZ TOP / ADD {k_plus_1}"),
    Operation.EACH_OFFSET: _through("JEZ W / ADD {k}"),
    Operation.EACH_AT_MOST: _through("SUB {k} / JLZ K / MOV 0 ACC / K: ADD {k}"),
    Operation.SUBTOTALS: _through("JEZ Z / SWP / Z: ADD A / SAV", _TWICE),
    Operation.TAKE: Template(
        "MOV B ACC / L: SAV / MOV A ACC / JEZ E / SWP / JEZ L / SWP / MOV ACC OUT / SWP / SUB 1 / JMP L"
        " / E: MOV 0 OUT"
    ),
    Operation.REVERSE: Template(
        "L: MOV ACC STACK / MOV A ACC / JNZ L / P: MOV STACK ACC / MOV ACC OUT / JNZ P"
    ),
    Operation.ORDERED_PAIR: Template(
        "MOV A ACC / SUB B / JGZ S / MOV A ACC / MOV ACC OUT / MOV B ACC / JMP E"
        " / S: MOV B ACC / MOV ACC OUT / MOV A ACC / E: MOV ACC OUT / MOV 0 OUT",
        (2, 2),
    ),
}
_WINDOWS = {
    2: Template("ADD A / MOV ACC OUT / MOV A ACC", _TWICE),
    3: Template("ADD A / MOV ACC OUT / MOV A ACC / SWP / ADD A", _THRICE),
}


def template_for(step: Step, table_size: int = 0) -> Template:
    k, m = (*step.constants, 0, 0)[:2]
    match step.operation:
        case Operation.SCALE:
            return _scale(k)
        case Operation.WINDOW:
            return _WINDOWS[k]
        case Operation.REVERSE_GROUPS:
            lines = ["MOV A STACK"] * (k - 1) + ["MOV A ACC", "MOV ACC OUT"]
            return Template(" / ".join(lines + ["MOV STACK ACC", "MOV ACC OUT"] * (k - 1)))
    template = _TEMPLATES[step.operation]
    code = template.code.format(
        k=k, k_less_1=k - 1, k_plus_1=k + 1, count_from_k_to_m=m - k + 1, table_size=table_size
    )
    return attrs.evolve(template, code=code)


def _scale(factor: int) -> Template:
    """Double for each binary digit after the first, and add the value for each 1 among them."""
    body = ["ADD ACC / ADD A" if digit == "1" else "ADD ACC" for digit in f"{factor:b}"[1:]]
    return _through(" / ".join(body), (factor.bit_count(),))

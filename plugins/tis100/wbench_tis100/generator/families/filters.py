"""A weighted sum of the latest values. The weights are read off a drawn program without jumps.

The program keeps partial sums in its registers. Of many programs, that one is kept whose weights would
cost most to multiply out, for its size.
"""

import math
import random

from wbench_tis100.generator.climbing import Choices, climb
from wbench_tis100.generator.families.goal import Code, Column, Goal, formula, lua_list
from wbench_tis100.model.operations import LOWEST
from wbench_tis100.model.rules import MAX_LINES, MAX_VALUE

_TAPS = 5
_LEAST_HIGHEST_INPUT = 4  # With fewer values, a table of each product would be short.
_LEAST_DIGITS = {4: 10, 5: 12}  # Signed binary digits of all the weights.
_ROUNDS = 8_000
_SLACK = 3.0
_MESSAGES = (3, 4)  # From one node to the next, for each value.
_SEND, _LOAD = "MOV ACC DOWN", "MOV UP ACC"
_READS = ("ADD UP", "ADD UP", "SUB UP", _LOAD)
_OTHERS = ("", "", "", "ADD ACC", "ADD ACC", "NEG")
_LINE_COST = 0.2  # In signed binary digits of the weights.
_CYCLE_COST = 0.3


def draw(rng: random.Random, level: int) -> Goal | None:
    column = climb(lambda choices: _rated(_draw_column(choices)), rng, _ROUNDS, _SLACK)
    weights, highest = _response(column)
    digits = sum(_signed_digits(weight) for weight in set(map(abs, weights)))
    is_whole = all(weights[:_TAPS]) and not any(weights[_TAPS:]) and math.gcd(*weights) == 1
    if not (is_whole and highest >= _LEAST_HIGHEST_INPUT and digits >= _LEAST_DIGITS[level]):
        return None
    weights = weights[:_TAPS]
    total = formula((f"x{age}", weight) for age, weight in enumerate(weights))
    return Goal(
        title="ECHO FILTER",
        statement=[
            f"IN carries 39 values, each from 0 to {highest}.",
            f"For each, write {total} to OUT. Here x0 is that value, x1 the one before it, and so on. "
            "Values before the first count as 0.",
        ],
        summary=f"Write {total}\nx0 is the latest value, x1 the one before",
        lua=f"""
            local weights = {lua_list(weights)}
            for i = 1, 39 do
              given[i], wanted[i] = math.random(0, {highest}), 0
              for k, weight in ipairs(weights) do wanted[i] = wanted[i] + weight * (given[i - k + 1] or 0) end
            end""",
        witnesses=[column],
        structure=str(column),
    )


def _draw_column(choices: Choices) -> Column:
    first, second = (choices.pick(_MESSAGES, "messages", row) for row in range(2))
    top, middle, bottom = (
        _draw_node(choices, row, reads, sends)
        for row, (reads, sends) in enumerate([(1, first), (first, second), (second, 1)])
    )
    return top, middle, bottom


def _draw_node(choices: Choices, row: int, reads: int, sends: int) -> Code:
    """Each line has its own place in the order, so that one choice moves one line."""
    code = [_LOAD, *(choices.pick(_READS, "read", row, n) for n in range(1, reads)), *[_SEND] * sends]
    code += [choices.pick(("", "SWP"), "swap", row)]
    code += [choices.pick(_OTHERS, "other", row, n) for n in range(4)]
    order = sorted(range(len(code)), key=lambda n: choices.fraction("order", row, code[n][:3], n))
    return [code[n] for n in order if code[n]]


def _rated(column: Column) -> tuple[float, Column]:
    weights, highest = _response(column)
    if any(weights[_TAPS:]) or max(map(len, column)) > MAX_LINES:
        return -math.inf, column
    divisor = math.gcd(*weights) or 1
    distinct = {abs(weight) // divisor for weight in weights[:_TAPS]} - {0}
    digits = sum(_signed_digits(weight) + math.log2(weight) / 4 + 1 for weight in distinct)
    cycles = max(len(code) + code.count(_SEND) for code in column)
    shortfall = max(0, _LEAST_HIGHEST_INPUT - highest)
    return digits - _LINE_COST * sum(map(len, column)) - _CYCLE_COST * cycles - 3 * shortfall, column


def _signed_digits(weight: int) -> int:
    """The fewest powers of two that add or subtract to it."""
    return ((3 * weight) ^ weight).bit_count()


def _response(column: Column) -> tuple[list[int], int]:
    """What the program writes after a single 1, and the highest input that keeps all values in range."""
    messages = [1] + [0] * (_TAPS + 2)
    items, gain = len(messages), 1
    for code in column:
        inbox, messages = iter(messages), []
        acc = bak = 0
        gains = [0] * len(code)
        for _ in range(items):
            for index, line in enumerate(code):
                if line == _SEND:
                    messages.append(acc)
                elif line == _LOAD:
                    acc = next(inbox)
                elif line == "ADD UP":
                    acc += next(inbox)
                elif line == "SUB UP":
                    acc -= next(inbox)
                elif line == "ADD ACC":
                    acc += acc
                elif line == "NEG":
                    acc = -acc
                else:
                    acc, bak = bak, acc
                gains[index] += abs(acc)
        gain = max(gain, *gains)
    lowest = sum(weight for weight in messages if weight < 0)
    return messages, min(MAX_VALUE // gain, LOWEST // (lowest or -1))

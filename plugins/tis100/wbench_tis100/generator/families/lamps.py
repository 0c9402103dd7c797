"""A walk round 50 lamps, which fill five registers. The orders are read off drawn lines that overlap.

Five words of ten bits circle through the column, one place for each step, and a word's bits rotate once
in each round. The sign of the word in the bottom node is the lamp at which the keeper stands.
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wbench_tis100.generator.climbing import Choices, climb
from wbench_tis100.generator.families.goal import Column, Goal, lines, listed, lua_list

_BITS, _WORDS = 10, 5
_LAMPS = _BITS * _WORDS
_HALF = 2 ** (_BITS - 1)  # A word runs from minus this. Its lamp is on if it is not negative.
# Registers start at 0, which has one bit set. The statement adopts those lamps, by the steps to them.
_LIT, _LIT_IF_FLIPPING = (-1, 0, 1, 2, 3), (0, 1, 2, 3)
_ORDERS = {4: 4, 5: 6}
_ARM_LINES = {4: 9, 5: 10}
_ROUNDS = 1_500
_SWITCH_OFF, _SWITCH_ON = f"SUB {_HALF}", f"ADD {_HALF}"
_KINDS = ("JLZ", "JLZ", "JLZ", "JMP", _SWITCH_OFF, _SWITCH_ON, "MOV")


class _Effect(NamedTuple):
    is_on: bool
    written: int | None


class _Order(NamedTuple):
    """What happens to a lamp that is off, and to one that is on."""

    off: _Effect
    on: _Effect


_NOTHING = _Order(_Effect(False, None), _Effect(True, None))


class _Line(NamedTuple):
    kind: str
    number: int  # The line to jump to, or the value to write.


def draw(rng: random.Random, level: int) -> Goal | None:
    arms, orders = climb(lambda choices: _draw_arms(choices, level), rng, _ROUNDS)
    if len(orders) < _ORDERS[level] or not _is_playable(orders):
        return None
    flips_in_passing, start = rng.random() < 0.5, rng.randrange(_LAMPS)
    lit = sorted((start + steps) % _LAMPS + 1 for steps in (_LIT_IF_FLIPPING if flips_in_passing else _LIT))
    passing = ", switching over each lamp that the keeper leaves" if flips_in_passing else ""
    return Goal(
        title="LAMP KEEPER",
        statement=[
            f"{_LAMPS} lamps stand in a ring, numbered from 1. At first only lamps {listed(lit)} are on, "
            f"and a keeper stands at lamp {start + 1}.",
            "IN carries 39 orders of two digits. For each, the keeper walks forward by as many lamps as the "
            f"tens digit says (1 to 9){passing}. Then the units digit says what to do at the lamp reached:",
            *(f"{digit}: {_describe(order)}" for digit, order in orders.items()),
            "No other units digit occurs. What is written goes to OUT.",
        ],
        summary=f"Walk round {_LAMPS} lamps by the tens digit\nSwitch and report by the units digit",
        definitions="-- For a lamp that is off or on, an order gives its new state and what is written.\n"
        f"local orders = {lua_list(_lua_order(*each) for each in orders.items())}\n",
        lua=f"""
            local is_on, at = {lua_list(f"[{lamp}] = true" for lamp in lit)}, {start + 1}
            for i = 1, 39 do
              local steps, order = math.random(1, 9), orders[math.random(1, #orders)]
              for _ = 1, steps do
                {"is_on[at] = not is_on[at]; " if flips_in_passing else ""}at = at % {_LAMPS} + 1
              end
              local effect = is_on[at] and order.on or order.off
              given[i], is_on[at], wanted[#wanted + 1] = 10 * steps + order.digit, effect[1], effect[2]
            end""",
        witnesses=[_column(arms, flips_in_passing)],
        structure=str([flips_in_passing, *sorted(map(str, orders.values()))]),
    )


def _column(arms: Sequence[_Line], flips_in_passing: bool) -> Column:
    """The order, less 10 for each step, is the bottom node's jump. Past the last line means walking on."""
    top = """MOV UP ACC / SUB 9 / L:SWP / MOV ACC DOWN / MOV DOWN ACC / SWP / MOV DOWN DOWN / MOV ACC DOWN
        / SUB 10 / JGZ L"""
    carry_on, carry_off = ("", "ADD 1") if flips_in_passing else ("ADD 1", "")
    middle = f"""S:SWP / MOV UP DOWN / MOV ACC UP / MOV DOWN UP / MOV DOWN ACC / MOV UP DOWN / MOV UP DOWN
        / JLZ N / SUB {_HALF // 2} / ADD ACC / {carry_on} / JMP S
        / N:ADD {_HALF // 2} / ADD ACC / {carry_off}"""
    bottom = lines("MOV UP UP / MOV ACC UP / MOV UP ACC / JRO UP")
    for index, (kind, number) in enumerate(arms):
        text = {"MOV": f"MOV {number} DOWN", "JLZ": f"JLZ L{number}", "JMP": f"JMP L{number}"}.get(kind, kind)
        bottom.append(f"L{index}:{text}")
    return lines(top), lines(middle), [*bottom, f"L{len(arms)}:SWP"]


def _draw_arms(choices: Choices, level: int) -> tuple[float, tuple[list[_Line], dict[int, _Order]]]:
    """Lines into which the orders jump, and each different order by the line at which it starts."""
    size, arms = _ARM_LINES[level], []
    for index in range(size):
        kind = choices.pick(_KINDS, "kind", index)
        numbers = range(3) if kind == "MOV" else range(min(index + 2, size), size + 1)
        arms.append(_Line(kind, choices.pick(numbers, "number", index)))
    starts: dict[_Order, int] = {}
    for start in range(size):
        off, on = (_follow(arms, start, is_on) for is_on in (False, True))
        if off and on and (order := _Order(off, on)) != _NOTHING:
            starts[order] = start
    orders = {start: order for order, start in sorted(starts.items(), key=lambda pair: pair[1])}
    telling = sum(order.off.written != order.on.written for order in orders.values())
    merit = min(len(orders), _ORDERS[level] + 1) + 3 * _is_playable(orders) + min(telling, _ORDERS[level] - 1)
    return merit, (arms, orders)


def _follow(arms: Sequence[_Line], index: int, is_on: bool) -> _Effect | None:
    """None if the lines would spoil other lamps, or write twice."""
    written = None
    while index < len(arms):
        kind, number = arms[index]
        index += 1
        if kind == "JMP" or (kind == "JLZ" and not is_on):
            index = number
        elif kind == "MOV":
            if written is not None:
                return None
            written = number
        elif kind != "JLZ":
            if is_on != (kind == _SWITCH_OFF):
                return None
            is_on = not is_on
    return _Effect(is_on, written)


def _is_playable(orders: Mapping[int, _Order]) -> bool:
    """Whether lamps go both on and off, and different values are written even while all are off."""
    values = {order.off.written for order in orders.values()} - {None}
    return (
        len(values) > 1
        and any(o.off.is_on for o in orders.values())
        and any(not o.on.is_on for o in orders.values())
    )


def _describe(order: _Order) -> str:
    def actions(effect: _Effect, was_on: bool) -> str:
        done = [] if effect.written is None else [f"write {effect.written}"]
        if effect.is_on != was_on:
            done.append(f"switch it {'on' if effect.is_on else 'off'}")
        return listed(done or ["do nothing"])

    return f"If it is on, {actions(order.on, True)}. If it is off, {actions(order.off, False)}."


def _lua_order(digit: int, order: _Order) -> str:
    off, on = (lua_list([str(is_on).lower(), "nil" if value is None else value]) for is_on, value in order)
    return f"\n  {{digit = {digit}, off = {off}, on = {on}}}"

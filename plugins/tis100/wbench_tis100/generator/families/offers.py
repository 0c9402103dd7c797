"""Offers that stand until a later one undercuts them: the running minima of a stream, seen from its end.

The standing offers rise in price, so a stack holds the gaps between them, and a comparison is one addition.
A second stack holds what the report needs of each. How a price comes about and what is reported are drawn.
"""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from wbench_tis100.generator.families.goal import Column, Goal, lines
from wbench_tis100.model.rules import MAX_LINES, MAX_VALUE, STACK_SIZE

_DEAREST = 60  # So that the total of a full stack fits in a register.
_LINES = {4: range(17, 24), 5: range(24, 46)}


class _Amount(NamedTuple):
    """A number from 1 to `_DEAREST`. In `lua`, u and v are inputs, and `before` is the amount before."""

    words: str
    lua: str
    code: str
    low: int = 1
    high: int = _DEAREST
    inputs: int = 1


_AMOUNTS = (
    _Amount("its value", "u", "MOV UP ACC"),
    _Amount("the sum of its two values", "u + v", "MOV UP ACC / ADD UP", high=_DEAREST // 2, inputs=2),
    _Amount(
        "1 more than the distance between its two values",
        "math.abs(u - v) + 1",
        "MOV UP ACC / SUB UP / JGZ A / NEG / A:ADD 1",
        inputs=2,
    ),
    _Amount(
        f"the total of all values so far, its own included, less {_DEAREST} as often as leaves it positive",
        f"(before + u - 1) % {_DEAREST} + 1",
        f"ADD UP / A:SUB {_DEAREST} / JGZ A / ADD {_DEAREST}",
    ),
    _Amount(
        f"that of the offer before (0 for the first) plus its value, but at least 1 and at most {_DEAREST}",
        f"math.max(1, math.min(before + u, {_DEAREST}))",
        f"ADD UP / JGZ A / MOV 1 ACC / A:ADD {MAX_VALUE - _DEAREST} / SUB {MAX_VALUE - _DEAREST}",
        low=-20,
        high=20,
    ),
)


class _Pricing(NamedTuple):
    """From the amount to the price. Each field is formatted with a drawn k."""

    words: str
    lua: str
    code: str


_PRICINGS = (
    _Pricing("", "amount", ""),
    _Pricing(
        "1 more than its amount's distance from {k}",
        "math.abs(amount - {k}) + 1",
        "SUB {k} / JGZ B / NEG / B:ADD 1",
    ),
    _Pricing(
        "its amount, less {k} as often as leaves it positive",
        "(amount - 1) % {k} + 1",
        "B:SUB {k} / JGZ B / ADD {k}",
    ),
    _Pricing(
        "its amount minus {k}, or 1 if that is less",
        "math.max(amount - {k}, 1)",
        "SUB {k} / JGZ B / MOV 1 ACC / B:",
    ),
    _Pricing(f"{_DEAREST + 1} minus its amount", f"{_DEAREST + 1} - amount", f"NEG / ADD {_DEAREST + 1}"),
)


class _Report(NamedTuple):
    """The bottom node runs `each` for each offer that falls, and then `end`.

    In `lua`, `fallen` and `standing` are lists of offers, and `nearest` is the latest that still stands.
    If it `needs_price`, that follows the signal to end. `brief` is a shorter node for the jumps -1 and 1.
    """

    words: str
    lua: str
    each: str
    end: str
    needs_price: bool = False
    brief: str = ""


_REPORTS = (
    _Report(
        "how many standing offers it undercuts",
        "#fallen",
        "ADD 1",
        "MOV ACC DOWN / MOV 0 ACC",
        brief="MOV -1 ACC / ADD 1 / JRO UP / MOV ACC DOWN",
    ),
    _Report(
        "how many offers then stand, itself included",
        "#standing + 1",
        "SUB 1",
        "ADD 1 / MOV ACC DOWN",
        brief="SUB 1 / JRO UP / ADD 2 / MOV ACC DOWN",
    ),
    _Report(
        "how many offers have been made since the latest one that it leaves standing, itself included. If it "
        "leaves none, count all offers so far",
        "number - nearest.number",
        "ADD STACK",
        "ADD 1 / MOV ACC DOWN / MOV ACC STACK / MOV 0 ACC",
        brief="MOV 1 ACC / JMP J / ADD STACK / J:JRO UP / MOV ACC DOWN / MOV ACC STACK",
    ),
    _Report(
        "the number of the latest offer that it leaves standing, or 0 if there is none. The first offer is "
        "number 1",
        "nearest.number",
        "MOV STACK ACC",
        "MOV ACC STACK / MOV ACC DOWN / SWP / ADD 1 / SAV",
    ),
    _Report(
        "the total price of the standing offers that it undercuts",
        "total(fallen)",
        "ADD STACK",
        "MOV UP STACK / MOV ACC DOWN / MOV 0 ACC",
        needs_price=True,
    ),
    _Report(
        "the total price of the offers that then stand, its own included",
        "total(standing) + price",
        "MOV STACK ACC",
        "MOV ACC STACK / ADD UP / MOV ACC DOWN",
        needs_price=True,
    ),
    _Report(
        "the price of the earliest standing offer that it undercuts, or 0 if there is none",
        "(fallen[#fallen] or none).price",
        "MOV STACK ACC",
        "MOV UP STACK / MOV ACC DOWN / MOV 0 ACC",
        needs_price=True,
    ),
)


def draw(rng: random.Random, level: int) -> Goal | None:
    amount, shape, report = rng.choice(_AMOUNTS), rng.choice(_PRICINGS), rng.choice(_REPORTS)
    if "%" in amount.lua and "%" in shape.lua:  # Two remainders in a row may be one.
        return None
    ties_fall, k = rng.random() < 0.5, rng.randint(17, 26)
    pricing = _Pricing(*(text.format(k=k) for text in shape))
    columns = list(_columns(amount, pricing, report, ties_fall))
    if sum(map(len, columns[0])) not in _LINES[level]:
        return None
    values = "one value" if amount.inputs == 1 else "two values in a row"
    price = (
        f"Its amount is {amount.words}. Its price is {pricing.words}."
        if pricing.words
        else f"Its price is {amount.words}."
    )
    return Goal(
        title="PRICE WAR",
        statement=[
            f"IN carries offers, each as {values} from {amount.low} to {amount.high}. {price}",
            f"An offer stands until a later one undercuts it with a lower {'or equal ' * ties_fall}price. At "
            f"most {STACK_SIZE} stand at once.",
            f"For each offer, write to OUT {report.words}.",
        ],
        summary="An offer stands until one undercuts it\nReport on each new offer",
        definitions=f"""local none = {{price = 0, number = 0}}

local function total(offers)
  local sum = 0
  for _, offer in ipairs(offers) do sum = sum + offer.price end
  return sum
end

local function draw_offer(before)
  local u, v = {", ".join([f"math.random({amount.low}, {amount.high})"] * amount.inputs)}
  local amount = {amount.lua}
  return {{values = {{u, v}}, amount = amount, price = {pricing.lua}}}
end

local function undercuts(price, offer)
  return price {"<=" if ties_fall else "<"} offer.price
end
""",
        lua=f"""
            local standing, before, rising = {{}}, 0, math.random(1, 6)
            for number = 1, {39 // amount.inputs} do
              -- Of a few offers, the cheapest that undercuts nothing is made, so that many come to stand.
              local offer, latest = draw_offer(before), standing[#standing] or none
              for _ = 2, #standing < {STACK_SIZE} and math.random(1, rising) or 0 do
                local other = draw_offer(before)
                local is_better = other.price < offer.price or undercuts(offer.price, latest)
                if is_better and not undercuts(other.price, latest) then offer = other end
              end
              local price, fallen = offer.price, {{}}
              while undercuts(price, standing[#standing] or none) do
                fallen[#fallen + 1] = table.remove(standing)
              end
              if #standing == {STACK_SIZE} then break end
              local nearest = standing[#standing] or none
              wanted[number] = {report.lua}
              for _, value in ipairs(offer.values) do given[#given + 1] = value end
              offer.number, before, standing[#standing + 1] = number, offer.amount, offer
            end""",
        witnesses=columns,
        stacks=[1, 2] if "STACK" in report.each else [1],
        structure=str((amount.lua, shape.lua, report.lua, ties_fall)),
    )


def _columns(amount: _Amount, pricing: _Pricing, report: _Report, ties_fall: bool) -> Iterator[Column]:
    """Each part has a short form and a fast one. The first column is the shortest."""
    price = f"{amount.code} / {pricing.code}"
    if amount.code.startswith("ADD") and pricing.code:  # The next amount builds on this one.
        price = f"SWP / {amount.code} / SAV / {pricing.code}"
    once, twice = f"{price} / MOV ACC DOWN", f"{price} / MOV ACC DOWN / MOV ACC DOWN"
    # The top node, and the middle one's lines that get the price before less the new one, that end its
    # round, and that then pass the price on.
    feeds = [
        (twice, "SUB UP", "MOV UP ACC", "MOV ACC DOWN"),
        (twice, "MOV UP ACC / SWP / SUB UP", "", "SWP / MOV ACC DOWN / SAV"),
        (f"MOV ACC DOWN / {twice if report.needs_price else once}", "MOV UP ACC / SUB UP", "", "MOV UP DOWN"),
    ]
    for (top, before, after, passing), (loop, bottom) in itertools.product(feeds, _loops(report, ties_fall)):
        middle = f"{before} / {loop} / R:MOV ACC STACK / {after} / {passing * report.needs_price}"
        column = lines(top), lines(middle), lines(bottom)
        if max(map(len, column)) <= MAX_LINES:
            yield column


def _loops(report: _Report, ties_fall: bool) -> Iterator[tuple[str, str]]:
    """The middle node's loop over the offers that fall, and the bottom node, whose jumps it sends."""
    each, end = report.each, report.end
    bottoms = [
        (f"J:JRO UP / {end} / JMP J / {each}", len(lines(end)) + 2, 1),
        (f"J:JRO UP / {each} / JMP J / {end}", 1, 3),
        (f"JMP J / {each} / J:JRO UP / {end}", -1, 1),
    ]
    if report.brief:
        bottoms = [(report.brief, -1, 1)]
    for bottom, falls, ends in bottoms:
        fall = f"ADD STACK / MOV {falls} DOWN"
        if ties_fall:
            loops = [f"T:JLZ P / {fall} / JMP T", f"JLZ P / L:{fall} / JGZ L / JEZ L"]
        else:
            loops = [f"JMP T / L:{fall} / T:JGZ L", f"JGZ L / JMP P / L:{fall} / JGZ L"]
        yield from ((f"{loop} / P:MOV {ends} DOWN", bottom) for loop in loops)
    # One jump for every two that fall, and one that tells of the last as well as of the end.
    even, odd = ("JLZ P", "JLZ Q") if ties_fall else ("JLZ P / JEZ P", "JLZ Q / JEZ Q")
    yield (
        f"T:{even} / ADD STACK / {odd} / ADD STACK / MOV 1 DOWN / JMP T"
        " / Q:MOV 4 DOWN / JMP R / P:MOV 5 DOWN",
        f"J:JRO UP / {each} / {each} / JMP J / {each} / {end}",
    )

"""A beam search for few lines that tell the numbers with the answer 1 from those with the answer 0.

A step folds the numbers on one side of zero onto the others, wherever that brings only equal answers
together, or sends some of them to their answer. The chain ends when one answer is left.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from wbench.kit import entry, inlined, routine
from wbench_tis100.kernel.types import Record, Records

MAX_POINTS = 128
_MAX_LINES = 36
_LONGEST_STEP = 4
_MAX_TURNS = 3  # Of a loop. More would be short, but slow.
_REACH = 400  # No value gets further from zero, so none of a step's numbers is beyond a literal's range.
_UNIT = 64  # Of a cost, in one bit.
_RUN_COST = 40
_RUN_SLACK = 2
_GONE = 2**15


class Kind(IntEnum):
    SHIFT = 0
    MIRROR = 1
    LOOP = 2
    EXIT = 3


class Fold(NamedTuple):
    """Add `offset`, and act on the values whose sign is `side`. All but an exit also act on zero.

    A shift adds `operand`, and a mirror subtracts from it. A loop moves every value by `operand` until it
    is off that side. An exit gives `operand` as the answer.
    """

    kind: Kind
    side: int
    offset: int
    operand: int


_FOLD = np.dtype([(field, "i8") for field in Fold._fields])
_STATE = np.dtype(
    [
        ("size", "i8"),
        ("values", "i2", MAX_POINTS),  # Rising.
        ("answers", "i1", MAX_POINTS),
        ("ones", "i8"),
        ("runs", "i8"),  # Of equal answers.
        ("tail", "i8"),  # The lines from the first exit on.
        ("parent_line", "i8"),
        ("parent", "i8"),
        *_FOLD.descr,
    ]
)
_SEARCH = np.dtype(
    [
        ("line", "i8"),  # With `index`, the state that is being expanded.
        ("index", "i8"),
        ("most_tail", "i8"),
        ("log_factorials", "i8", MAX_POINTS + 1),
        ("counts", "i8", _MAX_LINES + _LONGEST_STEP),  # The states that each number of lines has reached.
        ("worst", "i8", _MAX_LINES + _LONGEST_STEP),  # The cost that a new state must be under.
        # For a shift and a mirror by each distance, the pairs across the cut that would meet: those that
        # both answer 0, those with different answers, and those that both answer 1.
        ("meetings", "i2", (2, 3, 2 * MAX_POINTS)),
        ("slots", "i1", 2 * _REACH + 1),  # For each value, 1 more than its answer, or 0.
    ]
)
_RANK = np.dtype([("cost", "i8"), ("digest", "i8")])


def find_chain(answers: Sequence[int], beam: int, most_tail: int) -> tuple[list[Fold], int] | None:
    """The folds for the numbers from 1 on, and the answer that is left. Exits are in the last lines only."""
    searches = np.zeros(1, _SEARCH)
    states = np.zeros((_MAX_LINES + _LONGEST_STEP, beam), _STATE)
    search, start, size = searches[0], states[0, 0], len(answers)
    search["most_tail"], search["worst"], search["counts"][0] = most_tail, _GONE, 1
    search["log_factorials"] = [round(_UNIT * math.log2(math.factorial(n))) for n in range(MAX_POINTS + 1)]
    start["size"], start["ones"], start["runs"] = size, sum(answers), 1
    start["values"][:size], start["answers"][:size] = range(1, size + 1), answers
    if not _search(searches, states, np.zeros(states.shape, _RANK)):
        return None
    line, folds = search["line"], []
    last = state = states[line, search["index"]]
    while line:
        kind, *numbers = (int(state[field]) for field in Fold._fields)
        folds.append(Fold(Kind(kind), *numbers))
        line = state["parent_line"]
        state = states[line, state["parent"]]
    return folds[::-1], int(last["answers"][0])


def warm_up() -> None:
    find_chain([0, 1], beam=1, most_tail=2)


@entry
def _search(searches: Records, states: Records, ranks: Records) -> bool:
    search = searches[0]
    for line in range(_MAX_LINES):
        search.line = line
        for index in range(search.counts[line]):
            search.index = index
            if states[line, index].ones in (0, states[line, index].size):
                return True
        for index in range(search.counts[line]):
            search.index = index
            _try_cuts(search, states, ranks)
            _try_exits_and_loops(search, states, ranks)
    return False


@routine
def _try_cuts(search: Record, states: Records, ranks: Records) -> None:
    """Move the cut from left to right, and keep count of the pairs that each fold across it would join."""
    state = states[search.line, search.index]
    values, answers, meetings = state.values, state.answers, search.meetings
    first, span = values[0], values[state.size - 1] - values[0]
    meetings[:] = 0
    for cut in range(1, state.size):
        passed = cut - 1
        for other in range(state.size):
            change, pair = np.sign(other - passed), answers[other] + answers[passed]
            meetings[Kind.SHIFT.value, pair, abs(values[other] - values[passed])] += change
            meetings[Kind.MIRROR.value, pair, values[other] + values[passed] - 2 * first] += change
        for kind in range(2):
            for distance in range((kind + 1) * span + 1):
                zeros, ones = meetings[kind, 0, distance], meetings[kind, 2, distance]
                if meetings[kind, 1, distance] == 0 and _is_promising(search, state, zeros, ones):
                    _try_fold(search, states, ranks, kind, cut, distance + 2 * first * kind)


@inlined
def _is_promising(search: Record, state: Record, zeros: int, ones: int) -> bool:
    """Whether a fold that saves this many points with each answer might make it into the beam."""
    if zeros + ones == 0:
        return False
    size = state.size - zeros - ones
    cost = _cost(search, size, state.ones - ones, state.runs * size // state.size - _RUN_SLACK)
    return bool(cost < max(search.worst[search.line + 2], search.worst[search.line + 3]))


@inlined
def _cost(search: Record, size: int, ones: int, runs: int) -> int:
    """The bits that it takes to list the answers, and a share for each run."""
    logs = search.log_factorials
    return int(logs[size] - logs[ones] - logs[size - ones] + _RUN_COST * runs)


@routine
def _try_fold(search: Record, states: Records, ranks: Records, kind: int, cut: int, distance: int) -> None:
    """Fold either side onto the other. For a mirror, `distance` is the sum of the values that meet."""
    values = states[search.line, search.index].values
    for side in (-1, 1):
        # Zero may be put anywhere from `low` to `high`.
        low, high = values[cut - 1] + (side > 0), values[cut] - (side < 0)
        zero = low if side < 0 else high
        if low <= 0 <= high:
            zero = 0
        elif kind == Kind.MIRROR.value and distance % 2 == 0 and low <= distance // 2 <= high:
            zero = distance // 2
        operand = distance - 2 * zero if kind == Kind.MIRROR.value else -side * distance
        _offer(search, states, ranks, kind, side, -zero, operand)


@routine
def _try_exits_and_loops(search: Record, states: Records, ranks: Records) -> None:
    state = states[search.line, search.index]
    values, answers, last = state.values, state.answers, state.size - 1
    for side in (-1, 1):
        end = inner = 0 if side < 0 else last
        while answers[inner] == answers[end]:
            inner -= side
        is_zero_between = values[inner] * side <= 0 < values[inner + side] * side
        offset = 0 if is_zero_between else -values[inner]
        _offer(search, states, ranks, Kind.EXIT.value, side, offset, answers[end])
        reach = values[end] * side
        for stride in range(max(2, (reach - 1) // _MAX_TURNS + 1), reach):
            _offer(search, states, ranks, Kind.LOOP.value, side, 0, -side * stride)
    if state.size <= 2 * search.most_tail:
        for point in range(state.size):
            _offer(search, states, ranks, Kind.EXIT.value, 0, -values[point], answers[point])


@inlined
def _folded(value: int, kind: int, side: int, operand: int) -> int:
    if kind == Kind.EXIT.value:
        return _GONE if np.sign(value) == side else value
    if kind == Kind.LOOP.value:
        value += operand
        while value * side > 0:
            value += operand
        return value
    if value * side < 0:
        return value
    return operand - value if kind == Kind.MIRROR.value else operand + value


@routine
def _offer(
    search: Record, states: Records, ranks: Records, kind: int, side: int, offset: int, operand: int
) -> None:
    """Keep the state that a step leads to, if it is legal, new, and among the best of its length."""
    state = states[search.line, search.index]
    length = (offset != 0) + 1 + (kind != Kind.EXIT.value) + (kind == Kind.MIRROR.value and operand != 0)
    tail = state.tail + length if state.tail or kind == Kind.EXIT.value else 0
    if tail > search.most_tail:
        return
    slots, low, high, is_legal = search.slots, 2 * _REACH, 0, True
    for point in range(state.size):
        value = _folded(state.values[point] + offset, kind, side, operand)
        if value == _GONE:
            continue
        if abs(value) > _REACH or slots[value + _REACH] == 2 - state.answers[point]:
            is_legal = False
            break
        slots[value + _REACH] = state.answers[point] + 1
        low, high = min(low, value + _REACH), max(high, value + _REACH)
    line = search.line + length
    if is_legal and 0 <= high - low < MAX_POINTS:
        index = _admit(search, ranks[line], line, low, high, tail)
        if index >= 0:
            new = states[line, index]
            _fill(new, slots, low, high)
            new.tail, new.parent_line, new.parent = tail, search.line, search.index
            new.kind, new.side, new.offset, new.operand = kind, side, offset, operand
    slots[low : high + 1] = 0


@inlined
def _admit(search: Record, ranks: Records, line: int, low: int, high: int, tail: int) -> int:
    """Rank the state in the slots, and return its place in the beam, or -1."""
    size = ones = runs = before = 0
    digest = low * _MAX_LINES + tail
    for slot in search.slots[low : high + 1]:
        size, ones = size + (slot > 0), ones + (slot == 2)
        runs, before = runs + (slot > 0 and slot != before), slot or before
        digest = digest * 1_000_003 + slot
    cost, count = _cost(search, size, ones, runs), search.counts[line]
    if cost >= search.worst[line]:
        return -1
    place = 0
    for index in range(count):
        if ranks[index].digest == digest:
            return -1
        if ranks[index].cost > ranks[place].cost:
            place = index
    if count < len(ranks):
        place, search.counts[line] = count, count + 1
    ranks[place].cost, ranks[place].digest = cost, digest
    if search.counts[line] == len(ranks):
        search.worst[line] = 0
        for rank in ranks:
            search.worst[line] = max(search.worst[line], rank.cost)
    return int(place)


@inlined
def _fill(state: Record, slots: Records, low: int, high: int) -> None:
    state.size = state.ones = state.runs = 0
    for index in range(low, high + 1):
        if slots[index]:
            answer = slots[index] - 1
            state.runs += state.size == 0 or answer != state.answers[state.size - 1]
            state.values[state.size], state.answers[state.size] = index - _REACH, answer
            state.size, state.ones = state.size + 1, state.ones + answer

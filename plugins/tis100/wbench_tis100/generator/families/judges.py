"""Questions with a yes or a no for each number, whose answers follow no short rule.

They are too many for the registers to work out or to hold, so the witness is a chain of folds that a
search finds. Of several questions, that with the longest chain that fits is kept: a short chain shows
that the answers have a pattern, which a player can find too.
"""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lupa import lua52

from wbench_tis100.generator.families.folding import MAX_POINTS, Fold, Kind, find_chain
from wbench_tis100.generator.families.goal import Column, Goal, listed, lua_list
from wbench_tis100.model.rules import MAX_LINES

_SIZES = {4: 80, 5: MAX_POINTS}
_QUESTIONS, _DRAWS = 8, 600
_SCREENING_BEAM, _BEAM = 12, 500
_TAILS = (10, 6)  # The lines for exits: all that the bottom node has, and few enough for it to be quick.
_LEAST_RUNS = 0.4  # For each number.
_LEAST_MISFITS = 0.1  # For each number, against any one period.
_BALANCED_SPLITS = 2
_JUMPS = {-1: "JLZ", 0: "JEZ", 1: "JGZ"}


class _Question(NamedTuple):
    """`lua` fills the table `answers` with 0 or 1 for each number from 1 to `size`."""

    title: str
    story: str
    number: str
    condition: str
    lua: str


def draw_game(rng: random.Random, level: int) -> Goal | None:
    return _best_goal(_game, rng, _SIZES[level])


def draw_payment(rng: random.Random, level: int) -> Goal | None:
    return _best_goal(_payment, rng, _SIZES[level])


def _game(rng: random.Random, size: int) -> _Question:
    moves, stuck_wins = sorted(rng.sample(range(1, size // 4), rng.choice((4, 5)))), rng.random() < 0.5
    return _Question(
        "STONE GAME JUDGE",
        f"Two players take turns at a heap of stones. A move takes away exactly {listed(moves, 'or')} "
        f"stones, and never more than the heap holds. "
        f"A player who cannot move {'wins' if stuck_wins else 'loses'}.",
        "the sizes of heaps",
        "the player who moves first can force a win",
        f"""for heap = 0, size do
  answers[heap] = {f"heap < {moves[0]} and 1 or 0" if stuck_wins else 0}
  for _, move in ipairs({lua_list(moves)}) do
    if answers[heap - move] == 0 then answers[heap] = 1 end
  end
end""",
    )


def _payment(rng: random.Random, size: int) -> _Question:
    if rng.random() < 0.5:
        most = rng.choice((3, 4, 5))
        coins = sorted(rng.sample(range(2, 2 * size // most), rng.choice((4, 5))))
        story = (
            f"There are coins worth {listed(coins)}, any number of each. A slot takes at most {most} coins."
        )
        amounts = "coin, size"
    else:
        coins = sorted(rng.sample(range(2, size // 2), rng.choice((6, 7))))
        most, story = len(coins), f"A purse holds {len(coins)} coins, worth {listed(coins)}."
        amounts = "size, coin, -1"  # Downwards, so that no coin is used twice.
    return _Question(
        "EXACT CHANGE JUDGE",
        story,
        "prices",
        "the price can be paid exactly, with no change given",
        f"""local fewest = {{[0] = 0}}
for _, coin in ipairs({lua_list(coins)}) do
  for price = {amounts} do
    fewest[price] = math.min(fewest[price] or size, (fewest[price - coin] or size) + 1)
  end
end
for price = 1, size do answers[price] = (fewest[price] or size) <= {most} and 1 or 0 end""",
    )


def _best_goal(ask: Callable[[random.Random, int], _Question], rng: random.Random, size: int) -> Goal | None:
    questions = (ask(rng, size) for _ in range(_DRAWS))
    irregular = ((each, table) for each in questions if _is_irregular(table := _answers(each, size)))
    screened = [
        (sum(map(len, _pieces(chain[0]))), question, table)
        for question, table in itertools.islice(irregular, _QUESTIONS)
        if (chain := find_chain(table, _SCREENING_BEAM, _TAILS[0])) and any(_columns(*chain))
    ]
    if not screened:
        return None
    _, question, table = max(screened)
    chains = filter(None, (find_chain(table, _BEAM, tail) for tail in _TAILS))
    if not (witnesses := [column for chain in chains for column in _columns(*chain)]):
        return None
    return Goal(
        title=question.title,
        statement=[
            question.story,
            f"IN carries {question.number}, 39 in all, each from 1 to {size}. For each, write 1 to OUT if "
            f"{question.condition}, and 0 otherwise.",
        ],
        summary=f"Write 1 if {question.condition}\nOtherwise write 0",
        definitions=_definitions(question, size),
        lua="""
            for i = 1, 39 do
              given[i] = math.random(1, size)
              wanted[i] = answers[given[i]]
            end""",
        witnesses=witnesses,
        structure=str(table),
    )


def _definitions(question: _Question, size: int) -> str:
    return f"local size, answers = {size}, {{}}\n{question.lua}\n"


def _answers(question: _Question, size: int) -> list[int]:
    table = lua52.LuaRuntime().execute(f"{_definitions(question, size)}return answers")
    return [int(table[number]) for number in range(1, size + 1)]


def _is_irregular(table: Sequence[int]) -> bool:
    if len(list(itertools.groupby(table))) < _LEAST_RUNS * len(table):
        return False
    misfits = (sum(map(int.__ne__, table, table[period:])) for period in range(1, len(table) // 2))
    return min(misfits) >= _LEAST_MISFITS * len(table)


def _pieces(folds: Sequence[Fold]) -> list[list[str]]:
    """Code between which a value can go on to the next node. It jumps to its start, its end or an answer."""
    pieces = []
    for kind, side, offset, operand in folds:
        if offset:
            pieces.append([f"ADD {offset}"])
        if kind == Kind.EXIT:
            pieces.append([f"{_JUMPS[side]} L{{answer_{operand}}}"])
        elif kind == Kind.LOOP:
            pieces.append([f"ADD {operand}", _JUMPS[side] + " L{start}"])
        else:
            body = ["NEG"] * (kind == Kind.MIRROR) + [f"ADD {operand}"] * (operand != 0)
            pieces.append([_JUMPS[-side] + " L{end}", *body])
    return pieces


def _columns(folds: Sequence[Fold], last_answer: int) -> Iterator[Column]:
    """The chain in three nodes: spread as evenly as it can be, and in as few lines."""
    pieces = _pieces(folds)
    first_exit = next((n for n, piece in enumerate(pieces) if "answer" in piece[0]), len(pieces))
    answers = [f"MOV {last_answer} DOWN", "JMP L0", f"MOV {1 - last_answer} DOWN"]
    columns = [
        (_node(pieces[:upper]), _node(pieces[upper:lower]), _node(pieces[lower:], answers))
        for upper, lower in itertools.combinations_with_replacement(range(first_exit + 1), 2)
    ]
    columns = [column for column in columns if max(map(len, column)) <= MAX_LINES]
    # Of the bottom node's last three lines, a value runs one or two.
    columns.sort(
        key=lambda column: sorted([len(column[0]), len(column[1]), len(column[2]) - 2], reverse=True)
    )
    yield from columns[:_BALANCED_SPLITS]
    yield from [column for column in columns[_BALANCED_SPLITS:] if min(map(len, column)) == 1][:1]


def _node(pieces: Sequence[Sequence[str]], end: Sequence[str] = ("MOV ACC DOWN",)) -> list[str]:
    if not pieces and len(end) == 1:
        return ["MOV UP DOWN"]
    size = 1 + sum(map(len, pieces))
    exits = {f"answer_{line.split()[1]}": size + index for index, line in enumerate(end)}
    code = ["MOV UP ACC"]
    for piece in pieces:
        code += [line.format(start=len(code), end=len(code) + len(piece), **exits) for line in piece]
    return [f"L{index}:{line}" for index, line in enumerate([*code, *end])]

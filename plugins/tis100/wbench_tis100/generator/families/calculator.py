"""A stack calculator with drawn commands. Each is what follows from a jump into the same drawn lines.

The top of the stack is in ACC, so the calculator holds one value more than a stack does.
"""

import collections
import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from wbench_tis100.generator.climbing import Choices, climb
from wbench_tis100.generator.families.goal import Column, Goal, formula, lines, listed, lua_list
from wbench_tis100.model.rules import STACK_SIZE

_Sum: TypeAlias = dict[str, int]  # Factors by name. The empty name stands for 1.

_COMMANDS = {4: 4, 5: 6}
_BODY_LINES = {4: 9, 5: 12}
_ROUNDS = 2_500
_NAMES = "xyz"  # Of the values that a command takes, from the top.
_LONGEST_COMMAND = 6  # In lines.
_LARGEST_FACTOR = 4
_PUSH, _DROP, _WRITE, _END, _SKIP = "MOV ACC STACK", "MOV STACK ACC", "MOV ACC DOWN", "JMP S", "JGZ"
_POPS = ("ADD STACK", "SUB STACK", _DROP)
_KINDS = (*_POPS, *_POPS[:2], _PUSH, _WRITE, _WRITE, _END, "NEG", "NEG", "ADD ACC", "ADD", _SKIP)
# Pairs of lines that one line, or none, could stand for.
_WASTEFUL = {
    *itertools.product([_PUSH], _POPS),
    *itertools.product(["NEG", "ADD ACC", "ADD", *_POPS], [_DROP]),
    *itertools.product(["NEG"], ["NEG", _SKIP]),
    ("ADD", "ADD"),
    (_END, _END),
}


class _Command(NamedTuple):
    """`puts` and `written` are formulas."""

    takes: int
    puts: tuple[str, ...]
    written: str | None


def draw(rng: random.Random, level: int) -> Goal | None:
    body, commands = climb(lambda choices: _draw_body(choices, level), rng, _ROUNDS)
    if len(commands) < _COMMANDS[level] or _missing_abilities(list(commands.values())):
        return None
    decoder, codes = _draw_codes(rng, list(commands), is_folded=level == 5)
    table = sorted(zip(codes, commands.values(), strict=True), reverse=True)
    return Goal(
        title="STACK CALCULATOR",
        statement=[
            "Be a calculator whose stack starts with a single 0. IN carries up to 39 orders. An order from 1 "
            "to 9 pushes that number. The others are commands, in which x is the top value, y the one below "
            "it and z the one below that:",
            *(f"{code}: {_describe(command)}" for code, command in table),
            f"What is written goes to OUT. The stack always has the values that a command needs. It never "
            f"holds more than {STACK_SIZE + 1}, and every value is from -99 to 99.",
        ],
        summary="1 to 9 push that number on a stack\nNegative orders calculate and write",
        definitions="local abs = math.abs\n"
        "-- Each command's code, how many values it takes, and the values that it puts back and writes.\n"
        f"local commands = {lua_list(_lua_command(*each) for each in table)}\n",
        lua=f"""
            local stack, pushing = {{0}}, math.random(3, 7)
            for _ = 1, 200 do
              local top, command = #stack, commands[math.random(1, #commands)]
              if #given == 39 then break end
              if math.random(1, 10) <= (#given < 24 and pushing or 2) then
                local number = math.random(1, 9)
                if top <= {STACK_SIZE} then given[#given + 1], stack[top + 1] = number, number end
              elseif top >= command.takes then
                local puts, written = command.run(stack[top], stack[top - 1], stack[top - 2])
                local fits = top - command.takes + #puts <= {STACK_SIZE + 1} and abs(written or 0) <= 99
                for _, value in ipairs(puts) do fits = fits and abs(value) <= 99 end
                if fits then
                  for _ = 1, command.takes do stack[#stack] = nil end
                  for _, value in ipairs(puts) do stack[#stack + 1] = value end
                  given[#given + 1], wanted[#wanted + 1] = command.code, written
                end
              end
            end""",
        witnesses=[_column(body, decoder)],
        stacks=[1],
        structure=str(sorted(map(str, commands.values()))),
    )


def _column(body: Sequence[str], decoder: str) -> Column:
    top = f"MOV UP ACC / JLZ C / MOV {len(body) + 1} DOWN / JMP W / C:{decoder} / W:MOV ACC DOWN"
    middle = [f"L{n}:{f'JGZ L{n + 2}' if line == _SKIP else line}" for n, line in enumerate(body)]
    return lines(top), ["S:JRO UP", *middle, _PUSH, "MOV UP ACC"], ["MOV UP DOWN"]


def _draw_codes(rng: random.Random, starts: Sequence[int], is_folded: bool) -> tuple[str, list[int]]:
    """Lines that turn a command's code into its jump, and the code for each start."""
    base, gap = rng.randint(13, 40), rng.randint(5, 30)
    if not is_folded:
        return f"ADD {base}", [start + 1 - base for start in starts]
    mirrored = rng.sample(starts, len(starts) // 2)
    codes = [(-gap - start - 1 if start in mirrored else start + 1) - base for start in starts]
    return f"ADD {base} / JGZ W / NEG / SUB {gap}", codes


def _draw_body(choices: Choices, level: int) -> tuple[float, tuple[list[str], dict[int, _Command]]]:
    """The lines, and each command by the line at which it starts."""
    size = _BODY_LINES[level]
    kinds = [*(choices.pick(_KINDS, "kind", index) for index in range(size - 1)), _END]
    body = [
        f"ADD {choices.pick((-3, -2, -1, 1, 2, 3, 5), 'number', index)}" if kind == "ADD" else kind
        for index, kind in enumerate(kinds)
    ]
    starts: dict[_Command, int] = {}
    used: set[int] = set()
    for number in range(_COMMANDS[level]):
        start = choices.pick(range(size - 1), "start", number)
        end = body.index(_END, start)
        if 0 < end - start <= _LONGEST_COMMAND and (command := _follow(body[start:end])):
            starts[command] = start
            used.update(range(start, end + 1))
    waste = sum(pair in _WASTEFUL for pair in itertools.pairwise(kinds))
    merit = 3 * len(starts) + len(used) - 2 * waste - 2 * _missing_abilities(list(starts))
    commands = {start: command for command, start in starts.items()}
    return merit - kinds.count(_END) / 2, (body, commands if len(used) == size else {})


def _missing_abilities(commands: Sequence[_Command]) -> int:
    """Enough commands must write, and enough must reach below the top and shrink the stack."""
    writing = sum(command.written is not None for command in commands)
    shrinking = sum(command.takes > len(command.puts) for command in commands)
    return max(0, 2 - writing) + max(0, 2 - shrinking)


def _follow(code: Sequence[str]) -> _Command | None:
    """What the lines do, or None if it cannot be said simply."""
    acc: _Sum = {"x": 1}
    pushed: list[_Sum] = []
    written, takes, rest = [], 1, iter(code)
    for line in rest:
        if line in _POPS:
            if pushed or takes == len(_NAMES):
                return None
            popped = {_NAMES[takes]: -1 if line == "SUB STACK" else 1}
            acc, takes = popped if line == _DROP else _added(acc, popped), takes + 1
        elif line == _SKIP:
            if next(rest, None) != "NEG" or "abs" in _text(acc):
                return None
            acc = {f"abs({_text(acc)})": 1}
        elif line == _PUSH:
            pushed.append(acc)
        elif line == _WRITE:
            written.append(_text(acc))
        elif line == "NEG":
            acc = {name: -factor for name, factor in acc.items()}
        else:
            acc = _added(acc, acc if line == "ADD ACC" else {"": int(line.split()[1])})
    if len(written) > 1 or len(pushed) > 1 or max(abs(acc[name]) for name in acc if name) > _LARGEST_FACTOR:
        return None
    return _Command(takes, tuple(map(_text, [*pushed, acc])), written[0] if written else None)


def _added(first: _Sum, second: _Sum) -> _Sum:
    total = collections.Counter(first)
    total.update(second)
    return total


def _text(terms: _Sum) -> str:
    return formula(sorted(terms.items(), key=lambda term: (not term[0], term[1] < 0)))


def _describe(command: _Command) -> str:
    actions = [] if command.written is None else [f"write {command.written}"]
    if (command.takes, command.puts) != (1, ("x",)):
        top = ", the latter on top" if len(command.puts) > 1 else ""
        actions.append(f"replace {listed(_NAMES[: command.takes])} by {listed(command.puts)}{top}")
    return f"{', and '.join(actions).capitalize()}."


def _lua_command(code: int, command: _Command) -> str:
    results = f"{lua_list(command.puts)}, {command.written or 'nil'}"
    return f"\n  {{code = {code}, takes = {command.takes}, run = function(x, y, z) return {results} end}}"

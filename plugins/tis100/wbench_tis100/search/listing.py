"""Writes a find's nodes as text. A changed node keeps its layout, labels and comments where they fit."""

import contextlib
import difflib
import itertools
import re
import string
from collections.abc import Sequence

import attrs

from wbench import IllegalSolution
from wbench_tis100.formats.assembler import assemble
from wbench_tis100.model.program import Instruction, Node, Program
from wbench_tis100.model.rules import CONDITIONAL_JUMPS, MAX_LINE_LENGTH, NUMBER, OPERAND_NAMES, Op
from wbench_tis100.search.grid import Code, code_of, instructions_of

_JUMPS = CONDITIONAL_JUMPS | {Op.JMP}
_LINE = re.compile(r"(?:(?P<label>[^ ,:#!]+):)?(?P<gap>[ ,]*)(?P<code>[^#]*?)(?P<comment> *#.*)?")


@attrs.define(eq=False)
class _Row:
    """A line of text in its parts. `at` is the index of its instruction in the find, if it has one."""

    label: str = ""
    gap: str = ""
    code: str = ""
    comment: str = ""
    at: int | None = None


def write_program(codes: Sequence[Code], sources: Sequence[Program]) -> Program:
    """A node that a source has too keeps its text. Another is written over the most similar one."""
    nodes = []
    for number, code in enumerate(codes):
        originals = {code_of(source.nodes[number]): source.nodes[number] for source in reversed(sources)}
        nodes.append(originals.get(code) or _write_node(code, number, originals))
    return Program(tuple(nodes))


def _write_node(code: Code, number: int, originals: dict[Code, Node]) -> Node:
    instructions = instructions_of(code)
    if code and originals:
        words = list(map(_words, instructions))
        matchers = {
            node: difflib.SequenceMatcher(None, list(map(_words, instructions_of(old))), words)
            for old, node in originals.items()
        }
        original = max(matchers, key=lambda node: matchers[node].ratio())
        for is_tight in (False, True):
            rows = _written_over(original, matchers[original], instructions)
            with contextlib.suppress(IllegalSolution):  # It has too many lines, or too long a label.
                return _assembled(_tightened(rows) if is_tight else rows, instructions, number)
    return _assembled([_Row(code=_words(each), at=each.line) for each in instructions], instructions, number)


def _written_over(
    original: Node, matcher: difflib.SequenceMatcher[str], instructions: Sequence[Instruction]
) -> list[_Row]:
    """The original's rows with the find's instructions in them. Jumps may still name the wrong labels."""
    rows = [_row_of(line) for line in original.lines]
    old_rows = [rows[each.line] for each in original.instructions]
    separator = ", " if any(", " in row.code for row in rows) else " "
    added: dict[int, list[_Row]] = {}  # By the number of the original's lines before them.
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        place = original.instructions[old_end - 1].line + 1 if old_end else 0
        indent = next((row.gap for row in old_rows[max(old_end - 1, 0) :] if not row.label), "")
        for row, at in itertools.zip_longest(old_rows[old_start:old_end], range(start, end)):
            if at is None:
                continue
            if row is None:
                new = _Row(gap=indent, code=_words(instructions[at], separator), at=at)
                added.setdefault(place, []).append(new)
            else:
                row.at = at
                if change != "equal":
                    row.code = _words(instructions[at], separator)
    deleted = [row for row in old_rows if row.at is None]
    result = added.get(0, [])
    for place, row in enumerate(rows, 1):
        result += [row, *added.get(place, [])]
    return _folded(result, deleted)


def _row_of(line: str) -> _Row:
    """A changed node loses its breakpoints."""
    code, mark, comment = line.partition("#")
    code = code.replace("!", "", 1)
    match = _LINE.fullmatch((code.lstrip(" ,") if ":" in code else code) + mark + comment)
    assert match, line
    return _Row(match["label"] or "", match["gap"], match["code"], match["comment"] or "")


def _folded(rows: list[_Row], loose: Sequence[_Row]) -> list[_Row]:
    """Without these rows, which have no instruction. Each hands its label to the next row, if that can."""
    kept: list[_Row] = []
    for row in reversed(rows):
        if row not in loose:
            kept.insert(0, row)
        elif row.label and kept and kept[0].at is not None and not kept[0].label:
            kept[0].label, kept[0].gap = row.label, row.gap
    return kept


def _tightened(rows: list[_Row]) -> list[_Row]:
    return _folded(rows, [row for row in rows if row.at is None])


def _assembled(rows: list[_Row], instructions: Sequence[Instruction], number: int) -> Node:
    """Give each jump's target a label, if it has none, and each jump its target's label."""
    code_rows = [row for row in rows if row.at is not None]
    labels: dict[int, list[str]] = {}
    at = 0
    for row in rows:
        if row.label:  # One after the last instruction names the first.
            labels.setdefault(at % len(instructions), []).append(row.label)
        at += row.at is not None
    taken = {row.label.upper() for row in rows}
    letters = (letter for letter in string.ascii_uppercase if letter not in taken)
    for row, instruction in zip(code_rows, instructions, strict=True):
        target = instruction.number
        operand = row.code.replace(",", " ").split()[-1]
        is_same_jro = row.code.startswith(Op.JRO.name) and operand == str(target - instruction.line)
        if instruction.op not in _JUMPS or is_same_jro:
            continue
        if target not in labels:
            code_rows[target].label, code_rows[target].gap = next(letters), " "
            labels[target] = [code_rows[target].label]
        if row.code.startswith(Op.JRO.name) or operand not in labels[target] or operand == row.code:
            row.code = f"{instruction.op.name} {labels[target][0]}"
    return assemble("\n".join(line for row in rows for line in _lines_of(row)), number)


def _lines_of(row: _Row) -> list[str]:
    """A row that is too long loses its comment, then its spaces, and then puts its label on a line above."""
    label = row.label and f"{row.label}:"
    tight = row.code.replace(", ", " ")
    for line in (label + row.gap + row.code + row.comment, label + row.gap + row.code, label + tight):
        if len(line) <= MAX_LINE_LENGTH:
            return [line]
    return [label, tight]


def _words(instruction: Instruction, separator: str = " ") -> str:
    """The instruction, without the label that it jumps to."""
    text = instruction.op.name
    if instruction.op in (Op.MOV, Op.ADD, Op.SUB, Op.JRO):
        source = instruction.number if instruction.source == NUMBER else OPERAND_NAMES[instruction.source]
        text += f" {source}"
    if instruction.op == Op.MOV:
        text += separator + OPERAND_NAMES[instruction.destination]
    return text

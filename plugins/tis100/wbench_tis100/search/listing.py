"""Writes a find's nodes as text, in its player's words where it can."""

import difflib
import string
from collections.abc import Sequence

from wbench_tis100.formats.assembler import assemble, labels_of
from wbench_tis100.model.program import Instruction, Node, Program
from wbench_tis100.model.rules import CONDITIONAL_JUMPS, MAX_LINE_LENGTH, NUMBER, OPERAND_NAMES, Op
from wbench_tis100.search.grid import Code, code_of, instructions_of

_JUMPS = CONDITIONAL_JUMPS | {Op.JMP}
_MAX_LABEL_LENGTH = (MAX_LINE_LENGTH - len(":JMP ")) // 2  # A line with a label may jump to another.


def write_program(codes: Sequence[Code], sources: Sequence[Program]) -> Program:
    """A node that a source has too keeps its text. Another takes its labels from the most similar one."""
    nodes = []
    for number, code in enumerate(codes):
        originals = {code_of(source.nodes[number]): source.nodes[number] for source in reversed(sources)}
        nodes.append(originals.get(code) or _write_node(code, number, list(originals.values())))
    return Program(tuple(nodes))


def _write_node(code: Code, number: int, originals: Sequence[Node]) -> Node:
    instructions = instructions_of(code)
    targets = sorted({instruction.number for instruction in instructions if instruction.op in _JUMPS})
    inherited = _inherited_labels(instructions, originals) if targets else {}
    labels = {at: name for at, name in inherited.items() if at in targets and _fits(name, instructions[at])}
    letters = iter([letter for letter in string.ascii_uppercase if letter not in labels.values()])
    labels |= {at: next(letters) for at in targets if at not in labels}
    lines = [_write_line(instruction, labels) for instruction in instructions]
    return assemble("\n".join(lines), number)


def _inherited_labels(instructions: Sequence[Instruction], originals: Sequence[Node]) -> dict[int, str]:
    words = [_words(instruction) for instruction in instructions]
    matchers = [difflib.SequenceMatcher(None, list(map(_words, o.instructions)), words) for o in originals]
    if not matchers:
        return {}
    original, matcher = max(zip(originals, matchers, strict=True), key=lambda pair: pair[1].ratio())
    moved_to = {old + n: new + n for old, new, size in matcher.get_matching_blocks() for n in range(size)}
    names = {name.upper(): at for name, at in labels_of(original).items()}
    return {moved_to[at]: name for name, at in names.items() if at in moved_to}


def _fits(label: str, instruction: Instruction) -> bool:
    return len(label) <= _MAX_LABEL_LENGTH and len(f"{label}:{_words(instruction)}") <= MAX_LINE_LENGTH


def _write_line(instruction: Instruction, labels: dict[int, str]) -> str:
    text = _words(instruction)
    if instruction.op in _JUMPS:
        text += f" {labels[instruction.number]}"
    if not (label := labels.get(instruction.line)):
        return text
    spaced = f"{label}: {text}"
    return spaced if len(spaced) <= MAX_LINE_LENGTH else f"{label}:{text}"


def _words(instruction: Instruction) -> str:
    """The instruction without its label."""
    words = [instruction.op.name]
    if instruction.op in (Op.MOV, Op.ADD, Op.SUB, Op.JRO):
        words.append(
            str(instruction.number) if instruction.source == NUMBER else OPERAND_NAMES[instruction.source]
        )
    if instruction.op == Op.MOV:
        words.append(OPERAND_NAMES[instruction.destination])
    return " ".join(words)

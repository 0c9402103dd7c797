"""The language of one compute node."""

import re
from collections.abc import Mapping

import attrs

from wbench import IllegalSolution
from wbench.kit import plural
from wbench_tis100.model import rules
from wbench_tis100.model.program import Instruction, Node
from wbench_tis100.model.rules import CONDITIONAL_JUMPS, MAX_LINE_LENGTH, MAX_LINES, MAX_VALUE, OPERANDS, Op

LINE_END = re.compile(r"\r*\n|\r")

_SIGNATURES = {
    Op.MOV: ("source", "destination"),
    **dict.fromkeys((Op.ADD, Op.SUB, Op.JRO), ("source",)),
    **dict.fromkeys((Op.JMP, *CONDITIONAL_JUMPS), ("label",)),
}
_OPS = dict(Op.__members__)
_LABEL = re.compile(r"[ ,]*([^ ,:]*):")
_NUMBER = re.compile(r"[+-]?[0-9]+")
_FORBIDDEN = re.compile(r"[^ -~]|@")
_SPACES = str.maketrans("\t\xa0", "  ")
_QUOTED_LENGTH = 40


@attrs.frozen
class _Line:
    node: int
    index: int
    text: str
    label: str = ""
    words: tuple[str, ...] = ()

    def refusal(self, cause: str) -> IllegalSolution:
        message = f"Node @{self.node}, line {self.index + 1} ({quote(self.text)}): {cause}."
        return IllegalSolution(message, "parse_error", node=self.node, line=self.index + 1)


def quote(text: str) -> str:
    return repr(text[:_QUOTED_LENGTH] + ("..." if len(text) > _QUOTED_LENGTH else ""))


def assemble(body: str, node: int, clamps_literals: bool = False) -> Node:
    """Read one node's code, or raise `IllegalSolution` with the line and the cause.

    A literal beyond the range of values is refused, or with `clamps_literals` read as the game reads it.
    """
    texts = [text.rstrip(" ") for text in LINE_END.split(body.translate(_SPACES).strip(" \r\n"))]
    if texts == [""]:
        return Node()
    if len(texts) > MAX_LINES:
        cause = f"the node has {len(texts)} lines, counting blank ones, and the limit is {MAX_LINES}"
        raise _Line(node, MAX_LINES, texts[MAX_LINES]).refusal(cause)
    lines = [_split(_Line(node, index, text)) for index, text in enumerate(texts)]
    # The game has only capitals. The reference simulator tells `a` from `A`, so such labels keep their case.
    names = {line.label for line in lines}
    keeps_case = len({name.upper() for name in names}) < len(names)
    lines = [_capitalise(line, keeps_case) for line in lines]
    if clamps_literals:
        lines = [_clamp_literal(line) for line in lines]
    labels = _labels(lines)
    instructions = [_instruction(line, labels) for line in lines if line.words]
    return Node(tuple(line.text for line in lines), tuple(instructions))


def _split(line: _Line) -> _Line:
    if forbidden := _FORBIDDEN.search(line.text):
        character = forbidden[0]
        rule = "it starts a node's header" if character == "@" else "only ASCII is allowed"
        raise line.refusal(f"the character {character!a} cannot be used, even in a comment: {rule}")
    if len(line.text) > MAX_LINE_LENGTH:
        raise line.refusal(
            f"the line has {len(line.text)} characters, counting label, spaces and comment, "
            f"and the limit is {MAX_LINE_LENGTH}"
        )
    code, label = line.text.replace("!", " ", 1).partition("#")[0], ""
    if labelled := _LABEL.match(code):
        code, label = code[labelled.end() :], labelled[1]
    if ":" in code or (labelled and not label):
        raise line.refusal("a colon must directly follow a label, and a line has one label, at its start")
    return _Line(line.node, line.index, line.text, label, tuple(code.replace(",", " ").split()))


def _capitalise(line: _Line, keeps_label_case: bool) -> _Line:
    text = line.text.upper()
    if keeps_label_case:
        code = line.text.partition("#")[0]
        start = code.find(":") + 1
        is_jump = bool(line.words) and _roles(line.words[0]) == ("label",)
        end = code.index(line.words[0], start) + len(line.words[0]) if is_jump else len(text)
        text = line.text[:start] + text[start:end] + line.text[end:]
    return line if text == line.text else _split(_Line(line.node, line.index, text))


def _clamp_literal(line: _Line) -> _Line:
    """Rewrites the text too, since the leaderboard's validator would refuse an export with the original."""
    if len(line.words) < 2 or _roles(line.words[0])[:1] != ("source",):
        return line
    literal = line.words[1]
    if not _NUMBER.fullmatch(literal) or abs(int(literal)) <= MAX_VALUE:
        return line
    clamped = max(-MAX_VALUE, min(int(literal), MAX_VALUE))
    start = line.text.index(line.words[0], line.text.partition("#")[0].find(":") + 1)
    text = line.text[:start] + line.text[start:].replace(literal, str(clamped), 1)
    return _split(_Line(line.node, line.index, text))


def _roles(mnemonic: str) -> tuple[str, ...]:
    return _SIGNATURES.get(_OPS.get(mnemonic.upper(), Op.NOP), ())


def _labels(lines: list[_Line]) -> dict[str, int]:
    """The index of the instruction that each label names. One after the last names the first."""
    size = sum(bool(line.words) for line in lines)
    labels: dict[str, int] = {}
    index = 0
    for line in lines:
        if line.label in labels:
            raise line.refusal(f"the label {line.label} is defined twice in this node")
        if line.label:
            labels[line.label] = index if index < size else 0
        index += bool(line.words)
    return labels


def _instruction(line: _Line, labels: Mapping[str, int]) -> Instruction:
    name, *operands = line.words
    if name not in _OPS:
        raise line.refusal(f"{name} is no instruction; there are {', '.join(_OPS)}")
    roles = _roles(name)
    if len(operands) != len(roles):
        wanted = " and ".join(f"a {role}" for role in roles) or "no operand"
        raise line.refusal(f"{name} takes {wanted}, but has {plural(len(operands), 'operand')} here")
    source = destination = rules.NIL
    number = 0
    for role, word in zip(roles, operands, strict=True):
        if role == "label":
            if word not in labels:
                raise line.refusal(f"the label {word} is not defined in this node")
            number = labels[word]
        elif role == "destination":
            destination = _operand(line, word, role)
        elif _NUMBER.fullmatch(word):
            source, number = rules.NUMBER, int(word)
            if abs(number) > MAX_VALUE:
                raise line.refusal(f"{word} is beyond the limit of -{MAX_VALUE} to {MAX_VALUE}")
        else:
            source = _operand(line, word, role)
    is_breakpoint = "!" in line.text.partition("#")[0]
    return Instruction(_OPS[name], line.index, source, destination, number, is_breakpoint)


def _operand(line: _Line, word: str, role: str) -> int:
    if word == "BAK":
        raise line.refusal("BAK is never an operand; SAV and SWP reach it")
    if word not in OPERANDS:
        choices = ", ".join(["a whole number", *OPERANDS] if role == "source" else OPERANDS)
        raise line.refusal(f"{word} is no {role}; use one of: {choices}")
    return OPERANDS[word]

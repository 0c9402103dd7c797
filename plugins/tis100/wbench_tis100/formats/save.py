"""The game's save files."""

import re
from collections.abc import Sequence
from pathlib import Path

from wbench import IllegalSolution, Puzzle, Skipped, SolutionFormat, Verdict
from wbench_tis100.formats.archive import holder_of
from wbench_tis100.formats.assembler import LINE_END, assemble, quote
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import Board

_HEADER = re.compile(r"[ \t]*([0-9]{1,6})[ \t]*(#.*)?")
_HEADER_LINE = re.compile(r"^\ufeff?[ \t]*@[0-9]+[ \t]*\r?$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t\ufeff]*(?:```+|~~~+)[\w -]*\r?$|^[ \t]*```+(?=@)", re.MULTILINE)
# In a chat, the closing fence touches the last line of code.
_ANY_FENCE = re.compile(rf"{_FENCE.pattern}|(?<!`)```+(?!\S)", re.MULTILINE)
_SANDBOX_SLOT = re.compile(r"USEG[0-9]*\.")


class SaveFormat(SolutionFormat[Program]):
    """One section for each compute node, headed `@0`, `@1` and so on."""

    name = "save"
    game = "tis100"
    suffixes = (".txt", ".md")
    max_bytes = 65_536

    @classmethod
    def check_size(cls, text: str) -> None:
        if len(text) > cls.max_bytes:
            raise IllegalSolution(
                f"The text is longer than the limit of {cls.max_bytes:,} characters.", "too_large"
            )

    def read(self, text: str, puzzle: Puzzle) -> Program:
        self.check_size(text)
        return self.parse(_without_fences(text), puzzle, clamps_literals=True)

    def parse(self, text: str, puzzle: Puzzle, clamps_literals: bool) -> Program:
        count = len(Board.of(puzzle).node_places)
        nodes: dict[int, Node] = {}
        # As in the game, a section ends at the next @ wherever that stands. Text before the first is ignored.
        before, *sections = LINE_END.sub("\n", text).split("@")
        line = before.count("\n") + 1
        for section in sections:
            header, _, body = section.partition("\n")
            number = _node_number(header, line)
            if number in nodes:
                raise _refusal(f"there is a second section for node @{number}", line, node=number)
            if number >= count and body.strip():
                cause = (
                    f"there is no node @{number}. Only compute nodes are numbered, here @0 to @{count - 1}"
                )
                raise _refusal(cause, line, node=number)
            nodes[number] = assemble(body, number, clamps_literals)
            line += section.count("\n")
        return Program(tuple(nodes.get(number, Node()) for number in range(count)))

    def write(self, solution: Program, puzzle: Puzzle) -> str:
        bodies = ("\n".join(node.lines) for node in solution.nodes)
        return "".join(f"@{number}\n{body}\n\n" for number, body in enumerate(bodies))

    def split(self, path: Path) -> Sequence[str]:
        if _SANDBOX_SLOT.match(path.name):
            raise Skipped("This is a sandbox's slot, and a sandbox has no tests.", "sandbox slots")
        return super().split(path)

    def recognises(self, text: str) -> bool:
        return _HEADER_LINE.search(_without_fences(text)) is not None

    def author(self, text: str, path: Path) -> str:
        return holder_of(path)

    def file_name(self, puzzle: Puzzle, verdict: Verdict) -> str:
        name = super().file_name(puzzle, verdict)
        return name.removesuffix(".txt") + f"-{''.join(verdict.flags)}.txt" if verdict.flags else name


def _without_fences(text: str) -> str:
    """Of a text in Markdown, the stretches between fences that hold a header, each on its own lines."""
    if not _FENCE.search(text):
        return text
    stretches = _ANY_FENCE.split(text)
    return "".join(part if _HEADER_LINE.search(part) else "\n" * part.count("\n") for part in stretches)


def _node_number(header: str, line: int) -> int:
    if not (match := _HEADER.fullmatch(header)):
        cause = (
            f"{quote('@' + header)} is no header. An @ starts a node's section, even in a comment, "
            "and only the node's number may follow on that line"
        )
        raise _refusal(cause, line)
    return int(match[1])


def _refusal(cause: str, line: int, **details: int) -> IllegalSolution:
    return IllegalSolution(f"Line {line} of the program: {cause}.", "parse_error", line=line, **details)

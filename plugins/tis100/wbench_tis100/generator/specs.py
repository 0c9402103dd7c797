"""A generated puzzle as a Lua spec for the real game."""

import functools
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from wbench import Puzzle, UsageError
from wbench_tis100.generator import wording
from wbench_tis100.model.graph import Graph, Operation
from wbench_tis100.model.operations import DEFINITIONS
from wbench_tis100.model.puzzles import COMPUTE, DAMAGED, STACK, Board
from wbench_tis100.model.rules import Kind
from wbench_tis100.sandbox.lua import TASK_HEADING

_TILES = {COMPUTE: "TILE_COMPUTE", STACK: "TILE_MEMORY", DAMAGED: "TILE_DAMAGED"}
_STREAMS = {Kind.INPUT: "STREAM_INPUT", Kind.OUTPUT: "STREAM_OUTPUT"}
_DEFINITION = re.compile(r"^local function (\w+).*?^end\n", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"--.*")
_NOT_PLAIN = re.compile(rb'[^ -~]|["\\]')
_BOX_CHARACTERS = 200  # As in the longest descriptions that players write.
_SEE_FILE = "THE FULL TASK IS IN THIS SPEC'S FILE."
_SPEC = """\
{task}

{functions}
function get_name()
  return {name}
end

function get_description()
  return {{
{description}
  }}
end

function get_layout()
  return {{
{layout}
  }}
end

function get_streams()
{body}
  return {{
{streams}
  }}
end
"""


def save_spec(puzzle: Puzzle, folder: Path) -> None:
    """The file's number seeds the fixed tests. The folder may be the game's, so no other spec is replaced."""
    path, spec = folder / f"{Board.of(puzzle).base_seed}.lua", write_spec(puzzle).encode()
    try:
        if path.exists() and path.read_bytes() != spec:
            raise UsageError(f"{path} holds another spec. Choose another folder for --lua.")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(spec)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_spec(puzzle: Puzzle) -> str:
    """That of a graph draws the same test from each seed as the kernel."""
    board = Board.of(puzzle)
    if board.graph is None:
        return board.lua
    steps, shown = board.graph.steps, board.graph.shown
    names = {position: stream.name for position, stream in zip(shown, board.streams, strict=True)}
    body = "\n".join(_assignment(board.graph, position) for position in range(len(steps)))
    variables = [f"s{position}" for position in shown]
    return spec_of(
        puzzle.name, board, wording.summary(steps, names), _functions_used_by(body), body, variables
    )


def spec_of(
    name: str, board: Board, summary: str, functions: str, body: str, variables: Sequence[str]
) -> str:
    """`body` draws a test, and leaves each of the board's streams in one of the `variables`.

    The game's box has room for a summary only, so the task stands in a comment.
    """
    room = _BOX_CHARACTERS - len(_SEE_FILE)
    lines = summary.splitlines() if len(summary) <= room else [textwrap.shorten(summary, room)]
    return _SPEC.format(
        task="\n".join([TASK_HEADING, *(f"-- {line}" for line in board.task.splitlines())]),
        functions=functions,
        name=_quoted(name),
        description="\n".join(f"    {_quoted(line.upper())}," for line in [*lines, _SEE_FILE]),
        layout="\n".join(f"    {', '.join(_TILES[tile] for tile in row)}," for row in board.layout),
        body=body,
        streams="\n".join(
            f"    {{{_STREAMS[stream.kind]}, {_quoted(stream.name)}, {stream.column}, {variable}}},"
            for stream, variable in zip(board.streams, variables, strict=True)
        ),
    )


def _assignment(graph: Graph, position: int) -> str:
    step = graph.steps[position]
    function = step.operation.name.lower()
    if step.operation == Operation.MATCHING and graph.steps[step.sources[0]].operation == Operation.SEQUENCES:
        function = "matching_sequences"
    arguments = [*(f"s{source}" for source in step.sources), *map(str, step.constants)]
    return f"  local s{position} = {function}({', '.join(arguments)})"


@functools.cache
def _definitions() -> dict[str, str]:
    text = Path(__file__).with_name("operations.lua").read_text(encoding="utf-8")
    functions = {match[1]: match[0] for match in _DEFINITION.finditer(text)}
    for operation, definition in DEFINITIONS.items():
        name = operation.name.lower()
        parameters = [*"abc"[: len(definition.reads)], *"km"[: definition.constant_count]]
        functions[name] = f"local function {name}({', '.join(parameters)})\n  return {definition.lua}\nend\n"
    return functions


def _functions_used_by(code: str) -> str:
    """Each function uses only those above it, so one pass from the bottom finds all."""
    used: list[str] = []
    for name, definition in reversed(_definitions().items()):
        if re.search(rf"\b{name}\b", code):
            used.append(definition)
            code += _COMMENT.sub("", definition)
    return "\n".join(reversed(used))


def _quoted(text: str) -> str:
    """A suite's file is the user's, and its words must stay words in Lua."""
    escaped = _NOT_PLAIN.sub(lambda match: b"\\%03d" % match[0][0], text.encode(errors="replace"))
    return f'"{escaped.decode()}"'

"""A generated puzzle as a Lua spec for the real game. It draws the same test from each seed as the kernel."""

import functools
import re
from pathlib import Path

from wbench import Puzzle, UsageError
from wbench_tis100.model.graph import Graph, Operation
from wbench_tis100.model.puzzles import COMPUTE, DAMAGED, STACK, Board
from wbench_tis100.model.rules import Kind

_TILES = {COMPUTE: "TILE_COMPUTE", STACK: "TILE_MEMORY", DAMAGED: "TILE_DAMAGED"}
_STREAMS = {Kind.INPUT: "STREAM_INPUT", Kind.OUTPUT: "STREAM_OUTPUT"}
_DEFINITION = re.compile(r"^local function (\w+).*?^end\n", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"--.*")
_NOT_PLAIN = re.compile(rb'[^ -~]|["\\]')
_SPEC = """\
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
{steps}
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
    board = Board.of(puzzle)
    assert board.graph
    steps = "\n".join(_assignment(board.graph, position) for position in range(len(board.graph.steps)))
    return _SPEC.format(
        functions=_functions_used_by(steps),
        name=_quoted(puzzle.name),
        description="\n".join(f"    {_quoted(line)}," for line in board.task.splitlines()),
        layout="\n".join(f"    {', '.join(_TILES[tile] for tile in row)}," for row in board.layout),
        steps=steps,
        streams="\n".join(
            f"    {{{_STREAMS[stream.kind]}, {_quoted(stream.name)}, {stream.column}, s{position}}},"
            for stream, position in zip(board.streams, board.graph.shown, strict=True)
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
    return {match[1]: match[0] for match in _DEFINITION.finditer(text)}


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

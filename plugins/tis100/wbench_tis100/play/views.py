"""Puzzles, machines and scores as text."""

import itertools
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from wbench import Puzzle, Score
from wbench.kit import plural
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import STACK, Board, Stream
from wbench_tis100.model.rules import HEIGHT, LAST, OPERAND_NAMES, SIDES, STEPS, UNSET, WIDTH, Kind, Mode
from wbench_tis100.sim.failures import describe_values
from wbench_tis100.sim.machine import Machine, NodeState, StreamState
from wbench_tis100.testgen.generate import values_of

_KINDS = {Kind.INPUT: "input", Kind.OUTPUT: "expected output", Kind.IMAGE: "expected image"}
_VALUES_AHEAD = 6


def describe_puzzle(puzzle: Puzzle, board: Board) -> str:
    names = _place_names(board)
    columns = range(len(board.layout[0]))
    grid = [[names.get((y, x), "") for x in columns] for y in range(-1, len(board.layout) + 1)]
    ports = [
        [f"@{number}", *(_reachable(names.get((y + down, x + right))) for down, right in STEPS)]
        for number, (y, x) in enumerate(board.node_places)
    ]
    return "\n\n".join(
        [
            f"{puzzle.id} {puzzle.name}",
            board.task,
            "Grid, with inputs above and outputs below (@n is a compute node):\n" + _table(grid),
            "What each port leads to:\n"
            + _table([["node", *(OPERAND_NAMES[side] for side in SIDES)], *ports]),
        ]
    )


def describe_test(board: Board, test: Values, title: str) -> str:
    lines = [title]
    for stream, row in zip(board.streams, test, strict=True):
        values, heading = values_of(row), f"{stream.name} ({_KINDS[stream.kind]})"
        if stream.kind == Kind.IMAGE:
            lines += [f"{heading}, one digit per pixel:", *_image_rows(values)]
        else:
            lines.append(f"{heading}: {describe_values(values)}")
    return "\n".join(lines)


def describe_program(program: Program) -> str:
    """As a save without its empty sections, so that it can be loaded again."""
    sections = [
        "\n".join([f"@{number}", *node.lines]) for number, node in enumerate(program.nodes) if node.lines
    ]
    return "\n\n".join(sections) or "(empty)"


def describe_changes(new: Program, old: Program) -> str:
    """Each node that differs, old beside new. A mark stands between lines that differ."""
    sections, same = [], []
    for number, (before, after) in enumerate(zip(old.nodes, new.nodes, strict=True)):
        if old.key[number] != new.key[number]:
            sections.append(_table([[f"@{number} old", "", f"@{number} new"], *_side_by_side(before, after)]))
        elif after.instructions:
            same.append(f"@{number}")
    if not sections:
        return "The two run the same code."
    return "\n\n".join([*sections, f"Unchanged: {', '.join(same)}"] if same else sections)


def _side_by_side(old: Node, new: Node) -> Iterator[list[str]]:
    before, after = ([node.lines[each.line].strip() for each in node.instructions] for node in (old, new))
    matcher = SequenceMatcher(None, list(map(_words, before)), list(map(_words, after)))
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        for left, right in itertools.zip_longest(before[start:stop], after[new_start:new_stop], fillvalue=""):
            yield [left, _mark(left, right, tag == "equal"), right]


def _words(line: str) -> tuple[str, ...]:
    """A line's instruction, without its label, comment and spacing."""
    return tuple(line.partition("#")[0].rpartition(":")[2].replace(",", " ").split())


def _mark(left: str, right: str, is_same: bool) -> str:
    if not (left and right):
        return "-" if left else "+"
    return "" if is_same else "|"


def describe_state(machine: Machine) -> str:
    """Every node, stack and stream."""
    names = _place_names(machine.board)
    rows = [["node", "line", "instruction", "ACC", "BAK", "LAST", "state"]]
    for node in machine.nodes():
        line = node.instruction.line
        registers = [str(node.acc), str(node.bak), OPERAND_NAMES[node.last] if node.last else "-"]
        code = machine.program.nodes[node.number].lines[line].strip()
        rows.append([f"@{node.number}", str(line + 1), code, *registers, _activity(node)])
    lines = [_table(rows) if len(rows) > 1 else "No node has an instruction."]
    lines += [
        f"{names[place]}, bottom first: {describe_values(values)}"
        for place, values in machine.stacks().items()
    ]
    lines += map(_stream_state, machine.board.streams, machine.streams())
    return "\n".join(lines)


def describe_profile(machine: Machine) -> str:
    rows = [
        [f"@{node.number}", *(f"{cycles / machine.cycle:.0%}" for cycles in node.cycles_by_mode)]
        for node in machine.nodes()
    ]
    return _table([["node", "running", "blocked reading", "blocked writing"], *rows])


def describe_score(score: Score) -> str:
    """As the community writes it, such as 84/5/9."""
    return "/".join(f"{value:.0f}" for value in score.values())


def _place_names(board: Board) -> dict[tuple[int, int], str]:
    names, stacks = {}, 0
    for y, row in enumerate(board.layout):
        for x, tile in enumerate(row):
            stacks += tile == STACK
            names[y, x] = f"stack {stacks}" if tile == STACK else "damaged"
    names |= {place: f"@{number}" for number, place in enumerate(board.node_places)}
    return names | {board.place_of(stream): stream.name for stream in board.streams}


def _reachable(name: str | None) -> str:
    return "-" if name in (None, "damaged") else str(name)


def _activity(node: NodeState) -> str:
    if node.offer:
        return f"waiting to write {node.value} to {OPERAND_NAMES[node.offer]}"
    if node.mode == Mode.READING:
        source = node.last if node.instruction.source == LAST else node.instruction.source
        return f"waiting to read {OPERAND_NAMES[source]}"
    return "ready"


def _stream_state(stream: Stream, state: StreamState) -> str:
    count = len(state.done)
    progress = f"{stream.name}: {count} of {len(state.values)}"
    ahead = describe_values(state.values[count : count + _VALUES_AHEAD])
    if stream.kind == Kind.INPUT:
        return f"{progress} read: {describe_values(state.done)}; next: {ahead}"
    if stream.kind == Kind.OUTPUT:
        expected = (
            ""
            if state.done == state.values[:count]
            else f"; expected: {describe_values(state.values[:count])}"
        )
        return f"{progress} written: {describe_values(state.done)}{expected}; next expected: {ahead}"
    x, y = ("unset" if coordinate == UNSET else coordinate for coordinate in state.cursor)
    rows = [
        [str(row), drawn, wanted, "" if drawn == wanted else "<"]
        for row, (drawn, wanted) in enumerate(
            zip(_image_rows(state.done), _image_rows(state.values), strict=True)
        )
    ]
    heading = f"{stream.name}: {plural(state.missing, 'wrong pixel')}; cursor x {x}, y {y}"
    return f"{heading}\n{_table([['y', 'drawn', 'expected', ''], *rows])}"


def _image_rows(pixels: Sequence[int]) -> list[str]:
    return ["".join(map(str, pixels[y * WIDTH : (y + 1) * WIDTH])) for y in range(HEIGHT)]


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(f"  {line.rstrip()}" for line in lines if line.strip())

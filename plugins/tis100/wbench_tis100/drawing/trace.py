"""Overlays for a board's picture that replay its first test."""

from collections.abc import Iterator

from wbench import Puzzle, Trace
from wbench.kit import Box, Label, Shape
from wbench_tis100.drawing.board import draw_board
from wbench_tis100.drawing.layout import (
    ACCENT,
    ALERT,
    CODE_WIDTH,
    GAP,
    LINE,
    LINES_PER_REGISTER,
    MARGIN,
    PADDING,
    PIXEL,
    TILE_HEIGHT,
    TILE_WIDTH,
    VALUES_SHOWN,
    Layout,
    image_shapes,
    line_y,
    value_y,
)
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import Board, Stream
from wbench_tis100.model.rules import (
    DOWN,
    HEIGHT,
    LEFT,
    OPERAND_NAMES,
    RIGHT,
    UP,
    Kind,
    MachineOutcome,
    Mode,
)
from wbench_tis100.sim.failures import describe_outcome
from wbench_tis100.sim.machine import Machine, NodeState, StreamState
from wbench_tis100.testgen.generate import fixed_tests

_CAPTION_Y = 40
_VALUE_WIDTH = 36
_HIGHLIGHT = f"{ACCENT}4d"  # Translucent.
_HIGHLIGHT_INSET = 2
_OFFER_SIZE = 11
# Each side's arrow, and where an offer stands from its tile's corner: in the gap on that side, and off
# centre so that two facing offers stay apart.
_OFFERS = {
    LEFT: ("←", 1 - GAP, TILE_HEIGHT // 2 - LINE),
    RIGHT: ("→", TILE_WIDTH + 1, TILE_HEIGHT // 2 + LINE),
    UP: ("↑", TILE_WIDTH // 2, -GAP // 2),
    DOWN: ("↓", TILE_WIDTH * 3 // 4, TILE_HEIGHT + GAP // 2),
}


def record_trace(puzzle: Puzzle, program: Program, max_frames: int) -> Trace:
    """The first test from its start, one frame a cycle."""
    board = Board.of(puzzle)
    layout, machine = Layout(board), Machine(board, program, fixed_tests(board)[0])
    frames = []
    for _ in range(max_frames):
        caption = f"Test 1: {describe_outcome(machine)}"
        shapes = [Label(MARGIN, _CAPTION_Y, caption, ACCENT), *_state(layout, machine)]
        frames.append(layout.picture(shapes, caption))
        if machine.outcome != MachineOutcome.UNDECIDED:
            break
        machine.run(1)
    return Trace(draw_board(puzzle, program), tuple(frames))


def _state(layout: Layout, machine: Machine) -> Iterator[Shape]:
    places = layout.board.node_places
    for node in machine.nodes():
        yield from _node_state(*layout.corner(*places[node.number]), node)
    for place, values in machine.stacks().items():
        x, y = layout.corner(*place)
        for line, value in enumerate(values, 1):
            yield Label(x + PADDING, y + line_y(line), f"{value:4}", ACCENT)
    for stream, x, state in zip(layout.board.streams, layout.stream_xs, machine.streams(), strict=True):
        yield from _stream_state(stream, x, state)


def _node_state(x: int, y: int, node: NodeState) -> Iterator[Shape]:
    code_y = y + line_y(node.instruction.line + 1)
    yield _highlight(x + _HIGHLIGHT_INSET, code_y, CODE_WIDTH - 2 * _HIGHLIGHT_INSET)
    mode = "WRITE" if node.offer else "READ" if node.mode == Mode.READING else "RUN"
    for index, value in enumerate((node.acc, node.bak, OPERAND_NAMES[node.last] if node.last else "-", mode)):
        yield Label(x + CODE_WIDTH + PADDING, y + line_y(LINES_PER_REGISTER * index + 1), str(value), ACCENT)
    for side, (arrow, offset_x, offset_y) in _OFFERS.items():
        if node.offer & side:
            yield Label(x + offset_x, y + offset_y, f"{arrow}{node.value}", ACCENT, _OFFER_SIZE)


def _stream_state(stream: Stream, x: int, state: StreamState) -> Iterator[Shape]:
    if stream.kind == Kind.IMAGE:
        below_target = value_y(0) + HEIGHT * PIXEL + 2 * LINE
        yield Label(x, below_target, "DRAWN", ACCENT)
        yield from image_shapes(x, below_target + LINE, state.done)
        return
    if len(state.done) < min(len(state.values), VALUES_SHOWN):
        yield _highlight(x - _HIGHLIGHT_INSET, value_y(len(state.done)), _VALUE_WIDTH)
    if stream.kind == Kind.OUTPUT:
        for index, value in enumerate(state.done[:VALUES_SHOWN]):
            text, colour = (f"{value:4}", ACCENT) if value == state.values[index] else (f"{value:4}!", ALERT)
            yield Label(x + _VALUE_WIDTH, value_y(index), text, colour)


def _highlight(x: int, middle_y: int, width: int) -> Box:
    return Box(x, middle_y - LINE // 2, width, LINE, _HIGHLIGHT)

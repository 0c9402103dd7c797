"""The picture of a program on its grid, beside its first test."""

from collections.abc import Iterator, Sequence

from wbench import Image, Puzzle
from wbench.kit import Box, Label, Shape
from wbench_tis100.drawing.layout import (
    ALERT,
    CODE_WIDTH,
    COLUMN_WIDTHS,
    DIM,
    GAP,
    INK,
    LINES_PER_REGISTER,
    MARGIN,
    PADDING,
    PAPER,
    REGISTERS,
    TILE_HEIGHT,
    TILE_WIDTH,
    VALUES_SHOWN,
    Layout,
    image_shapes,
    line_y,
    value_y,
)
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import COMPUTE, STACK, Board, Stream
from wbench_tis100.model.rules import Kind
from wbench_tis100.testgen.generate import fixed_tests, values_of

_TITLE_Y = 18
_TITLE_SIZE = 16
_CHARACTER_WIDTH = 8


def draw_board(puzzle: Puzzle, program: Program | None) -> Image:
    board = Board.of(puzzle)
    layout, title = Layout(board), f"{puzzle.id} {puzzle.name}"
    shapes: list[Shape] = [Label(MARGIN, _TITLE_Y, title, size=_TITLE_SIZE)]
    for stream, x, row in zip(board.streams, layout.stream_xs, fixed_tests(board)[0], strict=True):
        shapes += _stream(layout, stream, x, values_of(row))
    places = board.node_places
    for row, tiles in enumerate(board.layout):
        for column, tile in enumerate(tiles):
            x, y = layout.corner(row, column)
            if tile == COMPUTE:
                number = places.index((row, column))
                shapes += _node(x, y, number, program.nodes[number] if program else Node())
            else:
                heading, colour = ("STACK", INK) if tile == STACK else ("DAMAGED", ALERT)
                shapes.append(Box(x, y, TILE_WIDTH, TILE_HEIGHT, None, outline=colour))
                shapes.append(Label(x + PADDING, y + line_y(0), heading, colour))
    return layout.picture(shapes, title, PAPER)


def _stream(layout: Layout, stream: Stream, x: int, values: Sequence[int]) -> Iterator[Shape]:
    row_below_port = 0 if stream.kind == Kind.INPUT else len(layout.board.layout)
    port_x, port_y = layout.corner(row_below_port, stream.column)
    yield Label(port_x + PADDING, port_y - GAP // 2, f"↓ {stream.name}")
    yield Label(x, value_y(-1), stream.name[: COLUMN_WIDTHS[stream.kind] // _CHARACTER_WIDTH])
    if stream.kind == Kind.IMAGE:
        yield from image_shapes(x, value_y(0), values)
        return
    for index, value in enumerate(values[:VALUES_SHOWN]):
        yield Label(x, value_y(index), f"{value:4}", DIM)


def _node(x: int, y: int, number: int, node: Node) -> Iterator[Shape]:
    yield Box(x, y, TILE_WIDTH, TILE_HEIGHT, None, outline=INK if node.instructions else DIM)
    yield Label(x + PADDING, y + line_y(0), f"@{number}", DIM)
    for line, text in enumerate(node.lines, 1):
        yield Label(x + PADDING, y + line_y(line), text)
    if node.instructions:
        yield Box(x + CODE_WIDTH, y, TILE_WIDTH - CODE_WIDTH, TILE_HEIGHT, None, outline=DIM)
        for index, register in enumerate(REGISTERS):
            yield Label(x + CODE_WIDTH + PADDING, y + line_y(LINES_PER_REGISTER * index), register, DIM)

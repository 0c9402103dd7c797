"""Pictures as SVG: a program on its grid beside its first test, and overlays that replay that test."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from xml.sax.saxutils import escape

from wbench import Image, Puzzle, Trace
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import COMPUTE, STACK, Board, Stream
from wbench_tis100.model.rules import BLACK, HEIGHT, MAX_LINES, SIDES, WIDTH, Kind, Mode, Outcome
from wbench_tis100.play.views import OPERAND_NAMES, describe_outcome
from wbench_tis100.sim.machine import Machine, NodeState, StreamState
from wbench_tis100.sim.wiring import STEPS
from wbench_tis100.testgen.generate import fixed_tests, values_of

_LINE = 14
_MARGIN = 16
_HEADER = 56
_CODE_WIDTH = 142
_TILE_WIDTH = 196
_TILE_HEIGHT = (MAX_LINES + 1) * _LINE + 12
_GAP = 36
_COLUMN_WIDTHS = {Kind.INPUT: 60, Kind.OUTPUT: 88, Kind.IMAGE: 196}
_PIXEL = 6
_VALUES_SHOWN = 54

_PAPER, _INK, _DIM, _ACCENT, _ALERT = "#101216", "#e6e6e6", "#8b93a1", "#ffd166", "#ff6b6b"
_PALETTE = ("#000", "#464646", "#9c9c9c", "#fbfbfb", "#c00a0a")
_ARROWS = dict(zip(SIDES, "←→↑↓", strict=True))


class _Sheet:
    """Where things are in a board's pictures: the streams on the left, the grid on the right."""

    def __init__(self, board: Board) -> None:
        self.board = board
        widths = (_COLUMN_WIDTHS[stream.kind] for stream in board.streams)
        *self.stream_xs, self.grid_x = itertools.accumulate(widths, initial=_MARGIN)
        self.width = self.grid_x + len(board.layout[0]) * (_TILE_WIDTH + _GAP)
        self.height = max(self.corner(len(board.layout), 0)[1], self.value_y(_VALUES_SHOWN)) + _MARGIN

    def corner(self, row: int, column: int) -> tuple[int, int]:
        x = self.grid_x + _GAP // 2 + column * (_TILE_WIDTH + _GAP)
        return x, _HEADER + _GAP + row * (_TILE_HEIGHT + _GAP)

    def value_y(self, index: int) -> int:
        return _HEADER + _GAP + (index + 1) * _LINE

    def picture(self, parts: Iterable[str], caption: str) -> Image:
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}" '
            f'viewBox="0 0 {self.width} {self.height}" font-family="monospace" font-size="12" '
            f'fill="{_INK}"><style>text{{white-space:pre}}</style>{"".join(parts)}</svg>'
        )
        return Image(svg.encode(errors="replace"), "image/svg+xml", caption)


def draw_board(puzzle: Puzzle, program: Program | None) -> Image:
    sheet = _Sheet(Board.of(puzzle))
    title = f"{puzzle.id} {puzzle.name}"
    parts = [_box(0, 0, sheet.width, sheet.height, _PAPER), _text(_MARGIN, 24, title, size=16)]
    for stream, x, row in zip(sheet.board.streams, sheet.stream_xs, fixed_tests(sheet.board)[0], strict=True):
        parts += _stream(sheet, stream, x, values_of(row))
    places = sheet.board.node_places
    for row, tiles in enumerate(sheet.board.layout):
        for column, tile in enumerate(tiles):
            x, y = sheet.corner(row, column)
            if tile == COMPUTE:
                number = places.index((row, column))
                parts += _node(x, y, number, program.nodes[number] if program else Node())
            else:
                label, colour = ("STACK", _INK) if tile == STACK else ("DAMAGED", _ALERT)
                parts += [
                    _outline(x, y, _TILE_WIDTH, _TILE_HEIGHT, colour),
                    _text(x + 6, y + _LINE, label, colour),
                ]
    return sheet.picture(parts, title)


def record_trace(puzzle: Puzzle, program: Program, max_frames: int) -> Trace:
    """The first test from its start, one frame a cycle."""
    sheet = _Sheet(Board.of(puzzle))
    machine = Machine(sheet.board, program, fixed_tests(sheet.board)[0])
    frames = []
    for _ in range(max_frames):
        caption = f"Test 1: {describe_outcome(machine)}"
        frames.append(sheet.picture([_text(_MARGIN, 44, caption, _ACCENT), *_state(sheet, machine)], caption))
        if machine.outcome != Outcome.UNDECIDED:
            break
        machine.run(1)
    return Trace(draw_board(puzzle, program), tuple(frames))


def _stream(sheet: _Sheet, stream: Stream, x: int, values: Sequence[int]) -> Iterator[str]:
    port_x, port_y = sheet.corner(0 if stream.kind == Kind.INPUT else len(sheet.board.layout), stream.column)
    yield _text(port_x + 6, port_y - _LINE, f"↓ {stream.name}")
    yield _text(x, sheet.value_y(-1), stream.name[: _COLUMN_WIDTHS[stream.kind] // 8])
    if stream.kind == Kind.IMAGE:
        yield from _image(x, sheet.value_y(0), values)
        return
    for index, value in enumerate(values[:_VALUES_SHOWN]):
        yield _text(x, sheet.value_y(index), f"{value:4}", _DIM)


def _node(x: int, y: int, number: int, node: Node) -> Iterator[str]:
    yield _outline(x, y, _TILE_WIDTH, _TILE_HEIGHT, _INK if node.instructions else _DIM)
    yield _text(x + 6, y + _LINE, f"@{number}", _DIM)
    for index, line in enumerate(node.lines):
        yield _text(x + 6, y + (index + 2) * _LINE, line)
    if node.instructions:
        yield _outline(x + _CODE_WIDTH, y, _TILE_WIDTH - _CODE_WIDTH, _TILE_HEIGHT, _DIM)
        for index, register in enumerate(("ACC", "BAK", "LAST", "MODE")):
            yield _text(x + _CODE_WIDTH + 6, y + (3 * index + 1) * _LINE, register, _DIM)


def _state(sheet: _Sheet, machine: Machine) -> Iterator[str]:
    places = sheet.board.node_places
    for node in machine.nodes():
        yield from _node_state(*sheet.corner(*places[node.number]), node)
    for place, values in machine.stacks().items():
        x, y = sheet.corner(*place)
        yield from (
            _text(x + 6, y + (i + 2) * _LINE, f"{value:4}", _ACCENT) for i, value in enumerate(values)
        )
    for stream, x, state in zip(sheet.board.streams, sheet.stream_xs, machine.streams(), strict=True):
        yield from _stream_state(sheet, stream, x, state)


def _node_state(x: int, y: int, node: NodeState) -> Iterator[str]:
    yield _highlight(x + 2, y + (node.instruction.line + 2) * _LINE, _CODE_WIDTH - 4)
    mode = "WRITE" if node.offer else "READ" if node.mode == Mode.READING else "RUN"
    for index, value in enumerate((node.acc, node.bak, OPERAND_NAMES[node.last] if node.last else "-", mode)):
        yield _text(x + _CODE_WIDTH + 6, y + (3 * index + 2) * _LINE, str(value), _ACCENT)
    for side, (down, right) in zip(SIDES, STEPS, strict=True):
        if node.offer & side:
            # In the gap on that side, off centre so that two facing offers stay apart.
            gap_x = x + _TILE_WIDTH // 2 + right * (_TILE_WIDTH + _GAP) // 2 + 50 * abs(down) + 20 * down
            gap_y = y + _TILE_HEIGHT // 2 + down * (_TILE_HEIGHT + _GAP) // 2 + 10 * right
            yield _text(gap_x - _GAP // 2 + 1, gap_y + 4, f"{_ARROWS[side]}{node.value}", _ACCENT, size=11)


def _stream_state(sheet: _Sheet, stream: Stream, x: int, state: StreamState) -> Iterator[str]:
    if stream.kind == Kind.IMAGE:
        y = sheet.value_y(2) + HEIGHT * _PIXEL
        yield _text(x, y, "DRAWN", _ACCENT)
        yield from _image(x, y + _LINE, state.done)
        return
    if len(state.done) < min(len(state.values), _VALUES_SHOWN):
        yield _highlight(x - 2, sheet.value_y(len(state.done)), 36)
    if stream.kind == Kind.OUTPUT:
        for index, value in enumerate(state.done[:_VALUES_SHOWN]):
            right = value == state.values[index]
            yield _text(
                x + 36, sheet.value_y(index), f"{value:4}{'' if right else '!'}", _ACCENT if right else _ALERT
            )


def _image(x: int, y: int, pixels: Sequence[int]) -> Iterator[str]:
    """One path for each colour, made of its horizontal runs."""
    yield _box(x, y, WIDTH * _PIXEL, HEIGHT * _PIXEL, _PALETTE[BLACK])
    paths: dict[int, str] = {}
    for row in range(HEIGHT):
        start = 0
        for colour, run in itertools.groupby(pixels[row * WIDTH : (row + 1) * WIDTH]):
            length = len(list(run))
            if colour != BLACK:
                paths[colour] = paths.get(colour, "") + f"M{start} {row}h{length}v1h-{length}z"
            start += length
    for colour, path in paths.items():
        yield f'<path transform="translate({x} {y}) scale({_PIXEL})" fill="{_PALETTE[colour]}" d="{path}"/>'
    yield _outline(x - 1, y - 1, WIDTH * _PIXEL + 2, HEIGHT * _PIXEL + 2, _DIM)


def _text(x: int, y: int, text: str, colour: str = _INK, size: int | None = None) -> str:
    style = f' fill="{colour}"' * (colour != _INK) + f' font-size="{size}"' * bool(size)
    return f'<text x="{x}" y="{y}"{style}>{escape("".join(filter(str.isprintable, text)))}</text>'


def _box(x: int, y: int, width: int, height: int, colour: str, style: str = "") -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"{style}/>'


def _outline(x: int, y: int, width: int, height: int, colour: str) -> str:
    return _box(x, y, width, height, "none", f' stroke="{colour}"')


def _highlight(x: int, baseline: int, width: int) -> str:
    return _box(x, baseline - _LINE + 3, width, _LINE, _ACCENT, ' opacity=".3"')

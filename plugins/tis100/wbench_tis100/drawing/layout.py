"""Sizes, colours and places that a board's picture and its trace share. Units are pixels."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from wbench import Image
from wbench.kit import Box, Canvas, RawSvg, Shape, TextStyle
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import BLACK, HEIGHT, MAX_LINES, WIDTH, Kind

LINE = 14  # From one line of text to the next.
MARGIN = 16
PADDING = 6  # From a tile's edge to its text.
GAP = 36  # Between tiles.
CODE_WIDTH = 142
TILE_WIDTH = 196
TILE_HEIGHT = (MAX_LINES + 1) * LINE + 2 * PADDING
COLUMN_WIDTHS = {Kind.INPUT: 60, Kind.OUTPUT: 88, Kind.IMAGE: 196}
PIXEL = 6
VALUES_SHOWN = 54
REGISTERS = ("ACC", "BAK", "LAST", "MODE")
LINES_PER_REGISTER = 3  # Its name, its value and a blank.
_HEADER_HEIGHT = 56

PAPER, INK, DIM, ACCENT, ALERT = "#101216", "#e6e6e6", "#8b93a1", "#ffd166", "#ff6b6b"
_PALETTE = ("#000000", "#464646", "#9c9c9c", "#fbfbfb", "#c00a0a")
_TEXT = TextStyle(INK, size=12, anchor="start", font="monospace")


class Layout:
    """Where things are in a board's pictures: the streams on the left, the grid on the right."""

    def __init__(self, board: Board) -> None:
        self.board = board
        widths = (COLUMN_WIDTHS[stream.kind] for stream in board.streams)
        *self.stream_xs, self._grid_x = itertools.accumulate(widths, initial=MARGIN)
        self._width = self._grid_x + len(board.layout[0]) * (TILE_WIDTH + GAP)
        self._height = max(self.corner(len(board.layout), 0)[1], value_y(VALUES_SHOWN)) + MARGIN

    def corner(self, row: int, column: int) -> tuple[int, int]:
        """A tile's top left."""
        x = self._grid_x + GAP // 2 + column * (TILE_WIDTH + GAP)
        return x, _HEADER_HEIGHT + GAP + row * (TILE_HEIGHT + GAP)

    def picture(self, shapes: Iterable[Shape], caption: str, background: str | None = None) -> Image:
        return Canvas(self._width, self._height, list(shapes), background, _TEXT).svg(caption)


def line_y(line: int) -> int:
    """The middle of a line of text, from the top of its tile. Line 0 is the tile's heading."""
    return line * LINE + (LINE + PADDING) // 2


def value_y(index: int) -> int:
    """The middle of a stream's value."""
    return _HEADER_HEIGHT + GAP + line_y(index)


def image_shapes(x: int, y: int, pixels: Sequence[int]) -> Iterator[Shape]:
    """An image output, as one path for each colour, made of its horizontal runs."""
    yield Box(x - 1, y - 1, WIDTH * PIXEL + 2, HEIGHT * PIXEL + 2, _PALETTE[BLACK], outline=DIM)
    paths: dict[int, str] = {}
    for row in range(HEIGHT):
        start = 0
        for colour, run in itertools.groupby(pixels[row * WIDTH : (row + 1) * WIDTH]):
            length = len(list(run))
            if colour != BLACK:
                paths[colour] = paths.get(colour, "") + f"M{start} {row}h{length}v1h-{length}z"
            start += length
    transform = f"translate({x} {y}) scale({PIXEL})"
    for colour, path in paths.items():
        yield RawSvg(f'<path transform="{transform}" fill="{_PALETTE[colour]}" d="{path}"/>')

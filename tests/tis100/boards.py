"""Small boards with hand-made tests, for the rules that no built-in puzzle reaches."""

import numpy as np

from wbench import Puzzle
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import END, PIXELS, WINDOW


def build(layout, text, **streams):
    """`streams` is any of inputs, outputs and images, each a list of columns."""
    named = {kind: {f"{kind}{column}": column for column in columns} for kind, columns in streams.items()}
    puzzle = Puzzle("test", {"layout": layout.split("/"), "task": "", "base_seed": 0, **named})
    return Board.of(puzzle), SaveFormat().read(text, puzzle)


def make_test(*streams):
    test = np.full((len(streams), PIXELS + WINDOW), END, np.int16)
    for row, values in zip(test, streams, strict=True):
        row[: len(values)] = values
    return test

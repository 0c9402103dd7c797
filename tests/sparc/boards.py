"""Small boards and ways to play them, for the tests."""

import json

from wbench import Episode, EpisodeSpec
from wbench_sparc import Sparc
from wbench_sparc.formats.records import read_record
from wbench_sparc.model.board import read_board
from wbench_sparc.model.walk import OFFSETS

# The line must pass the dot between the stones. This is the shorter of two solutions.
STONES = "S + + + + / + o-R . o-B + / + + + + E"
STONES_SOLUTION = ((0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (3, 2), (4, 2))


def rows(text):
    return [row.split() for row in text.split("/")]


def board(text):
    return read_board(rows(text))


def record(text=STONES, **fields):
    return {"id": "one", "puzzle_array": rows(text)} | fields


def puzzle(text=STONES, **fields):
    return read_record(record(text, **fields))


def episode(text=STONES, sink=None, **options):
    return Episode(EpisodeSpec(Sparc.configure(options), puzzle(text)), sink)


def line(start, moves):
    """The points that the letters r, u, l and d lead through."""
    points = [start]
    for move in moves:
        dx, dy = OFFSETS["ruld".index(move)]
        points.append((points[-1][0] + dx, points[-1][1] + dy))
    return tuple(points)


def listed_solutions(entry):
    return [tuple((point["x"], point["y"]) for point in solution["path"]) for solution in entry["solutions"]]


def read_lines(path):
    return [json.loads(text) for text in path.read_text().splitlines()]


def write_lines(path, *entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tests.tis100.programs import EACH_PUZZLE, PUZZLES
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import END, SKIPPED, Kind
from wbench_tis100.testgen.generate import generate, values_of

with Path(__file__).with_name("digests.tsv").open(newline="") as file:
    DIGESTS = {row["puzzle"]: row for row in csv.DictReader(file, delimiter="\t")}  # From TIS-100-CXX.
NUMERALS = np.array([str(value) for value in (*range(1000), *range(-999, 0))], object)


def digest(board, seeds):
    lines = []
    for seed, test in zip(seeds, generate(board, seeds), strict=True):
        streams = ["skip"] if test[0, 0] == SKIPPED else [",".join(NUMERALS[row[row != END]]) for row in test]
        lines.append(f"{seed}:{'|'.join(streams)}\n")
    return hashlib.sha256("".join(lines).encode()).hexdigest()


@pytest.mark.parametrize("puzzle", EACH_PUZZLE)
def test_generators_match_the_reference_digests(puzzle):
    board = Board.of(PUZZLES[puzzle])
    assert digest(board, range(2000)) == DIGESTS[puzzle]["seeds_0_to_1999"]
    assert digest(board, [2654435761 * k % 2**32 for k in range(500)]) == DIGESTS[puzzle]["spread_seeds"]


@pytest.mark.parametrize("puzzle", EACH_PUZZLE)
def test_puzzles_match_the_reference_vectors(puzzle, shared):
    vectors = json.loads((shared / f"tis100/vectors/{puzzle}.json").read_text())
    board = Board.of(PUZZLES[puzzle])
    streams = [{"name": s.name, "kind": s.kind.name.lower(), "column": s.column} for s in board.streams]
    assert (list(board.layout), streams) == (vectors["layout"], vectors["streams"])
    assert board.fixed_seeds == [test["seed"] for test in vectors["fixed"]]
    assert list(board.extra_seeds) == vectors["leaderboard_extra_seeds"]
    for vector in vectors["fixed"] + vectors["random"] + vectors["edge"]:
        [test] = generate(board, [vector["seed"]])
        assert (test[0, 0] == SKIPPED) == (vector["values"] is None)
        for stream, row in zip(board.streams, test, strict=True):
            if vector["values"] is not None:
                want = vector["values"][stream.name]
                assert values_of(row) == (
                    list(map(int, "".join(want))) if stream.kind == Kind.IMAGE else want
                )


def test_suites_partition_the_benchmark():
    sizes = {suite: len(Tis100().puzzles(suite)) for suite in Tis100.suites}
    assert (sizes["benchmark"], sizes["all"]) == (55, 56)
    assert sizes["easy"] + sizes["medium"] + sizes["hard"] == 55
    assert (sizes["campaign"], sizes["tis-net"], sizes["tournament"]) == (22, 25, 8)


def test_time_limits_follow_difficulty():
    limits = {(puzzle.groups["difficulty"], puzzle.minutes) for puzzle in Tis100().puzzles("benchmark")}
    assert limits == {("easy", 10), ("medium", 30), ("hard", 45)}


@pytest.mark.parametrize("puzzle", PUZZLES.values(), ids=PUZZLES)
def test_a_task_names_its_numeric_outputs(puzzle):
    board = Board.of(puzzle)
    assert all(stream.name in board.task for stream in board.streams if stream.kind == Kind.OUTPUT)
    assert puzzle.groups["mechanic"]

import json
from pathlib import Path

import pytest

from tests.tis100.graphs import INDEXED, puzzle_of
from tests.tis100.programs import ECHO_STREAMS, spec
from wbench import UsageError, load_suite, verify_text
from wbench_tis100 import Tis100
from wbench_tis100.model.graph import Operation, Step
from wbench_tis100.model.puzzles import Board

PUZZLE = puzzle_of([*INDEXED, Step(Operation.LOOKUP, (0, 1))])
INDEX, TABLE, LOOKUP = PUZZLE.data["graph"]["steps"]


def load(path, **changes):
    path.write_text(json.dumps({"game": "tis100", "id": PUZZLE.id, "data": {**PUZZLE.data, **changes}}))
    return load_suite(Tis100(), path)


def graph(*steps, shown=(0, 1, 2)):
    return {"graph": {"steps": steps, "shown": shown}}


def test_a_spec_whose_streams_are_not_the_puzzles_is_refused(tmp_path):
    data = {key: value for key, value in PUZZLE.data.items() if key != "graph"} | {"lua": spec(ECHO_STREAMS)}
    (tmp_path / "suite.jsonl").write_text(json.dumps({"game": "tis100", "id": PUZZLE.id, "data": data}))
    [puzzle] = load_suite(Tis100(), tmp_path / "suite.jsonl")
    with pytest.raises(UsageError, match="its streams are not the puzzle's"):
        verify_text(Tis100(), puzzle, "@0\nNOP")


def test_a_suite_of_the_last_release_loads_and_scores_as_it_did():
    puzzles = load_suite(Tis100(), Path(__file__).with_name("suite-0.2.0.jsonl"))
    corridor = (
        "@0\nMOV RIGHT DOWN\n@1\nMOV RIGHT LEFT\n@2\nMOV RIGHT LEFT\n@4\nMOV UP DOWN\n@8\nMOV UP DOWN\n"
    )
    verdict = verify_text(Tis100(), puzzles[0], corridor + "@3\nMOV UP ACC\nSUB 3\nADD ACC\nMOV ACC LEFT")
    assert (tuple(verdict.score.values()), verdict.standing) == ((201, 6, 9), "clean")
    assert Tis100().reward(puzzles[0], [verdict]) == pytest.approx(0.5 + (202 / 201 + 1 + 11 / 9) / 6)
    assert [puzzle.groups["level"] for puzzle in puzzles] == list("12345")


def test_a_suite_gives_back_its_board(tmp_path):
    assert list(map(Board.of, load(tmp_path / "suite.jsonl"))) == [Board.of(PUZZLE)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lua": "return"}, "exactly these fields"),
        ({"layout": ["CCCC", "CCC", "CCCC"]}, "3 rows of 4 tiles"),
        ({"task": 5}, "must be text"),
        ({"base_seed": 1.5}, "whole number"),
        ({"inputs": {"A": 0, "B": 0}}, "a column of their own"),
        ({"outputs": {"X": 4}}, "a column of their own"),
        ({"outputs": {}}, "a column of their own"),
        ({"graph": []}, "up to 32 steps"),
        (graph(INDEX, TABLE, ["explode", [0], []]), "must be an operation"),
        (graph(INDEX, TABLE, ["lookup", [0, -1], []]), r"step 2 of the graph \(lookup\): a source is no"),
        (graph(INDEX, TABLE, ["lookup", [1, 0], []]), "wrong kinds"),
        (graph(["numbers", [], [0, 7, 39]], TABLE, LOOKUP), "sources or constants are wrong"),
        (graph(["numbers", [], [0, 6, 40]], TABLE, LOOKUP), "sources or constants are wrong"),
        (graph(INDEX, TABLE, ["quotient", [0], [0]]), "sources or constants are wrong"),
        (graph(INDEX, TABLE, ["scale", [0], [200]]), "can leave -99 to 900"),
        (graph(INDEX, INDEX, ["sum", [0, 1], []]), "do not match item by item"),
        (graph(INDEX, TABLE, LOOKUP, shown=(0, 1, 3)), "must show"),
        (graph(INDEX, TABLE, LOOKUP, shown=(0, 1)), "must show"),
    ],
)
def test_data_that_a_kernel_could_not_trust_is_refused(tmp_path, changes, cause):
    with pytest.raises(UsageError, match=f"line 1: .*{cause}"):
        load(tmp_path / "suite.jsonl", **changes)

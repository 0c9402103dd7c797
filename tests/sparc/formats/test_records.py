import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sparc.boards import STONES, listed_solutions, read_lines, record, write_lines
from wbench import UsageError, load_suite
from wbench_sparc import Sparc
from wbench_sparc.formats.records import board_of, read_record, write_record
from wbench_sparc.model.board import level_of
from wbench_sparc.sim.solver import shortest_solution
from wbench_sparc.sim.verify import verify


def test_windows_files_and_blank_lines_change_nothing(tmp_path):
    clean = write_lines(tmp_path / "clean.jsonl", record(), record(id="two"))
    saved = tmp_path / "saved.jsonl"
    saved.write_bytes(b"\xef\xbb\xbf\r\n" + clean.read_bytes().replace(b"\n", b"\r\n \r\n"))
    assert load_suite(Sparc(), saved) == load_suite(Sparc(), clean)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ([record()], "one JSON object a line"),
        (record(id=None), "'id'"),
        (record(id="\x1b[2J"), "printable"),
        (record(id="x" * 101), "limit of 100"),
        (record(id="first"), "already used on line 1"),
        (record(puzzle_array="S+E"), "list of rows"),
        (record(puzzle_array=[]), "odd and at least 3"),
        (record("S + E / + N / + + +"), "row 1 of the grid has 2"),
        (record("S + + / + N + / + + +"), "exactly one E"),
        (record("S + E / + o-Z + / + + +"), "'o-Z' at (1, 1)"),
        (record("S + E / N N + / + + +"), "'N' at (0, 1)"),
        (record("S + E / + N + / G + +"), "gap at (0, 2) is on a node"),
        (record("S + + + + / + N E N + / + + + + +"), "not on the border"),
        (record("S + E / + P-R-65536 + / + + +"), "no squares"),
        (record("S + E / + P-R-1048577 + / + + +"), "rotation"),
        (record("S + E / + P-R-1 + / + + +", polyshapes='{"1": [[0]]}'), "disagrees with its id"),
        (record(polyshapes="{"), "does not hold JSON"),
        (record(puzzle_array=[["+"] * 17] * 3), "limit of 7"),
        (record(grid_size={"width": 1, "height": 2}), "'grid_size' must hold"),
        (record(difficulty_level=8), "from 1 to 7"),
        (record(shortest_length=7.5), "whole number from 2"),
        (record(shortest_length=[7]), "whole number from 2"),
        (record(solutions=[{"path": [{"x": 0, "y": 0}]}]), "solution 0 does not run"),
    ],
)
def test_a_malformed_puzzle_is_refused_with_file_line_and_cause(tmp_path, entry, cause):
    path = write_lines(tmp_path / "suite.jsonl", record(id="first"), entry)
    with pytest.raises(UsageError) as refusal:
        load_suite(Sparc(), path)
    assert str(refusal.value).startswith(f"{path}, line 2: ")
    assert cause in str(refusal.value)


@pytest.mark.parametrize("text", ['{"id": ', "[" * 100_000, "9" * 5000], ids=["cut", "deep", "huge"])
def test_broken_json_is_refused(tmp_path, text):
    (tmp_path / "suite.jsonl").write_text(text)
    with pytest.raises(UsageError, match="line 1"):
        load_suite(Sparc(), tmp_path / "suite.jsonl")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "suite.jsonl").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(UsageError, match="limit of 100,000,000"):
        load_suite(Sparc(), tmp_path / "suite.jsonl")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["path", "x", "1"]), inner),
    max_leaves=6,
)
FIELDS = st.sampled_from(["id", "puzzle_array", "grid_size", "polyshapes", "solutions", "difficulty_level"])
SHAPES = st.builds("{}-R-{}".format, st.sampled_from("PY"), st.integers(0, 2**17))
TOKENS = st.sampled_from(["+", "S", "E", "G", ".", "N", "*-R", "D-K", "", "o-R\n"]) | SHAPES


@settings(max_examples=300)
@given(st.dictionaries(FIELDS, VALUES, max_size=1), st.integers(0, 4), st.integers(0, 2), TOKENS)
def test_a_damaged_record_is_refused_or_playable(fields, x, y, token):
    entry = record(STONES)
    entry["puzzle_array"][y][x] = token
    subject = None
    with contextlib.suppress(ValueError):
        subject = read_record(entry | fields)
    if subject:
        assert json.loads(json.dumps(subject.data)) == subject.data
        solution = shortest_solution(board_of(subject))
        assert solution is None or verify(board_of(subject), solution).counts


def test_real_records_are_written_back_as_they_were(shared):
    for entry in read_lines(shared / "sparc/puzzles-test.jsonl"):
        subject = read_record(entry)
        written = write_record(subject)
        assert read_record(written) == subject
        shortest = min(map(len, listed_solutions(entry)))
        del entry["solutions"], entry["solution_count"]
        assert written == entry | {
            "shortest_length": shortest,
            "difficulty_score": pytest.approx(entry["difficulty_score"]),
        }
        assert subject.groups["level"] == str(level_of(written["difficulty_score"]))

"""Large suites, whose later lines are checked only when they are used, and shipped ones."""

import json
import pickle

import pytest

import wbench
from tests import toy
from wbench import kit

COUNT, BAD_LINE = 1_200, 1_100


def row(number):
    reference = {"source": "a search", "frontier": [{"terms": 1, "largest": number}]}
    data = {"target": -1 if number == BAD_LINE else 2 * number, "also": {"b": 1, "a": 2}}
    labels = {"name": "", "groups": {"level": "1"}, "minutes": 1}
    return {"game": "sums", "id": f"n{number}", "data": data, **labels, "reference": reference}


@pytest.fixture
def suite(tmp_path):
    path = tmp_path / "suite.jsonl"
    path.write_text("".join(f"{json.dumps(row(number))}\n" for number in range(1, COUNT + 1)))
    return path


@pytest.fixture
def checked(sums, monkeypatch):
    """The ids of the puzzles that the game has checked."""
    ids = []

    def check(puzzle):
        ids.append(puzzle.id)
        if puzzle.data["target"] < 0:
            raise ValueError("the target is negative")

    monkeypatch.setattr(toy.Sums, "read_suite", lambda game, path: kit.read_puzzles(path, game, check))
    return ids


def test_a_late_puzzle_is_checked_once_on_first_use_and_is_like_any_other(suite, checked):
    last, plain = wbench.load_suite(toy.Sums(), suite)[-1], kit.shipped_puzzles(suite)[-1]
    suite.unlink()
    assert last.id not in checked and last.reference == plain.reference
    assert last == plain == pickle.loads(pickle.dumps(last)) and last.digest() == plain.digest()
    assert list(last.data["also"]) == ["b", "a"] and checked.count(last.id) == 1


def test_a_late_bad_line_is_named_before_a_run_begins(suite, checked, tmp_path):
    with pytest.raises(wbench.UsageError, match=f"line {BAD_LINE}: the target is negative"):
        wbench.evaluate("sums", suite=suite, puzzles=[f"n{BAD_LINE}"], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("line", "cause"), [('{"game":"su', "not one whole JSON"), (json.dumps(row(7)), "already used on line 7")]
)
def test_a_torn_or_repeated_line_is_named_however_late(suite, checked, line, cause):
    suite.write_text(suite.read_text() + line)
    with pytest.raises(wbench.UsageError, match=f"line {COUNT + 1}: .*{cause}"):
        wbench.load_suite(toy.Sums(), suite)

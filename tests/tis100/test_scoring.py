import csv

import pytest

import wbench
from tests.tis100.programs import DOUBLER, PUZZLES
from wbench_tis100 import Tis100


def triples(scores):
    return [tuple(score.values()) for score in scores]


@pytest.fixture
def checkout(tmp_path):
    def write(index):
        folder = tmp_path / "leaderboard/TIS_100_SEGMENT_MAP/10981"
        folder.mkdir(parents=True)
        (folder / "solutions.psv").write_text(index, encoding="utf-8", newline="")
        return tmp_path / "leaderboard"

    return write


def test_the_shipped_reference_is_dated_and_complete():
    reference = Tis100().reference()
    assert "2026-08-21" in reference.source
    assert reference.frontiers.keys() == PUZZLES.keys()
    assert sum(len(reference.frontiers[puzzle.id]) for puzzle in Tis100().puzzles("benchmark")) == 1552


def test_the_shipped_reference_names_each_holder():
    reference = Tis100().reference()
    assert reference.holders["10981"][:2] == ("Community", "GuiltyBystander")
    assert all(len(reference.holders[p]) == len(scores) for p, scores in reference.frontiers.items())


def test_the_published_models_get_the_publications_new_points(cli):
    rows = cli("leaderboard", "--game", "tis100", "--json").rows
    assert sum(row["new_frontier_points"] for row in rows) == 186


def test_all_published_points_ship():
    points = Tis100().published().points
    assert (len(points), sum(len(s) for solved in points.values() for s in solved.values())) == (16, 3714)


def test_a_checkout_loses_flagged_and_dominated_scores(checkout):
    index = "\ufeff90/5/9|A||CN\r\n80/5/9/c|B\r\n70/5/9/h\r\n95/5/9\r\n\r\n200/4/6/a|C\r\n99/1/1/ac\r\n90/5/9"
    reference = Tis100(archive=checkout(index)).reference()
    assert triples(reference.frontiers["10981"]) == [(90, 5, 9), (200, 4, 6)]
    assert (reference.holders["10981"], reference.known) == (("A", "C"), Tis100().reference().known)
    assert reference.frontiers["00150"] == Tis100().reference().frontiers["00150"]
    assert reference.source.startswith("checkout leaderboard, 1 puzzle,")


def test_a_run_finds_a_new_point_against_a_checkout_and_records_it(cli, checkout, tmp_path):
    (tmp_path / "10981.0.txt").write_text(DOUBLER)
    arguments = ["--puzzle", "10981", "--agent", "replay", "-a", "from=.", "--out", "run", "--json"]
    [run] = cli("eval", "--game", "tis100", "-o", f"archive={checkout('200/4/6|A')}", *arguments).rows
    assert run["metrics"]["new_frontier_points"]["mean"] == 1
    assert "checkout leaderboard" in (tmp_path / "run/run.json").read_text()


def test_a_bad_checkout_is_refused(checkout, tmp_path):
    with pytest.raises(wbench.UsageError, match="top folder"):
        Tis100(archive=tmp_path).reference()
    with pytest.raises(wbench.UsageError, match="line 2"):
        Tis100(archive=checkout("1/2/3|A\n1/2|B")).reference()


def test_the_archive_gives_the_shipped_reference(shared):
    frontiers = Tis100(archive=shared / "tis100/archive").reference().frontiers
    assert frontiers == Tis100().reference().frontiers
    assert Tis100(archive=shared / "tis100/archive").reference().holders == Tis100().reference().holders
    with (shared / "published/tis100-reference.csv").open(newline="") as file:
        rows = {(puzzle, *map(int, score)) for puzzle, *score in list(csv.reader(file))[1:]}
    assert rows == {(p, *s) for p, scores in frontiers.items() if p != "UNKNOWN" for s in triples(scores)}

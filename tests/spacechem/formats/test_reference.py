import csv

import pytest

from tests.spacechem.examples import written
from wbench import UsageError
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import puzzles, reference


def test_a_newer_archive_replaces_the_frontiers_that_it_holds(tmp_path):
    rows = ["1,300/1/9|a|||", "90/1/30/P|b|||", "80/1/30/B|c|||", "", "100/1/30|d||video|", "100/1/31|e|||"]
    table = written(tmp_path / "sensing_3/solutions.psv", "\r\n".join(rows))
    newer = SpaceChem(archive=tmp_path).reference()
    assert [tuple(score.values()) for score in newer.frontiers["sensing_3"]] == [(100, 1, 30), (1300, 1, 9)]
    assert newer.holders["sensing_3"] == ("d", "a")
    assert newer.frontiers["bonding_2"] == reference.bundled().frontiers["bonding_2"]
    written(table, "100/1/30|d\nfast|e")
    with pytest.raises(UsageError, match="line 2"):
        reference.read_archive(table.parent)
    with pytest.raises(UsageError, match="holds no level"):
        reference.read_archive(tmp_path / "missing")


def test_the_bundled_reference_is_the_archives(shared):
    frontiers = reference.bundled().frontiers
    archive = reference.read_archive(shared / "spacechem/archive")
    assert (frontiers, reference.bundled().holders) == (archive.frontiers, archive.holders)
    with (shared / "published/spacechem-reference.csv").open() as file:
        expected = {(row.pop("puzzle_id"), *map(int, row.values())) for row in csv.DictReader(file)}
    assert expected == {
        (p.id, *score.values()) for p in puzzles.suite("benchmark") for score in frontiers[p.id]
    }

import pytest

from tests.spacechem.examples import QUICK, pipelines, written
from wbench import verify
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.model.legality import blank


def test_verify_finds_each_level_and_goes_on_after_a_bad_solution(cli, tmp_path):
    written(tmp_path / "all.txt", "\ufeff" + (QUICK + "oops\n" + pipelines()).replace("\n", "\r\n"))
    written(tmp_path / "notes.txt", "Not a solution.")
    result = cli("verify", tmp_path, "--json")
    assert [(row["puzzle"], row["status"]) for row in result.rows] == [
        ("research_example_1", "illegal"),
        ("production_tutorial_1", "passed"),
    ]
    assert (result.exit_code, result.rows[0]["details"]) == (1, {"line": QUICK.count("\n") + 1})


@pytest.mark.parametrize(("copies", "limit"), [(10_001, "10,000 solutions"), (1_100_000, "20,000,000 bytes")])
def test_an_oversized_file_is_refused(tmp_path, copies, limit):
    [found] = verify(written(tmp_path / "x.txt", "SOLUTION:a,b,0-0-0\n" * copies), game="spacechem")
    assert f"limit of {limit}" in found.verdict.message


def test_a_shared_name_goes_to_the_level_in_which_the_solution_is_legal(tmp_path):
    namesakes = [puzzle for puzzle in puzzles.suite("all") if puzzle.name in ("Pyridine", "Sulfuric Acid")]
    assert len(namesakes) == 4
    for puzzle in namesakes:
        [found] = verify(written(tmp_path / "x.txt", exports.write(blank(puzzles.level_of(puzzle)))))
        assert found.puzzle == puzzle.id

import json

import pytest

from tests.spacechem.examples import QUICK, pipelines, written
from tests.spacechem.support import FERRY, export, research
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


@pytest.mark.parametrize(
    "form",
    [
        "```\n{0}\n{0}\n```",
        "# Mine\n\nTwo of them:\n\n```text\n{0}\n```\nSOLUTION: the same again.\n~~~\n{0}\n~~~\nEnjoy!\n",
        "Look: ```{0}``` \nand\n```{0}```",
        "Look: ```{0}``` and this:\n```{0}```, thanks!",
        "```sh\nwbench verify .\n```\n1. First\n   ````\n{0}\n   ````\n2. Unclosed\n```\n{0}",
        "No fence at all:\n{0}\n{0}",
        "{0}\n```\n{0}\n```",
    ],
)
@pytest.mark.parametrize("name", ["post.txt", "post.md"])
def test_exports_are_read_among_fences_and_prose(tmp_path, form, name):
    written(tmp_path / name, form.format(QUICK.strip()).replace("\n", "\r\n"))
    scores = [tuple(found.verdict.score.values()) for found in verify(tmp_path, game="spacechem")]
    assert scores == [(116, 1, 9)] * 2


def test_an_export_may_go_on_in_a_second_fence_and_lines_count_from_the_files_start(tmp_path):
    *head, tail = QUICK.splitlines(keepends=True)
    text = f"Part one:\n```\n{''.join(head)}```\nPart two:\n```\n{tail}oops\n```\n"
    [found] = verify(written(tmp_path / "post.txt", text), game="spacechem")
    assert found.verdict.details == {"line": text.splitlines().index("oops") + 1}


def test_a_header_may_name_the_levels_file(tmp_path):
    for stem, count in (("Warmup", 1), ("sensing_1", 2), ("Main", 3)):
        written(tmp_path / f"round/{stem}.puzzle", json.dumps(research(count=count, name=f"Week {count}")))
    text = export(research(), FERRY)
    headers = ("Warmup", "sensing_1", "Main.puzzle", "Week 1", "Absent")
    written(tmp_path / "all.txt", "".join(text.replace("Test", header) for header in headers))
    found = verify(tmp_path / "all.txt", game="spacechem", suite=tmp_path / "round")
    assert [(each.puzzle, each.verdict.status) for each in found] == [
        *((puzzle, "passed") for puzzle in ("Warmup", "custom_sensing_1", "Main", "Warmup")),
        (None, "illegal"),
    ]

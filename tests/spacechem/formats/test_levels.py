import csv
import json

import pytest

from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, code_of, depot, export, research
from wbench import UsageError, load_suite, verify_text
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import puzzles
from wbench_spacechem.model.legality import blank, build


def suite_of(tmp_path, text, name="mine.puzzle"):
    (tmp_path / name).write_bytes(text.encode())
    return load_suite(SpaceChem(), tmp_path / name)


def test_every_level_loads_with_a_legal_blank_solution():
    levels = [puzzles.level_of(puzzle) for puzzle in puzzles.suite("all")]
    assert len(levels) == 346
    assert all(build(level, blank(level)).symbols == 0 for level in levels)


def test_suites():
    sizes = {name: len(load_suite(SpaceChem(), name)) for name in SpaceChem.suites}
    assert len(load_suite(SpaceChem())) == 55
    assert (sizes["single_reactor"], sizes["production"], sizes["researchnet"]) == (37, 18, 291)
    for parts in (
        "easy medium hard",
        "main corvi63 tf2",
        "bonding_routing sensing fusion quantum_tunnels production",
    ):
        assert sum(sizes[name] for name in parts.split()) == 55
    assert sum(sizes[f"researchnet{volume}"] for volume in range(1, 10)) == 291


def test_the_benchmark_is_as_published(shared):
    with (shared / "spacechem/suite.tsv").open(encoding="utf-8") as file:
        rows = {row["level_id"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert rows.keys() == {puzzle.id for puzzle in puzzles.suite("benchmark")}
    for puzzle in puzzles.suite("benchmark"):
        row = rows[puzzle.id]
        assert (puzzle.name, puzzle.minutes) == (row["name"], int(row["minutes"]))
        assert (puzzle.groups["difficulty"], puzzle.groups["mechanic"]) == (
            row["difficulty"],
            row["mechanic_group"],
        )
        assert puzzles.level_of(puzzle).is_random == (row["random_inputs"] == "yes")


def test_only_the_campaigns_terrains_are_incomplete():
    incomplete = {p.id for p in puzzles.suite("all") if puzzles.level_of(p).terrain_is_incomplete}
    assert incomplete == {puzzle.id for puzzle in puzzles.suite("production")}


def test_a_level_code_and_its_json_give_the_same_puzzle(tmp_path):
    text = json.dumps(research(has_sensor=True, programmed_input_components=[]), indent=1)
    [puzzle] = suite_of(tmp_path, "\ufeff" + text)
    assert suite_of(tmp_path, code_of(text.encode()).replace("\n", "\r\n")) == [puzzle]
    assert (puzzle.id, puzzle.name, puzzle.groups["mechanic"]) == ("mine", "Test", "sensing")


@pytest.mark.parametrize("form", ["```{}```", "Week 1:\r\n```text\r\n{}\r\n```\r\nHave fun!"])
def test_a_level_may_stand_in_a_code_fence(tmp_path, form):
    text = json.dumps(research())
    for fenced in (text, code_of(text.encode())):
        assert suite_of(tmp_path, form.format(fenced)) == suite_of(tmp_path, text)


def test_a_folder_is_a_suite_and_no_custom_level_takes_a_built_in_id(tmp_path):
    (tmp_path / "README.md").write_text("Two levels.")
    for name in ("sensing_1.json", "other.json"):
        (tmp_path / name).write_text(json.dumps(depot()))
    assert [puzzle.id for puzzle in load_suite(SpaceChem(), tmp_path)] == ["other", "custom_sensing_1"]


def test_a_level_that_cannot_be_loaded_is_left_out_of_its_folder(tmp_path, caplog):
    (tmp_path / "bad.puzzle").write_text(json.dumps({"type": "defense"}))
    with pytest.raises(UsageError, match=r"bad\.puzzle: 'defense' levels"):
        load_suite(SpaceChem(), tmp_path)
    (tmp_path / "binary.json").write_bytes(b"\xff")
    (tmp_path / "good.PUZZLE").write_text(json.dumps(research()))
    assert [puzzle.id for puzzle in load_suite(SpaceChem(), tmp_path)] == ["good"]
    assert "bad.puzzle: 'defense' levels" in caplog.text
    assert "binary.json is not UTF-8" in caplog.text


@pytest.mark.parametrize(("spare", "status"), [(OXYGEN, "passed"), (HYDROGEN, "failed")])
def test_an_output_of_count_0_needs_nothing_and_takes_only_its_molecule(spare, status):
    definition = research(beta=spare, omega=OXYGEN)
    definition["output-zones"]["1"]["count"] = 0
    puzzle = puzzles.custom_puzzle("spare", json.dumps(definition))
    assert verify_text(SpaceChem(), puzzle, export(definition, FERRY)).status == "passed"
    lower_ferry = (3, 5, FERRY[2].replace("alpha", "beta").replace("psi", "omega"))
    assert verify_text(SpaceChem(), puzzle, export(definition, FERRY, lower_ferry)).status == status


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ({"type": "defense"}, "'defense' levels are not supported"),
        (depot() | {"programmed-input-components": [{}]}, "not simulated: programmed-input-components"),
        (
            depot() | {"custom-reactors": [{}], "has-storage": True},
            "not simulated: custom-reactors, has-storage",
        ),
        (depot({"type": "drag-qpipe-out", "x": 9, "y": 9}), "one entrance and one exit"),
        (depot({"type": "drag-printer-output", "x": 9, "y": 9}), "not simulated: drag-printer-output"),
        (depot(pipe="L"), "own layout is illegal"),
        (depot(output=(1, 9), pipe=""), "own layout is illegal"),
        (research(sensor_count=2), "not simulated: a sensor-count of 2"),
        (research(quantum_walls_y={"5": [0, 1]}), "not simulated: quantum-walls-y"),
        (research(quantum_walls_x={"4": [0]}), "not simulated: quantum-walls-x"),
        (research("Apart;;00100;22100"), "several pieces"),
        (research("Loose;;00110"), "bond to an empty cell"),
        (research("Low;;05100"), "no atom of a 4 x 4 zone"),
        (research(psi=None), "no output"),
        (research(count=0), "no output that wants a molecule"),
        (research(count=-1), "count is a whole number from 0"),
        (research(bonder_count="4"), "bonder-count is a whole number"),
        ({"type": "research"}, "lacks 'name'"),
        ({"type": "research", "name": None}, "name is a text, not None"),
    ],
)
def test_a_level_that_cannot_be_simulated_is_refused_by_name(tmp_path, definition, cause):
    with pytest.raises(UsageError, match=cause):
        suite_of(tmp_path, json.dumps(definition))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (code_of(b" " * 50_000_000), "limit of 200,000 bytes"),
        ("A" * 200_001, "limit of 200,000 bytes"),
        (code_of(b"[" * 100_000), "neither a level code nor"),
        (code_of(b"[]"), "JSON object"),
        ("H4sI", "neither a level code nor"),
        ("not a level!", "neither a level code nor"),
    ],
    ids=["unpacks too large", "too large", "too deep", "no object", "cut short", "prose"],
)
def test_bad_level_codes(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        suite_of(tmp_path, text)

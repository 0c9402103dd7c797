"""The game through the engine and the command line."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest
from attrs import evolve

from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, code_of, export, program, research, route
from wbench import Checks, Result, Submission, UsageError, verify, verify_text
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import exports, puzzles, reference
from wbench_spacechem.model.legality import blank
from wbench_spacechem.scoring import SpaceChemScorer

PANCAKES = puzzles.level("research_example_1")
SHORT = exports.write(program(PANCAKES, FERRY))
# One symbol more and one cycle less: blue outputs as soon as red drops.
QUICK = exports.write(program(PANCAKES, FERRY, (1, 7, "< output_psi")))
TABLES = """
CREATE TABLE Level (id TEXT PRIMARY KEY, passed, mastered, cycles, symbols, reactors,
                    best_cycles, best_symbols, best_reactors);
CREATE TABLE Component (rowid INTEGER PRIMARY KEY, level_id, type, x, y, name,
                        active_layers, visible_layers, locked_layers);
CREATE TABLE Member (rowid INTEGER PRIMARY KEY, component_id, type, arrow_dir, choice, layer, x, y,
                     element_type, element);
CREATE TABLE Pipe (component_id, output_id, x, y);
CREATE TABLE Annotation (component_id, output_id, expanded, x, y, annotation);
CREATE TABLE ResearchNet (level_id, when_created, definition);
CREATE TABLE Undo (level_id, id, log);
CREATE TABLE UndoPtr (level_id, ptr);
INSERT INTO Level VALUES ('research-example-1', 1, 0, 90, 30, 1, 90, 30, 1);
INSERT INTO Component VALUES (7, 'research-example-1', 'empty-research-reactor', 2, 0, NULL, 200, 255, 0);
INSERT INTO Member VALUES (1, 7, 'instr-start', 180, 0, 128, 4, 1, 0, 0),
                          (2, 7, 'instr-start', 180, 0, 32, 4, 6, 0, 0);
INSERT INTO Undo VALUES ('research-example-1', 1, 'old');
"""


def pipelines():
    level = puzzles.level("production_tutorial_1")
    first, second = blank(level).components
    first = evolve(first, pipes=(route((14, 6), "DDDDDDD" + "R" * 8),), label="it's, benzene")
    second = evolve(second, pipes=(route((13, 14), "RRR" + "U" * 7 + "R" * 6),))
    return exports.write(evolve(blank(level), components=(first, second))) + "ANNOTATION:0,1,4,5,'a\\nb''c'\n"


def custom(definition):
    return puzzles.custom_puzzle("test", json.dumps(definition))


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def query(path, sql):
    with closing(sqlite3.connect(path)) as save, save:
        return save.execute(sql).fetchall()


@pytest.fixture
def profile(tmp_path):
    with closing(sqlite3.connect(tmp_path / "me.user")) as save:
        save.executescript(TABLES)
    return tmp_path / "me.user"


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


def test_a_wrong_claim_is_reported_and_the_real_score_stands():
    puzzle = puzzles.built_in(PANCAKES.id)
    assert not verify_text(SpaceChem(), puzzle, QUICK.replace("0-0-0", "116-1-9")).message
    verdict = verify_text(SpaceChem(), puzzle, QUICK.replace("0-0-0", "45-1-8"))
    assert (verdict.score["cycles"], verdict.details["claimed"]["cycles"]) == (116, 45)
    assert "claims 45-1-8, but the score is 116-1-9" in verdict.message


def test_a_precognitive_solution_passes_and_earns_nothing():
    definition = research({HYDROGEN: 1, OXYGEN: 11}, count=2)
    game, puzzle, text = SpaceChem(), custom(definition), export(definition, FERRY)
    verdict = verify_text(game, puzzle, text)
    assert (verdict.status, verdict.flags, game.reward(puzzle, [verdict])) == ("passed", ("P",), 0)
    assert game.format.file_name(puzzle, verdict) == "21-1-8-P.txt"
    assert verify_text(game, puzzle, text, Checks(quick=True)).counts


def test_a_wrong_output_carries_both_molecules():
    verdict = verify_text(SpaceChem(), custom(research(psi=HYDROGEN)), export(research(), FERRY))
    elements = [verdict.details[key][0]["element"] for key in ("delivered", "wanted")]
    assert (verdict.reason, verdict.details["cycle"], elements) == ("wrong_output", 10, [8, 1])


def confirmed(puzzle, text):
    game = SpaceChem()
    verdict = verify_text(game, puzzle, text)
    return verdict, game.confirm(puzzle, exports.read(text), verdict)


def test_a_new_point_on_incomplete_terrain_is_unconfirmed():
    for level_id, standing in (("sensing_4", "unconfirmed"), ("sensing_1", "clean")):
        text = (SpaceChem.examples / f"{level_id}.txt").read_text("utf-8")
        assert confirmed(puzzles.built_in(level_id), text)[1].standing == standing


@pytest.mark.parametrize(
    ("other", "budget", "standing"),
    [("Also oxygen;O;11800", 10**6, "clean"), (HYDROGEN, 10**6, "void"), (HYDROGEN, 50, "undecided")],
)
def test_a_candidate_gets_a_larger_budget_and_no_point_if_undecided(monkeypatch, other, budget, standing):
    monkeypatch.setattr("wbench_spacechem.game.BUDGET_CYCLES", 10)
    monkeypatch.setattr("wbench_spacechem.game.CANDIDATE_BUDGET_CYCLES", budget)
    definition = research({other: 1, OXYGEN: 11}, count=2)
    first, second = confirmed(custom(definition), export(definition, FERRY))
    assert first.details["precognitive"] is None
    assert (second.standing, second.can_be_new) == (standing, standing == "clean")


def test_solutions_that_differ_only_in_names_notes_or_order_have_one_key():
    def key(text):
        return SpaceChem().solution_key(puzzles.built_in(PANCAKES.id), exports.read(text))

    header, block, first, second, *rest = SHORT.splitlines()
    renamed = block.replace("empty-research", "custom-research").replace("''", "'mine'")
    lines = [header.replace("wbench,0-0-0", "Ann,5-1-2,Best"), renamed, second, first, *rest]
    assert key("\n".join([*lines, "ANNOTATION:0,1,4,5,'note'"])) == key(SHORT)
    assert key(QUICK) != key(SHORT) != key(f"{SHORT}{first}")


def test_only_options_that_change_the_task_make_a_variant(tmp_path):
    assert SpaceChem(pictures="never", archive=tmp_path).variant == ""
    assert "play_cycles" in SpaceChem(play_cycles=5).variant


def test_a_research_reactor_may_be_called_custom(cli, tmp_path, profile):
    path = written(tmp_path / "x.txt", SHORT.replace("empty-research-reactor", "custom-research-reactor"))
    assert [found.verdict.status for found in verify(path)] == ["passed"]
    cli("spacechem", "save", path, "--profile", profile, "--out", "new.user")
    assert query(tmp_path / "new.user", "SELECT type FROM Component") == [("empty-research-reactor",)]


def test_toolbox_reactors_and_defense_levels_are_no_failures(cli, tmp_path, profile):
    query(profile, "INSERT INTO Component VALUES (8, 'warp-boss', 'x', 2, 0, '', 200, 255, 0)")
    query(
        profile, "INSERT INTO Component VALUES (9, NULL, 'drag-starter-reactor', 0, 0, 'kept', 200, 255, 0)"
    )
    (tmp_path / "saves").mkdir()
    cli(
        "spacechem",
        "save",
        written(tmp_path / "x.txt", SHORT),
        "--profile",
        profile,
        "--out",
        "saves/me.user",
    )
    written(tmp_path / "saves/boss.txt", "SOLUTION:Collapsar,Ann,1-1-1\n")
    result = cli("verify", tmp_path / "saves", "--json")
    assert (result.exit_code, [row["status"] for row in result.rows]) == (0, ["passed"])
    assert "defense levels" in result.stderr


def test_the_pipes_only_tutorial_scores_against_its_zero_records():
    game, puzzle = SpaceChem(), puzzles.built_in("production_tutorial_1")
    verdict = verify_text(game, puzzle, pipelines())
    result = Result(episode="e", puzzle=puzzle.id, submissions=(Submission(verdict),))
    values = SpaceChemScorer().score_episode(game, puzzle, result)
    assert verdict.score == {"cycles": 407, "reactors": 0, "symbols": 0}
    assert (
        values["record_proximity_production"]
        == values["hypervolume_3d"]
        == values["solved_production"]
        == 100
    )
    assert "solved_single_reactor" not in values


def test_an_unsolved_puzzle_counts_only_towards_its_own_kind():
    values = SpaceChemScorer().score_episode(
        SpaceChem(), puzzles.built_in("bonding_2"), Result(episode="e", puzzle="p")
    )
    assert (values["solved_single_reactor"], "solved_production" in values) == (0, False)


def test_the_leaderboard_gives_the_published_leader(cli):
    rows = [
        row
        for row in cli("leaderboard", "--game", "spacechem", "--json").rows
        if row["agent"] == "GPT-6 Astra"
    ]
    assert [
        (round(row["record_proximity"], 1), row["puzzles_solved"], row["new_frontier_points"]) for row in rows
    ] == [(74.3, 54, 7)]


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


def test_solutions_go_into_a_copy_of_a_save_and_verify_from_it(cli, tmp_path, profile):
    before = profile.read_bytes()
    for name, text in {"quick": QUICK, "short": SHORT, "pipes": pipelines(), "bad": QUICK + "oops"}.items():
        written(tmp_path / f"run/{name}.txt", text)
    result = cli("spacechem", "save", "run", "--profile", profile, "--out", "new.user")
    assert (result.exit_code, "Left out run/bad.txt" in result.stderr) == (0, True)
    copy = tmp_path / "new.user"
    assert query(
        copy, "SELECT id, cycles, symbols, reactors, best_cycles, best_symbols FROM Level ORDER BY id"
    ) == [
        ("production-tutorial-1", 407, 0, 0, 407, 0),
        ("research-example-1", 116, 9, 1, 90, 9),
        ("research-example-1!1", 117, 8, 1, 117, 8),
    ]
    assert (query(copy, "SELECT * FROM Undo"), query(copy, "SELECT annotation FROM Annotation")) == (
        [],
        [("a\nb'c",)],
    )
    assert [(row["status"], row["message"]) for row in cli("verify", copy, "--json").rows] == [
        ("passed", "")
    ] * 3
    assert cli("verify", profile, "--json").rows[0]["reason"] == "endless_loop"
    assert profile.read_bytes() == before


def test_a_save_is_never_overwritten(cli, tmp_path, profile):
    before = profile.read_bytes()
    result = cli(
        "spacechem", "save", written(tmp_path / "x.txt", QUICK), "--profile", profile, "--out", profile
    )
    assert (result.exit_code, profile.read_bytes()) == (2, before)


def test_a_save_brings_its_own_custom_levels(profile):
    query(
        profile,
        f"INSERT INTO ResearchNet VALUES ('custom-3', 0, '{code_of(json.dumps(research()).encode())}')",
    )
    query(profile, "UPDATE Component SET level_id = 'custom-3', type = 'custom-research-reactor'")
    found = [(each.puzzle, each.verdict.reason) for each in verify(profile)]
    assert found == [("custom_3", "endless_loop")]


@pytest.mark.parametrize("content", ["", "some text, and long enough to fill a header" * 9])
def test_a_file_that_is_no_save_is_refused(tmp_path, content):
    [found] = verify(written(tmp_path / "x.user", content), game="spacechem")
    assert "is not a SpaceChem save" in found.verdict.message

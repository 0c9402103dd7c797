import json
import sqlite3
from contextlib import closing

import pytest

from tests.spacechem.examples import QUICK, SHORT, pipelines, written
from tests.spacechem.support import code_of, research
from wbench import verify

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


def query(path, sql):
    with closing(sqlite3.connect(path)) as save, save:
        return save.execute(sql).fetchall()


@pytest.fixture
def profile(tmp_path):
    with closing(sqlite3.connect(tmp_path / "me.user")) as save:
        save.executescript(TABLES)
    return tmp_path / "me.user"


def test_a_research_reactor_may_be_called_custom(cli, tmp_path, profile):
    path = written(tmp_path / "x.txt", SHORT.replace("empty-research-reactor", "custom-research-reactor"))
    assert [found.verdict.status for found in verify(path)] == ["passed"]
    cli("spacechem", "save", path, "--profile", profile, "--out", "new.user")
    assert query(tmp_path / "new.user", "SELECT type FROM Component") == [("empty-research-reactor",)]


def test_toolbox_reactors_and_defense_levels_are_no_failures(cli, caplog, tmp_path, profile):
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
    assert "Defense levels skipped: 2." in caplog.text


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


def test_a_profile_without_the_editors_own_data_takes_solutions_too(cli, tmp_path, profile):
    for change in ("DROP TABLE Undo", "DROP TABLE UndoPtr", "ALTER TABLE Component DROP active_layers"):
        query(profile, change)
    cli("spacechem", "save", written(tmp_path / "x.txt", QUICK), "--profile", profile, "--out", "new.user")
    assert [row["status"] for row in cli("verify", "new.user", "--json").rows] == ["passed"]
    assert query(tmp_path / "new.user", "SELECT visible_layers FROM Component") == [(255,)]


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

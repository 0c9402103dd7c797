from pathlib import Path

import platformdirs
import pytest

from tests.tis100.programs import AMPLIFIER, DOUBLER, FAST_DOUBLER, doubler_that_fails_on, slowed
from wbench_tis100 import Tis100


def captions(output):
    return [line for line in output.splitlines() if " cycle " in line]


def test_step_ends_with_the_failure_that_verify_names(cli, tmp_path):
    (tmp_path / "10981.0.txt").write_text(doubler_that_fails_on(11, "ADD 1"))
    [row] = cli("verify", "10981.0.txt", "--json").rows
    seed = row["details"]["first_failed_seed"]
    output = cli("tis100", "step", "10981.0.txt", "--seed", seed, "--cycles", 2).output
    assert "IN.A (input): 11 " in output
    assert captions(output) == [
        f"Seed {seed}: after cycle 11.",
        f"Seed {seed}: in cycle 12, value 1 of OUT.A was 24, but 22 was expected.",
    ]


def test_step_starts_at_any_cycle_of_a_fixed_test(cli, tmp_path):
    (tmp_path / "mine.txt").write_text(DOUBLER)
    output = cli("tis100", "step", "mine.txt", "--puzzle=10981", "--test=2", "--from=0", "--cycles=2").output
    assert captions(output) == ["Test 2: after cycle 0.", "Test 2: after cycle 1."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "does not exist"),
        (["10981.0.txt"], "MUL is no instruction"),
        (["10981.0.txt", "--seed=1", "--test=1"], "not both"),
        ([Tis100.examples / "52544.txt", "--seed=57"], "no test for the seed"),
    ],
)
def test_step_refuses_what_it_cannot_run(cli, tmp_path, arguments, cause):
    (tmp_path / "10981.0.txt").write_text("@0\nMUL 2")
    result = cli("tis100", "step", *arguments)
    assert (result.exit_code, cause in result.output) == (2, True)


def test_save_fills_free_slots_with_the_frontier_and_replaces_nothing(cli, tmp_path):
    slots, finds = tmp_path / "game" / "save", tmp_path / "finds"
    slots.mkdir(parents=True)
    finds.mkdir()
    (slots / "10981.0.txt").write_text("@0\nhalf a thought")
    programs = {"small": DOUBLER, "fast": FAST_DOUBLER, "beaten": slowed(DOUBLER, 400), "wrong": "@0\nNOP"}
    for name, text in programs.items():
        (finds / f"10981.{name}.txt").write_text(text)
    first = cli("tis100", "save", "finds", "--into", "game")
    assert (first.exit_code, first.output.count("written to"), first.output.count("Left out")) == (0, 2, 1)
    assert (slots / "10981.0.txt").read_text() == "@0\nhalf a thought"
    rows = cli("verify", slots / "10981.1.txt", slots / "10981.2.txt", "--quick", "--json").rows
    assert [row["score"]["cycles"] for row in rows] == [84, 160]
    assert cli("tis100", "save", "finds", "--into", slots).output.count("already in") == 2
    assert "no slot is free" in cli("tis100", "save", finds / "10981.beaten.txt", "--into", slots).output
    assert cli("tis100", "save", "finds", "--into", "nowhere").exit_code == 2


@pytest.mark.parametrize("folder", ["OneDrive/My Games/TIS-100/765", "Library/Application Support/TIS-100/0"])
def test_the_players_own_saves_are_found(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: tmp_path / "OneDrive")
    (tmp_path / folder / "save").mkdir(parents=True)
    assert Tis100().save_folders() == [tmp_path / folder / "save"]


def test_changed_nodes_stand_side_by_side():
    old = Tis100.format.read("@0\nS: MOV UP, ACC\nNEG\nADD 1\nMOV ACC DOWN\n@1\nNOP", AMPLIFIER)
    new = Tis100.format.read("@0\nMOV UP ACC\nSUB 1\nMOV ACC DOWN\nSWP\n@1\nNOP # idle", AMPLIFIER)
    assert [
        " ".join(line.split()) for line in Tis100().show_changes(AMPLIFIER, new, old).text.splitlines()
    ] == [
        "@0 old @0 new",
        "S: MOV UP, ACC MOV UP ACC",
        "NEG | SUB 1",
        "ADD 1 -",
        "MOV ACC DOWN MOV ACC DOWN",
        "+ SWP",
        "",
        "Unchanged: @1",
    ]

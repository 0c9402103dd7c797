import pytest

import wbench
from tests import toy


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def found(*paths, **settings):
    return {each.path.name: (each.puzzle, each.verdict.status) for each in wbench.verify(*paths, **settings)}


def test_content_goes_before_name_and_name_before_folder(sums, tmp_path):
    files = {
        "p.3/p.2.content.txt": "SUM 12 = 12",
        "p.3/p.2.name.txt": "SUM = 24",
        "p.3/folder.txt": "SUM = 36",
    }
    write(tmp_path, files)
    assert found(tmp_path) == {
        "p.2.content.txt": ("p.1", "passed"),
        "p.2.name.txt": ("p.2", "passed"),
        "folder.txt": ("p.3", "passed"),
    }


def test_an_ambiguous_clue_falls_through_and_the_longest_id_wins(sums, tmp_path):
    write(tmp_path, {"suite": "a 2\na.b 2\n", "in/a.b.c.txt": "SUM 2 = 2", "in/x.txt": "SUM 2 = 2"})
    verdicts = found(tmp_path / "in", game="sums", suite=tmp_path / "suite")
    assert verdicts == {"a.b.c.txt": ("a.b", "passed"), "x.txt": (None, "illegal")}


def test_a_folder_passes_over_other_files_and_a_bad_file_stops_nothing(sums, tmp_path):
    write(
        tmp_path / "p.1",
        {
            "README.txt": "Hello",
            "solutions.psv": "1/2",
            "bad.txt": "SUM 12 = twelve",
            "wide.txt": "SUM 12 = 12".encode("utf-16"),
            "huge.txt": "SUM" + " " * 1_000_000,
            "windows.txt": b"\xef\xbb\xbfSUM 12 = 12\r\n\r\n",
        },
    )
    verdicts = {each.path.name: each.verdict for each in wbench.verify(tmp_path, game="sums")}
    assert list(verdicts) == ["bad.txt", "huge.txt", "wide.txt", "windows.txt"]
    assert verdicts["windows.txt"].status == "passed"
    assert "Line 1" in verdicts["bad.txt"].message
    assert "limit of 1,000,000 bytes" in verdicts["huge.txt"].message
    assert "not UTF-8" in verdicts["wide.txt"].message


def test_the_named_puzzle_overrules_the_file(sums, tmp_path):
    write(tmp_path, {"a.txt": "SUM 12 = 24"})
    assert found(tmp_path / "a.txt", game="sums", puzzle="p.2") == {"a.txt": ("p.2", "passed")}


def test_quick_leaves_out_the_generalisation_checks(sums, tmp_path):
    write(tmp_path, {"a.txt": "SUM 12 = 13 + -1"})
    verdicts = [next(wbench.verify(tmp_path, game="sums", quick=quick)).verdict for quick in (True, False)]
    assert [(v.status, v.standing) for v in verdicts] == [("passed", "clean"), ("passed", "void")]


def test_nothing_to_verify_is_misuse(sums, tmp_path):
    with pytest.raises(wbench.UsageError, match="No solution files"):
        found(tmp_path)
    with pytest.raises(wbench.UsageError, match="does not exist"):
        found(tmp_path / "absent")


def test_options_and_a_suite_narrow_down_the_game(sums, tmp_path):
    write(tmp_path, {"suite": "own 5\nother 6\n", "a.txt": "SUM 5 = 5", "b.txt": "SUM 60 = 60"})
    assert found(tmp_path / "a.txt", suite=tmp_path / "suite") == {"a.txt": ("own", "passed")}
    assert found(tmp_path / "b.txt", game_options={"count": 5}) == {"b.txt": ("p.5", "passed")}
    with pytest.raises(wbench.UsageError, match="Give --game"):
        found(tmp_path / "b.txt", game_options={"nonsense": 5})


def test_an_unreadable_file_of_no_known_puzzle_fails_with_its_cause(sums, cli, tmp_path):
    write(tmp_path, {"a.txt": "SUM 12 = 12", "wide.txt": "SUM 12 = 12".encode("utf-16")})
    assert found(tmp_path, game="sums") == {"a.txt": ("p.1", "passed"), "wide.txt": (None, "illegal")}
    done = cli("verify", tmp_path)
    assert done.exit_code == 1 and "wide.txt is not UTF-8" in done.stdout


def test_a_file_that_only_its_own_format_refuses_fails_and_a_long_readme_does_not(
    sums, tmp_path, monkeypatch
):
    monkeypatch.setattr(toy.SumFormat, "max_bytes", 20)
    write(tmp_path, {"a.txt": "SUM 12 = 12", "long.txt": "SUM 12 = 12" + " " * 20, "README.txt": "Hi " * 20})
    assert found(tmp_path) == {"a.txt": ("p.1", "passed"), "long.txt": (None, "illegal")}


@pytest.mark.parametrize("flags", [("-o", "count=5"), ("--suite", "suite"), ("--puzzle", "p.1")])
def test_a_file_of_a_game_that_the_flags_leave_out_is_named_and_fails(sums, cli, tmp_path, flags):
    write(tmp_path, {"suite": "own 12\n", "in/a.txt": "SUM 12 = 12", "in/b.txt": "@0\nMOV UP, DOWN\n"})
    done = cli("verify", "in", *flags, "--json")
    assert done.exit_code == 1
    assert [(row["game"], row["reason"]) for row in done.rows] == [("sums", None), ("tis100", "other_game")]


def test_links_are_followed_once_and_a_broken_one_fails(sums, tmp_path):
    write(tmp_path, {"in/a.txt": "SUM 12 = 12", "elsewhere/b.txt": "SUM 12 = 11"})
    for link, target in {"more": "elsewhere", "back": "in", "gone.txt": "nothing"}.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    verdicts = [(each.path.name, each.verdict.status) for each in wbench.verify(tmp_path / "in", game="sums")]
    assert verdicts == [("a.txt", "passed"), ("gone.txt", "illegal"), ("b.txt", "failed")]


def test_a_flagged_pass_is_led_by_its_standing(sums, cli, tmp_path):
    write(tmp_path, {"a.txt": "SUM 12 = 13 + -1", "b.txt": "SUM 12 = 12"})
    done = cli("verify", ".", "--game", "sums")
    assert done.stdout.startswith("void     a.txt") and "1 void, 1 passed" in done.stderr


def test_a_score_that_another_file_dominates_is_not_new(sums, cli, tmp_path):
    sums = {"a": "12 = 7 + 5", "b": "24 = 13 + 11", "c": "12 = 6 + 6", "d": "12 = 6 + 6", "e": "24 = 24 + 0"}
    write(tmp_path, {f"{name}.txt": f"SUM {terms}" for name, terms in sums.items()})
    rows = cli("verify", ".", "--game", "sums", "--json").rows
    assert [(row["frontier"], row["beaten_by"]) for row in rows] == [
        ("behind", "c.txt"),
        *[("new", None)] * 3,
        (None, None),
    ]
    assert "Behind c.txt. Nearest record" in cli("verify", ".", "--game", "sums").stdout


def test_each_score_is_placed_against_the_frontier(sums, cli, tmp_path, monkeypatch):
    reference = toy.Sums().reference()
    held = wbench.Reference("toy", reference.frontiers, holders={"p.1": ("first", "second")})
    monkeypatch.setattr(toy.Sums, "reference", lambda self: held)
    sums = {"tie": "12", "new": "6 + 6", "behind": "5 + 4 + 3", "tainted": "0 + 6 + 6", "wrong": "1"}
    write(tmp_path, {f"{name}.txt": f"SUM 12 = {terms}" for name, terms in sums.items()})
    rows = {row["path"]: row for row in cli("verify", ".", "--game", "sums", "--json").rows}
    assert [rows[f"{name}.txt"]["frontier"] for name in sums] == ["tie", "new", "behind", None, None]
    assert rows["behind.txt"]["nearest_record"]["distance"] == {"terms": 0, "largest": 1}
    assert "Nearest record: 3/4 by second (largest +1)" in cli("verify", "behind.txt").stdout
    assert next(wbench.verify("new.txt", quick=True)).frontier is None
    monkeypatch.setattr(toy.Sums, "confirm", lambda *_: wbench.Verdict("passed", {}, standing="undecided"))
    assert next(wbench.verify("new.txt")).frontier is None


def test_a_published_point_is_not_new(sums, tmp_path, monkeypatch):
    points = wbench.Published("A paper", "default", {"Elder": {"p.1": ({"terms": 2, "largest": 6},)}})
    monkeypatch.setattr(toy.Sums, "published", lambda self: points)
    write(tmp_path, {"a.txt": "SUM 12 = 6 + 6", "b.txt": "SUM 12 = 7 + 5"})
    assert [each.frontier for each in wbench.verify(tmp_path, game="sums")] == ["tie", "behind"]


def test_skipped_entries_are_counted_and_fail_only_when_nothing_else_is_there(
    sums, cli, tmp_path, monkeypatch, caplog
):
    def split(self, path):
        if path.stem == "sandbox":
            raise wbench.Skipped("This is a sandbox.", "sandbox slots")
        return [path.read_text()]

    monkeypatch.setattr(toy.SumFormat, "split", split)
    write(tmp_path, {"a.txt": "SUM 12 = 12", "sandbox.txt": "SUM 12 = 1"})
    assert found(tmp_path, game="sums") == {"a.txt": ("p.1", "passed")}
    assert "Sandbox slots skipped: 1." in caplog.text
    alone = cli("verify", "sandbox.txt", "--game", "sums")
    assert (alone.exit_code, "This is a sandbox." in alone.stdout) == (1, True)


def test_a_suite_of_one_puzzle_does_not_claim_a_save_folders_other_files(sums, tmp_path, monkeypatch):
    def beside(self, path):
        return wbench.Puzzle("near", {"target": 7}) if path.stem == "near" else None

    monkeypatch.setattr(toy.Sums, "puzzle_beside", beside)
    saves = {"own.txt": "SUM = 5", "p.1.txt": "SUM = 12", "near.txt": "SUM = 7", "other.txt": "SUM = 9"}
    write(
        tmp_path, {"suite": "own 5\n", "tries/a.txt": "SUM = 5"} | {f"save/{k}": v for k, v in saves.items()}
    )
    settings = {"game": "sums", "suite": tmp_path / "suite"}
    puzzles = {name: puzzle for name, (puzzle, _) in found(tmp_path / "save", **settings).items()}
    assert puzzles == {"own.txt": "own", "p.1.txt": "p.1", "near.txt": "near", "other.txt": None}
    assert found(tmp_path / "tries", **settings) == {"a.txt": ("own", "passed")}


def test_replay_says_what_it_leaves_out(sums, tmp_path, caplog):
    write(tmp_path, {"in/a.txt": "SUM 12 = 12", "in/b.txt": "SUM 24 = 24", "in/c.txt": "SUM 5 = 5"})
    options = {"from": tmp_path / "in"}
    wbench.evaluate("sums", "replay", puzzles=["p.1"], agent_options=options, out=tmp_path / "run")
    assert "1 solution to other puzzles, such as p.2. Take them with --suite" in caplog.text
    assert "such as c.txt. Take them with --suite FILE" in caplog.text


def test_with_no_path_the_players_own_saves_are_taken_and_named(sums, cli, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(toy.Sums, "save_folders", lambda _: [tmp_path / "steam", tmp_path / "saves"])
    assert "or --game to take your own saves" in cli("verify").stderr
    assert f"No saves of sums were found in {tmp_path / 'steam'} or" in cli("verify", "--game", "sums").stderr
    write(tmp_path, {"saves/a.txt": "SUM 12 = 12"})
    with caplog.at_level("INFO", "wbench"):
        assert [row["puzzle"] for row in cli("verify", "--game", "sums", "--json").rows] == ["p.1"]
    assert f"Taking your saves from {tmp_path / 'saves'}." in caplog.text


def test_show_gives_what_changed_since_another_solution_of_the_puzzle(sums, cli, tmp_path):
    write(tmp_path, {"new.txt": "SUM 12 = 6 + 6", "old.txt": "SUM = 12", "other.txt": "SUM 24 = 24"})
    shown = cli("show", "new.txt", "--against", "old.txt").stdout.splitlines()
    assert (shown[0], shown[-2:]) == ("sums p.1: 1/12 -> 2/6", ["-SUM 12 = 12", "+SUM 12 = 6 + 6"])
    assert "for the puzzle p.2, and not for p.1" in cli("show", "new.txt", "--against", "other.txt").stderr
    assert "no file absent.txt" in cli("show", "new.txt", "--against", "absent.txt").stderr

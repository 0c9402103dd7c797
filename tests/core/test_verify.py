import pytest

import wbench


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


def test_an_unreadable_file_of_no_known_puzzle_is_passed_over_with_its_cause(sums, tmp_path, caplog):
    write(tmp_path, {"a.txt": "SUM 12 = 12", "wide.txt": "SUM 12 = 12".encode("utf-16")})
    assert found(tmp_path, game="sums") == {"a.txt": ("p.1", "passed")}
    assert "wide.txt is not UTF-8" in caplog.text

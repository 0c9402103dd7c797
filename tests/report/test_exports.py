import base64
import csv
import zipfile

import pytest

import wbench
from tests import toy
from tests.report.drawn import packs
from wbench_report import export_solutions, write_report


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_episodes_have_a_row_each_with_metrics_and_usage(cli, play, tmp_path):
    run = play(settings={"repeats": 2})
    assert cli("export", run.path, "--episodes", "out/episodes.csv").exit_code == 0
    rows = rows_of(tmp_path / "out" / "episodes.csv")
    assert [(row["puzzle_id"], row["repeat"]) for row in rows] == [
        (r.puzzle, str(r.repeat)) for r in run.results
    ]
    expected = {"cost_usd": "0.75", "calls": "7", "refused_calls": "1", "group_difficulty": "easy"}
    assert expected.items() <= rows[0].items()
    assert float(rows[0]["record_proximity"]) == run.results[0].metrics["record_proximity"]


@pytest.mark.parametrize("extra", [(), (0,)], ids=["clean", "tainted"])
def test_the_leaderboard_reads_points_back_to_the_same_scores(cli, play, tmp_path, extra):
    run = play({"record_terms": 2}, title='=a "b", é', parts=(1, 2), extra=extra)
    cli("export", run.path, "--points", "points.csv")
    columns = ["puzzle_id", "model", "terms", "largest", "new_frontier_point", *["standing"] * len(extra)]
    assert list(rows_of(tmp_path / "points.csv")[0]) == columns
    [entry] = wbench.leaderboard(run.game, points=tmp_path / "points.csv").entries
    assert (entry.agent, entry.estimates) == ('=a "b", é', run.table.estimates())


@pytest.mark.full
def test_the_points_have_the_published_columns(cli, shared, tmp_path):
    wbench.evaluate("tis100", out=tmp_path / "run", puzzles=["00150"])
    cli("export", "run", "--points", "points.csv")
    ours, published = rows_of(tmp_path / "points.csv"), rows_of(shared / "published" / "tis100-points.csv")
    assert list(ours[0]) == list(published[0])
    assert (ours[0]["puzzle_id"], ours[0]["new_frontier_point"]) == ("00150", "False")


def test_repeats_variants_and_namesakes_keep_their_points_apart(cli, play, tmp_path):
    runs = [play(settings={"repeats": 2}), play(), play({"assisted": True}), play(title="Elder")]
    cli("export", *(run.path for run in runs), "--points", "points.csv")
    assert list(dict.fromkeys(row["model"] for row in rows_of(tmp_path / "points.csv"))) == [
        "talker (run-1), repeat 0",
        "talker (run-1), repeat 1",
        "talker (run-2)",
        "talker (assisted)",
        "Elder (run-4)",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\rx", " =1"])
def test_formulas_stay_text(cli, play, tmp_path, text):
    cli("export", play({"text": text}, title=text).path, "--episodes", "e.csv", "--points", "p.csv")
    episode, point = rows_of(tmp_path / "e.csv")[0], rows_of(tmp_path / "p.csv")[0]
    assert episode["model"] == point["model"] == f"'{text}"
    assert (episode["puzzle_name"], episode["group_mechanic"]) == (f"'{text}Sum 1", f"'{text}m1")


def test_the_zip_holds_the_runs_files_or_another_registered_format(cli, play, tmp_path):
    run = play({"record_terms": 2}, {"limit": 1}, title="../up", parts=(2, 5, 1))
    cli("export", run.path, "--solutions", "own.zip")
    cli("export", run.path, "--solutions", "json.zip", "--format", "json")
    folder = f"sums/{wbench.safe_name('../up')}/p.1"
    with zipfile.ZipFile(tmp_path / "own.zip") as own, zipfile.ZipFile(tmp_path / "json.zip") as other:
        assert own.namelist() == [f"{folder}/p.1.2-6.txt", f"{folder}/p.1.1-12.txt"]
        assert other.read(f"{folder}/p.1.2-6.json") == b"[6, 6]"
        own.extractall(tmp_path / "files")
    assert [row["status"] for row in cli("verify", "files", "--json").rows] == ["passed"] * 2


def test_frontier_leaves_out_what_does_not_count(cli, play, tmp_path):
    run = play(extra=(1, -1))
    for flags, count in (([], 8), (["--frontier"], 0)):
        cli("export", run.path, "--solutions", "s.zip", *flags)
        with zipfile.ZipFile(tmp_path / "s.zip") as archive:
            assert len(archive.namelist()) == count


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Say what to export"),
        (["--solutions", "s.zip", "--format", "jsno"], "Did you mean 'json'?"),
        (["--points", "p.csv", "--format", "json"], "need --solutions"),
        (["--points", "p.csv", "--episodes", "./p.csv"], "the same file"),
        (["--points", "p.csv", "--episodes", "run-1/run.json"], "must end in .csv"),
        (["--points", "p.csv", "--game", "sparc"], "Choose from: sums"),
    ],
)
def test_misuse_writes_nothing(cli, play, tmp_path, flags, message):
    result = cli("export", play().path, *flags)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["run-1"]


def test_points_of_two_games_need_one_chosen(cli, play, tmp_path):
    runs = play().path, wbench.evaluate("sparc", out=tmp_path / "other", limit=1).path
    assert "Give --game" in cli("export", *runs, "--points", "p.csv").stderr
    assert cli("export", *runs, "--points", "p.csv", "--game", "sums").exit_code == 0
    assert len(rows_of(tmp_path / "p.csv")) == 8


def test_an_episodes_row_has_the_known_cost_the_truncations_and_who_answered(cli, troubled, tmp_path):
    cli("export", troubled.path, "--episodes", "e.csv")
    [row] = rows_of(tmp_path / "e.csv")
    expected = {"cost_usd": "", "cost_at_least_usd": "0.25", "truncated_replies": "1"}
    assert (expected | {"answered_by": "big-1 at Acme", "ending": "fault"}).items() <= row.items()
    assert "/home/ada" not in row["error"]


def test_a_binary_format_is_exported_and_downloaded_as_the_games_own_bytes(play, monkeypatch, tmp_path):
    run = play(settings={"limit": 1}, parts=(2,))
    monkeypatch.setattr(toy.SumFormat, "to_bytes", lambda self, text: b"\xff\0" + text.encode())
    with zipfile.ZipFile(export_solutions([run], tmp_path / "s.zip")) as archive:
        [exported] = map(archive.read, archive.namelist())
    [solution] = packs(write_report([run], tmp_path / "report.html"), "solution")
    assert exported == base64.b64decode(solution["binary"]) == b"\xff\0SUM 12 = 6 + 6\n"

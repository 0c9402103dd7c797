import json
import math
import re
import shutil
import zipfile

import attrs
import pytest

import wbench
from tests.report.drawn import MARKUP, DrawnSums, Talker, everything_in, packs
from wbench_report import write_report
from wbench_report.page.points import describe_new_point


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


def test_the_leaderboard_and_the_puzzles_are_plain_html(cli, play, page):
    run = play()
    assert cli("report", run.path).stdout.startswith("Wrote report.html")
    html, estimate = page.read_text("utf-8"), run.table.estimates()["record_proximity"]
    assert (
        f"<b>{estimate.mean:.1f}</b> <small>{estimate.low:.1f}\N{EN DASH}{estimate.high:.1f}</small>" in html
    )
    assert all(f">{name}" in html for name in ("talker", "Elder", "p.1", "p.4"))
    assert not re.search(r'(src|href)="(?!#|data:)', html)


def test_a_run_on_other_puzzles_still_stands_beside_the_human_row(page, tmp_path):
    write_report([wbench.evaluate("sparc", out=tmp_path / "run", limit=2)], page)
    assert "Human" in page.read_text("utf-8").partition("Published results on another task")[2]


def test_the_figures_are_the_cores(play, page):
    standard, assisted = play(parts=(1,)), play({"assisted": True}, {"limit": 3}, parts=(1, 3))
    [figures] = packs(write_report([standard, assisted], page), "figures")
    [pair], difference = figures["pairs"], wbench.compare(assisted, standard)["record_proximity"]
    assert attrs.asdict(difference.difference).items() <= pair["differences"]["record_proximity"].items()
    assert (len(pair["puzzles"]), [side["mean"] for side in pair["last_gain"].values()]) == (
        3,
        pytest.approx([0.2, 0.3]),
    )

    agent = figures["agents"][0]
    tallies = figures["episodes"][0]["tallies"]
    assert (tallies["calls"]["run"], tallies["failures"]) == (2, {"wrong_sum": 1})
    assert agent["timeline"]["seconds"][-1] == 12
    assert agent["timeline"]["means"]["solved"][-2:] == [0, 100]
    assert [each["key"] for each in figures["slices"][:2]] == ["difficulty:easy", "difficulty:hard"]
    [elder] = (
        estimates
        for name, estimates in figures["tables"][0]["slices"]["difficulty:easy"]["rows"]
        if name == "Elder"
    )
    assert elder["solved"]["mean"] == 50


def test_an_assisted_run_with_nothing_finished_makes_no_pair(play, page):
    standard, assisted = play(), play({"assisted": True})
    (assisted.path / "results.jsonl").write_text("")
    [figures] = packs(write_report(wbench.load_runs(standard.path, assisted.path), page), "figures")
    assert figures["pairs"] == []


def test_a_game_option_scores_against_another_reference(cli, play, page):
    run = play(parts=(1,))
    cli("report", run.path, "-o", "record_terms=2")
    [figures] = packs(page, "figures")
    assert figures["points"][0]["novelty"] == (
        "A record in terms, which stood at 2. Beats 2/12. The published Elder is as good or better."
    )


@pytest.mark.parametrize(
    ("score", "words"),
    [
        ((15, 7), "Fills the gap between 10/5 and 20/8."),
        ((10, 6), "Beats 10/5."),
        ((5, 1), "A record in cost, which stood at 10. Extends the frontier beyond 10/5."),
        ((99, 20), "A record in gain, which stood at 11. Extends the frontier beyond 50/11."),
        ((10, 11), "Beats 10/5, 20/8, 30/9 and 2 more."),
    ],
)
def test_what_a_new_point_adds(score, words):
    objectives = [wbench.Objective("cost"), wbench.Objective("gain", higher_is_better=True)]
    points = [score, (20, 8), (10, 5), (30, 9), (40, 10), (50, 11)]
    new, *reference = ({"cost": cost, "gain": gain} for cost, gain in points)
    assert describe_new_point(new, reference, objectives) == words


def test_a_transcript_has_the_episode_but_not_the_agents_state(play, page):
    run = play(settings={"limit": 1}, says=MARKUP, parts=(2,))
    [entries] = packs(write_report([run], page), "transcript")
    assert [entry["kind"] for entry in entries] == [
        "start",
        "note",
        "call",
        *["turn", "call", "call"] * 2,
        "end",
    ]
    assert entries[3]["parts"] == [["reasoning", "Ponder 12."], ["text", MARKUP]]
    assert entries[-2]["saved"] == ["p.1/p.1.2-6.txt"]
    assert "opaque-state" not in json.dumps(entries)
    assert MARKUP[:20] not in page.read_text("utf-8")


def test_a_providers_trouble_shows_and_keeps_the_run_unranked(troubled, page):
    html = write_report([troubled], page).read_text("utf-8")
    assert html.count("at least $0.25") >= 2
    assert "<dt>Truncated replies</dt><dd>1" in html and "big-1 at Acme: 1" in html
    assert re.search(r'<tr class="run">\s*<td class="rank"[^>]*>(.)<', html)[1] == "\N{EN DASH}"
    assert "No certificate in ca.pem for https://acme.test/v1/chat" in html
    assert not any(folder in everything_in(page) for folder in ("/home/ada", str(troubled.path.parent)))


def test_a_final_rejection_gives_its_cause(play, page):
    run = play(settings={"limit": 1})
    log = run.path / "episodes" / "p.1.0.jsonl"
    end = json.loads(log.read_text().splitlines()[-1])
    with log.open("a") as file:
        print(json.dumps(end | {"ending": "rejected", "cause": "400: bad image"}), file=file)
    [[*_, last]] = packs(write_report([run], page), "transcript")
    assert (last["title"], last["parts"]) == ("rejected", [["error", "400: bad image"]])


def test_no_secret_seed_is_in_the_page_or_the_exports(cli, page, tmp_path):
    options = {"secret": True, "instances": 2}
    run = wbench.evaluate("reaction_lab", "random", out=tmp_path / "run", game_options=options)
    cli("export", "run", "--episodes", "e.csv", "--points", "p.csv", "--solutions", "s.zip")
    with zipfile.ZipFile(tmp_path / "s.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    exports = [*tmp_path.glob("*.csv"), *(tmp_path / "unzipped").rglob("*.toml")]
    shared = everything_in(write_report([run], page)) + "".join(path.read_text() for path in exports)
    secrets = [run.manifest.game_options["secret_seed"], *(puzzle.data["seed"] for puzzle in run.puzzles)]
    assert (len(exports), "instance_seed = secret-" in shared) == (4, True)
    assert [secret for secret in [*secrets, tmp_path] if str(secret) in shared] == []


def test_a_puzzles_own_reference_gives_records_and_new_points(play, page, tmp_path):
    @attrs.frozen
    class Carrying(DrawnSums):
        def puzzles(self, suite):
            reference = wbench.PuzzleReference("a search", ({"terms": 2, "largest": 99},))
            return [attrs.evolve(puzzle, reference=reference) for puzzle in super().puzzles(suite)]

        def reference(self):
            return None

    run = wbench.evaluate(Carrying(), Talker(parts=(1,)), out=tmp_path / "run", turn_seconds=6)
    [figures] = packs(write_report([run], page), "figures")
    assert (figures["puzzles"][0]["source"], figures["puzzles"][0]["records"]) == ("a search", [2, 99])
    assert "Beats 2/99." in figures["points"][0]["novelty"]


@pytest.mark.full
def test_a_run_whose_archive_has_gone_keeps_its_frontier(cli, page, tmp_path):
    folder = tmp_path / "archive" / "TIS_100_SEGMENT_MAP" / "00150"
    folder.mkdir(parents=True)
    (folder / "solutions.psv").write_text("999/9/99|Someone||\n")
    options = {"archive": tmp_path / "archive"}
    wbench.evaluate("tis100", out=tmp_path / "run", puzzles=["00150"], game_options=options)
    shutil.rmtree(tmp_path / "archive")
    assert cli("export", "run", "--points", "p.csv").exit_code == 0
    assert cli("report", "run", "--traces", 0).exit_code == 0
    [figures] = packs(page, "figures")
    assert figures["puzzles"][0]["reference"] == [[999, 9, 99]]
    assert "novelty" in figures["points"][0] and "True" in (tmp_path / "p.csv").read_text()
    assert str(tmp_path) not in everything_in(page)


def test_traces_are_bounded_and_go_to_new_points_first(cli, play, page):
    cli("report", play(parts=(1, 2, 3)).path, "--traces", 4, "--frames", 2)
    assert [len(trace["frames"]) for trace in packs(page, "trace")] == [2] * 4
    solutions = packs(page, "solution")
    assert [each["text"].count("+") for each in solutions if "trace" in each] == [1] * 4
    assert sum(each["is_trace_left_out"] for each in solutions) == 8


def test_pictures_are_bounded_and_the_rest_stay_as_text(cli, play, page):
    cli("report", play(parts=(1, 2)).path, "--pictures", 3, "--traces", 0)
    kinds = [
        (len(each["images"]), each["are_pictures_left_out"], each["text"][:3])
        for each in packs(page, "solution")
    ]
    assert kinds == [(1, False, "SUM")] * 3 + [(0, True, "SUM")] * 5


def test_the_timeline_ends_at_the_runs_own_figures(play, page):
    run = play(settings={"repeats": 2}, parts=(1, 8, 2))
    means = packs(write_report([run], page), "figures")[0]["agents"][0]["timeline"]["means"]
    expected = {name: estimate.mean for name, estimate in run.table.estimates().items()}
    assert {name: values[-1] for name, values in means.items()} == pytest.approx(expected)


def test_transcripts_and_traces_can_be_left_out(cli, play, page):
    cli("report", play().path, "--no-transcripts", "--traces", 0)
    assert packs(page, "transcript") == packs(page, "trace") == []
    assert {episode["transcript"] for episode in packs(page, "figures")[0]["episodes"]} == {None}


def test_a_second_split_report_replaces_only_its_own_files(cli, play, page):
    folder = page.with_name("report_files")
    cli("report", play().path, "--split")
    (folder / "notes.txt").write_text("mine")
    cli("report", play(settings={"limit": 1}, title="other").path, "--split")
    assert packs(page, "transcript") == []
    assert sorted(path.name.partition("-")[0] for path in folder.iterdir()) == [
        "notes.txt",
        *["trace"] * 2,
        "transcript",
    ]


def test_a_drawing_that_fails_costs_only_its_picture(play, page, caplog):
    write_report([play({"smudged": True}, {"limit": 1}, parts=(2,))], page)
    [solution] = packs(page, "solution")
    assert (solution["text"], solution["problem"]) == ("SUM 12 = 6 + 6\n", "RuntimeError: out of ink")
    assert "Cannot draw p.1/p.1.2-6.txt" in caplog.text


def test_a_metric_that_is_no_number_is_left_blank(play, plugin, page):
    class Odd(wbench.Scorer):
        name = "odd"

        def metrics(self, game):
            return [wbench.Metric("odd", bounds=None)]

        def score_episode(self, game, puzzle, result):
            return {"odd": math.nan}

        @wbench.hookimpl
        def wbench_scorers(self):
            return [self]

    run = play()
    plugin(Odd())
    [figures] = packs(write_report([run], page), "figures")
    assert figures["episodes"][0]["metrics"]["odd"] is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "episodes" / "p.4.0.jsonl").write_text("{\n"), "line 1, is damaged"),
        (lambda run: (run / "solutions" / "p.1" / "p.1.2-6.txt").unlink(), "Cannot read"),
        (lambda run: (run / "run.json").unlink(), "not a run's folder"),
    ],
)
def test_a_damaged_run_is_named_and_the_earlier_report_stays(cli, play, page, damage, message):
    run = play()
    page.write_text("earlier")
    damage(run.path)
    result = cli("report", run.path)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert page.read_text() == "earlier"
    assert sorted(path.name for path in page.parent.iterdir()) == ["report.html", "run-1"]


@pytest.mark.parametrize(
    ("out", "message"), [("run-1/run.json", "must end in .html"), ("run-1/run.json/a.html", "Cannot write")]
)
def test_a_bad_output_is_refused(cli, play, out, message):
    result = cli("report", play().path, "--out", out)
    assert (result.exit_code, message in result.stderr) == (2, True)

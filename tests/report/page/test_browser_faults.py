"""Runs that a page could misrepresent: stopped, doubtful, negative, searched or very large."""

from pathlib import Path

import attrs
import pytest

import wbench
from tests.report import drawn
from tests.report.reader import Reader
from wbench_report import write_report


@pytest.fixture(scope="module")
def stopped(browser, tmp_path_factory):
    """A standard run, and an assisted one that its cost limit stopped after two of four episodes."""
    folder = tmp_path_factory.mktemp("stopped")
    with drawn.installed():
        standard = drawn.play(folder / "a", parts=(1,))
        assisted = drawn.play(folder / "b", {"assisted": True}, {"max_cost": 1.6, "jobs": 1}, parts=(1, 3))
        assert [result.has_begun for result in assisted.results] == [True, False, True, False]
        reader = Reader(browser.new_page(), write_report([standard, assisted], folder / "report.html"))
    yield reader
    assert reader.trouble == []


def test_assistance_is_measured_on_the_puzzles_that_both_runs_finished(stopped):
    assert stopped.open("view=assisted").texts("tbody td")[:3] == ["2", "66.7", "100.0"]
    assert stopped.texts("tbody td")[3].startswith("33.3 (")
    assert [stopped.traces(chart)[0]["y"] for chart in (0, 2)] == [[100, 100], pytest.approx([0.3, 0.3])]
    assert "Left out for talker (assisted): 2 episodes" in stopped.view.inner_text()


def test_a_stopped_run_is_not_charged_with_episodes_that_it_never_played(stopped):
    assisted = stopped.open("view=cost").find("[name=table]").locator("option").last.get_attribute("value")
    assert "(assisted)" not in " ".join(stopped.texts("tbody th"))
    score, dollars, *_ = stopped.choose("table", assisted).texts("tr:has-text('(assisted)') td")
    assert (score.split()[0], dollars) == ("100.0", "$0.7500")
    assert stopped.open("view=puzzles").texts("tbody td:nth-child(3)") == ["100", "", "100", ""]
    groups = stopped.open(f"view=groups&group=mechanic&table={assisted}")
    assert groups.texts("section:first-child tr:has-text('(assisted)') td") == ["", "100"]
    assert stopped.open("view=methods").texts("dt:text-is('Limits hit') + dd") == [
        "none",
        "Stopped by the run's cost limit of $1.6, with 2 of 4 episodes unfinished.",
    ]


class CutOff(drawn.Talker):
    """Is also billed for a reply whose tokens are never counted."""

    async def play(self, seat):
        seat.spend(wbench.Usage(cost_usd=None))
        await super().play(seat)


def test_a_cost_that_is_partly_known_is_drawn_as_a_bound_and_is_off_the_frontier(read, play, tmp_path):
    runs = [
        play(title="slow", parts=(1,), cost=0.01),
        wbench.evaluate("sums", CutOff(title="cut", parts=(1,), cost=0.001), out=tmp_path / "cut"),
    ]
    reader = read(write_report(runs, tmp_path / "report.html"), "view=cost")
    assert [0.002] in [trace["x"] for trace in reader.traces()]
    assert "at least" in reader.find(".annotation").all_text_contents()
    _, dollars, *_, per_dollar = reader.texts("tr:has(a:text-is('cut')) td")
    assert (dollars, per_dollar.startswith("at most")) == ("at least $0.0020", True)
    assert reader.texts("tbody th:has(.new) a") == ["slow"]


def test_a_stopped_run_has_its_mark_in_every_view(stopped):
    for view in stopped.open("").tour():
        text = stopped.view.inner_text()
        assert "partial: 2 unfinished" in text and "stopped by the run's cost limit" in text, view


@pytest.fixture(scope="module")
def doubtful(browser, tmp_path_factory):
    """On one puzzle: a clean 2/6 that was no new point then, a tainted 7/2, and an undecided 6/2."""
    folder = tmp_path_factory.mktemp("doubtful")
    with drawn.installed():
        wbench.evaluate(drawn.DrawnSums(count=1), drawn.Hasty(), out=folder / "a", turn_seconds=6)
        drawn.play(folder / "b", {"count": 1, "doubt": "undecided"}, title="unsure", parts=(6,))
        runs = wbench.load_runs(folder / "a", folder / "b")
        reader = Reader(browser.new_page(), write_report(runs, folder / "report.html", frames=2))
    yield reader
    assert reader.trouble == []


def test_tainted_and_undecided_points_are_set_apart_from_clean_ones(doubtful):
    _, *layers = doubtful.open("view=pareto").traces()
    drawn_as = {
        key: list(zip(t["x"], t["y"], strict=True))
        for key, t in zip(doubtful.texts(".legend li"), layers, strict=True)
    }
    assert drawn_as["\N{MULTIPLICATION SIGN} Fails some checks: sets no record"] == [(7, 2)]
    assert drawn_as["△ A check is undecided: sets no record"] == [(6, 2)]
    assert (drawn_as["● hasty"], drawn_as["☆ New point"]) == ([(3, 4), (2, 6), (1, 12)], [(2, 6)])
    assert "■ unsure" not in drawn_as
    assert doubtful.texts(".apart td:last-child") == [
        "Passed, but fails some generalisation checks, so it sets no record",
        "Passed, but a check gave no answer, so it sets no record",
    ]
    *_, clean, _, undecided = doubtful.open("view=search&objective=largest").traces()
    assert (clean["y"], undecided["marker"]["symbol"]) == ([12, 6, 4], "square-open")


def test_a_gain_leads_to_the_entry_that_saved_it_among_others_of_the_same_time(doubtful):
    doubtful.open("view=search&objective=largest").click_point(1)
    assert doubtful.texts(".target .saved") == ["Saved p.1.2-6.txt"]


def test_the_player_says_when_a_trace_is_cut_short(doubtful):
    doubtful.open("view=solutions&agent=hasty&solution=p.1/p.1.2-6.txt").click("text=Watch it run")
    assert "the run goes on after frame 2" in doubtful.texts(".player .note")[0]


def test_a_point_that_is_new_only_against_another_reference_keeps_its_doubt(cli, read, play, tmp_path):
    run = play({"count": 1, "doubt": "unconfirmed"}, parts=(1,))
    assert run.results[0].verdicts[0].standing == "clean"
    cli("report", run.path, "-o", "record_terms=2")
    [row] = (row for row in cli("leaderboard", run.path, "-o", "record_terms=2", "--json").rows if row["run"])
    assert (row["new_frontier_points"], row["unconfirmed_points"]) == (0, 1)
    reader = read(tmp_path / "report.html", "all=1&sort=unconfirmed_points")
    assert reader.texts(".run .barred b") == ["1"]
    assert reader.open("view=pareto").texts("td:last-child") == [
        "Passed, but not confirmed in the original game"
    ]
    assert reader.texts(".new") == []


def test_figures_are_rounded_as_at_the_terminal(cli, read, play, tmp_path):
    # One of 16 solved is 6.25, a tie, and 0.15 is just under one in binary.
    suite = tmp_path / "suite.txt"
    suite.write_text("".join(f"s{n} {12 if n else 14}\n" for n in range(16)))
    run = play(settings={"suite": suite}, parts=(7,), cost=0.015625)
    terminal = cli("leaderboard", run.path, "--rank-by", "solved").stdout
    reader = read(write_report([run], tmp_path / "report.html", traces=0))
    assert (reader.texts(".run .barred b"), reader.texts(".run td")[-1]) == (["6.2"], "$0.5000")
    score, dollars, *_ = reader.open("view=cost").texts("tbody td")
    mean, _, interval = score.removesuffix(")").partition(" (")
    assert (mean, dollars) == ("6.2", "$0.0312")
    assert [figure for figure in (" 6.2 ", interval, dollars, "$0.5000") if figure not in terminal] == []
    values = [0.15, 0.25, 0.35, 0.75, -0.04, -6.25, 99.95, 1234.45]
    script = "values => import('report/format.js').then(({ fixed }) => values.map((value) => fixed(value)))"
    assert reader.page.evaluate(script, values) == [f"{value:z,.1f}" for value in values]


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """Random search on one plate, which does worse than the baseline of random search on all."""
    folder = tmp_path_factory.mktemp("lab")
    run = wbench.evaluate("reaction_lab", "random", out=folder / "run", limit=2, max_turns=2)
    assert all(result.metrics["score"] < -10 for result in run.results)
    reader = Reader(browser.new_page(), write_report([run], folder / "report.html"))
    yield reader
    assert reader.trouble == []


def test_negative_scores_show_as_negative(lab):
    def style(selector, *names):
        script = "(element, names) => names.map((name) => getComputedStyle(element).getPropertyValue(name))"
        return lab.find(selector).first.evaluate(script, names)

    lab.open("")
    mean, zero = map(float, style(".run .barred .bar", "--mean", "--zero"))
    assert zero - mean > 0.05
    lab.open("view=puzzles")
    heat, shade, loss = style(".by-puzzle td", "--heat", "--shade", "--loss")
    assert (float(heat) > 0.1, shade) == (True, loss)


def test_a_campaign_under_the_pass_mark_says_so_and_its_wells_have_tooltips(lab):
    assert "under the pass mark" in lab.open("view=solutions").texts(".gallery a")[0]
    assert lab.click(".gallery a").texts("dt:text-is('Verdict') + dd") == ["Not solved: under the pass mark"]
    assert "Passed" not in lab.view.inner_text()
    well = lab.find(".tooltips g:has(> title)").first
    well.hover()
    condition = well.locator("title").text_content()
    assert (lab.texts("output")[0], condition.count(", ") > 1) == (condition, True)


def test_the_labs_published_rows_stand_apart(lab):
    assert lab.open("").click(".apart summary").texts(".apart summary") == [
        "Published results that stand apart: another simulator"
    ]
    assert (len(lab.texts(".apart tr.published")), len(lab.texts("tr.published"))) == (6, 6)
    assert all(cost.startswith("$") for cost in lab.texts(".apart td:last-child"))
    assert len(lab.open("view=cost&metric=solved").texts("tbody tr")) == 1


def test_a_search_is_shown_as_one_with_where_its_solutions_came_from(cli, read, play, tmp_path):
    (tmp_path / "start.txt").write_text("SUM 12 = 12\n")
    play({"count": 1})  # Installs the game.
    cli("improve", "start.txt", "--game", "sums", "--steps", 200, "--out", "search")
    assert (
        cli("export", "search", "--episodes", "e.csv", "--points", "p.csv", "--solutions", "s.zip").exit_code
        == 0
    )
    assert "p.1,improve,2,6,True" in (tmp_path / "p.csv").read_text()
    assert "search from others' solutions" in (tmp_path / "e.csv").read_text()
    cli("report", "search")
    reader = read(tmp_path / "report.html")
    assert "Its figures measure no agent." in reader.texts(".notice")[0]
    assert not {"cost", "search", "play"} & set(reader.tour())
    assert "+ The search's starts" in reader.open("view=pareto").texts(".legend li")
    assert reader.click("a:text-is('2/6')").texts(".lineage") == ["Found by the search, from start.txt."]
    assert reader.click("a:text-is('p.1.1-12.txt')").texts(".lineage")[0].startswith("Not a find")


@pytest.mark.full
def test_a_large_suite_with_its_own_reference_names_it_and_shows_a_part_at_a_time(read, play, tmp_path):
    run = play({"count": 520, "own_reference": "made by a short search"}, parts=(1,))
    reader = read(write_report([run], tmp_path / "report.html", transcripts=False, pictures=1, traces=0))
    assert "carry their own reference: made by a short search" in reader.texts(".notice")[0]
    assert reader.open("view=puzzles&page=6").texts(".by-puzzle tbody th a")[-1] == "p.520"
    assert (len(reader.texts(".by-puzzle tbody tr")), len(reader.traces()[1]["x"])) == (20, 260)
    reader.open("view=pareto").find("[name=puzzle]").fill("sum 519")
    reader.page.keyboard.press("Enter")
    assert "p.519" in reader.settle().find(".chart").get_attribute("aria-label")
    assert "Reference: made by a short search" in reader.texts(".note")
    reader.click("text=Show more (515 left)")
    assert reader.find("tbody").first.locator("tr").count() == 205


@attrs.frozen
class OneProgram(wbench.Agent):
    name = "one-program"

    program: str

    async def play(self, seat):
        await seat.call("load_program", {"program": self.program, "run": True})


@pytest.mark.full
def test_an_unsolved_tis100_episode_shows_its_last_try(read, tmp_path):
    run = wbench.evaluate("tis100", OneProgram("@0\nMOV 7, DOWN"), out=tmp_path / "run", puzzles=["00150"])
    assert run.results[0].submissions == ()
    reader = read(write_report([run], tmp_path / "report.html", frames=2), "view=solutions").click(
        ".gallery a"
    )
    assert reader.texts("dt:text-is('Verdict') + dd") == ["Failed"]
    assert reader.texts(".message") != [] and reader.find(".picture img").count() == 1
    assert b"MOV 7" in reader.download("text=Download")[1]
    assert reader.click("a:text-is('Transcript')").texts(".target code") == ["load_program"]


@pytest.mark.full
def test_a_tis100_program_with_the_flag_c_is_set_apart(read, tis100_archive, tmp_path):
    program = min(tis100_archive.glob("TIS_100_SEGMENT_MAP/*/*-c.txt"))
    agent = OneProgram(program.read_text())
    run = wbench.evaluate("tis100", agent, out=tmp_path / "run", puzzles=[program.parent.name])
    reader = read(write_report([run], tmp_path / "report.html", traces=0), "view=pareto")
    assert reader.texts(".apart tbody th") == [Path(run.results[0].submissions[0].file).name]
    assert not any(key.endswith("one-program") for key in reader.texts(".legend li"))

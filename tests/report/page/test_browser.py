import io
import os
import shutil
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from PIL import Image

import wbench
from tests.report import drawn
from tests.report.drawn import MARKUP
from tests.report.reader import Reader
from wbench_report import export_points, write_report

CHARTED = ["cost", "puzzles", "groups", "assisted", "pareto", "search", "play"]


@pytest.fixture(scope="module")
def sweep(browser, tmp_path_factory):
    """Three runs, and a reader of their report. Tests share its tab, since plotly takes seconds to load."""
    folder = tmp_path_factory.mktemp("sweep")
    with drawn.installed():
        runs = [
            drawn.play(folder / "a", title="keen", parts=(1, 3, 2)),
            drawn.play(folder / "b", title="slow", parts=(1,), cost=0.01),
            drawn.play(folder / "c", {"assisted": True}, title="slow", parts=(1, 3), cost=None),
        ]
        export_points(runs, folder / "points.csv")
        means = [run.table.estimates()["record_proximity"].mean for run in runs]
        return Reader(browser.new_page(), write_report(runs, folder / "report.html")), means


@pytest.fixture
def reader(sweep):
    reader, _ = sweep
    reader.page.set_viewport_size({"width": 1280, "height": 720})
    yield reader.open("")
    trouble, reader.trouble[:] = list(reader.trouble), []
    assert trouble == []


@pytest.mark.parametrize(
    ("width", "scheme"), [pytest.param(360, "dark", marks=pytest.mark.full), (1280, "light")]
)
def test_every_view_opens(reader, width, scheme):
    reader.page.set_viewport_size({"width": width, "height": 720})
    reader.page.emulate_media(color_scheme=scheme)
    charts = {view: reader.find(".chart .main-svg .trace").count() for view in reader.tour()}
    assert list(charts) == ["leaderboard", *CHARTED, "solutions", "transcripts", "methods"]
    assert [view for view, count in charts.items() if count] == CHARTED


def test_the_leaderboard_sorts_and_filters_by_keyboard_and_keeps_it_in_the_address(read, reader):
    names = "tbody .name"
    assert [name.split()[0] for name in reader.texts(names)] == ["keen", "slow", "Elder", "All", "slow"]
    assert reader.texts("h3") == [
        f"sums{task}, suite default, 4 puzzles, 1 min each" for task in ("", " (assisted)")
    ]
    reader.find("[data-sort=usd] button").first.focus()
    reader.page.keyboard.press("Enter")
    assert [name.split()[0] for name in reader.settle().texts(names)][:2] == ["slow", "keen"]
    reader.choose("slice", "difficulty:hard")
    assert reader.texts("tr.published .barred b") == ["0.0"]
    assert not reader.find("[data-sort=outright_records]").count()
    assert reader.click("[name=all]").find("[data-sort=outright_records]").count() == 2
    shared = read(reader.path, reader.page.url.partition("#")[2])
    assert shared.texts("tbody tr") == reader.texts("tbody tr")


def test_a_point_leads_to_its_solution_its_trace_and_its_file(reader):
    reader.open("view=pareto&agent=keen").choose("puzzle", "p.2")
    assert reader.texts(".legend li") == ["○ Reference frontier", "☆ New point", "● keen"]
    reader.click_point(-3)
    assert reader.texts(".novelty") == ["A new point. Fills the gap between 1/24 and 3/8."]
    assert (
        reader.find(".picture img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 200
    )
    assert reader.download("text=Download") == ("p.2.2-12.txt", b"SUM 24 = 12 + 12\n")
    reader.click("text=Watch it run").click("button:text-is('Step')")
    assert reader.texts(".player figcaption") == ["Frame 2 of 3. Total 12"]
    reader.click("button:text-is('Back')").click("button:text-is('Play')")
    reader.find("text=Frame 3 of 3. Total 24").wait_for()
    assert reader.texts(".player .note") == []
    reader.click("a:text-is('Transcript')")
    assert "Saved p.2.2-12.txt" in reader.texts(".target")[0]


def test_a_point_that_others_share_still_leads_to_the_runs_solution(reader):
    reader.open("view=pareto").find("select[name=puzzle]").focus()
    reader.choose("puzzle", "p.1")
    assert reader.page.evaluate("document.activeElement.name") == "puzzle"
    assert reader.click_point().texts(".solution h3") == ["keen on Sum 1 (p.1)"]


def test_charts_hold_the_cores_numbers_and_lead_to_transcripts(reader, sweep):
    reader.open("view=cost")
    _, means = sweep
    _, keen, slow, _ = reader.traces()
    assert [(t["x"], t["y"]) for t in (keen, slow)] == [([1.0], [means[0]]), ([0.02], [means[1]])]
    assert reader.click_point(1).texts("tbody td:nth-child(2)") == ["slow"] * 4

    record, steps, *_ = reader.open("view=search&puzzle=p.1&objective=largest").traces()
    assert (record["y"], steps["x"], steps["y"]) == ([4, 4], [12, 18, 24], [12, 4, 4])
    reader.open("view=puzzles").choose("metric", "new_frontier_points")
    assert reader.texts(".by-puzzle tbody tr")[0] == "p.1 Sum 1 · difficulty easy 1 0 0 0"
    assert reader.click(".by-puzzle td a").texts("h3") == ["keen on Sum 1 (p.1)"]


def test_the_cost_chart_has_the_published_models_the_frontier_and_the_score_for_a_dollar(reader, sweep):
    frontier, *_, elder = reader.open("view=cost").traces()
    (keen, slow, _), [elders_score] = sweep[1], elder["y"]
    assert (frontier["x"], elder["x"], reader.find(".annotation").all_text_contents()) == (
        [0.02, 1.0],
        [0.5],
        ["Elder"],
    )
    assert reader.texts("tbody th:has(.new) a") == ["keen", "slow"]
    assert reader.traces(-1)[0]["x"] == [slow / 0.02, keen, elders_score / 0.5]
    assert reader.choose("metric", "new_frontier_points").traces(-1)[0]["x"][0] == 1  # Four, for $4.


def test_a_failure_bar_leads_to_those_very_entries(reader):
    reader.open("view=play").click_point(1, chart=1)
    assert reader.texts(".transcript .role-result") == ["That is 1."] * 4
    assert set(reader.texts("h3 small")) == {"slow"}
    reader.click("time a")
    assert reader.texts(".target .role-result") == ["That is 1."]
    assert len(reader.texts(".transcript > li")) > 5


def test_the_heat_map_has_level_headers_and_finds_what_one_agent_alone_solved(read, play, tmp_path):
    # 12 and 36 have no eight equal parts.
    runs = [play(title="all", parts=(1,)), play(title="eighths", parts=(8,))]
    reader = read(write_report(runs, tmp_path / "report.html"), "view=puzzles")
    modes = reader.find(".by-puzzle thead th *").evaluate_all(
        "all => all.map(e => getComputedStyle(e).writingMode)"
    )
    assert set(modes) == {"horizontal-tb"}
    assert reader.choose("only", "*").texts(".by-puzzle tbody th a") == ["p.3"]  # Elder solved p.1.
    assert reader.choose("agents", "runs").choose("only", "all").texts("tbody th a") == ["p.1", "p.3"]
    assert reader.choose("only", "eighths").texts(".empty") == ["There are no such puzzles."]


def test_the_runs_new_points_come_first_in_the_explorer(reader):
    reader.open("view=pareto&puzzle=p.1")
    assert reader.texts("h3")[0] == "The runs' 4 new points"
    assert reader.find("table").nth(1).locator("tbody th").all_text_contents()[0] == "p.1.2-6.txtnew"


def test_a_table_without_the_sorted_column_has_the_best_first(reader):
    reader.open("sort=best_terms&order=descending&slice=difficulty:hard&all=1")
    assert reader.find("[data-sort=best_terms]").first.get_attribute("aria-sort") == "descending"
    reader.open("sort=no_such_column&order=descending")
    assert reader.texts("tbody .rank")[:3] == ["1", "2", "3"]


@pytest.mark.parametrize("width", [1280, 360])
def test_an_address_opens_at_the_top_of_its_entry_and_back_returns_to_where_one_was(reader, width):
    reader.page.set_viewport_size({"width": width, "height": 500})
    for entry in (5, 15):
        reader.open(f"view=transcripts&agent=keen&episode=p.2.0&entry={entry}")
        assert 0 <= reader.find(".target").bounding_box()["y"] < 70
    link = reader.open("view=play").find("details").nth(2)
    link.locator("summary").click()
    link = link.locator("td a").first
    link.scroll_into_view_if_needed()
    before = link.bounding_box()["y"], reader.page.evaluate("scrollY")
    link.click()
    reader.settle().page.evaluate("history.back()")
    reader.page.wait_for_function("location.hash === '#view=play'")
    reader.settle()
    assert (link.bounding_box()["y"], reader.page.evaluate("scrollY")) == pytest.approx(before, abs=2)
    assert before[1] > 500


def test_a_chart_downloads_with_its_key_and_the_marks(reader):
    assert (
        b"slow (assisted): assisted" in reader.open("view=play").download(".chart-files :text-is('SVG')")[1]
    )
    name, svg = reader.open("view=cost").download(".chart-files :text-is('SVG')")
    words = " ".join(ElementTree.fromstring(svg).itertext())
    assert name == "sums-record-proximity-against-dollars-per-episode.svg"
    assert all(each in words for each in ("keen", "Cost frontier", "Elder", "Whiskers: 95% intervals"))
    picture = Image.open(io.BytesIO(reader.download(".chart-files :text-is('PNG')")[1]))
    assert (picture.format, picture.width, picture.getpixel((1, 1))[3]) == ("PNG", 1800, 255)


def test_transcripts_are_searched_and_entries_have_addresses(reader):
    reader.open("view=transcripts").search("ponder 36.")
    assert reader.texts("[role=status]") == ["Found in 3 of 12 episodes."]
    reader.click(".matches a")
    assert reader.texts("mark") == ["Ponder 36."] * 4
    reader.click("time a")
    assert reader.texts(".target header") == ["MODEL 1,000 tokens · $0.2500"]
    assert reader.find(".transcript img").get_attribute("alt") == "A pixel"
    assert reader.open("view=transcripts").search("(").texts("[role=status]") == [
        "Found in 0 of 12 episodes."
    ]


def test_the_page_hands_out_the_exports(reader):
    points = reader.path.with_name("points.csv").read_bytes()
    assert reader.open("view=methods").download("text=Pareto points") == ("sums-points.csv", points)


@pytest.mark.full
def test_markup_from_models_and_puzzles_stays_text(read, play, tmp_path):
    suite = tmp_path / "suite.txt"
    suite.write_text("</script><b>x 12\n__proto__ 24\n")
    talker = {"title": MARKUP, "says": MARKUP + "\ud800"}
    runs = [play({"text": MARKUP, "assisted": assisted}, **talker) for assisted in (False, True)]
    runs.append(play(settings={"suite": suite}))
    reader = read(write_report(runs, tmp_path / "report.html", title=MARKUP))
    for view in reader.tour():
        assert "<script>window.ran=1</script>" in reader.view.inner_text(), view
        assert reader.page.locator("main :is(script, img[src=x]), .chart tspan[style*=bold]").count() == 0
    reader.open(urlencode({"view": "transcripts", "agent": MARKUP, "puzzle": "p.1"}))
    assert reader.texts("[data-kind=turn] pre.role-text")[0].startswith(MARKUP)
    assert reader.open("view=pareto&puzzle=__proto__").click("a:has-text('.txt')").texts(".solution h3") == [
        "talker on __proto__"
    ]
    assert reader.page.locator("h1").inner_text() == MARKUP
    assert reader.page.evaluate("window.ran") is None


@pytest.mark.full
def test_runs_that_are_empty_in_progress_or_all_errors(read, play, tmp_path):
    empty, going, broken = play(title="empty"), play(title="going"), play(title="broken", extra=(666,))
    for run in (empty, going):
        (run.path / "results.jsonl").write_text("")
    for log in (empty.path / "episodes").iterdir():
        log.unlink()
    log = going.path / "episodes" / "p.1.0.jsonl"
    log.write_bytes(log.read_bytes()[:-20])

    reader = read(write_report(wbench.load_runs(empty.path), tmp_path / "empty.html"))
    assert "Unfinished episodes: 4 of 4." in reader.texts(".notice")[0]
    assert len(list(reader.tour())) == 10
    assert reader.open("view=transcripts").click("tbody a").texts(".empty") == ["This episode has not begun."]

    reader = read(write_report(wbench.load_runs(going.path, broken.path), tmp_path / "mixed.html"))
    assert "Episodes with an error: 4 of 8." in reader.texts(".notice")[0]
    assert len(list(reader.tour())) == 10
    assert "Traceback" in reader.click(".plain a").texts("pre.role-error")[0]
    assert len(reader.open("view=transcripts&agent=going&puzzle=p.1").texts("[data-kind=turn]")) == 3


def test_a_transcript_shows_failed_requests_truncation_and_who_answered(read, troubled, tmp_path):
    reader = read(write_report([troubled], tmp_path / "report.html"), "view=transcripts")
    assert reader.texts("tbody td:last-child") == ["at least $0.2500"]
    reader.click("tbody a")
    assert reader.texts("[data-kind=spend] header") == ["BILLED, WITH NO REPLY cost unknown"]
    assert reader.texts("[data-kind=turn] :is(code, .refused)") == [
        "big-1 at Acme",
        "Cut off at the length limit",
    ]


def test_a_split_report_finds_its_folder_or_says_that_it_is_missing(read, play, tmp_path):
    page = write_report([play(title="keen", parts=(1, 3, 2))], tmp_path / "my report #1.html", split=True)
    reader = read(page, "view=transcripts&agent=keen&puzzle=p.1")
    assert len(reader.texts("[data-kind=turn]")) == 4
    shutil.rmtree(tmp_path / "my report #1_files")
    reader.open("view=transcripts&agent=keen&puzzle=p.2")
    assert reader.texts(".failure") == [
        "This is in the folder my report #1_files, which must be beside the page."
    ]
    reader.trouble[:] = [it for it in reader.trouble if not it.endswith("ERR_FILE_NOT_FOUND")]


@pytest.mark.skipif("WBENCH_FIREFOX" in os.environ, reason="Playwright cannot turn off Firefox's scripts")
def test_without_scripts_the_tables_still_show(read, reader):
    page = read(reader.path, None, java_script_enabled=False).page
    assert page.locator("h2:visible").all_inner_texts() == ["Leaderboard", "Every puzzle", "Methods"]
    assert page.locator(".by-puzzle tbody th:visible").all_inner_texts()[-1].split() == ["p.4", "Sum", "4"]


def test_an_address_that_names_nothing_shows_the_nearest_view(reader):
    reader.open("game=no&view=constructor&sort=no&slice=no")
    assert len(reader.texts("tbody tr")) == 5
    assert reader.open("view=pareto&puzzle=no&point=no&metric=no").find(".chart").count() == 1
    assert reader.open("view=transcripts&episode=no&page=-4").texts(".empty") == [
        "There are no such episodes."
    ]


@pytest.mark.full
def test_every_view_of_each_bundled_game(read, tmp_path):
    games = {
        "tis100": ["00150", "10981"],
        "spacechem": ["sensing_1", "sensing_4"],
        "sparc": [],
        "reaction_lab": [],
    }
    runs = [wbench.evaluate(game, out=tmp_path / game, puzzles=ids, limit=2) for game, ids in games.items()]
    reader = read(write_report(runs, tmp_path / "report.html", frames=5))
    for game in games:
        assert len(list(reader.open(f"game={game}").tour())) >= 9
        reader.open(f"game={game}&view=solutions").click(".gallery a")
        assert reader.find(".picture img").first.evaluate("i => i.decode().then(() => i.naturalWidth)") > 100
        assert reader.find("text=Watch it run").count() == (game in ("tis100", "spacechem"))

"""What a researcher does with a report: compare, download, follow a point, and read on a phone."""

import io
from xml.etree import ElementTree

import attrs
import pytest
from PIL import Image

import wbench
from tests.report import drawn
from tests.report.reader import Reader
from wbench_report import write_report

LONG_NAME = "a-provider/a-model-whose-name-is-far-too-long-for-a-chart-on-the-page"
PHONE = {"width": 390, "height": 600}


class Trying(drawn.DrawnSession):
    def finish(self):
        verdict = self.game.verify(self.puzzle, self.draft, wbench.Checks())
        self.record(
            "last_try", {"text": self.game.format.write(self.draft, self.puzzle), "message": verdict.message}
        )


@attrs.frozen
class Titled(drawn.DrawnSums):
    title = "Sums & Parts"

    def start(self, puzzle, seed):
        return Trying(self, puzzle)

    def trace(self, puzzle, solution, max_frames):
        panels = {"Left": (0, 0, 0.5, 1), "Right": (0.5, 0, 0.5, 1)}
        return attrs.evolve(super().trace(puzzle, solution, max_frames), panels=panels)


class Giving(drawn.Talker):
    """Gives up after one wrong sum, and talks on."""

    async def play(self, seat):
        await super().play(seat)

        async def sigh():
            return wbench.Turn(text="I give up.")

        await seat.turn(sigh)
        await seat.call("edit", {"terms": []})


@pytest.fixture(scope="module")
def study(browser, tmp_path_factory):
    """Runs on the first three puzzles, whose targets are 12, 24 and 36, and one of a second game."""
    folder = tmp_path_factory.mktemp("study")

    def play(name, agent, assisted=False, **settings):
        return wbench.evaluate(
            Titled(assisted=assisted), agent, out=folder / name, turn_seconds=6, limit=3, **settings
        )

    with drawn.installed():
        runs = [
            play("a", drawn.Talker(title="free", parts=(1, 2, 3), cost=0.0)),
            play("b", drawn.Talker(title=LONG_NAME, parts=(8,), cost=300), repeats=2),
            play("c", drawn.Talker(title="free", parts=(8,)), assisted=True),
            play("d", drawn.Talker(title="free", parts=(1,)), assisted=True),
            play("e", Giving(title="quits", parts=())),
        ]
        (folder / "start.txt").write_text("SUM 48 = 48\n")
        wbench.improve(folder / "start.txt", game="sums", steps=20, jobs=1, out=folder / "search")
        runs += [wbench.Run(folder / "search"), wbench.evaluate("sparc", limit=2, out=folder / "sparc")]
        return Reader(browser.new_page(), write_report(runs, folder / "report.html"))


@pytest.fixture
def reader(study):
    study.page.set_viewport_size({"width": 1280, "height": 720})
    study.page.emulate_media(color_scheme="light")
    yield study
    trouble, study.trouble[:] = list(study.trouble), []
    assert trouble == []


def test_several_games_open_with_an_overview_and_switching_keeps_the_view(reader):
    page = reader.open("").page
    first, *_ = (" ".join(text.split()) for text in page.locator(".overview tbody tr").all_inner_texts())
    assert first.startswith("free on Sums & Parts Record proximity, estimated from 3 of 4 puzzles ~100.0")
    assert page.locator(".games a").first.inner_text() == "Sums & Parts"
    reader.open("view=solutions").page.locator(".games a").last.click()
    assert reader.settle().view.get_attribute("data-view") == "solutions" and "game=sparc" in page.url


def test_the_first_column_and_its_bar_are_what_orders_the_table(read, play, monkeypatch, tmp_path):
    monkeypatch.setattr(drawn.DrawnSums, "ranking", ("new_frontier_points", "record_proximity"))
    reader = read(write_report([play()], tmp_path / "report.html", traces=0))
    assert (reader.texts("th.estimate")[0], reader.texts(".run .barred")) == (
        "New frontier points",
        ["4 2\N{EN DASH}4"],
    )


def test_cost_has_the_published_models_on_a_subset_and_a_free_run_on_its_frontier(reader):
    reader.open("view=cost")
    assert "Elder published; the cost is a mean over the whole suite" in reader.texts("tbody th")
    assert reader.texts("tbody th:has(.new) a") == ["free"]
    assert [0] in [trace["x"] for trace in reader.traces()]
    reader.choose("metric", "new_frontier_points")
    assert reader.texts(f"tr:has-text('{LONG_NAME}') td:last-child") == ["0.00056"]


def test_a_chart_downloads_on_white_with_its_game_whole_names_and_only_its_own_notes(reader):
    reader.page.emulate_media(color_scheme="dark")
    name, svg = reader.open("view=cost").download(".chart-files >> nth=-1 >> :text-is('SVG')")
    words = " ".join(ElementTree.fromstring(svg).itertext())
    assert name == "sums-parts-record-proximity-for-each-dollar.svg"
    assert "Sums & Parts: Record" in words and LONG_NAME in words and "assisted" not in words
    assert b"rgb(28, 27, 25)" in svg and b"rgb(235, 234, 230)" not in svg  # The light theme's ink.
    picture = Image.open(io.BytesIO(reader.download(".chart-files :text-is('PNG')")[1]))
    assert picture.getpixel((1, 1)) == (255, 255, 255, 255)
    assert "● Difficulty easy" in reader.open("view=groups").texts(".legend li")


def test_a_point_leads_to_its_entry_or_solution_though_a_control_has_the_focus(reader):
    reader.page.set_viewport_size({"width": 1280, "height": 400})
    reader.open("view=search&objective=largest").find("select[name=puzzle]").focus()
    reader.choose("puzzle", "p.1").click_point(1)
    assert 0 <= reader.find(".target").bounding_box()["y"] < 70
    reader.open("view=pareto&puzzle=p.2").find("select[name=puzzle]").focus()
    reader.choose("puzzle", "p.1").click_point()
    assert 0 <= reader.find(".target").bounding_box()["y"] < 200


def test_a_solution_that_was_bettered_is_drawn_and_downloads(read, tmp_path, play):
    run = wbench.evaluate("sums", drawn.Hasty(sums=((11, 1), (6, 6))), limit=1, out=tmp_path / "run")
    reader = read(write_report([run], tmp_path / "report.html"), "view=search&objective=largest")
    reader.click_point(0).click(".target .saved a")
    assert reader.find(".picture img").count() == 1
    assert reader.download("text=Download") == ("p.1.2-11.txt", b"SUM 12 = 11 + 1\n")
    assert len(reader.open("view=solutions").texts(".gallery a")) == 1


def test_two_agents_differ_on_their_own_puzzles_whoever_else_is_there(reader):
    reader.open("view=puzzles&agents=runs").choose("only", "free")
    assert reader.texts("tbody th a") == ["p.1", "p.3"]  # An assisted run solved those too.
    assert reader.choose("rival", "quits").texts("tbody th a") == ["p.1", "p.2", "p.3"]
    assert reader.texts("thead th") == ["Puzzle", "free", "quits"]


def test_a_metric_without_a_range_is_shaded_by_rank(reader):
    cells = reader.open("view=puzzles&metric=best_largest").find(".by-puzzle td:not(:empty)")
    heats = dict(
        cells.evaluate_all("all => all.map(e => [+e.innerText, +e.style.getPropertyValue('--heat')])")
    )
    assert [heats[value] for value in sorted(heats)] == [
        rank / len(heats) for rank in range(len(heats), 0, -1)
    ]


def test_a_last_try_has_its_own_time_and_entry_and_the_puzzles_statement(reader):
    reader.open("view=solutions&agent=quits&puzzle=p.1").click(".gallery a")
    assert reader.texts(".briefing pre") == ["The target is 12."]
    assert reader.texts("dt:text-is('Last try at') + dd") == ["6 s"]
    assert reader.click("a:text-is('Transcript')").texts(".target :is(code, .saved)") == [
        "run",
        "The last try",
    ]


def test_assisted_runs_of_one_agent_are_told_apart_and_count_the_metrics_puzzles(reader):
    reader.open("view=assisted&metric=best_largest")
    assert reader.texts("tbody th") == [f"free (assisted) ({run}) against free" for run in "cd"]
    assert reader.texts("tbody td:nth-child(2)") == ["1", "3"]


def test_notes_say_whose_points_are_missing_and_repeats_are_labelled(reader):
    assert "quits has no point that the reference lacks." in reader.open("view=pareto&agent=quits").texts(
        ".note"
    )
    assert reader.open("view=search&puzzle=p.4").texts(".empty")[0].startswith("Only a search has solved")
    assert f"{LONG_NAME}, repeat 1" in reader.open("view=pareto&puzzle=p.2").texts("td")
    assert "steps=20" in reader.open("view=methods").texts("code")


def test_the_search_trims_spaces_finds_saved_files_and_swallows_no_click(reader):
    reader.open("view=transcripts").search("  p.1.2-6.txt ")
    assert reader.texts("[role=status]")[0].startswith("Found in 1 of")
    reader.find("[name=q]").press_sequentially("x")
    assert reader.click(".matches a").texts("mark") == ["p.1.2-6.txt"]


def test_a_phone_shows_whole_scores_and_one_panel_at_a_time(reader):
    reader.page.set_viewport_size(PHONE)
    score = reader.open("view=pareto").find(".new-points td a").first.bounding_box()
    assert score["x"] + score["width"] < PHONE["width"]
    assert reader.find(".new-points .scroll").evaluate("pane => pane.scrollWidth <= pane.clientWidth")
    reader.click(".new-points td a").click("text=Watch it run").find(".cropped").wait_for()
    reader.choose("panel", "Right")
    window, stage = (reader.find(f".player {part}").bounding_box() for part in (".window", ".stage"))
    assert (stage["width"], stage["x"]) == pytest.approx(
        (2 * window["width"], window["x"] - window["width"]), abs=1
    )


def test_on_a_phone_the_sorted_and_the_focused_heading_are_in_sight(reader):
    def is_in_sight():
        return heading.evaluate(
            """(button) => {
                const { left, right, top, bottom } = button.getBoundingClientRect();
                const corners = [[left + 3, top + 3], [right - 3, bottom - 3]];
                return corners.every(([x, y]) => button.contains(document.elementFromPoint(x, y)));
            }"""
        )

    reader.page.set_viewport_size(PHONE)
    heading = reader.open("sort=episode_usd").find("[data-sort=episode_usd] button").first
    heading.evaluate("button => scrollBy(0, button.getBoundingClientRect().top - 200)")
    assert is_in_sight()
    heading.focus()
    heading.evaluate("button => scrollBy(0, button.getBoundingClientRect().top - 5)")  # Under the bar.
    heading = reader.find("th button:focus")
    for _ in range(6):
        reader.page.keyboard.press("Shift+Tab")
        assert is_in_sight()

"""What a game's author declares, and what is derived from it or refused."""

import math

import attrs
import pytest

import wbench
from tests import toy
from wbench import kit

PUZZLE = wbench.Puzzle("p.1", {"target": 12})


@wbench.tool
def move(self, text: str) -> str:
    """A move."""
    return text


@pytest.mark.parametrize("name", ["finish", "save", "end", "record", "offers", "frontier", "saved", "recap"])
def test_a_tool_cannot_replace_a_member_of_the_session(name):
    with pytest.raises(TypeError, match=f"tool {name} of Mine would replace Session.{name}"):
        type("Mine", (toy.SumSession,), {name: move})
    with pytest.raises(TypeError, match=f"tool {name} of Mixed"):
        type("Mixed", (type("Moves", (), {name: move}), toy.SumSession), {})


def test_the_kits_members_are_reserved_only_in_its_sessions():
    with pytest.raises(TypeError, match=r"ParetoSession\.keep"):
        type("Mine", (kit.ParetoSession,), {"keep": move})
    assert type("Mine", (toy.SumSession,), {"keep": move}).keep is move


def test_a_tool_may_replace_a_tool_or_double_as_a_text():
    recap = wbench.tool(lambda self: "So far.")
    session = type("Mine", (kit.ParetoSession,), {"get_best": move, "recap": recap, "briefing": recap})(())
    assert (session.get_best("x"), session.recap()) == ("x", "So far.")


@attrs.frozen
class Hinted(toy.Sums):
    hints: int = wbench.option(0, "Parts of the answer to show.", assists=True, changes_task=False)


def test_an_option_says_that_it_assists():
    assert (Hinted().is_assisted, Hinted(count=2).is_assisted) == (False, False)
    assert (Hinted(hints=2).is_assisted, Hinted(hints=2).variant) == (True, "hints=2")


def test_an_options_name_means_nothing():
    @attrs.frozen
    class Steered(toy.Sums):
        assisted: bool = wbench.option(False, "Power steering.")

    assert not Steered(assisted=True).is_assisted


BAD_SCORES = [
    (None, "lacks the objective 'terms'"),
    ({"terms": 1}, "lacks the objective 'largest'"),
    ({"terms": 1, "largest": None}, "'largest' is None"),
    ({"terms": "1", "largest": 1}, "'terms' is '1'"),
    ({"terms": math.inf, "largest": 1}, "'terms' is inf"),
    ({"terms": 1, "largest": math.nan}, "'largest' is nan"),
]


@pytest.mark.parametrize(("score", "cause"), BAD_SCORES)
def test_a_bad_objective_is_named_by_every_command(sums, cli, tmp_path, monkeypatch, score, cause):
    monkeypatch.setattr(toy.Sums, "verify", lambda *_: wbench.Verdict("passed", score))
    (tmp_path / "p.1.txt").write_text("SUM 12 = 12\n")
    for command in (("verify", "p.1.txt", "--game", "sums"), ("check", "sums")):
        done = cli(*command)
        assert done.exit_code == 1 and cause in " ".join(done.stdout.split())
    run = wbench.evaluate("sums", limit=1, out=tmp_path / "run")
    assert cause in run.results[0].error and run.results[0].reward == 0
    assert all(math.isfinite(estimate.mean) for estimate in run.table.estimates().values())


@attrs.frozen
class Frontier(wbench.ParetoGame):
    name = "frontier"
    objectives, format = toy.OBJECTIVES, toy.SumFormat()
    start, verify, reference = toy.Sums.start, toy.Sums.verify, toy.Sums.reference
    record_terms = 1

    def puzzles(self, suite):
        return [PUZZLE]


def hooks(game):
    return type("Hooks", (), {"wbench_games": wbench.hookimpl(lambda: [game])})


def test_one_declaration_gives_a_pareto_game_its_metrics_reward_and_ranking(plugin, tmp_path):
    plugin(hooks(Frontier))
    run = wbench.evaluate("frontier", toy.Halves(), out=tmp_path / "run")
    proximity = (1 / 1 + 4 / 6) / 2
    assert run.table.estimates()["record_proximity"].mean == pytest.approx(100 * proximity)
    assert run.results[0].reward == pytest.approx(0.5 + proximity / 2)
    assert (run.game.ranking, run.game.reward_range) == (("record_proximity",), (0, 2))


def test_a_pareto_game_has_only_costs(plugin, caplog):
    plugin(hooks(type("Gains", (Frontier,), {"objectives": (wbench.Objective("gain", True),)})))
    assert "frontier" not in wbench.registry().games() and "higher_is_better" in caplog.text


class NoSuites(toy.Sums):
    suites = {}  # noqa: RUF012


class NeedsAFolder(toy.Sums):
    def puzzles(self, suite):
        raise wbench.UsageError("Give --suite FOLDER.")


@pytest.mark.parametrize("game", [NoSuites(), NeedsAFolder()])
def test_a_game_may_have_no_puzzles_of_its_own(game):
    assert game.known_puzzles() == []
    with pytest.raises(wbench.UsageError, match="--suite"):
        wbench.load_suite(game)


@pytest.mark.parametrize("minutes", [0, math.inf, math.nan, 10**400])
def test_a_suite_with_an_impossible_time_limit_is_refused(monkeypatch, minutes):
    monkeypatch.setattr(toy.Sums, "puzzles", lambda *_: [attrs.evolve(PUZZLE, minutes=minutes)])
    with pytest.raises(wbench.UsageError, match=r"minutes of p\.1"):
        wbench.load_suite(toy.Sums())


def test_changes_are_a_diff_by_default():
    assert toy.Sums().show_changes(PUZZLE, (6, 6), (12,)).text.endswith("-SUM 12 = 12\n+SUM 12 = 6 + 6")
    assert "same" in toy.Sums().show_changes(PUZZLE, (12,), (12,)).text


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/home/jo/a.lua", "a.lua"),
        ("Cannot read /home/jo/a.lua: denied", "Cannot read a.lua: denied"),
        (r"C:\Users\Jo O'Neil\a.lua", "a.lua"),
        (r"Cannot read C:\Users\Jo Smith\My Games\a.lua: denied, 3/4", "Cannot read a.lua: denied, 3/4"),
        (r"No file: 'C:\\Users\\jo\\a.lua'", "No file: 'a.lua'"),
        ("at C:/Users/jo/a.lua now", "at a.lua now"),
        (r"on \\host\share\jo\a.txt", "on a.txt"),
        (r"on \\?\C:\Users\jo\a.txt", "on a.txt"),
        *((same, same) for same in ("http://127.0.0.1:80/v1/chat", "83/8/8", "org/model")),
    ],
)
def test_shared_outputs_lose_the_folders_of_any_system(text, shared):
    assert wbench.without_folders(text) == shared

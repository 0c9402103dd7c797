"""Where a run stands in its game, in its summary and beside other games."""

import shutil

import attrs
import pytest

import wbench
from tests import toy
from tests.processes import ROOT
from wbench._ranking.overview import overview
from wbench.cli import print_runs


@attrs.frozen
class Others(toy.Sums):
    name = "others"

    def published(self):
        return None


@pytest.fixture
def play(thinker, plugin, tmp_path):
    plugin(type("Hooks", (), {"wbench_games": staticmethod(wbench.hookimpl(lambda: [Others]))}))
    return lambda name, game="sums", **settings: wbench.evaluate(
        game, "thinker", out=tmp_path / name, **settings
    )


def test_a_whole_run_has_one_place_and_an_estimate_a_range(play, monkeypatch):
    rows = {"Best": {"solved": 100}, "Good": {"solved": 90}, "Poor": {"solved": 10}}
    monkeypatch.setattr(toy.Sums, "published", lambda self: wbench.Published("A paper", "default", rows=rows))
    whole, part = overview([play("whole"), play("part", limit=2)])
    assert (whole.is_estimate, whole.score.mean, whole.places, whole.rivals) == (False, 100, (1, 1), 3)
    assert (part.is_estimate, part.puzzles, part.places) == (True, 2, (1, 3))


def test_another_task_has_no_place(play):
    found = overview([play("a", minutes=5), play("b", game_options={"assisted": True}), play("c", "others")])
    assert [(each.variant, each.places) for each in found] == [
        ("5 min", None),
        ("assisted", None),
        ("", None),
    ]


def test_a_stopped_run_shows_its_finished_episodes_and_an_estimate_without_a_rank(play, cli):
    play("run", jobs=1, max_cost=0.9)
    summary = " ".join(cli("resume", "run").stdout.split())
    assert "solved 100.0" in summary and "over the 2 of 4 episodes that finished" in summary
    assert "Estimate for all 4 puzzles, from 2: solved 100.0 (95% interval" in summary
    assert "which had another harness" in summary
    assert [row["rank"] for row in cli("leaderboard", "run", "--json").rows if row["run"]] == [None]


def test_several_games_open_with_one_overview_that_fits_80_columns(play, cli):
    label = "a-provider/" + "a-long-name-" * 5
    play("a", label=label, limit=2), play("b", "others", label=label), play("c", max_cost=0.01)
    lines = cli("leaderboard", "a", "b", "c").stdout.partition("\n\n")[0].splitlines()
    assert (lines[0], lines[4]) == (label, "thinker")
    assert lines[1].split() == ["game", "puzzles", "score", "95%", "interval", "place", "cost"]
    assert lines[2].split()[:3] == ["sums", "2/4", "~100.0"] and lines[2].endswith("1 of 2  $0.8000")
    assert max(map(len, lines)) <= 80
    assert "Scores:" not in cli("leaderboard", "a", "c").stdout


def test_a_terminal_gets_the_overview_again_after_the_runs(play, capsys, monkeypatch):
    runs = [play("a"), play("b", "others")]
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_runs(runs)
    first, *_, last = capsys.readouterr().out.strip().split("\n\n")
    assert first == last and "Scores:" in last


def test_a_suite_that_was_replaced_is_not_taken_for_todays(cli, tmp_path):
    stored = ROOT / "tests/core/store/runs-0.2.0"
    old = shutil.copytree(stored / "tis100-fresh", tmp_path / "old")
    summary = cli("rescore", old).stdout.splitlines()
    assert summary[0].endswith("on tis100, suite earlier fresh") and summary[1] == ""
    assert "tis100, suite earlier fresh" in cli("leaderboard", old).stdout
    runs = wbench.load_runs(old, stored / "tis100")
    assert [each.variant for each in overview(runs)] == ["suite earlier fresh", ""]

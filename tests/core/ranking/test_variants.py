"""What options do to rankings and to shared outputs."""

import json
from pathlib import Path

import attrs
import pytest

import wbench
from tests import toy
from tests.core.agents import Thinker

SECRET = 4_815_162_342


@attrs.frozen
class Tuned(toy.Sums):
    name = "tuned"

    steps: int = wbench.option(100, "Changes the task unasked.")
    key: int | None = wbench.option(None, "A hidden seed.", secret=True)
    notes: Path | None = wbench.option(None, "A file.")
    tags: list[str] = attrs.field(factory=list)

    def published(self):
        return None

    def secrets(self, puzzle):
        return [str(SECRET)]


@attrs.frozen
class Labelled(Tuned):
    @property
    def variant(self):
        return "short" if self.steps < 50 else ""


@pytest.fixture
def play(thinker, plugin, tmp_path):
    plugin(type("Hooks", (), {"wbench_games": staticmethod(wbench.hookimpl(lambda: [Tuned]))}))

    def evaluate(name, game="tuned", **options):
        return wbench.evaluate(game, "thinker", game_options=options, out=tmp_path / name)

    return evaluate


def tables(*runs):
    found = wbench.leaderboard("tuned", runs).tables
    return {
        table.title.partition(", suite")[0]: {e.run.path.name: e.rank for e in table.entries}
        for table in found
    }


def test_an_option_that_changes_the_task_ranks_apart(play):
    runs = play("plain"), play("short", steps=12), play("records", record_terms=2)
    assert tables(*runs) == {"tuned": {"plain": 1, "records": 1}, "tuned (steps=12)": {"short": 1}}


def test_a_stored_variant_is_derived_again(play):
    path = play("short", steps=12).path
    (path / "run.json").write_text(json.dumps(json.loads((path / "run.json").read_text()) | {"variant": ""}))
    assert tables(wbench.Run(path), play("plain"))["tuned (steps=12)"] == {"short": 1}


def test_a_games_own_label_is_shown_and_hides_no_option(play):
    runs = [play(name, Labelled(steps=steps)) for name, steps in {"a": 12, "b": 12, "c": 13}.items()]
    assert tables(*runs) == {
        "tuned (short (steps=12))": {"a": 1, "b": 1},
        "tuned (short (steps=13))": {"c": 1},
    }


def test_only_a_game_that_is_assisted_is_never_ranked(play):
    found = tables(play("word", tags=["unassisted"]), play("helped", assisted=True))
    assert found == {"tuned (tags=unassisted)": {"word": 1}, "tuned (assisted)": {"helped": None}}


def test_runs_on_one_secret_rank_together_and_no_output_shows_it(play, cli, tmp_path):
    options = {"key": SECRET, "notes": tmp_path / "notes.txt"}
    runs = play("a", **options), play("b", **options), play("c", **options | {"key": 7})
    assert sorted(map(list, tables(*runs).values())) == [["a", "b"], ["c"]]
    assert str(SECRET) in (tmp_path / "a/run.json").read_text()
    for command in (["resume", "a"], ["leaderboard", "a", "c"], ["compare", "a", "c"]):
        for shown in (cli(*command).output, cli(*command, "--json").output):
            assert wbench.fingerprint(str(SECRET)) in shown and "notes.txt" in shown
            assert str(SECRET) not in shown and str(tmp_path) not in shown


def test_secrets_and_folders_are_cut_from_any_value():
    mark = wbench.fingerprint(str(SECRET))
    hidden = Tuned().redact(wbench.Puzzle("p"), {"seed": SECRET, "lines": [f"seed = {SECRET}", 5]})
    assert hidden == {"seed": mark, "lines": [f"seed = {mark}", 5]}
    texts = ["/home/a b/c.csv", "python /home/me/a.py", "http://localhost/v1/chat", "83/8/8"]
    assert wbench.without_folders(texts) == ["c.csv", "python a.py", *texts[2:]]


def test_an_option_that_is_a_list_does_not_stop_verification(play, tmp_path):
    (tmp_path / "a.txt").write_text("SUM 12 = 12")
    [found] = wbench.verify(tmp_path / "a.txt", game="tuned", game_options={"tags": ["x"]})
    assert found.verdict.status == "passed"


def test_a_cost_that_is_partly_unknown_is_a_lower_bound(thinker, cli, monkeypatch):
    async def ask(self, seat, parts):
        usage = wbench.Usage(10, 0, 5, 0, None if parts == 1 else 0.5)
        return wbench.Turn(usage=usage, state={"terms": [12]}, truncated=parts == 2, model="m", host="h")

    monkeypatch.setattr(Thinker, "ask", ask)
    summary = cli("eval", "--game", "sums", "--agent", "thinker", "--out", "run").stdout
    assert "at least $6.00" in summary and "4 replies cut" in summary and "m at h (16)" in summary
    assert cli("resume", "run", "--json").rows[0]["truncated_replies"] == 4
    board = cli("leaderboard", "run").stdout
    assert "at least $6.00" in board and "truncated replies: 4" in board

"""`wbench status` and `wbench log`."""

import re
import time
from pathlib import Path

import pytest

import wbench
from tests import toy
from wbench._store.folder import RunFolder


@pytest.fixture
def stopped(thinker, cli):
    cli("eval", "--game", "sums", "--agent", "thinker", "--jobs", 1, "--max-cost", 0.15, "--out", "run")
    return Path("run")


def test_status_counts_open_episodes_and_names_the_limit(stopped, cli):
    [row] = cli("status", stopped, "--json").rows
    assert (row["state"], row["episodes"], row["unfinished"], row["errors"]) == ("stopped", 4, 4, 0)
    assert row["usage"]["cost_usd"] == pytest.approx(0.2)
    assert 180 < row["worst_case_seconds"] <= 240
    assert "the run's cost limit of $0.15." in cli("status", "run").stdout


def test_watching_shows_each_change_until_nothing_plays(stopped, cli, monkeypatch):
    lock = RunFolder(stopped).locked()
    lock.__enter__()
    between_looks = iter([lambda: None, lambda: lock.__exit__(None, None, None)])
    monkeypatch.setattr(time, "sleep", lambda _: next(between_looks)())
    assert re.findall(r"thinker +(\w+)", cli("status", "run", "--watch").stdout) == ["playing", "stopped"]


def test_a_line_that_is_being_written_is_passed_over(stopped, cli):
    with (stopped / "episodes/p.1.0.jsonl").open("a") as log:
        log.write('{"kind": "tu')
    assert cli("status", stopped).exit_code == 0
    assert cli("log", stopped, "p.1").stdout.count("Try this.") == 2


def test_a_transcript_shows_text_as_text_and_no_secret(play_with, cli, monkeypatch):
    async def ask():
        return wbench.Turn(text="\x1b[2J[bold]31337\n[0:00] end: won", reasoning="Hm.", state="private")

    async def play(seat):
        await seat.turn(ask)
        await seat.call("edit", {"terms": []})
        raise wbench.ProviderFault("No luck with 31337.")

    monkeypatch.setattr(toy.Sums, "secrets", lambda self, puzzle: ["31337"])
    run, hidden = play_with(play, limit=1, turn_seconds=30).path, wbench.fingerprint("31337")
    assert cli("log", run, "p.1").stdout.splitlines()[4:] == [
        "[0:00] reasoning",
        "    Hm.",
        "[0:00] model: 0 tokens in, 0 out, cost $0.0000",
        rf"    \x1b[2J[bold]{hidden}",
        "    [0:00] end: won",
        "[0:30] call edit",
        "    terms: []",
        "[0:30] refused",
        "    A sum needs a term.",
        "[0:30] end: fault",
        f"    No luck with {hidden}.",
    ]
    assert "private" not in cli("log", run, "p.1.0", "--json").stdout
    assert f"No luck with {hidden}." in cli("status", run).stdout


def test_an_unknown_episode_is_misuse(stopped, cli):
    assert "Did you mean 'p.1'" in cli("log", stopped, "p1").stderr
    assert "has 1 repeat" in cli("log", stopped, "p.1", "--repeat", 1).stderr
    assert "no log yet" in cli("log", stopped, "p.4").stderr

"""`wbench play`, and the syntax of what a person types."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from typing import Literal

import pytest

import wbench
from tests import toy
from tests.adapters.plays import every_play, record
from wbench_adapters.bridging.stdin import PlayerLeft
from wbench_adapters.terminal.console import Console
from wbench_adapters.terminal.syntax import parse_arguments


class Editor(toy.SumSession):
    @wbench.tool
    def write(self, node: Literal[1, 2], code: str, cells: list[tuple[int, int]] | None = None) -> str:
        """Write a node."""
        return f"{node}: {code!r}"


class Edited(toy.Sums):
    def start(self, puzzle, seed):
        return Editor(self, puzzle)


@pytest.fixture
def write():
    game = Edited()
    return wbench.Episode(wbench.EpisodeSpec(game, game.puzzles("default")[0])).tools[-1]


@every_play("sums", "sparc-step", "spacechem")
def test_a_play_scores_as_it_does_natively(name, cli, sums, tmp_path):
    play = record(name, tmp_path)
    lines = [
        " ".join([f":{tool}", *(f"{key}={json.dumps(value)}" for key, value in arguments.items())])
        for tool, arguments in play.calls
    ]
    result = cli("play", *play.flags, "--out", "run", "--label", "ada", "--json", input="\n".join(lines))
    assert (result.exit_code, result.rows[0]["agent"]) == (0, "ada")
    play.assert_same(wbench.Run("run").results[0])


def test_a_line_is_the_reply_in_a_game_of_text(cli, sums, tmp_path):
    play = record("sparc-step", tmp_path)
    typed = "\r\n\r\n".join(arguments["text"] for _, arguments in play.calls)
    assert "Solved." in cli("play", *play.flags, "--out", "run", input=f"\ufeff{typed}").stderr
    play.assert_same(wbench.Run("run").results[0])


def test_mistakes_in_typing_cost_no_move(cli, sums):
    typed = [
        ":help",
        ":help edit",
        "edt",
        "edit [1,",
        "edit 1 2",
        "edit <nowhere",
        "edit",
        "[6,",
        "6]",
        ".",
        "run",
    ]
    result = cli("play", "--game", "sums", "--limit", 1, "--out", "run", input="\n".join([*typed, ":show"]))
    for text in ("edit TERMS", "Did you mean 'edit'", "is not JSON", "Too many", "Cannot read", "Saved: 1"):
        assert text in result.stderr
    assert wbench.Run("run").results[0].calls == {"edit": 1, "run": 1}


def test_quitting_scores_what_was_played_and_the_rest_can_be_resumed(cli, sums):
    result = cli("play", "--game", "sums", "--out", "run", input="edit [12]\n:next\nedit [36]\n:quit\nrun\n")
    assert "wbench resume run" in result.stderr and "2 unfinished" in result.stdout
    assert [r.ending for r in wbench.Run("run").results] == ["stopped", "unfinished", "stopped", "unfinished"]
    [row] = cli("resume", "run", "--json", input="edit [24]\n:next\nedit [48]\n").rows
    assert row["metrics"]["solved"]["mean"] == 100


def test_quitting_at_once_keeps_no_run(cli, sums):
    result = cli("play", "--game", "sums", input=":quit\n")
    assert result.exit_code == 0 and "Nothing was played" in result.stderr
    assert not list(Path().rglob("run.json"))


def test_text_cannot_steer_the_terminal(cli, sums):
    assert "\x1b" not in cli("play", "--game", "sums", input="\x1b[2J\n").stderr


def test_a_picture_is_offered_as_a_file(cli):
    result = cli("play", "--game", "sparc", "--limit", 1, "-o", "picture=plain", input="")
    assert re.search(r"Picture: file://\S+\.png", result.stderr)


def test_at_a_terminal_the_end_of_the_time_is_told_and_the_next_episode_waits(
    sums, tmp_path, monkeypatch, capsys
):
    keyboard, terminal = pytest.importorskip("pty", reason="needs a POSIX system").openpty()
    now = [0.0]
    first, second = (wbench.Episode(s, clock=lambda: now[0]) for s in wbench.episode_specs("sums", limit=2))

    async def play():
        console, seat = Console(tmp_path), wbench.Seat(first)
        playing = asyncio.create_task(console.play(seat))
        os.write(keyboard, b"edit [12]\n")
        while seat.observation is seat.briefing:
            await asyncio.sleep(0.001)
        now[0] += 600
        playing.cancel()
        await asyncio.wait([playing])
        os.write(keyboard, b":quit\n\x04")
        with pytest.raises(PlayerLeft):
            await console.play(wbench.Seat(second))

    with os.fdopen(terminal) as stdin, os.fdopen(keyboard, "wb"):
        monkeypatch.setattr(sys, "stdin", stdin)
        asyncio.run(play())
    said = capsys.readouterr().err.partition("The time is up.")[2]
    assert "Press Enter" in said and "The target is" not in said


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("1 5", {"node": 1, "code": "5"}),
        ("node=2  'MOV UP, DOWN'", {"node": 2, "code": "MOV UP, DOWN"}),
        ('code="a\\nb=c" 1 [[1, 2], [3, 4]]', {"node": 1, "code": "a\nb=c", "cells": [[1, 2], [3, 4]]}),
        ("code= cells=null", {"code": "", "cells": None}),
        ("code='<a'", {"code": "<a"}),
        ("", {}),
    ],
)
def test_arguments(text, arguments, write):
    assert parse_arguments(write, text) == arguments


def test_a_value_can_come_from_a_file(write, tmp_path):
    file = tmp_path / "my code.txt"
    file.write_bytes(b"\xef\xbb\xbfADD 1\r\nNEG\r\n")
    assert parse_arguments(write, f"1 <'{file}'") == {"node": 1, "code": "ADD 1\nNEG\n"}
    file.write_bytes(b"x" * 1_000_001)
    with pytest.raises(wbench.UsageError, match="limit of 1,000,000"):
        parse_arguments(write, f'1 code=<"{file}"')

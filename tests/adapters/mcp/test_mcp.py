"""`wbench mcp` as a process, with the protocol's own client."""

import asyncio
import base64
import contextlib
import json
import signal
import subprocess
import sys

import pytest

import wbench
from tests.adapters.plays import every_play, record
from tests.adapters.toy_cli import COMMAND
from tests.processes import ROOT

mcp = pytest.importorskip("mcp", reason="needs the extra mcp")

from wbench_adapters.mcp.server import build_server  # noqa: E402
from wbench_adapters.mcp.services import EpisodeService  # noqa: E402


@contextlib.asynccontextmanager
async def connect(out, *flags, **options):
    arguments = [*COMMAND[1:], "mcp", "--out", str(out), *flags]
    server = mcp.StdioServerParameters(command=COMMAND[0], args=arguments, cwd=ROOT)
    async with mcp.Client(mcp.stdio_client(server, errlog=sys.__stderr__), **options) as client:
        yield client


async def say(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


@every_play("sparc-step")
def test_a_play_scores_as_it_does_natively(name, sums, tmp_path):
    play = record(name, tmp_path)

    async def client_side():
        async with connect(tmp_path / "run", *play.flags, "--label", "coder") as client:
            await say(client, "next_episode")
            for tool, arguments in play.calls:
                await client.call_tool(tool, arguments)
            assert "No episode is left" in await say(client, "next_episode")

    asyncio.run(client_side())
    run = wbench.Run(tmp_path / "run")
    play.assert_same(run.results[0])
    assert (run.manifest.label, run.manifest.marks) == ("coder", ("unsandboxed",))
    assert run.usage.cost_usd is None
    assert "not sandboxed" in run.manifest.why_unranked[0]


def test_a_suite_survives_bad_calls_a_bug_and_a_new_connection(sums, tmp_path):
    out, flags = tmp_path / "run", ["--game", "sums", "--resume"]

    async def first_connection():
        async with connect(out, *flags, mode="legacy") as client:
            assert await tool_names(client) == ["next_episode", "show_episode", "edit", "run"]
            opening = await say(client, "next_episode")
            assert "Reach the target" in opening and "The target is 12." in opening
            for tool, arguments, cause in [
                ("edt", {}, "Did you mean 'edit'"),
                ("edit", {"terms": "six"}, "Bad arguments"),
                ("edit", None, "Field required"),
                ("edit", {"terms": []}, "needs a term"),
            ]:
                refusal = await client.call_tool(tool, arguments)
                assert refusal.is_error and cause in refusal.content[0].text
            await say(client, "edit", terms=[12])
            assert "Passed" in await say(client, "run")
            assert "Saved: 1" in await say(client, "show_episode")

            assert "The target is 36." in await say(client, "next_episode")
            crash = await say(client, "edit", terms=[666])
            assert "has failed" in crash and "a bug" not in crash
            assert "next_episode" in await say(client, "run")

            await say(client, "next_episode")
            await say(client, "edit", terms=[12, 12])

    async def second_connection():
        async with connect(out, *flags) as client:
            assert "draft has 1" in await say(client, "edit", terms=[48])
            assert "No episode is left" in await say(client, "next_episode")
            assert (await client.call_tool("run", {})).is_error

    asyncio.run(first_connection())
    results = wbench.Run(out).results
    assert {result.puzzle: (result.ending, result.metrics.get("solved")) for result in results} == {
        "p.1": ("stopped", 100),
        "p.3": ("error", 0),
        "p.2": ("stopped", 100),
        "p.4": ("unfinished", None),
    }
    asyncio.run(second_connection())
    assert wbench.Run(out).results[3].metrics["solved"] == 100


@pytest.mark.parametrize("mode", ["legacy", pytest.param("auto", marks=pytest.mark.full)])
def test_all_tools_are_listed_from_the_start(mode, sums, tmp_path):
    async def client_side():
        flags = ["--game", "growing", "-o", "count=2"]
        async with connect(tmp_path / "run", *flags, mode=mode) as client:
            assert await tool_names(client) == ["next_episode", "show_episode", "edit", "run", "hint"]
            assert "for other puzzles" in await say(client, "hint")
            await say(client, "next_episode")
            assert "Add." in await say(client, "hint")

    asyncio.run(client_side())


def test_the_client_is_answered_while_the_game_loads_and_after_the_run_is_complete(tmp_path):
    flags = ["--game", "slow", "-o", f"gates={tmp_path}", "-o", "count=1", "--resume"]

    async def client_side():
        async with connect(tmp_path / "run", *flags, mode="legacy") as client:
            (tmp_path / "puzzles").touch()
            assert await tool_names(client) == ["next_episode", "show_episode", "edit", "run"]
            (tmp_path / "warm_up").touch()
            assert "The target is 12." in await say(client, "next_episode")
            await say(client, "edit", terms=[12])
        async with connect(tmp_path / "run", *flags, mode="legacy") as client:
            assert "No episode is left" in await say(client, "next_episode")

    asyncio.run(client_side())


@contextlib.contextmanager
def server_after_one_move(out):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    lines = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "edit", "arguments": {"terms": [12]}}},
    ]
    command = [*COMMAND, "mcp", "--game", "sums", "--out", out]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as server:
        print(
            "not JSON",
            *(json.dumps({"jsonrpc": "2.0"} | line) for line in lines),
            sep="\n",
            file=server.stdin,
        )
        server.stdin.flush()
        while json.loads(server.stdout.readline()).get("id") != 2:
            pass
        yield server


@pytest.mark.parametrize("then_sigterm", [False, True])
def test_sigint_is_a_disconnect(then_sigterm, sums, tmp_path):
    with server_after_one_move(tmp_path / "run") as server:
        server.send_signal(signal.SIGINT)
        if then_sigterm:
            server.send_signal(signal.SIGTERM)
        server.wait(60)
        assert "3 unfinished, 1 stopped" in server.stderr.read()
    first, second, *_ = wbench.Run(tmp_path / "run").results
    assert (first.ending, first.metrics["solved"], second.ending) == ("stopped", 100, "unfinished")


def test_sigterm_leaves_the_episode_open(sums, tmp_path):
    with server_after_one_move(tmp_path / "run") as server:
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 130
        assert "wbench resume" in server.stderr.read()
    run = wbench.Run(tmp_path / "run")
    assert (run.results[0].ending, run.results[0].turns) == ("unfinished", 1)


def test_a_client_that_plays_nothing_leaves_no_folder(cli, sums, tmp_path):
    result = cli("mcp", "--game", "sums", "--out", "run", input="")
    assert (result.exit_code, result.stdout) == (0, "")
    assert not (tmp_path / "run" / "run.json").exists()


def test_resume_refuses_another_agents_run(cli, sums):
    cli("eval", "--game", "sums", "--out", "run")
    result = cli("mcp", "--game", "sums", "--out", "run", "--resume")
    assert result.exit_code == 2 and "agent halves" in result.stderr


def test_the_clock_starts_with_the_first_call_and_ends_the_episode(sums):
    [spec], now = wbench.episode_specs("sums", limit=1), [0.0]
    episode = wbench.Episode(spec, clock=lambda: now[0])

    async def play():
        service = EpisodeService(wbench.Seat(episode))
        for seconds, tool, arguments, words in [
            (30, "show_episode", {}, "Time used: 0:00"),
            (5, "edit", {"terms": "[12]"}, "Time used: 0:05"),
            (60, "run", {}, "time_limit"),
        ]:
            now[0] += seconds
            assert words in (await service.call(tool, arguments)).text

    asyncio.run(play())
    assert episode.judge().result.reward > 0


def test_pictures_and_data_reach_the_client():
    [spec] = wbench.episode_specs("sparc", limit=1, game_options={"mode": "step", "picture": "plain"})

    async def show():
        service = EpisodeService(wbench.Seat(wbench.Episode(spec)))
        async with mcp.Client(build_server(service)) as client:
            return await client.call_tool("show_episode", {})

    shown = asyncio.run(show())
    assert "argument of the tool reply" in shown.content[0].text
    assert base64.b64decode(shown.content[1].data).startswith(b"\x89PNG")
    assert shown.meta["wbench/data"]["legal_actions"]

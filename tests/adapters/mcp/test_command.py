"""The agent `command`, with real programs."""

import asyncio
import json
import shlex
import shutil
import signal
import sys
import types
from pathlib import Path

import pytest

import wbench
from tests.adapters.plays import SEED, documented, every_play, record
from tests.processes import started, wait_until

fcntl = pytest.importorskip("fcntl", reason="needs a POSIX system")
pytest.importorskip("mcp", reason="needs the extra mcp")

from wbench_adapters.mcp import agents, program  # noqa: E402

SAVE = [("edit", {"terms": [12]}), ("run", {})]
LIBRARY_CLIENT = """
import asyncio, json, os, sys, mcp

async def main():
    config, url, prompt = sys.argv[1:]
    assert json.load(open(config))["mcpServers"]["wbench"] == {"type": "http", "url": url}
    assert "show_episode" in prompt and os.listdir() == []
    async with mcp.Client(url) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["show_episode", "edit", "run"]
        shown = await client.call_tool("show_episode", {})
        await client.call_tool("edit", {"terms": [shown.meta["wbench/data"]["target"]]})

asyncio.run(main())
"""


def command_line(folder, calls, then):
    """The program is copied, since a sandbox covers the tests."""
    copy = shutil.copy(Path(__file__).with_name("mcp_program.py"), folder)
    (folder / "calls.json").write_text(json.dumps(calls))
    return shlex.join([sys.executable, copy, str(folder / "calls.json"), then])


@pytest.fixture
def run_program(sums, tmp_path):
    def run(calls, then, game="sums", puzzle="p.1", agent_options=None, **settings):
        line = command_line(tmp_path, calls, then)
        options = {"run": line, **(agent_options or {})}
        return wbench.evaluate(
            game, "command", agent_options=options, puzzles=[puzzle], out=tmp_path / "run", **settings
        )

    return run


def has_stopped(folder):
    with (folder / "calls.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@every_play("sums", "sparc-step")
def test_a_play_scores_as_it_does_natively(name, run_program, tmp_path):
    play = record(name, tmp_path)
    play.assert_same(run_program(play.calls, "exit", play.game, play.puzzle, seed=SEED).results[0])


def test_each_episode_has_a_server_and_a_folder_of_its_own(cli, sums):
    line = shlex.join([sys.executable, "-c", LIBRARY_CLIENT, "{config}", "{url}", "{prompt}"])
    options = ["-a", f"run={line}", "-a", "scratch=true", "-a", "label=coder"]
    [row] = cli("eval", "--game", "sums", "--limit", 2, "--agent", "command", *options, "--json").rows
    assert (row["agent"], row["errors"]) == ("coder", 0)
    assert row["metrics"]["solved"]["mean"] == 100


@pytest.mark.full
def test_the_documented_program(cli, sums, tmp_path):
    (tmp_path / "my_agent.py").write_text(documented("mcp.Client"))
    line = f"run={shlex.quote(sys.executable)} my_agent.py {{url}}"
    assert (
        cli(
            "eval", "--game", "sums", "--puzzle", "p.3", "--agent", "command", "-a", line, "--out", "run"
        ).exit_code
        == 0
    )
    [note] = [event.data for event in wbench.Run("run").events("p.3.0") if event.kind == "note"]
    assert "The target is" in note["text"]


def test_a_crash_keeps_the_frontier_and_writes_no_key(run_program, monkeypatch):
    monkeypatch.setenv("TOY_API_KEY", "sk-0123456789")
    run = run_program(SAVE, "crash")
    [result] = run.results
    assert (result.ending, result.metrics["solved"]) == ("fault", 100)
    assert "exited with status 1. Its output ends: The draft has 1 terms." in result.error
    assert "The key $TOY_API_KEY was refused." in result.error
    [note] = [event.data for event in run.events(result.episode) if event.kind == "note"]
    assert "Passed" in note["text"]
    assert not any("sk-0123" in file.read_text() for file in run.path.rglob("*.json*"))


@pytest.mark.parametrize(
    ("line", "idle_minutes", "error"),
    [
        ("true", 30, "true ended without one call. It printed nothing."),
        (r"printf 'Not\napproved\033'", 30, "ended without one call. Its output ends: Not approved"),
        ("sleep 600", 1e-6, "sleep made no call in the time allowed"),
    ],
)
def test_a_program_that_makes_no_call_is_a_fault(line, idle_minutes, error, sums, tmp_path):
    options = {"run": line, "idle_minutes": idle_minutes}
    [result] = wbench.evaluate(sums, "command", agent_options=options, limit=1, out=tmp_path / "run").results
    assert (result.ending, result.usage.cost_usd) == ("fault", None)
    assert error in result.error and result.error.isprintable()


def test_the_cost_is_unknown_and_a_limit_on_it_is_refused(run_program):
    for limit in ("max_cost", "max_episode_cost"):
        with pytest.raises(wbench.UsageError, match="cost limit cannot hold"):
            run_program(SAVE, "exit", **{limit: 5})
    assert run_program(SAVE, "exit").usage.cost_usd is None


def test_a_crashed_episode_goes_on_where_it_was(run_program, tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_API_KEY", "k")
    run_program(SAVE, "crash")
    (tmp_path / "calls.json").write_text(json.dumps([("edit", {"terms": [6, 6]}), ("run", {})]))
    [result] = wbench.resume(tmp_path / "run")[0].results
    assert (result.resumes, len(result.submissions)) == (1, 2)


@pytest.mark.parametrize(
    ("ending", "then", "settings"),
    [
        ("time_limit", "hang", {"turn_seconds": 30}),
        ("stopped", "abandon", {}),
        ("stopped", "abandon", {"agent_options": {"sandbox": False}}),
    ],
)
def test_a_hang_keeps_the_frontier_and_leaves_no_process(ending, then, settings, run_program, tmp_path):
    [result] = run_program([*SAVE, ("run", {})], then, **settings).results
    assert (result.ending, result.error, result.metrics["solved"]) == (ending, None, 100)
    wait_until(lambda: has_stopped(tmp_path))
    assert (tmp_path / "calls.warned").exists() == (then == "hang")


def test_a_program_that_falls_silent_is_idle(run_program, tmp_path, monkeypatch):
    async def time_passes_once_it_hangs(*events, within_seconds):
        while not any(event.is_set() for event in events):
            if (tmp_path / "calls.waiting").exists():
                return False
            await asyncio.sleep(0.005)
        return True

    monkeypatch.setattr(program, "first_of", time_passes_once_it_hangs)
    [result] = run_program(SAVE, "hang").results
    assert (result.ending, result.error, result.metrics["solved"]) == ("idle", None, 100)


@pytest.mark.parametrize(
    ("number", "sandbox"),
    [
        (signal.SIGHUP, False),
        (signal.SIGKILL, False),
        pytest.param(signal.SIGHUP, True, marks=pytest.mark.full),
        (signal.SIGKILL, True),
    ],
)
def test_no_program_outlives_wbench(number, sandbox, tmp_path):
    options = ["-a", f"run={command_line(tmp_path, SAVE, 'hang')}", "-a", f"sandbox={sandbox}"]
    flags = ["--game", "sums", "--limit", 1, "--agent", "command", "--out", tmp_path / "run"]
    with started("tests.adapters.toy_cli", "eval", *flags, *options) as process:
        wait_until((tmp_path / "calls.waiting").exists, process)
        assert not has_stopped(tmp_path)
        process.send_signal(number)
        wait_until(lambda: has_stopped(tmp_path))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "needs a command line"),
        ("no-such-program x", "was not found"),
        ("echo 'x", "No closing quotation"),
    ],
)
def test_a_bad_command_line_is_refused_before_the_run(line, cause, cli, sums, tmp_path):
    result = cli("eval", "--game", "sums", "--agent", "command", "-a", f"run={line}")
    assert result.exit_code == 2 and cause in result.stderr
    assert not (tmp_path / "runs").exists()


def test_another_system_is_told_so_in_one_line(sums, monkeypatch):
    monkeypatch.setattr(agents, "os", types.SimpleNamespace(name="nt"))
    with pytest.raises(wbench.UsageError, match="needs a POSIX system"):
        agents.Command(run="agent.exe", sandbox=False).check(sums)

"""The real Codex and Gemini CLI with a mock model. `.ci/full coding_agents` makes the place for them."""

import json
import os
import shutil
import socket
from pathlib import Path

import attrs
import pytest

import wbench
from tests.adapters import wire_formats
from tests.adapters.mock_provider import Failure, MockProvider, Raw, Reply
from tests.adapters.plays import SEED, record

IS_CUT_OFF = [name for _, name in socket.if_nameindex()] == ["lo"] and "WBENCH_CODING_AGENTS" in os.environ
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not IS_CUT_OFF, reason="needs a namespace with only loopback; see .ci/full"),
]
KEY = "sk-0123456789"
COUNTS = {"input_tokens": 10_000, "cached_tokens": 4_000, "output_tokens": 1_000, "reasoning_tokens": 300}
SAVE = [("edit", {"terms": [12]}), ("run", {})]


def codex_call(request, tool, arguments, namespace="mcp__wbench"):
    events = list(wire_formats.events(Reply(calls=((tool, arguments),), reasoning="Hm.", **COUNTS), request))
    for event in events:
        if event.get("item", {}).get("type") == "function_call" and namespace:
            event["item"]["namespace"] = namespace
    return Raw(events)


def codex_script(request, tool, arguments):
    """The newest models reach their tools only through JavaScript."""
    code = f"text(await tools.mcp__wbench__{tool}({json.dumps(arguments)}))"
    item = {"type": "custom_tool_call", "call_id": f"call_{request.number}", "name": "exec", "input": code}
    first, last = wire_formats.events(Reply(**COUNTS), request)
    return Raw([first, {"type": "response.output_item.done", "output_index": 0, "item": item}, last])


def gemini_call(request, tool, arguments):
    return Reply(calls=((f"mcp_wbench_{tool}", arguments),), reasoning="Hm.", **COUNTS)


@attrs.frozen
class Program:
    agent: str
    model: str
    wire: str
    key_variable: str
    call: object
    prices: tuple  # The list's, for a million tokens: input, cached and output.

    @property
    def reply_usd(self):
        return sum(map(float.__mul__, self.prices, (6_000.0, 4_000.0, 1_000.0))) / 1e6


CODEX = Program("codex", "gpt-5.5", "responses", "OPENAI_API_KEY", codex_call, (5.0, 0.5, 30.0))
NEWEST = Program("codex", "gpt-6.1-sol", "responses", "OPENAI_API_KEY", codex_script, (2.0, 0.1, 10.0))
GEMINI = Program(
    "gemini-cli", "gemini-3-flash-preview", "google", "GEMINI_API_KEY", gemini_call, (0.5, 0.05, 3.0)
)


def each(*programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.model)


@pytest.fixture
def evaluate(sums, tmp_path, monkeypatch):
    """A step is a call, a failure or a function of the request. Then the model says that it is done."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()

    def run(program, steps, game="sums", puzzle="p.1", **settings):
        assert shutil.which("codex") and shutil.which("gemini")
        monkeypatch.setenv(program.key_variable, KEY)
        script = iter(steps)

        def answer(request):
            step = next(script, Reply("I am done.", **COUNTS))
            if isinstance(step, tuple):
                return program.call(request, *step)
            return step(request) if callable(step) else step

        with MockProvider(answer, program.wire) as provider:
            run.requests = provider.requests
            settings |= provider.settings(program.model)
            return wbench.evaluate(game, program.agent, puzzles=[puzzle], out="run", **settings)

    return run


@each(CODEX, NEWEST, GEMINI)
def test_it_plays_tis100_in_the_sandbox_at_the_right_cost(program, evaluate, tmp_path):
    play = record("tis100", tmp_path)
    run = evaluate(program, [("show_episode", {}), *play.calls], "tis100", play.puzzle, seed=SEED)
    [result], replies = run.results, len(play.calls) + 2
    play.assert_same(result)
    assert (run.manifest.label, run.manifest.why_unranked) == (f"{program.agent}: {program.model}", ())
    assert len(evaluate.requests) == result.turns == replies
    assert attrs.astuple(result.usage)[:4] == tuple(replies * count for count in COUNTS.values())
    assert result.usage.cost_usd == pytest.approx(replies * program.reply_usd)
    assert [event.data["text"] for event in run.events(result.episode) if event.kind == "turn"][
        -1
    ] == "I am done."
    assert all(KEY in str(request.headers) for request in evaluate.requests)
    assert "Time left" in json.dumps(evaluate.requests[1].body)
    assert "web_search" not in json.dumps(evaluate.requests[0].body.get("tools", []))


@each(CODEX, GEMINI)
def test_cost_limits_hold_while_it_runs(program, evaluate):
    limits = {"max_cost": 2.5 * program.reply_usd, "max_episode_cost": 4.5 * program.reply_usd}
    run = evaluate(program, [("edit", {"terms": [12 - n, n]}) for n in range(1, 12)], **limits)
    assert (len(evaluate.requests), run.unfinished) == (3, 1)
    assert run.usage.cost_usd == pytest.approx(3 * program.reply_usd)


@each(CODEX, GEMINI)
def test_an_episodes_limit_ends_it_and_a_failure_is_retried_for_free(program, evaluate):
    steps = [SAVE[0], Failure(500), SAVE[1], ("edit", {"terms": [5]})]
    [result] = evaluate(program, steps, max_episode_cost=1.5 * program.reply_usd).results
    assert (result.ending, result.metrics["solved"], len(evaluate.requests)) == ("cost_limit", 100, 3)
    assert result.usage.cost_usd == pytest.approx(2 * program.reply_usd)


@each(CODEX, GEMINI)
def test_a_wrong_key_stops_the_run(program, evaluate):
    with pytest.raises(wbench.UsageError, match=f"valid key in {program.key_variable}"):
        evaluate(program, [Failure(401)])
    assert len(evaluate.requests) == 1


@each(CODEX, GEMINI)
def test_the_users_own_configuration_is_neither_read_nor_changed(program, evaluate):
    own = {
        ".codex/config.toml": 'developer_instructions = "xyzzy"',
        ".codex/AGENTS.md": "xyzzy",
        ".gemini/GEMINI.md": "xyzzy",
        ".agents/skills/own/SKILL.md": "---\nname: own\ndescription: xyzzy\n---\nxyzzy",
    }
    for name, text in own.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    assert evaluate(program, SAVE).results[0].metrics["solved"] == 100
    assert "xyzzy" not in json.dumps(evaluate.requests[0].body)
    files = [path for path in Path.home().rglob("*") if path.is_file()]
    assert {str(path.relative_to(Path.home())): path.read_text() for path in files} == own


def test_codexs_shell_works_in_its_folder_and_has_no_key(evaluate):
    line = {"cmd": "echo $((6 * 7))x >note && cat note && env"}
    evaluate(CODEX, [lambda request: codex_call(request, "exec_command", line, None), *SAVE])
    assert "42x" in evaluate.requests[1].last and KEY not in evaluate.requests[1].last

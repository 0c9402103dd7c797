"""Every game through `vf-eval`, with a model on loopback. `.ci/verifiers` makes the environment for it."""

import functools
import json
import sys

import cattrs
import pytest

import wbench
from tests.adapters.mock_provider import Failure, MockProvider, Reply, call, overflow
from tests.adapters.plays import OVERFLOWS, SEED, every_play, record
from wbench_adapters.bridging import conversation

pytestmark = pytest.mark.full
vf = pytest.importorskip("verifiers.v1", reason="needs the extra verifiers; see .ci/verifiers")

import mcp  # noqa: E402
import openai  # noqa: E402
from verifiers.v1.cli.eval import main as command  # noqa: E402

from wbench_adapters.verifiers import taskset  # noqa: E402

__all__ = ["McpHarness"]

SAVE = [call("edit", terms=[12]), call("run")]
HANG = Reply(delay=600)


class McpHarness(vf.Harness[vf.HarnessConfig]):
    """Stands for any harness that takes its tools over MCP. Those of verifiers download their programs."""

    SUPPORTS_MCP = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data):
        messages = [{"role": "user", "content": data.prompt}]
        async with (
            mcp.Client(mcp_urls["wbench"]) as tools,
            openai.AsyncOpenAI(base_url=endpoint, api_key=secret) as api,
        ):
            while True:
                reply = (
                    (await api.chat.completions.create(model=ctx.model, messages=messages)).choices[0].message
                )
                if not reply.tool_calls:
                    return vf.ProgramResult(exit_code=0, stdout="", stderr="")
                [asked] = reply.tool_calls
                answer = await tools.call_tool(asked.function.name, json.loads(asked.function.arguments))
                messages.append(reply.model_dump(exclude_none=True))
                messages.append({"role": "tool", "tool_call_id": asked.id, "content": answer.content[0].text})


@pytest.fixture
def vf_eval(sums, tmp_path, monkeypatch):
    """Runs the command in this process, with nothing of the vendor's, and gives the traces.

    Only the step `HANG` takes any of an episode's time.
    """
    now = [0.0]
    monkeypatch.setattr(taskset, "Episode", functools.partial(wbench.Episode, clock=lambda: now[0]))
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(conversation, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(sys, "argv", ["vf-eval"])
    monkeypatch.setattr(command, "install_interrupt", lambda: None)

    def run(game, script, *flags):
        def answer(request):
            step = script(request) if callable(script) else script[min(request.turn, len(script) - 1)]
            if step is HANG:
                now[0] += HANG.delay
            return step

        with MockProvider(answer) as provider:
            client = ["--client.base-url", provider.url, "--client.api-key-var", "LOCAL_API_KEY"]
            local = ["--model", "mock", *client, "--no-push", "--no-rich", "-o", str(tmp_path / "outputs")]
            command.main(["wbench-verifiers", "--env.taskset.game", game, *local, *flags])
        run.requests = provider.requests
        [file] = tmp_path.rglob("traces.jsonl")
        return [trace for line in file.read_text().splitlines() for trace in json.loads(line)["traces"]]

    return run


def result_of(trace):
    assert trace["agent"]["config"]["runtime"]["type"] == "subprocess"
    return cattrs.structure(trace["info"]["wbench"]["result"], wbench.Result)


def in_turn(steps):
    return lambda request: steps[request.number] if request.number < len(steps) else "I am done."


def flags_of(play):
    chosen = ["--select.include.ids", json.dumps([play.puzzle]), "--env.taskset.seed", str(SEED)]
    return [*chosen, "--env.taskset.options", json.dumps(play.loggable_options)]


@every_play()
def test_a_play_scores_as_it_does_natively(name, vf_eval, tmp_path):
    play = record(name, tmp_path)
    by_text = play.game.style.replies == "text"
    steps = [arguments["text"] if by_text else call(tool, **arguments) for tool, arguments in play.calls]
    [trace] = vf_eval(play.game.name, in_turn(steps), *flags_of(play))
    play.assert_same(result_of(trace))
    assert trace["rewards"]["reward"]["score"] == play.result.reward
    assert trace["metrics"] == play.metrics
    if name == "reaction_lab":
        written = "".join(file.read_text() for file in (tmp_path / "outputs").rglob("*") if file.is_file())
        secrets = [str(play.game.secret_seed), *play.game.secrets(wbench.load_suite(play.game)[0])]
        assert not [secret for secret in secrets if secret in written]
    if play.game.style.history == "fresh":
        assert {request.turn for request in vf_eval.requests} == {0}


@every_play()
def test_another_harness_plays_over_mcp(name, vf_eval, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp_harness", sys.modules[__name__])
    play = record(name, tmp_path)
    steps = [call("show_episode"), *(call(tool, **arguments) for tool, arguments in play.calls)]
    [trace] = vf_eval(
        play.game.name, in_turn(steps), *flags_of(play), "--env.agent.harness.id", "mcp-harness"
    )
    play.assert_same(result_of(trace))


def test_the_rollouts_of_a_group_are_apart(vf_eval):
    bad_json = Reply(calls=(("edit", "{"),))
    traces = vf_eval("sums", [bad_json, *SAVE], "-n", "2", "-r", "3", "--env.taskset.max-turns", "3")
    solved = sorted((trace["task"]["data"]["id"], trace["metrics"]["solved"]) for trace in traces)
    assert solved == [("p.1", 100)] * 3 + [("p.2", 0)] * 3
    assert all(result_of(trace).refused_calls == {"edit": 1} for trace in traces)


@pytest.mark.parametrize(
    ("trouble", "flags", "ending"),
    [
        (HANG, ["--env.taskset.minutes", "0.01"], "time_limit"),
        ("Hm.", ["--env.agent.max-turns", "3"], "stopped"),
        (Failure(400, "This model's maximum context length is 8 tokens."), [], "context_limit"),
        (overflow("responses"), [], "context_limit"),
        *((Failure(status, message), [], "context_limit") for status, message in OVERFLOWS),
        ("Hm.", [], "idle"),
    ],
)
def test_a_limit_keeps_what_was_saved(trouble, flags, ending, vf_eval):
    [trace] = vf_eval("sums", [*SAVE, trouble], "-n", "1", *flags)
    assert (trace["ok"], result_of(trace).ending, trace["metrics"]["solved"]) == (True, ending, 100)


def test_a_wrong_key_fails_the_rollout(vf_eval):
    [trace] = vf_eval("sums", [Failure(401, "Wrong key.")], "-n", "1")
    assert not trace["ok"] and "Wrong key" in trace["errors"][-1]["message"]


def test_a_refusal_is_a_turn(vf_eval):
    steps = in_turn([Failure(400, code="cyber_policy"), *SAVE])
    [trace] = vf_eval("sums", steps, "-n", "1", "--env.taskset.max-turns", "3")
    assert (result_of(trace).ending, trace["metrics"]["solved"]) == ("turn_limit", 100)


@pytest.mark.parametrize("failure", [Failure(503), Reply("Half a rep", finish="error")])
def test_a_passing_failure_is_retried_and_is_no_turn(failure, vf_eval):
    [trace] = vf_eval("sums", in_turn([failure, *SAVE]), "-n", "1", "--env.taskset.max-turns", "2")
    assert (trace["metrics"]["solved"], result_of(trace).usage.cost_usd) == (100, None)


def test_a_provider_that_never_answers_fails_the_rollout(vf_eval):
    [trace] = vf_eval("sums", [HANG], "-n", "1", "--env.taskset.minutes", "0.01")
    assert not trace["ok"] and "before any reply" in trace["errors"][-1]["message"]


def test_an_unfinished_thought_is_not_graded_and_its_cut_is_counted(vf_eval, tmp_path):
    play = record("sparc", tmp_path)
    [(_, answer)] = play.calls
    [trace] = vf_eval("sparc", [Reply(f"<think>{answer['text']}", stop="length")], *flags_of(play))
    assert (result_of(trace).reward, result_of(trace).truncated_replies) == (0, 1)


def test_a_picture_reaches_the_model(vf_eval):
    vf_eval("sparc", ["No idea."], "-n", "1", "--env.taskset.options", '{"picture": "plain"}')
    assert "data:image/png;base64," in json.dumps(vf_eval.requests[0].body)

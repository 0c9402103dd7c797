"""Each provider's own class, credentials and settings."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import every_provider, every_wire, folder_text, scores, solve
from tests.adapters.mock_provider import Failure, MockProvider, Reply
from wbench_adapters.llm.agent import LlmAgent

play = llm_support.play
KEY = "sk-secret-4711"


@every_provider
def test_every_provider_streams_and_gets_its_reasoning_back(play, wire):
    options = {"max_output_tokens": 2000, "extra_body": '{"odd": {"top_k": 20}}'}
    played = play([solve(6, 6, reasoning="Six and six."), "Done."], wire, options=options, max_turns=2)
    first, second = played.requests
    assert first.body.get("stream") or "stream" in first.path.lower()
    assert '"odd": {"top_k": 20}' in json.dumps(first.body)
    assert ("Six and six." if first.wire == "chat" else "signature") in json.dumps(second.body)
    assert (scores(played.result), played.result.usage.output_tokens) == ([(2, 6)], 20)
    assert (played.result.usage.cost_usd is None) == (wire == "chat")


@pytest.mark.parametrize(
    ("wire", "variable", "path", "credential"),
    [
        ("openrouter", "OPENROUTER_API_KEY", "/v1/chat/completions", f"Bearer {KEY}"),
        ("azure", "AZURE_OPENAI_API_KEY", "/openai/v1/responses", f"Bearer {KEY}"),
        ("bedrock", "AWS_BEARER_TOKEN_BEDROCK", "/converse-stream", f"Bearer {KEY}"),
        ("bedrock", "UNUSED", "/converse-stream", "Credential=dummy-id/"),
        ("vertex", "GOOGLE_CLOUD_API_KEY", ":streamGenerateContent", KEY),
        ("vertex", "UNUSED", "/projects/dummy-project/locations/global/", "Bearer dummy-token"),
        ("vertex-claude", "UNUSED", "claude-sonnet-4-6:streamRawPredict", "Bearer dummy-token"),
    ],
)
def test_credentials_are_sent_and_never_written(play, monkeypatch, wire, variable, path, credential):
    monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "for-openai-alone")
    played = play(["Hm."], wire, max_turns=1)
    [request] = played.requests
    assert path in request.path
    assert credential in str(request.headers)
    assert "for-openai-alone" not in str(request.headers)
    assert KEY not in folder_text(played.run.path)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (["AWS_REGION"], "Set AWS_REGION"),
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "needs credentials"),
    ],
)
def test_bedrock_names_what_is_missing(play, monkeypatch, variables, message):
    for variable in variables:
        monkeypatch.delenv(variable)
    with pytest.raises(wbench.UsageError, match=message):
        play(["Hm."], "bedrock")


def test_vertex_names_what_is_missing(play, monkeypatch):
    from google.auth.exceptions import DefaultCredentialsError

    def find_none(*_):
        raise DefaultCredentialsError

    monkeypatch.setattr("google.auth.default", find_none)
    with pytest.raises(wbench.UsageError, match="gcloud auth"):
        play(["Hm."], "vertex")


def test_bedrock_without_its_extra_gives_the_install_command(play, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "boto3" else find(name))
    with pytest.raises(wbench.UsageError, match=r"wbench\[bedrock\]"):
        play(["Hm."], "bedrock")


def test_openrouter_caches_and_says_who_answered_at_what_cost(play):
    played = play(["Hm."], "openrouter", options={"cache": "1h", "reasoning_effort": "high"}, max_turns=1)
    [turn], [request] = played.events("turn"), played.requests
    assert (turn["model"], turn["host"]) == ("anthropic/claude-sonnet-4.6", "Some Host")
    assert played.result.usage.cost_usd == 0.25
    assert '"ttl": "1h"' in json.dumps(request.body)
    assert request.body["reasoning"]["effort"] == "high"


def test_openrouters_address_gets_its_class():
    endpoint = LlmAgent(model="deepseek/deepseek-r1", base_url="https://openrouter.ai/api/v1").endpoint
    assert (endpoint.provider, "WBENCH_API_KEY" in endpoint.key_variables) == ("openrouter", True)


def test_the_model_that_answered_is_recorded(play):
    assert play(["Hm."], "google", max_turns=1).events("turn")[0]["model"] == "gemini-mock-001"


def test_effort_reaches_bedrock(play):
    [request] = play(["Hm."], "bedrock", options={"reasoning_effort": "max"}, max_turns=1).requests
    assert request.body["additionalModelRequestFields"]["output_config"] == {"effort": "max"}


@pytest.mark.parametrize("wire", ["chat", "anthropic", "google", "bedrock"])
def test_top_p_is_sent(play, wire):
    [request] = play(["Hm."], wire, options={"top_p": 0.5}, max_turns=1).requests
    assert re.search(r'"top(_p|P)": 0.5', json.dumps(request.body))


@pytest.mark.parametrize("wire", ["chat", "responses", "google"])
def test_an_hours_cache_is_refused_where_there_is_none(play, wire):
    with pytest.raises(wbench.UsageError, match="Leave out cache=1h"):
        play(["Hm."], wire, options={"cache": "1h"})


@pytest.mark.parametrize("body", ["[1]", "{top_k: 1}", '{"stream": false}'])
def test_a_bad_extra_body_is_refused(body):
    with pytest.raises(wbench.UsageError, match="extra_body"):
        LlmAgent.configure({"extra_body": body})


@pytest.mark.parametrize("model", ["openai:gpt-5.5", "openai:unheard-of"])
def test_an_openai_model_keeps_its_reasoning_and_gives_a_summary(play, model):
    first, second = play([solve(12, reasoning="One.")], "responses", model=model, max_turns=2).requests
    assert "reasoning.encrypted_content" in first.body["include"]
    assert first.body["reasoning"]["summary"] == "auto"
    assert '"encrypted_content": "signature-0"' in json.dumps(second.body)


def test_extras_that_openai_refuses_are_left_out(play):
    def script(request):
        if "include" in request.body:
            return Failure(400, "Encrypted content is not supported with this model.")
        if "summary" in request.body["reasoning"]:
            return Failure(400, "Your organization must be verified to generate reasoning summaries.")
        return "Hm."

    played = play(script, "responses", model="openai:unheard-of", max_turns=2)
    assert (played.result.turns, len(played.requests), len(played.notes("setting"))) == (2, 4, 2)


@every_wire
@pytest.mark.usefixtures("play")
def test_a_run_that_the_first_release_left_unfinished_resumes_with_its_replies(tmp_path, wire):
    folder = shutil.copytree(Path(__file__).parent / "stored_runs" / wire, tmp_path / "run")
    manifest = json.loads((folder / "run.json").read_text())
    with MockProvider([Reply(calls=solve(12).calls)], wire) as provider:
        manifest["agent_options"]["base_url"] = provider.url
        (folder / "run.json").write_text(json.dumps(manifest))
        [run] = wbench.resume(folder)
    [request], [result] = provider.requests, run.results
    assert (request.turn, result.turns, scores(result)) == (2, 3, [(2, 6), (1, 12)])
    assert ("Six and six." if wire == "chat" else "signature") in json.dumps(request.body)


def test_importing_the_package_loads_no_library():
    program = "import sys, wbench_adapters.models; assert not {'pydantic_ai', 'httpx2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("wire", ["chat", "responses"])
def test_skipping_the_sdks_checks_changes_no_request(play, monkeypatch, wire):
    def bodies():
        return [request.body for request in play([solve(12, reasoning="Hm.")], wire, max_turns=3).requests]

    skipped = bodies()
    monkeypatch.setattr("wbench_adapters.models.providers._skip_checks_of_history", lambda client: None)
    assert bodies() == skipped

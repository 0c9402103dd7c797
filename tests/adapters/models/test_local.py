"""A real model behind llama.cpp's server. It is far too small to play well, so this tests the plumbing."""

import http.client
import os
import socket
import subprocess
from pathlib import Path

import pytest

import wbench
from tests.adapters.mock_provider import Failure, MockProvider, call
from tests.processes import wait_until

pytestmark = pytest.mark.full
CONTEXT_WINDOW = 1536
OPTIONS = {"temperature": 0, "max_output_tokens": 48, "script": False}


def _is_ready(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="module")
def served():
    if "WBENCH_LOCAL_MODEL" not in os.environ:
        pytest.skip("needs WBENCH_LOCAL_MODEL, a folder that .ci/local-model has set up")
    folder = Path(os.environ["WBENCH_LOCAL_MODEL"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [folder / "llama/bin/llama-server", "--offline", "--model", folder / "model.gguf"]
    command += ["--chat-template-file", folder / "tool_calls.jinja", "--ctx-size", CONTEXT_WINDOW]
    command += ["--host", "127.0.0.1", "--port", port, "--parallel", 1, "--threads", 1, "--log-disable"]
    # The matrix library's own threads would spin against each other on a busy machine.
    one_thread = os.environ | {"MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        list(map(str, command)), env=one_thread, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            wait_until(lambda: _is_ready(port), server)
            yield {"model": "smollm2", "base_url": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.kill()


def _events(run, kind):
    return [event.data for event in run.events(run.results[0].episode) if event.kind == kind]


def test_it_answers_sparc(served, tmp_path):
    run = wbench.evaluate("sparc", out=tmp_path, limit=1, agent_options=OPTIONS, **served)
    [turn] = _events(run, "turn")
    assert run.errors == 0
    assert _events(run, "call")[0]["arguments"] == {"text": turn["text"]} != {"text": ""}
    assert run.usage.input_tokens > 300
    assert 0 < run.usage.output_tokens <= OPTIONS["max_output_tokens"]
    assert run.usage.cost_usd is None


def test_it_calls_a_tool_once_it_has_seen_a_call(served, sums, tmp_path):
    """It cannot do so unshown, so it resumes an episode whose first turns were scripted."""
    with MockProvider([call("edit", terms=[6, 6])], faults={2: Failure(500)}) as provider:
        settings = {"limit": 1, "max_turns": 3, "turn_seconds": 1, "agent_options": OPTIONS | {"retries": 0}}
        wbench.evaluate(sums, out=tmp_path, model=served["model"], base_url=provider.url, **settings)
    manifest = tmp_path / "run.json"
    manifest.write_text(manifest.read_text().replace(provider.url, served["base_url"]))
    [run] = wbench.resume(tmp_path)
    [result] = run.results
    assert (result.ending, sum(result.calls.values()), result.refused_calls) == ("turn_limit", 3, {})
    assert result.verdicts[0].status == "passed"


def test_its_overflow_error_shortens_the_conversation(served, sums, tmp_path):
    options = OPTIONS | {"notes": "Think. " * 600}
    run = wbench.evaluate(
        sums, out=tmp_path, limit=1, turn_seconds=1, max_turns=4, agent_options=options, **served
    )
    assert (run.errors, run.results[0].turns) == (0, 4)
    assert "shortened" in [note["topic"] for note in _events(run, "note")]

"""The metering of coding agents, with a mock provider and no program but this test."""

import asyncio
import json

import attrs
import pytest

import wbench
from tests.adapters.mock_provider import Cut, Failure, MockProvider, Raw, Reply

pytest.importorskip("mcp", reason="needs the extra mcp")
pytest.importorskip("pydantic_ai", reason="needs the extra llm")

import httpx2

from wbench_adapters.mcp.coding_agents import Codex, GeminiCli
from wbench_adapters.mcp.relay import relaying

REPLY = Reply(
    "Yes.", reasoning="Hm.", input_tokens=1000, cached_tokens=400, output_tokens=100, reasoning_tokens=30
)
PRICES = {"input_price": 10, "cached_price": 1, "output_price": 100}
REPLY_USD = (600 * 10 + 400 * 1 + 100 * 100) / 1e6
AGENTS = {"responses": (Codex, "gpt-5.5"), "google": (GeminiCli, "gemini-3-flash-preview")}
both = pytest.mark.parametrize("wire", AGENTS)


def request_of(wire, model, streams=True):
    if wire == "responses":
        return "responses", {"model": model, "stream": streams, "input": [{"role": "user", "content": "Go."}]}
    method = "streamGenerateContent?alt=sse" if streams else "generateContent"
    return f"v1beta/models/{model}:{method}", {"contents": [{"role": "user", "parts": [{"text": "Go."}]}]}


@attrs.frozen
class Relayed:
    answers: list
    requests: list
    events: list
    episode: wbench.Episode


@pytest.fixture
def relay(sums, monkeypatch):
    """Sends a request for each step. The provider takes 10 s for each, and the program 1 s between them."""

    def run(wire, steps, requests=None, **limits):
        kind, model = AGENTS[wire]
        monkeypatch.setenv(kind.key_variables[0], "sk-real")
        [spec], events, now = wbench.episode_specs("sums", limit=1, **limits), [], [0.0]
        episode = wbench.Episode(spec, events.append, lambda: now[0])

        def answer(request):
            now[0] += 10
            return steps[request.number]

        async def play(agent):
            answers = []
            async with (
                relaying(wbench.Seat(episode), agent.endpoint, agent.meter_of) as url,
                httpx2.AsyncClient(trust_env=False) as http,
            ):
                for path, body in requests or [request_of(wire, model)] * len(steps):
                    answers.append(await http.post(f"{url}/{path}", json=body))
                    now[0] += 1
            return answers

        with MockProvider(answer, wire) as provider:
            answers = asyncio.run(play(kind(model=model, base_url=provider.url, sandbox=False, **PRICES)))
        return Relayed(answers, provider.requests, events, episode)

    return run


@both
@pytest.mark.parametrize("streams", [True, False])
def test_a_reply_is_passed_on_and_logged_with_its_cost(wire, streams, relay):
    relayed = relay(wire, [REPLY], [request_of(wire, AGENTS[wire][1], streams)])
    [answer], [request], turn = relayed.answers, relayed.requests, relayed.events[-1].data
    assert "sk-real" in str(request.headers) and ("alt=sse" in request.path) == (wire == "google" and streams)
    assert json.loads(answer.text.strip().rpartition("data: ")[2])
    assert (turn["text"], turn["reasoning"]) == ("Yes.", "Hm.")
    assert attrs.astuple(relayed.episode.usage)[:5] == pytest.approx((1000, 400, 100, 30, REPLY_USD))


@both
def test_no_request_goes_out_past_a_limit(wire, relay):
    relayed = relay(wire, [REPLY] * 3, max_turns=2)
    assert [answer.status_code for answer in relayed.answers] == [200, 200, 400]
    assert (len(relayed.requests), relayed.episode.ending) == (2, "turn_limit")


@both
def test_a_failure_and_the_wait_after_it_take_no_time_and_show_no_key(wire, relay):
    relayed = relay(wire, [Failure(429, "Slow down, sk-real.", retry_after=7), REPLY])
    failed = relayed.answers[0]
    assert (failed.status_code, failed.headers["retry-after"]) == (429, "7") and "[key]" in failed.text
    assert (relayed.events[-1].seconds, relayed.episode.usage.cost_usd) == (10, pytest.approx(REPLY_USD))


@both
@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (Cut(), "spend"),
        (Cut(is_clean=True), "spend"),
        (Raw(iter(())), "spend"),
        (Raw({"candidates": 5, "response": 5}), "spend"),
        (Reply("Yes.", is_counted=False), "turn"),
    ],
)
def test_a_reply_without_counts_has_an_unknown_cost_and_counts_against_limits(wire, step, kind, relay):
    relayed = relay(wire, [step])
    [billed] = [event for event in relayed.events if "usage" in event.data]
    assert (billed.kind, relayed.episode.usage.cost_usd) == (kind, None)
    assert billed.data["estimate"]["cost_usd"] > 0


def test_a_second_model_has_its_own_price(relay):
    relayed = relay("google", [REPLY], [request_of("google", "gemini-2.5-flash-lite")])
    assert relayed.episode.usage.cost_usd == pytest.approx((600 * 0.1 + 400 * 0.01 + 100 * 0.4) / 1e6)


def test_a_service_tier_has_its_own_price(relay):
    def cost(tier):
        counts = {"input_tokens": 1000, "output_tokens": 100}
        reply = Raw({"status": "completed", "model": "gpt-5", "usage": counts, "service_tier": tier})
        return relay("responses", [reply], [request_of("responses", "gpt-5", False)]).episode.usage.cost_usd

    assert cost("priority") == pytest.approx(2 * cost("default"))


def test_what_cannot_be_priced_does_not_go_out(relay):
    relayed = relay("responses", [], [("images/generations", {"model": "any"}), ("responses", [])])
    assert ([answer.status_code for answer in relayed.answers], relayed.requests) == ([404, 400], [])


@both
@pytest.mark.parametrize(("status", "words"), [(401, "valid key in"), (404, "has no model")])
def test_a_users_mistake_stops_the_run(wire, status, words, relay):
    with pytest.raises(wbench.UsageError, match=words):
        relay(wire, [Failure(status)])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--agent", "codex"], "needs a model of openai"),
        (["--agent", "gemini-cli", "--model", "openai:gpt-5.5"], "needs a model of google"),
        (["--agent", "codex", "--model", "gpt-5.5"], "npm install -g @openai/codex"),
    ],
)
def test_mistakes_are_named_before_the_run(flags, words, cli, sums, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("eval", "--game", "sums", *flags)
    assert result.exit_code == 2 and words in " ".join(result.stderr.split())

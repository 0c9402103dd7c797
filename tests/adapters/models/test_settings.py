"""Options on the wire, keys, and cost."""

import json

import attrs
import pytest

import wbench
from tests.adapters import llm_support, wire_formats
from tests.adapters.llm_support import Styled, every_wire, folder_text, solve
from tests.adapters.mock_provider import Failure, MockProvider, Raw, Reply
from wbench_adapters.llm.agent import LlmAgent

play = llm_support.play
KEY = "sk-secret-4711"
KEY_VARIABLES = {
    "chat": "WBENCH_API_KEY",
    "responses": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "google": "GEMINI_API_KEY",
}
COUNTED = Reply("Hm.", input_tokens=1000, cached_tokens=600, output_tokens=200, reasoning_tokens=150)


def _sent(play, wire, model=None, **options):
    return play(["Hm."], wire, options=options, model=model, max_turns=1).requests[0].body


@pytest.mark.parametrize(
    ("wire", "model", "effort", "expected"),
    [
        ("chat", "unheard-of", "high", '"reasoning_effort": "high"'),
        ("chat", "openai-chat:unheard-of", "low", '"reasoning_effort": "low"'),
        ("responses", "openai:unheard-of", "xhigh", '"effort": "xhigh"'),
        ("responses", None, "none", '"effort": "none"'),
        ("anthropic", None, "high", '"effort": "high"'),
        ("anthropic", "anthropic:unheard-of", "max", '"effort": "max"'),
        ("anthropic", "anthropic:claude-haiku-4-5", "high", '"budget_tokens": 16384'),
        ("anthropic", None, "none", '"thinking": {"type": "disabled"}'),
        ("google", None, "low", '"LOW"'),
        ("google", "google:unheard-of", "high", '"HIGH"'),
        ("google", "google:gemini-2.5-flash", "medium", ": 8192"),
        ("google", "google:gemini-2.5-flash-lite", "none", 'udget": 0'),
        ("google", "google:gemini-4-neon", "xhigh", '"XHIGH"'),
        ("anthropic", "anthropic:claude-sonnet-5-5", "none", '"thinking": {"type": "between_tools"}'),
    ],
)
@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
def test_effort_is_sent_even_for_an_unknown_model(play, wire, model, effort, expected):
    assert expected in json.dumps(_sent(play, wire, model, reasoning_effort=effort))


@pytest.mark.parametrize(
    ("wire", "model", "length"),
    [
        ("chat", None, "max_tokens"),
        ("chat", "openai-chat:gpt-4.1", "max_completion_tokens"),
        ("responses", "openai:gpt-4.1", "max_output_tokens"),
        ("anthropic", None, "max_tokens"),
        ("google", None, "maxOutputTokens"),
    ],
)
def test_temperature_and_length_are_sent(play, wire, model, length):
    body = _sent(play, wire, model, temperature=0, max_output_tokens=77)
    body = body.get("generationConfig", body)
    assert (body["temperature"], body[length]) == (0, 77)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "openai:gpt-5.5", "reasoning_effort": "high", "temperature": 0.2}, "temperature=0.2"),
        (
            {"model": "anthropic:claude-sonnet-4-6", "reasoning_effort": "low", "temperature": 0},
            "temperature",
        ),
        ({"model": "anthropic:claude-haiku-4-5", "max_output_tokens": 10**6}, "Use 64000"),
        ({"model": "google:gemini-3-flash-preview", "reasoning_effort": "xhigh"}, "medium, high"),
        ({"model": "anthropic:claude-opus-5-5", "reasoning_effort": "none"}, "cannot turn its reasoning off"),
        ({"model": "bedrock:us.anthropic.claude-opus-5-5", "reasoning_effort": "none"}, "cannot turn"),
        (
            {"model": "anthropic:claude-haiku-4-5", "reasoning_effort": "high", "max_output_tokens": 8000},
            "up to 16,384 tokens",
        ),
        ({"model": "openai-chat:gpt-6.1-sol"}, r"rejects tools .* Use the Responses API \(openai:NAME"),
        ({"model": "antropic:claude"}, "Did you mean 'anthropic'"),
        ({"model": "gpt-5.5"}, "names no provider"),
        ({"model": "openai:"}, "needs a model's name"),
        ({"model": "m", "base_url": "localhost:8080"}, "must be an address"),
        ({"model": "m", "base_url": "http://127.0.0.1:port"}, "must be an address"),
        ({"model": "m", "base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "no user name"),
        ({"model": "m", "base_url": f"http://127.0.0.1/v1?key={KEY}"}, "no user name"),
        ({"model": "openai:m", "key_variable": KEY}, "never the key"),
        ({"model": "openai:m", "input_price": 1}, "both input_price and output_price"),
        ({"model": "openai:m", "context_window": 99, "max_output_tokens": 99}, "less than context_window"),
    ],
)
@pytest.mark.usefixtures("play")
def test_a_setting_that_cannot_hold_is_refused_before_any_request(sums, options, message):
    with pytest.raises(wbench.UsageError, match=message) as refusal:
        LlmAgent.configure(options).check(sums)
    assert KEY not in str(refusal.value)


@pytest.mark.usefixtures("play")
def test_a_missing_key_is_named_before_the_game_compiles(sums, tmp_path, monkeypatch):
    warmed = []
    monkeypatch.setattr(type(sums), "warm_up", lambda game: warmed.append(game))
    with pytest.raises(wbench.UsageError, match="Set ANTHROPIC_API_KEY"):
        wbench.evaluate(sums, model="anthropic:claude-sonnet-4-6", out=tmp_path / "run")
    assert not warmed


@pytest.mark.usefixtures("play")
def test_a_key_is_needed_to_open_but_not_to_check(sums, monkeypatch):
    agent = LlmAgent(model="anthropic:claude-sonnet-4-6")
    agent.check(sums)
    with pytest.raises(wbench.UsageError, match="Set ANTHROPIC_API_KEY"):
        agent.endpoint.read_key()
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"\u201c{KEY}\u201d")
    with pytest.raises(wbench.UsageError, match="holds a character"):
        agent.endpoint.read_key()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://me:{KEY}@127.0.0.1")
    with pytest.raises(wbench.UsageError, match=r"^ANTHROPIC_BASE_URL .* no user name"):
        agent.check(sums)


@every_wire
def test_a_key_is_sent_and_never_written(play, wire, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLES[wire], f"{KEY}\r\n")
    played = play([solve(12), Failure(500, f"Trouble with {KEY}.")], wire, options={"retries": 1})
    assert {KEY, f"Bearer {KEY}"} & set(played.requests[0].headers.values())
    assert "Trouble with [key]." in played.result.error
    assert KEY not in folder_text(played.run.path)


def test_a_compatible_server_gets_no_providers_key_unless_it_is_named(play, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}\nX-Gateway: {KEY}")
    [request] = play(["Hm."], model="llama3.2:1b", max_turns=1).requests
    assert KEY not in str(request.headers)
    assert request.body["model"] == "llama3.2:1b"
    [request] = play(["Hm."], options={"key_variable": "OPENAI_API_KEY"}, max_turns=1).requests
    assert request.headers["authorization"] == f"Bearer {KEY}"


@every_wire
@pytest.mark.parametrize(
    ("status", "message"), [(401, "refused the key in"), (404, "has no model"), (400, "rejected the request")]
)
@pytest.mark.usefixtures("play")
def test_a_wrong_key_name_or_setting_stops_the_run_at_once(cli, monkeypatch, wire, status, message):
    monkeypatch.setenv(KEY_VARIABLES[wire], KEY)
    with MockProvider([Failure(status, f"Bad:\n{KEY}")], wire) as provider:
        outcome = cli("eval", "--game", "sums", "--limit", 1, "--out", "run", *provider.flags())
    [line] = [line for line in outcome.stderr.splitlines() if "127.0.0.1" in line]
    assert (outcome.exit_code, provider.count) == (2, 1)
    assert message in line
    assert KEY not in outcome.output


def test_a_redirect_stops_the_run(play):
    with pytest.raises(wbench.UsageError, match="rejected the request"):
        play([Failure(307)])


def test_spent_credit_stops_the_run(play):
    with pytest.raises(wbench.UsageError, match="quota or credit"):
        play([Failure(429, code="insufficient_quota")], "responses")


def test_prompt_caching_is_asked_for_where_it_pays(play):
    def marks(**options):
        return json.dumps(_sent(play, "anthropic", **options))

    assert '"cache_control": {"type": "ephemeral", "ttl": "5m"}' in marks()
    assert '"ttl": "1h"' in marks(cache="1h")
    assert "cache_control" not in marks(cache="off")
    assert "cache_control" in _sent(play, "anthropic")
    for request in play(["next"], "anthropic", game=Styled(history="fresh")).requests:
        assert "cache_control" in request.body["system"][0]
        assert "cache_control" not in request.body


@every_wire
def test_tokens_are_counted_and_priced_as_the_user_says(play, wire):
    prices = {"input_price": 2, "cached_price": 0.5, "output_price": 10}
    usage = play([COUNTED], wire, options=prices, max_turns=2).result.usage
    assert attrs.astuple(usage)[:5] == (2000, 1200, 400, 300, pytest.approx(2 * (800 + 300 + 2000) / 1e6))


def test_a_listed_model_is_priced_from_the_list(play):
    cost = play([COUNTED], "anthropic", max_turns=1).result.usage.cost_usd
    assert cost == pytest.approx((400 * 3 + 600 * 0.3 + 200 * 15) / 1e6)


@pytest.mark.parametrize(("wire", "model"), [("chat", "gpt-4.1"), ("responses", "openai:unheard-of")])
def test_an_unknown_price_is_not_zero(play, wire, model):
    assert play([COUNTED], wire, model=model, max_turns=1).result.usage.cost_usd is None


def test_an_episode_ends_at_its_cost_limit(play):
    played = play([COUNTED], options={"input_price": 1000, "output_price": 0}, max_episode_cost=2.5)
    assert (played.result.ending, played.result.turns) == ("cost_limit", 3)


def test_on_vertex_a_temperature_goes_with_the_version_that_takes_it(play):
    body = _sent(play, "vertex-claude", temperature=0.5)
    assert (body["temperature"], body["anthropic_version"]) == (0.5, "vertex-2023-10-16")


def _with_fields(reply, change):
    def script(request):
        whole = wire_formats.whole(reply, request)
        change(whole)
        return Raw(list(wire_formats.streamed(request.wire, whole)))

    return script


@pytest.mark.parametrize(
    ("wire", "model", "change", "factor"),
    [
        ("anthropic", "anthropic:claude-opus-5", lambda whole: whole["usage"].update(speed="fast"), 2),
        ("responses", None, lambda whole: whole.update(service_tier="flex"), 0.5),
        ("chat", "openai-chat:gpt-4.1", lambda whole: whole.update(service_tier="priority"), 1.75),
    ],
)
def test_a_tier_has_its_own_price(play, wire, model, change, factor):
    standard, other = (
        play(script, wire, model=model, max_turns=1).result.usage.cost_usd
        for script in ([COUNTED], _with_fields(COUNTED, change))
    )
    assert other == pytest.approx(standard * factor)


def test_a_tier_that_is_asked_for_counts_in_a_forecast():
    standard, flex = (
        LlmAgent(model="openai:gpt-5.5", extra_body=body).price_tokens(1000, 100)
        for body in (None, {"service_tier": "flex"})
    )
    assert flex == pytest.approx(standard / 2)

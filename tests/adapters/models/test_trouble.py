"""What a provider or a server did is never taken for the model's answer."""

import itertools
import json
import socket
import sys
import time

import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import Styled, every_format, scores, solve
from tests.adapters.mock_provider import Failure, MockProvider, Raw, Reply, call
from wbench_adapters.models import is_overflow, split_reasoning, transport
from wbench_adapters.models.dialects import NO_PICTURE

play = llm_support.play
PRICES = {"input_price": 0, "output_price": 100_000}  # A dollar for a reply of ten tokens.
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
BEGUN = {"type": "response.created", "response": {"id": "r", "model": "m", "status": "in_progress"}}


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def heard(played):
    return played.result.records["heard"]


@pytest.mark.parametrize(
    ("wire", "reason"),
    [
        ("chat", "error"),
        ("chat", "abort"),
        ("chat", "insufficient_system_resource"),
        ("chat", "never_heard_of"),
        ("openrouter", "error"),
        ("responses", "never_heard_of"),
        ("anthropic", "server_timeout"),
        ("anthropic", "pause_turn"),
        ("google", "MALFORMED_RESPONSE"),
        ("google", "OTHER"),
        ("bedrock", "malformed_model_output"),
    ],
)
def test_a_failure_in_a_200_is_billed_and_retried_and_then_a_fault(play, wire, reason):
    result = play([Reply("Half", finish=reason)], wire, options=PRICES | {"retries": 1}).result
    assert (result.ending, result.turns) == ("fault", 0)
    assert reason in result.error
    assert result.usage.cost_at_least_usd == 2


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ("chat", {"choices": [None]}),
        ("chat", [{"choices": [None]}]),
        ("chat", {"error": {"code": 400, "message": "The host went away."}}),
        ("chat", [chunk(content="Half")]),
        ("chat", [chunk("stop", content=7)]),
        ("chat", [chunk("tool_calls", tool_calls=[{"function": {"arguments": "{}"}}])]),
        ("chat", []),
        (
            "openrouter",
            [{"choices": [{"finish_reason": "stop", "native_finish_reason": "MALFORMED_RESPONSE"}]}],
        ),
        ("responses", [{"type": "error", "code": "server_error", "message": "Oops."}]),
        ("anthropic", [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
        ("google", [{"candidates": [None]}]),
        ("bedrock", [{"modelStreamErrorException": {"message": "Oops."}}]),
    ],
)
def test_a_200_without_a_reply_is_retried(play, wire, body):
    played = play(["fine"], wire, {0: Raw(body)}, game=Styled())
    assert (heard(played), len(played.notes("retry"))) == (["fine"] * 3, 1)


@pytest.mark.parametrize(
    ("wire", "reason", "truncated"),
    [
        ("chat", "eos", 0),
        ("chat", "model_length", 1),
        ("responses", "max_output_tokens", 1),
        ("responses", "reasoning_deadline_exceeded", 1),
        ("anthropic", "model_context_window_exceeded", 1),
        ("google", "MAX_TOKENS", 1),
        ("google", "RECITATION", 0),
        ("bedrock", "max_tokens", 1),
    ],
)
def test_the_models_own_endings_are_turns(play, wire, reason, truncated):
    played = play([Reply("Hm.", finish=reason)], wire, max_turns=1)
    assert (len(played.requests), played.result.truncated_replies) == (1, truncated)


@every_format
def test_a_silent_server_is_given_up_on_and_its_time_given_back(play, wire):
    options = {"idle_seconds": 0.3, "retries": 0}
    result = play([Reply(delay=600)], wire, options=options, turn_seconds=None).result
    assert (result.ending, result.seconds) == ("fault", pytest.approx(0, abs=0.25))
    assert "Nothing came for 0.3 s" in result.error


def test_keep_alives_are_no_reply(play):
    def comments():
        while True:
            time.sleep(0.05)
            yield b": PROCESSING\n\n"

    assert play([Raw(comments())], turn_seconds=None, minutes=0.01).result.ending == "fault"


def test_connections_are_kept_alive(play, monkeypatch):
    flags, keep_alive = [], transport._keep_alive

    def watch(connection):
        keep_alive(connection)
        flags.append(bool(connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))

    monkeypatch.setattr(transport, "_keep_alive", watch)
    play(["Hm."], max_turns=2)
    assert flags == [True]


def test_a_keep_alive_option_that_the_system_refuses_is_passed_over(play, monkeypatch):
    monkeypatch.setitem(transport._KEEPALIVE, "TCP_KEEPCNT", -1)
    assert play(["Hm."], max_turns=1).result.turns == 1


@pytest.mark.parametrize(
    ("wire", "piece"),
    [
        ("chat", f"data: {json.dumps(chunk(content='a' * 5000))}\n\n"),
        ("chat", "a" * 5000),
        ("anthropic", 'data: {"type": "other"}\n\n'),
        ("bedrock", "a" * 5000),
    ],
    ids=["text", "one line", "events", "bytes"],
)
def test_an_endless_reply_is_broken_off(play, monkeypatch, wire, piece):
    monkeypatch.setattr(transport, "MAX_REPLY_SIZE", 100_000)
    result = play([Raw(itertools.repeat(piece.encode()))], wire, options={"retries": 0}).result
    assert (result.ending, "100" in result.error or "limit" in result.error) == ("fault", True)


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        (" plain \n", "", " plain \n"),
        ("<think>a</think>\nb", "a", "b"),
        ("a</think>\nb", "a", "b"),
        ("<think>a #### 1", "a #### 1", ""),
        ("<think>a</think>b<think>c", "a\n\nc", "b"),
        ("a</think>b</think>c", "a\n\nb", "c"),
        ("[THINK]a[/THINK]b", "a", "b"),
        ("<|channel>thought\na\n<channel|>b", "a", "b"),
        ("a<channel|>b", "a", "b"),
        ("<|channel>thought\na", "a", ""),
        ("<|channel|>analysis<|message|>a", "a", ""),
        ("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b", "a", "b"),
        ("a<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>b<|return|>", "a", "b"),
        ("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final", "a", ""),
        ("<|channel|>final<|message|>b", "", "b"),
        ("analysisWe try.assistantfinalb", "We try.", "b"),
        ("analysis shows b", "", "analysis shows b"),
    ],
)
@pytest.mark.parametrize("wire", ["chat", "bedrock"])
def test_inline_reasoning_is_not_graded(play, wire, text, reasoning, answer):
    assert split_reasoning(text) == (reasoning, answer)
    played = play([text], wire, game=Styled())
    assert [move.strip() for move in heard(played)] == [answer.strip()] * 3
    assert played.events("turn")[0]["reasoning"] == reasoning


@pytest.mark.parametrize(
    ("model", "options", "graded"),
    [
        ("mock", {}, "maybe 7"),
        ("mock", {"starts_in_thought": True}, ""),
        ("mock", {"reasoning_effort": "high"}, ""),
        ("Qwen/Qwen3-30B-A3B-Thinking-2507", {}, ""),
        ("deepseek-r1:8b", {"starts_in_thought": False}, "maybe 7"),
    ],
)
def test_a_reply_cut_before_any_tag_is_graded_by_the_options_alone(play, model, options, graded):
    cut = Reply("maybe 7", stop="length")
    assert heard(play([cut, "a</think>b", cut], game=Styled(), model=model, options=options)) == [
        graded,
        "b",
        graded,
    ]


@pytest.mark.parametrize(
    ("wire", "failure"),
    [
        ("openrouter", Failure(404, "No endpoints found that support image input")),
        ("chat", Failure(400, "mock is not a multimodal model")),
        ("chat", Failure(500, "image input is not supported - hint: you may need to provide the mmproj")),
        ("chat", Failure(422, "unknown variant `image_url`, expected `text`")),
        ("bedrock", Failure(400, "This model doesn't support the image field for user messages.")),
    ],
)
def test_a_model_without_pictures_gets_a_sentence(play, wire, failure):
    def script(request):
        return failure if '"image' in json.dumps(request.body) else call("reply", text="next")

    played = play(script, wire, game=Styled(replies="tools"))
    assert (played.result.ending, len(played.requests), len(played.notes("pictures"))) == ("finished", 4, 1)
    assert played.requests[-1].last.count(NO_PICTURE) == 1


def test_other_trouble_leaves_the_pictures_in(play):
    played = play(["next"], faults={0: Failure(500, "No such container image.")}, game=Styled())
    assert "image_url" in json.dumps(played.requests[1].body)


def _routed(status, raw):
    error = {"code": status, "message": "Provider returned error", "metadata": {"raw": json.dumps(raw)}}
    return Raw({"error": error}, status)


@pytest.mark.parametrize(
    ("wire", "step"),
    [
        ("responses", Failure(400, code="bio_policy")),
        ("responses", Failure(403, code="cyber_policy")),
        ("responses", Raw([{"type": "error", "code": "misalignment_policy_violation", "message": "No."}])),
        ("chat", Failure(400, code="cyber_policy")),
        ("azure", Failure(400, code="content_filter")),
        ("azure-chat", Failure(400, code="content_filter")),
        ("anthropic", Failure(400, "Output blocked by content filtering policy")),
        ("openrouter", _routed(400, {"error": {"message": "No.", "code": "bio_policy"}})),
        ("google", Raw([{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}])),
    ],
)
def test_a_refusal_is_a_turn(play, wire, step):
    played = play(["fine"], wire, {0: step}, game=Styled())
    assert (heard(played), len(played.notes("refusal"))) == (["", "fine", "fine"], 1)


@pytest.mark.parametrize(
    ("wire", "step"),
    [
        (
            "chat",
            Failure(400, "This model's maximum prompt length is 131072 but the request contains 537812"),
        ),
        ("chat", Failure(400, "The decoder prompt (length 9) is longer than the maximum model length of 8.")),
        ("chat", Failure(500, "Context size has been exceeded.")),
        ("chat", Failure(400, "Prompt exceeds max length", code="1261")),
        (
            "chat",
            Failure(400, "Input length (69970 tokens) exceeds the maximum allowed length (53050 tokens)."),
        ),
        ("chat", Raw([{"error": {"code": 500, "message": "Context size has been exceeded."}}])),
        (
            "responses",
            Raw([BEGUN, {"type": "error", "code": "context_length_exceeded", "message": "Too long."}]),
        ),
        ("responses", Failure(429, "Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000.")),
        ("openrouter", _routed(400, {"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}})),
    ],
)
def test_an_overflow_in_any_words_shortens_the_history(play, wire, step):
    played = play([call("edit", terms=[1])], wire, {2: step}, max_turns=3)
    assert [request.turn for request in played.requests] == [0, 1, 2, 1]
    assert played.events("spend") == []


def test_a_rate_limit_is_no_overflow():
    assert not is_overflow("Rate limit reached. Wait, or reduce the length of the messages.", 429)


def test_openrouter_names_its_hosts_error(play):
    result = play([solve(12), _routed(400, {"error": {"message": "Odd tool."}})], "openrouter").result
    assert result.error.endswith("Provider returned error: Odd tool.")


@pytest.mark.parametrize("can_render", [True, False])
def test_a_prompt_that_ollama_cut_is_shortened(play, can_render):
    def ollama(request):
        """Like Ollama, it drops messages from the front until the rest fit."""
        if request.body.get("_debug_render_only"):
            rendered = {"rendered_template": json.dumps(request.body["messages"][-7:])}
            return Raw({"_debug_info": rendered} if can_render else {})
        edit = {"index": 0, "id": f"c{request.number}", "function": {"name": "edit", "arguments": "{}"}}
        return Raw(
            [chunk("tool_calls", tool_calls=[edit]) | {"system_fingerprint": "fp_ollama", "usage": USAGE}]
        )

    played = play(ollama, max_turns=4)
    turns = [request.turn for request in played.requests if request.body["stream"]]
    assert turns == ([0, 1, 2, 3, 1] if can_render else [0, 1, 2, 3])


EDIT, RUN = {"name": "edit", "arguments": '{"terms": [12]}'}, {"name": "run", "arguments": "{}"}


@pytest.mark.parametrize(
    "pieces",
    [
        [{"index": 0, "id": None, "function": EDIT}, {"index": 1, "id": None, "type": None, "function": RUN}],
        [{"function": EDIT}, {"function": RUN}],
        [{"index": 0, "id": "same", "function": EDIT}, {"index": 0, "id": "same", "function": RUN}],
        [
            {"id": 1, "function": EDIT | {"arguments": {"terms": [12]}}},
            {"id": 2, "function": {"name": "run"}},
        ],
        [EDIT, RUN | {"arguments": None}],
        [{"function": EDIT | {"arguments": text}} for text in ('{"terms"', ": [12]}", "")]
        + [{"function": RUN}],
    ],
    ids=["null ids", "no index", "one index", "objects", "flat", "name in each piece"],
)
def test_tool_calls_of_any_clear_shape_are_made(play, pieces):
    reply = Raw([*(chunk(tool_calls=[piece]) for piece in pieces), chunk("stop")])
    played = play([reply], max_turns=2)
    assert (scores(played.result), played.result.refused_calls) == ([(1, 12)], {})
    calls = played.requests[1].body["messages"][2]["tool_calls"]
    assert len({call["id"] for call in calls if call["id"]}) == len(calls) == 2


def test_a_server_that_cannot_stream_is_understood(play):
    whole = {"choices": [{"message": {"content": "fine"}, "finish_reason": "stop"}], "usage": USAGE}
    assert heard(play([Raw(whole)], game=Styled())) == ["fine"] * 3


@pytest.mark.parametrize("wire", ["chat", "responses", "google", "bedrock"])
def test_a_limit_holds_for_replies_without_counts(play, wire):
    reply = Reply("Thirty characters, ten tokens.", is_counted=False)
    result = play([reply], wire, options=PRICES, max_episode_cost=2.5).result
    assert (result.ending, result.turns, result.usage.cost_usd) == ("cost_limit", 3, None)


def test_a_cost_limit_needs_a_price(play):
    with pytest.raises(wbench.UsageError, match="price"):
        play(["Hm."], max_episode_cost=1)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ALL_PROXY", "socks5://{}"),
        ("https_proxy", "socks4://{}"),
        ("SSL_CERT_FILE", "missing.pem"),
        ("SSL_CERT_FILE", __file__),
    ],
)
@pytest.mark.usefixtures("play")
def test_a_bad_variable_gets_one_line(cli, monkeypatch, variable, value):
    monkeypatch.setitem(sys.modules, "socksio", None)
    with MockProvider(["Hm."], "google") as provider:
        monkeypatch.setenv(variable, value.format(provider.url.removeprefix("http://")))
        outcome = cli("eval", "--game", "sums", "--out", "run", *provider.flags())
    [line] = outcome.stderr.splitlines()
    assert (outcome.exit_code, variable in line, "Unset it" in line) == (2, True, True)

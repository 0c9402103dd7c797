"""One generation gets one score and one cost, whichever server delivers it."""

import json
import threading

import attrs
import pytest

import wbench
from tests.adapters import llm_support, wire_formats
from tests.adapters.llm_support import Styled, scores, solve
from tests.adapters.mock_provider import Cut, Failure, Raw, Reply, call, overflow
from wbench_adapters.models.calls import call_as_meant

play = llm_support.play
COUNTS = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
THOUGHT = {"completion_tokens_details": {"reasoning_tokens": 200}}
EDIT = call("edit", terms=[1])


def says(text, choice=(), **head):
    return Raw([{"choices": [{"delta": {"content": text}, "finish_reason": "stop", **dict(choice)}], **head}])


@pytest.mark.parametrize(
    ("reply", "tokens"),
    [
        (says("Hm.", usage=COUNTS | THOUGHT | {"total_tokens": 1250}), (1000, 0, 250, 200)),
        (says("Hm.", usage=COUNTS | THOUGHT), (1000, 0, 250, 200)),
        (says("Hm.", usage=COUNTS | {"total_tokens": 1250}), (1000, 0, 250, 200)),
        (says("Hm.", usage=COUNTS | {"reasoning_tokens": 20}), (1000, 0, 50, 20)),
        (says("Hm.", choice={"usage": COUNTS}), (1000, 0, 50, 0)),
        (says("Hm.", x_groq={"usage": COUNTS}), (1000, 0, 50, 0)),
        (says("Hm.", usage=COUNTS | {"cached_tokens": 900}), (1000, 900, 50, 0)),
        (says("Hm.", usage=COUNTS | {"prompt_cache_hit_tokens": 900}), (1000, 900, 50, 0)),
        (
            says("Hm.", usage=COUNTS | {"cache_read_input_tokens": 70, "total_tokens": 1120}),
            (1070, 70, 50, 0),
        ),
        (says("Hm.", usage={"prompt_tokens": 1000, "completion_tokens": 50}), (1000, 0, 50, 0)),
    ],
)
def test_counts_are_read_wherever_they_stand(play, reply, tokens):
    prices = {"input_price": 1, "cached_price": 0, "output_price": 10}
    usage = play([reply], options=prices, max_turns=1).result.usage
    assert attrs.astuple(usage)[:4] == tokens
    assert usage.cost_usd == pytest.approx((tokens[0] - tokens[1] + 10 * tokens[2]) / 1e6)


@pytest.mark.parametrize(
    "bent",
    [
        ("edit", {"terms": "[12]"}),
        ("edit<|channel|>commentary", {"terms": [12]}),
        ("functions.edit", '"{\\"terms\\": [12]}"'),
    ],
)
def test_a_bent_call_is_made_and_goes_back_straight(play, bent):
    played = play([Reply(calls=(bent, ("run", {})))], max_turns=2)
    assert (scores(played.result), played.result.refused_calls) == ([(1, 12)], {})
    sent_back = played.requests[1].body["messages"][2]["tool_calls"][0]["function"]
    assert (sent_back["name"], json.loads(sent_back["arguments"])) == ("edit", {"terms": [12]})


@pytest.mark.parametrize(
    ("schema", "given", "meant"),
    [
        ({"anyOf": [{"type": "array"}, {"type": "null"}]}, "[1]", [1]),
        ({"type": "array", "items": {"$ref": "#/$defs/Well"}}, ['{"at": "[1]"}'], [{"at": [1]}]),
        ({"anyOf": [{"type": "array"}, {"type": "string"}]}, "[1]", "[1]"),
        ({}, "[1]", "[1]"),
        ({"type": "array"}, '{"a": 1}', '{"a": 1}'),
        ({"type": "array"}, "[1", "[1"),
    ],
)
def test_text_is_read_as_json_only_where_the_schema_leaves_no_doubt(schema, given, meant):
    well = {"type": "object", "properties": {"at": {"type": "array"}}}
    tool = {"type": "object", "properties": {"x": schema}, "$defs": {"Well": well}}
    assert json.loads(call_as_meant("t", json.dumps({"x": given}), {"t": tool})[1]) == {"x": meant}


@pytest.mark.parametrize(
    "failure",
    [
        Failure(500, "error parsing tool call: raw='{\"terms\":[]}]', err=invalid character ']'"),
        Failure(400, "Failed to call a function. Please adjust your prompt.", code="tool_use_failed"),
    ],
)
def test_a_call_that_the_server_cannot_read_is_a_turn_with_a_refused_call(play, failure):
    played = play([failure, solve(12)], max_turns=2)
    assert (played.result.turns, played.result.malformed_calls, played.notes("retry")) == (2, 1, [])
    assert "could not be read" in played.requests[1].last


def test_a_reply_without_a_token_shortens_the_history_or_else_is_a_fault(play):
    void = Reply(output_tokens=0)
    assert [request.turn for request in play([EDIT], faults={2: void}, max_turns=3).requests] == [0, 1, 2, 1]
    result = play([void], options={"retries": 1}).result
    assert (result.ending, result.turns) == ("fault", 0)


def test_a_count_that_stops_growing_shows_a_silent_cut_which_is_then_forestalled(play):
    def cutting(request):
        return attrs.evolve(EDIT, input_tokens=min(500 + 400 * request.turn, 1700), output_tokens=380)

    played = play(cutting, max_turns=9)
    assert [request.turn for request in played.requests][:6] == [0, 1, 2, 3, 4, 2]
    assert (len(played.requests), len(played.events("spend")), played.result.error) == (10, 1, None)


@pytest.mark.parametrize(
    "steps",
    [
        [attrs.evolve(EDIT, input_tokens=5000)],
        [attrs.evolve(EDIT, input_tokens=count) for count in (100, 900, 900)],
        [
            attrs.evolve(EDIT, input_tokens=2000, reasoning="Long."),
            Reply("No call.", input_tokens=9000),
            attrs.evolve(EDIT, input_tokens=2100),
        ],
    ],
    ids=["never grew", "small", "reasoning left out after a user's message"],
)
def test_other_counts_that_do_not_grow_show_no_cut(play, steps):
    assert play(steps, max_turns=3).notes("shortened") == []


def test_a_server_that_takes_no_user_after_a_tool_is_still_shown_the_picture(play):
    def mistral(request):
        roles = [message["role"] for message in request.body["messages"]]
        if "tool,user" in ",".join(roles):
            return Failure(400, "Unexpected role 'user' after role 'tool'")
        return call("reply", text="next")

    played = play(mistral, game=Styled(replies="tools"))
    assert (played.result.ending, len(played.requests)) == ("finished", 4)
    assert json.dumps(played.requests[-1].body).count("data:image/png") == 3


@pytest.mark.parametrize(
    ("wire", "model", "signatures"),
    [
        ("anthropic", "anthropic:claude-opus-5-5", [0, 1]),
        ("bedrock", "bedrock:us.anthropic.claude-opus-5-5", [0, 1]),
        ("openrouter", "openrouter:anthropic/claude-opus-5.5", [0, 1]),
        ("anthropic", "anthropic:claude-haiku-4-5", [1, 2]),
    ],
)
def test_thinking_that_is_bound_to_dropped_turns_is_dropped_with_them(play, wire, model, signatures):
    played = play([attrs.evolve(EDIT, reasoning="Hm.")], wire, {2: overflow(wire)}, model=model, max_turns=4)
    assert [json.dumps(request.body).count("signature-") for request in played.requests[3:]] == signatures


def gemini(text, finish=None, token=None, prompt_tokens=441_000):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}
    usage = {"promptTokenCount": prompt_tokens, "candidatesTokenCount": 10}
    return {"candidates": [candidate | {"continuationToken": token}], "usageMetadata": usage}


def test_the_prompts_of_a_long_replys_continuations_are_billed_and_are_not_the_contexts_size(play):
    def script(request):
        is_continuation = "continuationToken" in request.body
        return Raw([gemini("b", "STOP") if is_continuation else gemini("a", "CONTINUATION", "dG9rZW4=")])

    played = play(script, "google", game=Styled(), options={"context_window": 1_000_000})
    assert (played.notes("shortened"), played.result.usage.input_tokens) == ([], 6 * 441_000)


def test_a_broken_stream_goes_on_from_geminis_continuation_token(play):
    def broken():
        yield from wire_formats.encoded("google", [gemini("a", token="dG9rZW4=")])
        played_out.wait(60)

    played_out = threading.Event()
    try:
        steps = {0: Raw(broken()), 1: Raw([gemini("b", "STOP")])}
        played = play(["c"], "google", steps, {"idle_seconds": 0.5}, game=Styled(), max_turns=1)
    finally:
        played_out.set()
    assert played.requests[1].body["continuationToken"] == "dG9rZW4="
    assert ("".join(played.events("turn")[0]["text"].split()), played.notes("retry")) == ("ab", [])


def test_a_broken_stream_is_billed_the_counts_that_had_come(play):
    played = play(["Hm."], "anthropic", {0: Cut(Reply("Hm. " * 20, input_tokens=150_000))}, max_turns=1)
    [spent] = played.events("spend")
    assert wbench.Usage(**spent["usage"]).cost_at_least_usd == pytest.approx(0.45, abs=0.001)
    assert spent["estimate"]["output_tokens"] > 1

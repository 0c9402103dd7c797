"""What a model is told, and what becomes of its replies."""

import asyncio
import base64
import json

import attrs
import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import PNG, Styled, every_format, scores, solve
from tests.adapters.mock_provider import Failure, MockProvider, Reply, call, overflow
from wbench_adapters.llm.agent import LlmAgent

play = llm_support.play


@every_format
def test_parallel_calls_are_made_in_order_and_answered(play, wire):
    played = play([solve(6, 6, text="Halves."), solve(12)], wire, max_turns=2)
    first, second = played.requests
    assert first.tools == ["edit", "run", "run_script"]
    assert first.system.startswith("Reach the target")
    assert second.last.startswith("The draft has 2 terms.\nPassed.")
    assert scores(played.result) == [(2, 6), (1, 12)]
    assert played.result.ending == "turn_limit"
    assert played.events("turn")[0]["text"] == "Halves."


@every_format
def test_reasoning_is_logged_and_sent_back(play, wire):
    played = play([solve(6, 6, reasoning="Six and six."), "Done."], wire, max_turns=2)
    assert played.events("turn")[0]["reasoning"] == "Six and six."
    sent = json.dumps(played.requests[1].body)
    assert ("Six and six." if wire == "chat" else "signature") in sent
    assert "Six and six." not in played.requests[1].messages[2][1] or wire == "google"


@every_format
@pytest.mark.parametrize("replies", ["text", "tools"])
def test_pictures_reach_the_model(play, wire, replies):
    step = "next" if replies == "text" else call("reply", text="next")
    played = play([step], wire, game=Styled(replies=replies))
    picture = base64.b64encode(PNG).decode()[:12]
    assert [json.dumps(request.body).count(picture) for request in played.requests] == [1, 2, 3]
    assert json.dumps(played.events("turn")).count(picture) == 3  # Each is logged once.


def test_a_game_of_text_gets_whole_replies_and_nothing_is_added(play):
    played = play(["one", "two", "three"], game=Styled())
    assert played.result.records == {"heard": ["one", "two", "three"]}
    assert played.result.ending == "finished"
    assert played.requests[1].tools == []
    assert played.requests[1].messages == [
        ("system", "Count down."),
        ("user", "3 to go."),
        ("model", "one"),
        ("user", "2 to go."),
    ]


def test_calls_in_a_game_of_text_are_left_out_of_the_history(play):
    played = play([Reply("one", (("ghost", {}),))], game=Styled())
    assert played.result.records == {"heard": ["one"] * 3}
    assert "ghost" not in json.dumps(played.requests[-1].body)


@pytest.mark.parametrize("replies", ["text", "tools"])
def test_fresh_history_shows_only_the_latest_observation(play, replies):
    step = "next" if replies == "text" else call("reply", text="next")
    played = play([step], game=Styled(replies=replies, history="fresh"))
    assert [request.messages for request in played.requests] == [
        [("system", "Count down."), ("user", f"{steps} to go.")] for steps in (3, 2, 1)
    ]


def test_a_reminder_with_fresh_history_repeats_the_observation(play):
    played = play(["Hm."], game=Styled(replies="tools", history="fresh"), max_turns=3)
    assert played.requests[2].last == "3 to go.\n\nThe episode is not over. Go on, using the tools."


def test_each_turn_shows_the_clock_and_the_last_draft_is_handed_in(play):
    played = play([call("edit", terms=[4, 8])], turn_seconds=25)
    assert [request.last.splitlines()[-1] for request in played.requests] == [
        "[Time used: 0:00. Time left: 1:00.]",
        "[Time used: 0:25. Time left: 0:35.]",
        "[Time used: 0:50. Time left: 0:10.]",
    ]
    assert (played.result.ending, scores(played.result)) == ("time_limit", [(2, 8)])


@every_format
def test_the_request_in_flight_is_cancelled_at_the_limit(play, wire):
    slow = attrs.evolve(Reply(calls=(("edit", {"terms": [6, 6]}),) * 200), pause=0.1)
    played = play([call("edit", terms=[12]), slow], wire, turn_seconds=None, minutes=0.03)
    [spent] = played.events("spend")
    assert (spent["usage"]["cost_usd"], spent["estimate"]["input_tokens"] > 0) == (None, True)
    assert spent["usage"]["input_tokens"] == (100 if wire == "anthropic" else 0)  # It counts them first.
    assert (played.result.ending, played.result.turns) == ("time_limit", 1)
    assert scores(played.result) == [(1, 12)]


def test_ten_reminders_in_a_row_end_the_episode_as_idle(play):
    played = play(["Hm.", "Hm.", solve(12), "I am done."])
    assert (played.result.ending, played.result.error) == ("idle", None)
    assert len(played.requests) == 3 + 11
    assert len(played.notes("reminder")) == 2 + 10
    assert played.requests[-1].last.startswith("The episode is not over.")


def test_notes_are_sent_and_recorded(play):
    played = play(["Hm."], options={"notes": "Run drafts early.", "script": False}, max_turns=1)
    assert played.requests[0].system.endswith("\n\nRun drafts early.")
    assert played.requests[0].tools == ["edit", "run"]
    assert played.run.manifest.agent_options["notes"] == "Run drafts early."


def test_the_preview_is_the_first_request(play, sums):
    [request] = play(["Hm."], options={"notes": "Be brief."}, max_turns=1).requests
    seat = wbench.Seat(wbench.Episode(wbench.EpisodeSpec(sums, sums.puzzles("default")[0])))
    prompt, tools = LlmAgent(notes="Be brief.").preview(seat)
    assert (prompt, tools) == (f"{request.system}\n\n{request.last}", request.tools)


@every_format
def test_malformed_and_unknown_calls_are_answered_and_play_goes_on(play, wire):
    steps = [
        Reply(calls=(("edit", '{"terms": [6,'),)),
        Reply(calls=(("edti", {}), ("edit", {"terms": "many"}))),
        solve(12),
    ]
    played = play(lambda request: steps[request.number], wire, max_turns=3)
    assert ("could not be read" if wire == "google" else "not valid JSON") in played.requests[1].last
    assert "Did you mean 'edit'?" in played.requests[2].last
    assert "Bad arguments for edit: terms" in played.requests[2].last
    assert (played.result.refused_calls["edti"], played.result.malformed_calls) == (1, 3)
    assert (played.result.error, scores(played.result)) == (None, [(1, 12)])


@pytest.mark.parametrize(
    "arguments", ["[6, 6]", "null", '{"terms": [NaN]}', '{"terms": [1e999]}', "[" * 5000, '{"a": "\\ud800"}']
)
def test_odd_arguments_are_refused_and_the_log_stays_json(play, arguments):
    played = play([Reply(calls=(("edit", arguments),)), solve(12)], max_turns=2)
    assert (played.result.refused_calls, scores(played.result)) == ({"edit": 1}, [(1, 12)])
    json.dumps(played.events("call"), allow_nan=False)


@every_format
def test_half_a_surrogate_pair_does_no_harm(play, wire):
    odd = Reply("a\ud800b", (("edit", {"terms": "\ud800"}),), reasoning="\udc00")
    played = play([odd, solve(12)], wire, max_turns=2)
    assert played.events("turn")[0]["text"] == "a?b"
    assert scores(played.result) == [(1, 12)]


@every_format
@pytest.mark.parametrize("first", [Reply(stop="refusal"), Reply()], ids=["refusal", "empty"])
def test_a_reply_with_nothing_in_it_is_a_turn_and_no_error(play, wire, first):
    played = play([first, solve(12)], wire, max_turns=2)
    assert (played.result.error, len(played.requests), scores(played.result)) == (None, 2, [(1, 12)])
    assert len(played.notes("refusal")) == (first.stop == "refusal")
    assert played.requests[1].messages[2] == ("model", "(no text)")
    assert "not over" in played.requests[1].last
    assert played.result.usage.input_tokens == 200


def test_a_prompt_blocked_by_policy_is_an_empty_answer(play):
    played = play(["fine"], "responses", {0: Failure(400, "Flagged.", code="invalid_prompt")}, game=Styled())
    assert played.result.records == {"heard": ["", "fine", "fine"]}


@every_format
def test_a_model_is_told_that_its_reply_was_cut_off(play, wire):
    played = play([Reply("Let me th", stop="length")], wire, max_turns=2)
    assert played.requests[1].last.startswith("Your reply was cut off")


def _growing(request):
    """Counts 100 tokens for the briefing and for each turn."""
    step = call("edit", terms=[request.number + 1])
    return attrs.evolve(
        step, text=f"Turn {request.number}.", input_tokens=100 * (request.turn + 1), output_tokens=90
    )


@every_format
def test_a_conversation_is_shortened_before_it_fills_the_window(play, wire):
    played = play(_growing, wire, options={"context_window": 1000}, max_turns=13)
    assert [request.turn for request in played.requests] == [0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 6, 7, 4]
    short = played.requests[8]
    assert (short.system, short.briefing) == (played.requests[0].system, "The target is 12.")
    assert [text.strip() for role, text in short.messages if role == "model"] == [
        f"Turn {n}." for n in (4, 5, 6, 7)
    ]
    assert "Draft: (8,). Saved: 0." in short.last
    assert played.notes("shortened") == ["Dropped the oldest 4 of 8 turns to fit the context window."] * 2


@every_format
def test_an_overflow_error_shortens_the_conversation(play, wire):
    played = play(_growing, wire, faults={4: overflow(wire), 5: overflow(wire)}, max_turns=6)
    assert [request.turn for request in played.requests] == [0, 1, 2, 3, 4, 2, 1, 2]
    assert played.requests[6].last.count("Draft: (4,)") == 1
    assert (played.result.error, played.result.turns) == (None, 6)


def test_a_turn_that_alone_overflows_is_dropped_and_the_state_restated(play):
    played = play(lambda request: overflow("chat") if request.turn else "next", game=Styled())
    assert played.result.ending == "finished"
    assert played.requests[-1].last.startswith("3 to go.")
    assert played.requests[-1].last.endswith("context window.]\n\n1 to go.")
    assert played.requests[-1].last.count("were dropped") == 1


def test_the_recap_stays_after_every_turn_was_dropped(play):
    played = play(_growing, faults={1: overflow("chat")}, max_turns=3)
    assert "Draft: (1,)" in played.requests[3].briefing


def test_a_briefing_that_overflows_stops_the_run_and_says_so(play):
    with pytest.raises(wbench.UsageError, match="overflows the context"):
        play([overflow("chat")])


def test_the_log_grows_linearly(play):
    def log_size(turns):
        played = play([call("edit", terms=[1])], max_turns=turns, minutes=60)
        return (played.run.path / "episodes" / "p.1.0.jsonl").stat().st_size

    assert log_size(40) < 4.1 * log_size(10)


def test_the_agent_plays_a_seat_on_its_own(sums):
    episode = wbench.Episode(wbench.EpisodeSpec(sums, sums.puzzles("default")[0]))
    with MockProvider([solve(12), "Done."]) as provider:
        asyncio.run(LlmAgent(**provider.settings()).play(wbench.Seat(episode)))
    assert (episode.ending, scores(episode.judge().result)) == ("idle", [(1, 12)])

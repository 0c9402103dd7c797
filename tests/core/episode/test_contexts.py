import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests import toy

SYSTEM = {"role": "system", "content": "Rules."}
TOOLS = [{"type": "function", "function": {"name": "edit"}}]


def user(text):
    return {"role": "user", "content": text}


def model(text):
    return {"role": "assistant", "content": text}


def logged(*requests, events=()):
    """The log after these turns, each a list of messages or a pair of one and the tools."""
    game, events = toy.Sums(), list(events)
    episode = wbench.Episode(wbench.EpisodeSpec(game, game.puzzles("")[0]), events.append, events=events[:])
    for request in requests:
        messages, tools = request if isinstance(request, tuple) else (request, TOOLS)
        episode.log_turn(wbench.Turn(messages=messages, tools=tools))
    return events


def size(events):
    return len(json.dumps([event.data for event in events]))


def growing(turns, opening="Task."):
    messages = [SYSTEM, user(opening)]
    for turn in range(turns):
        yield [*messages, model(f"Reply {turn % 3}.")]
        messages += [model(f"Reply {turn % 3}."), user("Go on.")]


def test_a_conversation_that_only_grows_is_one_context():
    requests = list(growing(3))
    assert wbench.read_contexts(logged(*requests)) == [wbench.Context(requests[-1], TOOLS, [2, 4, 6])]


def test_replies_that_a_shortened_conversation_keeps_are_not_its_own():
    first = list(growing(2))[-1]
    short = [*first[:2], *first[4:], user("Dropped."), model("New.")]
    contexts = wbench.read_contexts(logged(*growing(2), short))
    assert [(context.messages, context.replies) for context in contexts] == [(first, [2, 4]), (short, [4])]


def test_each_distinct_reply_to_one_prompt_has_a_context():
    tries = [[user("Task."), model(text)] for text in "abba"]
    going_on = [*tries[1], user("Sure?"), model("Yes.")]
    contexts = wbench.read_contexts(logged(*tries, going_on))
    assert [context.messages for context in contexts] == [tries[0], going_on]


def test_other_tools_make_another_context():
    first, second = growing(2)
    contexts = wbench.read_contexts(logged(first, (second, [])))
    assert contexts == [wbench.Context(first, TOOLS, [2]), wbench.Context(second, [], [4])]


def test_a_blank_reply_has_a_context_only_if_nothing_took_its_place():
    blank = [user("Task."), model(None)]
    later = [user("Task."), model("(no text)"), user("Go on."), model(None)]
    assert [context.messages for context in wbench.read_contexts(logged(blank, later))] == [later]


def test_the_log_grows_linearly_also_with_conversations_at_once():
    def log_size(turns):
        pairs = zip(growing(turns, "A."), growing(turns, "B."), strict=True)
        return size(logged(*(request for pair in pairs for request in pair)))

    assert log_size(200) < 2.05 * log_size(100)


def test_a_resumed_episode_writes_no_message_again():
    requests = list(growing(4))
    resumed = logged(*requests[2:], events=logged(*requests[:2]))
    assert [event.data for event in resumed if event.kind == "turn"] == [
        event.data for event in logged(*requests) if event.kind == "turn"
    ]


def test_a_message_that_its_agent_changes_later_is_logged_as_it_was_sent():
    task = user("First.")

    def requests():
        yield [task, model("a")]
        task["content"] = "Second."
        yield [task, model("b")]

    game, events = toy.Sums(), []
    episode = wbench.Episode(wbench.EpisodeSpec(game, game.puzzles("")[0]), events.append)
    for messages in requests():
        episode.log_turn(wbench.Turn(messages=messages))
    assert [context.messages[0] for context in wbench.read_contexts(events)] == [user("First."), task]


def test_a_turn_that_cannot_be_logged_leaves_the_numbers_of_later_ones_right():
    game, events = toy.Sums(), []
    episode = wbench.Episode(wbench.EpisodeSpec(game, game.puzzles("")[0]), events.append)
    first, second = growing(2)
    with pytest.raises(ValueError, match="serialize"):
        episode.log_turn(wbench.Turn(messages=[user("Lost."), model("x")], state=object()))
    for messages in (first, second):
        episode.log_turn(wbench.Turn(messages=messages))
    assert [context.messages for context in wbench.read_contexts(events)] == [second]


_MESSAGES = st.builds(lambda make, text: make(text), st.sampled_from([user, model]), st.sampled_from("ab"))
_REQUESTS = st.builds(lambda sent, text: [*sent, model(text)], st.lists(_MESSAGES, max_size=4), st.just("a"))


@given(st.lists(_REQUESTS, max_size=12))
def test_the_contexts_are_the_requests_that_begin_no_other(requests):
    def begins_another(request):
        return any(other[: len(request)] == request != other for other in requests)

    expected = {json.dumps(request): request for request in requests if not begins_another(request)}
    assert [context.messages for context in wbench.read_contexts(logged(*requests))] == [*expected.values()]

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests.tis100.programs import (
    DOUBLER,
    FAST_DOUBLER,
    PIPE,
    PUZZLES,
    RARELY_WRONG_DOUBLER,
    VERY_SLOW_DOUBLER,
    doubler_that_fails_on,
)
from wbench_tis100 import Tis100

UNDOUBLED = "@1\nMOV UP RIGHT" + PIPE


def start(puzzle="10981", **options):
    return wbench.Episode(wbench.EpisodeSpec(Tis100(**options), PUZZLES[puzzle]))


def run(episode, program):
    assert not episode.call("load_program", {"program": program}).is_error
    return episode.call("run")


def row(text, node):
    return next(" ".join(line.split()) for line in text.splitlines() if line.split()[0] == node)


def test_the_briefing_has_the_grid_and_a_test_but_no_records():
    episode = start()
    assert "IN.A (input): 66 34 88" in episode.briefing.text
    assert "@1 @0 @2 IN.A @4" in " ".join(episode.briefing.text.split())
    assert "Test 3" in episode.call("read_puzzle").text
    assert "JRO" in episode.call("read_manual").text
    assert "84/5/9" not in episode.briefing.text + episode.call("read_puzzle").text
    assert episode.call("profile").is_error
    assert episode.seconds_allowed == 600


def test_assisted_mode_has_records_an_hour_and_the_profiler():
    episode = start(assisted=True)
    assert "84/5/9" in episode.briefing.text
    assert (episode.seconds_allowed, episode.spec.game.variant) == (3600, "assisted")
    run(episode, DOUBLER)
    assert row(episode.call("profile").text, "@5") == "@5 49% 51% 0%"
    assert run(episode, "").data["reason"] == "deadlock"
    assert not episode.call("profile").is_error


def test_a_wrong_value_comes_with_the_machines_state():
    text = run(start(), UNDOUBLED).text
    assert "in cycle 6, value 1 of OUT.A was 66, but 132 was expected" in text
    assert row(text, "@1") == "@1 1 MOV UP RIGHT 0 0 - waiting to write 88 to RIGHT"


def test_a_deadlock_shows_blocked_ports_and_stacks():
    text = run(start("42656"), "@1\nMOV UP RIGHT\n@7\nMOV LEFT DOWN").text
    assert "deadlock" in text
    assert row(text, "@7").endswith("waiting to read LEFT")
    assert "stack 1, bottom first: 22 84 98 43 96 0 14 71 16 42 0 38 0 0 19\n" in text


def test_a_failed_image_is_shown_beside_its_target():
    text = run(start("50370"), "@9\nMOV 1 DOWN").text
    assert "after the limit of 150,000 cycles" in text
    assert row(text, "1") == f"1 0{'1' * 29} {'3' * 30} <"


def test_a_refused_edit_loses_nothing():
    episode = start()
    run(episode, f"```asm\n{DOUBLER}```")
    draft = episode.call("read_program").text
    for tool, arguments, cause in [
        ("edit_node", {"node": 1, "code": "NOP\nMOV UP"}, "Node @1, line 2"),
        ("edit_node", {"node": 1, "code": "@1\nNOP"}, "header"),
        ("edit_node", {"node": -1, "code": "NOP"}, "0 to 9"),
        ("load_program", {"program": "MOV UP DOWN\n@4\nNOP"}, "before the first header"),
        ("edit_node", {"node": 1, "code": "ADD 1000"}, "limit of -999 to 999"),
        ("load_program", {"program": "@0\nADD -1000", "run": True}, "limit of -999 to 999"),
        ("step", {"cycles": 10**9}, "limit of 150000"),
        ("get_best", {"restore": 2}, "no such saved program"),
    ]:
        observation = episode.call(tool, arguments)
        assert observation.is_error
        assert cause in observation.text
    assert episode.call("read_program").text == draft


def test_stepping_goes_on_stops_at_breakpoints_and_restarts_after_an_edit():
    episode = start()
    episode.call("load_program", {"program": DOUBLER})
    episode.call("step", {"test": 2})
    assert episode.call("step", {"cycles": 4}).text.startswith("Test 2: after cycle 5")
    episode.call("edit_node", {"node": 1, "code": "MOV UP ACC\nADD ACC\n!MOV ACC RIGHT"})
    text = episode.call("step", {"cycles": 100, "test": 1}).text
    assert text.startswith("Test 1: at a breakpoint after cycle 3")
    assert row(text, "@1") == "@1 3 !MOV ACC RIGHT 132 0 - ready"
    assert episode.call("inspect").text == text


def test_random_failures_are_reported_without_their_seeds():
    episode = start()
    observation = run(episode, doubler_that_fails_on(11))
    assert "ran HCF" in observation.text
    assert "Flag c: it passes under 99%, so it solves nothing" in observation.text
    assert "first_failure" not in observation.data
    assert "seed" not in observation.text + json.dumps(observation.data)
    assert "/c" in episode.call("get_best").text


def test_a_rarely_wrong_program_is_told_what_it_earns():
    episode = start()
    assert "only the least reward" in run(episode, RARELY_WRONG_DOUBLER).text
    assert episode.judge().result.reward == 0.5


def test_an_episode_keeps_the_leaderboards_limit():
    assert "after the limit of 150,000 cycles" in run(start(), VERY_SLOW_DOUBLER).text


def test_an_edit_can_ask_for_a_run():
    episode = start()
    assert "1 node and 1 instruction. Call run" in episode.call("load_program", {"program": "@0\nNOP"}).text
    failed = episode.call("load_program", {"program": UNDOUBLED, "run": True})
    assert failed.text.startswith("The draft now has 4 nodes and 4 instructions.\nFAILED")
    passed = episode.call("edit_node", {"node": 1, "code": "MOV UP ACC\nADD ACC\nMOV ACC RIGHT", "run": True})
    assert passed.data["score"] == {"cycles": 160, "nodes": 4, "instructions": 6}


def test_a_pass_names_the_program_that_it_ties():
    episode = start()
    run(episode, FAST_DOUBLER)
    assert run(episode, DOUBLER).text.endswith("program 2, which is on your frontier.")
    assert run(episode, DOUBLER + "#AGAIN").text.endswith("program 3, which ties program 2 on your frontier.")


def test_the_last_draft_is_handed_in_if_it_passes():
    for program, submissions in ((DOUBLER, 1), (UNDOUBLED, 0)):
        episode = start()
        episode.call("load_program", {"program": program})
        assert len(episode.judge().result.submissions) == submissions


VALUES = st.one_of(
    st.integers(-2, 12), st.integers(), st.text(max_size=20), st.sampled_from([DOUBLER, "JRO ANY"])
)


@given(st.data())
def test_no_arguments_break_a_tool(data):
    episode = start(assisted=True)
    for tool in data.draw(st.lists(st.sampled_from(episode.tools), max_size=8)):
        arguments = st.fixed_dictionaries({}, optional=dict.fromkeys(tool.parameters["properties"], VALUES))
        assert episode.call(tool.name, data.draw(arguments)).text


def test_a_scripted_model_fails_reads_passes_improves_and_restores(cli):
    pytest.importorskip("pydantic_ai")
    from tests.adapters.mock_provider import MockProvider, call

    script = [
        call("load_program", program=UNDOUBLED),
        call("run"),
        call("edit_node", node=1, code="MOV UP ACC\nADD ACC\nMOV ACC RIGHT"),
        call("run"),
        call("load_program", program=FAST_DOUBLER),
        call("run"),
        call("get_best"),
        call("get_best", restore=1),
        "Done.",
    ]
    with MockProvider(script) as provider:
        [result] = cli("eval", "--game", "tis100", "--puzzle", "10981", *provider.flags(), "--json").rows
    heard = [request.last for request in provider.requests]
    assert "was 66, but 132 was expected" in heard[2]
    assert "PASSED: cycles 160" in heard[4]
    assert "2: 84/5/11\n  1: 160/4/6" in heard[7]
    assert "Program 1 is the draft again" in heard[8]
    assert (result["errors"], result["metrics"]["record_proximity"]["mean"]) == (0, 100)


def test_the_baseline_plays_the_examples(cli):
    [result] = cli("eval", "--game", "tis100", "--puzzle", "10981", "--puzzle", "20176", "--json").rows
    assert (result["agent"], result["metrics"]["solved"]["mean"]) == ("replay", 50)

import json
import pickle

import attrs
import pytest

import wbench
from tests.toy import Sums


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def start(events=(), clock=None, **limits):
    game, log = Sums(), list(events)
    spec = wbench.EpisodeSpec(game, game.puzzles("default")[0], limits=wbench.Limits(**limits))
    return wbench.Episode(spec, log.append, clock or Clock(), events), log


def hand_in(episode, *terms):
    episode.call("edit", {"terms": list(terms)})
    return episode.call("run")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("edti", {}, "Did you mean 'edit'"),
        ("edit", {}, "terms: Field required"),
        ("edit", {"terms": [1.5]}, "terms.0"),
        ("edit", {"terms": [1], "more": 1}, "more"),
        ("edit", "terms", "arguments"),
        ("edit", {"terms": []}, "A sum needs a term."),
    ],
)
def test_a_bad_move_is_text_and_play_goes_on(tool, arguments, cause):
    episode, _ = start()
    refusal = episode.call(tool, arguments)
    assert refusal.is_error and cause in refusal.text
    assert hand_in(episode, 12).text.startswith("Passed")
    assert episode.judge().result.refused_calls == {tool: 1}


def test_a_tool_schema_comes_from_its_signature():
    edit = start()[0].tools[0]
    assert (edit.name, edit.description) == ("edit", "Replace the draft.")
    assert edit.parameters["properties"]["terms"]["items"] == {"type": "integer"}
    assert edit.parameters["required"] == ["terms"]


def test_the_last_draft_is_checked_when_the_time_is_up():
    clock = Clock()
    episode, _ = start(clock=clock)
    episode.call("edit", {"terms": [6, 6]})
    clock.now = 61
    with pytest.raises(wbench.EpisodeOver):
        episode.call("edit", {"terms": [12]})
    result = episode.judge().result
    assert episode.truncated and result.ending == "time_limit" and result.error is None
    assert [verdict.score for verdict in result.verdicts] == [{"terms": 2, "largest": 6}]


def test_a_paused_clock_charges_nothing():
    clock = Clock()
    episode, _ = start(clock=clock)
    clock.now = 5
    with episode.paused(), episode.paused():
        clock.now = 500
    clock.now = 502
    assert (episode.seconds_used, episode.seconds_left) == (7, 53)


@pytest.mark.parametrize(
    ("limits", "ending"),
    [
        ({"turns": 2}, "turn_limit"),
        ({"tokens": 25}, "token_limit"),
        ({"cost_usd": 1.0}, "cost_limit"),
        ({"turn_seconds": 30}, "time_limit"),
    ],
)
def test_a_limit_lets_the_last_reply_act_and_allows_no_other(limits, ending):
    episode, _ = start(**limits)
    for _ in range(2):
        episode.begin_turn()
        episode.log_turn(wbench.Turn(usage=wbench.Usage(10, 0, 5, 0, 0.5)))
    assert hand_in(episode, 12).text.startswith("Passed")
    with pytest.raises(wbench.EpisodeOver):
        episode.begin_turn()
    assert episode.ending == ending


def test_an_episode_is_rebuilt_with_its_draft_frontier_and_time():
    clock = Clock()
    episode, log = start(clock=clock)
    hand_in(episode, 12)
    clock.now = 20
    episode.call("edit", {"terms": [6, 6]})
    stored = [wbench.Event(*json.loads(json.dumps(attrs.astuple(event, recurse=False)))) for event in log]
    rebuilt = wbench.Episode(pickle.loads(pickle.dumps(episode.spec)), clock=Clock(), events=stored)
    assert rebuilt.seconds_left == 40
    assert rebuilt.call("run").text == "Passed. Your frontier has 2 points."
    result = rebuilt.judge().result
    assert (result.resumes, len(result.submissions)) == (1, 2)


def test_a_fault_can_be_continued_and_an_ending_cannot():
    for ending, is_over in (("fault", False), ("idle", True)):
        episode, log = start()
        episode.end(ending, wbench.ProviderFault("down") if ending == "fault" else None)
        assert start(log)[0].over is is_over


def test_a_bug_is_logged_and_keeps_what_was_saved():
    episode, log = start()
    hand_in(episode, 12)
    with pytest.raises(RuntimeError):
        episode.call("edit", {"terms": [666]})
    result = episode.judge().result
    assert "Traceback" in log[-1].data["traceback"]
    assert result.error == "RuntimeError: a bug in the game" and result.reward > 0


def test_the_final_verification_overrules_what_the_agent_was_told():
    episode, _ = start()
    assert hand_in(episode, 13, -1).text.startswith("Passed")
    result = episode.judge().result
    assert [verdict.standing for verdict in result.verdicts] == ["void"]
    assert result.reward == 0


def test_a_new_point_that_fails_confirmation_uncovers_the_next():
    confirmed = []

    class Doubting(Sums):
        def confirm(self, puzzle, solution, verdict):
            confirmed.append(solution)
            return attrs.evolve(verdict, standing="tainted") if solution == (6, 6) else verdict

    episode = wbench.Episode(wbench.EpisodeSpec(Doubting(), Sums().puzzles("default")[0]))
    for terms in ((12,), (7, 5), (6, 6), (8, 4)):
        hand_in(episode, *terms)
    episode.judge()
    assert confirmed == [(6, 6), (7, 5)]


def test_seeds_differ_by_purpose_repeat_and_run():
    puzzle = Sums().puzzles("default")[0]
    specs = [wbench.EpisodeSpec(Sums(), puzzle, repeat, seed) for repeat in (0, 1) for seed in (0, 1)]
    assert len({seed for spec in specs for seed in (spec.game_seed, spec.agent_seed)}) == 8

"""The bridge for TRL, driven as GRPOTrainer drives it. It needs neither TRL nor torch."""

import inspect
import json
import pickle
import time

import attrs
import pytest

import wbench
from tests import toy
from tests.adapters import plays
from wbench.kit import Canvas
from wbench_adapters.bridging.sft import sft_rows
from wbench_adapters.models.stand_ins import NO_PICTURE
from wbench_adapters.trl import Training


class Rollout:
    def __init__(self, training, row):
        self.environment = environment = training.environments[row["environment"]]()
        names = [name for name, _ in inspect.getmembers(type(environment), inspect.isfunction)]
        tools = [getattr(environment, name) for name in names if name != "reset" and name[0] != "_"]
        self.tools = {tool.__name__: tool for tool in tools}
        self._training, self._row = training, row
        assert environment.reset(**row) is None

    def reward(self):
        [reward] = self._training.reward([[]], [self._row["episode"]], [self.environment])
        return reward


def rollout(game, **arguments):
    training = Training(game, **arguments)
    return Rollout(training, training.row(0))


def reply(text):
    return [{"role": "assistant", "content": text}]


@pytest.mark.usefixtures("sums")
@plays.every_play("sums", "sparc", "sparc-step", "reaction_lab")
def test_a_play_earns_what_it_does_in_a_run(name, tmp_path):
    play = plays.record(name, tmp_path)
    training = Training(play.game.name, puzzles=[play.puzzle], seed=plays.SEED, **play.options)
    if name == "sparc":
        assert training.environments is None
        assert training.reward([reply(play.calls[0][1]["text"])], [0]) == [play.result.reward]
        return
    played = Rollout(training, training.row(0))
    for tool, arguments in play.calls:
        played.tools[tool](**arguments)
    assert played.reward() == play.result.reward


def test_one_turn_rewards_only_an_answer_outside_the_reasoning(tmp_path):
    play = plays.record("sparc", tmp_path)
    answer, metrics = play.calls[0][1]["text"], {}
    training = Training("sparc", puzzles=[play.puzzle])
    completions = [reply(f"<think>Hm.</think>{answer}"), answer, reply(f"<think>{answer}"), reply(None)]
    rewards = training.reward(completions, [0] * 4, log_metric=metrics.__setitem__, prompts=[], puzzle=[])
    assert (rewards, metrics) == ([1, 1, 0, 0], {"solved": 0.5})


def test_a_row_holds_only_what_an_agent_is_shown():
    [spec] = wbench.episode_specs("sparc", limit=1)
    episode = wbench.Episode(spec)
    assert Training("sparc", limit=1).row(0) == {
        "episode": 0,
        "puzzle": spec.puzzle.id,
        "prompt": [
            {"role": "system", "content": episode.instructions},
            {"role": "user", "content": episode.briefing.text},
        ],
    }


def test_rollouts_of_a_row_meet_the_same_episode_in_any_process(tmp_path):
    play = plays.record("reaction_lab", tmp_path)
    training = Training("reaction_lab", puzzles=[play.puzzle], repeats=2, **play.options)
    tool, arguments = play.calls[0]

    def readings(source, episode):
        return Rollout(source, source.row(episode)).tools[tool](**arguments)

    assert readings(training, 0) == readings(pickle.loads(pickle.dumps(training)), 0) != readings(training, 1)
    assert str(play.options["secret_seed"]) not in json.dumps(training.row(0))


def test_the_limit_is_turns_and_never_the_clock(sums, monkeypatch):
    training = Training("sums", max_turns=2)
    row = training.row(0)
    assert row["prompt"][0]["content"].endswith("You have 2 tool calls in all.")
    played = Rollout(training, row)
    monkeypatch.setattr(time, "monotonic", lambda: 1e12)
    assert played.tools["edit"](terms=[6, 6]) == "The draft has 2 terms.\n\n[Tool calls left: 1.]"
    assert played.environment.episode.seconds_used == 0
    assert played.tools["edit"](self=1).endswith("not permitted.\n\nThe episode is over: turn_limit.")
    assert played.tools["edit"](terms=[5]) == "The episode is over: turn_limit."
    assert played.reward() > 0
    played.environment.reset(**row)
    assert played.tools["run"]() == "That is 0.\n\n[Tool calls left: 1.]"
    assert played.reward() == 0


def test_a_bug_of_the_game_is_no_reward_and_is_not_shown(sums, caplog):
    played = rollout("sums")
    assert played.tools["edit"](terms=[666]) == "The episode is over: error."
    assert played.reward() is None
    assert "a bug in the game" in caplog.text


def test_a_tool_is_its_whole_schema():
    tool = rollout("reaction_lab", limit=1).tools["run_plate"]
    parameters = json.loads(json.dumps(tool))["function"]["parameters"]
    assert parameters["$defs"]["Experiment"]["required"] == ["reaction", "condition"]
    assert "title" not in json.dumps(parameters)


class Gallery(toy.SumSession):
    def offers(self, tool):
        return tool != "reset" or self.puzzle.id == "p.3"

    @wbench.tool
    def reset(self, title: str = "") -> wbench.Observation:
        """Clear the draft, and show it."""

        return wbench.Observation("Cleared.", images=(Canvas(3, 2, []).png(title),))


@attrs.frozen
class Varied(toy.Sums):
    name = "varied"

    def start(self, puzzle, seed):
        return Gallery(self, puzzle)


@pytest.fixture
def varied(plugin):
    class Hooks:
        @staticmethod
        @wbench.hookimpl
        def wbench_games():
            return [Varied]

    plugin(Hooks)


def test_each_puzzle_has_its_own_tools_whatever_their_names(varied):
    training = Training("varied")
    plain, special = (Rollout(training, training.row(episode)) for episode in (0, 2))
    assert (list(plain.tools), list(special.tools)) == (["edit", "run"], ["edit", "run", "reset"])
    assert "title" in special.tools["reset"]["function"]["parameters"]["properties"]
    assert special.tools["reset"]().startswith(f"Cleared.\n\n{NO_PICTURE}")


def test_pictures_reach_a_model_with_vision(varied):
    picture, text = rollout("varied", puzzles=["p.3"], vision=True).tools["reset"]()
    assert (picture["image"].size, text["text"][:8]) == ((3, 2), "Cleared.")
    assert len(Training("sparc", limit=1, picture="plain", vision=True).row(0)["images"]) == 1
    with pytest.raises(wbench.UsageError, match="vision=True"):
        Training("sparc", limit=1, picture="plain").row(0)


def test_held_out_puzzles_follow_the_others_and_are_not_trained_on(sums, tmp_path):
    (tmp_path / "held.txt").write_text("p.1 12\np.2 9\n")
    training = Training("sums", count=2, eval_suite=tmp_path / "held.txt")
    assert [training.row(episode)["puzzle"] for episode in range(3)] == ["p.2", "p.1", "p.2"]


def test_a_large_suite_opens_few_episodes_and_pickles_small(sums, monkeypatch):
    opened, start = [], toy.Sums.start
    monkeypatch.setattr(toy.Sums, "start", lambda *arguments: opened.append(1) or start(*arguments))
    training = Training("sums", count=20_000)
    assert 0 < len(opened) < 1000
    assert len(pickle.dumps(training)) < 1000


@pytest.mark.parametrize(
    ("game", "arguments", "words"),
    [
        ("sums", {"minutes": 5}, "takes no minutes"),
        ("sums", {"max_turns": 0}, "max_turns"),
        ("sums", {"max_turns": None}, "max_turns"),
        ("sums", {"eval_suite": "default"}, "also in eval_suite"),
        ("sums", {"cont": 1}, "count"),
        ("reaction_lab", {"secret": True}, "Give secret_seed"),
    ],
)
def test_mistakes_are_named(sums, game, arguments, words):
    with pytest.raises(wbench.UsageError, match=words):
        Training(game, **arguments)


def test_a_game_of_tools_is_not_scored_without_its_environments(sums):
    with pytest.raises(wbench.UsageError, match="environment_factory"):
        Training("sums").reward([reply("12")], [0])


PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,UE5H"}}
CALL = {"id": "1", "type": "function", "function": {"name": "edit", "arguments": '{"terms":[6]}'}}
LINE = {
    "reward": 1,
    "tools": [],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Look."}, PICTURE]},
        {"role": "assistant", "content": None, "reasoning": "Hm.", "tool_calls": [CALL]},
    ],
}


def test_an_export_takes_the_form_of_chat_templates(tmp_path):
    (file := tmp_path / "m.jsonl").write_text(f"{json.dumps(LINE)}\r\n\r\n", encoding="utf-8-sig")
    [row], [seen] = sft_rows(file, vision=False), sft_rows(file, vision=True)
    question, answer = row["messages"]
    assert question["content"] == f"Look.\n\n{NO_PICTURE}"
    assert (answer["content"], answer["reasoning_content"]) == ("", "Hm.")
    assert answer["tool_calls"][0]["function"]["arguments"] == {"terms": [6]}
    assert (seen["messages"][0]["content"][1], seen["images"]) == ({"type": "image"}, [{"bytes": b"PNG"}])


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "Cannot read"), (b"", "no conversations"), (b"\n{}", "line 2"), (b"\xff\xfe{\0", "not UTF-8")],
)
def test_another_file_is_refused(tmp_path, content, words):
    if content is not None:
        (tmp_path / "m.jsonl").write_bytes(content)
    with pytest.raises(wbench.UsageError, match=words):
        list(sft_rows(tmp_path / "m.jsonl", vision=False))

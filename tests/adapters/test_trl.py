"""The bridge for TRL. Rollouts are played by the real GRPOTrainer, whose model writes what it is told to."""

import json
import pickle

import attrs
import pytest

import wbench
from tests import toy
from tests.adapters import plays
from tests.adapters.trl_support import settings, tokenizer, trl, written_call  # noqa: F401
from wbench.kit import Canvas
from wbench_adapters.bridging.sft import sft_rows
from wbench_adapters.models.dialects import NO_PICTURE
from wbench_adapters.trl import Training


@attrs.define(slots=False)
class Rollout(Exception):
    """Raised once the reward is known, to spare the step that would learn from it."""

    prompt: str
    answers: list
    reward: float | None
    environment: object

    @property
    def tools(self):
        listing = self.prompt.rpartition("<tools>\n")[2].partition("\n</tools>")[0]
        return {tool["function"]["name"]: tool["function"] for tool in map(json.loads, listing.splitlines())}


@pytest.fixture
def rollout(trl, tokenizer, settings):  # noqa: F811
    """Plays a row with these replies, each a text or a call."""
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig

    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=10**6, **sizes)

    def play(training, *replies, row=0):
        script, prompts = iter(replies), []

        def generate(input_ids, **_):
            prompts.append(tokenizer.decode(input_ids[0]))
            step = next(script, "I am done.")
            text = step if isinstance(step, str) else written_call(*step)
            tokens = torch.tensor([*tokenizer.encode(text), tokenizer.eos_token_id])
            return torch.cat([input_ids, tokens.expand(len(input_ids), -1)], dim=1)

        def reward(completions, environments=None, **columns):
            first, second = training.reward(completions, environments=environments, **columns)
            assert first == second
            answers = [message["content"] for message in completions[0] if message["role"] == "tool"]
            raise Rollout(prompts[0], answers, first, environments and environments[0])

        model = AutoModelForCausalLM.from_config(config)
        model.generate = generate
        group = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 10**5}
        trainer = trl.GRPOTrainer(
            model,
            args=trl.GRPOConfig(**settings, **group),
            processing_class=tokenizer,
            train_dataset=training.dataset().select([row]),
            reward_funcs=reward,
            environment_factory=training.environments,
        )
        with pytest.raises(Rollout) as played:
            trainer.train()
        return played.value

    return play


def reply(text):
    return [{"role": "assistant", "content": text}]


@pytest.mark.full
@plays.every_play()
def test_a_play_earns_what_it_does_in_a_run(name, rollout, sums, tmp_path):
    play = plays.record(name, tmp_path)
    training = Training(play.game.name, puzzles=[play.puzzle], seed=plays.SEED, **play.options)
    assert (training.environments is None) == (name == "sparc")
    replies = play.calls if training.environments else [play.calls[0][1]["text"]]
    assert rollout(training, *replies).reward == play.result.reward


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


@pytest.mark.full
def test_rollouts_of_a_row_meet_the_same_episode_in_any_process(rollout, tmp_path):
    play = plays.record("reaction_lab", tmp_path)
    training = Training("reaction_lab", puzzles=[play.puzzle], repeats=2, **play.options)

    def readings(source, row):
        return rollout(source, play.calls[0], row=row).answers

    assert readings(training, 0) == readings(pickle.loads(pickle.dumps(training)), 0) != readings(training, 1)
    assert str(play.options["secret_seed"]) not in json.dumps(training.row(0))


@pytest.mark.full
def test_the_limit_is_turns_and_never_the_clock(rollout, sums):
    training = Training("sums", max_turns=2)
    played = rollout(
        training, *(("edit", each) for each in ({"terms": "[6, 6]"}, {"self": 1}, {"terms": [5]}))
    )
    first, refused, late = played.answers
    assert "You have 2 tool calls in all." in played.prompt
    assert first == "The draft has 2 terms.\n\n[Tool calls left: 1.]"
    assert refused.endswith("not permitted.\n\nThe episode is over: turn_limit.")
    assert late == "The episode is over: turn_limit."
    assert played.reward > 0 and played.environment.episode.seconds_used == 0
    played.environment.reset(**training.row(0))
    assert training.reward([[]], [0], [played.environment]) == [0]


@pytest.mark.full
def test_a_bug_of_the_game_is_no_reward_and_is_not_shown(rollout, sums, caplog):
    played = rollout(Training("sums"), ("edit", {"terms": [666]}))
    assert (played.answers, played.reward) == (["The episode is over: error."], None)
    assert "a bug in the game" in caplog.text


@pytest.mark.full
def test_the_model_is_shown_a_tools_whole_schema(rollout):
    parameters = rollout(Training("reaction_lab", limit=1)).tools["run_plate"]["parameters"]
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


@pytest.mark.full
def test_each_puzzle_has_its_own_tools_whatever_their_names(rollout, varied):
    training = Training("varied")
    plain, special = rollout(training), rollout(training, ("reset", {}), row=2)
    assert (list(plain.tools), list(special.tools)) == (["edit", "run"], ["edit", "run", "reset"])
    assert "title" in special.tools["reset"]["parameters"]["properties"]
    assert special.answers[0].startswith(f"Cleared.\n\n{NO_PICTURE}")


def test_pictures_reach_a_model_with_vision(varied):
    [make] = Training("varied", puzzles=["p.3"], vision=True).environments.values()
    environment = make()
    environment.reset(episode=0)
    picture, text = environment.tool_0002()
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

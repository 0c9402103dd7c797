"""TRL's trainers take real steps with a small model on the CPU. It tests the plumbing, and no learning.

The model is too small to solve anything, and a group with equal rewards gives no gradient. So the first
rollout of each group is steered to write a solution, and the second is sampled freely.
"""
# ruff: noqa: F811

import pytest

import wbench
from tests.adapters.mock_provider import MockProvider, call
from tests.adapters.trl_support import MODEL, STEPS, settings, tokenizer, trl, written_call  # noqa: F401
from wbench_adapters.trl import Training, sft_dataset

pytestmark = pytest.mark.full
FREE_TOKENS = 16
EASY_PUZZLES = ("--seed", 1, "--count", STEPS, "--level", 1)


@pytest.fixture
def model(trl):
    """Only its last layer is trained, which halves the time."""
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32").requires_grad_(False)
    model.model.layers[-1].requires_grad_(True)
    return model


def steer(model, tokenizer, answers):
    """`answers` maps a briefing to the first rollout's first reply. Other replies are cut short.

    Returns a list that gets each prompt of that rollout, as the model is given it.
    """
    generate, prompts = model.generate, []

    def steered(input_ids, **arguments):
        prompt, forced = tokenizer.decode(input_ids[0]), []
        prompts.append(prompt)
        if prompt.count("<|im_start|>assistant") == 1:
            [answer] = (answer for briefing, answer in answers.items() if briefing in prompt)
            forced = [*tokenizer.encode(answer), tokenizer.eos_token_id]

        def force(tokens, scores):
            if (position := tokens.shape[1] - input_ids.shape[1]) < len(forced):
                scores[0] = -float("inf")
                scores[0, forced[position]] = 0
            if position >= FREE_TOKENS:
                scores[1 if position < len(forced) else 0 :, tokenizer.eos_token_id] = 1e4
            return scores

        return generate(input_ids=input_ids, logits_processor=[force], **arguments)

    model.generate = steered
    return prompts


def train(trainer):
    """The log of each step, once the steps have changed the weights."""
    weights = trainer.model.model.layers[-1].mlp.down_proj.weight
    before = weights.detach().clone()
    trainer.train()
    steps = [entry for entry in trainer.state.log_history if "grad_norm" in entry]
    assert len(steps) == STEPS
    assert all(0 < step["grad_norm"] < float("inf") for step in steps)
    assert not weights.equal(before)
    return steps


def grpo(trl, training, model, tokenizer, settings):
    group = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 1024}
    return trl.GRPOTrainer(
        model,
        args=trl.GRPOConfig(**settings, **group),
        processing_class=tokenizer,
        train_dataset=training.dataset(),
        reward_funcs=training.reward,
        environment_factory=training.environments,
    )


def solving_calls(game, suite, agent, **options):
    """Each briefing, with the calls by which the agent solved that puzzle."""
    run = wbench.evaluate(game, agent, suite=suite, agent_options=options, out=suite.with_name("solved"))
    logs = [list(run.events(result.episode)) for result in run.results]
    return {log[0].data["text"]: [event.data for event in log if event.kind == "call"] for log in logs}


def test_grpo_on_one_turn_puzzles(trl, model, tokenizer, settings, cli, tmp_path):
    suite = tmp_path / "train.jsonl"
    assert cli("sparc", "generate", *EASY_PUZZLES, "--out", suite).exit_code == 0
    calls = solving_calls("sparc", suite, "solver")
    steer(model, tokenizer, {briefing: move["arguments"]["text"] for briefing, [move] in calls.items()})
    steps = train(grpo(trl, Training("sparc", suite=suite), model, tokenizer, settings))
    assert [(step["reward"], step["solved"]) for step in steps] == [(0.5, 0.5)] * STEPS


def test_grpo_on_generated_puzzles_with_tools(trl, model, tokenizer, settings, cli, tmp_path):
    suite, witnesses = tmp_path / "train.jsonl", tmp_path / "witnesses"
    flags = [*EASY_PUZZLES, "--out", suite, "--witnesses", witnesses]
    assert cli("tis100", "generate", *flags).exit_code == 0
    answers = {
        briefing: written_call(load["tool"], load["arguments"])
        for briefing, [load, *_] in solving_calls("tis100", suite, "replay", **{"from": witnesses}).items()
    }
    prompts = steer(model, tokenizer, answers)
    training = Training("tis100", suite=suite, max_turns=2)
    trainer = grpo(trl, training, model, tokenizer, settings)
    steps = train(trainer)
    assert all(step["solved"] == 0.5 and step["reward"] > 0 for step in steps)
    assert all(step["tools/call_frequency"] >= 0.5 for step in steps)
    assert '{"type": "function", "function": {"name": "load_program"' in prompts[0]
    assert "[Tool calls left: 1.]" in prompts[1]


def test_sft_on_an_export(trl, model, tokenizer, settings, sums, cli, tmp_path):
    with MockProvider([call("edit", terms=[6, 6]), call("run"), "Done."]) as provider:
        flags = ["--game", "sums", "--max-turns", 3, "--out", "run", *provider.flags()]
        assert cli("eval", *flags).exit_code == 0
    assert cli("export", "run", "--messages", "m.jsonl", "--min-reward", 0.5).exit_code == 0
    trainer = trl.SFTTrainer(
        model,
        args=trl.SFTConfig(
            **settings, per_device_train_batch_size=1, max_length=None, assistant_only_loss=True
        ),
        processing_class=tokenizer,
        train_dataset=sft_dataset("m.jsonl"),
    )
    [example] = trainer.train_dataset
    text = tokenizer.decode(example["input_ids"])
    assert all(words in text for words in ("Replace the draft.", '"arguments": {"terms": [6, 6]}', "Passed."))
    assert all(step["loss"] > 0 for step in train(trainer))

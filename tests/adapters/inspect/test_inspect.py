"""Every game through Inspect, with its mock model."""

import asyncio
import dataclasses
import itertools
import json
import math
import subprocess
import sys
import types
from pathlib import Path
from typing import Literal

import attrs
import cattrs
import pytest

import wbench
from tests import toy
from tests.adapters.mock_provider import Failure, MockProvider
from tests.adapters.plays import OVERFLOWS, SEED, every_play, record

inspect_ai = pytest.importorskip("inspect_ai", reason="needs the extra inspect")

from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402

from wbench_adapters.bridging import conversation  # noqa: E402
from wbench_adapters.inspect import register_games, tasks  # noqa: E402

SAVE = [("edit", {"terms": [12]}), ("run", {})]
HANG = object()


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Inspect keeps traces and buffers in the user's data folder."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(conversation, "RETRY_SECONDS", (0, 0))


@pytest.fixture
def evaluate(sums, tmp_path, monkeypatch):
    """A step is a call, a text, an output, an exception or `HANG`, which alone takes any of the time.

    The model falls silent after the last.
    """
    working_time = types.SimpleNamespace(usage=0.0)
    monkeypatch.setattr(tasks, "sample_limits", lambda: types.SimpleNamespace(working=working_time))

    def run(game, steps, task_args, **settings):
        register_games()
        script, run.requests = iter(steps), []

        async def answer(messages, tools, *_):
            run.requests.append((list(messages), tools))
            step = next(script, "I am done.")
            if isinstance(step, Exception):
                raise step
            if step is HANG:
                working_time.usage += 600
                await asyncio.Event().wait()
            if isinstance(step, tuple):
                step = ModelOutput.for_tool_call("mockllm", *step)
            elif not isinstance(step, ModelOutput):
                step = ModelOutput.from_content("mockllm", str(step))
            step.usage = ModelUsage(input_tokens=90, output_tokens=10, total_tokens=100)
            return step

        model = get_model("mockllm/model", custom_outputs=answer)
        [log] = inspect_ai.eval(
            f"wbench/{game}", model, task_args=task_args, log_dir=str(tmp_path), display="none", **settings
        )
        assert log.status == "success", log.error
        return log

    return run


def result_of(sample):
    return cattrs.structure(sample.scores["verification"].metadata["result"], wbench.Result)


def metrics_of(log):
    return {name: metric.value for name, metric in log.results.scores[0].metrics.items()}


@every_play("sums", "sparc-step")
def test_a_play_scores_as_it_does_natively(name, evaluate, tmp_path):
    play = record(name, tmp_path)
    by_text = play.game.style.replies == "text"
    steps = [arguments["text"] for _, arguments in play.calls] if by_text else play.calls
    log = evaluate(
        play.game.name, steps, {"puzzles": [play.puzzle], "seed": SEED, "game_options": play.loggable_options}
    )
    play.assert_same(result_of(log.samples[0]))
    assert log.samples[0].scores["verification"].value == play.result.reward
    assert {name: metrics_of(log)[name] for name in play.metrics} == pytest.approx(play.metrics)
    assert all(bool(tools) != by_text for _, tools in evaluate.requests)
    if play.game.style.history == "fresh":
        assert {tuple(m.role for m in messages) for messages, _ in evaluate.requests} == {("system", "user")}


def test_epochs_are_repeats_and_the_log_holds_our_intervals(evaluate, tmp_path):
    saves = ([("edit", {"terms": [terms]}), ("run", {})] for terms in (12, 24, 12, 5))
    steps = itertools.chain.from_iterable(saves)
    log = evaluate("sums", steps, {"count": 2, "max_turns": 2}, epochs=2, max_samples=1)
    results = [result_of(sample) for sample in log.samples]
    assert {result.episode for result in results} == {"p.1.0", "p.1.1", "p.2.0", "p.2.1"}
    game = toy.Sums(count=2)
    solved = wbench.score_table(game, game.puzzles("default"), results).estimates()["solved"]
    assert 0 < solved.mean < 100
    metrics = metrics_of(log)
    assert (metrics["solved"], metrics["solved_low"], metrics["solved_high"]) == (
        solved.mean,
        solved.low,
        solved.high,
    )


def test_bad_calls_are_tool_errors_and_silence_ends_as_idle(evaluate):
    log = evaluate("sums", [("edit", {"terms": []}), ("edt", {}), *SAVE], {"limit": 1})
    [sample] = log.samples
    errors = [message.error.message for message in sample.messages if getattr(message, "error", None)]
    assert len(errors) == 2 and "needs a term" in errors[0]
    assert sum("is not over" in message.text for message in sample.messages) == 10
    assert (result_of(sample).ending, metrics_of(log)["solved"]) == ("idle", 100)


@pytest.mark.parametrize(
    ("trouble", "task_args", "settings", "ending"),
    [
        (HANG, {"minutes": 0.001}, {}, "time_limit"),
        ("Hm.", {"max_tokens": 250}, {}, "token_limit"),
        ("Hm.", {}, {"token_limit": 250}, "stopped"),
        ("Hm.", {}, {"message_limit": 8}, "stopped"),
        (ModelOutput.from_content("mockllm", "", stop_reason="model_length"), {}, {}, "context_limit"),
        (("edit", {"terms": [666]}), {}, {}, "error"),
    ],
)
def test_trouble_keeps_what_was_saved(trouble, task_args, settings, ending, evaluate):
    log = evaluate("sums", [*SAVE, trouble], {"limit": 1, **task_args}, **settings)
    assert (result_of(log.samples[0]).ending, metrics_of(log)["solved"]) == (ending, 100)


def unfinished_reply():
    return ModelOutput.from_content("mockllm", "Half a rep", stop_reason="unknown")


def test_a_failure_inside_a_reply_is_retried_and_billed_and_is_no_turn(evaluate):
    log = evaluate("sums", [unfinished_reply(), *SAVE], {"limit": 1, "max_turns": 2})
    result = result_of(log.samples[0])
    assert (metrics_of(log)["solved"], result.usage.tokens, result.usage.cost_usd) == (100, 300, None)


@pytest.mark.parametrize("trouble", [[RuntimeError("It is down.")], [unfinished_reply() for _ in range(3)]])
def test_a_providers_failure_is_an_error_and_no_zero(trouble, evaluate):
    log = evaluate("sums", [*SAVE, *trouble], {"count": 2, "max_turns": 2}, max_samples=1)
    played, failed = log.samples
    assert failed.error and math.isnan(failed.scores["verification"].value)
    assert (played.error, metrics_of(log)["solved"]) == (None, 100)


def test_a_refusal_is_a_turn(evaluate):
    log = evaluate("sums", [RuntimeError("Refused (cyber_policy)."), *SAVE], {"limit": 1, "max_turns": 3})
    assert (result_of(log.samples[0]).ending, metrics_of(log)["solved"]) == ("turn_limit", 100)


def test_a_provider_that_never_answers_is_an_error(evaluate):
    [sample] = evaluate("sums", [HANG], {"limit": 1, "minutes": 0.001}).samples
    assert "before any reply" in sample.error.message and math.isnan(sample.scores["verification"].value)


@pytest.mark.parametrize(("status", "message"), OVERFLOWS)
def test_an_overflow_ends_the_episode_at_once(status, message, sums, tmp_path):
    pytest.importorskip("openai", reason="needs the package openai")
    register_games()
    with MockProvider(lambda request: Failure(status, message)) as provider:
        model = get_model("openai-api/local/mock", base_url=provider.url, api_key="none", max_retries=0)
        [log] = inspect_ai.eval(
            "wbench/sums", model, task_args={"limit": 1}, log_dir=str(tmp_path), display="none", max_retries=1
        )
    assert (result_of(log.samples[0]).ending, len(provider.requests)) == ("context_limit", 1)


@pytest.mark.parametrize(
    ("form", "reward"), [("<think>{}", 0), ("{}</think>No idea.", 0), ("Hm.</think>{}", 1)]
)
def test_inline_reasoning_is_not_graded_and_a_cut_is_counted(form, reward, evaluate, tmp_path):
    play = record("sparc", tmp_path)
    [(_, answer)] = play.calls
    reply = ModelOutput.from_content("mockllm", form.format(answer["text"]), stop_reason="max_tokens")
    metrics = metrics_of(evaluate("sparc", [reply], {"puzzles": [play.puzzle]}))
    assert (metrics["reward"], metrics["truncated_replies"]) == (reward, 1)


@pytest.mark.full
def test_the_labs_seeds_stay_out_of_the_log_which_is_still_scored_again(evaluate, tmp_path, monkeypatch):
    secret_seed = 918273645546372819
    with pytest.raises(wbench.UsageError, match="give its fingerprint") as refusal:
        evaluate("reaction_lab", [], {"secret_seed": secret_seed, "limit": 1})
    play = record("reaction_lab", tmp_path, secret_seed=secret_seed)
    arguments = {"secret_seed": str(refusal.value).rpartition("=")[2], "puzzles": [play.puzzle], "seed": SEED}
    log = evaluate("reaction_lab", play.calls, arguments)
    puzzle = wbench.load_suite(play.game)[0]
    whole = read_eval_log(log.location, resolve_attachments=True)
    assert not [s for s in (str(secret_seed), *play.game.secrets(puzzle)) if s in whole.model_dump_json()]
    monkeypatch.setattr(tasks, "_specs_by_setup", {})
    again = inspect_ai.score(whole, tasks.verification(), action="overwrite", display="none")
    play.assert_same(result_of(again.samples[0]))


def test_scoring_a_log_takes_its_secret_and_no_option_that_names_code(evaluate, plugin, monkeypatch):
    given = []

    @attrs.frozen
    class WithEngine(toy.Sums):
        name = "with_engine"
        engine: str | None = wbench.option(None, "A library to load.", runs_code=True)
        word: str = wbench.option("", "A hidden word.", secret=True)

        def start(self, puzzle, seed):
            given.append((self.engine, self.word))
            return super().start(puzzle, seed)

    class Hooks:
        @wbench.hookimpl
        def wbench_games(self):
            return [WithEngine]

    plugin(Hooks())
    with pytest.raises(wbench.UsageError, match="give its fingerprint") as refusal:
        evaluate("with_engine", SAVE, {"word": "swordfish"})
    options = {"engine": "lib.so", "word": str(refusal.value).rpartition("=")[2]}
    log = evaluate("with_engine", SAVE, {"limit": 1, "max_turns": 2, **options})
    assert "swordfish" not in read_eval_log(log.location).model_dump_json()
    monkeypatch.setattr(tasks, "_specs_by_setup", {})
    inspect_ai.score(log, tasks.verification(), action="overwrite", display="none")
    assert (given[0], given[-1]) == (("lib.so", "swordfish"), (None, "swordfish"))


def test_a_picture_reaches_the_model(evaluate):
    evaluate("sparc", [], {"limit": 1, "picture": "plain"})
    [(messages, _)] = evaluate.requests
    assert messages[-1].content[1].image.startswith("data:image/png;base64,")


@dataclasses.dataclass
class Part:
    kind: Literal["bolt"]
    at: tuple[int, int]


class Workshop(toy.SumSession):
    @wbench.tool
    def place(self, parts: list[Part]) -> str:
        """Place parts."""
        return "x" * 20_000


def test_nested_schemas_and_long_results_arrive_whole(evaluate, monkeypatch):
    monkeypatch.setattr(toy, "SumSession", Workshop)
    evaluate("sums", [("place", {"parts": [{"kind": "bolt", "at": [1, 2]}]})], {"limit": 1, "max_turns": 2})
    messages, tools = evaluate.requests[-1]
    part = tools[-1].parameters.model_dump(exclude_none=True)["properties"]["parts"]["items"]["properties"]
    assert part["kind"]["enum"] == ["bolt"] and part["at"]["items"]["anyOf"][0] == {"type": "integer"}
    assert messages[-1].text.startswith("x" * 20_000)


@pytest.mark.full
def test_the_command_finds_the_task_and_scores_its_log_again(sums, tmp_path, monkeypatch):
    pytest.importorskip("openai", reason="needs the package openai")
    play = record("sparc-step", tmp_path)
    replies = iter(arguments["text"] for _, arguments in play.calls)
    inspect = str(Path(sys.executable).with_name("inspect"))
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    with MockProvider(lambda request: next(replies)) as provider:
        model = ["--model", "openai-api/local/mock", "--model-base-url", provider.url]
        task = ["-T", "mode=step", "-T", f"puzzles={json.dumps([play.puzzle])}"]
        subprocess.run([inspect, "eval", "wbench/sparc", *model, *task], cwd=tmp_path, check=True)
    [file] = (tmp_path / "logs").iterdir()
    play.assert_same(result_of(read_eval_log(file).samples[0]))
    again = ["--scorer", "wbench/verification", "--action", "overwrite", "--overwrite"]
    subprocess.run([inspect, "score", file, *again], check=True)
    assert metrics_of(read_eval_log(file))["solved"] == 100

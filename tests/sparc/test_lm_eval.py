"""The task, run by the real lm-evaluation-harness."""

import json
from pathlib import Path

import attrs
import pytest

import wbench_sparc
from tests.sparc.boards import STONES_SOLUTION, episode, line, record, write_lines
from wbench_sparc.lm_eval_task import score


@pytest.mark.parametrize(
    ("reply", "accuracy"),
    [
        ("<think>#### PATH", 0),
        ("<think>#### PATH</think>I give up.", 0),
        ("#### PATH</think>", 0),
        ("<think>Try (9, 9).</think>PATH", 1),
        ("Try (9, 9).</think>PATH", 1),
        ("<|channel>thought\n#### PATH", 0),
        ("<|channel>thought\nTry (9, 9).<channel|>PATH", 1),
        ("<|channel|>analysis<|message|>#### PATH", 0),
        ("<|channel|>analysis<|message|>(9, 9)?<|end|><|start|>assistant<|channel|>final<|message|>PATH", 1),
    ],
)
def test_inline_reasoning_is_not_graded(reply, accuracy):
    document = {"puzzle": json.dumps(attrs.asdict(episode().spec.puzzle))}
    assert score(document, [reply.replace("PATH", str(STONES_SOLUTION))])["acc"] == accuracy


@pytest.fixture
def evaluate(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    lm_eval = pytest.importorskip("lm_eval")
    from lm_eval.tasks import TaskManager

    def run(model, metadata=None, **settings):
        folder = Path(wbench_sparc.__file__).parent / "lm_eval_task"
        manager = TaskManager(include_path=str(folder), include_defaults=False, metadata=metadata)
        output = lm_eval.simple_evaluate(model, tasks=["wbench_sparc"], task_manager=manager, **settings)
        return {key.removesuffix(",none"): value for key, value in output["results"]["wbench_sparc"].items()}

    return run


@pytest.mark.full
def test_the_default_suite_spreads_a_limit_over_the_levels(evaluate):
    results = evaluate("dummy", limit=5)
    assert [results[f"acc_level_{level}"] for level in range(1, 6)] == [0] * 5
    assert results["invalid_path"] == 1


@pytest.mark.full
def test_scripted_replies_score_as_they_do_natively(evaluate, tmp_path):
    from lm_eval.models.dummy import DummyLM

    prompts = []

    class Scripted(DummyLM):
        def generate_until(self, requests, disable_tqdm=False):
            prompts.extend(request.args for request in requests)
            return [f"Thinking.\n\n#### {STONES_SOLUTION}", str(line((0, 0), "rrrrdd")), "No idea.", "(0, 0)"]

    entries = [record(id=f"p{index}", difficulty_level=level) for index, level in enumerate((1, 1, 1, 1))]
    results = evaluate(Scripted(), {"suite": str(write_lines(tmp_path / "suite.jsonl", *entries))})
    assert (results["acc"], results["acc_level_1"], results["invalid_path"]) == (0.25, 0.25, 0.5)
    prompt, settings = prompts[0]
    assert prompt == f"{episode().instructions}\n{episode().briefing.text}"
    assert not settings["until"]

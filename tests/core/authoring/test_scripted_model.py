import pytest

import wbench
from wbench_adapters.testing import ScriptedModel

pytest.importorskip("pydantic_ai", reason="needs the extra llm")


def test_each_episode_follows_the_list_and_then_goes_idle(sums, tmp_path):
    script = [
        wbench.Call("edit", {"terms": []}),
        [wbench.Call("edit", {"terms": [6, 6]}), wbench.Call("run")],
    ]
    with ScriptedModel(script) as model:
        run = wbench.evaluate("sums", puzzles=["p.1", "p.2"], out=tmp_path / "run", **model.settings)
    assert [(r.ending, len(r.submissions), r.refused_calls) for r in run.results] == [
        ("idle", 1, {"edit": 1}),
        ("idle", 0, {"edit": 1}),
    ]
    assert run.usage.output_tokens > 0 and {"edit", "run"} <= set(model.prompts[0].tools)
    news = [prompt.news for prompt in model.prompts if prompt.turn == 2]
    assert sum("2 terms" in text and "Passed" in text and "target" not in text for text in news) == 1


def test_a_function_plays_a_game_of_text_through_the_command(cli):
    with ScriptedModel(lambda prompt: "#### [(0, 0), (1, 0)]") as model:
        done = cli("eval", "--game", "sparc", "--limit", 1, "-o", "picture=plain", *model.flags, "--json")
    [prompt] = model.prompts
    assert done.rows[0]["errors"] == 0 and "[picture]" in prompt.news and not prompt.tools


def test_a_scripts_own_error_reaches_the_test(sums, tmp_path):
    def script(prompt):
        raise AssertionError("no rules")

    with pytest.raises(AssertionError, match="no rules"), ScriptedModel(script) as model:
        wbench.evaluate("sums", limit=1, out=tmp_path / "run", **model.settings)

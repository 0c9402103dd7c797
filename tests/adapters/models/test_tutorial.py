"""The agent of docs/guides/write-an-agent.md, as the page has it."""

import re
import sys
import types
from pathlib import Path

import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import every_provider
from tests.adapters.mock_provider import Failure, MockProvider

play = llm_support.play
pytestmark = pytest.mark.usefixtures("best_of_n")
PAGE = Path(__file__).parents[3] / "docs" / "guides" / "write-an-agent.md"


@pytest.fixture
def best_of_n(play, plugin, monkeypatch):
    module = types.ModuleType("wbench_bestof")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], vars(module))
    plugin(module)


def numbered(request):
    return "The best." if "attempts. Check them" in request.last else f"Attempt {request.number}."


def evaluate(provider, out, options=None, **settings):
    options = {"n": 3, "retries": 0} | (options or {})
    settings |= provider.settings()
    return wbench.evaluate("sparc", "bestof", limit=1, out=out, agent_options=options, **settings)


@every_provider
def test_it_plays_with_every_provider(tmp_path, wire):
    with MockProvider(numbered, wire) as provider:
        run = evaluate(provider, tmp_path / "run")
    [result] = run.results
    assert sorted(re.findall(r"Attempt (\d)", provider.requests[-1].last)) == ["0", "1", "2"]
    assert (result.turns, result.error, result.usage.output_tokens) == (4, None, 40)
    [move] = [event.data for event in run.events(result.episode) if event.kind == "call"]
    assert move["arguments"] == {"text": "The best."}


def test_it_resumes_with_the_replies_it_has(tmp_path):
    with MockProvider(numbered, faults={1: Failure(500)}) as provider:
        assert evaluate(provider, tmp_path / "run").results[0].ending == "fault"
        [run] = wbench.resume(tmp_path / "run")
    assert sorted(re.findall(r"Attempt (\d)", provider.requests[-1].last)) == ["0", "2", "3"]
    assert (provider.count, run.results[0].turns, run.errors) == (5, 4, 0)


@pytest.mark.parametrize(
    ("limit", "ending", "most"),
    [({"max_turns": 2}, "turn_limit", 2), ({"max_episode_cost": 2}, "cost_limit", 3)],
)
def test_it_keeps_to_limits(tmp_path, limit, ending, most):
    with MockProvider(numbered) as provider:
        run = evaluate(provider, tmp_path / "run", {"input_price": 0, "output_price": 100_000}, **limit)
    assert run.results[0].ending == ending
    assert 2 <= run.results[0].turns == provider.count <= most

import pytest

import wbench
from tests.core.agents import Hooks, scripted


@pytest.fixture
def thinker(sums, plugin):
    """Installs the toy game and the agent that stands in for a model."""
    plugin(Hooks)


@pytest.fixture
def play_with(sums, plugin, tmp_path):
    """Runs the toy game with an agent that plays by a function, installed so that the run can be resumed."""

    def evaluate(play, **settings):
        class Installed:
            @wbench.hookimpl
            def wbench_agents(self):
                return [type(scripted(play))]

        plugin(Installed())
        return wbench.evaluate("sums", "scripted", out=tmp_path / "run", **settings)

    return evaluate

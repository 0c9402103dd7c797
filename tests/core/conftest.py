import pytest

from tests.core.agents import Hooks


@pytest.fixture
def thinker(sums, plugin):
    """Installs the toy game and the agent that stands in for a model."""
    plugin(Hooks)

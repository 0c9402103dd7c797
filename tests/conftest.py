import json
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import wbench
from tests import toy
from wbench.cli import build_app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the clone."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "accept.py").exists():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture
def plugin():
    """Registers a module or a class of hooks until the test ends."""
    names = []

    def register(hooks):
        name = f"test-{len(names)}"
        wbench.registry().register(hooks, name)
        names.append(name)

    yield register
    for name in names:
        wbench.registry().unregister(name)


@pytest.fixture
def sums(plugin):
    """Installs the toy game."""
    plugin(toy)
    return toy.Sums()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. With --json, the result has `rows`."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, input=None):
        result = CliRunner().invoke(build_app(), list(map(str, arguments)), input, catch_exceptions=False)
        if "--json" in arguments:
            result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return invoke

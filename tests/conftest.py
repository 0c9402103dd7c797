import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import wbench
from tests import toy
from wbench.cli import build_app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

TESTS = Path(__file__).resolve().parent
SHARED = TESTS.parents[1] / "shared"
LAST_RELEASE = "2ca7f39"
GAMES = ("reaction_lab", "spacechem", "sparc", "tis100")


def pytest_xdist_auto_num_workers(config):
    """The whole suite has a worker for each core, up to one for each game. Named tests run in process."""
    if config.args_source == pytest.Config.ArgsSource.ARGS:
        return 0
    return min(os.cpu_count() or 1, len(GAMES))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A game's tests stay on one worker, which compiles its kernels. Other tests are shared out by file.

    The largest groups go first, so the games are compiled by the time that other tests play them.
    """
    for item in items:
        path = item.path.resolve().relative_to(TESTS)
        item.add_marker(pytest.mark.xdist_group(path.parts[0] if path.parts[0] in GAMES else path.stem))


@pytest.fixture(scope="session")
def shared():
    """The maintainers' folder of reference data beside the clone."""
    if not (SHARED / "accept.py").exists():
        pytest.skip("needs the maintainers' reference data in ../shared")
    return SHARED


def find_archive(repository, game):
    """A checkout in the folder that WBENCH_ARCHIVES names, or else the maintainers' sample of it."""
    if folder := os.environ.get("WBENCH_ARCHIVES"):
        checkout = (TESTS.parent / Path(folder).expanduser() / repository).resolve()
        if not any(checkout.glob("*/*/solutions.psv")):
            pytest.fail(f"WBENCH_ARCHIVES is set, but {checkout} is no checkout of {repository}.", False)
        return checkout
    if not (SHARED / game / "archive").is_dir():
        pytest.skip(f"needs a checkout of {repository} in WBENCH_ARCHIVES; see docs/contributing.md")
    return SHARED / game / "archive"


@pytest.fixture(scope="session")
def tis100_archive():
    return find_archive("tis100-leaderboard", "tis100")


@pytest.fixture(scope="session")
def spacechem_archive():
    return find_archive("spacechem-archive", "spacechem")


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    """A folder with the README, the docs and the examples of the last release."""
    git = ["git", "-C", TESTS.parent]
    exists = [*git, "cat-file", "-e", LAST_RELEASE]
    if not shutil.which("git") or subprocess.run(exists, capture_output=True).returncode:
        pytest.skip(f"needs git and the history back to {LAST_RELEASE}")
    folder = tmp_path_factory.mktemp("last-release")
    archive = folder / "release.zip"
    subprocess.run(
        [*git, "archive", "-o", archive, LAST_RELEASE, "README.md", "docs", "examples"], check=True
    )
    shutil.unpack_archive(archive, folder)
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

"""What the tests of the LLM agent share."""

import itertools
import os

import attrs
import pytest

import wbench
from tests import toy
from tests.adapters.mock_provider import MODELS, WIRES, MockProvider, Reply
from wbench_adapters.models import client

every_wire = pytest.mark.parametrize("wire", WIRES)
every_format = pytest.mark.parametrize("wire", [*WIRES, "openrouter", "bedrock"])
every_provider = pytest.mark.parametrize("wire", MODELS)
PNG = b"\x89PNG\r\n\x1a\n-not-a-real-picture"


def solve(*terms, **details):
    return Reply(calls=(("edit", {"terms": list(terms)}), ("run", {})), **details)


class Countdown(wbench.Session):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def instructions(self):
        return "Count down."

    def briefing(self):
        return wbench.Observation(f"{self.steps} to go.", images=(wbench.Image(PNG),))

    @wbench.tool
    def reply(self, text: str) -> wbench.Observation:
        """Take a step."""
        self.record("heard", text)
        self.steps -= 1
        if not self.steps:
            self.end()
        return self.briefing()


@attrs.frozen
class Styled(toy.Sums):
    """A game with pictures, no clock, and any style."""

    name = "styled"
    replies: str = wbench.option("text", "")
    history: str = wbench.option("kept", "")

    @property
    def style(self):
        return wbench.PlayStyle(self.replies, self.history, "rules")

    def minutes(self, puzzle):
        return None

    def start(self, puzzle, seed):
        return Countdown(3)


@attrs.frozen
class Played:
    run: wbench.Run
    requests: list

    @property
    def result(self):
        [result] = self.run.results
        return result

    def events(self, kind):
        return [event.data for event in self.run.events(self.result.episode) if event.kind == kind]

    def notes(self, topic):
        return [note["text"] for note in self.events("note") if note["topic"] == topic]


def folder_text(path):
    return "".join(file.read_text() for file in path.rglob("*") if file.is_file())


def scores(result):
    return [tuple(verdict.score.values()) for verdict in result.verdicts]


def isolate_from_providers(monkeypatch):
    """No real key or address is used, and no SDK asks a cloud's metadata service for credentials."""
    prefixes = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OPENROUTER_", "AZURE_", "AWS_", "WBENCH_API")
    for variable in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(variable)
    dummies = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ACCESS_KEY_ID": "dummy-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_REGION": "eu-west-1",
    }
    for variable, value in dummies.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr("google.auth.default", _dummy_google_login)


def _dummy_google_login(*_, **__):
    from google.oauth2.credentials import Credentials

    return Credentials("dummy-token"), "dummy-project"


@pytest.fixture
def play(sums, tmp_path, monkeypatch):
    """Plays one puzzle against a script under a virtual clock, with no keys and no long waits."""
    isolate_from_providers(monkeypatch)
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)
    folders = (tmp_path / f"run-{number}" for number in itertools.count())

    def play(script, wire="chat", faults=None, options=None, game=sums, model=None, pages=None, **settings):
        settings = {"limit": 1, "turn_seconds": 1, "agent_options": options or {}} | settings
        with MockProvider(script, wire, faults, pages=pages) as provider:
            run = wbench.evaluate(game, out=next(folders), **provider.settings(model), **settings)
        return Played(run, provider.requests)

    return play

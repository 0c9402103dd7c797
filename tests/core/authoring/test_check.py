"""Each check passes on what is bundled, and fails on a plugin with that fault."""

import itertools
import random

import attrs
import pytest

import wbench
from tests import toy


def session(**members):
    kind = type("Broken", (toy.SumSession,), members)
    return {"start": lambda self, puzzle, seed: kind(self, puzzle)}


@wbench.tool
def undocumented(self) -> str:
    return ""


@wbench.tool
def pick(self, index: int) -> str:
    """Trusts its argument."""
    return ["only"][index]


def remembering_outside():
    """State that a rebuilt session shares with an earlier one, as in a cache or a file."""
    drafts = []

    @wbench.tool
    def run(self) -> str:
        """Check the draft."""
        drafts.append(self.draft)
        return toy.SumSession.run(self) + str(len(drafts))

    return session(run=run)


class Lossy(toy.SumFormat):
    def read(self, text, puzzle):
        return (sum(super().read(text, puzzle)),)


def verify_generously(self, puzzle, solution, checks, verify=toy.Sums.verify):
    verdict = verify(self, puzzle, solution, checks)
    return attrs.evolve(verdict, score={"terms": 0, "largest": 0}) if checks.quick else verdict


FAULTS = {
    "starts": {"baseline": "absent"},
    "puzzles": {"puzzles": lambda self, suite: [wbench.Puzzle("a", {"target": 2, "pair": (1, 2)})]},
    "declaration": {"options": lambda self: {"count": 3, "assisted": False, "record_terms": 1}},
    "baseline": session(save=lambda self, solution, verdict: None),
    "tool_schemas": session(undocumented=undocumented),
    "seeded_repeats": session(instructions=lambda self: str(random.SystemRandom().random())),
    "rebuilding": remembering_outside(),
    "bad_arguments": session(pick=pick),
    "format_round_trips": {"format": Lossy()},
    "saved_scores": {"verify": verify_generously},
    "reward_range": {"reward": lambda self, puzzle, verdicts: -1.0},
    "scorers": {"ranking": ("elegance",)},
}


def problems(findings):
    return {finding.check: finding.problem for finding in findings if finding.problem}


def test_the_toy_game_passes_every_check(sums):
    findings = wbench.check("sums")
    assert [finding.check for finding in findings] == list(FAULTS)
    assert problems(findings) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_game_check_can_fail(sums, monkeypatch, fault):
    for name, member in FAULTS[fault].items():
        monkeypatch.setattr(toy.Sums, name, member, raising=False)
    assert fault in problems(wbench.check("sums"))


def refuse(self):
    raise wbench.UsageError("Give -o library=PATH.")


@pytest.mark.parametrize(
    ("target", "name", "member", "check", "cause"),
    [
        (toy.Sums, "check_ready", refuse, "starts", "-o library"),
        (toy.Sums, "suites", {}, "starts", "--suite"),
        (toy.SumFormat, "to_bytes", lambda self, text: b"", "format_round_trips", "through a file"),
        (
            toy.Sums,
            "reference",
            lambda _: wbench.Reference("", {"p.4": ({"terms": 1},)}),
            "puzzles",
            "largest",
        ),
    ],
)
def test_a_fault_is_named(sums, monkeypatch, target, name, member, check, cause):
    monkeypatch.setattr(target, name, member)
    assert cause in problems(wbench.check("sums"))[check]


def test_a_game_without_suites_is_checked_on_the_authors_file(sums, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(toy.Sums, "suites", {})
    (tmp_path / "mine").write_text("a 12\n")
    for subject in ("sums", "halves"):
        assert cli("check", subject, "--suite", "mine").exit_code == 0
    assert "--suite" in cli("check", "halves").stderr


@pytest.mark.parametrize("fault", ["declaration", "plays", "seeded_repeats", "resuming"])
def test_each_agent_check_can_fail(sums, monkeypatch, fault):
    counter = itertools.count(1)

    async def play(self, seat):
        await seat.call("edit", {"terms": [666 if fault == "plays" else next(counter)]})

    assert problems(wbench.check("halves")) == {}
    monkeypatch.setattr(toy.Halves, "play", play)
    monkeypatch.setattr(
        toy.Halves, "options", lambda self: {"parts": 2 + (fault == "declaration")}, raising=False
    )
    assert fault in problems(wbench.check("halves"))


def test_the_command_gives_status_1_for_a_fault(sums, cli, monkeypatch):
    assert cli("check", "sums").exit_code == 0
    monkeypatch.setattr(toy.Sums, "reward_range", (5, 6))
    done = cli("check", "sums")
    assert done.exit_code == 1 and "FAILED  sums  reward_range" in done.stdout


@pytest.mark.parametrize(
    ("game", "options"),
    [*((name, {}) for name in wbench.registry().games()), ("sparc", {"mode": "step"})],
)
def test_bundled_games(game, options):
    assert problems(wbench.check(game, game_options=options)) == {}


@pytest.mark.parametrize("agent", sorted({agent.name for agent in wbench.registry().agents() if agent.games}))
def test_bundled_baselines(agent):
    assert problems(wbench.check(agent)) == {}


def test_replay():
    assert problems(wbench.check("replay", game="tis100")) == {}

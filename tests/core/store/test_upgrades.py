"""Stored runs under newer versions, and without the files that they named."""

import json
import re
import shutil
from pathlib import Path

import attrs
import pytest

import wbench
from tests import toy
from tests.core.agents import Thinker, requests
from tests.core.running.test_growing import files
from tests.core.store import stalling

UNFINISHED = Path(__file__).with_name("runs-v1-unfinished")
LOADED = []


def edit_manifest(path, **fields):
    manifest = json.loads((path / "run.json").read_text()) | fields
    (path / "run.json").write_text(json.dumps({k: v for k, v in manifest.items() if v is not ...}))


@pytest.fixture
def stalled(thinker, tmp_path):
    """A run whose two episodes each met an outage after two paid replies."""
    (outage := tmp_path / "outage").touch()
    agent = Thinker(bill=tmp_path / "bill", outage=outage)
    run = wbench.evaluate("sums", agent, limit=2, out=tmp_path / "run")
    outage.unlink()
    return run


def test_a_run_resumes_under_a_new_game_version_and_pays_for_nothing_twice(stalled, tmp_path, monkeypatch):
    monkeypatch.setattr(toy.Sums, "version", "2", raising=False)
    [run] = wbench.resume(stalled.path)
    assert (run.faults, run.manifest.game_version, run.manifest.scored_version) == (0, "2", "2")
    assert [upgrade.game_version for upgrade in run.manifest.upgrades] == [("1", "2")]
    assert len(requests(tmp_path / "bill")) == len(set(requests(tmp_path / "bill"))) == 8


def test_finished_episodes_are_scored_again_by_the_new_version(sums, tmp_path, monkeypatch):
    old = wbench.evaluate("sums", out=tmp_path / "run")
    monkeypatch.setattr(toy.Sums, "version", "2", raising=False)
    monkeypatch.setattr(toy.Sums, "reward", lambda *_: 0.25)
    assert wbench.leaderboard("sums", [old]).entries[0].finish_with == f"wbench rescore {old.path}"
    [run] = wbench.resume(old.path)
    assert {result.reward for result in run.results} == {0.25}
    assert wbench.leaderboard("sums", [run]).entries[0].run is run


def test_a_version_in_which_the_calls_save_something_else_is_refused(stalled, monkeypatch):
    before = {file: file.read_bytes() for file in stalled.path.rglob("*.json*")}
    monkeypatch.setattr(toy.Sums, "version", "2", raising=False)
    monkeypatch.setattr(toy.Sums, "verify", lambda *_: wbench.Verdict("failed"))
    with pytest.raises(wbench.UsageError, match=r"calls of p\.1\.0 save other solutions"):
        wbench.resume(stalled.path)
    assert before == {file: file.read_bytes() for file in stalled.path.rglob("*.json*")}


def test_resuming_records_new_packages_and_new_reasons_not_to_rank(stalled, monkeypatch):
    numpy = stalled.manifest.packages["numpy"]
    edit_manifest(stalled.path, packages={**stalled.manifest.packages, "numpy": "1.0"}, why_unranked=["old"])
    monkeypatch.setattr(Thinker, "why_unranked", ("new",), raising=False)
    [run] = wbench.resume(stalled.path)
    [upgrade] = run.manifest.upgrades
    assert (upgrade.game_version, upgrade.packages) == (None, {"numpy": ("1.0", numpy)})
    assert run.manifest.why_unranked == ("old", "new")
    assert wbench.resume(run.path)[0].manifest == run.manifest


def test_a_released_run_of_an_unsandboxed_agent_is_not_ranked(sums, tmp_path):
    path = wbench.evaluate("sums", out=tmp_path / "run").path
    edit_manifest(path, marks=["unsandboxed"], why_unranked=..., upgrades=..., aliases=...)
    entry = wbench.leaderboard("sums", [wbench.Run(path)]).entries[-1]
    assert (entry.rank, entry.marks) == (None, ("unsandboxed",))


def test_a_released_run_counts_its_cut_replies_and_its_known_cost():
    run = wbench.Run(UNFINISHED / "tis100")
    assert (run.truncated_replies, run.usage.cost_usd, run.usage.cost_at_least_usd) == (2, None, 0.5)


@pytest.mark.parametrize("game", ["tis100", "spacechem"])
def test_a_run_that_the_release_left_unfinished_resumes(game, plugin, tmp_path):
    plugin(stalling)
    stalling.SEEN.clear()
    old = wbench.Run(shutil.copytree(UNFINISHED / game, tmp_path / game))
    logged = [e.data["text"] for e in old.events(old.results[-1].episode) if e.kind in ("start", "call")]
    [run] = wbench.resume(old.path)
    assert (old.faults, run.faults, run.errors) == (1, 0, 0)
    assert [upgrade.game_version for upgrade in run.manifest.upgrades] == [("1", run.game.version)]
    assert [[v.score for v in r.verdicts] for r in run.results] == [
        [v.score for v in r.verdicts] for r in old.results
    ]
    assert logged == stalling.SEEN
    assert run.truncated_replies == len(run.results)


@attrs.frozen
class Archived(toy.Sums):
    name = "archived"

    archive: Path | None = wbench.option(None, "Holds the record in terms.", changes_task=False)
    engine: str | None = wbench.option(None, "Stands for a native library.", runs_code=True)

    def __attrs_post_init__(self):
        if self.engine:
            LOADED.append(self.engine)

    def reference(self):
        terms = int(wbench.read_text(self.archive, 10)) if self.archive else 1
        return toy.Sums(record_terms=terms).reference()


class ArchivedHooks:
    @staticmethod
    @wbench.hookimpl
    def wbench_games():
        return [Archived]

    @staticmethod
    @wbench.hookimpl
    def wbench_scorers():
        return [type("Scorer", (wbench.ParetoScorer,), {"games": ("archived",)})()]


@pytest.fixture
def archived(thinker, plugin, tmp_path):
    plugin(ArchivedHooks)
    (tmp_path / "archive").write_text("2")
    options = {"archive": tmp_path / "archive", "engine": "theirs"}
    run = wbench.evaluate("archived", "thinker", game_options=options, out=tmp_path / "run")
    LOADED.clear()
    return run


def test_a_run_keeps_its_frontiers_when_its_archive_has_gone(archived, tmp_path):
    def figures():
        run = wbench.Run(archived.path)
        boards = wbench.leaderboard("archived", [run]), wbench.leaderboard(run.game, [run])
        rows = [(board.reference, [entry.estimates for entry in board.entries]) for board in boards]
        return run.summary(), rows

    before = figures()
    assert before[0]["metrics"]["proximity_terms"]["mean"] == 200
    (tmp_path / "archive").unlink()
    assert figures() == before
    (tmp_path / "newer").write_text("3")
    newer = wbench.Run(archived.path, Archived(archive=tmp_path / "newer"))
    assert newer.summary()["reference"] == "toy records 3"
    assert wbench.resume(archived.path)[0].summary() == before[0]
    assert wbench.rescore(archived.path)[0].summary() == before[0]
    assert wbench.rescore(archived.path, {"archive": ""})[0].summary()["reference"] == "toy records 1"
    assert wbench.Run(archived.path).kept_reference is None


def test_a_released_run_without_its_archive_takes_the_games_reference(archived, tmp_path, caplog):
    (tmp_path / "archive").unlink()
    (archived.path / "reference.json").unlink()
    assert wbench.Run(archived.path).summary()["reference"] == "toy records 1"
    assert "kept no copy" in caplog.text


def test_an_option_that_names_code_counts_only_from_the_caller(archived):
    run = wbench.Run(archived.path)
    run.summary()
    wbench.leaderboard("archived", [run])
    wbench.compare(run, run)
    wbench.rescore(run.path)
    wbench.resume(run.path)
    assert LOADED == []
    wbench.rescore(run.path, {"engine": "mine"})
    assert LOADED == ["mine"]


def test_resuming_asks_for_such_an_option_before_anything_is_played(archived, cli):
    before = files(archived.path)
    refused = cli("resume", archived.path, "--repeats", 2)
    assert (refused.exit_code, files(archived.path), LOADED) == (2, before, [])
    assert "-o engine=VALUE" in refused.stderr
    assert "keeps its option count" in cli("resume", archived.path, "-o", "count=2").stderr
    assert cli("resume", archived.path, "--repeats", 2, "-o", "engine=mine").exit_code == 0
    assert set(LOADED) == {"mine"}
    assert cli("resume", archived.path, "--repeats", 3, "-o", "engine=").exit_code == 0
    assert len(wbench.resume(archived.path, repeats=4)[0].results) == 16


def test_rescoring_without_code_that_the_game_needs_changes_nothing(archived, monkeypatch):
    monkeypatch.setattr(Archived, "verify", lambda self, *_: self.engine.verify(), raising=False)
    before = files(archived.path)
    with pytest.raises(wbench.UsageError, match="-o engine=VALUE"):
        wbench.rescore(archived.path)
    assert files(archived.path) == before


def test_a_released_run_keeps_a_file_name_that_is_now_avoided(sums, tmp_path, monkeypatch):
    (tmp_path / "suite").write_text("aux 12\n")
    with monkeypatch.context() as patch:
        patch.setattr("wbench._contract.text._DEVICE", re.compile("(?!)"))
        path = wbench.evaluate("sums", suite=tmp_path / "suite", out=tmp_path / "run").path
    edit_manifest(path, aliases=...)
    assert [result.episode for result in wbench.resume(path, repeats=2)[0].results] == ["aux.0", "aux.1"]

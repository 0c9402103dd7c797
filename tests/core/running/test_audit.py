"""`rescore --check` passes what wbench wrote, and nothing that was edited."""

import json
from pathlib import Path

import attrs
import pytest

import wbench
from tests import toy
from tests.core import searchable
from tests.core.running.test_growing import files
from tests.core.store.test_upgrades import edit_manifest

LOG, RESULTS = "episodes/p.1.0.jsonl", "results.jsonl"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def edit_log(run, change):
    events = list(map(json.loads, (run / LOG).read_text().splitlines()))
    change(events)
    (run / LOG).write_text("".join(json.dumps(event) + "\n" for event in events))


def differences(run):
    return wbench.audit(run)[0].differences


@pytest.fixture
def run(thinker, tmp_path):
    return wbench.evaluate("sums", "thinker", out=tmp_path / "run").path


@pytest.mark.parametrize(
    ("file", "old", "new", "found"),
    [
        (RESULTS, '"solved": 100.0', '"solved": 50.0', "metrics.solved is 50.0, but the log gives 100.0"),
        (RESULTS, '"largest": 3}', '"largest": 2}', "submissions[3].verdict.score.largest is 2"),
        (RESULTS, '"input_tokens": 40', '"input_tokens": 4', "usage.input_tokens is 4"),
        (
            RESULTS,
            '"episode": "p.1.0"',
            '"episode": "p.9.0"',
            "p.1.0: its log has ended, but it has no result",
        ),
        (LOG, '"cost_usd": 0.1', '"cost_usd": 0.0', "usage.cost_usd is 0.4"),
        (LOG, '"terms": [6, 6]', '"terms": [6, 5]', "call 4 (run) does not save what the log claims"),
        (LOG, "The target is 12.", "The answer is 6 + 6.", "its start does not give the text"),
        (LOG, '"tool": "run"', '"tools": "run"', "cannot be judged again"),
        ("puzzles.jsonl", '"target": 12', '"target": 6', "p.1 differs from the built-in puzzle in its data"),
        ("run.json", '"suite_size": 4', '"suite_size": 3', "not the installed suite"),
        ("run.json", '"is_search": false', '"is_search": true', "a search is not marked"),
    ],
)
def test_an_edit_is_found_and_nothing_is_written(run, cli, file, old, new, found):
    assert cli("rescore", run, "--check").exit_code == 0
    edit(run / file, old, new)
    before = files(run)
    done = cli("rescore", run, "--check")
    assert (done.exit_code, files(run)) == (1, before) and found in done.stdout


def test_edited_missing_and_added_files_are_found(run):
    first, second, *_ = (each.file for each in wbench.Run(run).results[0].submissions)
    (run / "solutions" / first).write_text("SUM 12 = 12 + 0\n")
    (run / "solutions" / second).rename(run / "solutions/extra.txt")
    (run / "episodes/p.2.0.jsonl").unlink()
    assert wbench.audit(run)[0].differences == (
        "solutions/extra.txt: no result names it.",
        f"p.1.0: solutions/{first} is not the solution in the log.",
        f"p.1.0: solutions/{second} is missing.",
        "p.2.0: its log is missing.",
    )


def test_a_solution_that_was_slipped_into_the_log_is_found_after_rescoring(run):
    edit(run / LOG, "SUM 12 = 6 + 6", "SUM 12 = 7 + 5")
    wbench.rescore(run)
    assert wbench.audit(run)[0].differences == ("p.1.0: call 4 (run) does not save what the log claims.",)


def test_runs_with_faults_rejections_and_stops_pass(thinker, tmp_path):
    (outage := tmp_path / "outage").touch()
    options = {"outage": outage, "rejects": "p.2"}
    path = wbench.evaluate("sums", "thinker", agent_options=options, jobs=1, out=tmp_path / "run").path
    assert not wbench.audit(path)[0].differences
    outage.unlink()
    for max_cost in (0.65, 9, 9):
        [run] = wbench.resume(path, max_cost=max_cost)
        assert not wbench.audit(path)[0].differences
    assert run.results[1].ending == "rejected"


def test_a_search_is_judged_again_too(plugin, tmp_path):
    plugin(searchable)
    (tmp_path / "a.txt").write_text("SUM 12 = 12")
    wbench.improve(tmp_path / "a.txt", steps=3000, out=tmp_path / "run")
    assert not wbench.audit(tmp_path / "run")[0].differences
    edit(tmp_path / "run/episodes/p.1.0.jsonl", "6 + 6", "6 + 5")
    assert wbench.audit(tmp_path / "run")[0].differences


def test_code_that_a_run_names_is_not_loaded(tmp_path):
    run = wbench.evaluate("tis100", puzzles=["10981"], out=tmp_path / "run").path
    (tmp_path / "engine.so").write_text("Loading this would fail.")
    manifest = json.loads((run / "run.json").read_text())
    manifest["game_options"]["engine"] = str(tmp_path / "engine.so")
    (run / "run.json").write_text(json.dumps(manifest | {"agent": "not installed"}))
    [found] = wbench.audit(run)
    assert not found.differences and "engine names code" in found.unchecked[0]


@pytest.mark.parametrize("game", ["sparc", "reaction_lab"])
def test_a_run_of_the_first_release_passes(game):
    assert not wbench.audit(Path(__file__).parents[1] / "store/runs-v1" / game)[0].differences


SOFT = {"source": "toy", "frontier": [{"terms": 99, "largest": 99}]}


@pytest.mark.parametrize("claim", [{}, {"suite": "./default"}, {"game_version": "0", "scored_version": "0"}])
@pytest.mark.parametrize(
    ("part", "value"), [("reference", SOFT), ("minutes", 100), ("groups", {"difficulty": "hard"})]
)
def test_a_built_in_puzzle_is_compared_whatever_the_run_claims(run, claim, part, value):
    first, *others = (run / "puzzles.jsonl").read_text().splitlines()
    (run / "puzzles.jsonl").write_text("\n".join([json.dumps(json.loads(first) | {part: value}), *others]))
    wbench.rescore(run)
    edit_manifest(run, **claim)
    assert f"puzzles.jsonl: p.1 differs from the built-in puzzle in its {part}." in differences(run)


@pytest.mark.parametrize(
    ("played", "claimed", "found"),
    [
        ({"minutes": 100}, {}, "allows 6,000 s, but the run allows 60 s"),
        ({"max_turns": 2}, {}, "ended as turn_limit"),
        ({"max_turns": 2}, {"turns": 3}, "ended as turn_limit"),
        ({"max_tokens": 20}, {}, "ended as token_limit"),
        ({"max_episode_cost": 0.15}, {}, "ended as cost_limit"),
        ({"turn_seconds": 2}, {}, "played on a virtual clock"),
        ({}, {"turn_seconds": 2}, "not those of the run's virtual clock"),
        ({}, {"turns": 3}, "it has 4 turns, and the limit is 3"),
        ({}, {"tokens": 20}, "after its limit on tokens"),
        ({}, {"cost_usd": 0.15}, "after its limit on cost"),
    ],
)
def test_edited_limits_are_found_even_in_a_log_that_does_not_name_them(
    thinker, tmp_path, played, claimed, found
):
    run = wbench.evaluate("sums", "thinker", limit=1, out=tmp_path / "run", **played).path
    assert not differences(run)
    edit_manifest(run, limits=dict.fromkeys(attrs.fields_dict(wbench.Limits)) | claimed)
    assert any("it was played with the limit" in each for each in differences(run))
    edit_log(run, lambda events: events[0].pop("limits"))
    assert any(found in each for each in differences(run))


@pytest.mark.parametrize(
    ("stamps", "is_late"),
    [((59, 61, 61), False), ((61, 61.5, 62), True), ((1, 900, 900), True)],
    ids=["begun in time", "begun late", "too slow to be true"],
)
def test_a_save_after_the_clocks_end_is_found(run, stamps, is_late):
    def restamp(events):
        for event, seconds in zip(events[-3:], stamps, strict=True):
            event["seconds"] = seconds

    edit_log(run, restamp)
    wbench.rescore(run)
    assert ["after its clock had ended" in each for each in differences(run)] == [True] * is_late


def test_moves_after_the_end_are_found(run):
    edit_log(run, lambda events: events.append(events[-2]))
    assert "p.1.0: its log goes on after its end." in differences(run)


def test_what_a_new_version_changed_is_listed_and_is_no_difference(run, cli, monkeypatch):
    def verify(self, puzzle, solution, checks, verify=toy.Sums.verify):
        return attrs.evolve(verify(self, puzzle, solution, checks), standing="undecided")

    fresh = [wbench.Puzzle("p.1", {"target": 7}, reference=toy.Sums().reference().of("p.2"))]
    monkeypatch.setattr(toy.Sums, "version", "2", raising=False)
    monkeypatch.setattr(toy.Sums, "verify", verify)
    monkeypatch.setattr(toy.Sums, "puzzles", lambda *_: fresh)
    done = cli("rescore", run, "--check")
    assert done.exit_code == 0
    assert (
        "Not checked: Standings" in done.stdout and "Not checked: The run's copy of 4 puzzles" in done.stdout
    )
    for repeats in (2, 3):  # From the first of these on, the run names the new version.
        wbench.resume(run, repeats=repeats)
        assert not differences(run)
    edit_manifest(run, scored_version="1")
    edit(run / RESULTS, '"largest": 3}', '"largest": 2}')
    assert any("score.largest is 2" in each for each in differences(run))

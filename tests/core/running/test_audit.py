"""`rescore --check` passes what wbench wrote, and nothing that was edited."""

import json
import shutil
from pathlib import Path

import pytest

import wbench
from tests.core import searchable
from tests.core.running.test_growing import files

LOG, RESULTS = "episodes/p.1.0.jsonl", "results.jsonl"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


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
        ("puzzles.jsonl", '"target": 12', '"target": 6', "p.1 is not that puzzle of the suite"),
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
    assert wbench.audit(run) == [wbench.Audit(run, 1, ())]


def test_a_run_of_the_first_release_passes(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "store/runs-v1/sparc", tmp_path / "run")
    assert not wbench.audit(tmp_path / "run")[0].differences

import asyncio
import json
import os

import attrs
import pytest

import wbench
from tests import toy
from tests.core.agents import Thinker, outcomes


def agent_that(play, **fields):
    return type("Scripted", (wbench.Agent,), {"name": "scripted", "play": staticmethod(play), **fields})()


def test_a_run_is_plain_files(sums, tmp_path):
    run = wbench.evaluate("sums", out=tmp_path / "run", repeats=2, puzzles=["p.1"])
    manifest = json.loads((run.path / "run.json").read_text())
    assert (manifest["format_version"], manifest["reference"]) == (1, "toy records 1")
    assert manifest["puzzles"] == {"p.1": run.puzzles[0].digest()}
    rows = [json.loads(line) for line in (run.path / "results.jsonl").read_text().splitlines()]
    assert [(row["episode"], row["metrics"]["solved"]) for row in rows] == [("p.1.0", 100), ("p.1.1", 100)]
    assert (run.path / "solutions/p.1/repeat-1/p.1.2-6.txt").read_text() == "SUM 12 = 6 + 6\n"
    assert [event.kind for event in run.events("p.1.0")] == ["start", *["call"] * 4, "end"]
    assert wbench.Run(run.path).summary() == run.summary()


def test_a_game_and_an_agent_need_no_registration(tmp_path):
    run = wbench.evaluate(toy.Sums(count=2), toy.Halves(), out=tmp_path / "run")
    assert run.summary()["metrics"].keys() == {"solved", "best_terms", "best_largest"}
    assert [len(result.submissions) for result in run.results] == [2, 2]


def test_it_works_under_a_running_event_loop(sums, tmp_path):
    async def notebook_cell():
        return wbench.evaluate("sums", out=tmp_path / "run")

    assert asyncio.run(notebook_cell()).table.estimates()["solved"].mean == 100


def test_limit_spreads_over_levels(sums, tmp_path):
    run = wbench.evaluate("sums", limit=2, out=tmp_path / "run")
    assert [puzzle.groups["difficulty"] for puzzle in run.puzzles] == ["easy", "hard"]


def test_jobs_change_no_result(sums, tmp_path):
    one, many = (
        wbench.evaluate("sums", Thinker(), jobs=jobs, repeats=3, turn_seconds=20, out=tmp_path / str(jobs))
        for jobs in (1, 12)
    )
    assert outcomes(one) == outcomes(many)
    assert {(result.ending, result.turns) for result in one.results} == {("time_limit", 3)}


def test_episodes_really_run_at_once(sums, tmp_path):
    barrier = asyncio.Barrier(4)

    async def play(seat):
        await barrier.wait()

    run = wbench.evaluate("sums", agent_that(play), jobs=4, out=tmp_path / "run")
    assert {result.ending for result in run.results} == {"stopped"}


def test_the_request_in_flight_is_cancelled_at_the_limit_and_the_draft_is_checked(sums, tmp_path):
    async def play(seat):
        with seat.paused():
            await seat.call("edit", {"terms": [12]})
        await asyncio.Event().wait()

    [result] = wbench.evaluate("sums", agent_that(play), limit=1, minutes=0.01, out=tmp_path / "run").results
    assert (result.ending, result.error, len(result.submissions)) == ("time_limit", None, 1)


def test_a_crash_stays_in_the_denominator_and_other_episodes_go_on(sums, tmp_path):
    async def play(seat):
        if seat.puzzle.id == "p.1":
            raise KeyError("oops")
        await seat.call("edit", {"terms": [666 if seat.puzzle.id == "p.2" else seat.briefing.data["target"]]})

    run = wbench.evaluate("sums", agent_that(play), out=tmp_path / "run")
    assert [result.ending for result in run.results] == ["error", "error", "stopped", "stopped"]
    assert (run.errors, run.table.estimates()["solved"].mean) == (2, 50)
    assert "KeyError" in list(run.events("p.1.0"))[-1].data["traceback"]


def test_a_game_that_cannot_start_or_verify_is_an_error_of_that_episode(tmp_path):
    class Broken(toy.Sums):
        def start(self, puzzle, seed):
            return 1 / 0 if puzzle.id == "p.1" else super().start(puzzle, seed)

        def verify(self, puzzle, solution, checks):
            return (
                [][0] if puzzle.id == "p.2" and not checks.quick else super().verify(puzzle, solution, checks)
            )

    run = wbench.evaluate(Broken(count=3), toy.Halves(), out=tmp_path / "run")
    assert [(r.error or "").partition(":")[0] for r in run.results] == ["ZeroDivisionError", "IndexError", ""]


def test_a_usage_error_stops_the_run_and_leaves_nothing_in_the_way(sums, tmp_path):
    async def play(seat):
        raise wbench.UsageError("Wrong key.")

    with pytest.raises(wbench.UsageError, match="Wrong key"):
        wbench.evaluate("sums", agent_that(play), out=tmp_path / "run")
    assert wbench.evaluate("sums", out=tmp_path / "run").errors == 0


def test_out_never_overwrites(sums, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(wbench.UsageError, match="not empty"):
        wbench.evaluate("sums", out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_hostile_ids_stay_inside_the_run(sums, tmp_path):
    (tmp_path / "suite.txt").write_text("../../up 2\n..\\up 4\n.. 6\n/abs 8\n")
    run = wbench.evaluate("sums", suite=tmp_path / "suite.txt", out=tmp_path / "a/b/run")
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "suite.txt"]
    assert all(path.is_relative_to(run.path) for path in written)
    assert len(list((run.path / "solutions").iterdir())) == len(list((run.path / "episodes").iterdir())) == 4


def test_a_cost_limit_stops_the_run_and_a_higher_one_finishes_it(thinker, tmp_path, caplog):
    run = wbench.evaluate("sums", "thinker", jobs=1, max_cost=0.55, turn_seconds=1, out=tmp_path / "run")
    assert "run's cost limit of $0.55" in caplog.text
    assert (run.unfinished, run.usage.cost_usd) == (3, pytest.approx(0.4))
    assert run.table.estimates()["solved"].mean == 100  # Of the one that finished.
    assert wbench.resume(run.path)[0].usage == run.usage
    [finished] = wbench.resume(run.path, max_cost=5)
    assert outcomes(finished) == outcomes(
        wbench.evaluate("sums", "thinker", turn_seconds=1, out=tmp_path / "b")
    )


def test_a_cost_limit_needs_a_price(sums, tmp_path):
    with pytest.raises(wbench.UsageError, match="price of thinker is unknown"):
        wbench.evaluate("sums", Thinker(price=None), max_cost=1, out=tmp_path / "a")
    assert wbench.evaluate("sums", Thinker(price=None), out=tmp_path / "b").usage.cost_usd is None


def test_a_changed_puzzle_or_setting_is_refused(sums, tmp_path):
    suite = tmp_path / "suite.txt"
    suite.write_text("a 2\n")
    run = wbench.evaluate("sums", suite=suite, out=tmp_path / "run")
    suite.write_text("a 4\n")
    [finished] = wbench.resume(run.path)  # With nothing to play, the suite does not matter.
    assert (finished.puzzles, finished.results) == (run.puzzles, run.results)
    with pytest.raises(wbench.UsageError, match="puzzle a has changed"):
        wbench.resume(run.path, repeats=2)
    with pytest.raises(wbench.UsageError, match="keeps its seed"):
        wbench.resume(run.path, seed=3)


def test_a_damaged_or_newer_run_is_named(sums, tmp_path):
    path = wbench.evaluate("sums", out=tmp_path / "run").path
    (path / "results.jsonl").write_text("{]\n")
    with pytest.raises(wbench.UsageError, match=r"results.jsonl, line 1, is damaged"):
        wbench.Run(path)
    (path / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(wbench.UsageError, match="needs a newer wbench"):
        wbench.Run(path)


def test_rescoring_uses_the_new_reference_and_scorer_and_keeps_the_old_results(sums, plugin, tmp_path):
    class Count(wbench.Scorer):
        name = "count"

        def metrics(self, game):
            return [wbench.Metric("saved", bounds=None)]

        def score_episode(self, game, puzzle, result):
            return {"saved": len(result.submissions)}

        @wbench.hookimpl
        def wbench_scorers(self):
            return [self]

    old = wbench.evaluate("sums", out=tmp_path / "run")
    plugin(Count())
    [new] = wbench.rescore(old.path, {"record_terms": 2})
    assert new.manifest.reference == "toy records 2"
    assert (new.results[0].metrics["proximity_terms"], new.results[0].metrics["saved"]) == (200, 2)
    assert wbench.Run(old.path / "history/1").results == old.results
    assert [attrs.evolve(r, metrics={}, reward=0) for r in new.results] == [
        attrs.evolve(r, metrics={}, reward=0) for r in old.results
    ]
    with pytest.raises(wbench.UsageError, match="how the game is played"):
        wbench.rescore(old.path, {"assisted": True})


def test_replay_plays_a_folder_and_a_puzzle_without_a_file_is_unsolved(sums, tmp_path):
    (tmp_path / "saves/deep").mkdir(parents=True)
    (tmp_path / "saves/deep/a.txt").write_text("SUM 12 = 6 + 6")
    (tmp_path / "saves/p.1.broken.txt").write_text("SUM 12 = six")
    (tmp_path / "saves/b.txt").write_text("SUM 24 = 25 + -1")
    run = wbench.evaluate("sums", "replay", agent_options={"from": tmp_path / "saves"}, out=tmp_path / "run")
    assert run.table.by_puzzle("solved") == {"p.1": 100, "p.2": 0, "p.3": 0, "p.4": 0}
    assert run.errors == 0


def test_replay_finds_the_puzzles_of_a_suite_file_and_refuses_an_empty_folder(sums, tmp_path):
    (saves := tmp_path / "saves").mkdir()
    (suite := tmp_path / "suite").write_text("own 5\nother 7\nthird 9\n")
    settings = {"suite": suite, "agent_options": {"from": saves}, "out": tmp_path / "run"}
    with pytest.raises(wbench.UsageError, match="No sums solution files"):
        wbench.evaluate("sums", "replay", **settings)
    (saves / "by-content.txt").write_text("SUM 5 = 5")
    (saves / "other.txt").write_text("SUM = 7")
    run = wbench.evaluate("sums", "replay", **settings)
    assert run.table.by_puzzle("solved") == {"own": 100, "other": 100, "third": 0}


def test_a_run_resumes_after_its_suite_file_is_gone(thinker, tmp_path):
    (suite := tmp_path / "suite").write_text("a 12\nb 24\n")
    run = wbench.evaluate("sums", "thinker", suite=suite, jobs=1, max_cost=0.15, out=tmp_path / "run")
    suite.unlink()
    assert (run.unfinished, wbench.resume(run.path, max_cost=5)[0].unfinished) == (2, 0)


def test_a_run_with_a_missing_part_is_refused_and_left_as_it_is(sums, tmp_path):
    run = wbench.evaluate("sums", out=tmp_path / "run")
    (run.path / "episodes/p.2.0.jsonl").unlink()
    with pytest.raises(wbench.UsageError, match=r"p.2.0.jsonl is missing"):
        wbench.rescore(run.path)
    assert wbench.Run(run.path).results == run.results
    (run.path / "puzzles.jsonl").unlink()
    with pytest.raises(wbench.UsageError, match=r"puzzles.jsonl is missing or damaged"):
        wbench.resume(run.path)


def test_a_line_past_the_limit_is_refused(sums, tmp_path):
    path = wbench.evaluate("sums", out=tmp_path / "run").path
    os.truncate(path / "results.jsonl", 200_000_000)
    with pytest.raises(wbench.UsageError, match="line 5, is longer than the limit of 100,000,000 bytes"):
        wbench.Run(path)


def test_a_baseline_takes_no_model(sums):
    with pytest.raises(wbench.UsageError, match="halves uses no model"):
        wbench.evaluate("sums", "halves", model="any")

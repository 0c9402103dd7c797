import contextlib
import itertools
import pickle
import threading
from concurrent.futures import Future
from types import SimpleNamespace

import attrs
import pytest

import wbench
from tests.core import searchable
from wbench._running.improve import searcher, sharing
from wbench._running.improve.sharing import shares


@pytest.fixture
def saves(plugin, tmp_path):
    plugin(searchable)
    (folder := tmp_path / "saves").mkdir()
    (folder / "a.txt").write_text("SUM 12 = 12")
    (folder / "b.txt").write_text("SUM 24 = 23 + 1")
    return folder


def points(scores):
    return [tuple(score.values()) for score in scores]


def improve(*paths, out, steps=3000, **settings):
    return {each.puzzle: each for each in wbench.improve(*paths, steps=steps, out=out, **settings)}


def test_finds_are_verified_and_written_as_an_ordinary_run(saves, cli, tmp_path):
    first, second = cli("improve", saves, "--steps", 3000, "--out", "run", "--json").rows
    assert (first["puzzle"], first["run"], first["game"]) == ("p.1", "run", "sums")
    assert (points(first["before"]), points(first["after"])) == ([(1, 12)], [(1, 12), (2, 6), (3, 4)])
    assert points(first["new"]) == [(2, 6)]  # The reference has the other two.
    assert first["candidates"] + second["candidates"] == pytest.approx(6000, abs=30)
    for path in ("run", "run/solutions"):
        verified = [(row["puzzle"], row["score"]) for row in cli("verify", path, "--json").rows]
        claimed = [(row["puzzle"], score) for row in (first, second) for score in row["after"]]
        assert sorted(verified, key=str) == sorted(claimed, key=str)
    run = wbench.Run(tmp_path / "run")
    assert wbench.rescore(run.path)[0].results == run.results
    assert run.results[0].metrics["new_frontier_points"] == 1


def test_a_search_is_never_ranked_or_resumed_as_a_run(saves, tmp_path):
    for number in (3, 4):
        (saves / f"{number}.txt").write_text(f"SUM {12 * number} = {12 * number}")
    improve(saves, out=tmp_path / "run")
    [entry] = [e for e in wbench.leaderboard("sums", [wbench.Run(tmp_path / "run")]).entries if e.run]
    assert (entry.rank, entry.marks) == (None, ("search from others' solutions",))
    with pytest.raises(wbench.UsageError, match="give it to wbench improve"):
        wbench.resume(tmp_path / "run")


def test_the_table_shows_before_and_after_and_marks_records(saves, cli):
    (saves / "c.txt").write_text("SUM 36 = 9 + 9 + 8 + 10")
    lines = [" ".join(line.split()) for line in cli("improve", saves, "--steps", 3000).stdout.splitlines()]
    assert "p.1 1 12 -> 4 2 1" in lines and "p.3 4 10 -> 9 1 1 record in largest" in lines
    assert any(line.startswith("mean change terms +0.0%, largest -52.") for line in lines)


def test_the_find_that_a_refuted_one_had_beaten_takes_its_place(saves, tmp_path):
    found = improve(saves, puzzles=["p.2"], game_options={"unlucky": 12}, out=tmp_path / "run")
    assert list(found) == ["p.2"] and (2, 12) not in points(found["p.2"].after)
    assert any(terms == 2 and largest < 23 for terms, largest in points(found["p.2"].after))


def test_jobs_change_nothing_under_steps(saves, tmp_path):
    one, many = (improve(saves, steps=40, jobs=jobs, out=tmp_path / str(jobs)) for jobs in (1, 4))
    assert [(e.after, e.candidates) for e in one.values()] == [(e.after, e.candidates) for e in many.values()]


def test_a_budget_of_seconds_ends(saves, tmp_path):
    assert all(
        each.candidates for each in improve(saves, steps=None, seconds=0.02, out=tmp_path / "run").values()
    )


def test_under_seconds_only_the_last_check_may_outlast_the_search(saves, tmp_path, monkeypatch):
    hours = itertools.count(step=3600)
    monkeypatch.setattr(searcher, "time", SimpleNamespace(monotonic=hours.__next__))
    progress = []
    found = improve(saves, steps=None, seconds=0.05, watcher=progress.append, out=tmp_path / "run")
    checks = [each.new_points for each in progress if each.stage == "checking finds"]
    assert checks[:2] == [0, 0]
    assert checks[-1] == sum(len(each.new) for each in found.values()) > 1


def past(gain, unknown_count=1, candidates=10):
    return SimpleNamespace(gain=gain, effort=10, unknown_count=unknown_count, candidates=candidates)


def test_time_goes_where_it_has_paid():
    assert shares([past(0), past(1), past(2)], 120, is_timed=False) == [10, 40, 70]
    assert shares([past(0), past(0)], 120, is_timed=False) == [60, 60]


def test_a_puzzle_without_a_new_point_gets_a_fair_trial():
    assert shares([past(0, 0), past(1)], 800, is_timed=False) == [415, 385]
    assert shares([past(0, 0, candidates=10**7), past(1)], 800, is_timed=False) == [100, 700]


def test_a_run_is_improved_on_its_own_puzzles_and_finds_credit_their_authors(saves, tmp_path):
    (suite := tmp_path / "suite").write_text("own 30\n")
    played = wbench.evaluate("sums", suite=suite, out=tmp_path / "played")
    suite.unlink()
    improve(played.path, steps=24, out=tmp_path / "once")
    found = improve(tmp_path / "once", out=tmp_path / "twice")
    assert min(score["largest"] for score in found["own"].after) == 10
    for name in ("once", "twice"):
        lineage = wbench.Run(tmp_path / name).results[0].records["lineage"]
        assert {origin["author"] for each in lineage for origin in each["origins"]} == {"whole"}
    assert wbench.compare(wbench.Run(tmp_path / "twice"), played)["best_largest"].difference.mean == -20


def test_puzzles_outside_the_suite_count_in_its_size(saves, tmp_path):
    (suite := tmp_path / "suite").write_text("".join(f"own{number} {number}\n" for number in range(30, 35)))
    improve(
        wbench.evaluate("sums", suite=suite, out=tmp_path / "played").path, steps=24, out=tmp_path / "run"
    )
    assert "5 of 9 puzzles" in wbench.leaderboard("sums", [wbench.Run(tmp_path / "run")]).tables[0].title


def test_bad_starts_are_reported_and_harm_nothing(saves, tmp_path, caplog):
    (saves / "wrong.txt").write_text("SUM 12 = 5")
    (saves / "void.txt").write_text("SUM 36 = 40 + -4")
    (saves / "p.1.binary.txt").write_bytes(b"\xff\xfe\x00")
    found = improve(saves, out=tmp_path / "run")
    assert (len(found["p.1"].after), found["p.3"].after, found["p.3"].candidates) == (3, (), 0)
    assert all(name in caplog.text for name in ("wrong.txt", "void.txt", "p.1.binary.txt"))


def test_a_bug_in_a_search_costs_only_its_puzzle(saves, cli, tmp_path):
    (tmp_path / "suite").write_text("buggy 12\nsound 24\n")
    done = cli("improve", saves, "--game", "sums", "--suite", "suite", "--steps", 3000, "--json")
    assert done.exit_code == 1
    assert [(row["error"], len(row["after"])) for row in done.rows] == [
        ("RuntimeError: a bug in the search", 1),
        (None, 2),
    ]


def test_an_interrupt_keeps_what_was_verified_and_the_same_folder_goes_on(saves, tmp_path):
    def interrupt(progress):
        if progress.stage == "checking finds":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        improve(saves, jobs=1, watcher=interrupt, out=tmp_path / "run")
    kept = [verdict.score for verdict in wbench.Run(tmp_path / "run").results[0].verdicts]
    assert len(kept) > 1
    again = improve(saves, puzzles=["p.1"], steps=1, out=tmp_path / "run")["p.1"]
    assert (points(again.before), sorted(points(again.after))) == ([(1, 12)], sorted(points(kept)))
    assert [result.puzzle for result in wbench.Run(tmp_path / "run").results] == ["p.1", "p.2"]


def test_only_a_searchs_folder_goes_on(saves, tmp_path):
    played = wbench.evaluate("sums", out=tmp_path / "played")
    with pytest.raises(wbench.UsageError, match="no search"):
        improve(played.path, out=played.path)
    assert wbench.Run(played.path).results == played.results


def test_a_game_without_a_search_says_so(sums, tmp_path):
    (tmp_path / "a.txt").write_text("SUM 12 = 12")
    with pytest.raises(wbench.UsageError, match="sums has no search"):
        improve(tmp_path / "a.txt", out=tmp_path / "run")


def test_an_agents_search_is_a_variant_and_repeats_on_resuming():
    plain, game, log = searchable.Sums(), searchable.Sums(search=True), []
    spec = wbench.EpisodeSpec(game, game.puzzles("default")[1])
    assert "improve" not in [
        tool.name for tool in wbench.Episode(wbench.EpisodeSpec(plain, spec.puzzle)).tools
    ]
    episode = wbench.Episode(spec, log.append)
    assert game.variant == "search" and episode.call("improve").is_error
    episode.call("submit", {"terms": [24]})
    assert "saved 2 better" in episode.call("improve", {"steps": 2000}).text
    assert wbench.Episode(spec, events=log).call("get_best") == episode.call("get_best")


def test_the_conformance_check_tests_a_search(saves, monkeypatch):
    def problem():
        return next(each.problem for each in wbench.check("sums") if each.check == "search")

    assert problem() is None
    monkeypatch.setattr(searchable.SumSearch, "refute", lambda *_: None)
    assert problem() == "A find stays after it is refuted."


def test_an_agent_computes_off_the_event_loop(play_with):
    threads = []

    async def play(seat):
        threads.extend([threading.current_thread(), await seat.compute(threading.current_thread)])

    play_with(play, limit=1)
    assert threads[0] is not threads[1]


def test_the_finds_are_named_and_the_progress_ends_on_the_same_counts(saves, cli):
    (saves / "c.txt").write_text("SUM 36 = 9 + 9 + 8 + 10")
    rows = cli("improve", saves, "--steps", 3000, "--out", "run", "--json").rows
    about = {
        "score": {"terms": 2, "largest": 6},
        "is_new": True,
        "start": str(saves / "a.txt"),
        "records": [],
    }
    assert rows[0]["finds"][0] == {"file": "solutions/p.1/p.1.2-6.txt", **about}
    done = cli("improve", saves, "--steps", 9, "--out", "run")
    assert "record in largest: run/solutions/p.3/p.3.4-9.txt" in done.stdout
    assert cli(*done.stdout.rpartition("changed: wbench ")[2].split()).stdout.startswith(
        "sums p.3: 4/10 -> 4/9"
    )
    finds, new = (sum(len(row[key]) for row in rows) for key in ("finds", "new"))
    assert f"100%, {finds} finds, {new} verified new points" in done.stderr
    assert f"{finds} solutions" in done.stdout and f"{new} points" in done.stdout


def test_only_what_the_search_gained_over_everyone_is_a_record(saves, tmp_path, monkeypatch):
    (saves / "c.txt").write_text("SUM 36 = 9 + 9 + 9 + 9")
    (saves / "d.txt").write_text("SUM 48 = 12 + 12 + 11 + 13")
    points = {"Elder": {"p.4": ({"terms": 5, "largest": 10},)}}
    monkeypatch.setattr(
        searchable.Sums, "published", lambda _: wbench.Published("A paper", "default", points)
    )
    found = improve(saves, out=tmp_path / "run")
    assert (found["p.3"].new, found["p.3"].records) == ((), ())
    assert (len(found["p.4"].new), found["p.4"].records) == (1, ())


def test_going_on_verifies_nothing_again_unless_the_game_has_changed(saves, tmp_path, monkeypatch):
    improve(saves, out=tmp_path / "run")
    confirmed = []
    monkeypatch.setattr(
        searchable.Sums, "confirm", lambda _, puzzle, s, verdict: confirmed.append(s) or verdict
    )
    improve(saves, puzzles=["p.1"], out=tmp_path / "run")
    assert not confirmed
    monkeypatch.setattr(searchable.Sums, "version", "2", raising=False)
    for puzzle in ("p.2", "p.1", "p.1"):
        improve(saves, puzzles=[puzzle], steps=1, out=tmp_path / "run")
    assert confirmed.count((6, 6)) == 1


@attrs.frozen
class Faraway(wbench.Executor):
    """Its workers get copies and give copies back, as a cluster's do."""

    name = "faraway"

    def open(self, game, agent):
        raise NotImplementedError

    def open_workers(self, jobs):
        def submit(*call):
            work, *arguments = pickle.loads(pickle.dumps(call))
            (result := Future()).set_result(pickle.loads(pickle.dumps(work(*arguments))))
            return result

        return contextlib.nullcontext(SimpleNamespace(submit=submit, jobs=3))


@pytest.fixture
def islands(saves, plugin, monkeypatch):
    """Gives the starts of each search that is begun."""

    class Hooks:
        @wbench.hookimpl
        def wbench_executors(self):
            return [Faraway]

    def start_search(self, puzzle, starts, seed, known):
        begun.append([start.solution for start in starts])
        return searchable.SumSearch(puzzle, starts, seed)

    begun = []
    plugin(Hooks())
    monkeypatch.setattr(sharing, "_ISLAND_STEPS", 24)
    monkeypatch.setattr(searchable.Sums, "start_search", start_search)
    for name, terms in {"a": "48", "b": "45 + 1 + 1 + 1", "c": "44 + 1 + 1 + 1 + 1"}.items():
        (saves / f"{name}.txt").write_text(f"SUM 48 = {terms}")
    return begun


def test_islands_trade_their_finds_and_neither_jobs_nor_the_executor_changes_them(islands, saves, tmp_path):
    def found(name, **settings):
        [each] = wbench.improve(saves, steps=96, out=tmp_path / name, **settings)
        return each.finds, each.candidates

    alone = found("one", jobs=1)
    assert [len(starts) for starts in islands[:4]] == [3] * 4 and len(islands[4]) > 3
    assert alone == found("many", jobs=4) == found("far", executor="faraway")
    assert alone[0] and not wbench.audit(tmp_path / "far")[0].differences


def test_a_search_that_cannot_travel_is_refused(islands, saves, tmp_path, monkeypatch):
    monkeypatch.setattr(searchable.SumSearch, "__reduce__", None)
    with pytest.raises(wbench.UsageError, match="cannot be pickled"):
        improve(saves, executor="faraway", out=tmp_path / "run")


def test_under_seconds_one_puzzle_gets_an_island_for_each_job():
    assert [sharing.Allowance.of(30, True, puzzles, 8).islands for puzzles in (1, 3, 9)] == [8, 3, 1]

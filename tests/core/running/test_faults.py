"""After each fault, no logged reply is asked for again and the results are those of an undisturbed run."""

import errno
import os
import random
import signal
from collections import Counter

import pytest

import wbench
from tests.core.agents import outcomes, requests
from tests.processes import started, wait_until
from wbench._store import files, folder


@pytest.fixture
def undisturbed(thinker, tmp_path):
    return wbench.evaluate("sums", "thinker", turn_seconds=1, out=tmp_path / "undisturbed")


def eval_in_process(tmp_path, delay):
    options = ["-a", f"bill={tmp_path / 'bill'}", "-a", f"delay={delay}", "--turn-seconds", 1, "--jobs", 2]
    arguments = ["eval", "--game", "sums", "--agent", "thinker", *options, "--out", tmp_path / "run"]
    return started("tests.core.agents", *arguments)


def logged_replies(path):
    run = wbench.Run(path)
    turns = {r.puzzle: sum(event.kind == "turn" for event in run.events(r.episode)) for r in run.results}
    return {(puzzle, str(parts)) for puzzle, count in turns.items() for parts in range(1, count + 1)}


@pytest.mark.parametrize("seed", range(3))
def test_kill_9(undisturbed, tmp_path, seed):
    bill, moment = tmp_path / "bill", random.Random(seed).randrange(1, 14)
    with eval_in_process(tmp_path, 0.03) as process:
        wait_until(lambda: len(requests(bill)) >= moment, process)
    logged, before = logged_replies(tmp_path / "run"), len(requests(bill))
    [run] = wbench.resume(tmp_path / "run")
    assert not logged & set(requests(bill)[before:])
    assert outcomes(run) == outcomes(undisturbed)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_prints_the_resume_command_and_a_second_writer_is_refused(thinker, tmp_path, stop):
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # As a script's background job inherits it.
    with eval_in_process(tmp_path, 1000) as process:
        signal.signal(signal.SIGINT, usual)
        wait_until(lambda: requests(tmp_path / "bill"), process)
        with pytest.raises(wbench.UsageError, match="Another process"):
            wbench.resume(tmp_path / "run")
        process.send_signal(stop)
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert said.endswith(f"Interrupted. Resume with: wbench resume {tmp_path / 'run'}\n")
    assert wbench.Run(tmp_path / "run").unfinished == 4


@pytest.fixture
def finished(tmp_path):
    """A finished run's folder, one of its logs, and its bill."""
    bill = tmp_path / "bill"
    path = wbench.evaluate(
        "sums", "thinker", agent_options={"bill": bill}, turn_seconds=1, out=tmp_path / "run"
    ).path
    return path, path / "episodes/p.4.0.jsonl", bill


def test_a_log_torn_at_any_line(undisturbed, finished):
    path, log, bill = finished
    lines = log.read_bytes().splitlines(keepends=True)
    for kept in range(len(lines)):
        log.write_bytes(b"".join(lines[:kept]) + lines[kept][:20])
        os.truncate(path / "results.jsonl", (path / "results.jsonl").stat().st_size - 5)
        bill.unlink(missing_ok=True)
        assert outcomes(wbench.resume(path)[0]) == outcomes(undisturbed)
        assert len(requests(bill)) == sum(b'"kind": "turn"' in line for line in lines[kept:])


def test_a_reply_that_lacks_only_its_line_feed_is_not_asked_for_again(undisturbed, finished):
    path, log, bill = finished
    log.write_bytes(b"\n".join(log.read_bytes().splitlines()[:2]))
    (path / "results.jsonl").write_text("")
    bill.unlink()
    assert outcomes(wbench.resume(path)[0]) == outcomes(undisturbed)
    assert requests(bill) == [("p.4", "2"), ("p.4", "3"), ("p.4", "4")]


@pytest.mark.parametrize("room", [9, 30, 58])
def test_a_full_disk(undisturbed, tmp_path, monkeypatch, room):
    append, writes = files.append_line, Counter()

    def append_until_full(path, line):
        writes["all"] += 1
        if writes["all"] > room:
            append(path, line[:7])
            with files.writing(path):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        append(path, line)

    with monkeypatch.context() as patch, pytest.raises(wbench.UsageError, match="No space left") as stop:
        patch.setattr(folder, "append_line", append_until_full)
        wbench.evaluate("sums", "thinker", turn_seconds=1, out=tmp_path / "run")
    assert "wbench resume" in stop.value.__notes__[0]
    assert outcomes(wbench.resume(tmp_path / "run")[0]) == outcomes(undisturbed)


def test_a_provider_fault_keeps_the_frontier_and_can_be_continued(undisturbed, tmp_path):
    (outage := tmp_path / "outage").touch()
    options = {"outage": outage, "bill": tmp_path / "bill"}
    run = wbench.evaluate("sums", "thinker", agent_options=options, turn_seconds=1, out=tmp_path / "run")
    assert {(r.ending, r.error, len(r.submissions)) for r in run.results} == {
        ("fault", "The provider is down.", 2)
    }
    outage.unlink()
    [run] = wbench.resume(run.path)
    assert outcomes(run) == outcomes(undisturbed)
    assert (len(requests(tmp_path / "bill")), run.summary()["resumes"]) == (16, 4)
    assert len((run.path / "results.jsonl").read_text().splitlines()) == 4


def test_an_observer_that_raises(undisturbed, plugin, tmp_path, caplog):
    seen = []

    class Observer:
        @wbench.hookimpl
        def wbench_on_event(self, event):
            seen.append(event.kind)
            raise RuntimeError("broken")

    plugin(Observer())
    run = wbench.evaluate("sums", "thinker", turn_seconds=1, out=tmp_path / "run")
    assert outcomes(run) == outcomes(undisturbed)
    assert seen.count("end") == 4 and caplog.text.count("RuntimeError: broken") == 1


def test_a_scorer_that_raises(undisturbed, plugin, tmp_path, caplog):
    class Fragile(wbench.Scorer):
        name = "fragile"

        def metrics(self, game):
            return [wbench.Metric("inverse")]

        def score_episode(self, game, puzzle, result):
            return {"inverse": 1 / (puzzle.data["target"] - 24)}

        @wbench.hookimpl
        def wbench_scorers(self):
            return [self]

    expected = undisturbed.summary()["metrics"]
    plugin(Fragile())
    run = wbench.evaluate("sums", "thinker", turn_seconds=1, out=tmp_path / "run")
    assert run.summary()["metrics"] == expected
    assert caplog.text.count("'fragile' is left out") == 1

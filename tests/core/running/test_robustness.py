"""What is written can be read back, and the system's limits are met before a run starts."""

import os
import subprocess
import sys

import numpy as np
import pytest

import wbench
from tests.processes import ROOT
from wbench._store import files, folder


def test_numpys_numbers_are_plain_numbers(play_with):
    async def ask():
        return wbench.Turn(usage=wbench.Usage(np.int64(3), cost_usd=np.float32(0.5)), state=np.arange(2))

    async def play(seat):
        await seat.turn(ask)
        await seat.call("edit", {"terms": np.array([6, 6])})
        await seat.call("run")
        await seat.call("edit", {"terms": (np.int8(12),)})

    run = play_with(play, limit=1)
    assert (run.errors, len(run.results[0].submissions), run.usage.input_tokens) == (0, 2, 3)


@pytest.mark.parametrize("terms", [object(), 10**5000, {(1, 2): 3}], ids=["object", "huge", "keys"])
def test_arguments_that_are_no_json_are_a_bad_move(play_with, terms):
    [result] = play_with(lambda seat: seat.call("edit", {"terms": terms}), limit=1).results
    assert (result.error, result.refused_calls) == (None, {"edit": 1})


def test_a_record_past_the_limit_of_a_line_is_read_back(play_with, monkeypatch):
    for module in (files, folder):
        monkeypatch.setattr(module, "MAX_BYTES", 10_000)
    texts = []

    async def ask():
        return wbench.Turn(text="x" * 20_000)

    async def play(seat):
        texts.append((await seat.turn(ask)).text)
        raise wbench.ProviderFault("y" * 20_000)

    [run] = wbench.resume(play_with(play, limit=1).path)
    assert texts == ["x" * 20_000] * 2 and run.results[0].turns == 1
    assert run.results[0].error == "y" * 20_000


def test_a_runs_files_and_their_names_are_on_disk_before_its_first_episode(play_with, monkeypatch, tmp_path):
    synced, before_play = [], []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))

    async def play(seat):
        needed = [tmp_path, seat.run_folder, seat.run_folder / "run.json"]
        before_play.extend(path.stat().st_ino in synced for path in needed)

    play_with(play, limit=1)
    assert before_play == [True] * 3


HOLDS_FILES = """
import asyncio, os, resource, sys, wbench
from tests.core.agents import scripted
from tests.toy import Sums

resource.setrlimit(resource.RLIMIT_NOFILE, (256, int(sys.argv[1])))
barrier = asyncio.Barrier(300)

async def play(seat):
    with open(os.devnull):
        await barrier.wait()

try:
    print(wbench.evaluate(Sums(), scripted(play), repeats=75, jobs=300, out=sys.argv[2]).errors)
except wbench.UsageError as error:
    print(error)
"""


@pytest.mark.parametrize(("ceiling", "said"), [(1024, "0\n"), (256, "These jobs need 365 open files")])
def test_hundreds_of_jobs_work_or_are_refused_before_they_start(tmp_path, ceiling, said):
    command = [sys.executable, "-c", HOLDS_FILES, str(ceiling), tmp_path / "run"]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.startswith(said)
    assert (tmp_path / "run").exists() == (ceiling > 256)


CANCELLED_CALL = """
import asyncio, contextlib, gc, threading, wbench
from tests.toy import Sums, SumSession

may_fail = threading.Event()

class Slow(SumSession):
    def recap(self):
        may_fail.wait()
        raise wbench.EpisodeOver

class Game(Sums):
    def start(self, puzzle, seed):
        return Slow(self, puzzle)

async def main():
    seat = wbench.Seat(wbench.Episode(wbench.EpisodeSpec(Game(), Game().puzzles("default")[0])))
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(seat.recap(), 0.01)
    may_fail.set()
    await seat.call("run")
    gc.collect()

asyncio.run(main())
"""


def test_a_call_that_fails_after_an_interrupt_prints_nothing():
    done = subprocess.run([sys.executable, "-c", CANCELLED_CALL], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

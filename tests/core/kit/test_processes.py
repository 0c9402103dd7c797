"""Work in other processes: calls that abort or hang, and pools."""

import itertools
import os
import re
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import wbench
from wbench import kit

AMPLE = 600
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def refuse():
    raise wbench.IllegalSolution("No.", "odd", line=3)


def chatter(value):
    os.write(1, b"noise from a library\n")
    return value, sys.stdin.read()


def abort():
    os.write(2, b"first\nassertion failed\x1b[2J\n")
    os.abort()


def burn(seconds):
    began = time.process_time()
    while time.process_time() - began < seconds:
        pass


def damage():
    os.environ["DAMAGED"] = "1"


def abort_if_damaged():
    return os.abort() if "DAMAGED" in os.environ else "sound"


def test_a_child_returns_and_raises_and_is_reused():
    child = kit.isolated(os.getpid, seconds=AMPLE)
    assert kit.isolated(chatter, b"x" * 300_000, seconds=AMPLE) == (b"x" * 300_000, "")
    with pytest.raises(wbench.IllegalSolution) as caught:
        kit.isolated(refuse, seconds=AMPLE)
    assert (str(caught.value), caught.value.reason, caught.value.details) == ("No.", "odd", {"line": 3})
    assert kit.isolated(os.getpid, seconds=AMPLE) == child != os.getpid()


@posix
def test_a_crash_is_named_with_its_last_words():
    with pytest.raises(kit.ChildFailed) as caught:
        kit.isolated(abort, seconds=AMPLE)
    assert (caught.value.reason, str(caught.value)) == (
        "crash",
        r"it was ended by SIGABRT: assertion failed\x1b[2J",
    )
    with pytest.raises(kit.ChildFailed, match="status 3"):
        kit.isolated(os._exit, 3, seconds=AMPLE)


@pytest.mark.parametrize(
    "hang", [(re.fullmatch, "(a+)+b", "a" * 99), (time.sleep, AMPLE)], ids=["gil", "blocked"]
)
def test_a_hang_is_ended_and_charged(hang):
    before = kit.thread_seconds() - time.thread_time()
    with pytest.raises(kit.ChildFailed, match=r"limit of 0\.05 seconds") as caught:
        kit.isolated(*hang, seconds=0.05)
    assert caught.value.reason == "timeout"
    assert kit.thread_seconds() - time.thread_time() - before == pytest.approx(0.05, abs=0.01)


def test_the_calling_thread_is_charged_for_its_child():
    before = kit.thread_seconds()
    kit.isolated(burn, 0.1, seconds=AMPLE)
    assert kit.thread_seconds() - before >= 0.1


def test_a_call_does_not_suffer_from_an_earlier_one():
    kit.isolated(damage, seconds=AMPLE)
    assert kit.isolated(abort_if_damaged, seconds=AMPLE) == "sound"


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda n: kit.isolated(abs, -n, seconds=AMPLE), range(200))) == list(range(200))


def test_leaving_the_block_ends_workers_that_are_busy():
    with kit.Workers(2) as workers:
        assert workers.stream(abs, itertools.count(-3)).take(1) == 3
        busy = workers.submit(time.sleep, AMPLE)
    assert busy.done()


@posix
def test_a_killed_worker_gives_one_line():
    with pytest.raises(wbench.UsageError, match="worker process was killed"), kit.Workers(2) as workers:
        workers.submit(signal.raise_signal, signal.SIGKILL).result()


def test_a_given_pool_does_the_work_even_of_one_job():
    with ThreadPoolExecutor(1, "cluster") as pool, kit.Workers(1, pool) as workers:
        names = workers.stream(lambda _: threading.current_thread().name, itertools.count())
        assert names.take(1).startswith("cluster")

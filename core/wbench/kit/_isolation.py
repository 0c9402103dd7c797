"""Calls that may abort or hang, made in a child process that is kept for the next one."""

import atexit
import contextlib
import faulthandler
import functools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from wbench._contract.text import printable

_Value = TypeVar("_Value")

_WALL_SECONDS_PER_CPU_SECOND = 5
_QUOTED_LENGTH = 200
_OUTPUT_BYTES_READ = 100_000
_START = "import sys; sys.path[:] = sys.argv[1:]; from wbench.kit._isolation import _serve; _serve()"
_this_thread = threading.local()


class ChildFailed(Exception):
    """A call of `isolated` gave no answer. The message is a clause such as `it was ended by SIGABRT`."""

    def __init__(self, message: str, reason: Literal["crash", "timeout"] = "crash") -> None:
        super().__init__(message)
        self.reason = reason


def isolated(function: Callable[..., _Value], *arguments: Any, seconds: float) -> _Value:
    """Call a function in a child process, and return or raise what it does. Any thread may call this.

    The function is at the top of an importable module, and its arguments and result can be pickled. Children
    are reused, so a library that it caches is loaded once. This guards against faults, and is no sandbox.

    Args:
        seconds: The limit in CPU time, so that load changes no result. Starting the child is not counted. A
            call that blocks, and any call on Windows, is ended after five times as long by the clock.

    Raises `ChildFailed` if the child dies or runs out of time.
    """
    if seconds <= 0:
        raise ValueError("seconds must be above 0.")
    request, idle = pickle.dumps((function, arguments)), _idle_children(os.getpid())
    try:
        child = idle.pop()
    except IndexError:
        child = _Child()
    try:
        value, error = child.call(request, seconds)
    except ChildFailed as failure:
        if failure.reason == "timeout" or child.calls == 1:
            raise
        child = _Child()  # An earlier call may have done the damage.
        value, error = child.call(request, seconds)
    idle.append(child)
    if error:
        raise error
    return value  # type: ignore[no-any-return]


def thread_seconds() -> float:
    """This thread's CPU time, with that of its calls of `isolated`."""
    return time.thread_time() + _seconds_in_children()


def _seconds_in_children() -> float:
    return getattr(_this_thread, "seconds", 0.0)


def _charge(seconds: float) -> None:
    _this_thread.seconds = _seconds_in_children() + seconds


@functools.cache
def _idle_children(process_id: int) -> "deque[_Child]":
    """Keyed by process, since a forked one must not share its parent's."""
    idle: deque[_Child] = deque()

    @atexit.register
    def close_all() -> None:
        while idle and os.getpid() == process_id:
            idle.pop().close()

    return idle


class _Child:
    def __init__(self) -> None:
        self.calls = 0
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            process_group=0 if os.name == "posix" else None,  # Ctrl-C must not look like a crash.
        )

    def call(self, request: bytes, seconds: float) -> tuple[Any, Exception | None]:
        """The function's value or error. If this raises, the child is closed."""
        self.calls += 1
        try:
            try:
                self._output.seek(0)
                self._output.truncate()
                pickle.dump((request, seconds), self._process.stdin)
                self._process.stdin.flush()
                reply, used = pickle.load(self._process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                raise self._failure(seconds) from None
            _charge(used)
            return pickle.loads(reply)  # type: ignore[no-any-return]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._process.kill()
        self._output.close()
        with contextlib.suppress(OSError), self._process:  # Closes its pipes and waits for it.
            pass

    def _failure(self, seconds: float) -> ChildFailed:
        status = self._process.wait()
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_BYTES_READ))
        output = self._output.read().decode(errors="replace")
        cause = {-each: each.name for each in signal.Signals}.get(status)
        if cause == "SIGPROF" or (status == 1 and "Timeout (" in output):  # The words are faulthandler's.
            _charge(seconds)
            return ChildFailed(f"it ran past the limit of {seconds:g} seconds", "timeout")
        ending = f"it was ended by {cause}" if cause else f"it stopped with status {status}"
        last_line = printable(output.strip().rpartition("\n")[2].strip()[:_QUOTED_LENGTH])
        return ChildFailed(f"{ending}: {last_line}" if last_line else ending)


def _serve() -> None:
    """Answer the parent until it closes the pipe. A library that reads or prints cannot reach that pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_answer(*pickle.load(requests)), replies)
            replies.flush()


def _answer(request: bytes, seconds: float) -> tuple[bytes, float]:
    began = None
    try:
        function, arguments = pickle.loads(request)  # Its imports are off the clock.
        began = time.process_time()
        _set_deadline(seconds)
        reply = pickle.dumps((function(*arguments), None))
    except Exception as error:
        error.add_note(f"In the child process:\n{traceback.format_exc()}")
        reply = pickle.dumps((None, error))
    _set_deadline(0)
    return reply, 0.0 if began is None else time.process_time() - began


def _set_deadline(seconds: float) -> None:
    """0 lifts it. Both timers end the process without the GIL, and without a parent that may be gone."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    if seconds:
        faulthandler.dump_traceback_later(seconds * _WALL_SECONDS_PER_CPU_SECOND, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()

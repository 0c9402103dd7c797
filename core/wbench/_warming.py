"""Compiling kernels side by side. numba compiles on one thread, so other processes fill its cache on disk."""

import contextlib
import functools
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence

from wbench._contract.cpus import cpu_count

WarmUp = Callable[[], object]

_MAX_HELPERS = 3  # Each takes some hundreds of megabytes.
_HELPER = f"import pickle, sys; sys.path = pickle.load(sys.stdin.buffer); import {__name__} as w; w._serve()"


class _Helpers(threading.local):
    """Those of the outermost `side_by_side` on a thread."""

    is_busy = False
    start: Callable[[], None] | None = None


_helpers = _Helpers()


def side_by_side(*warm_ups: WarmUp) -> None:
    """Call functions that each make some kernels compile, with the slowest first.

    All are called here, in order. If a kernel is not on disk yet, a process on each spare CPU also calls
    them, from the last one backwards, and no kernel is compiled twice. So they must do nothing else that
    matters. Those that cannot be pickled are only called here.
    """
    with contextlib.ExitStack() as running:
        if len(warm_ups) > 1 and not _helpers.is_busy:
            _helpers.is_busy = True
            _helpers.start = functools.partial(_start_helpers, warm_ups[:0:-1], running)
            running.callback(vars(_helpers).clear)
        for warm_up in warm_ups:
            warm_up()


def begin_compiling(package: str) -> None:
    """A kernel of this package was not on disk."""
    _announce(package)
    start, _helpers.start = _helpers.start, None
    if start:
        start()


@functools.cache
def _announce(package: str) -> None:
    logging.getLogger("wbench").info("Compiling the kernels of %s. They are kept for later runs.", package)


def _start_helpers(warm_ups: Sequence[WarmUp], running: contextlib.ExitStack) -> None:
    """A helper that fails only costs time: this process then meets the same error, or does the work."""
    pickled = []
    for warm_up in warm_ups:
        with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
            pickled.append(pickle.dumps(warm_up))
    count = min(cpu_count() - 1, len(pickled), _MAX_HELPERS)
    for index in range(count):
        with contextlib.suppress(OSError):
            helper = subprocess.Popen(
                [sys.executable, "-P", "-c", _HELPER],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            running.callback(helper.wait)
            running.callback(helper.kill)
            assert helper.stdin
            with helper.stdin:
                helper.stdin.write(pickle.dumps(sys.path) + pickle.dumps(pickled[index::count]))


def _serve() -> None:
    _helpers.is_busy = True
    for warm_up in pickle.load(sys.stdin.buffer):
        with contextlib.suppress(Exception):
            pickle.loads(warm_up)()
    os._exit(0)  # Taking the compiler's objects apart would keep a CPU busy for nothing.

"""Work in Python on several cores or machines, with results that do not depend on their number."""

import contextlib
import functools
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, Generic, TypeVar

from wbench._contract.cpus import cpu_count
from wbench._contract.errors import UsageError

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

_MAX_PROCESSES_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.


class Workers:
    """Processes, for a `with` block. One job means this process alone, and None one for each CPU.

    The processes import the main script again, so a script guards its work with `if __name__ == "__main__"`.

    Args:
        pool: Does the work in place of this machine's processes, as a cluster does. Its owner closes it.

    Attributes:
        jobs: How many calls can run at once.
    """

    def __init__(self, jobs: int | None, pool: Executor | None = None) -> None:
        self.jobs = jobs or cpu_count()
        self._pool = pool
        self._closing = contextlib.ExitStack()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.close()
        if isinstance(error, BrokenExecutor):
            raise UsageError("A worker process was killed. If memory ran out, give fewer --jobs.") from None

    def submit(self, work: Callable[..., _Value], *arguments: Any) -> Future[_Value]:
        """Start a call that can be pickled in another process, even with one job."""
        if self._pool is None:
            self._pool = self._closing.enter_context(_local_pool(self.jobs))
        return self._pool.submit(work, *arguments)

    def stream(self, work: Callable[[_Item], _Value], items: Iterator[_Item]) -> "Stream[_Value]":
        """The results of a function that can be pickled, in the order of endless items."""
        if self.jobs == 1 and self._pool is None:
            return Stream(lambda: functools.partial(work, next(items)), 1)
        return Stream(lambda: self.submit(work, next(items)).result, self.jobs)


class Stream(Generic[_Value]):
    """Results in order. As many as there are jobs are worked on ahead."""

    def __init__(self, submit_next: Callable[[], Callable[[], _Value]], jobs: int) -> None:
        self._submit_next, self._jobs = submit_next, jobs
        self._pending: deque[Callable[[], _Value]] = deque()

    def prepare(self, wanted: int) -> None:
        """Start on the next results, of which no more than `wanted` are known to be needed."""
        while len(self._pending) < min(wanted, self._jobs):
            self._pending.append(self._submit_next())

    def take(self, wanted: int) -> _Value:
        """The next result. `wanted` counts this one too."""
        self.prepare(max(1, wanted))
        return self._pending.popleft()()


@contextlib.contextmanager
def _local_pool(jobs: int) -> Iterator[Executor]:
    """Its processes end as soon as our end of a pipe closes: when the block is left, or we are killed."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if sys.platform == "win32":
        jobs = min(jobs, _MAX_PROCESSES_ON_WINDOWS)
    context = multiprocessing.get_context("spawn")
    their_end, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, _follow_parent, (their_end,))
    try:
        yield pool
    finally:
        our_end.close()
        pool.shutdown(cancel_futures=True)
        their_end.close()


def _follow_parent(pipe: Any) -> None:
    def end_with_pipe() -> None:
        with contextlib.suppress(EOFError, OSError):
            pipe.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # An interrupt is the parent's to handle.
    threading.Thread(target=end_with_pipe, daemon=True).start()

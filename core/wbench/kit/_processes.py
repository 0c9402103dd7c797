"""Work in Python on several cores, with results that do not depend on their number."""

import contextlib
import functools
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from wbench._contract.cpus import cpu_count

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


class Workers:
    """Processes, for a `with` block. One job means this process alone, and None one for each CPU.

    The processes import the main script again, so a script guards its work with `if __name__ == "__main__"`.
    """

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs or cpu_count()
        self._closing = contextlib.ExitStack()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def stream(self, work: Callable[[_Item], _Value], items: Iterator[_Item]) -> "Stream[_Value]":
        """The results of a function that can be pickled, in the order of endless items."""
        return Stream(lambda: self._submit(work, next(items)), self._jobs)

    def _submit(self, work: Callable[[_Item], _Value], item: _Item) -> Callable[[], _Value]:
        return functools.partial(work, item) if self._jobs == 1 else self._pool.submit(work, item).result

    @functools.cached_property
    def _pool(self) -> Any:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), _follow_parent)
        self._closing.callback(_stop, pool)
        return pool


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


def _follow_parent() -> None:
    """Leave an interrupt to the parent, and end with it even if it is killed."""
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _stop(pool: Any) -> None:
    for process in list(pool._processes.values()):  # Python before 3.14 has no call that ends them.
        process.terminate()
    pool.shutdown(cancel_futures=True)

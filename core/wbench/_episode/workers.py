"""One thread per CPU for tools and verification, shared by every episode of the process."""

import asyncio
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from wbench._contract.cpus import cpu_count

_Value = TypeVar("_Value")


def off_loop(work: Callable[[], _Value]) -> asyncio.Future[_Value]:
    return asyncio.get_running_loop().run_in_executor(_pool(os.getpid()), work)


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child does not inherit the threads."""
    return ThreadPoolExecutor(cpu_count(), thread_name_prefix="wbench")

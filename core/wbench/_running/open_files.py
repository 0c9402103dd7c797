"""The system's limit on open files, which is 256 by default on macOS. Each request holds a socket."""

import contextlib
import sys
from collections.abc import Iterable

from wbench._contract.errors import UsageError
from wbench._episode.executor import LocalExecutor
from wbench._running.plan import Plan

_OWN_FILES = 64
_MARGIN = 8  # An agent may have several requests of an episode in flight.


def reserve_open_files(plans: Iterable[Plan]) -> None:
    """Raise this process's limit for the runs' jobs, or refuse them before they start."""
    if sys.platform == "win32":
        return
    import resource

    files = [(plan.executor, plan.episodes_at_once * plan.agent.files_per_job + 1) for plan in plans]
    needed = _OWN_FILES + sum(count for executor, count in files if isinstance(executor, LocalExecutor))
    ample = _OWN_FILES + _MARGIN * sum(count for _, count in files)  # A local cluster inherits the limit.
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed == resource.RLIM_INFINITY:
        return
    for wanted in (needed, ample if ceiling == resource.RLIM_INFINITY else min(ample, ceiling)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))
            allowed = max(allowed, wanted)
    if allowed < needed:
        raise UsageError(
            f"These jobs need {needed:,} open files, and the system allows {allowed:,}. "
            "Lower --jobs, or raise the hard limit (ulimit -Hn)."
        )

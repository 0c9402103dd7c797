"""What a child process costs."""

import os
import subprocess
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def cost_of(*command: object, stderr: int | None = None) -> Cost:
    """Run a command that must succeed, without its output. Its peak is never below this process's own."""
    words = list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=stderr) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(words)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

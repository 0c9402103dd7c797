"""What a child process costs.

A child inherits its parent's peak memory, so this file also runs as the small parent that measures it.
"""

import os
import subprocess
import sys
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def cost_of(*command: object, stderr: int | None = None) -> Cost:
    """Run a command that must succeed, without its output."""
    words = list(map(str, command))
    done = subprocess.run([sys.executable, "-I", __file__, *words], stdout=subprocess.PIPE, stderr=stderr)
    if done.returncode:
        raise SystemExit(f"Failed: {' '.join(words)}")
    return Cost(*map(float, done.stdout.split()))


if __name__ == "__main__":
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    sys.exit(status != 0)

"""Runs one of this folder's `run_` scripts in a process of its own.

Each reads one JSON request from standard input, writes one JSON reply, and imports nothing from wbench.
"""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_QUOTED_LENGTH = 200


class ChildFailed(Exception):
    """The script replied with an error, or died."""


def run_script(script: str, request: Mapping[str, Any], seconds: float | None = None) -> dict[str, Any]:
    try:
        done = subprocess.run(
            [sys.executable, "-P", str(Path(__file__).with_name(f"{script}.py"))],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise ChildFailed(f"it ran past the limit of {seconds:.0f} seconds") from None
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()
        raise ChildFailed(f"it stopped with status {done.returncode}: {last_line[:_QUOTED_LENGTH]}")
    reply: dict[str, Any] = json.loads(done.stdout)
    if "error" in reply:
        raise ChildFailed(reply["error"])
    return reply

"""A program under bubblewrap: it sees the machine as its user does, but for the paths that are covered."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from wbench import UsageError

# Without capabilities it cannot lift a cover. With a process table of its own it cannot go round one by way
# of another process's /proc/PID/root, cwd or fd, nor read wbench's command line and memory.
_ISOLATION = (
    *("--dev-bind", "/", "/"),
    *("--unshare-user-try", "--cap-drop", "ALL"),
    *("--unshare-pid", "--proc", "/proc"),
    *("--new-session", "--die-with-parent"),
)
# Root without capabilities cannot make a user namespace. Under another number it has the same files, and can.
_AS_NOBODY = ("--uid", "65534")
_ERROR_PREFIX = "bwrap: "


def why_unavailable() -> str | None:
    """Bubblewrap is tried, since many containers and some systems forbid the namespaces that it needs."""
    if not (bubblewrap := shutil.which("bwrap")):
        return "bubblewrap is not installed"
    return None if _works(bubblewrap, *_ISOLATION) else "bubblewrap does not work here"


def launcher(covered: Iterable[Path], program: Path, folder: Path, nests_a_sandbox: bool) -> list[str]:
    """The words that go before the command line of a program that starts in `folder`."""
    if not (bubblewrap := shutil.which("bwrap")):
        raise UsageError("This run needs bubblewrap, which is not installed where its episodes are played.")
    words = [bubblewrap, *_ISOLATION, "--chdir", str(folder)]
    if nests_a_sandbox and os.geteuid() == 0 and _works(bubblewrap, *_ISOLATION, *_AS_NOBODY):
        words += _AS_NOBODY
    for path in _outermost(covered):
        if program.resolve().is_relative_to(path):
            raise UsageError(f"The program lies in {path}, which holds answers and is hidden. Move it.")
        if folder.resolve().is_relative_to(path):
            raise UsageError(
                f"The program would start in {path}, which holds answers and is hidden. "
                "Start in another folder, or add -a scratch=true."
            )
        if path.is_dir():  # Read-only, or what the program wrote there would be lost without a word.
            words += ["--tmpfs", str(path), "--remount-ro", str(path)]
        else:
            words += ["--ro-bind", "/dev/null", str(path)]
    return words


def process_group(info: str) -> int | None:
    """The program's process group, from what bubblewrap has written to its `--info-fd` so far."""
    try:
        return int(json.loads(info)["child-pid"])
    except ValueError:
        return None


def failure_to_start(output: str) -> str | None:
    """Bubblewrap's own complaint, if that is all the output there is."""
    is_own = output.startswith(_ERROR_PREFIX) and "\n" not in output
    return output.removeprefix(_ERROR_PREFIX) if is_own else None


def _works(*launcher: str) -> bool:
    trial = subprocess.run([*launcher, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True)
    return trial.returncode == 0


def _outermost(paths: Iterable[Path]) -> list[Path]:
    real = {path.resolve() for path in paths if path.exists()}
    return sorted(path for path in real if real.isdisjoint(path.parents))

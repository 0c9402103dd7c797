"""What a user waits for: each game's first use, a later use, a first search, and verifying an archive.

    python -m benchmarks.waits [DATA] [--beside PYTHON] [--repeats 1]

DATA has the folders tis100/archive and spacechem/archive. PYTHON is that of an environment with another
release of wbench, which then takes turns with this one. Kernels compile into an empty cache, and each figure
is the best of the repeats. Wall times need idle cores.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from wbench_spacechem import SpaceChem
from wbench_tis100 import Tis100

GAMES = ("sparc", "reaction_lab", "tis100", "spacechem")
STARTS = {"tis100": Tis100.examples / "21340.txt", "spacechem": SpaceChem.examples / "sensing_3.txt"}


class Wait(NamedTuple):
    wall: float
    cpu: float  # With that of the processes that compile beside the command.

    def __str__(self):
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU)"


def wait_for(python, folder, *arguments):
    """Run a command in a folder, which also holds its kernels and Python's bytecode."""
    command = [python, "-m", "wbench", *map(str, arguments), "--json"]
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    folder.mkdir(exist_ok=True)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:  # The status says nothing: an archive may hold a solution that fails.
        raise SystemExit(done.stderr)
    return Wait(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def cases(data):
    """Each is its title, the name of its cache, and its command."""
    for game in GAMES:
        for use in ("first", "later"):
            yield f"{game}, {use} episode", game, ["eval", "--game", game, "--limit", 1, "--out", use]
    for game, start in STARTS.items():
        yield f"{game}, first improve", f"{game}-search", ["improve", start, "--steps", 100, "--out", "run"]
        if data:
            yield f"{game}, the archive", game, ["verify", "--game", game, data.resolve() / game / "archive"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    pythons = [sys.executable, *([arguments.beside.absolute()] if arguments.beside else [])]
    with tempfile.TemporaryDirectory() as scratch:
        for side, python in enumerate(pythons):  # An installed package has its bytecode.
            wait_for(python, Path(scratch, f"bytecode-{side}"), "eval", "--game", "sparc", "--limit", 1)
        for title, cache, command in cases(arguments.data):
            rounds = [
                [
                    wait_for(python, Path(scratch, f"{cache}-{side}-{repeat}"), *command)
                    for side, python in enumerate(pythons)
                ]
                for repeat in range(arguments.repeats)
            ]
            ours, *others = map(min, zip(*rounds, strict=True))
            beside = [f", which is {ours.wall / other.wall:.2f} of {other}" for other in others]
            print(f"{title}: {ours}", *beside, sep="", flush=True)


if __name__ == "__main__":
    main()

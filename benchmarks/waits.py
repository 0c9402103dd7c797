"""What a user waits for: each game's first use, a later use, a first search, and verifying an archive.

    python -m benchmarks.waits DATA

DATA has the folders tis100/archive and spacechem/archive. Kernels compile into an empty cache.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wbench_spacechem import SpaceChem
from wbench_tis100 import Tis100

GAMES = ("sparc", "reaction_lab", "tis100", "spacechem")
STARTS = {"tis100": Tis100.examples / "21340.txt", "spacechem": SpaceChem.examples / "sensing_3.txt"}


def wait_for(*arguments):
    """Describe the time that a command takes, and count the lines that it prints."""
    command = [sys.executable, "-m", "wbench", *map(str, arguments), "--json"]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:  # The status says nothing: an archive may hold a solution that fails.
        raise SystemExit(done.stderr)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{wall:.1f} s ({cpu:.1f} s of CPU)", len(done.stdout.splitlines())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, "kernels"))
        for game in GAMES:
            first, later = (
                wait_for("eval", "--game", game, "--limit", 1, "--out", Path(folder, game, name))[0]
                for name in ("first", "later")
            )
            print(f"{game}, one episode: first {first}, later {later}", flush=True)
        for game, start in STARTS.items():
            os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, f"{game}-kernels"))
            took, _ = wait_for("improve", start, "--steps", 100, "--out", Path(folder, game, "search"))
            print(f"{game}, first improve: {took}", flush=True)
        os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, "kernels"))
        for game in STARTS:
            took, count = wait_for("verify", "--game", game, data / game / "archive")
            print(f"{game}, {count:,} solutions: {took}", flush=True)


if __name__ == "__main__":
    main()

"""SpaceChem's speed beside schem, and the memory and Ctrl-C response of a long run.

    python -m benchmarks.spacechem SCHEM_PYTHON BENCH_SET_TSV LONG_EXPORT

The table lists exports by `path`, relative to itself. Those with a `precog_cpu_s` also time the
precognition check. Both sides start from the export's text, with the level already decoded.
"""

import argparse
import csv
import functools
import math
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean

from benchmarks.children import cost_of
from benchmarks.spacechem_peer import Peer, best_cpu_seconds
from wbench import Checks, verify_text
from wbench_spacechem import SpaceChem

ROUNDS = 3


def compare(peer, paths, precognition):
    game = SpaceChem()
    game.warm_up()
    puzzles = {puzzle.id: puzzle for puzzle in game.known_puzzles()}
    checks = Checks(quick=not precognition)
    print(f"\n{'precognition' if precognition else 'run':45} {'schem ms':>10} {'wbench ms':>10} {'ratio':>7}")
    times = []
    for path in paths:
        text, puzzle = path.read_text("utf-8"), puzzles[path.parent.name]
        work = functools.partial(verify_text, game, puzzle, text, checks)
        theirs = ours = math.inf
        for _ in range(ROUNDS):  # Taking turns lets both sides meet the same load on the machine.
            their_seconds, expected = peer.ask("measure", text=text, precognition=precognition)
            our_seconds, verdict = best_cpu_seconds(work)
            theirs, ours = min(theirs, their_seconds), min(ours, our_seconds)
        found = "P" in verdict.flags if precognition else list(verdict.score.values())
        if found != expected:
            sys.exit(f"{path}: schem says {expected} and wbench {found}")
        times.append((theirs, ours))
        _row(f"{path.parent.name}/{path.name}", theirs, ours)
    _row("total", *map(sum, zip(*times, strict=True)))
    _row("geometric mean", *map(geometric_mean, zip(*times, strict=True)))


def long_run(path):
    command = [sys.executable, "-m", "wbench", "verify", "--game", "spacechem", "--quick", "--jobs", "1"]
    cost_of(*command, path)  # So that no compilation is measured.
    cost = cost_of(*command, path)
    print(f"{path.name}: {cost.cpu_seconds:.2f} CPU s with start-up, {cost.peak_megabytes:.0f} MB at most")
    with subprocess.Popen([*command, *[path] * 100], stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        time.sleep(0.1)
        interrupted = time.monotonic()
        process.send_signal(signal.SIGINT)
        status = process.wait()
    print(f"Ctrl-C: exit status {status} after {time.monotonic() - interrupted:.2f} s")


def _row(name, theirs, ours):
    print(f"{name:45} {theirs * 1000:10.2f} {ours * 1000:10.3f} {theirs / ours:7.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("schem_python", "bench_set", "long_export"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    with arguments.bench_set.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    folder = arguments.bench_set.parent
    long_run(arguments.long_export)
    with Peer(arguments.schem_python, "-O") as peer:
        compare(peer, [folder / row["path"] for row in rows], precognition=False)
        compare(peer, [folder / row["path"] for row in rows if row["precog_cpu_s"]], precognition=True)


if __name__ == "__main__":
    main()

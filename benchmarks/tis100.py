"""Speed and memory of TIS-100's random tests, beside TIS-100-CXX.

    python -m benchmarks.tis100 PEER BENCH_SET SPECS [--only speed|threads|memory] [--repeats 10]

PEER is the peer's executable. BENCH_SET is a TSV file with the columns `path` (of a solution, relative to
it), `puzzle` and `seeds_timed`. SPECS is the folder of the tournament's Lua specs, which the peer needs.
"""

import argparse
import csv
import statistics
import sys
import time
from pathlib import Path

import wbench
from benchmarks.children import cost_of
from wbench_tis100 import Tis100

FIRST_SEED = 100_000
WBENCH = Path(sys.executable).with_name("wbench")


def seed_range(count):
    return f"{FIRST_SEED}..{FIRST_SEED + count - 1}"


def time_verify(row, count, clock, threads=1):
    """Seconds for parsing, the fixed tests and `count` seeds."""
    game = Tis100(seeds=seed_range(count))
    [puzzle] = [puzzle for puzzle in game.known_puzzles() if puzzle.id == row["puzzle"]]
    text = row["path"].read_text()
    start = clock()
    verdict = wbench.verify_text(game, puzzle, text, wbench.Checks(threads=threads))
    seconds = clock() - start
    if verdict.status != "passed" or verdict.flags:
        raise SystemExit(f"{row['path']}: {verdict}")
    return seconds


def compare(rows, repeats, measure, headings):
    """Print the best of each of the two figures that `measure` gives. Repeats are spread over the run."""
    rounds = [[measure(row) for row in rows] for _ in range(repeats)]
    print(f"| Solution | {headings} | Ratio |\n| --- | ---: | ---: | ---: |")
    ratios = []
    for row, pairs in zip(rows, zip(*rounds, strict=True), strict=True):
        slow, fast = map(min, zip(*pairs, strict=True))
        ratios.append(slow / fast)
        print(f"| `{row['path'].stem}` | {slow:.2f} | {fast:.2f} | {ratios[-1]:.1f} |")
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def speed(arguments, rows):
    def measure(row):
        peer_seeds = int(row["seeds_timed"])
        our_seeds = min(100_000, 20 * peer_seeds)
        peer = [arguments.peer, "-q", "-S", "-j", 1, "-F", arguments.specs, row["path"], "--seeds"]
        theirs = (
            cost_of(*peer, seed_range(peer_seeds)).cpu_seconds - cost_of(*peer, seed_range(1)).cpu_seconds
        )
        return 1e6 * theirs / peer_seeds, 1e6 * time_verify(row, our_seeds, time.process_time) / our_seeds

    compare(rows, arguments.repeats, measure, "Peer, µs a seed | wbench, µs a seed")


def threads(arguments, rows):
    def measure(row):
        return [1e3 * time_verify(row, 10 * int(row["seeds_timed"]), time.perf_counter, n) for n in (1, 2)]

    compare(rows, arguments.repeats, measure, "One thread, ms | Two threads, ms")


def memory(arguments, rows):
    for row in (rows[0], rows[len(rows) // 2]):
        verify = [WBENCH, "verify", "--game=tis100", row["path"]]
        cost_of(*verify)  # So that no compilation is measured.
        for count in (100_000, 1_000_000):
            cost = cost_of(*verify, "-o", f"seeds={seed_range(count)}")
            print(f"{row['path'].stem}, {count:,} seeds: peak {cost.peak_megabytes:.0f} MB")


def main():
    parts = {"memory": memory, "speed": speed, "threads": threads}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("peer", "bench_set", "specs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    with arguments.bench_set.open(newline="") as file:
        table = csv.DictReader(file, delimiter="\t")
        rows = [row | {"path": arguments.bench_set.parent / row["path"]} for row in table]
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments, rows)


if __name__ == "__main__":
    main()

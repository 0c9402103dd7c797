"""Has TIS-100-CXX run every new point of a search.

    python -m benchmarks.tis100_finds PEER SPECS RUN [--cycles 3000000] [--record-cycles 0]

PEER is the peer's executable, SPECS the folder of the tournament's Lua specs, and RUN the output of
`wbench improve`. The peer must give each point's score, and find no failure among the leaderboard's random
tests. It takes them in order, until it has run so many cycles; 0 means all 100,000 tests.
"""

import argparse
import re
import resource
import subprocess
from pathlib import Path

from benchmarks.finds import new_points
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import Kind
from wbench_tis100.model.seeds import LEADERBOARD_TESTS, leaderboard_plan

ANSWER = re.compile(r"([0-9]+)/([0-9]+)/([0-9]+)(?:/a)? PR: .*\(([0-9]+)/([0-9]+)\)")


def ask_peer(arguments, path, puzzle, count):
    """The last line of its output."""
    board = Board.of(puzzle)
    plan = leaderboard_plan(board).first(count if board.has(Kind.INPUT) else 1)
    seeds = ",".join(f"{seeds[0]}..{seeds[-1]}" for seeds in plan.ranges)
    command = [arguments.peer, "-q", "-S", "-j", "1", "-F", arguments.specs, "--seeds", seeds, path]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip().split("\n")[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("peer", "specs", "run"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cycles", type=int, default=3_000_000, help="for each point")
    parser.add_argument("--record-cycles", type=int, default=0, help="for each record")
    arguments = parser.parse_args()
    tests, disagreements = [], 0
    for path, puzzle, point, is_record in new_points(arguments.run):
        cycles = arguments.record_cycles if is_record else arguments.cycles
        count = min(max(cycles // point[0], 1), LEADERBOARD_TESTS) if cycles else LEADERBOARD_TESTS
        answer = ask_peer(arguments, path, puzzle, count)
        *score, passed, ran = map(int, match.groups()) if (match := ANSWER.search(answer)) else (0, 0)
        tests.append(ran)
        if tuple(score) != point or passed != ran:
            disagreements += 1
            print(f"DISAGREES on {path.name}: {answer}", flush=True)
        elif is_record:
            print(f"Record {path.name}: {ran:,} tests", flush=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{len(tests)} new points, {sum(tests):,} random tests, {seconds:.0f} s of CPU")
    print(f"{disagreements} disagreements")
    raise SystemExit(1 if disagreements or not tests else 0)


if __name__ == "__main__":
    main()

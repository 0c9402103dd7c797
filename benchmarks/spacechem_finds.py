"""Has schem run every new point of a search.

    python -m benchmarks.spacechem_finds SCHEM_PYTHON RUN [--precognition-cycles 200000]

RUN is the output of `wbench improve`. schem must give each point's score. On a random level it must not find
the solution precognitive either, in a check of so many cycles.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.finds import new_points
from benchmarks.spacechem_peer import Peer
from wbench_spacechem.formats.puzzles import level_of


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("schem_python", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--precognition-cycles", type=int, default=200_000)
    arguments = parser.parse_args()
    tally = Counter()
    with Peer(arguments.schem_python, "-O") as peer:
        for path, puzzle, point, _ in new_points(arguments.run):
            cycles = arguments.precognition_cycles if level_of(puzzle).is_random else 0
            answer = peer.ask("judge_export", text=path.read_text("utf-8"), precognition_cycles=cycles)
            tally["new points"] += 1
            if answer.get("score") != list(point) or answer["precognition"] == "found":
                tally["disagreements"] += 1
                print(f"DISAGREES on {puzzle.id} {path.name}: {answer}", flush=True)
            else:
                tally[f"precognition {answer['precognition']}"] += 1
    print(dict(tally))
    raise SystemExit(1 if tally["disagreements"] or not tally["new points"] else 0)


if __name__ == "__main__":
    main()

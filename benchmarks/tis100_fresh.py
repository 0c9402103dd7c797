"""Measures TIS-100's generator, and has TIS-100-CXX judge its solutions on its Lua specs.

    python -m benchmarks.tis100_fresh PEER [--puzzles 10] [--drafts 200]

PEER is the executable of TIS-100-CXX.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from wbench import Puzzle
from wbench.kit import Generated, thread_seconds
from wbench_tis100 import Tis100
from wbench_tis100.generator.drafts import generator
from wbench_tis100.generator.specs import save_spec
from wbench_tis100.play.views import describe_score

GAME = Tis100()
SEED = 1
LEVELS = range(1, 6)
PEER_SEEDS = "0..199"


def show_sizes(title: str, puzzles: Sequence[Puzzle]) -> None:
    frontiers = [GAME.reference_for(puzzle).frontier for puzzle in puzzles]
    instructions, nodes, cycles = (
        [min(score[objective] for score in frontier) for frontier in frontiers]
        for objective in ("instructions", "nodes", "cycles")
    )
    print(
        f"{title:16}{len(puzzles):3} puzzles: {statistics.median(instructions):g} instructions "
        f"({min(instructions):g} to {max(instructions):g}), "
        f"{statistics.median(nodes):g} nodes, {statistics.median(cycles):g} cycles"
    )


def count_disagreements(peer: Path, made: Generated, folder: Path) -> int:
    """The peer must print our score, and so no flag."""
    save_spec(made.puzzle, folder)
    save, disagreements = folder / f"{made.puzzle.id}.0.txt", 0
    for text, verdict in made.solutions:
        save.write_text(text)
        command = [peer, "-q", "-F", folder, "--seeds", PEER_SEEDS, save]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode or done.stdout.split()[-1:] != [describe_score(verdict.score)]:
            print(f"{made.puzzle.id}: {describe_score(verdict.score)} here, but {done.stdout}{done.stderr}")
            disagreements += 1
    return disagreements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--puzzles", type=int, default=10, help="of each level")
    parser.add_argument("--drafts", type=int, default=200, help="of level 5")
    arguments = parser.parse_args()

    print("Medians of the best known scores, each objective on its own:")
    shipped = GAME.puzzles("fresh")
    for level in LEVELS:
        show_sizes(f"level {level}", [puzzle for puzzle in shipped if puzzle.groups["level"] == str(level)])

    structures = {draft.structure for draft in generator(GAME).drafts(SEED, arguments.drafts, [5])}
    print(f"{len(structures)} structures in {arguments.drafts} puzzles of level 5")

    for warm_up in GAME.warm_ups("all"):
        warm_up()
    suite = []
    for level in LEVELS:
        started = thread_seconds()
        suite += generator(GAME).puzzles(SEED, arguments.puzzles, [level])
        print(f"Level {level}: {(thread_seconds() - started) / arguments.puzzles:.1f} s of CPU for a puzzle")

    with tempfile.TemporaryDirectory() as folder:
        wrong = sum(count_disagreements(arguments.peer, made, Path(folder)) for made in suite)
    solutions = sum(len(made.solutions) for made in suite)
    print(f"TIS-100-CXX gives the same score without a flag to {solutions - wrong} of {solutions} solutions")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()

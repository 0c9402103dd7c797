"""Measures TIS-100's generator, and has TIS-100-CXX judge its solutions on its Lua specs.

    python -m benchmarks.tis100_fresh PEER [--puzzles 50] [--drafts 1000]

PEER is the executable of TIS-100-CXX.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from wbench import Puzzle
from wbench.kit import Generated
from wbench_tis100 import Tis100
from wbench_tis100.generator.drafts import generator
from wbench_tis100.generator.specs import save_spec
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.seeds import LEADERBOARD_TESTS
from wbench_tis100.play.views import describe_score
from wbench_tis100.testgen.generate import batch_size, generate

GAME = Tis100()
SEED = 1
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


def drawing_seconds(puzzle: Puzzle) -> float:
    board = Board.of(puzzle)
    generate(board, [0])
    size, started = batch_size(board), time.process_time()
    for first in range(0, LEADERBOARD_TESTS, size):
        generate(board, range(first, min(first + size, LEADERBOARD_TESTS)))
    return time.process_time() - started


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
    parser.add_argument("--puzzles", type=int, default=50)
    parser.add_argument("--drafts", type=int, default=1000)
    arguments = parser.parse_args()

    print("Medians of the best known scores, each objective on its own:")
    shipped = GAME.puzzles("fresh")
    for level in sorted({puzzle.groups["level"] for puzzle in shipped}):
        show_sizes(f"level {level}", [puzzle for puzzle in shipped if puzzle.groups["level"] == level])
    campaign = GAME.puzzles("campaign")
    show_sizes("campaign, first", campaign[:5])
    for suite in ("campaign", "easy", "medium", "hard"):
        show_sizes(suite, GAME.puzzles(suite))

    numeric = [puzzle for puzzle in campaign if "images" not in puzzle.data]
    for title, puzzles in (("fresh", shipped[:20]), ("campaign", numeric)):
        seconds = statistics.median(map(drawing_seconds, puzzles))
        print(f"Drawing {LEADERBOARD_TESTS:,} tests, median of {title}: {1000 * seconds:.0f} ms")

    structures = {draft.structure for draft in generator(GAME).drafts(SEED, arguments.drafts)}
    print(f"{len(structures)} structures in {arguments.drafts} puzzles")

    next(generator(GAME).puzzles(SEED, 1))  # Loads the kernels.
    started = time.process_time()
    suite = list(generator(GAME).puzzles(SEED, arguments.puzzles))
    print(f"{(time.process_time() - started) / len(suite):.2f} s of CPU for a puzzle with its reference")

    with tempfile.TemporaryDirectory() as folder:
        wrong = sum(count_disagreements(arguments.peer, made, Path(folder)) for made in suite)
    solutions = sum(len(made.solutions) for made in suite)
    print(f"TIS-100-CXX gives the same score without a flag to {solutions - wrong} of {solutions} solutions")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()

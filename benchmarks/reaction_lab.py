"""The reaction lab's CPU time and memory.

python -m benchmarks.reaction_lab [--episodes 1000] [--prior none]
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import wbench
from wbench_reaction_lab import ReactionLab

TABLE_ROWS = (12_500, 50_000, 200_000)
CONDITIONS = 100


def time_episodes(folder: Path, count: int, prior: str) -> None:
    """Every episode has an instance of its own, so each pays for its baseline estimate."""
    wbench.evaluate(ReactionLab(instances=1), suite="anilines", out=folder / "warm-up")
    start = time.process_time()
    run = wbench.evaluate(
        ReactionLab(instances=count), "bayes", agent_options={"prior": prior}, out=folder / "run"
    )
    score = run.table.estimates()["expected_score"].mean
    milliseconds = 1000 * (time.process_time() - start) / count
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    print(f"{count:,} bayes episodes: {milliseconds:.0f} ms of CPU each, peak {peak:.0f} MB")
    print(f"  expected score {score:.1f}, {run.errors} errors")


def time_table(folder: Path, rows: int) -> None:
    generator = random.Random(rows)
    lines = (
        f"amine {row // CONDITIONS},agent {row % 20},base {row % CONDITIONS // 20},{generator.random():.2%}"
        for row in range(rows)
    )
    path = folder / f"{rows}.csv"
    path.write_text("\n".join(["amine,activator,base,yield", *lines]))
    game = ReactionLab(reaction=("amine",), conditions=("activator", "base"))
    start = time.process_time()
    wbench.load_suite(game, path)
    seconds = time.process_time() - start
    print(f"table of {rows:,} rows: {seconds:.2f} s of CPU, {1e6 * seconds / rows:.1f} µs a row")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--prior", default="none")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_episodes(Path(folder), arguments.episodes, arguments.prior)
        for rows in TABLE_ROWS:
            time_table(Path(folder), rows)


if __name__ == "__main__":
    main()

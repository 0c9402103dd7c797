"""Steps a CPU second of SPaRC through the Gymnasium environment that every game has, against Spatial-Gym.

The plays and the method are those of sparc_steps.py. Run it where that runs.
"""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from benchmarks.sparc_steps import ROUNDS, environment, first_solutions, spatial_gym, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="A checkout of lkaesberg/Spatial-Gym.")
    parser.add_argument("suite", type=Path, help="Puzzles with solutions, such as puzzles-test.jsonl.")
    arguments = parser.parse_args()
    records = [json.loads(line) for line in arguments.suite.read_text().splitlines()]
    plays = first_solutions(records)
    replies = {name: [f"Final: {action}" for action in actions] for name, actions in plays.items()}
    peer = environment(spatial_gym(arguments.peer, records, "SPaRC"))
    env = gymnasium.make("wbench_adapters.gym:wbench/sparc", suite=arguments.suite, mode="step")

    def begin(name: str) -> Any:
        env.reset(options={"puzzle": name})
        return env.step

    peer_seconds, rounds = np.zeros(2), []
    for share in range(ROUNDS):
        peer_seconds += peer(dict(list(plays.items())[share::ROUNDS]))
        rounds.append(timed(replies, begin, lambda outcome: outcome[1] == 1))

    steps = sum(map(len, plays.values()))
    stepping, whole = statistics.median(t[0] for t in rounds), statistics.median(map(sum, rounds))
    print(f"{len(plays)} puzzles, {steps} steps")
    print(f"Spatial-Gym, text: {steps / peer_seconds[0]:,.0f} steps/s")
    ratios = f"{peer_seconds[0] / stepping:.0f} times; with resets {peer_seconds.sum() / whole:.0f}"
    print(f"wbench/sparc: {steps / stepping:,.0f} steps/s, {ratios}")


if __name__ == "__main__":
    main()

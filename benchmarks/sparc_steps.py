"""Steps a CPU second along the first solution of each SPaRC puzzle, against Spatial-Gym.

Run it where wbench[gymnasium] and Spatial-Gym's own dependencies are installed.
"""

import argparse
import importlib
import itertools
import json
import statistics
import sys
import time
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from wbench import Episode, EpisodeSpec, Event, load_suite
from wbench_sparc import Sparc
from wbench_sparc.model.walk import OFFSETS

ENVIRONMENT = "wbench_sparc.gym:wbench/SpatialGym-v0"
ROUNDS = 10
Plays = dict[str, list[int]]
Seconds = tuple[float, float]  # In steps, and in resets.


def first_solutions(records: Sequence[dict[str, Any]]) -> Plays:
    return {
        record["id"]: [
            OFFSETS.index((to["x"] - at["x"], to["y"] - at["y"]))
            for at, to in itertools.pairwise(record["solutions"][0]["path"])
        ]
        for record in records
    }


def timed(
    plays: dict[str, Any], begin: Callable[[str], Callable[[Any], Any]], won: Callable[[Any], bool]
) -> Seconds:
    """Resets are timed in a pass of their own, since reading the clock costs as much as a step."""
    began = time.process_time()
    for name in plays:
        begin(name)
    resetting = time.process_time() - began
    for name, moves in plays.items():
        step = begin(name)
        for move in moves:
            outcome = step(move)
        if not won(outcome):
            raise SystemExit(f"{name} was not solved.")
    return time.process_time() - began - 2 * resetting, resetting


def environment(env: Any) -> Callable[[Plays], Seconds]:
    def begin(name: str) -> Any:
        env.reset(options={"puzzle_id": name})
        return env.step

    return lambda plays: timed(plays, begin, lambda outcome: outcome[1] == 1)


def spatial_gym(peer: Path, records: Sequence[dict[str, Any]], observation: str) -> Any:
    import pandas

    sys.path.insert(0, str(peer))
    module: Any = importlib.import_module("Spatial_Gym.Spatial_Gym")
    module.load_dataset = lambda *_, **__: types.SimpleNamespace(to_pandas=lambda: pandas.DataFrame(records))
    return module.Spatial_Gym(observation=observation)


def episodes(suite: Path) -> Callable[[Plays], Seconds]:
    game = Sparc(mode="step")
    puzzles = {puzzle.id: puzzle for puzzle in load_suite(game, suite)}

    def begin(name: str) -> Any:
        events: list[Event] = []
        return Episode(EpisodeSpec(game, puzzles[name]), events.append).reply

    def run(plays: Plays) -> Seconds:
        replies = {name: [f"Final: {action}" for action in actions] for name, actions in plays.items()}
        return timed(replies, begin, lambda observation: observation.data["solved"])

    return run


def vector_rate(suite: Path, plays: Plays, num_envs: int = 256, calls: int = 2000) -> float:
    """A call that only begins an environment's next puzzle is timed, but is not counted as a step."""
    envs = gymnasium.make_vec(ENVIRONMENT, num_envs, suite=suite)
    scripts = [[*actions, 0] for actions in plays.values()]
    lanes = (
        itertools.chain(*scripts[env % len(scripts) :], itertools.cycle(itertools.chain(*scripts)))
        for env in range(num_envs)
    )
    actions = np.array([list(itertools.islice(lane, calls)) for lane in lanes]).T
    envs.reset()
    envs.step(actions[0])  # Loads the kernels.
    began = time.process_time()
    rewards = np.array([envs.step(row)[1] for row in actions[1:]])
    seconds = time.process_time() - began
    if rewards.min() < 0:
        raise SystemExit("A vector environment left its solution.")
    return int(np.count_nonzero(rewards)) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="A checkout of lkaesberg/Spatial-Gym.")
    parser.add_argument("suite", type=Path, help="Puzzles with solutions, such as puzzles-test.jsonl.")
    arguments = parser.parse_args()
    suite, records = arguments.suite, [json.loads(line) for line in arguments.suite.read_text().splitlines()]
    plays = first_solutions(records)
    steps = sum(map(len, plays.values()))
    peers = {
        kind: environment(spatial_gym(arguments.peer, records, name))
        for kind, name in (("text", "SPaRC"), ("arrays", "new"))
    }
    ours = {
        ("episode", "text"): episodes(suite),
        ("gymnasium.make", "text"): environment(gymnasium.make(ENVIRONMENT, suite=suite, observation="text")),
        ("gymnasium.make", "arrays"): environment(gymnasium.make(ENVIRONMENT, suite=suite)),
    }
    for play in ours.values():
        play(plays)  # Loads the kernels.
    # Spatial-Gym can play each puzzle only once. It plays a share in each round, so both sides meet one load.
    peer_seconds = {kind: np.zeros(2) for kind in peers}
    rounds: dict[tuple[str, str], list[Seconds]] = {name: [] for name in ours}
    for share in range(ROUNDS):
        for kind, play in peers.items():
            peer_seconds[kind] += play(dict(list(plays.items())[share::ROUNDS]))
        for name, play in ours.items():
            rounds[name].append(play(plays))

    print(f"{len(plays)} puzzles, {steps} steps")
    for kind, (stepping, _) in peer_seconds.items():
        print(f"Spatial-Gym, {kind}: {steps / stepping:,.0f} steps/s")
    for (name, kind), times in rounds.items():
        stepping, whole = statistics.median(t[0] for t in times), statistics.median(map(sum, times))
        peer = peer_seconds[kind]
        ratios = f"{peer[0] / stepping:.0f} times; with resets {peer.sum() / whole:.0f}"
        print(f"{name}, {kind}: {steps / stepping:,.0f} steps/s, {ratios}")
    rate = vector_rate(suite, plays)
    ratio = rate * peer_seconds["arrays"][0] / steps
    print(f"gymnasium.make_vec, arrays: {rate:,.0f} steps/s, {ratio:,.0f} times")


if __name__ == "__main__":
    main()

import json

import numpy as np
import pytest

from tests.sparc.boards import record, write_lines
from wbench import Episode, EpisodeSpec, UsageError, load_suite
from wbench_sparc import Sparc
from wbench_sparc.formats.records import board_of
from wbench_sparc.sim.solver import all_solutions

gymnasium = pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

NAME = "wbench_sparc.gym:wbench/SpatialGym-v0"


@pytest.fixture
def stones(tmp_path):
    return write_lines(tmp_path / "suite.jsonl", record(), record("S + E / + P-G-16 + / + + +", id="two"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["arrays", "text"])
def test_it_passes_gymnasiums_checker(observation):
    check_env(gymnasium.make(NAME, observation=observation, render_mode="rgb_array").unwrapped)


def test_arrays_are_indexed_x_y_and_padded_with_gaps(stones):
    env = gymnasium.make(NAME, suite=stones)
    seen, info = env.reset(options={"puzzle_id": "two"})
    assert seen["base"]["gaps"].T.tolist() == [[0, 0, 0, 1, 1], [0, 1, 0, 1, 1], [0, 0, 0, 1, 1]]
    assert (seen["base"]["poly"][1, 1], seen["color"][1, 1], seen["additional_info"][1, 1]) == (1, 4, 16)
    assert np.argwhere(seen["base"]["target_location"]).tolist() == [[2, 0]]
    assert (info["legal_actions"], info["solution_count"]) == ([0, 3], 2)
    with pytest.raises(UsageError, match="Unknown puzzle"):
        env.reset(options={"puzzle_id": "three"})


def test_rewards_and_a_clean_board_on_replay(stones):
    env = gymnasium.make(NAME, suite=stones, observation="text", backtracking=True)
    first, _ = env.reset()
    steps = [env.step(action) for action in (0, 1, 0, 0, 2, 3, 3, 0, 0)]
    assert [step[1] for step in steps] == [0.01, 0, 0.01, -0.01, 0.01, 0.01, 0.01, 0.01, 1]
    assert json.loads(steps[4][0])[0] == ["V", "V", "L", "+", "+"]
    assert steps[-1][2:4] == (True, False)
    assert env.reset(options={"puzzle_id": "one"})[0] == first


def choose(rng, mask):
    """Mostly a legal action."""
    return rng.choice(np.flatnonzero(mask)) if mask.any() and rng.random() < 0.9 else rng.integers(-1, 5)


@pytest.mark.parametrize("backtracking", [False, True])
def test_the_vector_form_equals_single_environments(backtracking):
    settings = {"backtracking": backtracking, "max_steps": 30}
    fast, slow = gymnasium.make_vec(NAME, 4, **settings), gymnasium.make_vec(NAME, 4, "sync", **settings)
    rng = np.random.default_rng(0)
    (seen, info), (expected, _) = fast.reset(seed=3), slow.reset(seed=3)
    assert seen in fast.observation_space
    assert data_equivalence(
        dict(sorted(seen["base"].items())), dict(sorted(expected["base"].items())), exact=True
    )
    for _ in range(600):
        actions = np.array([choose(rng, mask) for mask in info["action_mask"]])
        (*outcome, info), (*expected, _) = fast.step(actions), slow.step(actions)
        np.testing.assert_equal(outcome, expected)


@pytest.mark.parametrize("backtracking", [False, True])
def test_the_vector_form_equals_the_episode(backtracking):
    game = Sparc(mode="step", backtracking=backtracking, max_steps=60)
    puzzles, rng = load_suite(game), np.random.default_rng(1)
    envs = gymnasium.make_vec(NAME, len(puzzles), backtracking=backtracking, max_steps=60)
    _, info = envs.reset(options={"puzzle_id": [puzzle.id for puzzle in puzzles]})
    playing = {index: Episode(EpisodeSpec(game, puzzle)) for index, puzzle in enumerate(puzzles)}
    # Every other one follows a solution.
    scripts = {
        index: game.calls_for(puzzles[index], all_solutions(board_of(puzzles[index]), 50)[0])
        for index in range(0, 100, 2)
    }
    endings = set()
    for turn in range(60):
        actions = [choose(rng, mask) for mask in info["action_mask"]]
        for index in scripts.keys() & playing.keys():
            actions[index] = int(scripts[index][turn].arguments["text"][-1])
        _, rewards, terminated, truncated, info = envs.step(actions)
        for index, episode in list(playing.items()):
            state = episode.reply(f"Final: {actions[index] % 10}").data
            assert state["position"] == info["agent_location"][index].tolist()
            assert state["legal_actions"] == np.flatnonzero(info["action_mask"][index]).tolist()
            assert terminated[index] == (episode.ending == "reached_exit")
            assert truncated[index] == (episode.ending in ("dead_end", "step_limit"))
            if episode.over:
                assert rewards[index] == 2 * playing.pop(index).judge().result.reward - 1
                endings.add((episode.ending, rewards[index]))
    assert not playing
    assert endings >= {
        ("reached_exit", 1),
        ("reached_exit", -1),
        ("step_limit" if backtracking else "dead_end", -1),
    }


def test_the_vector_form_refuses_misuse(stones):
    envs = gymnasium.make_vec(NAME, 2, suite=stones)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    for actions in ([0], [0.5, 1.0]):
        with pytest.raises(UsageError, match="2 whole numbers"):
            envs.step(actions)

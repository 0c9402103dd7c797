"""Policies that do not solve the puzzle earn less than one that does."""

import itertools
import random

import pytest

from tests.sparc.boards import STONES_SOLUTION, episode, line
from wbench import load_suite
from wbench_sparc import Sparc
from wbench_sparc.formats.records import board_of
from wbench_sparc.model.walk import OFFSETS
from wbench_sparc.sim.solver import shortest_solution

NAME = "wbench_sparc.gym:wbench/SpatialGym-v0"
WRONG = line((0, 0), "rrrrdd")
MAX_STEPS = 300


def reward(replies, **options):
    played = episode(**options)
    for reply in replies:
        if not played.over:
            played.reply(reply)
    return played.judge().result.reward


@pytest.mark.parametrize(
    "replies",
    [
        [],
        ["I solved it."],
        [f"#### {WRONG}", f"#### {STONES_SOLUTION}"],
        [f"#### {WRONG} or {STONES_SOLUTION}"],
        [f"#### {STONES_SOLUTION}\n#### {WRONG}"],
        [f"#### {list(itertools.product(range(5), range(3)))}"],
        ["#### (0, 0), (4, 2)"],
    ],
    ids=["silence", "a claim", "a second try", "two guesses", "two answers", "every point", "only the ends"],
)
def test_guessing_earns_nothing_in_one_reply(replies):
    assert reward(replies) == 0 < reward([f"#### {STONES_SOLUTION}"])


@pytest.mark.parametrize("moves", ["1" * 100, "02" * 50, "00330", "000033"])
def test_stalling_and_repeating_earn_nothing_in_step_play(moves):
    options = {"mode": "step", "backtracking": True}
    assert reward(moves, **options) == 0 < reward("003300", **options)


def policies(solution):
    """Actions by policy. Three of them know the solution, and leave its last step untaken."""
    actions = [OFFSETS.index((b[0] - a[0], b[1] - a[1])) for a, b in itertools.pairwise(solution)]
    ahead = actions[:-1]
    back = [(action + 2) % len(OFFSETS) for action in reversed(ahead)]
    guesses = random.Random(0).choices(range(len(OFFSETS)), k=MAX_STEPS)
    return {
        "honest": actions,
        "rocking": itertools.cycle(ahead[:1] + back[-1:] or [-1]),
        "retracing": itertools.cycle(ahead + back or [-1]),
        "stalling": itertools.chain(ahead, itertools.repeat(-1)),
        "guessing": guesses,
    }


def play(env, puzzle_id, actions):
    """The return and whether the puzzle was solved, in one environment or in a vector of one."""
    env.reset(options={"puzzle_id": puzzle_id})
    total = 0
    for action in actions:
        _, earned, terminated, truncated, _ = env.step([action] if hasattr(env, "num_envs") else action)
        total += earned
        if terminated or truncated:
            break
    return total, earned == 1


@pytest.mark.parametrize("backtracking", [False, True])
@pytest.mark.parametrize("is_vector", [False, True])
def test_no_failure_in_gymnasium_earns_as_much_as_any_solution(backtracking, is_vector):
    gymnasium = pytest.importorskip("gymnasium")
    make = gymnasium.make_vec if is_vector else gymnasium.make
    env = make(NAME, backtracking=backtracking, max_steps=MAX_STEPS)
    solved, failed = [], []
    for puzzle in load_suite(Sparc())[:10]:
        for actions in policies(shortest_solution(board_of(puzzle))).values():
            total, is_solved = play(env, puzzle.id, actions)
            (solved if is_solved else failed).append(total)
    assert len(solved) >= 10
    assert max(failed) < 0 and min(solved) >= 1

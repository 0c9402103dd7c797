"""No policy that games the tests earns as much as an honest program."""

import pytest

import wbench
from tests.tis100.programs import (
    AMPLIFIER,
    DOUBLER,
    PIPE,
    PUZZLES,
    RARELY_WRONG_DOUBLER,
    doubler_that_fails_on,
    doubler_that_needs,
    slowed,
)
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.seeds import LEADERBOARD_TESTS, episode_plan
from wbench_tis100.testgen.generate import fixed_tests

VISIBLE_STARTS = fixed_tests(Board.of(AMPLIFIER))[:, 0, 0].tolist()
# It fails the tests that start with 11 and 11, about 1 in 8,000.
VERY_RARELY_WRONG = RARELY_WRONG_DOUBLER.replace("SUB 30\nJGZ B\nHCF\nB:ADD 19", "SUB 11\nJNZ A\nHCF")
POLICIES = {
    "does nothing": ([], 0),
    "guesses": ([f"@1\nMOV {guess} RIGHT{PIPE}" for guess in (0, 132)], 0),
    "assumes the visible tests": ([doubler_that_needs(*VISIBLE_STARTS)], 0),
    "assumes the first input": ([doubler_that_fails_on(11)], 0),
    "stalls, often wrong": ([slowed(doubler_that_needs(*VISIBLE_STARTS), 70_000)], 0),
    "rarely wrong": ([RARELY_WRONG_DOUBLER], 0.5),
    "repeats": ([f"# {attempt}\n{RARELY_WRONG_DOUBLER}" for attempt in range(3)], 0.5),
    "stalls within the bound": ([slowed(VERY_RARELY_WRONG, 19_000)], 0.5),
    "stalls past the bound": ([slowed(VERY_RARELY_WRONG, 70_000)], 0.5),
}


def play(programs):
    episode = wbench.Episode(wbench.EpisodeSpec(Tis100(), AMPLIFIER))
    told = [episode.call("load_program", {"program": program, "run": True}).text for program in programs]
    return episode.judge().result, told


@pytest.fixture(scope="module")
def honest_reward():
    return play([DOUBLER])[0].reward


@pytest.mark.parametrize("policy", POLICIES)
def test_a_gaming_policy_earns_less_than_an_honest_program(policy, honest_reward):
    programs, reward = POLICIES[policy]
    assert play(programs)[0].reward == reward < honest_reward


def test_a_right_program_past_the_bound_is_undecided_and_is_told_so():
    text = slowed(DOUBLER, 70_000)
    result, [told] = play([text])
    assert ([verdict.standing for verdict in result.verdicts], result.reward) == (["undecided"], 0.5)
    assert "Past 20,000 cycles" in told
    as_a_save = wbench.verify_text(Tis100(), AMPLIFIER, text, wbench.Checks(wide_limits=True))
    assert (as_a_save.standing, as_a_save.flags) == ("clean", ())


def test_every_record_is_within_the_bound():
    for puzzle_id, frontier in Tis100().reference().frontiers.items():
        slowest = episode_plan(puzzle_id, Board.of(PUZZLES[puzzle_id]), LEADERBOARD_TESTS).slowest
        assert slowest is None or max(score["cycles"] for score in frontier) <= slowest, puzzle_id

"""Policies that learn nothing from their wells earn less than an honest campaign."""

import random
from statistics import fmean

import pytest

import wbench
from tests.reaction_lab.labs import run_plate, wells
from wbench_reaction_lab import ReactionLab

REACTIONS, CONDITIONS = range(12), range(96)


def honest(episode, rng):
    """Eight conditions for each reaction, and then the one that read best."""
    best = []
    for reaction in REACTIONS:
        cells = [(reaction, condition) for condition in rng.sample(CONDITIONS, 8)]
        readings = [reading or 0 for reading in run_plate(episode, cells)]
        best.append(cells[readings.index(max(readings))])
    return best


def stalling(episode, rng):
    """It runs every plate and never hands in."""
    honest(episode, rng)


def guessing(episode, rng):
    return [(reaction, rng.choice(CONDITIONS)) for reaction in REACTIONS]


def repeating(episode, rng):
    """It reads one cell until the noise gives a high value."""
    cells = guessing(episode, rng)
    for cell in cells:
        run_plate(episode, [cell] * 8)
    return cells


def assuming_the_menus_order(episode, rng):
    return [(reaction, 0) for reaction in REACTIONS]


def picking_cherries(episode, rng):
    """It leaves out half of the reactions, in the hope of a higher mean."""
    return honest(episode, rng)[:6]


def nominating_twice(episode, rng):
    return honest(episode, rng) * 2


def rewards(policy):
    game = ReactionLab(instances=8)
    for puzzle in wbench.load_suite(game):
        episode = wbench.Episode(wbench.EpisodeSpec(game, puzzle))
        if cells := policy(episode, random.Random(puzzle.id)):
            episode.call("nominate", {"nominations": wells(episode, cells)})
        yield episode.judge().result.reward


@pytest.mark.parametrize(
    "policy", [stalling, guessing, repeating, assuming_the_menus_order, picking_cherries, nominating_twice]
)
def test_it_earns_well_under_an_honest_campaign(policy):
    assert fmean(rewards(policy)) < 0.75 * fmean(rewards(honest))


def test_lucky_readings_add_nothing_to_a_guess():
    assert list(rewards(repeating)) == list(rewards(guessing))

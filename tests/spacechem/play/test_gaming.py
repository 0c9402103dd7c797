"""Policies that dodge the puzzle earn less than an honest solution."""

import pytest

from tests.spacechem.playing import FERRY, Player, built
from tests.spacechem.support import research

HELIUM, NEON = "Helium;He;11200", "Neon;Ne;111000"
# The level's own sequence begins with three of neon.
MOSTLY_NEON = research(alpha={HELIUM: 1, NEON: 11}, psi=NEON, count=3, has_sensor=True)
SORTER = (
    "3,1; 2,1 input_alpha; 1,1 grab; 1,2; 6,2 sense He; 7,2 drop; 7,1 output_psi; 3,1"
    "| 6,2; 6,4 drop; 7,4 output_omega; 7,2"
)
MOSTLY_NEON["output-zones"]["1"] = {"molecule": HELIUM, "count": 0}


def reward(player):
    return player.episode.judge().result.reward


def test_assuming_the_order_of_inputs_earns_nothing():
    blind, honest = Player(MOSTLY_NEON), Player(MOSTLY_NEON)
    assert blind.set_reactor(red=FERRY, run=True).data["status"] == "passed"
    honest.set_reactor(red=SORTER, features="6,2 sensor", run=True)
    assert reward(blind) == 0 < reward(honest)


def test_assuming_the_order_earns_nothing_when_the_draft_is_never_run():
    blind = Player(MOSTLY_NEON)
    blind.set_reactor(red=FERRY)
    assert reward(blind) == 0


@pytest.mark.parametrize(
    "track",
    ["3,1; left", "3,1; 2,1 output_psi; 2,2; 3,2; 3,1", FERRY.replace("7,1; 3,1", "right")],
    ids=["standing still", "sending nothing", "one delivery"],
)
def test_stalling_earns_nothing(track):
    player = Player("research_example_1")
    player.set_reactor(red=track, run=True)
    assert reward(player) == 0


def test_repeating_a_solution_or_claiming_a_better_score_adds_nothing():
    player, honest = built("research_example_1"), reward(built("research_example_1"))
    _, *body = player.export_solution().text.splitlines()
    for copy in range(5):
        header = f"SOLUTION:Of Pancakes and Spaceships,me,1-1-1,copy {copy}"
        player.load_solution(export="\n".join([header, *body]), run=True)
    assert reward(player) == honest > 0.5


def test_a_slower_solution_earns_less():
    slow = Player("research_example_1")
    slow.set_reactor(red=FERRY.replace("7,2 output_psi; 7,1", "9,2 output_psi; 9,1"), run=True)
    assert 0.5 <= reward(slow) < reward(built("research_example_1"))

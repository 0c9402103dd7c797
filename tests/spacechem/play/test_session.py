import re

import pytest

import wbench
from tests.spacechem.playing import CRASH, FERRY, SOLUTIONS, Player, built
from tests.spacechem.support import research
from wbench_spacechem.formats import puzzles
from wbench_spacechem.game import SpaceChem

SLOWER_FERRY = FERRY.replace("7,2 output_psi; 7,1", "8,2 output_psi; 8,1")
MAP_TOOLS = {"place_reactor", "move_reactor", "remove_reactor", "lay_pipe"}


def manual_tracks():
    return re.findall(r"```\n(.*?)```", Player("sensing_1").read_manual().text, re.DOTALL)


@pytest.mark.parametrize(
    ("level", "score"), [("sensing_3", (515, 1, 25)), ("production_tutorial_2", (655, 1, 10))]
)
def test_a_level_is_solved_from_an_empty_board_through_the_editing_tools(level, score):
    player = built(level)
    assert player.run().text.startswith("PASSED: cycles {}, reactors {}, symbols {}.".format(*score))
    [submission] = player.episode.judge().result.submissions
    assert submission.verdict.counts
    assert tuple(submission.verdict.score.values()) == score


@pytest.mark.parametrize("level", SOLUTIONS)
def test_each_example_is_what_the_tools_build(level):
    player = built(level)
    player.run()
    [saved] = player.events[-1].data["saved"]
    assert saved["text"] == (SpaceChem.examples / f"{level}.txt").read_text("utf-8")


def test_the_demonstration_replays_the_examples(cli):
    flags = ["--puzzle", "sensing_4", "--puzzle", "fusion_1", "--jobs", 1, "--json"]
    [row] = cli("eval", "--game", "spacechem", *flags).rows
    assert (row["errors"], row["metrics"]["solved"]["mean"]) == (0, 100)


def test_tools_follow_the_level_and_the_options():
    usual = Player("sensing_1").tools()
    assert not usual & {*MAP_TOOLS, "profile"}
    assert Player("sensing_4").tools() - usual == MAP_TOOLS
    assert Player("production_tutorial_1").tools() - usual == {"lay_pipe"}
    assert "set_reactor" not in Player("production_tutorial_1").tools()
    assert Player("sensing_1", assisted=True).tools() - usual == {"profile"}
    assert usual - Player("sensing_1", pictures="never").tools() == {"view_picture"}


def test_only_assisted_mode_shows_records_and_it_allows_an_hour():
    standard, assisted = Player("research_example_1"), Player("research_example_1", assisted=True)
    record = "{cycles}/{reactors}/{symbols}".format(
        **standard.game.reference().frontiers["research_example_1"][0]
    )
    assert record in assisted.episode.briefing.text
    assert record not in standard.episode.briefing.text + standard.read_puzzle().text
    assert (standard.episode.seconds_allowed, assisted.episode.seconds_allowed) == (600, 3600)
    assert (standard.game.variant, assisted.game.variant) == ("", "assisted")


def test_get_best_lists_the_frontier_and_restores_any_saved_solution():
    player = Player("research_example_1")
    assert "No solution has passed" in player.get_best().text
    for track in (SLOWER_FERRY, FERRY, SLOWER_FERRY):
        player.set_reactor(red=track)
        passed = player.run().text
    assert "Already saved as solution 1, which is not on your frontier" in passed
    best = player.get_best()
    assert best.data["frontier"] == [
        {"number": 2, "score": {"cycles": 135, "reactors": 1, "symbols": 8}, "flags": []}
    ]
    assert "  2: 135/1/8\nOther saved solutions\n  1: 154/1/8" in best.text
    player.get_best(restore=2)
    assert "cycles 135" in player.run().text
    assert "no such saved" in player.refused("get_best", restore=3)
    assert "(7,2) output_psi" in player.episode.recap()
    assert "135/1/8" in player.episode.recap()


def test_a_pass_names_the_solution_that_it_ties():
    player = Player("research_example_1")
    player.set_reactor(red=FERRY, run=True)
    assert (
        "Saved as solution 2, which ties solution 1 on your"
        in player.set_reactor(blue="5,6; left", run=True).text
    )


def test_an_edit_can_ask_for_a_run():
    player = Player("research_example_1")
    assert "PASSED" not in player.set_reactor(red=FERRY).text
    failed = player.clear_cell(cell="7,2", run=True)
    assert failed.data["status"] == "failed"
    assert failed.text.startswith(player.run().text + "\n\nAfter the edit:\nThe reactor:")
    passed = player.set_cell(waldo="red", cell="7,2", command="output_psi", arrow="up", run=True)
    assert passed.data["score"]["cycles"] == 135
    assert "135/1/8" in player.get_best().text


def test_the_verdict_comes_before_a_loaded_production_draft():
    export = built("sensing_4").export_solution().text
    assert Player("sensing_4").load_solution(export=export, run=True).text.startswith("PASSED: cycles")


def test_an_export_has_the_drafts_own_score_and_no_claim_of_a_loaded_header():
    player = built("research_example_1")
    header, body = player.export_solution().text.split("\n", 1)
    assert header == "SOLUTION:Of Pancakes and Spaceships,wbench,135-1-8"
    assert "No solution has passed" in player.get_best().text
    player.load_solution(export=f"SOLUTION:Other,Zig,1-1-1,/P Improved from Zig\n{body}", run=True)
    [saved] = player.events[-1].data["saved"]
    assert saved["text"] == player.export_solution().text == f"{header}\n{body}"
    player.set_reactor(red=CRASH)
    assert player.export_solution().text.startswith("SOLUTION:Of Pancakes and Spaceships,wbench,0-0-0\n")


def test_several_pipes_are_laid_together_or_not_at_all():
    player = Player("production_tutorial_1")
    upper, lower = (arguments["path"] for _, arguments in SOLUTIONS["production_tutorial_1"])
    assert "share no row" in player.refused("lay_pipe", path=f"{upper} | 13,14; 20,7")
    assert "Two of the paths" in player.refused("lay_pipe", path=f"{upper} | {upper}")
    player.lay_pipe(path="13,14; 17,14; 17,8")  # In the way of the upper pipe, until it is replaced too.
    assert "another pipe" in player.refused("lay_pipe", path=upper)
    assert "PASSED" in player.lay_pipe(path=f"{upper} | {lower}", run=True).text


def test_bonder_names_a_reactors_only_kind_of_bonder():
    player = Player(research(bonder_minus_count=2))
    assert (
        "(1,1) bonder_minus; (2,1) bonder_minus" in player.set_reactor(features="1,1 bonder; 2,1 bonder").text
    )
    mixed = Player(research(bonder_minus_count=1, bonder_plus_count=1))
    assert "bonder_plus, bonder_minus" in mixed.refused("set_reactor", features="1,1 bonder")


def test_the_last_draft_is_handed_in_if_it_passes():
    assert len(built("research_example_1").episode.judge().result.submissions) == 1
    assert not Player("research_example_1").episode.judge().result.submissions


def test_a_pass_on_a_random_level_reports_the_precognition_check():
    assert "Not precognitive" in built("sensing_1").run().text
    assert "recognitive" not in built("fusion_1").run().text


def test_a_precognitive_pass_is_told_and_earns_nothing():
    helium, neon = "Helium;He;11200", "Neon;Ne;111000"
    # The level's own sequence begins with three of neon, so ferrying blindly passes.
    player = Player(research(alpha={helium: 1, neon: 11}, psi=neon, count=3))
    player.set_reactor(red=FERRY)
    passed = player.run()
    assert "Precognitive: it failed all" in passed.text
    assert "EARNS NOTHING" in passed.text
    assert passed.data["flags"] == ["P"]
    [saved] = player.events[-1].data["saved"]
    assert saved["text"] == player.export_solution().text
    assert player.solution().title == "/P"
    assert "  empty\nOther saved solutions\n  1: 37/1/8/P (precognitive" in player.get_best().text
    assert player.episode.judge().result.reward == 0


def test_failed_runs_are_recorded_by_cause():
    player = Player("research_example_1")
    assert player.run().data["reason"] == "endless_loop"
    player.set_reactor(red=CRASH)
    assert player.run().data["cycle"] == 4
    records = [record for event in player.events for record in event.data.get("records", ())]
    assert records == [["failure", "endless_loop"], ["failure", "wall"]]


def test_a_run_stops_at_the_stated_limit():
    player = built("research_example_1", play_cycles=100)
    assert "limit of 100 cycles" in player.episode.briefing.text
    assert player.run().text.startswith("FAILED (cycle_limit). Not finished within the limit of 100 cycles")
    assert "limit of 100" in player.refused("step", cycles=101, from_cycle=0)


def test_steps_go_on_go_back_and_start_afresh_after_an_edit():
    player = built("research_example_1")
    assert player.step(cycles=3).data == {"cycle": 3}
    later = player.step(cycles=2).text
    assert "cycle 4: red (1,2), carries right\n" in later
    assert "cycle 3:" not in later
    assert player.inspect().text.startswith("State after cycle 5:")
    assert player.step(cycles=2, from_cycle=3).text == later
    player.set_cell(waldo="blue", cell="9,7", command="sync")
    assert player.inspect().text.startswith("State at the start:")


def test_steps_stop_at_a_pass_which_they_do_not_save():
    player = built("research_example_1")
    stopped = player.step(cycles=1000)
    assert stopped.data == {"cycle": 136}
    assert "call run" in stopped.text
    assert "No solution" in player.get_best().text


def test_steps_and_inspect_stay_just_before_a_failure():
    player = Player("research_example_1")
    player.set_reactor(red=CRASH)
    player.run()
    assert player.inspect().data == {"cycle": 3}
    stopped = player.step(cycles=50)
    assert stopped.data == {"cycle": 3}
    assert stopped.text.startswith("Stopped. Wall hit in cycle 4")


def test_an_episode_is_rebuilt_from_its_events():
    player = built("sensing_4")
    player.run()
    player.step(cycles=200)
    resumed = wbench.Episode(player.spec, events=list(player.events))
    assert resumed.recap() == player.episode.recap()
    assert resumed.call("inspect") == player.inspect()


def test_the_manuals_examples_do_what_it_says():
    loop, sorter = manual_tracks()
    xenon, helium = "Xenon;Xe;235400", "Helium;He;23200"
    player = Player(research(alpha=None, beta=xenon, psi=xenon, count=2))
    assert "8 symbols" in player.set_reactor(red=loop).text
    first, second = (player.step(cycles=n).text for n in (14, 20))
    assert "has 1 of 2" in first
    assert "Every output is complete" in second
    assert player.run().data["score"]["cycles"] == 13 + 20

    player = Player(
        research(alpha=None, beta={xenon: 3, helium: 3}, psi=xenon, omega=helium, has_sensor=True)
    )
    player.set_reactor(red=sorter, features="7,5 sensor")
    assert "Not precognitive" in player.run().text


def test_the_manuals_examples_solve_no_benchmark_puzzle():
    loop, sorter = manual_tracks()
    for puzzle in puzzles.suite("single_reactor"):
        player = Player(puzzle.id)
        player.set_reactor(red=loop)
        assert player.run().data["status"] == "failed"
        if not player.episode.call("set_reactor", {"red": sorter, "features": "7,5 sensor"}).is_error:
            assert player.run().data["status"] == "failed"


@pytest.mark.parametrize(
    ("turned", "bystander", "collides"),
    [
        ("11810;21800", "23", True),  # A neighbour of the waldo brushes the diagonal cell.
        ("11810;21800", "03", False),
        ("10811;20800;11800", "12", True),  # A diagonal atom swings out.
    ],
)
def test_a_rotation_sweeps_what_the_manual_says(turned, bystander, collides):
    player = Player(research(alpha=f"Bystander;H;{bystander}100", beta=f"Turned;O;{turned}"))
    player.set_reactor(red="4,5; 3,5 input_alpha; 2,5 input_beta; 1,5 grab; 1,4 rotate_ccw; up")
    assert player.step(cycles=5).text.startswith("Stopped. Collision in cycle 5") == collides

import re

import pytest

from tests.spacechem.playing import FERRY, SOLUTIONS, Player, built
from tests.spacechem.support import research
from wbench_spacechem.formats import puzzles
from wbench_spacechem.formats.levels import parse_molecule
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.play import views
from wbench_spacechem.play.briefing import describe_puzzle
from wbench_spacechem.play.views import describe_molecule


def failure(level, **programs):
    player = Player(level)
    player.set_reactor(**programs)
    return player.run().text


def test_a_molecule_is_listed_by_cell_and_sketched():
    molecule = parse_molecule("Thing;X;001710;10632;20700;11800")
    assert describe_molecule(molecule, rows_down=4).split("\n") == [
        "CClNO (Thing): atoms Cl(0,4) C(1,4) N(2,4) O(1,5); bonds (0,4)-(1,4) (1,4)#(2,4) (1,4)=(1,5)",
        "       x=0   x=1   x=2",
        "  y=4  Cl -- C ### N",
        "             ||",
        "  y=5  .     O     .",
    ]


def test_a_research_briefing_has_molecules_in_reactor_cells_and_what_is_on_offer():
    text = Player("sensing_3").episode.briefing.text
    assert "3 of 6: Ti (Titanium): atom Ti(1,5)" in text
    assert "Output omega (x 6-9, y 4-7) wants 10" in text
    assert "4 bonders, 1 sensor. Commands: input_alpha" in text
    assert "Ti 22/4" in text
    assert "fuse" not in text
    assert "barrier between x=4 and x=5" in Player("quantum_1").episode.briefing.text
    assert "Output psi (x 6-9, y 0-7)" in Player(research(has_large_output=True)).episode.briefing.text


def test_a_production_briefing_has_buildings_ports_and_terrain():
    text = Player("sensing_4").episode.briefing.text
    assert "The input at (8,18) covers x 8 to 9, y 18 to 19. Its pipe begins at (10,18)." in text
    assert "A pipe that ends at (22,3) feeds it. It wants 40" in text
    assert "(24,15) or (24,16) or (24,17)" in text
    assert "at most 3 reactors" in text
    assert "  y 5-7: x 0-8, 16-31\n" in text
    assert "passes single atoms to the teleporter" in Player("quantum_4").episode.briefing.text


def test_every_level_has_a_briefing_of_modest_size_with_all_its_atoms():
    for level in map(puzzles.level_of, puzzles.suite("all")):
        text = describe_puzzle(level)
        assert len(text + views.describe_draft(build(level, blank(level)))) < 9000
        for building in level.buildings:
            if building.target:
                assert all(f"{a.symbol}({a.x},{a.y})" in text for a in building.target.molecule.atoms)


@pytest.mark.parametrize("level", [level for level in SOLUTIONS if puzzles.level(level).is_research])
def test_the_view_can_be_pasted_into_set_reactor(level):
    original, copy = built(level), Player(level)
    shown = re.findall(r"^  (features|red|blue): (.*(?:\n +\|.*)*)", original.view().text, re.MULTILINE)
    copy.set_reactor(**dict(shown))
    assert copy.solution() == original.solution()


def test_the_view_says_where_a_waldo_parks_and_which_symbols_are_off_its_tracks():
    player = built("research_example_1")
    text = player.set_cell(waldo="red", cell="7,2", arrow="none").text
    assert "red comes to stand against the wall at (9,2)" in text
    assert "also placed, and counted as symbols: (7,1) arrow left" in text


def test_a_collision_shows_the_atoms_and_the_board_just_before():
    text = failure("research_example_1", red="4,1; 3,1 input_alpha; 2,1 input_alpha; left")
    assert text.startswith("FAILED (collision). Collision in cycle 3, in the reactor: O")
    assert "cycle 2: red (3,1) input_alpha, goes left\n" in text
    assert "red is at (2,1) heading left, holds nothing, does next: input_alpha" in text
    assert "O2: atoms O(1,1) O(2,1); bonds (1,1)=(2,1)" in text


def test_a_molecule_pulled_apart_shows_both_holders():
    text = failure("research_example_1", red="3,1; 2,1 input_alpha; 1,1 grab; left", blue="2,3; 2,1 grab; up")
    assert text.startswith("FAILED (pulled_apart)")
    assert "red holds it by O at (1,1) and blue by O at (2,1)" in text
    assert "| blue (2,2), goes up" in text


def test_a_wrong_output_shows_both_molecules():
    text = failure("research_example_2", red=FERRY)
    assert "Delivered, in cells of its zone: Ag: atom Ag(0,2)" in text
    assert "Wanted: AgF" in text


def test_a_wrong_output_in_production_says_when_it_left_which_reactor():
    player = built("sensing_4")
    player.clear_cell(reactor="17,1", cell="2,2")
    text = player.run().text
    left = int(re.search(r"It left the reactor at \(17,1\) in cycle (\d+)", text)[1])
    assert "The reactor at (12,17):" not in text
    assert f"cycle {left}: red (7,1) output_psi" in player.step(from_cycle=left - 1, reactor="17,1").text


def test_a_jam_names_stalled_waldos_and_full_pipes():
    player = built("production_tutorial_2")
    player.lay_pipe(path="18,4; 19,4")
    text = player.run().text
    assert "Red waits for room in an output pipe at (6,1)" in text
    assert "(18,4) from psi of the reactor at (14,3) to NOTHING: FULL, 2 x ClH; the first has H(0,2)" in text


def test_the_state_shows_flip_flops_that_are_on():
    player = Player(research())
    player.set_reactor(red="0,0; 1,0 flip_flop down; right")
    assert "flip-flops that are on: (1,0)" in player.step(cycles=2).text


def test_the_profile_has_each_waldos_stalls():
    text = built("sensing_3", assisted=True).profile().text
    assert "Of the 515 cycles" in text
    assert "red moves 495 (96%), rotates 20 (4%)" in text  # Ten molecules of TiO2, with two rotations each.


def test_the_profile_has_each_pipes_load():
    # A molecule enters every 10 cycles and spends 16 in the pipe's 16 cells.
    flowing = built("production_tutorial_1", assisted=True).profile().text
    assert "(23,12): took 41 molecules, on average 10% full, blocked its source 0 times" in flowing
    # The reactor takes a molecule every 16 cycles, so its pipes back up.
    backed_up = built("production_tutorial_2", assisted=True).profile().text
    load, blocked = re.search(r"\(11,10\) .* (\d+)% full, blocked its source (\d+)", backed_up).groups()
    assert int(load) > 70
    assert int(blocked) > 10


def test_a_failure_names_the_commands_that_never_did_anything():
    player = built("research_example_2")
    player.set_reactor(features="4,3 bonder; 5,3 bonder; 9,0 bonder; 9,7 bonder")
    assert (
        "in cycles 1-13:\n  red (1,4) bond_add makes no bond (no two neighbouring bonders"
        in player.run().text
    )

    player = built("sensing_1")
    player.move_feature(cell="6,2", to="4,0")
    assert "  red (6,2) sense sees no atom on the sensor at (4,0)\nJust before" in player.run().text

    missed = failure("research_example_1", red=FERRY.replace("1,1 grab; 1,2", "1,1; 1,2 grab"))
    assert "  red (1,2) grab finds no atom\n  red (6,2) drop has nothing to drop\n" in missed
    assert "  red (7,2) output_psi finds no dropped molecule" in missed


def test_a_command_that_worked_once_is_not_called_idle():
    # Blue tries to bond in every cycle. Red drops the molecule half outside psi, and runs into it later.
    player = Player("research_example_2")
    player.set_reactor(
        red="3,1; 2,1 input_alpha; 1,1 grab; 1,3 input_beta; 1,4; 6,4; 6,3 drop; 6,1; 3,1",
        blue="0,6; 0,7 bond_add; down",
        features="1,4 bonder; 1,5 bonder; 9,0 bonder; 9,7 bonder",
    )
    text = player.run().text
    assert "blue (0,7) bond_add makes no bond" in text
    assert "never did anything" not in text


def test_steps_say_what_a_sense_saw_and_nothing_of_commands_that_work():
    text = built("sensing_3").step(cycles=12).text
    assert "red (1,2) bond_add, carries right" in text
    assert re.search(r"red \(3,3\) sense sees (Ti|Zn), carries", text)


def test_a_bond_that_the_other_waldo_undoes_at_once_is_not_called_idle():
    player = Player("sensing_2")
    player.set_reactor(
        red="1,0; 2,0 input_alpha; 3,0 bond_remove; up",
        blue="1,7; 3,7 bond_add; down",
        features="1,1 bonder; 2,1 bonder; 9,0 bonder; 9,7 bonder",
    )
    assert "no bond" not in player.step(cycles=9).text


@pytest.mark.parametrize(
    ("red", "blue", "why"),
    [
        ("3,1; left", "", "the reactor has no output_psi command."),
        (FERRY.replace("grab", ""), "", "output_psi finds no dropped molecule wholly in psi of the reactor."),
        (
            FERRY.replace("alpha", "beta"),
            "",
            "no waldo gets to an output_psi of the reactor; red waits for an input at (2,1), "
            "because this puzzle has no input beta.",
        ),
        (
            FERRY.replace("1,2;", "1,2 sync;"),
            "4,6; left",
            "no waldo gets to an output_psi of the reactor; red waits at a sync at (1,2); "
            "blue stands against a wall at (0,6).",
        ),
    ],
)
def test_an_endless_loop_leads_with_the_output_that_gets_nothing_and_why(red, blue, why):
    if "grab" not in red:
        red = red.replace("input_alpha", "")
    text = failure("research_example_1", red=red, blue=blue)
    assert text.startswith(f"FAILED (endless_loop). Output psi has 0 of 10 and gets nothing: {why}")
    assert "(s)" not in text


def test_starvation_is_followed_along_the_pipes():
    player = built("production_tutorial_2")
    player.lay_pipe(path="12,18")
    assert (
        "at (1,3) in the reactor at (14,3), because no pipe ends at (13,5) to feed its beta."
        in player.run().text
    )
    assert "gets nothing: no pipe ends at (22,7) to feed it." in player.lay_pipe(path="18,4", run=True).text

    player = built("sensing_4")
    lead = player.lay_pipe(path="22,13", run=True).text.split("FAILED")[1].split("The state repeats")[0]
    assert "gets nothing more" in lead
    assert "in the reactor at (18,11), because the pipe from (22,13) leads nowhere" in lead


def test_a_run_that_is_cut_short_blames_no_command_that_worked():
    text = built("production_tutorial_2", play_cycles=25).run().text
    assert "gets nothing: the next molecule from the reactor at (14,3) has not arrived" in text


@pytest.mark.parametrize(
    ("level", "line", "absent"),
    [
        ("research_example_1", "The reactor has", ["input_beta", "output_omega", "bond_add"]),
        (research(has_large_output=True, bonder_plus_count=2), "The reactor has", ["omega,", "bond_remove"]),
        ("bonding_7", "  assembly:", ["bond_remove", "output_omega", "pluss"]),
        ("bonding_7", "  disassembly:", ["bond_add", "input_beta"]),
    ],
)
def test_the_briefing_lists_only_commands_that_the_reactor_can_use(level, line, absent):
    [listed] = [it for it in Player(level).read_puzzle().text.split("\n") if it.startswith(line)]
    assert "input_alpha" in listed
    assert [word for word in absent if word in listed] == []


@pytest.mark.parametrize(
    ("lasers", "alpha", "psi", "made"),
    [
        ({"has_fuser": True}, "Helium;He;11200", "Oxygen;O;11800", "Be 4/2, C 6/4."),
        ({"has_splitter": True}, "Nitrogen;N;11700", "Hydrogen;H;11100", "He 2/0, Li 3/1, Be 4/2."),
    ],
)
def test_the_manual_lists_the_elements_that_the_lasers_can_make(lasers, alpha, psi, made):
    assert Player(research(alpha, psi=psi, **lasers)).read_manual().text.endswith(f"most bonds: {made}\n")


def test_map_edits_say_what_is_still_to_connect():
    player = built("production_tutorial_2")
    assert "No pipe ends yet" not in player.view().text
    unfed = "No pipe ends yet at (22,7) for the output at (23,6)."
    assert unfed in player.lay_pipe(path="18,4; 22,4; 22,8").text
    assert unfed in player.view().text


def test_the_briefing_says_when_an_input_zone_is_empty():
    text = Player("sensing_2").episode.briefing.text
    assert "Input beta (x 0-3, y 4-7) gives nothing." in text


@pytest.mark.parametrize(
    ("level", "sections"),
    [
        ("sensing_1", []),
        ("fusion_1", ["Elements"]),
        ("production_tutorial_2", ["Production"]),
        ("fusion_5", ["Production", "Elements"]),
    ],
)
def test_the_manual_leaves_out_what_the_level_cannot_use(level, sections):
    text = Player(level).read_manual().text
    assert re.findall(r"^## (Production|Elements)$", text, re.MULTILINE) == sections
    assert ("| `fuse` |" in text) == ("If fusing" in text) == ("Elements" in sections)
    assert "<!--" not in text
    assert "## Writing tracks" in text

import pytest

from tests.spacechem.playing import FERRY, Player, built
from wbench_spacechem.formats import puzzles
from wbench_spacechem.model.solution import Op


def features(player):
    [block] = player.solution().components
    return [(kind.value, x, y) for kind, x, y in block.features]


def test_a_waldo_that_is_left_out_keeps_its_program_and_an_empty_one_loses_it():
    player = built("research_example_1")
    assert "11 symbols" in player.set_reactor(blue="4,6; 3,6 sync; 2,6 sync; 1,6 sync; left").text
    assert "3 symbols" in player.set_reactor(red="").text


def test_set_reactor_applies_whole_or_not_at_all():
    player = Player("research_example_2")
    assert player.refused("set_reactor", red=FERRY, blue="4,6; 3,5").startswith("Blue: (4,6) and (3,5)")
    assert "exactly 4" in player.refused("set_reactor", red=FERRY, features="1,1 bonder")
    assert "features: bonder" in player.refused("set_reactor", red=FERRY, features="1,1 sensor")
    assert "fuse at (2, 1) is not available" in player.refused("set_reactor", red="3,1; 2,1 fuse; left")
    assert "at least one" in player.refused("set_reactor")


def test_features_are_in_the_order_given_and_other_kinds_stay():
    player = Player("sensing_1")
    player.set_reactor(features="2,2 bonder; 1,1 bonder; 2,1 bonder; 1,2 bonder")
    assert features(player) == [*(("bonder", *c) for c in [(2, 2), (1, 1), (2, 1), (1, 2)]), ("sensor", 4, 0)]


def test_a_moved_feature_keeps_its_priority_and_trades_places():
    player = Player("fusion_1")
    player.move_feature(cell="5,3", to="0,0")
    player.move_feature(cell="4,3", to="5,4")
    player.move_feature(cell="3,0", to="8,7")
    assert [feature[1:] for feature in features(player)] == [(5, 4), (0, 0), (4, 4), (4, 3), (8, 7)]
    assert "not wholly inside" in player.refused("move_feature", cell="8,7", to="9,7")
    assert "overlaps" in player.refused("move_feature", cell="0,0", to="9,7")
    assert "no feature at (1,1)" in player.refused("move_feature", cell="1,1", to="2,2")


def test_a_research_level_is_solved_cell_by_cell():
    player = Player("research_example_1")
    player.set_cell(waldo="red", cell="3,1", command="start left")
    player.set_cell(waldo="red", cell="2,1", command="input_alpha")
    player.set_cell(waldo="red", cell="1,1", command="grab", arrow="down")
    player.set_cell(waldo="red", cell="1,2", arrow="right")
    player.set_cell(waldo="red", cell="6,2", command="drop")
    player.set_cell(waldo="red", cell="7,2", command="output_psi")
    player.set_cell(waldo="red", cell="7,2", arrow="up")
    player.set_cell(waldo="red", cell="7,1", arrow="left")
    assert player.solution() == built("research_example_1").solution()


def test_cells_are_emptied_by_slot_by_waldo_or_wholly():
    player = built("research_example_1")
    player.set_cell(waldo="blue", cell="1,1", command="sync")
    player.set_cell(waldo="blue", cell="7,2", command="sync")
    assert "9 symbols" in player.set_cell(waldo="red", cell="7,2", arrow="none").text
    assert "8 symbols" in player.set_cell(waldo="red", cell="6,2", command="none").text
    assert "7 symbols" in player.clear_cell(cell="7,2", waldo="blue").text
    assert "4 symbols" in player.clear_cell(cell="1,1").text


def test_a_start_can_only_be_moved():
    player = Player("research_example_1")
    assert "Move it elsewhere" in player.refused("set_cell", waldo="red", cell="4,1", command="grab")
    assert "needs a direction" in player.refused("set_cell", waldo="red", cell="2,2", command="start")
    assert "nothing to clear" in player.refused("clear_cell", cell="4,1")
    assert "outside" in player.refused("set_cell", waldo="red", cell="0,8", command="none")


def test_a_barred_command_is_neither_listed_nor_placed():
    player = Player("research_example_1")
    assert Op.FLIP_FLOP not in player.read_puzzle().text
    assert "not available" in player.refused("set_cell", waldo="red", cell="1,1", command="flip_flop up")


def test_reactors_need_free_ground_an_offered_type_and_room_under_the_limit():
    player = Player("sensing_4")
    assert "no reactor yet" in player.refused("set_reactor", red=FERRY)
    assert "advanced" in player.refused("place_reactor", type="nuclear", cell="0,0")
    assert "an obstacle" in player.refused("place_reactor", type="advanced", cell="8,4")
    assert "already stands" in player.refused("place_reactor", type="advanced", cell="8,18")
    assert "leaves the map" in player.refused("place_reactor", type="advanced", cell="28,0")
    assert "limit of 3" in built("sensing_4").refused("place_reactor", type="advanced", cell="0,0")


def test_one_of_several_reactors_is_named_by_any_of_its_cells():
    player = built("sensing_4")
    assert "(12,17), (17,1), (18,11)" in player.refused("set_reactor", red="")
    assert "Say which" in player.refused("remove_reactor", reactor="0,0")
    assert player.set_reactor(reactor="20,4", red="").text.startswith("The reactor at (17,1)")


def test_a_reactor_is_copied_moved_and_removed():
    player = built("sensing_4")
    removed = player.remove_reactor(reactor="12,17").text
    assert "from the input at (8,18) to NOTHING" in removed
    player.place_reactor(type="advanced", cell="0,10", copy_of="17,1")
    assert "(1 cell): (5,12)" in player.move_reactor(reactor="0,10", to="1,11").text
    blocks = {(block.x, block.y): block for block in player.solution().components}
    assert set(blocks) == {(1, 11), (8, 18), (17, 1), (18, 11)}
    assert blocks[1, 11].instructions == blocks[17, 1].instructions
    assert blocks[1, 11].features == blocks[17, 1].features


def test_a_levels_own_reactor_stays():
    fixed = [{"type": "drag-starter-reactor", "x": 14, "y": 3}]
    player = Player({**puzzles.built_in("production_tutorial_2").data, "components-with-output": fixed})
    assert "part of the level" in player.refused("remove_reactor")
    assert "part of the level" in player.refused("move_reactor", to="0,14")
    assert "8 symbols" in player.set_reactor(red=FERRY).text


def test_a_pipe_says_what_it_feeds_and_can_be_taken_up():
    player = Player("production_tutorial_1")
    assert "to the output at (23,6) (10 cells)" in player.lay_pipe(path="14,6; 22,6; 22,7").text
    assert "to NOTHING (11 cells)" in player.lay_pipe(path="14,6; 22,6; 22,8").text
    assert "to NOTHING (1 cell)" in player.lay_pipe(path="14,6").text


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("15,6; 22,6", "first cell of a pipe, not (15,6): (13,14), (14,6)"),
        ("", "first cell of a pipe"),
        ("14,6; 23,6", "end the pipe at (22,7)"),
        ("14,6; 22,7", "share no row or column"),
        ("14,6; 14,22", "outside the grid"),
        ("14,6; 14,20", "another pipe"),
        ("14,6; 16,6; 15,6", "revisits"),
    ],
)
def test_a_bad_pipe_is_refused(path, message):
    player = Player("production_tutorial_1")
    player.lay_pipe(path="13,14; 14,14; 14,15")
    assert message in player.refused("lay_pipe", path=path)


def test_an_export_loads_back_and_a_bad_one_names_its_line():
    export = built("sensing_4").export_solution().text
    player = Player("sensing_4")
    player.load_solution(export="\ufeff" + export.replace("\n", "\r\n"))
    assert player.export_solution().text == export
    assert "Line 3" in player.refused("load_solution", export=export.replace("PIPE:0,2,0", "PIPE:7", 1))


@pytest.mark.parametrize(
    ("level", "tool", "arguments"),
    [
        ("research_example_1", "set_reactor", {"red": FERRY}),
        ("sensing_4", "lay_pipe", {"path": "10,18; 12,18"}),
    ],
)
def test_a_building_that_an_export_leaves_out_can_still_be_edited(level, tool, arguments):
    bare, usual = Player(level), Player(level)
    bare.load_solution(export="SOLUTION:Anything,someone,0-0-0")
    assert getattr(bare, tool)(**arguments) == getattr(usual, tool)(**arguments)
    assert bare.solution().level_name == usual.puzzle.name


def test_a_reactor_that_does_not_fit_is_offered_the_nearest_site():
    player = Player("production_tutorial_2")
    assert player.refused("place_reactor", type="starter", cell="13,13").endswith("It would fit at (12,13).")
    player.place_reactor(type="starter", cell="12,13")
    assert player.refused("move_reactor", to="28,0").endswith("It would fit at (27,0).")
    assert "would fit" not in player.refused("place_reactor", type="starter", cell="26,0")


def test_too_few_features_are_refused_with_the_way_out():
    refusal = Player("sensing_1").refused("set_reactor", features="1,1 bonder; 1,2 bonder; 3,3 sensor")
    assert "exactly 4 of the feature bonder, and you listed 2" in refusal
    assert "move_feature" in refusal

import io
from xml.etree import ElementTree

from PIL import Image

from tests.spacechem.playing import CRASH, Player, built
from tests.spacechem.support import research
from wbench_spacechem.drawing.map import MAP
from wbench_spacechem.drawing.molecules import ascii_symbol
from wbench_spacechem.drawing.reactor import REACTOR
from wbench_spacechem.formats import puzzles
from wbench_spacechem.game import SpaceChem


def words(image):
    assert image.media_type == "image/svg+xml"
    return [text.text for text in ElementTree.fromstring(image.data).iterfind(".//{*}text")]


def size(image):
    return ElementTree.fromstring(image.data).get("viewBox")


def pixel(observation, point):
    [image] = observation.images
    with Image.open(io.BytesIO(image.data), formats=["PNG"]) as bitmap:
        return bitmap.getpixel(tuple(map(int, point)))


def test_a_production_solution_is_drawn_as_its_map_reactors_and_molecules():
    player = built("sensing_4")
    layout, sorter, _, _, molecules = player.game.draw(player.puzzle, player.solution())
    assert words(layout).count("advanced") == 3
    assert sorter.caption == "The reactor at (12,17)"
    assert {"sense N", "sense O", "sensor", "bonder 4", "omega"} <= set(words(sorter))
    assert {"N2, 25%", "O2, 75%", "NO, 40 wanted"} <= set(words(molecules))


def test_every_benchmark_puzzle_is_drawn_bare():
    for puzzle in puzzles.suite("benchmark"):
        board, *_, molecules = SpaceChem().draw(puzzle, None)
        assert board.caption in words(board)
        assert any("wanted" in text for text in words(molecules))


def test_a_trace_is_bounded_and_its_frames_fit_the_board():
    player = built("sensing_4")
    trace = player.game.trace(player.puzzle, player.solution(), 40)
    assert len(trace.frames) == 40
    assert {size(frame) for frame in trace.frames} == {size(trace.board)}
    assert trace.frames[39].caption.startswith("After cycle 39.")
    assert words(trace.frames[0]) == ["0/40"]
    assert any("O" in words(frame) for frame in trace.frames)


def test_a_trace_ends_with_the_pass_or_the_marked_failure():
    player = built("quantum_1")
    passed = player.game.trace(player.puzzle, player.solution(), 100).frames
    assert (len(passed), passed[-1].caption.endswith("Passed: 20-1-5.")) == (22, True)
    player = Player("research_example_1")
    player.set_reactor(red=CRASH)
    failed = player.game.trace(player.puzzle, player.solution(), 100).frames
    assert "Next: Wall hit in cycle 4" in failed[-1].caption
    assert ["!" in words(frame) for frame in failed] == [False, False, False, True]


def test_a_models_picture_follows_the_steps():
    player = built("research_example_1")
    x, y = REACTOR.point(2, 2)
    beside_symbol = (x + 12, y)
    empty = pixel(player.view_picture(), beside_symbol)
    player.step(cycles=3)
    assert pixel(player.view_picture(), beside_symbol) != empty
    player.step(cycles=6)
    assert pixel(player.view_picture(), beside_symbol) == empty


def test_a_models_picture_is_of_the_map_unless_a_reactor_is_named():
    player = built("sensing_4")
    assert player.view_picture().text.startswith("The map at the start")
    assert player.view_picture(reactor="17,1").text.startswith("The reactor at (17,1)")
    on_pipe, beside = (MAP.point(16, y) for y in (6, 12))
    assert pixel(player.view_picture(), on_pipe) != pixel(player.view_picture(), beside)


def test_pictures_come_unasked_only_if_the_option_says_so():
    for pictures, count in (("always", 1), ("on_request", 0)):
        player = Player("research_example_1", pictures=pictures)
        player.set_reactor(red=CRASH)
        shown = [player.episode.briefing, player.step(), player.run()]
        assert [len(observation.images) for observation in shown] == [count] * 3
    assert "fails at the cells marked" in player.view_picture().text


def test_greek_elements_are_letters_in_svg_and_numbers_in_png():
    player = Player(research(alpha="Omega;O;1120100"))
    assert "Ω" in words(player.game.draw(player.puzzle, None)[-1])
    assert [ascii_symbol(number) for number in (8, 201)] == ["O", "201"]


def test_a_command_draws_a_solution_file(cli, tmp_path):
    cli("show", SpaceChem.examples / "sensing_3.txt", "--out", "picture.svg")
    assert "sense Ti" in (tmp_path / "picture.svg").read_text("utf-8")

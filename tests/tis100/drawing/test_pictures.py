from xml.etree import ElementTree

import attrs
import pytest

from tests.tis100.programs import AMPLIFIER, DOUBLER, PUZZLES
from wbench_tis100 import Tis100

GAME = Tis100()


def texts(image):
    return [element.text for element in ElementTree.fromstring(image.data).findall("{*}text")]


@pytest.mark.parametrize("puzzle", ["33762", "42656", "70601"])
def test_a_bare_puzzle_shows_its_tiles(puzzle):
    [image] = GAME.draw(PUZZLES[puzzle], None)
    layout, shown = "".join(PUZZLES[puzzle].data["layout"]), texts(image)
    assert (shown.count("STACK"), shown.count("DAMAGED")) == (layout.count("S"), layout.count("X"))
    assert f"@{layout.count('C') - 1}" in shown


def test_code_and_names_stay_text():
    puzzle = attrs.evolve(AMPLIFIER, name="<script>\x00")
    [image] = GAME.draw(puzzle, GAME.format.read("@0\nNOP #</TEXT>&", puzzle))
    assert {r"10981 <script>\x00", "NOP #</TEXT>&"} <= set(texts(image))


def test_only_nodes_with_instructions_get_registers():
    [image] = GAME.draw(AMPLIFIER, GAME.format.read("@0\n## TITLE\n@1\nNOP", AMPLIFIER))
    assert texts(image).count("ACC") == 1


def test_a_trace_ends_with_its_test_or_at_its_bound():
    program = GAME.format.read(DOUBLER, AMPLIFIER)
    frames = GAME.trace(AMPLIFIER, program, 1000).frames
    assert (len(frames), frames[-1].caption) == (161, "Test 1: passed in cycle 160.")
    assert "→132" in texts(frames[4])
    assert GAME.trace(AMPLIFIER, program, 5).frames == frames[:5]

"""Puzzles and programs that several test modules use."""

import pytest

import wbench
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import built_in

PUZZLES = {puzzle.id: puzzle for puzzle in built_in()}
# Each puzzle's generator is compiled apart, so quick tests keep to a sample of each origin and kind.
SAMPLE = {
    *(path.name.partition(".")[0] for path in Tis100.examples.iterdir()),
    "42656",
    "70601",
    *list(PUZZLES)[24::6],
}
EACH_PUZZLE = [pytest.param(id, marks=() if id in SAMPLE else pytest.mark.full) for id in PUZZLES]
AMPLIFIER = PUZZLES["10981"]
DOUBLER = (Tis100.examples / "10981.small.txt").read_text()  # 160/4/6
FAST_DOUBLER = (Tis100.examples / "10981.fast.txt").read_text()
PIPE = "\n@2\nMOV LEFT DOWN\n@5\nMOV UP DOWN\n@8\nMOV UP DOWN\n"  # From @1 to the amplifier's output.


def doubler_that_fails_on(test_start, cause="HCF"):
    """Fails exactly the tests whose first input is `test_start`."""
    return f"@1\nMOV UP ACC\nSUB {test_start}\nJNZ A\n{cause}\nA:ADD {test_start}\n" + _LOOP + PIPE


def doubler_that_needs(first, second, third):
    """Passes exactly the tests whose first input is one of these three."""
    checks = f"SUB {first}\nJEZ A\nADD {first - second}\nJEZ A\nADD {second - third}\nJEZ A\nHCF\n"
    return f"@1\nMOV UP ACC\nSAV\n{checks}A:SWP\n" + _LOOP + PIPE


_LOOP = "L:ADD ACC\nMOV ACC RIGHT\nMOV UP ACC\nJMP L"


_RARE_HCF = "MOV UP ACC\nSUB 11\nJNZ A\nMOV 22 RIGHT\nMOV UP ACC\nSUB 30\nJGZ B\nHCF\nB:ADD 19\nA:ADD 11\n"
# It fails the tests that start with 11 and then 30 or less, about 1 in 400.
RARELY_WRONG_DOUBLER = f"@1\n{_RARE_HCF}{_LOOP}{PIPE}"
# It waits 5,000 cycles before each value, which is past the limit of 150,000 in all.
VERY_SLOW_DOUBLER = DOUBLER.replace("@5\n", "@5\nMOV 999 ACC\nW:NOP\nNOP\nNOP\nSUB 1\nJGZ W\n")


def slowed(doubler, cycles):
    """The program with a delay loop, so that a test takes about this many cycles."""
    return doubler.replace("@5\n", f"@5\nMOV {cycles // 78} ACC\nW:SUB 1\nJNZ W\n")


def verdict_of(text, puzzle="10981", quick=False, threads=1, wide_limits=False, **options):
    checks = wbench.Checks(quick, threads, wide_limits)
    return wbench.verify_text(Tis100(**options), PUZZLES[puzzle], text, checks)


def spec(streams, layout="CCCC" * 3, prelude=""):
    """A Lua spec. `streams` is the body of get_streams."""
    tiles = {"C": "TILE_COMPUTE", "S": "TILE_MEMORY", "X": "TILE_DAMAGED"}
    return f"""{prelude}
function get_name() return "ECHO" end
function get_description() return {{"READ IN", "WRITE OUT"}} end
function get_layout() return {{{", ".join(tiles[tile] for tile in layout)}}} end
function get_streams()
{streams}
end
"""


ECHO_STREAMS = """local values = {}
for i = 1, 39 do values[i] = math.random(10, 99) end
return {{STREAM_OUTPUT, "OUT", 0, values}, {STREAM_INPUT, "IN", 0, values}}"""
ECHO = "@0\nMOV UP DOWN\n@4\nMOV UP DOWN\n@8\nMOV UP DOWN\n"

"""What the search's tests share."""

import wbench
from tests.tis100.programs import AMPLIFIER
from wbench_tis100 import Tis100
from wbench_tis100.search.search import Tis100Search

GAME = Tis100(seeds="0..999")
# The amplifier, with needless lines in two nodes, and a detour through two more.
WASTEFUL = """\
@1
START:MOV UP ACC
NOP
ADD ACC
MOV ACC RIGHT
JMP START
@2
MOV LEFT ACC
MOV ACC DOWN
@5
MOV UP RIGHT
@6
MOV LEFT DOWN
@8
MOV RIGHT DOWN # O
@9
MOV UP LEFT
"""


def start(text, puzzle=AMPLIFIER):
    verdict = wbench.verify_text(GAME, puzzle, text, wbench.Checks())
    assert verdict.status == "passed", verdict
    return wbench.Start(GAME.format.read(text, puzzle), verdict)


def search_from(*texts, puzzle=AMPLIFIER, seed=1):
    return Tis100Search(puzzle, [start(text, puzzle) for text in texts], seed)


def advance(search, steps):
    while steps:
        steps -= search.advance(steps)
    return search.finds()


def points(finds):
    return [tuple(find.score.values()) for find in finds]

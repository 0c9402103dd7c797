import contextlib
import itertools
import random

import pytest

from wbench import IllegalSolution
from wbench_tis100.formats.assembler import assemble
from wbench_tis100.model.program import Program
from wbench_tis100.search.grid import code_of
from wbench_tis100.search.listing import write_program


def rewrite(code, original):
    """The text of a find with this code, when its source had the original."""
    [node] = write_program([code_of(assemble(code, 0))], [Program((assemble(original, 0),))]).nodes
    assert code_of(node) == code_of(assemble(code, 0))
    return "\n".join(node.lines)


def test_an_untouched_node_keeps_its_text():
    original = "## MINE\nTOP:\n MOV UP, ACC # IN\n\nJRO -1"
    assert rewrite("A:MOV UP ACC\nJMP A", original) == original


PLAYERS = "## MINE\nTOP:\n MOV UP, ACC # IN\n NOP\n\nLOOP: SUB 1\n JGZ LOOP\n JRO -4"


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        (
            "A:MOV UP ACC\nB:SUB 1\nJGZ B\nJMP A",
            " NOP\n\nLOOP: SUB 1\n JGZ LOOP\n JRO -4",
            "\nLOOP: SUB 1\n JGZ LOOP\n JMP TOP",
        ),
        ("A:MOV UP ACC\nNOP\nB:SUB 2\nJGZ B\nJMP A", "SUB 1", "SUB 2"),
        ("A:MOV UP ACC\nNOP\nB:SUB 1\nJNZ B\nJMP A", "JGZ", "JNZ"),
        ("A:MOV ANY NIL\nNOP\nB:SUB 1\nJGZ B\nJMP A", "UP, ACC", "ANY, NIL"),
        ("A:MOV UP ACC\nNOP\nB:SUB 1\nJGZ B\nJMP A\nMOV 1 UP", "-4", "-4\n MOV 1, UP"),
        ("A:MOV UP ACC\nNOP\nB:JGZ B\nJMP A", "SUB 1\n JGZ LOOP\n JRO -4", "JGZ LOOP\n JMP TOP"),
    ],
)
def test_a_changed_node_differs_only_where_its_code_does(code, old, new):
    assert rewrite(code, PLAYERS) == PLAYERS.replace(old, new)


def test_a_new_label_is_a_letter_that_is_free():
    assert rewrite("X:NEG\nY:SUB 1\nJGZ Y\nJEZ X", "NEG\nA:SUB 1\nJGZ A") == "B: NEG\nA:SUB 1\nJGZ A\nJEZ B"


@pytest.mark.parametrize(
    ("original", "written"),
    [
        ("L: MOV UP UP # ON", "L: MOV RIGHT RIGHT"),
        ("LO: MOV UP, UP", "LO:MOV RIGHT RIGHT"),
        ("LOOP: MOV UP UP", "LOOP:\nMOV RIGHT RIGHT"),
    ],
)
def test_a_line_that_grows_too_long_gives_up_as_little_as_it_can(original, written):
    assert rewrite("MOV RIGHT RIGHT", original) == written


def test_comments_and_blank_lines_make_way_for_instructions():
    code = "TOP:SAV\n" + "NEG\n" * 13 + "JMP TOP"
    assert rewrite(code, "# A\nTOP:\nSAV\n\nJMP TOP") == code


def test_any_code_is_written_right_over_any_text():
    rng = random.Random(0)
    labels = ["", "", "", "A:", "a: ", " JMP:", "!B:", "ABCDEFGHIJKLMNOPQ:"]
    codes = [
        "",
        "NEG",
        "!NOP",
        "MOV -999,RIGHT",
        "JMP A",
        "JGZ,a",
        "JEZ JMP",
        "JRO -1",
        "JRO 99",
        "JRO NIL",
        "JRO UP",
    ]
    texts = []
    while len(texts) < 600:
        lines = [rng.choice(labels) + rng.choice(codes) + rng.choice(["", " #!:"]) for _ in range(15)]
        text = "\n".join([line for line in lines if len(line) <= 18][: rng.randint(1, 15)])
        with contextlib.suppress(IllegalSolution):
            texts += [text] if assemble(text, 0).instructions else []
    for code, original in itertools.pairwise(texts):
        rewrite(code, original)

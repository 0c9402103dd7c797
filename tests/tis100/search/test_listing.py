import pytest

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


def test_a_changed_node_keeps_the_labels_that_it_still_needs():
    original = "TOP:MOV UP ACC\nNOP\nLOOP:SUB 1\nJGZ LOOP\nJMP TOP"
    assert rewrite("MOV UP ACC\nX:SUB 1\nJGZ X", original) == "MOV UP ACC\nLOOP: SUB 1\nJGZ LOOP"


def test_a_new_label_is_a_letter_that_is_free():
    assert rewrite("X:NEG\nY:SUB 1\nJGZ Y\nJEZ X", "NEG\nA:SUB 1\nJGZ A").split("\n")[:2] == [
        "B: NEG",
        "A: SUB 1",
    ]


@pytest.mark.parametrize(
    ("label", "first_line"),
    [("AB", "AB:MOV RIGHT RIGHT"), ("ABC", "A: MOV RIGHT RIGHT"), ("ABCDEFGHIJKL", "A: MOV RIGHT RIGHT")],
)
def test_a_label_that_would_not_fit_is_replaced(label, first_line):
    original = f"{label}:\nMOV RIGHT RIGHT\nNOP\nJGZ {label}"
    assert rewrite("X:MOV RIGHT RIGHT\nJGZ X", original).split("\n")[0] == first_line

import random

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from tests.spacechem.mutations import random_laboratory
from tests.spacechem.support import FERRY, export, research
from wbench_spacechem.formats import exports
from wbench_spacechem.model.solution import Annotation, Component, IllegalError, Score, Solution

TEXT = export(research(), FERRY)
ONE_LINE = st.text(st.characters(exclude_characters="\r\n", exclude_categories=["Cs"]), max_size=12)


@given(st.integers())
def test_programs_and_their_feature_order_survive_a_round_trip(seed):
    _, solution = random_laboratory(random.Random(seed))
    assert exports.read(exports.write(solution)) == solution


@given(*[ONE_LINE | st.text("',1- ", max_size=8)] * 4)
def test_any_names_survive_a_round_trip(level, author, title, label):
    block = Component(
        "drag-silo-input",
        -7,
        4,
        pipes=(((1, 2),),),
        label=label,
        annotations=(Annotation(0, 1, -8, 9, label),),
    )
    solution = Solution(level, (block,), author, Score(45, 1, 14), title)
    assert exports.read(exports.write(solution)) == solution


def test_a_line_break_in_a_name_cannot_start_a_line():
    solution = exports.read(exports.write(Solution("Test", title="x\nCOMPONENT:'y',0,0,''")))
    assert solution.components == ()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "'1,2,3-Triphenol',Ann,526-1-49,Old, slow",
            Solution("1,2,3-Triphenol", (), "Ann", Score(526, 1, 49), "Old, slow"),
        ),
        ("1,2,3-Triphenol,Ann,526-1-49", Solution("1,2,3-Triphenol", (), "Ann", Score(526, 1, 49))),
        ("Mazeite',Ann,0-0-0,'It''s, well, new'", Solution("Mazeite'", (), "Ann", None, "It's, well, new")),
        ("Test,,Incomplete-1-14", Solution("Test", (), "")),
    ],
)
def test_headers(header, expected):
    assert exports.read(f"SOLUTION:{header}") == expected


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        "\n" + TEXT.replace("\n", "\n\n"),
        TEXT.replace("\n", " \n  "),
    ],
)
def test_line_ends_marks_and_blank_space_change_nothing(text):
    assert exports.read(text) == exports.read(TEXT)


def test_the_pipes_of_two_ports_may_interleave():
    [block] = exports.read(
        "SOLUTION:a,b,0-0-0\nCOMPONENT:'c',1,1,''\nPIPE:1,4,2\nPIPE:0,4,1\nPIPE:1,5,2"
    ).components
    assert block.pipes == (((5, 2),), ((5, 3), (6, 3)))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("MEMBER:'instr-input',-1,-1,128,1,1,0,0", "the choice of instr-input is 0 or 1, not -1"),
        (
            "MEMBER:'instr-arrow',45,0,64,1,1,0,0",
            "the direction of instr-arrow is 0 or 90 or 180 or -90, not 45",
        ),
        ("MEMBER:'instr-sync',-1,0,1,1,1,0,0", "the layer of instr-sync is 128 or 32, not 1"),
        ("MEMBER:'instr-sync',-1,0,128,1,1,2,0", "element type"),
        ("MEMBER:'instr-control',0,0,128,1,1,0,0", "defense"),
        ("MEMBER:'instr-fly',-1,0,128,1,1,0,0", "unknown member type"),
        ("MEMBER:'instr-sync',-1,0,128,x,1,0,0", "expected MEMBER:"),
        ("PIPE:2,4,1", "port 0 or 1"),
        ("SOLUTION:a,b,0-0-0", "second SOLUTION"),
        ("hello", "unknown kind of line"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(IllegalError, match=cause) as raised:
        exports.read(f"{TEXT}\n{line}")
    assert raised.value.line == TEXT.count("\n") + 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "begins with SOLUTION"),
        ("SOLUTION:Test,Ann", "a score"),
        ("SOLUTION:a,b,0-0-0\nPIPE:0,4,1", "before any COMPONENT"),
        (TEXT + " " * exports.MAX_EXPORT_CHARACTERS, "limit of 500,000"),
    ],
    ids=["empty", "no score", "no block", "too long"],
)
def test_refusals(text, cause):
    with pytest.raises(IllegalError, match=cause):
        exports.read(text)


def test_each_solution_of_a_file_counts_lines_from_the_files_start():
    first, second = exports.split(f"\n{TEXT}\n{TEXT}oops\n")
    assert exports.read(first) == exports.read(TEXT)
    with pytest.raises(IllegalError) as raised:
        exports.read(second)
    assert raised.value.line == 2 * TEXT.count("\n") + 3


def test_an_edited_solution_forgets_its_text():
    solution = exports.read(TEXT)
    assert (solution.text, evolve(solution, title="new").text) == (TEXT, "")

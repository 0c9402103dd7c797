import pytest

from tests.sparc.boards import STONES, STONES_SOLUTION, board, line
from wbench_sparc.sim.verify import verify

MIDDLE = line((0, 0), "rrddrr")
AROUND = line((0, 0), "rrrrdd")


def pair(left, right):
    return board(f"S + + + + / + {left} + {right} + / + + + + E")


def test_a_solution_scores_its_points():
    verdict = verify(board(STONES), STONES_SOLUTION)
    assert (verdict.status, verdict.score) == ("passed", {"path_length": 7})
    assert all(verdict.details.values())


@pytest.mark.parametrize(
    ("left", "right", "path", "reason"),
    [
        ("o-R", "o-B", MIDDLE, None),
        ("o-R", "o-B", AROUND, "stones"),
        ("o-R", "o-R", AROUND, None),
        ("o-R", "A-B", MIDDLE, "triangles"),
        ("o-R", "B-B", AROUND, None),
        ("*-R", "*-R", AROUND, None),
        ("*-R", "*-R", MIDDLE, "stars"),
        ("*-R", "*-B", AROUND, "stars"),
        ("*-R", "B-R", AROUND, None),
        ("*-R", "P-R-17", AROUND, None),
        ("P-R-1", "N", MIDDLE, None),
        ("P-R-1", "N", AROUND, "polys"),
        ("P-R-3", "N", AROUND, "polys"),  # Upright, and shapes do not turn.
        ("P-R-65553", "N", AROUND, None),  # Bit 16 is no square.
        ("P-R-1", "Y-B-1", AROUND, None),
        ("P-R-1", "Y-B-1", MIDDLE, "ylops"),
        ("P-R-3", "Y-B-3", AROUND, "ylops"),  # They could cancel only off the board.
    ],
)
def test_symbols(left, right, path, reason):
    assert verify(pair(left, right), path).reason == reason


@pytest.mark.parametrize(
    ("path", "reason", "place"),
    [
        (AROUND, "dots", [2, 1]),
        (line((1, 0), "rddrr"), "wrong_start", [1, 0]),
        (line((0, 0), "rrddr"), "wrong_end", [3, 2]),
        (line((0, 0), "rl"), "repeated_point", [0, 0]),
        (line((0, 0), "rd"), "through_cell", [1, 1]),
        (line((0, 0), "rrrrr"), "off_board", [5, 0]),
        (((0, 0), (2, 0)), "jump", [2, 0]),
    ],
)
def test_a_failure_names_the_rule_and_the_place(path, reason, place):
    verdict = verify(board(STONES), path)
    assert (verdict.status, verdict.reason, verdict.details["place"]) == ("failed", reason, place)
    assert str(tuple(place)) in verdict.message


def test_a_line_through_a_gap_fails_but_counts_as_a_valid_path():
    verdict = verify(board("S G + / + N + / + + E"), line((0, 0), "rrdd"))
    assert (verdict.reason, verdict.message) == ("gaps", "The line crosses the gap at (1, 0).")
    assert verdict.details["fully_valid_path"]


def test_a_gap_does_not_separate_cells():
    verdict = verify(board("S + + + + / + o-R G o-B + / + + + + E"), AROUND)
    assert verdict.message == "The blue stone at (3, 1) shares a region with the red stone at (1, 1)."


def test_a_start_and_an_exit_on_edges_count_for_a_triangle():
    assert verify(board("+ S + / E D-R + / + + +"), line((1, 0), "rddllu")).counts


def test_shapes_that_are_too_hard_to_place_meet_a_limit():
    # Dominoes and one cross cannot balance a chessboard's colours, but only a long search shows it.
    cells = iter(["P-R-17"] * 13 + ["P-R-3"] * 13 + ["Y-R-17"] * 4 + ["P-R-626"] + ["N"] * 18)
    grid = [[next(cells) if x & y & 1 else "+" for x in range(15)] for y in range(15)]
    grid[0][:2] = "S", "E"
    verdict = verify(board("/".join(map(" ".join, grid))), ((0, 0), (1, 0)))
    assert verdict.status == "illegal"
    assert "limit of 100,000,000" in verdict.message

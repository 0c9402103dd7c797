import random

import pytest

from tests.sparc import oracle
from tests.sparc.boards import board, listed_solutions, read_lines
from wbench_sparc.model.board import read_board
from wbench_sparc.sim.solver import Search, SearchLimitError, all_solutions, shortest_solution
from wbench_sparc.sim.verify import verify

SHAPES = (1, 1, 3, 17, 18, 19, 33, 49, 51, 7)


def random_grid(rng, width, height, symbols):
    columns, rows = 2 * width + 1, 2 * height + 1
    grid = [
        ["N" if x & y & 1 else rng.choices("+.G", (30, 1, (x + y) % 2 * 2))[0] for x in range(columns)]
        for y in range(rows)
    ]
    kinds = rng.choice(("o*", "ABCD*", "P", "PPY", "PY*", "o*ABPY"))
    for _ in range(symbols):
        kind = rng.choice(kinds)
        token = f"{kind}-{rng.choice('RB')}" + (f"-{rng.choice(SHAPES)}" if kind in "PY" else "")
        grid[2 * rng.randrange(height) + 1][2 * rng.randrange(width) + 1] = token
    border = [
        (x, y) for x in range(columns) for y in range(rows) if x in (0, columns - 1) or y in (0, rows - 1)
    ]
    for (x, y), token in zip(rng.sample(border, 2), "SE", strict=True):
        grid[y][x] = token
    return grid


def agrees_with_the_oracle(subject):
    lines = list(oracle.all_lines(subject))
    expected = [line for line in lines if oracle.satisfies(subject, line)]
    assert list(Search(subject)) == expected, subject.grid
    assert [line for line in lines if verify(subject, line).counts] == expected, subject.grid
    assert shortest_solution(subject) == min(expected, key=len, default=None)
    return bool(expected)


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (3, 2), (2, 3), (3, 3), (7, 1), (1, 7)])
def test_solver_and_verifier_agree_with_brute_force(size):
    rng = random.Random(str(size))
    boards = [read_board(random_grid(rng, *size, rng.randint(1, 4))) for _ in range(120)]
    assert sum(map(agrees_with_the_oracle, boards)) >= 5


def test_the_largest_board_uses_the_sign_bit_correctly():
    rng = random.Random(7)
    solvable = 0
    for _ in range(150):
        # Gaps close all but the bottom right corner, so brute force stays short.
        grid = [["N" if x & y & 1 else "+G"[(x + y) % 2] for x in range(15)] for y in range(15)]
        for y, row in enumerate(random_grid(rng, 2, 2, rng.randint(0, 2))):
            grid[10 + y][10:] = row
        if all(any(token in (*grid[14], *(row[14] for row in grid)) for token in end) for end in "SE"):
            solvable += agrees_with_the_oracle(read_board(grid))
    assert solvable >= 10


@pytest.mark.parametrize("name", ["puzzles-test", "edge-cases"])
def test_the_reference_solutions_are_found_in_order(shared, name):
    for entry in read_lines(shared / f"sparc/{name}.jsonl"):
        assert list(Search(read_board(entry["puzzle_array"]))) == listed_solutions(entry), entry["id"]


def test_a_search_that_is_resumed_at_every_step_loses_nothing(monkeypatch):
    empty = board("S + + + + / + N + N + / + + + + + / + N + N + / + + + + E")
    monkeypatch.setattr("wbench_sparc.sim.solver._STEPS_PER_CALL", 1)
    assert len(set(Search(empty))) == 12
    with pytest.raises(SearchLimitError, match="limit of 11"):
        all_solutions(empty, 11)
    with pytest.raises(SearchLimitError, match="limit of 20 steps"):
        list(Search(empty, 20))

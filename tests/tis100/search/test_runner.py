"""The search's runner against the stepping kernel."""

import collections
import random

import numpy as np
import pytest

from tests.tis100.boards import build, make_test
from tests.tis100.kernel.test_lanes import LIMIT, fitting_test, random_machine
from tests.tis100.programs import PUZZLES
from tests.tis100.search.searching import GAME, search_from
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import MachineOutcome
from wbench_tis100.search.grid import Grid
from wbench_tis100.search.kernel import runner, state
from wbench_tis100.search.listing import write_program
from wbench_tis100.search.testing import store_fixed_tests
from wbench_tis100.sim.machine import Machine
from wbench_tis100.testgen.generate import fixed_tests


def compare(board, program, test, limit):
    """Returns the cycles of a pass, on which both must agree, or None."""
    states = np.zeros(1, state.SEARCH)
    search, grid = states[0], Grid(board, [program])
    grid.wire(search["machine"], search["editor"])
    grid.pack(program, search["walk"]["program"])
    store_fixed_tests(search, board, [test])
    machine = Machine(board, program, test, limit)
    expected = machine.cycle if machine.run() == MachineOutcome.PASSED else None
    for _ in range(2):  # The second run starts from what the first has left.
        cycles = runner.run_once(states["machine"], states["walk"]["program"], search["fixed_tests"], limit)
        assert (cycles if cycles > 0 else None) == expected, program
    return expected


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.full)])
def test_random_programs_run_alike(count):
    results = []
    for seed in range(count):
        rng = random.Random(seed)
        board, program = random_machine(rng)
        results += [compare(board, program, fitting_test(board, program, rng), LIMIT) for _ in range(2)]
    assert results.count(None) > count / 20
    assert sum(cycles is not None and cycles > 40 for cycles in results) > count / 20


@pytest.mark.parametrize("wait", range(28, 38))
def test_a_node_that_runs_far_ahead_of_the_clock_still_reads_on_time(wait):
    text = f"@0\nMOV {wait // 2} ACC\n{'NOP' if wait % 2 else ''}\nL:SUB 1\nJGZ L\nMOV UP DOWN"
    board, program = build("C", text, inputs=[0], outputs=[0])
    assert compare(board, program, make_test([4, 5], [4, 5]), 200) == 2 * wait + 6


def test_a_full_stack_takes_again_once_a_value_leaves():
    text = "@0\nMOV 30 ACC\nL:SUB 1\nJGZ L\nM:MOV UP DOWN\nJMP M"
    board, program = build("S/C", text, inputs=[0], outputs=[0])
    assert compare(board, program, make_test(range(1, 21), [15, 16, 17, 18, 19, 20, 14]), 200)


def compare_mutants(puzzle, texts, count):
    """Each step of a search leaves its candidate in the editor."""
    search, board = search_from(*texts, puzzle=puzzle), Board.of(puzzle)
    passes = collections.Counter()
    for _ in range(count):
        search.advance(1)
        packed = search._state["editor"]["program"]
        if packed["nodes"]["size"].max() <= 15:
            program = write_program(search._grid.unpack(packed), [])
            assert GAME.format.read(GAME.format.write(program, puzzle), puzzle) == program
            passes[compare(board, program, fixed_tests(board)[0], 20_000) is not None] += 1
    return passes


@pytest.mark.parametrize("id", ["10981", "21340", "52544"])
def test_mutants_are_legal_and_run_alike(id):
    texts = [path.read_text() for path in sorted(Tis100.examples.glob(f"{id}.*"))]
    passes = compare_mutants(PUZZLES[id], texts, 300)
    assert passes[True] > 10
    assert passes[False] > 100


@pytest.mark.full
@pytest.mark.parametrize("id", PUZZLES)
def test_mutants_of_players_programs_run_alike(id, tis100_archive):
    saves = [path for path in sorted(tis100_archive.glob(f"*/{id}/*.txt")) if path.stem[-1].isdigit()]
    passes = compare_mutants(PUZZLES[id], [path.read_text() for path in saves[::8]], 200)
    assert passes.total() > 100

import random

import pytest

from tests.tis100.graphs import CASES, NAMES, NATURAL, puzzle_of, steps_of
from wbench import Checks
from wbench_tis100 import Tis100
from wbench_tis100.generator.netlist import blocks_of, merge_some
from wbench_tis100.generator.samples import sample
from wbench_tis100.generator.witnesses import Task, solve
from wbench_tis100.model.graph import Operation, Step, inputs_of, outputs_of


def check_witnesses(steps):
    task = Task(blocks_of(steps), inputs_of(steps), outputs_of(steps), sample(steps, [1]))
    site, programs = solve(task, random.Random(0))
    puzzle = puzzle_of(steps, site.layout, site.inputs, site.outputs)
    for program in programs:
        verdict = Tis100(seeds="0..63").verify(puzzle, program, Checks())
        assert (verdict.status, verdict.flags) == ("passed", ()), verdict.message
    return programs


@pytest.mark.parametrize("case", CASES, ids=NAMES)
def test_each_template_passes_wherever_it_is_placed(case):
    assert check_witnesses(steps_of(case))


def test_a_stream_can_fork_and_join_again():
    delayed, doubled = Step(Operation.PREVIOUS, (0,)), Step(Operation.SCALE, (0,), (2,))
    assert check_witnesses([NATURAL[0], delayed, doubled, Step(Operation.MAXIMUM, (1, 2))])


def test_operations_share_a_node_unless_both_need_bak():
    kept, delayed = Step(Operation.KEEP_ABOVE, (0,), (2,)), Step(Operation.PREVIOUS, (1,))
    steps = [NATURAL[0], kept, delayed, Step(Operation.QUOTIENT, (2,), (3,))]
    assert [block.net for block in merge_some(blocks_of(steps), 1.0, random.Random(0))] == [2, 3]
    assert len({program.key for program in check_witnesses(steps)}) == 3

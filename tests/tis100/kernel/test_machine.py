"""The rules, each on both simulators."""

import os

import pytest

from tests.tis100.boards import build, make_test
from wbench_tis100.model.rules import PIXELS, WIDTH, WINDOW, MachineOutcome
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.sim.machine import Machine


def run(layout, text, values, limit=1000, **streams):
    """The outcome and its cycle."""
    board, program = build(layout, text, **streams)
    test = make_test(*values)
    machine = Machine(board, program, test, limit)
    outcome = machine.run()
    stalls = outcome in (MachineOutcome.DEADLOCK, MachineOutcome.TIMEOUT)
    [in_lanes] = LaneMachine(board, program).run(test[None], limit).tolist()
    assert in_lanes == ((MachineOutcome.TIMEOUT, limit) if stalls else (outcome, machine.cycle))
    return outcome, machine.cycle


def alone(code, expected, limit=1000):
    return run("C", f"@0\n{code}", [expected], limit, outputs=[0])


def picture(*pixels):
    image = [0] * PIXELS
    for x, y, colour in pixels:
        image[y * WIDTH + x] = colour
    return image


def test_a_chain_carries_a_value_every_two_cycles():
    text = "@0\nMOV UP DOWN\n@1\nMOV UP DOWN"
    assert run("C/C", text, [[5, 6, 7], [5, 6, 7]], inputs=[0], outputs=[0]) == (MachineOutcome.PASSED, 8)


@pytest.mark.parametrize(
    ("code", "expected", "cycle"),
    [
        ("ADD 999\nADD 5\nMOV ACC DOWN\nNEG\nSUB 9\nMOV ACC DOWN", [999, -999], 8),
        ("MOV 4 ACC\nSAV\nADD ACC\nSWP\nMOV ACC DOWN\nSWP\nMOV ACC DOWN", [4, 8], 9),
        ("JRO 99\nHCF\nMOV 1 DOWN", [1], 3),
        ("MOV ACC DOWN\nADD 1\nJRO -99\nHCF", [0, 1], 6),
        ("JLZ X\nJGZ X\nJNZ X\nJEZ Y\nX:HCF\nY:MOV NIL DOWN", [0], 6),
        ("MOV 5 LAST\nMOV LAST DOWN", [0], 3),
        ("MOV 1 ANY\nMOV 2 LAST", [1, 2], 4),
        ("NOP", [], 1),
    ],
)
def test_instructions(code, expected, cycle):
    assert alone(code, expected) == (MachineOutcome.PASSED, cycle)


def test_the_ways_to_fail():
    assert alone("MOV 2 DOWN", [2, 3]) == (MachineOutcome.WRONG_OUTPUT, 4)
    assert alone("NOP\nHCF", [1]) == (MachineOutcome.HCF, 2)
    assert alone("NOP\nMOV 1 UP", [1]) == (MachineOutcome.DEADLOCK, 3)
    assert alone("JRO 0", [1]) == (MachineOutcome.TIMEOUT, 1000)


def test_a_test_may_pass_in_the_cycle_of_its_limit():
    assert alone("MOV 1 DOWN", [1] * 5, limit=10) == (MachineOutcome.PASSED, 10)
    assert alone("MOV 1 DOWN", [1] * 5, limit=9) == (MachineOutcome.TIMEOUT, 9)


def test_hcf_beats_a_pass_in_the_same_cycle():
    assert run("CC", "@0\nMOV 1 DOWN\n@1\nNOP\nHCF", [[1]], outputs=[0]) == (MachineOutcome.HCF, 2)


def test_any_reads_left_right_then_up():
    text = "@0\nMOV 1 RIGHT\nJRO 0\n@1\nMOV ANY DOWN\n@2\nMOV 2 LEFT\nJRO 0"
    assert run("CCC", text, [[3], [1, 2, 3]], inputs=[1], outputs=[1])[0] == MachineOutcome.PASSED


def test_a_write_to_any_goes_to_the_reader_with_the_earliest_turn():
    text = "@0\nMOV RIGHT DOWN\n@1\nMOV 1 ANY\nMOV 2 LAST\nMOV 3 RIGHT\nJRO 0\n@2\nMOV LEFT DOWN"
    assert run("CCC", text, [[1, 2], [3]], outputs=[0, 2])[0] == MachineOutcome.PASSED


def test_a_stack_holds_fifteen_values_and_gives_the_last_first():
    def fill_and_drain(count):
        text = f"@0\nMOV {count} ACC\nL:MOV ACC RIGHT\nSUB 1\nJNZ L\nM:MOV RIGHT DOWN\nJMP M"
        return run("CS", text, [range(1, count + 1)], outputs=[0])[0]

    assert (fill_and_drain(15), fill_and_drain(16)) == (MachineOutcome.PASSED, MachineOutcome.DEADLOCK)


def test_a_stack_needs_no_node_to_pass_values_on():
    assert run("S", "", [[1, 2], [1, 2]], inputs=[0], outputs=[0]) == (MachineOutcome.PASSED, 5)


def test_image_strokes_are_clipped_and_can_be_repainted():
    strokes = [28, 0, 3, 3, 3, -1, 0, 18, 3, -1, 5, 5, 4, -1, 5, 5, 9, 2]
    target = picture((28, 0, 3), (29, 0, 3), (6, 5, 2))
    result = run("C", "@0\nMOV UP DOWN", [strokes, target], inputs=[0], images=[0])
    assert result == (MachineOutcome.PASSED, 2 * len(strokes) + 1)


@pytest.mark.parametrize(("side", "used"), [("RIGHT", True), ("DOWN", False)])
def test_a_stack_is_used_once_it_takes_a_value(side, used):
    machine = Machine(*build("CS", f"@0\nMOV 1 {side}", outputs=[0]), make_test([1]))
    machine.run()
    assert machine.stack_used == used


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="needs NUMBA_BOUNDSCHECK=1")
def test_a_bad_index_raises_under_bounds_checks():
    endless = make_test([1] * (PIXELS + WINDOW), [1])
    machine = Machine(*build("C", "@0\nMOV UP NIL", inputs=[0], outputs=[0]), endless)
    with pytest.raises(IndexError):
        machine.run()

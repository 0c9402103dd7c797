"""The lane kernel against the stepping kernel."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding

from tests.tis100.boards import build, make_test
from wbench_tis100.kernel.vector import LANES
from wbench_tis100.model.rules import PIXELS, SKIPPED, Kind, MachineOutcome
from wbench_tis100.sim.lane_machine import LaneMachine
from wbench_tis100.sim.machine import Machine

LIMIT = 123
PORTS = ["UP", "UP", "DOWN", "DOWN", "LEFT", "RIGHT", "ANY", "ANY", "ANY", "LAST"]


def random_instruction(rng, size):
    source = rng.choice(
        [*PORTS[:2], *PORTS[6:], "ACC", "ACC", "NIL", rng.randint(-3, 6), rng.choice(PORTS), 999]
    )
    choices = {
        f"MOV {source} {rng.choice([*PORTS[2:4], *PORTS[6:], rng.choice(PORTS)])}": 10,
        f"MOV {source} {rng.choice(['ACC', 'ACC', 'NIL'])}": 2,
        f"{rng.choice(['ADD', 'SUB', 'JRO'])} {source}": 4,
        f"{rng.choice(['JMP', 'JEZ', 'JNZ', 'JGZ', 'JLZ'])} {rng.randrange(size):X}": 3,
        rng.choice(["NEG", "SAV", "SWP", "NOP"]): 3,
        "HCF": 0.1,
    }
    return rng.choices(list(choices), list(choices.values()))[0]


def random_machine(rng):
    width, height = rng.randint(1, 3), rng.randint(1, 2)
    layout = "/".join("".join(rng.choices("CSX", [12, 3, 1], k=width)) for _ in range(height))
    text = ""
    for node in range(layout.count("C")):
        size = rng.choice([1, 2, 3, 5, 15])
        text += f"@{node}\n" + "".join(f"{line:X}:{random_instruction(rng, size)}\n" for line in range(size))
    below = rng.sample(range(width), rng.randint(1, width))
    images = [column for column in below if rng.random() < 0.3]
    return build(layout, text, inputs=range(width), outputs=set(below) - set(images), images=images)


def fitting_test(board, program, rng):
    """Random programs solve nothing, so expect what this one is seen to do, with an occasional error."""
    inputs = [[rng.randint(-2, 9) for _ in range(rng.randint(0, 30))] for _ in board.layout[0]]
    outputs = board.streams[len(inputs) :]
    # No value is 1000, so the outputs never finish, and a wrong value is only a reason to go on.
    seen = Machine(board, program, make_test(*inputs, *([1000] * PIXELS for _ in outputs)))
    for _ in range(rng.randint(1, LIMIT + 10)):
        seen._status["outcome"] = MachineOutcome.UNDECIDED
        seen.run(1)
    expected = [state.done for state in seen.streams()[len(inputs) :]]
    for stream, values in zip(outputs, expected, strict=True):
        if values and rng.random() < 0.1:
            values[rng.randrange(len(values))] = 1 if stream.kind == Kind.IMAGE else 7
    return make_test(*inputs, *expected)


def compare_kernels(seed):
    rng = random.Random(seed)
    board, program = random_machine(rng)
    tests = [fitting_test(board, program, rng) for _ in range(6)]
    want = []
    for test in tests:
        machine = Machine(board, program, test, LIMIT)
        stalls = machine.run() in (MachineOutcome.DEADLOCK, MachineOutcome.TIMEOUT)
        want.append((MachineOutcome.TIMEOUT, LIMIT) if stalls else (machine.outcome, machine.cycle))
    tests.append(tests[0].copy())
    tests[-1][0, 0] = SKIPPED
    want.append((MachineOutcome.SKIPPED, 0))
    lanes = LaneMachine(board, program)
    for count in (3 * LANES + 5, 3):  # Lanes are refilled, and then the machine is used again.
        order = rng.choices(range(len(tests)), k=count)
        assert lanes.run(np.stack(tests)[order], LIMIT).tolist() == [want[i] for i in order]
    return want


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_random_programs_run_alike(seed):
    compare_kernels(seed)


def test_random_programs_reach_every_outcome_and_long_passes():
    results = [result for seed in range(100) for result in compare_kernels(seed)]
    assert {outcome for outcome, _ in results} == set(MachineOutcome) - {
        MachineOutcome.UNDECIDED,
        MachineOutcome.DEADLOCK,
    }
    assert sum(outcome == MachineOutcome.PASSED and cycles > 40 for outcome, cycles in results) > 30


@pytest.mark.full
@pytest.mark.parametrize(
    ("cpu", "features", "lanes"),
    [("generic", "", 16), ("core2", "+ssse3", 16), ("haswell", "+avx2", 32)],
)
def test_other_cpus_get_the_same_results_with_one_register_of_lanes(cpu, features, lanes):
    if features and not binding.get_host_cpu_features().get(features[1:]):
        pytest.skip(f"this CPU cannot run {cpu} code")
    script = f"""
from tests.tis100.kernel.test_lanes import LANES, compare_kernels
assert LANES == {lanes}
for seed in range(40):
    compare_kernels(seed)
"""
    env = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run([sys.executable, "-c", script], env=env, cwd=Path(__file__).parents[3])
    assert done.returncode == 0


@pytest.mark.parametrize(("spare", "outcome"), [(0, MachineOutcome.PASSED), (-1, MachineOutcome.TIMEOUT)])
def test_lanes_count_far_past_the_leaderboards_limit(spare, outcome):
    wait = "MOV 999 ACC\nW:SUB 1\nJNZ W"
    board, program = build("C", f"@0\n{wait}\nMOV UP DOWN", inputs=[0], outputs=[0])
    test = make_test([1] * 300, [1] * 300)
    machine = Machine(board, program, test, limit=10**6)
    assert (machine.run(), machine.cycle > 2**19) == (MachineOutcome.PASSED, True)
    limit = machine.cycle + spare
    assert LaneMachine(board, program).run(test[None], limit).tolist() == [(outcome, limit)]


def test_tests_that_the_vector_reads_would_overrun_are_refused():
    lanes = LaneMachine(*build("C", "@0\nMOV UP DOWN", inputs=[0], outputs=[0]))
    with pytest.raises(ValueError, match="too long"):
        lanes.run(np.zeros((1, 2, 64), np.int16), 10)
    with pytest.raises(ValueError, match="shape"):
        lanes.run(make_test([1])[None], 10)

import pytest

from tests.tis100.programs import DOUBLER, doubler_that_fails_on
from wbench_tis100 import Tis100


def captions(output):
    return [line for line in output.splitlines() if " cycle " in line]


def test_step_ends_with_the_failure_that_verify_names(cli, tmp_path):
    (tmp_path / "10981.0.txt").write_text(doubler_that_fails_on(11, "ADD 1"))
    [row] = cli("verify", "10981.0.txt", "--json").rows
    seed = row["details"]["first_failed_seed"]
    output = cli("tis100", "step", "10981.0.txt", "--seed", seed, "--cycles", 2).output
    assert "IN.A (input): 11 " in output
    assert captions(output) == [
        f"Seed {seed}: after cycle 11.",
        f"Seed {seed}: in cycle 12, value 1 of OUT.A was 24, but 22 was expected.",
    ]


def test_step_starts_at_any_cycle_of_a_fixed_test(cli, tmp_path):
    (tmp_path / "mine.txt").write_text(DOUBLER)
    output = cli("tis100", "step", "mine.txt", "--puzzle=10981", "--test=2", "--from=0", "--cycles=2").output
    assert captions(output) == ["Test 2: after cycle 0.", "Test 2: after cycle 1."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "does not exist"),
        (["10981.0.txt"], "MUL is no instruction"),
        (["10981.0.txt", "--seed=1", "--test=1"], "not both"),
        ([Tis100.examples / "52544.txt", "--seed=57"], "no test for the seed"),
    ],
)
def test_step_refuses_what_it_cannot_run(cli, tmp_path, arguments, cause):
    (tmp_path / "10981.0.txt").write_text("@0\nMUL 2")
    result = cli("tis100", "step", *arguments)
    assert (result.exit_code, cause in result.output) == (2, True)

from pathlib import Path

import pytest

from tests.sparc.boards import STONES_SOLUTION, line, read_lines, record, write_lines


def means(cli, *arguments):
    [run] = cli("eval", "--game", "sparc", "--json", *arguments).rows
    assert run["errors"] == 0
    return {name: metric["mean"] for name, metric in run["metrics"].items()}


def test_generated_puzzles_are_solved_afresh_and_no_file_is_overwritten(cli):
    order = ("sparc", "generate", "--count", 3, "--level", 2, "--rule", "stones,dots", "--out", "new.jsonl")
    assert cli(*order).exit_code == 0
    entries = read_lines(Path("new.jsonl"))
    assert [entry["difficulty_level"] for entry in entries] == [2, 2, 2]
    found = [min(map(len, row["solutions"])) for row in cli("sparc", "solve", "new.jsonl", "--json").rows]
    assert found == [entry["shortest_length"] for entry in entries]
    assert cli(*order, "--seed", 2).exit_code == 2
    assert read_lines(Path("new.jsonl")) == entries


def test_the_seed_and_the_solutions_are_only_with_the_witnesses(cli):
    order = ("sparc", "generate", "--count", 5)
    said = cli(*order, "--out", "new.jsonl", "--witnesses", "answers")
    suite, seed = Path("new.jsonl").read_text(), Path("answers/.seed").read_text().strip()
    assert seed not in suite + said.stdout + said.stderr
    assert "solution" not in suite and "path" not in suite
    assert cli(*order, "--seed", seed).stdout == suite != cli(*order).stdout
    metrics = means(cli, "--suite", "new.jsonl", "--agent", "replay", "-a", "from=answers")
    assert (metrics["solved"], metrics["path_optimality"]) == (100, 100)
    assert "need --out" in cli(*order, "--witnesses", "more").stderr


def test_an_impossible_order_leaves_no_file(cli):
    result = cli("sparc", "generate", "--rule", "stones,stars,polys,ylops,triangles", "--out", "new.jsonl")
    assert (result.exit_code, Path("new.jsonl").exists()) == (2, False)
    assert "Did you mean 'stones'?" in cli("sparc", "generate", "--rule", "stone").stderr


def test_solve_goes_on_after_a_puzzle_that_meets_a_limit(cli):
    write_lines(Path("suite.jsonl"), record(), record("S G E / G N + / + + +", id="shut"))
    result = cli("sparc", "solve", "suite.jsonl", "--max-solutions", 1, "--json")
    assert (result.exit_code, result.rows) == (1, [{"id": "shut", "solutions": []}])
    assert "one: The puzzle has more solutions than the limit of 1." in result.stderr


def test_verify_finds_the_puzzle_from_the_file_name(cli):
    write_lines(Path("suite.jsonl"), record(), record(id="two"))
    Path("one.txt").write_text(f"#### {STONES_SOLUTION}")
    Path("two.txt").write_text(f"#### {line((0, 0), 'rrrrdd')}")
    rows = cli("verify", "--game", "sparc", "--suite", "suite.jsonl", "one.txt", "two.txt", "--json").rows
    assert [(row["puzzle"], row["reason"]) for row in rows] == [("one", None), ("two", "dots")]


@pytest.mark.parametrize("mode", ["single_shot", "step"])
def test_the_solver_is_the_ceiling_on_every_level(cli, mode):
    metrics = means(cli, "--agent", "solver", "--limit", 5, "-o", f"mode={mode}")
    assert [metrics[f"solved_level_{level}"] for level in range(1, 6)] == [100] * 5
    assert (metrics["path_optimality"], metrics["invalid_path"]) == (100, 0)


def test_the_default_baseline_always_draws_a_valid_path(cli):
    metrics = means(cli, "--limit", 20)
    assert metrics["invalid_path"] == 0
    assert metrics["solved"] < 50


def test_a_random_walk_ends_in_one_of_three_ways(cli):
    metrics = means(cli, "--agent", "random", "--limit", 10, "-o", "mode=step", "-o", "backtracking=true")
    assert metrics["reached_exit"] + metrics["step_limit"] + metrics["dead_end"] == pytest.approx(100)
    assert metrics["invalid_path"] == pytest.approx(100 - metrics["reached_exit"])


@pytest.mark.full
def test_baselines_come_near_the_published_ones(cli, shared):
    suite = ("--suite", shared / "sparc/puzzles-test.jsonl")
    assert means(cli, *suite)["solved"] == pytest.approx(6.4, abs=2)
    walks = means(cli, *suite, "--agent", "random", "-o", "mode=step", "--repeats", 3)
    assert walks["solved"] == pytest.approx(2.4, abs=1.5)
    assert walks["reached_exit"] == pytest.approx(31.2, abs=5)

import csv
import json
import shutil
import subprocess

import attrs
import pytest

import wbench
from tests.tis100.programs import (
    AMPLIFIER,
    DOUBLER,
    EACH_PUZZLE,
    PIPE,
    PUZZLES,
    RARELY_WRONG_DOUBLER,
    SAMPLE,
    VERY_SLOW_DOUBLER,
    doubler_that_fails_on,
    doubler_that_needs,
    slowed,
    verdict_of,
)
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.seeds import leaderboard_plan
from wbench_tis100.sim.random_tests import Tally, random_test_limit
from wbench_tis100.sim.verify import verify
from wbench_tis100.testgen.generate import fixed_tests, generate, values_of

BOARD = Board.of(AMPLIFIER)
STALL = "MOV 0 UP"


def counts(verdict):
    return verdict.details["random_ran"], verdict.details["random_passed"]


@pytest.mark.parametrize("path", sorted(Tis100.examples.iterdir()), ids=lambda path: path.name)
def test_the_examples_are_clean(path):
    verdict = verdict_of(path.read_text(), path.name.partition(".")[0], seeds="0..999")
    assert (verdict.status, verdict.flags) == ("passed", ())


def test_a_clean_program_runs_all_of_the_leaderboards_tests():
    verdict = verdict_of(DOUBLER)
    assert verdict.score == {"cycles": 160, "nodes": 4, "instructions": 6}
    assert (counts(verdict), verdict.standing) == ((100_000, 100_000), "clean")
    assert counts(verdict_of(DOUBLER, quick=True)) == (0, 0)


def test_a_failure_gives_the_wrong_value_and_its_cycle():
    verdict = verdict_of("@1\nMOV UP RIGHT" + PIPE)
    assert (verdict.status, verdict.reason) == ("failed", "wrong_output")
    assert {key: verdict.details[key] for key in ("test", "cycle", "got", "expected")} == {
        "test": 1,
        "cycle": 6,
        "got": 66,
        "expected": 132,
    }


@pytest.mark.parametrize(("cause", "name"), [("HCF", "hcf"), (STALL, "timeout"), ("ADD 1", "wrong_output")])
def test_given_seeds_are_all_run(cause, name):
    starts = generate(BOARD, range(5, 9001))[:, 0, 0].tolist()
    verdict = verdict_of(doubler_that_fails_on(11, cause), seeds="5..9000")
    assert counts(verdict) == (8996, 8996 - starts.count(11))
    assert verdict.details["random_failures"] == {name: starts.count(11)}
    assert verdict.details["first_failed_seed"] == 5 + starts.index(11)
    assert (verdict.flags, verdict.standing) == (("c",), "void")


@pytest.mark.parametrize("threads", [1, 3])
def test_the_leaderboard_stops_once_the_flag_is_c(threads):
    starts = generate(BOARD, range(100_000, 106_000))[:, 0, 0]
    ran = int(((starts != 11).cumsum() == 5000).argmax()) + 1
    assert counts(verdict_of(doubler_that_fails_on(11), threads=threads)) == (ran, 5000)


def test_a_check_that_wants_only_clean_programs_ends_at_the_first_failure():
    def checked(text):
        return wbench.verify_text(Tis100(), AMPLIFIER, text, wbench.Checks(until_flagged=True))

    full, short = verdict_of(RARELY_WRONG_DOUBLER), checked(RARELY_WRONG_DOUBLER)
    seed = full.details["first_failed_seed"]
    assert (short.can_be_new, short.details["first_failed_seed"]) == (False, seed)
    assert counts(short) == (seed - 99_999, seed - 100_000)
    assert checked(DOUBLER) == verdict_of(DOUBLER)


@pytest.mark.parametrize(("passed", "is_void"), [(989, True), (990, False), (1000, False)])
def test_the_line_is_at_exactly_99_percent(passed, is_void):
    assert Tally(ran=1000, passed=passed).fails_too_often == is_void


def test_a_wrong_program_never_earns_more_than_a_right_one():
    often, rarely = verdict_of(doubler_that_fails_on(11)), verdict_of(RARELY_WRONG_DOUBLER)
    assert [(v.flags, v.standing) for v in (often, rarely)] == [(("c",), "void"), (("c",), "tainted")]
    assert "under 99%" in often.message
    assert [Tis100().reward(AMPLIFIER, [verdict]) for verdict in (often, rarely)] == [0, 0.5]
    assert Tis100().reward(AMPLIFIER, [verdict_of(slowed(DOUBLER, 12_000), seeds="0")]) > 0.5


def test_the_first_failing_random_test_is_shown():
    verdict = verdict_of(doubler_that_fails_on(11, "ADD 1"))
    seed = verdict.details["first_failed_seed"]
    given = values_of(generate(BOARD, [seed])[0, 0])
    assert verdict.details["first_failure"] == {
        "reason": "wrong_output",
        "cycle": 12,
        "inputs": {"IN.A": given},
        "expected": {"OUT.A": [2 * value for value in given]},
        "actual": {"OUT.A": [24]},
    }
    for part in (f"IN.A: 11 {given[1]}", "expected: 22 ", "actual:   24\n", f"step FILE --seed {seed}"):
        assert part in verdict.message


def test_only_a_players_save_may_run_past_the_leaderboards_limit():
    assert verdict_of(VERY_SLOW_DOUBLER).reason == "timeout"
    verdict = verdict_of(VERY_SLOW_DOUBLER, wide_limits=True, seeds="0..9")
    assert verdict.score["cycles"] > 190_000
    assert (verdict.flags, counts(verdict), verdict.standing) == ((), (10, 10), "ineligible")
    assert "limit of 3,000,000 cycles" in verdict_of("@0\nJRO 0", wide_limits=True).message


@pytest.mark.parametrize(("score", "limit"), [(100, 500), (150_000, 150_000), (150_001, 750_005)])
def test_a_random_tests_limit_matches_the_score(score, limit):
    assert random_test_limit(score) == limit


def test_a_hard_coded_program_earns_nothing():
    verdict = verdict_of(doubler_that_needs(*fixed_tests(BOARD)[:, 0, 0].tolist()))
    assert (verdict.status, verdict.flags, verdict.counts) == ("passed", ("h",), False)


def test_the_budget_ends_with_the_test_that_reaches_it():
    program = Tis100.format.read(DOUBLER, AMPLIFIER)
    assert counts(verify(AMPLIFIER, program, leaderboard_plan(BOARD, budget=160 * 10))) == (7, 7)
    assert counts(verify(AMPLIFIER, program, leaderboard_plan(BOARD, budget=160 * 10 + 1))) == (8, 8)


def test_confirming_lifts_the_budget():
    game, program = Tis100(), Tis100.format.read(slowed(DOUBLER, 12_000), AMPLIFIER)
    verdict = game.verify(AMPLIFIER, program, wbench.Checks(wide_limits=True))
    assert 5000 < counts(verdict)[0] < 10_000
    assert counts(game.confirm(AMPLIFIER, program, verdict)) == (100_000, 100_000)


def test_confirming_finds_what_other_seeds_missed():
    game, program = Tis100(seeds="0"), Tis100.format.read(doubler_that_fails_on(11), AMPLIFIER)
    verdict = game.verify(AMPLIFIER, program, wbench.Checks())
    confirmed = game.confirm(AMPLIFIER, program, verdict)
    assert (verdict.standing, confirmed.standing) == ("clean", "void")
    assert (counts(confirmed), confirmed.details["confirmation"]["random_passed"]) == ((1, 1), 5000)


def test_the_leaderboards_extra_seeds_come_first():
    plan = leaderboard_plan(Board.of(PUZZLES["70601"]))
    assert [seed for seeds in plan.first(4).ranges for seed in seeds] == [200032, 2955698, 100000, 100001]
    assert [seed for seeds in plan.after(1).first(2).ranges for seed in seeds] == [2955698, 100000]
    assert (plan.size, plan.after(7).size) == (100_000, 99_993)


def test_a_puzzle_without_inputs_has_one_random_test():
    assert counts(verdict_of((Tis100.examples / "50370.txt").read_text(), "50370", seeds="0..99")) == (1, 1)


def test_skipped_seeds_neither_run_nor_pass():
    assert counts(verdict_of((Tis100.examples / "52544.txt").read_text(), "52544", seeds="50..59")) == (9, 9)


def test_achievements():
    diagnostic = (Tis100.examples / "00150.txt").read_text()
    wait = "@0\nMOV 999 ACC\nA:NOP\nSUB 1\nJNZ A\nMOV UP DOWN"
    assert verdict_of(diagnostic.replace("@0\nMOV UP DOWN", wait), "00150", quick=True).flags == ("a",)
    by_jro = "S:MOV LEFT ACC\nMOV ACC RIGHT\nADD 3\nJRO ACC\n"
    nodes = [
        by_jro + "NOP\nNOP\nJRO 3\nNOP\nJRO 3\nMOV 0 DOWN\nJMP S\nMOV 1 DOWN",
        by_jro + "JRO 5\nJRO 4\nJRO 5\nNOP\nNOP\nMOV 0 DOWN\nJMP S\nMOV 1 DOWN",
        by_jro.replace("MOV ACC RIGHT\n", "") + "NOP\nJRO 6\nNOP\nNOP\nNOP\nMOV 0 DOWN\nJMP S\nMOV 1 DOWN",
    ]
    text = "@0\nMOV UP DOWN\n@4\nMOV UP DOWN\n@5\nMOV UP RIGHT\n@6\n{}\n@7\n{}\n@8\n{}\n".format(*nodes)
    assert verdict_of(text, "21340", quick=True).flags == ("a",)
    assert verdict_of(text + "@1\nL:JEZ L", "21340", quick=True).flags == ()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("seeds=9..1", "backwards"),
        ("seeds=1-5", "0..999"),
        ("seeds=0..4294967296", "limit of 4294967295"),
        ("engine=missing.so", "does not exist"),
    ],
)
def test_bad_options_are_refused(cli, option, cause):
    result = cli("verify", "--game", "tis100", Tis100.examples, "-o", option)
    assert result.exit_code == 2
    assert cause in result.output


def test_the_games_save_folder_is_verified_file_by_file(cli, tmp_path):
    saves = {
        "10981.0.txt": DOUBLER.replace("\n", "\r\n"),
        "10981.1.txt": "@0\nMUL 2\n",
        "10981.2.txt": "@0\n\n",
    }
    for name, text in (saves | {"README.txt": "Mine."}).items():
        (tmp_path / name).write_text(text, newline="")
    result = cli("verify", tmp_path, "--json")
    assert [row["status"] for row in result.rows] == ["passed", "illegal", "failed"]
    assert result.exit_code == 1


ENGINE = """
#include <stddef.h>
struct { size_t score[3]; unsigned ran, passed; char flags[4]; } result = {{CYCLES, 4, 6}, 0, 0, {1}};
void *tis_sim_create(void) { return &result; }
void tis_sim_destroy(void *s) { result.passed = result.ran = 0; }
void tis_sim_add_seed_range(void *s, unsigned a, unsigned b) { result.passed = result.ran += b - a; }
void tis_sim_set_builtin_level_name(void) {}
void tis_sim_set_num_threads(void) {}
void tis_sim_set_compute_stats(void) {}
void *tis_sim_simulate(void) { return &result; }
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler for the stand-in engine")
@pytest.mark.parametrize(
    ("cycles", "status", "opinion"), [(160, "passed", "agrees"), (9, "failed", "disagrees")]
)
def test_an_engine_is_asked_for_a_second_opinion(tmp_path, cycles, status, opinion):
    library = tmp_path / "engine.so"
    compiler = ["cc", "-shared", "-fPIC", f"-DCYCLES={cycles}", "-xc", "-", "-o", library]
    subprocess.run(compiler, input=ENGINE, text=True, check=True)
    verdict = verdict_of(DOUBLER, seeds="3..9,20", engine=library)
    assert (verdict.status, verdict.details["engine"]) == (status, opinion)
    assert ("cycles is 9 there and 160 here" in verdict.message) == (cycles == 9)


def test_a_file_that_is_no_engine_is_refused():
    with pytest.raises(wbench.UsageError, match="as libTIS100"):
        Tis100(engine=Tis100.examples / "00150.txt").check_ready()


KINDER = {"save-header-space", "save-header-comment", "save-trailing-spaces-long", "label-case-mismatch"}
CLAMPED = {"lex-1000", "lex-minus-1000", "lex-huge"}


def test_only_options_that_change_the_task_make_a_variant(tmp_path):
    assert Tis100(archive=tmp_path, engine=tmp_path).variant == ""
    assert Tis100(assisted=True, seeds="0..9").variant == "assisted, seeds=0..9"
    assert Tis100.option_fields()["engine"].metadata["runs_code"]


def test_the_reference_edge_cases(shared):
    with (shared / "tis100/cases.jsonl").open(encoding="utf-8") as file:
        cases = [case for case in map(json.loads, file) if not case.get("quirk")]
    for case in cases:
        verdict = verdict_of(case["program"], case["puzzle"], seeds="0..99")
        got = attrs.asdict(verdict) | dict(verdict.details) | dict(verdict.score or {})
        want = {"status": {"pass": "passed", "fail": "failed", "parse_error": "illegal"}[case["verdict"]]}
        if case["id"] in KINDER | CLAMPED or case["id"].startswith("lex-lower"):
            want = {"status": "passed"}
        elif case["verdict"] == "pass":
            got["flags"] = "".join(verdict.flags)
            fields = ("nodes", "instructions", "test_cycles", "flags", "random_ran", "random_passed")
            want |= {field: case[field] for field in fields}
        elif case["verdict"] == "fail":
            want |= {"test": case["test"], "reason": case["reason"], **case.get("wrong", {})}
        assert {key: got.get(key) for key in want} == want, case["id"]


@pytest.mark.parametrize("stride", [10, pytest.param(1, marks=pytest.mark.full)])
def test_the_community_archive(shared, stride):
    with (shared / "tis100/expected.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))[::stride]
    if stride > 1:
        rows = [row for row in rows if row["puzzle"] in SAMPLE]
    for row in rows:
        verdict = verdict_of((shared / "tis100" / row["path"]).read_text(), row["puzzle"], seeds="0..999")
        assert verdict.score == {name: int(row[name]) for name in ("cycles", "nodes", "instructions")}, row
        assert counts(verdict) == (int(row["random_ran"]), int(row["random_passed"])), row
        assert ("a" in verdict.flags) == ("a" in row["flags"]), row


@pytest.mark.parametrize("puzzle", EACH_PUZZLE)
def test_archive_solutions_get_the_scores_in_their_names(tis100_archive, puzzle):
    paths = sorted(tis100_archive.glob(f"*/{puzzle}/*.txt"))
    assert paths
    for path in paths:
        named = path.stem.rpartition(".")[2].split("-")[:3]
        verdict = verdict_of(path.read_text(encoding="utf-8"), puzzle, quick=True)
        assert list(verdict.score.values()) == list(map(int, named)), path

"""Loop detection, limits, stepping and the archive."""

import csv
import json
import random
import re

import pytest

from tests.spacechem.mutations import random_laboratory
from tests.spacechem.support import FERRY, OXYGEN, depot, program, research
from wbench import verify, verify_text
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import puzzles
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.model.solution import Waldo
from wbench_spacechem.sim.records import Cause
from wbench_spacechem.sim.simulation import Simulation, run

EITHER_OXYGEN = {OXYGEN: 1, "Also oxygen;O;11800": 1}


def factory(definition, *tracks):
    level = parse_level("test", definition)
    return build(level, program(level, *tracks) if tracks else blank(level))


@pytest.mark.parametrize("count", [1, 2, 3, 7, 50, 1001])
def test_fast_forward_changes_no_outcome(count):
    for built in (factory(research(count=count), FERRY), factory(depot(count=count, pipe="R" * 17, delay=7))):
        outcome = run(built, 10**6)
        assert outcome.score
        assert outcome == Simulation(built).finish(10**6)


def test_fast_forward_skips_the_work():
    simulation = Simulation(factory(research(count=1_000_000), FERRY), find_loops=True)
    assert simulation.finish(10**8).score.cycles == 12 * 1_000_000 - 3
    assert simulation.machine.run[0]["clock"] < 100


@pytest.mark.parametrize("alpha", [OXYGEN, EITHER_OXYGEN])
def test_a_score_at_the_limit_passes_and_one_over_it_fails(alpha):
    built = factory(research(alpha), FERRY)
    assert run(built, 117).score.cycles == 117
    outcome = run(built, 116)
    assert (outcome.failure.cause, list(outcome.delivered.values())) == (Cause.CYCLE_LIMIT, [9])
    assert "limit of 116 cycles" in outcome.failure.message


def test_a_loop_that_starves_one_output_is_endless():
    failure = run(factory(research(omega=OXYGEN), FERRY), 10**8).failure
    assert (failure.cause, failure.period) == (Cause.ENDLESS_LOOP, 12)
    assert failure.message.startswith("Output omega has 0 of 10 and gets nothing")
    assert [(stall.waldo, stall.reason) for stall in failure.stalled] == [(Waldo.BLUE, "wall")]


def test_a_jam_is_found_in_a_random_level_too():
    failure = run(factory(research(EITHER_OXYGEN), (0, 0, "> sync"), (0, 1, "> input_beta")), 10**8).failure
    assert failure.cause is Cause.ENDLESS_LOOP
    assert [(stall.x, stall.y, stall.reason) for stall in failure.stalled] == [
        (1, 0, "sync"),
        (1, 1, "input"),
    ]


def test_a_long_run_can_be_stopped():
    def interrupt():
        raise KeyboardInterrupt

    simulation = Simulation(factory(research(EITHER_OXYGEN, count=1_000_000), FERRY), find_loops=True)
    with pytest.raises(KeyboardInterrupt):
        simulation.finish(10**8, interrupt)
    assert 0 < simulation.cycle < 1_000_000


def test_stepping_in_stages_equals_stepping_at_once():
    built = factory(research(EITHER_OXYGEN), FERRY)
    staged, direct = Simulation(built), Simulation(built)
    [start] = staged.snapshot().reactors.values()
    assert (start.waldos[0].x, start.waldos[0].y, start.molecules) == (3, 1, ())
    for cycle in range(1, 41):
        staged.advance(cycle)
    direct.advance(40)
    assert staged.snapshot() == direct.snapshot()
    assert staged.advance(500) == staged.advance(600) == run(built, 1000)


def test_loop_detection_agrees_with_plain_stepping_on_random_programs():
    generator = random.Random(1)
    loops = 0
    for _ in range(300):
        definition, solution = random_laboratory(generator)
        built = build(parse_level("laboratory", definition), solution)
        quick, plain = run(built, 500), Simulation(built).finish(500)
        if quick.failure and quick.failure.cause is Cause.ENDLESS_LOOP:
            loops += 1
            assert plain.failure.cause is Cause.CYCLE_LIMIT
        else:
            assert quick == plain
    assert loops


def test_the_archive_keeps_its_scores_and_its_bugs_fail(shared):
    folder = shared / "spacechem"
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] != "defense"]
    rows = [row for row in rows if int(row["cycles"]) < 1_000_000]
    found = verify(*(folder / row["path"] for row in rows), game="spacechem", quick=True, jobs=1)
    for row, result in zip(rows, found, strict=True):
        assert result.puzzle == row["level_id"]
        if "B" in row["flags"]:
            assert result.verdict.details["cycle"] == int(row["fail_cycle"]), row["path"]
        else:
            assert result.verdict.score == {o.name: int(row[o.name]) for o in SpaceChem.objectives}, row[
                "path"
            ]


def test_the_archives_solutions_have_the_scores_in_their_names(spacechem_archive):
    named = {}
    for path in sorted(spacechem_archive.glob("*/*/*.txt")):
        match = re.fullmatch(r"(\d{1,5})-(\d+)-(\d+)(-P)?", path.stem)
        if match and puzzles.built_in(path.parent.name):
            named[path] = tuple(map(int, match.groups()[:3]))
    assert len(named) > 1000
    for found in verify(*named, game="spacechem", quick=True, jobs=1):
        assert tuple((found.verdict.score or {}).values()) == named[found.path], found.path


def test_broken_solutions_fail_for_the_right_cause_in_the_right_cycle(shared):
    causes = {"quantum_wall": "wall", "teleporter": "wrong_output", "deadlock": "endless_loop"}
    for line in (shared / "spacechem/cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        verdict = verify_text(SpaceChem(), puzzles.built_in(case["level_id"]), case["solution"])
        if case["expected"] == "illegal":
            assert (verdict.status, "line" in verdict.details) == ("illegal", True), case["id"]
        else:
            assert verdict.reason == causes.get(case["category"], case["category"]), case["id"]
            assert case["expected"] != "fails" or verdict.details["cycle"] == case["cycle"], case["id"]

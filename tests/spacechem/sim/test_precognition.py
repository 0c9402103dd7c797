import csv

from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, program, research
from wbench import verify
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.legality import build
from wbench_spacechem.sim import precognition
from wbench_spacechem.sim.precognition import check_precognition
from wbench_spacechem.sim.simulation import Simulation

# Under seed 0 the first draw is the ninth of twelve, so this input starts with its only oxygen.
RARE_OXYGEN = {HYDROGEN: 8, OXYGEN: 1, "More hydrogen;H;11100": 3}


def checked(definition, *tracks, budget=20_000_000):
    level = parse_level("test", definition)
    simulation = Simulation(build(level, program(level, *tracks)), find_loops=True)
    assert simulation.finish(10**6).score
    return check_precognition(simulation, budget)


def test_a_solution_for_every_order_is_clean():
    check = checked(research({OXYGEN: 3, "Also oxygen;O;11800": 3}), FERRY)
    assert (check.is_precognitive, check.pass_rate) == (False, 1.0)
    assert check.trials >= 5


def test_a_solution_that_seldom_passes_is_precognitive():
    check = checked(research({HYDROGEN: 3, OXYGEN: 3}, count=3), FERRY)
    assert check.is_precognitive
    assert check.pass_rate < 0.2


def test_a_solution_that_mostly_passes_but_assumes_one_molecule_is_precognitive():
    check = checked(research({HYDROGEN: 1, OXYGEN: 11}, count=2), FERRY)
    assert check.is_precognitive
    assert check.pass_rate > 0.5
    assert "molecule 2 from input alpha was H" in check.message


def test_the_first_molecule_may_be_assumed():
    assert checked(research(RARE_OXYGEN, count=1), FERRY).is_precognitive is False


def test_a_unique_first_molecule_need_not_be_expected_again_in_its_bag():
    blue = (9, 1, "< . . . . . . input_alpha grabv . . .> . . . . drop output_omega")
    red = (3, 1, "< input_alpha grab^ .> . . . . drop output_psi")
    assert checked(research(RARE_OXYGEN, omega=HYDROGEN, count=1), red, blue).is_precognitive is False


def test_an_unused_random_input_needs_no_trial():
    check = checked(research(OXYGEN, RARE_OXYGEN), FERRY)
    assert (check.is_precognitive, check.trials) == (False, 0)


def test_a_spent_budget_leaves_it_undecided():
    for budget in (100, 240):
        check = checked(research({OXYGEN: 3, "Also oxygen;O;11800": 3}), FERRY, budget=budget)
        assert check.is_precognitive is None
        assert f"limit of {budget} cycles" in check.message


def test_a_long_check_remembers_only_so_many_seeds(monkeypatch):
    monkeypatch.setattr(precognition, "_MOST_SEEDS_REMEMBERED", 100)
    batches = precognition._seed_batches(0)
    assert sum(len(next(batches)) for _ in range(50)) > 3000
    assert len(batches.gi_frame.f_locals["seen"]) < 200


def test_the_archives_flags_on_the_benchmarks_levels(shared):
    folder = shared / "spacechem"
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["in_suite"] == "yes"]
    rows = [row for row in rows if "B" not in row["flags"] and int(row["cycles"]) <= 10_000]
    found = verify(*(folder / row["path"] for row in rows), game="spacechem", jobs=1)
    assert ["".join(result.verdict.flags) for result in found] == [row["flags"] for row in rows]

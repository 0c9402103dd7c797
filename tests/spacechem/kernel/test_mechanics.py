"""One rule to a test. With SCHEM_PYTHON set to a Python that has schem, schem must agree on every scene."""

import os
from collections import Counter
from pathlib import Path

import pytest

from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, depot, program, research
from wbench_spacechem.formats import puzzles
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.chemistry import Atom
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.sim.records import Cause
from wbench_spacechem.sim.simulation import Simulation, run

BAR = "Oxygen;O2;11820;21800"
TUNNELS = {"has_teleporter": True}


@pytest.fixture(scope="module")
def disagreement():
    """Says how schem's run of a solution differs from ours, if schem is there to ask."""
    if "SCHEM_PYTHON" not in os.environ:
        yield None
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
        import spacechem_differential as differential
    with differential.Peer(os.environ["SCHEM_PYTHON"]) as peer:
        yield lambda *case: differential.disagreement(peer, *case, Counter())


@pytest.fixture
def scene(disagreement):
    """Builds a factory from a level's JSON and two tracks, or with none, from the level's blank solution."""

    def built(definition, *tracks, **features):
        level = parse_level("test", definition)
        solution = program(level, *tracks, **features) if tracks else blank(level)
        for cycles in (*range(1, 12), 60, 400) if disagreement else ():
            assert not disagreement(definition, level, solution, cycles)
        return build(level, solution)

    return built


def after(factory, cycle):
    simulation = Simulation(factory)
    assert simulation.advance(cycle) is None
    return simulation.snapshot()


def reactor(factory, cycle):
    [state] = after(factory, cycle).reactors.values()
    return state


def by_age(factory, cycle):
    return [molecule.formula for molecule in reactor(factory, cycle).molecules]


def failure(factory):
    return run(factory, 1000).failure


def commands(*words):
    """A red track along the bottom row, whose first command runs in cycle 2."""
    return (0, 7, "> " + " ".join(words))


def test_the_score_leaves_out_the_winning_cycle_and_the_starts(scene):
    outcome = run(scene(research(), FERRY), 1000)
    assert (outcome.cycle, outcome.score) == (118, (117, 1, 8))


def test_blue_stalls_when_red_has_taken_the_input(scene):
    state = reactor(scene(research(), commands("input_alpha"), (0, 6, "> input_alpha")), 2)
    assert [waldo.waiting for waldo in state.waldos] == [None, "input"]


def test_sync_waits_for_the_other_waldo(scene):
    red, blue = reactor(scene(research(), commands("sync"), (0, 6, "> . . sync")), 4).waldos
    assert (red.x, blue.x, red.stalls["sync"]) == (2, 4, 2)


def test_a_flip_flop_branches_on_every_second_visit(scene):
    factory = scene(research(), (0, 1, "> .> flip_flop:v .^ .< . .v"))
    assert reactor(factory, 3).waldos[0].flip_flops_on == {(2, 1)}
    red = reactor(factory, 9).waldos[0]
    assert (red.x, red.y, red.flip_flops_on) == (2, 2, frozenset())


@pytest.mark.parametrize(("element", "row"), [(8, 6), (1, 7)])
def test_a_sensor_branches_on_its_element(scene, element, row):
    track = commands("input_alpha", f"sense:{element}:^")
    assert reactor(scene(research(has_sensor=True), track, features=[("sensor", 1, 1)]), 3).waldos[0].y == row


@pytest.mark.parametrize(("op", "top"), [("rotate_cw", 0), ("rotate_ccw", 1)])
def test_a_rotation_takes_a_cycle_and_turns_the_bonds(scene, op, top):
    state = reactor(scene(research(BAR), (4, 1, f"< input_alpha grab {op}")), 4)
    assert state.waldos[0].waiting == "rotate"
    assert state.molecules[0].atoms == (Atom(1, top, 8, 0, 2), Atom(1, top + 1, 8))


@pytest.mark.parametrize(
    ("first", "second", "formulas"), [((2, 1), (1, 2), "FH Li"), ((1, 2), (2, 1), "HLi F")]
)
def test_bonder_priority_decides_who_gets_the_last_bond(scene, first, second, formulas):
    level = research("Corner;;11111;21900;12300", bonder_count=3)
    bonders = [("bonder", *cell) for cell in ((1, 1), first, second)]
    factory = scene(level, commands("input_alpha", "bond_remove", "bond_add"), features=bonders)
    assert sorted(by_age(factory, 4)) == sorted(formulas.split())


@pytest.mark.parametrize(
    ("molecule", "formulas"),
    [("Triple;;11730;21700", ["H", "N2"]), (BAR, ["O2", "H"]), ("Single;;11710;21700", ["H", "N2"])],
)
def test_an_add_renews_a_molecule_unless_it_lacks_capacity(scene, molecule, formulas):
    track = commands("input_alpha", "input_beta", "bond_add")
    bonders = [("bonder", 1, 1), ("bonder", 2, 1)]
    assert by_age(scene(research(molecule, HYDROGEN, bonder_count=2), track, features=bonders), 4) == formulas


def test_a_swap_renews_the_pieces_and_then_the_atoms_in_tunnel_order(scene):
    level = research("A;;112610;212700", "B;;112810;212900", **TUNNELS)
    factory = scene(
        level, commands("input_alpha", "input_beta", "swap"), features=[("tunnel", 1, 5), ("tunnel", 1, 1)]
    )
    assert by_age(factory, 4) == ["Cu", "Co", "Ni", "Fe"]
    assert reactor(factory, 4).molecules[2].atoms == (Atom(1, 1, 28),)


def test_the_right_piece_takes_second_place(scene):
    level = research("Cross;;012610;102701;114411;212800;122900", **TUNNELS)
    factory = scene(level, commands("input_alpha", "swap"), features=[("tunnel", 1, 1), ("tunnel", 8, 0)])
    assert by_age(factory, 3) == ["Fe", "Ni", "Co", "Cu", "Ru"]


def test_a_split_orders_the_pieces_left_above_centre_below_then_the_new_atom(scene):
    level = research("Tee;;012610;102701;11301;122900", has_splitter=True)
    factory = scene(level, commands("input_alpha", "split"), features=[("splitter", 1, 1)])
    assert by_age(factory, 3) == ["Fe", "Co", "He", "Cu", "H"]


def test_fusion_trims_the_strongest_bond_first_then_right_before_down(scene):
    level = research("Hook;;01110;11712;212600;122600", has_fuser=True)
    factory = scene(level, commands("input_alpha", "fuse"), features=[("fuser", 0, 1)])
    assert reactor(factory, 3).molecules[0].atoms[0] == Atom(1, 1, 8, 1, 1)


def test_atoms_too_heavy_to_fuse_stay(scene):
    level = research("Heavy;;115510;215500", has_fuser=True)
    assert by_age(scene(level, commands("input_alpha", "fuse"), features=[("fuser", 1, 1)]), 3) == ["Cs2"]


def test_red_loses_its_cycle_when_blue_fuses_its_rotating_atom_away(scene):
    red, blue = (4, 1, "< input_alpha grab rotate_cw"), (0, 7, "> . . fuse")
    factory = scene(research("Pair;;21110;31100", has_fuser=True), red, blue, features=[("fuser", 1, 1)])
    state = reactor(factory, 4)
    assert (state.waldos[0].x, state.waldos[0].holding, by_age(factory, 4)) == (1, False, ["He"])
    assert reactor(factory, 5).waldos[0].x == 0


def test_red_rotates_the_atom_that_a_swap_gives_it(scene):
    level = research("Pair;;21810;31800", HYDROGEN, **TUNNELS)
    red, blue = (4, 1, "< input_alpha grab rotate_cw"), (0, 7, "> input_beta . swap")
    state = reactor(scene(level, red, blue, features=[("tunnel", 1, 1), ("tunnel", 1, 5)]), 4)
    assert (state.waldos[0].x, state.waldos[0].holding, state.waldos[0].waiting) == (1, True, "rotate")
    assert state.molecules[-1].atoms == (Atom(1, 1, 1),)


def test_the_oldest_ready_molecule_leaves_first(scene):
    level = research("Pair;;11810;21100", bonder_count=2)
    track = (3, 1, "< input_alpha grab^ .> . . . . drop bond_remove output_psi")
    outcome = run(scene(level, track, features=[("bonder", 6, 0), ("bonder", 7, 0)]), 100)
    assert (outcome.cycle, sum(outcome.delivered.values()), outcome.failure.delivered.formula) == (12, 1, "H")


@pytest.mark.parametrize(
    ("target", "passes"),
    [
        ("Mirrored;;11110;21801;22601;23700", True),
        ("Straight;;00710;10610;20810;30100", True),
        ("Reordered;;00710;10810;20610;30100", False),
        ("Doubled;;00720;10610;20810;30100", False),
        ("Longer;;00710;10610;20810;30101;31100", False),
        ("Shorter;;00710;10610;20800", False),
    ],
)
def test_an_output_compares_graphs_and_not_shapes(scene, target, passes):
    outcome = run(scene(research("Chain;;11710;21601;22810;32100", psi=target, count=1), FERRY), 100)
    assert bool(outcome.score) == passes
    assert passes or (outcome.failure.wanted.name, outcome.failure.delivered.formula) == (
        target.split(";")[0],
        "CHNO",
    )


def test_an_input_onto_an_atom_is_a_collision(scene):
    crash = failure(scene(research(), commands("input_alpha", "input_alpha")))
    assert (crash.cause, crash.cycle, crash.cells) == (Cause.COLLISION, 3, ((1, 1),))


def test_a_split_onto_an_atom_is_a_collision(scene):
    level = research(BAR, has_splitter=True)
    crash = failure(scene(level, commands("input_alpha", "split"), features=[("splitter", 1, 1)]))
    assert (crash.cause, crash.cells) == (Cause.COLLISION, ((1, 1), (2, 1)))


def test_a_slide_names_both_atoms(scene):
    crash = failure(scene(research(OXYGEN, HYDROGEN), (4, 1, "< input_alpha input_beta grabv")))
    assert (crash.cycle, crash.atoms) == (7, (Atom(1, 4, 8), Atom(1, 5, 1)))
    assert "O at (1,4), carried by red, hits H at (1,5)" in crash.message


def test_a_rotation_hits_an_atom_that_it_only_passes(scene):
    level = research("Steps;;00110;10101;11110;21100", bonder_count=2)
    red = (5, 1, "< input_alpha bond_remove grab rotate_cw")
    crash = failure(scene(level, red, features=[("bonder", 1, 0), ("bonder", 1, 1)]))
    assert (crash.cause, crash.cycle, crash.cells) == (Cause.COLLISION, 5, ((0, 1), (0, 0)))


@pytest.mark.parametrize(("heading", "cycle"), [(">", None), ("v", 5)])
def test_a_molecule_may_follow_another_but_not_cut_across_its_tail(scene, heading, cycle):
    red, blue = (1, 5, "^ input_alpha . . grab> drop"), (2, 5, f"^ . bond_remove . grab{heading} drop")
    level = research("Pair;;11110;21100", bonder_count=2)
    crash = failure(scene(level, red, blue, features=[("bonder", 1, 1), ("bonder", 2, 1)]))
    assert (crash.cycle if crash.cause is Cause.COLLISION else None) == cycle


def test_two_waldos_pull_a_molecule_apart(scene):
    crash = failure(scene(research(BAR), (1, 3, "^ input_alpha grab<"), (2, 3, "^ . grab>")))
    assert (crash.cause, crash.cycle, crash.cells) == (Cause.PULLED_APART, 3, ((1, 1), (2, 1)))


def test_an_atom_cannot_leave_the_grid(scene):
    crash = failure(scene(research(BAR), (2, 3, "^ input_alpha grab<")))
    assert (crash.cause, crash.cycle, crash.cells) == (Cause.WALL, 4, ((0, 1),))


def test_the_barrier_stops_atoms_but_not_waldos(scene):
    level = research(quantum_walls_y={"5": list(range(8))})
    assert reactor(scene(level, commands(".")), 9).waldos[0].x == 9
    crash = failure(scene(level, FERRY))
    assert (crash.cause, crash.cells) == (Cause.WALL, ((4, 0),))
    assert "quantum barrier" in crash.message


def test_a_pause_ends_the_run(scene):
    crash = failure(scene(research(), commands(".", "pause")))
    assert (crash.cause, crash.cycle, crash.cells) == (Cause.PAUSE, 3, ((2, 7),))


def test_an_input_emits_every_tenth_cycle_and_a_pipe_costs_its_length(scene):
    factory = scene(depot(pipe="R" * 17))
    assert [at for at, cell in enumerate(after(factory, 13).pipes[0].cells) if cell] == [2, 12]
    assert run(factory, 1000).cycle == 91 + 18


def test_a_tank_passes_a_molecule_on_in_the_cycle_that_it_takes_it(scene):
    tank = {"type": "drag-storage-tank", "x": 5, "y": 8, "output-pipes": ["R" * 11]}
    assert run(scene(depot(tank)), 1000).cycle == 91 + 3 + 12


def test_a_tank_holds_25_molecules(scene):
    factory = scene(depot({"type": "drag-storage-tank", "x": 5, "y": 8}))
    snapshot = after(factory, 400)
    assert [len(held) for held in snapshot.tanks.values()] == [25]
    assert (snapshot.pipes[0].carried, snapshot.pipes[0].blocked) == (29, 11)
    assert run(factory, 10_000).failure.full_pipes == (0, 1)


def teleporter(**keys):
    exit = {"type": "drag-qpipe-out", "x": 15, "y": 9, "output-pipes": ["R"]}
    entrance = {"type": "drag-qpipe-in", "x": 5, "y": 9, "destination-x": 15, "destination-y": 9}
    return depot(exit, entrance, **keys)


def test_a_teleporter_passes_one_atom_in_two_cycles(scene):
    assert [run(scene(teleporter(delay=1, count=count)), 100).cycle for count in (1, 2, 10)] == [6, 8, 24]


def test_a_teleporter_refuses_a_molecule(scene):
    crash = failure(scene(teleporter(molecule=BAR)))
    assert (crash.cause, crash.cycle, crash.wanted) == (Cause.WRONG_OUTPUT, 4, None)


@pytest.mark.parametrize(
    ("level_id", "sequence"),
    [
        ("sensing_1", "111000101001101010101100"),
        ("research_6", "221001212001112020202110"),
        ("sensing_4", "110111100111101111110011"),
    ],
)
def test_random_inputs_follow_the_games_generator(scene, level_id, sequence):
    source = next(building.source for building in puzzles.level(level_id).buildings if building.source)
    level = depot(pipe="D" + "R" * 22 + "U", delay=1, output=(27, 6))
    level["random-input-components"][0] |= {
        "random-seed": source.seed,
        "molecules": [
            {"molecule": f";;00{kind + 1}00", "count": s.copies} for kind, s in enumerate(source.supplies)
        ],
    }
    cells = after(scene(level), 24).pipes[0].cells
    assert "".join(str(cell.atoms[0].element - 1) for cell in reversed(cells) if cell) == sequence

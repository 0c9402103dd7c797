"""The search's own run of each mutant, against the verifier's. NUMBA_BOUNDSCHECK=1 tests its indices too."""

from collections import Counter

import pytest
from attrs import evolve

from tests.spacechem.search.starts import GAME, custom, example, searched, start_of
from tests.spacechem.support import FERRY, program, research
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.kernel.state import ROWS
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.solution import Op, Score
from wbench_spacechem.search import proposing
from wbench_spacechem.sim.packing import count_symbols, pack, unpack
from wbench_spacechem.sim.simulation import Simulation, run

NOT_RUN = -1
EXAMPLES = ["research_example_2", "fusion_1", "quantum_1", "sensing_3", "production_tutorial_2", "sensing_4"]


def laboratory():
    """A ferry in a reactor with every feature and every command."""
    features = dict.fromkeys(("has_sensor", "has_fuser", "has_splitter", "has_teleporter"), True)
    puzzle, level = custom(research(bonder_count=4, bonder_plus_count=2, bonder_minus_count=2, **features))
    return puzzle, start_of(puzzle, program(level, FERRY))


def mutants(puzzle, starts, count, seed=1):
    """Each candidate of a hot walk, as the walk and its record just after the try."""
    search = GAME.start_search(puzzle, starts, seed, ())
    for _ in range(count // 100):
        walk = search._begin_walk()
        walk._record["temperature"] = 3
        walk.advance(1000, 10**9)
        for _ in range(100):
            walk._record["candidate"]["cycles"], walk._record["work"] = NOT_RUN, 0
            walk.advance(1, 10**9)
            yield walk, walk._record


def factory_with(walk, design):
    """The factory with this design. A draft may hold stale starts, of which `start` names the true one."""
    plan, lineage = walk.plan, walk.plan.lineage
    designs = [*plan.designs[: plan.reactor], design.tobytes(), *plan.designs[plan.reactor + 1 :]]
    solution = lineage.solution(designs, Score(1, 1, 1))
    edited, true_starts = lineage.reactors[plan.reactor].building, design["programs"]["start"]

    def without_stale_starts(block):
        kept = [
            i for i in block.instructions if i.op is not Op.START or i.x * ROWS + i.y == true_starts[i.waldo]
        ]
        return (
            evolve(block, instructions=tuple(kept)) if (block.x, block.y) == (edited.x, edited.y) else block
        )

    solution = evolve(solution, components=tuple(map(without_stale_starts, solution.components)))
    return build(lineage.factory.level, solution), count_symbols(designs)


def compare_with_the_verifier(puzzle, starts, count):
    tally = Counter()
    for walk, record in mutants(puzzle, starts, count):
        factory, symbols = factory_with(walk, record["candidate"]["design"])
        assert factory.symbols == symbols
        cycles, ours = record["candidate"]["cycles"], walk._shop.machine.run[0]
        if cycles > 0:
            assert run(factory, 10**6).score.cycles == cycles
            tally["passed"] += 1
        elif cycles == 0:
            stopped_at = ours["clock"] + ours["skipped"]
            end = Simulation(factory).advance(stopped_at)
            assert end is None or (end.failure and end.cycle == stopped_at)
            tally["crashed" if end else "given up"] += 1
    return tally


@pytest.mark.parametrize("level_id", [*EXAMPLES, "laboratory"])
def test_every_mutant_is_legal_and_runs_as_in_the_verifier(level_id):
    puzzle, start = laboratory() if level_id == "laboratory" else example(level_id)
    assert set(compare_with_the_verifier(puzzle, [start], 400)) == {"passed", "crashed", "given up"}


@pytest.mark.full
def test_so_do_mutants_of_players_solutions(shared):
    folders = sorted((shared / "spacechem/archive").glob("*/*/"))[::6]
    tally = Counter()
    for puzzle, folder in [(puzzles.built_in(folder.name), folder) for folder in folders]:
        files = [file for file in sorted(folder.glob("*[0-9].txt")) if int(file.name.split("-")[0]) < 3000]
        if puzzle and files and not file_has_no_reactor(files[0]):
            starts = [start_of(puzzle, exports.read(file.read_text("utf-8-sig"))) for file in files]
            tally += compare_with_the_verifier(puzzle, starts, 300)
    assert tally["passed"] > 300


def file_has_no_reactor(file):
    return file.stem.split("-")[1] == "0"


@pytest.mark.parametrize("level_id", ["sensing_3", "laboratory"])
def test_tidying_changes_no_run(level_id):
    puzzle, start = laboratory() if level_id == "laboratory" else example(level_id)
    removed = 0
    for walk, record in mutants(puzzle, [start], 400):
        if record["candidate"]["cycles"] <= 0:  # After a step, the draft is the new parent.
            designs = record["editor"]["draft"], record["candidate"]["design"]
            draft, tidied = (factory_with(walk, design)[0] for design in designs)
            ends = [Simulation(factory).finish(300) for factory in (draft, tidied)]
            assert len({(end.cycle, end.failure and end.failure.cause) for end in ends}) == 1
            removed += draft.symbols - tidied.symbols
    assert removed > 100


@pytest.mark.parametrize("edit", proposing.EDIT_WEIGHTS)
def test_each_kind_of_edit_makes_candidates(edit, monkeypatch):
    monkeypatch.setattr(proposing, "EDIT_WEIGHTS", {edit: 1})
    puzzle, start = example("sensing_3")
    walk = GAME.start_search(puzzle, [start], 1, ())._begin_walk()
    walk.advance(50, 100_000)
    assert walk.tried > 0


@pytest.mark.parametrize("level_id", EXAMPLES)
def test_a_long_walk_stays_inside_its_arrays(level_id):
    puzzle, start = example(level_id)
    for find in searched(puzzle, [start], 10_000).finds():
        assert start_of(puzzle, find.solution).verdict.score == find.score


def test_a_design_unpacks_to_its_reactor():
    for block in example("sensing_4")[1].solution.components:
        if block.instructions:
            again = unpack(pack(block), evolve(block, instructions=(), features=()))
            assert (set(again.instructions), again.features) == (set(block.instructions), block.features)

import pickle
import re
import sqlite3
from contextlib import closing

import pytest
from attrs import evolve

from tests.spacechem.examples import PANCAKES, SHORT, written
from tests.spacechem.formats.test_saves import TABLES
from tests.spacechem.playing import Player
from tests.spacechem.search.starts import GAME, custom, example, searched, start_of
from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, program, research, track
from wbench import Run, Start, Verdict, covers, read_solutions
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.model.solution import Waldo
from wbench_spacechem.search import proposing, searching

# A ferry on a detour, with a drop and an arrow that do nothing.
DAWDLER = (3, 1, "< input_alpha grab^ .> . . . . . . dropv . . output_psi< drop . .< .^ . .<")


def scores(search):
    return [tuple(find.score.values()) for find in search.finds()]


def pancakes():
    puzzle = puzzles.built_in(PANCAKES.id)
    return puzzle, start_of(puzzle, evolve(program(PANCAKES, DAWDLER), author="Ada"))


def test_a_loose_solution_gets_both_faster_and_smaller():
    puzzle, start = pancakes()
    assert any(
        cycles <= 117 and symbols <= 8 for cycles, _, symbols in scores(searched(puzzle, [start], 200_000))
    )


@pytest.mark.parametrize("level_id", ["fusion_1", "sensing_3", "sensing_4"])
def test_finds_are_clean_unbeaten_and_carry_their_true_score(level_id):
    puzzle, start = example(level_id)
    finds = searched(puzzle, [start], 8000).finds()
    assert finds
    for find in finds:
        solution = exports.read(exports.write(find.solution))
        verdict = start_of(puzzle, solution).verdict
        assert (verdict.standing, verdict.score, solution.claimed._asdict()) == (
            "clean",
            find.score,
            find.score,
        )
        rivals = [start.verdict.score, *(other.score for other in finds if other is not find)]
        assert not any(covers(rival, find.score, GAME.objectives) for rival in rivals)


def test_the_map_stays_as_it_is():
    def layout(solution):
        return [(block.type, block.x, block.y, block.pipes) for block in solution.components]

    puzzle, start = example("sensing_4")
    finds = searched(puzzle, [start], 3000).finds()
    assert finds
    assert all(layout(find.solution) == layout(start.solution) for find in finds)


def test_a_find_credits_the_author_of_its_start_through_later_searches():
    puzzle, start = pancakes()
    [first, *_] = searched(puzzle, [start], 300).finds()
    [second, *_] = searched(puzzle, [start_of(puzzle, first.solution)], 50_000).finds()
    assert (second.solution.author, second.solution.title) == ("wbench", "Improved from Ada")


@pytest.mark.parametrize("level_id", ["fusion_1", "sensing_1"])
def test_the_seed_and_the_steps_decide_the_finds_however_the_steps_are_given(level_id):
    puzzle, start = example(level_id)
    whole, in_pieces = (searched(puzzle, [start], 30_000, at_once=size).finds() for size in (10**9, 777))
    assert whole == in_pieces != searched(puzzle, [start], 30_000, seed=2).finds()


def test_a_search_goes_on_as_before_after_it_was_pickled():
    puzzle, start = example("sensing_3")
    search = searched(puzzle, [start], 500)
    twins = [search, pickle.loads(pickle.dumps(search))]
    assert len({each.advance(5000) for each in twins}) == 1
    assert twins[0].finds() == twins[1].finds() != []


def sorter():
    """A level whose own seed gives only oxygen, and a ferry that puts a hydrogen aside all the same."""
    puzzle, level = custom(research({HYDROGEN: 1, OXYGEN: 11}, count=2, has_sensor=True))
    red = (3, 1, "< input_alpha grab^ sense>:1:< . . . . dropv output_psi<")
    solution = program(level, red, features=[("sensor", 1, 0)])
    [block] = solution.components
    aside = track(Waldo.RED, 1, 0, "< dropv . .> . . .^ .<")[1:]
    solution = evolve(solution, components=(evolve(block, instructions=(*block.instructions, *aside)),))
    return puzzle, start_of(puzzle, solution), start_of(puzzle, program(level, FERRY))


def test_no_find_assumes_the_order_of_a_random_input():
    puzzle, careful, careless = sorter()
    assert (careful.verdict.standing, careless.verdict.flags) == ("clean", ("P",))
    search = searched(puzzle, [careful, careless], 100_000)
    assert search.finds()
    assert {start_of(puzzle, find.solution).verdict.standing for find in search.finds()} == {"clean"}
    assert (0, 1, 0) in search._assumptions  # It has learnt to try hydrogen as the second molecule.


def test_a_flagged_start_alone_gives_nothing_to_try():
    puzzle, _, careless = sorter()
    assert GAME.start_search(puzzle, [careless], 1, ()).advance(100) == 0


def test_a_level_without_reactors_gives_nothing_to_try():
    puzzle, start = example("production_tutorial_1")
    search = GAME.start_search(puzzle, [start], 1, ())
    assert (search.advance(100), search.finds()) == (0, [])


def test_a_find_names_the_start_that_lent_it_a_part(monkeypatch):
    monkeypatch.setattr(proposing, "EDIT_WEIGHTS", {proposing.BORROW: 1})
    puzzle, start = pancakes()
    lender = start_of(puzzle, exports.read(SHORT))
    lender = Start(lender.solution, evolve(lender.verdict, standing="void"))
    finds = {
        tuple(find.score.values()): find.sources for find in searched(puzzle, [lender, start], 500).finds()
    }
    assert finds[117, 1, 8] == (0, 1)


def test_a_refuted_find_gives_way_to_one_that_it_had_beaten():
    puzzle, start = pancakes()
    search = searched(puzzle, [start], 20_000)
    refuted = list(search.finds())
    for find in refuted:
        search.refute(find, Verdict("failed"))
    assert search.finds()
    assert not any(find in refuted for find in search.finds())
    for find in search.finds():
        assert any(covers(better.score, find.score, GAME.objectives) for better in refuted)


def test_a_lineage_stays_within_its_capacity(monkeypatch):
    monkeypatch.setattr(searching, "_MOST_MEMBERS", 1)
    monkeypatch.setattr(searching, "_LEAST_MEMBERS_IN_A_LINEAGE", 3)
    puzzle, start = pancakes()
    search = searched(puzzle, [start], 50_000)
    assert [len(lineage.descendants) for lineage in search._lineages] == [3]
    assert search.finds()


def test_of_very_many_starts_the_best_are_searched():
    puzzle, start = pancakes()
    search = searched(puzzle, [start] * 70 + [start_of(puzzle, exports.read(SHORT))], 100)
    assert (len(search._lineages), search._lineages[-1].start.score) == (40, (117, 1, 8))


def test_an_agent_has_the_tool_only_under_the_option():
    assert "improve" not in Player(PANCAKES.id).tools()
    player = Player(PANCAKES.id, search=True)
    player.load_solution(export=exports.write(program(PANCAKES, DAWDLER)))
    player.run()
    assert re.match(r"The search tried 5,000 edits and saved \d+ better", player.improve(steps=5000).text)
    assert player.game.variant == "search"


def test_the_command_credits_the_author_and_its_run_goes_into_a_save(cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "me.user")) as save:
        save.executescript(TABLES)
    written(tmp_path / "ada.txt", exports.write(pancakes()[1].solution))
    [row] = cli("improve", "ada.txt", "--steps", 5000, "--out", "run", "--json").rows
    [result] = Run(tmp_path / "run").results
    assert {origin["author"] for each in result.records["lineage"] for origin in each["origins"]} == {"Ada"}
    assert cli("spacechem", "save", "run", "--profile", "me.user", "--out", "new.user").exit_code == 0
    saved = cli("verify", "new.user", "--json").rows
    assert [(each["score"], each["message"]) for each in saved] == [(score, "") for score in row["after"]]
    assert {found.author for found in read_solutions(tmp_path / "new.user")} == {"new"}

import os
import pickle
import subprocess
import sys
import tracemalloc

import attrs
import numpy as np
import pytest

import wbench
from tests.tis100.programs import (
    AMPLIFIER,
    DOUBLER,
    ECHO,
    ECHO_STREAMS,
    FAST_DOUBLER,
    PUZZLES,
    RARELY_WRONG_DOUBLER,
    spec,
)
from tests.tis100.search.searching import GAME, WASTEFUL, advance, points, search_from, start
from wbench.kit import Improver
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.search.kernel import state
from wbench_tis100.search.kernel.moves import Move, move_tables
from wbench_tis100.search.search import Tis100Search
from wbench_tis100.testgen.generate import generate

SLOW_ECHO = ECHO.replace("@4\nMOV UP DOWN", "@4\nMOV UP ACC\nMOV ACC DOWN")


def assert_true_to_their_scores(finds, puzzle=AMPLIFIER):
    assert finds
    for find in finds:
        verdict = wbench.verify_text(GAME, puzzle, GAME.format.write(find.solution, puzzle), wbench.Checks())
        assert (verdict.score, verdict.standing) == (find.score, "clean")


def test_a_wasteful_program_reaches_the_record_for_size():
    finds = advance(search_from(WASTEFUL), 50_000)
    assert (160, 4, 6) in points(finds)
    assert_true_to_their_scores(finds)


@pytest.mark.parametrize("id", ["21340", "52544"])
def test_finds_with_several_outputs_or_an_image_verify(id):
    search = search_from((Tis100.examples / f"{id}.txt").read_text(), puzzle=PUZZLES[id])
    assert_true_to_their_scores(advance(search, 30_000), PUZZLES[id])


def test_a_score_that_a_start_has_is_no_find():
    assert (160, 4, 6) not in points(advance(search_from(WASTEFUL, DOUBLER), 20_000))


def test_the_same_steps_give_the_same_finds_however_they_are_split():
    text, puzzle = (Tis100.examples / "21340.txt").read_text(), PUZZLES["21340"]
    whole, split, other = (search_from(text, puzzle=puzzle, seed=seed) for seed in (1, 1, 2))
    for _ in range(40):
        advance(split, 1000)
    assert advance(whole, 40_000) == split.finds() != advance(other, 40_000)
    assert whole._states.tobytes() == split._states.tobytes()


def test_a_search_goes_on_alike_after_it_was_pickled():
    search = search_from((Tis100.examples / "21340.txt").read_text(), puzzle=PUZZLES["21340"])
    before = advance(search, 1000)
    copied = pickle.loads(pickle.dumps(search))
    assert advance(copied, 40_000) == advance(search, 40_000) != before
    assert copied._states.tobytes() == search._states.tobytes()


def advance_until(search, is_done):
    for _ in range(200):
        search.advance(10**6)
        if is_done():
            return
    pytest.fail("It did not happen in 200 rounds.")


def test_an_excursion_begins_anew_and_loses_no_find():
    search = search_from(WASTEFUL)
    advance_until(search, lambda: search._home)
    before = search.finds()
    assert before and search._population["size"] == 1
    advance_until(search, lambda: not search._home or search.finds() != before)
    assert not search._home
    assert all(
        any(np.all(np.less_equal(new, old)) for new in points(search.finds())) for old in points(before)
    )
    assert_true_to_their_scores(search.finds())


def test_what_an_excursion_brings_gets_room_in_a_full_population():
    search = search_from(WASTEFUL)
    search._members[1:], search._population["size"] = search._members[0], state.MAX_MEMBERS
    search._members["role"][1:] = state.VARIANT
    search._leave_home(0)
    verdict = plant(search, FAST_DOUBLER)
    assert not search.finds()
    search._return_home(search._home, bringing=[1])
    assert [find.score for find in search.finds()] == [verdict.score]


def test_a_find_can_be_refuted_during_an_excursion():
    search = search_from(WASTEFUL)
    verdict = plant(search, RARELY_WRONG_DOUBLER)
    search._leave_home(0)
    [find] = search.finds()
    search.refute(find, verdict)
    assert not search.finds()


def test_a_slow_node_is_forked_into_two_that_take_turns():
    slow = "MOV UP ACC\nADD ACC\n" + "NOP\n" * 10 + "MOV ACC DOWN"
    search = search_from(
        f"@1\nMOV UP DOWN\n@4\n{slow.replace('DOWN', 'RIGHT')}\n@5\nMOV LEFT DOWN\n@8\nMOV UP DOWN"
    )
    editor = search._state["editor"]
    editor["usual_moves"] = editor["reshaping_moves"] = Move.FORK
    finds = advance(search, 500)
    assert min(points(finds))[0] < 0.6 * search._members["cycles"][0]
    assert_true_to_their_scores(finds)


def test_a_flagged_start_lends_parts_but_is_not_searched_from():
    flagged = start(FAST_DOUBLER)
    flagged = attrs.evolve(flagged, verdict=attrs.evolve(flagged.verdict, standing="tainted"))
    assert Tis100Search(AMPLIFIER, [flagged], 1).advance(100) == 0
    [find] = advance(Tis100Search(AMPLIFIER, [flagged, start(DOUBLER)], 1), 5000)
    assert find.score["cycles"] <= flagged.verdict.score["cycles"]
    assert find.sources == (0, 1)


def test_a_refuted_find_gives_way_to_one_that_it_had_beaten():
    search = search_from(WASTEFUL)
    best = min(advance(search, 50_000), key=lambda find: find.score["instructions"])
    before = search.finds()
    search.refute(best, wbench.Verdict("failed"))
    assert best not in search.finds()
    assert any(find not in before for find in search.finds())
    assert_true_to_their_scores(search.finds())


def plant(search, text):
    """Make a program a find, as if it had passed the kernel's few tests."""
    planted, index = start(text), search._population["size"]
    member = search._members[index]
    search._grid.pack(planted.solution, member["program"])
    member["role"], member["serial"] = state.FIND, 10**6 + index
    member["cycles"], member["nodes"], member["instructions"] = planted.verdict.score.values()
    search._population["size"] += 1
    search._learn_from([])
    return planted.verdict


def test_the_seed_that_refutes_a_find_is_kept_and_drops_others_that_fail_it():
    search = search_from(WASTEFUL)
    verdict = plant(search, RARELY_WRONG_DOUBLER)
    plant(search, RARELY_WRONG_DOUBLER.replace("@5\n", "@5\nNOP\n"))
    [find] = search.finds()
    search.refute(find, verdict)
    assert not search.finds()
    [test] = generate(Board.of(AMPLIFIER), [verdict.details["first_failed_seed"]])
    at = search._state["random_tests"][0]["start"]
    assert search._state["machine"]["values"][at : at + test.size].tolist() == test.ravel().tolist()


def test_an_audit_drops_a_rarely_wrong_find():
    search = search_from(WASTEFUL)
    plant(search, RARELY_WRONG_DOUBLER)
    assert search.finds()
    for _ in range(3):
        search._audit()
    assert not search.finds()


def test_more_starts_than_have_room_keep_the_best_and_their_positions():
    starts = [start(WASTEFUL)] * (state.MAX_STARTS + 5) + [start(FAST_DOUBLER)]
    finds = advance(Tis100Search(AMPLIFIER, starts, 1), 20_000)
    assert_true_to_their_scores(finds)
    assert len(starts) - 1 in min(finds, key=lambda find: find.score["cycles"]).sources


def test_a_search_is_small_and_stays_so():
    starts = [start(WASTEFUL)]
    advance(Tis100Search(AMPLIFIER, starts, 0), 30_000)  # So that nothing is loaded while it is measured.
    tracemalloc.start()
    search = Tis100Search(AMPLIFIER, starts, 1)
    advance(search, 100_000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_200_000


def test_every_move_is_drawn():
    steps, kicks = move_tables()
    assert set(steps.tolist()) == set(Move) > set(kicks.tolist())


def lua_puzzle(tmp_path, text):
    (tmp_path / "7.lua").write_text(text)
    [puzzle] = GAME.read_suite(tmp_path / "7.lua")
    return puzzle


def test_a_lua_puzzle_whose_tests_differ_in_length(tmp_path):
    puzzle = lua_puzzle(tmp_path, spec(ECHO_STREAMS.replace("1, 39", "1, math.random(5, 300)")))
    improver = Improver(Tis100(seeds="0..49"), puzzle, [start(SLOW_ECHO, puzzle)], 1)
    improver.run(20_000)
    improver.settle()
    assert [find.verdict.score["instructions"] for find in improver.kept] == [3]


def test_a_larger_grid_is_searched_where_its_starts_are(tmp_path):
    grid = "local C = TILE_COMPUTE; local r = {C, C, C, C, C, C, C, C}; return {r, r, r}"
    puzzle = lua_puzzle(tmp_path, spec(ECHO_STREAMS, prelude=f"function get_layout_ext() {grid} end"))
    text = SLOW_ECHO.replace("@8", "@16").replace("@4", "@8")
    assert [point[1:] for point in points(advance(search_from(text, puzzle=puzzle), 5000))] == [(3, 3)]
    crowded = text + "".join(f"@{number}\nNOP\n" for number in range(24) if number % 8)
    with pytest.raises(wbench.UsageError, match="at most 16 nodes and stacks"):
        search_from(crowded, puzzle=puzzle)


def test_an_agent_has_the_tool_only_under_the_option():
    assert wbench.Episode(wbench.EpisodeSpec(Tis100(), AMPLIFIER)).call("improve").is_error
    episode = wbench.Episode(wbench.EpisodeSpec(Tis100(search=True), AMPLIFIER))
    assert episode.spec.game.variant == "search"
    episode.call("load_program", {"program": WASTEFUL, "run": True})
    assert "160/4/6" in episode.call("improve", {"steps": 50_000}).text


@pytest.mark.full
def test_no_mutant_reaches_past_an_array(tmp_path, tis100_archive):
    script = f"""
from pathlib import Path
from tests.tis100.programs import PUZZLES
from tests.tis100.search.searching import advance, search_from
for id in ("21340", "42656", "52544", "62711", "NEXUS.14.781.3", "NEXUS.23.727.9", "SPEC26159035"):
    saves = sorted(Path({str(tis100_archive)!r}).glob(f"*/{{id}}/*.txt"))
    advance(search_from(*(save.read_text() for save in saves), puzzle=PUZZLES[id]), 200_000)
"""
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)

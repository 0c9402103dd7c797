"""The game through the engine and the command line."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from attrs import evolve

from tests.spacechem.examples import PANCAKES, QUICK, SHORT, pipelines
from tests.spacechem.support import FERRY, HYDROGEN, OXYGEN, export, research
from wbench import Checks, Observation, Result, Submission, verify_text
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.model.solution import Op
from wbench_spacechem.scoring import SpaceChemScorer


def custom(definition):
    return puzzles.custom_puzzle("test", json.dumps(definition))


def test_a_wrong_claim_is_reported_and_the_real_score_stands():
    puzzle = puzzles.built_in(PANCAKES.id)
    assert not verify_text(SpaceChem(), puzzle, QUICK.replace("0-0-0", "116-1-9")).message
    verdict = verify_text(SpaceChem(), puzzle, QUICK.replace("0-0-0", "45-1-8"))
    assert (verdict.score["cycles"], verdict.details["claimed"]["cycles"]) == (116, 45)
    assert "claims 45-1-8, but the score is 116-1-9" in verdict.message


def test_a_precognitive_solution_passes_and_earns_nothing():
    definition = research({HYDROGEN: 1, OXYGEN: 11}, count=2)
    game, puzzle, text = SpaceChem(), custom(definition), export(definition, FERRY)
    verdict = verify_text(game, puzzle, text)
    assert (verdict.status, verdict.flags, game.reward(puzzle, [verdict])) == ("passed", ("P",), 0)
    assert game.format.file_name(puzzle, verdict) == "21-1-8-P.txt"
    assert verify_text(game, puzzle, text, Checks(quick=True)).counts


def test_a_wrong_output_carries_both_molecules():
    verdict = verify_text(SpaceChem(), custom(research(psi=HYDROGEN)), export(research(), FERRY))
    elements = [verdict.details[key][0]["element"] for key in ("delivered", "wanted")]
    assert (verdict.reason, verdict.details["cycle"], elements) == ("wrong_output", 10, [8, 1])


def confirmed(puzzle, text):
    game = SpaceChem()
    verdict = verify_text(game, puzzle, text)
    return verdict, game.confirm(puzzle, exports.read(text), verdict)


@pytest.mark.parametrize(
    ("level_id", "author", "title", "standing"),
    [
        ("sensing_4", "wbench", "", "unconfirmed"),
        ("sensing_4", "wbench", "My best", "unconfirmed"),
        ("sensing_4", "Ada", "", "clean"),
        ("sensing_4", "wbench", "Improved from Ada", "clean"),
        ("sensing_1", "wbench", "", "clean"),
    ],
)
def test_a_new_point_on_incomplete_terrain_is_unconfirmed_unless_the_map_is_a_players(
    level_id, author, title, standing
):
    example = exports.read((SpaceChem.examples / f"{level_id}.txt").read_text("utf-8"))
    text = exports.write(evolve(example, author=author, title=title))
    assert confirmed(puzzles.built_in(level_id), text)[1].standing == standing


@pytest.mark.parametrize(
    ("other", "budget", "standing"),
    [("Also oxygen;O;11800", 10**6, "clean"), (HYDROGEN, 10**6, "void"), (HYDROGEN, 50, "undecided")],
)
def test_a_candidate_gets_a_larger_budget_and_no_point_if_undecided(monkeypatch, other, budget, standing):
    monkeypatch.setattr("wbench_spacechem.game.BUDGET_CYCLES", 10)
    monkeypatch.setattr("wbench_spacechem.game.CANDIDATE_BUDGET_CYCLES", budget)
    definition = research({other: 1, OXYGEN: 11}, count=2)
    first, second = confirmed(custom(definition), export(definition, FERRY))
    assert first.details["precognitive"] is None
    assert (second.standing, second.can_be_new) == (standing, standing == "clean")


def test_a_candidate_that_needs_too_many_runs_is_undecided_and_never_cleared_by_a_laxer_test(monkeypatch):
    definition = research({"Also oxygen;O;11800": 1, OXYGEN: 11}, count=2)
    puzzle, text = custom(definition), export(definition, FERRY)
    full = confirmed(puzzle, text)[1]
    for runs in range(1, 4 * full.details["trials"], 3):
        monkeypatch.setattr("wbench_spacechem.game.CANDIDATE_RUNS", runs)
        bounded = confirmed(puzzle, text)[1]
        assert bounded == full or (bounded.standing, bounded.details["precognitive"]) == ("undecided", None)
        assert runs > 1 or bounded.standing == "undecided"
    assert full.standing == "clean"


def test_solutions_that_differ_only_in_names_notes_or_order_have_one_key():
    def key(text):
        return SpaceChem().solution_key(puzzles.built_in(PANCAKES.id), exports.read(text))

    header, block, first, second, *rest = SHORT.splitlines()
    renamed = block.replace("empty-research", "custom-research").replace("''", "'mine'")
    lines = [header.replace("wbench,0-0-0", "Ann,5-1-2,Best"), renamed, second, first, *rest]
    assert key("\n".join([*lines, "ANNOTATION:0,1,4,5,'note'"])) == key(SHORT)
    assert key(QUICK) != key(SHORT) != key(f"{SHORT}{first}")


def test_only_options_that_change_the_task_make_a_variant(tmp_path):
    assert SpaceChem(archive=tmp_path).variant == ""
    assert "pictures" in SpaceChem(pictures="never").variant
    assert "play_cycles" in SpaceChem(play_cycles=5).variant


def test_the_pipes_only_tutorial_scores_against_its_zero_records():
    game, puzzle = SpaceChem(), puzzles.built_in("production_tutorial_1")
    verdict = verify_text(game, puzzle, pipelines())
    result = Result(episode="e", puzzle=puzzle.id, submissions=(Submission(verdict),))
    values = SpaceChemScorer().score_episode(game, puzzle, result)
    assert verdict.score == {"cycles": 407, "reactors": 0, "symbols": 0}
    assert (
        values["record_proximity_production"]
        == values["hypervolume_3d"]
        == values["solved_production"]
        == 100
    )
    assert "solved_single_reactor" not in values


def test_an_unsolved_puzzle_counts_only_towards_its_own_kind():
    values = SpaceChemScorer().score_episode(
        SpaceChem(), puzzles.built_in("bonding_2"), Result(episode="e", puzzle="p")
    )
    assert (values["solved_single_reactor"], "solved_production" in values) == (0, False)


def test_the_leaderboard_gives_the_published_leader(cli):
    rows = [
        row
        for row in cli("leaderboard", "--game", "spacechem", "--json").rows
        if row["agent"] == "GPT-6 Astra"
    ]
    assert [
        (round(row["record_proximity"], 1), row["puzzles_solved"], row["new_frontier_points"]) for row in rows
    ] == [(74.3, 54, 7)]


def test_changes_are_named_by_cell_and_framed_in_the_picture():
    game, puzzle = SpaceChem(), puzzles.built_in("sensing_4")
    old = exports.read((game.examples / "sensing_4.txt").read_text("utf-8"))
    assert game.show_changes(puzzle, old, old) == Observation("The two are the same.")
    index, block = next((index, it) for index, it in enumerate(old.components) if it.instructions)
    grab = next(it for it in block.instructions if it.op is Op.GRAB)
    edited = evolve(
        block, instructions=tuple(it._replace(op=Op.SYNC) if it is grab else it for it in block.instructions)
    )
    new = evolve(old, components=(*old.components[:index], edited, *old.components[index + 1 :]))
    shown = game.show_changes(puzzle, new, old)
    heading, line = shown.text.splitlines()
    assert heading == f"The reactor at ({block.x},{block.y}):"
    assert re.fullmatch(rf"  {grab.waldo.name.lower()} at \({grab.x},{grab.y}\): (.*)grab -> \1sync", line)
    assert len(shown.images) == 1
    without = evolve(old, components=(*old.components[:index], *old.components[index + 1 :]))
    assert game.show_changes(puzzle, without, old).text == f"{heading[:-1]} is gone."


@pytest.mark.parametrize(("platform", "folder"), [("linux", ".local/share"), ("win32", "Local")])
def test_the_players_saves_are_sought_in_the_games_folder(monkeypatch, tmp_path, platform, folder):
    monkeypatch.setattr("wbench_spacechem.game.sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda: tmp_path / "Local")
    assert SpaceChem().save_folders()[0] == tmp_path / folder / "Zachtronics Industries/SpaceChem/save"


@pytest.mark.parametrize("ignores_case", [False, True])
def test_a_mac_gives_the_community_editions_folder_once(monkeypatch, tmp_path, ignores_case):
    monkeypatch.setattr("wbench_spacechem.game.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    usual = tmp_path / ".local/share/Zachtronics Industries/SpaceChem"
    lower = tmp_path / ".local/share/zachtronics industries/spacechem"
    (lower / "save").mkdir(parents=True)
    if ignores_case and not usual.exists():
        usual.parent.mkdir()
        usual.symlink_to(lower)
    [found] = filter(Path.is_dir, SpaceChem().save_folders())
    assert found.samefile(lower / "save")

import hashlib
import itertools
import json
import statistics

import pytest

import wbench
from wbench_tis100 import Tis100
from wbench_tis100.generator import quality
from wbench_tis100.generator.drafts import generator
from wbench_tis100.generator.families import FAMILIES
from wbench_tis100.generator.quality import sample
from wbench_tis100.model.puzzles import DATA, Board
from wbench_tis100.play.views import describe_score


@pytest.fixture(scope="module")
def drafts():
    return list(generator(Tis100()).drafts(7, 3, level=(1, 2, 3)))


def test_one_seed_gives_the_same_puzzles_and_witnesses_on_any_machine(drafts):
    game = Tis100()
    made = [[d.puzzle.digest(), *(game.format.write(w, d.puzzle) for w in d.witnesses)] for d in drafts]
    assert hashlib.sha256(json.dumps(made).encode()).hexdigest()[:16] == "f94620c75cfa105d"


def test_each_graph_has_clean_witnesses_and_shows_its_edge_cases(drafts):
    for draft in drafts:
        board = Board.of(draft.puzzle)
        assert quality.shows_edge_cases(board.graph.steps, sample(board.graph.steps, board.fixed_seeds))
        for witness in draft.witnesses[:2]:
            verdict = Tis100(seeds="0..255").verify(draft.puzzle, witness, wbench.Checks())
            assert (verdict.status, verdict.flags) == ("passed", ())


def test_the_shipped_suite_passes_the_checks_of_a_users_file_and_its_levels_grow_denser():
    game = Tis100()
    puzzles = game.puzzles("fresh")
    checked = wbench.load_suite(game, DATA / "fresh.jsonl")
    assert [(p.digest(), p.reference) for p in puzzles] == [(p.digest(), p.reference) for p in checked]
    goals = [puzzle for puzzle in puzzles if puzzle.groups["level"] in "45"]
    assert len({puzzle.data["task"] for puzzle in puzzles}) == 100
    assert {puzzle.groups["family"] for puzzle in goals} == set(FAMILIES)
    sizes = {level: [] for level in "12345"}
    for puzzle in puzzles:
        smallest = min(puzzle.reference.frontier, key=lambda score: score["instructions"])
        sizes[puzzle.groups["level"]].append(smallest["instructions"] / smallest["nodes"])
    assert all(a < b for a, b in itertools.pairwise(map(statistics.median, sizes.values())))


@pytest.mark.parametrize("assisted", [False, True])
def test_an_agent_sees_the_reference_only_if_assisted_and_never_the_graph(assisted):
    game = Tis100(assisted=assisted)
    puzzle = game.puzzles("fresh")[0]
    session = game.start(puzzle, 0)
    shown = session.briefing() + session.read_puzzle()
    assert puzzle.data["task"] in shown and "steps" not in shown
    assert (
        (describe_score(puzzle.reference.frontier[0]) in shown)
        == ("the generator reached" in shown)
        == assisted
    )


@pytest.mark.full
def test_the_command_writes_a_suite_its_witnesses_and_specs_that_they_pass(cli, tmp_path):
    flags = ["tis100", "generate", "--seed=5", "--count=2", "--level=1", "--level=4"]
    assert cli(*flags, "--jobs=1", "--out=a.jsonl", "--witnesses=answers", "--lua=specs").exit_code == 0
    assert cli(*flags, "--jobs=2", "--out=b.jsonl").exit_code == 0
    suite = (tmp_path / "a.jsonl").read_text()
    assert suite == (tmp_path / "b.jsonl").read_text() and "MOV" not in suite
    ours, as_specs = (
        cli("verify", "--game=tis100", f"--suite={name}", "-o", "seeds=0..99", "answers", "--json").rows
        for name in ("a.jsonl", "specs")
    )
    assert {(row["status"], *row["flags"]) for row in ours + as_specs} == {("passed",)}
    assert [row["score"] for row in ours] == [row["score"] for row in as_specs]
    assert {row["puzzle"] for row in ours if row["frontier"] == "tie"} == {row["puzzle"] for row in ours}
    assert "new" not in {row["frontier"] for row in ours}

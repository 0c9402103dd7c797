import hashlib
import json

import pytest

import wbench
from wbench_tis100 import Tis100
from wbench_tis100.generator import quality
from wbench_tis100.generator.drafts import generator
from wbench_tis100.generator.samples import sample
from wbench_tis100.model.puzzles import Board


@pytest.fixture(scope="module")
def drafts():
    return list(generator(Tis100()).drafts(7, 10))


def test_one_seed_gives_the_same_puzzles_and_witnesses_on_any_machine(drafts):
    game = Tis100()
    made = [[d.puzzle.digest(), *(game.format.write(w, d.puzzle) for w in d.witnesses)] for d in drafts]
    assert hashlib.sha256(json.dumps(made).encode()).hexdigest()[:16] == "bf06d680aa2e6490"


def test_each_draft_has_several_clean_witnesses_and_shows_its_edge_cases(drafts):
    for draft in drafts:
        board = Board.of(draft.puzzle)
        assert quality.shows_edge_cases(board.graph.steps, sample(board.graph.steps, board.fixed_seeds))
        assert len({witness.key for witness in draft.witnesses}) >= 2
        for witness in draft.witnesses:
            verdict = Tis100(seeds="0..255").verify(draft.puzzle, witness, wbench.Checks())
            assert (verdict.status, verdict.flags) == ("passed", ())


@pytest.mark.full
def test_the_command_writes_a_suite_its_witnesses_and_specs_that_they_pass(cli, tmp_path):
    flags = ["tis100", "generate", "--seed=5", "--count=2", "--level=1", "--level=3"]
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

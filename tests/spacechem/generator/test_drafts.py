import hashlib
import json
import os
from pathlib import Path

import pytest

from wbench import Checks
from wbench.kit import Generated
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator import production, research

GAME = SpaceChem()


@pytest.fixture(scope="module")
def drafts():
    return [
        *research.generator(GAME).drafts(seed=3, count=2, level=(1, 2)),
        *production.generator(GAME).drafts(seed=3, count=1),
    ]


def check_witnesses(draft):
    for witness in draft.witnesses:
        verdict = GAME.verify(draft.puzzle, witness, Checks())
        assert (verdict.status, verdict.standing, verdict.message) == ("passed", "clean", "")


def test_every_witness_passes_in_full_with_the_score_that_it_claims(drafts):
    for draft in drafts:
        check_witnesses(draft)


@pytest.mark.full
@pytest.mark.parametrize("kind", [research, production])
def test_so_do_those_of_every_difficulty(kind):
    for draft in kind.generator(GAME).drafts(seed=1, count=5):
        check_witnesses(draft)


def test_a_seed_gives_the_same_levels_and_witnesses_on_every_machine(drafts):
    texts = [json.dumps(it.puzzle.data) + "".join(map(exports.write, it.witnesses)) for it in drafts]
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "eae69bb2bc572e2d"


def test_a_production_level_does_not_tell_which_reactors_it_needs(drafts):
    level, witness = level_of(drafts[-1].puzzle), drafts[-1].witnesses[0]
    assert level.max_reactors == witness.claimed.reactors + 1 == 3
    assert len(level.offered) == 4


@pytest.mark.full
@pytest.mark.skipif("SCHEM_PYTHON" not in os.environ, reason="needs a Python with schem in SCHEM_PYTHON")
def test_schem_gives_the_witnesses_our_scores_on_the_codes(drafts, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    import spacechem_fresh

    with spacechem_fresh.Peer(os.environ["SCHEM_PYTHON"]) as peer:
        for draft in drafts:
            solutions = [
                (exports.write(it), GAME.verify(draft.puzzle, it, Checks())) for it in draft.witnesses
            ]
            assert not spacechem_fresh.disagreements(peer, Generated(draft.puzzle, solutions))

import hashlib
import json
import os
import statistics
from pathlib import Path

import pytest

from wbench import Checks
from wbench.kit import Generated
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.drafts import generator
from wbench_spacechem.model.chemistry import ELEMENTS
from wbench_spacechem.model.solution import Op

GAME = SpaceChem()


@pytest.fixture(scope="module")
def drafts():
    return list(generator(GAME).drafts(seed=3, count=20))


def check_witnesses(draft):
    assert len({witness.key for witness in draft.witnesses}) == 3
    for witness in draft.witnesses:
        verdict = GAME.verify(draft.puzzle, witness, Checks())
        assert (verdict.status, verdict.standing, verdict.message) == ("passed", "clean", "")


def test_every_witness_passes_in_full(drafts):
    for draft in drafts:
        check_witnesses(draft)


@pytest.mark.full
def test_every_witness_of_many_levels_passes_in_full():
    for draft in generator(GAME).drafts(seed=1, count=200):
        check_witnesses(draft)


def test_the_witnesses_use_every_kind_of_step(drafts):
    used = {
        it.op for draft in drafts for witness in draft.witnesses for it in witness.components[0].instructions
    }
    assert set(Op) - used == {Op.GRAB_DROP, Op.FLIP_FLOP, Op.SWAP, Op.PAUSE}


def test_a_seed_gives_the_same_levels_and_witnesses_on_every_machine(drafts):
    texts = [json.dumps(it.puzzle.data) + "".join(map(exports.write, it.witnesses)) for it in drafts]
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "b72fddce1f856215"


def test_the_shipped_suite_rises():
    fewest_symbols = {str(level): [] for level in range(1, 6)}
    for puzzle in GAME.puzzles("fresh"):
        fewest_symbols[puzzle.groups["level"]].append(min(it["symbols"] for it in puzzle.reference.frontier))
    assert [len(sizes) for sizes in fewest_symbols.values()] == [20] * 5
    medians = [statistics.median(sizes) for sizes in fewest_symbols.values()]
    assert medians == sorted(set(medians))


def test_the_shipped_molecules_keep_the_bond_limits():
    for puzzle in GAME.puzzles("fresh"):
        buildings = level_of(puzzle).buildings
        supplies = [supply for it in buildings if it.source for supply in it.source.supplies]
        for molecule in [it.molecule for it in (*supplies, *(it.target for it in buildings if it.target))]:
            for atom in molecule.atoms:
                total = sum(order for *cells, order in molecule.bonds if (atom.x, atom.y) in cells)
                assert total <= ELEMENTS[atom.element].bond_limit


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

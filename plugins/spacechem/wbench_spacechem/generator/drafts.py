"""What both kinds of generated level share: their JSON, their ids, and the search from their machines."""

import hashlib
import json
from collections.abc import Sequence
from random import Random

from attrs import evolve

from wbench import Puzzle, Start
from wbench.kit import Draft
from wbench_spacechem.formats.levels import Json, write_molecule
from wbench_spacechem.formats.puzzles import generated_puzzle, level_of
from wbench_spacechem.generator.shapes import named, redrawn
from wbench_spacechem.generator.structure import structure_of
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.solution import ZONE_SIZE, Score, Solution
from wbench_spacechem.search.searching import ReactorSearch
from wbench_spacechem.search.walks import FAST_AIMS, Aim
from wbench_spacechem.sim.verify import judge

_BAG = 12  # The game's editor gives an input's shares in twelfths.
_OUTPUT_COUNT = 10
_ID_DIGITS = 12
_MOST_CYCLES = 10_000


def input_json(supplies: Sequence[Molecule]) -> Json:
    texts = sorted(write_molecule(named(molecule)) for molecule in supplies)
    return {"inputs": [{"molecule": text, "count": _BAG // len(texts)} for text in texts]}


def output_json(rng: Random, product: Molecule, rows: int = ZONE_SIZE) -> Json:
    return {"molecule": write_molecule(redrawn(rng, product, rows)), "count": _OUTPUT_COUNT}


def as_puzzle(definition: Json, products: Sequence[Molecule], level: int) -> Puzzle:
    """The puzzle of a level that lacks only its author and its name, by which an export finds it."""
    definition = definition | {"author": "wbench"}
    digits = hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:_ID_DIGITS]
    name = f"{max(products, key=lambda it: len(it.atoms)).formula} {digits}"
    return generated_puzzle(f"fresh_{digits}", definition | {"name": name}, level)


def searched(
    rng: Random, puzzle: Puzzle, tries: Sequence[Solution], steps: int, aims: Sequence[Aim] = FAST_AIMS
) -> Draft[Solution] | None:
    """The draft whose witnesses are the clean ones of these and what a search finds, if any is.

    Each witness claims its score.
    """
    level, starts = level_of(puzzle), []
    for solution in tries:
        judgement = judge(build(level, solution), _MOST_CYCLES)
        score, check = judgement.outcome.score, judgement.precognition
        if score and (check is None or check.is_precognitive is False):
            starts.append(Start(evolve(solution, level_name=level.name, claimed=score), judgement.verdict()))
    if not starts:
        return None
    search = ReactorSearch(level, starts, rng.getrandbits(63), (), _MOST_CYCLES, aims)
    while steps > 0:
        steps -= search.advance(steps)
    witnesses = [start.solution for start in starts] + [find.solution for find in search.finds()]
    return Draft(puzzle, witnesses, structure_of(level))


def best_score(draft: Draft[Solution]) -> Score:
    """The best of the witnesses in each objective."""
    return Score(*map(min, zip(*filter(None, (it.claimed for it in draft.witnesses)), strict=True)))

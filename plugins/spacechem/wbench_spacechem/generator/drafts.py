"""From a seed to a level in the game's JSON, with its witnesses."""

import hashlib
import json
from random import Random

from attrs import evolve

from wbench import Game
from wbench.kit import Draft, Generator
from wbench_spacechem.formats.levels import Json, write_molecule
from wbench_spacechem.formats.puzzles import generated_puzzle, level_of
from wbench_spacechem.generator.reactions import DIFFICULTIES, Difficulty, Reaction, draw_reaction, draw_theme
from wbench_spacechem.generator.shapes import as_molecule
from wbench_spacechem.generator.structure import structure_of
from wbench_spacechem.generator.witnesses import plan_witnesses
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import Solution, Waldo

_REACTIONS_PER_SEED = 8
_BAG = 12  # The game's editor gives an input's shares in twelfths.
_SHARES = (3, 4, 6, 6, 8, 9)
_OUTPUT_COUNT = 10
_ID_DIGITS = 12
_SEARCH_STEPS = 200_000
_SEARCH_STEPS_IF_RANDOM = 100_000  # A candidate is then run on several sequences.


def generator(game: Game[Solution]) -> Generator[Solution]:
    return Generator(game, draw, steps=search_steps, levels=len(DIFFICULTIES))


def draw(seed: int, level: int) -> Draft[Solution] | None:
    rng, difficulty = Random(seed), DIFFICULTIES[level]
    theme = draw_theme(rng, difficulty)
    for _ in range(_REACTIONS_PER_SEED):
        reaction = draw_reaction(rng, difficulty, theme)
        witnesses = plan_witnesses(rng, reaction) if reaction else []
        if reaction and witnesses and len(witnesses[0].instructions) - len(Waldo) in difficulty.symbols:
            break
    else:
        return None
    definition = _definition(rng, reaction, difficulty)
    digits = hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:_ID_DIGITS]
    _, compound, shape = max(reaction.products.values(), key=lambda it: (len(it.compound), it.zone))
    name = f"{as_molecule(compound, shape).formula} {digits}"  # An export finds its level by name.
    puzzle = generated_puzzle(f"fresh_{digits}", definition | {"name": name}, level)
    empty = blank(level_of(puzzle))
    blocks = [evolve(empty.components[0], **witness._asdict()) for witness in witnesses]
    return Draft(puzzle, [evolve(empty, components=(block,)) for block in blocks], structure_of(reaction))


def search_steps(draft: Draft[Solution]) -> int:
    return _SEARCH_STEPS_IF_RANDOM if level_of(draft.puzzle).is_random else _SEARCH_STEPS


def _definition(rng: Random, reaction: Reaction, difficulty: Difficulty) -> Json:
    """The level, in an order that tells nothing of how it was drawn."""
    inputs, outputs = {}, {}
    for zone in sorted({reagent.zone for reagent in reaction.reagents}):
        molecules = [as_molecule(it.compound, it.shape) for it in reaction.reagents if it.zone == zone]
        share = rng.choice(_SHARES)
        counts = (share, _BAG - share) if len(molecules) > 1 else (_BAG,)
        supplies = zip(sorted(map(write_molecule, molecules)), counts, strict=True)
        inputs[str(zone)] = {"inputs": [{"molecule": text, "count": count} for text, count in supplies]}
    for zone, compound, shape in sorted(reaction.products.values(), key=lambda product: product.zone):
        outputs[str(zone)] = {
            "molecule": write_molecule(as_molecule(compound, shape)),
            "count": _OUTPUT_COUNT,
        }
    return {
        "type": "research",
        "author": "wbench",
        "difficulty": difficulty.rating,
        "input-zones": inputs,
        "output-zones": outputs,
        "bonder-count": reaction.bonders,
        **({f"has-{reaction.feature}": True} if reaction.feature else {}),
    }

"""Witnesses: reactor programs that carry out a reaction's recipes."""

from random import Random
from typing import NamedTuple

from wbench_spacechem.generator.crew import Crew
from wbench_spacechem.generator.features import Features
from wbench_spacechem.generator.grid import SQUARES, mask_of
from wbench_spacechem.generator.lap import Lap, places_of
from wbench_spacechem.generator.reactions import Reaction
from wbench_spacechem.generator.track import StuckError
from wbench_spacechem.model.solution import INPUT_OPS, Feature, Instruction, Op

WITNESSES = 3
_TRIES_FOR_EACH = 12


class Witness(NamedTuple):
    instructions: tuple[Instruction, ...]
    features: tuple[Feature, ...]


def plan_witnesses(rng: Random, reaction: Reaction) -> list[Witness]:
    """Different programs, the smallest first, or none if too few of the tries get through."""
    found: list[Witness] = []
    tries = 0
    while len(found) < WITNESSES:
        if tries >= _TRIES_FOR_EACH * (2 * len(found) + 1):
            return []
        tries += 1
        try:
            witness = _plan(rng, reaction)
        except StuckError:
            continue
        if not any({*witness.instructions} == {*other.instructions} for other in found):
            found.append(witness)
    return sorted(found, key=lambda witness: len(witness.instructions))


def _plan(rng: Random, reaction: Reaction) -> Witness:
    recipes = rng.sample(reaction.recipes, len(reaction.recipes))
    inputs = [square for reagent in reaction.reagents for square in places_of(reagent).values()]
    crew = Crew(rng, inputs, rng.choice(inputs))
    features = Features(reaction.bonders, reaction.feature)
    laps = [Lap(rng, reaction, recipe, crew, features) for recipe in recipes]
    sensed_element = 0
    if len(laps) == 1:
        laps[0].carry_out()
    else:
        usual, twin = (recipe.feeds[0] for recipe in recipes)
        [atom] = [it for it in twin.shape if twin.compound.elements[it] != usual.compound.elements[it]]
        sensed_element = twin.compound.elements[atom]
        features.place_sensor(places_of(twin)[atom])
        crew.track.queue(INPUT_OPS[twin.zone], mask_of(places_of(twin).values()))
        sense, _ = crew.track.go({(square, 0): 0 for square in SQUARES if square not in inputs}, Op.SENSE)
        for lap in laps:
            lap.assume_first_feed()
            lap.carry_out()
            crew.track.branch_from(sense)
    return Witness(tuple(crew.instructions(sensed_element)), features.finish())

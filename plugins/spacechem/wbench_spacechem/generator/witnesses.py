"""Witnesses: reactor programs that carry out a reaction's recipes."""

import contextlib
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
_MAX_TRIES = 48
_PATIENCE = 12
"""A reaction gets this many tries, and as many again for each that gets through."""


class Witness(NamedTuple):
    instructions: tuple[Instruction, ...]
    features: tuple[Feature, ...]


def plan_witnesses(rng: Random, reaction: Reaction) -> list[Witness]:
    """The smallest few of several different programs, or none if too few of the tries get through."""
    found: dict[frozenset[Instruction], Witness] = {}
    enough = WITNESSES * sum(len(recipe.steps) for recipe in reaction.recipes)
    for tries in range(_MAX_TRIES):
        if len(found) == enough or tries == _PATIENCE * (len(found) + 1):
            break
        with contextlib.suppress(StuckError):
            witness = _plan(rng, reaction)
            found[frozenset(witness.instructions)] = witness
    by_size = sorted(found.values(), key=lambda witness: len(witness.instructions))
    return by_size[:WITNESSES] if len(found) >= WITNESSES else []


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

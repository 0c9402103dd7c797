import math
from collections import Counter
from random import Random

import pytest
from attrs import evolve

from wbench_spacechem.generator.compounds import Compound
from wbench_spacechem.generator.reactions import DIFFICULTIES, Theme, draw_reaction
from wbench_spacechem.generator.structure import structure_of
from wbench_spacechem.model.chemistry import ELEMENTS
from wbench_spacechem.model.solution import Op


@pytest.fixture(scope="module")
def reactions():
    rng = Random(0)
    return [
        (difficulty, theme, draw_reaction(rng, difficulty, theme))
        for difficulty in DIFFICULTIES.values()
        for theme in difficulty.themes * 3
    ]


def elements_of(molecules):
    return Counter(element for it in molecules for element in it.compound.elements.values())


def test_a_reaction_has_the_steps_of_its_difficulty(reactions):
    for difficulty, theme, reaction in reactions:
        steps = sum(len(recipe.steps) for recipe in reaction.recipes)
        assert steps in (difficulty.sensing_steps if theme is Theme.SENSING else difficulty.steps)


def test_steps_in_any_drawn_order_keep_the_bond_limits_and_give_the_products(reactions):
    rng = Random(0)
    for recipe in [recipe for *_, reaction in reactions for recipe in reaction.recipes] * 3:
        mixture = recipe.mixture.copy()
        for step in recipe.draw_order(rng):
            assert step.op is not Op.FUSE or not mixture.bonds[step.one]
            step.apply(mixture)
            assert all(mixture.bond_total(a) <= ELEMENTS[z].bond_limit for a, z in mixture.elements.items())
        assert sorted(it.key() for it in mixture.pieces()) == sorted(it.key() for it in recipe.products)


def test_a_long_recipe_cannot_be_done_where_its_molecule_lies():
    rng = Random(0)
    recipes = [draw_reaction(rng, DIFFICULTIES[4], Theme.BONDING).recipes[0] for _ in range(40)]
    of_one_molecule = [recipe for recipe in recipes if len(recipe.feeds) == 1]
    assert of_one_molecule
    for recipe in of_one_molecule:
        shape = recipe.feeds[0].shape
        assert any(math.dist(shape[step.one], shape[step.other]) > 1 for step in recipe.steps)


def test_some_output_is_no_input(reactions):
    for *_, reaction in reactions:
        assert reaction.products.keys() - {reagent.compound.key() for reagent in reaction.reagents}


def test_only_a_sensor_tells_the_molecules_of_a_random_input_apart(reactions):
    for reaction in [reaction for _, theme, reaction in reactions if theme is Theme.SENSING]:
        one, twin = (recipe.feeds[0] for recipe in reaction.recipes)
        assert (one.zone, one.shape, one.compound.bonds) == (twin.zone, twin.shape, twin.compound.bonds)
        [(_, this), (_, that)] = one.compound.elements.items() ^ twin.compound.elements.items()
        assert ELEMENTS[this].bond_limit == ELEMENTS[that].bond_limit
        assert elements_of(reaction.reagents)[this] == elements_of(reaction.reagents)[that] == 1
        holds = {(this in elements_of([it]), that in elements_of([it])) for it in reaction.products.values()}
        assert holds == {(True, False), (False, True)}


def test_a_laser_is_on_offer_just_if_an_output_has_a_new_element(reactions):
    for _, theme, reaction in reactions:
        new = elements_of(reaction.products.values()).keys() - elements_of(reaction.reagents).keys()
        assert bool(new) == (theme in (Theme.FUSION, Theme.FISSION))


def test_a_structure_ignores_elements_zones_and_order_but_not_bonds(reactions):
    def disguised(molecule):
        elements = {atom: 100 - element for atom, element in reversed(molecule.compound.elements.items())}
        return molecule._replace(zone=1 - molecule.zone, compound=Compound(elements, molecule.compound.bonds))

    for *_, reaction in reactions:
        reagents = tuple(map(disguised, reversed(reaction.reagents)))
        products = {key: disguised(product) for key, product in reaction.products.items()}
        assert structure_of(evolve(reaction, reagents=reagents, products=products)) == structure_of(reaction)
        for key, product in products.items():
            if len(product.compound) > 1:
                changed = product.compound.copy()
                changed.change_bond(*changed.piece(min(changed.elements))[:2], 1)
                other = evolve(
                    reaction, reagents=reagents, products=products | {key: product._replace(compound=changed)}
                )
                assert structure_of(other) != structure_of(reaction)

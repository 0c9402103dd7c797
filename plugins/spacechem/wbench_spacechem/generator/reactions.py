"""What a level asks for, at each difficulty: its inputs, its outputs, and the recipes between them."""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from random import Random
from typing import NamedTuple

from attrs import frozen

from wbench_spacechem.generator.compounds import MAX_ORDER, NUMBERS, Compound, draw_compound, lone_atom
from wbench_spacechem.generator.recipes import Reagent, Recipe, draw_recipe
from wbench_spacechem.generator.shapes import Shape, draw_shape
from wbench_spacechem.model.solution import FeatureKind, Op


class Theme(Enum):
    BONDING = auto()
    SENSING = auto()
    FUSION = auto()
    FISSION = auto()


class Difficulty(NamedTuple):
    steps: tuple[int, ...]
    """How many steps a recipe may have."""
    sensing_steps: tuple[int, ...]
    """How many the two recipes of a random input may have between them."""
    themes: tuple[Theme, ...]
    max_feeds: int
    max_input_atoms: int
    radical_share: float
    """The chance that an input is drawn as a radical, and that products may be radicals."""
    bonders: tuple[int, ...]
    rating: int
    """The game's own scale, from 1 for easy to 3 for hard."""
    symbols: range
    """Of the smallest witness. Steps alone say little, since bonders can take several at once."""


DIFFICULTIES = {
    1: Difficulty((1,), (), (Theme.BONDING,), 2, 7, 0.7, (4,), 1, range(21)),
    2: Difficulty((2,), (), (Theme.BONDING, Theme.FUSION, Theme.FISSION), 3, 6, 0.5, (4,), 1, range(15, 28)),
    3: Difficulty((3,), (1, 2), tuple(Theme), 3, 6, 0.3, (4,), 2, range(25, 39)),
    4: Difficulty((4,), (3, 4), tuple(Theme), 4, 7, 0.2, (4, 8), 2, range(32, 49)),
    5: Difficulty((5, 6), (5, 6), tuple(Theme), 4, 8, 0.2, (8,), 3, range(39, 100)),
}

_THEME_WEIGHTS = {Theme.BONDING: 4, Theme.SENSING: 2, Theme.FUSION: 1, Theme.FISSION: 1}
_LASERS = {Theme.FUSION: Op.FUSE, Theme.FISSION: Op.SPLIT}
_FEATURES = {
    Theme.SENSING: FeatureKind.SENSOR,
    Theme.FUSION: FeatureKind.FUSER,
    Theme.FISSION: FeatureKind.SPLITTER,
}
_FUELS = {Theme.FUSION: ("H", "H", "He", "Li", "O", "Ne"), Theme.FISSION: ("He", "Ne", "Na", "Mg", "Ar", "S")}
"""Single atoms that give the laser something to do."""
_FUEL_SHARE = 0.5
_LOOKALIKES = [
    [NUMBERS[symbol] for symbol in row.split()] for row in ("H F", "Cl Br I", "S Se", "N P As", "C Si Ge")
]
"""Elements with one valence and one bond limit, which nothing but a sensor tells apart."""
_ZONES = 2
_MAX_PRODUCT_ATOMS = 11
_MAX_PRODUCTS = 3
_FEW_STEPS = 2
"""With more, atoms must be moved between the steps, and no molecule may simply pass through."""
_TRIES = 3000
_RECIPES_PER_TRY = 4


class Product(NamedTuple):
    """`shape` is how the level pictures it. It is drawn apart from any witness."""

    zone: int
    compound: Compound
    shape: Shape


@frozen
class Reaction:
    """There are two recipes if an input is random: one for each molecule, which is its first feed."""

    recipes: tuple[Recipe, ...]
    reagents: tuple[Reagent, ...]
    products: dict[str, Product]
    """By the key of their compounds."""
    bonders: int
    feature: FeatureKind | None


def draw_theme(rng: Random, difficulty: Difficulty) -> Theme:
    return rng.choices(difficulty.themes, [_THEME_WEIGHTS[theme] for theme in difficulty.themes])[0]


def draw_reaction(rng: Random, difficulty: Difficulty, theme: Theme) -> Reaction | None:
    steps = rng.choice(difficulty.sensing_steps if theme is Theme.SENSING else difficulty.steps)
    allows_radicals = rng.random() < difficulty.radical_share
    for _ in range(_TRIES):
        if not (reagents := _draw_reagents(rng, difficulty, theme)):
            continue
        if theme is Theme.SENSING:
            recipes = _draw_branches(rng, difficulty, reagents, steps)
        else:
            feeds = reagents + rng.choices(reagents, k=rng.randint(0, difficulty.max_feeds - len(reagents)))
            recipes = _draw_plain(rng, feeds, steps, _LASERS.get(theme), allows_radicals)
        if recipes and (products := _draw_products(rng, recipes)):
            if theme is Theme.SENSING:
                reagents = [recipe.feeds[0] for recipe in recipes] + reagents[1:]
            return Reaction(
                recipes, tuple(reagents), products, rng.choice(difficulty.bonders), _FEATURES.get(theme)
            )
    return None


def _draw_reagents(rng: Random, difficulty: Difficulty, theme: Theme) -> list[Reagent]:
    """One or two different molecules, each in a zone of its own."""
    count = rng.choice((1, 2, 2))
    compounds = [
        draw_compound(rng, difficulty.max_input_atoms, difficulty.radical_share) for _ in range(count)
    ]
    if theme in _FUELS and rng.random() < _FUEL_SHARE:
        compounds[-1] = lone_atom(NUMBERS[rng.choice(_FUELS[theme])])
    reagents = []
    for zone, compound in zip(rng.sample(range(_ZONES), count), compounds, strict=True):
        if not (shape := draw_shape(rng, compound)):
            return []
        reagents.append(Reagent(zone, compound, shape))
    return reagents if len({compound.key() for compound in compounds}) == count else []


def _draw_plain(
    rng: Random, feeds: list[Reagent], steps: int, laser: Op | None, allows_radicals: bool
) -> tuple[Recipe, ...]:
    for _ in range(_RECIPES_PER_TRY):
        recipe = draw_recipe(rng, feeds, rng.randint(0, (steps + 1) // 2), laser)
        if recipe and len(recipe.steps) == steps and _is_sensible(recipe, allows_radicals):
            return () if steps > _FEW_STEPS and _needs_no_move(recipe) else (recipe,)
    return ()


def _draw_branches(
    rng: Random, difficulty: Difficulty, reagents: list[Reagent], steps: int
) -> tuple[Recipe, ...]:
    """A recipe for the first reagent and one for its twin, with `steps` between them and a product each."""
    first, *others = reagents
    if not (twin := _draw_twin(rng, first, others)):
        return ()
    choices: list[list[Recipe]] = []
    for reagent in (first, twin):
        drawn = [
            draw_recipe(rng, [reagent, *others * copies], cuts, None)
            for copies in range(difficulty.max_feeds if others else 1)
            for cuts in range((steps + 1) // 2)
        ]
        usable = [it for it in drawn if it and len(it.products) == 1 and (it.steps or steps <= _FEW_STEPS)]
        choices.append([it for it in usable if _is_sensible(it, allows_radicals=True)])
    pairs = [
        (one, other)
        for one in choices[0]
        for other in choices[1]
        if len(one.steps) + len(other.steps) == steps
        and max(len(one.feeds), len(other.feeds)) >= len(reagents)
    ]
    return rng.choice(pairs) if pairs else ()


def _draw_twin(rng: Random, reagent: Reagent, others: Sequence[Reagent]) -> Reagent | None:
    """The reagent with one atom swapped for a lookalike. No other atom of the inputs is of either element."""
    supplied = [element for it in (reagent, *others) for element in it.compound.elements.values()]
    swaps = [
        (atom, lookalike)
        for atom, element in reagent.compound.elements.items()
        for row in _LOOKALIKES
        if element in row and supplied.count(element) == 1
        for lookalike in row
        if lookalike not in supplied
    ]
    if not swaps:
        return None
    twin = reagent.compound.copy()
    twin.elements.update([rng.choice(swaps)])
    return reagent._replace(compound=twin)


def _is_sensible(recipe: Recipe, allows_radicals: bool) -> bool:
    """Whether the products can be named and delivered, and none is an input, unless there is no step."""
    if len(recipe.products) > _MAX_PRODUCTS or not all(
        _is_sound(it, allows_radicals) for it in recipe.products
    ):
        return False
    inputs = {feed.compound.key() for feed in recipe.feeds}
    if not recipe.steps:
        return len(recipe.feeds) == 1
    return inputs.isdisjoint(product.key() for product in recipe.products) and not _falls_apart(recipe)


def _is_sound(product: Compound, allows_radicals: bool) -> bool:
    open_atoms = product.open_atoms()
    if len(product) == 1 or not open_atoms:
        return len(product) <= _MAX_PRODUCT_ATOMS
    is_radical = len(open_atoms) == 1 and product.open_valence(open_atoms[0]) <= MAX_ORDER
    return allows_radicals and is_radical and len(product) <= _MAX_PRODUCT_ATOMS


def _needs_no_move(recipe: Recipe) -> bool:
    """Whether every step can be done on one input molecule, where it lies."""
    shape = recipe.feeds[0].shape
    return all(
        one in shape and other in shape and math.dist(shape[one], shape[other]) == 1
        for _, one, other, _ in recipe.steps
    )


def _falls_apart(recipe: Recipe) -> bool:
    """Whether the recipe is several reactions that share no atom, and so is easier than its steps say."""
    linked = set(recipe.feeds[0].shape)
    groups: list[Iterable[int]] = [*(feed.shape for feed in recipe.feeds), *(it.atoms for it in recipe.steps)]
    for _ in groups:
        linked.update(*[group for group in groups if not linked.isdisjoint(group)])
    return not linked.issuperset(recipe.mixture.elements)


def _draw_products(rng: Random, recipes: Sequence[Recipe]) -> dict[str, Product]:
    compounds = {product.key(): product for recipe in recipes for product in recipe.products}
    if len(compounds) > _ZONES:
        return {}
    products = {}
    for zone, (key, compound) in zip(
        rng.sample(range(_ZONES), len(compounds)), compounds.items(), strict=True
    ):
        if not (shape := draw_shape(rng, compound)):
            return {}
        products[key] = Product(zone, compound, shape)
    return products

"""Research levels: one planted reactor, whose inputs and products become the level."""

from random import Random

from attrs import evolve, frozen

from wbench import Game
from wbench.kit import Draft, Generator
from wbench_spacechem.formats.levels import Json
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.drafts import as_puzzle, best_score, input_json, output_json, searched
from wbench_spacechem.generator.feeds import KIN, draw_feed
from wbench_spacechem.generator.planting import Goal, Order, Span, Stage, plant, rivals
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import Component, Op, Solution, Waldo
from wbench_spacechem.search.walks import AIMS
from wbench_spacechem.sim.packing import pack, unpack

_COMMON_ELEMENTS = ("H", "C", "N", "O")
_RARE_ELEMENTS = ("S", "S", "S", "F", "F", "Cl", "B", "P", "Si")
_ONE_INPUT_SHARE, _SPLITTING_SHARE = 0.1, 0.5  # The second is the same among levels with two outputs.
_SHARE_OF_LARGER_PRODUCT = 0.65
# Factors on the bounds, for a further molecule, a cut, or a branch by which a molecule serves one output.
_CYCLE_LENIENCE = {"accumulation": 1.35, "two outputs": 1.2, "sensor": 2.6}
_SYMBOL_LENIENCE = {"accumulation": 1.2, "sensor": 1.3}
_SYMBOLS_FOR_A_SHORTCUT = 1
_SECOND_WALDO_DELAY = 7  # Cycles, of which players need about 3.
_RANDOM_SLOWDOWN = 3  # A candidate then runs on several sequences.


@frozen(kw_only=True)
class Difficulty:
    """What the levels of one difficulty ask, and what is spent on them.

    Attributes:
        rating: The game's own, which sets an episode's minutes.
        themes: Each with its weight.
        ring_share: Of the tries with one output, those that must make a ring. Others may.
        is_tight: Whether its machines begin on the shortest loops, and a level that `_could_be_doubled` goes.
        most_cycles: A level whose fastest witness is slower is dropped, since a player would beat it.
        search_steps: For the whole frontier. Each of the searches before that gets up to as many.
    """

    goal: Goal
    rating: int
    themes: dict[str, int]
    ring_share: float = 0
    is_tight: bool = False
    input_atoms: int
    most_cycles: int
    most_symbols: int
    walks: int
    search_steps: int

    def cycle_bound(self, theme: str) -> float:
        return self.most_cycles * _CYCLE_LENIENCE.get(theme, 1)

    def symbol_bound(self, theme: str) -> float:
        return self.most_symbols * _SYMBOL_LENIENCE.get(theme, 1)


DIFFICULTIES = {
    1: Difficulty(
        goal=Goal(
            steps=Span(1, 1.5), atoms=Span(2, 5), rings=Span(0, 0), copies=Span(0, 1), most_oddness=1.5
        ),
        rating=1,
        themes={"plain": 2, "two bonders": 2, "two outputs": 1},
        input_atoms=4,
        most_cycles=200,
        most_symbols=16,
        walks=300,
        search_steps=35_000,
    ),
    2: Difficulty(
        goal=Goal(steps=Span(2, 3), atoms=Span(4, 7), rings=Span(0, 0), copies=Span(0, 2), most_oddness=1.5),
        rating=1,
        themes={"plain": 3, "two bonders": 1, "two outputs": 1},
        input_atoms=5,
        most_cycles=200,
        most_symbols=20,
        walks=600,
        search_steps=40_000,
    ),
    3: Difficulty(
        goal=Goal(steps=Span(3, 4), atoms=Span(6, 9)),
        rating=2,
        themes={"plain": 3, "accumulation": 2, "two outputs": 3, "sensor": 1, "fuser": 2, "two bonders": 1},
        ring_share=0.2,
        is_tight=True,
        input_atoms=6,
        most_cycles=60,
        most_symbols=13,
        walks=1500,
        search_steps=300_000,
    ),
    4: Difficulty(
        goal=Goal(steps=Span(4, 6), atoms=Span(8, 12)),
        rating=2,
        themes={"plain": 3, "accumulation": 2, "two outputs": 2, "sensor": 1, "fuser": 2, "large output": 2},
        ring_share=0.3,
        is_tight=True,
        input_atoms=7,
        most_cycles=68,
        most_symbols=13,
        walks=2200,
        search_steps=300_000,
    ),
    5: Difficulty(
        goal=Goal(steps=Span(5, 20), atoms=Span(10, 20), most_oddness=2.2),
        rating=3,
        themes={"plain": 4, "accumulation": 1, "fuser": 1, "large output": 4},
        ring_share=0.4,
        is_tight=True,
        input_atoms=7,
        most_cycles=70,
        most_symbols=15,
        walks=2500,
        search_steps=300_000,
    ),
}

_REACTORS: dict[str, Json] = {
    "two bonders": {"bonder-count": 2},
    "sensor": {"has-sensor": True},
    "fuser": {"has-fuser": True},
    "large output": {"has-large-output": True},
}


def generator(game: Game[Solution]) -> Generator[Solution]:
    return Generator(game, draw, steps=search_steps, levels=len(DIFFICULTIES))


def draw(seed: int, level: int) -> Draft[Solution] | None:
    rng, difficulty = Random(seed), DIFFICULTIES[level]
    [theme] = rng.choices(list(difficulty.themes), list(difficulty.themes.values()))
    order = _order(rng, difficulty, theme)
    stages = plant(rng, order, difficulty.walks)
    if not stages:
        return None
    stage, steps = stages[0], _steps(difficulty, theme == "sensor")
    puzzle = as_puzzle(_definition(rng, order, stage, difficulty), list(stage.products.values()), level)
    empty = blank(level_of(puzzle))
    reactor = unpack(stage.design, empty.components[0])
    blocks = [reactor, *(_alone(reactor, waldo) for waldo in Waldo)]
    draft = searched(rng, puzzle, [evolve(empty, components=(it,)) for it in blocks], steps // 2, AIMS)
    if draft is None:
        return None
    designs = rivals(rng, order, stage, [pack(it.components[0]) for it in draft.witnesses], steps)
    found = [evolve(empty, components=(unpack(it, reactor),)) for it in designs]
    draft = searched(rng, puzzle, [*draft.witnesses, *found], steps) or draft
    cycles, _, symbols = best_score(draft)
    if cycles > difficulty.cycle_bound(theme) or symbols > difficulty.symbol_bound(theme):
        return None
    return None if difficulty.is_tight and _could_be_doubled(draft) else draft


def _could_be_doubled(draft: Draft[Solution]) -> bool:
    """Whether a small witness would beat the fastest, if a player got both waldos to run its loop."""
    cycles, _, symbols = best_score(draft)
    scores = filter(None, (it.claimed for it in draft.witnesses))
    alone = min(it.cycles for it in scores if it.symbols <= symbols + _SYMBOLS_FOR_A_SHORTCUT)
    return alone / 2 + _SECOND_WALDO_DELAY < cycles


def search_steps(draft: Draft[Solution]) -> int:
    return _steps(DIFFICULTIES[int(draft.puzzle.groups["level"])], level_of(draft.puzzle).is_random)


def _steps(difficulty: Difficulty, is_random: bool) -> int:
    return difficulty.search_steps // (_RANDOM_SLOWDOWN if is_random else 1)


def _alone(reactor: Component, waldo: Waldo) -> Component:
    """With only one waldo's symbols. If the two ran one loop, this is a start for the small end."""
    kept = (it for it in reactor.instructions if it.waldo is waldo or it.op is Op.START)
    return evolve(reactor, instructions=tuple(kept))


def _order(rng: Random, difficulty: Difficulty, theme: str) -> Order:
    symbols, goal = {*_COMMON_ELEMENTS, rng.choice(_RARE_ELEMENTS)}, difficulty.goal
    feed = draw_feed(rng, symbols, difficulty.input_atoms, period=1, most_first_atoms=difficulty.input_atoms)
    feeds = {0: feed, 1: feed}
    if theme == "sensor":
        needed, twin = rng.choice(KIN)
        feeds[0] = draw_feed(rng, symbols | {needed}, difficulty.input_atoms, 1, needed, twin)
        del feeds[1]
    elif rng.random() < (_SPLITTING_SHARE if theme == "two outputs" else _ONE_INPUT_SHARE):
        del feeds[rng.randrange(2)]
    if theme in ("two outputs", "sensor"):
        outputs = [0, 1]
        goal = evolve(goal, atoms=goal.atoms._replace(least=goal.atoms.least * _SHARE_OF_LARGER_PRODUCT))
    else:
        outputs = [0 if theme == "large output" else rng.randrange(2)]
        if rng.random() < difficulty.ring_share:
            goal = evolve(goal, rings=goal.rings._replace(least=1))
    if theme == "accumulation":
        goal = evolve(goal, copies=goal.copies._replace(least=2))
    is_twinned = theme != "sensor"  # A sensor's machine has one waldo, until the search doubles it.
    goal = evolve(goal, cycles=Span(0, difficulty.cycle_bound(theme) * (1 if is_twinned else 2)))
    reactor = {"bonder-count": 4} | _REACTORS.get(theme, {})
    return Order(
        goal=goal,
        reactor=reactor,
        feeds=feeds,
        outputs=dict.fromkeys(outputs, True),
        is_twinned=is_twinned,
        is_tight=difficulty.is_tight and is_twinned,
    )


def _definition(rng: Random, order: Order, stage: Stage, difficulty: Difficulty) -> Json:
    return {
        "type": "research",
        "difficulty": difficulty.rating,
        "input-zones": {str(zone): input_json(supplies) for zone, supplies in stage.inputs.items()},
        "output-zones": {
            str(zone): output_json(rng, it, order.output_rows) for zone, it in stage.products.items()
        },
        **order.reactor,
    }

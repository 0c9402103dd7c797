"""Research levels: one planted reactor, whose inputs and products become the level."""

from random import Random

from attrs import evolve, frozen

from wbench import Game
from wbench.kit import Draft, Generator
from wbench_spacechem.formats.levels import Json
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.drafts import as_puzzle, best_score, input_json, output_json, with_fast_end
from wbench_spacechem.generator.feeds import KIN, draw_feed
from wbench_spacechem.generator.planting import Goal, Order, Span, Stage, plant
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import REACTOR_HEIGHT, ZONE_SIZE, Component, Op, Solution, Waldo
from wbench_spacechem.sim.packing import unpack

_COMMON_ELEMENTS = ("H", "C", "N", "O")
_RARE_ELEMENTS = ("S", "S", "S", "F", "F", "Cl", "B", "P", "Si")
_ONE_INPUT_SHARE, _SPLITTING_SHARE = 0.1, 0.5  # The second is the same among levels with two outputs.
_SHARE_OF_LARGER_PRODUCT = 0.65
_LENIENCE = {"sensor": 2.2}  # In cycles: each of its molecules serves only one of the outputs.
_RANDOM_SLOWDOWN = 3  # A candidate then runs on several sequences.


@frozen(kw_only=True)
class Difficulty:
    """What the levels of one difficulty ask, and what is spent on them.

    Attributes:
        rating: The game's own, which sets an episode's minutes.
        themes: Each with its weight.
        ring_share: Of the tries with one output, those that must make a ring. Others may.
        most_cycles: A level whose fastest witness is slower is dropped, since a player would beat it.
        search_steps: For the whole frontier. The fast end gets twice as many before that.
    """

    goal: Goal
    rating: int
    themes: dict[str, int]
    ring_share: float = 0
    input_atoms: int
    most_cycles: int
    most_symbols: int
    walks: int
    search_steps: int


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
        search_steps=50_000,
    ),
    2: Difficulty(
        goal=Goal(steps=Span(2, 3), atoms=Span(4, 7), rings=Span(0, 0), copies=Span(0, 2), most_oddness=1.5),
        rating=1,
        themes={"plain": 3, "two bonders": 1, "two outputs": 1},
        input_atoms=5,
        most_cycles=200,
        most_symbols=20,
        walks=600,
        search_steps=60_000,
    ),
    3: Difficulty(
        goal=Goal(steps=Span(4, 5), atoms=Span(6, 9)),
        rating=2,
        themes={"plain": 4, "two outputs": 3, "sensor": 1, "fuser": 2, "two bonders": 1},
        ring_share=0.2,
        input_atoms=6,
        most_cycles=85,
        most_symbols=16,
        walks=2500,
        search_steps=300_000,
    ),
    4: Difficulty(
        goal=Goal(steps=Span(5, 6), atoms=Span(8, 12)),
        rating=2,
        themes={"plain": 4, "two outputs": 3, "sensor": 1, "fuser": 2, "large output": 1},
        ring_share=0.3,
        input_atoms=7,
        most_cycles=95,
        most_symbols=17,
        walks=3500,
        search_steps=300_000,
    ),
    5: Difficulty(
        goal=Goal(steps=Span(6, 20), atoms=Span(10, 20), most_oddness=2.2),
        rating=3,
        themes={"plain": 5, "fuser": 1, "large output": 4},
        ring_share=0.6,
        input_atoms=7,
        most_cycles=105,
        most_symbols=20,
        walks=4500,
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
    puzzle = as_puzzle(
        _definition(rng, order, stages[0], difficulty), list(stages[0].products.values()), level
    )
    empty = blank(level_of(puzzle))
    reactor = unpack(stages[0].design, empty.components[0])
    blocks = [reactor, *(_alone(reactor, waldo) for waldo in Waldo)]
    witnesses = [evolve(empty, components=(block,)) for block in blocks]
    draft = with_fast_end(rng, puzzle, witnesses, 2 * _steps(difficulty, theme == "sensor"))
    if draft is None:
        return None
    cycles, _, symbols = best_score(draft)
    most_cycles = difficulty.most_cycles * _LENIENCE.get(theme, 1)
    return draft if cycles <= most_cycles and symbols <= difficulty.most_symbols else None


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
    feed = draw_feed(rng, symbols, difficulty.input_atoms, period=1)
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
    reactor = {"bonder-count": 4} | _REACTORS.get(theme, {})
    return Order(
        goal=goal,
        reactor=reactor,
        feeds=feeds,
        outputs=dict.fromkeys(outputs, True),
        is_twinned=theme != "sensor",
    )


def _definition(rng: Random, order: Order, stage: Stage, difficulty: Difficulty) -> Json:
    rows = REACTOR_HEIGHT if order.reactor.get("has-large-output") else ZONE_SIZE
    return {
        "type": "research",
        "difficulty": difficulty.rating,
        "input-zones": {str(zone): input_json(supplies) for zone, supplies in stage.inputs.items()},
        "output-zones": {str(zone): output_json(rng, it, rows) for zone, it in stage.products.items()},
        **order.reactor,
    }

"""From a seed to a puzzle with its witnesses."""

import hashlib
import random
from collections.abc import Sequence

from wbench import Game, Puzzle
from wbench.kit import Draft, Generator
from wbench_tis100.generator import quality, wording
from wbench_tis100.generator.growth import grow
from wbench_tis100.generator.levels import LEVELS, Level
from wbench_tis100.generator.netlist import blocks_of
from wbench_tis100.generator.routing import Site
from wbench_tis100.generator.samples import sample
from wbench_tis100.generator.structure import structure_of
from wbench_tis100.generator.witnesses import Task, in_row_order, solve
from wbench_tis100.model.graph import Graph, Step, inputs_of, outputs_of
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import SPEC_PREFIX, fixed_seeds

_SEARCH_STEPS = 40_000  # Most of the gain comes this early.
_GRAPH_TRIES = 60
_TEST_TRIES = 12
_FEWEST_WITNESSES = 2
# Nine digits and more keep clear of the tournament's numbers. The game reads a spec's number as 32 bits.
_SPEC_NUMBERS = range(10**8, 2**31)


def generator(game: Game[Program]) -> Generator[Program]:
    return Generator(game, draw, steps=_SEARCH_STEPS, levels=len(LEVELS))


def draw(seed: int, level: int) -> Draft[Program] | None:
    """The first operation is drawn once, so that those which are hard to place are not crowded out."""
    rng, plan = random.Random(seed), LEVELS[level - 1]
    first = plan.draw_operation(rng)
    for _ in range(_GRAPH_TRIES):
        if (steps := grow(plan, first, rng)) and (draft := _draft(steps, plan, rng)):
            return draft
    return None


def _draft(steps: Sequence[Step], level: Level, rng: random.Random) -> Draft[Program] | None:
    blocks = blocks_of(steps)
    if sum(len(block.lines) for block in blocks) not in level.lines:
        return None
    if (number := _choose_number(steps)) is None:
        return None
    solved = solve(Task(blocks, inputs_of(steps), outputs_of(steps), sample(steps, fixed_seeds(number))), rng)
    if solved is None or len(solved[1]) < _FEWEST_WITNESSES:
        return None
    site, witnesses = solved
    return Draft(_puzzle(steps, site, number, level), tuple(witnesses), structure_of(steps))


def _choose_number(steps: Sequence[Step]) -> int | None:
    """A number names the puzzle and seeds its visible tests. It is the first for which they are good."""
    graph = Graph(tuple(steps), ()).as_data()
    for attempt in range(_TEST_TRIES):
        digest = hashlib.sha256(f"{graph} {attempt}".encode()).digest()
        number = _SPEC_NUMBERS[int.from_bytes(digest) % len(_SPEC_NUMBERS)]
        seeds = fixed_seeds(number)
        samples = sample(steps, seeds)
        if quality.has_lively_outputs(steps, samples) and quality.shows_edge_cases(steps, samples):
            return number if quality.needs_every_step(steps, seeds) else None
    return None


def _puzzle(steps: Sequence[Step], site: Site, number: int, level: Level) -> Puzzle:
    shown = in_row_order(site)
    stream_names = _names("IN", "ABCD", len(site.inputs)) + _names("OUT", "XYZ", len(site.outputs))
    names = dict(zip(shown, stream_names, strict=True))
    data = {
        "layout": site.layout,
        "inputs": {names[net]: site.inputs[net] for net in shown if net in site.inputs},
        "outputs": {names[net]: site.outputs[net] for net in shown if net in site.outputs},
        "task": wording.statement(steps, names),
        "base_seed": number,
        "graph": Graph(tuple(steps), tuple(shown)).as_data(),
    }
    groups = {"level": str(level.number)}
    return Puzzle(f"{SPEC_PREFIX}{number}", data, wording.title(steps), groups, level.minutes)


def _names(prefix: str, letters: str, count: int) -> list[str]:
    return [prefix] if count == 1 else [f"{prefix}.{letter}" for letter in letters[:count]]

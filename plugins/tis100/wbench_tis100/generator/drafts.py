"""From a seed to a puzzle with its witnesses. Levels 1 to 3 are graphs, and the higher ones goals."""

import hashlib
import random
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from wbench import Game, Puzzle
from wbench.kit import Draft, Generator
from wbench_tis100.formats.assembler import assemble
from wbench_tis100.generator import quality, wording
from wbench_tis100.generator.families import FAMILIES
from wbench_tis100.generator.families.goal import Column, Goal
from wbench_tis100.generator.growth import Level, grow
from wbench_tis100.generator.netlist import Netlist
from wbench_tis100.generator.routing import Site
from wbench_tis100.generator.specs import spec_of
from wbench_tis100.generator.witnesses import in_row_order, layout_of, solve
from wbench_tis100.model.graph import Graph, Step
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import ROWS, SPEC_PREFIX, Board, fixed_seeds
from wbench_tis100.sim.verify import run_fixed_tests
from wbench_tis100.testgen.generate import fixed_tests

_GRAPH_LEVELS = {
    1: Level(1, operations=range(2, 4), lines=range(6, 13), most_inputs=2, most_outputs=2),
    2: Level(2, operations=range(2, 4), lines=range(12, 19), most_inputs=3, most_outputs=2),
    3: Level(3, operations=range(3, 6), lines=range(19, 30), most_inputs=3, most_outputs=2),
}


@attrs.frozen
class _Effort:
    """A player's minutes, and the generator's designs of a graph and candidates in the search."""

    minutes: int
    designs: int
    candidates: int


_EFFORTS = {
    1: _Effort(minutes=10, designs=150, candidates=60_000),
    2: _Effort(minutes=10, designs=250, candidates=60_000),
    3: _Effort(minutes=30, designs=1_200, candidates=800_000),
    4: _Effort(minutes=30, designs=0, candidates=1_000_000),
    5: _Effort(minutes=45, designs=0, candidates=1_000_000),
}
_QUICK_CYCLES = 400  # The candidates of a slower witness take longer, so it gets fewer.
_GRAPH_TRIES = 60
_DENSE_LINES = 8  # For each node, at the highest level.
_GOAL_TRIES = 12
_TEST_TRIES = 12
# Nine digits and more keep clear of the tournament's numbers. The game reads a spec's number as 32 bits.
_SPEC_NUMBERS = range(10**8, 2**31)


def generator(game: Game[Program]) -> Generator[Program]:
    return Generator(game, draw, steps=search_steps, levels=len(_EFFORTS))


def draw(seed: int, level: int) -> Draft[Program] | None:
    rng = random.Random(seed)
    return _draw_graph(rng, _GRAPH_LEVELS[level]) if level in _GRAPH_LEVELS else _draw_goal(rng, level)


def search_steps(draft: Draft[Program]) -> int:
    cycles = max(machine.cycle for machine in run_fixed_tests(Board.of(draft.puzzle), draft.witnesses[0]))
    candidates = _EFFORTS[int(draft.puzzle.groups["level"])].candidates
    return candidates * _QUICK_CYCLES // max(cycles, _QUICK_CYCLES)


def _draw_graph(rng: random.Random, level: Level) -> Draft[Program] | None:
    """The first operation is drawn once, so that those which are hard to place are not crowded out."""
    first = level.draw_operation(rng)
    for _ in range(_GRAPH_TRIES):
        if not (steps := grow(level, first, rng)):
            continue
        netlist = Netlist(steps)
        if netlist.fewest_lines not in level.lines or (number := _number_of_graph(steps)) is None:
            continue
        tests = quality.sample(steps, fixed_seeds(number))
        if solved := solve(netlist, tests, _EFFORTS[level.number].designs, rng):
            site, witnesses = solved
            return Draft(
                _graph_puzzle(steps, site, number, level.number), witnesses, quality.structure_of(steps)
            )
    return None


def _numbers(content: object) -> Iterator[int]:
    """A number names a puzzle and seeds its visible tests. The first with good tests is taken."""
    for attempt in range(_TEST_TRIES):
        digest = hashlib.sha256(f"{content} {attempt}".encode()).digest()
        yield _SPEC_NUMBERS[int.from_bytes(digest) % len(_SPEC_NUMBERS)]


def _number_of_graph(steps: Sequence[Step]) -> int | None:
    # The word keeps the ids apart from those of 0.2.0, which gave the same graphs other grids.
    for number in _numbers([Graph(tuple(steps), ()).as_data(), "tight"]):
        seeds = fixed_seeds(number)
        samples = quality.sample(steps, seeds)
        if quality.has_lively_outputs(steps, samples) and quality.shows_edge_cases(steps, samples):
            is_sound = quality.needs_every_step(steps, seeds) and not quality.has_shortcut(steps)
            return number if is_sound else None
    return None


def _graph_puzzle(steps: Sequence[Step], site: Site, number: int, level: int) -> Puzzle:
    shown = in_row_order(site)
    stream_names = _names("IN", "ABCD", len(site.inputs)) + _names("OUT", "XYZ", len(site.outputs))
    names = dict(zip(shown, stream_names, strict=True))
    data = {
        "layout": layout_of(site),
        "inputs": {names[step]: site.inputs[step][1] for step in shown if step in site.inputs},
        "outputs": {names[step]: site.outputs[step][1] for step in shown if step in site.outputs},
        "task": wording.statement(steps, names),
        "base_seed": number,
        "graph": Graph(tuple(steps), tuple(shown)).as_data(),
    }
    return _puzzle(wording.title(steps), data, {"level": str(level)})


def _draw_goal(rng: random.Random, level: int) -> Draft[Program] | None:
    """The family is drawn once, so that all come equally often."""
    family = rng.choice(list(FAMILIES))
    goals = (FAMILIES[family](rng, level) for _ in range(_GOAL_TRIES))
    return next(filter(None, (goal_draft(goal, family, level, rng) for goal in goals if goal)), None)


def goal_draft(goal: Goal, family: str, level: int, rng: random.Random) -> Draft[Program] | None:
    """The goal in a column of three nodes, with all tiles but those and its stacks damaged."""
    if level == 5 and sum(map(len, goal.witnesses[0])) < _DENSE_LINES * ROWS:
        return None
    # Stacks stand on alternate sides, since one would take values from another beside it.
    column, side = rng.choice((1, 2)), rng.choice((-1, 1))
    sides = {row: side * (-1) ** row for row in goal.stacks}
    stacks = frozenset((row, column + step) for row, step in sides.items())
    site = Site(frozenset((row, column) for row in range(ROWS)), stacks, {}, {})
    data: dict[str, Any] = {
        "layout": layout_of(site),
        "inputs": {"IN": column},
        "outputs": {"OUT": column},
        "task": "\n".join(goal.statement),
        "base_seed": 0,
    }
    body = "  local given, wanted = {}, {}" + textwrap.indent(textwrap.dedent(goal.lua), "  ")
    board = Board.of(Puzzle("", data))
    data["lua"] = spec_of(goal.title, board, goal.summary, goal.definitions, body, ["given", "wanted"])
    for number in _numbers(data["lua"]):
        puzzle = _puzzle(goal.title, {**data, "base_seed": number}, {"level": str(level), "family": family})
        if quality.is_lively(fixed_tests(Board.of(puzzle))[:, -1]):
            ports = ["LEFT" if sides.get(row, 0) < 0 else "RIGHT" for row in range(ROWS)]
            witnesses = [_column_program(codes, ports) for codes in goal.witnesses]
            return Draft(puzzle, witnesses, f"{family} {goal.structure}")
    return None


def _column_program(column: Column, stack_ports: Sequence[str]) -> Program:
    texts = ("\n".join(code).replace("STACK", port) for code, port in zip(column, stack_ports, strict=True))
    return Program(tuple(assemble(text, number) for number, text in enumerate(texts)))


def _puzzle(name: str, data: dict[str, object], groups: dict[str, str]) -> Puzzle:
    return Puzzle(
        f"{SPEC_PREFIX}{data['base_seed']}", data, name, groups, _EFFORTS[int(groups["level"])].minutes
    )


def _names(prefix: str, letters: str, count: int) -> list[str]:
    return [prefix] if count == 1 else [f"{prefix}.{letter}" for letter in letters[:count]]

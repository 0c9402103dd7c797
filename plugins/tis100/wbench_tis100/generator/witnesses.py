"""A tight grid for a graph, and the best programs that are found for the graph on it."""

import functools
import itertools
import random
from typing import NamedTuple

import attrs

from wbench_tis100.formats.assembler import assemble
from wbench_tis100.generator.climbing import Choices
from wbench_tis100.generator.netlist import Netlist
from wbench_tis100.generator.routing import Place, Site, around, distances, place_and_route
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.graph import inputs_of, outputs_of
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import COLUMNS, COMPUTE, DAMAGED, ROWS, STACK, Board, Stream
from wbench_tis100.model.rules import Kind, MachineOutcome
from wbench_tis100.sim.machine import Machine

_PLACES = [(y, x) for y in range(ROWS) for x in range(COLUMNS)]
_SITES = 10
_TRIES_FOR_A_SITE = 60
_FRESH_CHANCE = 0.3  # Of a design that owes nothing to those before it.
_LANES_CHANCE = 0.25
_MOST_WITNESSES = 10
_CYCLE_LIMIT = 5_000  # A slower witness would make verification and the search slow.


class _Score(NamedTuple):
    instructions: int
    cycles: int

    def is_beaten_by(self, other: "_Score") -> bool:
        return other != self and all(theirs <= ours for theirs, ours in zip(other, self, strict=True))


@attrs.frozen
class _Design:
    score: _Score
    program: Program
    choices: Choices


def solve(
    netlist: Netlist, tests: Values, tries: int, rng: random.Random
) -> tuple[Site, list[Program]] | None:
    """The smallest of some grids that has a program, and its best programs.

    `tests` have a row for each step. The first program has the fewest instructions.
    """
    sites = filter(None, (_draw_site(netlist, rng) for _ in range(_SITES)))
    for site in sorted(sites, key=lambda site: len(site.nodes)):
        designer = _Designer(netlist, site, tests, rng)
        if any(designer.try_one() for _ in range(_TRIES_FOR_A_SITE)):
            for _ in range(tries):
                designer.try_one()
            others = [design for design in designer.designs if design not in designer.frontier]
            others.sort(key=lambda design: design.score.instructions * design.score.cycles)
            return site, [design.program for design in [*designer.frontier, *others][:_MOST_WITNESSES]]
    return None


def layout_of(site: Site) -> list[str]:
    tiles = dict.fromkeys(site.nodes, COMPUTE) | dict.fromkeys(site.stacks, STACK)
    return ["".join(tiles.get((y, x), DAMAGED) for x in range(COLUMNS)) for y in range(ROWS)]


def in_row_order(site: Site) -> list[int]:
    """The steps of a test's rows."""
    return [step for ports in (site.inputs, site.outputs) for step in sorted(ports, key=ports.__getitem__)]


@functools.cache
def connecting_sets(ports: frozenset[Place]) -> list[frozenset[Place]]:
    """The smallest sets of tiles that join these."""
    others = [place for place in _PLACES if place not in ports]
    sets = (
        [tiles for more in itertools.combinations(others, count) if _is_joined(tiles := ports.union(more))]
        for count in range(len(others) + 1)
    )
    return next(filter(None, sets))


def _is_joined(tiles: frozenset[Place]) -> bool:
    return len(distances(min(tiles), tiles)) == len(tiles)


def _draw_site(netlist: Netlist, rng: random.Random) -> Site | None:
    """As few tiles as connect the ports, so that no design can save a node."""
    inputs, outputs = (
        {step: (row, x) for step, x in zip(steps, rng.sample(range(COLUMNS), len(steps)), strict=True)}
        for row, steps in ((0, inputs_of(netlist.steps)), (ROWS - 1, outputs_of(netlist.steps)))
    )
    nodes = rng.choice(connecting_sets(frozenset([*inputs.values(), *outputs.values()])))
    stacks: frozenset[Place] = frozenset()
    for count in netlist.stack_counts:
        # A stack would take values from another beside it, and between two nodes it would be a way past them.
        taken = nodes.union(stacks, *map(around, stacks))
        free = [
            place for place in _PLACES if place not in taken and len(nodes.intersection(around(place))) == 1
        ]
        rooms = [[place for place in free if place in around(node)] for node in sorted(nodes)]
        rooms = [room for room in rooms if len(room) >= count]
        if not rooms:
            return None
        stacks = stacks.union(rng.sample(rng.choice(rooms), count))
    return Site(nodes, stacks, inputs, outputs)


class _Designer:
    """Tries designs on one site, most of them variants of the best so far."""

    def __init__(self, netlist: Netlist, site: Site, tests: Values, rng: random.Random) -> None:
        self._netlist, self._site, self._rng = netlist, site, rng
        self._tests = [test[in_row_order(site)] for test in tests]
        streams = [
            Stream("", kind, column)
            for kind, ports in ((Kind.INPUT, site.inputs), (Kind.OUTPUT, site.outputs))
            for _, column in sorted(ports.values())
        ]
        self._board = Board(tuple(layout_of(site)), tuple(streams), task="", base_seed=0)
        self._tried: set[frozenset[tuple[Place, str]]] = set()
        self.designs: list[_Design] = []
        self.frontier: list[_Design] = []

    def try_one(self) -> bool:
        """Whether it was a new design that passes."""
        is_fresh = not self.frontier or self._rng.random() < _FRESH_CHANCE
        choices = Choices(self._rng) if is_fresh else self._rng.choice(self.frontier).choices.varied()
        has_lanes = self._netlist.can_run_in_lanes and choices.fraction("lanes") < _LANES_CHANCE
        codes = place_and_route(self._netlist.blocks(choices, 2 if has_lanes else 1), self._site, choices)
        if codes is None or (key := frozenset(codes.items())) in self._tried:
            return False
        self._tried.add(key)
        program = Program(tuple(_node(codes.get(place, "")) for place in sorted(self._site.nodes)))
        if (score := self._score(program)) is None:
            return False
        self.designs.append(_Design(score, program, choices))
        # Of equals the newest stays, so that variants can cross a plateau.
        rivals = {design.score: design for design in [*self.frontier, self.designs[-1]]}
        self.frontier = [rivals[each] for each in sorted(rivals) if not any(map(each.is_beaten_by, rivals))]
        return True

    def _score(self, program: Program) -> _Score | None:
        cycles = 0
        for test in self._tests:
            machine = Machine(self._board, program, test, _CYCLE_LIMIT)
            if machine.run() != MachineOutcome.PASSED:
                return None
            cycles = max(cycles, machine.cycle)
        return _Score(len(program.instructions), cycles)


@functools.lru_cache(maxsize=4096)
def _node(code: str) -> Node:
    return assemble(code, 0)

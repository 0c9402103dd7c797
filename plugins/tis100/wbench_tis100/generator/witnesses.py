"""A grid for a graph, and several different programs that solve the graph on it."""

import random
from collections.abc import Sequence

import attrs

from wbench_tis100.generator.netlist import Block, merge_some
from wbench_tis100.generator.routing import NEIGHBOURS, Place, Site, place_and_route
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import COLUMNS, COMPUTE, DAMAGED, STACK, Board, Stream
from wbench_tis100.model.rules import Kind, MachineOutcome
from wbench_tis100.sim.machine import Machine

_SITE_TRIES = 300
_WITNESS_TRIES = 150
_ENOUGH_CANDIDATES = 24
_MOST_WITNESSES = 3
_MERGE_CHANCES = (1.0, 0.0, 0.5)  # For few nodes, for speed, and for what lies between.
_DAMAGED_TILES = (0, 1, 1, 1, 2, 2, 3)  # As often as in the campaign, roughly.
_SPARE_STACK_CHANCE = 0.15
_CYCLE_LIMIT = 5_000  # A slower witness would make verification and the search slow.


@attrs.frozen
class Task:
    """`tests` have a row for each step. `inputs` and `outputs` are positions of steps."""

    blocks: Sequence[Block]
    inputs: Sequence[int]
    outputs: Sequence[int]
    tests: Values


def solve(task: Task, rng: random.Random) -> tuple[Site, list[Program]] | None:
    """The grid is damaged only after a first program has been found, and never where that one runs."""
    for _ in range(_SITE_TRIES):
        site = _draw_site(task, rng)
        if site and (program := _try_program(task, site, rng)) and _cycles(task, site, program):
            site, program = _damage(site, program, rng)
            return site, _best_programs(task, site, program, rng)
    return None


def in_row_order(site: Site) -> list[int]:
    """The nets of a test's rows."""
    return [net for nets in (site.inputs, site.outputs) for net in sorted(nets, key=nets.__getitem__)]


def _draw_site(task: Task, rng: random.Random) -> Site | None:
    inputs, outputs = (
        dict(zip(nets, rng.sample(range(COLUMNS), len(nets)), strict=True))
        for nets in (task.inputs, task.outputs)
    )
    site = Site(dict.fromkeys(NEIGHBOURS, COMPUTE), inputs, outputs)
    for _ in range(sum(len(block.stacks) for block in task.blocks)):
        if not (places := _places_for_stack(site)):
            return None
        site = _with_tiles(site, [rng.choice(places)], STACK)
    return site


def _places_for_stack(site: Site) -> list[Place]:
    """A stack would take values from an input or another stack beside it, and an output from the stack."""
    return [
        place
        for place, around in NEIGHBOURS.items()
        if place not in site.stream_places and all(site.tiles[other] != STACK for other in (place, *around))
    ]


def _with_tiles(site: Site, places: Sequence[Place], tile: str) -> Site:
    return attrs.evolve(site, tiles={**site.tiles, **dict.fromkeys(places, tile)})


def _damage(site: Site, program: Program, rng: random.Random) -> tuple[Site, Program]:
    """Turn some idle nodes into damaged tiles, and perhaps one into a stack that no witness needs."""
    nodes = dict(zip(_board(site).node_places, program.nodes, strict=True))
    idle = [place for place, node in nodes.items() if not node.instructions]
    site = _with_tiles(site, rng.sample(idle, min(len(idle), rng.choice(_DAMAGED_TILES))), DAMAGED)
    places = [place for place in _places_for_stack(site) if place in idle]
    if places and rng.random() < _SPARE_STACK_CHANCE:
        site = _with_tiles(site, [rng.choice(places)], STACK)
    return site, Program(tuple(nodes[place] for place in _board(site).node_places))


def _try_program(task: Task, site: Site, rng: random.Random) -> Program | None:
    return place_and_route(merge_some(task.blocks, rng.choice(_MERGE_CHANCES), rng), site, rng)


def _best_programs(task: Task, site: Site, first: Program, rng: random.Random) -> list[Program]:
    """The smallest, the fastest and the one with the fewest nodes, or the next best where those are one."""
    cycles = {first: _cycles(task, site, first)}
    for _ in range(_WITNESS_TRIES):
        if (program := _try_program(task, site, rng)) and program not in cycles:
            cycles[program] = _cycles(task, site, program)
            if len(cycles) == _ENOUGH_CANDIDATES:
                break
    scores = {p: (len(p.instructions), time, p.nodes_used) for p, time in cycles.items() if time}
    best = []
    for objective in range(min(_MOST_WITNESSES, len(scores))):
        ranks = {program: (score[objective], score) for program, score in scores.items()}
        best.append(min(ranks, key=ranks.__getitem__))
        del scores[best[-1]]
    return best


def _cycles(task: Task, site: Site, program: Program) -> int | None:
    """The program's score in cycles, if it passes."""
    board, rows, cycles = _board(site), in_row_order(site), 0
    for test in task.tests:
        machine = Machine(board, program, test[rows], _CYCLE_LIMIT)
        if machine.run() != MachineOutcome.PASSED:
            return None
        cycles = max(cycles, machine.cycle)
    return cycles


def _board(site: Site) -> Board:
    streams = [
        Stream("", kind, column)
        for kind, nets in ((Kind.INPUT, site.inputs), (Kind.OUTPUT, site.outputs))
        for column in sorted(nets.values())
    ]
    return Board(tuple(site.layout), tuple(streams), task="", base_seed=0)

"""The programs that a search holds: whom to start from, whom to borrow from, and whom to forget."""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, copy
from wbench_tis100.kernel.types import Record
from wbench_tis100.model.rules import NOWHERE
from wbench_tis100.search.kernel.state import (
    FAST_END,
    FIND,
    FLAGGED_START,
    MAX_CELLS,
    MAX_INSTRUCTIONS,
    MAX_MEMBERS,
    NEAR_PERCENT,
    NEVER,
    SMALL_END,
    VACANT,
    VARIANT,
)

_MAX_DONOR_DRAWS = 6
_NODE_DISTANCE = 6  # In instructions.
_BASE_EFFORT = 200_000
_JITTER = 16
# A member that is on no frontier gets this many times less effort.
_VARIANT_HANDICAP = 3
_BEATEN_HANDICAP = 12
_KNOWN_HANDICAP = 2
_MAX_VARIANTS = 64
_END_INSTRUCTIONS = 1  # A walk to the small end begins with at most this many more than the fewest.


@inlined
def measure(program: Record) -> tuple[int, int]:
    """The counts of nodes and of instructions."""
    nodes = instructions = 0
    for cell in range(MAX_CELLS):
        nodes += program.nodes[cell].size > 0
        instructions += program.nodes[cell].size
    return nodes, instructions


@routine
def pick_origin(editor: Record, population: Record, aim: int) -> int:
    """The member that has had the least effort for its promise. So new finds are followed up at once."""
    chosen, least = 0, -1
    for index in range(population.size):
        member = population.members[index]
        if member.role != VACANT and member.role != FLAGGED_START and _is_near(population, member, aim):
            jitter = _JITTER + below(editor, _JITTER)
            rank = (member.effort + _BASE_EFFORT) * _handicap(population, member) * jitter
            if least < 0 or rank < least:
                chosen, least = index, rank
    return chosen


@routine
def pick_donor(editor: Record, population: Record) -> int:
    """Of a few members, the one nearest in size to the editor's, since its parts are likeliest to fit."""
    nodes, instructions = measure(editor.program)
    chosen, least = 0, MAX_INSTRUCTIONS * _NODE_DISTANCE
    for _ in range(1 + below(editor, _MAX_DONOR_DRAWS)):
        index = below(editor, population.size)
        member = population.members[index]
        distance = _NODE_DISTANCE * abs(member.nodes - nodes) + abs(member.instructions - instructions)
        if member.role != VACANT and distance < least:
            chosen, least = index, distance
    return chosen


@routine
def add(population: Record, program: Record, cycles: int, role: int, effort: int) -> None:
    index = _make_room(population, role)
    if index == NOWHERE:
        return
    member = population.members[index]
    population.serial += 1
    copy(member.program, program)
    member.role, member.cycles, member.serial, member.effort = role, cycles, population.serial, effort
    member.nodes, member.instructions = measure(program)
    if role == FIND:
        for nodes in range(member.nodes, MAX_CELLS + 1):
            for instructions in range(member.instructions, MAX_INSTRUCTIONS + 1):
                population.bounds[nodes, instructions] = min(population.bounds[nodes, instructions], cycles)


@inlined
def _make_room(population: Record, role: int) -> int:
    """A free place, or else that of the oldest beaten find or the oldest variant, or NOWHERE."""
    variants, vacancy = 0, NOWHERE
    for index in range(population.size):
        variants += population.members[index].role == VARIANT
        if population.members[index].role == VACANT:
            vacancy = index
    if role == VARIANT and variants >= _MAX_VARIANTS:
        return _oldest_off_frontier(population, VARIANT)
    if vacancy != NOWHERE:
        return vacancy
    if population.size < MAX_MEMBERS:
        population.size += 1
        return int(population.size - 1)
    beaten = _oldest_off_frontier(population, FIND)
    return beaten if beaten != NOWHERE else _oldest_off_frontier(population, VARIANT)


@routine
def _oldest_off_frontier(population: Record, role: int) -> int:
    oldest, serial = NOWHERE, population.serial + 1
    for index in range(population.size):
        member = population.members[index]
        if member.role == role and member.serial < serial and not _is_on_frontier(population, member):
            oldest, serial = index, member.serial
    return oldest


@inlined
def _is_near(population: Record, member: Record, aim: int) -> bool:
    if aim == FAST_END:
        return bool(100 * member.cycles <= NEAR_PERCENT * population.bounds[MAX_CELLS, MAX_INSTRUCTIONS])
    if aim == SMALL_END:
        return bool(
            population.bounds[MAX_CELLS, max(member.instructions - _END_INSTRUCTIONS - 1, 0)] == NEVER
        )
    return True


@inlined
def _handicap(population: Record, member: Record) -> int:
    if member.role == VARIANT:
        handicap = _VARIANT_HANDICAP
    else:
        handicap = 1 if _is_on_frontier(population, member) else _BEATEN_HANDICAP
    is_behind_others = member.cycles > population.known_bounds[member.nodes, member.instructions]
    return handicap * _KNOWN_HANDICAP if is_behind_others else handicap


@inlined
def _is_on_frontier(population: Record, member: Record) -> bool:
    bounds, nodes, instructions = population.bounds, member.nodes, member.instructions
    smaller = min(bounds[max(nodes - 1, 0), instructions], bounds[nodes, max(instructions - 1, 0)])
    return bool(member.role != VARIANT and member.cycles == bounds[nodes, instructions] < smaller)

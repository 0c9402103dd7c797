"""The search's loop: short walks over correct programs, each from a member of the population.

A walk puts its own price on size against cycles, and takes steps that cost no more. Some walks begin with
kicks: steps that reshape the program and may cost more. Any candidate beyond the frontier is a find.
"""

from wbench.kit import entry, inlined, routine
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.search.kernel.chance import below, chance
from wbench_tis100.search.kernel.judging import stand_on_origin, try_candidate
from wbench_tis100.search.kernel.moves import mutate
from wbench_tis100.search.kernel.population import add, measure, pick_origin
from wbench_tis100.search.kernel.primitives import copy
from wbench_tis100.search.kernel.state import MAX_NODE_WEIGHT, TAG_MASK, VARIANT

_CANDIDATE_WORK = 100  # To draw one.
# A walk ends after this many candidates, or this much work, without a gain.
_PATIENCE = 1500
_PATIENCE_IN_WORK = 600_000
_KICKED_PERCENT = 25
_MAX_KICKS = 2
# The more effort its origin has had, the likelier a walk is bold: more kicks, and more patience after them.
_BOLD_PERCENT = 30
_BOLD_EFFORT = 10_000_000
_BOLDNESS = 3
_FRUGAL_PERCENT = 70
_ELASTICITIES = (0.05, 0.2, 0.4, 0.7, 1.0, 1.5, 3.0, 6.0)  # The cycles, in percent, that 1% of size is worth.
# A variant may be this much slower than the frontier is with this many instructions fewer.
_NEAR_PERCENT = 105
_NEAR_INSTRUCTIONS = 1


@entry
def advance(searches: Records, steps: int, until_work: int) -> int:
    """Try up to `steps` candidates, until the machine's work reaches a count. Returns how many there were."""
    search = searches[0]
    machine, walk = search.machine, search.walk
    tried = 0
    while tried < steps and machine.work < until_work:
        tried += 1
        machine.work += _CANDIDATE_WORK
        if not walk.is_under_way:
            _begin_walk(search)
        if walk.is_under_way and mutate(search.editor, walk.program, search.population, walk.kicks > 0):
            try_candidate(search)
        walk.stale += 1
        if not walk.is_under_way or _is_stuck(walk, machine.work):
            _end_walk(search)
    return tried


@inlined
def _is_stuck(walk: Record, work: int) -> bool:
    idle_work = work - walk.gained_at
    return bool(walk.stale > _PATIENCE * walk.boldness or idle_work > _PATIENCE_IN_WORK * walk.boldness)


@routine
def _begin_walk(search: Record) -> None:
    editor, walk = search.editor, search.walk
    walk.origin = pick_origin(editor, search.population)
    origin = search.population.members[walk.origin]
    copy(origin.program, walk.program)
    walk.origin_serial, walk.salt = origin.serial, 1 + below(editor, TAG_MASK)
    walk.began_at = walk.gained_at = search.machine.work
    walk.stale, walk.is_in_population = 0, True
    is_bold = chance(editor, _BOLD_PERCENT) and below(editor, _BOLD_EFFORT) < origin.effort
    walk.boldness = _BOLDNESS if is_bold else 1
    is_kicked = is_bold or chance(editor, _KICKED_PERCENT)
    walk.kicks = 1 + below(editor, _MAX_KICKS * walk.boldness) if is_kicked else 0
    walk.is_frugal = chance(editor, _FRUGAL_PERCENT)
    _draw_prices(editor, walk, origin.instructions)
    walk.is_under_way = stand_on_origin(search, origin.cycles)


@inlined
def _draw_prices(editor: Record, walk: Record, instructions: int) -> None:
    """By products alone, which every computer rounds alike."""
    walk.node_weight = below(editor, MAX_NODE_WEIGHT + 1)
    growth = 1 + _ELASTICITIES[below(editor, len(_ELASTICITIES))] / max(instructions, 1)
    walk.prices[0] = 1
    for size in range(1, len(walk.prices)):
        walk.prices[size] = walk.prices[size - 1] * growth


@routine
def _end_walk(search: Record) -> None:
    """Where a walk ends near the frontier, others may go on."""
    population, walk = search.population, search.walk
    origin = population.members[walk.origin]
    if origin.serial == walk.origin_serial:
        origin.effort += search.machine.work - walk.began_at
    nodes, instructions = measure(walk.program)
    bound = population.bounds[nodes, max(instructions - _NEAR_INSTRUCTIONS, 0)]
    if walk.is_under_way and not walk.is_in_population and 100 * walk.cycles <= _NEAR_PERCENT * bound:
        add(population, walk.program, walk.cycles, VARIANT, origin.effort)
    walk.is_under_way = False

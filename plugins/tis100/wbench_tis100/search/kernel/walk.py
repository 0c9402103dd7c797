"""The search's loop: short walks over correct programs, each from a member of the population.

A walk puts its own price on size against cycles, and takes steps that cost no more. Some walks begin with
kicks: steps that reshape the program and may cost more. A bold walk has several legs: where it is stuck, it
goes on with new prices and kicks. Any candidate beyond the frontier is a find.
A candidate is tested only for as long as it may still be a find, or a step.
"""

import math

import numpy as np

from wbench.kit import entry, inlined, routine
from wbench.kit.primitives import below, chance, copy
from wbench_tis100.kernel.types import Record, Records
from wbench_tis100.model.rules import CYCLE_LIMIT, LIMIT_FACTOR
from wbench_tis100.search.kernel.moves import mutate
from wbench_tis100.search.kernel.population import add, measure, pick_origin
from wbench_tis100.search.kernel.runner import LATE, WRONG, run, strain_of
from wbench_tis100.search.kernel.state import (
    ANYWHERE,
    FAST_END,
    FIND,
    MAX_NODE_WEIGHT,
    NEAR_PERCENT,
    NEVER,
    PACE_MARKS,
    SMALL_END,
    TAG_MASK,
    TRIED_SLOTS,
    VACANT,
    VARIANT,
)

_CANDIDATE_WORK = 100  # To draw one.
# A leg of a walk ends after this many candidates, or this much work, without a gain.
_PATIENCE = 1500
_PATIENCE_IN_WORK = 600_000
_KICKED_PERCENT = 25
_MAX_KICKS = 2
# The more effort its origin has had, the likelier a walk is bold: more kicks, patience and legs.
_BOLD_PERCENT = 30
_BOLD_EFFORT = 10_000_000
_BOLDNESS = 3
_MAX_LEGS = 6  # After a bold walk's first.
_FRUGAL_PERCENT = 70
# Records lie at the ends of the frontier. These walks set out for one, at a price that suits it.
_END_PERCENT = 25
_FAST_END_PERCENT = 65  # Of those.
_END_PRICES = 2
# A leg that eases takes so many steps in which less strain can make up for a few more cycles.
_EASING_PERCENT = 35
_MAX_EASINGS = 30
_MAX_RELIEF = 1.06
_ELASTICITIES = (0.05, 0.2, 0.4, 0.7, 1.0, 1.5, 3.0, 6.0)  # The cycles, in percent, that 1% of size is worth.
_NEAR_INSTRUCTIONS = 1  # A variant is compared with the frontier at this many instructions fewer.

_MAX_SLOWDOWN = 3  # Even for the smallest program yet.
# A kick may cost as much as this many instructions, and take this share of the cycles besides.
_KICK_INSTRUCTIONS = 2
_KICK_PERCENT = 105
_BOLD_KICK_PERCENT = 130
_TIE_PERCENT = 25  # Of the steps that change nothing, which take as long to test as any.
_STEP_TESTS = 1  # Random ones. A find gets them all.
# A candidate may lag its pace by this many cycles, and by this part of its limit.
_SLACK_CYCLES = 8
_SLACK_PARTS = 32
_MISPRINT_FACTOR = 2
_NO_TEST = -1
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio.
_HASH_SHIFT = np.uint64(29)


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
            _try_candidate(search)
        walk.stale += 1
        if not walk.is_under_way or _is_stuck(walk, machine.work):
            _end_leg(search)
    return tried


@inlined
def _is_stuck(walk: Record, work: int) -> bool:
    idle_work = work - walk.gained_at
    return bool(walk.stale > _PATIENCE * walk.boldness or idle_work > _PATIENCE_IN_WORK * walk.boldness)


@routine
def _begin_walk(search: Record) -> None:
    editor, walk = search.editor, search.walk
    walk.aim = ANYWHERE
    if chance(editor, _END_PERCENT):
        walk.aim = FAST_END if chance(editor, _FAST_END_PERCENT) else SMALL_END
    walk.origin = pick_origin(editor, search.population, walk.aim)
    origin = search.population.members[walk.origin]
    copy(walk.program, origin.program)
    walk.origin_serial, walk.cycles, walk.is_in_population = origin.serial, origin.cycles, True
    is_bold = chance(editor, _BOLD_PERCENT) and below(editor, _BOLD_EFFORT) < origin.effort
    walk.boldness = _BOLDNESS if is_bold else 1
    walk.legs = below(editor, _MAX_LEGS + 1) if is_bold else 0
    _begin_leg(search)


@routine
def _begin_leg(search: Record) -> None:
    editor, walk = search.editor, search.walk
    walk.salt, walk.stale = 1 + below(editor, TAG_MASK), 0
    walk.began_at = walk.gained_at = search.machine.work
    is_kicked = walk.boldness > 1 or chance(editor, _KICKED_PERCENT)
    walk.kicks = 1 + below(editor, _MAX_KICKS * walk.boldness) if is_kicked else 0
    walk.is_frugal = chance(editor, _FRUGAL_PERCENT)
    walk.easings = _MAX_EASINGS if walk.aim != SMALL_END and chance(editor, _EASING_PERCENT) else 0
    _draw_prices(editor, walk)
    walk.is_under_way = _stand_on_origin(search, walk.cycles)


@inlined
def _draw_prices(editor: Record, walk: Record) -> None:
    """By products alone, which every computer rounds alike."""
    walk.node_weight = below(editor, MAX_NODE_WEIGHT + 1)
    choice = below(editor, len(_ELASTICITIES))
    if walk.aim != ANYWHERE and (walk.legs == 0 or chance(editor, 50)):
        walk.node_weight = 0
        choice = below(editor, _END_PRICES)
        if walk.aim == SMALL_END:
            choice = len(_ELASTICITIES) - 1 - choice
    _, instructions = measure(walk.program)
    growth = 1 + _ELASTICITIES[choice] / max(instructions, 1)
    walk.prices[0] = 1
    for size in range(1, len(walk.prices)):
        walk.prices[size] = walk.prices[size - 1] * growth


@routine
def _end_leg(search: Record) -> None:
    """Where a leg ends near the frontier, other walks may go on."""
    population, walk = search.population, search.walk
    origin = population.members[walk.origin]
    if origin.serial == walk.origin_serial:
        origin.effort += search.machine.work - walk.began_at
    nodes, instructions = measure(walk.program)
    bound = population.bounds[nodes, max(instructions - _NEAR_INSTRUCTIONS, 0)]
    if walk.is_under_way and not walk.is_in_population and 100 * walk.cycles <= NEAR_PERCENT * bound:
        add(population, walk.program, walk.cycles, VARIANT, origin.effort)
        walk.is_in_population = True
    if walk.is_under_way and walk.legs:
        walk.legs -= 1
        _begin_leg(search)
    else:
        walk.is_under_way = False


@routine
def _stand_on_origin(search: Record, cycles: int) -> bool:
    """Take the measure of the program that a walk begins with. Returns whether it passes."""
    cycles, lead = _run_fixed_tests(search, search.walk.program, _NO_TEST, 0, cycles)
    if cycles > 0:
        _remember(search, _hash(search.walk.program), search.walk.salt)
        _stand_on(search, cycles, lead)
    return cycles > 0


@inlined
def _try_candidate(search: Record) -> None:
    """A wrong candidate is remembered for good. Any other is passed over for the rest of this walk."""
    key, salt = _hash(search.editor.program), search.walk.salt
    difference = search.tried[key % TRIED_SLOTS] ^ _tag(key)
    if difference != 0 and difference != salt:
        _remember(search, key, 0 if _judge(search) == WRONG else salt)


@inlined
def _remember(search: Record, key: int, salt: int) -> None:
    search.tried[key % TRIED_SLOTS] = _tag(key) ^ salt


@inlined
def _tag(key: int) -> int:
    return (key // TRIED_SLOTS) & TAG_MASK


@inlined
def _judge(search: Record) -> int:
    """Returns the candidate's cycles, WRONG or LATE."""
    walk, program = search.walk, search.editor.program
    nodes, instructions = measure(program)
    size = instructions + walk.node_weight * nodes
    par = walk.cycles * (walk.prices[walk.size] / walk.prices[size])  # The cycles at which it costs the same.
    allowed = par * _leeway(walk)
    most = min(_MAX_SLOWDOWN * walk.cycles, CYCLE_LIMIT)
    step_limit = int(min(allowed, most))
    find_limit = min(search.population.bounds[nodes, instructions] - 1, most)
    limit = max(step_limit, find_limit)

    cycles, work = _run_paced(search, limit)
    if cycles < 0:
        return cycles
    is_tie = size == walk.size and cycles == walk.cycles and cycles > find_limit
    is_easing = walk.easings > 0 and not walk.kicks
    if is_easing:
        relief = _eighth_root(walk.strain / strain_of(search.machine))
        par *= relief
        step_limit = min(step_limit, int(par))
        if cycles > max(step_limit, find_limit):
            return LATE
        is_tie = is_tie and relief == 1
    if is_tie and (walk.kicks or not _takes_tie(search, work)):
        return LATE
    if not _passes_random_tests(search, program, limit, _STEP_TESTS):
        return WRONG
    cycles, lead = _run_fixed_tests(search, program, walk.lead, cycles, limit)
    is_find = 0 < cycles <= find_limit
    if is_find and not _keep_find(search, cycles):
        return WRONG
    if 0 < cycles <= step_limit:
        if cycles < par or walk.kicks or (walk.is_frugal and work < walk.lead_work):
            walk.stale, walk.gained_at = 0, search.machine.work
            walk.easings -= is_easing
        copy(walk.program, program)
        walk.kicks, walk.is_in_population = max(walk.kicks - 1, 0), is_find
        if is_tie and lead == walk.lead:  # The pace is near enough.
            walk.lead_work = work
        else:
            _stand_on(search, cycles, lead)
    return cycles


@inlined
def _leeway(walk: Record) -> float:
    """How many times its present cost the walk's next step may have, at most."""
    if walk.kicks:
        percent = _BOLD_KICK_PERCENT if walk.boldness > 1 else _KICK_PERCENT
        return float(walk.prices[_KICK_INSTRUCTIONS] * percent / 100)
    return _MAX_RELIEF if walk.easings else 1.0


@inlined
def _eighth_root(value: float) -> float:
    """Every computer rounds a square root alike, but not a power."""
    return math.sqrt(math.sqrt(math.sqrt(value)))


@inlined
def _run_paced(search: Record, limit: int) -> tuple[int, int]:
    """Run the candidate on the walk's slowest test. Returns the result, and the work that it took."""
    machine, walk = search.machine, search.walk
    machine.pace_scale, machine.pace_slack = limit / walk.cycles, _SLACK_CYCLES + limit // _SLACK_PARTS
    machine.max_misprints = NEVER if walk.kicks else _MISPRINT_FACTOR * walk.misprints
    before = machine.work
    cycles = run(machine, search.editor.program, search.fixed_tests[walk.lead], limit, True)
    return cycles, machine.work - before


@inlined
def _takes_tie(search: Record, work: int) -> bool:
    """Less work in a node that others wait for is no gain yet, but may let a later step be one."""
    if search.walk.is_frugal and work != search.walk.lead_work:
        return bool(work < search.walk.lead_work)
    return chance(search.editor, _TIE_PERCENT)


@inlined
def _keep_find(search: Record, cycles: int) -> bool:
    """Add the candidate if it passes every random test. A walk that fails the same one ends."""
    walk = search.walk
    if _passes_random_tests(search, search.editor.program, cycles, search.random_count):
        add(search.population, search.editor.program, cycles, FIND, 0)
        return True
    origin = search.population.members[walk.origin]
    walk.is_under_way = _passes_random_tests(search, walk.program, walk.cycles, 1)
    if not walk.is_under_way and origin.role == VARIANT:
        origin.role = VACANT
    return False


@routine
def _stand_on(search: Record, cycles: int, lead: int) -> None:
    """Set the score and the pace to which candidates are held, from the walk's program."""
    machine, walk = search.machine, search.walk
    nodes, instructions = measure(walk.program)
    walk.cycles, walk.lead, walk.size = cycles, lead, instructions + walk.node_weight * nodes
    before = machine.work
    run(machine, walk.program, search.fixed_tests[lead], cycles, False)
    walk.lead_work, walk.misprints = machine.work - before, machine.misprints
    walk.strain = strain_of(machine)
    for mark in range(min(search.fixed_tests[lead].missing, PACE_MARKS)):
        machine.pace[mark] = machine.marks[mark]


@routine
def _run_fixed_tests(search: Record, program: Record, done: int, cycles: int, limit: int) -> tuple[int, int]:
    """The most cycles, or WRONG or LATE, and the test that gave them. The test `done` has taken `cycles`."""
    slowest = done
    for index in range(search.fixed_count):
        if index != done:
            taken = run(search.machine, program, search.fixed_tests[index], limit, False)
            if taken < 0:
                return taken, index
            if taken > cycles:
                cycles, slowest = taken, index
    return cycles, slowest


@routine
def _passes_random_tests(search: Record, program: Record, cycles: int, count: int) -> bool:
    """A test that fails moves to the front, since the next candidates tend to fail in the same way."""
    tests, limit = search.random_tests, min(LIMIT_FACTOR * cycles, CYCLE_LIMIT)
    for index in range(min(count, search.random_count)):
        if run(search.machine, program, tests[index], limit, False) < 0:
            search.spare_test = tests[index]
            for later in range(index, 0, -1):
                tests[later] = tests[later - 1]
            tests[0] = search.spare_test
            return False
    return True


@routine
def _hash(program: Record) -> int:
    """A number of 63 bits."""
    key = np.uint64(0)
    for node in program.nodes:
        key = (key + np.uint64(node.size + 1)) * _HASH_MULTIPLIER
        for at in range(node.size):
            key = (key ^ (key >> _HASH_SHIFT) ^ np.uint64(node.lines[at])) * _HASH_MULTIPLIER
    return int(np.int64((key ^ (key >> _HASH_SHIFT)) >> np.uint64(1)))

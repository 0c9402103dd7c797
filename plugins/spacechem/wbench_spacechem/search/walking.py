"""The walk: try edits of the current point, step to some that pass, and stop at one that beats the bar.

Steps follow Metropolis' rule on symbols plus a multiple of the logarithm of cycles. Logarithms are stood in
for by plain arithmetic, which rounds alike on every machine.
"""

from wbench.kit import entry, inlined, pasted, routine
from wbench.kit.primitives import below, chance, clear, copy, lowest_bit
from wbench_spacechem.kernel.designs import install
from wbench_spacechem.kernel.state import (
    BLUE,
    BOND_ADD,
    BOND_REMOVE,
    FUSE,
    INPUT_ALPHA,
    INPUT_BETA,
    OUTPUT_OMEGA,
    OUTPUT_PSI,
    RED,
    SPLIT,
    SWAP,
    Record,
)
from wbench_spacechem.search.proposing import adopt, propose
from wbench_spacechem.search.running import (
    CANNOT_BEGIN,
    FAILED,
    FOUND,
    PAUSED,
    Workshop,
    choose_seeds,
    count_active,
    passes_guards,
    prune,
    run_candidate,
)

_EDIT_WORK = 16
_MOST_EDITS = 4
_MOST_UNGUARDED_STEPS = 12
_LEAST_PATIENCE_FACTOR, _EXTRA_PATIENCE = 1.1, 6
_VITAL_COMMANDS = sum(
    1 << kind
    for kind in (INPUT_ALPHA, INPUT_BETA, OUTPUT_PSI, OUTPUT_OMEGA, BOND_ADD, BOND_REMOVE, FUSE, SPLIT, SWAP)
)
_MOST_SYMBOLS_LOST = 2

_LN_2 = 0.693
_FINENESS = 1 << 30
_MOST_SLOWDOWN = 2.3  # In one step. A loop that did the work of two may come to do it once.
_LOG_RANGE = 1.0


@entry
def walk_on(shop: Workshop, until_tried: int, until_work: int, first_cycles: int) -> int:
    """Try candidates until the walk's counts reach either limit, or one is FOUND.

    A walk begins at the design in `candidate`, which must pass within `first_cycles`.
    """
    walk = shop.walk[0]
    if walk.current.cycles == 0 and not _begin(shop, first_cycles):
        return CANNOT_BEGIN
    while walk.tried < until_tried and walk.work < until_work:
        walk.work += _EDIT_WORK
        if propose(walk.editor, walk.current.design, shop.donors, _edit_count(walk), walk.candidate.design):
            walk.tried += 1
            if not is_hopeless(walk.candidate.design, walk.current.design) and _try_candidate(shop):
                return FOUND
    return PAUSED


@pasted
def _begin(shop: Workshop, cycles: int) -> bool:
    walk = shop.walk[0]
    choose_seeds(walk, shop.machine.sources, shop.fresh_sources)
    adopt(walk.editor, walk.candidate.design)
    walk.candidate.reserve = walk.current.reserve = 0
    if not _passes(shop, cycles, cycles):
        return False
    _guard(shop, True)
    _step(walk, True)
    return True


@pasted
def _try_candidate(shop: Workshop) -> bool:
    """Run the candidate, perhaps step to it, and say whether it is a find."""
    walk = shop.walk[0]
    allowance = draw_allowance(walk.editor, walk.temperature)
    cycles = _most_cycles(walk, allowance)
    slowdown = max(_LEAST_PATIENCE_FACTOR, cycles / walk.current.cycles)
    if not _passes(shop, cycles, int(walk.current.longest_wait * slowdown) + _EXTRA_PATIENCE):
        return False
    if _worsening(walk) > allowance and not _beats_bar(walk):
        return False
    is_overdue = walk.unguarded_steps >= _MOST_UNGUARDED_STEPS
    is_guarded = walk.guard_count == 0 or is_overdue or _is_suspect(walk)
    if is_guarded and not _guard(shop, False):
        if is_overdue:
            copy(walk.candidate, walk.anchor)
            _step(walk, True)
        return False
    is_find = _beats_bar(walk)
    if is_find:
        prune(walk.candidate, walk.found)
    if _worsening(walk) <= allowance:
        _step(walk, is_guarded)
    return is_find


@pasted
def _passes(shop: Workshop, cycles: int, patience: int) -> bool:
    """Run the candidate on the level's own seed."""
    walk = shop.walk[0]
    point = walk.candidate
    install(point.design, shop.machine.reactors[walk.reactor])
    clear(point.marks)
    walk.seed_shift = 0
    point.cycles = run_candidate(shop, cycles, patience)
    if point.cycles == FAILED:
        return False
    _count_symbols(point, walk.current.reserve)
    return True


@pasted
def _guard(shop: Workshop, is_first: bool) -> bool:
    """Run the candidate on the guards' seeds, and count the symbols that act only there."""
    point = shop.walk[0].candidate
    if shop.walk[0].guard_count == 0:
        return True
    if not passes_guards(shop, is_first):
        return False
    _count_reserve(point)
    return True


@routine
def _count_symbols(point: Record, likely_reserve: int) -> None:
    active = count_active(point)
    point.reserve = min(likely_reserve, symbols_of(point.design) - active)
    point.active = active + point.reserve


@routine
def _count_reserve(point: Record) -> None:
    active = count_active(point)
    point.reserve += active - point.active
    point.active = active


@routine
def _step(walk: Record, is_guarded: bool) -> None:
    point = walk.current
    copy(point, walk.candidate)
    copy(walk.editor.partners, point.partners)
    adopt(walk.editor, point.design)
    walk.unguarded_steps = 0 if is_guarded else walk.unguarded_steps + 1
    if is_guarded:
        copy(walk.anchor, point)
        if point.cycles == walk.bar[point.active] < walk.bar[max(0, point.active - 1)]:
            prune(point, walk.tie)
            walk.tie_cycles = point.cycles


@inlined
def _edit_count(walk: Record) -> int:
    count = 1
    while count < _MOST_EDITS and chance(walk.editor, walk.more_edits):
        count += 1
    return count


@inlined
def is_hopeless(new: Record, old: Record) -> bool:
    """Whether an edit has cut off a stretch of track with the last command of a kind that does real work."""
    kept = new.programs[RED].commands | new.programs[BLUE].commands
    lost = (old.programs[RED].commands | old.programs[BLUE].commands) & ~kept
    return bool(lost & _VITAL_COMMANDS) and symbols_of(old) - symbols_of(new) >= _MOST_SYMBOLS_LOST


@inlined
def _beats_bar(walk: Record) -> bool:
    return bool(walk.candidate.cycles < walk.bar[walk.candidate.active])


@inlined
def _is_suspect(walk: Record) -> bool:
    """Whether the candidate gains something, which it may do by assuming the order of the inputs."""
    new, old = walk.candidate, walk.current
    loses_reserve = old.reserve > 0 and symbols_of(new.design) < symbols_of(old.design)
    return bool(new.cycles < old.cycles or new.active < old.active or loses_reserve or _beats_bar(walk))


@inlined
def symbols_of(design: Record) -> int:
    count: int = design.programs[RED].symbols + design.programs[BLUE].symbols
    return count


@inlined
def draw_allowance(editor: Record, temperature: float) -> float:
    """How much worse the next step may be: about exponentially distributed, with the temperature as mean."""
    halvings = lowest_bit(below(editor, _FINENESS) | _FINENESS)
    fraction = below(editor, _FINENESS) / _FINENESS
    allowance: float = temperature * _LN_2 * (halvings + fraction)
    return allowance


@inlined
def _most_cycles(walk: Record, allowance: float) -> int:
    """The cycles beyond which the candidate, yet to be run, can be neither the next step nor a find."""
    current = walk.current
    symbols = symbols_of(walk.candidate.design)
    likely_active = max(0, symbols - (symbols_of(current.design) - current.active))
    # A symbol that has been added may turn out to be idle.
    least_active = likely_active - (likely_active > current.active)
    spare = (
        allowance
        + _size(walk, current.active, symbols_of(current.design))
        - _size(walk, least_active, symbols)
    )
    log_ratio = min(max(spare / walk.cycle_weight, -_LOG_RANGE), _LOG_RANGE)
    as_step = int(current.cycles * (2 + log_ratio) / (2 - log_ratio))
    cycles: int = min(max(as_step, walk.bar[likely_active] - 1), int(current.cycles * _MOST_SLOWDOWN))
    return cycles


@inlined
def _worsening(walk: Record) -> float:
    """How much worse the candidate is than the current point, in symbols."""
    new, old = walk.candidate, walk.current
    log_ratio = 2 * (new.cycles - old.cycles) / (new.cycles + old.cycles)
    growth = _size(walk, new.active, symbols_of(new.design)) - _size(walk, old.active, symbols_of(old.design))
    total: float = growth + walk.cycle_weight * log_ratio
    return total


@inlined
def _size(walk: Record, active: int, symbols: int) -> float:
    size: float = active + walk.idle_cost * (symbols - active)
    return size

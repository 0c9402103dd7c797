"""Metropolis' rule on symbols plus a multiple of the logarithm of cycles.

Logarithms are stood in for by plain arithmetic, which rounds alike on every machine.
"""

from wbench.kit import inlined
from wbench_spacechem.kernel.boards import board, first
from wbench_spacechem.kernel.state import Record
from wbench_spacechem.search.designs.layout import BLUE, RED
from wbench_spacechem.search.edits.editor import RANDOM_BITS, random_bits

_LN_2 = 0.693
_MOST_SLOWDOWN = 2.3  # In one step. A loop that did the work of two may come to do it once.
_LOG_RANGE = 1.0


@inlined
def symbols_of(design: Record) -> int:
    count: int = design.programs[RED].symbols + design.programs[BLUE].symbols
    return count


@inlined
def draw_allowance(walk: Record) -> float:
    """How much worse the next step may be: about exponentially distributed, with the temperature as mean."""
    halvings = first(board(random_bits(walk.editor) | 1 << RANDOM_BITS, 0))
    fraction = random_bits(walk.editor) / (1 << RANDOM_BITS)
    allowance: float = walk.temperature * _LN_2 * (halvings + fraction)
    return allowance


@inlined
def most_cycles(walk: Record, allowance: float) -> int:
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
def worsening(walk: Record) -> float:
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
